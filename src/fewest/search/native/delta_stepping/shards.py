"""The memory of delta-stepping, and the calls of its kernels."""

import ctypes
from array import array
from collections.abc import Callable, Sequence
from functools import partial

from fewest.runtime import kernel
from fewest.runtime.lowlevel import HalfWords, Words, address_of
from fewest.search.native.delta_stepping import backward_pass
from fewest.search.native.delta_stepping.expansion import expand
from fewest.search.native.delta_stepping.kernel import run
from fewest.search.native.delta_stepping.records import (
    DIFFERENCE_BITS,
    FINISHED,
    MAILBOX_WORDS,
    MAX_DIFFERENCES,
    MAX_GOALS,
    MAX_SOURCES,
    NEEDS_ROOM,
    RUNNING,
    SPARE_PARENTS,
    Search,
    Shard,
)
from fewest.search.native.workers import WorkerPool, yield_processor
from fewest.states.batch import MAX_RESULTS
from fewest.stores.cell_table import CLOSED, MAX_COST, CellTable, cell_for
from fewest.stores.column import Column
from fewest.stores.memory import UNCOUNTED, Block, Budget
from fewest.stores.radix_heap import RadixHeap

MAX_SHARDS = 8

_FIRST_ROOM = 4096
_BLOCKS_A_SHARD = 1024
"""Enough to share a thin front evenly. More would mean more mail."""

_MIN_BLOCK_BITS = 4
"""A cache line of cells."""

_TRIED_STATES = 4
_LINE_BYTES = 128
_STAGGER_BYTES = 640
"""It keeps the buffers from sharing the same sets of the cache."""


class _ShardMemory:
    """A `Shard`, on cache lines of its own. Its buffers of fixed size are mostly untouched."""

    def __init__(self, number: int, count: int, words: int, budget: Budget) -> None:
        sizes = {
            "sent_to": (Words, 8 * MAX_SHARDS),
            "bounds": (Words, 8 * (MAX_SHARDS + 1)),
            "states": (Words, 8 * words * MAX_SOURCES),
            "differences": (HalfWords, 4 << DIFFERENCE_BITS),
            "offers": (Words, 8 * MAX_RESULTS),
            "parents": (Words, 8 * (MAX_RESULTS + SPARE_PARENTS)),
            "probes": (Words, 8 * (MAX_RESULTS + 64)),
            "goals": (Words, 8 * MAX_GOALS),
        }
        place = ctypes.sizeof(Shard)
        total = place + sum(size + _LINE_BYTES + _STAGGER_BYTES for _, size in sizes.values())
        self._block = Block(total, UNCOUNTED, huge=False)
        self.data = data = Shard.from_address(self._block.address)
        for name, (kind, size) in sizes.items():
            place += -place % _LINE_BYTES
            setattr(data, name, kind(self._block.address + place))
            place += size + _STAGGER_BYTES
        self._heap, self._stack = RadixHeap(1, budget), Column("Q", budget)
        self._heap.clear(has_integer_keys=True)
        data.number, data.heap, data.goal_cost = number, address_of(self._heap.data), MAX_COST
        for place in range(count + 1):
            data.bounds[place] = (place << 32) // count

    def reserve(self, entries: int) -> None:
        """Make room for so many more open entries."""
        room = 2 * (self._heap.data.size + entries) + _FIRST_ROOM
        self._heap.reserve(room)
        self._stack.reserve(room)
        self.data.stack = Words(self._stack.address)

    def differences(self) -> Sequence[int]:
        slots = ctypes.c_uint32 * (1 << DIFFERENCE_BITS)
        return [*filter(None, slots.from_address(self.data.differences.address)[:])]


