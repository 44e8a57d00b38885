"""`solve` and `explore` by breadth-first search in native code."""

from collections.abc import Iterator

from fewest.model.errors import LimitReached
from fewest.model.moves import State
from fewest.model.results import Census, LazyStates, Path
from fewest.search.native.layer_search import Found, LayerSearch, first_goal
from fewest.search.native.ordering import in_order
from fewest.search.problem import Problem
from fewest.search.replay import replay
from fewest.search.watch import Watch


def solve(problem: Problem, watch: Watch, seen: list[State]) -> Path:
    """A path of the fewest moves. `seen` are sample states from which to infer a layout."""
    search = LayerSearch(problem, watch, seen)
    try:
        goals, failure = first_goal(problem.starts, problem.goal_test())
        if goals:
            watch.states = len(problem.starts)
            return replay(problem, goals, watch)
        if failure is not None:
            raise failure
        if search.run():
            raise watch.no_solution(search.reached.total)
        raise watch.limit_reached("max_cost")
    except Found as found:
        ending = found
    except BaseException:
        search.reached.layers.free()
        raise
    finally:
        search.reached.free_seen()
    try:
        return replay(problem, search.trail(ending), watch)
    finally:
        search.reached.layers.free()


def explore(problem: Problem, watch: Watch, seen: list[State]) -> Census:
    """The size of each layer. `seen` are sample states from which to infer a layout."""
    try:
        search = LayerSearch(problem, watch, seen)
    except LimitReached as error:
        error.partial = Census([len(problem.starts)], problem.starts, False, watch.stats())
        error.lower_bound = 0
        raise
    try:
        return _census(search, watch, is_complete=search.run())
    except LimitReached as error:
        if error.partial is None:
            error.partial = _census(search, watch, is_complete=False)
            error.lower_bound = error.partial.depth
        raise
    except BaseException:
        search.reached.layers.free()
        raise
    finally:
        search.reached.free_seen()


def _census(search: LayerSearch, watch: Watch, *, is_complete: bool) -> Census:
    layers, layout, starts = search.reached.layers, search.reached.layout, search.problem.starts
    if layers.depth <= 0:
        return Census([len(starts)], starts, is_complete, watch.stats())
    layers.keep_last(1)
    last = layers[layers.depth]

    def farthest() -> Iterator[State]:
        return map(layout.unpack, in_order(last))

    return Census(layers.sizes, LazyStates(last.states, farthest), is_complete, watch.stats())
