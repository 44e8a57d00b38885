"""The format of sets and dicts that are passed at run time, and how compiled code searches them.

A key's leaves, after the number of its container, are the digits of a code in mixed radix. The
range of each digit is itself in a table, so levels of any size share their code. Where the codes
are dense they index a table of marks; otherwise they are sorted, for bisection.
"""

import collections
import itertools
import operator
from array import array
from collections.abc import Sequence
from typing import Any

from fewest.compiler.backend.builder import repeat
from fewest.compiler.errors import Unsupported
from fewest.compiler.shapes.base import DoesNotFit, FitCheck, Leaves, Shape, memoised
from fewest.compiler.shapes.captured import CapturedContainerShape, Column, ColumnSliceShape
from fewest.compiler.shapes.inference import infer
from fewest.compiler.shapes.input_formats import (
    MAX_LENGTH,
    Format,
    InputTable,
    Integers,
    Numbers,
    Records,
    Symbols,
    Tables,
    joined,
    starts_and_lengths,
)
from fewest.compiler.shapes.int_columns import mixed_radix
from fewest.compiler.shapes.joins import join, key_shape
from fewest.compiler.values import dict_uses, integers
from fewest.compiler.values.abstract import Int, Value
from fewest.compiler.values.words import Word

MAX_CODE = 1 << 62
ALWAYS_DIRECT = 1 << 18
DIRECT_PER_KEY = 32
_BYTES = bytes(range(256))
_MANY_KEYS = 64
_TOLERANCE = 8
"""Marks that were dense at first may be so many times sparser in later calls."""


class Containers(Format):
    """`parts` are the formats of the keys and, for dicts, of the values."""

    def __init__(self, things: Sequence[Any], parts: Sequence[Format], earlier: Any) -> None:
        self.parts, self._factory = parts, getattr(things[0], "default_factory", None)
        self._extents = InputTable("I"), InputTable("I", (0, MAX_LENGTH))
        self._is_listed = self._is_searched = self._are_values_read = False
        self._index: _Index | None
        try:
            self._index = _Index(things, parts, earlier and earlier._index)
        except (Unsupported, DoesNotFit):
            self._index = None
        super().__init__(InputContainerShape(type(things[0]), self), [InputTable("I")])

    def example(self) -> Any:
        """An empty container of the same type, which stands for all of them."""
        kind = self.shape.kind
        if kind is not collections.defaultdict:
            return kind()
        return memoised(self._factory, "example", lambda: kind(self._factory))

    def listing(self, name: str) -> Column:
        """The list of each container's "keys" or "entries"."""
        self._note_use()
        self._is_listed = True
        self._are_values_read |= name == "entries"
        item = Records(tuple, None, self.parts) if name == "entries" else self.parts[0]
        return Format(ColumnSliceShape(list, item, 0, MAX_LENGTH), self._extents)

    def position(self, row: Int, leaves_of: Any) -> Int:
        """Where a key is among those of all the containers, or -1."""
        if self._index is None:
            raise Unsupported("keys that cannot be searched at run time", "please report it")
        self._note_use()
        self._is_searched = True
        return self._index.position(row, leaves_of)

    def value(self, position: Int) -> Value:
        self._are_values_read = True
        return self.parts[1].load(position)

    def _note_use(self) -> None:
        if self.shape.kind is dict:
            dict_uses.note_unknown()

    def _leaves(self, things: Sequence[Any], tables: Tables) -> list[Numbers]:
        if self.shape.kind is collections.defaultdict and any(
            each.default_factory is not self._factory for each in things
        ):
            raise DoesNotFit
        if self.shape.kind.__dictoffset__ and any(map(vars, things)):
            raise DoesNotFit
        keys, extents = joined(things), starts_and_lengths(things)
        tables.update(zip(self._extents, extents, strict=True))
        columns = None
        if self._is_listed:
            columns = self.parts[0].leaves(keys, tables)
            tables.update(zip(self.parts[0].tables, columns, strict=True))
        if self._is_searched and self._index is not None:
            self._index.fill(keys, columns, extents[1], tables)
        if self._are_values_read:
            self.parts[1].fill(joined(map(dict.values, things)), tables)
        return [array("I", range(len(things)))]


class InputContainerShape(CapturedContainerShape):
    rows = MAX_LENGTH

    def __init__(self, kind: type, format: Containers) -> None:
        self.kind, self.key, self.format = kind, (format,), format
        self._listings: dict[str, Column] = {}

    @property
    def containers(self) -> Sequence[Any]:  # type: ignore[override]
        raise Unsupported(
            "this use of a set or dict that is passed at run time", "please report it"
        )

    def examples(self) -> Sequence[Any]:
        return [self.format.example()]

    def listed(self, name: str, to_list: Any) -> Column:
        if name not in self._listings:
            self._listings[name] = self.format.listing(name)
        return self._listings[name]


