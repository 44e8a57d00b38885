"""The loop that every thread of delta-stepping runs.

A *step* of a shard takes up its mail, expands states, and sends mail to every shard, itself too.
A shard can stop between any two batches and go on later, on any thread.
"""

from fewest.runtime.lowlevel import (
    HalfWords,
    Words,
    atomic_load,
    atomic_store,
    call,
    lightly_optimized,
    prefetch,
    trailing_zeros,
)
from fewest.search.native.delta_stepping.balancing import rebalance
from fewest.search.native.delta_stepping.records import (
    BUSY,
    COUNT,
    DIFFERENCE_BITS,
    FINISHED,
    GAVE_UP,
    GOAL_COST,
    LEAST,
    MAX_DIFFERENCES,
    MAX_GOALS,
    MAX_SENT,
    MAX_SOURCES,
    NEEDS_ROOM,
    NO_BUCKET,
    OFFERS,
    STEP,
    WAITS,
    Search,
    Shard,
    block_hash,
    mailbox,
)
from fewest.search.native.workers import SPINS
from fewest.states.batch import Batch
from fewest.stores.cell_table import GOAL, RANK, CellTableData, cost_in
from fewest.stores.radix_heap import HeapData, least_key, pop_floor, push, raise_floor

_NO_WAIT = 64
"""So many spins may be only for the mail to cross from one core to another."""

_AHEAD = 64
"""So many words of a mailbox are taken from the other core's cache before they are needed."""


@lightly_optimized
def run(search: Search, thread: int) -> int:
    """Work on this thread's shards until any shard stops, or runs out of fuel."""
    number, spins = thread, 0
    while not atomic_load(search.stop):
        shard = Shard.from_address(search.shards[number])
        if shard.is_waiting and not _has_mail(search, shard):
            if (spins := spins + 1) > SPINS:
                call(search.yield_processor)
        else:
            shard.waits += spins > _NO_WAIT and search.threads == search.shard_count
            if spins > SPINS:  # a thread may lack a core, which the caller should soon find out
                shard.fuel -= shard.fuel >> 2
            spins = 0
            _work(search, shard)
        if shard.outcome or shard.fuel <= 0:
            atomic_store(search.stop, 1)
        if shard.is_waiting and (number := number + search.threads) >= search.shard_count:
            number = thread
    return 0


def cells_of(search: Search) -> HalfWords:
    return HalfWords(CellTableData.from_address(search.table).registry.slots.address)


def _work(search: Search, shard: Shard) -> None:
    may_expand = not shard.is_waiting or _receive(search, shard)
    if may_expand and shard.done < shard.size:
        _expand_some(search, shard)
    if (not may_expand or shard.done == shard.size or shard.sent >= MAX_SENT) and not shard.outcome:
        _send(search, shard)


def _has_mail(search: Search, shard: Shard) -> bool:
    """Whether every shard has finished the step that this one has."""
    missing = 0
    for sender in range(search.shard_count):
        missing |= atomic_load(mailbox(search, shard.step, sender, shard.number)) ^ shard.step
    return not missing


def _send(search: Search, shard: Shard) -> None:
    heap, least = HeapData.from_address(shard.heap), NO_BUCKET
    if heap.size:
        least = least_key(heap)
    if shard.sent:
        least = min(least, cost_in(shard.best_sent >> 32) >> search.bucket_bits)
    if shard.done < shard.size:
        least = BUSY
    shard.step += 1
    for receiver in range(search.shard_count):
        mail = mailbox(search, shard.step, shard.number, receiver)
        mail[COUNT], shard.sent_to[receiver] = shard.sent_to[receiver], 0
        mail[LEAST], mail[GOAL_COST], mail[WAITS] = least, shard.goal_cost, shard.waits
        atomic_store(mail + STEP, shard.step)
    shard.is_waiting, shard.sent, shard.best_sent = 1, 0, 0


def _receive(search: Search, shard: Shard) -> bool:
    """Take up the mail, begin the next bucket if it is time, and say if the step may expand."""
    heap, least, goal_cost, count = HeapData.from_address(shard.heap), NO_BUCKET, NO_BUCKET, 0
    for sender in range(search.shard_count):
        mail = mailbox(search, shard.step, sender, shard.number)
        for word in range(0, min(mail[COUNT], 2 * _AHEAD), 8):
            prefetch(mail + (OFFERS + word))
        least, goal_cost = min(least, mail[LEAST]), min(goal_cost, mail[GOAL_COST])
        count += mail[COUNT]
    if not _has_room(shard, count):
        return False
    shard.is_waiting, shard.goal_cost, cells = 0, goal_cost, cells_of(search)
    for sender in range(search.shard_count):
        mail = mailbox(search, shard.step, sender, shard.number)
        end = OFFERS + mail[COUNT]
        for place in range(OFFERS, end):
            prefetch(mail + min(place + 2 * _AHEAD, end - 1))
            prefetch(cells + (mail[min(place + 16, end - 1)] & RANK))
            _relax(search, shard, cells, heap, mail[place])
        reply = mailbox(search, shard.step + 1, shard.number, sender)
        for word in range(OFFERS, OFFERS + _AHEAD, 8):
            prefetch(reply + word, for_writing=True)
    if shard.outcome or rebalance(search, shard):
        return False
    if least == BUSY:
        return True
    if least > min(goal_cost, search.max_cost) >> search.bucket_bits:
        shard.outcome = FINISHED
        return False
    shard.bucket, shard.done, shard.size = least, 0, 0
    if heap.size and least_key(heap) == least:
        raise_floor(heap, 1)
        shard.size = _without_stale(cells, shard.stack, pop_floor(heap, shard.stack, 1))
    return True


