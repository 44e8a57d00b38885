"""Reading strings, tuples and lists, held as items, in lanes or in memory."""

import collections
from collections.abc import Sequence
from typing import Any, TypeAlias

from fewest.compiler.backend.builder import builder, repeat, switch
from fewest.compiler.errors import Unsupported, depends_on_set_order
from fewest.compiler.operations.arithmetic import as_index
from fewest.compiler.operations.constant_folding import fresh
from fewest.compiler.operations.dispatch import (
    PreludeHook,
    by_kind,
    is_mixed,
    methods_named,
    primitive,
    run,
)
from fewest.compiler.operations.state_parts import note_item
from fewest.compiler.shapes.arrays import (
    Array,
    KnownEntries,
    Unordered,
    copy_to_array,
    length_of,
    new_array,
)
from fewest.compiler.shapes.base import Collection, Shape, memoised
from fewest.compiler.shapes.captured import CapturedContainer, Column, ColumnSlice, as_column
from fewest.compiler.shapes.joins import (
    MAX_INLINE_ITEMS,
    MAX_PACKED_BITS,
    item_and_lengths,
    join,
    join_all,
    sequence_shape,
    shape_of,
)
from fewest.compiler.shapes.packed import Packed, PackedShape
from fewest.compiler.shapes.symbols import spelling
from fewest.compiler.values import integers, objects, swar
from fewest.compiler.values.abstract import (
    UNKNOWN,
    ZERO,
    Cell,
    Const,
    Int,
    Items,
    Record,
    Symbol,
    Value,
    contents,
    known,
    refine,
    wrap,
)
from fewest.compiler.values.guards import fail, guard
from fewest.compiler.values.integers import add, subtract
from fewest.compiler.values.objects import LISTS
from fewest.compiler.values.words import Word, low_mask

Seq: TypeAlias = Items | Collection
SEQUENCES = (str, tuple, bytes, *LISTS)
_HASHED = (*objects.SETS, dict)
MAX_SCALARIZED_ITEMS = 1024
MAX_SLICED_ITEMS = 8
"""A longer constant is sliced as a table, and not item by item."""
STRIDED_SLICE = PreludeHook("a slice with a step")


def sequence(value: Value) -> Seq:
    """A sequence in one of the forms that have items."""
    value = refine(contents(value))
    if isinstance(value, (Items, Collection, CapturedContainer)):
        return value  # type: ignore[return-value]
    if type(value) is Const:
        if len(value.value) > MAX_INLINE_ITEMS:
            return as_column(value.value)
        return Items(value.kind, tuple(map(wrap, value.value)))
    if type(value) is Symbol:
        options = value.options
        if value.kind is not str and issubclass(value.kind, str):
            return sequence(Symbol(value.index, tuple(map(str.__str__, options))))
        if value.kind is collections.deque:
            column = memoised(options, "column", lambda: Column(list(map(list, options))))
            return as_kind(sequence(column.load(value.index)), collections.deque)
        if value.kind is not str:
            if not objects.is_sequence(value.kind) and not issubclass(value.kind, _HASHED):
                raise Unsupported(
                    f"a {value.kind.__name__} used as a sequence",
                    "make it a list before the search",
                )
            column = memoised(options, "column", lambda: Column(options))
            return sequence(column.load(value.index))
        if set(map(len, options)) == {1}:
            return Items(str, (value,))
        return spelling(options).convert(value)  # type: ignore[no-any-return]
    if type(value) is Unordered:
        raise depends_on_set_order()
    raise Unsupported(
        f"a {value.kind.__name__} used as a sequence", "make it a list before the search"
    )


def base_kind(kind: type) -> type:
    """What slicing or adding sequences of a kind gives."""
    return tuple if issubclass(kind, tuple) else str if issubclass(kind, str) else kind


def item_shape(source: Seq) -> Shape:
    return item_and_lengths(shape_of(source))[0]


def as_kind(source: Seq, kind: type) -> Seq:
    """The same items as another kind of sequence. An array's memory is shared."""
    if isinstance(source, Items):
        return Items(kind, source.items)
    if type(source) is Packed:
        return packed(kind, source.shape.item, source.word, source.length)
    if type(source) is ColumnSlice:
        return ColumnSlice(kind, source.shape.column, source.start.ref, source.length)
    assert isinstance(source, Array)
    return source.resized(source.length, kind)


def copied(source: Seq, kind: type) -> Seq:
    """The same items, safe from later changes to either sequence."""
    if type(source) is Array and (kind in LISTS or source.kind in LISTS):
        return copy_to_array(kind, source.shape.item, source)
    return as_kind(source, kind)


def packed(kind: type, item: Shape, word: Word, length: Int) -> Packed:
    length = length.refined()
    return Packed(PackedShape(kind, item, max(0, length.low), length.high), word, length)


