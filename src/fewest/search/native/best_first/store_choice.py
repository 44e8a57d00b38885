"""Which store the search for one cheapest path runs on.

The search with numbered states runs first, until a ranking for a cell table pays.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from fewest.model.moves import Cost
from fewest.model.results import Path
from fewest.search import best_first_results
from fewest.search.best_first import Driver, Plan, reached
from fewest.search.native.best_first import indexing
from fewest.search.native.best_first.compact import (
    Restart,
    cell_width,
    choose_ranking,
    expected_states,
)
from fewest.search.native.best_first.search import NativeBestFirst
from fewest.search.native.delta_stepping.one_path import PathSearch
from fewest.search.native.expander import Expander
from fewest.search.native.workers import WorkerPool
from fewest.stores.cell_table import WIDE

MIN_RANKS_A_STATE = 8
"""A search that has covered more of its space would not repay compiling and starting again."""

_Answer = TypeVar("_Answer")


def cheapest_path(
    engine: Driver, expander: Expander, pool: Callable[[], WorkerPool], algorithm: str, plan: Plan
) -> Path:
    """The path that a best-first search finds, on whichever store suits it."""
    finish = partial(best_first_results.cheapest_path, engine)
    return on_best_store(expander, pool, algorithm, plan, finish, _Numbered, PathSearch)


def on_best_store(
    expander: Expander,
    pool: Callable[[], WorkerPool],
    algorithm: str,
    plan: Plan,
    finish: Callable[[NativeBestFirst], _Answer],
    numbered: type[NativeBestFirst],
    compact: type[NativeBestFirst],
) -> _Answer:
    """What `finish` makes of a search, which is of one of these kinds and may raise `Restart`."""
    monitor, chosen, is_final = expander.monitor, None, False
    while True:
        monitor.begin("native", algorithm, "")
        monitor.expanded = monitor.generated = monitor.fallbacks = 0
        kind = compact if chosen else NativeBestFirst if is_final else numbered
        try:
            # Nothing here may hold the search, or its memory would outlast it.
            return finish(kind.start(expander, pool, plan, *chosen or ()))
        except Restart as restart:
            chosen, is_final = restart.chosen, restart.is_final


class _Numbered(NativeBestFirst):
    """The search with numbered states, which gives way to a cell table once that pays."""

    may_infer_ranking = False

    def advance(self, opposite_f: Cost, cost_bound: Cost, size: int) -> None:
        expander, states = self.expander, reached(self)
        if self.costs.has_floats or self.min_step or self.problem.key is not None:
            self._stay_numbered()
        if not self.may_infer_ranking and indexing.is_due(expander, expected_states(self)):
            indexing.add_samples(expander, [side.states for side in self._sides])
            chosen = choose_ranking(self)
            # Where estimates or two ends prune a puzzle, the search touches few of all its ranks.
            if chosen is not None and cell_width(self) == WIDE and not chosen[0].is_of_ranges:
                expander.ranking.next_attempt = states
                self._stay_numbered()
            elif chosen is not None and chosen[0].size > MIN_RANKS_A_STATE * states:
                raise Restart(chosen)
        super().advance(opposite_f, cost_bound, size)

    def _stay_numbered(self) -> None:
        for side in self._sides:
            side.may_infer_ranking = True
