"""The Python engine: it runs the searches in CPython, and polls limits and claims between steps."""

from collections.abc import Callable, Collection, Iterable
from itertools import islice
from typing import Any

from fewest.model.moves import Cost, State
from fewest.model.results import Census, Path
from fewest.search.assumptions import AssumptionChecker
from fewest.search.best_first import TIGHT_EDGES, BestFirstSearch, Plan
from fewest.search.best_first_results import census, cheapest_path, distances, reach_goal
from fewest.search.distances import Distances
from fewest.search.monitor import SearchMonitor
from fewest.search.problem import Problem, comparable
from fewest.search.python import breadth_first
from fewest.search.python.best_first import PythonBestFirst

_STRIDE = breadth_first.FIRST_STRIDE
_LONG_STRIDE = 256
_CHECK_SECONDS = 0.02
_CHECK_STATES = 4096


class PythonEngine:
    """Runs searches in CPython. `offer` is shown the states reached, every few dozen expansions.

    It raises to end the search here, or returns to let it go on.
    """

    position = 0
    """About how many states it has expanded. Equal searches stop at equal positions."""

    _reached: Any = ()
    _names: Any = None
    _search: PythonBestFirst | None = None
    _stride = 0
    _checked_at = (0, -1.0)
    _next_assumption_check = _next_offer = _STRIDE

    def __init__(
        self,
        problem: Problem,
        monitor: SearchMonitor,
        offer: Callable[[Collection[State]], None] | None = None,
    ) -> None:
        self.problem, self.monitor, self._offer = problem, monitor, offer

    def solve(self) -> Path:
        """A path of the fewest moves, by breadth-first search."""
        self._reached, self._names = {}, {}
        return breadth_first.solve(
            self.problem, self.monitor, self._pace, self._reached, self._names
        )

    def cheapest_path(self, algorithm: str, plan: Plan) -> Path:
        """A cheapest path, by best-first search."""
        return cheapest_path(self, self.best_first(algorithm, plan))

    def explore(self) -> Census:
        """The size of each layer, by breadth-first search."""
        if self.problem.key is not None:
            return census(self, self.best_first("breadth-first", Plan()))
        self._reached = {}
        return breadth_first.explore(self.problem, self.monitor, self._pace, self._reached)

    def cheapest_paths(self, algorithm: str) -> BestFirstSearch:
        """A finished search with all its tight edges."""
        return reach_goal(self, self.best_first(algorithm, Plan(TIGHT_EDGES)))

    def distances(self, algorithm: str, plan: Plan) -> Distances:
        """The least cost of each state within the horizon."""
        if self.problem.weighted or self.problem.key is not None:
            return distances(self, self.best_first(algorithm, plan))
        self._reached = {}
        return breadth_first.distances(self.problem, self.monitor, self._pace, self._reached)

    def best_first(self, algorithm: str, plan: Plan) -> BestFirstSearch:
        """A best-first search from the starts towards the goals."""
        problem = self.problem
        self.monitor.algorithm = algorithm
        forward = PythonBestFirst(problem, plan, problem.starts, problem.moves, self.monitor)
        if problem.goals:
            forward.opposite = PythonBestFirst(
                problem, plan, problem.goals, problem.backward, self.monitor
            )
            if plan.both_ends:
                forward.opposite.opposite = forward
                forward.opposite.begin()
        self._search, self._reached = forward, forward.states
        forward.begin()
        return forward

    def first_successor(self) -> Iterable[State]:
        """The first state that a move gave, if any did."""
        return islice(self._reached, starts := len(self.problem.starts), starts + 1)

    def reached(self) -> list[State]:
        """The states so far, from both ends."""
        search = self._search
        opposite = search.opposite if search is not None and search.plan.both_ends else None
        return [*self._reached, *(() if opposite is None else opposite.states)]

    def progress(self) -> object:
        """All that the rules have decided so far, for comparing with another search."""
        if (search := self._search) is None:
            names = list(map(comparable, (self._names or {}).values()))
            return list(self._reached), list(self._reached.values()), names
        return search.progress(), search.opposite and search.opposite.progress()

    def tick(self, search: BestFirstSearch, states: int, bound: Cost) -> None:
        """Check the limits and the claims between two advances of a search."""
        assert isinstance(search, PythonBestFirst)
        self.position += self._stride
        if self._is_time_for_assumptions():
            AssumptionChecker(self.problem).check(search.states[-1], search.states)
        search.stride = self._poll(search.states, states, bound)

    def _pace(self, seen: Collection[State], latest: State, bound: int) -> int:
        self.position += self._stride or (1 if self.monitor.is_limited else _STRIDE)
        if self._is_time_for_assumptions():
            AssumptionChecker(self.problem).check(latest)
        return self._poll(seen, len(seen), bound)

    def _is_time_for_assumptions(self) -> bool:
        if self.position < self._next_assumption_check or not self.problem.checks_claims:
            return False
        self._next_assumption_check = self.position + min(max(self.position // 8, _STRIDE), 1024)
        return True

    def _poll(self, seen: Collection[State], states: int, bound: Cost) -> int:
        """Check the limits, offer to tier up, and say how many states to expand next."""
        monitor = self.monitor
        checked_states, checked_seconds = self._checked_at
        seconds = monitor.seconds
        if (
            states > min(monitor.max_states, checked_states + _CHECK_STATES)
            or seconds > min(monitor.max_seconds, checked_seconds + _CHECK_SECONDS)
        ) and (monitor.is_limited or self.position):
            self._checked_at = states, seconds
            monitor.check(states, bound)
        if self._offer is not None and self.position >= self._next_offer:
            self._next_offer = self.position + _STRIDE
            monitor.states, monitor.bound = states, bound
            self._offer(seen)
        is_long = self.position >= 16 * _LONG_STRIDE
        self._stride = 1 if monitor.is_limited else _LONG_STRIDE if is_long else _STRIDE
        return self._stride
