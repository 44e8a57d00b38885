"""The native engine: it makes an expander for each query, and runs the search that suits it.

Plain breadth-first search begins with numbered states, as best-first search does, since that costs
the least to set up. Once it proves large it starts again layer by layer, in far less memory.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar, cast

from fewest.model.errors import LimitReached
from fewest.model.moves import Cost, State
from fewest.model.results import Census, Path
from fewest.search import best_first_results
from fewest.search.best_first import ALL_EDGES, TIGHT_EDGES, BestFirstSearch, Plan
from fewest.search.distances import Distances
from fewest.search.monitor import SearchMonitor
from fewest.search.native.expander import Expander
from fewest.search.native.reordering import Restarts
from fewest.search.native.workers import WorkerPool
from fewest.search.problem import Problem
from fewest.search.replay import replay

if TYPE_CHECKING:
    from fewest.search.native.best_first.search import NativeBestFirst
    from fewest.stores.queue import Queue

MAX_NUMBERED_STATES = 500_000
"""A plain breadth-first search that reaches more starts again, layer by layer."""

_SLOW_GROWTH_ALLOWANCE = 6
"""How many times as far it goes on for a path or for distances, if its layers grow slowly.

Such a search often ends soon. Starting again would then lose its work, and on an empty cache a
second more for the other kernels. A census is usually asked of a space that is far larger.
"""


_Answer = TypeVar("_Answer")


class OwnTieOrder(BaseException):
    """Compiled moves come in another order than CPython's, so the path might differ from its."""


class _TooLarge(BaseException):
    """Ends a breadth-first search with numbered states."""


