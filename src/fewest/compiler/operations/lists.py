"""Changing lists. A cell's contents are replaced by new ones, which share an array's memory."""

import collections
from typing import Any

from fewest.compiler.backend.builder import builder, switch
from fewest.compiler.errors import Unsupported
from fewest.compiler.operations.arithmetic import as_byte
from fewest.compiler.operations.control_flow import when
from fewest.compiler.operations.dispatch import PreludeHook, methods_named, primitive, run
from fewest.compiler.operations.loop_dry_runs import is_logged
from fewest.compiler.operations.sequences import (
    SEQUENCES,
    Seq,
    as_kind,
    checked_index,
    clamp,
    concatenate,
    copied,
    in_lanes,
    item_at,
    item_shape,
    packed,
    pick,
    reverse,
    sequence,
    slice_parts,
    subsequence,
)
from fewest.compiler.operations.set_order import painted_places
from fewest.compiler.operations.tie_analysis import indistinguishable
from fewest.compiler.shapes.arrays import Array, Unordered, copy_to_array, length_of
from fewest.compiler.shapes.base import FitCheck, Leaves, Shape
from fewest.compiler.shapes.joins import MAX_PACKED_BITS, join, shape_of, stored_shape
from fewest.compiler.shapes.packed import Packed
from fewest.compiler.shapes.references import cells_in
from fewest.compiler.shapes.scalars import IntShape
from fewest.compiler.values import integers, memory
from fewest.compiler.values.abstract import (
    ONE,
    ZERO,
    Cell,
    Const,
    Int,
    Items,
    Symbol,
    Value,
    changed_after_storing,
    contents,
    known,
    pair,
    wrap,
)
from fewest.compiler.values.guards import fail, guard
from fewest.compiler.values.integers import add, subtract
from fewest.compiler.values.objects import LISTS
from fewest.compiler.values.words import Word

MAX_LISTED = 512
MAX_SELECTED = 8
MAX_REPACKED_ITEMS = 32
ASSIGN_SLICE = PreludeHook("an assignment to a slice")


def mutable_cell(container: Value) -> Cell:
    """A container that the rules may change, because they made it."""
    if type(container) in (Const, Symbol):
        memo = ", and make a memo with functools.cache" if issubclass(container.kind, dict) else ""
        raise Unsupported(
            f"a change to a {container.kind.__name__} that outlives the call",
            f"keep the rules pure{memo}",
        )
    if type(container) is not Cell or container in builder.state.sealed:
        raise changed_after_storing(container)
    return container


def _storable(cell: Cell, value: Value) -> Value:
    return as_byte(value) if cell.kind is bytearray else value


def _as_array(source: Seq, item: Shape) -> Array:
    """The contents of a cell as an array that can hold items of a shape."""
    if type(source) is Array and item.extends(source.shape.item):
        return Array(source.kind, item, source.address, source.length.refined(), source.capacity)
    return copy_to_array(source.kind, item, source)


def _holding(source: Seq, value: Value) -> Shape:
    return join(item_shape(source), stored_shape(shape_of(value)))


def with_room(array: Array, more: Int) -> Array:
    """The array, moved if need be to where it can take more items."""
    size, needed = array.shape.item.size, add(array.length, more)

    def move() -> Leaves:
        capacity = add(integers.multiply(needed, 2), 8)
        address = memory.allocate(integers.multiply(capacity, size)).ref
        memory.copy_words(address, array.address, integers.multiply(array.length, size))
        return [address, capacity.ref]

    full = integers.less(Int(array.capacity), needed)
    if full.known is None:
        address, capacity = switch(full.ref, [lambda: [array.address, array.capacity], move])
    else:
        address, capacity = move() if full.known else (array.address, array.capacity)
    return Array(array.kind, array.shape.item, address, array.length, capacity)


def appended(source: Seq, value: Value, item: Shape | None = None) -> Array:
    array = with_room(_as_array(source, item or _holding(source, value)), ONE)
    array.write(array.length, value)
    return array.resized(add(array.length, 1))


