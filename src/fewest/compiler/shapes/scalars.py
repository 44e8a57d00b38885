"""The shapes of numbers."""

import math
import struct
from collections.abc import Iterator, Sequence
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.backend.ir import Operand
from fewest.compiler.shapes.base import DoesNotFit, Field, FitCheck, Leaves, Shape
from fewest.compiler.values import floats, integers, numpy_types, objects, wide
from fewest.compiler.values.abstract import (
    Float,
    Int,
    Record,
    Value,
    float_bits,
)
from fewest.compiler.values.guards import both
from fewest.compiler.values.wide import Wide
from fewest.compiler.values.words import Word, words_for


def _real_part(value: Value, fit: FitCheck) -> Value:
    if not fit.strict and type(value) is Record and value.kind is complex:
        fit.need(integers.equal(value.parts["imag"], 0))  # type: ignore[arg-type]
        return value.parts["real"]
    return value


def _as_number(thing: Any, kind: type) -> Any:
    """The int or float that equals an object."""
    if not objects.may_be_equal(type(thing), kind):
        raise DoesNotFit
    plain = int.__pos__(thing) if isinstance(thing, int) else numpy_types.plain(thing)
    try:
        number = kind(plain.real)
    except (ValueError, OverflowError):
        raise DoesNotFit from None
    if number != plain:
        raise DoesNotFit
    return number


class IntShape(Shape):
    """Whole numbers in a range. The code is the distance from `low`."""

    size = 1

    def __init__(self, kind: type, low: int, high: int) -> None:
        self.key = self.kind, self.low, self.high = kind, low, high
        self.bits = (high - low).bit_length()

    @property
    def count(self) -> int:
        return self.high - self.low + 1

    def extends(self, other: Shape) -> bool:
        if type(other) is not IntShape or other.kind is not self.kind:
            return False
        return self.low <= other.low and other.high <= self.high

    def shares_codes(self, other: Shape) -> bool:
        return type(other) is IntShape and self.extends(other) and self.low == other.low

    def fields(self, offset: int = 0) -> Iterator[Field]:
        if self.width:
            yield Field(offset, self.width, self.count, max(min(0, self.high) - self.low, 0))

    def _flatten(self, value: Value, fit: FitCheck) -> Leaves:
        value = _real_part(value, fit)
        if not self.accepts(value.kind, fit.strict):
            return self.mismatch(fit)
        if type(value) is Float:
            number = floats.saturated(value)
            back = Float(builder.cast("sitofp", number.ref, "i64", "double"))
            fit.need(both(floats.compare("oeq", back, value), integers.less(number, (1 << 63) - 1)))
            value = number
        if type(value) is Wide:
            fit.need(wide.between(self.low, value, self.high))
            return [value.word.low()]
        if type(value) is not Int:
            return self.undecided(fit, value)
        fit.need(integers.between(self.low, value, self.high))
        return [value.ref]

    def build(self, leaves: Iterator[Operand]) -> Value:
        return Int(next(leaves), self.low, self.high, self.kind)

    def encode(self, leaves: Iterator[Operand]) -> Word:
        leaf = next(leaves)
        return Word(leaf) - self.low if self.bits else Word(0)

    def decode(self, code: Word) -> Leaves:
        return [(code.resized(64) + self.low).low() if self.bits else self.low]

    def pack(self, thing: Any, strict: bool = True) -> int:
        if type(thing) is not self.kind and strict:
            raise DoesNotFit
        number: int = thing if type(thing) is int else _as_number(thing, int)
        if self.low <= number <= self.high:
            return number - self.low
        raise DoesNotFit

    def pack_all(self, things: Sequence[Any]) -> list[int]:
        numbers = things if self.kind is int else map(int, things)
        return [number - self.low for number in numbers] if self.low else list(numbers)

    def unpack(self, code: int) -> Any:
        return self.kind(code + self.low)


class WideShape(Shape):
    """Integers in a range that goes past 64 bits. The code is the distance from `low`."""

    kind = int

    def __init__(self, low: int, high: int) -> None:
        self.key = self.low, self.high = low, high
        self.bits = (high - low).bit_length()
        self.size = words_for(wide.bits_for(low, high))

    @property
    def count(self) -> int:
        return self.high - self.low + 1

    def _flatten(self, value: Value, fit: FitCheck) -> Leaves:
        if not self.accepts(value.kind, fit.strict):
            return self.mismatch(fit)
        if not isinstance(value, (Int, Wide)):
            return self.undecided(fit, value)
        fit.need(wide.between(self.low, value, self.high))
        return wide.word_of(value, 64 * self.size).parts()

    def build(self, leaves: Iterator[Operand]) -> Value:
        word = Word.from_parts([next(leaves) for _ in range(self.size)])
        return wide.simplified(Wide(word, self.low, self.high))

    def encode(self, leaves: Iterator[Operand]) -> Word:
        word = Word.from_parts([next(leaves) for _ in range(self.size)])
        return (word - self.low).resized(self.width) if self.bits else Word(0)

    def decode(self, code: Word) -> Leaves:
        return (code.resized(64 * self.size) + self.low).parts()

    def pack(self, thing: Any, strict: bool = True) -> int:
        if type(thing) is not int and strict:
            raise DoesNotFit
        number: int = thing if type(thing) is int else _as_number(thing, int)
        if self.low <= number <= self.high:
            return number - self.low
        raise DoesNotFit

    def unpack(self, code: int) -> Any:
        return code + self.low


def integer_shape(low: int, high: int) -> IntShape | WideShape:
    return IntShape(int, low, high) if wide.is_narrow(low, high) else WideShape(low, high)


def has_wide_integers(shape: Shape) -> bool:
    return type(shape) is WideShape or any(map(has_wide_integers, shape.parts))


def in_whole_words(low: int, high: int) -> IntShape | WideShape:
    """A range that is widened to fill its words, so that similar data share their code."""
    bits = 64 * words_for(wide.bits_for(low, high)) - (low < 0)
    return integer_shape(-1 << bits if low < 0 else 0, (1 << bits) - 1)


class FloatShape(Shape):
    """Doubles. Both zeros have one code, and a NaN has none, since it equals nothing."""

    kind = float
    size = 1
    bits = 64

    def _flatten(self, value: Value, fit: FitCheck) -> Leaves:
        value = _real_part(value, fit)
        if not self.accepts(value.kind, fit.strict):
            return self.mismatch(fit)
        if not isinstance(value, (Int, Float)):
            return self.undecided(fit, value)
        if builder.kernel_mode:
            return [floats.to_bits(floats.real(value))]
        number = floats.arithmetic("fadd", value, Float("0.0"))
        fit.need(floats.compare("ord", number, number))
        return [floats.to_bits(number)]

    def build(self, leaves: Iterator[Operand]) -> Value:
        return floats.from_bits(next(leaves))

    def encode(self, leaves: Iterator[Operand]) -> Word:
        return Word(next(leaves))

    def decode(self, code: Word) -> Leaves:
        return [code.low()]

    def pack(self, thing: Any, strict: bool = True) -> int:
        if strict and (type(thing) is not float or math.isnan(thing)):
            raise DoesNotFit
        return float_bits(_as_number(thing, float) + 0.0)

    def unpack(self, code: int) -> Any:
        return struct.unpack("<d", code.to_bytes(8, "little"))[0]
