"""What objects are made of, for a snapshot. No method that a user wrote is ever called."""

import collections
import functools
import hashlib
import marshal
import os
import sys
import types
from collections.abc import Callable
from typing import Any

SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
DATA = SCALARS | {tuple, list, dict, set, frozenset, bytearray, range, slice}
"""The exact types that `pickle` takes apart by itself."""

CACHED = type(functools.cache(print))

PARTS: dict[type, tuple[str, ...]] = {
    object: (),
    types.MethodType: ("__func__", "__self__"),
    types.BuiltinFunctionType: ("__self__", "__qualname__"),
    types.MethodWrapperType: ("__self__", "__qualname__"),
    property: ("fget", "fset", "fdel"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    CACHED: ("__wrapped__",),
    **dict.fromkeys(
        (
            types.MethodDescriptorType,
            types.WrapperDescriptorType,
            types.ClassMethodDescriptorType,
            types.MemberDescriptorType,
            types.GetSetDescriptorType,
        ),
        ("__objclass__", "__name__"),
    ),
}
"""Types written in C whose instances have an identity, and the attributes that define them."""

VIEWS = frozenset(
    {types.MappingProxyType, type({}.keys()), type({}.values()), type({}.items())},
)
"""Each refers to one mapping and to nothing else."""

CONTENTS: dict[type, Callable[[Any], Any]] = {
    object: lambda _: None,
    int: int.__int__,
    float: float.__float__,
    str: str.__str__,
    bytes: bytes.__bytes__,
    tuple: lambda it: list(tuple.__iter__(it)),
    list: list.copy,
    set: lambda it: list(set.__iter__(it)),
    frozenset: lambda it: list(frozenset.__iter__(it)),
    dict: lambda it: list(dict.items(it)),
    collections.OrderedDict: lambda it: list(collections.OrderedDict.items(it)),
    collections.defaultdict: lambda it: (it.default_factory, list(dict.items(it))),
    collections.deque: lambda it: (it.maxlen, list(collections.deque.__iter__(it))),
}
"""The types in C that a class may derive from, and what an instance holds besides attributes."""

ANNOTATIONS = frozenset(
    {
        *("__annotations__", "__annotate_func__", "__annotations_cache__", "__orig_bases__"),
        *("__parameters__", "__type_params__", "__orig_class__", "__slotnames__"),
    }
)
"""Members that change nothing unless they are read by name, and that Python fills in lazily."""

_PICKLED_WHOLE = frozenset(
    {"array", "collections", "_collections", "datetime", "decimal", "numpy", "operator", "re"}
)
_OWN_INTERFACE = "fewest", "fewest.search.distances"
_SINGLETONS = type(...), type(NotImplemented)
_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9
_STANDARD_LIBRARY = os.path.dirname(types.__file__)
_MAX_DIGESTS = 2048

_digests: dict[int, tuple[str, types.CodeType]] = {}


def code_digest(code: types.CodeType) -> str:
    """The same for equal code in any process."""
    if (known := _digests.get(id(code))) is None:
        if len(_digests) > _MAX_DIGESTS:
            _digests.clear()
        # Later versions of the format depend on reference counts.
        digest = hashlib.sha256(marshal.dumps(_without_slices(code), 2)).hexdigest()[:32]
        known = _digests[id(code)] = digest, code
    return known[0]


def _without_slices(constant: Any) -> Any:
    """From Python 3.14 a slice can be a constant, which that format cannot hold. No list is one."""
    if type(constant) is types.CodeType:
        return [constant.replace(co_consts=()), _without_slices(constant.co_consts)]
    if type(constant) is slice:
        return [constant.start, constant.stop, constant.step]
    return tuple(map(_without_slices, constant)) if type(constant) is tuple else constant


def is_in_c(kind: type) -> bool:
    new = vars(kind).get("__new__")
    return kind.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) != _HEAP_TYPE or (
        type(new) is types.BuiltinFunctionType and new.__self__ is kind
    )


def base_in_c(kind: type) -> type:
    """The nearest base that is written in C, which decides what an instance can hold."""
    return next(filter(is_in_c, kind.__mro__))


def is_pickled_whole(kind: type) -> bool:
    """Whether a type is written in C, and its own pickle says all about an instance."""
    is_known = kind.__module__.partition(".")[0] in _PICKLED_WHOLE or kind in _SINGLETONS
    return kind in DATA or (is_known and is_in_c(kind))


def is_library(namespace: dict[str, Any]) -> bool:
    """Whether these are the globals of a module of Python, NumPy or fewest's own interface."""
    name = str(namespace.get("__name__"))
    package = name.partition(".")[0]
    if package == "numpy" or name in _OWN_INTERFACE or name.startswith("fewest.model."):
        return True
    path = namespace.get("__file__") or ""
    return package in sys.stdlib_module_names and (
        not path.endswith(".py") or path.startswith(_STANDARD_LIBRARY)
    )


def is_library_class(kind: type) -> bool:
    """Whether a class counts by its name alone."""
    if is_in_c(kind):
        return True
    namespace = getattr(sys.modules.get(kind.__module__), "__dict__", {})
    return namespace.get(kind.__name__) is kind and is_library(namespace)


def slots_of(kind: type) -> list[Any]:
    """The descriptors of the slots that a class and its bases in Python declare."""
    return [
        member
        for base in kind.__mro__
        if "__slots__" in vars(base)
        for member in vars(base).values()
        if type(member) is types.MemberDescriptorType
    ]


def attributes_of(thing: Any, slots: list[Any]) -> dict[str, Any]:
    """An instance's own attributes. The dict may be the instance's, and must not be changed."""
    has_dict = type(thing).__dictoffset__
    found: dict[str, Any] = object.__getattribute__(thing, "__dict__") if has_dict else {}
    if slots:
        found = dict(found)
        for slot in slots:
            try:
                found[slot.__name__] = slot.__get__(thing)
            except AttributeError:
                continue
    return found


def names_in(code: types.CodeType) -> set[str]:
    """The globals, cells and attributes that code, or the code inside it, mentions."""
    inner = (names_in(each) for each in code.co_consts if type(each) is types.CodeType)
    return {*code.co_names, *code.co_freevars}.union(*inner)
