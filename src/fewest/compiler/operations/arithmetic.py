"""The unary and binary operators."""

import enum
import operator
import sys
import types
from collections.abc import Callable
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.operations import numpy_scalars, wide_integers
from fewest.compiler.operations.constant_folding import constant_fold
from fewest.compiler.operations.dispatch import (
    by_kind,
    call_operator,
    call_special,
    find_method,
    is_mixed,
    overrides,
    primitive,
    run,
    unless_not_implemented,
)
from fewest.compiler.operations.powers import float_power
from fewest.compiler.shapes.base import memoised
from fewest.compiler.shapes.captured import Column
from fewest.compiler.values import floats, integers, numpy_types, objects, wide
from fewest.compiler.values.abstract import (
    UNKNOWN,
    Const,
    Float,
    Int,
    Record,
    Symbol,
    Value,
    known,
    pair,
    refine,
    wrap,
)
from fewest.compiler.values.guards import fail, guard
from fewest.compiler.values.wide import Wide
from fewest.compiler.values.words import signed

_ON_INTEGERS: dict[str, Callable[[Int, Int], Int]] = {
    "add": integers.add,
    "sub": integers.subtract,
    "mul": integers.multiply,
    "floordiv": lambda a, b: integers.divide(a, b)[0],
    "mod": lambda a, b: integers.divide(a, b)[1],
    "lshift": integers.shift_left,
    "rshift": integers.shift_right,
    "and": integers.bit_and,
    "or": integers.bit_or,
    "xor": integers.bit_xor,
}
_ON_FLOATS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}
_IN_KERNELS = {"floordiv": "udiv", "mod": "urem", "lshift": "shl", "rshift": "lshr"}


def power(base: Any, exponent: Any) -> Any:
    result = 1
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


@primitive()
def fall_back() -> Value:
    """Leave this state to CPython."""
    fail()


@primitive(split=1)
def as_built_in(value: Value) -> Value:
    """The int or str behind a member of an enum that is one, whatever methods it overrides."""
    if numpy_types.item_type(value.kind) is str:
        return numpy_scalars.item_of(value)
    if not issubclass(value.kind, enum.Enum) or not issubclass(value.kind, (int, str)):
        return value
    plain: Any = int.__pos__ if issubclass(value.kind, int) else str.__str__
    if type(value) is not Symbol:
        return wrap(plain(known(value)))
    column = memoised(value.options, "plain", lambda: Column(list(map(plain, value.options))))
    return column.load(value.index)  # type: ignore[no-any-return]


def as_number(value: Value) -> Value:
    """The plain number behind a member of an IntEnum, or a constant as a kernel holds it."""
    if type(value) in (Const, Symbol) and issubclass(value.kind, int):
        if value.kind is bool:  # one of the options of a symbol
            return run(int, value)  # type: ignore[no-any-return]
        if value.kind is not int:
            return as_built_in(value)  # type: ignore[no-any-return]
        if builder.kernel_mode and type(value) is Const:
            return Int(signed(value.value))
    return value


def as_index(value: Value) -> Int:
    """A value that must be an integer."""
    value = as_number(refine(value))
    if is_mixed(value):
        value = by_kind(value, lambda each: as_index(each).as_kind(int))
    if numpy_types.item_type(value.kind) is int:
        return as_index(numpy_scalars.item_of(value))
    if type(value) is Wide:
        return wide.narrowed(value)
    if type(value) is not Int or value.kind is float:
        if value.kind is not int and hasattr(value.kind, "__index__"):
            raise Unsupported(f"a {value.kind.__name__} used as an integer", "use a plain int")
        fail()
    return value.as_kind(int)


@primitive(operator.index)
def as_integer(value: Value) -> Value:
    """`as_index`, for an integer of any size."""
    return value if wide_integers.is_wide(value) else as_index(value)


