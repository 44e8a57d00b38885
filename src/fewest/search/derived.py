"""The searches that a derivation allows, and what `stats.heuristic` says of them."""

import copy
import math
from collections.abc import Callable
from functools import cached_property, partial

from fewest.heuristics import conversion, derivation
from fewest.heuristics.abstraction import cost_unit
from fewest.heuristics.any_path import any_path
from fewest.heuristics.bounds import FIRST_LIMIT, GROWTH, Bound, Builder
from fewest.heuristics.derivation import Derivation
from fewest.model.errors import LimitReached
from fewest.model.moves import Cost, State
from fewest.model.results import Path
from fewest.search import queries
from fewest.search.depth_first import MAX_WEIGHT, STORE, IterativeDeepening, Weights
from fewest.search.depth_first_tiering import ida_star
from fewest.search.monitor import SearchMonitor
from fewest.search.native.workers import WorkerPool
from fewest.search.problem import Problem
from fewest.search.replay import replay
from fewest.search.table_growth import GrowingBound
from fewest.search.tiering import run_query
from fewest.search.weighted_a_star import weighted_a_star

ENUMERABLE = 1 << 25
"""So many states are sooner searched than derived from."""
RANKABLE = 1 << 32
"""So many still fit a bitmap, which may beat IDA* where paths are long and cross often."""

_PROBE_WITHIN, _PROBE_NODES = 3, 8_000_000
_PATIENT_NODES = 2_000_000
_CHECK_SECONDS = 0.005


class _Interrupted(Exception):
    """Ends IDA* between two slices."""


