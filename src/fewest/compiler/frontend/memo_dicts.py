"""Recognise a function that keeps a memo by hand, and read it as one that `functools.cache` wraps.

The function must look its key up first, return a hit as it is, and return whatever it stores. Its
copy has no stores. It still consults the entries that the dict had when the search began, so base
cases that were put there beforehand, and even stale entries, count just as they do in CPython.
"""

import ast
from collections.abc import Sequence
from typing import Any, NamedTuple

from fewest.compiler.frontend.append_to_yield import bare_copy
from fewest.compiler.frontend.scopes import Scope, scope_of
from fewest.compiler.operations.dispatch import primitive, run
from fewest.compiler.shapes.base import memoised
from fewest.compiler.values import dict_uses
from fewest.compiler.values.abstract import MISSING, Const, Value

_HIT = ".hit"


class HandMemo(NamedTuple):
    """`function` is the copy. `memo` is a name or an attribute of one, and `key` has parameters."""

    function: ast.FunctionDef
    memo: ast.expr
    key: frozenset[str]
    catches: bool
    """Whether it tells a miss by the name `KeyError`, which must then be the built-in."""


@primitive(split=0)
def _recall(memo: Value, key: Value, default: Value) -> Value:
    if type(memo) is Const:  # tables are found by a dict's identity, and these must be its own
        entries = memo.value
        memo = Const(memoised(entries, "entries of a memo", entries.copy))
    with dict_uses.unnoted():
        return run(dict.get, memo, key, default)  # type: ignore[no-any-return]


def hand_memo(function: Any) -> HandMemo | None:
    """The memo that a function's syntax tree keeps, if it has one of the usual forms."""
    if not hasattr(function, "hand_memo"):
        function.hand_memo = None
        if not scope_of(function).is_generator and hasattr(function, "name"):
            items = (it for it in ast.walk(function) if isinstance(it, ast.Subscript))
            stores = {ast.unparse(it): it for it in items if isinstance(it.ctx, ast.Store)}
            found = (_Rewriter(function, store).rewrite() for store in stores.values())
            function.hand_memo = next(filter(None, found), None)
    return function.hand_memo  # type: ignore[no-any-return]


class Fill(NamedTuple):
    """`if key not in memo: memo[key] = ...` inside a function, as a function of its own."""

    definition: ast.FunctionDef
    memo: ast.expr
    parameters: list[str]
    captured: frozenset[str]
    """The other names that it reads, which must not be variables of an enclosing function."""


class FillCall:
    """What is called in place of a fill. `function` is the real one that it stands in."""

    def __init__(self, definition: ast.FunctionDef, function: Any) -> None:
        self.definition, self.function = definition, function


def mark_fill(scope: Scope, node: Any, following: Sequence[ast.stmt]) -> None:
    """Give an `if` that fills a memo, and each read of that entry that follows, their `fill`."""
    node.fill = None
    match node:
        case ast.If(ast.Compare(key, [ast.NotIn()], [memo]), _, []):
            entry = ast.Subscript(memo, key, ast.Load())
        case _:
            return
    own = _names(node, _CHANGES)
    read = _names(node, (ast.Load,)) - own
    parameters = sorted(read & scope.locals)
    is_plain = not any(isinstance(each, _LEAVES_OR_BINDS) for each in ast.walk(node))
    if not is_plain or not own <= scope.locals or own & (scope.live_after[node] | scope.pinned):
        return
    definition: Any = ast.parse(f"def fill({', '.join(parameters)}): pass").body[0]
    definition.body = [bare_copy(node), ast.copy_location(ast.Return(entry), node)]
    later = [each for statement in following for each in ast.walk(statement)]
    changing = {getattr(it, "id", None) for it in later if type(getattr(it, "ctx", 0)) in _CHANGES}
    changing |= {getattr(each, field, None) for each in later for field in _BINDING_FIELDS}
    if hand_memo(definition) is not None and (changing | scope.pinned).isdisjoint(read):
        fill = Fill(definition, memo, parameters, frozenset(read - scope.locals))
        for each in node, *(it for it in later if isinstance(it, ast.Subscript)):
            if each is node or _says(each, ast.unparse(entry)):
                vars(each)["fill"] = fill