@primitive()
def as_byte(value: Value) -> Int:
    """A value that must fit a bytearray."""
    number = as_index(value)
    guard(integers.at_most(0, number))
    guard(integers.less(number, 256))
    return number.refined().within(0, 255)


def _is_number(value: Value) -> bool:
    return value.kind in objects.NUMBERS


def _is_numpys(value: Value) -> bool:
    return numpy_types.is_scalar(value.kind) or numpy_types.is_array(value.kind)


def binary(name: str, left: Value, right: Value, in_place: bool = False) -> Value:
    """`left + right` for the name "add", and so on."""
    left, right = refine(left), refine(right)
    if is_mixed(left):
        return by_kind(left, lambda each: binary(name, each, right, in_place))
    if is_mixed(right):
        return by_kind(right, lambda each: binary(name, left, each, in_place))
    if _is_number(left) and _is_number(right):
        return _on_numbers(name, left, right)
    if _is_numpys(left) or (_is_numpys(right) and not overrides(left.kind, f"__{name}__")):
        return numpy_scalars.binary(name, left, right, binary)
    if in_place and (method := find_method(left.kind, f"__i{name}__")) is not UNKNOWN:
        _require_no_reflection(left, right, name, method)
        result = call_operator(left.kind, f"__i{name}__", left, right)
        return unless_not_implemented(result, lambda: binary(name, left, right))
    own_way = overrides(left.kind, f"__{name}__") or overrides(right.kind, f"__r{name}__")
    numeric = all(issubclass(each.kind, (*objects.NUMBERS, enum.Flag)) for each in (left, right))
    if numeric and not own_way:
        methods = find_method(left.kind, f"__{name}__"), find_method(right.kind, f"__r{name}__")
        flags = types.FunctionType in map(type, methods)  # those of the module `enum`
        folded = constant_fold(getattr(operator, f"__{name}__"), [left, right], {}, numbers=flags)
        if flags and folded is None:
            raise Unsupported("flags with too many combinations", "use plain integers")
        return folded or _on_numbers(name, as_number(left), as_number(right))
    require_left_first(left, right, f"__r{name}__")
    _require_no_reflection(left, right, name, find_method(left.kind, f"__{name}__"))

    def ask(method_name: str, a: Value, b: Value, otherwise: Callable[[], Value]) -> Value:
        if find_method(a.kind, method_name) is UNKNOWN or _is_number(a):
            return otherwise()
        return unless_not_implemented(call_operator(a.kind, method_name, a, b), otherwise)

    def reflected() -> Value:
        return fail() if left.kind is right.kind else ask(f"__r{name}__", right, left, fail)

    return ask(f"__{name}__", left, right, reflected)


def _require_no_reflection(left: Value, right: Value, name: str, method: Any) -> None:
    """Refuse a built-in operator against a written reflected one, if both might accept.

    Which of them CPython asks first depends on the slots of the built-in type.
    """
    is_built_in = method is not UNKNOWN and type(method) is not types.FunctionType
    if is_built_in and overrides(right.kind, f"__r{name}__"):
        is_foreign_to_numbers = _is_number(left) and not issubclass(right.kind, int)
        if not is_foreign_to_numbers and "stands_in_for" not in vars(right.kind):
            raise OnceCompiled(
                f"__r{name}__ of a {right.kind.__name__} after a {left.kind.__name__}",
                "call a named method instead",
            )


def require_left_first(left: Value, right: Value, reflected: str) -> None:
    """CPython asks the right operand first if it is of a subclass."""
    if right.kind is not left.kind and issubclass(right.kind, left.kind):
        own = find_method(right.kind, reflected) is not find_method(left.kind, reflected)
        if own or overrides(right.kind, reflected):
            raise Unsupported(f"{reflected} of a subclass", "call a named method instead")


