"""What can be told of a function from its text: its variables, and where each is still needed."""

import ast
import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from fewest.compiler.errors import OnceCompiled

Names: TypeAlias = frozenset[str]
Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

FIRST_ITERABLE = ".0"
_COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp
_NESTED = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, *_COMPREHENSIONS)
_EAGER_CALLS = {
    *("all", "any", "dict", "frozenset", "list", "max", "min", "next", "set", "sorted", "sum"),
    *("tuple", "join", "extend", "update"),
}


class Scope:
    """A function, or a comprehension rewritten as a generator.

    `pinned` variables may be read by an inner function at any time, so they are never dropped.
    """

    commutes = False
    """Set for the prelude's functions whose result is the same in whatever order they see items."""

    raises: Any = ()
    """The errors that may leave a function of the prelude."""
    is_rewritten = False
    """Set for the compiler's own functions, which stand for what CPython does in another way."""

    def __init__(self, node: Any) -> None:
        self.node = node
        self.body = _body(node)
        own = _walk(self.body, in_one_scope=True)
        positional = [*node.args.posonlyargs, *node.args.args] if hasattr(node, "args") else []
        self.instance: str | None = positional[0].arg if positional else None
        """The parameter that `super()` reads."""
        if isinstance(node, (ast.FunctionDef, ast.Lambda)):
            parameters = {it.arg for it in ast.iter_child_nodes(node.args) if type(it) is ast.arg}
            declared = [each for each in own if isinstance(each, (ast.Global, ast.Nonlocal))]
            walruses = [
                name for each in own if type(each) in _COMPREHENSIONS for name in _walruses(each)
            ]
            self.locals = frozenset([*parameters, *bound_names(own), *walruses]).difference(
                *(each.names for each in declared)
            )
            self.globals = {n for each in declared if type(each) is ast.Global for n in each.names}
        else:
            if any(type(it) is ast.Await or getattr(it, "is_async", 0) for it in _walk([node])):
                raise OnceCompiled("an asynchronous generator", "remove `async` and `await`")
            targets = (_assigned(clause.target) for clause in node.generators)
            self.locals, self.globals = frozenset([FIRST_ITERABLE]).union(*targets), set()
        self.is_generator = any(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in own)
        self.pinned = self.locals & _lazily_used(self.body)
        implicit = [self.instance for it in own if type(it) is ast.Name and it.id == "super"]
        self.droppable = self.locals.difference(self.pinned, implicit)
        self.live_after: dict[ast.AST, Names] = {}
        self.live_at_head: dict[ast.AST, Names] = {}
        self._block(self.body, frozenset(), (frozenset(), frozenset(), frozenset()))

    @functools.cached_property
    def all_names(self) -> Names:
        """Those of its variables and globals, and of all the scopes within it."""
        nodes = _walk([self.node])
        named = (it.id if type(it) is ast.Name else getattr(it, "arg", None) for it in nodes)
        return frozenset([*bound_names(nodes), *filter(None, named)])

    def _block(self, body: Sequence[ast.stmt], live: Names, exits: tuple[Names, ...]) -> Names:
        """The variables needed before statements. `exits` has those for break, continue, raise."""
        for statement in reversed(body):
            self.live_after[statement] = live
            live = self._statement(statement, live, exits) | exits[2]
        return live

    def _statement(self, node: Any, live: Names, exits: tuple[Names, ...]) -> Names:
        if isinstance(node, ast.If):
            needed = names_used(node.test).union(
                *(self._block(b, live, exits) for b in (node.body, node.orelse))
            )
            return needed - _assigned_first(node.test)
        if isinstance(node, (ast.For, ast.While)):
            header = node.iter if isinstance(node, ast.For) else node.test
            head = self._block(node.orelse, live, exits) | exits[2]
            head |= names_used(header) if isinstance(node, ast.While) else names_used(node.target)
            assigned = _assigned(getattr(node, "target", None))
            while (
                not (needed := self._block(node.body, head, (live, head, exits[2])) - assigned)
                <= head
            ):
                head |= needed
            self.live_at_head[node] = head
            return head | names_used(header)
        if isinstance(node, ast.Try):
            caught = exits[2].union(*(self._block(h.body, live, exits) for h in node.handlers))
            otherwise = self._block(node.orelse, live, exits)
            return self._block(node.body, otherwise, (*exits[:2], caught)) | caught
        if isinstance(node, ast.Match):
            bodies = [self._block(case.body, live, exits) for case in node.cases]
            tests = [
                names_used(part)
                for case in node.cases
                for part in (case.pattern, case.guard)
                if part
            ]
            return live.union(names_used(node.subject), *bodies, *tests)
        if isinstance(node, (ast.Break, ast.Continue)):
            return exits[isinstance(node, ast.Continue)]
        if isinstance(node, (ast.Return, ast.Raise)):
            return names_used(node)
        if isinstance(node, ast.Assign):
            return live.difference(*map(_assigned, node.targets)) | names_used(node)
        return live | names_used(node)


