"""What `distances` keeps of Dijkstra's algorithm in a large ranked space: its cell table."""

from array import array
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from fewest.model.moves import State
from fewest.model.packed_mapping import NativeLookup
from fewest.runtime import kernel
from fewest.runtime.lowlevel import (
    HalfWords,
    Struct,
    Words,
    address_of,
    call,
    float_to_bits,
    lightly_optimized,
    local_words,
)
from fewest.search.native.packed_table import PackedTable
from fewest.states.layout import Layout
from fewest.stores.cell_table import MAX_COST, RANK, CellTable, CellTableData, cell_for, cost_in

if TYPE_CHECKING:
    from fewest.search.native.packed_costs import PackedCosts

_BATCH = 4096
_RANKS_A_CALL = 1 << 22


class _Final(Struct):
    table: int
    least: int
    """No smaller cell holds a final cost."""


class _Reading(Struct):
    final: _Final
    rank: int
    ranks: Words
    costs: Words
    states: Words
    """Null if only the costs are wanted."""


@lightly_optimized
def _read(reading: _Reading, stop: int) -> int:
    """List the next batch of states below a rank, and say how many there are."""
    table = CellTableData.from_address(reading.final.table)
    cells, least = HalfWords(table.registry.slots.address), reading.final.least
    ranks, costs, rank, count = reading.ranks, reading.costs, reading.rank, 0
    while rank < stop and count < _BATCH:
        cell = cells[rank]
        ranks[count], costs[count] = rank, cost_in(cell)
        rank, count = rank + 1, count + (cell >= least)
    reading.rank = rank
    if reading.states.address:
        call(table.unrank_all, table.registry.tables, ranks, count, reading.states)
    return count


@lightly_optimized
def _cost_bits(final: _Final, state: Words) -> int:
    table, offer = CellTableData.from_address(final.table), local_words(1)
    if call(table.make_offers, table.registry.tables, state, 0, 1, 0, offer):
        return -1
    cell = HalfWords(table.registry.slots.address)[offer[0] & RANK]
    return float_to_bits(float(cost_in(cell))) if cell >= final.least else -1


class CellCosts(PackedTable):
    """Takes over narrow cells that hold costs. Its states come in the order of their ranks.

    If the search was cut off, only the states that cost no more than `bound` count.
    """

    def __init__(self, table: CellTable, layout: Layout, bound: int | None = None) -> None:
        self._table, self.layout = table, layout
        least = cell_for(MAX_COST - 1 if bound is None else bound)
        self._final = _Final(address_of(table.data), least)
        self._count = table.registry.count
        if bound is not None:
            self._count = sum(len(costs) for costs, _ in self._batches(has_states=False))

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[State]:
        batches = (states for _, states in self._batches(has_states=True))
        return chain.from_iterable(map(self.layout.unpack_all, batches))

    def costs(self) -> Iterator[int]:
        """In the order of the states."""
        return chain.from_iterable(costs for costs, _ in self._batches(has_states=False))

    def packed(self) -> "PackedCosts":
        """The states and their costs as plain columns."""
        from fewest.search.native.packed_costs import PackedCosts, require_codes

        require_codes(self.layout)
        column, parts = array("q"), []
        for costs, states in self._batches(has_states=True):
            column += costs
            parts.append(states)
        if all(map((256).__gt__, column)):
            column = array("B", column)
        return PackedCosts(self.layout, b"".join(parts), column, True)

    def lookup(self) -> NativeLookup:
        """The costs as compiled rules read them."""
        code, data = kernel(_cost_bits).address, address_of(self._final)
        return NativeLookup(self.layout, code, data, False, True, self)

    def _cost_at(self, packed: int) -> int | None:
        rank = self._table.rank(packed)
        cell = 0 if rank is None else self._table[rank]
        return cost_in(cell) if cell >= self._final.least else None

    def _batches(self, *, has_states: bool) -> Iterator[tuple["array[int]", bytes]]:
        """Some costs at a time, with the words of their states if those are wanted."""
        words, size, read = self.layout.words * has_states, self._table.cells.rows, kernel(_read)
        ranks, costs, states = (array("q", (0,)) * (_BATCH * width) for width in (1, 1, words))
        reading = _Reading(self._final, 0, *(Words(it.buffer_info()[0]) for it in (ranks, costs)))
        reading.states = Words(states.buffer_info()[0] if has_states else 0)
        while reading.rank < size:
            if count := read(reading, min(reading.rank + _RANKS_A_CALL, size)):
                yield costs[:count], states[: count * words].tobytes()
