"""The one loop that every thread of a breadth-first search runs.

It takes a range of a source store, reads states from it, puts them through a compiled rule,
inserts the results in a sink store, appends the new ones to the queue and tests them for the goal.
Each stage is called by address, once a batch, and any may be absent. So the same loop expands a
layer, moves states to another store or layout, and marks the states on shortest paths.

Threads go on from one small layer to the next without returning to Python: the one that finishes
the last range opens the next layer. So none ever waits for a thread that has taken no range.
"""

from fewest.runtime.lowlevel import (
    Struct,
    Words,
    atomic_add,
    atomic_load,
    atomic_or,
    atomic_store,
    call,
    compare_and_swap,
    lightly_optimized,
)
from fewest.search.native.workers import SPINS
from fewest.states.batch import MAX_STATES, Batch
from fewest.stores.layer_store import UNRANKABLE, USUAL_READ, Reader
from fewest.stores.packed_states import copy_state

MIN_PARALLEL = 8192
"""With the quickest rules, a layer of fewer states is not worth a second thread."""

CURSOR, FINISHED, ROOM, ADDED, EXPANDED, GENERATED = range(6)
STOP, END, STEPS_LEFT = range(16, 19)
"""The words of `Job.counters`. Every thread writes the first few, and a waiting one reads only the
others, two cache lines on. Ranges are taken up to `CURSOR`, and all are done once `FINISHED` is at
`END`. `EXPANDED` and `GENERATED` count the finished ranges of the layer in hand."""

FULL, UNRANKED, FOUND, AT_LIMIT, HALTED = 1, 2, 4, 8, 16
"""Why all threads stop early: the bits of the counter `STOP`."""

DONE, OUT_OF_FUEL, NEEDS_FALLBACK = range(3)
"""Why one thread returns."""


class Job(Struct):
    """What the threads share. Each kernel's address is followed by that of the struct it takes."""

    counters: Words
    read: int
    source: int
    insert: int
    sink: int
    mark: int
    """Takes the place of `insert`, and its struct is each worker's own."""
    append: int
    queue: int
    step_back: int
    trace: int
    """If given, this chooses the next layer, and sets `offset` to suit."""
    offset: int
    """What takes the counters, which only rise, to positions in the source."""
    stride: int
    threads: int
    yield_processor: int
    max_added: int
    source_words: int
    words: int
    has_successors: int
    """Whether the rule is `moves`, as opposed to one that gives one state for each."""
    min_step: int
    max_step: int
    last_step_end: int
    """The loop goes on to no layer of another size, nor to one that ends beyond this position."""
    steps: int
    bounds: Words
    """A log of where the small layers end."""
    tail: Words
    expanded: int
    generated: int
    """These count the small layers in the log."""


class Worker(Struct):
    """What one thread owns. `rule` and `test` are the addresses of batches."""

    reader: Reader
    rule: int
    test: int
    marks: int
    cursor: int
    """Where it last saw `CURSOR`."""
    range_length: int
    waiting: Words
    waiting_count: int
    results: Words
    result_count: int
    move_fallback_count: int
    """So many states at the front of `reader.scratch` need CPython's moves."""
    goal_fallback_count: int
    """So many at the front of `results` need CPython's goal test."""
    expanded: int
    generated: int
    """These count the range in hand."""


@lightly_optimized
def work(job: Job, worker: Worker, fuel: int) -> int:
    """Deal with about `fuel` states, unless the work ends first or something needs CPython."""
    reader, counters, spins = worker.reader, job.counters, 0
    while fuel > 0:
        if atomic_load(counters + STOP):
            return DONE
        if worker.waiting_count:
            fuel -= _process(job, worker)
            if worker.move_fallback_count or worker.goal_fallback_count:
                atomic_store(counters + STEPS_LEFT, 0)
                return NEEDS_FALLBACK
        elif reader.position < reader.stop:
            worker.waiting = reader.states
            worker.waiting_count = call(job.read, job.source, reader)
            fuel -= 4
        elif worker.range_length:
            _finish_range(job, worker)
        elif _take_range(job, worker):
            spins = 0
        elif not atomic_load(counters + STEPS_LEFT):
            return DONE
        elif (spins := spins + 1) > SPINS:
            call(job.yield_processor)
            fuel -= 16
    return OUT_OF_FUEL