def scope_of(node: Any) -> Scope:
    if not hasattr(node, "scope"):
        node.scope = Scope(node)
    return node.scope  # type: ignore[no-any-return]


def _body(node: Any) -> list[ast.stmt]:
    if isinstance(node, ast.FunctionDef):
        return node.body
    if isinstance(node, ast.Lambda):
        return [ast.copy_location(ast.Return(node.body), node)]
    body: list[ast.stmt] = [ast.Expr(_yielding(node))]
    for clause in reversed(node.generators):
        for test in reversed(clause.ifs):
            body = [ast.If(test, body, [])]
        first = clause is node.generators[0]
        source = ast.Name(FIRST_ITERABLE, ast.Load()) if first else clause.iter
        body = [ast.For(clause.target, source, body, [])]
    return [ast.fix_missing_locations(ast.copy_location(body[0], node))]


def _yielding(node: Any) -> ast.expr:
    """What a comprehension does for each item. From Python 3.15, the item may be unpacked."""
    if type(node) is not ast.DictComp:
        starred = isinstance(node.elt, ast.Starred)
        return ast.YieldFrom(node.elt.value) if starred else ast.Yield(node.elt)
    if node.value is not None:
        return ast.Yield(ast.Tuple([node.key, node.value], ast.Load()))
    items: Any = dict.items
    return ast.YieldFrom(ast.Call(ast.Constant(items), [ast.Dict([None], [node.key])], []))


def _walk(nodes: Iterable[ast.AST], in_one_scope: bool = False) -> list[ast.AST]:
    """The nodes and all within them, parents first. `ast.walk` is slower."""
    found = list(nodes)
    for node in found:
        if in_one_scope and isinstance(node, _NESTED):
            found += _evaluated_outside(node)
        elif type(node) is not ast.Name:
            for field in node._fields:
                child = getattr(node, field, None)
                if type(child) is list:
                    found += [each for each in child if isinstance(each, ast.AST)]
                elif isinstance(child, ast.AST):
                    found.append(child)
    return found


def _evaluated_outside(node: Any) -> list[ast.AST]:
    """The parts of a function, a class or a comprehension that belong to the scope around it."""
    if isinstance(node, _COMPREHENSIONS):
        return [node.generators[0].iter]
    header = [node.args] if hasattr(node, "args") else [*node.bases, *node.keywords]
    returns = filter(None, [getattr(node, "returns", None)])
    return [*getattr(node, "decorator_list", ()), *header, *returns]


def bound_names(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(name := getattr(node, "name", None) or getattr(node, "rest", None), str):
            yield name


def _walruses(node: ast.AST) -> list[str]:
    return [each.target.id for each in _walk([node]) if isinstance(each, ast.NamedExpr)]


def _assigned(target: ast.AST | None) -> Names:
    """The variables that are sure to be assigned along with a target."""
    match target:
        case ast.Name(name):
            return frozenset([name])
        case ast.Starred(inner):
            return _assigned(inner)
        case ast.Tuple(parts) | ast.List(parts):
            return frozenset[str]().union(*map(_assigned, parts))
    return frozenset()


def assigned_in(node: Any) -> list[str]:
    """The variables that a statement may assign to, in a fixed order."""
    if not hasattr(node, "assigned"):
        node.assigned = sorted(set(bound_names(_walk([node], in_one_scope=True))))
    return node.assigned  # type: ignore[no-any-return]


def _assigned_first(test: ast.expr) -> Names:
    """The target of a walrus that a test begins with, unless its value reads the old one."""
    while isinstance(test, (ast.Compare, ast.BoolOp)):
        test = test.left if isinstance(test, ast.Compare) else test.values[0]
    if isinstance(test, ast.NamedExpr):
        return frozenset([test.target.id]) - names_used(test.value)
    return frozenset()


def names_used(node: Any) -> Names:
    """The names that a node may read, erring towards too many."""
    if not hasattr(node, "used"):
        nodes = _walk([node])
        changed = [each.target for each in nodes if isinstance(each, ast.AugAssign)]
        names = (each for each in nodes if isinstance(each, ast.Name))
        node.used = frozenset(
            name.id for name in names if not isinstance(name.ctx, ast.Store) or name in changed
        )
    return node.used  # type: ignore[no-any-return]


def _lazily_used(body: Sequence[ast.stmt]) -> Names:
    """The names in inner functions, and in generator expressions that may be consumed later."""
    names: set[str] = set()
    eager: set[ast.AST] = set()
    for node in _walk(body):
        if isinstance(node, ast.Call):
            name = getattr(node.func, "id", getattr(node.func, "attr", ""))
            if name in _EAGER_CALLS:
                eager.update(each for each in node.args[:1] if type(each) is ast.GeneratorExp)
            if name in ("max", "min", "sorted"):
                eager.update(each.value for each in node.keywords if each.arg == "key")
        elif (
            isinstance(node, (ast.FunctionDef, ast.Lambda, ast.GeneratorExp)) and node not in eager
        ):
            names.update(each.id for each in _walk([node]) if isinstance(each, ast.Name))
    return frozenset(names)
