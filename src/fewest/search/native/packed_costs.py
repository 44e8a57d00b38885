"""A `Distances` in packed form: for compiled rules to look states up in, and for pickles.

A pickle holds a layout as `layout_format` describes it, the classes and objects which that names,
the packed states as little-endian words, and an array of their costs. It is a stored format.
"""

import ctypes
from array import array
from collections.abc import Iterable
from typing import Any, NamedTuple

from fewest.compiler import Unsupported
from fewest.model.moves import Cost, State
from fewest.model.packed_mapping import NativeLookup
from fewest.runtime import kernel
from fewest.runtime.lowlevel import (
    Bytes,
    Floats,
    Words,
    address_of,
    float_to_bits,
    lightly_optimized,
)
from fewest.search.explicit.runner import EXACT_BELOW
from fewest.search.monitor import SearchMonitor
from fewest.search.native.best_first.registry import NativeCosts, NativeStates
from fewest.states.layout import Layout
from fewest.stores.state_registry import RegistryData, number_of

_POINTERS = {"B": Bytes, "q": Words, "d": Floats}


class PackedCosts(NamedTuple):
    """States of one layout, and their costs."""

    layout: Layout
    states: bytes
    costs: "array[Any]"
    has_integers: bool
    """Whether a cost other than 0 is an int."""

    @classmethod
    def of(cls, layout: Layout, codes: Iterable[int], costs: Iterable[Cost]) -> "PackedCosts":
        """Raises `Unsupported` unless all the states have codes, and the costs fit doubles."""
        require_codes(layout)
        numbers = list(costs)
        all_kinds, kinds = set(map(type, numbers)), set(map(type, filter(None, numbers)))
        greatest = max(numbers) if int in kinds else 0
        if not all_kinds <= {int, float} or greatest >= EXACT_BELOW:
            raise Unsupported("a Distances whose costs no double can hold", "use ints or floats")
        has_floats = float in all_kinds
        column = array("d" if has_floats else "B" if greatest < 256 else "q", numbers)
        return cls(layout, layout.as_words(list(codes)), column, int in kinds)

    @classmethod
    def packing(cls, states: list[State], costs: Iterable[Cost]) -> "PackedCosts":
        """The same for states that CPython made."""
        from fewest.compiler.shapes.inference import infer
        from fewest.compiler.shapes.joins import key_shape

        layout = Layout(key_shape(infer(states)))
        codes: list[Any] = list(map(layout.pack, states))
        if None in codes or len(set(codes)) < len(codes):
            raise Unsupported("a Distances whose states cannot be packed", "copy it with dict(...)")
        return cls.of(layout, codes, costs)

    def registry(self) -> tuple[NativeStates, NativeCosts]:
        """The states with an index, and their costs."""
        states = NativeStates(_Layouts(self.layout), False, SearchMonitor({}))
        packed, (column, count) = states.packed, self.costs.buffer_info()
        packed.use_hashes()
        packed.reserve(count)
        ctypes.memmove(packed.states.address, self.states, len(self.states))
        kernel(_to_doubles, kind=_POINTERS[self.costs.typecode])(
            column, count, packed.costs.address
        )
        packed.data.count = count
        packed.use_hashes()
        costs = NativeCosts(states)
        costs.has_floats, costs.has_integers = self.costs.typecode == "d", self.has_integers
        return states, costs

    def stored(self) -> tuple[Any, ...]:
        """What a pickle holds."""
        from fewest.states.layout_format import describe

        things = _Things([])
        description = describe(self.layout, things)
        return description, things.things, self.states, self.costs, self.has_integers

    @classmethod
    def restored(cls, description: Any, things: list[Any], *columns: Any) -> "PackedCosts":
        """The inverse of `stored`."""
        from fewest.states.layout_format import restore

        return cls(restore(description, _Things(things)), *columns)


def require_codes(layout: Layout) -> None:
    """Refuse a layout that keeps some states on the side."""
    if layout.overflow is not None:
        raise Unsupported("a Distances whose states hold very large integers", "use a dict")


def lookup_in(states: NativeStates, costs: NativeCosts) -> NativeLookup:
    """The lookup for a registry."""
    if not states.packed.is_indexed:  # a limit on memory has left it so
        states, costs = PackedCosts.of(states.layout, states.codes(), costs).registry()
    code, data = (
        kernel(_cost_bits, words=states.layout.words).address,
        address_of(states.packed.data),
    )
    return NativeLookup(states.layout, code, data, costs.has_floats, costs.has_integers, states)


@lightly_optimized
def _to_doubles(column: int, count: int, doubles: Floats, *, kind: Any) -> int:
    for index in range(count):
        doubles[index] = float(kind(column)[index])
    return 0


@lightly_optimized
def _cost_bits(registry: RegistryData, state: Words, *, words: int) -> int:
    number = number_of(registry, state, words=words)
    return -1 if number < 0 else float_to_bits(registry.costs[number])


class _Layouts:
    def __init__(self, layout: Layout) -> None:
        self.layout = self.key_layout = layout


class _Things:
    """Numbers the classes and the objects that a layout names, for `pickle` to deal with."""

    def __init__(self, things: list[Any]) -> None:
        self.things = things

    def number(self, thing: Any) -> int:
        self.things.append(thing)
        return len(self.things) - 1
