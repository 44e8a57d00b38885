"""The shape of a value, and the shape that holds the values of two others."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import MixedTypes, Unsupported, depends_on_set_order
from fewest.compiler.shapes.arrays import (
    MAX_ITEMS,
    ArrayShape,
    HashContainerShape,
    KnownEntries,
    Unordered,
    UnorderedShape,
)
from fewest.compiler.shapes.base import Shape, Shaped, memoised
from fewest.compiler.shapes.captured import (
    CapturedContainer,
    CapturedContainerShape,
    ColumnSliceShape,
)
from fewest.compiler.shapes.inference import infer
from fewest.compiler.shapes.packed import PackedShape, set_shape
from fewest.compiler.shapes.records import RecordShape, UnionShape
from fewest.compiler.shapes.references import CellShape, ExactShape, OwnedShape, UntrackedShape
from fewest.compiler.shapes.scalars import (
    FloatShape,
    IntShape,
    WideShape,
    in_whole_words,
    integer_shape,
)
from fewest.compiler.shapes.symbols import NOTHING, SymbolShape, spelling
from fewest.compiler.values import allow_list, numpy_types, objects, wide
from fewest.compiler.values.abstract import (
    INT64_MAX,
    INT64_MIN,
    MAX_EXACT_FLOAT,
    Cell,
    Const,
    Float,
    Int,
    Items,
    Record,
    Symbol,
    Union,
    Untracked,
    Value,
    refine,
)
from fewest.compiler.values.wide import Wide

MAX_PACKED_BITS = 512
MAX_KEY_BITS = 1024
MAX_INLINE_ITEMS = 64


def shape_of(value: Value) -> Shape:
    value = refine(value)
    if builder.kernel_mode and value.kind in (int, bool, float):
        return FloatShape() if value.kind is float else IntShape(int, INT64_MIN, INT64_MAX)
    if type(value) is Int:
        return IntShape(value.kind, value.low, value.high)
    if type(value) is Const:
        return _shape_of_constant(value)
    if type(value) is Symbol:
        options = value.options
        return memoised(options, "shape", lambda: SymbolShape(options))  # type: ignore[no-any-return]
    if isinstance(value, Shaped):
        return value.shape  # type: ignore[no-any-return]
    if type(value) is Items:
        return RecordShape(value.kind, None, [shape_of(item) for item in value.items])
    if type(value) is Record:
        return RecordShape(
            value.kind, tuple(value.parts), list(map(shape_of, value.parts.values()))
        )
    if type(value) is Union:
        tag = value.tag.refined()
        return join_all(map(shape_of, value.alternatives[tag.low : tag.high + 1]))
    if type(value) is Cell:
        return CellShape(value, shape_of_contents(builder.state.slots.get(value, _LOST)))
    if type(value) is KnownEntries:
        keys = key_shape(join_all(map(shape_of, value.keys)))
        values = stored_shape(join_all(map(shape_of, value.values)))
        item = RecordShape(tuple, None, (keys, values)) if issubclass(value.kind, dict) else keys
        return HashContainerShape.of(value.kind, item, len(value.keys), len(value.keys))
    if type(value) is Unordered:
        return UnorderedShape(shape_of(value.inner))
    if type(value) is Float:
        return FloatShape()
    if type(value) is Wide:
        return WideShape(value.low, value.high)
    if hasattr(value, "own_shape"):
        return value.own_shape()  # type: ignore[no-any-return]
    return UntrackedShape(value) if type(value) is Untracked else ExactShape(value)


def shape_of_contents(value: Value) -> Shape:
    """The shape of what a cell holds. It joins with that of anything else the cell may hold.

    A copy of a captured set or dict is read from the original's tables until it changes, and any
    merge with changed contents makes the copy after all.
    """
    if type(value) is not CapturedContainer:
        return shape_of(value)
    item, low, high = item_and_lengths(shape_of(value.entries()))
    return HashContainerShape.of(value.kind, entry_shape(value.kind, item), low, high)


_LOST = Untracked(
    Unsupported("an object that is out of reach", "make it before the branch, or use a tuple")
)


@allow_list.limits_nesting
def _shape_of_constant(value: Const) -> Shape:
    if value.kind is frozenset and len(value.value) <= MAX_INLINE_ITEMS:
        return infer([value.value])
    if value.kind is int and wide.is_bounded(value.value):
        return WideShape(value.value, value.value)
    too_long = objects.is_sequence(value.kind) and len(value.value) > MAX_INLINE_ITEMS
    if value.kind in (str, list) or too_long or type(opened := objects.destructure(value)) is Const:
        return SymbolShape([value.value])
    return shape_of(opened)


def join_all(shapes: Iterable[Shape]) -> Shape:
    return functools.reduce(join, [NOTHING, *shapes])


def join(a: Shape, b: Shape) -> Shape:
    """A shape that holds the values of both. It keeps the representation of one if it can."""
    if a is NOTHING or type(b) is UntrackedShape:
        return b
    if b is NOTHING or type(a) is UntrackedShape or a == b:
        return a
    if a.family == b.family and UnionShape not in (type(a), type(b)):
        return _join_family(a, b)
    families: dict[Any, Shape] = {}
    for shape in (*_alternatives(a), *_alternatives(b)):
        old = families.get(shape.family)
        families[shape.family] = shape if old is None else _join_family(old, shape)
    if str in families and str in getattr(families.get(Symbol), "kinds", ()):
        options = families.pop(Symbol).options  # type: ignore[attr-defined]
        words = [option for option in options if type(option) is str]
        families[str] = _join_family(families[str], spelling(words))
        if len(words) < len(options):
            families[Symbol] = SymbolShape([item for item in options if type(item) is not str])
    parts = list(families.values())
    return UnionShape(parts) if len(parts) > 1 else parts[0]


def _alternatives(shape: Shape) -> Sequence[Shape]:
    return shape.parts if type(shape) is UnionShape else (shape,)


def _join_family(a: Shape, b: Shape) -> Shape:
    if a == b:
        return a
    if type(a) is IntShape and type(b) is IntShape:
        return IntShape(a.kind, min(a.low, b.low), max(a.high, b.high))
    if isinstance(a, (IntShape, WideShape)) and isinstance(b, (IntShape, WideShape)):
        return integer_shape(min(a.low, b.low), max(a.high, b.high))
    if a.kind is float:
        return FloatShape()
    if type(a) is SymbolShape and type(b) is SymbolShape:
        a, b = (a, b) if a.count >= b.count else (b, a)
        new = [thing for thing in b.options if objects.identity(thing) not in a.positions]
        return SymbolShape([*a.options, *new]) if new else a
    if UnorderedShape in (type(a), type(b)):
        inner = (each.parts[0] if type(each) is UnorderedShape else each for each in (a, b))
        return UnorderedShape(join_all(inner))
    if type(a) is type(b) and type(a) in (RecordShape, OwnedShape) and len(a.parts) == len(b.parts):
        return a.with_parts(list(map(join, a.parts, b.parts)))
    return _join_collections(a, b)


def item_and_lengths(shape: Any) -> tuple[Shape, int, int]:
    """The shape of a collection's items, and the least and the most of them."""
    if type(shape) is RecordShape:
        return (
            stored_shape(join_all(map(stored_shape, shape.parts))),
            len(shape.parts),
            len(shape.parts),
        )
    return shape.item, shape.low, shape.high


