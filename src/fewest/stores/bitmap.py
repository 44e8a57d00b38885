"""A set of states as one bit for each rank, which many threads may fill at once.

It holds no states, only their ranks, so reading it has to compute each state from its rank. They
come out in the order of their ranks, which keeps the bits of their successors close together.
"""

from array import array
from collections.abc import Hashable
from typing import Protocol

from fewest.compiler import kernel
from fewest.compiler.kernels import Kernel
from fewest.compiler.lowlevel import (
    Struct,
    Words,
    atomic_or,
    local_words,
    popcount,
    trailing_zeros,
)
from fewest.stores.block import HUGE_PAGE, Block, Budget
from fewest.stores.store import MISFIT, USUAL_READ, Reader, Span
from fewest.stores.words import copy_state

_STRETCH = 64


class Index(Hashable, Protocol):
    """A constant that numbers states densely. Its methods run in kernels."""

    @property
    def size(self) -> int: ...
    @property
    def words(self) -> int: ...
    @property
    def memo_words(self) -> int: ...
    def rank(self, state: Words, tables: Words) -> tuple[int, int]:
        """The state's number, and a word that is zero only if it has one."""

    def unrank(self, rank: int, state: Words, tables: Words, memo: Words) -> None:
        """Write the state that has this number. `memo` starts as zeros and lasts between calls."""


class _Bits(Struct):
    bits: Words
    tables: Words
    is_shared: int


def _insert(shared: _Bits, states: Words, count: int, ranks: Words, *, index: Index) -> int:
    bits, tables, words, is_shared = shared.bits, shared.tables, index.words, shared.is_shared
    faults = fresh = 0
    for item in range(count):
        ranks[item], fault = index.rank(states + item * words, tables)
        faults |= fault
    if faults:
        return MISFIT
    for item in range(_STRETCH):
        ranks[count + item] = 0
    for first in range(0, count, _STRETCH):
        # Most successors are old. Sifting them out first leaves few of the slow atomic writes.
        seen = 0
        for item in range(_STRETCH - 1, -1, -1):
            rank = ranks[first + item]
            seen += seen + (bits[rank >> 6] >> rank & 1)
        unseen = ~seen & (2 << min(count - first, _STRETCH) - 1) - 1
        while unseen:
            item = first + trailing_zeros(unseen)
            unseen &= unseen - 1
            rank = ranks[item]
            if is_shared:
                old = atomic_or(bits + (rank >> 6), 1 << rank)
            else:
                old = bits[rank >> 6]
                bits[rank >> 6] = old | 1 << rank
            copy_state(states + fresh * words, states + item * words, words)
            fresh += ~old >> rank & 1
    return fresh


def _read(shared: _Bits, reader: Reader, *, index: Index) -> int:
    bits, tables, ranks, states = shared.bits, shared.tables, reader.scratch, reader.states
    position, stop, count = reader.position, reader.stop, 0
    while position < stop and count < USUAL_READ:
        word = bits[position]
        written, count = count, count + popcount(word)
        while word:
            # Writing a few too many costs less than a mispredicted branch.
            for extra in range(4):
                ranks[written + extra] = position * 64 + trailing_zeros(word)
                word &= word - 1
            written += 4
        position += 1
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


class _Toggling:
    words = 1

    def __init__(self, pair: _Pair) -> None:
        self.shared, self.read = pair, kernel(_toggle)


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
        self.insert = kernel(_insert, index=index)
        self._tables = tables
        self._budget, self._threads = budget, threads
        rounding = -self.size % HUGE_PAGE if self.size > 4 * HUGE_PAGE else 0
        self._block = Block(self.size + rounding, budget)
        self.shared = _Bits(Words(self._block.address), Words(tables.buffer_info()[0]), threads > 1)

    @property
    def read(self) -> Kernel:
        """Compiled on first use: a search with thin layers never reads a bitmap."""
        return kernel(_read, index=self.index)

    def everything(self) -> Span:
        """All the states."""
        return Span(self, 0, self.size // 8, self.count)

    def empty_like(self) -> "Bitmap":
        """A new bitmap with the same index."""
        return Bitmap(self.index, self._tables, self._budget, self._threads)

    def toggling(self, other: "Bitmap", *, from_empty: bool = False) -> Span:
        """A span that gives no states. Reading it flips the bits that are set in the other."""
        pair, words = _Pair(self.shared.bits, other.shared.bits, from_empty - 1), self.size // 8
        return Span(_Toggling(pair), 0, words, words // 16)

    def free(self) -> None:
        """Give the memory back."""
        self._block.free()
