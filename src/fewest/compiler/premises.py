"""What compiled rules take for granted about captured data, for `states/premises.py` to check."""

import gc
from collections.abc import Iterable, Mapping
from enum import Enum
from types import CodeType, FunctionType
from typing import Any, TypeAlias

from fewest.compiler.errors import OnceCompiled
from fewest.compiler.values import numpy_types

Place: TypeAlias = tuple[str, str, int]
"""The file, the qualified name and the first line of a function."""

TypedParameter: TypeAlias = tuple[str, str, str]
"""A parameter, a family of types that can be equal, and one of them that the argument holds."""

Outlines: TypeAlias = dict[frozenset[Any] | range, Any]
"""The order of each set, and the bounds of each range."""


class Premises:
    """It is pickled with the rules, so it names the user's classes and functions."""

    def __init__(self) -> None:
        self.cached: dict[Place | None, set[TypedParameter]] = {}
        """The `functools.cache` helpers, whose entries must be what they would give now."""
        self.typed_paths: dict[Place | None, set[tuple[Any, str, str]]] = {}
        """Where each type is within their arguments, by a path that begins with the parameter."""
        self.outlines: dict[Place | None, Outlines] = {}
        """Of the arguments that are known while compiling, since only those can show them."""
        self.has_open_loops = False
        """Whether working such an entry out again might never end."""
        self.tests_identity = False
        """Whether `is` may tell such an entry's lists, sets or dicts from equal ones."""
        self.hashed_types: set[tuple[Any, str, str]] = set()
        """Where each type is within keys with a written `__hash__`, by a path from the class."""
        self.recursion_depth = 0
        """How many of Python's frames native code may go through without a memo."""
        self.subclasses: dict[tuple[type, type], bool] = {}
        """What `issubclass` said of a class and an abstract one, which registering can change."""


def place_of(function: Any) -> Place | None:
    code = getattr(function, "__code__", None)
    return code and place_of_code(code)


def place_of_code(code: CodeType) -> Place:
    return code.co_filename, code.co_qualname, code.co_firstlineno


def cached_function(cached: Any) -> Any:
    """What a `functools.cache` calls. A `functools.wraps` around it makes it name another."""
    if not any(each is cached.__wrapped__ for each in gc.get_referents(cached)):
        raise OnceCompiled("`functools.wraps` around a cache", "put the cache outermost")
    return cached.__wrapped__


def typed_parameters(kinds: Mapping[str, set[type]], is_typed: bool) -> set[TypedParameter]:
    """From the types within each argument. A typed cache tells the outermost ones apart."""
    return {
        typed
        for name, within in kinds.items()
        if not is_typed or any(_family(kind) not in ("number", "str") for kind in within)
        for typed in with_families((name, kind) for kind in within)
    }


def with_families(places: Iterable[tuple[Any, type]]) -> set[tuple[Any, str, str]]:
    """Each place with its type's family and name, if other types can equal that one."""
    return {
        (place, family, f"{kind.__module__}.{kind.__qualname__}")
        for place, kind in set(places)
        if (family := _family(kind))
    }


def compares_by_value(kind: type) -> bool:
    """Whether it is a class with an `__eq__` in Python, other than a tuple or an enum."""
    return type(kind.__eq__) is FunctionType and not issubclass(kind, (tuple, Enum))


def _family(kind: type) -> str:
    if issubclass(kind, (str, tuple)):
        return "str" if issubclass(kind, str) else "tuple"
    is_number = issubclass(kind, (int, float, complex)) or numpy_types.is_scalar(kind)
    if is_number or hasattr(kind, "as_integer_ratio"):
        return "number"
    return "object" if compares_by_value(kind) else ""