def _join_collections(a: Shape, b: Shape) -> Shape:
    (item_a, low_a, high_a), (item_b, low_b, high_b) = item_and_lengths(a), item_and_lengths(b)
    low, high = min(low_a, low_b), max(high_a, high_b)
    if type(a) is ColumnSliceShape and type(b) is ColumnSliceShape and a.column is b.column:
        return ColumnSliceShape(a.kind, a.column, low, high)
    item = join(item_a, item_b)
    packed = [isinstance(shape, PackedShape) for shape in (a, b)]
    if a.kind in objects.SETS and all(packed):
        return set_shape(a.kind, key_shape(item), low, high)
    if a.kind in objects.SETS or issubclass(a.kind, dict):
        return HashContainerShape.of(a.kind, entry_shape(a.kind, item), low, high)
    if ArrayShape in (type(a), type(b)) or (a.kind in objects.LISTS and not any(packed)):
        return ArrayShape(a.kind, item, low, high)
    return sequence_shape(a.kind, item, low, high)


def sequence_shape(kind: type, item: Shape, low: int, high: int) -> PackedShape | ArrayShape:
    """Sequences go in registers if they can."""
    if item.bits is not None and max(item.bits, 1) * high <= MAX_PACKED_BITS:
        return PackedShape(kind, item, low, high)
    return ArrayShape(kind, item, low, high)


def entry_shape(kind: type, item: Shape) -> Shape:
    """The shape of the entries of a set or dict, made fit for comparing keys leaf by leaf."""
    if issubclass(kind, dict):
        key, value = item.parts or (NOTHING, NOTHING)
        return RecordShape(tuple, None, (key_shape(key), value))
    return key_shape(item)


def _rebuilt(shape: Shape, parts: list[Shape]) -> Shape:
    if all(new is old for new, old in zip(parts, shape.parts, strict=True)):
        return shape
    return join_all(parts) if type(shape) is UnionShape else shape.with_parts(parts)


def stored_shape(shape: Shape) -> Shape:
    """The shape of a value once it is stored in a container, which holds copies of objects."""
    if type(shape) is CellShape:
        return stored_shape(shape.contents)
    if type(shape) is OwnedShape:
        return stored_shape(shape.parts[0])
    if isinstance(shape, ExactShape):
        raise Unsupported(
            "a function or generator that is kept in a container",
            "keep a list of its results, or a number that stands for it",
        )
    return _rebuilt(shape, [stored_shape(part) for part in shape.parts])


def owned_shape(shape: Shape) -> Shape:
    """The shape of a value once a loop owns the objects in it."""
    for each in _alternatives(shape):
        if type(each) is CellShape and type(each.contents) is UntrackedShape:
            return each.contents
    return _owned(shape)


