"""The prelude's annotations are checks: CPython gets to reject an argument of another type."""

import enum
import types
import typing
from collections.abc import Iterable
from typing import Any

from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.operations.arithmetic import as_built_in
from fewest.compiler.operations.constant_folding import kinds_of
from fewest.compiler.operations.dispatch import by_kind, call_special, find_method, overrides
from fewest.compiler.values.abstract import Items, Marker, Value
from fewest.compiler.values.allow_list import BUILT_IN
from fewest.compiler.values.guards import fail


def require_kind(value: Value, wanted: Any) -> Value:
    """The value, on the paths where it is an instance of a class.

    Where an int or a str is wanted, a member of an enum becomes a plain one, as it does in C.
    """
    if wanted is not Iterable and any(issubclass(kind, enum.Enum) for kind in kinds_of(value)):
        value = by_kind(value, _plain)
    if wanted is Iterable and any(map(_has_eager_iter, kinds_of(value))):
        value = call_special(value, "__iter__")
        if kinds_of(value) != {types.GeneratorType}:
            raise OnceCompiled("an __iter__ that gives no generator", "write it with `yield from`")
    if all(issubclass(kind, wanted) or kind is Marker for kind in kinds_of(value)):
        return value

    def check(each: Value) -> Value:
        if issubclass(each.kind, wanted):
            return each
        if each.kind.__module__ != "builtins":
            raise Unsupported(
                f"this use of a {each.kind.__name__}",
                "turn it into a plain int, string, tuple or dict first",
            )
        fail()

    return by_kind(value, check)


def _plain(value: Value) -> Any:
    """C asks some numbers for their truth, such as the `strict` of `zip`."""
    is_odd = issubclass(value.kind, int) and overrides(value.kind, "__bool__")
    return fail() if is_odd else as_built_in(value)


def _has_eager_iter(kind: type) -> bool:
    """Whether `iter` runs some of the user's code, which CPython does before the first item."""
    if kind in BUILT_IN or not overrides(kind, "__iter__") or "stands_in_for" in vars(kind):
        return False
    return not find_method(kind, "__iter__").__code__.co_flags & _IS_GENERATOR


_IS_GENERATOR = 0x20


def check_arguments(function: Any, variables: dict[str, Value], starred: str | None) -> None:
    for name, annotation in function.__annotations__.items():
        if annotation is Any or name not in variables:
            continue
        wanted = typing.get_origin(annotation) or annotation
        wanted = annotation if wanted is types.UnionType else wanted
        value = variables[name]
        if name == starred and type(value) is Items:
            variables[name] = Items(tuple, tuple(require_kind(v, wanted) for v in value.items))
        else:
            variables[name] = require_kind(value, wanted)
