"""Which parts of an object count in a fingerprint. Like the digests, that is part of the format."""

import enum
import functools
import gc
import sys
import sysconfig
import types
from typing import Any

from fewest.compiler.values.allow_list import is_generated

_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9
_HOUSEKEEPING = ("_abc_impl", "_is_protocol", "_is_runtime_protocol", "_field_defaults")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_CODE = type, types.ModuleType, types.FunctionType, property, functools.cached_property
_NUMBERED = *_CODE, enum.Enum


def special_data(thing: Any, names: set[str]) -> dict[str, Any]:
    """Those of a class's or a member's own attributes that `is_special` hides from the digests."""
    return {
        name: value
        for name, value in vars(thing).items()
        if name in names
        and is_special(name)
        and name not in _HOUSEKEEPING
        and not hasattr(type(value), "__get__")
    }


def patched(kind: type) -> dict[str, Any]:
    """Defaults that a named tuple got afterwards, and built-in methods under other names."""
    found = {
        name: member
        for name, member in vars(kind).items()
        if type(member) is types.WrapperDescriptorType and not issubclass(kind, enum.Enum)
    }
    defaults = getattr(kind.__new__, "__defaults__", None) or ()
    declared = vars(kind).get("_field_defaults")
    is_patched = declared is not None and [*map(id, defaults)] != [*map(id, declared.values())]
    return found | ({"defaults": defaults} if is_patched else {})


def hidden_by_wraps(cached: Any) -> dict[str, Any]:
    """What a cache calls, if a `functools.wraps` around it has made it name another function."""
    held = [each for each in gc.get_referents(cached) if callable(each)]
    is_named = any(each is getattr(cached, "__wrapped__", None) for each in held)
    return {} if is_named else {"calls": [each for each in held if not isinstance(each, type)]}


def is_from_text(name: str, member: Any) -> bool:
    """Whether it is a special method from `exec` or `python -c`, which `is_written` leaves out."""
    function = getattr(member, "__func__", member)
    if not isinstance(function, types.FunctionType) or not is_special(name):
        return False
    return function.__code__.co_filename == "<string>" and not is_generated(function)


def has_identity(thing: Any) -> bool:
    """Whether an object is numbered. Which of Python's own types have an __eq__ is not asked."""
    if isinstance(thing, _NUMBERED) or (kind := type(thing)) is object:
        return True
    if is_library_class(kind):
        is_bound = isinstance(thing, (types.MethodType, functools.partial))
        return hasattr(thing, "__wrapped__") and not is_bound
    return kind.__eq__ is object.__eq__  # type: ignore[comparison-overlap]


def attributes(thing: Any) -> dict[str, Any]:
    """Without what is cached, and the members of types written in C, which may be addresses."""
    kind = type(thing)
    own, found = dict(getattr(thing, "__dict__", ())), {}
    members = (item for base in kind.__mro__ for item in vars(base).items())
    slots = [name for name, member in members if type(member) is types.MemberDescriptorType]
    own |= {name: getattr(thing, name) for name in slots if hasattr(thing, name)}
    for name, value in sorted(own.items()):
        member = getattr(kind, name, None)
        is_in_c = isinstance(member, types.MemberDescriptorType) and _is_in_c(member.__objclass__)
        if not is_in_c and not isinstance(member, functools.cached_property):
            found[name] = value
    return found


def has_only_attributes(kind: type) -> bool:
    """The compiler has its own test for this, which may change. This one is part of the format."""
    is_plain = kind.__new__ is object.__new__  # type: ignore[comparison-overlap]
    return is_plain and all(base.__flags__ & _HEAP_TYPE for base in kind.__mro__[:-1])


def _is_in_c(kind: type) -> bool:
    return not kind.__flags__ & _HEAP_TYPE or bool(kind.__flags__ & _IMMUTABLE_TYPE)


def is_special(name: str) -> bool:
    return name[:1] == "_" == name[-1:] or name in _HOUSEKEEPING


def is_written(name: str, member: Any) -> bool:
    """Whether the user wrote a member of a class, as opposed to Python, whose releases differ."""
    function = getattr(member, "__func__", member)
    if isinstance(function, types.FunctionType):
        if name.startswith("__annotate") or is_library(function.__globals__):
            return hasattr(function, "__wrapped__") and not is_special(name)
        return not is_special(name) or function.__code__.co_filename != "<string>"
    wraps_function = isinstance(member, (property, functools.cached_property))
    if wraps_function or hasattr(member, "__wrapped__"):
        return True
    is_slot = hasattr(member, "__get__") and is_library_class(type(member))
    return not is_slot and not is_special(name)


def is_library(namespace: dict[str, Any]) -> bool:
    """Whether these are the globals of one of Python's modules, or of fewest's own interface."""
    module, path = str(namespace.get("__name__")), namespace.get("__file__") or ""
    if module == "fewest" or module.startswith("fewest.model."):
        return True
    if module.partition(".")[0] not in sys.stdlib_module_names:
        return False
    return not path.endswith(".py") or path.startswith(_STANDARD_LIBRARY)


def is_library_class(kind: type) -> bool:
    if _is_in_c(kind):
        return True
    module = sys.modules.get(kind.__module__)
    return getattr(module, kind.__name__, None) is kind and is_library(vars(module))


def library_name(thing: Any) -> str:
    """Without the private modules that things move between."""
    module = getattr(thing, "__module__", None)
    module = module if isinstance(module, str) else ""
    return f"{module.partition('.')[0].lstrip('_')}.{thing.__qualname__}"
