"""The memory that one side of a best-first search needs only while it runs."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any

from fewest.runtime import kernel
from fewest.runtime.lowlevel import Bytes, Floats, HalfWords, Words, address_of
from fewest.search.native.best_first.fallback import Successor
from fewest.search.native.best_first.kernel import MAX_SLICES, OFFERED, SIGNALS, STOP, run
from fewest.search.native.best_first.records import (
    A_STAR,
    BREADTH_FIRST,
    MAX_SOURCES,
    RULES,
    RUNNING,
    SPARE_OWNERS,
    Progress,
    Search,
    Slice,
    Variant,
)
from fewest.search.native.workers import WorkerPool, yield_processor
from fewest.states.batch import MAX_RESULTS, Batch
from fewest.stores.column import Column
from fewest.stores.memory import UNCOUNTED, Block
from fewest.stores.radix_heap import RadixHeap
from fewest.stores.recycling import Account

MAX_INJECTED = 1024
"""The most successors that CPython hands the kernel at a time."""

_FIRST_ROOM = 1024
_SLICES_A_THREAD = 4
_RUN = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64)
_NO_PROGRESS = Progress(width=MAX_SOURCES // 8)


class SliceBuffers:
    """A `Slice` and its memory, which is mostly untouched and so counts against no limit."""

    def __init__(self, words: int, key_words: int) -> None:
        self._words, self._key_words = words, key_words
        sources, successors = MAX_SOURCES, MAX_RESULTS + SPARE_OWNERS
        fields: dict[str, tuple[Any, int]] = {
            "numbers": (HalfWords, sources),
            "entries": (Words, sources),
            "offsets": (HalfWords, sources),
            "source_costs": (Floats, sources),
            "source_states": (Words, sources * words),
            "verdicts": (Floats, MAX_INJECTED),
            "edge_costs": (Floats, MAX_INJECTED),
            "successors": (Words, MAX_INJECTED * words),
            "keys": (Words, successors * key_words),
            "codes": (Words, successors),
            "children": (HalfWords, successors),
            "owners": (Bytes, successors),
            "costs": (Floats, successors),
            "results": (Words, successors),
            "meetings": (HalfWords, successors),
            "gathered": (Words, successors * words),
        }
        # The odd padding keeps the arrays from sharing the same sets of the cache.
        sizes = [
            count * ctypes.sizeof(kind.item) // 64 * 64 + 320 for kind, count in fields.values()
        ]
        self._block = Block(sum(sizes), UNCOUNTED, huge=False)
        self.data = data = Slice()
        self.address, address = address_of(data), self._block.address
        self.views: dict[str, Any] = {}
        for (name, (kind, count)), size in zip(fields.items(), sizes, strict=True):
            setattr(data, name, kind(address))
            items = (kind.item * count).from_address(address)
            self.views[name] = memoryview(items).cast("B").cast(_FORMATS[kind])
            address += size
        self._inbox = Words(data.successors.value), Floats(data.edge_costs.value)

    def load(self, successors: Sequence[Successor], states: list[int], keys: list[int]) -> None:
        """Make the slice hold some successors of one source, packed as these states and keys."""
        data, views = self.data, self.views
        data.successors, data.edge_costs = self._inbox
        data.identities = data.keys if keys else self._inbox[0]
        _write(views["successors"], states, self._words)
        _write(views["keys"], keys, self._key_words)
        edge_costs, verdicts = views["edge_costs"], views["verdicts"]
        for child, (_, _, cost, verdict) in enumerate(successors):
            edge_costs[child], verdicts[child] = cost, verdict
        data.count, data.sources = len(successors), 1


def _write(view: Any, states: list[int], words: int) -> None:
    for place, state in enumerate(states):
        if words == 1:
            view[place] = state
        else:
            data = memoryview(state.to_bytes(8 * words, "little")).cast("Q")
            view[place * words : (place + 1) * words] = data


_FORMATS: dict[Any, Any] = {Bytes: "B", HalfWords: "I", Words: "Q", Floats: "d"}


class Workspace:
    """A `Search` with its open list, its parents, and a ring of slices."""

    is_reusable = True
    """False while its memory is being replaced, and so after that was interrupted."""

    def __init__(self, variant: Variant) -> None:
        self.account = account = Account()
        self.search = search = Search(threads=1)
        self.progress, self.address = search.progress, address_of(search)
        self.parents = Column("I", account)
        self._signals = (ctypes.c_uint64 * SIGNALS)()
        self._ring = (ctypes.c_uint64 * MAX_SLICES)()
        search.slices = Words(ctypes.addressof(self._ring))
        self._contexts = (ctypes.c_uint64 * (RULES * MAX_SLICES))()
        search.contexts = Words(ctypes.addressof(self._contexts))
        search.signals = Words(ctypes.addressof(self._signals))
        self.heap: RadixHeap | None = None
        if variant.algorithm != BREADTH_FIRST:
            # A* sorts in a second half.
            self._stack = Column(
                "Q", account, variant.payload * (1 + (variant.algorithm == A_STAR))
            )
            self.heap = RadixHeap(variant.payload, account)
            search.heap = address_of(self.heap.data)
        self.adopt(variant)

    def adopt(self, variant: Variant) -> None:
        """Take up states and keys of other sizes."""
        self.is_reusable = False
        self.variant, self._kernel = variant, kernel(run, variant=variant)
        self.slices = [SliceBuffers(variant.words, variant.key_words)]
        self._ring[0] = self.slices[0].address
        vars(self).pop("_entry", None)
        self.is_reusable = True

    @functools.cached_property
    def _entry(self) -> Callable[[int, int], int]:
        return _RUN(self._kernel.address)

    def run_alone(self) -> int:
        """The outcome of the kernel on this thread, with only the first slice."""
        entry, signals = self._entry, self._signals
        self.search.last_slice, self.is_reusable = 0, False
        signals[STOP] = 0
        signals[OFFERED] += self.slices[0].data.is_injected
        outcome = entry(self.address, 0)
        self.is_reusable = True
        return outcome

    def run_shared(self, pool: WorkerPool) -> int:
        """The outcome of the kernel on the threads that `share` was told of."""
        threads = range(self.search.threads)
        tasks = [functools.partial(self._entry, self.address, thread) for thread in threads]
        self._signals[STOP] = 0
        return pool.run(tasks, functools.partial(self._signals.__setitem__, STOP, 1))[0]

    def bind(self, place: int, batches: Sequence[Batch | None]) -> None:
        """Give a slice a batch for each of the `RULES`, and that place's thread their contexts."""
        part = self.slices[place].data
        addresses = [0 if batch is None else address_of(batch) for batch in batches]
        part.moves, part.key, part.heuristic, part.test = addresses
        part.outcome, is_compact = RUNNING, self.variant.cells
        for rule, batch in enumerate(batches):
            context = 0 if batch is None else batch.context
            self._contexts[RULES * place + rule] = addresses[rule] if is_compact else context

    def clear(self) -> None:
        """Be ready for a new search."""
        self.search.progress = _NO_PROGRESS
        if self.heap is not None:
            self.heap.clear(has_integer_keys=True)

    def reserve(self, states: int, opened: int) -> None:
        """Make room for so many states in all, so many more open ones, and the stack wanted."""
        search, heap, self.is_reusable = self.search, self.heap, False
        self.parents.reserve(states)
        search.parents, search.state_room = HalfWords(self.parents.address), states
        if heap is not None:
            if heap.data.size + opened >= heap.data.room:
                heap.reserve(2 * (heap.data.size + opened) + _FIRST_ROOM)
            if self.progress.wanted_stack >= search.stack_room:
                self._stack.reserve(2 * self.progress.wanted_stack + _FIRST_ROOM)
                search.stack, search.stack_room = Words(self._stack.address), self._stack.rows
        self.is_reusable = True

    def allow_fractions(self) -> None:
        """Let the open list take costs that are not integers."""
        if self.heap is None or not self.heap.data.has_integer_keys:
            return
        if not self.heap.data.size and not self.heap.data.floor:
            self.heap.data.has_integer_keys = 0
            return
        self.is_reusable = False
        self.heap = self.heap.with_float_keys()
        self.search.heap, self.is_reusable = address_of(self.heap.data), True

    def share(self, threads: int) -> None:
        """Be ready for a run on so many threads."""
        size = min(1 << (_SLICES_A_THREAD * threads - 1).bit_length(), MAX_SLICES)
        for place in range(len(self.slices), size):
            buffers = SliceBuffers(self.variant.words, self.variant.key_words)
            self._ring[place] = buffers.address
            self.slices.append(buffers)
        search = self.search
        search.threads, search.last_slice = threads, size - 1
        search.yield_processor = yield_processor()
