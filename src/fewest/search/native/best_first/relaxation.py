"""The part of the best-first kernel that only the leader runs: committing a slice."""

from fewest.runtime.lowlevel import Floats, float_to_bits, select
from fewest.search.best_first import NEAR_TIE
from fewest.search.explicit.runner import EXACT_BELOW
from fewest.search.native.best_first import a_star, compact_kernel
from fewest.search.native.best_first.records import (
    A_STAR,
    BREADTH_FIRST,
    INEXACT,
    INFINITY,
    INJECTED,
    MAX_SOURCES,
    NEEDS_PYTHON,
    NEEDS_ROOM,
    NOWHERE,
    PAUSED,
    Search,
    Slice,
    Variant,
)
from fewest.stores.cell_table import NARROW, RANK, cost_in
from fewest.stores.packed_states import copy_state
from fewest.stores.radix_heap import HeapData, key_of, push
from fewest.stores.state_registry import RegistryData, index_of

_INEXACT = float(EXACT_BELOW)
_USUAL_SUCCESSORS = 512
"""Enough in a slice to overlap their cache misses, and few enough to stay in the cache."""


def commit(search: Search, part: Slice, variant: Variant) -> None:
    """Relax the candidates of a slice, and move the search past its clean sources."""
    registry, progress = RegistryData.from_address(search.registry), search.progress
    if part.clean > 1 and registry.count + part.candidates > search.max_states:
        progress.width = part.clean >> 1  # so as to stop at the very state that passes the limit
        return discard_later_slices(search)
    if not _has_room(search, part.candidates, variant):
        progress.outcome, progress.wanted = NEEDS_ROOM, part.candidates
        return None
    if part.clean and not part.are_starts:
        progress.is_new_f, progress.has_worked = 0, 1
        progress.last_source = _source(part, 0, variant)
    if part.starts_with_goal and part.clean and not _is_stale(search, part, 0, variant):
        cost = part.f
        if variant.algorithm == A_STAR:
            cost = float(cost_in(part.entries[0] >> 32)) if variant.cells else part.source_costs[0]
        _note_meeting(search, part, _source(part, 0, variant), 0, cost, variant)
    if variant.cells:
        _relax_cells(search, part, variant)
    elif variant.algorithm == BREADTH_FIRST and not variant.records_edges:
        _enqueue(search, part, variant)
    else:
        _relax(search, part, variant)
    if part.clean and not part.are_starts:
        progress.generated += part.count
    if part.is_injected:
        progress.outcome = progress.outcome or part.outcome or INJECTED
        return None
    progress.expanded += part.clean
    progress.fuel -= part.clean + 1
    if part.clean == part.sources:
        progress.committed = part.last
        if part.count < _USUAL_SUCCESSORS:
            progress.width = min(2 * progress.width, MAX_SOURCES)
        elif part.count > 4 * _USUAL_SUCCESSORS:
            progress.width = (part.clean + 1) >> 1
        return None
    offset = part.clean if variant.algorithm == BREADTH_FIRST else part.offsets[part.clean]
    progress.committed, progress.width = part.first + offset, part.clean + 1
    discard_later_slices(search)
    if part.outcome == NEEDS_PYTHON:
        if _is_stale(search, part, part.clean, variant):
            return None
        progress.last_source = _source(part, part.clean, variant)
    progress.outcome = progress.outcome or part.outcome
    return None


def discard_later_slices(search: Search) -> None:
    """Hand out the round again from where it is committed."""
    progress = search.progress
    progress.taken = progress.committed
    progress.epoch += 1


def is_solved(search: Search, variant: Variant) -> bool:
    """As `BestFirstSearch.is_solved`, but it may be true sooner if all paths are wanted."""
    progress = search.progress
    reach = progress.f + search.opposite_f + (variant.algorithm == BREADTH_FIRST)
    return progress.has_incumbent != 0 and (
        progress.incumbent_cost < reach
        or (progress.incumbent_cost == reach and not search.finds_all)
    )


def _has_room(search: Search, count: int, variant: Variant) -> bool:
    progress, heap = search.progress, HeapData.from_address(search.heap)
    return (
        RegistryData.from_address(search.registry).count + count <= search.state_room
        and (variant.algorithm == BREADTH_FIRST or heap.size + count <= heap.room)
        and (not variant.records_edges or progress.edges + count <= search.edge_room)
        and (not search.finds_all or progress.goals + count < search.goal_room)
    )


def _source(part: Slice, source: int, variant: Variant) -> int:
    if variant.cells:
        return part.entries[source] & RANK
    return part.first + source if variant.algorithm == BREADTH_FIRST else part.numbers[source]


def _is_stale(search: Search, part: Slice, source: int, variant: Variant) -> bool:
    if variant.algorithm != A_STAR:
        return False
    if variant.cells:
        return compact_kernel.is_stale(search, part.entries[source], variant)
    return a_star.is_overtaken(search, part, source)


