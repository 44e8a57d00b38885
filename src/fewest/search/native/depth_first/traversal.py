"""One iteration on all threads: their stacks and tables, and the slices between two checks."""

import ctypes
import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from fewest.runtime.kernels import Kernel
from fewest.runtime.lowlevel import Struct, Words
from fewest.search.depth_first import Weights
from fewest.search.monitor import SearchMonitor
from fewest.search.native.depth_first.stack import (
    BEST_TICKET,
    END,
    FINISHED,
    HEADER,
    INFINITE,
    NEEDS_FALLBACK,
    NEEDS_ROOM,
    NEXT,
    NEXT_TICKET,
    NODES,
    PARENT,
    TICKET_NODES,
    Stack,
    Transpositions,
)
from fewest.search.native.workers import WorkerPool
from fewest.stores.memory import Block
from fewest.stores.packed_states import read_states, write_states

_MIN_PARALLEL_NODES = 1500
_SPLIT_NODES_A_THREAD = 2048
_MAX_UPPER_NODES = 50_000
_UPPER_BUCKETS = _MIN_BUCKETS = 1 << 13
_MAX_TABLE_BYTES = 1 << 30
_FIRST_FUEL, _SLICE_SECONDS = 1 << 17, 0.03


class Outcome(NamedTuple):
    """An `Iteration` whose states are packed."""

    states: list[int]
    cost: int
    next_f: float


class Worker:
    """A thread's stack, and the memory behind it."""

    def __init__(self, expander: Struct, words: int, monitor: SearchMonitor) -> None:
        self.expander, self._words, self._monitor = expander, words, monitor
        self.stack = (Stack * 2)()[0]  # with room after it, so that threads share no cache line
        self.stack.expander = ctypes.addressof(expander)
        self._blocks: dict[str, Block] = {}

    def begin(self, starts: Sequence[int]) -> None:
        """Put the starts on an empty stack."""
        stack = self.stack
        stack.wanted, stack.depth = len(starts), 0
        self.make_room()
        nodes = [start << 64 * HEADER for start in starts]
        write_states(stack.nodes.address, nodes, HEADER + self._words)
        ctypes.memset(stack.levels.address, 0, 24 * stack.max_depth)
        stack.top = stack.levels[END] = stack.levels[NODES] = len(starts)
        stack.chunk_end = stack.solution_nodes = stack.passed = stack.expanded = stack.generated = 0
        stack.next_f, stack.ticket = INFINITE, -1
        stack.lower.probes = stack.lower.hits = 0
        stack.iteration += 1

    def make_room(self) -> None:
        """Enlarge the stack for the nodes that are wanted, and for another level."""
        stack, node_bytes = self.stack, 8 * (HEADER + self._words)
        if stack.wanted > stack.capacity:
            stack.capacity = 2 * stack.wanted
            stack.nodes = self._grown("nodes", stack.capacity * node_bytes)
        if stack.depth + 3 >= stack.max_depth:
            stack.max_depth = 2 * stack.depth + 128
            stack.levels = self._grown("levels", 24 * stack.max_depth)
            stack.solution = self._grown("solution", stack.max_depth * node_bytes)

    def resize(self, table: Transpositions, name: str, buckets: int, bucket_bytes: int) -> None:
        """Give a transposition table so many empty buckets."""
        if buckets and buckets == table.buckets:  # far quicker than new pages
            ctypes.memset(table.entries.address, 0, buckets * bucket_bytes)
            return
        table.buckets = 0
        self._blocks.pop(name, None)
        if buckets:
            self._blocks[name] = Block(buckets * bucket_bytes, self._monitor)
            table.entries, table.buckets = Words(self._blocks[name].address), buckets

    def next_node(self) -> tuple[int, int]:
        """The cost and the state of the node that is to be expanded next."""
        stack, size = self.stack, HEADER + self._words
        (node,) = read_states((stack.nodes + stack.level()[NEXT] * size).address, 1, size)
        return node % (1 << 64), node >> 64 * HEADER

    def ends_with_free_moves(self, count: int) -> bool:
        """Whether so many of the last moves to the last node of the top level cost nothing."""
        stack, size = self.stack, HEADER + self._words
        if stack.depth < count:
            return False
        node = last = stack.level()[END] - 1
        for _ in range(count):
            node = stack.nodes[node * size + 1] & PARENT
        return stack.nodes[node * size] == stack.nodes[last * size]

    def solution(self) -> list[int]:
        """The nodes of the path found."""
        return read_states(
            self.stack.solution.address, self.stack.solution_nodes, HEADER + self._words
        )

    def _grown(self, name: str, size: int) -> Words:
        block = self._blocks.get(name)
        self._blocks[name] = block.grown(size) if block else Block(size, self._monitor)
        return Words(self._blocks[name].address)


