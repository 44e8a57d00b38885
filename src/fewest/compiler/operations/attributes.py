"""Reading and writing attributes."""

import collections
import enum
import functools
import types
from collections.abc import Sequence
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.environment import environment
from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.operations import intrinsics
from fewest.compiler.operations.comparisons import identical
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
from fewest.compiler.operations.sequences import item_at, sequence
from fewest.compiler.shapes.arrays import KnownEntries
from fewest.compiler.shapes.base import memoised
from fewest.compiler.shapes.captured import CapturedContainer, Column
from fewest.compiler.values import allow_list, objects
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
from fewest.compiler.values.guards import fail, negate

_TUPLE_FIELD = type(vars(collections.namedtuple("Any", "field"))["field"])
_FUNCTIONS = (types.FunctionType, types.MethodDescriptorType, types.WrapperDescriptorType)
_CACHED = type(functools.cache(print))
_STORED = (types.MemberDescriptorType, types.GetSetDescriptorType)
_INERT_ON_CLASSES = (functools.cached_property, types.DynamicClassAttribute)


def get(value: Value, name: str) -> Value:
    """`value.name`."""
    environment().attributes.add(name)
    value = refine(value)
    if is_mixed(value):
        if all(isinstance(find_method(kind, name), _FUNCTIONS) for kind in kinds_of(value)):
            return _ChosenMethod(value, name)
        return by_kind(value, lambda each: get(each, name))
    if builder.kernel_mode and (field := intrinsics.read_field(value, name)) is not None:
        return field
    if _is_hidden(value.kind, name) or (name in ("__doc__", "__module__") and is_stand_in(value)):
        fail()
    if name == "__class__":
        return run(type, value)  # type: ignore[no-any-return]
    if issubclass(value.kind, (type, types.ModuleType)):
        return ask(value, _of_namespace, name)
    if type(value) is Record and value.kind is super:
        if name in ("__self__", "__self_class__", "__thisclass__", "__get__"):
            fail()
        owner, instance = known(value.parts["owner"]), value.parts["instance"]
        bases = instance.kind.__mro__[instance.kind.__mro__.index(owner) + 1 :]
        return _bind(
            next((vars(b)[name] for b in bases if name in vars(b)), UNKNOWN), instance, name
        )
    _require_plain_access(value.kind, "__getattribute__")
    member = find_method(value.kind, name)
    if type(member) is property:
        _require_plain_access(value.kind, "__getattr__")
        return _bind(member, value, name)
    if _is_computed(member, value.kind, name):
        raise _unknown_attribute(value, name)
    if type(value) is CapturedContainer and _have_attributes(value.shape.examples()):
        value = symbol(value.row, tuple(value.shape.containers))
    inner = contents(value) if objects.is_user_class(value.kind) else value
    if type(inner) is Union:  # paths gave the object different attributes
        if any(name in getattr(each, "parts", [name]) for each in inner.alternatives):
            return by_kind(inner, lambda it: _own(it, name, member) or _bind(member, value, name))
        return _bind(member, value, name)
    return _own(inner, name, member) or _bind(member, value, name)


def _is_hidden(kind: type, name: str) -> bool:
    """Whether the user's code asks a stand-in for an attribute that is only the compiler's."""
    if (real := vars(kind).get("stands_in_for")) is None or is_in_rewritten_code():
        return False
    return name == "mapping" or not hasattr(real[0] if real is objects.VIEWS else real, name)


def _have_attributes(containers: Sequence[Any]) -> bool:
    return bool(type(containers[0]).__dictoffset__) and any(map(vars, containers))


def _is_computed(member: Any, kind: type, name: str) -> bool:
    """Whether a class's member is a data descriptor that the compiler does not know."""
    if isinstance(member, (*_STORED, _TUPLE_FIELD)):
        return False
    if issubclass(kind, enum.Enum) and member is vars(enum.Enum).get(name):
        return False
    return hasattr(type(member), "__set__") or hasattr(type(member), "__delete__")


class _ChosenMethod(CompileTimeFunction):
    """A method of one of several objects, such as `piles[i].append`. The call makes the choice."""

    kind = types.MethodType

    def __init__(self, owner: Value, name: str) -> None:
        self.owner, self.name = owner, name

    def invoke(self, arguments: Sequence[Value], keywords: Keywords) -> Value:
        return by_kind(self.owner, lambda each: call(get(each, self.name), arguments, keywords))


