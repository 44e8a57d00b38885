"""`solve`, `solutions`, `explore` and `distances` by breadth-first search in native code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from fewest.model.errors import LimitReached
from fewest.model.moves import State
from fewest.model.results import Census, LazyStates, Path
from fewest.search.distances import Distances, distances_in
from fewest.search.monitor import SearchMonitor
from fewest.search.native.breadth_first.path_recovery import first_goal
from fewest.search.native.breadth_first.search import BreadthFirstSearch, GoalFound
from fewest.search.native.breadth_first.sorting import in_order
from fewest.search.native.expander import Expander
from fewest.search.native.workers import WorkerPool
from fewest.search.replay import replay
from fewest.stores.queue import Queue


def solve(expander: Expander, pool: WorkerPool) -> Path:
    """A path of the fewest moves."""
    problem, monitor = expander.problem, expander.monitor
    with _reaching_goal(expander, pool) as search:
        waypoints = search.waypoints() if isinstance(search, BreadthFirstSearch) else search
        return replay(problem, waypoints, monitor)


def on_shortest_paths(expander: Expander, pool: WorkerPool) -> Queue | None:
    """The states on any path of the fewest moves, but for the goals; or None if a start is one."""
    with _reaching_goal(expander, pool) as search:
        return search.on_shortest_paths() if isinstance(search, BreadthFirstSearch) else None


@contextmanager
def _reaching_goal(
    expander: Expander, pool: WorkerPool
) -> Iterator[BreadthFirstSearch | list[State]]:
    """A search that has found a goal, or else a list of the first start that is one."""
    problem, monitor = expander.problem, expander.monitor
    search = BreadthFirstSearch(expander, pool, keeps_all=True)
    search.closed.allow_recall()
    try:
        try:
            goals, failure = first_goal(problem.starts, problem.goal_test())
            if goals:
                monitor.states = len(problem.starts)
            elif failure is not None:
                raise failure
            elif search.run():
                raise monitor.no_solution(search.closed.total)
            else:
                raise monitor.limit_reached("max_cost")
        except GoalFound:
            pass
        finally:
            search.closed.free_seen()
        yield goals or search
    finally:
        search.closed.layers.free()


def explore(expander: Expander, pool: WorkerPool) -> Census:
    """The size of each layer."""
    monitor, search = expander.monitor, BreadthFirstSearch(expander, pool, keeps_all=False)
    search.closed.allow_recall()
    try:
        return _census(search, monitor, is_complete=search.run())
    except LimitReached as error:
        if error.partial is None:
            error.partial = _census(search, monitor, is_complete=False)
            error.lower_bound = error.partial.depth
        raise
    except BaseException:
        search.closed.layers.free()
        raise
    finally:
        search.closed.free_seen()


def distances(expander: Expander, pool: WorkerPool) -> Distances:
    """The depth of each state within `max_cost`."""
    from fewest.search.native.breadth_first.depths import Depths

    monitor, search = expander.monitor, BreadthFirstSearch(expander, pool, keeps_all=True)

    def finished_layers(poll: Callable[[], None]) -> Distances:
        search.closed.free_seen()
        depths = Depths(search.closed, pool, monitor, poll)
        monitor.store = depths.store.name
        return distances_in(depths, monitor.stats())

    try:
        search.run(probes=False)
    except LimitReached as error:
        if error.partial is None and search.closed.layers.sizes:
            with suppress(LimitReached):  # memory may be too short even for that
                error.partial = finished_layers(lambda: None)
        raise
    finally:
        search.closed.free_seen()
    return finished_layers(partial(monitor.check, monitor.states, monitor.bound))


def _census(search: BreadthFirstSearch, monitor: SearchMonitor, *, is_complete: bool) -> Census:
    layers, layout, starts = search.closed.layers, search.closed.layout, search.problem.starts
    if layers.depth <= 0:
        return Census([len(starts)], starts, is_complete, monitor.stats())
    layers.keep_last(1)
    last = layers[layers.depth]

    def farthest() -> Iterator[State]:
        return layout.unpack_each(in_order(last))

    return Census(layers.sizes, LazyStates(last.states, farthest), is_complete, monitor.stats())
