"""Statements. Each kind of node has a method named after it."""

import ast
import builtins
import contextlib
import functools
import sys
from collections.abc import Sequence
from typing import Any

from fewest.compiler.backend.builder import builder, checkpoint
from fewest.compiler.environment import environment
from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.frontend.coverage import excuse, note_ending, note_narrow
from fewest.compiler.frontend.expressions import OPERATORS
from fewest.compiler.frontend.memo_dicts import mark_fill
from fewest.compiler.frontend.patterns import Patterns
from fewest.compiler.frontend.scopes import assigned_in, names_used
from fewest.compiler.operations import arithmetic, attributes, containers
from fewest.compiler.operations.constant_folding import kinds_of
from fewest.compiler.operations.control_flow import Label, loop
from fewest.compiler.operations.dispatch import call_special, overrides, run
from fewest.compiler.operations.iteration import Consumer, iterate
from fewest.compiler.operations.order_guards import extreme_commutes
from fewest.compiler.values import memory
from fewest.compiler.values.abstract import NONE, UNBOUND, UNKNOWN, Cell, Value, known, wrap
from fewest.compiler.values.guards import fail

_IN_MESSAGES = ast.Constant, ast.Name, ast.Load, ast.JoinedStr, ast.FormattedValue


class Statements(Patterns):
    returns_to: Consumer | None = None
    """If set, the caller only loops over the result, so each `return` feeds this directly."""

    feeds_search = False

    def block(self, body: Sequence[ast.stmt]) -> None:
        for position, statement in enumerate(body):
            if type(statement) is ast.If and not hasattr(statement, "fill"):
                mark_fill(self.scope, statement, body[position + 1 :])
            self.visit(statement)

    def on_Pass(self, node: ast.AST) -> None:
        pass

    on_Global = on_Nonlocal = on_Pass

    def on_Expr(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.YieldFrom):
            assert self.consume is not None
            self._feed(node.value.value, self.consume, builder.handlers)
        else:
            self.visit(node.value)

    def _feed(self, node: ast.expr, consume: Consumer, handlers: Any) -> None:
        """Loop over a value. `handlers` are those in force once it has been evaluated."""
        with builder.inside(node):
            # A list comprehension whose items go straight to the search need not be built.
            lazy = isinstance(node, ast.ListComp) and self.feeds_search and not builder.handlers
            items = self.nested(node) if lazy else self.visit(node)
            with builder.using(handlers=handlers):
                iterate(items, consume)

    def on_Return(self, node: ast.Return) -> None:
        if self.returns_to is None:
            self.end.jump(self.visit(node.value) if node.value else NONE)
        if node.value is None:
            fail()
        self._feed(node.value, self.returns_to, ())
        self.end.jump()

    def on_FunctionDef(self, node: ast.FunctionDef) -> None:
        if node.decorator_list:
            raise Unsupported("a decorator on an inner function", "define it at the top level")
        generic = {each.name for each in getattr(node, "type_params", ())}
        if generic and any(map(generic.intersection, map(names_used, node.body))):
            raise OnceCompiled("a type parameter that is used as a value", "pass the type")
        self.store(node.name, self.nested(node))

    def on_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            _imported(whole := self.mangled(alias.name))
            package, *path = whole.split(".")
            module = functools.reduce(
                self._member, path if alias.asname else (), _imported(package)
            )
            self.store(alias.asname or alias.name.partition(".")[0], module)

    def on_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = _imported("." * node.level + self.mangled(node.module or ""))
        for alias in node.names:
            self.store(alias.asname or alias.name, self._member(module, alias.name))

    def _member(self, module: Value, name: str) -> Value:
        with builder.using(handlers=()):  # an import does more than raise AttributeError
            return attributes.get(module, self.mangled(name))

    def on_Assign(self, node: ast.Assign) -> None:
        if builder.accesses is not None and self._accumulates(node):
            return
        # A loop's hints know an object by where it was made, so each assignment is a place.
        with builder.inside(node):
            value = self.visit(node.value)
        for target in node.targets:
            self.assign(target, value)

    def _accumulates(self, node: ast.Assign) -> bool:
        """Compile `x = x + y` or `x = min(x, y)` as one access, which a loop over a set allows."""
        match node:
            case ast.Assign(
                [ast.Name(name)], ast.BinOp(ast.Name(same) as read, operator, operand)
            ) if name == same:
                excuse(read)
                self._update(name, OPERATORS[type(operator)], operand, arithmetic.binary)
            case ast.Assign(
                [ast.Name(name)],
                ast.Call(ast.Name("min" | "max" as how), [ast.Name(same), operand], []) as call,
            ) if name == same and known(self.load(how)) in (min, max):
                builder.unit.met.update((call, call.func, call.args[0]))
                choose = known(self.load(how))
                old, new = self.load(name, choose.__name__), self.visit(operand)
                commutes = extreme_commutes((self.owner(name), name), old, new)
                access = choose.__name__ if commutes else "write"
                self.store(name, run(choose, old, new), access)
            case _:
                return False
        return True

    def _update(self, name: str, operation: str, operand: ast.expr, apply: Any) -> None:
        access = "add" if operation == "sub" else operation
        old, other = self.load(name, access), self.visit(operand)
        if builder.accesses is not None:
            methods = [f"__{side}{operation}__" for side in ("", "r", "i")]
            if any(overrides(kind, *methods) for kind in kinds_of(old) | kinds_of(other)):
                self.load(name)  # an operator of the user's need not commute
        new = apply(operation, old, other)
        if new is not old or self.load(name, access) is not old:
            self.store(name, new, access if new.kind in (int, bool) else "write")

    def on_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value is not None:
            self.assign(node.target, self.visit(node.value))
        elif not isinstance(node.target, ast.Name):  # CPython evaluates its parts
            for part in ast.iter_child_nodes(node.target):
                if isinstance(part, ast.expr):
                    self.visit(part)

    def on_AugAssign(self, node: ast.AugAssign) -> None:
        operation, target = OPERATORS[type(node.op)], node.target
        if isinstance(target, ast.Name):
            self._update(target.id, operation, node.value, functools.partial(_in_place, node))
            return
        owner = self.visit(target.value)
        if isinstance(target, ast.Attribute):
            name = self.mangled(target.attr)
            new = _in_place(node, operation, attributes.get(owner, name), self.visit(node.value))
            attributes.put(owner, name, new)
            builder.unit.met.add(target)
        else:
            old = call_special(owner, "__getitem__", index := self.visit(target.slice))
            new = _in_place(node, operation, old, self.visit(node.value))
            builder.unit.met.add(target)
            call_special(owner, "__setitem__", index, new)

    def assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.store(target.id, value)
        elif isinstance(target, ast.Attribute):
            attributes.put(self.visit(target.value), self.mangled(target.attr), value)
            builder.unit.met.add(target)
        elif isinstance(target, ast.Subscript):
            self._change_item(target, "__setitem__", value)
        else:
            targets = target.elts  # type: ignore[attr-defined]
            stars = [index for index, each in enumerate(targets) if isinstance(each, ast.Starred)]
            items = containers.unpack(value, len(targets), *stars)
            for each, item in zip(targets, items, strict=True):
                self.assign(each.value if isinstance(each, ast.Starred) else each, item)

    def _change_item(self, target: ast.Subscript, method: str, *value: Value) -> None:
        owner, index = self.visit(target.value), self.visit(target.slice)
        builder.unit.met.add(target)
        call_special(owner, method, index, *value)

    def on_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                self._change_item(target, "__delitem__")
            elif isinstance(target, ast.Name):
                self.load(target.id)
                self.store(target.id, UNBOUND)
            else:
                raise Unsupported("this kind of del", "assign None instead")

    def _after(self, node: ast.stmt) -> Label:
        return self.label(self.scope.live_after[node])

    def on_If(self, node: ast.If) -> None:
        if self.filled_entry(node) is not None:
            return
        then, otherwise = (functools.partial(self.block, body) for body in (node.body, node.orelse))
        self.choose(node.test, then, otherwise, self._after(node))

    def on_Match(self, node: ast.Match) -> None:
        subject, end = self.visit(node.subject), self._after(node)

        def cases() -> None:
            for case in node.cases:
                missed = Label()
                end.run_then_jump(
                    builder.state, functools.partial(self._case, case, subject, missed)
                )
                missed.enter()

        end.run_then_jump(builder.state, cases)
        end.enter()

    def _case(self, case: ast.match_case, subject: Value, missed: Label) -> None:
        for name, value in self.match(case.pattern, subject, missed).items():
            self.store(name, value)
        if case.guard:
            self.test(case.guard, missed)
        self.block(case.body)

    def _iteration(self, node: ast.For | ast.While, end: Label) -> None:
        """One iteration of a loop's body."""
        again = self.label(self.scope.live_at_head[node])
        outer, self.loops = self.loops, [*self.loops, (end, again)]
        try:
            again.run_then_jump(builder.state, lambda: self.block(node.body))
        finally:
            self.loops = outer
        again.enter()

    def _looping(self, node: ast.For | ast.While) -> Any:
        names = assigned_in(node) if builder.kernel_mode else ()
        return builder.using(loop_variables=[(self, name) for name in names])

    def on_For(self, node: ast.For) -> None:
        end, iterable = self._after(node), self.visit(node.iter)
        self.keep_only(self.scope.live_at_head[node])

        def consume(item: Value) -> None:
            try:
                self.assign(node.target, item)
            except Unsupported as error:
                self.blame(error, node)
                raise
            self._iteration(node, end)

        def to_the_end() -> None:
            with builder.inside(node), self._looping(node):
                iterate(iterable, consume)
            self.block(node.orelse)

        end.run_then_jump(builder.state, to_the_end)
        end.enter()

    def on_While(self, node: ast.While) -> None:
        end, exhausted = self._after(node), Label()
        self.keep_only(self.scope.live_at_head[node])

        def iteration(words: Any) -> Any:
            self.test(node.test, exhausted)
            memory.burn_fuel()
            self._iteration(node, end)
            return words

        def otherwise() -> None:
            exhausted.enter()
            self.block(node.orelse)

        with builder.inside(node), self._looping(node):
            end.run_then_jump(builder.state, lambda: loop(iteration))
        end.run_then_jump(builder.state, otherwise)
        end.enter()

    def on_Break(self, node: ast.Break) -> None:
        self.loops[-1][0].jump()

    def on_Continue(self, node: ast.Continue) -> None:
        self.loops[-1][1].jump()

    def on_Assert(self, node: ast.Assert) -> None:
        if node.msg:
            note_ending(node.msg)
        if __debug__ and not builder.kernel_mode:
            self.choose(
                node.test, lambda: None, lambda: fail(None if node.msg else AssertionError), Label()
            )

    def on_Raise(self, node: ast.Raise) -> None:
        error = node.exc
        if not note_ending(node) or node.cause:
            fail()
        arguments: list[ast.expr] = []
        if isinstance(error, ast.Call) and not error.keywords:
            arguments, error = error.args, error.func
        # With no handler here, it is compiled only to show that CPython may run it unwatched.
        parts = (part for argument in arguments for part in ast.walk(argument))
        if not builder.handlers and not all(isinstance(it, _IN_MESSAGES) for it in parts):
            fail()
        rollback, met = checkpoint(), builder.unit.met.copy()
        try:
            kind: Any = known(self.load(error.id)) if isinstance(error, ast.Name) else None
            if not _is_plain_error(kind):
                fail()
            for argument in arguments:  # nothing reads them, but they may raise
                self.visit(argument)
        except Unsupported:
            rollback()
            builder.unit.met = met
            fail()
        builder.unit.met.update((error, node.exc))
        fail(kind if builder.handlers and issubclass(kind, Exception) else None)

    def on_Try(self, node: ast.Try) -> None:
        if node.finalbody:
            raise Unsupported("a finally clause", "put its statements after the `try`")
        end = self._after(node)
        labels = [Label() for _ in node.handlers]
        with builder.using(handlers=()):
            caught = [known(self.visit(h.type)) if h.type else BaseException for h in node.handlers]
        # CPython reads a clause only after an error, and by then a variable may have changed.
        parts = (part for h in node.handlers if h.type for part in ast.walk(h.type))
        has_variables = any(isinstance(it, ast.Name) and self.owner(it.id) for it in parts)
        if has_variables or any(kinds is UNKNOWN for kinds in caught):
            raise Unsupported(
                "an except clause that is chosen at run time", "name the errors after `except`"
            )
        if not all(map(_names_errors, caught)):
            raise OnceCompiled("this except clause", "name an exception, or a tuple of them")
        for handler, kinds in zip(node.handlers, caught, strict=True):
            if _names_errors(kinds, Exception):
                note_narrow(handler)

        def attempt() -> None:
            handlers = reversed(list(zip(caught, labels, strict=True)))
            with builder.inside(node), builder.handling(*handlers):
                self.block(node.body)
            self.block(node.orelse)

        def handle(handler: ast.ExceptHandler, label: Label) -> None:
            label.enter()
            with self.naming_error(handler.name) if handler.name else contextlib.nullcontext():
                self.block(handler.body)

        end.run_then_jump(builder.state, attempt)
        for handler, label in zip(node.handlers, labels, strict=True):
            end.run_then_jump(builder.state, functools.partial(handle, handler, label))
        end.enter()


