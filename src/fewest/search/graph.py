"""The object that `graph` returns."""

from __future__ import annotations

from _thread import allocate_lock
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from time import perf_counter
from typing import TYPE_CHECKING, Any, NoReturn

from fewest.model.errors import InvalidArgument, NoSolution, UnknownState, brief
from fewest.model.moves import AnyOf, Cost, Move, State
from fewest.model.results import Path, Stats
from fewest.search.best_first import BestFirstSearch, Plan, StateRegistry, run_search
from fewest.search.bulk_evaluation import numbers_where
from fewest.search.distances import Distances
from fewest.search.monitor import SearchMonitor
from fewest.search.problem import Step, distinct_states
from fewest.search.python.engine import PythonEngine
from fewest.search.registry_subset import SelectedCosts, Selection
from fewest.search.replay import cheapest_step, moves_changed, steps_again, with_warm_memos

if TYPE_CHECKING:
    import networkx

_MAX_FOUND = 50_000
_MAX_REMEMBERED = 500_000
_UNPACKED_AT_ONCE = 256
_Remembered = dict[int, Step]
"""The cheapest moves from some states, under `source * len(graph) + target`.

Replaying many paths waits on memory, and one flat dict takes the fewest reads.
"""


class Graph:
    """A reachable space, searched once and kept for many questions.

    Its paths are replayed through `moves`, which must go on giving the same answers.
    """

    def __init__(self, search: BestFirstSearch, monitor: SearchMonitor) -> None:
        from fewest.search.explicit.runner import Runner
        from fewest.search.explicit.shortest_paths import ShortestPaths

        self._problem, self._states = search.problem, search.states
        self._size, self._find = len(search.states), search.states.find
        if monitor.engine == "native":  # each lookup packs a state, and queries repeat their states
            self._find = lru_cache(_MAX_FOUND)(self._find)
        runner = Runner(monitor, search.edges.costs)
        self._shortest_paths = ShortestPaths(
            runner, self._size, search.take_edges(), search.problem.weighted
        )
        if runner.is_native:  # in CPython that waits for a query, which may make compiling pay
            self._shortest_paths.build()
            if getattr(search.costs, "has_integers", False) and self._shortest_paths.may_round():
                from fewest.compiler.errors import OnceCompiled

                raise OnceCompiled("routes that may cost 2**53 or more", "scale the costs down")
        runner.lift_limit()
        # Doubles stand for ints too, so the type of a cost is told from those of the search.
        self._has_integer_costs = type(search.costs[len(search.costs) - 1]) is not float
        self._lock = allocate_lock()
        self.stats = monitor.stats()

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[State]:
        return iter(self._states)

    def __contains__(self, state: object) -> bool:
        return self._states.find(state) is not None

    def __repr__(self) -> str:
        moves = self._shortest_paths.edge_count
        return f"<Graph of {len(self):,} states and {moves:,} moves>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Graph cannot be pickled: build it where it is used, or pickle its Paths")

    def solve(self, a: State, b: Any) -> Path:
        """A cheapest path from `a` to `b`. Either may be an `AnyOf`, and `b` a predicate.

        Raises `NoSolution` if there is none.
        """
        (path,) = self.solve_many([(a, b)])
        if path is None:
            raise NoSolution("no solution: no goal can be reached", self.stats)
        return path

    def solve_many(self, pairs: Iterable[tuple[State, Any]]) -> list[Path | None]:
        """What `solve` gives for each pair, or None where there is no path."""
        started = perf_counter()
        seeds: list[int] = []
        bounds = [0]
        for pair in pairs:
            try:
                start, goal = pair
            except (TypeError, ValueError):
                message = f"solve_many needs (start, goal) pairs, not {brief(pair)}"
                raise InvalidArgument(message) from None
            seeds += self._numbers(start, "start")
            bounds.append(len(seeds))
            seeds += self._goals(goal)
            bounds.append(len(seeds))
        with self._lock:
            paths = self._shortest_paths.routes(seeds, bounds)
        both_ends = f"bidirectional {self.stats.algorithm}"
        stats = self._query_stats(both_ends, started)
        remembered: _Remembered = {}
        return [
            self._replay(waypoints, stats, remembered) if waypoints else None for waypoints in paths
        ]

    def hardest(self, goal: Any, unique: bool = False) -> Iterator[Path]:
        """A cheapest path to the goal from each state that has one, the longest first.

        With `unique`, only from the states that have exactly one cheapest path.
        """
        started = perf_counter()
        goals = self._goals(goal)
        with self._lock:
            order, following = self._shortest_paths.toward(goals, bool(unique))
        return self._paths_from(order, following, self._query_stats(self.stats.algorithm, started))

    def distances_to(self, goal: Any) -> Distances:
        """The least cost from each state to the goal. States that cannot reach it are absent."""
        started = perf_counter()
        goals = self._goals(goal)
        with self._lock:
            numbers, costs = self._shortest_paths.costs_to(goals)
        convert = _simplest if self._has_integer_costs else _unchanged
        stats = self._query_stats(self.stats.algorithm, started)
        return Distances(
            Selection(self._states, numbers), SelectedCosts(costs, numbers, convert), stats
        )

    def to_networkx(self) -> networkx.MultiDiGraph[Any]:
        """The states as nodes, and each move as an edge with its `weight` and its `name`."""
        try:
            import networkx
        except ImportError as error:
            raise ImportError("to_networkx needs networkx: pip install networkx") from error

        result: networkx.MultiDiGraph[Any] = networkx.MultiDiGraph()
        result.add_nodes_from(self._states)
        with self._lock:
            degrees = self._shortest_paths.degrees()
        for state, degree in zip(self._states, degrees, strict=True):
            steps = steps_again(self._problem, self._states, state)
            if len(steps) != degree:
                raise moves_changed(state)
            for child, name, cost in steps:
                if child not in result:
                    raise moves_changed(state)
                result.add_edge(state, child, weight=cost, name=name)
        return result

    def _numbers(self, given: State, role: str) -> list[int]:
        if type(given) is not AnyOf:
            try:
                if (number := self._find(given)) is not None:
                    return [number]
            except TypeError:
                pass
        numbers = []
        for state in distinct_states(given, role):
            if (number := self._find(state)) is None:
                raise UnknownState(
                    f"the {role} {brief(state)} is not in the graph: "
                    f"it cannot be reached from where the graph began"
                )
            numbers.append(number)
        return numbers

    def _goals(self, goal: Any) -> list[int]:
        if not callable(goal):
            return self._numbers(goal, "goal")
        if (numbers := numbers_where(goal, self._states)) is not None:
            return numbers
        passing = filter(goal, self._own_states)
        return sorted(number for state in passing for number in self._numbers(state, "goal"))

    @cached_property
    def _own_states(self) -> StateRegistry:
        """The states as the rules make them, from a search in Python."""
        engine = PythonEngine(self._problem, SearchMonitor({"progress": False}))
        run_search(search := engine.best_first("", Plan()), engine)
        for state in search.states:
            if len(search.states) != len(self) or state not in self:
                raise moves_changed(state)
        return search.states

    def _query_stats(self, algorithm: str, started: float) -> Stats:
        engine = "native" if self._shortest_paths.runner.is_native else "python"
        seconds = perf_counter() - started
        return Stats(engine, algorithm, "graph", len(self), seconds, 0, self.stats.reason)

    def _paths_from(
        self, order: Iterator[int], following: Sequence[int], stats: Stats
    ) -> Iterator[Path]:
        steps: dict[int, Step] = {}
        while starts := list(islice(order, _UNPACKED_AT_ONCE)):
            for number, state in zip(starts, self._states.at(starts), strict=True):
                states, names, total = [state], [], 0
                while (target := following[number]) != number:
                    state, name, cost = steps.get(number) or self._step_to(
                        number, state, target, steps
                    )
                    states.append(state)
                    names.append(name)
                    total += cost
                    number = target
                yield Path(total, tuple(states), tuple(names), stats)

    def _step_to(self, source: int, state: State, target: int, steps: dict[int, Step]) -> Step:
        """The one move that a state makes on its way to the goal, which goes into `steps`."""
        if len(steps) >= _MAX_REMEMBERED:
            steps.clear()
        problem, states = self._problem, self._states
        step = with_warm_memos(problem, states, cheapest_step, problem, state, states[target])
        if step is None:
            raise moves_changed(state)
        steps[source] = step
        return step

    def _replay(self, waypoints: Sequence[int], stats: Stats, remembered: _Remembered) -> Path:
        source, size = waypoints[0], self._size
        state = self._states[source]
        states, names, total = [state], [], 0
        for target in waypoints[1:]:
            step = remembered.get(source * size + target)
            state, name, cost = step or with_warm_memos(
                self._problem, self._states, self._step, source, state, target, remembered
            )
            states.append(state)
            names.append(name)
            total += cost
            source = target
        return Path(total, tuple(states), tuple(names), stats)

    def _step(self, source: int, state: State, target: int, remembered: _Remembered) -> Step:
        if len(remembered) >= _MAX_REMEMBERED:
            remembered.clear()
        find, problem, first = self._find, self._problem, source * self._size
        for result in problem.moves(state):
            if type(result) is Move and not problem.weighted:
                step = result.state, result.name, 1
            else:
                step = problem.step(state, result)
            child = find(step[0])
            if child is not None and step[2] < remembered.setdefault(first + child, step)[2]:
                remembered[first + child] = step
        if first + target not in remembered:
            raise moves_changed(state)
        return remembered[first + target]


def _simplest(cost: Cost) -> Cost:
    return int(cost) if type(cost) is float and cost.is_integer() else cost


def _unchanged(cost: Cost) -> Cost:
    return cost