class NativeEngine:
    """Runs searches as kernels. Any method may raise `Unsupported`."""

    _max_numbered: float = math.inf
    _allowance = 1

    def __init__(
        self, problem: Problem, monitor: SearchMonitor, samples: list[State], *, any_tie_order: bool
    ) -> None:
        self.problem, self.monitor, self._samples = problem, monitor, samples
        self.any_tie_order, self._restarts = any_tie_order, Restarts()

    @cached_property
    def pool(self) -> WorkerPool:
        """The threads of this search."""
        return WorkerPool(self.monitor.threads)

    def solve(self) -> Path:
        """The first path of the fewest moves, by breadth-first search."""
        expander = self._new_expander()
        if expander.keeps_order:
            expander.after_widening = _leave_if_reordered
            path = self._while_small(expander, Plan(), best_first_results.cheapest_path)
            expander.after_widening = None
        else:
            path = self._while_small(expander, Plan(TIGHT_EDGES), _first_path)
        if path is not None:
            return path
        from fewest.search.native.breadth_first import queries

        return queries.solve(expander, self.pool)

    def cheapest_path(self, algorithm: str, plan: Plan) -> Path:
        """A cheapest path, by best-first search."""
        expander = self._new_expander(plan.both_ends)
        self._require_tie_order(expander)
        problem = self.problem
        if problem.key is not None and problem.heuristic is None and not plan.both_ends:
            return self._by_keys(expander, algorithm, best_first_results.cheapest_path)
        from fewest.search.native.best_first.store_choice import cheapest_path

        self.monitor.states = self.monitor.bound = 0
        return cheapest_path(self, expander, lambda: self.pool, algorithm, plan)

    def explore(self) -> Census:
        """The size of each layer, by breadth-first search."""
        try:
            return self._census()
        except LimitReached as error:
            if error.partial is None:  # the limit came before the search could hold its starts
                problem, classes = self.problem, dict[object, State]()
                for start in problem.starts:
                    classes.setdefault(problem.identify(start), start)
                starts, error.lower_bound = tuple(classes.values()), 0
                error.partial = Census([len(starts)], starts, False, self.monitor.stats())
            raise

    def _census(self) -> Census:
        expander = self._new_expander()
        if self.problem.key is not None:
            return self._by_keys(expander, "breadth-first", best_first_results.census)
        if not expander.rules.has_optimized:
            census = self._while_small(expander, Plan(), best_first_results.census, allowance=1)
            if census is not None:
                return census
        from fewest.search.native.breadth_first import queries

        return queries.explore(expander, self.pool)

    def cheapest_paths(self, algorithm: str) -> BestFirstSearch:
        """A finished search whose tight edges include those of every cheapest path.

        In a large space, a search without edges first finds the states on those paths.
        """
        expander, plan = self._new_expander(), Plan(TIGHT_EDGES)
        if self.problem.key is not None:
            return best_first_results.reach_goal(self, self._start(expander, algorithm, plan))
        found: BestFirstSearch | Queue | None
        if self.problem.weighted:
            from fewest.search.native.best_first.all_costs import cheapest_paths

            found = cheapest_paths(self, expander, lambda: self.pool, plan)
        elif (search := self._while_small(expander, plan, best_first_results.reach_goal)) is None:
            from fewest.search.native.breadth_first import queries

            found = queries.on_shortest_paths(expander, self.pool)
        else:
            return search
        if isinstance(found, BestFirstSearch):
            return found
        from fewest.search.native.best_first.restricted import search_among

        self._max_numbered = math.inf
        return search_among(found, self, expander, lambda: self.pool, plan)

    def distances(self, algorithm: str, plan: Plan) -> Distances:
        """The least cost of each state within the horizon."""
        expander = self._new_expander()
        if self.problem.key is not None:
            return best_first_results.distances(self, self._start(expander, algorithm, plan))
        if self.problem.weighted:
            from fewest.search.native.best_first.all_costs import distances

            return distances(self, expander, lambda: self.pool, plan)
        # The store decides the order of the states, so the cache must have no say in choosing it.
        found = self._while_small(expander, plan, best_first_results.distances, is_eager=False)
        if found is not None:
            return found
        from fewest.search.native.breadth_first import queries

        return queries.distances(expander, self.pool)

    def best_first(self, algorithm: str, plan: Plan) -> BestFirstSearch:
        """A best-first search from the starts towards the goals."""
        expander = self._new_expander(plan.both_ends)
        has_target = self.problem.has_goal or self.problem.score is not None
        if plan.edges == ALL_EDGES or (has_target and not plan.edges):
            self._require_tie_order(expander)
        return self._start(expander, algorithm, plan)

    def first_successor(self) -> list[State]:
        """The first state that a move gives, if the rules have proved pure."""
        if self.monitor.engine != "native":
            return []
        return [step[0] for step in self.problem.expand(self.problem.starts[0])[0][:1]]

    def tick(self, search: BestFirstSearch, states: int, bound: Cost) -> None:
        """Check the limits, and perhaps a state, between two advances of a search."""
        search = cast("NativeBestFirst", search)
        self.monitor.check(states, bound)
        if states > self._max_numbered:
            is_growing_fast = 3 * self.monitor.expanded < 2 * states
            search.pause_above *= 1 if is_growing_fast else self._allowance
            self._max_numbered, self._allowance = search.pause_above, 1
            if states > self._max_numbered:
                raise _TooLarge
        search.spot_check()

    def close(self) -> None:
        """End the threads."""
        if "pool" in vars(self):
            self.pool.close()

    def _new_expander(self, both_ends: bool = False) -> Expander:
        return Expander(self.problem, self.monitor, self._samples, both_ends=both_ends)

    def _require_tie_order(self, expander: Expander) -> None:
        if not (self.any_tie_order or expander.keeps_order):
            raise OwnTieOrder
        expander.after_widening = self._keep_tie_order

    def _keep_tie_order(self, expander: Expander) -> None:
        self._require_tie_order(expander)
        if expander.has_left_order:
            self._restarts.after_widening(expander)

    def _start(self, expander: Expander, algorithm: str, plan: Plan) -> "NativeBestFirst":
        from fewest.search.native.best_first.search import NativeBestFirst

        monitor = self.monitor
        monitor.begin("native", algorithm, "")
        monitor.states = monitor.bound = monitor.expanded = monitor.generated = 0
        return NativeBestFirst.start(expander, lambda: self.pool, plan)

    def _by_keys(
        self,
        expander: Expander,
        algorithm: str,
        finish: Callable[["NativeEngine", "NativeBestFirst"], _Answer],
    ) -> _Answer:
        from fewest.search.native.best_first.keyed import by_keys

        self.monitor.states = self.monitor.bound = 0
        return by_keys(expander, lambda: self.pool, algorithm, partial(finish, self))

    def _while_small(
        self,
        expander: Expander,
        plan: Plan,
        finish: Callable[["NativeEngine", "NativeBestFirst"], _Answer],
        allowance: int = _SLOW_GROWTH_ALLOWANCE,
        is_eager: bool = True,
    ) -> _Answer | None:
        """The answer of a breadth-first search with numbered states, unless it is too large."""
        if self.monitor.must_save_memory or not MAX_NUMBERED_STATES:
            return None
        search = self._start(expander, "breadth-first", plan)
        eagerness = expander.eagerness if is_eager else 1
        self._max_numbered = search.pause_above = MAX_NUMBERED_STATES // eagerness
        search.may_infer_ranking, self._allowance = False, allowance
        with suppress(_TooLarge):
            return finish(self, search)
        self.monitor.expanded = self.monitor.generated = self.monitor.fallbacks = 0
        return None


def _leave_if_reordered(expander: Expander) -> None:
    """A wider layout may reach a loop over a set. A search by layers follows CPython even there."""
    if not expander.keeps_order:
        raise _TooLarge


def _first_path(engine: NativeEngine, search: "NativeBestFirst") -> Path:
    from fewest.search.native.best_first.first_path import first_shortest_path

    best_first_results.reach_goal(engine, search)
    return replay(engine.problem, first_shortest_path(search), engine.monitor)
