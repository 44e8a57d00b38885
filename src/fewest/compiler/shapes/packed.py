"""Short sequences and sets, held in one wide register."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from fewest.compiler.backend.builder import repeat
from fewest.compiler.backend.ir import Operand
from fewest.compiler.shapes.arrays import as_collection
from fewest.compiler.shapes.base import Collection, DoesNotFit, Field, FitCheck, Leaves, Shape
from fewest.compiler.values import allow_list, integers
from fewest.compiler.values.abstract import Int, Items, Value, sequence_of
from fewest.compiler.values.guards import both, either
from fewest.compiler.values.words import Word, low_mask, words_for

MAX_UNROLLED_LANES = 32
MAX_BITSET = 1024


class Packed(Collection):
    """A sequence whose items' codes lie in lanes, first item lowest. Unused lanes are zero."""

    __slots__ = ("word",)
    shape: "PackedShape"

    def __init__(self, shape: "PackedShape", word: Word, length: Int) -> None:
        self.shape, self.kind = shape, shape.kind
        self.word = word.resized(shape.room)
        self.length = length

    def leaves(self) -> Leaves:
        return [*self.word.parts(), self.length.ref]

    def item(self, index: Int) -> Value:
        shape = self.shape
        return shape.item.value_of(self.word.field(shape.offset(index), shape.lane))


class PackedShape(Shape):
    """Sequences of `low` to `high` items. The code is the lanes, and above them the length."""

    def __init__(self, kind: type, item: Shape, low: int, high: int) -> None:
        self.key = self.kind, self.item, self.low, self.high = kind, item, low, high
        self.parts = (item,)
        self.lane = item.width
        self.room = self._room()
        self.size = words_for(self.room) + 1
        self.bits = self.room + (high - low).bit_length()

    def _room(self) -> int:
        return self.lane * self.high

    def with_parts(self, parts: Sequence[Shape]) -> Shape:
        return type(self)(self.kind, parts[0], self.low, self.high)

    def offset(self, index: Int) -> Int:
        """Where a lane starts."""
        return integers.multiply(index.refined().within(0, max(self.high, 1)), self.lane)

    def same_lanes(self, other: Shape) -> bool:
        if type(other) is not type(self) or not isinstance(other, PackedShape):
            return False
        return other.high == 0 or (other.lane == self.lane and self.item.shares_codes(other.item))

    def extends(self, other: Shape) -> bool:
        if not isinstance(other, PackedShape) or (other.kind, other.size) != (self.kind, self.size):
            return False
        return self.same_lanes(other) and self.low <= other.low and other.high <= self.high

    def fields(self, offset: int = 0) -> Iterator[Field]:
        for index in range(self.high):
            yield from self.item.fields(offset + index * self.lane)
        if self.high > self.low:
            yield Field(offset + self.room, self.width - self.room, self.high - self.low + 1)

    def _flatten(self, value: Value, fit: FitCheck) -> Leaves:
        if not self.accepts(value.kind, fit.strict):
            return self.mismatch(fit)
        value = as_collection(value)
        if not isinstance(value, (Items, Collection)):
            return self.undecided(fit, value)
        length = Int(len(value.items)) if isinstance(value, Items) else value.length.refined()
        allowed = integers.between(self.low, length, self.high)
        if allowed.known == 0:
            return self.mismatch(fit)
        fit.need(allowed)
        if isinstance(value, Packed) and self.same_lanes(value.shape):
            word = value.word
        elif isinstance(value, Items):
            word = Word(0, self.room)
            for index, item in enumerate(value.items):
                word = self.adding(word, Int(index), self.item.code_of(item, fit))
        else:
            word = self._gather(value, fit)
        return [*word.resized(self.room).parts(), length.ref]

    def _gather(self, value: Collection, fit: FitCheck) -> Word:
        length = value.length.refined()
        lanes = min(length.high, self.high)
        safe = length.known is not None or isinstance(value, Packed)
        if safe and lanes <= MAX_UNROLLED_LANES and type(self) is PackedShape:
            word = Word(0, self.room)
            for index in map(Int, range(lanes)):
                own = FitCheck(fit.strict)
                word = self.adding(word, index, self.item.code_of(value.item(index), own))
                fit.need(either(own.ok, integers.at_most(length, index)))
            return word if length.low >= lanes else word & low_mask(self.offset(length), self.room)

        def step(index: Int, item: Value, words: Leaves) -> Leaves:
            own = FitCheck(fit.strict)
            word = self.adding(Word.from_parts(words[:-1]), index, self.item.code_of(item, own))
            return [*word.parts(), both(Int(words[-1], 0, 1, bool), own.ok).ref]

        return Word.from_parts(fit.outside(value.fold(step, *Word(0, self.room).parts(), 1)))

    def adding(self, word: Word, count: Int, code: Word) -> Word:
        """The word of `count` items with one more."""
        return word | code.resized(self.room) << integers.multiply(count, self.lane)

    def build(self, leaves: Iterator[Operand]) -> Value:
        word = Word.from_parts([next(leaves) for _ in range(self.size - 1)])
        return Packed(self, word, Int(next(leaves), self.low, self.high))

    def encode(self, leaves: Iterator[Operand]) -> Word:
        word = Word.from_parts([next(leaves) for _ in range(self.size - 1)]).resized(self.width)
        length = next(leaves)
        if self.width == self.room:
            return word
        return word | (Word(length) - self.low).resized(self.width) << self.room

    def decode(self, code: Word) -> Leaves:
        if self.low == self.high:
            return [*code.resized(self.room).parts(), self.low]
        length = (code >> self.room).resized(64) + self.low
        return [*code.field(0, self.room).parts(), length.low()]

    def _codes(self, thing: Any, strict: bool) -> list[int]:
        if type(thing) is not self.kind and not self.accepts(type(thing), strict):
            raise DoesNotFit
        if not self.low <= len(thing) <= self.high:
            raise DoesNotFit
        if strict and self.kind.__dictoffset__ and allow_list.has_hidden_attributes(thing):
            raise DoesNotFit
        return [self.item.pack(item, strict) for item in thing]

    def pack(self, thing: Any, strict: bool = True) -> int:
        return self.from_codes(self._codes(thing, strict))

    def from_codes(self, codes: list[int]) -> int:
        word, lane = 0, self.lane
        for code in reversed(codes):
            word = word << lane | code
        return word | len(codes) - self.low << self.room

    def pack_all(self, things: Sequence[Any]) -> list[int]:
        if self.low != self.high or type(self) is not PackedShape:
            return super().pack_all(things)
        words = [0] * len(things)
        for index in range(self.high):
            column, offset = self.item.pack_all([row[index] for row in things]), index * self.lane
            words = [word | code << offset for word, code in zip(words, column, strict=True)]
        return words

    def unpack(self, code: int) -> Any:
        lane, mask, unpack = self.lane, (1 << self.lane) - 1, self.item.unpack
        indices = range((code >> self.room) + self.low)
        return sequence_of(self.kind, [unpack(code >> index * lane & mask) for index in indices])


