"""The keyword options, declared once for all calls."""

from collections.abc import Callable, Hashable
from typing import Any, Literal, NamedTuple, TypedDict

from fewest.model.errors import InvalidArgument, brief


class Progress(NamedTuple):
    """What a `progress` callback is told: the depth or cost reached, and memory in bytes."""

    depth: Any
    states: int
    seconds: float
    memory: int


class Options(TypedDict, total=False):
    """The options of every call. docs/reference.md explains each."""

    weighted: bool
    reversible: bool
    key: Callable[[Any], Hashable] | None
    max_cost: float | None
    max_states: int | None
    max_seconds: float | None
    max_memory: int | None
    engine: Literal["auto", "python", "native"]
    threads: int | None
    progress: Callable[[Progress], object] | Literal[False] | None


def _is_amount(value: Any) -> bool:
    try:
        return value is None or (not isinstance(value, bool) and bool(value >= 0))
    except (TypeError, ArithmeticError):
        return False


def _is_count(value: Any) -> bool:
    return value is None or (_is_amount(value) and hasattr(value, "__index__") and value >= 1)


_FLAG = ("True or False", lambda value: value in (True, False))
_AMOUNT = ("a number, 0 or more", _is_amount)
_ALLOWED: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "weighted": _FLAG,
    "reversible": _FLAG,
    "key": ("a function", lambda value: value is None or callable(value)),
    "max_cost": _AMOUNT,
    "max_states": _AMOUNT,
    "max_seconds": _AMOUNT,
    "max_memory": ("a number of bytes", _is_amount),
    "engine": ('"auto", "python" or "native"', lambda value: value in ("auto", "python", "native")),
    "threads": ("a whole number, 1 or more", _is_count),
    "progress": (
        "None, False or a function",
        lambda value: value is None or value is False or callable(value),
    ),
}

_COUNTS_CLASSES = "it would answer for classes of states, so it is only for solve and explore"
_REFUSED = {
    ("explore", "weighted"): "layers count moves; use distances for costs",
    ("solutions", "key"): _COUNTS_CLASSES,
    ("distances", "key"): _COUNTS_CLASSES,
    ("graph", "key"): _COUNTS_CLASSES,
}


def check_options(call: str, options: Options) -> None:
    """Raise unless `call` can honour every one of the options."""
    for name, value in options.items():
        if name not in _ALLOWED:
            raise InvalidArgument(f"{call} has no option {name!r}")
        wanted, allows = _ALLOWED[name]
        if not allows(value):
            raise InvalidArgument(f"{name} must be {wanted}, not {brief(value)}")
        if value and (call, name) in _REFUSED:
            raise InvalidArgument(f"{call} cannot honour {name}: {_REFUSED[call, name]}")
