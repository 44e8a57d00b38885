"""Which store a search with a `key` runs on, if it goes from one end and has no heuristic.

The search with numbered states runs first, until a ranking of the keys pays. The others keep its
order, since that decides which state stands for its class.
"""

from collections.abc import Callable
from typing import TypeVar

from fewest.model.moves import Cost
from fewest.search.assumptions import AssumptionChecker
from fewest.search.best_first import Plan
from fewest.search.native.best_first import indexing, keyed_cells, keyed_layers
from fewest.search.native.best_first.compact import Restart, choose_ranking, expected_states
from fewest.search.native.best_first.search import NativeBestFirst
from fewest.search.native.best_first.store_choice import MIN_RANKS_A_STATE, on_best_store
from fewest.search.native.expander import Expander
from fewest.search.native.workers import WorkerPool

_Answer = TypeVar("_Answer")


def by_keys(
    expander: Expander,
    pool: Callable[[], WorkerPool],
    algorithm: str,
    finish: Callable[[NativeBestFirst], _Answer],
) -> _Answer:
    """What `finish` makes of the search, on whichever store suits it."""
    ranked = keyed_cells.KeyedCells if expander.problem.weighted else keyed_layers.KeyedLayers
    return on_best_store(expander, pool, algorithm, Plan(), finish, _Numbered, ranked)


class _Numbered(NativeBestFirst):
    may_infer_ranking = False

    def advance(self, opposite_f: Cost, cost_bound: Cost, size: int) -> None:
        expander, is_weighted = self.expander, self.problem.weighted
        if is_weighted and (self.costs.has_floats or expander.layout.words > keyed_cells.MAX_WORDS):
            self.may_infer_ranking = True
        if not self.may_infer_ranking and indexing.is_due(expander, expected_states(self)):
            indexing.add_samples(expander, [self.states])
            chosen = choose_ranking(self) if is_weighted else keyed_layers.choose_ranking(self)
            if chosen is not None and chosen[0].size > MIN_RANKS_A_STATE * len(self.states):
                if self.problem.checks_claims:  # while the state of every key is still at hand
                    AssumptionChecker(self.problem).check_among(self.states)
                raise Restart(chosen)
            if chosen is not None:
                self.may_infer_ranking, expander.ranking.next_attempt = True, len(self.states)
        super().advance(opposite_f, cost_bound, size)
