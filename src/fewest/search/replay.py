"""Turn the states that a search found into a path of real moves, made by the user's function."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, pairwise
from typing import Any, TypeVar

from fewest.model.errors import InvalidRules, brief
from fewest.model.moves import Cost, Move, State
from fewest.model.results import Path
from fewest.search.monitor import SearchMonitor
from fewest.search.problem import Problem, Step

_Result = TypeVar("_Result")


def replay(problem: Problem, waypoints: Sequence[State], monitor: SearchMonitor) -> Path:
    """The path through states that match the waypoints, which lead from a start to a goal."""
    first = problem.identify(waypoints[0])
    state = next(start for start in problem.starts if problem.identify(start) == first)
    if not problem.weighted and problem.key is None:
        return Path(len(waypoints) - 1, *_unit_moves(problem, state, waypoints), monitor.stats())
    states, names, total = [state], [], 0
    for source, target in pairwise(waypoints):
        step = cheapest_step(problem, state, target, total)
        if step is None:
            raise _no_such_move(problem, state, source, target)
        state, name, cost = step
        states.append(state)
        names.append(name)
        total += cost
    return Path(total, tuple(states), tuple(names), monitor.stats())


def cheapest_step(problem: Problem, state: State, target: State, spent: Cost = 0) -> Step | None:
    """The first of the cheapest moves from `state` to a state that matches `target`."""
    return cheapest_step_to(problem, state, problem.identify(target), spent)


def cheapest_step_to(
    problem: Problem, state: State, wanted: object, spent: Cost = 0
) -> Step | None:
    """The same, given the key of the target or, if there are no keys, the target."""
    best, has_pairs = None, problem.weighted and problem.key is None
    try:
        for result in problem.results(state):
            if has_pairs and type(result) is tuple and not result[0] == wanted:  # noqa: SIM201
                continue
            step = problem.step(state, result)
            if problem.identify(step[0]) == wanted:
                if not problem.weighted:
                    return step
                if best is None or spent + step[2] < spent + best[2]:
                    best = step
    except Exception:
        if best is None:
            raise
    return best


def _unit_moves(problem: Problem, state: State, waypoints: Sequence[State]) -> tuple[Any, Any]:
    """The states and names, with no costs or keys to mind. A path may have 100,000 moves."""
    states, names = [state], []
    for target in islice(waypoints, 1, None):
        for result in problem.results(state):
            child, name = (result.state, result.name) if type(result) is Move else (result, None)
            if child == target:
                break
        else:
            raise _no_such_move(problem, state, state, target)
        if type(result) is Move and result.cost != 1:
            problem.step(state, result)  # raises the error that names the move
        states.append(state := child)
        names.append(name)
    return tuple(states), tuple(names)


def _no_such_move(problem: Problem, state: State, source: State, target: State) -> InvalidRules:
    if state != source:
        return InvalidRules(
            f"key is wrong: {brief(state)} and {brief(source)} have the same key, "
            f"but the first has no move to a state like {brief(target)}",
            (state, source, target),
        )
    if problem.backward is not None:
        cause = f"{'back' if problem.back else 'reversible'} is wrong"
    else:
        cause = "moves does not always give the same answer"
    return InvalidRules(
        f"{cause}: no move leads from {brief(state)} to {brief(target)}", (state, target)
    )


def with_warm_memos(
    problem: Problem, reached: Iterable[State], replay: Callable[..., _Result], *arguments: Any
) -> _Result:
    """What `replay(*arguments)` gives, where it calls the rules after a search has ended.

    A recursive `functools.cache` helper may overflow the stack if only native code has run it.
    Expanding the states in the order reached fills its memo as the Python engine would have.
    """
    try:
        return replay(*arguments)
    except RecursionError:
        pass
    for state in reached:
        problem.expand(state)
    return replay(*arguments)


def steps_again(problem: Problem, reached: Iterable[State], state: State) -> list[Step]:
    """The steps from a state, after the search has ended, as far as the rules give any."""

    def expand() -> list[Step]:
        steps, error = problem.expand(state)
        if isinstance(error, RecursionError):
            raise error
        return steps

    return with_warm_memos(problem, reached, expand)


def moves_changed(state: State) -> InvalidRules:
    """The error for a result whose paths the rules no longer make."""
    return InvalidRules(
        f"moves does not always give the same answer: the moves from {brief(state)} "
        f"have changed since the search",
        (state,),
    )
