"""Dijkstra's algorithm with a `key` in a large ranked space: a narrow cell for each rank of a key.

A rank gives no state, so each open entry carries its own. The path is a list of keys, which CPython
follows from the start.
"""

from typing import Any

from fewest.model.moves import Cost, State
from fewest.search.best_first import StateRegistry
from fewest.search.native.best_first.compact import CompactSearch
from fewest.search.native.best_first.key_checks import KEY_SAMPLES, KeySample
from fewest.search.native.best_first.records import Variant
from fewest.search.replay import cheapest_step_to, moves_changed
from fewest.stores.cell_table import CellTable
from fewest.stores.packed_states import read_states

MAX_WORDS = 4
"""A longer state does not fit an entry of the radix heap."""


class _States:
    """Of all the states reached, it has only the one that CPython is about to expand."""

    source: State = None

    def __init__(self, table: CellTable) -> None:
        self._table = table

    def __len__(self) -> int:
        return self._table.registry.count

    def __getitem__(self, rank: int) -> State:
        return self.source


class KeyedCells(CompactSearch):
    """Ranks are those of keys."""

    def steps_to(self, number: int) -> tuple[list[State], list[Any]]:
        problem, packed = self.problem, self._table.packed_at(self.ancestry(number))
        first, *keys = self.expander.rules.key_layout.unpack_each(packed)
        states, names = [next(it for it in problem.starts if problem.identify(it) == first)], []
        for key in keys:
            if (step := cheapest_step_to(problem, states[-1], key)) is None:
                raise moves_changed(states[-1])
            states.append(step[0])
            names.append(step[1])
        return states, names

    def cost_to(self, number: int) -> Cost:
        return self.incumbent_cost

    def some_states(self) -> StateRegistry:
        return KeySample(self.expander, self._some_expanded(KEY_SAMPLES))

    def spot_check(self) -> None:
        if self._progress.expanded and self.expander.is_spot_check_due():
            self.expander.spot_check(self._some_expanded(1)[0], self.rule, self.some_states())

    def _some_expanded(self, count: int) -> list[int]:
        """Those of the current round, or else of the last."""
        return [self._state_at(place) for place in range(min(count, self._progress.end) or 1)]

    def _state_at(self, place: int) -> int:
        variant = self._workspace.variant
        state = self._search.stack + (place * variant.payload + 1)
        return read_states(state.address, 1, variant.words)[0]

    def _open_registry(self) -> Any:
        registry = super()._open_registry()
        self.states = _States(self._table)
        return registry

    def _variant(self) -> Variant:
        return super()._variant()._replace(key_words=self.expander.rules.key_layout.words)

    def _expand_in_python(self, source: int) -> bool:
        self.states.source = self.expander.layout.unpack(self._state_at(self._progress.committed))
        return super()._expand_in_python(source)
