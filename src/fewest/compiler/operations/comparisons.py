"""Truth, identity and equality."""

import enum
import functools
import operator
import types
from collections.abc import Callable, Iterable
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.environment import environment
from fewest.compiler.errors import OnceCompiled, Unsupported, depends_on_set_order, unknown_equality
from fewest.compiler.operations import numpy_comparisons, numpy_scalars
from fewest.compiler.operations.arithmetic import as_number, complex_parts
from fewest.compiler.operations.constant_folding import MADE_ONCE, constant_fold, kinds_of
from fewest.compiler.operations.control_flow import each_case, when
from fewest.compiler.operations.dispatch import (
    CompileTimeFunction,
    by_kind,
    call_operator,
    call_special,
    find_method,
    is_mixed,
    primitive,
    run,
    unless_not_implemented,
)
from fewest.compiler.operations.number_comparisons import equal_numbers
from fewest.compiler.operations.purity import MUTABLE
from fewest.compiler.shapes.arrays import Unordered
from fewest.compiler.shapes.base import FitCheck, Leaves, Shape
from fewest.compiler.shapes.contained_types import is_silently_comparable, kinds_within
from fewest.compiler.shapes.joins import key_shape, shape_of
from fewest.compiler.shapes.packed import Packed
from fewest.compiler.values import (
    allow_list,
    eq_analysis,
    floats,
    integers,
    numpy_types,
    objects,
    wide,
)
from fewest.compiler.values.abstract import (
    FALSE,
    TRUE,
    UNKNOWN,
    Cell,
    Const,
    Float,
    Int,
    Items,
    Record,
    Symbol,
    Union,
    Value,
    contents,
    refine,
    wrap,
)
from fewest.compiler.values.guards import both, either, fail, guard, negate
from fewest.compiler.values.wide import Wide
from fewest.compiler.values.words import Word

EQUAL_FOR_SAME = "equal for same"
"""Noted once a guard has taken one captured list, set or dict to be as good as an equal one."""
IDENTITY_TESTED = "identity tested"
"""Noted once `is` has compared two of them. A loop may run that after any later guard."""
COPIED = "copied"
"""Noted with a frozen class once a deep copy of an instance has been made without an identity."""


def _as_bool(value: Any) -> Int:
    assert type(value) is Int
    return value


@primitive(bool, operator.truth, split=0)
def truth(value: Value) -> Int:
    value = refine(value)
    if type(value) is Int:
        return value if value.kind is bool else integers.unequal(value, 0)
    if type(value) is Float:
        return floats.compare("une", value, Float("0.0"))
    if numpy_types.is_scalar(value.kind):
        return truth(numpy_scalars.item_of(value))  # type: ignore[no-any-return]
    if type(value) is Wide:
        return negate(wide.equal(value, Int(0)))
    if type(value) in (Const, Symbol) and (table := constant_fold(bool, [value], {})):
        return _as_bool(table)
    if is_mixed(value):
        return _as_bool(by_kind(value, truth))
    if value.kind is complex:
        return either(*map(truth, complex_parts(value)))
    if find_method(value.kind, "__bool__") is not UNKNOWN:
        return _require_bool(call_special(value, "__bool__"))
    if find_method(value.kind, "__len__") is not UNKNOWN:
        return truth(run(len, value))  # type: ignore[no-any-return]
    return TRUE


def _require_bool(value: Value) -> Int:
    return _as_bool(by_kind(value, lambda each: each if each.kind is bool else fail()))


def all_of(truths: Iterable[Int]) -> Int:
    result = TRUE
    for each in truths:
        if (result := both(result, each)).known == 0:
            break
    return result


