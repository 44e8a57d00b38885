"""Each public call as a question that either engine can answer, with its choice of algorithm."""

from fewest.model.errors import LimitReached
from fewest.model.results import Census, Path
from fewest.search import best_first_results
from fewest.search.assumptions import AssumptionChecker
from fewest.search.best_first import ALL_EDGES, Plan, run_search
from fewest.search.distances import Distances
from fewest.search.engines import Engine
from fewest.search.graph import Graph
from fewest.search.problem import Problem
from fewest.search.python.best_first import StateList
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
    return Solutions(engine.cheapest_paths(_algorithm(engine.problem)), engine.monitor)


def distances(engine: Engine) -> Distances:
    """The least cost of each state within `max_cost`."""
    try:
        return engine.distances(_algorithm(engine.problem), Plan(horizon=engine.monitor.max_cost))
    except LimitReached as error:
        if error.partial is None:
            starts, stats = engine.problem.starts, engine.monitor.stats()
            error.partial = Distances(StateList.of(starts), [0] * len(starts), stats)
        raise


def graph(engine: Engine) -> Graph:
    """Every reachable state and move."""
    search = engine.best_first(_algorithm(engine.problem), Plan(ALL_EDGES))
    is_cut_off = run_search(search, engine)
    best_first_results.finish(engine, search)
    if is_cut_off:
        raise engine.monitor.limit_reached("max_cost")
    return Graph(search, engine.monitor)


def explore(engine: Engine) -> Census:
    """How many states, or classes of states, lie at each depth."""
    census = engine.explore()
    if engine.problem.checks_claims and engine.problem.key is None:
        AssumptionChecker(engine.problem).check(next(iter(census.farthest)))
    return census


def _algorithm(problem: Problem) -> str:
    return "Dijkstra" if problem.weighted else "breadth-first"
