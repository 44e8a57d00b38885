"""Tie analysis for sorting: can the order of two items matter, when neither is the lesser?"""

from collections import deque
from itertools import chain, product
from types import FunctionType

from fewest.compiler.backend.builder import builder, checkpoint
from fewest.compiler.errors import OnceCompiled, Unsupported, depends_on_set_order
from fewest.compiler.operations.comparisons import EQUAL_FOR_SAME, IDENTITY_TESTED, same_in
from fewest.compiler.operations.constant_folding import kinds_of
from fewest.compiler.operations.dispatch import PreludeHook, find_method, primitive, run
from fewest.compiler.operations.purity import MUTABLE
from fewest.compiler.operations.sequences import item_shape, sequence
from fewest.compiler.operations.set_order import note_compared
from fewest.compiler.shapes.arrays import Array, KnownEntries
from fewest.compiler.shapes.base import Shape
from fewest.compiler.shapes.contained_types import holds_captured_set, kinds_within, known_within
from fewest.compiler.shapes.joins import join, join_all, key_shape, shape_of, stored_shape
from fewest.compiler.shapes.packed import Packed
from fewest.compiler.shapes.records import RecordShape, UnionShape
from fewest.compiler.shapes.references import CellShape, cells_in
from fewest.compiler.shapes.scalars import IntShape, WideShape
from fewest.compiler.shapes.symbols import NOTHING, SymbolShape
from fewest.compiler.values import allow_list, numpy_types, objects
from fewest.compiler.values.abstract import (
    FALSE,
    TRUE,
    Cell,
    Value,
    contents,
    known,
    wrap,
)

LISTED = PreludeHook("the members of a set as a list, in whatever order")
_CONTAINERS = {set, frozenset, list, dict, *objects.VIEWS}
_ROWS = tuple, list, deque
_COMPARABLE = (int, float), (str,), (bytes, bytearray), objects.SETS
_PLAIN_ORDERS = [kind.__lt__ for kind in (int, str, tuple, list, bytes)]


def _is_totally_ordered(shape: Shape) -> bool:
    if shape is NOTHING or type(shape) in (IntShape, WideShape):
        return True
    if type(shape) is CellShape:
        return _is_totally_ordered(shape.contents)
    if type(shape) is SymbolShape:
        return shape.kinds <= {str, type(None)}
    if type(shape) is UnionShape:
        distinct = len({objects.equality_group(part.kind) for part in shape.parts}) == len(
            shape.parts
        )
        return distinct and all(map(_is_totally_ordered, shape.parts))
    parts = [shape.item] if hasattr(shape, "item") else shape.parts
    plain = find_method(shape.kind, "__lt__") in _PLAIN_ORDERS and _keeps_order(shape.kind)
    return plain and all(map(_is_totally_ordered, parts))


def _keeps_order(kind: type) -> bool:
    methods = allow_list.overridden_methods(kind)
    return methods.keys().isdisjoint(allow_list.ORDER_METHODS)


@primitive()
def has_weak_order(items: Value) -> Value:
    """Whether `<` is proved to be a strict weak order on a sequence's items, where it is defined.

    Only a NaN spoils the order of numbers, and no NaN is ever written to a lane or an array.
    """
    source = sequence(items)
    kinds = kinds_within(source)
    if float in kinds and type(source) not in (Array, Packed):
        return FALSE
    return wrap(all(map(_is_lexicographic, kinds)))


def _is_lexicographic(kind: type) -> bool:
    """Whether a kind is ordered as its parts are, if it has an order at all."""
    if kind in (float, type(None)):
        return True
    method = find_method(kind, "__lt__")
    if objects.is_generated(method):
        return objects.equality_group(kind) is kind and not _writes_order(kind)
    return method in _PLAIN_ORDERS and _keeps_order(kind)


@primitive(split=0)
def has_written_order(*values: Value) -> Value:
    """Whether comparing them may run a method of the user's, which need not be transitive."""
    return wrap(any(map(_writes_order, kinds_within(*values) - allow_list.BUILT_IN)))


def _writes_order(kind: type) -> bool:
    methods = (find_method(kind, name) for name in allow_list.ORDER_METHODS)
    return any(type(it) is FunctionType and not objects.is_generated(it) for it in methods)


@primitive(split=0)
def for_comparing(value: Value) -> Value:
    """A copy that is only compared, so that the objects in the original stay free to change."""
    sealed = builder.state.sealed
    copy: Value = stored_shape(shape_of(value)).convert(value)
    builder.state.sealed = sealed
    return copy


@primitive()
def ties_can_differ(items: Value) -> Value:
    """Whether two of a sequence's items might be told apart although neither is the lesser."""
    source = sequence(items)
    return wrap(_holds_cells(source) or not _is_totally_ordered(item_shape(source)))


def _holds_cells(*values: Value) -> bool:
    return any(any(cells_in(shape_of(value))) for value in values)


