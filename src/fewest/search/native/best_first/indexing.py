"""Which kind of index the registries of a best-first search have. Both sides have the same.

Ranks made of the bits in use cost nothing to set up, so they come first. If they are too sparse, a
large search infers a ranking and compiles it. Otherwise the index is hashed.
"""

from collections.abc import Sequence
from itertools import cycle, islice

from fewest.runtime import kernel
from fewest.search.native import ranking_policy
from fewest.search.native.best_first.registry import NativeStates
from fewest.search.native.expander import Expander
from fewest.search.native.ranking_policy import MAX_SAMPLES
from fewest.stores.bit_extraction import Extraction, covering
from fewest.stores.state_registry import RANK_BYTES

_HASHED_BYTES = 20
"""About what a hashed index takes for each state."""

_PATIENCE = 2
"""Ranks gain a registry less than they gain a bitmap, so it compiles them so many times later."""

MAX_EAGERNESS = 4
"""A search that is expected to be long may ask for a ranking so many times sooner."""

# Few extracted ranks may be used. Such an index must repay zeroing it: by being tiny, by the size
# of the search, or by serving many searches.
_ALWAYS_RANKED_BYTES = 1 << 20
_RANKED_BYTES_A_STATE = 512
_OFTEN = 4
_OFTEN_RANKED_BYTES = 8 << 20
_MAX_SPARSE_BYTES = 32 << 20
_MAX_EXTRACTED_BYTES = 64 << 20


def choose_index(expander: Expander, sides: Sequence[NativeStates], may_infer: bool) -> None:
    """Move to a ranked index if that pays by now."""
    first, last = sides[0].packed, sides[-1].packed
    is_ranked = first.ranks and last.ranks and first.extraction == last.extraction
    if not is_ranked and not _extract(expander, sides, []):
        _infer_or_hash(expander, sides, may_infer)


def rerank(
    expander: Expander, sides: Sequence[NativeStates], may_infer: bool, unranked: list[int]
) -> None:
    """Move to a looser ranking, or back to hashing, since one of these states has no rank."""
    if sides[0].packed.extraction is None:
        expander.ranking.note_failure(unranked)
        if not _rank(expander, sides):
            _hash(sides)
    elif not _extract(expander, sides, unranked):
        _infer_or_hash(expander, sides, may_infer)


def is_due(expander: Expander, states: int) -> bool:
    """Whether a search that has reached so many states should infer a ranking now."""
    return states >= _PATIENCE * ranking_policy.MIN_RANKED and expander.ranking.is_due(states)


def add_samples(expander: Expander, sides: Sequence[NativeStates]) -> None:
    """Show the ranking policy some of the states reached, and the goals that are yet to be."""
    # How far the search has come hangs on the clock. The ranking must not, or its code would vary.
    for states in sides:
        earliest = _PATIENCE * ranking_policy.MIN_RANKED // MAX_EAGERNESS
        count = min(len(states), earliest // (2 * len(sides) - 1))
        numbers = range(count - 1, -1, -(count // MAX_SAMPLES + 1))
        is_first = not expander.ranking.samples
        expander.ranking.add_samples(states.packed.read_identities(at, 1)[0] for at in numbers)
        if is_first and expander.has("key"):
            from fewest.search.native.key_sampling import distant_keys

            expander.ranking.samples += distant_keys(expander.rules, [*states.codes(numbers)])
    # The policy walks from its samples, and so learns how the space looks at its far end.
    expander.ranking.add_samples(islice(cycle(expander.packed_goals()), MAX_SAMPLES // 4))


def _extract(expander: Expander, sides: Sequence[NativeStates], unranked: list[int]) -> bool:
    """Rank by the bits that these states and the sides' own use, unless that is too sparse."""
    layout, states = sides[0].identity_layout, sum(map(len, sides))
    is_often = sides[0].packed.account.searches >= _OFTEN
    welcome = max(
        _OFTEN_RANKED_BYTES if is_often else _ALWAYS_RANKED_BYTES,
        min(_RANKED_BYTES_A_STATE * states, _MAX_SPARSE_BYTES),
        min(2 * _HASHED_BYTES * states, _MAX_EXTRACTED_BYTES),
    )
    is_small = RANK_BYTES << layout.bits <= _ALWAYS_RANKED_BYTES
    if not is_small and (layout.words > 1 or not states):
        return False
    samples = [] if is_small else [code for side in sides for code in _latest(side)]
    while True:
        samples += unranked
        earlier = [each for side in sides if (each := side.packed.extraction)]
        if is_small:
            extraction = Extraction(0, (1 << layout.bits) - 1 | 1)
        else:
            extraction = covering(samples, layout.fields(), earlier)
        size = RANK_BYTES << extraction.bits.bit_count()
        if size > welcome or not expander.monitor.can_reserve(4 * size * len(sides)):
            return False
        if not (unranked := [code for side in sides for code in side.packed.use_bits(extraction)]):
            return True


def _latest(side: NativeStates) -> list[int]:
    count = min(len(side), MAX_SAMPLES)
    return side.packed.read_identities(len(side) - count, count) if count else []


def _infer_or_hash(expander: Expander, sides: Sequence[NativeStates], may_infer: bool) -> None:
    if may_infer and is_due(expander, sum(map(len, sides))):
        add_samples(expander, sides)
        if _rank(expander, sides):
            return
    _hash(sides)


def _rank(expander: Expander, sides: Sequence[NativeStates]) -> bool:
    from fewest.stores.bitmap import rank_all

    policy, monitor, count = expander.ranking, expander.monitor, len(sides)
    while chosen := policy.choose(
        sum(map(len, sides)),
        lambda size: monitor.can_reserve(2 * size),
        bits_a_rank=8 * RANK_BYTES * count,
        hashed_bytes=4 * _HASHED_BYTES,  # a space that is worth ranking will grow further
        moves=None if expander.has("key") else expander.compiled("moves"),
    ):
        ranking, tables = chosen
        ranker = kernel(rank_all, index=ranking)
        unranked = [
            code for side in sides for code in side.packed.use_ranks(ranking.size, ranker, tables)
        ]
        if not unranked:
            return True
        policy.note_failure(unranked)
    return False


def _hash(sides: Sequence[NativeStates]) -> None:
    for side in sides:
        if side.packed.ranks:
            side.packed.use_hashes()
