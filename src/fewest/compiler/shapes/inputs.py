"""Captured data that is passed at run time, so that code compiled once serves other data too.

The compiler never sees such data. It sees a *format*: the types, and generous bounds. At each call
the data is checked against its format and copied into tables, a column at a time.
"""

import enum
import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import Unsupported
from fewest.compiler.shapes import ndarrays
from fewest.compiler.shapes.base import DoesNotFit
from fewest.compiler.shapes.captured import ATTRIBUTE_ORDERS, SHARED
from fewest.compiler.shapes.input_containers import Containers
from fewest.compiler.shapes.input_formats import (
    Alternatives,
    Floats,
    Format,
    Integers,
    Records,
    Sequences,
    Symbols,
    Tables,
    WideIntegers,
)
from fewest.compiler.values import allow_list, numpy_types, objects, wide
from fewest.compiler.values.abstract import ZERO, StandIn, Value

MAX_RECORD_PARTS = 8
MAX_DEPTH = 8

_CONTAINERS = set, frozenset, dict, defaultdict, Counter
_SEQUENCES = tuple, list, str, bytes, bytearray


class Input:
    """One variable. Its format holds this value, and what an earlier input's format held."""

    def __init__(self, value: Any, earlier: "Input | None") -> None:
        self._format: Format | None
        try:
            self._format = _format_of([value], earlier._format if earlier else None, 0)
        except (Unsupported, DoesNotFit):
            self._format = None  # which matters only if the rules read it
        self._is_read = False

    @property
    def has_defaultdict(self) -> bool:
        formats = self._format.descendants() if self._format and self._is_read else ()
        return any(each.shape.kind is defaultdict for each in formats)

    @property
    def has_objects(self) -> bool:
        """Whether the rules may read an instance of a class of the user's in it."""
        formats = self._format.descendants() if self._format and self._is_read else ()
        return any(objects.is_user_class(kind) for each in formats for kind in each.kinds)

    def stand_in(self) -> StandIn:
        return StandIn(self._load)

    def fill(self, value: Any, tables: Tables) -> None:
        """Add the tables of a value. Raises DoesNotFit."""
        if self._is_read and self._format is not None:
            self._format.fill([value], tables)

    def _load(self) -> Value:
        if self._format is None:
            raise Unsupported("data that cannot be passed at run time", "please report it")
        self._is_read = True
        if any(each.shape.kind.__hash__ is None for each in self._format.descendants()[1:]):
            builder.unit.memo[SHARED] = True  # a later call's data may hold one list twice
        for each in self._format.descendants():  # and may have its attributes in any order
            if names := getattr(each.shape, "names", None):
                orders = builder.unit.memo.setdefault((each.shape.kind, ATTRIBUTE_ORDERS), set())
                orders.update(itertools.permutations(names, 2))
        return self._format.load(ZERO)


def _format_of(things: Sequence[Any], earlier: Format | None, depth: int) -> Format:
    if depth > MAX_DEPTH:
        raise DoesNotFit
    before = earlier.parts if isinstance(earlier, Alternatives) else [earlier] if earlier else []
    formats = {each.group: each for each in before if each.kinds}
    kinds = sorted(set(map(type, things)), key=lambda kind: kind.__qualname__)
    members = {kind: [it for it in things if type(it) is kind] for kind in kinds[1:] and kinds}
    groups: dict[Hashable, list[Any]] = {}
    for kind in kinds:
        own: Any = members.get(kind, things)
        allow_list.require_allowed_objects(kind, own)
        is_character = kind is str and str not in formats and set(map(len, own)) == {1}
        is_symbol = is_character or kind is type(None) or issubclass(kind, enum.Enum)
        groups.setdefault(Symbols if is_symbol else kind, []).extend(own)
    for group, own in groups.items():
        formats[group] = _format_of_kind(group, own, formats.get(group), depth)
    if str in formats and isinstance(symbols := formats.get(Symbols), Symbols):
        formats[Symbols] = Symbols([it for it in symbols.options if type(it) is not str], None)
    parts = [each for each in formats.values() if each.kinds]
    return Alternatives(parts) if len(parts) > 1 else parts[0] if parts else Symbols((), None)


def _format_of_kind(kind: Any, things: list[Any], earlier: Any, depth: int) -> Format:
    def inner(items: Any, before: Format | None) -> Format:
        return _format_of(list(items), before, depth + 1)

    if kind is Symbols:
        return Symbols(things, earlier)
    if kind is int:
        ends = [min(things), max(things)]
        ends += [earlier.shape.low, earlier.shape.high] if earlier else []
        if not wide.is_narrow(min(ends), max(ends)):
            wide.require_bounded(*ends)
            return WideIntegers(min(ends), max(ends))
    if kind in (int, bool):
        return Integers(kind, things, earlier)
    if kind is float:
        return Floats()
    if kind is complex:
        before = earlier.parts if earlier else (None, None)
        columns = ([it.real for it in things], [it.imag for it in things])
        parts = [Integers(float, *pair) for pair in zip(columns, before, strict=True)]
        return Records(complex, ("real", "imag"), parts)
    if numpy_types.is_array(kind):
        is_bool = (scalar := ndarrays.scalar_type(things)) is numpy_types.module().bool_
        earlier = earlier if earlier and earlier.scalar_type is scalar else None
        bounds = ndarrays.extremes(flat := ndarrays.flattened(things))
        examples = flat.tolist() if bounds is None else map(bool if is_bool else int, bounds)
        return ndarrays.Arrays(things, inner(examples, earlier and earlier.parts[0]))
    if kind in _CONTAINERS:
        keys = inner(itertools.chain.from_iterable(things), earlier and earlier.parts[0])
        if not issubclass(kind, dict):
            return Containers(things, [keys], earlier)
        values = itertools.chain.from_iterable(map(dict.values, things))
        return Containers(things, [keys, inner(values, earlier and earlier.parts[1])], earlier)
    names = None if objects.is_sequence(kind) else tuple(objects.parts_of(things[0]) or ())
    if names == () or (names is None and kind not in _SEQUENCES and kind.__dictoffset__):
        raise DoesNotFit
    if names is not None or _are_records(kind, things, earlier):
        count = len(names or things[0])
        before = earlier.parts if earlier and len(earlier.parts) == count else [None] * count
        pairs = zip(Records.columns(things, names, count), before, strict=True)
        return Records(kind, names, [inner(*pair) for pair in pairs])
    items = "".join(things) if kind is str else itertools.chain.from_iterable(things)
    before = earlier.parts[0] if earlier and earlier.parts else None
    return Sequences(kind, things, inner(items, before), earlier)


def _are_records(kind: type, rows: Sequence[Any], earlier: Format | None) -> bool:
    """Whether sequences look like a few fields each, rather than rows of like things."""
    lengths = set(map(len, rows))
    if earlier is not None:
        return isinstance(earlier, Records) and lengths == {len(earlier.parts)}
    if len(lengths) > 1 or not issubclass(kind, (tuple, list)) or (kind is list and len(rows) < 9):
        return False
    is_mixed = kind is not list and len(set(map(type, rows[0]))) > 1
    return hasattr(kind, "_fields") or 0 < len(rows[0]) <= (MAX_RECORD_PARTS if is_mixed else 4)
