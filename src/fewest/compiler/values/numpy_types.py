"""Which of NumPy's types the compiler knows. NumPy is never imported here.

A scalar is a record with one part, `ITEM`: the int, bool, float or string that it holds.
"""

import functools
import sys
from typing import Any

from fewest.compiler.errors import OnceCompiled

ITEM = "<item>"


def module() -> Any:
    """NumPy, once one of its objects has been met."""
    return sys.modules["numpy"]


def is_array(kind: type) -> bool:
    """Subclasses, such as masked arrays, index in ways of their own."""
    return kind.__name__ == "ndarray" and kind is getattr(sys.modules.get("numpy"), "ndarray", None)


def is_scalar(kind: type) -> bool:
    return kind.__module__ == "numpy" and item_type(kind) is not None


@functools.lru_cache(maxsize=256)
def item_type(kind: type) -> type | None:
    """The built-in type that holds all of a scalar type's values, and compares them alike."""
    numpy = sys.modules.get("numpy")
    if numpy is None or kind not in numpy.sctypeDict.values():
        return None
    dtype = numpy.dtype(kind)
    if dtype.kind == "u" and dtype.itemsize == 8 and numpy.__version__.startswith("1."):
        return None  # it was compared with signed integers as a float
    is_double = kind is numpy.float64
    return float if is_double else {"b": bool, "i": int, "u": int, "U": str}.get(dtype.kind)


def function_name(function: Any) -> str | None:
    """The name of one of NumPy's own functions, or None for any other object."""
    if type(function).__module__ != "numpy":
        return None
    name = getattr(function, "__name__", "")
    return name if vars(module()).get(name) is function else None


def plain(thing: Any) -> Any:
    """What a scalar holds. Any other object is left as it is."""
    if not is_scalar(type(thing)):
        return thing
    if not isinstance(thing, str):
        return thing.item()
    if thing.endswith("\0"):  # some of NumPy's methods drop it
        raise OnceCompiled("one of NumPy's strings that ends in a null character", "use a str")
    return str.__str__(thing)


def limits(kind: type) -> tuple[int, int]:
    """The least and the greatest value of an integer type."""
    info = module().iinfo(kind)
    return int(info.min), int(info.max)
