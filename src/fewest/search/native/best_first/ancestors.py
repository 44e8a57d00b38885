"""The states on cheapest paths, from a cell table with ties: the goals and all their ancestors."""

from array import array
from collections.abc import Sequence

from fewest.runtime import kernel
from fewest.runtime.lowlevel import HalfWords, Struct, Words, address_of, call, lightly_optimized
from fewest.search.monitor import SearchMonitor
from fewest.search.native.best_first.records import Search
from fewest.stores.cell_table import TIE, WIDE, CellTable, CellTableData
from fewest.stores.column import Column
from fewest.stores.queue import Queue

_BATCH = 4096


class _Walk(Struct):
    table: int
    ranks: Words
    """The states found. Each has lost its cost, so that it is not found again."""
    size: int
    room: int
    states: Words
    append: int
    queue: int


@lightly_optimized
def _walk_back(walk: _Walk, search: Search, first: int) -> int:
    """Find the parents of a batch of states from `first`, and queue those states. Gives the next
    one, which is the same if there is no room."""
    table, ranks, size, done = CellTableData.from_address(walk.table), walk.ranks, walk.size, first
    cells = HalfWords(table.registry.slots.address)
    while done < min(size, first + _BATCH) and size < walk.room:
        place = cells + (ranks[done] * WIDE + 1)
        parent = link = place[0]
        if link >= TIE:
            parent, place[0] = search.edge_sources[link - TIE], search.edge_targets[link - TIE]
        if cells[parent * WIDE]:
            cells[parent * WIDE], ranks[size] = 0, parent
            size += 1
        done += link < TIE
    walk.size = size
    call(table.unrank_all, table.registry.tables, ranks + first, done - first, walk.states)
    call(walk.append, walk.queue, walk.states, done - first, 0)
    return done


def ancestors(
    table: CellTable, search: Search, goals: Sequence[int], monitor: SearchMonitor
) -> Queue:
    """The packed states from which parents lead to these ranks. It uses up the table."""
    goals, words = array("Q", dict.fromkeys(goals)), table.words
    ranks, states = Column("Q", monitor, rows=len(goals)), Column("Q", monitor, words, _BATCH)
    ranks.view[:] = goals
    for rank in goals:
        table[rank] = 0
    queue, done, walk_back = Queue(words, monitor), 0, kernel(_walk_back)
    walk = _Walk(address_of(table.data), size=len(goals), states=Words(states.address))
    walk.append, walk.queue = queue.insert.address, address_of(queue.shared)
    while done < walk.size:
        if walk.size == ranks.rows:
            ranks.reserve(2 * walk.size + _BATCH)
        walk.ranks, walk.room = Words(ranks.address), ranks.rows
        queue.reserve(_BATCH)
        done = walk_back(walk, search, done)
        monitor.check_again()
    return queue
