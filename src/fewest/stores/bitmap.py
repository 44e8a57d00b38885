"""A set of states as one bit for each rank, which many threads may fill at once.

It holds no states, only their ranks, so reading it has to compute each state from its rank. They
come out in the order of their ranks, which keeps the bits of their successors close together.
"""

import ctypes
from array import array
from collections.abc import Callable, Hashable, Sequence
from typing import Protocol

from fewest.runtime import kernel
from fewest.runtime.kernels import Kernel
from fewest.runtime.lowlevel import (
    Bytes,
    Struct,
    Words,
    atomic_add,
    atomic_or,
    call,
    lightly_optimized,
    local_words,
    popcount,
    prefetch,
    trailing_zeros,
)
from fewest.stores.layer_store import LOOKAHEAD, UNRANKABLE, USUAL_READ, Reader, Scan, Span
from fewest.stores.memory import HUGE_PAGE, Block, Budget
from fewest.stores.packed_states import copy_state, state_buffer

_AHEAD = 2 * LOOKAHEAD
_GROUP = 8
"""So many ranks are read before any is written, since a read may wait for an earlier write."""

_MAX_CACHED = 4 << 20
"""A bitmap of so many bytes stays in the cache, where marking is quicker without prefetching."""


class Index(Hashable, Protocol):
    """A constant that numbers states densely. Its methods run in kernels."""

    @property
    def size(self) -> int: ...
    @property
    def words(self) -> int: ...
    @property
    def memo_words(self) -> int: ...
    def rank_all(self, states: Words, count: int, tables: Words, ranks: Words) -> int:
        """Write the numbers of some states. It returns zero only if each has one."""

    def unrank(self, rank: int, state: Words, tables: Words, memo: Words) -> None:
        """Write the state that has this number. `memo` starts as zeros and lasts between calls."""


class _Bits(Struct):
    bits: Words
    tables: Words
    rank: int
    """The address of `rank_all`, which is slow to compile, so its two callers share it."""
    is_shared: int


def rank_all(tables: Words, states: Words, count: int, ranks: Words, *, index: Index) -> int:
    """Zero only if every state has a rank."""
    return index.rank_all(states, count, tables, ranks)


def _pad(ranks: Words, count: int) -> None:
    """Fill the last group with a rank that the batch has anyway."""
    for extra in range(_GROUP):
        ranks[count + extra] = ranks[0]


@lightly_optimized
def _mark(shared: _Bits, states: Words, count: int, ranks: Words, *, prefetches: bool) -> int:
    if call(shared.rank, shared.tables, states, count, ranks):
        return UNRANKABLE
    _pad(ranks, count)
    # Neighbours share a word more often than a byte, and each such write waits for the last.
    octets = Bytes(shared.bits.address)
    for first in range(0, count, _GROUP):
        for item in range(_GROUP * prefetches):
            prefetch(octets + (ranks[first + item + _AHEAD] >> 3))
        for rank in [ranks[first + item] for item in range(_GROUP)]:
            octets[rank >> 3] |= 1 << (rank & 7)
    return count


@lightly_optimized
def _insert(shared: _Bits, states: Words, count: int, ranks: Words, *, words: int) -> int:
    if call(shared.rank, shared.tables, states, count, ranks):
        return UNRANKABLE
    _pad(ranks, count)
    bits, is_shared, added = shared.bits, shared.is_shared, 0
    for first in range(0, count, 64):
        # Most successors are old. Filtering them out first leaves few of the slow atomic writes.
        unseen = _unseen(bits, ranks + first, min(count - first, 64))
        while unseen:
            item = first + trailing_zeros(unseen)
            unseen &= unseen - 1
            rank = ranks[item]
            if is_shared:
                old = atomic_or(bits + (rank >> 6), 1 << rank)
            else:
                old = bits[rank >> 6]
                bits[rank >> 6] = old | 1 << rank
            copy_state(states + added * words, states + item * words, words)
            added += ~old >> rank & 1
    return added


def _unseen(bits: Words, ranks: Words, count: int) -> int:
    """A bit for each of up to 64 ranks that is not set."""
    seen = 0
    for first in range(0, count, _GROUP):
        group = 0
        for item in range(_GROUP):
            # An atomic write would wait for a line that another core still holds.
            prefetch(bits + (ranks[first + item + _AHEAD] >> 6), for_writing=True)
            rank = ranks[first + item]
            group |= (bits[rank >> 6] >> rank & 1) << item
        seen |= group << first
    return ~seen & ((2 << count - 1) - 1)


def _nonzero(words: Words, count: int) -> int:
    """A bit for each of the first 64 words that has one set."""
    busy = 0
    for item in range(min(count, 64)):
        busy |= (words[item] != 0) << item
    return busy


def _list_bits(word: int, first: int, ranks: Words) -> int:
    count = popcount(word)
    while word:
        # Writing a few too many costs less than a mispredicted branch.
        for extra in range(6):
            ranks[extra] = first + trailing_zeros(word)
            word &= word - 1
        ranks += 6
    return count


