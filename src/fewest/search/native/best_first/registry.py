"""A packed registry as the rest of the program sees it: states and costs as Python objects."""

import ctypes
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, count, repeat
from typing import Any, Protocol

from fewest.compiler import Unsupported
from fewest.model.moves import Cost, State
from fewest.runtime.lowlevel import Words
from fewest.search.best_first import layer_sizes
from fewest.search.monitor import SearchMonitor
from fewest.states.batch import MAX_STATES
from fewest.states.layout import Layout
from fewest.states.rules import CompiledRule, PackedRules, Repack
from fewest.stores.column import Column
from fewest.stores.packed_states import read_states, write_states
from fewest.stores.recycling import Recycler
from fewest.stores.state_registry import PackedRegistry

_registries: Recycler[PackedRegistry] = Recycler()


class Layouts(Protocol):
    """How states and keys are packed."""

    layout: Layout
    key_layout: Layout


class NativeStates:
    """The states of one side of a search, unpacked as they are asked for.

    Results keep it for as long as they need. After that its memory may serve another search.
    """

    def __init__(self, rules: Layouts, has_keys: bool, monitor: SearchMonitor) -> None:
        self._has_keys = has_keys
        self._unpacked: dict[Hashable, int] = {}
        self._adopt(rules)
        # Under a memory limit, what fits must not depend on earlier calls.
        is_fresh, make = monitor.must_save_memory, partial(PackedRegistry, *self._kind[:2])
        self.packed = _registries.lend(self._kind, make, monitor, is_fresh=is_fresh)
        self.packed.clear()
        self._data = self.packed.data

    def _adopt(self, rules: Layouts) -> None:
        self.layout = layout = rules.layout
        self.identity_layout = identities = rules.key_layout if self._has_keys else layout
        self._kind = layout.words, identities.words if self._has_keys else 0, identities.bits

    @property
    def unique_layout(self) -> Layout | None:
        """The layout, if equal states have one code in it."""
        return None if self._has_keys else self.layout

    def __del__(self) -> None:
        if "packed" in vars(self) and _registries is not None:
            _registries.give_back(self._kind, self.packed)

    def __len__(self) -> int:
        return self._data.count

    def __getitem__(self, number: int, /) -> State:
        return self.layout.unpack(self.packed.packed(number))

    def __iter__(self) -> Iterator[State]:
        return chain.from_iterable(map(self._batch_from, range(0, len(self), MAX_STATES)))

    def _batch_from(self, first: int) -> Iterable[State]:
        size, count = 8 * self.layout.words, min(MAX_STATES, len(self) - first)
        data = ctypes.string_at(self.packed.states.address + size * first, size * count)
        return self.layout.unpack_all(data)

    def at(self, numbers: Iterable[int]) -> list[State]:
        """The states that have these numbers."""
        return list(self.layout.unpack_each(self.packed.packed_at(numbers)))

    def codes(self, numbers: Iterable[int] | None = None) -> Iterable[int]:
        """The packed states that have these numbers, or else all of them."""
        return self.packed.packed_at(range(len(self)) if numbers is None else numbers)

    def find(self, identity: Hashable, /) -> int | None:
        """The number of the state with a key, or of a state if there are no keys."""
        hash(identity)
        if not self.packed.is_indexed:
            return self._find_in_python(identity)
        try:
            code = self.identity_layout.find_often(identity)
        except Unsupported:
            return self._find_in_python(identity)
        return None if code is None else self.packed.find(code)

    def _find_in_python(self, identity: Hashable) -> int | None:
        """Without an index, or where only CPython knows equality. It costs a dict of all."""
        first = len(self._unpacked)
        codes = self.packed.read_identities(first, len(self) - first)
        self._unpacked.update(zip(map(self.identity_layout.unpack, codes), count(first)))
        return self._unpacked.get(identity)

    def repack(self, rules: PackedRules, repack: Repack) -> None:
        """Move every state to the widened layout, with a hashed index."""
        packed = self.packed
        states = keys = self._converted(packed.states, repack.states, self.layout, rules.layout)
        if self._has_keys:
            keys = self._converted(packed.keys, repack.keys, self.identity_layout, rules.key_layout)
        packed.is_intact = False
        self._adopt(rules)
        packed.replace(states, self._kind[0], keys, self._kind[1])
        packed.use_hashes()

    def _converted(
        self, column: Column, rule: CompiledRule | None, old: Layout, new: Layout
    ) -> Column:
        if rule is None:
            return column
        converted, batch = Column("Q", self.packed.account, new.words, column.rows), rule.batch()
        for first in range(0, len(self), MAX_STATES):
            batch.states = source = Words(column.address) + first * old.words
            batch.count = min(MAX_STATES, len(self) - first)
            rule.run(batch)
            target = Words(converted.address) + first * new.words
            ctypes.memmove(target, batch.results, 8 * new.words * batch.count)
            for item in map(batch.fallbacks.__getitem__, range(batch.fallback_count)):
                (code,) = read_states((source + item * old.words).address, 1, old.words)
                wider: Any = new.pack(old.unpack(code))
                write_states((target + item * new.words).address, [wider], new.words)
        return converted


class NativeCosts(Sequence[Cost]):
    """The costs of some `NativeStates`.

    They are held as doubles. A whole one is read as an int, unless every move has cost a float.
    """

    has_floats = has_integers = False
    """Whether a move may cost a float, and whether one may cost an int."""
    are_depths = False
    """Whether they are whole and never fall, as in breadth-first search."""
    starts = 0
    """The first so many states cost the int 0."""

    def __init__(self, states: NativeStates) -> None:
        self._states, self._column = states, states.packed.costs

    def __len__(self) -> int:
        return len(self._states)

    def __getitem__(self, number: Any) -> Cost:
        if number < 0:
            number += len(self)
        return 0 if number < self.starts else self.typed(self._column.view[number])

    def __iter__(self) -> Iterator[Cost]:
        if self.are_depths:
            return chain.from_iterable(map(repeat, count(), layer_sizes(self.doubles())))
        convert: Any = self.typed if self.has_floats else float.__trunc__
        batches = (
            self._column.view[first : min(first + MAX_STATES, len(self))].tolist()
            for first in range(self.starts, len(self), MAX_STATES)
        )
        costs = chain.from_iterable(batches)
        is_float = self.has_floats and not self.has_integers
        return chain(repeat(0, self.starts), costs if is_float else map(convert, costs))

    def typed(self, cost: float) -> Cost:
        """A cost, of the type that CPython would most likely have given it."""
        return (
            int(cost) if (self.has_integers or not self.has_floats) and cost.is_integer() else cost
        )

    def doubles(self) -> Any:
        """A view of them all, which is valid for as long as this object lives."""
        return self._column.view[: len(self)]