class SortedShape(PackedShape):
    """Sets of a few items from many: their codes in rising order."""

    def adding(self, word: Word, count: Int, code: Word) -> Word:
        place = Int(0)
        for index in range(min(self.high - 1, count.high)):
            smaller = word.field(index * self.lane, self.lane).below(code)
            place = integers.add(place, both(smaller, integers.less(index, count)))
        before = low_mask(self.offset(place), self.room)
        return super().adding(word & before | (word & ~before) << self.lane, place, code)

    def pack(self, thing: Any, strict: bool = True) -> int:
        return self.from_codes(sorted(self._codes(thing, strict)))


class BitSet(Packed):
    """A set with a bit for each possible item."""

    __slots__ = ()

    def item(self, index: Int) -> Value:
        def drop_lowest(_: str, words: Leaves) -> Leaves:
            word = Word.from_parts(words)
            return (word & word - 1).parts()

        return self.lowest(Word.from_parts(repeat(index.ref, drop_lowest, *self.word.parts())))

    def lowest(self, word: Word) -> Value:
        return self.shape.item.value_of(Word(word.trailing_zeros().ref))

    def fold(self, step: Callable[[Int, Value, Leaves], Leaves], *initial: Operand) -> Leaves:
        size = self.shape.size - 1

        def visit(index: str, words: Leaves) -> Leaves:
            word = Word.from_parts(words[:size])
            rest = step(Int(index, 0, self.shape.high), self.lowest(word), words[size:])
            return [*(word & word - 1).parts(), *rest]

        return repeat(self.length.ref, visit, *self.word.parts(), *initial)[size:]


class BitSetShape(PackedShape):
    """Any sets of items from a few."""

    def __init__(self, kind: type, item: Shape, low: int = 0, high: int = 0) -> None:
        super().__init__(kind, item, 0, item.count)
        self.bits = self.room

    def _room(self) -> int:
        return self.high

    def same_lanes(self, other: Shape) -> bool:
        return type(other) is BitSetShape and self.item.shares_codes(other.item)

    def _gather(self, value: Collection, fit: FitCheck) -> Word:
        if type(value) is BitSet and value.shape.item.shares_codes(self.item):
            fit.need((value.word & ~self._valid_bits()).equals(0))
            return value.word
        return super()._gather(value, fit)

    def _valid_bits(self) -> int:
        """A bit for each item. Where a field has spare codes, some bits stand for none."""
        codes = list(range(self.room))
        for offset, width, count, _ in self.item.fields():
            codes = [code for code in codes if code >> offset & (1 << width) - 1 < count]
        return sum(1 << code for code in codes)

    def fields(self, offset: int = 0) -> Iterator[Field]:
        return (Field(offset + index, 1, 2) for index in range(self.room))

    def adding(self, word: Word, count: Int, code: Word) -> Word:
        most = (1 << self.lane) - 1  # the code of an item that does not fit may be any number
        return word | Word(1, self.room) << Int((code & most).low(), 0, most)

    def build(self, leaves: Iterator[Operand]) -> Value:
        word = Word.from_parts([next(leaves) for _ in range(self.size - 1)])
        return BitSet(self, word, Int(next(leaves), 0, self.high))

    def decode(self, code: Word) -> Leaves:
        word = code.resized(self.room)
        return [
            *word.parts(),
            word.ref.bit_count() if isinstance(word.ref, int) else word.popcount().ref,
        ]

    def pack(self, thing: Any, strict: bool = True) -> int:
        return sum(1 << code for code in self._codes(thing, strict))

    def unpack(self, code: int) -> Any:
        return self.kind(self.item.unpack(bit) for bit in range(self.room) if code >> bit & 1)


def set_shape(kind: type, item: Shape, low: int, high: int) -> PackedShape:
    """The smaller of the two shapes of sets, favouring bits since they have no limit of size."""
    if item.count <= min(MAX_BITSET, max(32, 2 * high * item.width)):
        return BitSetShape(kind, item)
    return SortedShape(kind, item, low, high)
