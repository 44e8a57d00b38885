"""Hashing. Native code finds keys by their codes, so it only has to know that `hash` would succeed.

A `__hash__` that the user wrote is compiled for its guards alone. That also proves that it has no
effects, and that it does not depend on the order of a set.
"""

import enum
import sys
import types
from collections.abc import Iterable
from typing import NamedTuple

from fewest.compiler.backend.builder import builder, checkpoint
from fewest.compiler.environment import environment
from fewest.compiler.errors import NeedsUnrolling, OnceCompiled, Unsupported, depends_on_set_order
from fewest.compiler.operations.dispatch import PreludeHook, primitive, run
from fewest.compiler.operations.purity import MUTABLE
from fewest.compiler.operations.state_parts import all_parts
from fewest.compiler.shapes.arrays import KnownEntries, UnorderedShape
from fewest.compiler.shapes.base import Shape, Shaped
from fewest.compiler.shapes.captured import ATTRIBUTE_ORDERS
from fewest.compiler.shapes.contained_types import (
    holds_captured_set,
    kinds_within,
    known_within,
    typed_paths_within,
)
from fewest.compiler.shapes.joins import key_shape, shape_of, stored_shape
from fewest.compiler.shapes.records import RecordShape
from fewest.compiler.values import allow_list, objects
from fewest.compiler.values.abstract import (
    UNKNOWN,
    Const,
    Float,
    Int,
    Items,
    Value,
    contents,
    known,
    refine,
    wrap,
)
from fewest.compiler.values.equal_objects import with_hashed_types
from fewest.compiler.values.guards import fail
from fewest.compiler.values.objects import has_written_hash

CALL_HASHES = PreludeHook("the written __hash__ methods that hashing a value calls")
_IS_HASHING = "is hashing"


class _Hashing(NamedTuple):
    doubts: int
    """How many there were when it began."""
    parts: list[Value]
    """Those of the objects that are being hashed."""


@primitive(split=0)
def require_hashable(key: Value) -> None:
    """Fall back, or refuse, unless `hash(key)` is sure to succeed."""
    key = refine(key)
    if type(key) is Int:
        return
    if key.kind.__hash__ is None:
        fail()
    parts = key.items if type(key) is Items and not has_written_hash(key.kind) else None
    if parts is not None and not any(part.kind.__hash__ is None for part in parts):
        for part in parts:
            require_hashable(part)
    elif any(map(has_written_hash, kinds := kinds_within(key))):
        call_written_hashes(key)  # such a method may well hash a tuple of what is in a list
        note_hashed_types(stored_shape(shape_of(key)))
    elif any(kind.__hash__ is None for kind in kinds):
        raise OnceCompiled(
            "a key that may hold a list, a set or a dict", "use tuples and frozensets as keys"
        )


def note_hashed_types(keys: Shape) -> None:
    """Refuse keys that a written `__hash__` may tell from equal ones that were hashed before."""
    premises = environment().premises
    premises.hashed_types = with_hashed_types(premises.hashed_types, typed_paths_within(keys, ()))


def note_attributes(kind: type, earlier: Iterable[str], name: str | None) -> None:
    """An instance gets an attribute after some others, or with None its `__dict__` is hashed.

    Equal objects whose attributes were set in different orders could then have different hashes.
    """
    if name is not None and not has_written_hash(kind):
        return
    orders = builder.unit.memo.setdefault((kind, ATTRIBUTE_ORDERS), set())
    orders.update([None] if name is None else [(each, name) for each in earlier])
    if None in orders:
        pairs = orders - {None} | objects.attribute_precedences(kind)
        if any(pair[::-1] in pairs for pair in pairs):
            raise OnceCompiled(
                f"a __hash__ of the attributes of {kind.__name__}, which are set in several orders",
                "name each attribute",
            )


def call_written_hashes(value: Value) -> None:
    """Fall back unless the methods that the user wrote for hashing a value are sure to succeed."""
    if not (kinds := list(filter(has_written_hash, kinds_within(value)))):
        return
    for kind in kinds:
        if type(kind.__hash__) is not types.FunctionType or issubclass(kind, (int, str)):
            raise OnceCompiled(f"the __hash__ of {kind.__name__}", "remove it")
    if any(issubclass(kind, dict) for kind in kinds_within(value)):  # its code shows its order
        raise OnceCompiled("a key that holds a dict", "use a frozenset of its items")
    unit, hints, before = builder.unit, builder.unit.hints, builder.state.slots.copy()
    was_hashing, doubts, rollback = hints.get(_IS_HASHING), unit.doubts, checkpoint()
    guards = unit.guards_set_order, unit.guards_zero_sign
    unit.guards_set_order = unit.guards_zero_sign = False
    hints[_IS_HASHING] = was_hashing or _Hashing(doubts, [])
    try:
        with builder.using(handlers=()):  # CPython might not have made these calls
            run(hash_each_kind, value)
    except NeedsUnrolling:
        raise
    except Unsupported as error:
        refusal = OnceCompiled(*error.args)
        refusal.place = error.place
        raise refusal from None
    finally:
        hints[_IS_HASHING] = was_hashing
        if unit.guards_set_order or unit.guards_zero_sign:  # even if the guard is sure to fail
            raise OnceCompiled("a __hash__ that may differ between equal objects", "hash a tuple")
        unit.guards_set_order, unit.guards_zero_sign = guards
    if any(builder.state.slots.get(key, old) is not old for key, old in before.items()):
        raise OnceCompiled("a __hash__ that has side effects", "make it only hash attributes")
    if unit.doubts == doubts:
        rollback()


