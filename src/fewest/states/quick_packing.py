"""A function that packs the states of one shape, written out as Python source.

It is several times as quick as `Shape.pack`, to which it leaves all that is rare.
"""

import itertools
from collections.abc import Callable
from typing import Any, TypeAlias

from fewest.compiler.shapes.base import DoesNotFit, Shape
from fewest.compiler.shapes.packed import BitSetShape, PackedShape
from fewest.compiler.shapes.ranges import has_ranges
from fewest.compiler.shapes.records import RecordShape
from fewest.compiler.shapes.scalars import IntShape, WideShape
from fewest.compiler.shapes.symbols import SymbolShape

MAX_INLINE_ITEMS = 64
_DIGITS = "0123456789abcdefghijklmnopqrstuv"


Packer: TypeAlias = Callable[[Any], int | None]


def quick_packer(shape: Shape, otherwise: Packer) -> Packer:
    """It gives what strict packing gives. What does not pack strictly goes to `otherwise`."""
    if has_ranges(shape):  # equal ranges can have different bounds, and so different codes
        return otherwise
    writer = _Writer()
    code = writer.code_of(shape, "state")
    body = "".join(f"        {line}\n" for line in (*writer.lines, f"return {code}"))
    misfit = "    except MISFITS:\n        pass\n    return otherwise(state)\n"
    source = f"def pack(state):\n    try:\n{body}{misfit}"
    misfits = DoesNotFit, KeyError, ValueError
    namespace: dict[str, Any] = writer.constants | {"MISFITS": misfits, "otherwise": otherwise}
    exec(source, namespace)
    return namespace.pop("pack")  # type: ignore[no-any-return]


def _keeps_all_in_dict(kind: Any) -> bool:
    has_slots = any(vars(base).get("__slots__") for base in kind.__mro__)
    return bool(kind.__dictoffset__) and not has_slots


class _Digits(dict[int, str]):
    def __missing__(self, _: int) -> str:
        raise DoesNotFit  # for a KeyError, `translate` would keep the character


class _Writer:
    """No text of the user's gets into the source, only numbers and names that are made here."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.constants: dict[str, Any] = {}
        self._variables = (f"v{number}" for number in itertools.count())

    def code_of(self, shape: Shape, name: str) -> str:
        """An expression for the code of a variable's value, after lines that check it."""
        kind = shape.kind
        if isinstance(shape, (IntShape, WideShape)) and kind is int:
            self._require(f"type({name}) is int and {shape.low} <= {name} <= {shape.high}")
            return f"({name} - {shape.low})" if shape.low else name
        if type(shape) is IntShape and kind is float:
            self._require(f"type({name}) is float and {name}.is_integer()")
            self._require(f"{shape.low} <= {name} <= {shape.high}")
            return f"(int({name}) - {shape.low})"
        if type(shape) is IntShape and kind is bool and shape.low == 0 and shape.high == 1:
            self._require(f"type({name}) is bool")
            return f"(+{name})"
        if type(shape) is SymbolShape:
            positions = self._constant(shape.positions)
            return f"{positions}[{name} if type({name}) is str else id({name})]"
        is_tuple = issubclass(kind, tuple) and not kind.__dictoffset__
        if type(shape) is RecordShape and is_tuple and shape.names is None and shape.parts:
            return self._items(kind, shape.places, name)
        if type(shape) is RecordShape and kind is complex and shape.names:
            self._require(f"type({name}) is complex")
            return self._parts(shape.places, f"{name}.real, {name}.imag")
        if type(shape) is RecordShape and shape.names and _keeps_all_in_dict(kind):
            self._require(f"type({name}) is {self._constant(kind)}")
            self._require(f"len({name}.__dict__) == {len(shape.names)}")
            items = (f"{name}.__dict__[{self._constant(each)}]" for each in shape.names)
            return self._parts(shape.places, f"{', '.join(items)},")
        if (
            type(shape) is PackedShape
            and is_tuple
            and 0 < shape.low == shape.high <= MAX_INLINE_ITEMS
        ):
            places = [(shape.item, index * shape.lane) for index in range(shape.high)]
            return self._items(kind, places, name)
        if type(shape) is PackedShape and kind is str and 0 < shape.lane <= 5:
            return self._text(shape, name)
        if type(shape) is BitSetShape and kind is frozenset:
            self._require(f"type({name}) is frozenset")
            return f"sum([1 << bit for bit in map({self._strict(shape.item)}, {name})])"
        if isinstance(shape, PackedShape) and kind in (tuple, frozenset) and shape.high:
            self._require(f"type({name}) is {kind.__name__}")
            self._require(f"{shape.low} <= len({name}) <= {shape.high}")
            order = "sorted" if kind is frozenset else "list"
            codes = f"{order}(map({self._strict(shape.item)}, {name}))"
            return f"{self._constant(shape.from_codes)}({codes})"
        return f"{self._constant(shape.pack)}({name})"

    def _items(self, kind: type, places: list[tuple[Shape, int]], name: str) -> str:
        self._require(f"type({name}) is {self._constant(kind)}")
        return self._parts(places, name)

    def _parts(self, places: list[tuple[Shape, int]], items: str) -> str:
        names = [next(self._variables) for _ in places]
        self.lines.append(f"{', '.join(names)}, = {items}")
        pairs = zip(places, names, strict=True)
        codes = [(self.code_of(part, item), offset) for (part, offset), item in pairs]
        return f"({' | '.join(f'{code} << {at}' if at else code for code, at in codes)})"

    def _text(self, shape: Any, name: str) -> str:
        """A string's code is a numeral, in the base that its lanes have."""
        self._require(f"type({name}) is str and {shape.low} <= len({name}) <= {shape.high}")
        pairs = zip(shape.item.options, _DIGITS, strict=False)
        digits = self._constant(_Digits((ord(letter), digit) for letter, digit in pairs))
        lanes = f"int({name}[::-1].translate({digits}) or '0', {1 << shape.lane})"
        return f"({lanes} | len({name}) - {shape.low} << {shape.room})"

    def _strict(self, shape: Shape) -> str:
        """The name of a function that raises where an item does not fit."""
        writer = _Writer()
        code = writer.code_of(shape, "item")
        body = "".join(f"    {line}\n" for line in (*writer.lines, f"return {code}"))
        exec(f"def pack(item):\n{body}", writer.constants)
        return self._constant(writer.constants.pop("pack"))

    def _require(self, condition: str) -> None:
        self.lines.append(f"if not ({condition}): raise ValueError")

    def _constant(self, value: Any) -> str:
        self.constants[name := f"c{len(self.constants)}"] = value
        return name
