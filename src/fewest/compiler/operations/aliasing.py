"""Alias analysis for `copy` and `deepcopy`: whether a value holds one object twice."""

from collections.abc import Iterable, Iterator
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import Unsupported
from fewest.compiler.operations.dispatch import overrides, primitive
from fewest.compiler.shapes.arrays import KnownEntries, Unordered
from fewest.compiler.shapes.captured import SHARED
from fewest.compiler.shapes.contained_types import kinds_within
from fewest.compiler.values import objects
from fewest.compiler.values.abstract import Cell, Const, Items, Record, Union, Value, contents


@primitive()
def part_names(value: Value) -> Value:
    """The attributes that a copy of an object needs; None for what is its own copy."""
    record = objects.destructure(contents(value))
    if type(record) is Record and objects.is_user_class(value.kind):
        return Const(tuple(record.parts))
    if value.kind.__hash__ is None or (
        objects.is_user_class(value.kind) and type(value) is not Record
    ):
        raise Unsupported(f"a copy of a {value.kind.__name__}", "build the new one from its parts")
    return Const(None)


@primitive(split=0)
def require_tree(value: Value) -> None:
    """Refuse a deep copy that would have to keep track of objects that occur twice."""
    note_sharing(value)
    if SHARED in builder.unit.memo:
        raise Unsupported(
            "a deep copy of something that holds one list twice",
            "copy each list with a comprehension",
        )


@primitive()
def require_plain_keys(container: Value) -> None:
    """A deep copy shares the keys of a set or dict, which is exact if copies would be equal."""
    for kind in filter(objects.is_user_class, kinds_within(container)):
        has_hook = overrides(kind, "__deepcopy__", "__reduce__", "__reduce_ex__", "__setstate__")
        if has_hook or objects.equality_group(kind) is not kind:
            raise Unsupported(
                f"a deep copy of a {kind.__name__} in a set or dict", "use a dataclass"
            )


def note_sharing(value: Value) -> None:
    """Remember if a value may hold one object twice, which will not show once it is stored."""
    cells, constants, pending = set(), list[Any](), [value]
    for each in pending:
        if type(each) is Cell:
            if each in cells:
                builder.unit.memo[SHARED] = True
                return
            cells.add(each)
        constants += [each.value] if type(each) is Const else getattr(each, "options", ())
        pending += _parts(each)
    borrowed = list(_borrowed(value))
    may_alias = len(borrowed) > 1 and any(type(each) is not Const for each in borrowed)
    if may_alias or objects.shares_mutables(constants):
        builder.unit.memo[SHARED] = True


def _borrowed(value: Value) -> Iterator[Value]:
    """The outermost parts that the rules did not make, if they hold something that can change.

    One that came from a state or a table has no identity here, so it may be any of the others.
    """
    if type(value) is Cell or (type(value) is Items and issubclass(value.kind, tuple)):
        for part in _parts(contents(value)):
            yield from _borrowed(part)
    elif type(value) is Union:
        yield from max((list(_borrowed(each)) for each in value.alternatives), key=len)
    elif any(map(_is_mutable, kinds_within(value))):
        yield value


def _is_mutable(kind: type) -> bool:
    return kind.__hash__ is None or (objects.is_user_class(kind) and not objects.is_frozen(kind))


def _parts(value: Any) -> Iterable[Value]:
    if type(value) is Cell:
        return [value.get()]
    if type(value) is Record:
        return value.parts.values()
    if type(value) is Unordered:
        return [value.inner]
    if type(value) is KnownEntries:
        return value.values
    return value.items if type(value) is Items else getattr(value, "alternatives", ())
