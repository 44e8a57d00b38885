"""Built-in objects that a dict cannot tell from some objects which are not on the allow-list.

A goal or a key that is looked up may be of any type. These need not be left to CPython.
"""

import sys
from collections.abc import Iterator
from typing import Any

from fewest.compiler.values import allow_list, objects


def _items(thing: Any) -> Iterator[Any]:
    base: Any = tuple if isinstance(thing, tuple) else frozenset
    return map(plain_equivalent, base.__iter__(thing))


_BASES: dict[type, Any] = {
    int: int.__pos__,
    float: float.__pos__,
    str: str.__str__,
    bytes: bytes.__bytes__,
    tuple: lambda thing: tuple(_items(thing)),
    frozenset: lambda thing: frozenset(_items(thing)),
}


@allow_list.limits_nesting
def plain_equivalent(thing: Any) -> Any:
    """An object with the same hash and the same equals, of built-in types as far as possible."""
    kind = type(thing)
    if _is_exact_numpy_scalar(kind):
        if isinstance(thing, (str, bytes)):  # `item` would drop the zeros at its end
            return _BASES[str if isinstance(thing, str) else bytes](thing)
        return thing.item()
    if kind in (tuple, frozenset) or objects.equality_group(kind) is None:
        for base, convert in _BASES.items():
            if issubclass(kind, base) and _compares_as(kind, base):
                return convert(thing)
    elif issubclass(kind, tuple) and _compares_as(kind, tuple):
        return tuple.__new__(kind, _items(thing))
    elif allow_list.is_user_class(kind) and (parts := objects.parts_of(thing)):
        return objects.assemble(kind, list(parts), list(map(plain_equivalent, parts.values())))
    return thing


def _compares_as(kind: type, base: type) -> bool:
    names = "__eq__", "__hash__"
    return all(allow_list.class_attribute(kind, name) is vars(base)[name] for name in names)


def _is_exact_numpy_scalar(kind: type) -> bool:
    """A narrower float equals doubles that have another hash, so it is not among these."""
    numpy = sys.modules.get("numpy")
    if numpy is None or kind.__module__ != "numpy" or issubclass(kind, numpy.timedelta64):
        return False
    return issubclass(kind, (numpy.integer, numpy.bool_, numpy.float64, numpy.str_, numpy.bytes_))
