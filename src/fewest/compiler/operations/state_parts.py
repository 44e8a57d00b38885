"""Which values are parts of the state. Unlike a copy that the rules stored, each is a tree."""

from collections.abc import Iterable
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.shapes.arrays import KnownEntries, Unordered
from fewest.compiler.shapes.contained_types import kinds_within
from fewest.compiler.values import objects
from fewest.compiler.values.abstract import Cell, Items, Record, Union, Value, contents

_KEY = "parts of the state"


def is_of_state(value: Value) -> bool:
    return id(value) in builder.unit.memo.get(_KEY, ())


def note_state(state: Value) -> None:
    """A state holds no object twice, or else that is noted where it is made."""
    if any(map(is_mutable, kinds_within(state))):
        builder.unit.memo.setdefault(_KEY, {}).update((id(it), it) for it in all_parts(state))


def note_item(item: Value, source: Value) -> Value:
    if is_of_state(source):
        note_state(item)
    return item


def note_merge(merged: Value, sources: Iterable[Value | None]) -> None:
    """Where paths meet, a part of the state is still one. Cells keep their identities."""
    if _KEY in builder.unit.memo and all(
        is_of_state(it) for each in sources for it in _copies(each)
    ):
        for copy in _copies(merged):
            note_state(copy)


def _copies(value: Any) -> list[Value]:
    """The alternatives of a value that are not cells."""
    return [
        it
        for it in (value.alternatives if type(value) is Union else [value])
        if type(it) is not Cell
    ]


def all_parts(value: Value) -> list[Value]:
    """A value and all its parts. Those of an object that occurs again are not repeated."""
    found, cells = [value], set[Cell]()
    for each in found:
        if type(each) is not Cell or each not in cells:
            cells.update([each] if type(each) is Cell else [])
            found += direct_parts(contents(each))
    return found


def is_mutable(kind: type) -> bool:
    is_instance = kind is not object and objects.is_user_class(kind)
    return kind.__hash__ is None or (is_instance and not objects.is_frozen(kind))


def direct_parts(value: Any) -> Iterable[Value]:
    if type(value) is Cell:
        return [value.get()]
    if type(value) is Record:
        return value.parts.values()
    if type(value) is Unordered:
        return [value.inner]
    if type(value) is KnownEntries:
        return value.values
    return value.items if type(value) is Items else getattr(value, "alternatives", ())
