"""The shape of symbols: values that are one of a few known objects."""

import enum
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from fewest.compiler.backend.ir import Operand
from fewest.compiler.errors import Unsupported, unknown_equality
from fewest.compiler.shapes.base import DoesNotFit, FitCheck, Leaves, Shape
from fewest.compiler.shapes.packed import PackedShape
from fewest.compiler.shapes.scalars import IntShape, WideShape
from fewest.compiler.values import integers, numpy_types, objects
from fewest.compiler.values.abstract import (
    Const,
    Int,
    Items,
    Record,
    Symbol,
    Value,
    symbol,
)
from fewest.compiler.values.wide import Wide
from fewest.compiler.values.words import Word


class SymbolShape(Shape):
    """A few known objects. The code is a position among them."""

    size = 1

    def __init__(self, options: Sequence[Any]) -> None:
        self.options = tuple(options)
        self.key = _identities(options)
        self.positions = dict(zip(self.key, range(len(options)), strict=True))
        # What compiled code might try to put here: a guide for widening.
        self.offered: dict[Hashable, Any] = {}
        self.kinds = set(map(type, options))
        self.kind = next(iter(self.kinds)) if len(self.kinds) == 1 else object
        self.bits = max(0, len(options) - 1).bit_length()

    def __reduce__(self) -> Any:
        """The keys are addresses, so they are made anew."""
        words = {word: word for word in self.offered if type(word) is str}
        return "NOTHING" if self is NOTHING else (SymbolShape, (self.options,), {"offered": words})

    def __repr__(self) -> str:
        return f"SymbolShape{self.options}"

    @property
    def count(self) -> int:
        return len(self.options)

    @property
    def family(self) -> Hashable:
        return Symbol

    def accepts(self, kind: type, strict: bool) -> bool:
        if strict:
            return kind in self.kinds
        return any([objects.may_be_equal(kind, own) for own in self.kinds])  # noqa: C419

    def extends(self, other: Shape) -> bool:
        return type(other) is SymbolShape and self.key[: len(other.key)] == other.key

    shares_codes = extends

    def _flatten_symbol(self, value: Symbol, fit: FitCheck) -> Leaves:
        is_own = value.options is self.options
        return [value.index.ref] if is_own else super()._flatten_symbol(value, fit)

    def _codes_of(self, options: Sequence[Any], strict: bool) -> list[int | None]:
        if not strict:
            return super()._codes_of(options, strict)
        keys = _identities(options)
        self.offered.update(zip(keys, options, strict=True))
        return list(map(self.positions.get, keys))

    def _flatten(self, value: Value, fit: FitCheck) -> Leaves:
        if not self.accepts(value.kind, fit.strict):
            return self.mismatch(fit)
        if type(value) is Record and numpy_types.is_scalar(value.kind):
            return self.flatten(value.parts[numpy_types.ITEM], fit)  # one that is being sought
        if type(value) is Record and not fit.strict:
            return self.undecided(fit, value)  # even a new object may be one that a memo keeps
        if type(value) is Record:
            raise Unsupported(
                f"a new {value.kind.__name__}, which has no __eq__ and so equals no other",
                "use a frozen dataclass",
            )
        if type(value) is Items and value.kind is str and len(value.items) == 1:
            return self.flatten(value.items[0], fit)
        # A string or number computed at run time may still spell one of the options.
        own: Shape | None = getattr(value, "shape", None) or _shape_of_plain(value)
        if own is None or own.bits is None:
            return self._search(value, fit)
        code = own.code_of(value, FitCheck())
        position: Int = Int(-1)
        for index, option in enumerate(self.options):
            if (wanted := own.try_pack(option, fit.strict)) is not None:
                position = integers.choose(code.equals(wanted), index, position)
        fit.need(integers.at_most(0, position))
        return [position.ref]

    def _search(self, value: Value, fit: FitCheck) -> Leaves:
        if value.kind is not str:
            raise Unsupported(
                f"a {value.kind.__name__} that is compared with enum members",
                "compare members with members",
            )
        shape = spelling([option for option in self.options if isinstance(option, str)])
        return self._flatten(shape.build(iter(shape.flatten(value, fit))), fit)

    def build(self, leaves: Iterator[Operand]) -> Value:
        leaf = next(leaves)
        if not self.options:
            return Const(None)  # the item of an empty sequence: never used
        return symbol(Int(leaf, 0, len(self.options) - 1), self.options)

    def encode(self, leaves: Iterator[Operand]) -> Word:
        leaf = next(leaves)
        return Word(leaf if self.bits else 0)

    def decode(self, code: Word) -> Leaves:
        return [code.low()]

    def pack(self, thing: Any, strict: bool = True) -> int:
        position = self.positions.get(thing if type(thing) is str else id(thing))
        if position is not None:
            return position
        if strict or (type(thing) is str and self.kind is str):
            raise DoesNotFit
        if self.accepts(type(thing), strict):
            group = objects.equality_group(type(thing))
            if group not in (int, str, objects.BY_IDENTITY):
                raise unknown_equality(type(thing))
            for position, option in enumerate(self.options):
                if objects.equality_group(type(option)) is group and option == thing:
                    return position
        raise DoesNotFit

    def pack_all(self, things: Sequence[Any]) -> list[int]:
        if self.kind is str:
            return list(map(self.positions.__getitem__, things))
        return list(map(self.positions.__getitem__, _identities(things)))

    def unpack(self, code: int) -> Any:
        return self.options[code]


def _identities(things: Sequence[Any]) -> tuple[Hashable, ...]:
    """The `identity` of each. There may be very many nodes of a graph."""
    return tuple(map(objects.identity if str in set(map(type, things)) else id, things))


def _shape_of_plain(value: Value) -> Shape | None:
    if type(value) is Wide:
        return WideShape(value.low, value.high)
    return IntShape(value.kind, value.low, value.high) if type(value) is Int else None


NOTHING = SymbolShape(())
"""The shape of the items of an empty sequence."""


def symbols(things: Iterable[Any]) -> SymbolShape:
    """Symbols in an order that does not depend on the hashes of strings."""
    distinct = {objects.identity(thing): thing for thing in things}
    for kind in {type(thing) for thing in distinct.values() if isinstance(thing, enum.Enum)}:
        distinct |= {id(member): member for member in kind}
    return SymbolShape(sorted(distinct.values(), key=_rank))


def _rank(thing: Any) -> tuple[str, str]:
    name = thing if type(thing) is str else thing.name if isinstance(thing, enum.Enum) else ""
    return "" if thing is None else type(thing).__qualname__, name or ""


def spelling(strings: Sequence[str]) -> PackedShape:
    """The shape of strings as sequences of characters."""
    lengths = set(map(len, strings))
    return PackedShape(str, symbols(set("".join(strings))), min(lengths), max(lengths))