def _in_place(node: ast.AugAssign, operation: str, old: Value, other: Value) -> Value:
    """If it could change captured data, it counts as met only once it has compiled."""
    if type(old) is Cell or not any(hasattr(it, f"__i{operation}__") for it in kinds_of(old)):
        builder.unit.met.add(node)
    new = arithmetic.binary(operation, old, other, in_place=True)
    builder.unit.met.add(node)
    return new


def _imported(name: str) -> Value:
    environment().modules.add(name)
    if sys.modules.get(name) is None:
        raise Unsupported(f"the import of {name}", "import it at the top of the file")
    return wrap(sys.modules[name])


def _names_errors(caught: Any, base: type = BaseException) -> bool:
    """CPython rejects anything else, and takes no notice of a metaclass."""
    kinds = caught if type(caught) is tuple else (caught,)
    return all(type(kind) is type and issubclass(kind, base) for kind in kinds)


def _is_plain_error(kind: Any) -> bool:
    """Whether making an exception takes any arguments, and runs none of the user's code."""
    particular = UnicodeError, OSError, SyntaxError, BaseExceptionGroup
    if type(kind) is not type or issubclass(kind, particular):
        return False
    others = (base for base in kind.__mro__ if vars(builtins).get(base.__name__) is not base)
    return all(vars(base).keys().isdisjoint(["__new__", "__init__", "__del__"]) for base in others)
