"""Each public call as a question that either engine can answer, with its choice of algorithm."""

from bisect import bisect_right

from fewest.model.errors import LimitReached
from fewest.model.results import Census, LazyStates, Path
from fewest.search.claims import Claims
from fewest.search.distances import Distances
from fewest.search.engine import Engine
from fewest.search.graph import Graph
from fewest.search.plain.breadth_first import keep_finished_layers
from fewest.search.problem import Problem
from fewest.search.replay import replay
from fewest.search.solutions import Solutions
from fewest.search.sweep import ALL_EDGES, TIGHT_EDGES, Plan, Sweep, drive, reached


def solve(engine: Engine) -> Path:
    """A cheapest path: by A* if there is a heuristic, else from both ends if that is allowed."""
    problem = engine.problem
    if not (problem.weighted or problem.has_claims):
        return engine.solve()
    # A key promises that states are alike going forward, which says nothing of `back`.
    goes_back = problem.reversible or (problem.back is not None and problem.key is None)
    if problem.heuristic is not None:
        path = _cheapest(engine, engine.sweep("A*", Plan()))
    elif goes_back and problem.goals:
        plan = Plan(both_ends=True)
        path = _cheapest(engine, engine.sweep(f"bidirectional {_algorithm(problem)}", plan))
    elif problem.weighted or problem.key is not None:
        path = _cheapest(engine, engine.sweep(_algorithm(problem), Plan()))
    else:
        path = engine.solve()
    if problem.has_claims:
        Claims(problem).check_path(path)
    return path


def solutions(engine: Engine) -> Solutions:
    """Every cheapest path."""
    problem = engine.problem
    sweep = engine.sweep(_algorithm(problem), Plan(TIGHT_EDGES))
    _reach_goal(engine, sweep)
    found = [*sweep.goals, *map(sweep.states.find, problem.goals)]
    goals = [number for number in found if number is not None and sweep.costs[number] == sweep.best]
    return Solutions(sweep, goals, engine.watch)


def distances(engine: Engine) -> Distances:
    """The least cost of each state within `max_cost`."""
    watch = engine.watch
    sweep = engine.sweep(_algorithm(engine.problem), Plan(horizon=watch.max_cost))
    drive(sweep, engine, probes=False)
    _finish(engine, sweep)
    return Distances(sweep.states, sweep.costs, watch.stats())


def graph(engine: Engine) -> Graph:
    """Every reachable state and move."""
    sweep = engine.sweep(_algorithm(engine.problem), Plan(ALL_EDGES))
    is_cut_off = drive(sweep, engine)
    _finish(engine, sweep)
    if is_cut_off:
        raise engine.watch.limit_reached("max_cost")
    return Graph(sweep, engine.watch)


def explore(engine: Engine) -> Census:
    """How many states, or classes of states, lie at each depth."""
    if engine.problem.key is None:
        census = engine.explore()
        if engine.problem.has_claims:
            Claims(engine.problem).check(next(iter(census.farthest)))
        return census
    watch = engine.watch
    sweep = engine.sweep("breadth-first", Plan())
    try:
        is_cut_off = drive(sweep, engine)
        sizes = _layers(sweep, watch.max_cost)
        watch.check(sum(sizes), len(sizes) - 1)
    except LimitReached as error:
        if error.partial is None and error.stats is not None:
            sizes = _layers(sweep, min(watch.bound, watch.max_cost))
            keep_finished_layers(error, sizes, sweep.states.__getitem__, watch.max_states)
        raise
    Claims(engine.problem).check_among(sweep.states)
    states, last = sweep.states, range(sum(sizes[:-1]), sum(sizes))
    farthest = LazyStates(len(last), lambda: map(states.__getitem__, last))
    return Census(sizes, farthest, not is_cut_off, watch.stats())


def _algorithm(problem: Problem) -> str:
    return "Dijkstra" if problem.weighted else "breadth-first"


def _layers(sweep: Sweep, depth: float) -> list[int]:
    """The sizes of an unweighted sweep's layers, as far as a depth."""
    sizes: list[int] = []
    total, costs = 0, sweep.costs
    while total < len(costs) and len(sizes) <= depth:
        sizes.append(bisect_right(costs, len(sizes), total) - total)
        total += sizes[-1]
    return sizes


def _finish(engine: Engine, sweep: Sweep) -> None:
    if engine.problem.has_claims:
        Claims(engine.problem).check_among(sweep.states)
    if len(sweep.states) > engine.watch.max_states:
        engine.watch.check(len(sweep.states), engine.watch.bound)
    engine.watch.states = len(sweep.states)


def _reach_goal(engine: Engine, sweep: Sweep) -> None:
    """Drive a sweep to a goal, or raise the proof that there is none or the limit that hit."""
    watch = engine.watch
    is_cut_off = drive(sweep, engine)
    watch.states = reached(sweep)
    if engine.problem.has_claims:
        Claims(engine.problem).check_among(sweep.states)
        if sweep.plan.both_ends and sweep.far is not None:
            Claims(engine.problem).check_among(sweep.far.states)
    if not is_cut_off:
        if sweep.meeting is None:
            if engine.problem.heuristic is not None:
                Claims(engine.problem).check_dead_ends(sweep.states)
            raise watch.no_solution(watch.states)
        watch.bound = sweep.best
    if is_cut_off or sweep.best > watch.max_cost:
        raise watch.limit_reached("max_cost")


def _cheapest(engine: Engine, sweep: Sweep) -> Path:
    _reach_goal(engine, sweep)
    assert sweep.meeting is not None
    here, there = sweep.meeting
    far = sweep.far if sweep.plan.both_ends else None
    if far is None and (steps := sweep.steps_to(here)) is not None:
        return Path(sweep.costs[here], tuple(steps[0]), tuple(steps[1]), engine.watch.stats())
    trail = [sweep.states[number] for number in sweep.lineage(here)]
    if far is not None:
        trail += [far.states[number] for number in far.lineage(there)[-2::-1]]
    return replay(engine.problem, trail, engine.watch)