@primitive(*methods_named(LISTS, "append"), split=1)
def _append(container: Value, value: Value) -> None:
    cell = mutable_cell(container)
    value = _storable(cell, value)
    if is_logged(cell, lambda: value):
        return
    source = cell.get("append")
    unordered = type(source) is Unordered
    source = source.inner if unordered else source
    if type(source) is Items and len(source.items) < MAX_LISTED:
        source = Items(source.kind, (*source.items, value))
    elif type(source) is Packed:
        source = concatenate(source.kind, source, Items(source.kind, (value,)))
    else:
        source = appended(source, value)
    cell.set(Unordered(source) if unordered else source, "append")


@primitive()
def extend_by_sequence(container: Value, more: Value) -> None:
    cell, extra = mutable_cell(container), sequence(more)
    source = cell.get("append")
    if type(source) is Unordered:
        inner = Cell(source.inner)
        extend_by_sequence(inner, more)
        return cell.set(Unordered(builder.state.slots.pop(inner)), "append")
    if type(source) is not Array:
        return cell.set(concatenate(source.kind, source, extra), "append")
    count = length_of(extra)
    array = with_room(_as_array(source, join(source.shape.item, item_shape(extra))), count)
    array.write_all(array.length, extra)
    return cell.set(array.resized(add(array.length, count)), "append")


@primitive(*methods_named(LISTS, "__setitem__"), split=2)
def _set_item(container: Value, index: Value, value: Value) -> None:
    cell = mutable_cell(container)
    if index.kind is slice:
        run(ASSIGN_SLICE, cell, *slice_parts(cell, index), value)
        return
    painted = painted_places(cell)
    access = "write" if painted is None else "paint"
    value, source = _storable(cell, value), sequence(cell.get(access))
    position = checked_index(index, length_of(source))
    if painted is not None:
        builder.unit.guards_set_order = True
        with builder.using(accesses=None):
            _guard_no_overlap(painted, pair(Int(cell.created_at), position), source, value)
    cell.set(_with_item(source, position, value), access)


def _guard_no_overlap(painted: Cell, place: Any, source: Seq, value: Value) -> None:
    """In a loop over a set, the last of two values for one place would depend on the order."""

    def guard_same() -> None:
        guard(indistinguishable(item_at(source, place.items[1]), value))

    when(run(set.__contains__, painted, place), guard_same, lambda: None)
    run(set.add, painted, place)


def _with_item(source: Seq, index: Int, value: Value) -> Seq:
    if isinstance(source, Items) and index.known is not None:
        return Items(
            source.kind, (*source.items[: index.known], value, *source.items[index.known + 1 :])
        )
    if isinstance(source, Items) and _stays_scalarized(source, index, value):
        choices = enumerate(source.items)
        items = (pick(integers.equal(index, i), (item, value)) for i, item in choices)
        return Items(source.kind, tuple(items))
    item, length = _holding(source, value), length_of(source)
    if type(source) is Packed and type(item) is IntShape and item != source.shape.item:
        if builder.unit.keeps_lanes and builder.loop_depth:
            item, fit = source.shape.item, FitCheck()
            value = item.build(iter(item.flatten(value, fit)))
            guard(fit.ok)
        elif index.known is not None and length.low == length.high <= MAX_REPACKED_ITEMS:
            # Wider lanes would take every item out and put it back, and again at the next change.
            apart = tuple(source.item(Int(place)) for place in range(length.high))
            return _with_item(Items(source.kind, apart), index, value)
    fits = item.bits is not None and item.bits * length.high <= MAX_PACKED_BITS
    if (
        fits
        and (isinstance(source, (Items, Packed)) or length.high <= MAX_REPACKED_ITEMS)
        and type(source) is not Array
    ):
        lanes = in_lanes(source, item)
        offset, room = lanes.shape.offset(index), lanes.shape.room
        code = item.encode(iter(item.leaves_of(value))).resized(room)
        word = lanes.word & ~(Word((1 << item.width) - 1, room) << offset) | code << offset
        return packed(source.kind, item, word, length)
    array = _as_array(source, item)
    array.write(index, value)
    return array


def _stays_scalarized(source: Items, index: Int, value: Value) -> bool:
    """Whether to keep the items in registers of their own: if they are few, or are mutable."""
    shapes = map(shape_of, (*source.items, value))
    return len(source.items) <= MAX_SELECTED or any(any(cells_in(shape)) for shape in shapes)


