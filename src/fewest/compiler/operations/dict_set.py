"""The few primitives on sets and dicts. The prelude builds all their methods from these."""

import collections
import functools
import itertools
from typing import Any, TypeGuard

from fewest.compiler.backend.builder import builder, stack_words
from fewest.compiler.errors import OnceCompiled, Unsupported, depends_on_set_order, nan_as_key
from fewest.compiler.operations import hash_tables
from fewest.compiler.operations.arithmetic import as_index
from fewest.compiler.operations.comparisons import equal, is_key_shape, leaves_for_search
from fewest.compiler.operations.constant_folding import is_plain_key
from fewest.compiler.operations.constant_lookup import constant_lookup_of
from fewest.compiler.operations.control_flow import when
from fewest.compiler.operations.dispatch import primitive
from fewest.compiler.operations.found_keys import found_before, note_search
from fewest.compiler.operations.hashing import require_hashable
from fewest.compiler.operations.iteration import require_plain_dict
from fewest.compiler.operations.kernel_functions import call_kernel
from fewest.compiler.operations.lane_search import quick_index
from fewest.compiler.operations.lists import mutable_cell, with_room, without
from fewest.compiler.operations.loop_dry_runs import is_logged
from fewest.compiler.operations.sequences import pick, sequence, size
from fewest.compiler.operations.tie_analysis import for_comparing, indistinguishable
from fewest.compiler.shapes.arrays import (
    HashContainer,
    HashContainerShape,
    KnownEntries,
    Unordered,
    as_collection,
    clear_index,
    copy_to_array,
    new_index,
)
from fewest.compiler.shapes.base import FitCheck, Shape
from fewest.compiler.shapes.captured import CapturedContainer, captured_container
from fewest.compiler.shapes.contained_types import is_silently_comparable
from fewest.compiler.shapes.joins import (
    MAX_INLINE_ITEMS,
    entry_shape,
    item_and_lengths,
    join,
    key_shape,
    shape_of,
    stored_shape,
)
from fewest.compiler.shapes.packed import BitSet, Packed, set_shape
from fewest.compiler.values import integers, objects
from fewest.compiler.values.abstract import (
    ONE,
    UNKNOWN,
    Cell,
    Const,
    Float,
    Int,
    Symbol,
    Value,
    contents,
    known,
    pair,
    refine,
    wrap,
)
from fewest.compiler.values.guards import both, fail, guard, guard_resource
from fewest.compiler.values.words import Word, low_mask

MAX_COMPARED = 12
MAX_SET_BITS = 256
MAX_SHIFTED_ENTRIES = 256
"""A dict keeps its order, so removing a key takes linear time. A longer one is left to CPython."""


def _inside(container: Value, access: str = "read") -> Any:
    inner = refine(container.get(access) if type(container) is Cell else container)
    inner = inner.inner if type(inner) is Unordered else inner
    if type(inner) is Const:
        return captured_container(inner.value)
    return sequence(inner) if type(inner) is Symbol else inner


def _position(inner: Any, key: Value) -> Int:
    require_hashable(key)
    if type(inner) is CapturedContainer:
        return constant_lookup_of(inner).position(inner.row, key)
    if type(inner) is KnownEntries:
        numbered = {known(each): index for index, each in enumerate(inner.keys)}
        if _is_plain_constant(key):
            return Int(numbered.get(known(key), -1))
        if len(inner.keys) > MAX_COMPARED or (inner.keys and not is_silently_comparable(key)):
            return _position(captured_container(numbered), key)
        position = Int(-1)
        for index, each in enumerate(inner.keys):
            position = integers.choose(equal(each, key), index, position)
        return position
    if isinstance(inner, Packed) and not is_key_shape(inner.shape):
        raise OnceCompiled("a search of a set whose members can be equal in two forms", "use one")
    if type(inner) is BitSet:
        bit, fits = _bit_for(inner, key)
        return integers.choose(both(fits, inner.word.field(bit, 1).equals(1)), bit, -1)
    if isinstance(inner, Packed):
        if inner.shape.lane:
            return quick_index(inner, key)  # type: ignore[no-any-return]
        fit = FitCheck(strict=False)
        leaves_for_search(inner.shape.item, key, fit)
        return integers.choose(both(integers.less(0, inner.length), fit.ok), 0, -1)
    return _find(inner, key)


