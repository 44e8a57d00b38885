"""What every shape can do.

A shape has two representations. Its *leaves* are a fixed number of 64-bit registers: they cross
merges and fill arrays. Its *code*, if `bits` is not None, is one dense number: the same in compiled
code (`encode`) and in CPython (`pack`). States and the items of short sequences are codes.
"""

import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from fewest.compiler.backend.builder import builder, repeat, switch
from fewest.compiler.backend.ir import Operand
from fewest.compiler.errors import Unsupported, unknown_equality
from fewest.compiler.values import floats, numpy_types, objects
from fewest.compiler.values.abstract import (
    FALSE,
    MAX_EXACT_FLOAT,
    TRUE,
    Cell,
    Const,
    Float,
    Int,
    Symbol,
    Union,
    Value,
    refine,
    wrap,
)
from fewest.compiler.values.guards import both, fail, guard
from fewest.compiler.values.memory import look_up, look_up_word
from fewest.compiler.values.words import Word, signed

Leaves: TypeAlias = list[Operand]


class DoesNotFit(Exception):
    """An object is not of a shape or, when not packing strictly, provably equals none of it."""


class Field(NamedTuple):
    """Some bits of a code, which hold a number below `count`."""

    offset: int
    width: int
    count: int  # type: ignore[assignment]
    zero: int = 0
    """What they hold for the number 0, if there is room for negative numbers."""


class FitCheck:
    """Collects the conditions under which a value is of a shape.

    A strict check is for storing: the types must match, and where they do not, the state falls
    back. A check that is not strict is for searching: it is enough to equal a value of the shape,
    as True equals 1, and `ok` is false only if the value provably equals none. If that cannot be
    proved, the rules are refused.
    """

    def __init__(self, strict: bool = True) -> None:
        self.strict = strict
        self.ok = TRUE

    def need(self, truth: Int) -> None:
        self.ok = both(self.ok, truth)

    def inside(self, action: "Callable[[FitCheck], Leaves]") -> Leaves:
        """An action's leaves followed by whether they fit, so that both can cross a merge."""
        inner = FitCheck(self.strict)
        return [*action(inner), inner.ok.ref]

    def outside(self, words: Leaves) -> Leaves:
        self.need(Int(words[-1], 0, 1, bool))
        return words[:-1]


