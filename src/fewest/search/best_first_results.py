"""Run a best-first search of either engine, and make a result or an error of it."""

from array import array
from collections.abc import Callable
from itertools import compress, count, repeat
from operator import ge
from typing import Any

from fewest.model.errors import LimitReached
from fewest.model.results import Census, LazyStates, Path, Stats
from fewest.search.assumptions import AssumptionChecker
from fewest.search.best_first import BestFirstSearch, Driver, reached, run_search
from fewest.search.distances import Distances
from fewest.search.python.breadth_first import keep_finished_layers
from fewest.search.registry_subset import Selection
from fewest.search.replay import replay


def reach_goal(engine: Driver, search: BestFirstSearch) -> BestFirstSearch:
    """Run a search to a goal, or raise the proof that there is none or the limit that hit."""
    monitor, problem = engine.monitor, search.problem
    is_cut_off = run_search(search, engine)
    monitor.states = reached(search)
    if problem.checks_claims:
        AssumptionChecker(problem).check_among(search.some_states())
        if search.plan.both_ends and search.opposite is not None:
            AssumptionChecker(problem).check_among(search.opposite.some_states())
    if not is_cut_off:
        if search.incumbent is None:
            if problem.heuristic is not None and problem.checks_claims:
                AssumptionChecker(problem).check_dead_ends(search.some_states())
            raise monitor.no_solution(monitor.states)
        monitor.bound = search.incumbent_cost
    if is_cut_off or search.incumbent_cost > monitor.max_cost:
        raise monitor.limit_reached("max_cost")
    return search


def cheapest_path(engine: Driver, search: BestFirstSearch) -> Path:
    """The path that a search finds."""
    try:
        reach_goal(engine, search)
    except LimitReached as error:
        # With unit costs, the look past `max_cost` ends at no fixed state.
        is_probed = search.min_step and search.incumbent_cost > engine.monitor.max_cost
        if error.partial is None and search.incumbent is not None and not is_probed:
            error.partial = path = _incumbent_path(engine, search)
            path._lower_bound = min(error.lower_bound, path.cost)
        raise
    return _incumbent_path(engine, search)


def _incumbent_path(engine: Driver, search: BestFirstSearch) -> Path:
    assert search.incumbent is not None
    here, there = search.incumbent
    opposite = search.opposite if search.plan.both_ends else None
    # With a heuristic that overestimates, a parent may have become cheaper since it was expanded.
    is_current = search.problem.heuristic is None or search.problem.checks_claims
    if opposite is None and is_current and (steps := search.steps_to(here)) is not None:
        return Path(search.cost_to(here), tuple(steps[0]), tuple(steps[1]), engine.monitor.stats())
    waypoints = search.states.at(search.ancestry(here))
    if opposite is not None:
        waypoints += opposite.states.at(opposite.ancestry(there)[-2::-1])
    return replay(search.problem, waypoints, engine.monitor)


def census(engine: Driver, search: BestFirstSearch) -> Census:
    """The layers of a search with unit costs and no goal."""
    monitor = engine.monitor
    try:
        is_cut_off = run_search(search, engine)
        sizes = search.layer_sizes(monitor.max_cost)
        monitor.check(sum(sizes), len(sizes) - 1)
    except LimitReached as error:
        if error.partial is None and error.stats is not None:
            sizes = search.layer_sizes(min(monitor.bound, monitor.max_cost))
            keep_finished_layers(error, sizes, search.states.__getitem__, monitor.max_states)
        raise
    if search.problem.checks_claims:
        AssumptionChecker(search.problem).check_among(search.some_states())
    states, last = search.states, range(sum(sizes[:-1]), sum(sizes))
    farthest = LazyStates(len(last), lambda: Selection(states, last))
    return Census(sizes, farthest, not is_cut_off, monitor.stats())


def _numbered_distances(search: BestFirstSearch, stats: Stats, is_finished: bool) -> Distances:
    if is_finished or search.f is None or not search.problem.weighted:
        return Distances(search.states, search.costs, stats)
    is_final = bytes(map(ge, repeat(search.f), search.cost_column()))
    numbers = array("I", compress(count(), is_final))
    return Distances(Selection(search.states, numbers), [*compress(search.costs, is_final)], stats)


def distances(
    engine: Driver,
    search: BestFirstSearch,
    collect: Callable[[Any, Stats, bool], Distances] = _numbered_distances,
) -> Distances:
    """The costs from a search with no goal. If it is cut off, `collect` takes the final ones."""
    try:
        run_search(search, engine, probes=False)
        finish(engine, search)
    except LimitReached as error:
        if error.partial is None:
            error.partial = collect(search, engine.monitor.stats(), False)
        raise
    return collect(search, engine.monitor.stats(), True)


def finish(engine: Driver, search: BestFirstSearch) -> None:
    """Check the claims and the limit on states, once a search with no goal has ended."""
    monitor = engine.monitor
    if search.problem.checks_claims:
        AssumptionChecker(search.problem).check_among(search.some_states())
    if len(search.states) > monitor.max_states:
        monitor.check(len(search.states), monitor.bound)
    monitor.states = len(search.states)