class Traversal:
    """Runs the kernel `advance`. `new_expander` makes what one thread's `expand` needs."""

    def __init__(
        self,
        advance: Kernel,
        words: int,
        key_words: int,
        new_expander: Callable[[], Struct],
        weights: Weights,
        pool: WorkerPool,
        monitor: SearchMonitor,
    ) -> None:
        self._advance, self._words, self._new_expander = advance, words, new_expander
        self._weights, self._pool, self._monitor = weights, pool, monitor
        self._bucket_bytes = 2 * 8 * (2 + key_words)
        self.workers: list[Worker] = []
        self._tickets = (ctypes.c_uint64 * (2 * BEST_TICKET))()
        self._fuel = _FIRST_FUEL
        self._widths: list[int] = []
        """How many nodes the last iteration had at each depth."""
        self._probes = 0
        self.repeat_rate = 1.0
        """The share of nodes that were repeats, when last measured."""

    def iterate(
        self,
        starts: Sequence[int],
        threshold: int,
        *,
        finds_repeats: bool,
        on_pause: Callable[[], object],
        on_fallback: Callable[[Worker], object] = lambda _: None,
    ) -> Outcome:
        """The first path within a threshold. Either callback may raise, to end the iteration."""
        if not starts:
            return Outcome([], 0, math.inf)
        workers = self._prepare(starts, threshold, finds_repeats)
        monitor, running = self._monitor, workers
        expanded, generated = monitor.expanded, monitor.generated
        while running:
            fuel = min(self._fuel, max(1, (monitor.max_states - monitor.generated) // len(running)))
            started = monitor.seconds
            statuses = self._pool.run(
                [partial(self._advance, each.stack, fuel) for each in running]
            )
            self._pace(monitor.seconds - started, statuses)
            monitor.expanded = expanded + sum(each.stack.expanded for each in workers)
            monitor.states = monitor.generated = generated + sum(w.stack.generated for w in workers)
            for worker, status in zip(running, statuses, strict=True):
                if status == NEEDS_ROOM:
                    worker.make_room()
                elif status == NEEDS_FALLBACK:
                    on_fallback(worker)
            running = [w for w, status in zip(running, statuses, strict=True) if status != FINISHED]
            if running or not any(each.stack.solution_nodes for each in workers):
                monitor.check(monitor.states, monitor.bound)
            if running:
                on_pause()
        self._learn(workers)
        paths = [path for each in workers if (path := each.solution())]
        nodes = min(paths, key=_moves_of, default=[0])
        next_f = min(each.stack.next_f for each in workers)
        states = [node >> 64 * HEADER for node in nodes] if paths else []
        return Outcome(states, nodes[-1] % (1 << 64), math.inf if next_f == INFINITE else next_f)

    def _pace(self, seconds: float, statuses: list[int]) -> None:
        """Size slices by time, unless which path is found could hang on where they end."""
        if self._weights.estimate == 1 and not any(statuses):
            factor = min(2.0, _SLICE_SECONDS / max(seconds, 1e-6))
            self._fuel = max(1, int(self._fuel * factor))

    def _prepare(self, starts: Sequence[int], threshold: int, finds_repeats: bool) -> list[Worker]:
        split_depth = self._split_depth()
        threads = 1 if split_depth is None else self._pool.threads
        while len(self.workers) < threads:
            self.workers.append(Worker(self._new_expander(), self._words, self._monitor))
            if self._advance.address:  # which waits for LLVM, whose memory is not the search's
                self._monitor.discount_memory()
        self._tickets[NEXT_TICKET], self._tickets[BEST_TICKET] = 0, INFINITE
        for number, worker in enumerate(self.workers[:threads]):
            worker.begin(starts)
            stack = worker.stack
            stack.threshold, stack.tickets = threshold, Words(ctypes.addressof(self._tickets))
            stack.cost_weight, stack.estimate_weight = self._weights
            stack.split_depth = -1 if split_depth is None else split_depth
            buckets = _UPPER_BUCKETS * (finds_repeats and threads > 1)
            worker.resize(stack.upper, "upper", buckets, self._bucket_bytes)
            buckets = self._buckets(stack.lower, threads, threads - number) if finds_repeats else 0
            if buckets != stack.lower.buckets:
                worker.resize(stack.lower, "lower", buckets, self._bucket_bytes)
        return self.workers[:threads]

    def _split_depth(self) -> int | None:
        """The depth to share out: the first that is wide enough, or else the widest with few nodes
        above it. None if the iteration is not worth sharing."""
        threads, widths, total = self._pool.threads, self._widths, sum(self._widths)
        if threads == 1 or self._weights.estimate > 1 or total < _MIN_PARALLEL_NODES:
            return None
        most_above = min(_MAX_UPPER_NODES, total // 6)
        depths = range(bisect_right(list(accumulate(widths[:-1], initial=0)), most_above))
        enough = min(threads, 16) * _SPLIT_NODES_A_THREAD
        depth = max(depths, key=lambda each: min(widths[each], enough))
        return depth if widths[depth] >= min(enough, 2 * TICKET_NODES) else None

    def _buckets(self, table: Transpositions, threads: int, waiting: int) -> int:
        """Enough for an iteration some times as large as the last, in half the memory left."""
        size, now = self._bucket_bytes, table.buckets
        wanted = min(4 * self._probes, _MAX_TABLE_BYTES // size) // threads
        while wanted > 2 * now and not self._monitor.can_reserve(2 * waiting * wanted * size):
            wanted //= 2
        return max(wanted if wanted > 2 * now else now, _MIN_BUCKETS // self._words)

    def _learn(self, workers: list[Worker]) -> None:
        split_depth, widths = workers[0].stack.split_depth, list[int]()
        for worker in workers:
            levels = read_states(worker.stack.levels.address, 3 * worker.stack.max_depth, 1)
            own = levels[NODES::3]
            widths += [0] * (len(own) - len(widths))
            for depth, width in enumerate(own[: own.index(0)]):
                widths[depth] = width if depth <= split_depth else widths[depth] + width
        self._widths = widths
        if probes := sum(each.stack.lower.probes for each in workers):
            hits = sum(each.stack.lower.hits for each in workers)
            self._probes, self.repeat_rate = probes - hits, hits / probes


def _moves_of(nodes: list[int]) -> list[int]:
    """What orders paths: the start's place, and then each move."""
    links = [node >> 64 & (1 << 64) - 1 for node in nodes]
    return [links[1] & PARENT, *(link >> 32 for link in links[1:])]
