"""The kernels that fill a pattern database, by Dijkstra's algorithm backwards from the goals.

The table is its own queue. An entry is `UNSEEN`, or a cost with the `OPEN` bit until it has been
expanded, so each level is found by a scan, which the threads share out in chunks.
"""

from fewest.heuristics.ranking import (
    COST_SHIFT,
    ILLEGAL_MASK,
    MAX_SLOTS,
    SHARE_SHIFT,
    RankingData,
    add_terms,
    unrank,
)
from fewest.runtime.lowlevel import (
    Bytes,
    Struct,
    Words,
    atomic_add,
    call,
    compare_and_swap,
    lightly_optimized,
    local_words,
    prefetch,
    trailing_zeros,
)

UNSEEN, OPEN = 255, 128
CHUNK_WORDS = 2048

_BUFFERED = 128
_MAX_MOVES = 1024
_ONES, _LOW_BITS = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F


class Level(Struct):
    """What the threads share while they expand the entries of one cost."""

    ranking: RankingData
    table: Bytes
    words: int
    cost: int
    stride: int
    pivot: int
    """The slot whose code picks the moves to try."""
    first_move: Words
    moves: Words
    """The addresses of back moves, those for a code starting at `first_move[code]`."""
    next_word: Words
    predecessors: int
    """The address of the kernel `add_predecessors`."""


class Counts(Struct):
    """What one thread has done."""

    expanded: int
    generated: int
    opened: int
    left_behind: int
    """Entries that got this level's cost in a chunk that may have been scanned already."""


@lightly_optimized
def expand_level(level: Level, counts: Counts, fuel: int) -> int:
    """Expand chunks until `fuel` runs out. Returns 1 once none is left."""
    ranking, words = level.ranking, Words(level.table.address)
    codes, memory = local_words(MAX_SLOTS), local_words(3 * MAX_SLOTS + 3)
    found = local_words(_BUFFERED + _MAX_MOVES)
    memory[0] = memory[1] = memory[2] = 0
    memory[3] = -1 << 62
    wanted, last = (level.cost | OPEN) * _ONES, counts.generated + fuel
    while counts.generated < last:
        first = atomic_add(level.next_word, CHUNK_WORDS)
        if first >= level.words:
            return 1
        end = min(first + CHUNK_WORDS, level.words)
        last -= CHUNK_WORDS // 8
        is_unfinished = True
        while is_unfinished:
            is_unfinished, count, at, matches = False, 0, first - 1, 0
            while at < end:
                while not matches and at < end:
                    at += 1
                    same = words[at] ^ wanted
                    matches = ~((same & _LOW_BITS) + _LOW_BITS | same | _LOW_BITS)
                if at < end:
                    rank = 8 * at + trailing_zeros(matches) // 8
                    matches &= matches - 1
                    level.table[rank] = level.cost
                    unrank(ranking, rank, codes, level.stride, memory)
                    count = call(level.predecessors, level, codes, found, count)
                    counts.expanded += 1
                if count >= _BUFFERED or at == end:
                    is_unfinished |= _relax(level, counts, found, count, first, end)
                    count = 0
    return 0


@lightly_optimized
def add_predecessors(level: Level, codes: Words, found: Words, count: int, *, unrolled: int) -> int:
    """Add the sums of terms of a placement's predecessors, legal or not, to the `count` found."""
    pivot = codes[level.pivot] - level.pivot * level.stride
    for index in range(level.first_move[pivot], level.first_move[pivot + 1]):
        move = Words(level.moves[index])
        total = add_terms(level.ranking, lambda slot: move[codes[slot]], unrolled)  # noqa: B023
        prefetch(level.table + (total >> SHARE_SHIFT))
        found[count] = total
        count += 1
    return count


def _relax(level: Level, counts: Counts, found: Words, count: int, first: int, end: int) -> bool:
    """Lower the entries found, and say whether this chunk needs another scan."""
    table, base, legal, opened, nearby = level.table, level.cost, 0, 0, False
    for block in range(0, count, 64):
        cheaper = 0
        for index in range(block, min(block + 64, count)):
            is_legal = (total := found[index]) & ILLEGAL_MASK == 0
            old = table[total >> SHARE_SHIFT & -is_legal] & -is_legal
            cheaper |= (base + (total >> COST_SHIFT & 255) | OPEN < old) << index
            legal += is_legal
        while cheaper:
            total = found[block + trailing_zeros(cheaper)]
            cheaper &= cheaper - 1
            rank, cost = total >> SHARE_SHIFT, base + (total >> COST_SHIFT & 255)
            old = table[rank]
            while cost | OPEN < old:
                now = compare_and_swap(table + rank, old, cost | OPEN)
                if now == old:
                    opened += old == UNSEEN
                    is_here = (first <= rank >> 3) & (rank >> 3 < end)
                    nearby |= (cost == base) & is_here
                    counts.left_behind += (cost == base) & (not is_here)
                    break
                old = now
    counts.generated += legal
    counts.opened += opened
    return nearby
