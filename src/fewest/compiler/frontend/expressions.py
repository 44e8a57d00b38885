"""Expressions. Each kind of node has a method named after it."""

import ast
import functools
import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from fewest.compiler.backend.builder import AbstractState, builder, checkpoint
from fewest.compiler.errors import OnceCompiled, Unreachable, Unsupported
from fewest.compiler.frontend.argument_checks import require_kind
from fewest.compiler.frontend.coverage import excuse
from fewest.compiler.frontend.frames import Frame
from fewest.compiler.frontend.idioms import idiom, with_set_display
from fewest.compiler.frontend.memo_dicts import FillCall
from fewest.compiler.operations import arithmetic, attributes, comparisons, containers
from fewest.compiler.operations.constant_folding import Rewritten
from fewest.compiler.operations.control_flow import Label, when
from fewest.compiler.operations.dispatch import call, call_special, overrides, run
from fewest.compiler.operations.order_comparisons import order
from fewest.compiler.operations.reordering import without_effects
from fewest.compiler.shapes.contained_types import kinds_within
from fewest.compiler.values.abstract import (
    FALSE,
    NONE,
    Cell,
    Const,
    Int,
    Items,
    Record,
    Value,
    wrap,
)
from fewest.compiler.values.guards import fail, fork, negate

OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Mod: "mod"},
    **{ast.FloorDiv: "floordiv", ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.MatMult: "matmul"},
    **{ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
}


def _contains(item: Value, container: Value) -> Int:
    return comparisons.truth(run(operator.contains, container, item))  # type: ignore[no-any-return]


_COMPARISONS: dict[type, Callable[[Value, Value], Value]] = {
    ast.Eq: comparisons.equality,
    ast.NotEq: comparisons.unequal,
    ast.Lt: functools.partial(order, "lt"),
    ast.LtE: functools.partial(order, "le"),
    ast.Gt: functools.partial(order, "gt"),
    ast.GtE: functools.partial(order, "ge"),
    ast.Is: comparisons.identical,
    ast.IsNot: lambda left, right: negate(comparisons.identical(left, right)),
    ast.In: _contains,
    ast.NotIn: lambda item, container: negate(_contains(item, container)),
}
_CONVERSIONS = {ord("s"): str, ord("r"): repr, ord("a"): ascii}
_INLINED_BY_CPYTHON = (ast.ListComp, ast.SetComp, ast.DictComp) * (sys.version_info >= (3, 12))


_METHOD_NAMES = {kind: f"on_{name}" for name, kind in vars(ast).items() if isinstance(kind, type)}


