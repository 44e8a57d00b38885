"""The first steps of a search, taken in CPython to show what its states look like.

They are the steps that the Python engine would take, so the rules see no state that it would not
have shown them.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from typing import Any, NamedTuple

from fewest.compiler.effects import Site
from fewest.compiler.errors import MixedTypes, OnceCompiled, UnsuitableLayout
from fewest.model.moves import Cost, State
from fewest.search.effect_watch import run_watched
from fewest.search.monitor import SearchMonitor
from fewest.search.problem import Problem, comparable

MAX_EXPANDED = 300
MAX_REACHED = 2000
_OUTPUT_MODULES = {"_io", "_thread"}
"""A line for debugging may mention a stream or a logger, which has no digest and needs none."""
_MAX_THINGS = 100_000
"""In a digest. It is more than the cache allows, since each widening compiles such rules anew."""


class _Log(NamedTuple):
    states: list[State]
    """Those that were new or cheaper."""
    results: list[object]
    """All that the rules gave, in order."""


class Sampler:
    """Takes those steps for the compiler, and again to see that they had no effect."""

    _log: _Log | None = None
    _expanded = MAX_EXPANDED
    _skipped: Sequence[Site] = ()

    def __init__(self, problem: Problem, monitor: SearchMonitor) -> None:
        self._problem, self._monitor = problem, monitor

    def first_states(self, skipped: Sequence[Site]) -> list[State]:
        """The states reached first. An error or a limit ends the list, and is met again.

        So does a handler that the compiler has skipped, since it might have an effect. Rules
        whose data has no digest are not run at all, since a change to it could go unnoticed.
        """
        self._skipped = skipped
        if self._monitor.supervisor.may_sample() and self._digest() is not None:
            self._log = self._run(self._monitor.max_seconds)
        return [*self._problem.starts, *(self._log.states if self._log else ())]

    def __enter__(self) -> None:
        """The context of compiling, after which a search begins in one engine or the other."""

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        begins_again = error is None or isinstance(
            error, (OnceCompiled, MixedTypes, UnsuitableLayout)
        )
        if self._log is None or not begins_again:
            return
        from fewest.search.repetition import not_repeatable

        before = self._digest()
        if self._run(math.inf) != self._log or before != self._digest():
            raise not_repeatable() from None

    def _digest(self) -> object:
        """The second run fills no memo that the first has not, so it should change nothing."""
        from fewest.states.reuse.mentions import Mentions
        from fewest.states.reuse.substitution import snapshot_of_all

        problem = self._problem
        functions = problem.moves, problem.is_goal, problem.heuristic, problem.key
        snapshot = snapshot_of_all(functions, (), _MAX_THINGS)
        forms = snapshot.kinds.items()
        opaque = {kind.__module__ for kind, it in forms if it.contents is None and not it.is_data}
        if not (snapshot.is_verifiable or (opaque and opaque <= _OUTPUT_MODULES)):
            return None
        parts, mentions = (*snapshot.digests().items(), *snapshot.links.items()), Mentions(snapshot)
        return [part for part in parts if mentions.covers(part[0])]

    def _run(self, max_seconds: float) -> _Log:
        log = _Log([], [])

        def search() -> None:
            for expanded in islice(_search(self._problem, self._monitor, log), self._expanded + 1):
                if self._monitor.seconds > max_seconds:
                    self._expanded = expanded
                    return

        with suppress(Exception):
            run_watched([site for site in self._skipped if site.is_in_handler], search)
        return log


def _search(problem: Problem, monitor: SearchMonitor, log: _Log) -> Iterator[int]:
    """Before each expansion, it gives how many it has made."""

    def logged(function: Callable[[State], Any]) -> Callable[[State], Any]:
        def call(state: State) -> Any:
            log.results.append(result := function(state))
            return result

        return call

    test, order = problem.goal_test(), count()
    is_goal, identify = logged(lambda state: bool(test(state))), logged(problem.identify)
    estimate = logged(problem.estimate) if problem.heuristic else lambda _: 0
    tests_on_sight = not problem.weighted and problem.heuristic is None
    costs: dict[object, Cost] = {identify(state): 0 for state in problem.starts}
    queue = sorted((estimate(state), next(order), 0, state) for state in problem.starts)
    room = MAX_REACHED - len(problem.starts)
    for expanded in count():
        if not queue or len(log.states) > room or len(costs) > monitor.max_states:
            return
        yield expanded
        bound, _, cost, state = heapq.heappop(queue)
        if bound >= monitor.max_cost or is_goal(state):
            return
        for result in problem.results(state):
            child, name, step = problem.step(state, result)
            log.results.append((expanded, child, comparable(name), step))
            if costs.get(key := identify(child), cost + step + 1) > cost + step:
                costs[key] = total = cost + step
                log.states.append(child)
                if (tests_on_sight and is_goal(child)) or len(log.states) > room:
                    return
                heapq.heappush(queue, (total + estimate(child), next(order), total, child))