def _enqueue(search: Search, part: Slice, variant: Variant) -> None:
    """`_relax` for unit costs. A repeat is written too, past the end, to save a branch."""
    registry, words = RegistryData.from_address(search.registry), variant.words
    width, costs, parents = variant.identity_words, registry.costs, search.parents
    index = index_of(registry, width, variant.has_bitmap)
    count, cost, first = registry.count, part.f + 1.0, part.first
    children, owners, codes, meetings = part.children, part.owners, part.codes, part.meetings
    identities, are_starts = part.identities, part.are_starts != 0
    for candidate in range(part.candidates):
        child, owner = children[candidate], owners[candidate]
        code, identity = codes[child], identities + child * width
        number, place = index.find(code, identity)
        is_new = number < 0
        if variant.has_parents:
            parents[count] = select(are_starts, count, first + owner)
        if variant.key_words:
            copy_state(registry.states + count * words, part.successors + child * words, words)
        if not variant.has_bitmap:
            costs[count] = cost
            copy_state(index.identities + count * width, identity, width)
        index.add(code, place, select(is_new, count, number))
        count += is_new
        if meetings[candidate] != NOWHERE and is_new:
            _note_meeting(search, part, count - 1, meetings[candidate], cost, variant)
            if search.progress.outcome:
                part.clean, part.count = owner + 1, child + 1
                break
    registry.count = count


def _relax(search: Search, part: Slice, variant: Variant) -> None:
    registry, progress = RegistryData.from_address(search.registry), search.progress
    words, width = variant.words, variant.identity_words
    has_costs = variant.algorithm != BREADTH_FIRST
    index, costs, parents = index_of(registry, width), registry.costs, search.parents
    children, owners, codes, meetings = part.children, part.owners, part.codes, part.meetings
    identities, are_starts, count = part.identities, part.are_starts, registry.count
    cost, first, heap = part.f + 1.0, part.first, HeapData.from_address(search.heap)
    for candidate in range(part.candidates):
        child, owner = children[candidate], owners[candidate]
        if variant.algorithm == A_STAR and not are_starts:  # noqa: SIM102
            if _is_stale(search, part, owner, variant):
                continue
        source, identity = first + owner, identities + child * width
        if has_costs:
            source, cost = part.numbers[owner], part.costs[candidate]
        number, place = index.find(codes[child], identity)
        is_new = number < 0
        if is_new:
            number = count
        if variant.records_edges and not are_starts:  # noqa: SIM102
            if is_new or not search.finds_all or cost <= costs[number] * NEAR_TIE:
                _record_edge(search, part, source, number, child, variant)
        if not is_new and not (has_costs and cost < costs[number]):
            continue
        costs[number], parents[number] = cost, number if are_starts else source
        if variant.key_words:
            copy_state(registry.states + number * words, part.successors + child * words, words)
        if is_new:
            copy_state(index.identities + number * width, identity, width)
            index.add(codes[child], place, number)
            count += 1
        if has_costs and cost >= _INEXACT:
            progress.has_infinite = 1
            if cost < INFINITY:
                progress.outcome = INEXACT
                break
            continue
        if meetings[candidate] != NOWHERE:
            _note_meeting(search, part, number, meetings[candidate], cost, variant)
            if progress.outcome:
                part.clean, part.count = owner + 1, child + 1
                break
        if has_costs:
            f = cost
            if variant.algorithm == A_STAR:
                f += Floats(part.results.address)[candidate]
            if f < INFINITY:
                entry = push(heap, key_of(heap, f), variant.payload)
                entry[0] = number
                if variant.algorithm == A_STAR:
                    entry[1] = float_to_bits(cost)
    registry.count = count


def _relax_cells(search: Search, part: Slice, variant: Variant) -> None:
    if search.last_slice:
        compact_kernel.fetch_slice(part)
    if variant.cells == NARROW and not variant.keeps_costs and not part.is_injected:
        compact_kernel.close_sources(search, part)
    child = -1
    while (child := compact_kernel.relax(search, part, child + 1, variant)) < part.candidates:
        offer, owner = part.codes[child], part.owners[child]
        here = there = offer & RANK
        cost = cost_in(offer >> 32)
        if variant.meets:
            cost += cost_in(compact_kernel.opposite_cell(search, there))
        elif not part.are_starts:
            there = _source(part, owner, variant)
        _note_meeting(search, part, here, there, float(cost), variant)
        if search.progress.outcome:
            part.clean, part.count = owner + 1, child + 1
            break


def _record_edge(
    search: Search, part: Slice, source: int, target: int, child: int, variant: Variant
) -> None:
    edge = search.progress.edges
    search.progress.edges = edge + 1
    search.edge_sources[edge], search.edge_targets[edge] = source, target
    if variant.algorithm != BREADTH_FIRST:
        search.edge_costs[edge] = part.edge_costs[child]


def _note_meeting(
    search: Search, part: Slice, here: int, there: int, cost: float, variant: Variant
) -> None:
    """Note a goal, or a state that both sides have reached. Pause if that solves the search."""
    progress = search.progress
    if search.opposite and not variant.cells:
        cost += RegistryData.from_address(search.opposite).costs[there]
    if variant.records_edges and search.finds_all and part.test:
        search.goals[progress.goals] = here
        progress.goals += 1
    if cost < INFINITY and (not progress.has_incumbent or cost < progress.incumbent_cost):
        progress.has_incumbent, progress.incumbent_cost = 1, cost
        progress.here, progress.there = here, there
        if not part.are_starts and not search.finds_all and is_solved(search, variant):
            progress.outcome = PAUSED
