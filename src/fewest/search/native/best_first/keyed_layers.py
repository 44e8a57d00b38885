"""Breadth-first search with a `key` in a large ranked space: a bit for each rank of a key.

Beside the bitmap it holds each state and its parent or, for a census, only the states of the last
layers. It follows a change of ranking, but starts again after a change of layout.
"""

import ctypes
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable
from math import floor
from operator import sub
from typing import Any

from fewest.model.moves import Cost, State
from fewest.runtime.lowlevel import Words
from fewest.search.best_first import Plan, StateRegistry
from fewest.search.native.best_first import fallback
from fewest.search.native.best_first.compact import Chosen, Restart, expected_states
from fewest.search.native.best_first.key_checks import KEY_SAMPLES, KeySample
from fewest.search.native.best_first.records import BREADTH_FIRST, Variant
from fewest.search.native.best_first.search import NativeBestFirst
from fewest.search.native.expander import Expander
from fewest.search.native.workers import WorkerPool
from fewest.stores.bitmap import Bitmap
from fewest.stores.column import Column
from fewest.stores.packed_states import read_states
from fewest.stores.state_registry import MAX_NUMBERED, RegistryData

_NUMBERED_BYTES = 48
"""About what a registry takes for each state."""

_RESTART_BYTES = 256
"""A bitmap of so many bytes for each state is still better than starting again."""

_FIRST_ROOM = 1 << 14


def choose_ranking(search: NativeBestFirst, bytes_a_state: int = _NUMBERED_BYTES) -> Chosen | None:
    """One whose bitmap would pay."""
    policy, fits = search.expander.ranking, search.expander.monitor.can_reserve
    return policy.choose(expected_states(search), fits, hashed_bytes=bytes_a_state)


