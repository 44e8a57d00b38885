"""The threads that run one job of the layer kernel.

The calling thread works too. It comes back to Python every few milliseconds for limits, progress
and Ctrl-C, while the others carry on.
"""

import ctypes
import sys
from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter
from typing import Protocol

from fewest.runtime import kernel
from fewest.runtime.lowlevel import Words, address_of
from fewest.search.native.breadth_first.kernel import (
    ADDED,
    CURSOR,
    DONE,
    END,
    EXPANDED,
    FINISHED,
    GENERATED,
    HALTED,
    MIN_PARALLEL,
    OUT_OF_FUEL,
    ROOM,
    STEPS_LEFT,
    STOP,
    Job,
    Worker,
    work,
)
from fewest.search.native.workers import WorkerPool, yield_processor
from fewest.states.batch import MAX_RESULTS, Batch
from fewest.states.compiled_rule import CompiledRule
from fewest.stores.bitmap import Bitmap
from fewest.stores.hash_set import HashSet
from fewest.stores.layer_store import MAX_READ, USUAL_READ, LayerStore, Span, scratch_words
from fewest.stores.memory import UNCOUNTED, Block
from fewest.stores.packed_states import read_states
from fewest.stores.queue import Queue

_SLICE_SECONDS = 0.02
_MAX_FUEL = 1 << 14
_MAX_STRIDE = 1 << 15
MANY_LAYERS = 100
_SMALL_AMONG_MANY = 32
_STEP_SPREAD = 4
_SHARED_STEP = 4
_MAX_STEPPING_THREADS = 4
"""Small layers lie in few cache lines, for which more threads would only contend."""


class BatchSource(Protocol):
    """A compiled rule."""

    def batch(self) -> Batch: ...


