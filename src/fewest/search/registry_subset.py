"""Some of a registry's states, as a registry of their own."""

from array import array
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, count
from typing import Any

from fewest.model.moves import Cost, State
from fewest.search.best_first import StateRegistry

_BATCH = 4096


class SelectedCosts(Sequence[Cost]):
    """The costs that go with a `Selection`, each passed through `convert` as it is read."""

    def __init__(
        self, costs: Sequence[Cost], numbers: Sequence[int], convert: Callable[[Any], Cost]
    ) -> None:
        self._costs, self._numbers, self._convert = costs, numbers, convert

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, number: Any) -> Cost:
        return self._convert(self._costs[self._numbers[number]])

    def __iter__(self) -> Iterator[Cost]:
        return map(self._convert, map(self._costs.__getitem__, self._numbers))


class Selection:
    """The states that have these distinct numbers, numbered afresh in the order given."""

    _positions: "array[int] | None" = None

    def __init__(self, states: StateRegistry, numbers: Sequence[int]) -> None:
        self._states, self._numbers = states, numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[State]:
        batches = (self._numbers[at : at + _BATCH] for at in range(0, len(self), _BATCH))
        return chain.from_iterable(map(self._states.at, batches))

    def __getitem__(self, number: int, /) -> State:
        return self._states[self._numbers[number]]

    def at(self, numbers: Iterable[int]) -> list[State]:
        """The states that have these numbers."""
        return self._states.at(list(map(self._numbers.__getitem__, numbers)))

    @property
    def layout(self) -> Any:
        """That of the registry, if it is packed."""
        return getattr(self._states, "layout", None)

    @property
    def unique_layout(self) -> Any:
        """The layout, if equal states have one code in it."""
        return getattr(self._states, "unique_layout", None)

    def codes(self) -> Iterable[int]:
        """The packed states, if there is a `layout`."""
        states: Any = self._states
        return states.codes(self._numbers)  # type: ignore[no-any-return]

    def find(self, state: Hashable, /) -> int | None:
        """The number of a state, or None if it was not selected."""
        if self._positions is None:
            positions = array("I", (0,)) * len(self._states)
            deque(map(positions.__setitem__, self._numbers, count(1)), maxlen=0)
            self._positions = positions
        number = self._states.find(state)
        if number is None or not (position := self._positions[number]):
            return None
        return position - 1
