"""What `copy` and `deepcopy` need to know of an object."""

from fewest.compiler.code.cursor import at
from fewest.compiler.errors import Unsupported
from fewest.compiler.operations.dispatch import primitive
from fewest.compiler.shapes.captured import SHARED
from fewest.compiler.shapes.cells import CellShape
from fewest.compiler.shapes.joins import shape_of
from fewest.compiler.values import objects
from fewest.compiler.values.kinds import Cell, Const, Items, Record, Symbol, Value, contents


@primitive()
def part_names(value: Value) -> Value:
    """The attributes that a copy of an object needs; None for what is its own copy."""
    record = objects.opened(contents(value))
    if type(record) is Record and objects.is_user_class(value.kind):
        return Const(tuple(record.parts))
    if value.kind.__hash__ is None or (
        objects.is_user_class(value.kind) and type(value) is not Record
    ):
        raise Unsupported(f"a copy of a {value.kind.__name__}")
    return Const(None)


@primitive(split=0)
def require_tree(value: Value) -> None:
    """Refuse a deep copy that would have to keep track of objects that occur twice."""
    cells, pending = [], [shape_of(value)]
    for shape in pending:
        pending += [shape.contents] if type(shape) is CellShape else shape.parts
        cells += [shape.value] if type(shape) is CellShape else []
    shared = objects.shares_mutables(_constants_in(value)) or SHARED in at.unit.memo
    if shared or len(set(cells)) < len(cells):
        raise Unsupported("a deep copy of something that holds one list twice")


def _constants_in(value: Value) -> list[object]:
    if type(value) is Const:
        return [value.value]
    if type(value) is Symbol:
        return list(value.options)
    if type(value) is Cell:
        return _constants_in(value.get())
    parts = value.parts.values() if type(value) is Record else getattr(value, "values", ())
    parts = value.items if type(value) is Items else parts
    return [constant for part in parts for constant in _constants_in(part)]
