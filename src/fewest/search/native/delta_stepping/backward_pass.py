"""Find the states that can have a say in the path, from a table of costs and no inverse moves.

A state's parent is the first to make its best offer, and so one of the cheapest that make it.

On a map, all moves add one of a few differences to a state's rank. So the predecessors of a state
are among the few ranks that subtracting these gives, and expanding those shows which they are.
"""

from fewest.runtime.lowlevel import HalfWords, Words, below, call, lightly_optimized, local_words
from fewest.search.native.delta_stepping.kernel import cells_of
from fewest.search.native.delta_stepping.records import MAX_DIFFERENCES, MAX_SOURCES, Search, Shard
from fewest.states.batch import Batch
from fewest.stores.cell_table import CLOSED, GOAL, RANK


@lightly_optimized
def list_ancestors(
    search: Search,
    size: int,
    differences: HalfWords,
    count: int,
    queue: Words,
    room: int,
    end: int,
    kept_bits: int,
) -> int:
    """Add to the first `end` entries of a queue all their possible ancestors, and count the lot.

    It gives 0 if they fill the queue's room. Their cells are left with only the `kept_bits`.
    """
    shard, cells = Shard.from_address(search.shards[0]), cells_of(search)
    candidates, head = local_words(MAX_DIFFERENCES), 0
    for place in range(end):
        cells[queue[place] & RANK] |= CLOSED
    while head < end < room:
        target, head, listed = queue[head], head + 1, 0
        for place in range(count):
            rank = target - differences[place] & RANK
            if below(rank, size) and (cell := cells[rank] & ~(CLOSED | GOAL)) >= target >> 32:
                candidates[listed], listed = cell << 32 | rank, listed + 1
        listed = _keep_parents(search, shard, candidates, listed, target)
        if shard.outcome:
            break
        for place in range(listed):
            if cells[rank := candidates[place] & RANK] < CLOSED and end < room:
                cells[rank] |= CLOSED
                queue[end], end = candidates[place], end + 1
    for place in range(end):
        cells[queue[place] & RANK] &= kept_bits
    return 0 if shard.outcome or end == room else end


def _keep_parents(search: Search, shard: Shard, candidates: Words, count: int, target: int) -> int:
    """Keep the cheapest of the candidates that make the offer `target`, and count them."""
    done = kept = last = 0
    while done < count and not shard.outcome:
        done += call(
            search.expand, search, shard, candidates + done, min(count - done, MAX_SOURCES)
        )
        for child in range(Batch.from_address(shard.moves).produced):
            entry = shard.parents[child]
            if shard.offers[child] == target and entry != last and entry >> 32 >= last >> 32:
                kept = kept if entry >> 32 == last >> 32 else 0
                candidates[kept], last, kept = entry, entry, kept + 1
    return kept
