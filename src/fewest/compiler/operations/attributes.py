"""Reading and writing attributes."""

import enum
import functools
import types
from collections.abc import Sequence
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.environment import environment
from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.operations import intrinsics
from fewest.compiler.operations.comparisons import COPIED, identical
from fewest.compiler.operations.constant_folding import Keywords, is_in_rewritten_code, kinds_of
from fewest.compiler.operations.control_flow import Label, each_case
from fewest.compiler.operations.dispatch import (
    BoundMethod,
    CompileTimeFunction,
    by_kind,
    call,
    find_method,
    is_mixed,
    is_stand_in,
    overrides,
    primitive,
    run,
)
from fewest.compiler.operations.hashing import is_hashing, note_attributes
from fewest.compiler.operations.sequences import checked_index, item_at, sequence
from fewest.compiler.shapes.arrays import KnownEntries, length_of
from fewest.compiler.shapes.base import memoised
from fewest.compiler.shapes.captured import CapturedContainer, Column
from fewest.compiler.values import allow_list, numpy_types, objects
from fewest.compiler.values.abstract import (
    UNKNOWN,
    Cell,
    Const,
    Float,
    Int,
    Record,
    Symbol,
    Union,
    Value,
    changed_after_storing,
    contents,
    known,
    refine,
    symbol,
    wrap,
)
from fewest.compiler.values.allow_list import TUPLE_FIELD, is_settable, is_special
from fewest.compiler.values.guards import fail, negate

_FUNCTIONS = (types.FunctionType, types.MethodDescriptorType, types.WrapperDescriptorType)
_METHODS = (*_FUNCTIONS, type(functools.cache(print)))
_STORED = (types.MemberDescriptorType, types.GetSetDescriptorType)
_INERT_ON_CLASSES = (
    *(*_METHODS, *_STORED, TUPLE_FIELD, staticmethod, types.ClassMethodDescriptorType),
    *(property, functools.cached_property, enum.property, types.DynamicClassAttribute),
    *(functools.partial, types.MethodType),
)
"""The descriptors that run none of the user's code when they are read from a class."""
_OF_ARRAYS = "shape", "ndim", "size", "T", "dtype", "itemsize", "nbytes"
"""Others, such as `base`, can differ between arrays with the same items."""


def get(value: Value, name: str) -> Value:
    """`value.name`."""
    environment().attributes.add(name)
    value = refine(value)
    if is_mixed(value):
        if not all(_is_method_of(kind, name) for kind in kinds_of(value)):
            return by_kind(value, lambda each: get(each, name))
        if _may_hold(value, name):
            raise OnceCompiled(f"an attribute that hides the method {name}", "rename one")
        _require_readable(name)
        return _ChosenMethod(value, name)
    if builder.kernel_mode and (field := intrinsics.read_field(value, name)) is not None:
        return field
    allow_list.require_allowed_type(value.kind)
    if name == "__class__":
        return run(type, value)  # type: ignore[no-any-return]
    if is_stand_in(value) and not is_in_rewritten_code() and not _is_shown(value.kind, name):
        raise OnceCompiled(*_unknown_attribute(value, name).args)
    if issubclass(value.kind, (type, types.ModuleType)):
        return ask(value, _of_namespace, name)
    _require_readable(name)
    if type(value) is Record and value.kind is super:
        owner, instance = known(value.parts["owner"]), value.parts["instance"]
        bases = instance.kind.__mro__[instance.kind.__mro__.index(owner) + 1 :]
        return _bind(
            next((vars(b)[name] for b in bases if name in vars(b)), UNKNOWN), instance, name
        )
    member = find_method(value.kind, name)
    if type(member) is property:
        return _bind(member, value, name)
    if is_settable(member) and not _is_stored(member, value.kind, name):
        raise _unknown_attribute(value, name)
    if numpy_types.is_array(value.kind) and is_settable(member) and name not in _OF_ARRAYS:
        raise OnceCompiled(*_unknown_attribute(value, name).args)
    if type(value) is CapturedContainer and _have_attributes(value.shape.examples()):
        value = symbol(value.row, tuple(value.shape.containers))
    inner = contents(value) if objects.is_user_class(value.kind) else value
    if type(inner) is Union:  # paths gave the object different attributes
        if any(name in getattr(each, "parts", [name]) for each in inner.alternatives):
            return by_kind(inner, lambda it: _own(it, name, member) or _bind(member, value, name))
        return _bind(member, value, name)
    return _own(inner, name, member) or _bind(member, value, name)


