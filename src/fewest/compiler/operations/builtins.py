"""Built-ins that emit code directly, and the small primitives that the prelude is written in."""

import abc
import enum
import math
import types
import typing
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.environment import environment
from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.operations import wide_integers
from fewest.compiler.operations.arithmetic import as_index, as_number
from fewest.compiler.operations.comparisons import truth
from fewest.compiler.operations.constant_folding import constant_fold
from fewest.compiler.operations.dispatch import (
    call,
    call_special,
    find_method,
    is_stand_in,
    primitive,
)
from fewest.compiler.operations.iteration import Generator
from fewest.compiler.operations.sequences import pick
from fewest.compiler.shapes.arrays import Unordered
from fewest.compiler.values import allow_list, floats, guards, integers, objects, wide
from fewest.compiler.values.abstract import (
    NONE,
    UNKNOWN,
    Cell,
    Const,
    Float,
    Int,
    Value,
    contents,
    known,
    wrap,
)
from fewest.compiler.values.guards import guard
from fewest.compiler.values.wide import Wide


@primitive(isinstance, split=1)
def _isinstance(value: Value, kinds: Value) -> Value:
    if known(kinds) is UNKNOWN:
        raise Unsupported(
            "isinstance with a class that is chosen at run time", "name a plain class in the call"
        )
    classes = _classes_in(known(kinds))
    is_hidden = is_stand_in(value) and not issubclass(value.kind, dict)
    is_view = vars(value.kind).get("stands_in_for") is objects.VIEWS and value.kind not in classes
    unrelated = {*allow_list.BUILT_IN, *(() if is_view else objects.VIEWS)}
    unrelated -= {int, str} & {vars(value.kind).get("stands_in_for")}
    if is_hidden and not all(it in unrelated or _is_unrelated(it) for it in classes):
        raise OnceCompiled(
            "the type of an iterator, a function or a dict's view",
            "keep values of that type in a variable of their own",
        )
    return wrap(any(environment().is_subclass(value.kind, each) for each in classes))


def _classes_in(wanted: Any) -> tuple[type, ...]:
    """The classes that `isinstance` tests for, if each test depends only on an object's type."""
    if type(wanted) is tuple or typing.get_origin(wanted) in (typing.Union, types.UnionType):
        parts = wanted if type(wanted) is tuple else typing.get_args(wanted)
        return tuple(each for part in parts for each in _classes_in(part))
    wanted = typing.get_origin(wanted) if _is_bare_alias(wanted) else wanted
    if type(wanted) not in (type, abc.ABCMeta, enum.EnumMeta):
        raise OnceCompiled("this use of isinstance", "name a plain class in the call")
    return (wanted,)


def _is_bare_alias(wanted: Any) -> bool:
    """Whether it is something like `typing.Sequence`."""
    return type(wanted) is type(typing.Sequence)


def _is_unrelated(kind: type) -> bool:
    """Whether no iterator, function or view is an instance of a class."""
    is_ordinary = type(kind) is type and objects.is_user_class(kind)
    return is_ordinary or issubclass(kind, (enum.Enum, tuple))


@primitive(type)
def _type(value: Value) -> Value:
    if is_stand_in(value):
        raise Unsupported(
            f"the type of a {value.kind.__name__}",
            "keep values of that type in a variable of their own",
        )
    return Const(value.kind)


@primitive(len)
def _len(value: Value) -> Value:
    if type(value) is Generator:
        raise Unsupported("the length of an iterator or a dict's view", "use the dict, or a list")
    length = call_special(value, "__len__")
    if value.kind in allow_list.BUILT_IN:
        return length  # type: ignore[no-any-return]
    guard(integers.at_most(0, length := as_index(length)))
    return length.refined()


@primitive()
def is_iterator(value: Value) -> Value:
    """Whether it is an iterator that the rules made."""
    return wrap(type(value) is Generator)


@primitive()
def defines(value: Value, name: Value) -> Value:
    """Whether a value's class has a method."""
    return wrap(find_method(value.kind, known(name)) is not UNKNOWN)


@primitive()
def special(value: Value, name: Value, *arguments: Value) -> Value:
    """Call a special method. CPython asks the class for it, and never the instance."""
    return call_special(value, known(name), *arguments)  # type: ignore[no-any-return]


@primitive(split=0)
def call_back(function: Value, *arguments: Value) -> Value:
    """Call what the rules gave a built-in. Its errors are caught as if a lambda had called it."""
    with builder.inside(guards.CALLBACK):
        return call(function, arguments, {})


@primitive()
def is_sequence(value: Value) -> Value:
    """Whether a value is a string, tuple, list or deque."""
    return wrap(objects.is_sequence(value.kind) or value.kind in objects.LISTS)


@primitive()
def is_indexable(value: Value) -> Value:
    """Whether a value has a length, and items by position."""
    if type(contents(value)) is Unordered:
        return wrap(False)
    return wrap(known(is_sequence(value)) or value.kind is range)


@primitive(split=0)
def is_known(value: Value) -> Value:
    return wrap(known(value) is not UNKNOWN)


@primitive()
def is_scratch(value: Value) -> Value:
    """Whether the rules made this object, and so may change it."""
    return wrap(type(value) is Cell)


@primitive()
def refuse(construct: Value, advice: Value) -> Value:
    """Keep the rules in Python."""
    raise Unsupported(known(construct), known(advice))


@primitive()
def refuse_once_compiled(construct: Value, advice: Value) -> Value:
    """The same, for what the first release compiled."""
    raise OnceCompiled(known(construct), known(advice))


@primitive(split=0)
def either(condition: Value, if_true: Value, if_false: Value) -> Value:
    """`if_true if condition else if_false`, without a branch."""
    return pick(truth(condition), (if_false, if_true))


