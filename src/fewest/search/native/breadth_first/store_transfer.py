"""Move states between stores, and between a store and Python."""

import ctypes
import sys
from collections.abc import Callable, Iterator, Sequence

from fewest.compiler import Unsupported
from fewest.runtime.lowlevel import Words
from fewest.search.native.breadth_first.kernel import UNRANKED
from fewest.search.native.breadth_first.pipeline import BatchSource, Pipeline
from fewest.search.native.workers import WorkerPool
from fewest.stores.layer_store import MAX_READ, UNRANKABLE, LayerStore, Reader, Span, scratch_words
from fewest.stores.packed_states import read_states, state_buffer
from fewest.stores.queue import Queue


class Unranked(Exception):
    """A bitmap has no rank for at least one of `states`."""

    def __init__(self, states: Sequence[int]) -> None:
        self.states = states


class Copier:
    """Copies spans into stores whose states have `words` words, by way of `repack` if given."""

    def __init__(
        self,
        pool: WorkerPool,
        poll: Callable[[], None],
        words: int,
        repack: BatchSource | None = None,
    ) -> None:
        self._pipeline = Pipeline(pool, poll, words, repack)

    def copy(self, span: Span, sink: LayerStore | None) -> None:
        """The sink must have room. A queue gets the states in the order of the span."""
        pipeline = self._pipeline
        pipeline.begin(span, 1 if isinstance(sink, Queue) else None)
        if pipeline.run(sink, sys.maxsize) & UNRANKED:
            raise Unranked(pipeline.last_results())
        if pipeline.move_fallbacks:
            raise Unsupported(
                "some states could not be moved to a wider layout",
                "give all states the same form, with bounded sizes",
            )


def insert_states(store: LayerStore, states: Sequence[int]) -> list[int]:
    """Those that were new. The store must have room."""
    buffer = state_buffer(states, store.words)
    scratch = (ctypes.c_uint64 * scratch_words(len(states)))()
    address = ctypes.addressof(buffer)
    added = store.insert(
        store.shared, Words(address), len(states), Words(ctypes.addressof(scratch))
    )
    if added == UNRANKABLE:
        raise Unranked(states)
    return read_states(address, added, store.words)


def states_of(span: Span) -> Iterator[int]:
    """The packed states of a span."""
    store = span.store
    states = (ctypes.c_uint64 * (MAX_READ * store.words))()
    scratch = (ctypes.c_uint64 * scratch_words(MAX_READ))()
    buffers = Words(ctypes.addressof(states)), Words(ctypes.addressof(scratch))
    reader, read = Reader(span.start, span.stop, *buffers), store.read
    while reader.position < reader.stop:
        yield from read_states(ctypes.addressof(states), read(store.shared, reader), store.words)
