"""What can be told of a class or an instance without running any of its code."""

import types
from collections.abc import Iterable, Iterator
from typing import Any


def attributes_of(instance: Any) -> dict[str, Any]:
    """What an instance holds in its dict and its slots."""
    state: Any = object.__getstate__(instance)
    parts = state if type(state) is tuple else (state,)
    return {name: value for part in parts if part for name, value in part.items()}


def is_generated(member: Any) -> bool:
    """Whether `dataclass` or `namedtuple` put this member in its class."""
    if type(member) in (staticmethod, classmethod):
        member = member.__func__
    if type(member) is not types.FunctionType:
        return type(member).__name__ == "_tuplegetter"
    code, module = member.__code__, str(member.__globals__.get("__name__"))
    if module in ("collections", "dataclasses", "reprlib"):
        return "__wrapped__" not in vars(member) or is_generated(vars(member)["__wrapped__"])
    return code.co_qualname.startswith("__create_fn__.") or module.startswith("namedtuple_")


def generated_defaults(members: Iterable[Any]) -> Iterator[Any]:
    """The default arguments of the generated methods among some members."""
    for member in filter(is_generated, members):
        function = getattr(member, "__func__", member)
        if type(function) is types.FunctionType:
            yield from function.__defaults__ or ()
            yield from (function.__kwdefaults__ or {}).values()


def is_plain_enum(kind: Any) -> bool:
    """Whether its members are no containers, and Python never calls a method of the user's."""
    return kind._member_type_ in (object, int, str) and not any(
        name.startswith("_")
        and name.endswith("_")
        and name not in ("__init__", "_new_member_", "__new_member__", "_generate_next_value_")
        and type(function := getattr(member, "__func__", member)) is types.FunctionType
        and function.__module__ != "enum"
        for base in kind.__mro__
        if base.__module__ != "enum"
        for name, member in vars(base).items()
    )
