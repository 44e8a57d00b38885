"""Sequences, sets and dicts that are too long for registers, held in the arena."""

from collections.abc import Callable, Iterator, Sequence

from fewest.compiler.backend.builder import load_word, store_word, switch
from fewest.compiler.backend.ir import Operand
from fewest.compiler.errors import depends_on_set_order
from fewest.compiler.shapes.base import Collection, FitCheck, Leaves, Shape
from fewest.compiler.values import integers, memory
from fewest.compiler.values.abstract import Const, Int, Items, Value, pair, wrap
from fewest.compiler.values.objects import LISTS, SETS
from fewest.compiler.values.words import Word

MAX_ITEMS = 1 << 31
SPARE_ITEMS = 40


class Array(Collection):
    """Items' leaves at an address. It is changed in place only by the one cell that holds it."""

    __slots__ = ("address", "capacity")
    shape: "ArrayShape"

    def __init__(self, kind: type, item: Shape, address: Operand, length: Int, capacity: Operand):
        self.length = length.within(0, MAX_ITEMS)
        self.shape, self.kind = ArrayShape(kind, item, self.length.low, self.length.high), kind
        self.address = address
        self.capacity = capacity

    def leaves(self) -> Leaves:
        return [self.address, self.length.ref, self.capacity]

    def place(self, index: Int) -> Operand:
        """The address of an item."""
        return (Word(index.ref) * (8 * self.shape.item.size) + Word(self.address)).low()

    def item(self, index: Int) -> Value:
        place, shape = self.place(index), self.shape.item
        return shape.build(load_word(place, leaf) for leaf in range(shape.size))

    def write(self, index: Int, value: Value) -> None:
        leaves, place = self.shape.item.leaves_of(value), self.place(index)
        for offset, leaf in enumerate(leaves):
            store_word(place, offset, leaf)

    def write_all(self, start: Int, source: Items | Collection) -> None:
        if isinstance(source, Items):
            for index, item in enumerate(source.items):
                self.write(integers.add(start, index), item)
        elif type(source) is Array and self.shape.item.extends(source.shape.item):
            words = integers.multiply(source.length, self.shape.item.size)
            memory.copy_words(self.place(start), source.address, words)
        else:

            def step(index: Int, item: Value, words: Leaves) -> Leaves:
                self.write(integers.add(start, index), item)
                return words

            source.fold(step)

    def resized(self, length: Int, kind: type | None = None) -> "Array":
        return Array(kind or self.kind, self.shape.item, self.address, length, self.capacity)


def length_of(value: Items | Collection) -> Int:
    return Int(len(value.items)) if isinstance(value, Items) else value.length.refined()


def new_array(kind: type, item: Shape, length: Int) -> Array:
    """An array whose items have yet to be written."""
    capacity = integers.add(length, SPARE_ITEMS if kind in LISTS else 0)
    address = memory.allocate(integers.multiply(capacity, item.size))
    return Array(kind, item, address.ref, length, capacity.ref)


def copy_to_array(kind: type, item: Shape, source: Items | Collection) -> Array:
    array = new_array(kind, item, length_of(source))
    array.write_all(Int(0), source)
    return array


def _if_present(source: Value, shape: Shape, copy: Callable[[], Leaves]) -> Leaves:
    """The leaves of a copy. A merge also converts an object that only other paths have made.

    That has zeros for leaves, whatever length its shape promises, and must not be read.
    """
    array = source.entries if type(source) is HashContainer else source
    if type(array) is not Array:
        return copy()
    return switch(array.address, [lambda: [0] * shape.size, copy])


class ArrayShape(Shape):
    """Arrays of `low` to `high` items."""

    size = 3

    def __init__(self, kind: type, item: Shape, low: int, high: int) -> None:
        self.key = self.kind, self.item, self.low, self.high = kind, item, low, high
        self.parts = (item,)

    def with_parts(self, parts: Sequence[Shape]) -> Shape:
        return ArrayShape(self.kind, parts[0], self.low, self.high)

    def extends(self, other: Shape) -> bool:
        if type(other) is not ArrayShape or other.kind is not self.kind:
            return False
        return self._holds(other) and self.low <= other.low and other.high <= self.high

    def _holds(self, other: "ArrayShape") -> bool:
        return self.item.extends(other.item)

    def _flatten(self, value: Value, fit: FitCheck) -> Leaves:
        if not self.accepts(value.kind, fit.strict):
            return self.mismatch(fit)
        if not isinstance(value := as_collection(value), (Items, Collection)):
            return self.undecided(fit, value)
        fit.need(integers.between(self.low, length_of(value), self.high))
        if type(value) is Array and self._holds(value.shape):
            return value.leaves()
        return _if_present(value, self, lambda: copy_to_array(self.kind, self.item, value).leaves())

    def build(self, leaves: Iterator[Operand]) -> Value:
        address, length = next(leaves), Int(next(leaves), self.low, self.high)
        return Array(self.kind, self.item, address, length, next(leaves))