def _require_readable(name: str) -> None:
    if is_special(name) and name not in allow_list.READABLE_NAMES:
        raise OnceCompiled(f"the attribute {name}", "read it into a variable before the search")


def _is_shown(kind: type, name: str) -> bool:
    """Whether a stand-in's attribute is a method of the type that it stands for."""
    real: Any = vars(kind).get("stands_in_for")
    if real is objects.VIEWS:
        return name in ("isdisjoint", "__len__", "__iter__")
    return bool(real) and name != "__init__" and isinstance(find_method(real, name), _FUNCTIONS)


def _have_attributes(containers: Sequence[Any]) -> bool:
    return bool(type(containers[0]).__dictoffset__) and any(map(vars, containers))


def _is_stored(member: Any, kind: type, name: str) -> bool:
    """Whether a class's descriptor only reads what an instance holds."""
    is_of_enum = issubclass(kind, enum.Enum) and member is vars(enum.Enum).get(name)
    return is_of_enum or isinstance(member, (*_STORED, TUPLE_FIELD))


def _is_method_of(kind: type, name: str) -> bool:
    if issubclass(kind, (type, types.ModuleType, super)):
        return False
    is_hidden = kind is types.GeneratorType or "stands_in_for" in vars(kind)
    return isinstance(find_method(kind, name), _FUNCTIONS) and (
        not is_hidden or _is_shown(kind, name)
    )


def _may_hold(value: Value, name: str) -> bool:
    """Whether an object may have an attribute of its own."""
    if type(value) is Cell and objects.is_user_class(value.kind):
        value = value.get()
    if type(value) is Union:
        return any(_may_hold(each, name) for each in value.alternatives)
    if type(value) is CapturedContainer:
        things = value.shape.examples()
    else:
        things = [value.value] if type(value) is Const else getattr(value, "options", ())
    is_held = any(name in vars(it) for it in things if type(it).__dictoffset__)
    return is_held or (type(value) is Record and name in value.parts)


class _ChosenMethod(CompileTimeFunction):
    """A method of one of several objects, such as `piles[i].append`. The call makes the choice."""

    kind = types.MethodType

    def __init__(self, owner: Value, name: str) -> None:
        self.owner, self.name = owner, name

    def invoke(self, arguments: Sequence[Value], keywords: Keywords) -> Value:
        def call_method(each: Value) -> Value:
            allow_list.require_allowed_type(each.kind)
            method = _bind(find_method(each.kind, self.name), each, self.name)
            return call(method, arguments, keywords)

        return by_kind(self.owner, call_method)


def ask(value: Value, read: Any, name: str) -> Value:
    """`read(constant, name)`, or a table of its result for each option of a symbol."""
    try:
        if type(value) is not Symbol:
            return wrap(read(known(value), name))
        options = value.options
        column = memoised(options, (read, name), lambda: Column([read(it, name) for it in options]))
        return column.load(value.index)  # type: ignore[no-any-return]
    except AttributeError:
        fail(AttributeError if type(value) is Const else None)