class Shape:
    """The base of shapes, which are equal if their `key`s are."""

    kind: Any = object
    size = 0
    bits: int | None = None
    parts: "tuple[Shape, ...]" = ()
    key: tuple[Any, ...] = ()

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and other.key == self.key)

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self.key}"

    @property
    def width(self) -> int:
        """`bits`, for a shape that has codes."""
        if self.bits is None:
            raise Unsupported(
                f"a {self.kind.__name__} where a plain value is needed",
                "use numbers, strings, tuples or frozen dataclasses",
            )
        return self.bits

    @property
    def count(self) -> int:
        """A bound on the codes."""
        return 1 << self.width

    @property
    def family(self) -> Hashable:
        """Shapes of one family have a join that is not a union."""
        return self.kind  # type: ignore[no-any-return]

    def with_parts(self, parts: "Sequence[Shape]") -> "Shape":
        return self

    def extends(self, other: "Shape") -> bool:
        """Whether the leaves of the other shape's values serve as this one's unchanged."""
        return self == other

    def shares_codes(self, other: "Shape") -> bool:
        """Whether the codes of the other shape's values serve as this one's unchanged."""
        return self == other

    def fields(self, offset: int = 0) -> Iterator[Field]:
        if self.width:
            yield Field(offset, self.width, self.count)

    def flatten(self, value: Value, fit: FitCheck) -> Leaves:
        """The leaves of any value. They are garbage unless `fit.ok`."""
        value = refine(value)
        if type(value) is Union:
            return self._flatten_one_of(value.tag, value.alternatives, fit)
        if type(value) is Cell:
            return self.flatten(value.seal(), fit)
        if type(value) is Const and value.kind is int and builder.kernel_mode:
            value = Int(signed(value.value))
        if type(value) is Const and self.bits is not None:
            code = self.try_pack(value.value, fit.strict)
            return self.mismatch(fit) if code is None else self.decode(Word(code, self.bits))
        if type(value) is Symbol:
            return self._flatten_symbol(value, fit)
        if not fit.strict and self.kind is not object and numpy_types.is_scalar(value.kind):
            return self._flatten_numpy_scalar(value, fit)
        return self._flatten(objects.destructure(value), fit)

    def _flatten_numpy_scalar(self, value: Any, fit: FitCheck) -> Leaves:
        if not objects.may_be_equal(value.kind, self.kind):
            return self.mismatch(fit)
        item = value.parts[numpy_types.ITEM]
        guard_exact_comparison(item, self.kind)
        return self.flatten(item, fit)

    def _flatten_one_of(self, tag: Int, values: Sequence[Value], fit: FitCheck) -> Leaves:
        tag = tag.refined()
        cases = [
            functools.partial(fit.inside, functools.partial(self.flatten, value))
            for value in values[tag.low : tag.high + 1]
        ]
        return fit.outside(switch((Word(tag.ref) - tag.low).low(), cases))

    def _flatten_symbol(self, value: Symbol, fit: FitCheck) -> Leaves:
        if self.bits is None:
            return self._flatten_one_of(value.index, [wrap(item) for item in value.options], fit)
        codes = self._codes_of(value.options, fit.strict)
        fit.need(look_up([code is not None for code in codes], value.index).as_kind(bool))
        return self.decode(look_up_word([code or 0 for code in codes], self.bits, value.index))

    def _codes_of(self, options: Sequence[Any], strict: bool) -> list[int | None]:
        return [self.try_pack(option, strict) for option in options]

    def _flatten(self, value: Value, fit: FitCheck) -> Leaves:
        return self.undecided(fit, value)

    def mismatch(self, fit: FitCheck) -> Leaves:
        """The leaves of a value that provably equals no value of this shape."""
        fit.need(FALSE)
        return [0] * self.size

    def undecided(self, fit: FitCheck, value: Value) -> Leaves:
        """The leaves of a value that does not fit, but might equal a value that does."""
        if not fit.strict:
            raise unknown_equality(value.kind)
        return self.mismatch(fit)

    def accepts(self, kind: type, strict: bool) -> bool:
        """Whether an object of a kind can be of this shape or, if not strict, equal one that is."""
        return kind is self.kind or (not strict and objects.may_be_equal(kind, self.kind))

    def build(self, leaves: Iterator[Operand]) -> Value:
        raise NotImplementedError

    def encode(self, leaves: Iterator[Operand]) -> Word:
        raise NotImplementedError

    def decode(self, code: Word) -> Leaves:
        raise NotImplementedError

    def code_of(self, value: Value, fit: FitCheck) -> Word:
        return self.encode(iter(self.flatten(value, fit))).resized(self.width)

    def value_of(self, code: Word) -> Value:
        return self.build(iter(self.decode(code)))

    def leaves_of(self, value: Value) -> Leaves:
        """The leaves of a value that should fit. Should it not, CPython takes over."""
        fit = FitCheck(strict=not builder.kernel_mode)
        leaves = self.flatten(value, fit)
        guard(fit.ok)
        return leaves

    def convert(self, value: Value) -> Any:
        """A value that should fit, in this shape's representation."""
        return self.build(iter(self.leaves_of(value)))

    def pack(self, thing: Any, strict: bool = True) -> int:
        """The code of an object. Raises DoesNotFit or, if not strict, perhaps Unsupported."""
        raise NotImplementedError

    def try_pack(self, thing: Any, strict: bool = True) -> int | None:
        """`pack`, with None in place of DoesNotFit."""
        try:
            return self.pack(thing, strict)
        except DoesNotFit:
            return None

    def pack_all(self, things: Sequence[Any]) -> list[int]:
        """The codes of many objects that are known to fit."""
        return list(map(self.pack, things))

    def unpack(self, code: int) -> Any:
        raise NotImplementedError


def guard_exact_comparison(number: Value, other: type) -> None:
    """NumPy compares an integer with a float as two floats, which is exact only for small ones."""
    if {number.kind, numpy_types.item_type(other) or other} == {int, float}:
        real = floats.real(number) if isinstance(number, (Int, Float)) else fail()
        guard(floats.compare("ult", floats.apply("fabs", real), Float(f"{MAX_EXACT_FLOAT}.0")))


class Shaped(Value):
    """A value that records its own shape, and so needs no analysis to find it."""

    __slots__ = ("kind", "shape")
    shape: Any

    def leaves(self) -> Leaves:
        raise NotImplementedError


class Collection(Shaped):
    """A value with items, whose number may be known only at run time."""

    __slots__ = ("length",)
    length: Int

    def item(self, index: Int) -> Value:
        """The item at an index that is in range."""
        raise NotImplementedError

    def fold(self, step: Callable[[Int, Value, Leaves], Leaves], *initial: Operand) -> Leaves:
        """The words left by `words = step(index, item, words)` over the items."""
        length = self.length.refined()
        if length.high == 0:
            return list(initial)

        def visit(ref: str, words: Leaves) -> Leaves:
            index = Int(ref, 0, length.high - 1)
            return step(index, self.item(index), words)

        return repeat(length.ref, visit, *initial)


def memoised(thing: object, purpose: Hashable, make: Callable[[], Any]) -> Any:
    """What `make` gave for this very object earlier in the module, or gives now."""
    key = (id(thing), purpose)
    if key not in builder.unit.memo:
        builder.unit.memo[key] = make(), thing
    return builder.unit.memo[key][0]
