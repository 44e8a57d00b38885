"""The mapping that `distances` returns."""

from collections.abc import ItemsView, Iterator, Sequence, ValuesView
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

from fewest.model.moves import Cost, State
from fewest.model.packed_mapping import NativeLookup, PackedMapping
from fewest.model.results import Stats
from fewest.search.best_first import StateRegistry
from fewest.search.python.best_first import StateList

if TYPE_CHECKING:
    from fewest.search.native.packed_costs import PackedCosts

MAX_UNPACKED = 2_000_000
"""A larger table is never copied into a dict, which takes over 100 bytes a state."""

_LOOKUPS_A_CHECK = 256
_STATES_A_LOOKUP = 16

_MIN_PICKLED_PACKED = 10_000
"""Fewer states pickle quickly as they are, and then load without native code."""


class CostTable(Protocol):
    """States and their costs, however a search keeps them."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[State]: ...

    def costs(self) -> Iterator[Cost]:
        """In the order of the states."""

    def cost_of(self, state: State) -> Cost | None:
        """None for a state that was not reached."""

    @property
    def layout(self) -> Any:
        """How the states are packed, or None if they are not."""

    def packed(self) -> "PackedCosts":
        """The table as plain columns. Raises `Unsupported` if it has no such form."""

    def lookup(self) -> NativeLookup:
        """The table as compiled rules read it."""


class _NumberedCosts:
    def __init__(self, states: StateRegistry, costs: Sequence[Cost]) -> None:
        self._states, self._costs = states, costs

    def __len__(self) -> int:
        return len(self._states)

    def __iter__(self) -> Iterator[State]:
        return iter(self._states)

    def costs(self) -> Iterator[Cost]:
        return iter(self._costs)

    def cost_of(self, state: State) -> Cost | None:
        number = self._states.find(state)
        return None if number is None else self._costs[number]

    @property
    def layout(self) -> Any:
        return getattr(self._states, "unique_layout", None)

    def packed(self) -> "PackedCosts":
        from fewest.search.native.packed_costs import PackedCosts

        if self.layout is None:
            return PackedCosts.packing(list(self), self._costs)
        return PackedCosts.of(self.layout, self._states.codes(), self._costs)  # type: ignore[attr-defined]

    def lookup(self) -> NativeLookup:
        from fewest.search.native.best_first.registry import NativeCosts, NativeStates
        from fewest.search.native.packed_costs import lookup_in

        states, costs = self._states, self._costs
        if self.layout and isinstance(states, NativeStates) and isinstance(costs, NativeCosts):
            return lookup_in(states, costs)
        return lookup_in(*self.packed().registry())


class _CostsInDict:
    layout = None

    def __init__(self, costs: dict[State, Cost]) -> None:
        self._costs = costs

    def __len__(self) -> int:
        return len(self._costs)

    def __iter__(self) -> Iterator[State]:
        return iter(self._costs)

    def costs(self) -> Iterator[Cost]:
        return iter(self._costs.values())

    def cost_of(self, state: State) -> Cost | None:
        return self._costs.get(state)

    def packed(self) -> "PackedCosts":
        from fewest.search.native.packed_costs import PackedCosts

        return PackedCosts.packing(list(self), list(self.costs()))

    def lookup(self) -> NativeLookup:
        from fewest.search.native.packed_costs import lookup_in

        return lookup_in(*self.packed().registry())


class Distances(PackedMapping):
    """The least cost of each reachable state. Packed states are unpacked only when asked for."""

    _lookups = 0

    def __init__(self, states: StateRegistry, costs: Sequence[Cost], stats: Stats) -> None:
        super().__init__()
        self._table: CostTable = _NumberedCosts(states, costs)
        self.stats = stats

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[State]:
        return iter(self._table)

    def _cost_of(self, state: State) -> Cost | None:
        """Once lookups of packed states have cost a good part of what a dict would, make one."""
        if self._unpacked is not None:
            return self._unpacked.get(state)
        self._lookups += 1
        if self._lookups % _LOOKUPS_A_CHECK == 0 and self.stats.engine == "native":
            size = len(self._table)
            if size <= min(MAX_UNPACKED, _STATES_A_LOOKUP * self._lookups):
                self._unpacked = dict(self.items())
        return self._table.cost_of(state)

    def _make_lookup(self) -> NativeLookup:
        return self._table.lookup()

    def values(self) -> ValuesView[Cost]:
        return _Values(self)

    def items(self) -> ItemsView[State, Cost]:
        return _Items(self)

    def __reduce__(self) -> tuple[Any, ...]:
        table = self._table
        if table.layout is not None and len(table) >= _MIN_PICKLED_PACKED:
            from fewest.compiler import Unsupported

            with suppress(Unsupported):
                return _unpickle_packed, (table.packed().stored(), self.stats)
        return Distances, (StateList.of(self._table), list(self.values()), self.stats)

    def __repr__(self) -> str:
        return f"<Distances of {len(self):,} states>"


def distances_in(table: CostTable, stats: Stats) -> Distances:
    """The mapping for any kind of table."""
    made = Distances(StateList(), (), stats)
    made._table = table
    return made


def distances_in_dict(costs: dict[State, Cost], stats: Stats) -> Distances:
    """The mapping for a dict, which it takes over."""
    made = distances_in(_CostsInDict(costs), stats)
    made._unpacked = costs
    return made


def _unpickle_packed(stored: tuple[Any, ...], stats: Stats) -> Distances:
    """Pickles name this function, so it must keep its name, its module and its arguments."""
    from fewest.search.native.packed_costs import PackedCosts

    return Distances(*PackedCosts.restored(*stored).registry(), stats)


class _Values(ValuesView[Cost]):
    _mapping: Distances

    def __iter__(self) -> Iterator[Cost]:
        return self._mapping._table.costs()


class _Items(ItemsView[State, Cost]):
    _mapping: Distances

    def __iter__(self) -> Iterator[tuple[State, Cost]]:
        return zip(self._mapping._table, self._mapping._table.costs(), strict=True)