class DerivedSearches:
    """Making one raises `NoSolution` if no goal can be reached."""

    known_path: Path | None = None
    """A path that need not be the cheapest."""
    _has_switched = False
    _next_check = 0.0

    def __init__(self, derived: Derivation, problem: Problem, monitor: SearchMonitor) -> None:
        self._derived, self._problem, self._monitor = derived, problem, monitor
        self._puzzle, self._starts = derived.puzzle, derived.locate(problem.starts) or []
        self._pool = WorkerPool(monitor.threads)
        self._builder = Builder(
            None if monitor.wanted_engine == "python" else self._pool, self._check
        )
        self._note("")
        self._is_reachable = derived.orbit.connects(self._starts, self._check)
        if self._puzzle.goals:
            derivation.keep(derived)
        if self._is_reachable is False:
            self._note("no goal is in the orbit of a start")
            monitor.algorithm = "Schreier-Sims"
            raise monitor.no_solution(monitor.states)
        self._note("not used, since the ordinary search is as good")

    def close(self) -> None:
        """End the threads."""
        self._pool.close()

    def prefers_depth_first(self, is_asked: bool, milestones: int) -> bool:
        """Whether IDA* is sure to end, and likely to be the quickest."""
        size = self._puzzle.size
        if is_asked:
            return bool(self._is_reachable) or (size > ENUMERABLE and self.proves_reachable())
        if size <= (RANKABLE if self._puzzle.has_copies else ENUMERABLE):
            return False
        if not milestones and min(self._puzzle.costs, default=1) < cost_unit(self._puzzle):
            return False  # some moves are free in the tables, so try from both ends first
        return bool(self._is_reachable) or (milestones > 1 and self.proves_reachable())

    def proves_reachable(self) -> bool:
        """Whether group theory or a short search shows that there is a path."""
        return bool(self._is_reachable or self._probe)

    def best_first(self, is_asked: bool, within: float) -> Callable[[], Path] | None:
        """A search, other than IDA*, that is better than the running one."""
        problem, puzzle = self._problem, self._puzzle
        if self._has_switched or (not is_asked and puzzle.size <= ENUMERABLE):
            return None
        goes_back = problem.goals and problem.heuristic is None and None not in puzzle.inverses
        search: Callable[[], Path] | None = None
        if is_asked and (not goes_back or self._derived.bounds.first(self._builder).adds):
            search = partial(self._a_star, within)
        elif goes_back and (is_asked or puzzle.size > RANKABLE):
            self._note("every move has an inverse, so the search goes from both ends")
            search = None if problem.backward else self._both_ends
        self._has_switched = search is not None
        return search

    def ida_star(self, within: float) -> Path:
        """IDA* on the pieces. At a limit, the error has a path if one is known."""
        monitor = self._monitor
        try:
            path = self._ida_star(within, partial(self._look_aside, within, monitor.generated))
        except _Interrupted:
            assert self.known_path is not None
            path, monitor.algorithm = self.known_path, "stabilizer chain"
            self._note("a path that brings the pieces home one by one")
        except LimitReached as error:
            error.partial = error.partial or self._finished(self.known_path)
            raise
        return self._finished(path) or path

    def _finished(self, path: Path | None) -> Path | None:
        if path is not None:
            path.stats, path._lower_bound = (
                self._monitor.stats(),
                min(path.cost, self._monitor.bound),
            )
        return path

    def _ida_star(self, within: float, on_pause: Callable[[], object]) -> Path:
        problem, monitor, weights = self._problem, self._monitor, Weights.of(within)
        if self._builder.workers is None:
            return ida_star(self._guided(), monitor, within)
        from fewest.search.native.depth_first import pieces

        pieces.start_compiling(self._puzzle)
        heuristic = problem.heuristic and pieces.compile_on_points(
            self._derived.pieces, problem, monitor
        )
        if problem.heuristic and not heuristic and self._is_users_bound_greater():
            return ida_star(self._guided(), monitor, within)
        monitor.begin("native", weights.algorithm, STORE)
        monitor.reason = None
        bounds, note = self._derived.bounds, self._note_bound
        bound = GrowingBound(bounds, self._builder, monitor, note, is_repeatable=within > 1)
        try:
            searcher = pieces.PieceSearcher(
                self._derived,
                self._starts,
                bound,
                heuristic,
                weights,
                self._pool,
                monitor,
                on_pause,
            )
            return IterativeDeepening(problem, monitor, weights).run(searcher, is_whole=True)
        finally:
            bound.close()

    def _look_aside(self, within: float, first_nodes: int) -> None:
        """Find any path, once that might do for `within`, or a limit is half reached."""
        monitor = self._monitor
        if within >= MAX_WEIGHT and monitor.generated - first_nodes > _PATIENT_NODES:
            path = self._path_by_stages
            if path is not None and path.cost <= within * monitor.bound:
                raise _Interrupted
        elif 2 * monitor.seconds > monitor.max_seconds or 2 * monitor.states > monitor.max_states:
            self.known_path = self._probe or self._path_by_stages

    @cached_property
    def _probe(self) -> Path | None:
        """A path from a short run of weighted IDA*."""
        monitor, line = self._monitor, self._monitor.heuristic
        if self._builder.workers is None:
            return None
        paused, milestone, monitor.milestone = monitor.save(), monitor.milestone, math.inf
        max_states, monitor.max_states = monitor.max_states, _PROBE_NODES
        try:
            self.known_path = self._ida_star(_PROBE_WITHIN, lambda: None)
        except LimitReached as error:
            if error.limit == "max_seconds":
                raise
        finally:
            monitor.restore(paused)
            monitor.milestone, monitor.max_states, monitor.heuristic = milestone, max_states, line
        return self.known_path

    @cached_property
    def _path_by_stages(self) -> Path | None:
        for start in self._starts if self._is_reachable else ():
            if states := any_path(self._derived.orbit, start, self._check):
                waypoints = list(map(self._derived.pieces.user_state, states))
                self.known_path = replay(self._problem, waypoints, self._monitor)
                return self.known_path
        return None

    def _a_star(self, within: float) -> Path:
        return weighted_a_star(self._problem, self._guided().heuristic, self._monitor, within)

    def _both_ends(self) -> Path:
        problem = copy.copy(self._problem)
        problem.reversible = problem.has_claims = True
        # A goal that is made of other pieces cannot be reached, and nothing is proved about it.
        equals = map(self._derived.pieces.equal_state, problem.goals)
        problem.goals = tuple(goal for goal in equals if goal is not None)
        return run_query(queries.solve, problem, self._monitor)

    def _guided(self) -> Problem:
        """The problem with a heuristic that reads tables small enough to be captured data."""
        bounds, own = self._derived.bounds, self._problem.heuristic
        bound = bounds.first(self._builder)
        if self._builder.workers is not None and self._puzzle.size > ENUMERABLE:
            bound = bounds.at(FIRST_LIMIT * GROWTH, self._builder)
        self._note_bound(bound, prunes_moves=False)
        estimate, problem = (
            conversion.estimator(self._derived.pieces, bound),
            copy.copy(self._problem),
        )
        problem.heuristic = estimate if own is None else _greater(own, estimate)
        return problem

    def _is_users_bound_greater(self) -> bool:
        derived = min(map(self._derived.bounds.first(self._builder).estimate, self._starts))
        return bool(min(map(self._problem.estimate, self._problem.starts)) > derived)

    def _check(self) -> None:
        monitor = self._monitor
        if (seconds := monitor.seconds) < min(self._next_check, monitor.max_seconds):
            return
        self._next_check = seconds + _CHECK_SECONDS
        monitor.discount_memory()  # tables are counted, and the rest is the compiler's
        milestone, monitor.milestone = monitor.milestone, math.inf
        try:
            monitor.check(monitor.states, monitor.bound)
        finally:
            monitor.milestone = milestone

    def _note_bound(self, bound: Bound, *, prunes_moves: bool = True) -> None:
        self._note(bound.describe() + "; move pruning" * prunes_moves)

    def _note(self, use: str) -> None:
        puzzle = self._puzzle
        what = f"{len(puzzle.moves)} operators on {len(puzzle.kind_of)} pieces"
        self._monitor.heuristic = f"{what}; {use}" if use else what


def _greater(
    one: Callable[[State], Cost], other: Callable[[State], Cost]
) -> Callable[[State], Cost]:
    return lambda state: max(one(state), other(state))
