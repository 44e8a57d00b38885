"""The kernels of path recovery. A state is *marked* if it lies on a shortest path to a goal."""

from fewest.runtime.lowlevel import Struct, Words, call, lightly_optimized
from fewest.search.native.breadth_first.kernel import END, Job
from fewest.search.native.breadth_first.membership import AddressIndex, slots_for
from fewest.states.batch import MAX_STATES, Batch
from fewest.stores.packed_states import copy_state, same_state
from fewest.stores.queue import Pages

_FILTERED_AT_ONCE = 64
"""One marked state among so many sends them all from vector code to scalar code."""

_UNSURE = 1 << 32
"""What a successor that the test is unsure of adds to a sum of verdicts."""


class ParentFilter(Struct):
    """The context of `keep_parents`. The first three fields are the addresses of batches."""

    moves: int
    vectorized: int
    """The same moves, quicker, but with no `ends`. It may be 0."""
    test: int
    has_passed: int
    """Whether any of the last states passed. If so, some of the next probably will."""


@lightly_optimized
def keep_parents(batch: Batch, *, words: int) -> int:
    """The rule that gives each state itself, if one of its successors passes a test."""
    context = ParentFilter.from_address(batch.context)
    done = batch.produced = batch.fallback_count = 0
    while done < batch.count:
        states, count = batch.states + done * words, min(batch.count - done, _FILTERED_AT_ONCE)
        is_exact = context.has_passed or not context.vectorized
        moves = Batch.from_address(context.moves if is_exact else context.vectorized)
        moves.states, moves.count = states, count
        taken = moves.run()
        context.has_passed = _sum_verdicts(context, moves, words) | moves.fallback_count
        if context.has_passed:
            if not is_exact:
                continue
            _keep_passing(batch, moves, done, taken, words)
        done += taken
    return done


def _sum_verdicts(context: ParentFilter, moves: Batch, words: int) -> int:
    """Test the successors. Their unused `costs` get the sum so far, and the last is returned."""
    test, sums = Batch.from_address(context.test), Words(moves.costs.address)
    sums[0] = total = done = 0
    while done < moves.produced:
        test.states = moves.results + done * words
        test.count = min(moves.produced - done, MAX_STATES)
        tested, verdicts = test.run(), test.results
        for index in range(test.fallback_count):
            verdicts[test.fallbacks[index]] = _UNSURE
        for index in range(tested):
            sums[done + index + 1] = total = total + verdicts[index]
        done += tested
    return total


def _keep_passing(batch: Batch, moves: Batch, first: int, count: int, words: int) -> None:
    sums, ends, states, results = (
        Words(moves.costs.address),
        moves.ends,
        moves.states,
        batch.results,
    )
    produced, before = batch.produced, 0
    for index in range(count):
        own, before = sums[ends[index]] - before, sums[ends[index]]
        copy_state(results + produced * words, states + index * words, words)
        produced += own % _UNSURE != 0
        if own >= _UNSURE and own % _UNSURE == 0:
            _note_fallback(batch, first + index)
    batch.produced = produced
    for index in range(moves.fallback_count):
        _note_fallback(batch, first + moves.fallbacks[index])


def _note_fallback(batch: Batch, index: int) -> None:
    batch.fallbacks[batch.fallback_count] = index
    batch.fallback_count += 1


class Trace(Struct):
    """What the loops over many small layers need. Each kernel's address comes before its struct."""

    depth: int
    """The layer being marked or, going forward, that of the last state on the path."""
    layer_bounds: Words
    marked: Pages
    marked_bounds: Words
    """The marked states of layer d lie from entry d + 1 to entry d."""
    fill_index: int
    index: int
    rule: int
    """The address of a batch of the moves."""
    path: Words


@lightly_optimized
def step_back(trace: Trace, job: Job) -> int:
    """After a layer is marked, set up the one before and give its size; or 0 if Python must."""
    index, depth = AddressIndex.from_address(trace.index), trace.depth - 1
    start, children, tail = (
        trace.layer_bounds[depth],
        trace.marked_bounds[depth + 2],
        trace.marked.tail[0],
    )
    size = trace.layer_bounds[depth + 1] - start
    slots = slots_for(tail - children, 4 * size)
    if not job.min_step <= size < job.max_step or slots > index.capacity:
        return 0
    index.size, job.offset = slots, start - job.counters[END]
    call(trace.fill_index, index, trace.marked, children, tail)
    trace.marked_bounds[depth + 1], trace.depth = tail, depth
    return size


@lightly_optimized
def follow_marks(trace: Trace, last_depth: int, *, words: int) -> int:
    """Extend the path by first marked successors, up to a depth or a state that needs CPython."""
    moves = Batch.from_address(trace.rule)
    while trace.depth < last_depth:
        depth = trace.depth + 1
        moves.states, moves.count = trace.path + trace.depth * words, 1
        moves.run()
        first = moves.produced
        for position in range(trace.marked_bounds[depth + 1], trace.marked_bounds[depth]):
            state, _ = trace.marked.locate(position, words)
            for move in range(first):
                if same_state(moves.results + move * words, state, words):
                    first = move
                    break
        if first == moves.produced:
            return 0
        copy_state(trace.path + depth * words, moves.results + first * words, words)
        trace.depth = depth
    return 0
