"""Turn the shape of some examples into a guess that will last.

Every widening costs a compilation, and every spare bit may cost memory. So a range that was still
growing among the examples gets much more room, and one that had settled gets only what is free.
"""

import contextlib
import operator
import string
from collections.abc import Sequence

from fewest.compiler.errors import MixedTypes, Unsupported
from fewest.compiler.shapes.arrays import ArrayShape
from fewest.compiler.shapes.base import Shape
from fewest.compiler.shapes.inference import MAX_MEMBER_WORDS
from fewest.compiler.shapes.joins import check_distinct, item_and_lengths
from fewest.compiler.shapes.packed import BitSetShape, PackedShape, set_shape
from fewest.compiler.shapes.records import RecordShape, UnionShape
from fewest.compiler.shapes.scalars import IntShape, WideShape, integer_shape
from fewest.compiler.shapes.symbols import SymbolShape, spelling
from fewest.compiler.values import objects, wide
from fewest.compiler.values.abstract import INT64_MAX, INT64_MIN, MAX_EXACT_FLOAT
from fewest.compiler.values.words import words_for

MAX_STATE_BITS = 8192
MAX_EXACT_COUNT = 32
MIN_LINKED_OBJECTS = 64


def with_headroom(shape: Shape, earlier: Shape, widening: bool) -> Shape:
    """`shape` with room to grow wherever it has outgrown `earlier`."""
    shape = _with_linked_objects(shape)
    guesses = [_Headroom(bits, widening).apply(shape, earlier, False) for bits in (4, 2, 0)]
    least_words = words_for(guesses[1 if widening else 2].width)
    best = next(guess for guess in guesses if words_for(guess.width) <= least_words)
    if best.width > MAX_STATE_BITS:
        raise Unsupported(
            f"states of more than {MAX_STATE_BITS // 8} bytes each",
            "leave out of the state what never changes",
        )
    return best


def _with_linked_objects(shape: Shape) -> Shape:
    """Where a place has held many nodes of a graph, add those that their attributes lead to."""
    if type(shape) is not SymbolShape:
        parts = list(map(_with_linked_objects, shape.parts))
        is_same = all(map(operator.is_, parts, shape.parts)) or type(shape) is BitSetShape
        return shape if is_same else shape.with_parts(parts)
    kinds = set(filter(objects.is_user_class, shape.kinds))
    if shape.count < MIN_LINKED_OBJECTS or not kinds:
        return shape
    options, met = list(shape.options), set(map(id, shape.options))
    level = [each for each in options if type(each) in kinds]
    while level:
        held = [part for each in level for part in objects.attributes(each).values()]
        held += (inner := list(objects.contents_of(held)))
        held += objects.contents_of(inner)  # as in a list of (node, weight) pairs
        level = [*{id(it): it for it in held if type(it) in kinds and id(it) not in met}.values()]
        met.update(map(id, level))
        options += level
    return SymbolShape(options) if len(options) > shape.count else shape


def require_distinct(shape: Shape, may_mix: bool) -> None:
    """Refuse a shape in which equal values could have different codes."""
    for part in shape.parts:
        require_distinct(part, may_mix and shape.kind not in objects.SETS)
    if type(shape) in (SymbolShape, UnionShape):
        with contextlib.suppress(*[MixedTypes] * may_mix):
            check_distinct(shape)