def _bit_for(members: BitSet, key: Value) -> tuple[Int, Int]:
    """The place of a key's bit, and whether it has one."""
    fit, item = FitCheck(strict=False), members.shape.item
    bit = Int(item.encode(iter(leaves_for_search(item, key, fit))).low())
    return integers.choose(fit.ok, bit, 0).within(0, members.shape.room - 1), fit.ok


def _shape_of_keys(keyed: HashContainer) -> Shape:
    return keyed.shape.item.parts[0] if issubclass(keyed.kind, dict) else keyed.shape.item


def _find(keyed: HashContainer, key: Value) -> Int:
    if keyed.length.high == 0:
        return Int(-1)
    fit, shape = FitCheck(strict=False), _shape_of_keys(keyed)
    leaves, words = leaves_for_search(shape, key, fit), stack_words(shape.size)
    for index, leaf in enumerate(leaves):
        builder.store(leaf, builder.element(words, index))
    context, place = builder.to_address("%context"), builder.to_address(words)
    arguments = context, keyed.index, keyed.entries.address, keyed.length.ref, place
    sizes = {"words": shape.size, "stride": keyed.shape.item.size}
    found = Int(
        call_kernel(hash_tables.find_entry, *arguments, **sizes),
        hash_tables.NO_ROOM,
        keyed.length.high - 1,
    )
    guard_resource(integers.unequal(found, hash_tables.NO_ROOM))
    return integers.choose(fit.ok, found, -1)


@primitive(split=1)
def position_of(container: Value, key: Value) -> Value:
    """Where a key is, for `value_at` and `remove_at`, or else -1."""
    position = _position(inner := _inside(container), key)
    note_search(inner, key, position)
    return position


@primitive(split=1)
def position_found_before(container: Value, key: Value) -> Value:
    """Where a key is, if a test on this path has shown that it is there; or else None."""
    return found_before(_inside(container), key) or wrap(None)


@primitive(split=1)
def note_use(container: Value, use: Value) -> None:
    inner = _inside(container)
    for each in inner.shape.examples() if type(inner) is CapturedContainer else ():
        objects.note_inspection(each, known(use))


@primitive()
def value_at(mapping: Value, position: Value) -> Value:
    inner, index = _inside(mapping), as_index(position).refined()
    if type(inner) is CapturedContainer:
        return constant_lookup_of(inner).value(index)
    return pick(index, inner.values) if type(inner) is KnownEntries else inner.item(index).items[1]


def _as_hash_container(inner: Any, entry: Value | None = None) -> HashContainer:
    """Contents as entries in memory, of a shape that holds one more entry."""
    item = item_and_lengths(shape_of(as_collection(inner)))[0]
    item = entry_shape(
        inner.kind, item if entry is None else join(item, stored_shape(shape_of(entry)))
    )
    length = size(inner)
    return HashContainerShape.of(inner.kind, item, length.low, length.high).convert(inner)  # type: ignore[no-any-return]


def _replace(cell: Cell, inner: Value, access: str) -> None:
    cell.set(Unordered(inner) if type(builder.state.slots[cell]) is Unordered else inner, access)


def _is_plain_constant(key: Value) -> bool:
    return (thing := known(key)) is not UNKNOWN and is_plain_key(thing)


def _stays_known(inner: Value, key: Value) -> TypeGuard[KnownEntries]:
    if type(key) is Float and known(key) is UNKNOWN and not key.ref.startswith("%"):
        raise nan_as_key()
    return (
        type(inner) is KnownEntries
        and len(inner.keys) <= MAX_INLINE_ITEMS
        and _is_plain_constant(key)
    )


