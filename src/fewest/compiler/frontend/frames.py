"""One call of a function, and where its names are found."""

import ast
import contextlib
import itertools
import math
from collections.abc import Callable, Hashable, Iterator
from types import CodeType
from typing import Any

from fewest.compiler import source_locations
from fewest.compiler.backend.builder import builder
from fewest.compiler.environment import GLOBAL, environment
from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.frontend.scopes import Names, Scope
from fewest.compiler.frontend.source import COMPILER
from fewest.compiler.operations.control_flow import Label
from fewest.compiler.operations.dispatch import by_kind
from fewest.compiler.operations.set_order import assigning
from fewest.compiler.values import integers
from fewest.compiler.values.abstract import (
    UNBOUND,
    Symbol,
    Union,
    Untracked,
    Value,
    refine,
    symbol,
    wrap,
)
from fewest.compiler.values.guards import fail, guard
from fewest.compiler.values.memory import look_up


class Frame:
    """`function` is the real function whose source this is, or is nested in."""

    def __init__(self, scope: Scope, function: Any, parent: "Frame | None") -> None:
        self.scope, self.function, self.parent = scope, function, parent
        self.created_at = builder.unit.next_id()
        self.finished = False
        self.shared_at = math.inf
        """When the first inner function was made, through which variables may outlive it."""
        self.end = Label()
        self.loops: list[tuple[Label, Label]] = []
        self.consume: Callable[[Value], None] | None = None
        self._errors: set[str] = set()

    def owner(self, name: str) -> "Frame | None":
        """The frame whose variable a name is, unless the name is captured or global."""
        if name in self.scope.locals:
            return self
        return (
            None if self.parent is None or name in self.scope.globals else self.parent.owner(name)
        )

    def load(self, name: str, access: Hashable = "read") -> Value:
        if (frame := self.owner(name)) is None:
            return wrap(self._captured(name))
        value = builder.state.slots.get((frame, name))
        if value is None:
            raise Unsupported(
                f"the variable {name}, which may have no value here",
                "give it a value before the branch or loop",
            )
        if type(value) is Untracked:
            raise value.refusal()
        if builder.accesses is not None:
            builder.accesses.append(((frame, name), access))
        return _bound(refine(value))

    def _is_declared_global(self, name: str) -> bool:
        is_inherited = self.parent is not None and self.parent._is_declared_global(name)
        return is_inherited or name in self.scope.globals

    def is_captured(self, name: str) -> bool:
        """Whether a name would mean the same at the top of the real function."""
        hides_cell = name in self.function.__code__.co_freevars and self._is_declared_global(name)
        return self.owner(name) is None and not hides_cell

    def _captured(self, name: str) -> Any:
        function, cells = self.function, self.function.__code__.co_freevars
        is_cell = name in cells and not self._is_declared_global(name)
        name = name if is_cell else self.mangled(name)
        if not builder.kernel_mode and not function.__code__.co_filename.startswith(COMPILER):
            stand_in = environment().variable(function, name if is_cell else GLOBAL + name)
            if stand_in is not None:
                return stand_in
        if type(function.__globals__) is not dict or type(function.__builtins__) is not dict:
            raise OnceCompiled("globals that are not in a plain dict", "pass `exec` a dict")
        try:
            if is_cell:
                return function.__closure__[cells.index(name)].cell_contents
            return (
                function.__globals__ if name in function.__globals__ else function.__builtins__
            )[name]
        except (KeyError, ValueError):
            if builder.kernel_mode or self.function.__code__.co_filename.startswith(COMPILER):
                raise Unsupported(f"the name {name}, which is not defined", "define it") from None
            fail()

    def store(self, name: str, value: Value, access: Hashable = None) -> None:
        if (frame := self.owner(name)) is None:
            raise Unsupported(
                f"an assignment to {name}, which outlives the call", "keep the rules pure"
            )
        if frame.finished and name not in frame.scope.pinned:  # loops and merges pass it over
            raise OnceCompiled(
                f"an assignment to {name} after its call", "make the iterator a list"
            )
        if name in frame._errors:
            raise OnceCompiled("an assignment to the name after `as`", "use another name")
        if builder.accesses is not None:
            builder.accesses.append(((frame, name), access or assigning(value)))
        builder.state.slots[frame, name] = value

    @contextlib.contextmanager
    def naming_error(self, name: str) -> Iterator[None]:
        """For `except ... as name`. The name stays unbound, so reading it asks CPython."""
        self.store(name, UNBOUND)
        errors = (self.owner(name) or self)._errors
        errors.add(name)
        try:
            yield
        finally:
            errors.remove(name)

    def names_error(self, name: str) -> bool:
        return name in (self.owner(name) or self)._errors

    def keep_only(self, names: Names) -> None:
        """Drop the variables that will not be read again, so that merges need not carry them."""
        slots = builder.state.slots
        for name in self.scope.droppable - names:
            slots.pop((self, name), None)

    def label(self, names: Names) -> Label:
        return Label(lambda: self.keep_only(names))

    def mangled(self, name: str) -> str:
        """What a private name inside a class stands for."""
        if not name.startswith("__") or name.endswith("__"):
            return name
        path = self.function.__code__.co_qualname.split(".")
        pairs = itertools.pairwise(path)
        classes = [outer for outer, inner in pairs if outer[0] != "<" and inner != "<locals>"]
        mangled = f"_{classes[-1].lstrip('_')}{name}" if classes else name
        if mangled not in _names_in(self.function.__code__):  # the qualified name misleads
            raise OnceCompiled(f"the private name {name}", "rename it without `__`")
        return mangled

    def blame(self, error: Unsupported, node: ast.AST) -> None:
        """Name the innermost line of the user's code as the place of a refusal."""
        filename = self.function.__code__.co_filename
        if not filename.startswith(COMPILER) and hasattr(node, "lineno"):
            source_locations.blame(error, filename, node.lineno)


def _names_in(code: CodeType) -> set[str]:
    inner = (each for each in code.co_consts if type(each) is CodeType)
    return set(code.co_names).union(*map(_names_in, inner))


def _bound(value: Value) -> Value:
    """A variable's value, once it is sure to have one."""
    if value is UNBOUND or getattr(value, "value", None) is UNBOUND.value:
        fail()
    if type(value) is Symbol and any(option is UNBOUND.value for option in value.options):
        gap = [option is UNBOUND.value for option in value.options].index(True)
        guard(integers.unequal(value.index, gap))
        options = value.options[:gap] + value.options[gap + 1 :]
        places = [min(i - (i > gap), len(options) - 1) for i in range(len(value.options))]
        return symbol(look_up(places, value.index), options)
    if type(value) is Union and any(map(_may_be_unbound, value.alternatives)):
        return by_kind(value, _bound)
    return value


def _may_be_unbound(value: Value) -> bool:
    options = value.options if type(value) is Symbol else [getattr(value, "value", None)]
    return any(option is UNBOUND.value for option in options)