def min_parallel_states(moves: CompiledRule) -> int:
    """How many states these moves get through in about the time that starting a thread takes.

    It goes by the length of their code rather than the clock, so that runs repeat.
    """
    return max(256, min(MIN_PARALLEL, 80_000_000 // len(moves.assembly)))


def max_small_layer(min_parallel: int, depth: int) -> int:
    """Up to what size a kernel goes on from layer to layer. Among many, Python's turns add up."""
    return min_parallel * (_SMALL_AMONG_MANY if depth > MANY_LAYERS else 1)


class _WorkerMemory:
    """One thread's worker and the memory behind it."""

    def __init__(self, job: Job, rule: BatchSource | None, test: BatchSource | None) -> None:
        words = max(job.words, job.source_words)
        scratch = max(scratch_words(MAX_RESULTS), MAX_READ * words)
        size = ctypes.sizeof(Worker) + 8 * (MAX_READ * words + scratch)
        self._block = Block(size, UNCOUNTED, huge=False)
        self._batches = [source and source.batch() for source in (rule, test)]
        self.worker = worker = Worker.from_address(self._block.address)
        worker.rule, worker.test = (address_of(one) if one else 0 for one in self._batches)
        worker.reader.states = Words(self._block.address + ctypes.sizeof(Worker))
        worker.reader.scratch = worker.reader.states + MAX_READ * words


class Pipeline:
    """Applies `rule` to a span of states, inserts the results in a sink, and tests the new ones.

    The states that need CPython gather in `move_fallbacks` and `goal_fallbacks`.
    """

    def __init__(
        self,
        pool: WorkerPool,
        poll: Callable[[], None],
        words: int,
        rule: BatchSource | None = None,
        test: BatchSource | None = None,
        min_parallel: int = MIN_PARALLEL,
    ) -> None:
        self._pool = pool
        self._poll = poll
        self._compiled_rules = rule, test
        self._work = kernel(work)
        self._counters = (ctypes.c_int64 * 40)()
        self._workers: list[_WorkerMemory] = []
        self._working: list[_WorkerMemory] = []
        self._fuel, self._length = MAX_READ, 1
        self.job = Job(counters=Words(ctypes.addressof(self._counters)) + 8, words=words)
        self.job.max_added, self._min_parallel = sys.maxsize, min_parallel
        self.move_fallbacks: list[int] = []
        self.goal_fallbacks: list[int] = []

    @property
    def added(self) -> int:
        """How many states the sink has gained in this call of `run`."""
        return self.job.counters[ADDED]

    @property
    def share_done(self) -> float:
        """Roughly how much of the span has been read, from 0 to 1."""
        counters = self.job.counters
        return 1 - min(counters[END] - counters[CURSOR], self._length) / self._length

    def begin(self, span: Span, threads: int | None = None) -> None:
        """Set the source, and the most threads. One thread keeps the order of the states."""
        job, length = self.job, span.stop - span.start
        threads = threads or 2 * span.states // self._min_parallel
        self._source = span.store, span.store.read
        job.read, job.source = self._source[1].address, address_of(span.store.shared)
        job.source_words, self._length = span.store.words, length
        ctypes.memset(self._counters, 0, ctypes.sizeof(self._counters))
        job.counters[CURSOR] = job.counters[FINISHED] = span.start
        job.counters[END] = span.stop
        job.offset = job.steps = job.expanded = job.generated = 0
        job.threads = threads = max(1, min(self._pool.threads, threads))
        # Long ranges keep threads out of each other's cache lines; short ones end together.
        states = min(
            max(span.states // (64 * threads), USUAL_READ * self._min_parallel // MIN_PARALLEL),
            _MAX_STRIDE,
        )
        job.stride = max(1, states * length // max(1, span.states))
        while len(self._workers) < threads:
            self._workers.append(_WorkerMemory(job, *self._compiled_rules))
        self._working = self._workers[:threads]
        for each in self._working:
            worker = each.worker
            worker.cursor = worker.reader.position = worker.reader.stop = span.start
            worker.range_length = worker.waiting_count = worker.result_count = 0
            worker.expanded = worker.generated = 0

    def begin_small(self, span: Span, steps: int, max_step: int) -> None:
        """Set a layer of the queue as the source, and up to so many more of about its size.

        Threads that need no starting repay far smaller layers than others.
        """
        job, least, states = self.job, self._min_parallel // _SHARED_STEP, span.states
        if states < 2 * least:
            self.begin(span, 1)
            job.min_step, job.max_step = 1, 2 * least
        else:
            few = min(states // least, _MAX_STEPPING_THREADS)
            self.begin(span, max(few, states // self._min_parallel))
            job.min_step = max(least, states // _STEP_SPREAD)
            job.max_step = min(max_step, states * _STEP_SPREAD)
        job.counters[STEPS_LEFT], job.yield_processor = steps, yield_processor()

    def run(
        self,
        sink: LayerStore | None = None,
        room: int = 0,
        queue: Queue | None = None,
        markers: Sequence[LayerStore] = (),
    ) -> int:
        """Work until the source is used up and return 0, or else return why threads stopped.

        With `markers`, each thread fills one of them in place of the sink, and nothing is counted.
        """
        job, counters = self.job, self.job.counters
        job.insert, job.sink = (sink.insert.address, address_of(sink.shared)) if sink else (0, 0)
        job.mark = markers[0].insert.address if markers else 0
        for each, marker in zip(self._working, markers, strict=False):
            each.worker.marks = address_of(marker.shared)
        job.append = queue.insert.address if queue else 0
        if queue:
            job.queue, job.tail = address_of(queue.shared), queue.shared.tail
        counters[ROOM], counters[ADDED], counters[STOP] = min(room, sys.maxsize), 0, 0
        if isinstance(sink, (Bitmap, HashSet)):
            sink.shared.is_shared = len(self._working) > 1  # one thread needs no atomic writes
        first, *others = (each.worker for each in self._working)
        tasks = [
            partial(self._run_main, first),
            *(partial(self._run_background, each) for each in others),
        ]
        self._pool.run(tasks, self._halt)
        return counters[STOP]

    def room_wanted(self) -> int:
        """How much room lets every thread insert a batch like its last."""
        return sum(each.worker.result_count for each in self._working)

    def last_results(self) -> list[int]:
        """The batches that have to wait, once the threads have stopped."""
        workers = [each.worker for each in self._working if each.worker.waiting_count]
        words = self.job.words
        return [s for w in workers for s in read_states(w.results.address, w.result_count, words)]

    def recent_state(self) -> int | None:
        """A state that the calling thread has read since `begin`."""
        worker = self._working[0].worker
        if not worker.result_count:
            return None
        return read_states(worker.reader.states.address, 1, self.job.source_words)[0]

    def take_counts(self, *, of_last_layer: bool) -> tuple[int, int]:
        """How many states the rule has taken and given since `begin`, or since this was asked."""
        job, counters = self.job, self.job.counters
        parts: list[Job | Worker] = [job]
        if of_last_layer:
            job.expanded += counters[EXPANDED]
            job.generated += counters[GENERATED]
            counters[EXPANDED] = counters[GENERATED] = 0
            parts += [each.worker for each in self._working]
        counts = sum(part.expanded for part in parts), sum(part.generated for part in parts)
        for part in parts:
            part.expanded = part.generated = 0
        return counts

    def _run_main(self, worker: Worker) -> None:
        due = perf_counter() + _SLICE_SECONDS
        while True:
            started = perf_counter()
            outcome = self._run_slice(worker, self._fuel)
            if outcome == DONE:
                return
            now = perf_counter()
            if outcome == OUT_OF_FUEL:
                share = min(4.0, _SLICE_SECONDS / max(now - started, 1e-6))
                self._fuel = min(int(self._fuel * share) + 1, _MAX_FUEL)
            if now >= due:
                self._poll()
                due = perf_counter() + _SLICE_SECONDS

    def _run_background(self, worker: Worker) -> None:
        while self._run_slice(worker, sys.maxsize) != DONE:
            pass

    def _run_slice(self, worker: Worker, fuel: int) -> int:
        job = self.job
        outcome: int = self._work(job, worker, fuel)
        if count := worker.move_fallback_count:
            address = worker.reader.scratch.address
            self.move_fallbacks.extend(read_states(address, count, job.source_words))
        if count := worker.goal_fallback_count:
            self.goal_fallbacks.extend(read_states(worker.results.address, count, job.words))
        worker.move_fallback_count = worker.goal_fallback_count = 0
        return outcome

    def _halt(self) -> None:
        self.job.counters[STOP] = HALTED