@primitive(set.add, split=1)
def include(container: Value, item: Value) -> None:
    cell = mutable_cell(container)
    if builder.accesses is not None and is_logged(cell, lambda: item):
        return None
    inner = _inside(cell, "include")
    if _stays_known(inner, item):
        if (place := _position(inner, item).low) == -1:
            cell.set(KnownEntries(inner.kind, (*inner.keys, wrap(known(item))), ()), "include")
        elif builder.unordered_since and indistinguishable(inner.keys[place], item).known == 0:
            raise OnceCompiled(*depends_on_set_order().args)  # the first of equal members stays
        return
    if isinstance(inner, Packed):
        shape = set_shape(
            inner.kind,
            key_shape(join(inner.shape.item, key_shape(shape_of(item)))),
            0,
            inner.length.high + 1,
        )
        if shape.room <= max(MAX_SET_BITS, inner.shape.room):
            return cell.set(_with_member(shape.convert(inner), inner.length, item), "include")
    keyed = _as_hash_container(inner, item)
    return cell.set(_with_entry(keyed, _position(keyed, item), item), "include")


def _with_entry(keyed: HashContainer, position: Int, entry: Value) -> HashContainer:
    """The container with an entry written over its key's, or else at the end."""
    entries, new = with_room(keyed.entries, ONE), integers.less(position, 0)
    entries.write(integers.choose(new, entries.length, position), entry)
    return HashContainer(
        keyed.kind, entries.resized(integers.add(entries.length, new)), keyed.index
    )


def _with_member(members: Packed, length: Int, item: Value) -> Value:
    shape, new = members.shape, integers.less(_position(members, item), 0)
    code = shape.item.encode(iter(shape.item.leaves_of(item)))
    word = shape.adding(members.word, length, code)
    word = word if type(members) is BitSet else word.select(new, members.word)
    return shape.build(iter([*word.parts(), integers.add(length, new).ref]))


@primitive(dict.__setitem__, split=1)
def put(container: Value, key: Value, value: Value) -> None:
    cell = mutable_cell(container)
    inner = _inside(cell, "insert")
    is_carried = cell.created_at < builder.unordered_since
    if _stays_known(inner, key) and not is_carried:
        place = _position(inner, key).low % (len(inner.keys) + 1)
        keys = inner.keys if place < len(inner.keys) else (*inner.keys, wrap(known(key)))
        values = (*inner.values[:place], value, *inner.values[place + 1 :])
        return _replace(cell, KnownEntries(inner.kind, keys, values), "insert")
    entry = pair(key, value)
    keyed = _as_hash_container(inner, entry)
    position = _position(keyed, key)
    if is_carried and keyed.length.high:
        # In a loop over a set, the last of two values for one key would depend on the order.
        builder.unit.guards_set_order = True
        when(
            integers.less(position, 0),
            lambda: None,
            lambda: guard(indistinguishable(value_at(keyed, position), for_comparing(value))),
        )
    return _replace(cell, _with_entry(keyed, position, entry), "insert")


@primitive(set.discard, split=1)
def exclude(container: Value, key: Value) -> None:
    cell = mutable_cell(container)
    inner = _inside(cell, "exclude")
    if _stays_known(inner, key):
        gone = _position(inner, key).known
        kept = [index != gone for index in range(len(inner.keys))]
        keys, values = (
            tuple(itertools.compress(part, kept)) for part in (inner.keys, inner.values)
        )
        return _replace(cell, KnownEntries(inner.kind, keys, values), "exclude")
    if isinstance(inner, Packed):
        return cell.set(_without_member(inner, key), "exclude")
    if size(inner).high == 0:
        return require_hashable(key)  # type: ignore[no-any-return]
    keyed = _as_hash_container(inner)
    position = _position(keyed, key)

    def remove() -> Value:
        entries, index = keyed.entries, position.refined()
        if issubclass(keyed.kind, dict):
            guard(integers.at_most(entries.length, MAX_SHIFTED_ENTRIES))
            clear_index(keyed.index)
            return HashContainer(keyed.kind, without(entries, index), keyed.index)
        arguments = keyed.index, entries.address, entries.length.ref, index.ref
        call_kernel(hash_tables.remove_member, *arguments, words=entries.shape.item.size)
        rest = integers.subtract(entries.length, 1).within(0, entries.length.high)
        return HashContainer(keyed.kind, entries.resized(rest), keyed.index)

    return _replace(cell, when(integers.less(position, 0), lambda: keyed, remove), "exclude")


