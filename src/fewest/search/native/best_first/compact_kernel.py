"""The steps of the best-first kernel that work on a cell table.

A rank stands for a number. The leader sees only ranks and cells: whoever expands a slice turns its
ranks into states, and its successors into offers (see `stores/cell_table.py`). An open entry is
the offer that opened the state or, with narrow cells, its rank below its parent's. With a key,
ranks are those of keys, and the state follows.

The loops that first read cells gather their verdicts as the bits of a word. With no branch and no
store in them, many cache misses overlap.
"""

from fewest.runtime.lowlevel import Floats, HalfWords, Words, call, prefetch, select, trailing_zeros
from fewest.search.native.best_first.records import (
    A_STAR,
    INEXACT,
    INFINITY,
    RUNNING,
    UNRANKED,
    Search,
    Slice,
    Variant,
)
from fewest.stores.cell_table import (
    CLOSED,
    GOAL,
    MAX_COST,
    NARROW,
    RANK,
    TIE,
    WIDE,
    CellTableData,
    cell_for,
    cost_in,
)
from fewest.stores.packed_states import copy_state
from fewest.stores.radix_heap import HeapData, key_of, push


def _cells(registry: int) -> HalfWords:
    return HalfWords(CellTableData.from_address(registry).registry.slots.address)


def is_stale(search: Search, entry: int, variant: Variant) -> bool:
    """Whether the state of an entry at the current f has since been reached more cheaply."""
    own = entry >> 32 if variant.algorithm == A_STAR else cell_for(int(search.progress.f))
    return _cells(search.registry)[(entry & RANK) * variant.cells] > own | GOAL


def gather_sources(search: Search, part: Slice, variant: Variant) -> None:
    """Take the entries of a slice that are not stale."""
    size, words = variant.payload, variant.words
    cells, entries, sources = (
        _cells(search.registry),
        search.stack + part.first * size,
        part.entries,
    )
    offsets, current, count = part.offsets, cell_for(int(part.f)), 0
    for first in range(0, part.sources, 64):
        kept = 0
        for offset in range(min(first + 64, part.sources) - 1, first - 1, -1):
            entry = entries[offset * size]
            own = entry >> 32 if variant.algorithm == A_STAR else current
            kept += kept + (cells[(entry & RANK) * variant.cells] <= own | GOAL)
        while kept:
            offset, kept = first + trailing_zeros(kept), kept & kept - 1
            sources[count], offsets[count] = entries[offset * size], offset
            if variant.key_words:
                copy_state(part.source_states + count * words, entries + (offset * size + 1), words)
            count += 1
    part.sources = count


def unrank_sources(search: Search, part: Slice) -> None:
    """Make the states of the sources."""
    table = CellTableData.from_address(search.registry)
    call(table.unrank_all, table.registry.tables, part.entries, part.sources, part.source_states)


def make_offers(search: Search, part: Slice, variant: Variant) -> int:
    """Put an offer for each successor in `codes`. Gives `RUNNING`, or what is in the way."""
    table, count, offers = CellTableData.from_address(search.registry), part.count, part.codes
    steps = part.edge_costs.address if search.is_weighted or part.is_injected else 0
    spent = 0 if variant.algorithm == A_STAR else int(part.f)
    arguments = table.registry.tables, part.identities, steps, count, spent
    faults = call(table.make_offers, *arguments, offers)
    if faults & 1 or variant.key_words:
        for word in range(count * variant.words):  # this thread's batch will soon be used again
            part.gathered[word] = part.successors[word]
    if faults & 1:
        part.identities = part.keys if variant.key_words else part.gathered
        return UNRANKED
    if variant.algorithm == A_STAR:
        entries, owners, excess = part.entries, part.owners, 0
        for child in range(count):
            offer = offers[child] + (entries[owners[child]] & ~RANK) - (cell_for(0) << 32)
            offers[child], excess = offer, excess | offer - (1 << 32)
        faults |= excess < 0
    if variant.keeps_costs and search.horizon < MAX_COST:
        least = cell_for(int(search.horizon))
        for child in range(count):  # no cell is worse than 0
            offers[child] &= select(offers[child] >> 32 < least, RANK, -1)
    part.candidates = 0 if faults else count
    return INEXACT if faults else RUNNING