@primitive()
def splice(container: Value, start: Value, stop: Value, new: Value) -> None:
    """`container[start:stop] = new`, for a sequence."""
    cell = mutable_cell(container)
    source = sequence(cell)
    kind, length = source.kind, length_of(source)
    first = clamp(start, length, ZERO)
    last = integers.maximum(first, clamp(stop, length, length))
    head = concatenate(kind, subsequence(source, ZERO, first, kind), sequence(new))
    cell.set(concatenate(kind, head, subsequence(source, last, length, kind)))


@primitive(split=1)
def insert_item(container: Value, position: Value, value: Value) -> None:
    """`container.insert(position, value)`. An array's later items move up in place."""
    cell = mutable_cell(container)
    value, source = _storable(cell, value), sequence(cell)
    if type(source) is not Array:
        splice(cell, position, position, Items(tuple, (value,)))
        return
    array = with_room(_as_array(source, _holding(source, value)), ONE)
    index = clamp(position, array.length, ZERO)
    words = integers.multiply(subtract(array.length, index), array.shape.item.size)
    memory.copy_words(array.place(add(index, 1)), array.place(index), words)
    array.write(index, value)
    cell.set(array.resized(add(array.length, 1)))


@primitive(collections.deque.pop)
def _pop_last(container: Value) -> Value:
    return pop_item(container)  # type: ignore[no-any-return]


@primitive(list.pop, bytearray.pop)
def pop_item(container: Value, index: Value = Int(-1)) -> Value:  # noqa: B008
    cell = mutable_cell(container)
    source = sequence(cell)
    length = length_of(source)
    position = checked_index(index, length)
    item, rest = item_at(source, position), subtract(length, 1).within(0, length.high)
    if type(source) is Array:
        if known(index) == 0:
            capacity = (Word(source.capacity) - 1).low()
            cell.set(Array(source.kind, source.shape.item, source.place(ONE), rest, capacity))
        else:
            cell.set(source.resized(rest) if known(index) == -1 else without(source, position))
    elif known(index) == -1:
        cell.set(subsequence(source, ZERO, rest, source.kind))
    else:
        splice(cell, position, add(position, 1), Items(tuple, ()))
    return item


def without(array: Array, index: Int) -> Array:
    """An array once an item is taken out of it."""
    rest = subtract(array.length, 1).within(0, array.length.high)
    words = integers.multiply(subtract(rest, index), array.shape.item.size)
    memory.copy_words(array.place(index), array.place(add(index, 1)), words)
    return array.resized(rest)


@primitive(*methods_named(LISTS, "reverse"))
def _reverse(container: Value) -> None:
    mutable_cell(container).set(reverse(sequence(container), container.kind))


@primitive(*methods_named(LISTS, "clear"))
def _clear(container: Value) -> None:
    mutable_cell(container).set(Items(container.kind, ()))


@primitive()
def as_sequence(source: Value, kind: Value) -> Value:
    """A copy of a sequence as another kind. A list or deque is a new object."""
    if not issubclass(source.kind, SEQUENCES):
        fail()  # another kind of a mixed value, which the caller has ruled out
    inner = contents(source)
    unordered = type(inner) is Unordered
    result: Value = copied(sequence(inner.inner if unordered else inner), known(kind))
    result = Unordered(result) if unordered else result
    return Cell(result) if known(kind) in LISTS else result


@primitive()
def finish(scratch: Value, kind: Value) -> Value:
    """The items of a list that nothing else refers to, as a kind that cannot change."""
    inner = builder.state.slots.pop(scratch)
    if type(inner) is Unordered:
        return Unordered(as_kind(inner.inner, known(kind)))  # type: ignore[arg-type]
    return as_kind(inner, known(kind))


@primitive()
def unordered(container: Value) -> Value:
    """A tuple or a scratch dict, now known to be in an order that came from a set."""
    if type(container) is not Cell:
        return Unordered(container)
    container.set(Unordered(container.get()))
    return container


@primitive()
def clear_unordered(container: Value) -> Value:
    """Whether a list's order came from a set. That is forgotten, as it is about to be sorted."""
    cell = mutable_cell(container)
    inner = cell.get()
    cell.set(inner.inner if type(inner) is Unordered else inner)
    return wrap(type(inner) is Unordered)