def in_lanes(source: Seq, item: Shape) -> Packed:
    length = length_of(source)
    return PackedShape(source.kind, item, length.low, length.high).convert(source)  # type: ignore[no-any-return]


def movable(source: Seq) -> Collection:
    """A sequence in a form whose items can be moved by amounts known only at run time."""
    if not isinstance(source, Items):
        return source
    count = len(source.items)
    return sequence_shape(source.kind, item_shape(source), count, count).convert(source)  # type: ignore[no-any-return]


def items_of(source: Seq) -> tuple[Value, ...] | None:
    """Each item, if their number is known and modest."""
    if isinstance(source, Items):
        return source.items
    count = source.length.refined().known
    if count is None or count > MAX_SCALARIZED_ITEMS:
        return None
    return tuple(source.item(Int(index)) for index in range(count))


def pick(index: Int, values: Sequence[Value]) -> Value:
    """`values[index]` for an index that is in range."""
    index = index.refined().within(0, len(values) - 1)
    if index.known is not None:
        return values[index.known]
    values = values[index.low : index.high + 1]
    index = subtract(index, index.low)
    shape = join_all(map(shape_of, values))
    if any(type(value) is not Cell for value in values) and shape.bits is None:
        cases = [lambda value=value: shape.leaves_of(value) for value in values]
        return shape.build(iter(switch(index.ref, cases)))
    if len(values) > 4 and shape.bits is not None and shape.bits * len(values) <= 128:
        return in_lanes(Items(tuple, tuple(values)), shape).item(index)
    leaves = shape.leaves_of(values[0])
    for position, value in enumerate(values[1:], 1):
        chosen = integers.equal(index, position)
        pairs = zip(shape.leaves_of(value), leaves, strict=True)
        leaves = [
            new if new == old else Word(new).select(chosen, Word(old)).low() for new, old in pairs
        ]
    return shape.build(iter(leaves))


def item_at(source: Seq, index: Int) -> Value:
    item = pick(index, source.items) if isinstance(source, Items) else source.item(index.refined())
    return note_item(item, source)


def checked_index(index: Value, length: Int) -> Int:
    """An index as Python reads it, from the end if negative."""
    position = as_index(index).refined()
    if builder.kernel_mode and position.known is None:
        return position.within(0, length.high - 1)
    if position.low < 0:
        guard(integers.at_most(subtract(0, length), position), IndexError)
        position = position.refined()
        wrapped = add(position.within(position.low, -1), length)
        position = integers.choose(integers.less(position, 0), wrapped, position)
    guard(integers.less(position, length), IndexError)
    return position.refined().within(0, length.high - 1)


@primitive(*methods_named((*SEQUENCES, *objects.SETS, dict), "__len__"))
def size(value: Value) -> Int:
    inner = refine(contents(value))
    inner = inner.inner if type(inner) is Unordered else inner
    if type(inner) is Symbol:
        inner = sequence(inner)
    if type(inner) is KnownEntries:
        return Int(len(inner.keys))
    if type(inner) is CapturedContainer:
        inner = inner.keys()
    if type(inner) is Const:
        objects.note_inspection(inner.value)
        return Int(len(inner.value))
    return length_of(sequence(inner))


@primitive(*methods_named(SEQUENCES, "__getitem__"))
def _get_item(container: Value, index: Value) -> Value:
    if index.kind is slice:
        return fresh(_slice(container, index))
    if type(container) is Const and known(index) is UNKNOWN and len(container.value) > 1:
        source: Seq = as_column(container.value)
    else:
        source = sequence(container)
    return item_at(source, checked_index(index, length_of(source)))


def slice_parts(container: Value, index: Value) -> list[Value]:
    """The start, stop and step, each an integer or None."""
    if issubclass(container.kind, collections.deque):
        fail(TypeError)
    if type(index) is Record:
        parts = list(index.parts.values())
    else:
        parts = [run(getattr, index, Const(name)) for name in ("start", "stop", "step")]
    return [by_kind(part, lambda it: it if known(it) is None else as_index(it)) for part in parts]


def clamp(bound: Value, length: Int, default: Int) -> Int:
    """One end of a slice that runs forwards."""
    if is_mixed(refine(bound)):
        return as_index(by_kind(bound, lambda each: clamp(each, length, default)))
    if known(bound) is None:
        return default
    position = as_index(bound).refined()
    if position.low < 0:
        from_end = integers.maximum(add(position.within(position.low, -1), length), 0)
        position = integers.choose(integers.less(position, 0), from_end, position)
    return integers.minimum(position, length).within(0, length.high)


