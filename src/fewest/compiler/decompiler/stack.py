"""A stack of expressions, and its loads and stores. Each instruction has a method of its name."""

import ast
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

from fewest.compiler.decompiler.blocks import CannotDecompile, Marker, located
from fewest.compiler.decompiler.flow_graph import Instruction

LOAD, _STORE = ast.Load(), ast.Store()

COLLECTOR = Marker()
"""The list, set or dict that a comprehension is filling."""
NULL, _SAVED, ASSERTION, _BUILT_IN = Marker(), Marker(), Marker(), Marker()


class Cursor(Marker):
    """The iterator of a `for` loop."""


@dataclass
class Hole:
    """A value that is being unpacked. Whatever it is stored to goes in `targets[index]`."""

    targets: list[Any]
    index: int


@dataclass
class Context:
    """What all the stacks of a function share."""

    inner_function: Callable[[CodeType], Any]
    modules: set[str]
    """Names that must have been imported, since calls on them were not compiled as methods."""
    clock: Callable[[], int] = field(default_factory=lambda: itertools.count().__next__)


def _constant(value: Any) -> Any:
    """A constant as it would be written."""
    if type(value) is tuple:
        return ast.Tuple(list(map(_constant, value)), LOAD)
    if type(value) is frozenset:
        return ast.Set(list(map(_constant, value)))
    if type(value) is slice:
        return _slice(*map(_constant, (value.start, value.stop, value.step)))
    if type(value) is int and value < 0:
        return ast.UnaryOp(ast.USub(), ast.Constant(-value))
    return ast.Constant(value)


def _slice(*parts: Any) -> ast.Slice:
    """A step of None is left out, because only a constant slice has one that was not written."""
    return ast.Slice(*(None if getattr(each, "value", 0) is None else each for each in parts))


