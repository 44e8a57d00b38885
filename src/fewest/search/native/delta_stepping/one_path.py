"""One cheapest path on a map, by delta-stepping.

The path must be the one that the order of ties gives, and only a goal's possible ancestors have a
say in that. So once all costs are known, their cells are zeroed, and the search in order runs. It
can improve no other cell, and so meets those states alone.
"""

from fewest.search.native.delta_stepping.search import DeltaSteppingSearch
from fewest.search.native.delta_stepping.shards import Shards
from fewest.stores.cell_table import MAX_COST, NARROW

_STATES_AN_ANCESTOR = 12
"""Finding the ancestors must be far quicker than a search in order. Where most moves cost the same
they are too many, which a trial shows early."""

FIRST_TRIAL = 300_000
_TRIAL_INTERVAL = 8


class PathSearch(DeltaSteppingSearch):
    """With a heuristic, or from both ends, it is all in order."""

    _next_trial = 0

    def _may_step(self) -> bool:
        is_map = self._chosen[0].is_of_ranges
        return self._table.width == NARROW and is_map and super()._may_step()

    def _is_wasteful(self, shards: Shards) -> bool:
        if (states := len(self.states)) >= max(self._next_trial, FIRST_TRIAL):
            self._next_trial = _TRIAL_INTERVAL * states
            if not shards.has_few_ancestors(states // _STATES_AN_ANCESTOR):
                return True
        return super()._is_wasteful(shards)

    def _finish(self, shards: Shards) -> None:
        cost = min(shard.goal_cost for shard in shards.each)
        if cost == MAX_COST:
            return super()._finish(shards)
        room = max(len(self.states) // _STATES_AN_ANCESTOR, FIRST_TRIAL)
        if cost <= self._monitor.max_cost and (cleared := shards.clear_ancestors(cost, room)):
            self._table.registry.count -= cleared
        else:
            self._table.clear()
        self._go_on_in_order()
