"""Unpack many states at once, a field at a time, with no loop in Python over the states.

One word of every state goes into one huge integer, so that a shift and a mask take a field out of
them all. Fields of a few bits are then looked up in a memo, several items of a sequence at a time.
"""

import functools
import operator
from array import array
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any, TypeAlias

from fewest.compiler.shapes.base import Shape
from fewest.compiler.shapes.packed import BitSetShape, PackedShape, SortedShape
from fewest.compiler.shapes.records import RecordShape
from fewest.compiler.shapes.scalars import IntShape, WideShape
from fewest.compiler.shapes.symbols import SymbolShape
from fewest.compiler.values.abstract import is_made_by_call, sequence_of
from fewest.compiler.values.objects import in_own_order

MAX_MEMO_BITS = 12
_IMMUTABLE = int, bool, float, complex, str, bytes, frozenset
_SIGN = 1 << 63


class Fields:
    """The bit fields of some packed states."""

    def __init__(self, data: bytes, words: int) -> None:
        self._data, self._words = data, words
        self.count = len(data) // (8 * words)
        self._columns: dict[int, int] = {}

    def at(self, offset: int, width: int) -> Iterable[int]:
        if width == 0:
            return repeat(0, self.count)
        if width > 64:
            above = map(operator.lshift, self.at(offset + 64, width - 64), repeat(64))
            return map(operator.or_, self.at(offset, 64), above)
        if width == 8 and offset % 8 == 0:
            return self._data[offset // 8 :: 8 * self._words]
        return array("Q", self._lanes(offset, width).to_bytes(8 * self.count, "little"))

    def numbers_at(self, offset: int, width: int, low: int) -> Iterable[int]:
        """The fields plus `low`, where each sum fits 64 signed bits."""
        # With the sign bit added, no lane borrows from the next.
        sums = self._lanes(offset, width) + _in_each_lane(_SIGN + low, self.count)
        signed = sums ^ _in_each_lane(_SIGN, self.count)
        return array("q", signed.to_bytes(8 * self.count, "little"))

    def _lanes(self, offset: int, width: int) -> int:
        word, shift = divmod(offset, 64)
        low = min(width, 64 - shift)
        fields = self._column(word) >> shift & _masks(low, self.count)
        if low < width:
            fields |= (self._column(word + 1) & _masks(width - low, self.count)) << low
        return fields

    def _column(self, word: int) -> int:
        if word not in self._columns:
            data = array("Q", self._data)[word :: self._words].tobytes()
            self._columns[word] = int.from_bytes(data, "little")
        return self._columns[word]


def _masks(width: int, count: int) -> int:
    return _in_each_lane((1 << width) - 1, count)


@functools.lru_cache(maxsize=32)
def _in_each_lane(word: int, count: int) -> int:
    return int.from_bytes(word.to_bytes(8, "little") * count, "little")


Unpacker: TypeAlias = Callable[[Fields, int], Iterable[Any]]
"""Gives the objects whose codes start at an offset."""


class _Memo(dict[int, Any]):
    def __init__(self, unpack: Callable[[int], Any]) -> None:
        self._unpack = unpack

    def __missing__(self, code: int) -> Any:
        self[code] = thing = self._unpack(code)
        return thing


def unpacker(shape: Shape) -> Unpacker:
    width = shape.width
    if isinstance(shape, (IntShape, WideShape)) and shape.kind is int and shape.low == 0:
        return lambda fields, offset: fields.at(offset, width)
    if type(shape) is SymbolShape:
        return _mapped(list(shape.options).__getitem__, width)
    if width <= MAX_MEMO_BITS and _is_immutable(shape):
        return _mapped(_Memo(shape.unpack).__getitem__, width)
    if type(shape) is IntShape and shape.kind in (int, float) and shape.low + (1 << width) <= _SIGN:
        numbers: Unpacker = lambda fields, at: fields.numbers_at(at, width, shape.low)  # noqa: E731
        return numbers if shape.kind is int else lambda fields, at: map(float, numbers(fields, at))
    if type(shape) is RecordShape and shape.parts:
        return _records(shape)
    if type(shape) is BitSetShape and _is_immutable(shape.item):
        return _bit_sets(shape)
    if isinstance(shape, PackedShape) and type(shape) in (PackedShape, SortedShape) and shape.high:
        is_safe = shape.low == shape.high or _takes_any_code(shape.item)
        return _sequences(shape) if is_safe else _mapped(shape.unpack, width)
    return _mapped(shape.unpack, width)


def _mapped(unpack: Callable[[int], Any], width: int) -> Unpacker:
    return lambda fields, offset: map(unpack, fields.at(offset, width))


def _is_immutable(shape: Shape) -> bool:
    """Whether equal parts of several states can be one object."""
    is_tuple = issubclass(shape.kind, tuple) and not shape.kind.__dictoffset__
    is_fixed = type(shape) is SymbolShape or shape.kind in (*_IMMUTABLE, object) or is_tuple
    return is_fixed and all(map(_is_immutable, shape.parts))


def _takes_any_code(shape: Shape, is_hashed: bool = False) -> bool:
    """Whether unpacking an unused lane can neither raise nor run a __hash__ of the user's."""
    if shape.kind is range or (is_hashed and getattr(shape, "names", None)):
        return False
    return all(_takes_any_code(part, is_hashed or shape.kind is frozenset) for part in shape.parts)


def _of_kind(kind: Any, rows: Iterable[tuple[Any, ...]]) -> Iterable[Any]:
    if kind is tuple:
        return rows
    if issubclass(kind, tuple):
        return map(tuple.__new__, repeat(kind), rows)
    return map("".join if kind is str else kind, rows)


def _records(shape: RecordShape) -> Unpacker:
    kind, names = shape.kind, shape.names
    parts = [(unpacker(part), start) for part, start in shape.places]

    def unpack(fields: Fields, offset: int) -> Iterable[Any]:
        columns = [part(fields, offset + start) for part, start in parts]
        if names is None:
            return _of_kind(kind, zip(*columns, strict=False))
        if is_made_by_call(kind):
            return map(kind, *columns)
        things = list(map(object.__new__, repeat(kind, fields.count)))
        for place in in_own_order(kind, names):
            any(map(object.__setattr__, things, repeat(names[place]), columns[place]))
        return things

    return unpack


def _sequences(shape: PackedShape) -> Unpacker:
    """Unused lanes are zero, which is some item's code. They are cut off at the end."""
    lane, item, is_text = shape.lane, shape.item, shape.kind is str
    together = MAX_MEMO_BITS // max(lane, 1) if _is_immutable(item) else 0
    cuts = [slice(length) for length in range(shape.low, shape.high + 1)]

    def run_of(count: int) -> Unpacker:
        def unpack(code: int) -> Any:
            codes = (code >> index * lane & (1 << lane) - 1 for index in range(count))
            return sequence_of(str if is_text else tuple, list(map(item.unpack, codes)))

        return _mapped(_Memo(unpack).__getitem__, count * lane)

    if together > 1:
        whole, starts = run_of(together), range(0, shape.high, together)
        parts = [(whole, start * lane) for start in starts[:-1]]
        parts.append((run_of(shape.high - starts[-1]), starts[-1] * lane))
    else:
        parts = list(zip(repeat(unpacker(item)), range(0, shape.high * max(lane, 1), max(lane, 1))))

    def unpack(fields: Fields, offset: int) -> Iterable[Any]:
        columns = [part(fields, offset + start) for part, start in parts]
        rows: Iterable[Any] = zip(*columns, strict=False)
        rows = map("".join, rows) if is_text else _joined(columns) if together > 1 else rows
        if shape.low < shape.high:
            lengths = fields.at(offset + shape.room, shape.width - shape.room)
            rows = map(operator.getitem, rows, map(cuts.__getitem__, lengths))
        return rows if is_text else _of_kind(shape.kind, rows)

    return unpack


def _bit_sets(shape: BitSetShape) -> Unpacker:
    def members_from(first: int) -> Unpacker:
        def unpack(code: int) -> tuple[Any, ...]:
            return tuple(shape.item.unpack(first + bit) for bit in range(8) if code >> bit & 1)

        return _mapped(_Memo(unpack).__getitem__, min(8, shape.room - first))

    parts = [(members_from(first), first) for first in range(0, shape.room, 8)]
    return lambda fields, offset: map(
        shape.kind, _joined([part(fields, offset + first) for part, first in parts])
    )


def _joined(columns: list[Iterable[tuple[Any, ...]]]) -> Iterable[tuple[Any, ...]]:
    """Each row's tuples as one. Halving keeps the copying from being quadratic."""
    if len(columns) == 1:
        return columns[0]
    half = len(columns) // 2
    return map(operator.add, _joined(columns[:half]), _joined(columns[half:]))