@primitive(operator.is_, split=0)
def identical(left: Value, right: Value) -> Int:
    left, right = refine(left), refine(right)
    if not (kinds_of(left) & kinds_of(right)).isdisjoint(MUTABLE):
        environment().premises.tests_identity = True
        if Cell not in (type(left), type(right)):
            builder.unit.memo[IDENTITY_TESTED] = True
            if EQUAL_FOR_SAME in builder.unit.memo:
                raise OnceCompiled(*depends_on_set_order().args)
    for kind in kinds_of(left) & kinds_of(right) if Cell not in (type(left), type(right)) else ():
        if kind is objects.VALUES or (kind, MADE_ONCE) in builder.unit.memo:
            raise OnceCompiled(f"`is` between {kind.__name__} values", "use ==")
    for a, b in (left, right), (right, left):
        if type(a) is Union:
            cases = [_surely_identical(each, b) for each in a.alternatives]
            if all(case is not None for case in cases) and cases.count(True) == 1:
                return integers.equal(a.tag, cases.index(True))
            return _as_bool(by_kind(a, functools.partial(identical, b)))
    if (answer := _surely_identical(left, right)) is not None:
        return TRUE if answer else FALSE
    if left.kind is right.kind is bool:
        return equal(left, right)  # type: ignore[no-any-return]
    for a, b in (left, right), (right, left):
        listed = type(a) is Symbol and type(b) in (Const, Symbol)
        if listed and all(map(_has_identity, kinds_of(a) & kinds_of(b))):
            return same_in(shape_of(a), a, b, strict=True)
    was_known = left.kind is types.MethodType or (left.kind, COPIED) in builder.unit.memo
    refusal = OnceCompiled if was_known else Unsupported
    raise refusal(f"`is` between {left.kind.__name__} values", "use ==")


def _has_identity(kind: type) -> bool:
    """Whether the compiler never copies a constant of this kind, nor takes it apart."""
    if objects.is_atom(kind) or issubclass(kind, enum.Enum):
        return True
    return kind in (list, set, dict, bytearray)


def _surely_identical(a: Value, b: Value) -> bool | None:
    if not kinds_of(a) & kinds_of(b):
        return False
    if type(a) is type(b) is Const and _has_identity(a.kind):
        return a.value is b.value
    if all(isinstance(each, (Cell, CompileTimeFunction)) for each in (a, b)):
        if a is not b:
            contents(a), contents(b)  # refuses an object that a loop has moved to another cell
        return a is b
    if {type(a), type(b)} == {Cell, Const}:
        return False
    return None


def leaves_for_search(shape: Shape, value: Value, fit: FitCheck) -> Leaves:
    """A value's leaves. Since they are not kept, the objects in it stay free to change."""
    sealed = builder.state.sealed
    leaves = shape.flatten(value, fit)
    builder.state.sealed = sealed
    return leaves


def same_in(shape: Shape, own: Value, other: Value, strict: bool = False) -> Int:
    """Whether a value equals one of a shape in which equal values have equal leaves."""
    fit = FitCheck(strict)
    pairs = zip(
        leaves_for_search(shape, own, fit), leaves_for_search(shape, other, fit), strict=True
    )
    if type(own) is Symbol and type(other) is Const and shape == shape_of(own):
        position = next(pairs)[1]
        return both(fit.ok, integers.equal(own.index, Int(position)))
    return all_of([fit.ok, *(Word(a).equals(Word(b)) for a, b in pairs if a != b)])


def own_equality(value: Value) -> Any:
    """The __eq__ that the user wrote for a value's class, unless it just compares the parts."""
    method = find_method(value.kind, "__eq__")
    if not isinstance(method, types.FunctionType) or issubclass(value.kind, dict):
        return None
    record = objects.destructure(contents(value))
    plain = type(record) is Record and objects.equal_by_parts(value.kind, tuple(record.parts))
    return None if plain else method


