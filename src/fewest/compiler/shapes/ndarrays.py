"""NumPy's arrays, which the rules may read. Their items are copied into a table, in C's order.

An array or a view of one is a record, so merges and loops need nothing new. Its parts are `NAMES`:
a view has its array's items, and its own offset and strides, which count items.
"""

import itertools
import math
from array import array
from collections.abc import Sequence
from typing import Any

from fewest.compiler.errors import Unsupported
from fewest.compiler.shapes.base import DoesNotFit, memoised
from fewest.compiler.shapes.captured import Column, ColumnSlice, ColumnSliceShape
from fewest.compiler.shapes.input_formats import (
    MAX_LENGTH,
    Format,
    InputTable,
    Integers,
    Numbers,
    Tables,
)
from fewest.compiler.shapes.records import RecordShape
from fewest.compiler.shapes.scalars import FloatShape, IntShape
from fewest.compiler.shapes.symbols import SymbolShape
from fewest.compiler.values import numpy_types, wide
from fewest.compiler.values.abstract import (
    INT64_MAX,
    INT64_MIN,
    ZERO,
    Const,
    Int,
    Record,
    Symbol,
    Value,
)
from fewest.compiler.values.memory import ConstantTable, rounded

NAMES = "<items>", "<type>", "ndim", "<offset>", "shape", "<strides>"


def as_record(value: Value) -> Record:
    """An array in any of its forms: captured, one of several that are captured, or a view."""
    if type(value) is Record:
        return value
    assert isinstance(value, (Const, Symbol))
    is_one = isinstance(value, Const)
    owner = value.value if isinstance(value, Const) else value.options
    arrays: Any = [owner] if is_one else owner
    items, kind, geometry = memoised(owner, "arrays", lambda: _tabulate(arrays))
    row = value.index if isinstance(value, Symbol) else ZERO
    own = (_load(column, row) for column in geometry)
    parts = items, Const(kind), Int(arrays[0].ndim), *own
    return Record(value.kind, dict(zip(NAMES, parts, strict=True)))


def _load(column: Sequence[Any], row: Int) -> Value:
    if len(set(column)) == 1:
        return Const(column[0]) if type(column[0]) is tuple else Int(column[0])
    return memoised(column, "column", lambda: Column(column)).load(row)  # type: ignore[no-any-return]


def scalar_type(arrays: Sequence[Any]) -> Any:
    """The type of the items of some arrays, or None if they are Python's own objects."""
    if len({(each.dtype.type, each.ndim) for each in arrays}) > 1:
        raise Unsupported(
            "a choice between arrays of different types or dimensions",
            "give them one dtype and shape",
        )
    dtype = arrays[0].dtype
    if dtype.kind != "O" and not numpy_types.is_scalar(dtype.type):
        raise Unsupported(f"an array of {dtype}", "use integers, bools, float64 or strings")
    return None if dtype.kind == "O" else dtype.type


def flattened(arrays: Sequence[Any]) -> Any:
    rows = [each.ravel() for each in arrays]
    return rows[0] if len(rows) == 1 else numpy_types.module().concatenate(rows)


def extremes(flat: Any) -> tuple[int, int] | None:
    """The least and the greatest item, if they are whole numbers that fit a register."""
    if flat.dtype.kind not in "biu":
        return None
    low, high = (int(flat.min()), int(flat.max())) if flat.size else (0, 0)
    return (low, high) if wide.is_narrow(low, high) else None


def _geometry(arrays: Sequence[Any]) -> list[list[Any]]:
    """The offset, the shape and the strides of each array."""
    offsets = list(itertools.accumulate((each.size for each in arrays[:-1]), initial=0))
    shapes = [each.shape for each in arrays]
    strides = [tuple(math.prod(it[axis + 1 :]) for axis in range(len(it))) for it in shapes]
    return [offsets, shapes, strides]


def _tabulate(arrays: Sequence[Any]) -> tuple[ColumnSlice, Any, list[list[Any]]]:
    kind, flat = scalar_type(arrays), flattened(arrays)
    is_numeric = flat.dtype.kind == "f" or extremes(flat) is not None
    column = _Numbers(flat) if is_numeric else Column(flat.tolist())
    return ColumnSlice(list, column, 0, Int(flat.size)), kind, _geometry(arrays)


class _Numbers(Column):
    """A column that NumPy fills, with no loop in Python."""

    def __init__(self, flat: Any) -> None:
        if (ends := extremes(flat)) is None:
            self.shape, bounds = FloatShape(), (INT64_MIN, INT64_MAX)
            flat = flat.astype("d").view("q")
        else:
            bounds = rounded(*ends)
            self.shape = IntShape(bool if flat.dtype.kind == "b" else int, *bounds)
        self.tables = [table := ConstantTable((), bounds)]
        table.data.frombytes(flat.astype(table.data.typecode).tobytes())


class Arrays(Format):
    """Arrays that are passed at run time: of any size, with one type and number of dimensions."""

    def __init__(self, arrays: Sequence[Any], item: Format) -> None:
        self.parts, self.scalar_type, self._ndim = (item,), scalar_type(arrays), arrays[0].ndim
        count = IntShape(int, 0, MAX_LENGTH)
        per_axis = RecordShape(tuple, None, [count] * self._ndim)
        items = ColumnSliceShape(list, item, 0, MAX_LENGTH)
        ndim = IntShape(int, self._ndim, self._ndim)
        parts = items, SymbolShape([self.scalar_type]), ndim, count, per_axis, per_axis
        shape = RecordShape(type(arrays[0]), NAMES, parts)
        super().__init__(shape, (InputTable("I", (0, MAX_LENGTH)) for _ in range(shape.size)))

    def _leaves(self, things: Sequence[Any], tables: Tables) -> list[Numbers]:
        wanted = self.scalar_type or numpy_types.module().object_, self._ndim
        if any((each.dtype.type, each.ndim) != wanted for each in things):
            raise DoesNotFit
        total = sum(each.size for each in things)
        rows = [
            (0, total, 0, self._ndim, offset, *shape, *strides)
            for offset, shape, strides in zip(*_geometry(things), strict=False)
        ][: len(things)]
        if any(max(row) > MAX_LENGTH for row in rows):
            raise DoesNotFit
        self._fill_items(things, tables)
        return [array("I", [row[leaf] for row in rows]) for leaf in range(self.shape.size)]

    def _fill_items(self, arrays: Sequence[Any], tables: Tables) -> None:
        [item], flat = self.parts, flattened(arrays) if arrays else None
        ends = extremes(flat) if arrays and type(item) is Integers else None
        if ends is not None and item.tables[0].low <= ends[0] and ends[1] <= item.tables[0].high:
            code = item.tables[0].data.typecode
            tables[item.tables[0]] = array(code, flat.astype(code).tobytes())  # type: ignore[union-attr]
        else:
            item.fill([] if flat is None else flat.tolist(), tables)