class _Index:
    """Keys other than numbers, symbols and records of those have one digit: their shape's code."""

    _is_direct: bool

    def __init__(
        self, containers: Sequence[Any], parts: Sequence[Format], earlier: "_Index | None"
    ) -> None:
        keys, self._keys = joined(containers), parts[0]
        self._is_coded = not all(
            type(each) in (Integers, Symbols, Records) for each in self._keys.descendants()
        )
        self._shape: Shape = key_shape(infer(keys) if self._is_coded else self._keys.shape)
        if self._is_coded and earlier is not None and earlier._is_coded:
            self._shape = key_shape(join(earlier._shape, self._shape))
        elif not self._is_coded and self._shape != self._keys.shape:
            raise DoesNotFit
        if self._is_coded and self._shape.count > MAX_CODE:
            raise DoesNotFit
        size = _size(len(containers), self._ranges(self._digits(keys, None)))
        self._is_direct = size <= _direct_limit(len(keys)) and (not earlier or earlier._is_direct)
        self._is_numbered = len(parts) > 1
        self._ranges_table, self._codes = InputTable("q"), InputTable("q")
        self._marks = InputTable("I") if self._is_numbered else InputTable("B", (0, 1))

    def position(self, row: Int, leaves_of: Any) -> Int:
        """`leaves_of(shape, fit)` gives the key's."""
        fit, ranges = FitCheck(strict=False), self._ranges_table
        digits: Leaves = leaves_of(self._shape, fit)
        if self._is_coded:
            digits = [self._shape.encode(iter(digits)).low()]
        code = Word(row.ref)
        for place, leaf in enumerate(digits):
            low, span = (Word(ranges.load(1 + 2 * place + half).ref) for half in (0, 1))
            fit.need((digit := Word(leaf) - low).below(span))
            code = code * span + digit
        if self._is_direct:
            index = Int(code.select(fit.ok, Word(0)).low(), 0, MAX_CODE)
        else:
            index = self._bisect(code)
            fit.need(Word(self._codes.load(index).ref).equals(code))
        return integers.subtract(integers.choose(fit.ok, self._marks.load(index), 0), 1)

    def _bisect(self, code: Word) -> Int:
        """The last index whose code is not above this one."""
        steps = self._ranges_table.load(0).within(0, 32)

        def halve(step: str, words: Leaves) -> Leaves:
            half = (Word(1) << steps) >> 1 >> Int(step, 0, 63)
            middle = Word(words[0]) + half
            is_above = code.below(Word(self._codes.load(Int(middle.ref)).ref))
            return [Word(words[0]).select(is_above, middle).ref]

        return Int(repeat(steps.ref, halve, 0)[0], 0, MAX_LENGTH)

    def fill(
        self, keys: list[Any], columns: list[Numbers] | None, lengths: Numbers, tables: Tables
    ) -> None:
        digits = self._digits(keys, columns)
        size = _size(len(lengths), ranges := self._ranges(digits))
        if size > (_TOLERANCE * _direct_limit(len(keys)) if self._is_direct else MAX_CODE):
            raise DoesNotFit
        is_quick = len(lengths) == 1 and digits and len(keys) > _MANY_KEYS
        codes = (is_quick and mixed_radix(digits, ranges)) or _codes(digits, ranges, lengths)
        steps = max(0, len(keys) - 1).bit_length()
        tables[self._ranges_table] = array("q", [steps, *joined(ranges)])
        typecode = self._marks.data.typecode
        if self._is_direct and self._is_numbered:
            tables[self._marks] = table = array(typecode, [0]) * size
            for mark, code in enumerate(codes, 1):
                table[code] = mark
        elif self._is_direct:
            flags = bytearray(size)  # twice as quick to fill as an array
            for code in codes:
                flags[code] = 1
            tables[self._marks] = array(typecode, flags)
        else:
            marks = itertools.count(1) if self._is_numbered else itertools.repeat(1)
            mark_of = dict(zip(codes, marks, strict=False))
            order = sorted(mark_of) + [MAX_CODE] * ((1 << steps) - len(keys))
            tables[self._codes] = array("q", order)
            tables[self._marks] = array(typecode, map(mark_of.get, order, itertools.repeat(0)))

    def _digits(self, keys: list[Any], columns: list[Numbers] | None) -> list[Numbers]:
        if self._is_coded:
            return [array("q", map(self._shape.pack, keys))]
        return self._keys.leaves(keys, {}) if columns is None else columns

    def _ranges(self, digits: list[Numbers]) -> list[tuple[int, int]]:
        """The least value of each digit, and how many values it can have."""
        ranges = []
        for column in digits:
            if column.typecode == "B":  # its distinct values, found at the speed of C
                absent = _BYTES.translate(None, column.tobytes())
                column = array("B", _BYTES.translate(None, absent))
            high = max(column, default=0)
            low = 0 if column.typecode.isupper() and high < 128 else min(column, default=0)
            ranges.append((low, high - low + 1))
        return ranges


def _codes(digits: list[Numbers], ranges: list[tuple[int, int]], lengths: Numbers) -> Any:
    codes: Any = None
    if len(lengths) > 1 or not digits:
        codes = itertools.chain.from_iterable(map(itertools.repeat, itertools.count(), lengths))
    for column, (low, span) in zip(digits, ranges, strict=True):
        own = map(operator.sub, column, itertools.repeat(low)) if low else column
        scaled = codes and map(operator.mul, codes, itertools.repeat(span))
        codes = own if codes is None else map(operator.add, scaled or (), own)
    return codes


def _size(rows: int, ranges: list[tuple[int, int]]) -> int:
    size = max(rows, 1)
    for _, span in ranges:
        size *= span
    return size


def _direct_limit(keys: int) -> int:
    return max(ALWAYS_DIRECT, DIRECT_PER_KEY * keys)
