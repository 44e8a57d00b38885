"""How many costs share a bucket.

Wide buckets give the threads and the vector code more to do at once. But a move that costs less
than the width may improve a state that has just been expanded, so few should cost far less.
"""

import ctypes
from collections.abc import Sequence

from fewest.runtime.lowlevel import Words
from fewest.states.compiled_rule import CompiledRule
from fewest.stores.cell_table import MAX_COST
from fewest.stores.packed_states import state_buffer

_STATES = 64
_QUANTILE = 4


def bucket_bits(moves: CompiledRule, states: Sequence[int], words: int) -> int:
    """The log of the width: the lower quartile of some moves' costs, rounded up."""
    batch, some = moves.batch(), states[:: len(states) // _STATES + 1]
    buffer = state_buffer(some, words)
    batch.states, batch.count = Words(ctypes.addressof(buffer)), len(some)
    moves.run(batch)
    costs = (ctypes.c_double * batch.produced).from_address(batch.costs.address)
    positive = sorted(filter(None, costs)) or [1]
    return int(min(positive[len(positive) // _QUANTILE], MAX_COST) - 1).bit_length()
