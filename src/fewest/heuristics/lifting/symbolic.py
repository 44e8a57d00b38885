"""The values that stand for parts of an unknown state.

Lists, tuples and dicts are real ones, which may hold these. When a built-in asks one of them a
question, through `__bool__`, `__index__` or `__hash__`, the path is split until it has one answer.
"""

import enum
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fewest.heuristics.errors import NotDerivable
from fewest.heuristics.lifting.branching import Explorer

_ATOM_TYPES = frozenset([int, bool, str, type(None)])


def is_atom(value: Any) -> bool:
    """Whether a value is one that a position can hold."""
    return type(value) in _ATOM_TYPES or isinstance(value, enum.Enum)


class _Symbolic:
    """What `Unknown` and `Text` do alike."""

    __slots__ = ()

    def __str__(self) -> str:
        return str(force(self))

    def __repr__(self) -> str:
        return repr(force(self))

    def __add__(self, other: Any) -> Any:
        return add(self, other)

    def __radd__(self, other: Any) -> Any:
        return add(other, self)


class Unknown(_Symbolic):
    """An atom that depends on one position alone: `table` of its value, or that value itself."""

    __slots__ = ("explorer", "position", "table")

    def __init__(self, explorer: Explorer, position: int, table: dict[Any, Any] | None) -> None:
        self.explorer, self.position, self.table = explorer, position, table

    def cases(self) -> dict[Any, Any]:
        """What it is for each value that its position may still hold."""
        values, table = self.explorer.box[self.position], self.table
        self.explorer.spend(1 + len(values) // 4)
        if table is None:
            return dict(zip(values, values, strict=True))
        return table if len(table) == len(values) else {value: table[value] for value in values}

    def decide(self, question: Callable[[Any], Any]) -> Any:
        """The answer to a question about it, on a path where there is only one."""
        parts: dict[Any, list[Any]] = {}
        for value, result in self.cases().items():
            parts.setdefault(question(result), []).append(value)
        if len(parts) == 1:
            return next(iter(parts))
        self.explorer.split(self.position, parts.values())
        return self.decide(question)

    def __bool__(self) -> bool:
        return bool(self.decide(bool))

    def __index__(self) -> int:
        return operator.index(force(self))

    def __int__(self) -> int:
        return int(force(self))

    def __hash__(self) -> int:
        return hash(force(self))

    def __len__(self) -> int:
        return int(self.decide(len))

    def __iter__(self) -> Iterator[Any]:
        return iter(characters(self) if is_text(self) else force(self))

    def __getitem__(self, key: Any) -> Any:
        return apply(lambda value: value[force_all(key)], self)

    def __eq__(self, other: Any) -> Any:
        return other == self if type(other) is Text else apply(operator.eq, self, other)

    def __ne__(self, other: Any) -> Any:
        return other != self if type(other) is Text else apply(operator.ne, self, other)


class Text(_Symbolic):
    """A string of known length, some of whose characters are unknown."""

    __slots__ = ("items",)

    def __init__(self, items: Iterable[Any]) -> None:
        self.items = tuple(items)

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items)

    def __getitem__(self, key: Any) -> Any:
        return text(self.items[key]) if type(key) is slice else self.items[key]

    def __hash__(self) -> int:
        return hash(force(self))

    def __eq__(self, other: Any) -> Any:
        return self.items == characters(other) if is_text(other) else force(self) == force(other)

    def __ne__(self, other: Any) -> Any:
        return not self == other


def _forward(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: apply(function, *operands)


for _name in ("lt", "le", "gt", "ge", "neg", "pos", "abs", "invert"):
    setattr(_Symbolic, f"__{_name}__", _forward(getattr(operator, _name)))


def force(value: Any) -> Any:
    """The real object that a symbolic value is, on a path where it can be only one."""
    if type(value) is Unknown:
        return value.decide(lambda result: (type(result), result))[1]
    return "".join(map(force, value.items)) if type(value) is Text else value


def force_all(value: Any) -> Any:
    """As `force`, and for all that tuples, lists and slices hold."""
    if type(value) in (tuple, list):
        return type(value)(map(force_all, value))
    if type(value) is slice:
        return slice(force(value.start), force(value.stop), force(value.step))
    return force(value)


def apply(function: Callable[..., Any], *operands: Any) -> Any:
    """A pure function of values. It stays unknown if it is an atom that one position decides."""
    unknowns = [operand for operand in operands if type(operand) is Unknown]
    if not unknowns or not all(type(each) is Unknown or is_atom(each) for each in operands):
        return function(*map(force, operands))
    explorer = unknowns[0].explorer
    position = max((each.position for each in unknowns), key=lambda at: len(explorer.box[at]))
    kept = [type(each) is Unknown and each.position == position for each in operands]
    operands = tuple(
        each if keep else force(each) for each, keep in zip(operands, kept, strict=True)
    )
    values = explorer.box[position]
    columns = [
        map(each.cases().__getitem__, values) if keep else [each] * len(values)
        for each, keep in zip(operands, kept, strict=True)
    ]
    explorer.spend(8 + len(values) // 2)
    try:
        table = dict(zip(values, map(function, *columns), strict=True))
    except IndexError as error:  # it would end a loop over a `__getitem__` for the other values too
        raise NotDerivable("the rules may raise IndexError for some state") from error
    if all(map(is_atom, table.values())):
        return Unknown(explorer, position, table)
    return function(*map(force, operands))


def is_text(value: Any) -> bool:
    """Whether a value is exactly a `str`."""
    if type(value) is Unknown:
        return bool(value.decide(lambda result: type(result) is str))
    return type(value) in (str, Text)


def characters(value: Any) -> tuple[Any, ...]:
    """The characters of something that `is_text`."""
    if type(value) is not Unknown:
        return tuple(value)
    length = len(value)
    return (value,) if length == 1 else tuple(value[index] for index in range(length))


def text(items: tuple[Any, ...]) -> Any:
    """The string of some characters."""
    if all(type(item) is str for item in items):
        return "".join(items)
    return items[0] if len(items) == 1 else Text(items)


def concatenate(parts: list[Any]) -> Any:
    """Strings joined. Their lengths may stay unknown while they depend on one position alone."""
    if not all(map(is_text, parts)):
        return "".join(map(force, parts))
    positions = {part.position for part in parts if type(part) is Unknown}
    if len(positions) <= 1 and Text not in map(type, parts):
        return apply(lambda *strings: "".join(strings), *parts)
    return text(tuple(item for part in parts for item in characters(part)))


def add(left: Any, right: Any) -> Any:
    """`left + right`."""
    if is_text(left) and is_text(right):
        return concatenate([left, right])
    return apply(operator.add, left, right)