def _on_numbers(name: str, left: Value, right: Value) -> Value:
    if name == "matmul":
        fail()
    function = getattr(operator, f"__{name}__")
    a, b = known(left), known(right)
    if a is not UNKNOWN and b is not UNKNOWN:
        if (
            builder.kernel_mode
            and name in ("rshift", "floordiv", "mod")
            and type(a) is int
            and a < 0
        ):
            left = wrap(a % (1 << 64))
        if type(left) is type(right) is Int and name in ("add", "sub", "mul"):
            return wrap(function(a, b))
        return constant_fold(function, [left, right], {}) or fail()
    left, right = as_number(left), as_number(right)
    if complex in (left.kind, right.kind):
        return _on_complex(name, left, right)
    if name == "pow" and (result := _wide_power(left, right)) is not None:
        return result
    if wide_integers.outgrows_registers(name, left, right):
        return wide_integers.binary(name, left, right)
    left, right = (wide.narrowed(it) if type(it) is Wide else it for it in (left, right))
    if not isinstance(left, (Int, Float)) or not isinstance(right, (Int, Float)):
        raise Unsupported("a float together with an integer past 64 bits", "use //")
    if name == "pow":
        return _power(left, right)
    if isinstance(left, Int) and isinstance(right, Int) and name in _ON_INTEGERS:
        if float not in (left.kind, right.kind):
            return (
                _wrapping(name, left, right)
                if builder.kernel_mode
                else _ON_INTEGERS[name](left, right)
            )
        if name in ("add", "sub", "mul", "floordiv", "mod") and not builder.kernel_mode:
            whole = _ON_INTEGERS[name](floats.exact(left), floats.exact(right))
            return floats.exact(whole).as_kind(float)
    if name in _ON_FLOATS:
        return floats.arithmetic(_ON_FLOATS[name], left, right)
    if name in ("floordiv", "mod"):
        return _on_numbers(name, _whole(left), _whole(right))
    fail(TypeError)


def _whole(number: Int | Float) -> Int:
    """A float that compiled code can go on with only if it has no fraction."""
    if isinstance(number, Int):
        return number
    whole = floats.exact(floats.truncate(number))
    guard(floats.compare("oeq", whole, number))
    return whole.as_kind(float)


def _wrapping(name: str, left: Int, right: Int) -> Int:
    if left.kind is right.kind is bool and name in ("and", "or", "xor"):
        return _ON_INTEGERS[name](left, right)
    amount = right.ref
    if name in ("lshift", "rshift"):
        amount = amount & 63 if isinstance(amount, int) else builder.binary("and", amount, 63)
    return Int(builder.binary(_IN_KERNELS.get(name, name), left.ref, amount))


def _wide_power(base: Value, exponent: Value) -> Value | None:
    if builder.kernel_mode or not {base.kind, exponent.kind} <= {int, bool}:
        return None
    if known(base) == 2 and wide_integers.outgrows_registers("lshift", Int(1), exponent):
        guard(integers.at_most(0, as_index(exponent)))
        return wide_integers.binary("lshift", Int(1), exponent)
    return None


def _power(base: Int | Float, exponent: Int | Float) -> Value:
    table = constant_fold(pow, [base, exponent], {}, numbers=True)
    if isinstance(table, (Int, Float, Wide)):
        return table
    if isinstance(base, Int) and isinstance(exponent, Int) and exponent.kind is not float:
        if exponent.known is not None and 0 < exponent.known <= 8:
            result: Value = base.as_kind(float if base.kind is float else int)
            for _ in range(exponent.known - 1):
                result = _on_numbers("mul", result, base)
            return result
        if base.kind is not float:
            guard(integers.at_most(0, exponent))
            return run(power, base, exponent.refined())  # type: ignore[no-any-return]
    return float_power(base, exponent)


def complex_parts(value: Value) -> tuple[Int, Int]:
    value = objects.destructure(value)
    if type(value) is Record:
        return value.parts["real"], value.parts["imag"]  # type: ignore[return-value]
    if not isinstance(value, (Int, Float)):
        raise Unsupported("complex numbers whose parts are not whole", "use a pair of numbers")
    return floats.exact(_whole(value)).as_kind(float), Int(0, kind=float)


