"""The driver of breadth-first search with delayed duplicate detection, one layer at a time.

The driver holds no states, only the manifest, and has the shards make each run. It alone has the
user's functions, so fallbacks and spot checks come here. States are counted as they are read, sent,
received and copied, and the counts must agree.
"""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from fewest.compiler import Unsupported
from fewest.model.moves import State
from fewest.search.external.executor import Executor
from fewest.search.external.manifest import Manifest
from fewest.search.external.messages import Task
from fewest.search.external.shard import Shard
from fewest.search.native.expander import Expander
from fewest.search.native.ranking_policy import MAX_SAMPLES
from fewest.states.compiled_rule import CompiledRule
from fewest.states.fingerprint import Fingerprint
from fewest.states.layout_format import describe
from fewest.stores.disk.hash_ranges import HASH_COUNT, partition_hash
from fewest.stores.disk.segments import Run, run_states

MAX_RUNS = 16
"""With more, the smallest are merged if that is cheap, and with twice as many in any case."""

SMALL_TASK = 500_000
"""A task of so many states takes little time, however large the search is."""

_CHEAP_MERGE_SHARE = 1 / 64
_BRANCHING_SAMPLES = 16
_BITMAP_BYTES_A_WORD = 512
"""For each word of the last layer. Even a sparse bitmap pays: it saves reading the old runs."""


class _LayoutTooNarrow(Exception):
    """Some successors do not fit the layout."""

    def __init__(self, states: list[State]) -> None:
        self.states = states


class _NextLayerFound(Exception):
    """A probe beyond `max_cost` has shown that the search is not complete."""


