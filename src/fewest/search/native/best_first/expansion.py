"""The part of the best-first kernel that threads run at the same time: expanding a slice.

It only reads the registry. The leader may be lowering costs there meanwhile, so a candidate
may yet prove useless; but a successor that is dropped here could never have been of use.
"""

from fewest.runtime.lowlevel import Floats, Words, prefetch, select, trailing_zeros
from fewest.search.best_first import NEAR_TIE
from fewest.search.native.best_first import compact_kernel
from fewest.search.native.best_first.records import (
    A_STAR,
    BREADTH_FIRST,
    NEEDS_PYTHON,
    NOWHERE,
    RUNNING,
    SPARE_OWNERS,
    UNRANKED,
    Search,
    Slice,
    Variant,
)
from fewest.states.batch import MAX_STATES, Batch
from fewest.stores.packed_states import copy_state, precedes, same_state
from fewest.stores.state_registry import Index, RegistryData, encode, index_of

_EACH_BYTE = 0x0101_0101_0101_0101
_CACHED_STATES = 1 << 14
"""A registry of fewer states gains nothing from prefetching."""


def gather_sources(search: Search, part: Slice, variant: Variant) -> None:
    """Copy out the states of the entries taken, except those since reached more cheaply."""
    registry, words = RegistryData.from_address(search.registry), variant.words
    costs, states, numbers = registry.costs, registry.states, part.numbers
    offsets, source_costs, source_states = part.offsets, part.source_costs, part.source_states
    count = 0
    for offset in range(part.sources):
        number = numbers[offset]
        cost = source_costs[offset] if variant.algorithm == A_STAR else part.f
        numbers[count], offsets[count], source_costs[count] = number, offset, cost
        copy_state(source_states + count * words, states + number * words, words)
        count += costs[number] == cost
    part.sources = count


def expand(search: Search, part: Slice, variant: Variant) -> None:
    """Turn the sources of a slice into candidates."""
    part.clean, part.outcome, part.starts_with_goal, part.candidates = part.sources, RUNNING, 0, 0
    if not part.is_injected:
        if variant.cells and not variant.key_words:
            compact_kernel.unrank_sources(search, part)
        if variant.algorithm != BREADTH_FIRST and part.test:
            _test_sources(search, part, variant)
        _generate(search, part, variant)
    _find_owners(part)
    if (obstacle := _encode(search, part, variant)) != RUNNING:
        part.clean, part.outcome = 0, obstacle
        return
    if variant.cells:
        if variant.algorithm == A_STAR:
            _judge_candidates(part, variant)
        return
    _filter(search, part, variant)
    if variant.algorithm == A_STAR or (variant.algorithm == BREADTH_FIRST and part.test):
        _judge_candidates(part, variant)
    _find_meetings(search, part, variant)


def _encode(search: Search, part: Slice, variant: Variant) -> int:
    """Give each successor its code. Gives `RUNNING`, or what is in the way."""
    if variant.cells:
        return compact_kernel.make_offers(search, part, variant)
    registry, width = RegistryData.from_address(search.registry), variant.identity_words
    return RUNNING if encode(registry, part.identities, part.count, part.codes, width) else UNRANKED


def _find_owners(part: Slice) -> None:
    """Note the source of each successor. Writing a few too many saves most of the branches."""
    owners, ends, child = part.owners, Batch.from_address(part.moves).ends, 0
    is_injected, count = part.is_injected, part.count
    for source in range(part.clean if count else 0):
        end = count if is_injected else ends[source]
        while True:
            Words((owners + child).address)[0] = source * _EACH_BYTE
            if (child := child + SPARE_OWNERS) >= end:
                break
        child = end


def _apply(rule: int, states: Words, count: int, words: int, results: Words, width: int) -> int:
    """Run a rule that has one result a state; say how many came before the first fallback.

    A result has `width` words, or if that is 0, it is a number.
    """
    batch, done = Batch.from_address(rule), 0
    while done < count:
        batch.states, batch.count = states + done * words, min(count - done, MAX_STATES)
        own_results, own_costs, place = batch.results, batch.costs, results + done * (width or 1)
        if width:
            batch.results = place
        else:
            batch.costs = Floats(place.address)
        some = batch.run()
        batch.results, batch.costs = own_results, own_costs
        if batch.fallback_count:
            return done + batch.fallbacks[0]
        done += some
    return count


def _test_sources(search: Search, part: Slice, variant: Variant) -> None:
    """With costs or estimates, a goal counts when it is expanded. It must begin a slice."""
    results = part.results
    tested = _apply(part.test, part.source_states, part.sources, variant.words, results, 1)
    if tested < part.sources:
        part.clean, part.outcome = tested, NEEDS_PYTHON
    part.starts_with_goal = tested > 0 and results[0] != 0
    for source in range(1, tested):
        if results[source]:
            part.clean, part.outcome = source, RUNNING
            break
    if part.starts_with_goal and not search.finds_all:
        part.clean, part.outcome = 1, RUNNING


def _generate(search: Search, part: Slice, variant: Variant) -> None:
    """Run the moves, and then the key on what they give."""
    batch, words = Batch.from_address(part.moves), variant.words
    part.count = 0
    if not part.clean or (part.starts_with_goal and not search.finds_all):
        return
    batch.states, batch.count = part.source_states, part.clean
    if variant.algorithm == BREADTH_FIRST:
        batch.states = RegistryData.from_address(search.registry).states + part.first * words
    done, ends = batch.run(), batch.ends
    if batch.fallback_count:
        part.clean, part.outcome = batch.fallbacks[0], NEEDS_PYTHON
    elif done < part.clean:
        part.clean, part.outcome = done, RUNNING
    part.successors, part.identities, part.edge_costs = batch.results, batch.results, batch.costs
    part.count = ends[part.clean - 1] if part.clean else 0
    if variant.key_words:
        part.identities = part.keys
        keyed = _apply(part.key, part.successors, part.count, words, part.keys, variant.key_words)
        while part.count > keyed:
            part.clean, part.outcome = part.clean - 1, NEEDS_PYTHON
            part.count = ends[part.clean - 1] if part.clean else 0


