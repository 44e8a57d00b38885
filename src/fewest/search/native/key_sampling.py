"""Sample the keys of states far beyond where a search has come, to guess a ranking of keys.

Moves take states and not keys, so the ranking policy cannot walk or probe from its own samples.
"""

import ctypes
from collections.abc import Sequence

from fewest.runtime.lowlevel import Words
from fewest.search.native.coordinate_probing import fitted
from fewest.search.native.random_walks import walk_from
from fewest.states.batch import MAX_STATES
from fewest.states.ranking.inference import infer_ranking
from fewest.states.ranking.parts import Range
from fewest.states.rules import PackedRules
from fewest.stores.packed_states import read_states, state_buffer

_CORNERS = 64
_MAX_RANKS = 1 << 32
"""A search would see only part of a larger map."""


def distant_keys(rules: PackedRules, states: list[int]) -> list[int]:
    """The packed keys of states that these lead to, and of made-up ones at the ends of a map."""
    moves = rules.compiled("moves")
    distant = walk_from(states, moves, rules.layout.words)
    if not (moves.has_memos or rules.compiled("key").has_memos):
        distant += _corners(rules, states + distant)
    return _keys_of(rules, distant[:MAX_STATES])


def _corners(rules: PackedRules, samples: list[int]) -> list[int]:
    """Some of the samples, with each coordinate that was found to end moved to one of its ends."""
    layout = rules.layout
    if (plan := infer_ranking(layout.fields(), layout.words, samples)) is None:
        return []
    probed = fitted(plan, samples, layout, rules.compiled("moves"))
    if probed.size > _MAX_RANKS:
        return []
    axes = [it for it in probed.parts if isinstance(it, Range) and it not in plan.parts]
    corners = samples[:: len(samples) // _CORNERS + 1] if axes else []
    for place, axis in enumerate(axes):
        others = ~((1 << axis.width) - 1 << axis.offset)
        ends = axis.low << axis.offset, axis.low + axis.size - 1 << axis.offset
        corners = [it & others | ends[turn >> place % 5 & 1] for turn, it in enumerate(corners)]
    return corners


def _keys_of(rules: PackedRules, states: Sequence[int]) -> list[int]:
    key, buffer = rules.compiled("key"), state_buffer(states, rules.layout.words)
    batch = key.batch()
    batch.states, batch.count = Words(ctypes.addressof(buffer)), len(states)
    keys = read_states(batch.results.address, key.run(batch), rules.key_layout.words)
    unsure = {batch.fallbacks[index] for index in range(batch.fallback_count)}
    return [each for place, each in enumerate(keys) if place not in unsure]