@primitive()
def within(number: Value, low: Value, high: Value) -> Value:
    """An integer that the caller knows to lie between two others."""
    return (
        as_index(number)
        .refined()
        .within(as_index(low).refined().low, as_index(high).refined().high)
    )


@primitive()
def most(number: Value) -> Value:
    """The most that an integer can be."""
    return Int(as_index(number).refined().high)


@primitive()
def tabulated(function: Value, *arguments: Value) -> Value:
    """A pure function's result from a table, or None if its arguments can be too many things."""
    return constant_fold(known(function), arguments, {}, numbers=True) or NONE


@primitive()
def int_min(left: Value, right: Value) -> Value:
    if wide_integers.is_wide(left) or wide_integers.is_wide(right):
        a, b = map(wide_integers.operand, (left, right))
        return wide.simplified(wide.minimum(a, b))
    return integers.minimum(as_index(left), as_index(right))


@primitive()
def int_max(left: Value, right: Value) -> Value:
    if wide_integers.is_wide(left) or wide_integers.is_wide(right):
        a, b = map(wide_integers.operand, (left, right))
        return wide.simplified(wide.maximum(a, b))
    return integers.maximum(as_index(left), as_index(right))


@primitive(int.__abs__, float.__abs__)
def _abs(number: Value) -> Value:
    if isinstance(number, Float):
        return floats.apply("fabs", number)
    if type(number) is Wide:
        return wide.simplified(wide.absolute(number))
    if number.kind is float:
        return integers.absolute(number).as_kind(float)  # type: ignore[arg-type]
    if builder.kernel_mode:
        negative = integers.less(as_index(number), 0)
        return integers.choose(
            negative, Int(builder.binary("sub", 0, as_index(number).ref)), as_index(number)
        )
    return integers.absolute(as_index(number))


@primitive(int.bit_count)
def _bit_count(number: Value) -> Value:
    if type(number) is Wide:
        return wide.bit_count(number)
    size = as_index(number) if builder.kernel_mode else integers.absolute(as_index(number))
    return integers.count_bits("ctpop", size).within(
        0, 64 if builder.kernel_mode else size.high.bit_length()
    )


@primitive(int.bit_length)
def _bit_length(number: Value) -> Value:
    if type(number) is Wide:
        return wide.bit_length(number)
    size = as_index(number) if builder.kernel_mode else integers.absolute(as_index(number))
    length = integers.subtract(64, integers.count_bits("ctlz", size))
    return (
        length
        if builder.kernel_mode
        else length.within(size.low.bit_length(), size.high.bit_length())
    )


def _real(number: Value) -> Int | Float:
    number = wide.narrowed(number) if type(number) is Wide else as_number(number)
    if not isinstance(number, (Int, Float)):
        raise Unsupported(
            f"a {number.kind.__name__} used as a real number", "use a plain int or float"
        )
    return number


def _rounding(function: str) -> Any:
    def to_integer(value: Value) -> Value:
        if type(value) is Wide:
            return value
        number = _real(value)
        if isinstance(number, Int):
            return number.as_kind(int)
        rounded = floats.apply(function, number)
        return floats.saturated(rounded) if builder.kernel_mode else floats.truncate(rounded)

    return to_integer


primitive(math.floor)(_rounding("floor"))
primitive(math.ceil)(_rounding("ceil"))
truncated = primitive(math.trunc)(_rounding("trunc"))


@primitive()
def nearest(value: Value) -> Value:
    """`round(value)`. LLVM's own `roundeven` may call a C function that Windows lacks."""
    number = _real(value)
    if isinstance(number, Int):
        return number.as_kind(int)
    floor = floats.apply("floor", number)
    below = floats.saturated(floor) if builder.kernel_mode else floats.truncate(floor)
    fraction, half = floats.arithmetic("fsub", number, floor), Float("0.5")
    is_odd = integers.equal(integers.bit_and(below, 1), 1)
    tie_goes_up = guards.both(floats.compare("oeq", fraction, half), is_odd)
    goes_up = guards.either(floats.compare("ogt", fraction, half), tie_goes_up)
    return Int(builder.binary("add", below.ref, goes_up.ref))


@primitive()
def as_float(value: Value) -> Value:
    number = _real(value)
    if isinstance(number, Float) or builder.kernel_mode:
        return floats.real(number)
    return floats.exact(number).as_kind(float)


@primitive()
def fall_back_for_sign() -> Value:
    """Leave this state to CPython, since compiled code does not know the sign of a float's zero."""
    builder.unit.guards_zero_sign = True
    guards.fail()


@primitive(math.sqrt)
def _sqrt(value: Value) -> Value:
    number = floats.real(_real(value))
    guard(floats.compare("uge", number, Float("0.0")), ValueError)
    return floats.apply("sqrt", number)


@primitive()
def read_only(value: Value) -> Value:
    """A value as it would be if it were stored in a container."""
    return value.seal() if type(value) is Cell else value


@primitive()
def written_by_user(value: Value, name: Value) -> Value:
    """Whether a method of a value's class has source, rather than being built in or generated."""
    method = find_method(value.kind, known(name))
    method = method.__func__ if type(method) is staticmethod else method
    if type(method) is not types.FunctionType or objects.is_generated(method):
        return wrap(False)
    return wrap(method.__globals__.get("__name__") not in _WRITE_METHODS)


_WRITE_METHODS = "enum", "dataclasses", "reprlib", "collections"
"""The standard modules that add methods to the user's classes."""


@primitive()
def inherits(value: Value, name: Value, *bases: Value) -> Value:
    """Whether a value's method is that of one of these built-in types."""
    method = find_method(value.kind, known(name))
    return wrap(any(method is find_method(known(base), known(name)) for base in bases))