def _names(node: Any, contexts: tuple[type, ...]) -> set[str]:
    """The names that are used in some ways, other than the variables of comprehensions."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, contexts) else set()
    found = set[str]().union(*(_names(child, contexts) for child in ast.iter_child_nodes(node)))
    if not (clauses := getattr(node, "generators", None)):
        return found
    targets = (_names(clause.target, _CHANGES) for clause in clauses)
    return found.difference(*targets) | _names(clauses[0].iter, contexts)


_CHANGES = ast.Store, ast.Del
_BINDING_FIELDS = "name", "asname", "rest", "arg"
_LEAVES_OR_BINDS = (
    *(ast.Return, ast.Yield, ast.YieldFrom, ast.Break, ast.Continue),
    *(ast.Global, ast.Nonlocal, ast.FunctionDef, ast.Lambda, ast.ExceptHandler),
)


def _constant(value: Any) -> ast.expr:
    return ast.Constant(value)


class _Rewriter:
    def __init__(self, function: ast.FunctionDef, store: ast.Subscript) -> None:
        self._function, self._memo, self._key = function, store.value, store.slice
        self._entry = ast.unparse(store)

    def rewrite(self) -> HandMemo | None:
        if not isinstance(getattr(self._memo, "value", self._memo), ast.Name):
            return None
        function: Any = bare_copy(self._function)
        for position in range(len(body := function.body)):
            rest = self._without_look_up(body[position:])
            if rest is not None and (names := self._parameters_in_key(body[:position])) is not None:
                catches = isinstance(body[position], ast.Try)
                function.body = self._without_stores([*body[:position], *rest], None)
                return HandMemo(ast.fix_missing_locations(function), self._memo, names, catches)
        return None

    def _parameters_in_key(self, before: Sequence[ast.stmt]) -> frozenset[str] | None:
        """The key must be parameters, or a variable that holds them. None of them may change."""
        nodes = list(ast.walk(self._function))
        if any(isinstance(node, (ast.Match, ast.Import, ast.ImportFrom)) for node in nodes):
            return None  # they bind names in other ways
        variables = (node for node in nodes if isinstance(node, ast.Name))
        assigned = [each.id for each in variables if not isinstance(each.ctx, ast.Load)]
        assigned += [getattr(node, "name", "") for node in nodes[1:]]
        signature = ast.iter_child_nodes(self._function.args)
        parameters = {it.arg for it in signature if isinstance(it, ast.arg)}
        key, root = self._key, getattr(self._memo, "value", self._memo)
        for statement in before:
            match statement, key:
                case ast.Assign([ast.Name(name)], value), ast.Name(same) if name == same:
                    key = value if assigned.count(name) == 1 and name not in parameters else key
        parts = key.elts if isinstance(key, ast.Tuple) else [key]
        names = frozenset(getattr(part, "id", "") for part in parts)
        is_named = isinstance(self._memo, (ast.Name, ast.Attribute)) and isinstance(root, ast.Name)
        if is_named and names <= parameters and {*names, ast.unparse(root)}.isdisjoint(assigned):
            return names
        return None

    def _without_look_up(self, body: list[Any]) -> list[ast.stmt] | None:
        """The statements, if they begin with the look-up, with `_recall` in its place."""
        memo, key, entry = ast.unparse(self._memo), ast.unparse(self._key), self._entry
        is_hit, is_miss, get = f"{key} in {memo}", f"{key} not in {memo}", f"{memo}.get({key})"
        first, rest = body[0], body[1:]
        match body:
            case [ast.If(test, [hit], miss), *_] if _says(test, is_hit) and _returns(hit, entry):
                return [self._return_a_hit(first), *miss, *rest]
            case [ast.If(test, miss, []), end] if _says(test, is_miss) and _returns(end, entry):
                return [self._return_a_hit(first), *miss, end]
            case [
                ast.Try([hit], [ast.ExceptHandler(ast.Name("KeyError"), None, miss)], [], []),
                *_,
            ]:
                return [self._return_a_hit(first), *miss, *rest] if _returns(hit, entry) else None
            case [ast.Assign([ast.Name(name)], value), ast.If(test, then, otherwise), *after]:
                tests_hit = _says(test, f"{name} is not None") and _returns(then[0], name)
                tests_miss = _says(test, f"{name} is None") and not otherwise and after
                if _says(value, get) and (tests_hit or (tests_miss and _returns(after[0], name))):
                    first.value = self._recall(None)
                    return body
        return None

    def _recall(self, default: Any) -> ast.expr:
        return ast.Call(_constant(_recall), [self._memo, self._key, _constant(default)], [])

    def _return_a_hit(self, place: ast.stmt) -> ast.stmt:
        hit = ast.NamedExpr(ast.Name(_HIT, ast.Store()), self._recall(MISSING))
        test = ast.Compare(hit, [ast.IsNot()], [_constant(MISSING)])
        return ast.copy_location(ast.If(test, [ast.Return(ast.Name(_HIT, ast.Load()))], []), place)

    def _without_stores(self, block: list[Any], following: Any) -> list[ast.stmt]:
        """A store whose value is then returned becomes a return. Any other is left, and refused."""
        result = []
        for statement, after in zip(block, [*block[1:], following], strict=False):
            if isinstance(statement, (ast.If, ast.For, ast.While)):
                after = after if isinstance(statement, ast.If) else None
                statement.body = self._without_stores(statement.body, after)
                statement.orelse = self._without_stores(statement.orelse, after)
            elif isinstance(statement, ast.Assign) and self._is_returned(statement, after):
                statement = ast.copy_location(ast.Return(statement.value), statement)
            elif _returns(statement, self._entry):  # reached only if nothing was stored
                statement = ast.copy_location(ast.Raise(None, None), statement)
            result.append(statement)
        return result

    def _is_returned(self, store: ast.Assign, after: Any) -> bool:
        others = [each for each in store.targets if not _says(each, self._entry)]
        own = scope_of(self._function).locals
        if len(others) == len(store.targets) or any(ast.unparse(it) not in own for it in others):
            return False
        names = [each.id for each in (*others, store.value) if isinstance(each, ast.Name)]
        return any(_returns(after, text) for text in (self._entry, *names))


def _says(node: ast.AST, text: str) -> bool:
    return ast.unparse(node) == text


def _returns(statement: Any, text: str) -> bool:
    return isinstance(statement, ast.Return) and _says(statement, f"return {text}")
