"""The shapes of values that are known by their identity: mutable objects and functions."""

from collections.abc import Callable, Hashable, Iterator, Sequence

from fewest.compiler.backend.builder import builder
from fewest.compiler.backend.ir import Operand
from fewest.compiler.errors import OnceCompiled
from fewest.compiler.shapes.base import FitCheck, Leaves, Shape
from fewest.compiler.shapes.records import UnionShape
from fewest.compiler.values.abstract import Cell, Union, Untracked, Value, refine, shared_in_loop


class ExactShape(Shape):
    """One value, such as a closure."""

    def __init__(self, value: Value) -> None:
        self.value, self.kind, self.key = value, value.kind, (value,)

    @property
    def family(self) -> Hashable:
        return self.value

    def accepts(self, kind: type, strict: bool) -> bool:
        return False

    def holds(self, value: Value) -> bool:
        return value is self.value

    def flatten(self, value: Value, fit: FitCheck) -> Leaves:
        return [] if self.holds(value := refine(value)) else _flatten_other(self, value, fit)

    def build(self, leaves: Iterator[Operand]) -> Value:
        return self.value


def _flatten_other(shape: Shape, value: Value, fit: FitCheck) -> Leaves:
    """The leaves of a value that a shape does not hold as it is."""
    return Shape.flatten(shape, value, fit) if type(value) is Union else shape.undecided(fit, value)


class CellShape(ExactShape):
    """One mutable object. `contents` is the shape of what it held when this was made."""

    value: Cell

    def __init__(self, cell: Cell, contents: Shape) -> None:
        super().__init__(cell)
        self.contents = contents


class UntrackedShape(ExactShape):
    """The top of the lattice: it holds any value, and the value can no longer be read."""

    def __init__(self, gone: Untracked) -> None:
        super().__init__(gone)
        self.key = ()

    def holds(self, value: Value) -> bool:
        return True


class OwnedShape(Shape):
    """A mutable object that a loop carries from one iteration to the next.

    Its contents move into a new cell, so any other name for the old one may no longer be used.
    """

    def __init__(self, contents: Shape) -> None:
        self.key = self.parts = (contents,)
        self.kind = (contents.parts[0] if type(contents) is UnionShape else contents).kind
        self.size = contents.size

    @property
    def family(self) -> Hashable:
        return Cell, self.kind

    def with_parts(self, parts: Sequence[Shape]) -> Shape:
        return OwnedShape(parts[0])

    def accepts(self, kind: type, strict: bool) -> bool:
        return False

    def holds(self, value: Value) -> bool:
        return type(value) is Cell and value.kind is self.kind

    def flatten(self, value: Value, fit: FitCheck) -> Leaves:
        if not self.holds(value := refine(value)):
            return _flatten_other(self, value, fit)
        assert isinstance(value, Cell)
        contents = value.get()
        value.set(Untracked(shared_in_loop(value.kind)))
        return self.parts[0].flatten(contents, fit)

    def build(self, leaves: Iterator[Operand]) -> Value:
        return Cell(self.parts[0].build(leaves))


def changes(cell: Cell, since: int, action: Callable[[], None]) -> bool:
    """Whether an action changes an object that was still in its cell at some earlier moment.

    A loop may have moved it since, to any newer cell of its kind. A change to one is refused.
    """
    slots = builder.state.slots
    before = slots.get(cell)
    newer = {
        key: contents
        for key, contents in (slots.items() if type(before) is Untracked else ())
        if type(key) is Cell and key.kind is cell.kind and key.created_at > since
    }
    action()
    if any(builder.state.slots.get(key) is not old for key, old in newer.items()):
        raise OnceCompiled(
            f"a {cell.kind.__name__} that is both changed and replaced during a loop over it",
            "loop over a copy",
        )
    return builder.state.slots.get(cell) is not before


def cells_in(shape: Shape) -> Iterator[Cell]:
    if type(shape) is CellShape:
        yield shape.value
    for part in shape.parts:
        yield from cells_in(part)