@primitive(split=0)
def is_doubtful(value: Value, series: Value, is_from_set: Value) -> Value:
    """Whether the least of a series must be guarded, since its order is written or has gaps.

    An unrolled loop asks once for each value. The guard needs them all, and all from a set.
    """
    if known(is_from_set):
        note_compared(value)
    name = "series", series if type(series) is Cell else known(series)
    seen = builder.unit.hints.setdefault(name, {})
    seen[_compared_shape(value), known(has_written_order(value)), known(is_from_set)] = None
    if not any(from_set for _, _, from_set in seen):
        return FALSE
    shapes, written, _ = zip(*seen, strict=True)
    if not any(written) and not _may_lack_order(join_all(shapes)):
        return FALSE
    if not all(from_set and (own or _may_lack_order(it)) for it, own, from_set in seen):
        raise OnceCompiled(*depends_on_set_order().args)
    return TRUE


def may_lack_order(*values: Value) -> bool:
    """Whether two such values may fail to compare, although each compares with a third."""
    return _may_lack_order(join_all(map(_compared_shape, values)))


def _compared_shape(value: Value) -> Shape:
    if not any(map(_is_ordered_by_parts, kinds_of(value))):
        return NOTHING
    try:
        return stored_shape(shape_of(value))
    except Unsupported:  # it holds a function, which has no more order than None
        return SymbolShape([None])


def _is_ordered_by_parts(kind: type) -> bool:
    return issubclass(kind, _ROWS) or objects.is_generated(find_method(kind, "__lt__"))


def _may_lack_order(shape: Shape) -> bool:
    """False only if any two values of a shape are sure to compare."""
    alternatives = shape.parts if type(shape) is UnionShape else [shape]
    kinds = {kind for it in alternatives for kind in getattr(it, "kinds", [it.kind])}
    if shape is NOTHING or _always_compare(kinds):
        return False
    if type(shape) is SymbolShape:
        are_rows = len(kinds) == 1 and issubclass(kinds.pop(), _ROWS)
        return not (are_rows and _always_compare(objects.kinds_within(chain(*shape.options))))
    if type(shape) is UnionShape or not _is_ordered_by_parts(shape.kind):
        return True
    if type(shape) is RecordShape:
        return any(map(_may_lack_order, shape.parts))
    return not hasattr(shape, "item") or _may_lack_order(shape.item)


def _always_compare(kinds: set[type]) -> bool:
    kinds = {type(kind().item()) if numpy_types.is_scalar(kind) else kind for kind in kinds}
    return any(all(issubclass(kind, family) for kind in kinds) for family in _COMPARABLE)


@primitive(split=0)
def indistinguishable(left: Value, right: Value) -> Value:
    """True only if two values are equal, of the same types throughout, and cannot change."""
    if _holds_cells(left, right) or holds_captured_set(left) or holds_captured_set(right):
        return FALSE
    if any(type(thing) in MUTABLE for each in (left, right) for thing in known_within(each)):
        if IDENTITY_TESTED in builder.unit.memo:
            return FALSE
        builder.unit.memo[EQUAL_FOR_SAME] = True
    try:
        shape = key_shape(join(shape_of(left), shape_of(right)))
    except Unsupported:
        return FALSE
    return same_in(shape, left, right, strict=True)


@primitive()
def with_plain_keys(container: Value) -> Value:
    """A new set or dict, where CPython's may hold other keys that are only equal to these.

    Packed keys show no more than `==` does. Known ones may: the order of a set, a range's bounds.
    """
    inner = contents(container)
    for key in inner.keys if type(inner) is KnownEntries else ():
        if indistinguishable(key, key).known == 0:
            raise OnceCompiled(f"a choice between equal {key.kind.__name__} keys", "use tuples")
    return container


def _equal_kinds(left: Value, right: Value) -> list[tuple[type, type]]:
    """The pairs of different types, one from within each, whose values can be equal."""
    ours, theirs = (kinds_within(each) - _CONTAINERS for each in (left, right))
    pairs = product(sorted(ours, key=repr), sorted(theirs, key=repr))
    return [(a, b) for a, b in pairs if a is not b and objects.may_be_equal(a, b)]


@primitive(split=0)
def has_like_members(left: Value, right: Value) -> Value:
    """Whether the types within two containers show that equal members are of equal types."""
    try:
        return wrap(not _equal_kinds(left, right))
    except Unsupported:
        return FALSE


@primitive(split=0)
def require_like_members(left: Value, right: Value) -> None:
    """One of each two equal members is to be kept, and which may show if their types differ."""
    if not (pairs := _equal_kinds(left, right)):
        return
    one, other = (kind.__name__ for kind in pairs[0])
    refusal = OnceCompiled(f"a choice between equal {one} and {other} values", "use one type")
    if any(b not in kinds_within(left) or a not in kinds_within(right) for a, b in pairs):
        raise refusal
    rollback = checkpoint()
    try:  # each has both types, as `(row, has_key)` does, so ask whether one place holds both
        key_shape(join(*(item_shape(sequence(run(LISTED, each))) for each in (left, right))))
    except Unsupported:
        raise refusal from None
    rollback()


@primitive()
def note_order_guard() -> None:
    """The rule falls back where the order of a set would matter."""
    builder.unit.guards_set_order = True


@primitive()
def innermost_loop_over_set() -> Value:
    """A number that tells it from the others."""
    return wrap(builder.unordered_since)


@primitive()
def in_loop_over_set() -> Value:
    return wrap(builder.unordered_since > 0)
