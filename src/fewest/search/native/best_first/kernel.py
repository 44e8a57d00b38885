"""The loop that every thread of a best-first search runs.

Slices get tickets in rising order, and lie in a ring. The leader offers a slice, some thread claims
and expands it, and the leader retires it. There is no lock, and the leader never waits for a thread
that has claimed nothing.
"""

import ctypes

from fewest.runtime.lowlevel import (
    Words,
    address_of,
    atomic_load,
    atomic_store,
    bits_to_float,
    call,
    compare_and_swap,
    lightly_optimized,
    prefetch,
)
from fewest.search.native.best_first import compact_kernel
from fewest.search.native.best_first.expansion import expand, gather_sources
from fewest.search.native.best_first.records import (
    A_STAR,
    BREADTH_FIRST,
    DIJKSTRA,
    INFINITY,
    PAUSED,
    RULES,
    Search,
    Slice,
    Variant,
)
from fewest.search.native.best_first.relaxation import commit, is_solved
from fewest.search.native.best_first.rounds import begin_round
from fewest.search.native.workers import SPINS
from fewest.states.batch import Batch
from fewest.stores.state_registry import RegistryData

MAX_SLICES = 32
MIN_SHARED_SLICE = 32
"""Fewer states are not worth handing to another thread."""

_LINE = 8
OFFERED, STOP, _CLAIMED, _RETIRED, _EXPANDED = 0, 1, 2 * _LINE, 4 * _LINE, 6 * _LINE
"""Places in `Search.signals`, on cache lines apart. From the last on, each slice has a line."""

SIGNALS = _EXPANDED + _LINE * MAX_SLICES

_SLICE_BYTES = ctypes.sizeof(Slice)


@lightly_optimized
def run(search: Search, thread: int, *, variant: Variant) -> int:
    """Work until the leader has a reason to return, and give that. The leader is thread 0."""
    signals, spins = search.signals, 0
    while True:
        if thread == 0 and _lead(search, variant):
            spins = 0
        if atomic_load(signals + STOP):
            return search.progress.outcome
        ticket = atomic_load(signals + _CLAIMED)
        if (
            ticket < atomic_load(signals + OFFERED)
            and compare_and_swap(signals + _CLAIMED, ticket, ticket + 1) == ticket
        ):
            part = _slice(search, ticket)
            prefetch(Words(search.registry))
            _lend_contexts(part, search.contexts + RULES * thread, variant)
            if _gathers_late(variant) and not part.is_injected:
                gather_sources(search, part, variant)
            expand(search, part, variant)
            atomic_store(_expanded(search, ticket), ticket + 1)
            spins = 0
        elif (spins := spins + 1) > SPINS:
            call(search.yield_processor)


def _lead(search: Search, variant: Variant) -> bool:
    """Commit the slices that are next in turn and ready, and offer more. Say if there were any."""
    signals, progress = search.signals, search.progress
    offered, retired, has_worked = signals[OFFERED], signals[_RETIRED], False
    while retired == offered or atomic_load(_expanded(search, retired)) > retired:
        if retired < offered:
            part = _slice(search, retired)
            if not progress.outcome and (part.epoch == progress.epoch or part.is_injected):
                commit(search, part, variant)
            retired, has_worked = retired + 1, True
        if not progress.outcome and progress.committed == progress.end:
            begin_round(search, variant)
        if not progress.outcome and _should_pause(search, variant):
            progress.outcome = PAUSED
        while (
            not progress.outcome
            and progress.taken < min(progress.end, progress.committed + progress.fuel)
            and offered - retired <= search.last_slice
        ):
            _take(search, _slice(search, offered), variant)
            offered += 1
            atomic_store(signals + OFFERED, offered)
        if retired == offered:
            atomic_store(signals + STOP, 1)
            break
    signals[_RETIRED] = retired
    return has_worked


def _slice(search: Search, ticket: int) -> Slice:
    """The slice with a ticket. Another core may hold it, so all of it is asked for at once."""
    address = search.slices[ticket & search.last_slice]
    for offset in range(0, _SLICE_BYTES + 63, 64):
        prefetch(Words(address + offset))
    return Slice.from_address(address)


def _lend_contexts(part: Slice, contexts: Words, variant: Variant) -> None:
    batches = Words(address_of(part))
    for rule in range(RULES):
        if variant.cells:
            batches[rule] = contexts[rule]
        elif batch := batches[rule]:
            Batch.from_address(batch).context = contexts[rule]


def _expanded(search: Search, ticket: int) -> Words:
    """The signal that exceeds a ticket once its slice is expanded."""
    return search.signals + (_EXPANDED + _LINE * (ticket & search.last_slice))


def _gathers_late(variant: Variant) -> bool:
    """Whether any thread may copy sources from the registry. With a key, A* may replace them."""
    if variant.cells:
        return False
    return variant.algorithm == DIJKSTRA or (variant.algorithm == A_STAR and not variant.key_words)


def _should_pause(search: Search, variant: Variant) -> bool:
    progress, count = search.progress, RegistryData.from_address(search.registry).count
    if progress.f == INFINITY or progress.fuel <= 0:
        return True
    if not progress.has_worked:
        return False
    if count > search.max_states:
        return True
    reach = progress.f + search.opposite_f + (variant.algorithm == BREADTH_FIRST)
    return progress.is_new_f != 0 and (
        reach > search.cost_bound or count > search.size or is_solved(search, variant)
    )


def _take(search: Search, part: Slice, variant: Variant) -> None:
    """Make the next entries of the round a slice."""
    registry, progress = RegistryData.from_address(search.registry), search.progress
    first, left = progress.taken, progress.end - progress.taken
    count = min(progress.width, progress.fuel, left)
    if search.last_slice:
        count = min(
            count, max(min(left, progress.fuel >> 1) // search.threads, 2 * MIN_SHARED_SLICE)
        )
    part.first, part.last, part.sources = first, first + count, count
    part.f, part.epoch, progress.taken = progress.f, progress.epoch, first + count
    if variant.cells:
        compact_kernel.gather_sources(search, part, variant)
    elif variant.algorithm != BREADTH_FIRST:
        entries, numbers = search.stack + first * variant.payload, part.numbers
        costs, states, source_costs = registry.costs, registry.states, part.source_costs
        for source in range(count):
            numbers[source] = number = entries[source * variant.payload]
            if variant.algorithm == A_STAR:
                source_costs[source] = bits_to_float(entries[2 * source + 1])
            prefetch(costs + number)
            prefetch(states + number * variant.words)
        if not _gathers_late(variant):
            gather_sources(search, part, variant)
