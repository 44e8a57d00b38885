"""The types that an abstract value can hold, at any depth."""

from collections.abc import Iterator, Sequence
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.shapes.arrays import KnownEntries, Unordered
from fewest.compiler.shapes.base import Shape, Shaped, memoised
from fewest.compiler.shapes.captured import CapturedContainerShape, ColumnSliceShape
from fewest.compiler.shapes.input_containers import InputContainerShape
from fewest.compiler.shapes.joins import shape_of
from fewest.compiler.shapes.records import RecordShape, UnionShape
from fewest.compiler.shapes.symbols import SymbolShape
from fewest.compiler.values import objects
from fewest.compiler.values.abstract import Cell, Const, Items, Record, Symbol, Union, Value
from fewest.compiler.values.equal_objects import Path, typed_paths


def kinds_within(*values: Value) -> set[type]:
    """The types of some values and of all that comparing them can reach."""
    found: set[type] = set()
    pending, cells = list(values), set[Cell]()
    for value in pending:
        if type(value) is Const:
            found |= _within_objects(value.value, (value.value,))
        elif type(value) is Symbol:
            found |= _within_objects(value.options, value.options)
        elif isinstance(value, Shaped):
            found |= kinds_within_shape(value.shape)
        elif type(value) is Union:
            pending += value.alternatives
        elif value not in cells:
            found.add(value.kind)
            cells.update([value] if type(value) is Cell else [])
            pending += _parts(value)
    return found


def known_within(value: Value) -> list[Any]:
    """The outermost of the objects that are known while compiling, and that a value may hold."""
    found: list[Any] = []
    pending, shapes, cells = [value], list[Shape](), set[Cell]()
    for each in pending:
        if type(each) is Const:
            found.append(each.value)
        elif type(each) is Symbol:
            found += each.options
        elif isinstance(each, Shaped):
            shapes.append(each.shape)
        elif each not in cells:
            cells.update([each] if type(each) is Cell else [])
            pending += each.alternatives if type(each) is Union else _parts(each)
    for shape in shapes:
        found += getattr(shape, "options", None) or getattr(shape, "containers", ())
        shapes += [shape.item] if type(shape) is ColumnSliceShape else shape.parts
    return found


def holds_captured_set(value: Value) -> bool:
    """A loop over such a set has CPython's order, in which an equal one may differ."""
    if kinds_within(value).isdisjoint(objects.SETS):
        return False
    shapes = [shape_of(value)]
    for shape in shapes:
        shapes += [shape.item] if hasattr(shape, "item") else shape.parts
    is_input = any(type(shape) is InputContainerShape for shape in shapes)
    return is_input or not objects.kinds_within(known_within(value)).isdisjoint(objects.SETS)


def typed_paths_within(shape: Shape, path: Path) -> Iterator[tuple[Path, type]]:
    """The types that each place in a shape can hold."""
    if things := getattr(shape, "options", None) or getattr(shape, "containers", ()):
        yield from (pair for thing in things for pair in typed_paths(thing, path))
        return
    if type(shape) is InputContainerShape:
        parts = [part.shape for part in shape.format.parts]
    else:
        parts = [shape.item] if type(shape) is ColumnSliceShape else list(shape.parts)
    if type(shape) is not UnionShape:
        yield path, shape.kind
    for index, part in enumerate(parts):
        step = (
            (shape.names[index] if shape.names else index) if type(shape) is RecordShape else None
        )
        yield from typed_paths_within(part, path if type(shape) is UnionShape else (*path, step))


def is_silently_comparable(*values: Value) -> bool:
    """Whether comparing these values with one another never runs the user's code."""
    return all(map(objects.has_silent_equality, kinds_within(*values)))


def _parts(value: Value) -> Sequence[Value]:
    if objects.equality_group(value.kind) is objects.BY_IDENTITY:
        return ()
    if type(value) is Items:
        return value.items
    if type(value) is Record:
        return list(value.parts.values())
    if type(value) is KnownEntries:
        return value.keys + value.values
    if type(value) is Unordered:
        return [value.inner]
    return [builder.state.slots[value]] if value in builder.state.slots else []


def _within_objects(owner: object, things: Sequence[Any]) -> set[type]:
    if type(owner) is str:
        return {str}
    purpose = "kinds", owner is things
    return memoised(owner, purpose, lambda: objects.kinds_within(things))  # type: ignore[no-any-return]


def kinds_within_shape(shape: Shape) -> set[type]:
    if type(shape) is SymbolShape:
        return _within_objects(shape.options, shape.options)
    if type(shape) is CapturedContainerShape:
        return _within_objects(shape.containers, shape.containers)
    if type(shape) is InputContainerShape:
        return {shape.kind}.union(*(kinds_within_shape(part.shape) for part in shape.format.parts))
    parts = [shape.item] if type(shape) is ColumnSliceShape else shape.parts
    own = set() if type(shape) is UnionShape else {shape.kind}
    return own.union(*map(kinds_within_shape, parts))
