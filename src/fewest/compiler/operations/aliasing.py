"""Alias analysis for `copy` and `deepcopy`: whether a value holds one object twice."""

from collections.abc import Iterable, Iterator
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.operations.dispatch import overrides, primitive
from fewest.compiler.shapes.arrays import KnownEntries, Unordered
from fewest.compiler.shapes.base import Collection, Shape
from fewest.compiler.shapes.captured import SHARED, ColumnSlice
from fewest.compiler.shapes.contained_types import kinds_within
from fewest.compiler.shapes.packed import Packed
from fewest.compiler.values import objects
from fewest.compiler.values.abstract import Cell, Const, Items, Record, Union, Value, contents

_COPIES_STATES, _STATES_SHARE = "deep copy of a state", "state with one object twice"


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
    if any(type(each) is not Const for each in _borrowed(value)):
        builder.unit.memo[_COPIES_STATES] = True
    if SHARED in builder.unit.memo:
        raise _not_a_tree()
    if any(map(_may_repeat_an_item, _within(value))):
        raise OnceCompiled(*_not_a_tree().args)
    _require_states_apart()


def _may_repeat_an_item(value: Value) -> bool:
    """Whether two copies that the rules stored may stand for one object, as in `[row] * n`.

    Unless their number is known, a deep copy of them cannot be changed, so nothing shows.
    """
    inner = contents(value)
    if not isinstance(inner, Collection) or type(inner) is ColumnSlice:
        return False
    is_made = type(value) is Cell or not isinstance(inner, Packed)
    count = inner.length.refined().known or 0
    return is_made and count > 1 and _holds_mutables(inner.shape.item)


def note_successor(successor: Value, state: Value) -> None:
    """Packing hides that a state holds one object twice, which a deep copy of it would show."""
    if any(map(_is_mutable, kinds_within(successor))) and _may_share(successor, state):
        builder.unit.memo[_STATES_SHARE] = True
        _require_states_apart()


def _require_states_apart() -> None:
    if _COPIES_STATES in builder.unit.memo and _STATES_SHARE in builder.unit.memo:
        raise OnceCompiled(*_not_a_tree().args)


def _not_a_tree() -> Unsupported:
    return Unsupported(
        "a deep copy of something that holds one list twice", "copy each list with a comprehension"
    )


def _may_share(successor: Value, state: Value) -> bool:
    """The parts of the state are known to be distinct, and so are those that the rules made."""
    own, met, strangers = set(map(id, _within(state))), set[int](), 0
    for part in _within(successor):
        inner = contents(part)
        if type(inner) is Union or not any(map(_is_mutable, kinds_within(part))):
            continue
        if id(part) in met:
            return True
        met.add(id(part))
        if type(inner) is Const and objects.shares_mutables([inner.value]):
            return True
        if type(part) is Cell:  # a list of varying length holds copies, whose origin is lost
            if isinstance(inner, Collection) and _holds_mutables(inner.shape.item):
                return True
        elif id(part) not in own and (_is_mutable(part.kind) or not _parts(part)):
            strangers += 1
    return strangers > 1 or (strangers == 1 and not own.isdisjoint(met))


def _holds_mutables(shape: Shape) -> bool:
    kinds = getattr(shape, "kinds", [shape.kind])
    return any(map(_is_mutable, kinds)) or any(map(_holds_mutables, shape.parts))


def _within(value: Value) -> list[Value]:
    """A value and all its parts. Those of an object that occurs again are not repeated."""
    found, cells = [value], set[Cell]()
    for each in found:
        if type(each) is not Cell or each not in cells:
            cells.update([each] if type(each) is Cell else [])
            found += _parts(contents(each))
    return found


@primitive()
def require_plain_keys(container: Value) -> None:
    """A deep copy shares the keys of a set or dict, which is exact if copies would be equal."""
    for kind in filter(objects.is_user_class, kinds_within(container)):
        has_hook = overrides(kind, "__deepcopy__", "__reduce__", "__reduce_ex__", "__setstate__")
        if has_hook or kind is object or objects.equality_group(kind) is not kind:
            raise OnceCompiled(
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
    is_instance = kind is not object and objects.is_user_class(kind)
    return kind.__hash__ is None or (is_instance and not objects.is_frozen(kind))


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
