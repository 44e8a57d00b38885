"""Pattern databases (Culberson and Schaeffer 1998): a byte for each placement of some pieces,
which is no more than the cost of bringing those pieces to a goal, or `UNSEEN` at a dead end.
"""

import ctypes
import heapq
from array import array
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, Protocol

from fewest.heuristics.abstraction import Abstraction
from fewest.heuristics.ranking import COST_SHIFT, ILLEGAL, SHARE_SHIFT, rank_of
from fewest.heuristics.table_kernel import (
    CHUNK_WORDS,
    OPEN,
    UNSEEN,
    Counts,
    Level,
    add_predecessors,
    expand_level,
)
from fewest.runtime import kernel
from fewest.runtime.lowlevel import Bytes, Words
from fewest.stores.memory import UNCOUNTED, Block

MAX_ENTRY = 126
MOVES_AN_ENTRY = 3
"""A table that is not added to others stops at about so many moves for each entry, since the low
entries do nearly all the pruning."""

_FUEL = 1 << 21
_SLICE, _CACHED_SLICE = 64 << 20, 64 << 10


class Workers(Protocol):
    """The threads to build on."""

    threads: int

    def run(self, tasks: Sequence[Callable[[], Any]]) -> list[Any]: ...


class PatternDatabase:
    """A table in native memory. Whoever holds it counts its size against the memory limit."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._block = Block(size + 16, UNCOUNTED)
        self.address = self._block.address

    def entries(self) -> memoryview:
        """The bytes, for as long as this object lives."""
        return memoryview((ctypes.c_uint8 * self.size).from_address(self.address)).cast("B")


def start_compiling() -> None:
    """Have LLVM begin on the kernels that every puzzle's first tables need."""
    kernel(add_predecessors, unrolled=0)
    kernel(expand_level)


def build(
    abstraction: Abstraction, workers: Workers, check: Callable[[], object]
) -> PatternDatabase:
    """Fill a table on all threads. `check` is called often, and may raise."""
    table, size = PatternDatabase(abstraction.size), abstraction.size
    for done in range(0, size, _SLICE):
        check()
        ctypes.memset(table.address + done, UNSEEN, min(size - done, _SLICE))
    level = _level_of(abstraction, table)
    for rank in abstraction.goal_ranks:
        level.table[rank] = OPEN
    least, greatest = abstraction.cost_range
    threads = min(workers.threads, 1 + level.words // (8 * CHUNK_WORDS))
    counts = [(Counts * 4)()[0] for _ in range(threads)]  # apart, so that they share no cache line
    waiting = len(abstraction.goal_ranks)
    while waiting:
        _expand(level, counts, workers, check)
        expanded, generated = (sum(getattr(each, name) for each in counts) for name in _WORK)
        waiting = len(abstraction.goal_ranks) + sum(each.opened for each in counts) - expanded
        level.cost += 1
        is_enough = least and generated * (1 + waiting / expanded) > MOVES_AN_ENTRY * size
        if waiting and (is_enough or level.cost + greatest > MAX_ENTRY):
            _close(table, level.cost + least, check)
            break
    return table


def _close(table: PatternDatabase, floor: int, check: Callable[[], object]) -> None:
    """End a search early: no entry that is open or unseen is left above `floor`."""
    closed = bytes(entry if entry < OPEN else min(entry - OPEN, floor) for entry in range(256))
    entries = table.entries()
    for done in range(0, table.size, _CACHED_SLICE):
        if done % _SLICE == 0:
            check()
        part = entries[done : done + _CACHED_SLICE]
        part[:] = part.tobytes().translate(closed)


_WORK = ("expanded", "generated")


def _expand(
    level: Level, counts: list[Counts], workers: Workers, check: Callable[[], object]
) -> None:
    """Expand all entries of one cost, including those that free moves add meanwhile."""
    tasks = [partial(kernel(expand_level), level, each, _FUEL) for each in counts]
    while True:
        level.next_word[0] = 0
        for each in counts:
            each.left_behind = 0
        while not any(workers.run(tasks)):
            check()
        check()
        if not any(each.left_behind for each in counts):
            return


def _level_of(abstraction: Abstraction, table: PatternDatabase) -> Level:
    ranking, stride = abstraction.ranking, abstraction.stride
    shared = abstraction.pattern.shared
    pivot = ranking.pieces.index(shared[0]) if shared else 0
    moves = [array("Q", each) for each in abstraction.back_moves]
    by_code = [
        [move.buffer_info()[0] for move in moves if move[pivot * stride + code] != ILLEGAL]
        for code in range(stride)
    ]
    firsts = array("Q", accumulate(map(len, by_code), initial=0))
    addresses = array("Q", [address for each in by_code for address in each])
    cursor, data = array("Q", [0]), ranking.data()
    level = Level(data, Bytes(table.address), -(-table.size // 8), stride=stride, pivot=pivot)
    level.first_move, level.moves, level.next_word = (
        Words(each.buffer_info()[0]) for each in (firsts, addresses, cursor)
    )
    level.predecessors = kernel(add_predecessors, unrolled=ranking.unrolled).address
    level.keeps_alive = moves, firsts, addresses, cursor, data
    return level


def build_in_python(abstraction: Abstraction, check: Callable[[], object]) -> PatternDatabase:
    """The same costs without a kernel, and all exact up to `MAX_ENTRY`."""
    ranking, stride = abstraction.ranking, abstraction.stride
    shape, codes, terms = ranking.shape(), ranking.codes(), ranking.terms()
    cost_bits = (1 << SHARE_SHIFT) - (1 << COST_SHIFT)
    offsets = [
        {term: slot * stride + codes[slot][point] for point, term in each.items()}
        for slot, each in enumerate(terms)
    ]
    costs = bytearray([UNSEEN]) * ranking.size
    queue = [
        (0, list(map(dict.__getitem__, terms, points))) for points in abstraction.goal_points()
    ]
    while queue:
        cost, placement = heapq.heappop(queue)
        if costs[rank := rank_of(shape, placement)] == UNSEEN:
            costs[rank] = min(cost, MAX_ENTRY)
            check()
            at = list(map(dict.__getitem__, offsets, placement))
            for move in abstraction.back_moves:
                if ILLEGAL not in (found := [move[each] for each in at]):
                    charge = sum(term & cost_bits for term in found) >> COST_SHIFT
                    heapq.heappush(queue, (cost + charge, [term & ~cost_bits for term in found]))
    table = PatternDatabase(ranking.size)
    table.entries()[:] = costs
    return table
