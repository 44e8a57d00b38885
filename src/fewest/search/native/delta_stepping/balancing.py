"""Move blocks from the shards that keep others waiting to their neighbours.

Cores differ in speed, and so do the shares of a front. Open entries stay where they are: to expand
one, a shard need not own its cell.
"""

from fewest.search.native.delta_stepping.records import WAITS, Search, Shard, mailbox

_STEPS = 16
_SHARE_A_WAIT = 1 << 24
"""If one of two shards waited in each of those steps, it gains a sixteenth of its even share."""


def rebalance(search: Search, shard: Shard) -> bool:
    """Say whether the bounds have moved, as they then have for every shard.

    The step must then expand nothing, for the old owner of a cell may still be reading its mail.
    """
    if shard.step % _STEPS:
        return False
    bounds, has_moved, shard.waits = shard.bounds, False, 0
    for number in range(1, search.shard_count):
        lower = mailbox(search, shard.step, number - 1, shard.number)[WAITS]
        upper = mailbox(search, shard.step, number, shard.number)[WAITS]
        bound = bounds[number] + (lower - upper) * (_SHARE_A_WAIT // search.shard_count)
        bounds[number] = min(max(bound, bounds[number - 1]), bounds[number + 1])
        has_moved |= lower != upper
    return has_moved