def _of_namespace(thing: Any, name: str) -> Any:
    """An attribute of a class or a module, if reading it runs none of the user's code."""
    if type(vars(thing).get(name)) not in (int, str):  # such as a `__version__`
        _require_readable(name)
    if isinstance(thing, type):
        is_plain = _is_inert_on_class(find_method(thing, name))
    else:
        is_plain = name in vars(thing) or "__getattr__" not in vars(thing)
    if not is_plain:
        raise OnceCompiled(
            f"the computed attribute {name} of a {type(thing).__name__}",
            "use a plain attribute or a property",
        )
    return getattr(thing, name)


def _is_inert_on_class(member: Any) -> bool:
    if type(member) is classmethod:  # before Python 3.13 it may wrap a property
        return type(member.__func__) in (*_METHODS, type)
    return type(member) in _INERT_ON_CLASSES or not hasattr(type(member), "__get__")


def _own(inner: Value, name: str, member: Any) -> Value | None:
    """An attribute that an object holds itself."""
    if type(inner) is Record:
        if name == "__dict__" and known(is_hashing()) and inner.kind.__dictoffset__:
            note_attributes(inner.kind, (), None)
            names, parts = tuple(map(Const, inner.parts)), tuple(inner.parts.values())
            (snapshot := Cell(KnownEntries(dict, names, parts))).seal()
            return snapshot
        if name == "__dict__":
            raise Unsupported("an object's __dict__", "name each attribute")
        return inner.parts.get(name)
    if type(member) is TUPLE_FIELD:
        items = sequence(inner)
        return item_at(items, checked_index(Int(member.__reduce__()[1][0]), length_of(items)))
    if isinstance(inner, (Int, Float)) and name in ("real", "imag"):
        kind = float if inner.kind is float else int
        if name == "imag":
            return Int(0, kind=kind)
        return inner.as_kind(kind) if isinstance(inner, Int) else inner
    if isinstance(inner, (Const, Symbol)):
        things = inner.options if isinstance(inner, Symbol) else [inner.value]
        stored = _is_stored(member, inner.kind, name) and is_settable(member)
        holders = [name in vars(thing) for thing in things] if inner.kind.__dictoffset__ else []
        # Any other's attribute comes from its class, and must be safe to look up.
        is_computed = hasattr(type(member), "__get__") and not isinstance(member, _FUNCTIONS)
        if is_computed and not stored and any(holders) and not all(holders):
            raise _unknown_attribute(inner, name)
        if stored or any(holders):
            return ask(inner, getattr, name)
    return None


def _bind(member: Any, instance: Value, name: str) -> Value:
    """What a class's attribute gives when it is reached through an instance."""
    if member is UNKNOWN:
        reader = getattr(find_method(instance.kind, "__getattribute__"), "__objclass__", None)
        if is_stand_in(instance) or not (reader is object or reader in allow_list.BUILT_IN):
            raise _unknown_attribute(instance, name)
        fail(AttributeError)
    if isinstance(member, _METHODS):
        return BoundMethod(Const(member), instance)
    if type(member) is property:
        return run(member.fget, instance)  # type: ignore[no-any-return]
    if type(member) in (staticmethod, classmethod, types.ClassMethodDescriptorType):
        if not _is_inert_on_class(member):
            raise _unknown_attribute(instance, name)
        return wrap(member.__get__(None, instance.kind))
    if hasattr(type(member), "__get__"):
        raise _unknown_attribute(instance, name)
    return wrap(member)


def put(owner: Value, name: str, value: Value) -> None:
    """`owner.name = value`."""
    owner = refine(owner)
    if is_mixed(owner):
        by_kind(owner, lambda each: put(each, name, value))
    elif builder.kernel_mode and intrinsics.write_field(owner, name, value):
        return
    elif overrides(owner.kind, "__setattr__"):
        raise Unsupported(
            f"the __setattr__ of {owner.kind.__name__}", "use plain attributes and properties"
        )
    elif type(member := find_method(owner.kind, name)) is property and not is_stand_in(owner):
        allow_list.require_allowed_type(owner.kind)
        run(member.fset or fail(AttributeError), owner, value)
    else:
        store(owner, Const(name), value)