class KnownEntries(Value):
    """The contents of a dict whose keys are known and differ, or such a set: no values then."""

    __slots__ = ("keys", "kind", "values")

    def __init__(self, kind: type, keys: tuple[Value, ...], values: tuple[Value, ...]) -> None:
        self.kind, self.keys, self.values = kind, keys, values

    def entries(self) -> Items:
        if issubclass(self.kind, dict):
            return Items(tuple, tuple(map(pair, self.keys, self.values)))
        return Items(tuple, self.keys)


INDEX_WORDS = 3


def new_index() -> Operand:
    """An empty `hash_tables.Index`. It indexes new entries lazily, when it is searched."""
    address = memory.allocate(INDEX_WORDS).ref
    clear_index(address)
    return address


def clear_index(address: Operand) -> None:
    for word in range(INDEX_WORDS):
        store_word(address, word, 0)


class HashContainer(Collection):
    """A set's items, or a dict's (key, value) pairs, in the order of their arrival."""

    __slots__ = ("entries", "index")
    shape: "HashContainerShape"

    def __init__(self, kind: type, entries: Array, index: Operand) -> None:
        self.shape, self.kind = HashContainerShape(kind, entries.shape), kind
        self.entries, self.index, self.length = entries, index, entries.length

    def leaves(self) -> Leaves:
        return [*self.entries.leaves(), self.index]

    def item(self, index: Int) -> Value:
        return self.entries.item(index)


class HashContainerShape(Shape):
    size = 4

    def __init__(self, kind: type, entries: ArrayShape) -> None:
        self.key = self.kind, self.entries = kind, entries
        self.item, self.low, self.high = entries.item, entries.low, entries.high
        self.parts = (entries.item,)

    @classmethod
    def of(cls, kind: type, item: Shape, low: int, high: int) -> "HashContainerShape":
        return cls(kind, ArrayShape(list, item, low, high))

    def with_parts(self, parts: Sequence[Shape]) -> Shape:
        return self.of(self.kind, parts[0], self.low, self.high)

    def extends(self, other: Shape) -> bool:
        is_alike = type(other) is HashContainerShape and other.kind is self.kind
        return is_alike and self.entries.extends(other.entries)  # type: ignore[attr-defined]

    def _flatten(self, value: Value, fit: FitCheck) -> Leaves:
        if not self.accepts(value.kind, fit.strict):
            return self.mismatch(fit)
        if not isinstance(value := as_collection(value), (Items, Collection)):
            return self.undecided(fit, value)
        fit.need(integers.between(self.low, length_of(value), self.high))
        if type(value) is HashContainer and self.item.extends(value.shape.item):
            return value.leaves()
        return _if_present(
            value, self, lambda: [*copy_to_array(list, self.item, value).leaves(), new_index()]
        )

    def build(self, leaves: Iterator[Operand]) -> Value:
        return HashContainer(self.kind, self.entries.build(leaves), next(leaves))  # type: ignore[arg-type]


class Unordered(Value):
    """A list, tuple or dict that was filled in a set's order, which compiled code does not share.

    Only what does not depend on the order may look inside.
    """

    __slots__ = ("inner", "kind")

    def __init__(self, inner: Value) -> None:
        self.inner: Value = inner.inner if type(inner) is Unordered else inner
        self.kind = inner.kind


class UnorderedShape(Shape):
    def __init__(self, inner: Shape) -> None:
        self.key = self.parts = (inner,)
        self.kind, self.size = inner.kind, inner.size

    def with_parts(self, parts: Sequence[Shape]) -> Shape:
        return UnorderedShape(parts[0])

    def _flatten(self, value: Value, fit: FitCheck) -> Leaves:
        return self.parts[0].flatten(value.inner if type(value) is Unordered else value, fit)

    def build(self, leaves: Iterator[Operand]) -> Value:
        return Unordered(self.parts[0].build(leaves))


def as_collection(value: Value) -> Value:
    """A set or dict as its entries, for copying them in any order."""
    if type(value) is Unordered:
        raise depends_on_set_order()
    if type(value) is Const and value.kind in SETS:
        return Items(tuple, tuple(map(wrap, value.value)))
    return value.entries() if callable(getattr(value, "entries", None)) else value  # type: ignore[attr-defined]
