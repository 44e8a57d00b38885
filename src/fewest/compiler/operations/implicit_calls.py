"""Special methods, which CPython may call sooner, later, more or less often than compiled code.

That cannot show, since such a call may change only what it makes, and no handler gets its errors.
"""

from collections.abc import Callable, Hashable
from types import FunctionType
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import OnceCompiled
from fewest.compiler.operations.constant_folding import is_in_rewritten_code
from fewest.compiler.operations.set_order import created_at
from fewest.compiler.values.abstract import Cell, Untracked, Value
from fewest.compiler.values.allow_list import ARITHMETIC_METHODS

_CALLED_ONCE = ARITHMETIC_METHODS | {"__getitem__", "__setitem__", "__delitem__"}
"""Exactly once, where the rules themselves write the operator."""


def is_exact(name: str, method: Any) -> bool:
    """Whether a call of a special method is free to have effects."""
    if type(method) is not FunctionType or name == "__call__":
        return True
    is_ours = method.__globals__.get("__package__") in ("fewest.compiler.prelude", "fewest.model")
    return is_ours or (name in _CALLED_ONCE and not is_in_rewritten_code())


def with_older_accesses(action: Callable[[], Value]) -> tuple[Value, list[tuple[Any, Hashable]]]:
    """The result of some code, and what it does with the slots that are older than itself."""
    outer, started = builder.accesses, builder.unit.next_id()
    accesses: list[tuple[Any, Hashable]] = []
    try:
        with builder.using(accesses=accesses):
            result = action()
    finally:
        if outer is not None:
            outer += accesses
    return result, [(key, access) for key, access in accesses if created_at(key) < started]


def unobserved(name: str, action: Callable[[], Value]) -> Value:
    """Compile a call of a special method, which must leave no trace but its result."""
    slots = builder.state.slots.items()
    cells = [key for key, old in slots if type(key) is Cell and type(old) is not Untracked]
    with builder.using(handlers=()):
        result, accesses = with_older_accesses(action)
    if any(access != "read" for _, access in accesses):
        raise OnceCompiled(f"a method {name} that has side effects", "call a named method")
    # A loop may have moved an object to another cell, and changed it there.
    if Untracked in map(type, map(builder.state.slots.get, cells)):
        raise OnceCompiled(
            f"a method {name} whose loop replaces an older object, which could hide side effects",
            "start the loop from a copy",
        )
    return result