def _written_equality(value: Value, other: Value) -> Any:
    """The __eq__ that must be inlined for this operand, if any.

    One that was proved to compare the parts is inlined only if it could look at another kind.
    """
    if value.kind in allow_list.BUILT_IN:
        return None
    if (method := own_equality(value)) is not None or value.kind is other.kind:
        return method
    proof = eq_analysis.prove(value.kind)
    return find_method(value.kind, "__eq__") if proof and proof.inspects(other.kind) else None


@primitive(operator.eq, split=0)
def equality(left: Value, right: Value) -> Value:
    """`left == right`, which need not be a bool."""
    if numpy_comparisons.applies(left, right):
        return numpy_comparisons.compare("eq", left, right)
    is_instance = any(map(objects.is_user_class, kinds_of(left) & kinds_of(right) - {object}))
    if is_instance and any(map(numpy_types.is_scalar, kinds_within(left, right))):
        raise Unsupported("== between objects that hold NumPy's scalars", "use a named tuple")
    return equal(left, right)  # type: ignore[no-any-return]


@primitive(split=0)
def equal(left: Value, right: Value) -> Int:
    left, right = refine(left), refine(right)
    if type(left) is Int and type(right) is Int:
        return integers.equal(left, right)
    if numpy_comparisons.applies(left, right):
        return truth(numpy_comparisons.compare("eq", left, right))  # type: ignore[no-any-return]
    if _must_split(left):
        return _as_bool(by_kind(left, lambda each: equal(each, right)))
    if _must_split(right):
        return _as_bool(by_kind(right, lambda each: equal(left, each)))
    if _written_equality(left, right) or _written_equality(right, left):
        if is_mixed(left) or is_mixed(right):
            return _equal_by_kind(left, right)
        return _call_written_equality(left, right)
    if _is_number(left) and _is_number(right):
        return equal_numbers(as_number(left), as_number(right))
    if type(left) is type(right) is Const and (it := constant_fold(operator.eq, [left, right], {})):
        return _as_bool(it)
    if type(left) is Symbol and type(right) in (Const, Symbol, Int):
        return _equal_to_symbol(left, right)
    if type(right) is Symbol and type(left) in (Const, Int):
        return _equal_to_symbol(right, left)
    if is_mixed(left) or is_mixed(right):
        return _equal_by_kind(left, right)
    return _equal_compounds(left, right)


def _is_number(value: Value) -> bool:
    """Whether it is a number, or a known member of an enum that compares as one."""
    is_member = type(value) is Const and objects.equality_group(value.kind) is int
    return is_member or value.kind in objects.NUMBERS


def _must_split(value: Value) -> bool:
    return type(value) is Union or (is_mixed(value) and not is_silently_comparable(value))


def _equal_by_kind(left: Value, right: Value) -> Int:
    return _as_bool(by_kind(left, lambda a: by_kind(right, lambda b: equal(a, b))))


def _call_written_equality(left: Value, right: Value) -> Int:
    """CPython's protocol: each operand is asked in turn, a subclass first, and then identity."""
    is_subclass = right.kind is not left.kind and issubclass(right.kind, left.kind)
    first, second = (right, left) if is_subclass else (left, right)

    def ask(a: Value, b: Value, otherwise: Callable[[], Value]) -> Value:
        method = find_method(a.kind, "__eq__")
        if _written_equality(a, b) is None:
            objects.require_plain_equality(a.kind)
            # A written method may answer False for a stranger, where a built-in one passes.
            if not eq_analysis.prove(a.kind) or objects.is_generated(method):
                return otherwise()
        return unless_not_implemented(call_operator(a.kind, "__eq__", a, b), otherwise)

    def by_identity() -> Value:
        return fail() if left.kind is right.kind else FALSE

    return _require_bool(ask(first, second, lambda: ask(second, first, by_identity)))


