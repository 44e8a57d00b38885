"""IDA* on the user's own states: in CPython at first, and in native code from a fixed count on."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from fewest.compiler import Unsupported, reason_for
from fewest.compiler.errors import OnceCompiled, UnsuitableLayout
from fewest.model.errors import NotCompilable
from fewest.model.moves import Cost, State
from fewest.model.results import Path
from fewest.search.depth_first import STORE, Iteration, IterativeDeepening, Searcher, Weights
from fewest.search.effect_watch import repeat_watched
from fewest.search.monitor import SearchMonitor
from fewest.search.native.reordering import Reordered, Restarts
from fewest.search.native.workers import WorkerPool
from fewest.search.problem import Problem
from fewest.search.python.depth_first import PythonDepthFirst
from fewest.search.repetition import not_repeatable, quiet_monitor

if TYPE_CHECKING:
    from fewest.states.rules import PackedRules

PYTHON_NODES = 20_000


def ida_star(problem: Problem, monitor: SearchMonitor, within: float) -> Path:
    """The first cheapest path, or one within a factor of it."""
    weights, pool, restarts = Weights.of(within), WorkerPool(monitor.threads), Restarts()
    first = monitor.save()
    try:
        while True:
            monitor.restore(first)
            searcher = _TieredSearcher(problem, monitor, weights, pool, restarts)
            with suppress(Reordered):
                return IterativeDeepening(problem, monitor, weights).run(searcher)
    finally:
        pool.close()


class _Pause(BaseException):
    """Passes by the handlers that hold the rules' own errors."""


class _TieredSearcher:
    def __init__(
        self,
        problem: Problem,
        monitor: SearchMonitor,
        weights: Weights,
        pool: WorkerPool,
        restarts: Restarts,
    ) -> None:
        self._restarts = restarts
        self._problem, self._monitor, self._weights, self._pool = problem, monitor, weights, pool
        self._python = PythonDepthFirst(problem, monitor, weights, self._offer)
        self._searcher: Searcher | None = (
            None if monitor.wanted_engine == "native" else self._python
        )
        self._at_first = monitor.expanded, monitor.max_memory
        self._thresholds: list[Cost] = []
        self._python.visited = [] if monitor.wanted_engine == "auto" else None
        monitor.begin("native" if self._searcher is None else "python", weights.algorithm, STORE)

    @property
    def has_whole_costs(self) -> bool:
        return self._searcher is not self._python or self._python.has_whole_costs

    def iterate(self, threshold: Cost) -> Iteration:
        monitor = self._monitor
        self._thresholds.append(threshold)
        while True:
            try:
                self._searcher = self._searcher or self._compile()[0]
                return self._searcher.iterate(threshold)
            except _Pause:
                pass
            except UnsuitableLayout:
                self._searcher = None
            except Unsupported as error:
                reason = reason_for(error, self._problem.moves)
                if monitor.wanted_engine == "native" and not isinstance(error, OnceCompiled):
                    raise NotCompilable(reason) from None
                self._searcher, monitor.engine, monitor.reason = self._python, "python", reason

    def _offer(self) -> None:
        """Leave the iteration for native code. After a refusal, it goes on where it was."""
        if (visited := self._python.visited) is None or self._monitor.generated < PYTHON_NODES:
            return
        self._python.visited = None
        try:
            try:
                searcher, rules = self._compile(visited)
            except UnsuitableLayout:
                searcher, rules = self._compile(visited)
            if not self._repeats(rules, visited):
                raise not_repeatable()
        except Unsupported as error:
            self._monitor.engine = "python"
            self._monitor.reason = reason_for(error, self._problem.moves)
        else:
            self._searcher = searcher
            raise _Pause

    def _repeats(self, rules: "PackedRules", visited: list[State]) -> bool:
        """Whether the iterations so far go the same way again. See `repetition`."""
        monitor = quiet_monitor(self._monitor)
        monitor.expanded, monitor.max_memory = self._at_first

        def pause() -> None:
            if monitor.expanded >= self._monitor.expanded:
                raise _Pause

        second = PythonDepthFirst(self._problem, monitor, self._weights, pause)
        monitor.max_seconds = monitor.max_memory = math.inf

        def iterate_again() -> None:
            with suppress(_Pause, Exception):
                for threshold in self._thresholds:
                    second.iterate(threshold)

        repeat_watched(rules, visited, iterate_again)
        return second.progress() == self._python.progress()

    def _compile(self, visited: Iterable[State] = ()) -> "tuple[Searcher, PackedRules]":
        from fewest.search.native.depth_first.rules import RuleSearcher
        from fewest.search.native.expander import Expander

        expander = Expander(self._problem, self._monitor, self._python.samples)
        if misfits := [state for state in visited if expander.layout.pack_often(state) is None]:
            expander.widen(misfits)
        self._monitor.engine = "native"
        return RuleSearcher(expander, self._weights, self._pool, self._restarts), expander.rules
