"""Operators on NumPy's scalars.

NumPy itself is asked for the type of each result. The value is the one that Python's own numbers
give, under guards that leave CPython every case in which NumPy would wrap, round, warn or raise.
"""

import math
import operator
import sys
import types
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import Unsupported
from fewest.compiler.operations import wide_integers
from fewest.compiler.values import floats, numpy_types, wide
from fewest.compiler.values.abstract import Float, Int, Record, Union, Value, refine, wrap
from fewest.compiler.values.guards import either, fail, guard
from fewest.compiler.values.numpy_types import ITEM, is_scalar, item_type

Operator: TypeAlias = Callable[[str, Value, Value], Value]
"""An operator on Python's own values, by its name."""

_SAMPLES: dict[Any, Any] = {int: 1, bool: True, float: 1.0, str: "a", type(None): None}
_ON_BOOLS = {"add": "or", "mul": "and"}
_SEES_THE_ITEM: dict[Any, tuple[type, ...]] = {
    **dict.fromkeys((int, float), (int, bool, float, str)),
    **dict.fromkeys((math.sqrt, math.fabs, math.isinf, math.isfinite), (int, bool, float)),
    **dict.fromkeys((math.isnan, math.copysign), (int, bool, float)),
    **dict.fromkeys((chr, bin, hex, oct, format, math.gcd, math.lcm, math.isqrt), (int,)),
    **dict.fromkeys((math.floor, math.ceil), (float,)),
    str: (int, str),
    **dict.fromkeys((ord, len), (str,)),
}
"""The built-ins that give for a scalar just what they give for its item, if of these types."""
_SHOW_THE_TYPE = {
    *("partition", "rpartition", "split", "rsplit", "format", "format_map"),
    *("__format__", "__mod__", "__rmod__", "__sizeof__"),
}
"""Of the methods of `str`, those that may give back an argument, or ask for its text."""


def item_of(value: Value) -> Value:
    """What a scalar holds. Any other value is left as it is."""
    return refine(value.parts[ITEM]) if type(value) is Record and is_scalar(value.kind) else value


def scalar(kind: type, item: Value) -> Value:
    """A result of one of NumPy's types, or else of Python's."""
    return Record(kind, {ITEM: item}) if is_scalar(kind) else item


def as_seen_by(function: Any, arguments: list[Value]) -> list[Value]:
    """The arguments of a call, with items in place of the scalars that a built-in sees through."""
    seen = _SEES_THE_ITEM.get(function, ())
    if isinstance(function, (types.MethodDescriptorType, types.WrapperDescriptorType)):
        is_of_str = function.__objclass__ is str and function.__name__ not in _SHOW_THE_TYPE
        seen = (str,) if is_of_str else ()
    return [_unwrapped(each, seen) for each in arguments] if seen else arguments


def _unwrapped(value: Value, seen: Sequence[type]) -> Value:
    if type(value) is Union:
        return Union(value.tag, tuple(_unwrapped(each, seen) for each in value.alternatives))
    return item_of(value) if item_type(value.kind) in seen else value


def result_type(name: str, *operands: Value) -> Any:
    samples = []
    for kind in (each.kind for each in operands):
        if is_scalar(kind):
            samples.append(kind(_SAMPLES[item_type(kind)]))
        elif kind in _SAMPLES:
            samples.append(_SAMPLES[kind])
        else:
            names = " and ".join(each.kind.__name__ for each in operands)
            raise Unsupported(f"NumPy's {name} of {names}", "work on single numbers")
    try:
        with numpy_types.module().errstate(all="ignore"):
            kind = type(getattr(operator, f"__{name}__")(*samples))
    except Exception:
        fail()
    if not is_scalar(kind) and kind not in _SAMPLES:
        raise Unsupported(f"arithmetic that gives NumPy's {kind.__name__}", "use int() or float()")
    return kind


def converted(value: Value, kind: type) -> Value:
    """A value's item, where the type that NumPy would cast it to holds it exactly."""
    item = item_of(value)
    if item.kind not in (int, bool):
        return item
    if item_type(kind) is float:
        small = wide.checked(wide_integers.operand(item), -1 << 53, 1 << 53)
        return Int(wide.word_of(small, 64).low(), small.low, small.high, float)
    if item_type(kind) is int:
        number = wide.checked(wide_integers.operand(item), *numpy_types.limits(kind))
        return number.as_kind(int) if isinstance(number, Int) else wide.simplified(number)
    return item


def binary(name: str, left: Value, right: Value, on_items: Operator) -> Value:
    if name == "mod" and issubclass(left.kind, str):
        raise Unsupported("% formatting with a NumPy scalar", "use an f-string")
    kind = result_type(name, left, right)
    if name == "pow" and item_type(kind) is float:  # NumPy may have a `pow` of its own
        raise Unsupported("a power of NumPy's floats", "use np.sqrt, or multiply")
    a, b = converted(left, kind), converted(right, kind)
    with builder.using(handlers=()):  # NumPy does not raise where Python does
        result = on_items(_ON_BOOLS.get(name, name) if item_type(kind) is bool else name, a, b)
    if result.kind is not (item_type(kind) or kind):
        fail()
    if isinstance(result, Float):
        _guard_no_new_infinity(result, a, b)
        if name in ("mul", "truediv"):
            _guard_no_underflow(result, a, b)
    return scalar(kind, converted(result, kind))


def _guard_no_new_infinity(result: Float, *operands: Any) -> None:
    infinity: Any = wrap(math.inf)
    is_quiet = floats.compare("olt", floats.apply("fabs", result), infinity)
    for each in operands:
        is_quiet = either(is_quiet, floats.compare("oeq", result, each))
    guard(is_quiet)


def _guard_no_underflow(result: Float, *operands: Any) -> None:
    """NumPy raises for one, if `seterr` asks it to."""
    smallest: Any = wrap(sys.float_info.min)
    is_quiet = floats.compare("ugt", floats.apply("fabs", result), smallest)
    for each in operands:
        is_quiet = either(is_quiet, floats.compare("oeq", each, Float("0.0")))
    guard(is_quiet)


def unary(name: str, value: Value, on_items: Operator, on_item: Callable[[Value], Value]) -> Value:
    """`neg`, `pos`, `invert` or `abs`."""
    kind, item = result_type(name, value), item_of(value)
    if item.kind is bool:
        return scalar(kind, on_items("xor", item, wrap(name == "invert")))
    if name == "invert" and (limits := numpy_types.limits(kind))[0] == 0:
        return scalar(kind, on_items("xor", item, wrap(limits[1])))
    return scalar(kind, converted(on_item(item), kind))
