"""Four or eight bytes for each rank, which is all that a best-first search needs.

A cell is 0 until its state is reached, and then holds a number that rises as the cost falls. So a
greater cell is always a better one, and relaxing is one comparison. Its lowest bit marks a goal.

Dijkstra's algorithm has no more use for the cost of a state that it has expanded. So that *narrow*
cell then holds `CLOSED` plus the rank of the parent. A* and searches from both ends do look at such
costs again, so their cells are *wide*: each is followed by the rank of the parent.

For `distances`, narrow cells are never closed. For `solutions`, a state with several equally good
parents has `TIE` plus the number of a *tie* in the parent's place. That holds one parent, and what
stood in the place before.

An *offer* is a word that proposes a cost for a state: the cell for that cost, above the rank.
"""

import ctypes
from array import array
from collections.abc import Sequence

from fewest.runtime import kernel
from fewest.runtime.lowlevel import (
    Floats,
    HalfWords,
    Struct,
    Words,
    float_to_bits,
    lightly_optimized,
    local_words,
    select,
)
from fewest.stores.bitmap import Index, rank_all
from fewest.stores.column import Column
from fewest.stores.memory import Budget
from fewest.stores.packed_states import read_states, state_buffer
from fewest.stores.state_registry import RegistryData

GOAL, CLOSED, RANK = 1, 1 << 31, (1 << 32) - 1
TIE = 1 << 31
NARROW, WIDE = 1, 2
CELL_BYTES = 4
"""Those of a narrow cell."""

MAX_RANKS = CLOSED
MAX_COST = (1 << 30) - 1
"""Costs must be integers below this."""

_UNIT_PLACE = 2.0**52
"""A whole number shows in the low bits of its sum with this. Unlike `int`, that is vector code."""

_SCATTER = 0x2545_F491_4F6C_DD1D
"""Even strides would meet only some of the values of a coordinate."""


class CellTableData(Struct):
    """What kernels see of a table. The cells are the slots of the registry."""

    registry: RegistryData
    make_offers: int
    unrank_all: int


def cell_for(cost: int) -> int:
    """The cell of a state that is open at this cost, and no goal."""
    return MAX_COST - cost << 1


def cost_in(cell: int) -> int:
    """The cost of an open state."""
    return MAX_COST - (cell >> 1)


def whole_cost(step: float) -> int:
    """The cost of a move as an integer, lowered to `MAX_COST`."""
    return float_to_bits(min(step, float(MAX_COST)) + _UNIT_PLACE) & RANK


def _make_offers(
    tables: Words, states: Words, steps: Floats, count: int, f: int, offers: Words, *, index: Index
) -> int:
    """Gives 0, or else 1 if a state has no rank, plus 2 if a cost is too high.

    With no `steps`, each is 1.
    """
    is_unranked, excess = rank_all(tables, states, count, offers, index=index) != 0, 0
    if steps.address:
        for item in range(count):
            cost = f + whole_cost(steps[item])
            offers[item] |= cell_for(cost) << 32
            excess |= MAX_COST - 1 - cost
    else:
        for item in range(count):
            offers[item] |= cell_for(f + 1) << 32
        excess = MAX_COST - 2 - f
    return is_unranked + 2 * (excess < 0)


def _unrank_all(tables: Words, ranks: Words, count: int, states: Words, *, index: Index) -> int:
    """Only the lower half of each of the `ranks` counts."""
    memo = local_words(index.memo_words)
    for word in range(index.memo_words):
        memo[word] = 0
    for item in range(count):
        index.unrank(ranks[item] & RANK, states + item * index.words, tables, memo)
    return 0


@lightly_optimized
def _sample(cells: HalfWords, size: int, width: int, stride: int, ranks: Words) -> int:
    """List ranks that were reached, at least a stride apart, and say how many there are."""
    count = rank = 0
    while rank < size:
        if cells[rank * width] > GOAL:
            ranks[count], count = rank, count + 1
            rank += stride + (rank * _SCATTER >> 32) % stride
        else:
            rank += 1
    return count


def _greatest_below(cells: HalfWords, size: int, limit: int) -> int:
    greatest = 0
    for rank in range(size):
        greatest = max(greatest, select(cells[rank] < limit, cells[rank], 0))
    return greatest


class CellTable:
    """Owns the memory of a `CellTableData`, whose cells are `NARROW` or `WIDE`."""

    def __init__(self, index: Index, tables: "array[int]", width: int, budget: Budget) -> None:
        self._make_offers = kernel(_make_offers, index=index)
        self._unrank_all = kernel(_unrank_all, index=index)
        self.index, self.width, self.words, self._tables = index, width, index.words, tables
        self.data = CellTableData(
            make_offers=self._make_offers.address, unrank_all=self._unrank_all.address
        )
        self.registry, self.cells = self.data.registry, Column("I", budget, width, index.size)
        self.registry.tables = Words(tables.buffer_info()[0])
        self.registry.slots = Words(self.cells.address)

    def __getitem__(self, rank: int) -> int:
        return int(self.cells.view[rank * self.width])

    def __setitem__(self, rank: int, cell: int) -> None:
        self.cells.view[rank * self.width] = cell

    def clear(self) -> None:
        """Forget every state."""
        self.cells.clear()
        self.registry.slots, self.registry.count = Words(self.cells.address), 0

    def least_cost_above(self, cost: int) -> int | None:
        """That of any state in a table of narrow cells, none of them closed."""
        cell = kernel(_greatest_below)(self.cells.address, self.cells.rows, cell_for(cost))
        return cost_in(cell) if cell > GOAL else None

    def parent(self, rank: int) -> int:
        """That of a state that is closed or, with wide cells, reached."""
        return int(self.cells.view[(rank + 1) * self.width - 1]) & ~CLOSED

    def rank(self, state: int) -> int | None:
        """That of a packed state, if it has one."""
        buffer, offer = state_buffer([state], self.words), ctypes.c_uint64()
        arguments = self.registry.tables, ctypes.addressof(buffer), 0, 1, 0, ctypes.addressof(offer)
        return None if self._make_offers(*arguments) else offer.value & RANK

    def sample(self, count: int) -> Sequence[int]:
        """At most so many ranks that have been reached, spread over the table."""
        ranks, size = array("Q", bytes(8 * count)), self.cells.rows
        arguments = self.cells.address, size, self.width, size // count + 1
        return ranks[: kernel(_sample)(*arguments, ranks.buffer_info()[0])]

    def packed_at(self, ranks: Sequence[int]) -> list[int]:
        """The states that have these ranks."""
        given, states = array("Q", ranks), (ctypes.c_uint64 * (len(ranks) * self.words))()
        self._unrank_all(self.registry.tables, *given.buffer_info(), ctypes.addressof(states))
        return read_states(ctypes.addressof(states), len(ranks), self.words)