def _read(shared: _Bits, reader: Reader, *, index: Index) -> int:
    bits, tables, ranks, states = shared.bits, shared.tables, reader.scratch, reader.states
    position, stop, count = reader.position, reader.stop, 0
    while position < stop and count < USUAL_READ:
        busy = _nonzero(bits + position, stop - position)
        while busy and count < USUAL_READ:
            place = position + trailing_zeros(busy)
            busy &= busy - 1
            count += _list_bits(bits[place], 64 * place, ranks + count)
        position = min(position + trailing_zeros(busy), stop)
    reader.position = position
    memo = local_words(index.memo_words)
    for item in range(index.memo_words):
        memo[item] = 0
    for item in range(count):
        index.unrank(ranks[item], states + item * index.words, tables, memo)
    return count


class _Pair(Struct):
    target: Words
    source: Words
    kept: int


def _toggle(pair: _Pair, reader: Reader) -> int:
    target, source, kept = pair.target, pair.source, pair.kept
    for word in range(reader.position, reader.stop):
        target[word] = target[word] & kept ^ source[word]
    reader.position = reader.stop
    return 0


class _Merger(Struct):
    seen: Words
    marks: Words
    """The addresses of bitmaps."""
    added: Words


def _merge(merger: _Merger, reader: Reader, *, count: int) -> int:
    seen, layer, other = merger.seen, Words(merger.marks[0]), Words(merger.marks[count - 1])
    start, stop, added = reader.position, reader.stop, 0
    for middle in range(1, count - 1):
        marks = Words(merger.marks[middle])
        for word in range(start, stop):
            layer[word] |= marks[word]
    for word in range(start, stop):
        old = seen[word]
        new = (layer[word] | other[word] if count > 1 else layer[word]) & ~old
        layer[word], seen[word] = new, old | new
        added += popcount(new)
    atomic_add(merger.added, added)
    reader.position = stop
    return 0


def bitmap_size(index: Index) -> int:
    """The bytes of a bitmap."""
    return 8 * -(-index.size // 64)


class Bitmap:
    """An empty set. `tables` is what the index looks up. Its owner keeps `count`."""

    name = "bitmap"

    def __init__(self, index: Index, tables: "array[int]", budget: Budget, threads: int) -> None:
        self.words = index.words
        self.count = 0
        self.index = index
        self.size = bitmap_size(index)
        self.insert = kernel(_insert, words=index.words)
        self.tables = tables
        self._budget, self._threads = budget, threads
        rounding = -self.size % HUGE_PAGE if self.size > 4 * HUGE_PAGE else 0
        self._block = Block(self.size + rounding, budget)
        places = Words(self._block.address), Words(tables.buffer_info()[0])
        self._rank = kernel(rank_all, index=index)
        self.shared = _Bits(*places, self._rank.address, threads > 1)

    @property
    def read(self) -> Kernel:
        """Compiled on first use: a search with small layers never reads a bitmap."""
        return kernel(_read, index=self.index)

    def everything(self) -> Span:
        """All the states."""
        return Span(self, 0, self.size // 8, self.count)

    def __contains__(self, state: int) -> bool:
        buffer, rank = state_buffer([state], self.words), ctypes.c_uint64()
        if self._rank(self.shared.tables, ctypes.addressof(buffer), 1, ctypes.addressof(rank)):
            return False
        return bool(self.shared.bits[rank.value >> 6] >> rank.value % 64 & 1)

    def unranked(self, states: Sequence[int]) -> list[int]:
        """Those of the states that the index does not cover."""
        buffer, rank = state_buffer(states, self.words), ctypes.c_uint64()
        first, result = Words(ctypes.addressof(buffer)), ctypes.addressof(rank)
        return [
            state
            for place, state in enumerate(states)
            if self._rank(self.shared.tables, first + place * self.words, 1, result)
        ]

    def empty_like(self) -> "Bitmap":
        """A new bitmap with the same index."""
        return Bitmap(self.index, self.tables, self._budget, self._threads)

    def toggling(self, other: "Bitmap", *, from_empty: bool = False) -> Span:
        """A span that gives no states. Reading it flips the bits that are set in the other."""
        pair, words = _Pair(self.shared.bits, other.shared.bits, from_empty - 1), self.size // 8
        return Span(Scan(pair, kernel(_toggle)), 0, words, words // 16)

    def absorb(self, marks: Sequence["Bitmap"], read: Callable[[Span], None]) -> None:
        """Add the states of other bitmaps. The first of them is left with those that were new."""
        addresses = (ctypes.c_uint64 * len(marks))(*(each.shared.bits.address for each in marks))
        added, words = ctypes.c_int64(), self.size // 8
        places = (Words(ctypes.addressof(each)) for each in (addresses, added))
        merger = Scan(_Merger(self.shared.bits, *places), kernel(_merge, count=len(marks)))
        read(Span(merger, 0, words, words // 16))
        marks[0].count = added.value
        self.count += added.value

    def free(self) -> None:
        """Give the memory back."""
        self._block.free()


class Marker:
    """One thread's way to fill a bitmap quickly: `insert` takes every state to be new."""

    def __init__(self, bitmap: Bitmap) -> None:
        self.words, self.shared, self.read = bitmap.words, bitmap.shared, bitmap.read
        self.insert = kernel(_mark, prefetches=bitmap.size > _MAX_CACHED)
