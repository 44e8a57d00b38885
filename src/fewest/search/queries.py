"""Each public call as a question that either engine can answer, with its choice of algorithm."""

from array import array
from collections.abc import Callable
from itertools import compress, count, repeat
from operator import ge

from fewest.model.errors import LimitReached
from fewest.model.results import Census, Path
from fewest.search import best_first_results
from fewest.search.assumptions import AssumptionChecker
from fewest.search.best_first import (
    ALL_EDGES,
    TIGHT_EDGES,
    BestFirstSearch,
    Plan,
    run_search,
)
from fewest.search.best_first_results import reach_goal
from fewest.search.distances import Distances
from fewest.search.engines import Engine
from fewest.search.graph import Graph
from fewest.search.problem import Problem
from fewest.search.python.best_first import StateList
from fewest.search.registry_subset import Selection
from fewest.search.solutions import Solutions


def solve(engine: Engine) -> Path:
    """A cheapest path: by A* if there is a heuristic, else from both ends if that is allowed."""
    problem = engine.problem
    if not (problem.weighted or problem.has_claims):
        return engine.solve()
    # A key promises that states are alike going forward, which says nothing of `back`.
    goes_back = problem.reversible or (problem.back is not None and problem.key is None)
    if problem.heuristic is not None:
        path = a_star(engine)
    elif goes_back and problem.goals:
        path = engine.cheapest_path(f"bidirectional {_algorithm(problem)}", Plan(both_ends=True))
    elif problem.key is not None or problem.weighted:
        path = engine.cheapest_path(_algorithm(problem), Plan())
    else:
        path = engine.solve()
    if problem.checks_claims:
        AssumptionChecker(problem).check_path(path)
    return path


def a_star(engine: Engine) -> Path:
    """The path that A* finds, with no check of its heuristic along that path."""
    return engine.cheapest_path("A*", Plan())


def solutions(engine: Engine) -> Solutions:
    """Every cheapest path."""
    problem = engine.problem
    search = engine.best_first(_algorithm(problem), Plan(TIGHT_EDGES))
    reach_goal(engine, search)
    return Solutions(search, engine.monitor)


def distances(engine: Engine) -> Distances:
    """The least cost of each state within `max_cost`."""
    problem, plan = engine.problem, Plan(horizon=engine.monitor.max_cost)
    if problem.weighted or problem.key is not None:
        return _distances(engine, lambda: engine.best_first(_algorithm(problem), plan))
    try:
        return engine.depths(plan, _distances)
    except LimitReached as error:
        if error.partial is None:
            error.partial = _settled(engine, None)
        raise


def _distances(engine: Engine, start: Callable[[], BestFirstSearch]) -> Distances:
    monitor = engine.monitor
    search = None
    try:
        search = start()
        run_search(search, engine, probes=False)
        _finish(engine, search)
    except LimitReached as error:
        if error.partial is None:
            error.partial = _settled(engine, search)
        raise
    return Distances(search.states, search.costs, monitor.stats())


def graph(engine: Engine) -> Graph:
    """Every reachable state and move."""
    search = engine.best_first(_algorithm(engine.problem), Plan(ALL_EDGES))
    is_cut_off = run_search(search, engine)
    _finish(engine, search)
    if is_cut_off:
        raise engine.monitor.limit_reached("max_cost")
    return Graph(search, engine.monitor)


def explore(engine: Engine) -> Census:
    """How many states, or classes of states, lie at each depth."""
    if engine.problem.key is None:
        census = engine.explore()
        if engine.problem.checks_claims:
            AssumptionChecker(engine.problem).check(next(iter(census.farthest)))
        return census
    return best_first_results.census(engine, engine.best_first("breadth-first", Plan()))


def _algorithm(problem: Problem) -> str:
    return "Dijkstra" if problem.weighted else "breadth-first"


def _settled(engine: Engine, search: BestFirstSearch | None) -> Distances:
    """The distances that a search had made final when it was cut off."""
    starts, stats = engine.problem.starts, engine.monitor.stats()
    if search is None:
        return Distances(StateList.of(starts), [0] * len(starts), stats)
    if search.f is None or not engine.problem.weighted:
        return Distances(search.states, search.costs, stats)
    is_final = bytes(map(ge, repeat(search.f), search.cost_column()))
    numbers = array("I", compress(count(), is_final))
    return Distances(Selection(search.states, numbers), [*compress(search.costs, is_final)], stats)


def _finish(engine: Engine, search: BestFirstSearch) -> None:
    if engine.problem.checks_claims:
        AssumptionChecker(engine.problem).check_among(search.states)
    if len(search.states) > engine.monitor.max_states:
        engine.monitor.check(len(search.states), engine.monitor.bound)
    engine.monitor.states = len(search.states)