def _slice(container: Value, index: Value) -> Value:
    start, stop, step = slice_parts(container, index)
    large = type(container) is Const and len(container.value) > MAX_SLICED_ITEMS
    source = as_column(known(container)) if large else sequence(container)
    kind, length = base_kind(source.kind), length_of(source)
    if isinstance(source, Items) and (fixed := known(index)) is not UNKNOWN and fixed.step != 0:
        return Items(kind, source.items[fixed])
    if known(step) == -1 and known(start) is known(stop) is None:
        return reverse(source, kind)
    if known(step) not in (None, 1):
        if length.known is not None and (fixed := known(index)) is not UNKNOWN and fixed.step != 0:
            indices = range(length.known)[fixed]
            return Items(kind, tuple(item_at(source, Int(i)) for i in indices))
        return contents(run(STRIDED_SLICE, container, start, stop, step, Const(kind)))  # type: ignore[no-any-return]
    return subsequence(source, clamp(start, length, ZERO), clamp(stop, length, length), kind)


def subsequence(source: Seq, start: Int, stop: Int, kind: type) -> Seq:
    """`source[start:stop]`, for bounds from zero to the length."""
    if isinstance(source, Items) and start.known is not None and stop.known is not None:
        return Items(kind, source.items[start.known : stop.known])
    source = movable(source)
    count = subtract(stop, start)
    to_end = stop.ref == source.length.ref
    count = count.within(0, count.high) if to_end else integers.maximum(count, 0)
    if type(source) is Packed:
        shape = source.shape
        word = source.word >> shape.offset(start)
        word = word if to_end else word & low_mask(shape.offset(count), shape.room)
        return packed(kind, shape.item, word, count)
    if type(source) is ColumnSlice:
        return ColumnSlice(kind, source.shape.column, add(source.start, start).ref, count)
    assert isinstance(source, Array)
    return copied(Array(source.kind, source.shape.item, source.place(start), count, 0), kind)


def reverse(source: Seq, kind: type) -> Seq:
    if isinstance(source, Items):
        return Items(kind, source.items[::-1])
    length = source.length.refined()
    if type(source) is Packed:
        shape = source.shape
        word = swar.reverse(source.word, shape.lane, length.high)
        unused = shape.offset(subtract(length.high, length))
        return packed(kind, shape.item, word >> unused, length)
    array = new_array(kind, source.shape.item, length)

    def step(index: Int, item: Value, words: Any) -> Any:
        array.write(subtract(subtract(length, 1), index), item)
        return words

    source.fold(step)
    return array


def concatenate(kind: type, left: Seq, right: Seq) -> Seq:
    if isinstance(left, Items) and isinstance(right, Items):
        return Items(kind, left.items + right.items)
    first, second = length_of(left), length_of(right)
    if first.high == 0 or second.high == 0:
        return copied(right if first.high == 0 else left, kind)
    item, length = join(item_shape(left), item_shape(right)), add(first, second)
    if item.bits is not None and max(1, item.bits) * length.high <= MAX_PACKED_BITS:
        room = item.bits * length.high
        head, tail = in_lanes(left, item), in_lanes(right, item)
        word = head.word.resized(room) | tail.word.resized(room) << head.shape.offset(first)
        return packed(kind, item, word, length)
    array = new_array(kind, item, length)
    array.write_all(ZERO, left)
    array.write_all(first, right)
    return array


@primitive(*methods_named(SEQUENCES, "__add__"))
def _add(left: Value, right: Value) -> Value:
    kind = base_kind(left.kind)
    if not issubclass(right.kind, (bytes, bytearray) if kind in (bytes, bytearray) else kind):
        return Const(NotImplemented)
    return fresh(concatenate(kind, sequence(left), sequence(right)))


@primitive(*methods_named(SEQUENCES, "__mul__", "__rmul__"))
def _repeat(container: Value, times: Value) -> Value:
    if not issubclass(times.kind, int):
        return Const(NotImplemented)
    source, count = sequence(container), integers.maximum(as_index(times), 0)
    kind, items = base_kind(source.kind), items_of(source)
    if (
        items is not None
        and count.known is not None
        and len(items) * count.known <= MAX_INLINE_ITEMS
    ):
        return fresh(Items(kind, items * count.known))
    guard(integers.at_most(count, 1 << 24))
    length, count = length_of(source), count.refined()
    array = new_array(kind, item_shape(source), integers.multiply(length, count))

    def step(index: str, words: Any) -> Any:
        array.write_all(integers.multiply(Int(index, 0, count.high), length), source)
        return words

    repeat(count.ref, step)
    return fresh(array)


@primitive()
def of_length(container: Value, length: Value) -> Value:
    """The same string, with a length whose range is tighter than the one inferred."""
    source = sequence(container)
    if type(source) is Packed:
        return packed(source.kind, source.shape.item, source.word, as_index(length))
    return source
