"""A search on narrow cells that lets delta-stepping find the costs, where that is quicker.

Whatever is out of the ordinary, such as a fallback, is left to the search in order, from scratch.
"""

from collections.abc import Sequence
from time import perf_counter

from fewest.model.moves import State
from fewest.runtime.lowlevel import address_of
from fewest.search.native.best_first.compact import CompactSearch
from fewest.search.native.delta_stepping.buckets import bucket_bits
from fewest.search.native.delta_stepping.records import FINISHED, RUNNING, UNRANKED
from fewest.search.native.delta_stepping.shards import MAX_SHARDS, Shards
from fewest.stores.cell_table import CELL_BYTES, MAX_COST
from fewest.stores.packed_states import read_states

MIN_STEP = 24
"""How many states a step must expand, on average, to repay the mail of each shard."""

_MAX_EXPANSIONS = 2
"""Buckets are too wide if they have each state expanded so many times."""

_SETTLING_STEPS = 20_000
"""Until then, steps may be small because the search is."""


class DeltaSteppingSearch(CompactSearch):
    """It has no goal. The monitor tells it how far an earlier search has come."""

    _shards: Shards | None = None

    def _may_step(self) -> bool:
        """Only the search in order stops at the very state that passes a limit."""
        monitor, size = self._monitor, self._table.cells.rows
        return monitor.max_states >= size and monitor.can_reserve(CELL_BYTES * size)

    def _open_starts(self, starts: Sequence[State]) -> None:
        self._shards = self._open_shards(starts) if self._may_step() else None
        if self._shards is None:
            super()._open_starts(starts)

    def _open_shards(self, starts: Sequence[State]) -> Shards | None:
        monitor, expander, table = self._monitor, self.expander, self._table
        bits = bucket_bits(expander.compiled("moves"), expander.ranking.samples, table.words)
        count = int((monitor.states << bits) / (monitor.bound + 1) / MIN_STEP)
        codes, _ = expander.pack(starts)
        ranks = [rank for rank in map(table.rank, codes) if rank is not None and not table[rank]]
        if not count or len(ranks) < len(starts):
            return None
        count = min(count, monitor.threads, MAX_SHARDS)
        max_cost, horizon = (int(min(it, MAX_COST)) for it in (monitor.max_cost, self.plan.horizon))
        return Shards(table, ranks, count, bits, max_cost, horizon, monitor)

    def _run_until_paused(self) -> None:
        if (shards := self._shards) is None:
            return super()._run_until_paused()
        outcome = self._step(shards)
        if outcome == UNRANKED:
            stuck = next(shard for shard in shards.each if shard.outcome == UNRANKED)
            moves = self._batches[stuck.number][0]
            assert moves is not None
            self._rerank(read_states(moves.results.address, moves.produced, self._table.words))
        elif outcome == FINISHED:
            self._finish(shards)
        elif outcome != RUNNING or self._is_wasteful(shards):
            self._table.clear()
            self._go_on_in_order()

    def _step(self, shards: Shards) -> int:
        """Run the shards for a while, and show their figures as those of this search."""
        progress = self._progress
        self._workspace.share(len(shards.each))
        self._bind_slices(len(shards.each))
        for shard, (moves, _, _, test) in zip(shards.each, self._batches, strict=False):
            assert moves is not None
            shard.moves, shard.test = address_of(moves), 0 if test is None else address_of(test)
        started = perf_counter()
        outcome = shards.run(progress.fuel, self._pacer.threads, self._pool)
        self._kernel_seconds += perf_counter() - started
        busiest = max(shards.each, key=lambda shard: shard.expanded)
        progress.expanded, progress.generated = shards.total("expanded"), shards.total("generated")
        progress.rounds, progress.last_source = busiest.step, busiest.last_source
        self._table.registry.count, self.f = shards.total("reached"), shards.settled_below
        return outcome

    def _is_wasteful(self, shards: Shards) -> bool:
        expanded, steps = self._progress.expanded, self._progress.rounds
        is_thin = expanded < MIN_STEP * (steps - _SETTLING_STEPS)
        return is_thin or expanded > _MAX_EXPANSIONS * len(self.states)

    def _finish(self, shards: Shards) -> None:
        """Set the `f` at which the search ends."""
        max_cost = self._monitor.max_cost
        is_cut_off = max_cost < min(self.plan.horizon, MAX_COST)
        self.f = self._table.least_cost_above(int(max_cost)) if is_cut_off else None

    def _go_on_in_order(self) -> None:
        self._shards, self.f = None, 0
        self._mark_goals()
        super()._open_starts(self.problem.starts)
