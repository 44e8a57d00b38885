"""Alias analysis for `copy` and `deepcopy`: whether a value holds one object twice."""

import itertools
from collections.abc import Iterator
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.operations.dispatch import primitive
from fewest.compiler.operations.state_parts import all_parts, direct_parts, is_mutable, is_of_state
from fewest.compiler.shapes.arrays import KnownEntries, Unordered
from fewest.compiler.shapes.base import Collection, Shape, Shaped
from fewest.compiler.shapes.captured import SHARED, ColumnSlice
from fewest.compiler.shapes.contained_types import kinds_within, kinds_within_shape, known_within
from fewest.compiler.values import allow_list, objects
from fewest.compiler.values.abstract import ZERO, Cell, Const, Items, Record, Union, Value, contents

_COPIES_STATES, _STATES_SHARE = "deep copy of a state", "state with one object twice"
_KNOWN, _LOST, _READ_ONLY = "known", "lost", "read-only"
"""An object is held by its identity; as a copy; or as a copy whose deep copy cannot be changed."""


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
    leaves = (it for it in map(contents, all_parts(value)) if not direct_parts(it))
    captured = [thing for leaf in leaves for thing in known_within(leaf)]
    if SHARED in builder.unit.memo or objects.shares_mutables(captured):
        raise OnceCompiled(*_not_a_tree().args)
    _mutables_in(value, _LOST)
    _require_states_apart()


def _mutables_in(value: Value, identity: str | None) -> set[tuple[type, str]]:
    """The kinds of the objects in a value that may also be elsewhere, with how each is held.

    Refuses if two of its parts may be one object. `identity` says how the value itself is held.
    """
    if type(value) is Cell:
        return _mutables_in(value.get(), _KNOWN if value in builder.state.sealed else None)
    if type(value) is Union:
        return set().union(*(_mutables_in(each, identity) for each in value.alternatives))
    if type(value) is Unordered:
        return _mutables_in(value.inner, identity)
    if not isinstance(value, (Items, Record, KnownEntries, Collection)):
        kinds = kinds_within(value)
        if identity is None:  # a new set or dict, whose items are still those of a captured one
            kinds = objects.kinds_within(objects.contents_of(known_within(value)))
        return {
            (kind, _KNOWN if type(value) is Const else _LOST) for kind in filter(is_mutable, kinds)
        }
    if is_of_state(value):
        return {(kind, _LOST) for kind in kinds_within(value) if is_mutable(kind)}
    found = _mutable_items(value) if isinstance(value, Collection) else set()
    for part in direct_parts(value):
        others = _mutables_in(part, _LOST)
        for (kind, one), (other_kind, other) in itertools.product(found, others):
            if kind is other_kind and (one != other or one == _LOST):
                raise OnceCompiled(*_not_a_tree().args)
        found |= others
    return found | {(value.kind, identity)} if identity and is_mutable(value.kind) else found


def _mutable_items(items: Collection) -> set[tuple[type, str]]:
    """Two copies that the rules stored may stand for one object, as in `[row] * n`."""
    count, shape = items.length.refined().known, items.shape.item
    if count == 0 or not _holds_mutables(shape):
        return set()
    if count is None or items.kind in objects.SETS:
        return {(kind, _READ_ONLY) for kind in kinds_within_shape(shape) if is_mutable(kind)}
    inner = [shape.item] if hasattr(shape, "item") else shape.parts
    # A table has noted whether it holds one of its rows twice.
    is_grid = type(items) is ColumnSlice and shape.kind is list
    if count > 1 and not (is_grid and not any(map(_holds_mutables, inner))):
        raise OnceCompiled(*_not_a_tree().args)
    return _mutables_in(items.item(ZERO), _LOST)


def note_successor(successor: Value, state: Value) -> None:
    """Packing hides that a state holds one object twice, which a deep copy of it would show."""
    if any(map(is_mutable, kinds_within(successor))) and _may_share(successor, state):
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
    """The parts of the state are known to be distinct, and so are those that the rules made.

    Any other part may be one of the former. If it is a stored copy, it may be one of the latter.
    """
    own, met, strangers = set(map(id, all_parts(state))), set[int](), list[Value]()
    for part in all_parts(successor):
        if type(part) is Union or not any(map(is_mutable, kinds_within(part))):
            continue
        if id(part) in met or (id(part) not in own and _may_hide_sharing(contents(part))):
            return True
        met.add(id(part))
        if type(part) is not Cell and id(part) not in own:
            strangers += [part] if is_mutable(part.kind) or not direct_parts(part) else []
    if len(strangers) != 1:
        return bool(strangers)
    is_copy = type(strangers[0]) is not Const and not is_of_state(strangers[0])
    return not met.isdisjoint([*own, *(map(id, builder.state.sealed) if is_copy else ())])


def _may_hide_sharing(value: Value) -> bool:
    """Whether a value may hold one object twice among parts that `all_parts` does not list."""
    if is_of_state(value) or direct_parts(value):
        return False
    if isinstance(value, Collection):
        return _holds_mutables(value.shape.item)
    return isinstance(value, Shaped) or objects.shares_mutables(known_within(value))


def _holds_mutables(shape: Shape) -> bool:
    return any(map(is_mutable, kinds_within_shape(shape)))


@primitive()
def require_plain_keys(container: Value) -> None:
    """A deep copy shares the keys of a set or dict, which is exact if copies would be equal."""
    for kind in filter(objects.is_user_class, kinds_within(container)):
        has_hook = not allow_list.copies_by_parts(kind, "__deepcopy__")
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
        pending += direct_parts(each)
    borrowed = list(_borrowed(value))
    may_alias = len(borrowed) > 1 and any(type(each) is not Const for each in borrowed)
    if may_alias or objects.shares_mutables(constants):
        builder.unit.memo[SHARED] = True


def _borrowed(value: Value) -> Iterator[Value]:
    """The outermost parts that the rules did not make, if they hold something that can change.

    One that came from a state or a table has no identity here, so it may be any of the others.
    """
    if type(value) is Cell or (type(value) is Items and issubclass(value.kind, tuple)):
        for part in direct_parts(contents(value)):
            yield from _borrowed(part)
    elif type(value) is Union:
        yield from max((list(_borrowed(each)) for each in value.alternatives), key=len)
    elif any(map(is_mutable, kinds_within(value))):
        yield value
