"""Follow every path through a function, by running it once for each."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from fewest.heuristics.errors import OutOfFuel

Box: TypeAlias = tuple[frozenset[Any], ...]
"""A set of vectors: the values that each position may hold."""

_Result = TypeVar("_Result")
_FUEL_AN_ITEM = 64
"""Over all the rounds of lifting, hardly any path takes less for each item of the state."""


class Group(NamedTuple):
    """Positions that exchange values, and how often some values occur among them in any state."""

    positions: tuple[int, ...]
    counts: Counter[Any]


class Explorer:
    """Runs a function along each of its paths. `box` holds the states that take the current one.

    Fuel counts steps, not time, so that the same rules always lift or always fail to.
    """

    box: Box = ()

    def __init__(self, fuel: int) -> None:
        self.fuel = self._first_fuel = fuel
        self.groups: Sequence[Group] = ()
        """The group of each position."""
        self._forks: list[list[Box]] = []
        self._path_counts: list[int] = []
        """For each fork, how many paths there are if those not taken fork alike."""
        self._depth = 0

    def spend(self, steps: int = 1) -> None:
        """Count work, and stop once there has been too much."""
        self.fuel -= steps
        if self.fuel < 0:
            raise OutOfFuel

    def paths(self, box: Box, run: Callable[[], _Result]) -> Iterator[_Result]:
        """The result of `run` on each path. Their boxes are disjoint, and hold all of `box` that
        agrees with the counts."""
        counted = {(g.positions[0], value) for g in self.groups for value in g.counts}
        root = self._propagate(list(box), counted)
        forks = self._forks = []
        while root is not None:
            self.box, self._depth = root, 0
            try:
                result = run()
            except _Infeasible:
                pass
            else:
                yield result
            while forks and len(forks[-1]) <= 1:
                forks.pop()
            if not forks:
                return
            forks[-1].pop()

    def split(self, position: int, parts: Iterable[Iterable[Any]]) -> None:
        """Narrow a position to one of the parts of its values. Later runs take the others."""
        if self._depth == len(self._forks):
            boxes = (self._narrowed(position, frozenset(part)) for part in parts)
            self._forks.append([box for box in boxes if box is not None])
            self._give_up_if_hopeless()
        if not self._forks[self._depth]:
            raise _Infeasible
        self.box = self._forks[self._depth][-1]
        self._depth += 1

    def _give_up_if_hopeless(self) -> None:
        """Forks on the values of several items multiply. Those on a condition seldom do."""
        counts, ways = self._path_counts, len(self._forks[-1])
        counts[self._depth :] = [(counts[self._depth - 1] if self._depth else 1)]
        counts[-1] *= ways if ways > 2 else 1
        if counts[-1] * len(self.box) * _FUEL_AN_ITEM > self._first_fuel:
            raise OutOfFuel

    def _narrowed(self, position: int, values: frozenset[Any]) -> Box | None:
        box = list(self.box)
        return self._propagate(box, self._assign(box, position, values))

    def _assign(
        self, box: list[frozenset[Any]], position: int, values: frozenset[Any]
    ) -> set[tuple[int, Any]]:
        """Narrow a position, and name the counts that this bears on."""
        group = self.groups[position]
        changed = box[position] if len(values) == 1 else box[position] - values
        box[position] = values
        return {(group.positions[0], value) for value in changed if value in group.counts}

    def _propagate(self, box: list[frozenset[Any]], pending: set[tuple[int, Any]]) -> Box | None:
        """The box without what the counts rule out, or None if they rule out all of it."""
        self.spend(len(box) // 2)
        while pending:
            member, value = pending.pop()
            positions, counts = self.groups[member]
            possible = [position for position in positions if value in box[position]]
            undecided = [position for position in possible if len(box[position]) > 1]
            missing = counts[value] - (len(possible) - len(undecided))
            if not 0 <= missing <= len(undecided):
                return None
            if missing in (0, len(undecided)):
                only = frozenset([value])
                for position in undecided:
                    pending |= self._assign(
                        box, position, only if missing else box[position] - only
                    )
        return tuple(box)


class _Infeasible(Exception):
    """No state takes this path."""
