"""The part of the best-first kernel that chooses the next round from the open list.

With unit costs the open list is a queue, which is the registry itself: states are numbered in the
order in which they must be expanded. Otherwise it is a radix heap, and the entries with the least
f move from there to a stack.
"""

from fewest.runtime.lowlevel import Words, bits_to_float
from fewest.search.native.best_first import a_star, compact_kernel
from fewest.search.native.best_first.records import (
    A_STAR,
    BREADTH_FIRST,
    INFINITY,
    NEEDS_ROOM,
    Search,
    Variant,
)
from fewest.stores.radix_heap import (
    HeapData,
    floor_capacity,
    floor_value,
    has_floor_entries,
    pop_floor,
    raise_floor,
)
from fewest.stores.state_registry import RegistryData


def begin_round(search: Search, variant: Variant) -> None:
    """Follow a round that is all committed with the next, as `PythonBestFirst` does."""
    registry, progress = RegistryData.from_address(search.registry), search.progress
    progress.rounds += 1
    if variant.algorithm == BREADTH_FIRST:
        progress.end = registry.count
        if variant.has_bitmap and progress.committed < registry.count:
            search.layer_ends[progress.layers] = registry.count
            progress.layers += 1
        _set_f(search, progress.f + 1.0 if progress.committed < registry.count else INFINITY)
        return
    heap, stack, payload = HeapData.from_address(search.heap), search.stack, variant.payload
    while True:
        size = progress.stack_size
        if not size or has_floor_entries(heap):
            if not heap.size:
                _set_f(search, INFINITY)
                return
            raise_floor(heap, payload)
            if (wanted := size + floor_capacity(heap, payload)) > search.stack_room:
                progress.outcome, progress.wanted_stack = NEEDS_ROOM, wanted
                return
            size += pop_floor(heap, stack + size * payload, payload)
            if variant.algorithm == A_STAR and floor_value(heap) != progress.f:
                a_star.begin_f(search, size, payload)
            _set_f(search, floor_value(heap))
        while size and _is_stale(search, stack + (size - 1) * payload, variant):
            size -= 1
        first = a_star.round_start(search, size) if variant.algorithm == A_STAR else 0
        progress.stack_size = progress.committed = progress.taken = first
        progress.end = size
        if size:
            return


def _is_stale(search: Search, entry: Words, variant: Variant) -> bool:
    """Whether an entry's state has since been reached more cheaply."""
    if variant.cells:
        return compact_kernel.is_stale(search, entry[0], variant)
    cost = bits_to_float(entry[1]) if variant.algorithm == A_STAR else search.progress.f
    return RegistryData.from_address(search.registry).costs[entry[0]] != cost


def _set_f(search: Search, f: float) -> None:
    progress = search.progress
    if f != progress.f:
        progress.f, progress.is_new_f = f, 1
