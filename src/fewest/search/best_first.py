"""Best-first search: Dijkstra's algorithm, A* and their kin, and the loop that drives them.

It serves `solutions`, `distances`, `graph`, and `solve` with costs, a heuristic, a key or from both
ends. A search from both ends is two searches, each the `opposite` of the other.

Open states are ordered by f: their cost, plus the heuristic's estimate if there is one. An f is
raised to the f being expanded, so f never falls even if the heuristic is inconsistent. A state that
is reached again more cheaply is opened again, and its older entry is skipped as stale.

Both engines break ties by one rule, so they number the states alike and give the same paths:

- Starts and successors are relaxed in the order given, and only a lower cost replaces a parent.
- The entries with the least f move to a stack, in the order in which they were opened. A round
  takes entries from the top of the stack and expands them from the lowest up. Whatever it opens at
  the same f goes on the stack when it ends.
- Without a heuristic, a round takes the whole stack, which makes it first in, first out.
- A* sorts the stack by cost at each new f, since more spent means less to go. Its rounds take one
  entry, and more as the search grows, so that native code can expand them together.
- The search stops at the very successor that solves it.
"""

from __future__ import annotations

import math
import sys
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import repeat
from operator import sub
from typing import Any, NamedTuple, Protocol

from fewest.model.moves import Cost, State
from fewest.search.monitor import SearchMonitor
from fewest.search.problem import Problem

NO_EDGES, TIGHT_EDGES, ALL_EDGES = range(3)
"""Which moves a search records. The tight ones include all that lie on a cheapest path."""

NEAR_TIE = 1.0 + 2.0**-28
"""Float costs that are further apart than this factor never tie. See `explicit/ties.py`."""

STATES_FOR_EACH_ENTRY = 1024
"""A round of A* takes one more entry for every so many states that were reached before its f."""


class StateRegistry(Protocol):
    """Distinct states, numbered from 0 in the order in which they were reached."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[State]: ...

    def __getitem__(self, number: int, /) -> State: ...

    def at(self, numbers: Iterable[int]) -> list[State]:
        """The states that have these numbers."""

    @property
    def find(self) -> Callable[[Hashable], int | None]:
        """Gives the number of the state with a key, or of a state if there are no keys."""


class Edges(NamedTuple):
    """Recorded moves as parallel columns. Unweighted moves leave `costs` empty."""

    sources: Any
    targets: Any
    costs: Any


class Plan(NamedTuple):
    """What a question needs of a search beyond the problem."""

    edges: int = NO_EDGES
    horizon: Cost = math.inf
    """States that cost more are not kept."""
    both_ends: bool = False


class BestFirstSearch(ABC):
    """The state of one side of a search."""

    states: StateRegistry
    costs: Sequence[Cost]
    parents: Sequence[int]
    """A start is its own parent."""
    edges: Edges
    goals: list[int]
    """The states that satisfied the goal's predicate."""
    opposite: BestFirstSearch | None = None

    f: Cost | None = 0
    """The least f of an open state, or None if there is none."""
    is_new_f = True
    """Whether no state has yet been expanded at this f."""
    incumbent_cost: Cost = math.inf
    incumbent: tuple[int, int] | None = None
    """Where the best solution so far passes: the numbers of a state here and on the other side."""
    error: Exception | None = None
    """The first error from the rules, which is held until `failed_at_f` is finished."""
    failed_at_f: Cost = 0

    def __init__(self, problem: Problem, plan: Plan) -> None:
        self.problem, self.plan = problem, plan
        self.min_step = 0 if problem.weighted or problem.heuristic is not None else 1
        """What any solution yet to be met must cost beyond f."""
        self.finds_all = plan.edges == TIGHT_EDGES

    @abstractmethod
    def advance(self, opposite_f: Cost, cost_bound: Cost, size: int) -> None:
        """Expand some states, the cheapest first.

        It stops once `is_solved(f + opposite_f)`, and before a new f if there is an error, if
        `f + opposite_f > cost_bound`, or if there are more than `size` states.
        """

    def steps_to(self, number: int) -> tuple[list[State], list[Any]] | None:
        """The states and move names from a start to this state, if the rules' own were kept."""
        return None

    def cost_to(self, number: int) -> Cost:
        """That of the steps to the incumbent, which has this number."""
        return self.costs[number]

    def some_states(self) -> StateRegistry:
        """The states reached, or a fair sample of them."""
        return self.states

    def take_edges(self) -> Edges:
        """The edges of a finished search, which lets go of them."""
        edges, self.edges = self.edges, Edges((), (), ())
        return edges

    def cost_column(self) -> Any:
        """The costs as the algorithms of `explicit` take them."""
        return self.costs

    def layer_sizes(self, depth: float) -> list[int]:
        """With unit costs, the size of each layer as far as a depth."""
        return layer_sizes(self.cost_column(), depth)

    def is_solved(self, f: Cost) -> bool:
        """Whether expanding states at this f could add nothing to the answer."""
        if self.incumbent is None:
            return False
        if self.finds_all:
            may_round = type(self.incumbent_cost) is float or type(f) is float
            greatest_tie = self.incumbent_cost * NEAR_TIE if may_round else self.incumbent_cost
            return bool(greatest_tie < f + self.min_step)
        return bool(self.incumbent_cost <= f + self.min_step)

    def fail(self, error: Exception) -> None:
        """Hold an error from the rules until the current f is finished."""
        if self.error is None:
            self.error, self.failed_at_f = error, self.f or 0

    def ancestry(self, number: int) -> list[int]:
        """The numbers of the states from a start to this one."""
        parents, numbers = self.parents, [number]
        while (parent := parents[number]) != number:
            numbers.append(number := parent)
        return numbers[::-1]