def _require_plain_access(kind: type, hook: str) -> None:
    if isinstance(find_method(kind, hook), types.FunctionType):
        raise Unsupported(f"the {hook} of {kind.__name__}", "use plain attributes and properties")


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
    kind = type(thing)
    _require_plain_access(kind, "__getattribute__")
    if isinstance(thing, type):
        member = find_method(thing, name)
        is_plain = not overrides(type(member), "__get__") or type(member) in _INERT_ON_CLASSES
    else:
        member = vars(thing).get(name, UNKNOWN)
        is_plain = member is not UNKNOWN or "__getattr__" not in vars(thing)
    is_dynamic = member is UNKNOWN and overrides(kind, "__getattr__")
    of_metaclass = find_method(kind, name)
    is_computed = hasattr(type(of_metaclass), "__set__") and not isinstance(of_metaclass, _STORED)
    if not is_plain or is_dynamic or (is_computed and kind is not enum.EnumMeta):
        raise OnceCompiled(
            f"the computed attribute {name} of a {kind.__name__}",
            "use a plain attribute or a property",
        )
    return getattr(thing, name)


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
    if type(member) is _TUPLE_FIELD:
        return item_at(sequence(inner), Int(member.__reduce__()[1][0]))
    if isinstance(inner, (Int, Float)) and name in ("real", "imag"):
        kind = float if inner.kind is float else int
        if name == "imag":
            return Int(0, kind=kind)
        return inner.as_kind(kind) if isinstance(inner, Int) else inner
    if isinstance(inner, (Const, Symbol)):
        things = inner.options if isinstance(inner, Symbol) else [inner.value]
        stored = isinstance(member, _STORED) or (
            issubclass(inner.kind, enum.Enum) and name in ("name", "value")
        )
        holders = [name in vars(thing) for thing in things] if inner.kind.__dictoffset__ else []
        if not stored and any(holders) and not all(holders):
            # The others' attribute comes from their class, and must be safe to look up.
            _require_plain_access(inner.kind, "__getattr__")
            if hasattr(type(member), "__get__") and not isinstance(member, _FUNCTIONS):
                raise _unknown_attribute(inner, name)
        if stored or any(holders):
            return ask(inner, getattr, name)
    return None


def _bind(member: Any, instance: Value, name: str) -> Value:
    """What a class's attribute gives when it is reached through an instance."""
    if member is UNKNOWN:
        _require_plain_access(instance.kind, "__getattr__")
        reader = getattr(find_method(instance.kind, "__getattribute__"), "__objclass__", None)
        if is_stand_in(instance) or not (reader is object or reader in allow_list.BUILT_IN):
            raise _unknown_attribute(instance, name)
        fail(AttributeError)
    if isinstance(member, (*_FUNCTIONS, _CACHED)):
        return BoundMethod(Const(member), instance)
    if type(member) is property:
        return run(member.fget, instance)  # type: ignore[no-any-return]
    if type(member) in (staticmethod, classmethod, types.ClassMethodDescriptorType):
        if type(member) is classmethod and type(member.__func__) not in (*_FUNCTIONS, _CACHED):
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
    elif type(member := find_method(owner.kind, name)) is property:
        _require_plain_access(owner.kind, "__setattr__")
        run(member.fset or fail(AttributeError), owner, value)
    else:
        _require_plain_access(owner.kind, "__setattr__")
        store(owner, Const(name), value)


@primitive(object.__setattr__, split=1)
def store(owner: Value, name: Value, value: Value) -> None:
    if type(owner) in (Const, Symbol):
        raise Unsupported("a change to an object that outlives the call", "keep the rules pure")
    if type(owner) is not Cell:
        raise changed_after_storing(owner)
    if type(name := refine(name)) is Symbol:
        each_case(name.index, lambda i: store(owner, wrap(name.options[i]), value))
        return
    if type(known(name)) is not str:
        raise Unsupported("an attribute whose name is made at run time", "use a dict")
    if _is_hidden(owner.kind, known(name)):
        fail()
    member = find_method(owner.kind, known(name))
    # Any other descriptor, such as that of __dict__ or __class__, changes more than one part.
    is_slot = type(member) is types.MemberDescriptorType and member.__name__ == known(name)
    if not is_slot and (hasattr(member, "__set__") or not owner.kind.__dictoffset__):
        raise _unknown_attribute(owner, known(name))

    def change(record: Value) -> None:
        if type(record) is not Record:
            fail()
        if known(name) not in record.parts:
            note_attributes(owner.kind, record.parts, known(name))
        owner.set(Record(owner.kind, dict(sorted((record.parts | {known(name): value}).items()))))

    by_kind(owner.get(), change)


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
        with builder.handling((AttributeError, missing)):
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
    is_of_partial = isinstance(owner, CompileTimeFunction) and name in ("args", "func", "keywords")
    refusal = OnceCompiled if is_of_partial or issubclass(owner.kind, enum.Enum) else Unsupported
    return refusal(f"the attribute {name} of {owner.kind.__name__}", advice)