def _has_room(shard: Shard, count: int) -> bool:
    """The stack has as much room as the heap."""
    heap = HeapData.from_address(shard.heap)
    if heap.size + count > heap.room:
        shard.outcome, shard.wanted = NEEDS_ROOM, count
    return not shard.outcome


def _without_stale(cells: HalfWords, entries: Words, size: int) -> int:
    """Drop the entries whose states have since been reached more cheaply, and count the rest."""
    count = 0
    for first in range(0, size, 64):
        kept = 0
        for place in range(min(first + 64, size) - 1, first - 1, -1):
            entry = entries[place]
            prefetch(cells + (entries[min(place + 64, size - 1)] & RANK))
            kept += kept + (cells[entry & RANK] <= entry >> 32 | GOAL)
        while kept:
            entries[count] = entries[first + trailing_zeros(kept)]
            kept, count = kept & kept - 1, count + 1
    return count


def _expand_some(search: Search, shard: Shard) -> None:
    """Expand the next entries of the stack."""
    entries, sources = shard.stack + shard.done, min(shard.size - shard.done, MAX_SOURCES)
    sources = call(search.expand, search, shard, entries, sources)
    if shard.test and sources:
        _test(shard, entries, sources)
    count = Batch.from_address(shard.moves).produced
    if shard.outcome or not _has_room(shard, count):
        return
    _distribute(search, shard, count)
    shard.done += sources
    shard.fuel -= sources + 1
    shard.expanded += sources
    shard.generated += count
    shard.last_source = entries[0] & RANK


def _test(shard: Shard, entries: Words, sources: int) -> None:
    batch = Batch.from_address(shard.test)
    batch.states, batch.count = shard.states, sources
    batch.run()
    if batch.fallback_count:
        shard.outcome = GAVE_UP
        return
    verdicts = batch.results
    for source in range(sources):
        if verdicts[source]:
            _note_goal(shard, entries[source])


def _note_goal(shard: Shard, entry: int) -> None:
    if (cost := cost_in(entry >> 32)) > shard.goal_cost:
        return
    if shard.goal_count == MAX_GOALS:
        shard.outcome = GAVE_UP
    else:
        shard.goals[shard.goal_count] = entry
        shard.goal_cost, shard.goal_count = cost, shard.goal_count + 1


def _distribute(search: Search, shard: Shard, count: int) -> None:
    """Take up or send the offers that may beat or equal their cells, and note their differences."""
    cells, heap = cells_of(search), HeapData.from_address(shard.heap)
    offers, parents, probes, differences = (
        shard.offers,
        shard.parents,
        shard.probes,
        shard.differences,
    )
    for first in range(0, count, 64):
        kept = 0
        for child in range(min(first + 64, count) - 1, first - 1, -1):
            prefetch(cells + (probes[child + 64] & RANK))
            kept += kept + (probes[child] >> 32 | GOAL >= cells[probes[child] & RANK])
        while kept:
            child, kept = first + trailing_zeros(kept), kept & kept - 1
            offer = offers[child]
            difference = offer - parents[child] & RANK
            if differences[_slot_of(difference)] != difference:
                _note_difference(shard, difference)
            if probes[child] == offer:
                _relax(search, shard, cells, heap, offer)
            else:
                _post(search, shard, offer)


def _post(search: Search, shard: Shard, offer: int) -> None:
    hashed, receiver = block_hash(offer & RANK, search.block_bits), 0
    for number in range(1, search.shard_count):
        receiver += hashed >= shard.bounds[number]
    count = shard.sent_to[receiver]
    place = mailbox(search, shard.step + 1, shard.number, receiver) + (OFFERS + count)
    prefetch(place + _AHEAD, for_writing=True)
    place[0] = offer
    shard.sent_to[receiver] = count + 1
    shard.sent, shard.best_sent = shard.sent + 1, max(shard.best_sent, offer)


def _slot_of(difference: int) -> int:
    return (difference * 0x2545_F491 & RANK) >> 32 - DIFFERENCE_BITS


def _note_difference(shard: Shard, difference: int) -> None:
    differences, slot = shard.differences, _slot_of(difference)
    while differences[slot] and differences[slot] != difference:
        slot = slot + 1 & (1 << DIFFERENCE_BITS) - 1
    if differences[slot] != difference and shard.difference_count <= MAX_DIFFERENCES:
        differences[slot] = difference
        shard.difference_count += 1


def _relax(search: Search, shard: Shard, cells: HalfWords, heap: HeapData, offer: int) -> None:
    rank, cell = offer & RANK, offer >> 32
    if cell > (old := cells[rank]):
        cells[rank] = cell | old & GOAL
        shard.reached += old <= GOAL
        push(heap, cost_in(cell) >> search.bucket_bits, 1)[0] = offer
        if old & GOAL:
            _note_goal(shard, offer)