class Driver(Protocol):
    """What the loop needs of an engine."""

    monitor: SearchMonitor

    def tick(self, search: BestFirstSearch, states: int, bound: Cost) -> None:
        """Note progress between two advances; raise if the search must not go on."""


def run_search(
    search: BestFirstSearch, engine: Driver, *, probes: bool = True, size: int = sys.maxsize
) -> bool:
    """Run a search until it is solved or exhausted; say whether `max_cost` cut it off instead.

    With unit costs, only expanding the last layer within `max_cost` shows whether anything lies
    beyond it. A question that does not care passes `probes=False`. A search from one end also
    returns before a new f once it holds more than `size` states, and may then be run again.
    """
    monitor, side = engine.monitor, search
    other = search.opposite if search.plan.both_ends else None
    cost_bound, min_step, opposite_f = monitor.max_cost, search.min_step, 0
    has_goal = search.problem.has_goal
    while True:
        if other is not None:
            if side.incumbent is not None:
                other.incumbent_cost, other.incumbent = side.incumbent_cost, side.incumbent[::-1]
            size = len(other.states) * 9 // 8
            if side.is_new_f and side.error is None and len(side.states) > size:
                side, other = other, side
                continue
            if other.f is None:
                return False
            opposite_f = other.f
        if side.error is not None and side.is_new_f:
            reach = side.failed_at_f + opposite_f + min_step
            if side.incumbent is not None and side.incumbent_cost <= reach:
                return False
            monitor.bound = reach
            if reach > cost_bound:
                return True
            raise side.error
        if side.f is None or side.is_solved(side.f + opposite_f):
            return False
        f = side.f + opposite_f
        if f > cost_bound and side.incumbent_cost <= cost_bound:
            return False  # it was only looking for ties
        monitor.bound = f + min_step if has_goal else f
        if f + min_step > cost_bound and (
            f > cost_bound or not probes or side.costs[-1] > cost_bound
        ):
            # A probe may or may not have finished its layer, so both must give one bound.
            monitor.bound = f + min_step if f <= cost_bound and (probes or has_goal) else f
            return True
        if other is None and side.is_new_f and len(side.states) > size:
            return False
        engine.tick(side, reached(search), monitor.bound)
        side.advance(opposite_f, cost_bound if probes or not min_step else cost_bound - 1, size)


def reached(search: BestFirstSearch) -> int:
    """How many states a search holds, on both sides if both move."""
    opposite = search.opposite if search.plan.both_ends else None
    return len(search.states) + (0 if opposite is None else len(opposite.states))


def layer_sizes(costs: Sequence[Cost], depth: float = math.inf) -> list[int]:
    """The size of each layer as far as a depth, from the costs of a search with unit moves."""
    depths = range(math.floor(min(costs[-1], depth)) + 1 if len(costs) else 0)
    ends = [0, *map(bisect_right, repeat(costs), depths)]
    return list(map(sub, ends[1:], ends))
