"""Captured lists, grids, dicts and sets, as tables that the compiled code is given at run time.

Data is stored by column, so a list of pairs is two tables, and a grid is one long table and the
start of each row. Only the rough size and range of the data shape the code.
"""

import collections
import itertools
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.backend.ir import Operand
from fewest.compiler.shapes.base import Collection, FitCheck, Leaves, Shape, Shaped, memoised
from fewest.compiler.shapes.inference import all_whole, by_kind
from fewest.compiler.shapes.records import RecordShape, UnionShape
from fewest.compiler.shapes.scalars import FloatShape, IntShape, in_whole_words
from fewest.compiler.shapes.symbols import NOTHING, symbols
from fewest.compiler.values import allow_list, dict_uses, integers, numpy_types, objects, wide
from fewest.compiler.values.abstract import INT64_MAX, INT64_MIN, Int, Value, float_bits
from fewest.compiler.values.memory import ConstantTable, rounded
from fewest.compiler.values.words import signed

MAX_RECORD_PARTS = 8
MAX_WORDS_AS_SYMBOLS = 64
SHARED = "shared"
"""Noted in the memo once a table or a state has had one list twice, which packing hides."""
ATTRIBUTE_ORDERS = "attribute orders"
"""With a class, the key in the memo of each two attributes that an instance may have in turn."""


class Column:
    """Objects of one shape, as a table for each of its leaves."""

    def __init__(self, things: Sequence[Any]) -> None:
        self.shape, leaves = _split(things)
        self.tables = [ConstantTable(numbers, bounds) for numbers, bounds in leaves]

    def load(self, index: Int) -> Value:
        return self.shape.build(table.load(index).ref for table in self.tables)


_Leaf = tuple[Sequence[int], tuple[int, int] | None]


@allow_list.limits_nesting
def _split(things: Sequence[Any]) -> tuple[Shape, list[_Leaf]]:
    groups = by_kind(things, _classify)
    for kind, members in groups.items():
        if kind.__hash__ is None and len(set(map(id, members))) < len(members):
            builder.unit.memo[SHARED] = True
    if str in groups and _are_names(set(groups[str])):
        groups = by_kind(things, lambda kind: object if kind is str else _classify(kind))
    if len(groups) < 2:
        return _split_kind(*groups.popitem()) if groups else (NOTHING, [((), None)])
    alternatives = [_split_kind(kind, members) for kind, members in groups.items()]
    tag_of = {type(thing): tag for tag, group in enumerate(groups.values()) for thing in group}
    tags = [tag_of[type(thing)] for thing in things]
    leaves: list[_Leaf] = [(tags, None)]
    for tag, (_, own) in enumerate(alternatives):
        for numbers, _ in own:
            source = iter(numbers)
            leaves.append(([next(source) if each == tag else 0 for each in tags], None))
    return UnionShape([shape for shape, _ in alternatives]), leaves


def _are_names(strings: set[str]) -> bool:
    """Whether strings are characters or a few words, rather than the rows of a grid."""
    lengths = set(map(len, strings))
    short = max(lengths) <= 3 or (len(lengths) > 1 and max(lengths) <= 12)
    return lengths == {1} or (short and len(strings) <= MAX_WORDS_AS_SYMBOLS)


def _classify(kind: type) -> type:
    plain = kind in (*objects.NUMBERS, *objects.SETS, range) or issubclass(kind, dict)
    by_parts = objects.is_user_class(kind) and not objects.is_atom(kind)
    by_parts |= numpy_types.is_scalar(kind)
    return kind if plain or by_parts or objects.is_sequence(kind) else object


def _split_kind(kind: type, things: Sequence[Any]) -> tuple[Shape, list[_Leaf]]:
    if kind in (int, bool) or (kind is float and all_whole(things)):
        numbers = list(map(int, things)) if kind is float else things
        if builder.kernel_mode:
            numbers = list(map(signed, numbers))
        low, high = min(numbers), max(numbers)
        if low >= INT64_MIN and high <= INT64_MAX:
            bounds = rounded(int(low), int(high)) if len(things) > 32 else None
            return IntShape(kind, *(bounds or (int(low), int(high)))), [(numbers, bounds)]
        if wide.is_bounded(low, high):
            whole = in_whole_words(low, high)
            words = ([signed(number >> 64 * k) for number in numbers] for k in range(whole.size))
            return whole, [(column, (INT64_MIN, INT64_MAX)) for column in words]
    elif kind is float:
        return FloatShape(), [([signed(float_bits(number)) for number in things], None)]
    elif kind in objects.SETS or issubclass(kind, dict):
        return CapturedContainerShape(things), [(range(len(things)), None)]
    elif objects.is_sequence(kind):
        return _split_sequences(kind, things)
    elif kind is not object:
        rows: list[Any] = [objects.parts_of(thing) for thing in things]
        if all(row is not None and row.keys() == rows[0].keys() for row in rows):
            return _split_records(kind, tuple(rows[0]), [list(row.values()) for row in rows])
    shape = symbols(set(things) if set(map(type, things)) == {str} else things)
    return shape, [(shape.pack_all(things), (0, shape.count - 1) if len(things) > 64 else None)]


