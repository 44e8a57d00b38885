"""What a method in C checks of its operands. The prelude shares one body among several types."""

import types
from typing import Any

from fewest.compiler.values import objects

METHODS = types.MethodDescriptorType, types.WrapperDescriptorType
_BINARY = {
    *("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__add__"),
    *(f"__{side}{name}__" for side in ("", "i") for name in ("or", "and", "sub", "xor")),
}
"""They reject an operand of another type."""
_REPEATING = {"__mul__", "__rmul__", "__imul__"}


def checked_count(method: Any) -> int:
    """How many of a method's first arguments are checked."""
    return 1 + (method.__name__ in _BINARY or method.__name__ in _REPEATING)


def accepts(method: Any, position: int, kind: type) -> bool:
    owner = method.__objclass__
    stands_for = vars(kind).get("stands_in_for", ())
    if position == 0:
        is_own = issubclass(kind, owner) or owner is stands_for
        is_own = is_own or (stands_for is objects.VIEWS and owner in objects.VIEWS)
    elif method.__name__ in _REPEATING:
        is_own = kind in (int, bool)
    else:
        is_own = issubclass(kind, objects.SETS if owner in objects.SETS else owner)
        is_own = is_own or (owner is bytearray and kind is bytes)
    # The prelude's `==` of dicts is also that of their subclasses.
    return is_own and (method is not dict.__eq__ or kind is dict)