class ExternalSearch:
    """Continues the search in a manifest, and passes each new manifest to `commit`."""

    def __init__(
        self,
        expander: Expander,
        fingerprint: Fingerprint,
        executor: Executor,
        manifest: Manifest,
        commit: Callable[[Manifest], None],
    ) -> None:
        self._expander, self._problem, self._monitor = expander, expander.problem, expander.monitor
        self._fingerprint, self._executor = fingerprint, executor
        self._manifest, self._commit = manifest, commit
        self._total = sum(manifest.layers)
        self._is_probing = False
        self._load_rules()

    def run(self) -> None:
        """Add layers until the last or `max_cost`, and find out whether another follows."""
        if not self._manifest.layers:
            starts, _ = self._expander.pack(self._problem.starts)
            run = self._make_run(self._task([], None, len(starts)), starts)
            self._checkpoint(layers=[run_states(run)], runs=[run])
        while self._manifest.has_next_layer is not False:
            if len(self._manifest.layers) > self._monitor.max_cost:
                return self._probe_next_layer()
            if len(self._manifest.runs) > MAX_RUNS:
                self._merge_small_runs()
            try:
                self._add_layer()
            except _LayoutTooNarrow as error:
                self._widen(error.states)

    @property
    def _words(self) -> int:
        return self._expander.layout.words

    def _add_layer(self) -> None:
        runs, layers = self._manifest.runs, self._manifest.layers
        task = self._next_layer_task()
        if self._expander.vectorize(self._total + task.expected):
            self._load_vector_code()
        if self._ranking_failed or self._expander.ranking.is_due(layers[-1]):
            self._try_ranking(layers[-1])
        if run := self._make_run(task):
            # With reversible moves, a successor is new unless the last two layers have it.
            kept = runs[-1:] if self._problem.reversible else runs
            layers = [*layers, run_states(run)]
            self._checkpoint(layers=layers, runs=[*kept, run], has_next_layer=None)
        else:
            self._checkpoint(runs=runs[-1:], has_next_layer=False)

    def _probe_next_layer(self) -> None:
        """Find out whether there is another layer. Nearly always, expanding one block shows it."""
        self._is_probing = True
        try:
            task = self._next_layer_task()
            self._make_run(task._replace(is_trial=True, expected=min(task.expected, SMALL_TASK)))
            self._make_run(task)
        except (_NextLayerFound, _LayoutTooNarrow):
            self._checkpoint(has_next_layer=True)
        else:
            self._checkpoint(runs=self._manifest.runs[-1:], has_next_layer=False)

    def _merge_small_runs(self) -> None:
        *older, last = self._manifest.runs
        older.sort(key=run_states)
        small, large = older[: MAX_RUNS // 2], older[MAX_RUNS // 2 :]
        is_cheap = sum(map(run_states, small)) <= max(SMALL_TASK, _CHEAP_MERGE_SHARE * self._total)
        if is_cheap or len(older) >= 2 * MAX_RUNS:
            self._checkpoint(runs=[*large, self._rewrite(small, None, self._words), last])

    def _widen(self, too_wide: list[State]) -> None:
        """Repacking a state changes its hash, so every run has to be partitioned again."""
        old_words, runs = self._words, self._manifest.runs
        repack = self._expander.widen(too_wide).states
        layout = describe(self._expander.layout, self._fingerprint)
        self._load_rules(repack)
        if repack is not None:
            runs = [self._rewrite([run], "repack", old_words) for run in runs]
        self._checkpoint(layout=layout, runs=runs)

    def _checkpoint(self, **changes: Any) -> None:
        self._manifest = dataclasses.replace(self._manifest, **changes)
        self._total = sum(self._manifest.layers)
        self._executor.each(Shard.keep, self._manifest.runs)
        self._commit(self._manifest)

    def _load_rules(self, repack: CompiledRule | None = None) -> None:
        """Give the shards the rules for the current layout. They drop their bitmaps."""
        rules = {"moves": self._expander.compiled("moves")} | ({"repack": repack} if repack else {})
        self._max_bitmap_bytes = min(self._executor.each(Shard.load_rules, self._words, rules))
        self._load_vector_code()
        self._trusts_ranking = self._ranking_failed = False
        self._branching: float | None = None

    def _load_vector_code(self) -> None:
        self._expander.stop_speculating()  # a shard cannot change its code within a layer
        if (moves := self._expander.fastest()) is not self._expander.compiled("moves"):
            self._executor.each(Shard.load_vector_code, moves)

    def _try_ranking(self, states: int) -> None:
        """Give each shard a bitmap of ranks, if a ranking suits a layer of so many states."""
        policy = self._expander.ranking
        if self._ranking_failed:
            policy.note_failure(())  # the new samples stand for the states that it missed
        self._trusts_ranking = self._ranking_failed = False
        policy.add_samples(self._sample_last_layer(MAX_SAMPLES))
        chosen = policy.choose(
            states, lambda size: size <= self._max_bitmap_bytes, hashed_bytes=_BITMAP_BYTES_A_WORD
        )
        if chosen is not None:
            self._executor.each(Shard.begin_marking, *chosen, self._manifest.runs)
            while not all(is_done for is_done, _ in self._executor.each(Shard.work)):
                self._check_limits()
            self._trusts_ranking = True

    def _sample_last_layer(self, most: int) -> list[int]:
        run, each = self._manifest.runs[-1], -(-most // self._executor.size)
        shares = self._executor.each(Shard.sample, run, self._words, each)
        return [state for share in shares for state in share]

    def _task(self, sources: list[Run], rule: str | None, expected: int) -> Task:
        depth = len(self._manifest.layers)
        return Task(depth, sources, self._words, rule, self._words, [], expected)

    def _next_layer_task(self) -> Task:
        runs = self._manifest.runs
        if self._branching is None:
            states = map(self._expander.layout.unpack, self._sample_last_layer(_BRANCHING_SAMPLES))
            counts = [len(self._expander.checked_steps(state)[0]) for state in states]
            self._branching = sum(counts) / len(counts)
        expected = int(run_states(runs[-1]) * self._branching)
        return self._task(runs[-1:], "moves", expected)._replace(old=runs)

    def _rewrite(self, runs: list[Run], rule: str | None, source_words: int) -> Run:
        """The states of some runs as one new run, repacked if there is a rule."""
        states = sum(map(run_states, runs))
        run = self._make_run(self._task(runs, rule, states)._replace(source_words=source_words))
        _check_count("copied", states, run_states(run))
        return run

    def _make_run(self, task: Task, extra: Sequence[int] = ()) -> Run:
        """Carry out a task, adding some `extra` packed states to its results."""
        executor, is_moves = self._executor, task.rule == "moves"
        executor.each(Shard.begin_expansion, task)
        self._expand(task, extra)
        spilled = sum(executor.each(Shard.begin_deduplication))
        if is_moves:
            self._branching = spilled / run_states(task.sources[0])
        while True:
            are_done, found = zip(*executor.each(Shard.work), strict=True)
            if self._is_probing and any(found):
                raise _NextLayerFound
            self._check_limits(sum(found) if is_moves else 0)
            if all(are_done):
                return [info for run in executor.each(Shard.seal) for info in run]

    def _expand(self, task: Task, extra: Sequence[int]) -> None:
        """Run rounds of expansion until every result has reached its shard."""
        sent_by_driver = 0
        while True:
            sent_by_driver += len(extra)
            reports = self._executor.expand(self._messages(extra))
            fallbacks = [state for report in reports for state in report.fallbacks]
            if fallbacks and task.rule != "moves":
                raise Unsupported(
                    "states that could not be moved to a wider layout",
                    "give all states the same form, with bounded sizes",
                )
            extra = self._expand_in_python(fallbacks)
            samples = [state for report in reports for state in report.sample]
            if samples and task.rule == "moves" and self._expander.is_spot_check_due():
                self._expander.spot_check(samples[0])
            self._check_limits()
            if not extra and all(report.is_done and report.sent_nothing for report in reports):
                break
        sent = sent_by_driver + sum(report.sent for report in reports)
        _check_count("received", sent, sum(report.received for report in reports))
        read = sum(report.read for report in reports)
        if not task.is_trial:
            _check_count("read", sum(map(run_states, task.sources)), read)
        if task.rule == "moves" and not self._is_probing:
            self._monitor.expanded += read
            self._monitor.generated += sent_by_driver + sum(report.generated for report in reports)
        if self._trusts_ranking and any(report.unranked for report in reports):
            self._ranking_failed = True

    def _messages(self, states: Sequence[int]) -> list[bytes]:
        """For each shard, those of the packed states that are in its hash range."""
        words, shards = self._words, self._executor.size
        shares: list[list[bytes]] = [[] for _ in range(shards)]
        for state in states:
            shard = partition_hash(state, words) * shards // HASH_COUNT
            shares[shard].append(state.to_bytes(8 * words, "little"))
        return [b"".join(share) for share in shares]

    def _expand_in_python(self, parents: list[int]) -> list[int]:
        """The packed successors of states that compiled code could not expand."""
        expander, children = self._expander, list[State]()
        for parent in sorted(parents):
            steps, error = expander.expand_in_python(expander.layout.unpack(parent))
            if error is not None:
                # Beyond `max_cost` the error is not reached, but the search is not complete.
                raise _NextLayerFound if self._is_probing else error
            children += (child for child, _, _ in steps)
            if self._monitor.seconds > self._monitor.max_seconds:
                self._check_limits()
        packed, too_wide = expander.pack(children)
        if too_wide:
            raise _LayoutTooNarrow(list(dict.fromkeys(too_wide)))
        return packed

    def _check_limits(self, found: int = 0) -> None:
        if self._manifest.layers:
            # Shards keep within the memory that they were given, so it need not be measured.
            self._monitor.reserved = self._executor.memory_held
            self._monitor.discount_memory()
            self._monitor.check(self._total + found, len(self._manifest.layers) - 1)


def _check_count(verb: str, expected: int, counted: int) -> None:
    if counted != expected:
        raise AssertionError(f"{counted:,} states were {verb}, not {expected:,}")
