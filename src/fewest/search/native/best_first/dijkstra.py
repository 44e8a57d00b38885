"""Dijkstra's algorithm for one path in a large ranked space, in four bytes a rank.

It needs integer costs, and keeps the order of the search with numbered states.
That search runs first, until a ranking pays. A cell table cannot follow a change of ranking or of
layout, so after either the search starts again.
"""

from array import array
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from fewest.model.moves import Cost, State
from fewest.model.results import Path
from fewest.search.best_first import BestFirstSearch, Driver, Plan
from fewest.search.best_first_results import cheapest_path
from fewest.search.native.best_first import fallback, indexing
from fewest.search.native.best_first.records import COMPACT_DIJKSTRA, INEXACT, Variant
from fewest.search.native.best_first.search import NativeBestFirst
from fewest.search.native.expander import Expander
from fewest.search.native.workers import WorkerPool
from fewest.stores.cell_table import CELL_BYTES, CLOSED, MAX_RANKS, RANK, CellTable

if TYPE_CHECKING:
    from fewest.states.ranking import Ranking

_BYTES_A_STATE = 512
"""A table of so many bytes for each state reached is welcome: it takes about as long to zero as
the search has taken, and starting again should waste little."""

_MIN_RANKS_A_STATE = 8
"""A search that has covered more of its space would not repay compiling and starting again."""

_Chosen = tuple["Ranking", "array[int]"]


class _Restart(BaseException):
    """Ends a search that must start again: with a cell table if there is a ranking for one."""

    def __init__(self, chosen: _Chosen | None = None, *, is_final: bool = False) -> None:
        self.chosen, self.is_final = chosen, is_final


def dijkstra(engine: Driver, expander: Expander, pool: Callable[[], WorkerPool]) -> Path:
    """A cheapest path, for a problem with costs and no claims."""
    monitor, chosen, is_final = engine.monitor, None, False
    while True:
        monitor.begin("native", "Dijkstra", "")
        monitor.expanded = monitor.generated = monitor.fallbacks = 0
        try:
            if chosen is not None:
                return cheapest_path(engine, _CompactDijkstra(expander, pool, chosen).opened())
            kind = NativeBestFirst if is_final else _NumberedDijkstra
            return cheapest_path(engine, kind.start(expander, pool, Plan()))
        except _Restart as restart:
            chosen, is_final = restart.chosen, restart.is_final


def _choose(expander: Expander, states: int) -> _Chosen | None:
    def fits(size: int) -> bool:
        return size <= CELL_BYTES * MAX_RANKS // 2 and expander.monitor.can_reserve(size)

    return expander.ranking.choose(
        states,
        fits,
        bits_a_rank=8 * CELL_BYTES,
        hashed_bytes=_BYTES_A_STATE,
        moves=expander.compiled("moves"),
    )


class _NumberedDijkstra(NativeBestFirst):
    """The search with numbered states, which gives way to a cell table once that pays."""

    def advance(self, opposite_f: Cost, cost_bound: Cost, size: int) -> None:
        expander, states = self.expander, self.states
        self.may_infer_ranking = self.costs.has_floats
        if not self.may_infer_ranking and indexing.is_due(expander, len(states)):
            indexing.add_samples(expander, states)
            chosen = _choose(expander, len(states))
            if chosen is not None and chosen[0].size > _MIN_RANKS_A_STATE * len(states):
                raise _Restart(chosen)
        super().advance(opposite_f, cost_bound, size)


class _RankedStates:
    """The states of a cell table, by rank."""

    def __init__(self, table: CellTable, expander: Expander) -> None:
        self.table, self.layout = table, expander.layout

    def __len__(self) -> int:
        return self.table.registry.count

    def __getitem__(self, rank: int) -> State:
        return self.at([rank])[0]

    def at(self, ranks: Iterable[int]) -> list[State]:
        return list(self.layout.unpack_each(self.table.packed_at(list(ranks))))


class _CurrentCost:
    """Stands for the costs: only those of states being expanded are ever asked for."""

    has_floats = False

    def __init__(self, progress: Any) -> None:
        self._progress = progress

    def __getitem__(self, rank: int) -> int:
        return int(self._progress.f)

    def typed(self, cost: float) -> int:
        return int(cost)


class _CompactDijkstra(NativeBestFirst):
    """Ranks stand for numbers. `incumbent` holds a goal's rank and, if it is open, its parent's."""

    states: Any
    costs: Any

    def __init__(self, expander: Expander, pool: Callable[[], WorkerPool], chosen: _Chosen) -> None:
        self._table = CellTable(*chosen, expander.monitor)
        super().__init__(expander, pool, Plan(), "moves")
        self.costs = _CurrentCost(self._progress)

    def opened(self) -> BestFirstSearch:
        """Itself, with its starts open."""
        self._monitor.store = "cost for each rank"
        self._bind()
        self._table.mark_goals(self.expander.packed_goals())
        self._make_room(1)
        self._open_starts(self.problem.starts)
        return self

    def ancestry(self, number: int) -> list[int]:
        assert self.incumbent is not None
        cells, ranks = self._table.cells.view, [number]
        parent = cells[number] - CLOSED if cells[number] >= CLOSED else self.incumbent[1]
        while parent != ranks[-1]:
            ranks.append(parent)
            parent = cells[parent] - CLOSED
        return ranks[::-1]

    def spot_check(self) -> None:
        if self._progress.expanded and self.expander.is_spot_check_due():
            self.expander.spot_check(self._table.packed_at([self._progress.last_source])[0])

    def allow_fractions(self) -> None:
        raise _Restart(is_final=True)

    def _open_registry(self) -> Any:
        self.states = _RankedStates(self._table, self.expander)
        return self._table.data

    def _variant(self) -> Variant:
        return Variant(COMPACT_DIJKSTRA, self.expander.layout.words, 0, False)

    def _make_room(self, wanted: int) -> None:
        self._workspace.reserve(0, wanted)
        self._search.state_room = 2 * MAX_RANKS

    def _remedy(self, outcome: int) -> None:
        if outcome == INEXACT:
            raise _Restart(is_final=True)
        super()._remedy(outcome)

    def _rerank(self, unranked: list[int]) -> None:
        self.expander.ranking.note_failure(unranked)
        self._table.cells.free()
        raise _Restart(_choose(self.expander, len(self.states)))

    def _widen(self, samples: list[fallback.Successor]) -> None:
        self.expander.widen(self.expander.pack([each[0] for each in samples])[1])
        raise _Restart

    def _expand_in_python(self, source: int) -> bool:
        entry = self._search.stack[self._progress.committed]
        self._table.cells.view[entry & RANK] = CLOSED | entry >> 32
        return super()._expand_in_python(source)
