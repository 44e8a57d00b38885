"""A best-first search that numbers its states, and the one loop that drives it in both engines.

Dijkstra's algorithm, A*, and the searches behind `solutions`, `distances` and `graph` are all
sweeps. A search from both ends is two that face each other, and goal states are simply a far
side that never moves.

States wait by level. Without a heuristic a state's level is its cost. With one it is its cost plus
the estimate, raised to the level at which it was reached: so levels never fall even if the
heuristic is inconsistent, and none exceeds the cost of the best solution. A state that is reached
again more cheaply waits again.
"""

from __future__ import annotations

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from fewest.model.moves import Cost, State
from fewest.search.problem import Problem
from fewest.search.watch import Watch

NO_EDGES, TIGHT_EDGES, ALL_EDGES = range(3)
"""Which moves a sweep records. The tight ones include all that lie on a cheapest path."""


class Numbering(Protocol):
    """Distinct states, numbered from 0 in the order in which they were reached."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[State]: ...

    def __getitem__(self, number: int, /) -> State: ...

    @property
    def find(self) -> Callable[[Hashable], int | None]:
        """Gives the number of the state with a key, or of a state if there are no keys."""


class Edges(NamedTuple):
    """Recorded moves as parallel columns. Unweighted moves leave `costs` empty."""

    sources: Any
    targets: Any
    costs: Any


class Plan(NamedTuple):
    """What a question needs of a sweep beyond the problem."""

    edges: int = NO_EDGES
    horizon: Cost = math.inf
    """States that cost more are not kept."""
    both_ends: bool = False


class Sweep(ABC):
    """The state of one side of a search."""

    states: Numbering
    costs: Sequence[Cost]
    parents: Sequence[int]
    """A start is its own parent."""
    edges: Edges
    goals: list[int]
    """The states that satisfied the goal's predicate."""
    far: Sweep | None = None

    level: Cost | None = 0
    """The lowest level at which a state waits, or None if none does."""
    is_fresh = True
    """Whether no state has yet been expanded at this level."""
    best: Cost = math.inf
    meeting: tuple[int, int] | None = None
    """The numbers, here and on the far side, of the state at which a solution costs `best`."""
    error: Exception | None = None
    """The first error from the rules, which waits until its level, `failed_at`, is finished."""
    failed_at: Cost = 0

    def __init__(self, problem: Problem, plan: Plan) -> None:
        self.problem, self.plan = problem, plan
        self.step = 0 if problem.weighted or problem.heuristic is not None else 1
        """What any solution yet to be met must cost beyond the level."""
        self.finds_all = plan.edges == TIGHT_EDGES

    @abstractmethod
    def advance(self, base: Cost, ceiling: Cost, size: int) -> None:
        """Expand some states, the cheapest first.

        It stops once `is_solved(level + base)`, and before a fresh level if there is an error, if
        `level + base > ceiling`, or if there are more than `size` states.
        """

    def steps_to(self, number: int) -> tuple[list[State], list[Any]] | None:
        """The states and move names from a start to this state, if the rules' own were kept."""
        return None

    def cost_column(self) -> Any:
        """The costs as the algorithms of `network` take them."""
        return self.costs

    def is_solved(self, level: Cost) -> bool:
        """Whether expanding states at this level could add nothing to the answer."""
        if self.meeting is None:
            return False
        return bool(
            self.best < level + self.step if self.finds_all else self.best <= level + self.step
        )

    def fail(self, error: Exception) -> None:
        """Hold an error from the rules until the level ends."""
        if self.error is None:
            self.error, self.failed_at = error, self.level or 0

    def lineage(self, number: int) -> list[int]:
        """The numbers of the states from a start to this one."""
        parents, numbers = self.parents, [number]
        while (parent := parents[number]) != number:
            numbers.append(number := parent)
        return numbers[::-1]


class Pacer(Protocol):
    """What the loop needs of an engine."""

    watch: Watch

    def tick(self, sweep: Sweep, states: int, bound: Cost) -> None:
        """Note progress between two advances; raise if the search must not go on."""


def drive(sweep: Sweep, engine: Pacer, *, probes: bool = True) -> bool:
    """Run a sweep until it is solved or exhausted; say whether `max_cost` cut it off instead.

    With unit costs, only expanding the last layer within `max_cost` shows whether anything lies
    beyond it. A question that does not care passes `probes=False`.
    """
    watch, side, other = engine.watch, sweep, sweep.far if sweep.plan.both_ends else None
    ceiling, step, size, base = watch.max_cost, sweep.step, sys.maxsize, 0
    aims = sweep.problem.has_goal
    while True:
        if other is not None:
            if side.meeting is not None:
                other.best, other.meeting = side.best, side.meeting[::-1]
            size = len(other.states) * 9 // 8
            if side.is_fresh and side.error is None and len(side.states) > size:
                side, other = other, side
                continue
            if other.level is None:
                return False
            base = other.level
        if side.error is not None and side.is_fresh:
            reach = side.failed_at + base + step
            if side.meeting is not None and side.best <= reach:
                return False
            watch.bound = reach
            if reach > ceiling:
                return True
            raise side.error
        if side.level is None or side.is_solved(side.level + base):
            return False
        level = side.level + base
        watch.bound = level + step if aims else level
        if level + step > ceiling and (level > ceiling or not probes or side.costs[-1] > ceiling):
            if level > ceiling:
                watch.bound = level
            return True
        engine.tick(side, reached(sweep), watch.bound)
        side.advance(base, ceiling if probes or not step else ceiling - 1, size)


def reached(sweep: Sweep) -> int:
    """How many states a search holds, on both sides if both move."""
    far = sweep.far if sweep.plan.both_ends else None
    return len(sweep.states) + (0 if far is None else len(far.states))
