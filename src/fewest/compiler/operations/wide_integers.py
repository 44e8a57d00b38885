"""When arithmetic goes past 64 bits in native code, rather than in CPython.

Most rules never need it, and are quicker with a check for overflow. So shifts and products grow
only in rules that are seen to hold a wide integer: in their states, or as an operand that comes
from a constant or a table.
Results may be twice as wide as that: a limit gives loops a fixed point.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

from fewest.compiler.backend.builder import builder
from fewest.compiler.shapes.base import Shape, memoised
from fewest.compiler.shapes.captured import Column
from fewest.compiler.shapes.scalars import WideShape
from fewest.compiler.values import integers, wide
from fewest.compiler.values.abstract import INT64_MAX, INT64_MIN, Const, Int, Symbol, Value
from fewest.compiler.values.guards import fail, guard, negate
from fewest.compiler.values.wide import Number, Wide
from fewest.compiler.values.words import words_for

_KEY = "wide integers"


class Evidence(NamedTuple):
    """What compiling has shown so far."""

    bits: int = 0
    """Those of the widest integer, in whole words; or 0 if all are narrow."""
    has_bitboards: bool = False
    """Whether the rules have a wide constant, or shift left by a varying count or a long way."""


def evidence(memo: dict[Hashable, Any]) -> Evidence:
    return memo.get(_KEY) or Evidence()


def _note(memo: dict[Hashable, Any], bits: int, has_bitboards: bool) -> None:
    old = evidence(memo)
    bits = min(bits and 64 * words_for(bits), wide.MAX_BITS)
    memo[_KEY] = Evidence(max(old.bits, bits), old.has_bitboards or has_bitboards)


def note_layout(memo: dict[Hashable, Any], shape: Shape) -> None:
    if type(shape) is WideShape:
        _note(memo, wide.bits_for(shape.low, shape.high), has_bitboards=False)
    for part in shape.parts:
        note_layout(memo, part)


def is_wide(value: Value) -> bool:
    """Whether it is an integer that no `Int` stands for."""
    return value.kind is int and type(value) is not Int and not builder.kernel_mode


def operand(value: Value) -> Number:
    """Any integer or bool."""
    if type(value) is not Int and not issubclass(value.kind, int):
        fail()  # another kind of a mixed value, which the caller has ruled out
    if type(value) is Symbol:
        options = value.options
        wide.require_bounded(*options)
        return operand(memoised(options, "column", lambda: Column(options)).load(value.index))
    if type(value) is Const:
        wide.require_bounded(value.value)
        return wide.constant(value.value)
    assert isinstance(value, (Int, Wide))
    return value.refined() if isinstance(value, Int) else value


def outgrows_registers(name: str, left: Value, right: Value) -> bool:
    """Whether an operation on two numbers is done here."""
    if builder.kernel_mode or not {left.kind, right.kind} <= {int, bool}:
        return False
    if name in ("truediv", "pow"):
        return False
    if not isinstance(left, Int) or not isinstance(right, Int):
        return True
    a, b = left.refined(), right.refined()
    if name == "lshift" and (b.known is None or b.known > 62):
        _note(builder.unit.memo, 0, has_bitboards=True)
    if not evidence(builder.unit.memo).bits:
        return False
    size = max(a.high, -a.low)
    if name == "lshift":
        return b.high > 62 or size << max(b.high, 0) > INT64_MAX
    # A range that reaches a limit is that of a counter, which need not be wide.
    is_open = INT64_MAX in (a.high, b.high) or INT64_MIN in (a.low, b.low)
    return name == "mul" and not is_open and size * max(b.high, -b.low) > INT64_MAX


def binary(name: str, left: Value, right: Value) -> Value:
    """Any operator that gives an integer, other than a power."""
    a, b = operand(left), operand(right)
    memo, widest = builder.unit.memo, max(a.high, ~a.low, b.high, ~b.low).bit_length()
    if any(is_wide(each) and type(each) is not Wide for each in (left, right)):
        _note(memo, 0, has_bitboards=True)
    if not evidence(memo).bits:
        _note(memo, widest, has_bitboards=True)
    limit = max(2 * evidence(memo).bits, widest)
    if name in ("lshift", "rshift"):
        count = b if isinstance(b, Int) else wide.narrowed(b)
        guard(integers.at_most(0, count), ValueError)
        if name == "lshift":
            guard(integers.less(count, limit))
            result = wide.shift_left(a, count.refined().within(0, limit - 1))
        else:
            result = wide.shift_right(a, count.refined().within(0, INT64_MAX))
    elif name in ("floordiv", "mod"):
        guard(negate(wide.equal(b, Int(0))), ZeroDivisionError)
        result = wide.divide(a, wide.checked(b, 1, max(1, b.high)))[name == "mod"]
    else:
        result = wide.arithmetic(name, a, b)
    return wide.simplified(wide.checked(result, -1 << limit, (1 << limit) - 1))