def _owned(shape: Shape) -> Shape:
    """Only a whole slot may be untracked. A part keeps its cell, which refuses to be read."""
    if type(shape) is CellShape and type(shape.contents) is not UntrackedShape:
        return OwnedShape(_owned(shape.contents))
    return _rebuilt(shape, [_owned(part) for part in shape.parts])


def key_shape(shape: Shape) -> Shape:
    """A shape with codes in which values are equal exactly when their leaves are.

    Sequences of unbounded length get a bound, so a value of the old shape may not fit.
    """
    if type(shape) is CellShape:
        return key_shape(shape.contents)
    if type(shape) is SymbolShape:
        plain = all(kind is str or objects.is_atom(kind) for kind in shape.kinds)
        return check_distinct(shape) if plain else key_shape(infer(shape.options))
    if type(shape) is CapturedContainerShape:
        return key_shape(infer(shape.containers))
    if isinstance(shape, (ArrayShape, ColumnSliceShape, HashContainerShape)):
        item = key_shape(shape.item)
        high = min(shape.high, max(shape.low, MAX_KEY_BITS // max(item.width, 8)))
        make = set_shape if shape.kind in objects.SETS else PackedShape
        return make(shape.kind, item, shape.low, high)
    if type(shape) is UnorderedShape:
        raise depends_on_set_order()
    names = shape.names if type(shape) is RecordShape and shape.kind is not complex else None
    if names is not None and not objects.equal_by_parts(shape.kind, names):
        raise Unsupported(
            f"a {shape.kind.__name__} as a key, with its own kind of equality",
            "use a tuple of its attributes",
        )
    shape = _rebuilt(shape, [key_shape(part) for part in shape.parts])
    return check_distinct(shape) if shape.width >= 0 else shape


def check_distinct(shape: Shape) -> Shape:
    """The shape, if it is proved that no two of its alternatives hold equal values."""
    kinds = [
        kind
        for part in _alternatives(shape)
        for kind in sorted(getattr(part, "kinds", [part.kind]), key=repr)
    ]
    for position, kind in enumerate(kinds):
        objects.require_plain_equality(kind)
        for other in kinds[:position]:
            if objects.may_be_equal(other, kind):
                raise MixedTypes(
                    f"one place that holds both {_name(other)} and {_name(kind)} values, "
                    "which can be equal",
                    _advice_for_mixing(other, kind),
                )
    return shape


def _name(kind: type) -> str:
    return f"np.{kind.__name__}" if numpy_types.is_scalar(kind) else kind.__name__


def _advice_for_mixing(*kinds: type) -> str:
    if any(map(numpy_types.is_scalar, kinds)):
        return "put int(...) or .item() around NumPy's scalars in starts and successors"
    return "keep to one type, from the start state on"


def widened(old: Shape, new: Shape) -> Shape:
    """`new`, with every bound that has moved since `old` pushed to its limit."""
    if type(old) is IntShape and type(new) is IntShape and new.kind is not bool:
        least, most = (
            (-MAX_EXACT_FLOAT, MAX_EXACT_FLOAT) if new.kind is float else (INT64_MIN, INT64_MAX)
        )
        low = new.low if new.low >= old.low else 0 if new.low >= 0 else least
        return IntShape(new.kind, low, new.high if new.high <= old.high else most)
    if isinstance(old, (IntShape, WideShape)) and type(new) is WideShape and old != new:
        # Masks mostly keep a bitboard to its words. Past that, the number of words doubles.
        is_full = type(old) is WideShape and old.low <= 0 and old.high.bit_count() % 64 == 0
        size = 1 << 2 * max(old.high, -old.low).bit_length() if is_full else 1
        return in_whole_words(min(new.low, -size) if new.low < 0 else 0, max(new.high, size - 1))
    collections = PackedShape, ArrayShape, HashContainerShape, ColumnSliceShape
    if isinstance(old, collections) and isinstance(new, collections):
        low = new.low if new.low >= old.low else 0
        high = new.high if new.high <= old.high else MAX_ITEMS
        if type(new) is ColumnSliceShape:
            return ColumnSliceShape(new.kind, new.column, low, high)
        item = widened(old.item, new.item)
        if (item, low, high) == (new.item, new.low, new.high):
            return new
        if new.kind in objects.SETS or type(new) is HashContainerShape:
            return HashContainerShape.of(new.kind, entry_shape(new.kind, item), low, high)
        make = ArrayShape if type(new) is ArrayShape else sequence_shape
        return make(new.kind, item, low, high)
    if type(old) is type(new) and len(old.parts) == len(new.parts):
        return _rebuilt(new, list(map(widened, old.parts, new.parts)))
    return new


def unbounded(shape: Shape) -> Shape:
    """The shape without bounds on the length of an array, which a loop seldom keeps to."""
    if type(shape) is ArrayShape and shape.low < shape.high:
        return ArrayShape(shape.kind, shape.item, 0, MAX_ITEMS)
    if type(shape) is HashContainerShape:
        return HashContainerShape.of(shape.kind, shape.item, 0, MAX_ITEMS)
    return shape
