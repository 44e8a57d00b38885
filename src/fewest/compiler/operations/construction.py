"""Calling a class: instances, named tuples, dataclasses and enum members."""

import enum
import sys
from collections.abc import Sequence
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.environment import environment
from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.operations import intrinsics
from fewest.compiler.operations.attributes import get, set_attribute, store
from fewest.compiler.operations.constant_folding import Keywords
from fewest.compiler.operations.dispatch import (
    PreludeHook,
    call,
    find_method,
    handles_calls,
    implements_by_name,
    primitive,
    run,
)
from fewest.compiler.operations.sequences import as_kind, items_of, sequence
from fewest.compiler.shapes.base import memoised
from fewest.compiler.values import allow_list, objects
from fewest.compiler.values.abstract import (
    Cell,
    Const,
    Items,
    Record,
    Value,
    known,
    wrap,
)
from fewest.compiler.values.guards import fail
from fewest.compiler.values.objects import is_generated

MEMBER_BY_VALUE = PreludeHook("the member of an enum that has a value")
_IS_ABSTRACT = 1 << 20


@primitive(object.__init__)
def _nothing(instance: Value) -> None:
    pass


@primitive(object.__new__)
def _blank(kind: Value) -> Value:
    if not isinstance(known(kind), type) or not objects.is_user_class(known(kind)):
        raise Unsupported("this use of object.__new__", "call the class")
    allow_list.require_allowed_type(known(kind))
    if known(kind).__flags__ & _IS_ABSTRACT:
        fail(TypeError)
    return Cell(Record(known(kind), {}))


