"""`explore` with a workdir or a cluster: open them, run the search, and make the census."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from itertools import accumulate

from fewest.compiler import Unsupported, reason_for
from fewest.compiler.errors import OnceCompiled
from fewest.model.errors import ClusterError, InvalidRules, LimitReached, NotCompilable
from fewest.model.moves import State
from fewest.model.options import Options, bytes_in
from fewest.model.results import Census, LazyStates
from fewest.search import queries
from fewest.search.assumptions import AssumptionChecker
from fewest.search.engines import ask
from fewest.search.external.breadth_first import ExternalSearch
from fewest.search.external.executor import Executor, LocalExecutor, ShardLost
from fewest.search.external.manifest import Manifest
from fewest.search.external.shard import MIN_MEMORY
from fewest.search.external.workdir import MANIFEST, Workdir
from fewest.search.monitor import SearchMonitor
from fewest.search.native.expander import Expander
from fewest.search.problem import Problem
from fewest.search.python.engine import PythonEngine
from fewest.states.fingerprint import SUPPLEMENT, Fingerprint
from fewest.states.layout import Layout
from fewest.states.layout_format import describe, restore
from fewest.stores.disk.block_file import damaged
from fewest.stores.disk.hash_ranges import ALL_HASHES
from fewest.stores.disk.segments import SegmentStore
from fewest.stores.disk.sorting import sorted_states

MAX_LOSSES = 3
"""How many times in one layer a cluster may lose a worker."""


def explore(problem: Problem, options: Options) -> Census:
    """The size of each layer, resuming from the workdir if there is one."""
    monitor = SearchMonitor(options)
    is_local, fresh = options.get("cluster") is None, monitor.save()
    monitor.begin("native", "breadth-first", "disk" if is_local else "cluster")
    try:
        with contextlib.closing(monitor), contextlib.ExitStack() as stack:
            try:
                return _Exploration(problem, options, monitor, stack).census()
            except OnceCompiled as refusal:  # the first release gave an answer for such rules
                stack.close()
                monitor.restore(fresh)
                monitor.reason = reason_for(refusal, problem.moves)
            return ask(queries.explore, PythonEngine(problem, monitor))
    except Unsupported as error:
        name = "a workdir" if is_local else "a cluster"
        reason = reason_for(error, problem.moves)
        raise NotCompilable(f"{reason} ({name} needs rules that compile)") from None
    except ShardLost as lost:
        advice = "with a workdir that all nodes reach, the search would go on"
        raise ClusterError(f"a worker was lost ({lost}); {advice}") from None


class _Exploration:
    """One call of `explore`. What it opens is closed by `stack`.

    Without a workdir, its files are anonymous, and in the folder `scratch` if that is given.
    """

    def __init__(
        self,
        problem: Problem,
        options: Options,
        monitor: SearchMonitor,
        stack: contextlib.ExitStack,
        scratch: str | None = None,
    ) -> None:
        self._problem, self._options, self._monitor, self._stack = problem, options, monitor, stack
        self._fingerprint = Fingerprint(problem.starts, problem.moves)
        if self._fingerprint.has_tables and options.get("cluster") is not None:
            raise Unsupported("a Distances, which other processes cannot read", "make it a dict")
        digests = self._fingerprint.digests | {SUPPLEMENT: self._fingerprint.supplement}
        self._manifest = Manifest(digests, bool(problem.reversible), None, [], [])
        self._folder = scratch
        self._workdir: Workdir | None = None
        self._executor: Executor | None = None
        self._is_connected = False
        if (path := options.get("workdir")) is not None:
            identity = self._manifest.digests, self._manifest.reversible
            self._workdir = Workdir(os.fspath(path), *identity)
            stack.callback(self._workdir.close)
            self._folder = self._workdir.path
            self._manifest = self._workdir.manifest or self._manifest

    def census(self) -> Census:
        monitor = self._monitor
        try:
            if not self._is_answered():
                self._search()
            depth = self._depth_within(monitor.max_cost)
            if sum(self._manifest.layers[: depth + 1]) > monitor.max_states:
                monitor.states = sum(self._manifest.layers[: depth + 1])
                raise monitor.limit_reached("max_states")
        except LimitReached as error:
            totals = accumulate(self._manifest.layers)
            depth = max(0, sum(total <= monitor.max_states for total in totals) - 1)
            error.partial = self._census(min(depth, self._depth_within(monitor.max_cost)), False)
            error.lower_bound = error.partial.depth
            raise
        is_last = depth == len(self._manifest.layers) - 1
        monitor.states, monitor.bound = sum(self._manifest.layers[: depth + 1]), depth
        return self._census(depth, is_last and self._manifest.has_next_layer is False)

    def _depth_within(self, cost: float) -> int:
        return max(0, int(min(cost, len(self._manifest.layers) - 1)))

    def _is_answered(self) -> bool:
        """Whether the manifest alone gives the result, or shows that a limit is passed."""
        manifest, monitor = self._manifest, self._monitor
        depth = len(manifest.layers) - 1
        if manifest.has_next_layer is False or sum(manifest.layers) > monitor.max_states:
            return True
        known_depth = depth + 1 if manifest.has_next_layer else depth
        return bool(known_depth > monitor.max_cost)

    def _search(self) -> None:
        """Search on, starting again from the last checkpoint whenever a shard is lost."""
        problem, monitor = self._problem, self._monitor
        monitor.states = sum(self._manifest.layers)
        if monitor.max_memory < MIN_MEMORY:
            raise monitor.limit_reached("max_memory")
        if problem.checks_claims:
            AssumptionChecker(problem).check_ends()
        losses: list[int] = []
        while True:
            try:
                return self._attempt()
            except ShardLost as lost:
                self._close_executor()
                losses.append(depth := len(self._manifest.layers))
                if self._workdir is None:
                    raise
                if losses.count(depth) > MAX_LOSSES:
                    raise ClusterError(
                        f"workers were lost {MAX_LOSSES + 1} times in layer {depth} ({lost}); "
                        f"the finished layers are kept"
                    ) from None

    def _attempt(self) -> None:
        """Start the shards, and search on from the last checkpoint."""
        is_new = not self._manifest.layers
        stored = None if is_new else self._layout()
        # The Python engine may not have room for a search in files, however many fallbacks it has.
        expander = Expander(self._problem, self._monitor, layout=stored, may_give_up=False)
        layout = describe(expander.layout, self._fingerprint)
        self._executor = executor = self._start_executor()
        if is_new:
            # A folder with segments but no manifest would be refused, so the manifest comes first.
            self._commit(dataclasses.replace(self._manifest, layout=layout))
        elif self._workdir is not None:
            self._workdir.remove_orphans()
        ExternalSearch(expander, self._fingerprint, executor, self._manifest, self._commit).run()

    def _start_executor(self) -> Executor:
        options, folder = self._options, self._folder
        threads, size = options.get("threads"), options.get("max_memory")
        size = bytes_in(size) if isinstance(size, str) else size
        size = None if size == float("inf") else size
        if (address := options.get("cluster")) is None:
            executor: Executor = LocalExecutor(
                self._monitor.threads, size, folder, self._workdir is not None
            )
        else:
            from fewest.search.external.ray_connection import connection

            if not self._is_connected:
                self._stack.enter_context(connection(address, self._monitor.threads))
                self._is_connected = True
            from fewest.search.external.ray_executor import RayExecutor

            executor = RayExecutor(threads, size, folder)
        self._stack.callback(executor.close)
        return executor

    def _close_executor(self) -> None:
        if self._executor is not None:
            self._executor.close()

    def _commit(self, manifest: Manifest) -> None:
        if self._workdir is not None:
            self._workdir.commit(manifest)
        self._manifest = manifest

    def _layout(self) -> Layout:
        try:
            return restore(self._manifest.layout, self._fingerprint)
        except (LookupError, TypeError, ValueError, AttributeError):
            path = os.path.join(self._folder or "", MANIFEST)
            raise damaged(path, "has a layout that makes no sense") from None

    def _census(self, depth: int, is_complete: bool) -> Census:
        problem, manifest, stats = self._problem, self._manifest, self._monitor.stats()
        if depth == 0:
            return Census([len(problem.starts)], problem.starts, is_complete, stats)
        layers, folder, options = manifest.layers[: depth + 1], self._folder, self._options
        if depth < len(manifest.layers) - 1:
            farthest = LazyStates(
                layers[-1], lambda: _recompute_layer(problem, options, layers, folder)
            )
            return Census(layers, farthest, is_complete, stats)
        layout, run = self._layout(), manifest.runs[-1]
        if self._workdir is not None:
            segments = SegmentStore(folder, persistent=True).open([run], ALL_HASHES, layout.words)
        else:
            assert self._executor is not None
            segments = self._executor.segments(run, layout.words)

        def states() -> Iterator[State]:
            return layout.unpack_each(sorted_states(segments, layers[-1], layout.words))

        return Census(layers, LazyStates(layers[-1], states), is_complete, stats)


def _recompute_layer(
    problem: Problem, given: Options, layers: list[int], folder: str | None
) -> Iterator[State]:
    """The last of some layers that the workdir no longer has, found by searching again."""
    options = Options(
        max_cost=len(layers) - 1, max_memory=given.get("max_memory"), threads=given.get("threads")
    )
    with contextlib.closing(SearchMonitor(options)) as monitor, contextlib.ExitStack() as stack:
        census = _Exploration(problem, options, monitor, stack, folder).census()
    if list(census.layers) != layers:
        raise InvalidRules("moves has changed since the search, and no longer gives its layers")
    return iter(census.farthest)
