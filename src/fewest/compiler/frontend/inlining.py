"""Inlining: bind a function's arguments, and compile its body where it is called."""

import __future__

import ast
import functools
import sys
from collections.abc import Iterable, Sequence
from types import ModuleType
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.environment import environment
from fewest.compiler.errors import OnceCompiled, Unreachable, Unsupported
from fewest.compiler.frontend import source
from fewest.compiler.frontend.append_to_yield import as_generator
from fewest.compiler.frontend.argument_checks import check_arguments, require_kind
from fewest.compiler.frontend.coverage import excuse
from fewest.compiler.frontend.frames import Frame
from fewest.compiler.frontend.scopes import FIRST_ITERABLE, Scope, scope_of
from fewest.compiler.frontend.statements import Statements
from fewest.compiler.operations.constant_folding import Keywords
from fewest.compiler.operations.dispatch import CompileTimeFunction
from fewest.compiler.operations.eager_iteration import watched_containers
from fewest.compiler.operations.iteration import Consumer, Generator
from fewest.compiler.shapes.arrays import KnownEntries
from fewest.compiler.values.abstract import Cell, Const, Items, Value, wrap
from fewest.compiler.values.guards import fail

MAX_NESTED_CALLS = 8
_IN_TYPES = ast.Subscript, ast.Tuple, ast.List, ast.BinOp, ast.Attribute, ast.Name, ast.Constant
_POSTPONES = __future__.annotations.compiler_flag


class TooDeep(Unsupported):
    """A function calls itself more deeply than inlining can follow."""

    scope: Scope


class Call(Statements):
    def nested(self, node: Any) -> Value:
        self.shared_at = min(self.shared_at, builder.unit.next_id())
        if isinstance(node, (ast.FunctionDef, ast.Lambda)):
            arguments = node.args
            defaults = [self.visit(default) for default in arguments.defaults]
            pairs = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
            named = {each.arg: self.visit(default) for each, default in pairs if default}
            if sys.version_info < (3, 14) and not self.function.__code__.co_flags & _POSTPONES:
                self._annotate(node)
            return Function(scope_of(node), self.function, self, defaults, named)
        comprehension = Function(scope_of(node), self.function, self, (), {})
        first = require_kind(self.visit(node.generators[0].iter), Iterable)
        return comprehension.start({FIRST_ITERABLE: first})

    def _annotate(self, node: ast.FunctionDef | ast.Lambda) -> None:
        """CPython evaluates annotations, so they must not raise, and their calls are made."""
        parameters = (each for each in ast.iter_child_nodes(node.args) if type(each) is ast.arg)
        annotations = [*(each.annotation for each in parameters), getattr(node, "returns", None)]
        for annotation in filter(None, annotations):
            parts = [it for it in ast.walk(annotation) if isinstance(it, ast.expr)]
            names = [it.id for it in parts if isinstance(it, ast.Name)]
            if all(isinstance(it, _IN_TYPES) for it in parts) and not any(map(self.owner, names)):
                things = {name: self._captured(name) for name in names}
                if all(map(_belongs_in_types, things.values())):
                    excuse(annotation)
                    _evaluate_type(annotation, things)
                    continue
            self.visit(annotation)

    def run(self, variables: dict[str, Value]) -> Value:
        if builder.call_stack.count(self.scope) >= MAX_NESTED_CALLS:
            error = TooDeep("recursion", "use a loop with a list as its stack")
            error.scope = self.scope
            raise error
        if self.parent is None and not self.scope.is_rewritten:
            if sys.flags.bytes_warning and not builder.kernel_mode:
                raise OnceCompiled("the warnings of `python -b`", "leave that flag out")
            _require_distinct_names(self.scope)
            builder.unit.inlined[self.scope.node] = self.function.__code__
        builder.state.slots.update(((self, name), value) for name, value in variables.items())
        self.end.drop_dead = lambda: self.keep_only(frozenset())
        try:
            with builder.inside(self.scope):
                self.end.run_then_jump(builder.state, self._body)
                return self.end.enter()
        finally:
            self.finished = True

    def _body(self) -> None:
        self.block(self.scope.body)
        if self.returns_to is not None:
            fail()