def _split_records(kind: type, names: Any, rows: Sequence[Any]) -> tuple[Shape, list[_Leaf]]:
    columns = [_split([row[index] for row in rows]) for index in range(len(rows[0]))]
    shape = RecordShape(kind, names, [shape for shape, _ in columns])
    return shape, [leaf for _, leaves in columns for leaf in leaves]


def _split_sequences(kind: type, things: Sequence[Any]) -> tuple[Shape, list[_Leaf]]:
    lengths = list(map(len, things))
    low, high = min(lengths), max(lengths)
    if low == high and (hasattr(kind, "_fields") or (kind is not str and _is_record(things[0]))):
        return _split_records(kind, None, things)
    items = Column("".join(things) if kind is str else list(itertools.chain.from_iterable(things)))
    starts: Sequence[int] = list(itertools.accumulate(lengths[:-1], initial=0))
    if low == high > 0:  # a rectangular grid needs no table of its rows
        starts = range(0, low * len(things), low)
    bounds = (low, high) if low == high or len(things) <= 32 else rounded(low, high)
    return ColumnSliceShape(kind, items, *bounds), [(starts, None), (lengths, None)]


def _is_record(row: Sequence[Any]) -> bool:
    mixed = len(set(map(type, row))) > 1 and isinstance(row, tuple)
    return len(row) <= (MAX_RECORD_PARTS if mixed else 3)


class ColumnSlice(Collection):
    """A slice of a column, as a sequence that cannot be changed."""

    __slots__ = ("start",)
    shape: "ColumnSliceShape"

    def __init__(self, kind: type, column: Column, start: Operand, length: Int) -> None:
        self.shape, self.kind = ColumnSliceShape(kind, column, length.low, length.high), kind
        self.start, self.length = Int(start, 0, 1 << 40), length

    def leaves(self) -> Leaves:
        return [self.start.ref, self.length.ref]

    def item(self, index: Int) -> Value:
        return self.shape.column.load(integers.add(self.start, index.within(0, 1 << 40)))


class ColumnSliceShape(Shape):
    size = 2

    def __init__(self, kind: type, column: Column, low: int, high: int) -> None:
        self.key = self.kind, self.column, self.low, self.high = kind, column, low, high
        self.item = column.shape

    def _flatten(self, value: Value, fit: FitCheck) -> Leaves:
        if type(value) is not ColumnSlice or value.shape.key[:2] != (self.kind, self.column):
            return self.undecided(fit, value)
        fit.need(integers.between(self.low, value.length, self.high))
        return value.leaves()

    def build(self, leaves: Iterator[Operand]) -> Value:
        return ColumnSlice(
            self.kind, self.column, next(leaves), Int(next(leaves), self.low, self.high)
        )


def as_column(sequence: Any) -> ColumnSlice:
    """A known sequence, ready to be indexed at run time."""
    column = memoised(sequence, "column", lambda: Column(sequence))
    return ColumnSlice(type(sequence), column, 0, Int(len(sequence)))


class CapturedContainer(Shaped):
    """One of several captured sets or dicts."""

    __slots__ = ("row",)
    shape: "CapturedContainerShape"

    def __init__(self, shape: "CapturedContainerShape", row: Operand) -> None:
        self.shape, self.kind = shape, shape.kind
        self.row = Int(row, 0, shape.rows - 1)

    def leaves(self) -> Leaves:
        return [self.row.ref]

    def keys(self) -> Value:
        """The keys, in CPython's order."""
        return self._listed("keys", list)

    def entries(self) -> Value:
        if self.kind in objects.SETS:
            return self.keys()
        return self._listed("entries", lambda mapping: list(objects.entries_of(mapping)))

    def _listed(self, name: str, to_list: Any) -> Value:
        if self.kind is collections.defaultdict:
            for container in self.shape.examples():
                objects.note_inspection(container)
        return self.shape.listed(name, to_list).load(self.row)


class CapturedContainerShape(Shape):
    size = 1

    def __init__(self, containers: Sequence[Any]) -> None:
        self.containers, self.rows = containers, len(containers)
        self.kind, self.key = type(containers[0]), (id(self),)
        self.made: dict[str, Any] = {}
        for container in containers if self.kind is dict else ():
            dict_uses.note(container)

    @property
    def family(self) -> Hashable:
        return self.key

    def accepts(self, kind: type, strict: bool) -> bool:
        return False

    def examples(self) -> Sequence[Any]:
        """Containers that tell the type and the default factory of these, if not the contents."""
        return self.containers

    def listed(self, name: str, to_list: Any) -> Column:
        if name not in self.made:
            self.made[name] = Column([to_list(container) for container in self.containers])
        return self.made[name]  # type: ignore[no-any-return]

    def _flatten(self, value: Value, fit: FitCheck) -> Leaves:
        if type(value) is not CapturedContainer or value.shape != self:
            return self.undecided(fit, value)
        return value.leaves()

    def build(self, leaves: Iterator[Operand]) -> Value:
        return CapturedContainer(self, next(leaves))


def captured_container(container: Any) -> CapturedContainer:
    return CapturedContainer(
        memoised(container, "lookup", lambda: CapturedContainerShape([container])), 0
    )
