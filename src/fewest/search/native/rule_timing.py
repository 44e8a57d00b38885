"""Choose between two compilations of the same moves by timing them.

No model of costs holds for every processor, and the choice changes no result.
"""

import ctypes
from collections.abc import Sequence
from time import perf_counter

from fewest.runtime.lowlevel import Words
from fewest.states.compiled_rule import CompiledRule
from fewest.stores.packed_states import state_buffer

TIMED_STATES = 2048
_ROUNDS = 4
_FALLBACK_SECONDS = 1e-5
_MAX_SECONDS = 0.2
"""Some states may be past the end of the search, where the moves may loop for ever."""

_BIAS = 1.1
"""A short timing flatters plain code, whose branches neighbouring states take alike."""


def is_quicker(new: CompiledRule, plain: CompiledRule, states: Sequence[int], words: int) -> bool:
    """Whether the new code expands these states sooner, or they are too few to tell."""
    if len(states) < TIMED_STATES // 8:
        return True
    if new.vector_unit is not None:
        _seconds_for(new, states, words)  # or the first of the two would load tables for both
    return _seconds_for(new, states, words) < _BIAS * _seconds_for(plain, states, words)


def _seconds_for(rule: CompiledRule, states: Sequence[int], words: int) -> float:
    """The least time for a share of the states. Each runs once, so that no branch is learnt."""
    batch, buffer = rule.batch(), state_buffer(states, words)
    times: list[float] = []
    share, fallbacks = max(1, len(states) // _ROUNDS), 0
    for start in range(0, len(states) - share + 1, share):
        done, seconds = start, 0.0
        while done < start + share:
            batch.states = Words(ctypes.addressof(buffer)) + done * words
            batch.count = start + share - done
            started = perf_counter()
            done += rule.run(batch)
            seconds += perf_counter() - started
            fallbacks += batch.fallback_count
            if sum(times) + seconds > _MAX_SECONDS:
                return (sum(times) + seconds) * share / done
        times.append(seconds)
    return min(times) + fallbacks * _FALLBACK_SECONDS / _ROUNDS