@primitive(split=0)
def same_item(left: Value, right: Value) -> Int:
    """How containers compare items: `left is right or left == right`.

    If an item equals itself and not the other, they are two objects. So identity need not be known.
    """
    if type(left) is type(right) is Int or is_silently_comparable(left, right):
        return equal(left, right)  # type: ignore[no-any-return]
    answer: Int = equal(left, right)
    if any(objects.equality_group(kind) is None for kind in kinds_of(left) & kinds_of(right)):
        when(answer, lambda: None, lambda: guard(equal(left, left)))
    return answer


@primitive(split=0)
def compares_silently(left: Value, right: Value) -> Value:
    """Whether comparing two values runs none of the user's code."""
    return wrap(is_silently_comparable(left, right))


def _equal_to_symbol(symbol: Symbol, other: Value) -> Int:
    shape: Any = shape_of(symbol)
    if all(it is str or objects.equality_group(it) is objects.BY_IDENTITY for it in shape.kinds):
        return same_in(shape, symbol, other)
    if not is_silently_comparable(symbol, other):
        raise unknown_equality(symbol.kind)
    if (table := constant_fold(operator.eq, [symbol, other], {})) is not None:
        return _as_bool(table)
    return _as_bool(each_case(symbol.index, lambda i: equal(wrap(symbol.options[i]), other)))


def _equal_compounds(left: Value, right: Value) -> Int:
    if not objects.may_be_equal(left.kind, right.kind):
        return FALSE
    if left.kind is right.kind and objects.is_atom(left.kind):
        return identical(left, right)  # type: ignore[no-any-return]
    if left is right and type(left) is Cell and left.kind in (*allow_list.LISTS, set, dict):
        return TRUE  # these try identity on their items, as a Counter does not
    a, b = contents(left), contents(right)
    if Unordered in (type(a), type(b)) and not issubclass(a.kind, dict):
        raise depends_on_set_order()
    if a.kind is not left.kind or b.kind is not right.kind:
        raise unknown_equality(left.kind)
    is_silent = is_silently_comparable(a, b)
    if not is_silent and a.kind is not b.kind and issubclass(a.kind, dict):
        fail()
    if not is_silent and a.kind in b.kind.__mro__[1:] and issubclass(a.kind, tuple):
        left, right, a, b = right, left, b, a  # CPython asks a subclass first
    for packed, other in (a, b), (b, a):
        packable = is_silent and isinstance(other, (Const, Symbol, Items, Packed))
        if isinstance(packed, Packed) and packable and is_key_shape(packed.shape):
            return same_in(packed.shape, packed, other)
    a, b = objects.destructure(a), objects.destructure(b)
    if type(a) is Items and type(b) is Items and (is_silent or len(a.items) == len(b.items)):
        return all_of(map(same_item, a.items, b.items)) if len(a.items) == len(b.items) else FALSE
    if type(a) is Record and type(b) is Record and a.kind is not range:
        if a.parts.keys() != b.parts.keys():
            fail()
        is_indirect = (proof := eq_analysis.prove(a.kind)) and not proof.is_direct
        if is_indirect and None in map(objects.equality_group, kinds_within(a, b)):
            raise unknown_equality(a.kind)
        answers = (same_item(part, b.parts[name]) for name, part in a.parts.items())
        return all_of(answers if is_silent else list(answers))  # any of them may be first to raise
    verdict = call_operator(objects.equality_group(a.kind), "__eq__", left, right)
    if type(verdict) is not Int:
        raise unknown_equality(a.kind)
    return verdict


def is_key_shape(shape: Shape) -> bool:
    try:
        return key_shape(shape) == shape
    except Unsupported:
        return False


@primitive(operator.ne, split=0)
def unequal(left: Value, right: Value) -> Value:
    if numpy_comparisons.applies(left, right):
        return numpy_comparisons.compare("ne", left, right)
    for kind in kinds_of(left) | kinds_of(right):
        if kind not in allow_list.BUILT_IN and "__ne__" in allow_list.overridden_methods(kind):
            raise Unsupported(f"the __ne__ of {kind.__name__}", "remove it: Python derives it")
    return negate(equal(left, right))