class Function(CompileTimeFunction):
    """A function whose source is at hand. `parent` is the frame that it was defined in."""

    def __init__(
        self,
        scope: Scope,
        function: Any,
        parent: Frame | None,
        defaults: Sequence[Value],
        named: Keywords,
    ) -> None:
        self.scope, self.function, self.parent = scope, function, parent
        self.defaults, self.named = defaults, named
        scope.is_rewritten = function.__code__.co_filename.startswith(source.COMPILER)
        self.mergeable = not defaults and not named

    @classmethod
    def of(cls, function: Any) -> "Function":
        scope = scope_of(source.definition(function))
        scope.commutes = getattr(function, "commutes", False)
        scope.raises = getattr(function, "raises", ())
        defaults, named = environment().defaults(function)
        named = {name: wrap(value) for name, value in named.items()}
        return cls(scope, function, None, list(map(wrap, defaults)), named)

    def invoke(self, arguments: Sequence[Value], keywords: Keywords) -> Value:
        return self.start(self.bind(arguments, keywords))

    def start(self, variables: dict[str, Value]) -> Value:
        if self.scope.is_generator:
            values = Items(tuple, tuple(variables.values()))
            is_lazy = isinstance(self.scope.node, ast.FunctionDef) and not self.scope.is_rewritten
            watched = {} if is_lazy else watched_containers(values)
            produce = functools.partial(self._produce, list(variables), watched)
            generator = Generator(produce, values, is_closed=True)
            generator.function = self
            return generator
        return self.inline(variables)

    def inline(self, variables: dict[str, Value]) -> Value:
        return Call(self.scope, self.function, self.parent).run(variables)

    def feed(self, arguments: Sequence[Value], consume: Consumer) -> None:
        """Compile a loop over what the function gives, for a consumer that has no effects."""
        if not self.scope.is_generator and (generator := as_generator(self.scope.node)):
            twin = Function(
                scope_of(generator), self.function, self.parent, self.defaults, self.named
            )
            return twin.feed(arguments, consume)
        frame = Call(self.scope, self.function, self.parent)
        frame.feeds_search = True
        if self.scope.is_generator:
            frame.consume = _outside(consume)
        else:
            frame.returns_to = _outside(consume)
        frame.run(self.bind(arguments, {}))
        return None

    def _produce(
        self, names: list[str], watched: dict[Cell, Any], values: Items, consume: Consumer
    ) -> None:
        if any(builder.state.slots.get(cell) is not old for cell, old in watched.items()):
            raise OnceCompiled(
                "a set, dict or deque that changes after an iterator was made of it",
                "make the iterator a list",
            )
        frame = Call(self.scope, self.function, self.parent)
        frame.consume = _outside(consume)
        # A StopIteration never leaves an iterator as itself, so CPython must deal with it.
        with builder.handling((StopIteration, None)):
            frame.run(dict(zip(names, values.items, strict=True)))

    def bind(self, arguments: Sequence[Value], keywords: Keywords) -> dict[str, Value]:
        signature = self.scope.node.args
        positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
        nameable = [each.arg for each in (*signature.args, *signature.kwonlyargs)]
        if (keywords or signature.kwonlyargs) and any(map(_is_private, nameable)):
            raise OnceCompiled("keywords beside a private parameter", "rename it without `__`")
        variables = dict(zip(positional, arguments, strict=False))
        named = {name: value for name, value in keywords.items() if name in nameable}
        others = {name: value for name, value in keywords.items() if name not in named}
        extra = tuple(arguments[len(positional) :])
        surplus = (extra and not signature.vararg) or (others and not signature.kwarg)
        defaults = dict(zip(reversed(positional), reversed(self.defaults), strict=False))
        clash = variables.keys() & named
        defaults |= {
            it.arg: self.named[it.arg] for it in signature.kwonlyargs if it.arg in self.named
        }
        variables = defaults | variables | named
        if surplus or clash or not variables.keys() >= {*positional, *nameable}:
            if self.function.__code__.co_filename.startswith(source.COMPILER):
                raise Unsupported(
                    f"a call to {self.function.__name__.strip('_')} with these arguments",
                    "use its simplest form, or write it out as a loop",
                )
            fail(TypeError)
        if signature.vararg:
            variables[signature.vararg.arg] = Items(tuple, extra)
        if signature.kwarg:
            entries = KnownEntries(dict, tuple(map(Const, others)), tuple(others.values()))
            variables[signature.kwarg.arg] = Cell(entries)
        if self.parent is None and self.function.__code__.co_filename.startswith(source.PRELUDE):
            starred = signature.vararg.arg if signature.vararg else None
            check_arguments(self.function, variables, starred)
        return variables


def _belongs_in_types(thing: Any) -> bool:
    homes = "types", "typing", "typing_extensions", "collections.abc"
    return isinstance(thing, (type, ModuleType, int, str)) or type(thing).__module__ in homes


def _evaluate_type(annotation: ast.expr, names: dict[str, Any]) -> None:
    try:
        eval(compile(ast.Expression(annotation), "<annotation>", "eval"), names)
    except Exception:
        fail()


def _require_distinct_names(scope: Scope) -> None:
    """Inside a class `B`, `__t` and `_B__t` are one variable."""
    names = scope.all_names
    for private in filter(_is_private, names):
        if any(name != private and name.endswith(private) for name in names):
            raise OnceCompiled(f"two names that end in {private}", "rename one")


def _is_private(name: str) -> bool:
    """Whether a class renames it."""
    return name.startswith("__") and not name.endswith("__")


def _outside(consume: Consumer) -> Consumer:
    """The consumer, made to run with the current call stack and handlers, not its producer's."""
    calls, handlers = builder.call_stack, builder.handlers

    def resume(item: Value) -> None:
        stack = *calls, builder.call_stack[len(calls) :]
        own_handlers, waiting = builder.handlers[len(handlers) :], len(builder.jumps)
        try:
            with builder.using(call_stack=stack, handlers=handlers):
                consume(item)
        except Unreachable:
            _require_no_clean_up(own_handlers, waiting)
            raise
        _require_no_clean_up(own_handlers, waiting)

    return resume


def _require_no_clean_up(handlers: Sequence[tuple[Any, Any]], waiting: int) -> None:
    """A consumer that jumps out abandons the generator, and CPython then closes it."""
    if len(builder.jumps) > waiting and any(issubclass(GeneratorExit, it) for it, _ in handlers):
        raise OnceCompiled(
            "a generator that is left early while it catches GeneratorExit",
            "name the errors after `except`",
        )