class _Headroom:
    def __init__(self, spare_bits: int, widening: bool) -> None:
        self.spare_bits, self.widening = spare_bits, widening

    def apply(self, shape: Shape, earlier: Shape | None, repeated: bool) -> Shape:
        """A `repeated` shape is that of a collection's items, where each spare bit counts often."""
        earlier = _counterpart(shape, earlier)
        if type(shape) is IntShape:
            return self._integers(shape, earlier, repeated)
        if type(shape) is WideShape:
            return self._wide_integers(shape, earlier)
        if type(shape) is SymbolShape:
            return self._symbols(shape, earlier, repeated)
        if isinstance(shape, (PackedShape, ArrayShape)):
            return self._collection(shape, earlier)
        if type(shape) is UnionShape:
            return UnionShape([self.apply(part, earlier, repeated) for part in shape.parts])
        alike = earlier is not None and len(earlier.parts) == len(shape.parts)
        before: Sequence[Shape | None] = (
            earlier.parts if earlier and alike else [None] * len(shape.parts)
        )
        many = repeated or len(shape.parts) > 8
        return shape.with_parts(
            [self.apply(*pair, many) for pair in zip(shape.parts, before, strict=True)]
        )

    def _integers(self, shape: IntShape, earlier: Shape | None, repeated: bool) -> Shape:
        if shape.kind is bool:
            return shape if repeated else IntShape(bool, 0, 1)
        if shape.count == 1 and not self.widening:
            return shape
        old = earlier if type(earlier) is IntShape else shape
        rising, falling = shape.high > old.high, shape.low < min(0, old.low)
        settled = not rising and shape.low >= old.low
        if settled and (self.widening or (repeated and shape.count <= MAX_EXACT_COUNT)):
            return shape
        least, most = (
            (-MAX_EXACT_FLOAT, MAX_EXACT_FLOAT) if shape.kind is float else (INT64_MIN, INT64_MAX)
        )
        low = min(0, shape.low)
        if falling and shape.low < -1:
            low = -1 << self._grown((~shape.low).bit_length(), repeated)
        bits = (max(0, shape.high) - low).bit_length()
        if rising and shape.high > 3:
            bits = max(bits, self._grown(shape.high.bit_length(), repeated) + (low < -1))
        return IntShape(shape.kind, max(least, low), min(most, low + (1 << bits) - 1))

    def _wide_integers(self, shape: WideShape, earlier: Shape | None) -> Shape:
        if shape == earlier and (self.widening or shape.count == 1):
            return shape
        is_signed = shape.low < 0
        bits = wide.bits_for(shape.low, shape.high)
        if self.spare_bits and shape != earlier and bits > 64:
            bits += bits // 4 + self.spare_bits
        bits = min(bits + -bits % (64 if self.spare_bits == 4 else 4) - is_signed, wide.MAX_BITS)
        return integer_shape(-1 << bits if is_signed else 0, (1 << bits) - 1)

    def _grown(self, bits: int, repeated: bool) -> int:
        if repeated:
            if self.widening:
                return bits + bits * self.spare_bits // 8
            return bits + self.spare_bits // 4 * (bits > 4)
        bits += self.spare_bits * (max(1, bits // 4) if self.widening else 1)
        # Round sizes let the levels of one game share their code.
        return bits + -bits % 4 if self.spare_bits == 4 else bits

    def _symbols(self, shape: SymbolShape, earlier: Shape | None, repeated: bool) -> Shape:
        if not self.widening or type(earlier) is not SymbolShape or shape == earlier:
            return shape
        new = set(shape.key) - set(earlier.key)
        likely = earlier.offered
        if not new <= likely.keys() and shape.kind is str:
            words = any(len(option) != 1 for option in shape.options)
            if words and shape.count > (MAX_MEMBER_WORDS if repeated else 0):
                return self._collection(spelling(shape.options), None)
            classes = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
            likely = {each: each for members in classes if new & set(members) for each in members}
        return SymbolShape(
            [*shape.options, *(likely[k] for k in likely if k not in shape.positions)]
        )

    def _collection(self, shape: PackedShape | ArrayShape, earlier: Shape | None) -> Shape:
        old_item, old_low, old_high = (
            item_and_lengths(earlier)
            if isinstance(earlier, (PackedShape, RecordShape))
            else item_and_lengths(shape)
        )
        item, low, high = self.apply(shape.item, old_item, True), shape.low, shape.high
        if low < high:
            low = 0 if low < old_low or low <= 2 else low
            if high > old_high and type(shape) is not BitSetShape:
                high += 1 + high * self.spare_bits // (4 if self.widening else 8)
        if shape.kind in objects.SETS:
            return set_shape(shape.kind, item, low, high)
        return PackedShape(shape.kind, item, low, high)


def _counterpart(shape: Shape, earlier: Shape | None) -> Shape | None:
    if type(earlier) is UnionShape and type(shape) is not UnionShape:
        return next((part for part in earlier.parts if part.family == shape.family), None)
    same = earlier is not None and (type(shape) is UnionShape or earlier.family == shape.family)
    return earlier if same else None
