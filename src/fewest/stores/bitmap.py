"""A set of states as one bit for each rank, which many threads may fill at once.

It holds no states, only their ranks, so reading it has to compute each state from its rank. They
come out in the order of their ranks, which keeps the bits of their successors close together.
"""

from array import array
from typing import Protocol

from fewest.compiler import kernel
from fewest.compiler.kernels import Kernel
from fewest.compiler.lowlevel import Struct, Words, atomic_or, popcount, prefetch, trailing_zeros
from fewest.stores.block import HUGE_PAGE, Block, Budget
from fewest.stores.store import LOOKAHEAD, MISFIT, USUAL_READ, Reader, Span
from fewest.stores.words import copy_state


class Index(Protocol):
    """A constant that numbers states densely. Its methods run in kernels."""

    @property
    def size(self) -> int: ...
    @property
    def words(self) -> int: ...
    @property
    def sparsest(self) -> int:
        """Reading a bitmap beats reading a list down to one state in so many ranks."""

    def rank(self, state: Words, tables: Words) -> tuple[int, int]:
        """The state's number, and a word that is zero only if it has one."""

    def unrank(self, rank: int, state: Words, tables: Words) -> None:
        """Write the state that has this number."""


class _Bits(Struct):
    bits: Words
    tables: Words


def _insert(shared: _Bits, states: Words, count: int, scratch: Words, *, index: Index) -> int:
    bits, tables, words = shared.bits, shared.tables, index.words
    ranks, unseen = scratch, scratch + (count + LOOKAHEAD)
    faults = 0
    for item in range(count):
        ranks[item], fault = index.rank(states + item * words, tables)
        faults |= fault
    if faults:
        return MISFIT
    # Most successors are old. Sifting them out first leaves few of the slow atomic writes.
    left = 0
    for item in range(count):
        prefetch(bits + (ranks[item + LOOKAHEAD] >> 6))
        rank = ranks[item]
        unseen[left] = item
        left += ~bits[rank >> 6] >> rank & 1
    fresh = 0
    for turn in range(left):
        item = unseen[turn]
        rank = ranks[item]
        copy_state(states + fresh * words, states + item * words, words)
        fresh += (atomic_or(bits + (rank >> 6), 1 << rank) & 1 << rank) == 0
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
    for item in range(count):
        index.unrank(ranks[item], states + item * index.words, tables)
    return count


def _toggle(target: Words, source: Words, count: int) -> int:
    for word in range(count):
        target[word] ^= source[word]
    return 0


def bitmap_size(index: Index) -> int:
    """The bytes of a bitmap."""
    return 8 * -(-index.size // 64)


class Bitmap:
    """An empty set. `tables` is what the index looks up. Its owner keeps `count`."""

    name = "bitmap"

    def __init__(self, index: Index, tables: "array[int]", budget: Budget) -> None:
        self.words = index.words
        self.count = 0
        self.index = index
        self.size = bitmap_size(index)
        self.insert = kernel(_insert, index=index)
        self._tables = tables
        self._budget = budget
        rounding = -self.size % HUGE_PAGE if self.size > 4 * HUGE_PAGE else 0
        self._block = Block(self.size + rounding, budget)
        self.shared = _Bits(Words(self._block.address), Words(tables.buffer_info()[0]))

    @property
    def read(self) -> Kernel:
        """Compiled on first use: a search with thin layers never reads a bitmap."""
        return kernel(_read, index=self.index)

    def everything(self) -> Span:
        """All the states."""
        return Span(self, 0, self.size // 8, self.count)

    def empty_like(self) -> "Bitmap":
        """A new bitmap with the same index."""
        return Bitmap(self.index, self._tables, self._budget)

    def toggle(self, other: "Bitmap", start: int, stop: int) -> None:
        """Flip the bits that are set in the other bitmap, between two positions."""
        kernel(_toggle)(self.shared.bits + start, other.shared.bits + start, stop - start)

    def free(self) -> None:
        """Give the memory back."""
        self._block.free()