@primitive()
def hash_each_kind(value: Value) -> None:
    """Equal values must have one hash, so it may not show the order of a set."""
    if _shows_set_order(value):
        raise depends_on_set_order()
    if known(holds_new_address(value)):
        raise OnceCompiled("the hash of a new object that has no __eq__", "hash its attributes")
    if has_written_hash(value.kind):
        value = _as_equality_sees(value)
        builder.unit.hints[_IS_HASHING].parts.extend(all_parts(value))
    run(CALL_HASHES, value)


def _as_equality_sees(value: Value) -> Value:
    """A copy in which no captured set has an order, and no captured list an identity."""
    has_lists = not objects.kinds_within(known_within(value)).isdisjoint(MUTABLE)
    if not has_lists and not holds_captured_set(value):
        return value
    sealed = builder.state.sealed
    copy: Value = key_shape(shape_of(value)).convert(value)
    builder.state.sealed = sealed
    return copy


@primitive(split=0)
def require_no_new_nan(value: Value) -> None:
    """A NaN is hashed by its address, so one that a method makes gives equal objects two hashes.

    A packed float is none, unless the guard that says so has failed.
    """
    doubts, own = builder.unit.hints[_IS_HASHING]
    for part in all_parts(value):
        is_packed = isinstance(part, Shaped) and float in kinds_within(part)
        may_be = type(part) is Float and known(part) is UNKNOWN
        if (may_be or (is_packed and builder.unit.doubts > doubts)) and part not in own:
            raise OnceCompiled("a __hash__ that computes a float", "hash the attributes")


def _shapes_within(value: Value) -> list[Shape]:
    shapes = [stored_shape(shape_of(value))]
    for shape in shapes:
        shapes += shape.parts
    return shapes


def _shows_set_order(value: Value) -> bool:
    return any(type(shape) is UnorderedShape for shape in _shapes_within(value))


@primitive(split=0)
def holds_new_address(value: Value) -> Value:
    """Whether it holds an object that the rules made, and that is known by its address."""
    made = (shape.kind for shape in _shapes_within(value) if type(shape) is RecordShape)
    return wrap(any(map(objects.is_atom, made)))


@primitive()
def is_hashing() -> Value:
    """Whether a written `__hash__` is being compiled."""
    return wrap(bool(builder.unit.hints.get(_IS_HASHING)))


@primitive(split=0)
def holds_written_hash(value: Value) -> Value:
    return wrap(any(map(has_written_hash, kinds_within(value))))


@primitive(split=0)
def holds_kind(value: Value, kind: Value) -> Value:
    return wrap(known(kind) in kinds_within(value))


@primitive()
def hashed_fields(value: Value) -> Value:
    """The attributes that a dataclass's generated `__hash__` reads, or () for any other object."""
    if not objects.is_generated(value.kind.__hash__):
        return Const(())
    owner = next(base for base in value.kind.__mro__ if "__hash__" in vars(base))
    fields = sys.modules["dataclasses"].fields(owner)
    return Const(tuple(it.name for it in fields if (it.compare if it.hash is None else it.hash)))


@primitive(split=0)
def has_plain_text(value: Value) -> Value:
    """Whether its `repr` is sure to succeed, and is the same for the values that equal it."""

    def is_plain(kind: type) -> bool:
        if kind in allow_list.BUILT_IN:
            return kind not in (*objects.SETS, *allow_list.DICTS, float, complex)  # -0.0 is 0.0
        methods = map(allow_list.overridden_methods(kind).get, allow_list.TEXT_METHODS)
        is_known = issubclass(kind, (tuple, enum.Enum)) or objects.is_atom(kind)
        return is_known and all(it is None or objects.is_generated(it) for it in methods)

    if type(entries := contents(value)) is KnownEntries and entries.kind is dict:
        value = entries.entries()  # such as an object's attributes: see `note_attributes`
    if not all(map(is_plain, kinds_within(value))) or _shows_set_order(value):
        return wrap(False)
    return wrap(not known(holds_new_address(value)))