class _States:
    """The states from number `first` on, and the keys of all."""

    first = 0

    def __init__(self, expander: Expander, seen: Bitmap) -> None:
        self.layout, self._key_layout = expander.layout, expander.rules.key_layout
        self.data = RegistryData(is_ranked=1)
        self._column = Column("Q", expander.monitor, self.layout.words)
        self.adopt(seen)

    def adopt(self, seen: Bitmap) -> None:
        """Take a bitmap that holds the keys."""
        self.seen, data, shared = seen, self.data, seen.shared
        data.slots, data.tables, data.rank_all = shared.bits, shared.tables, shared.rank

    def make_room(self, wanted: int, first: int) -> int:
        """Forget the states before `first`, and say below what number there is then room."""
        column, size, kept = self._column, 8 * self.layout.words, len(self) - first
        if first > self.first:
            ctypes.memmove(column.address, self._address(first), size * kept)
            self.first = first
        try:
            if column.rows < kept + kept // 4 + wanted:
                column.reserve(kept + kept // 2 + wanted + _FIRST_ROOM)
        finally:
            self.data.states = Words(self._address(0) % (1 << 64))
        return first + column.rows

    def __len__(self) -> int:
        return self.data.count

    def __getitem__(self, number: int) -> State:
        return self.layout.unpack(self.codes([number])[0])

    def at(self, numbers: Iterable[int]) -> list[State]:
        return list(self.layout.unpack_each(self.codes(numbers)))

    def codes(self, numbers: Iterable[int]) -> list[int]:
        words, view, first = self.layout.words, self._column.view, self.first
        if words == 1:
            return [view[number - first] for number in numbers]
        return [read_states(self._address(number), 1, words)[0] for number in numbers]

    def find(self, key: Hashable) -> int | None:
        """Any key that was reached gets the number of a start, which nothing can improve on."""
        code = self._key_layout.pack(key)
        return 0 if code is not None and code in self.seen else None

    def _address(self, number: int) -> int:
        return self._column.address + 8 * self.layout.words * (number - self.first)


class _Depths:
    """The cost of each state, from the numbers at which the layers end."""

    has_floats = False

    def __init__(self, states: _States, ends: Column, progress: Any) -> None:
        self._states, self._ends, self._progress = states, ends, progress

    def __getitem__(self, number: int) -> int:
        return bisect_right(self._ends.view, number % len(self._states), hi=self._progress.layers)

    def bounds(self) -> list[int]:
        """Where each layer begins, and where the last ends. That one may be unfinished."""
        bounds = [0, *self._ends.view[: self._progress.layers]]
        return bounds + [len(self._states)] * (len(self._states) > bounds[-1])

    def typed(self, cost: float) -> Cost:
        return int(cost)


class KeyedLayers(NativeBestFirst):
    """States are numbered as ever, though a key no longer gives the number."""

    states: Any
    costs: Any

    def __init__(
        self,
        expander: Expander,
        pool: Callable[[], WorkerPool],
        plan: Plan,
        rule: str,
        *chosen: Any,
    ) -> None:
        self._chosen, self._ends = chosen, Column("Q", expander.monitor)
        super().__init__(expander, pool, plan, rule)
        self.costs = _Depths(self.states, self._ends, self._progress)
        self._make_room_for_layers()

    def advance(self, opposite_f: Cost, cost_bound: Cost, size: int) -> None:
        self._make_room_for_layers()
        super().advance(opposite_f, cost_bound, size)

    def layer_sizes(self, depth: float) -> list[int]:
        bounds = self.costs.bounds()
        bounds = bounds[: floor(min(depth, len(bounds))) + 2]
        return list(map(sub, bounds[1:], bounds))

    def some_states(self) -> StateRegistry:
        numbers = range(self.states.first, len(self.states))[-KEY_SAMPLES:]
        return KeySample(self.expander, self.states.codes(numbers))

    def spot_check(self) -> None:
        if self._progress.expanded and self.expander.is_spot_check_due():
            self.expander.spot_check(self._some_expanded(1)[0], self.rule, self.some_states())

    def _some_expanded(self, count: int) -> list[int]:
        last = max(self._progress.last_source, self.states.first)
        return list(self.states.codes(range(last, self.states.first - 1, -1)[:count]))

    def _open_registry(self) -> Any:
        self.states = _States(self.expander, self._new_bitmap(self._chosen))
        return self.states.data

    def _variant(self) -> Variant:
        words = self.expander.layout.words, self.expander.rules.key_layout.words
        variant = Variant(BREADTH_FIRST, *words, False)
        return variant._replace(has_bitmap=True, has_parents=self.problem.has_goal)

    def _choose_index(self) -> None:
        self._monitor.store = Bitmap.name

    def _make_room(self, wanted: int) -> None:
        states, first, has_parents = self.states, 0, self.problem.has_goal
        if len(states) + wanted > MAX_NUMBERED:
            raise self._monitor.limit_reached("max_memory")
        # A limit leaves a census of the layers that the monitor knows to be finished.
        if not has_parents and (depth := int(min(self._monitor.bound, self._progress.f))) > 0:
            first = max(self._ends.view[depth - 1], states.first)
        room = min(states.make_room(wanted, first), MAX_NUMBERED)
        self._workspace.reserve(room if has_parents else 0, wanted)
        self._search.state_room = room

    def _make_room_for_layers(self) -> None:
        """Each layer uses some fuel."""
        if (wanted := self._progress.layers + self._pacer.fuel + 2) > self._ends.rows:
            self._ends.reserve(2 * wanted)
        self._search.layer_ends = Words(self._ends.address)

    def _new_bitmap(self, chosen: Any) -> Bitmap:
        return Bitmap(chosen[0], chosen[1], self._monitor, 1)

    def _rerank(self, unranked: list[int]) -> None:
        """Copy the keys to a bitmap with a looser ranking."""
        from fewest.search.native.breadth_first.store_transfer import Copier, Unranked

        old = failed = self.states.seen
        old.count, copier = len(self.states), Copier(self._pool(), lambda: None, old.words)
        while True:
            self.expander.ranking.note_failure(failed.unranked(unranked))
            if (chosen := choose_ranking(self, _RESTART_BYTES)) is None:
                raise Restart
            failed = self._new_bitmap(chosen)
            try:
                copier.copy(old.everything(), failed)
            except Unranked as failure:
                unranked = list(failure.states)
                failed.free()
            else:
                self.states.adopt(failed)
                old.free()
                return

    def _widen(self, samples: list[fallback.Successor]) -> None:
        fallback.widen(self.expander, samples)
        raise Restart