class Expressions(Frame):
    def nested(self, node: Any) -> Value:
        """The closure of a lambda or inner function, or the generator of a comprehension."""
        raise NotImplementedError

    def visit(self, node: ast.AST) -> Any:
        try:
            method = getattr(self, _METHOD_NAMES[type(node)], None)
            if method is None:
                text = ast.unparse(node).splitlines()[0][:40]
                raise Unsupported(f"the construct `{text}`", "move it out of the rules")
            return method(node)
        except Unsupported as error:
            self.blame(error, node)
            raise

    def test(self, node: ast.expr, otherwise: Label) -> None:
        """Go on if an expression is true, and jump if not. No bool need be made."""
        if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
            for operand in node.values:
                self.test(operand, otherwise)
        elif isinstance(node, ast.BoolOp):
            true = Label()
            for operand in node.values[:-1]:
                false = Label()
                true.run_then_jump(builder.state, functools.partial(self.test, operand, false))
                try:
                    false.enter()
                except Unreachable:
                    break
            else:
                true.run_then_jump(builder.state, lambda: self.test(node.values[-1], otherwise))
            true.enter()
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            false = Label()
            otherwise.run_then_jump(builder.state, lambda: self.test(node.operand, false))
            false.enter()
        elif isinstance(node, ast.Compare):
            left = self.visit(node.left)
            for comparison, operand in zip(node.ops, node.comparators, strict=True):
                right = self.visit(operand)
                require(_COMPARISONS[type(comparison)](left, right), otherwise)
                left = right
        else:
            require(self.visit(node), otherwise)

    def choose(
        self, test: ast.expr, then: Callable[[], Any], otherwise: Callable[[], Any], end: Label
    ) -> Value:
        false = Label()

        def if_true() -> Any:
            self.test(test, false)
            return then()

        def if_false() -> Any:
            false.enter()
            return otherwise()

        end.run_then_jump(builder.state, if_true)
        end.run_then_jump(builder.state, if_false)
        return end.enter()

    def on_Constant(self, node: ast.Constant) -> Value:
        return wrap(node.value)

    def on_Name(self, node: ast.Name) -> Value:
        if not self.names_error(node.id):
            builder.unit.met.add(node)
        return self.load(node.id)

    def on_NamedExpr(self, node: ast.NamedExpr) -> Value:
        self.store(node.target.id, value := self.visit(node.value))
        return value  # type: ignore[no-any-return]

    def on_Attribute(self, node: ast.Attribute) -> Value:
        return attributes.get(self.visit(node.value), self.mangled(node.attr))

    def filled_entry(self, node: ast.AST) -> Value | None:
        """The entry, if a node fills a captured memo or reads what such a node has filled."""
        fill = getattr(node, "fill", None)
        if fill is None or not all(map(self.is_captured, fill.captured)):
            return None
        if (memo := self.visit(fill.memo)).kind is not dict or type(memo) is Cell:
            return None
        excuse(node)  # a copy is compiled in its place
        callee = Const(FillCall(fill.definition, self.function))
        return call(callee, list(map(self.load, fill.parameters)), {})

    def on_Subscript(self, node: ast.Subscript) -> Value:
        if (entry := self.filled_entry(node)) is not None:
            return entry
        return call_special(self.visit(node.value), "__getitem__", self.visit(node.slice))  # type: ignore[no-any-return]

    def on_Slice(self, node: ast.Slice) -> Value:
        parts = {"start": node.lower, "stop": node.upper, "step": node.step}
        return Record(
            slice, {name: self.visit(part) if part else NONE for name, part in parts.items()}
        )

    def on_BinOp(self, node: ast.BinOp) -> Value:
        if isinstance(node.right, ast.Set) and isinstance(node.op, (ast.Sub, ast.BitOr)):
            left, items = self.visit(node.left), self._members(node.right)
            with builder.inside(Rewritten):
                return with_set_display(OPERATORS[type(node.op)], left, items)
        match node:
            case ast.BinOp(ast.Constant(str(template)), ast.Mod(), ast.Tuple(parts)):
                return self._formatted(Const(template), parts)
        return arithmetic.binary(
            OPERATORS[type(node.op)], self.visit(node.left), self.visit(node.right)
        )

    def _formatted(self, template: Value, nodes: Sequence[ast.expr]) -> Value:
        """With `%`, CPython may turn each item into text before it evaluates the next."""
        rollback, items = checkpoint(), self._display(tuple, nodes)
        if _has_fixed_text(items):
            return arithmetic.binary("mod", template, items)
        rollback()
        return _reordered(lambda: arithmetic.binary("mod", template, self._display(tuple, nodes)))

    def on_UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return negate(comparisons.truth(self.visit(node.operand)))
        return arithmetic.unary(OPERATORS[type(node.op)], self.visit(node.operand))

    def on_BoolOp(self, node: ast.BoolOp) -> Value:
        end, stops_at = Label(), isinstance(node.op, ast.Or)

        def operands() -> Any:
            for operand in node.values[:-1]:
                value = self.visit(operand)
                states = fork(comparisons.truth(value))
                end.add_incoming(
                    states[not stops_at], wrap(stops_at) if value.kind is bool else value
                )
                _continue_on(states[stops_at])
            return self.visit(node.values[-1])

        end.run_then_jump(builder.state, operands)
        return end.enter()

    def on_Compare(self, node: ast.Compare) -> Value:
        if len(node.ops) > 1:
            return self._chain(self.visit(node.left), node.ops, node.comparators)
        return _COMPARISONS[type(node.ops[0])](
            self.visit(node.left), self.visit(node.comparators[0])
        )

    def _chain(
        self, left: Value, operators: Sequence[ast.cmpop], rest: Sequence[ast.expr]
    ) -> Value:
        """`a < b < c` gives the first false result, or else the last, which need not be bools."""
        right = self.visit(rest[0])
        result = _COMPARISONS[type(operators[0])](left, right)
        if len(rest) == 1:
            return result
        return when(
            comparisons.truth(result),
            lambda: self._chain(right, operators[1:], rest[1:]),
            lambda: FALSE if result.kind is bool else result,
        )

    def on_IfExp(self, node: ast.IfExp) -> Value:
        return self.choose(
            node.test, lambda: self.visit(node.body), lambda: self.visit(node.orelse), Label()
        )

    def _display(self, kind: type, nodes: Sequence[ast.expr]) -> Value:
        """A tuple or list written out, perhaps with stars."""
        if not any(isinstance(node, ast.Starred) for node in nodes):
            items = Items(kind, tuple(map(self.visit, nodes)))
            return Cell(items) if kind is list else items
        result: Value = Items(tuple, ())
        for node in nodes:
            if isinstance(node, ast.Starred):
                part = run(tuple, self.visit(node.value))
            else:
                part = Items(tuple, (self.visit(node),))
            result = arithmetic.binary("add", result, part)
        return run(list, result) if kind is list else result

    def on_Tuple(self, node: ast.Tuple) -> Value:
        return self._display(tuple, node.elts)

    def on_List(self, node: ast.List) -> Value:
        return self._display(list, node.elts)

    def _members(self, node: ast.Set) -> Value:
        """In a long or starred set, CPython hashes each item before it evaluates the next."""
        is_short = len(node.elts) <= 30 and ast.Starred not in map(type, node.elts)
        with builder.using(handlers=builder.handlers if is_short else ()):
            return self._display(tuple, node.elts)

    def on_Set(self, node: ast.Set) -> Value:
        items = self._members(node)
        with builder.inside(Rewritten):
            return run(set, items)  # type: ignore[no-any-return]

    def on_Dict(self, node: ast.Dict) -> Value:
        mapping = containers.empty(Const(dict))
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                run(dict.update, mapping, require_kind(self.visit(value), Mapping))
            else:
                run(dict.__setitem__, mapping, self.visit(key), self.visit(value))
        return mapping  # type: ignore[no-any-return]

    def _collect(self, kind: Any, node: ast.expr) -> Value:
        with builder.inside(node):
            return run(kind, self.nested(node))  # type: ignore[no-any-return]

    def on_ListComp(self, node: ast.ListComp) -> Value:
        return self._collect(list, node)

    def on_SetComp(self, node: ast.SetComp) -> Value:
        return self._collect(set, node)

    def on_DictComp(self, node: ast.DictComp) -> Value:
        return self._collect(dict, node)

    def on_GeneratorExp(self, node: ast.GeneratorExp) -> Value:
        return self.nested(node)

    def on_Lambda(self, node: ast.Lambda) -> Value:
        return self.nested(node)

    def on_JoinedStr(self, node: ast.JoinedStr) -> Value:
        parts = [self.visit(part) for part in node.values] or [Const("")]
        if len(parts) > 1:  # `format` may give back a subclass, whose `+` is its own
            parts = [it if it.kind is str else run(arithmetic.as_built_in, it) for it in parts]
        return functools.reduce(functools.partial(arithmetic.binary, "add"), parts)  # type: ignore[no-any-return]

    def on_FormattedValue(self, node: ast.FormattedValue) -> Value:
        value = self.visit(node.value)
        convert, spec = _CONVERSIONS.get(node.conversion), node.format_spec

        def text() -> Any:
            converted = run(convert, value) if convert else value
            return run(format, converted, self.visit(spec) if spec else Const(""))

        # Before Python 3.13, the conversion comes after the specification.
        return _reordered(text) if convert and spec and not _has_fixed_text(value) else text()

    def on_Call(self, node: ast.Call) -> Value:
        with builder.inside(node):
            if (whole := idiom(node, self.visit)) is not None:
                builder.unit.met.update((node, getattr(node.func, "value", node)))  # `bin(...)`
                return whole  # type: ignore[no-any-return]
            callee = self.visit(node.func)
            arguments: list[Value] = []
            starred = None  # if it is alone, CPython spreads it after evaluating the keywords
            for argument in node.args:
                if not isinstance(argument, ast.Starred):
                    arguments.append(self.visit(argument))
                elif len(node.args) == 1:
                    starred = self.visit(argument.value)
                else:
                    arguments += containers.spread(self.visit(argument.value))
            if starred is not None and not node.keywords:
                builder.unit.met.add(node)
                return containers.call_starred(callee, starred)
            keywords: dict[str, Value] = {}
            for keyword in node.keywords:
                value = self.visit(keyword.value)
                given = {keyword.arg: value} if keyword.arg else containers.spread_keywords(value)
                if keywords.keys() & given:
                    raise Unsupported("an argument that is given twice", "give it once")
                keywords |= given
            if starred is not None:
                arguments += containers.spread(starred)
            if type(callee) is Const and callee.value is super and not arguments:
                arguments = [self.load("__class__"), self._first_argument()]
            builder.unit.met.add(node)
            return call(callee, arguments, keywords)

    def _first_argument(self) -> Value:
        """What `super()` takes for the instance."""
        frame: Any = self
        while isinstance(frame.scope.node, _INLINED_BY_CPYTHON):
            frame = frame.parent
        code = self.function.__code__
        if (
            not frame.scope.instance
            or self.owner("__class__")
            or "__class__" not in code.co_freevars
        ):
            fail()
        if frame.parent is None and frame.scope.instance != code.co_varnames[0]:
            raise OnceCompiled("super() where a memo is filled", "name its two arguments")
        return frame.load(frame.scope.instance)  # type: ignore[no-any-return]

    def on_Yield(self, node: ast.Yield) -> Value:
        assert self.consume is not None
        self.consume(self.visit(node.value) if node.value else NONE)
        return NONE


def _has_fixed_text(value: Value) -> bool:
    """Whether it makes no difference when a value is turned into text."""
    return not any(
        kind.__hash__ is None or overrides(kind, "__str__", "__repr__")
        for kind in kinds_within(value)
    )


def _reordered(action: Callable[[], Value]) -> Value:
    """Code whose steps CPython may take in another order."""
    with builder.using(handlers=()):
        return without_effects(action)[0]


def require(value: Value, otherwise: Label) -> None:
    """Go on if a value is true, and jump if not."""
    true, false = fork(comparisons.truth(value))
    otherwise.add_incoming(false)
    _continue_on(true)


def _continue_on(state: AbstractState | None) -> None:
    if state is None:
        raise Unreachable
    builder.state = state