def _on_complex(name: str, left: Value, right: Value) -> Value:
    (a, b), (c, d) = complex_parts(left), complex_parts(right)
    if name in ("add", "sub"):
        real, imag = _on_numbers(name, a, c), _on_numbers(name, b, d)
    elif name == "mul":
        real = _on_numbers("sub", _on_numbers("mul", a, c), _on_numbers("mul", b, d))
        imag = _on_numbers("add", _on_numbers("mul", a, d), _on_numbers("mul", b, c))
    elif name == "truediv" and known(right) in (1, -1, 1j, -1j):
        return _on_complex("mul", left, wrap(1 / known(right)))
    else:
        table = constant_fold(getattr(operator, f"__{name}__"), [left, right], {}, numbers=True)
        if table is None:
            raise Unsupported(f"the operation {name} on complex numbers", "use a pair of numbers")
        return table
    return Record(complex, {"real": real, "imag": imag})


@primitive(complex)
def _complex(real: Value, imag: Value = Int(0)) -> Value:  # noqa: B008
    if not _is_number(real) or not _is_number(imag):
        raise Unsupported("complex() of something that is not a number", "give it two integers")
    if complex in (real.kind, imag.kind) and sys.version_info >= (3, 14):
        fail()  # it may warn
    return _on_complex("add", real, _on_complex("mul", imag, wrap(1j)))


def unary(name: str, value: Value) -> Value:
    """`-value` for the name "neg", and likewise "pos" and "invert"."""
    value = refine(value)
    if is_mixed(value):
        return by_kind(value, lambda each: unary(name, each))
    if numpy_types.is_scalar(value.kind):
        return numpy_scalars.unary(name, value, binary, lambda item: unary(name, item))
    if issubclass(value.kind, enum.Flag) and not overrides(value.kind, f"__{name}__"):
        return constant_fold(getattr(operator, name), [value], {}) or fail()
    warns = name == "invert" and value.kind is bool and sys.version_info >= (3, 12)
    if warns and not builder.kernel_mode:
        fail()  # a warning may be an error
    if issubclass(value.kind, int) and not overrides(value.kind, f"__{name}__"):
        value = as_number(value)
    if not _is_number(value):
        return call_special(value, f"__{name}__")  # type: ignore[no-any-return]
    if value.kind is complex and (folded := constant_fold(getattr(operator, name), [value], {})):
        return folded  # a product would spread an infinite part
    if name == "invert":
        return binary("xor", value, Int(-1))
    return binary("mul", value, Int(-1 if name == "neg" else 1))


@primitive(divmod)
def _divmod(left: Value, right: Value) -> Value:
    if (
        type(left) is type(right) is Int
        and left.kind is right.kind is int
        and not builder.kernel_mode
    ):
        return pair(*integers.divide(left, right))
    for each in left, right:
        is_number = issubclass(each.kind, objects.NUMBERS) or numpy_types.is_scalar(each.kind)
        if not is_number or overrides(each.kind, "__divmod__", "__rdivmod__"):
            raise Unsupported(f"divmod of a {each.kind.__name__}", "use // and %")
    if _is_numpys(left) or _is_numpys(right):  # NumPy tells an int from a member of an enum
        return pair(*(numpy_scalars.binary(it, left, right, binary) for it in ("floordiv", "mod")))
    left, right = as_number(left), as_number(right)
    return pair(binary("floordiv", left, right), binary("mod", left, right))


for _name in (*_ON_INTEGERS, "truediv", "pow"):
    primitive(getattr(operator, f"__{_name}__"))(lambda a, b, *, name=_name: binary(name, a, b))
for _name in ("neg", "pos", "invert"):
    primitive(getattr(operator, _name))(lambda value, *, name=_name: unary(name, value))