@primitive(object.__setattr__, split=1)
def store(owner: Value, name: Value, value: Value) -> None:
    if type(owner) in (Const, Symbol):
        raise Unsupported("a change to an object that outlives the call", "keep the rules pure")
    if type(owner) is not Cell:
        refusal = changed_after_storing(owner)
        raise (
            OnceCompiled(*refusal.args) if builder.unit.memo.get((owner.kind, COPIED)) else refusal
        )
    if type(name := refine(name)) is Symbol:
        each_case(name.index, lambda i: store(owner, wrap(name.options[i]), value))
        return
    if type(known(name)) is not str:
        raise Unsupported("an attribute whose name is made at run time", "use a dict")
    if is_special(known(name)) or (is_stand_in(owner) and not is_in_rewritten_code()):
        raise OnceCompiled(f"an assignment to the attribute {known(name)}", "use another name")
    member = find_method(owner.kind, known(name))
    is_slot = type(member) is types.MemberDescriptorType
    if not is_slot and (is_settable(member) or not owner.kind.__dictoffset__):
        raise _unknown_attribute(owner, known(name))

    def change(record: Value) -> None:
        if type(record) is not Record:
            fail()
        if known(name) not in record.parts:
            note_attributes(owner.kind, record.parts, known(name))
        owner.set(Record(owner.kind, dict(sorted((record.parts | {known(name): value}).items()))))

    by_kind(owner.get(), change)


class _AsWritten:
    """On the call stack while an error is sure to be CPython's too, even within the prelude."""

    is_rewritten = False


@primitive(getattr)
def _getattr(owner: Value, name: Value, default: Value | None = None) -> Value:
    if type(name) is Symbol:
        return each_case(name.index, lambda i: _getattr(owner, wrap(name.options[i]), default))
    if type(name) is not Const:
        raise Unsupported(
            "getattr with a name that is made at run time",
            "name the attribute in the code, or use a dict",
        )
    if type(name.value) is not str or is_stand_in(owner):
        raise Unsupported("this use of getattr", "name the attribute in the code, or use a dict")
    if name.value.startswith("<") and owner.kind.__module__ == "numpy":
        fail()  # the name of one of the compiler's own parts
    if default is None:
        return get(owner, name.value)
    missing, end = Label(), Label()

    def attempt() -> Value:
        with builder.handling((AttributeError, missing)), builder.inside(_AsWritten):
            return get(owner, name.value)

    end.run_then_jump(builder.state, attempt)
    end.run_then_jump(builder.state, lambda: missing.enter() and default)
    return end.enter()


@primitive(hasattr)
def _hasattr(owner: Value, name: Value) -> Value:
    absent = Const(object())
    return negate(identical(_getattr(owner, name, absent), absent))


@primitive(setattr, split=2)
def set_attribute(owner: Value, name: Value, value: Value) -> None:
    if type(name) is Symbol:
        each_case(name.index, lambda i: put(owner, name.options[i], value))
    elif type(name) is Const and name.kind is str:
        put(owner, name.value, value)
    else:
        raise Unsupported("this use of setattr", "name the attribute in the code, or use a dict")


@primitive(super)
def _super(owner: Value, instance: Value) -> Value:
    if issubclass(instance.kind, type):
        raise Unsupported("super() in a class method", "name the base class")
    if known(owner) not in instance.kind.__mro__:
        raise OnceCompiled("super() with a class that is chosen at run time", "name the class")
    return Record(super, {"owner": owner, "instance": instance})


def _unknown_attribute(owner: Value, name: str) -> Unsupported:
    advice = "read it into a variable before the search, or use a plain attribute"
    refusal = OnceCompiled if issubclass(owner.kind, enum.Enum) else Unsupported
    return refusal(f"the attribute {name} of {owner.kind.__name__}", advice)