class Shards:
    """They fill an empty table with costs, from the ranks of starts that are no goal states."""

    def __init__(
        self,
        table: CellTable,
        starts: Sequence[int],
        count: int,
        bucket_bits: int,
        max_cost: int,
        horizon: int,
        budget: Budget,
    ) -> None:
        self._table, self._run = table, kernel(run)
        self._memories = [
            _ShardMemory(number, count, table.words, budget) for number in range(count)
        ]
        self.each = [memory.data for memory in self._memories]
        self._addresses = array("Q", map(address_of, self.each))
        self._mail = Block(_LINE_BYTES + 8 * MAILBOX_WORDS * 2 * count**2, UNCOUNTED, huge=False)
        block_bits = max(
            (table.cells.rows // (count * _BLOCKS_A_SHARD)).bit_length(), _MIN_BLOCK_BITS
        )
        self._search = Search(
            table=address_of(table.data),
            shards=Words(self._addresses.buffer_info()[0]),
            shard_count=count,
            stop=Words(self._mail.address),
            mailboxes=Words(self._mail.address + _LINE_BYTES),
            bucket_bits=bucket_bits,
            block_bits=block_bits,
            expand=kernel(expand, index=table.index).address,
            max_cost=max_cost,
            least_offer=cell_for(horizon) << 32,
            yield_processor=yield_processor(),
        )
        first, distinct = self.each[0], dict.fromkeys(starts)
        self._memories[0].reserve(len(distinct))
        for place, rank in enumerate(distinct):
            table[rank], first.stack[place] = cell_for(0), cell_for(0) << 32 | rank
        first.size = first.reached = len(distinct)

    @property
    def settled_below(self) -> int:
        """Every state that costs less has its final cost."""
        return min(shard.bucket for shard in self.each) << self._search.bucket_bits

    def total(self, counter: str) -> int:
        """The sum of a field of `Shard`."""
        return sum(getattr(shard, counter) for shard in self.each)

    def run(self, fuel: int, threads: int, pool: Callable[[], WorkerPool]) -> int:
        """Expand about so many states, and give `RUNNING`, or else why they cannot go on."""
        search = self._search
        for shard in self.each:
            shard.fuel = fuel // len(self.each) + 1
        while True:
            unfinished = [shard.number for shard in self.each if shard.outcome != FINISHED]
            if not unfinished:
                return FINISHED
            # Once one has finished, the others have only to read their last mail.
            is_ending = len(unfinished) < len(self.each)
            search.threads, search.stop[0] = 1 if is_ending else min(threads, len(self.each)), 0
            if search.threads == 1:
                self._run(search, unfinished[0])
            else:
                tasks = [partial(self._run, search, thread) for thread in range(search.threads)]
                pool().run(tasks, partial(search.stop.__setitem__, 0, 1))
            for memory in self._memories:
                if memory.data.outcome == NEEDS_ROOM:
                    memory.reserve(memory.data.wanted)
                    memory.data.outcome = RUNNING
            outcome = max(shard.outcome for shard in self.each)
            if outcome > FINISHED or (not outcome and min(it.fuel for it in self.each) <= 0):
                return outcome

    def clear_ancestors(self, cost: int, room: int) -> int:
        """Zero the cells of the goals of this cost and of their possible ancestors, and count them.

        It gives 0, and leaves the table of no use, if they do not fit the room.
        """
        goals = {shard.goals[place] for shard in self.each for place in range(shard.goal_count)}
        return self._list_ancestors([it for it in goals if it >> 32 == cell_for(cost)], room, 0)

    def has_few_ancestors(self, room: int) -> bool:
        """Whether a few of the states being expanded have so few between them."""
        fullest = max(self.each, key=lambda shard: shard.size)
        places = range(0, fullest.size, fullest.size // _TRIED_STATES + 1)
        entries = [fullest.stack[place] for place in places]
        return not entries or self._list_ancestors(entries, room, CLOSED - 1) > 0

    def _list_ancestors(self, entries: list[int], room: int, kept_bits: int) -> int:
        differences = array("I", {it for memory in self._memories for it in memory.differences()})
        if len(differences) > MAX_DIFFERENCES:
            return 0
        self.each[0].outcome = RUNNING
        queue = Column("Q", UNCOUNTED, rows=len(entries) + room)
        queue.view[: len(entries)] = array("Q", entries)
        arguments = *differences.buffer_info(), queue.address, queue.rows, len(entries), kept_bits
        return kernel(backward_pass.list_ancestors)(
            self._search, self._table.cells.rows, *arguments
        )