class Stack:
    def __init__(self, values: list[Any], statements: list[ast.stmt], context: Context) -> None:
        self.values, self._statements, self._context = list(values), statements, context

    def execute(self, instruction: Instruction) -> None:
        self._instruction = instruction
        method = getattr(self, f"on_{instruction.name}", None)
        if method is None:
            raise CannotDecompile(line=instruction.line)
        for value in self.values:
            if isinstance(value, ast.AST) and not hasattr(value, "evaluated_at"):
                value.evaluated_at = self._context.clock()  # type: ignore[attr-defined]
        if (result := method(instruction.argument)) is not None:
            self._push(result)

    def is_between_iterations(self) -> bool:
        return all(type(value) is Cursor for value in self.values)

    def tests_for_a_built_in(self) -> bool:
        """From Python 3.14, `any(x for ...)` and the like have a short cut, which is left out."""
        return _BUILT_IN in getattr(self.values[-1], "comparators", ())

    def _push(self, value: Any) -> None:
        self.values.append(value)
        if isinstance(value, ast.AST) and not hasattr(value, "lineno"):
            located(value, self._instruction.line)
            place: Any = self._instruction.place
            # A fallback stops before a read or a call that was skipped, and finds it by its end.
            if isinstance(value, (ast.Name, ast.Call)) and place and place.end_col_offset:
                value.end_lineno, value.end_col_offset = place.end_lineno, place.end_col_offset

    def _pop(self, count: int) -> list[Any]:
        return [self.values.pop() for _ in range(count)][::-1]

    def _emit(self, statement: Any) -> None:
        self._statements.append(located(statement, self._instruction.line))

    def on_GET_ITER(self, _: Any) -> None:
        pass

    on_GET_YIELD_FROM_ITER = on_END_SEND = on_MAKE_CELL = on_COPY_FREE_VARS = on_GET_ITER

    def on_PUSH_NULL(self, _: Any) -> Any:
        return NULL

    on_RETURN_GENERATOR = on_PUSH_NULL

    def on_BRANCH(self, _: Any) -> None:
        self.values.pop()

    def on_COPY(self, depth: int) -> Any:
        if isinstance(value := self.values[-depth], ast.AST):
            value.is_copied = True  # type: ignore[attr-defined]
        return value

    def on_SWAP(self, depth: int) -> None:
        self.values[-1], self.values[-depth] = self.values[-depth], self.values[-1]

    def on_POP_TOP(self, _: Any) -> None:
        value, store = self.values[-1], self._instruction
        if type(value) is Hole:  # of `_, _ = pair`, CPython keeps only the last store
            while store.name == "POP_TOP":
                store = store.next
            self.on_STORE_FAST(store.argument)
        elif isinstance(self.values.pop(), ast.expr) and not hasattr(value, "is_copied"):
            self._emit(ast.Expr(value))

    def on_LOAD_CONST(self, value: Any) -> Any:
        return value if type(value) is CodeType else _constant(value)

    def on_LOAD_FAST(self, name: str) -> Any:
        return ast.Name(name, LOAD)

    on_LOAD_GLOBAL = on_LOAD_DEREF = on_LOAD_CLOSURE = on_LOAD_FAST

    def on_LOAD_FAST_AND_CLEAR(self, _: Any) -> Any:
        return _SAVED  # a variable that an inlined comprehension hides

    def on_LOAD_ASSERTION_ERROR(self, _: Any) -> Any:
        return ASSERTION

    def on_LOAD_COMMON_CONSTANT(self, _: Any) -> Any:
        return _BUILT_IN

    def on_LOAD_ATTR(self, name: str) -> Any:
        return ast.Attribute(self.values.pop(), name, LOAD)

    def on_LOAD_METHOD(self, name: str) -> Any:
        self._push(method := self.on_LOAD_ATTR(name))
        method.is_method = True
        return NULL

    def on_LOAD_SUPER_ATTR(self, argument: tuple[str, int, int]) -> Any:
        name, is_method, is_explicit = argument
        function, *arguments = self._pop(3)
        self._push(ast.Call(function, arguments if is_explicit else [], []))
        return (self.on_LOAD_METHOD if is_method else self.on_LOAD_ATTR)(name)

    def on_BINARY_SUBSCR(self, _: Any) -> Any:
        owner, index = self._pop(2)
        return ast.Subscript(owner, index, LOAD)

    def on_BUILD_SLICE(self, count: int) -> Any:
        return ast.Slice(*self._pop(3)) if count == 3 else _slice(*self._pop(2))

    def on_BINARY_SLICE(self, _: Any) -> Any:
        self._push(self.on_BUILD_SLICE(2))
        return self.on_BINARY_SUBSCR(_)

    def on_STORE_FAST(self, name: str) -> None:
        self._store(ast.Name(name, _STORE))

    on_STORE_DEREF = on_STORE_GLOBAL = on_STORE_FAST

    def on_STORE_ATTR(self, name: str) -> None:
        self._store(ast.Attribute(self.values.pop(), name, _STORE))

    def on_STORE_SUBSCR(self, _: Any) -> None:
        owner, index = self._pop(2)
        self._store(ast.Subscript(owner, index, _STORE))

    def on_STORE_SLICE(self, _: Any) -> None:
        self._push(self.on_BUILD_SLICE(2))
        self.on_STORE_SUBSCR(_)

    def on_UNPACK_SEQUENCE(self, count: int) -> None:
        targets: list[Any] = [None] * count
        self._store(ast.Tuple(targets, _STORE))
        self.values += [Hole(targets, index) for index in reversed(range(count))]

    def on_UNPACK_EX(self, counts: int) -> None:
        after, before = divmod(counts, 256)
        self.on_UNPACK_SEQUENCE(before + 1 + after)
        self.values[-1].targets[before] = ast.Starred(None, _STORE)  # type: ignore[arg-type]

    def _store(self, target: Any) -> None:
        value = self.values.pop()
        located(target, self._instruction.line)
        if value is _SAVED:
            return
        if type(value) is Hole:
            if (starred := value.targets[value.index]) is None:
                value.targets[value.index] = target
            else:
                starred.value = target
        elif self.values and self.values[-1] is value:
            self.values.pop()
            self._push(ast.NamedExpr(target, value))
        elif type(value) is ast.AugAssign:
            self._emit(ast.AugAssign(target, value.op, value.value))
        elif type(value) is ast.FunctionDef:
            value.name = target.id
            self._statements.append(value)
        elif others := self._operands():
            self._store_in_parallel(target, value, others)
        else:
            targets = [target]
            while type(value) is ast.NamedExpr:  # `a = b = value` is the same code
                targets, value = [value.target, *targets], value.value
            self._emit(ast.Assign(targets, value))

    def _operands(self) -> list[Any]:
        """The expressions that the current statement has left on the stack."""
        own = itertools.takewhile(lambda value: type(value) is not Cursor, reversed(self.values))
        return [value for value in own if isinstance(value, ast.expr)]

    def _store_in_parallel(self, target: Any, value: Any, others: list[Any]) -> None:
        """`a, b = b, a` builds no tuple, and may store in any order."""
        values = sorted([value, *others], key=lambda each: each.evaluated_at)
        targets: list[Any] = [target if each is value else None for each in values]
        self._emit(ast.Assign([ast.Tuple(targets, _STORE)], ast.Tuple(values, LOAD)))
        self.values = [
            Hole(targets, values.index(each)) if each in others else each for each in self.values
        ]

    def on_DELETE_FAST(self, name: str) -> None:
        self._emit(ast.Delete([ast.Name(name, ast.Del())]))

    def on_DELETE_SUBSCR(self, _: Any) -> None:
        owner, index = self._pop(2)
        self._emit(ast.Delete([ast.Subscript(owner, index, ast.Del())]))
