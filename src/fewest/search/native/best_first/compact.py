"""One cheapest path in a large ranked space, on a cell table of four or eight bytes a rank.

It needs integer costs, and keeps the order of the search with numbered states. A cell table cannot
follow a change of ranking or of layout, so after either the search starts again.
"""

from array import array
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, cast

from fewest.model.moves import Cost, State
from fewest.search.best_first import Plan, StateRegistry, reached
from fewest.search.native.best_first import fallback, indexing
from fewest.search.native.best_first.records import A_STAR, DIJKSTRA, INEXACT, Variant
from fewest.search.native.best_first.search import NativeBestFirst
from fewest.search.native.expander import Expander
from fewest.search.native.workers import WorkerPool
from fewest.search.registry_subset import Selection
from fewest.stores.cell_table import (
    CELL_BYTES,
    CLOSED,
    GOAL,
    MAX_RANKS,
    NARROW,
    RANK,
    WIDE,
    CellTable,
    cost_in,
)

if TYPE_CHECKING:
    from fewest.states.ranking import Ranking

_BYTES_A_STATE = 512
"""A table of so many bytes for each state reached is welcome: it takes about as long to zero as
the search has taken, and starting again should waste little."""

_SAMPLES = 2000

Chosen = tuple["Ranking", "array[int]"]


class Restart(BaseException):
    """Ends a search that must start again: with a cell table if there is a ranking for one."""

    def __init__(self, chosen: Chosen | None = None, *, is_final: bool = False) -> None:
        self.chosen, self.is_final = chosen, is_final


def cell_width(search: NativeBestFirst) -> int:
    plan = search.plan
    return WIDE if plan.both_ends or plan.edges or search.problem.heuristic is not None else NARROW


def expected_states(search: NativeBestFirst) -> int:
    return reached(search) * min(search.expander.eagerness, indexing.MAX_EAGERNESS)


def choose_ranking(search: NativeBestFirst, states: int = 0) -> Chosen | None:
    """One whose cell tables would pay for so many states, or else for those that are expected."""
    expander, rank_bytes = search.expander, CELL_BYTES * cell_width(search) << search.plan.both_ends

    def fits(size: int) -> bool:
        return size <= rank_bytes * MAX_RANKS // 2 and expander.monitor.can_reserve(size)

    return expander.ranking.choose(
        states or expected_states(search),
        fits,
        bits_a_rank=8 * rank_bytes,
        hashed_bytes=_BYTES_A_STATE,
        moves=None if expander.has("key") else expander.compiled("moves"),
    )


class _RankedStates:
    """The states of a cell table, by rank."""

    def __init__(self, table: CellTable, expander: Expander) -> None:
        self._table, self.layout = table, expander.layout

    def __len__(self) -> int:
        return self._table.registry.count

    def __getitem__(self, rank: int) -> State:
        return self.at([rank])[0]

    def at(self, ranks: Iterable[int]) -> list[State]:
        return list(self.layout.unpack_each(self.codes(ranks)))

    def codes(self, ranks: Iterable[int]) -> list[int]:
        return self._table.packed_at(list(ranks))

    def find(self, state: State) -> int | None:
        return None if (code := self.layout.pack(state)) is None else self.reached(code)

    def reached(self, code: int) -> int | None:
        """The rank of a packed state, if the search has reached it."""
        rank = self._table.rank(code)
        return rank if rank is not None and self._table[rank] > GOAL else None


class _RankedCosts:
    """Their costs. With narrow cells, only those of states being expanded are ever asked for."""

    has_floats = False

    def __init__(self, table: CellTable, progress: Any) -> None:
        self._table, self._progress = table, progress

    def __getitem__(self, rank: int) -> int:
        return int(self._progress.f) if self._table.width == NARROW else cost_in(self._table[rank])

    def typed(self, cost: float) -> Cost:
        return int(cost) if cost.is_integer() else cost


class CompactSearch(NativeBestFirst):
    """Ranks stand for numbers. From one end, `incumbent` is a goal's rank and its parent's."""

    states: Any
    costs: Any

    def __init__(
        self,
        expander: Expander,
        pool: Callable[[], WorkerPool],
        plan: Plan,
        rule: str,
        ranking: "Ranking",
        tables: "array[int]",
    ) -> None:
        self._chosen = ranking, tables
        super().__init__(expander, pool, plan, rule)
        self.costs = _RankedCosts(self._table, self._progress)

    def ancestry(self, number: int) -> list[int]:
        assert self.incumbent is not None
        table, ranks = self._table, [number]
        has_parent = table.width == WIDE or table[number] >= CLOSED
        parent = table.parent(number) if has_parent else self.incumbent[1]
        while parent != ranks[-1]:
            ranks.append(parent)
            parent = table.parent(parent)
        return ranks[::-1]

    def some_states(self) -> StateRegistry:
        return Selection(self.states, self._table.sample(_SAMPLES))

    def spot_check(self) -> None:
        if self._progress.expanded and self.expander.is_spot_check_due():
            (packed,) = self._table.packed_at([self._progress.last_source])
            self.expander.spot_check(packed, self.rule)

    def allow_fractions(self) -> None:
        if self.costs.has_floats:
            raise Restart(is_final=True)
        super().allow_fractions()

    def _some_expanded(self, count: int) -> list[int]:
        return self._table.packed_at([self._progress.last_source])

    def _open_registry(self) -> Any:
        self._table = table = CellTable(*self._chosen, cell_width(self), self._monitor)
        self.states = _RankedStates(table, self.expander)
        self._mark_goals()
        return table.data

    def _mark_goals(self) -> None:
        for goal in () if self.plan.both_ends else self.expander.packed_goals():
            if (rank := self._table.rank(goal)) is not None:
                self._table[rank] = GOAL

    def _variant(self) -> Variant:
        algorithm = DIJKSTRA if self.problem.heuristic is None else A_STAR
        words, has_ties = self.expander.layout.words, bool(self.plan.edges)
        return Variant(algorithm, words, 0, has_ties, self._table.width, self.plan.both_ends)

    def _choose_index(self) -> None:
        self._monitor.store = "cost for each rank"

    def _make_room(self, wanted: int) -> None:
        self._workspace.reserve(0, wanted)
        self._search.state_room = 2 * MAX_RANKS

    def _remedy(self, outcome: int) -> None:
        if outcome == INEXACT:
            raise Restart(is_final=True)
        super()._remedy(outcome)

    def _rerank(self, unranked: list[int]) -> None:
        self.expander.ranking.note_failure(unranked)
        for side in self._sides:
            cast(CompactSearch, side)._table.cells.free()
        raise Restart(choose_ranking(self))

    def _widen(self, samples: list[fallback.Successor]) -> None:
        fallback.widen(self.expander, samples)
        raise Restart

    def _expand_in_python(self, source: int) -> bool:
        if self._table.width == NARROW and not self._workspace.variant.keeps_costs:
            entry = self._search.stack[self._progress.committed * self._workspace.variant.payload]
            self._table[entry & RANK] = CLOSED | entry >> 32
        return super()._expand_in_python(source)
