"""The tightest shape that holds some Python objects. It works column by column, for speed."""

import enum
import itertools
import math
from collections.abc import Callable, Iterable, Sequence, Set
from typing import Any

from fewest.compiler.errors import AmbiguousStates, OnceCompiled, Unsupported
from fewest.compiler.shapes.base import Shape
from fewest.compiler.shapes.packed import PackedShape, set_shape
from fewest.compiler.shapes.ranges import is_canonical, not_canonical
from fewest.compiler.shapes.records import RecordShape, UnionShape
from fewest.compiler.shapes.scalars import FloatShape, IntShape, integer_shape
from fewest.compiler.shapes.symbols import NOTHING, SymbolShape, spelling, symbols
from fewest.compiler.values import allow_list, objects, wide
from fewest.compiler.values.abstract import MAX_EXACT_FLOAT

MAX_WORDS_AS_SYMBOLS = 12
MAX_MEMBER_WORDS = 200


def by_kind(things: Sequence[Any], classify: Callable[[type], Any]) -> dict[Any, Sequence[Any]]:
    """The objects, grouped by what their types are classed as, in an order that never varies.

    Objects that are not on the allow-list are refused.
    """
    kinds = sorted(set(map(type, things)), key=lambda kind: kind.__qualname__)
    for kind in kinds:
        if kind not in (int, str, tuple):
            allow_list.require_allowed_objects(kind, (it for it in things if type(it) is kind))
    classes = {kind: classify(kind) for kind in kinds}
    if len(set(classes.values())) == 1:
        return {classes[kinds[0]]: things}
    groups: dict[Any, Any] = {name: [] for name in classes.values()}
    for thing in things:
        groups[classes[type(thing)]].append(thing)
    return groups


@allow_list.limits_nesting
def infer(things: Sequence[Any], words: Set[str] = frozenset()) -> Shape:
    """A shape with codes, in which two of the objects have one code only if they are equal.

    `words` are strings that are known to serve as symbols, however few the objects are.
    """
    groups = by_kind(things, lambda kind: object if objects.is_atom(kind) else kind)
    shapes = [_infer_kind(kind, members, words) for kind, members in groups.items()]
    options = [option for shape in shapes for option in getattr(shape, "options", ())]
    shapes = [shape for shape in shapes if type(shape) is not SymbolShape]
    if options:
        shapes.insert(0, symbols(options))
    return UnionShape(shapes) if len(shapes) > 1 else shapes[0] if shapes else NOTHING


def all_whole(numbers: Iterable[float]) -> bool:
    return all(number.is_integer() and abs(number) <= MAX_EXACT_FLOAT for number in numbers)


def _infer_kind(kind: type, things: Sequence[Any], words: Set[str]) -> Shape:
    if kind is object:
        return symbols(things)
    if kind in (int, bool) or (kind is float and all_whole(things)):
        low, high = int(min(things)), int(max(things))
        wide.require_bounded(low, high)
        return integer_shape(low, high) if kind is int else IntShape(kind, low, high)
    if kind is float:
        if any(map(math.isnan, things)):
            raise Unsupported("a NaN, which equals nothing", "use None")
        return FloatShape()
    if kind is str:
        distinct = set(things)
        few = distinct <= words or len(distinct) <= min(MAX_WORDS_AS_SYMBOLS, len(things) // 20)
        return symbols(distinct) if few or set(map(len, distinct)) == {1} else spelling(things)
    if kind is frozenset or kind is set or objects.is_sequence(kind):
        return _infer_collection(kind, things, words)
    if kind is range and not all(map(is_canonical, things)):
        raise not_canonical()
    rows = [objects.parts_of(thing) for thing in things]
    first = rows[0]
    if first is None or any(row is None or row.keys() != first.keys() for row in rows):
        raise _not_by_parts(kind)
    columns = ([row[name] for row in rows] for name in first)  # type: ignore[index]
    return RecordShape(kind, tuple(first), [infer(column, words) for column in columns])


def _not_by_parts(kind: type) -> Unsupported:
    if kind is complex:
        return Unsupported("complex numbers whose parts are not whole", "use a pair of numbers")
    if issubclass(kind, enum.Enum):
        return AmbiguousStates(f"the enum {kind.__name__}, which has its own __eq__", "remove it")
    if objects.is_user_class(kind):
        return OnceCompiled(
            f"the class {kind.__name__}, whose __eq__ does not simply compare every attribute",
            "use a frozen dataclass, and key= for states that count as the same",
        )
    return Unsupported(
        f"values of type {kind.__name__}", "use numbers, strings, tuples or frozen dataclasses"
    )


def _infer_collection(kind: type, things: Sequence[Any], words: Set[str]) -> Shape:
    lengths = set(map(len, things))
    low, high = min(lengths), max(lengths)
    record = None
    if low == high and kind not in objects.SETS:
        columns = ([row[i] for row in things] for i in range(high))
        record = RecordShape(kind, None, [infer(column, words) for column in columns])
        if hasattr(kind, "_fields") or (high < 4 and not _are_stacks(record)):
            return record
    items = list(itertools.chain.from_iterable(things))
    item = infer(items, words)
    if kind in objects.SETS:
        if item.kind is str and len(names := set(items)) <= min(MAX_MEMBER_WORDS, len(items) // 4):
            item = symbols(names)
        return set_shape(kind, item, low, high)
    if record is not None and _are_stacks(record):
        return RecordShape(kind, None, [item] * high)
    if record is not None and not _alike(record, item):
        return _pooled(record, item)
    return PackedShape(kind, item, low, high)


def _alike(record: RecordShape, item: Shape) -> bool:
    """Whether the positions of a tuple look like a row of like things rather than named fields."""
    count = len(record.parts)
    if type(item) is UnionShape and not any(type(part) is UnionShape for part in record.parts):
        return count > 8 and len(item.parts) == 2 and type(item.parts[0]) is SymbolShape
    if sum(part.kind in objects.NUMBERS for part in item.parts) > 1 and type(item) is UnionShape:
        return False  # 1 in one position and True in another must not seem to share a place
    if item.width <= 4 and type(item) is not RecordShape:
        return True
    return count > 32 or (count >= 6 and count * item.width <= 2 * record.width)


def _are_stacks(record: RecordShape) -> bool:
    """Whether a tuple holds piles of like things, between which the things probably move."""
    parts: Any = record.parts
    piles = all(isinstance(part, PackedShape) and part.kind is parts[0].kind for part in parts)
    if not piles or len(parts) < 2 or all(part.low == part.high for part in parts):
        return False
    return len({part.item.family for part in parts}) == 1 and max(part.lane for part in parts) <= 5


def _pooled(record: RecordShape, item: Shape) -> Shape:
    """A row of like records, such as pieces, whose moving parts may go wherever any has gone."""
    pieces = record.parts
    if type(item) is not RecordShape or any(type(piece) is not RecordShape for piece in pieces):
        return record
    mobile = [any(piece.parts[index].width for piece in pieces) for index in range(len(item.parts))]

    def pool(piece: Shape) -> Shape:
        triples = zip(piece.parts, item.parts, mobile, strict=True)
        resting = not piece.width  # it has yet to show which of its parts move
        return piece.with_parts(
            [anyone if own.width or (moves and resting) else own for own, anyone, moves in triples]
        )

    return record.with_parts([pool(piece) for piece in pieces])