@handles_calls(type)
def _construct(kind: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    if builder.kernel_mode and (pointer := intrinsics.construct(kind, arguments)) is not None:
        return pointer
    if type(kind) is enum.EnumMeta and not kind.__members__:
        raise OnceCompiled("an enum that the rules define", "define it before the search")
    if type(kind) is enum.EnumMeta and len(arguments) == 1 and not keywords:
        allow_list.require_allowed_type(kind)
        entries = memoised(kind, "by value", lambda: _members_by_value(kind))
        return run(MEMBER_BY_VALUE, Const(kind), Const(entries), *arguments)  # type: ignore[no-any-return]
    if find_method(type(kind), "__call__") is not vars(type)["__call__"]:
        raise _unknown_class(kind)
    if issubclass(kind, tuple):
        return _construct_tuple(kind, arguments, keywords)
    if not objects.is_user_class(kind):
        raise _unknown_class(kind)
    instance = _blank(Const(kind))
    if hasattr(kind, "__dataclass_fields__") and is_generated(kind.__init__):
        _fill_dataclass(instance, arguments, keywords)
    elif kind.__init__ is object.__init__ and (arguments or keywords):
        fail(TypeError)
    elif known(call(Const(kind.__init__), [instance, *arguments], keywords)) is not None:
        fail()
    is_final = objects.is_frozen(kind) and not hasattr(kind, "__post_init__")
    return builder.state.slots.pop(instance) if is_final else instance  # type: ignore[no-any-return]


def _members_by_value(kind: Any) -> tuple[tuple[Any, Any], ...]:
    """In the order in which CPython tries them."""
    lists = ((member._value_, member) for member in kind if type(member._value_) is list)
    return *kind._value2member_map_.items(), *lists


def _construct_tuple(kind: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    allow_list.require_allowed_type(kind)
    if kind.__init__ is not object.__init__:
        raise OnceCompiled(
            f"a call to {kind.__name__}, a tuple with its own __init__", "use a named tuple"
        )
    new = kind.__new__
    if new is tuple.__new__ and not keywords:
        return as_kind(sequence(run(tuple, *arguments)), kind)
    if not is_generated(new):
        raise _unknown_class(kind)
    names = new.__code__.co_varnames[1 : new.__code__.co_argcount]
    defaults = {name: wrap(value) for name, value in _defaults(new, names).items()}
    given = _by_name(names, names, arguments, keywords)
    return Items(kind, tuple(_complete(names, defaults | given)))


def _defaults(function: Any, positional: Sequence[str]) -> dict[str, Any]:
    defaults, named = environment().defaults(function)
    return dict(zip(reversed(positional), reversed(defaults), strict=False)) | named


def _by_name(
    positional: Sequence[str],
    allowed: Sequence[str],
    arguments: Sequence[Value],
    keywords: Keywords,
) -> dict[str, Value]:
    given = dict(zip(positional, arguments, strict=False))
    if len(arguments) > len(positional) or given.keys() & keywords or keywords.keys() - allowed:
        fail(TypeError)
    return given | dict(keywords)


def _complete(names: Sequence[str], given: dict[str, Value]) -> list[Value]:
    return [given.get(name) or fail(TypeError) for name in names]


def dataclass_fields(kind: type) -> Sequence[Any]:
    dataclasses = sys.modules["dataclasses"]
    if any(f._field_type is dataclasses._FIELD_INITVAR for f in kind.__dataclass_fields__.values()):  # type: ignore[attr-defined]
        raise Unsupported("a dataclass with an InitVar", "make it an ordinary field")
    return dataclasses.fields(kind)  # type: ignore[no-any-return]


def _fill_dataclass(instance: Cell, arguments: Sequence[Value], keywords: Keywords) -> None:
    """The generated `__init__` is asked what it does, since the class may have changed since."""
    kind, missing = instance.kind, sys.modules["dataclasses"].MISSING
    owner = next(base for base in kind.__mro__ if "__init__" in vars(base))
    fields, init = dataclass_fields(owner), kind.__init__
    code = init.__code__
    names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    positional = names[: code.co_argcount - 1]
    defaults = _defaults(init, positional)
    given = _by_name(positional, names, arguments, keywords)
    if any(name not in given and name not in defaults for name in names):
        fail(TypeError)
    assign = store if owner.__dataclass_params__.frozen else set_attribute
    for field in fields:
        default = defaults.get(name := field.name, field.default)
        if name not in (*code.co_names, *code.co_consts):
            continue  # it is read from the class
        if name in given:
            value = given[name]
        elif default is missing or default is sys.modules["dataclasses"]._HAS_DEFAULT_FACTORY:
            value = run(_factory(init, name))
        else:
            value = wrap(default)
        assign(instance, Const(name), value)
    if "__post_init__" in code.co_names:
        call(get(instance, "__post_init__"), [], {})


def _factory(init: Any, name: str) -> Any:
    """The `default_factory` that a generated `__init__` holds for a field."""
    for variable, cell in zip(init.__code__.co_freevars, init.__closure__ or (), strict=True):
        if variable in (f"_dflt_{name}", f"__dataclass_dflt_{name}__"):
            return cell.cell_contents
    raise OnceCompiled(f"the default of {name}", "pass it")


@implements_by_name("dataclasses", "replace")
@primitive(split=1)
def _replace_fields(original: Value, /, **changes: Value) -> Value:
    if not hasattr(original.kind, "__dataclass_fields__"):
        fail()
    names = [field.name for field in dataclass_fields(original.kind) if field.init]
    if changes.keys() - names:
        fail()  # the error depends on the field, and on the release of Python
    kept = {name: get(original, name) for name in names if name not in changes}
    return call(Const(original.kind), [], kept | changes)


@implements_by_name("collections", "namedtuple.<locals>._replace")
@primitive(split=1)
def _replace_items(original: Value, /, **changes: Value) -> Value:
    owners = [it for it in original.kind.__mro__ if vars(it).keys() & {"_make", "_fields"}]
    if len(owners) != 1 or original.kind._make.__module__ != "collections":
        raise OnceCompiled("_replace on a tuple with its own _make or _fields", "call the class")
    names = original.kind._fields
    given = dict(zip(names, items_of(sequence(original)) or (), strict=True)) | changes
    return Items(original.kind, tuple(given.values())) if len(given) == len(names) else fail()


def _unknown_class(kind: type) -> Unsupported:
    advice = "make it before the search, or use a tuple or a dataclass"
    return Unsupported(f"a call to {kind.__name__}", advice)