def _filter(search: Search, part: Slice, variant: Variant) -> None:
    """List as candidates the successors that are new or cheaper, or whose edges are wanted."""
    registry, width = RegistryData.from_address(search.registry), variant.identity_words
    index, known_costs = index_of(registry, width, variant.has_bitmap), registry.costs
    count, codes, identities = part.count, part.codes, part.identities
    has_costs = variant.algorithm != BREADTH_FIRST
    if registry.count > _CACHED_STATES and not variant.has_bitmap:
        for child in range(count):
            index.prefetch(codes[child])
        if has_costs or variant.records_edges or not index.is_ranked:
            for child in range(count):
                likely = max(index.guess(codes[child]), 0)
                prefetch(index.identities + select(index.is_ranked, 0, likely * width))
                if has_costs or variant.records_edges:
                    prefetch(known_costs + likely)

    children, owners, costs = part.children, part.owners, part.costs
    source_costs, edge_costs, horizon = part.source_costs, part.edge_costs, search.horizon
    is_weighted, keeps_all = search.is_weighted or part.is_injected, not search.finds_all
    kept, cost = 0, part.f + 1.0
    if not has_costs and not variant.records_edges:
        part.candidates = _keep_new(index, part, width) if cost <= horizon else 0
        return
    for child in range(count):
        owner = owners[child]
        number = index.find(codes[child], identities + child * width)[0]
        is_useful = number < 0
        if has_costs:
            cost = source_costs[owner] + (edge_costs[child] if is_weighted else 1.0)
            costs[kept] = cost
        if variant.records_edges:
            is_useful |= keeps_all | (cost <= known_costs[max(number, 0)] * NEAR_TIE)
        elif has_costs:
            is_useful = (is_useful | (cost < known_costs[max(number, 0)])) & (cost <= horizon)
        children[kept], owners[kept] = child, owner
        kept += is_useful
    part.candidates = kept if has_costs or cost <= horizon else 0


def _keep_new(index: Index, part: Slice, width: int) -> int:
    """The filter for unit costs. Lookups go into a mask, so that none waits for a store."""
    children, owners, codes, identities = part.children, part.owners, part.codes, part.identities
    count, first, kept = part.count, 0, 0
    while first < count:
        are_new, child = 0, min(first + 64, count)
        while child > first:
            child -= 1
            if index.is_bitmap:
                index.prefetch(codes[child + 64])
            are_new = 2 * are_new + (index.find(codes[child], identities + child * width)[0] < 0)
        while are_new:
            child = first + trailing_zeros(are_new)
            children[kept], owners[kept] = child, owners[child]
            kept, are_new = kept + 1, are_new & are_new - 1
        first += 64
    return kept


def _judge_candidates(part: Slice, variant: Variant) -> None:
    """Put the estimate of each candidate in `results`, or with unit costs whether it is a goal.

    With a cell table, every successor is a candidate.
    """
    count, children, words = part.candidates, part.children, variant.words
    if part.is_injected:
        for candidate in range(count):
            child = candidate if variant.cells else children[candidate]
            Floats(part.results.address)[candidate] = part.verdicts[child]
        return
    gathered, successors = part.successors if variant.cells else part.gathered, part.successors
    for candidate in range(0 if variant.cells else count):
        copy_state(gathered + candidate * words, successors + children[candidate] * words, words)
    if variant.algorithm == A_STAR:
        judged = _apply(part.heuristic, gathered, count, words, part.results, 0)
    else:
        judged = _apply(part.test, gathered, count, words, part.results, 1)
    if judged < count:
        part.clean, part.outcome = part.owners[judged], NEEDS_PYTHON
        while count and part.owners[count - 1] >= part.clean:
            count -= 1
        part.candidates = count
        part.count = Batch.from_address(part.moves).ends[part.clean - 1] if part.clean else 0


def _find_meetings(search: Search, part: Slice, variant: Variant) -> None:
    """Note each candidate's number on the opposite side, or 0 if it is a goal."""
    count, children, meetings = part.candidates, part.children, part.meetings
    identities, width = part.identities, variant.identity_words
    if search.opposite:
        # Both sides have the same kind of index, so the codes serve for both.
        index, codes = index_of(RegistryData.from_address(search.opposite), width), part.codes
        for candidate in range(count):
            index.prefetch(codes[children[candidate]])
        for candidate in range(count):
            child = children[candidate]
            meetings[candidate] = index.find(codes[child], identities + child * width)[0]
    elif search.goal_count:
        goals, goal_count = search.goal_states, search.goal_count
        for candidate in range(count):
            identity, low, size = identities + children[candidate] * width, 0, goal_count
            while size > 1:
                half = size >> 1
                low += select(precedes(identity, goals + (low + half) * width, width), 0, half)
                size -= half
            is_goal = same_state(identity, goals + low * width, width)
            meetings[candidate] = select(is_goal, 0, NOWHERE)
    else:
        is_tested, results = variant.algorithm == BREADTH_FIRST and part.test != 0, part.results
        for candidate in range(count):
            meetings[candidate] = select(is_tested and results[candidate] != 0, 0, NOWHERE)
