"""What A* adds to the best-first kernel.

An open entry holds a state's number and its cost at the time, and is keyed by cost plus estimate.
A state may be reached more cheaply even while it is being expanded, since the heuristic need not be
consistent. The entries of each f are sorted by cost, and rounds take the costliest first.
"""

from fewest.runtime.lowlevel import Words, leading_zeros, local_words, trailing_zeros
from fewest.search.best_first import STATES_FOR_EACH_ENTRY
from fewest.search.native.best_first.records import Search, Slice
from fewest.stores.packed_states import copy_state
from fewest.stores.state_registry import RegistryData

_MAX_DIGIT_BITS = 8


def begin_f(search: Search, entries: int, payload: int) -> None:
    """Order the stack, which holds the entries of a new f, and set the size of its rounds."""
    reached = RegistryData.from_address(search.registry).count
    search.progress.round_size = reached // STATES_FOR_EACH_ENTRY
    _sort_by_cost(search.stack, search.stack + payload * search.stack_room, entries, payload)


def round_start(search: Search, entries: int) -> int:
    """Where in a stack of so many entries the next round begins."""
    return max(entries - 1 - search.progress.round_size, 0)


def is_overtaken(search: Search, part: Slice, source: int) -> bool:
    """Whether a source was reached more cheaply since it was taken."""
    costs = RegistryData.from_address(search.registry).costs
    return costs[part.numbers[source]] < part.source_costs[source]


def _cost_bits(entries: Words, item: int, payload: int) -> int:
    """A word that rises with an entry's cost. An entry of one word is an offer."""
    return entries[2 * item + 1] if payload == 2 else ~entries[item] >> 32


def _sort_by_cost(entries: Words, spare: Words, count: int, payload: int) -> None:
    """A stable radix sort, on those bits in which the costs differ."""
    differing, first = 0, _cost_bits(entries, 0, payload)
    for item in range(count):
        differing |= _cost_bits(entries, item, payload) ^ first
    places = local_words(1 << _MAX_DIGIT_BITS)
    mask = (1 << min(64 - leading_zeros(count), _MAX_DIGIT_BITS)) - 1
    source, target = entries, spare
    while differing:
        shift = trailing_zeros(differing)
        differing &= ~(mask << shift)
        for digit in range(mask + 1):
            places[digit] = 0
        for item in range(count):
            places[_cost_bits(source, item, payload) >> shift & mask] += 1
        total = 0
        for digit in range(mask + 1):
            places[digit], total = total, total + places[digit]
        for item in range(count):
            digit = _cost_bits(source, item, payload) >> shift & mask
            place = places[digit]
            places[digit] = place + 1
            copy_state(target + payload * place, source + payload * item, payload)
        source, target = target, source
    if source.address != entries.address:
        for word in range(payload * count):
            entries[word] = source[word]
