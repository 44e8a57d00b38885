"""What `distances` keeps of a layered search: the depth of each state, in the smaller store."""

from array import array
from collections.abc import Callable, Iterator
from itertools import chain, repeat
from typing import TYPE_CHECKING

from fewest.model.moves import State
from fewest.model.packed_mapping import NativeLookup
from fewest.search.native.breadth_first.closed_list import ClosedList
from fewest.search.native.breadth_first.depth_list import DepthList
from fewest.search.native.breadth_first.layers import Layers
from fewest.search.native.breadth_first.store_transfer import Copier
from fewest.search.native.packed_table import PackedTable
from fewest.search.native.workers import WorkerPool
from fewest.stores.bitmap import Bitmap
from fewest.stores.depth_array import DepthArray, depth_array_size
from fewest.stores.memory import Budget
from fewest.stores.queue import Queue

if TYPE_CHECKING:
    from fewest.search.native.packed_costs import PackedCosts

_LISTED_BYTES = 20
"""What a `DepthList` takes for a state of one word."""


class Depths(PackedTable):
    """Takes over the finished layers of a search. Its states come nearest first."""

    def __init__(
        self, closed: ClosedList, pool: WorkerPool, budget: Budget, poll: Callable[[], None]
    ) -> None:
        layers, seen, self.layout = closed.layers, closed.seen, closed.layout
        copier, self._count = Copier(pool, poll, self.layout.words), layers.finished
        layers.free_after(layers.depth)
        self.store: DepthArray | DepthList
        if (
            isinstance(seen, Bitmap)
            and depth_array_size(seen.index, len(layers.sizes)) <= _LISTED_BYTES * self._count
        ):
            self.store = DepthArray(seen.index, seen.tables, layers.sizes, budget)
            _fill(self.store, layers, copier)
        else:
            self.store = DepthList(
                _as_one_queue(layers, copier, budget), layers.sizes, budget, poll
            )

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[State]:
        return chain.from_iterable(map(self.layout.unpack_all, self.store.batches()))

    def costs(self) -> Iterator[int]:
        """The depths, in the order of the states."""
        return chain.from_iterable(map(repeat, range(len(self.store.sizes)), self.store.sizes))

    def _cost_at(self, packed: int) -> int | None:
        return self.store.depth_of(packed)

    def packed(self) -> "PackedCosts":
        """The states and their depths as plain columns."""
        from fewest.search.native.packed_costs import PackedCosts, require_codes

        require_codes(self.layout)
        depths = array("B" if len(self.store.sizes) <= 256 else "q")
        for depth, size in enumerate(self.store.sizes):
            depths += array(depths.typecode, [depth]) * size
        states = b"".join(map(self.layout.as_words, self.store.batches()))
        return PackedCosts(self.layout, states, depths, True)

    def lookup(self) -> NativeLookup:
        """The depths as compiled rules read them."""
        return NativeLookup(self.layout, *self.store.native_lookup(), False, True, self)


def _fill(depths: DepthArray, layers: Layers, copier: Copier) -> None:
    copier.copy(depths.filling_from_queue(layers.queue, layers.bounds), None)
    layers.queue.free()
    for depth, layer in layers.separate.items():
        if isinstance(layer, Bitmap):
            copier.copy(depths.filling_from_bitmap(layer, depth), None)
        else:
            bounds = array("q", [0] * (depth + 1) + [layers.sizes[depth]])
            copier.copy(depths.filling_from_queue(layer, bounds), None)
        layer.free()


def _as_one_queue(layers: Layers, copier: Copier, budget: Budget) -> Queue:
    if not layers.separate:
        return layers.queue
    queue, start = Queue(layers.queue.words, budget), 0
    for depth in (*layers.separate, len(layers.sizes)):
        stop = layers.bounds[depth]
        queue.reserve(stop - start)
        copier.copy(layers.queue.span(start, stop - start), queue)
        layers.queue.forget(start := stop)
        if depth in layers.separate:
            queue.reserve(layers.sizes[depth])
            copier.copy(layers[depth], queue)
            layers.separate[depth].free()
    layers.free()
    return queue
