"""Breadth-first search on a dict. Most searches are tiny, so its fixed costs are kept low."""

from collections.abc import Callable, Collection
from typing import Any, TypeAlias

from fewest.model.errors import LimitReached
from fewest.model.moves import Move, State
from fewest.model.results import Census, Path
from fewest.search.assumptions import AssumptionChecker
from fewest.search.distances import Distances, distances_in_dict
from fewest.search.monitor import SearchMonitor
from fewest.search.problem import Problem, blame
from fewest.search.python.best_first import StateList

Pace: TypeAlias = Callable[[Collection[State], State, int], int]
"""Given the states seen, the latest and the bound, how many to expand before asking again."""

FIRST_STRIDE = 64
_NOTHING: Any = object()


def solve(
    problem: Problem,
    monitor: SearchMonitor,
    pace: Pace,
    parents: dict[State, State],
    names: dict[State, Any],
) -> Path:
    """A path of the fewest moves. A state is tested for the goal as soon as it is reached."""
    state, _, is_cut_off = _search(problem, monitor, pace, problem.goal_test(), parents, names, [])
    if state is _NOTHING:
        monitor.states = len(parents)
        raise monitor.limit_reached("max_cost") if is_cut_off else monitor.no_solution(len(parents))
    states = [state]
    while (state := parents[state]) is not _NOTHING:
        states.append(state)
    states.reverse()
    cost = len(states) - 1
    moves = tuple(map(names.get, states[1:])) if names else (None,) * cost
    monitor.bound = cost
    return Path(cost, tuple(states), moves, monitor.stats(len(parents)))


def explore(
    problem: Problem, monitor: SearchMonitor, pace: Pace, parents: dict[State, State]
) -> Census:
    """The size of each layer."""
    sizes: list[int] = []
    try:
        _, layer, is_cut_off = _search(problem, monitor, pace, None, parents, {}, sizes)
        monitor.check(sum(sizes), len(sizes) - 1)
    except LimitReached as error:
        if error.partial is None and error.stats is not None:
            keep_finished_layers(error, sizes, list(parents).__getitem__, monitor.max_states)
        raise
    return Census(sizes, tuple(layer), not is_cut_off, monitor.stats())


def distances(
    problem: Problem, monitor: SearchMonitor, pace: Pace, depths: dict[State, Any]
) -> Distances:
    """The depth of each state within `max_cost`."""
    sizes: list[int] = []
    try:
        _search(problem, monitor, pace, None, depths, {}, sizes, keeps_depths=True)
        monitor.bound = len(sizes) - 1
        if problem.checks_claims:
            AssumptionChecker(problem).check_among(StateList.of(depths))
        if len(depths) > monitor.max_states:
            monitor.check(len(depths), monitor.bound)
    except LimitReached as error:
        if error.partial is None:
            error.partial = distances_in_dict(depths, monitor.stats())
        raise
    return distances_in_dict(depths, monitor.stats(len(depths)))


def keep_finished_layers(
    error: LimitReached, sizes: list[int], state_at: Callable[[int], State], max_states: int
) -> None:
    """Give the error a census of the layers that fit the limit, of states in the order reached."""
    total = sum(sizes)
    while total > max_states and len(sizes) > 1:
        total -= sizes.pop()
    assert error.stats is not None
    farthest = tuple(map(state_at, range(total - sizes[-1], total)))
    error.partial = Census(sizes, farthest, False, error.stats)
    error.lower_bound = len(sizes) - 1


def _search(
    problem: Problem,
    monitor: SearchMonitor,
    pace: Pace,
    is_goal: Callable[[State], object] | None,
    parents: dict[State, State],
    names: dict[State, Any],
    sizes: list[int],
    keeps_depths: bool = False,
) -> tuple[State, list[State], bool]:
    """The goal if one was met, the last layer, and whether `max_cost` cut something off.

    With `keeps_depths`, `parents` gets each state's depth instead, and no cut is looked for.
    """
    monitor.algorithm = "breadth-first"
    moves, max_cost = problem.moves, monitor.max_cost
    next_poll = 1 if monitor.is_limited else FIRST_STRIDE
    failure: Exception | None = None
    results: Any = ()
    child: State = None
    layer = list(problem.starts)
    for state in layer:
        parents[state] = 0 if keeps_depths else _NOTHING
        try:
            if is_goal is not None and is_goal(state):
                return state, layer, False
        except Exception as error:
            failure = failure or error
    depth = expanded = generated = 0
    while failure is None:
        sizes.append(len(layer))
        depth += 1
        if depth > max_cost and keeps_depths:
            return _NOTHING, layer, False
        if depth > max_cost:
            monitor.bound = depth
            return _NOTHING, layer, _leads_further(problem, layer, parents, pace, depth)
        following = []
        for state in layer:
            expanded += 1
            if expanded == next_poll:
                monitor.expanded, monitor.generated = expanded, generated
                next_poll += pace(parents, state, depth - (is_goal is None))
            try:
                results = moves(state)
                for child in results:
                    generated += 1
                    if type(child) is Move:
                        if child.cost != 1:
                            problem.step(state, child)
                        name, child = child.name, child.state
                        if child in parents:
                            continue
                        names[child] = name
                    elif child in parents:
                        continue
                    parents[child] = depth if keeps_depths else state
                    following.append(child)
                    try:
                        if is_goal is not None and is_goal(child):
                            monitor.expanded, monitor.generated = expanded, generated
                            return child, layer, False
                    except Exception as error:
                        failure = failure or error
            except Exception as error:
                failure = failure or blame(error, state, results, child)
        monitor.expanded, monitor.generated = expanded, generated
        if not following and failure is None:
            return _NOTHING, layer, False
        layer = following
    raise failure


def _leads_further(
    problem: Problem, layer: list[State], seen: Collection[State], pace: Pace, depth: int
) -> bool:
    """Whether a move from the last layer may reach a new state."""
    countdown = 1
    for state in layer:
        countdown -= 1
        if not countdown:
            countdown = pace(seen, state, depth - (not problem.has_goal))
        steps, error = problem.expand(state)
        if error is not None or any(step[0] not in seen for step in steps):
            return True
    return False
