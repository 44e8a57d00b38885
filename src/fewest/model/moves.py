"""The two things that rules may say beyond plain states."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, final

from fewest.model.errors import InvalidArgument

State: TypeAlias = Any
"""Any hashable value."""

Cost: TypeAlias = Any
"""A number that is neither negative nor NaN: an int, a float, a Fraction and so on."""

Moves: TypeAlias = Callable[[Any], Iterable[Any]]


@final
class Move:
    """A next state with a name, a cost or both. A cost other than 1 needs `weighted=True`."""

    __slots__ = ("cost", "name", "state")
    __match_args__ = ("state", "name", "cost")

    def __init__(self, state: State, name: Any = None, cost: Cost = 1) -> None:
        self.state = state
        self.name = name
        self.cost = cost

    def __init_subclass__(cls) -> None:
        # The engines test for this very class, and would take any other for a state.
        raise TypeError("Move cannot be subclassed; put what you need in its name")

    def __repr__(self) -> str:
        return f"Move({self.state!r}, name={self.name!r}, cost={self.cost!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Move):
            return NotImplemented
        return (self.state, self.name, self.cost) == (other.state, other.name, other.cost)

    def __hash__(self) -> int:
        return hash((self.state, self.name, self.cost))


@final
class AnyOf:
    """Several start states or several goal states: `AnyOf(a, b)`, `AnyOf(*cells)`."""

    __slots__ = ("states",)

    def __init__(self, *states: State) -> None:
        if not states:
            raise InvalidArgument("AnyOf needs at least one state")
        self.states = states

    def __repr__(self) -> str:
        return f"AnyOf({', '.join(map(repr, self.states))})"