def _without_member(members: Packed, key: Value) -> Value:
    shape, word, position = members.shape, members.word, _position(members, key)
    found = integers.at_most(0, position)
    if type(members) is BitSet:
        bit, fits = _bit_for(members, key)
        rest = word & ~(Word(fits.ref).resized(shape.room) << bit)
    else:
        before = low_mask(shape.offset(integers.maximum(position, 0)), shape.room)
        rest = (word & before | word >> shape.lane & ~before).select(found, word)
        shape = type(shape)(shape.kind, shape.item, max(0, shape.low - 1), shape.high)
    length = integers.subtract(members.length, found)
    return shape.build(iter([*rest.parts(), length.ref]))


@primitive()
def forget_order(members: Value) -> None:
    """A set that was worked out while compiling has CPython's order, until CPython rebuilds it."""
    if type(members) is Cell and type(inner := _inside(members, "exclude")) is CapturedContainer:
        members.set(_as_hash_container(inner), "exclude")


@primitive(set.clear, dict.clear)
def _clear(container: Value) -> None:
    mutable_cell(container).set(KnownEntries(container.kind, (), ()))


def _as_kind(inner: Any, kind: type) -> Value:
    if type(inner) is KnownEntries:
        # A larger one must not pass for a constant, whose order would be taken for CPython's.
        if kind is frozenset and len(inner.keys) < 2:
            return Const(frozenset(map(known, inner.keys)))
        return KnownEntries(kind, inner.keys, inner.values)
    if isinstance(inner, Packed):
        shape = inner.shape
        return type(shape)(kind, shape.item, shape.low, shape.high).build(iter(inner.leaves()))
    return HashContainer(kind, inner.entries, inner.index)


@primitive()
def duplicate(container: Value, kind: Value) -> Value:
    """A copy of a set or dict as a kind. Unless that is frozenset, it is a new object."""
    if not issubclass(container.kind, dict if issubclass(known(kind), dict) else objects.SETS):
        fail()  # another kind of a mixed value, which the caller has ruled out
    require_plain_dict(container.kind)
    inner = _inside(container)
    if (
        type(inner) is CapturedContainer
        and type(container) is Const
        and len(container.value) <= MAX_INLINE_ITEMS
        and all(map(is_plain_key, container.value))
    ):
        objects.note_inspection(mapping := container.value)
        values = tuple(map(wrap, objects.values_of(mapping))) if isinstance(mapping, dict) else ()
        inner = KnownEntries(inner.kind, tuple(map(wrap, mapping)), values)
    elif type(inner) is CapturedContainer:
        inner = _as_hash_container(inner)
    elif type(inner) is HashContainer:
        inner = HashContainer(
            inner.kind, copy_to_array(list, inner.shape.item, inner.entries), new_index()
        )
    result = _as_kind(inner, known(kind))
    result = Unordered(result) if type(contents(container)) is Unordered else result
    return result if known(kind) is frozenset else Cell(result)


@primitive()
def freeze(scratch: Value) -> Value:
    """The frozenset of a set that nothing else refers to."""
    inner = _inside(scratch)
    del builder.state.slots[scratch]
    return _as_kind(
        _as_hash_container(inner) if type(inner) is CapturedContainer else inner, frozenset
    )


@functools.cache
def _defaulting(factory: Any) -> type:
    members = {"factory": staticmethod(factory), "stands_in_for": collections.defaultdict}
    return type("defaultdict", (collections.defaultdict,), members)


@primitive()
def default_dict_kind(factory: Value) -> Value:
    """The class of a scratch defaultdict, which stands in for its factory as well."""
    if known(factory) is UNKNOWN:
        raise Unsupported("a defaultdict whose factory is a lambda", "use dict.get")
    if known(factory) is not None and not callable(known(factory)):
        fail()
    return Const(_defaulting(known(factory)))


@primitive()
def factory_of(mapping: Value) -> Value:
    """What gives a defaultdict its missing values."""
    inner = _inside(mapping)
    if type(inner) is not CapturedContainer:
        return wrap(inner.kind.factory)
    factories = {each.default_factory for each in inner.shape.examples()}
    return wrap(factories.pop()) if len(factories) == 1 else fail()


@primitive()
def kind_of(value: Value) -> Value:
    return Const(value.kind)
