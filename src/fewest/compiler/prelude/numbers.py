"""Numbers, and the everyday parts of `math`."""

import math
import string
from typing import Any

from fewest.compiler.operations.arithmetic import as_built_in, fall_back
from fewest.compiler.operations.builtins import (
    as_float,
    defines,
    fall_back_for_sign,
    nearest,
    refuse,
    refuse_once_compiled,
    special,
    truncated,
    within,
    written_by_user,
)
from fewest.compiler.operations.dispatch import implements
from fewest.compiler.values.abstract import MISSING


@implements(int, keywords=True, raises=(TypeError, ValueError))
def int_(value: Any, /, base: int = MISSING) -> Any:
    if isinstance(value, str):
        return parse_integer(value, 10 if base is MISSING else base)
    if base is not MISSING:
        fall_back()
    if value is None:
        raise TypeError
    return truncated(value)


@implements(float)
def float_(value: Any) -> Any:
    return as_float(value)


@implements(abs)
def abs_(value: Any) -> Any:
    if isinstance(value, complex):
        if value.real and value.imag:
            fall_back()  # hypot is not rounded alike everywhere
        return abs(value.real + value.imag)
    if not defines(value, "__abs__"):
        fall_back()
    return special(value, "__abs__")


@implements(round)
def round_(value: Any) -> Any:
    return nearest(value)


@implements(pow, keywords=True)
def pow_(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return base**exp
    if written_by_user(base, "__pow__") or written_by_user(exp, "__rpow__"):
        refuse("pow() with a modulus, of such a value", "use plain ints")
    return _modular_power(base, exp, mod)


def _modular_power(base: int, exp: int, mod: int) -> Any:
    if exp < 0 or mod == 0:
        fall_back()
    result, base = 1 % mod, base % mod
    while exp:
        if exp & 1:
            result = result * base % mod
        exp >>= 1
        base = base * base % mod
    return result


@implements(complex.conjugate)
def conjugate(number: Any) -> Any:
    return complex(number.real, -number.imag)


@implements(float.is_integer)
def is_integer(number: Any) -> Any:
    return bool(number == math.floor(number))


@implements(math.fabs)
def fabs(number: Any) -> Any:
    return abs(as_float(number))


def _plain_number(value: Any) -> Any:
    """An int or a float whose operators are the built-in ones."""
    if not defines(value, "__float__"):
        fall_back()
    if not isinstance(value, (int, float)):
        refuse_once_compiled("this use of what is not an int or a float", "convert it first")
    return as_built_in(value)


@implements(math.copysign)
def copysign(size: Any, sign: Any) -> Any:
    sign = _plain_number(sign)
    if isinstance(sign, int) and abs(sign) >> 1023:
        fall_back()  # it may be too large for a float
    if not (sign < 0 or sign > 0 or isinstance(sign, int)):
        fall_back_for_sign()
    return -fabs(size) if sign < 0 else fabs(size)


@implements(math.isinf)
def isinf(number: Any) -> Any:
    return abs(as_float(number)) == math.inf


@implements(math.isnan)
def isnan(number: Any) -> Any:
    return not abs(as_float(number)) <= math.inf


@implements(math.isfinite)
def isfinite(number: Any) -> Any:
    return abs(as_float(number)) < math.inf


@implements(math.hypot)
def hypot(*sides: Any) -> Any:
    """CPython rounds in its own way, which was found to agree with `sqrt` on all these cases."""
    if len(sides) != 2 or not all(isinstance(side, int) for side in sides):
        refuse("a distance other than between whole points in a plane", "use math.sqrt")
    width, height = as_built_in(sides[0]), as_built_in(sides[1])
    square = width * width + height * height
    if square >= 1 << 26:
        fall_back()
    return math.sqrt(square)


@implements(math.dist)
def dist(p: Any, q: Any) -> Any:
    p, q = tuple(p), tuple(q)
    p, q = [_plain_number(part) for part in p], [_plain_number(part) for part in q]
    if not all(abs(part) < 1 << 53 for part in (*p, *q)):
        fall_back()
    return hypot(*[a - b for a, b in zip(p, q, strict=True)])


@implements(math.gcd)
def gcd(*numbers: int) -> Any:
    result = 0
    for number in numbers:
        other = abs(number)
        limit = max(result, other)
        while other:
            result, other = other, result % other
        result = within(result, 0, limit)
    return result


@implements(math.lcm)
def lcm(*numbers: int) -> Any:
    result = 1
    for number in numbers:
        result = abs(result // gcd(result, number) * number) if number else 0
    return result


@implements(math.isqrt)
def isqrt(number: int) -> Any:
    root = int(math.sqrt(number))
    return root - (root * root > number)


@implements(math.prod, keywords=True)
def prod(numbers: Any, /, *, start: Any = 1) -> Any:
    for number in numbers:
        start = start * number
    return start


@implements(math.factorial)
def factorial(number: Any) -> Any:
    return math.perm(number, number)


@implements(math.perm)
def perm(n: int, k: int) -> Any:
    if n < 0 or k < 0:
        fall_back()
    return prod(range(n - k + 1, n + 1)) if k <= n else 0


@implements(math.comb)
def comb(n: int, k: int) -> Any:
    if n < 0 or k < 0:
        fall_back()
    result = 1 if k <= n else 0
    for taken in range(min(k, n - k)):
        result = result * (n - taken) // (taken + 1)
    return result


def parse_integer(text: str, base: int) -> Any:
    """Plain digits after a minus sign at most. CPython deals with every other spelling."""
    negative = len(text) > 1 and text[0] == "-"
    if len(text) > _MAX_DIGITS or not 2 <= base <= 36:
        fall_back()
    if not text:
        raise ValueError
    number = 0
    for character in text[1:] if negative else text:
        digit = _DIGITS.get(character, 36)
        if digit >= base:
            if character in _NO_SYNTAX or (len(text) == 1 and character in "+-_"):
                raise ValueError
            fall_back()
        number = number * base + digit
    return -number if negative else number


_MAX_DIGITS = 640
"""The least that `sys.set_int_max_str_digits` allows."""
_NO_SYNTAX = frozenset(string.printable) - {*string.whitespace, *"+-_bBoOxX"}
"""Unless it is a digit of the base, no spelling of an integer has such a character."""
_DIGITS = {digit: int(digit, 36) for digit in string.digits + string.ascii_letters}
