"""What lifted rules pass to a `functools.cache` helper, which they run without its entries.

CPython answers for an equal argument instead. So only those are allowed of which `==` compares all
but the types, and the types are noted, to be checked against each other and the entries.
"""

import dataclasses
import enum
from collections.abc import Callable
from typing import Any

from fewest.heuristics.errors import NotDerivable
from fewest.heuristics.lifting.class_inspection import attributes_of, is_generated
from fewest.heuristics.lifting.symbolic import Text, Unknown

_SCALARS = int, bool, float, str, type(None)


def argument_kinds(value: Any, is_captured: Callable[[Any], bool]) -> set[type]:
    """The types within an argument."""
    kind: Any = type(value)
    if kind in _SCALARS or issubclass(kind, enum.Enum):
        return {kind}
    if kind is Text:
        return {str}
    if kind.__eq__ is object.__eq__ and is_captured(value):
        return {kind}
    own = {kind}
    if kind is Unknown:
        own, parts = set(), list(value.cases().values())
    elif kind.__eq__ is tuple.__eq__ and not getattr(value, "__dict__", None):
        parts = list(value)
    elif _compares_every_attribute(value):
        parts = [getattr(value, field.name) for field in dataclasses.fields(kind)]
    else:
        raise NotDerivable(f"a cached function is given a {kind.__name__}")
    return own.union(*(argument_kinds(part, is_captured) for part in parts))


def _compares_every_attribute(value: Any) -> bool:
    members = vars(type(value))
    if "__dataclass_fields__" not in members or not is_generated(members.get("__eq__")):
        return False
    compared = {field.name for field in dataclasses.fields(value) if field.compare}
    return members["__dataclass_params__"].frozen and attributes_of(value).keys() <= compared