def _take_range(job: Job, worker: Worker) -> bool:
    end = atomic_load(job.counters + END)
    while (first := worker.cursor) < end:
        last = min(first + job.stride, end)
        worker.cursor = compare_and_swap(job.counters + CURSOR, first, last)
        if worker.cursor == first:
            worker.reader.position, worker.reader.stop = first + job.offset, last + job.offset
            worker.cursor, worker.range_length = last, last - first
            return True
    return False


def _finish_range(job: Job, worker: Worker) -> None:
    counters, length = job.counters, worker.range_length
    atomic_add(counters + EXPANDED, worker.expanded)
    atomic_add(counters + GENERATED, worker.generated)
    worker.expanded = worker.generated = worker.range_length = 0
    if atomic_add(counters + FINISHED, length) + length == counters[END] and counters[STEPS_LEFT]:
        _step(job)


def _step(job: Job) -> None:
    """Move on to the next layer, if it is of the same order of size. No other thread is at work."""
    counters = job.counters
    size = call(job.step_back, job.trace, job) if job.step_back else _step_forward(job)
    if not size:
        atomic_store(counters + STEPS_LEFT, 0)
        return
    job.expanded += counters[EXPANDED]
    job.generated += counters[GENERATED]
    counters[EXPANDED] = counters[GENERATED] = 0
    # Each thread gets as many ranges, and each range is one batch.
    job.stride = size // (job.threads * (size // (job.threads * USUAL_READ) + 1)) + 1
    atomic_store(counters + STEPS_LEFT, counters[STEPS_LEFT] - 1)
    atomic_store(counters + END, counters[END] + size)


def _step_forward(job: Job) -> int:
    """The size of the layer just built, or 0 if Python must see it first."""
    end = job.tail[0]
    size = end - job.counters[END]
    if not job.min_step <= size < job.max_step or end > job.last_step_end:
        return 0
    job.bounds[job.steps] = end
    job.steps += 1
    return size


def _process(job: Job, worker: Worker) -> int:
    """Put some of the waiting states through all stages, and return how many."""
    states = results = worker.waiting
    taken = count = worker.waiting_count
    batch = Batch.from_address(worker.rule)
    if worker.rule:
        batch.states, batch.count = states, count
        taken = batch.run()
        results, count = batch.results, batch.produced if job.has_successors else taken
    worker.results, worker.result_count = results, count
    if job.mark:
        if call(job.mark, worker.marks, results, count, worker.reader.scratch) == UNRANKABLE:
            atomic_or(job.counters + STOP, UNRANKED)
            return 0
    elif job.insert:
        count = _keep_new(job, results, count, worker.reader.scratch)
        if count < 0:
            return 0
    if worker.test:
        _test(job, worker, results, count)
    if worker.rule:
        for index in range(batch.fallback_count):
            state = states + batch.fallbacks[index] * job.source_words
            copy_state(worker.reader.scratch + index * job.source_words, state, job.source_words)
        worker.move_fallback_count = batch.fallback_count
    worker.waiting += taken * job.source_words
    worker.waiting_count -= taken
    worker.expanded += taken
    worker.generated += worker.result_count
    return taken


def _keep_new(job: Job, states: Words, count: int, scratch: Words) -> int:
    """How many were new, or -1 if the batch has to wait for room or for another store."""
    counters = job.counters
    if atomic_add(counters + ROOM, -count) < count:
        atomic_add(counters + ROOM, count)
        atomic_or(counters + STOP, FULL)
        return -1
    added = call(job.insert, job.sink, states, count, scratch)
    if added == UNRANKABLE:
        atomic_add(counters + ROOM, count)
        atomic_or(counters + STOP, UNRANKED)
        return -1
    atomic_add(counters + ROOM, count - added)
    if atomic_add(counters + ADDED, added) + added > job.max_added:
        atomic_or(counters + STOP, AT_LIMIT)
    if job.append:
        call(job.append, job.queue, states, added, scratch)
    return added


def _test(job: Job, worker: Worker, states: Words, count: int) -> None:
    test, done = Batch.from_address(worker.test), 0
    while done < count:
        test.states, test.count = states + done * job.words, min(count - done, MAX_STATES)
        tested, verdicts, hits = test.run(), test.results, 0
        for fallback in range(test.fallback_count):
            index = test.fallbacks[fallback]
            verdicts[index] = 0
            goal_fallbacks = states + worker.goal_fallback_count * job.words
            copy_state(goal_fallbacks, test.states + index * job.words, job.words)
            worker.goal_fallback_count += 1
        for index in range(tested):
            hits |= verdicts[index]
        if hits:
            atomic_or(job.counters + STOP, FOUND)
        done += tested
