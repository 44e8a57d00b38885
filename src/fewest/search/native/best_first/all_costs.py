"""Weighted `distances` and `solutions` in a large ranked space, on a cell table.

Both need the cost of every state, so cells keep theirs. As for one path, a search with numbered
states runs first, and costs must be integers.
"""

import math
from collections.abc import Callable
from functools import partial

from fewest.model.moves import Cost
from fewest.model.results import Stats
from fewest.search import best_first_results
from fewest.search.best_first import BestFirstSearch, Driver, Plan
from fewest.search.distances import Distances, distances_in
from fewest.search.native.best_first import indexing
from fewest.search.native.best_first.compact import CompactSearch, Restart, choose_ranking
from fewest.search.native.best_first.records import Variant
from fewest.search.native.best_first.search import NativeBestFirst
from fewest.search.native.best_first.store_choice import MIN_RANKS_A_STATE, on_best_store
from fewest.search.native.delta_stepping.search import DeltaSteppingSearch
from fewest.search.native.expander import Expander
from fewest.search.native.workers import WorkerPool
from fewest.stores.cell_table import TIE
from fewest.stores.queue import Queue

MIN_STATES = 250_000
"""A smaller search would not repay compiling a ranking and starting again."""

_MAX_RANKS_A_STATE = 16
"""A sparser table takes more memory than a registry."""


def distances(
    engine: Driver, expander: Expander, pool: Callable[[], WorkerPool], plan: Plan
) -> Distances:
    """The least cost of each state within the horizon."""

    def finish(search: NativeBestFirst) -> Distances:
        if isinstance(search, _Costs):
            return best_first_results.distances(engine, search, _Costs.distances)
        return best_first_results.distances(engine, search)

    engine.monitor.states = engine.monitor.bound = 0
    return on_best_store(expander, pool, "Dijkstra", plan, finish, _Numbered, _Costs)


def cheapest_paths(
    engine: Driver, expander: Expander, pool: Callable[[], WorkerPool], plan: Plan
) -> BestFirstSearch | Queue:
    """A finished search with all its tight edges, or else the states on cheapest paths."""
    engine.monitor.states = engine.monitor.bound = 0
    finish = partial(best_first_results.reach_goal, engine)
    search = on_best_store(expander, pool, "Dijkstra", plan, finish, _Numbered, _Ties)
    return search.on_cheapest_paths() if isinstance(search, _Ties) else search


class _Numbered(NativeBestFirst):
    """It looks for a ranking at fixed sizes, since the store decides the order of the states."""

    _milestone: float = 0

    def advance(self, opposite_f: Cost, cost_bound: Cost, size: int) -> None:
        super().advance(opposite_f, cost_bound, size)
        while len(self.states) >= max(self._milestone, MIN_STATES) and not self.costs.has_floats:
            if not self._milestone:
                indexing.add_samples(self.expander, [self.states])
            self._milestone = self._try_to_restart(max(int(self._milestone), MIN_STATES))

    def _try_to_restart(self, states: int) -> float:
        """Otherwise say at what size to try again."""
        policy = self.expander.ranking
        for_registry, chosen = policy.next_attempt, choose_ranking(self, states)
        later, policy.next_attempt = policy.next_attempt, for_registry
        if chosen is None:
            return max(later, states + 1)
        ranking = chosen[0]
        if ranking.size <= MIN_RANKS_A_STATE * states:
            return math.inf
        # On a map, only the pages near the search are touched. A puzzle touches them all.
        least = ranking.size // _MAX_RANKS_A_STATE
        if ranking.is_of_ranges or states >= least:
            raise Restart(chosen)
        return least


class _Costs(DeltaSteppingSearch):
    def distances(self, stats: Stats, is_finished: bool) -> Distances:
        from fewest.search.native.cell_costs import CellCosts

        bound = None if is_finished or self.f is None else int(self.f)
        table = CellCosts(self._table, self.states.layout, bound)
        is_sparse = self._table.cells.rows > _MAX_RANKS_A_STATE * len(table)
        if is_finished and is_sparse and table.layout.overflow is None:
            return Distances(*table.packed().registry(), stats)
        return distances_in(table, stats)

    def _variant(self) -> Variant:
        return super()._variant()._replace(keeps_costs=True)


class _Ties(CompactSearch):
    def on_cheapest_paths(self) -> Queue:
        """The states on any cheapest path. It uses up the table."""
        from fewest.search.native.best_first.ancestors import ancestors

        goals = (*self.goals, *map(self.states.reached, self.expander.packed_goals()))
        ranks = [it for it in goals if it is not None and self.costs[it] == self.incumbent_cost]
        return ancestors(self._table, self._search, ranks, self._monitor)

    def _make_room(self, wanted: int) -> None:
        assert self._recorder is not None
        super()._make_room(wanted)
        self._recorder.reserve(wanted, TIE)
