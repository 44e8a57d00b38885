"""Sample a space far beyond where the search has come, by random walks in compiled code.

The first states of a search all lie near the starts, so they show neither how far a coordinate
goes nor which bits of a mask ever change. The walks are seeded, and never call CPython.
The moves may loop for ever out there, so all the walks share the fuel of one batch.
"""

import ctypes
from collections.abc import Sequence

from fewest.runtime import context_slots, kernel
from fewest.runtime.lowlevel import Struct, Words, address_of, lightly_optimized
from fewest.states.batch import MAX_FUEL, Batch
from fewest.states.compiled_rule import CompiledRule
from fewest.stores.packed_states import copy_state, read_states, state_buffer

_WALKS = 32
_SAMPLES_A_WALK = 16
_STEPS_A_SAMPLE = 128
_MULTIPLIER = 6364136223846793005


class _Walk(Struct):
    moves: int
    origin: Words
    state: Words
    samples: Words
    random: int
    fuel: int


@lightly_optimized
def _walk(walk: _Walk, words: int) -> int:
    """Most steps repeat the last choice of move, which carries a walk far along straight lines.

    It gives the number of samples.
    """
    moves, choice = Batch.from_address(walk.moves), 0
    copy_state(walk.state, walk.origin, words)
    for step in range(_SAMPLES_A_WALK * _STEPS_A_SAMPLE):
        moves.states, moves.count = walk.state, 1
        moves.run()
        walk.fuel -= MAX_FUEL - Words(moves.context)[context_slots.FUEL]
        if walk.fuel <= 0:
            return step // _STEPS_A_SAMPLE
        walk.random = walk.random * _MULTIPLIER + 1
        # Runs are short at first, so as to mix the state, and long later.
        if choice >= moves.produced or walk.random >> 56 < 256 >> step // _STEPS_A_SAMPLE % 5:
            choice = (walk.random >> 24 & 0xFFFFFFFF) * moves.produced >> 32
        following = moves.results + choice * words if moves.produced else walk.origin
        copy_state(walk.state, following, words)
        copy_state(walk.samples + step // _STEPS_A_SAMPLE * words, following, words)
    return _SAMPLES_A_WALK


def walk_from(origins: Sequence[int], moves: CompiledRule, words: int) -> list[int]:
    """Packed states that can be reached from some of the origins. A dead end restarts a walk."""
    batch, run = moves.batch(), kernel(_walk)
    buffer = (ctypes.c_uint64 * (words * (1 + _SAMPLES_A_WALK)))()
    state, found = Words(ctypes.addressof(buffer)), []
    walk = _Walk(moves=address_of(batch), state=state, samples=state + words, fuel=MAX_FUEL)
    for index in range(_WALKS):
        origin = state_buffer([origins[index * len(origins) // _WALKS]], words)
        walk.origin = Words(ctypes.addressof(origin))
        if count := walk.fuel > 0 and run(walk, words):
            found += read_states(walk.samples.address, count, words)
    return found
