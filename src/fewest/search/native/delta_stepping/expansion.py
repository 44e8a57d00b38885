"""Turn open entries into offers. It is a kernel of its own, since its loops gain from vectors."""

from fewest.runtime.lowlevel import Words, call, select
from fewest.search.native.delta_stepping.records import (
    GAVE_UP,
    SPARE_PARENTS,
    UNRANKED,
    Search,
    Shard,
    block_hash,
)
from fewest.states.batch import Batch
from fewest.stores.bitmap import Index
from fewest.stores.cell_table import RANK, CellTableData, whole_cost


def expand(search: Search, shard: Shard, entries: Words, sources: int, *, index: Index) -> int:
    """Fill the shard's buffers for some of these entries, and say for how many.

    That is 0 if the shard has a new `outcome`.
    """
    table, batch = CellTableData.from_address(search.table), Batch.from_address(shard.moves)
    call(table.unrank_all, table.registry.tables, entries, sources, shard.states)
    batch.states, batch.count = shard.states, sources
    sources = batch.run()
    if index.rank_all(batch.results, batch.produced, table.registry.tables, shard.offers):
        shard.outcome = UNRANKED
        return 0
    _spread(entries, sources, batch, shard.parents)
    if not _add_costs(search, shard, batch) or batch.fallback_count:
        shard.outcome = GAVE_UP
        return 0
    return sources


def _spread(entries: Words, sources: int, batch: Batch, parents: Words) -> None:
    """Give each successor its source's entry. Writing a few too many saves most of the branches."""
    ends, child = batch.ends, 0
    for source in range(sources):
        entry, end = entries[source], ends[source]
        while True:
            for spare in range(SPARE_PARENTS):
                parents[child + spare] = entry
            if (child := child + SPARE_PARENTS) >= end:
                break
        child = end


def _add_costs(search: Search, shard: Shard, batch: Batch) -> bool:
    """Make offers and probes of the ranks, and say whether every cost fits a cell."""
    offers, parents, probes, costs = shard.offers, shard.parents, shard.probes, batch.costs
    low, high = shard.bounds[shard.number], shard.bounds[shard.number + 1]
    block_bits, least, excess = search.block_bits, search.least_offer, 0
    for child in range(batch.produced):
        rank, parent = offers[child], parents[child]
        offer = (parent & ~RANK) - (whole_cost(costs[child]) << 33) | rank
        offers[child], excess = offer, excess | offer - (1 << 33)
        probe = select(
            (block_hash(rank, block_bits) - low & RANK) < high - low, offer, parent | ~RANK
        )
        probes[child] = select(offer < least, parent & RANK, probe)
    return excess >= 0