def fetch_slice(part: Slice) -> None:
    """Start taking from another core the first offers, and the entries, which are soon replaced."""
    for line in range(16):
        prefetch(part.codes + 8 * line)
    prefetch(part.owners)
    for source in range(0, part.sources, 8):
        prefetch(part.entries + source, for_writing=True)


def close_sources(search: Search, part: Slice) -> None:
    """Give the narrow cells of the clean sources their parents."""
    cells, entries = _cells(search.registry), part.entries
    for source in range(part.clean):
        cells[entries[source] & RANK] = CLOSED | entries[source] >> 32


def opposite_cell(search: Search, rank: int) -> int:
    """A state's cell on the other side of a search from both ends."""
    return _cells(search.opposite)[rank * WIDE]


def relax(search: Search, part: Slice, first: int, variant: Variant) -> int:
    """Take up offers from `first` until one improves a goal, or a state that the opposite side has
    reached. Gives its place, or else their number."""
    registry = CellTableData.from_address(search.registry).registry
    cells, heap = _cells(search.registry), HeapData.from_address(search.heap)
    offers, owners, entries, end = part.codes, part.owners, part.entries, part.candidates
    count, met, kept, following = registry.count, end, 0, first
    while kept or following < met:
        if not kept:
            first, following = following, min(following + 64, end)
            kept = _better_offers(cells, offers + first, following - first, variant)
            prefetch(owners + following)
            continue
        child, kept = first + trailing_zeros(kept), kept & kept - 1
        offer, source = offers[child], entries[owners[child]]
        rank, cell = offer & RANK, offer >> 32
        old = cells[rank * variant.cells]
        if cell <= old:
            if variant.records_edges and cell == old & ~GOAL and not part.are_starts:
                _add_tie(search, cells + (rank * WIDE + 1), source & RANK)
            continue
        if variant.algorithm == A_STAR and is_stale(search, source, variant):
            continue  # an earlier state of the round has overtaken it
        count += old <= GOAL
        cells[rank * variant.cells] = cell | old & GOAL
        parent = rank if part.are_starts else source & RANK
        if variant.cells == NARROW:
            offer = rank | parent << 32
        else:
            cells[rank * WIDE + 1] = parent
        if variant.algorithm != A_STAR:
            entry = push(heap, cost_in(cell), variant.payload)
            entry[0] = offer
            if variant.key_words:
                copy_state(entry + 1, part.gathered + child * variant.words, variant.words)
        elif (f := float(cost_in(cell)) + Floats(part.results.address)[child]) < INFINITY:
            push(heap, key_of(heap, f), 1)[0] = offer
        if old & GOAL or (variant.meets and opposite_cell(search, rank)):
            met, following, kept = child, child, 0
    registry.count = count
    return met


def _add_tie(search: Search, parents: HalfWords, source: int) -> None:
    """Put one more parent at the head of a state's list."""
    tie = search.progress.edges
    search.progress.edges = tie + 1
    search.edge_sources[tie], search.edge_targets[tie] = source, parents[0]
    parents[0] = TIE | tie


def _better_offers(cells: HalfWords, offers: Words, count: int, variant: Variant) -> int:
    """A bit for each of up to 64 offers that beats its cell. It starts loading the next 64."""
    kept = 0
    for line in range(8):
        prefetch(offers + (128 + 8 * line))
    for child in range(count - 1, -1, -1):
        prefetch(cells + (offers[child + 64] & RANK) * variant.cells)
        cell = (offers[child] >> 32) + 2 * variant.records_edges  # so that ties count too
        kept += kept + (cell > cells[(offers[child] & RANK) * variant.cells])
    return kept
