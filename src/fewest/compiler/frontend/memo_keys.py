"""A memo takes equal arguments for the same, so CPython gives `f(True)` what `f(1)` gave, if that
came first. Native code would give each its own result, so rules that could tell are refused."""

import ast
import contextlib
import functools
from itertools import combinations
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.environment import environment
from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.frontend.inlining import Function
from fewest.compiler.premises import place_of, typed_parameters
from fewest.compiler.shapes.contained_types import kinds_within
from fewest.compiler.shapes.joins import join_all, key_shape, shape_of, stored_shape
from fewest.compiler.values.abstract import Value

_ENDLESS = {"count", "cycle", "repeat"}


def note_memoised_call(function: Function, variables: dict[str, Value], cached: Any = None) -> None:
    """`cached` is the `functools.cache` around the function, unless it keeps a memo by hand."""
    is_typed = cached is not None and cached.cache_parameters()["typed"]
    kinds = {name: kinds_within(value) for name, value in variables.items()}
    flags = {
        name
        for name, within in kinds.items()
        if within <= {int, bool} and _takes_true_for_one(function.scope.node, name)
    }
    typed = typed_parameters(kinds | {name: {int, bool} for name in flags}, is_typed)
    for name in sorted({each[0] for each in typed}):
        seen, shapes = builder.unit.memo.setdefault((function.scope, name), (set(), set()))
        seen.update(typed_parameters({name: kinds[name]}, is_typed))
        with contextlib.suppress(Unsupported):  # it holds a function
            shapes.add(stored_shape(shape_of(variables[name])))
        is_flag = name in flags and {each[2] for each in seen} <= {"builtins.int", "builtins.bool"}
        if not is_flag and any(one[1] == other[1] for one, other in combinations(seen, 2)):
            _require_one_type(name, shapes)
    if cached is not None:
        environment().cached_functions.append(cached)
        environment().premises.cached.setdefault(place_of(function.function), set()).update(typed)


@functools.lru_cache(maxsize=256)
def _takes_true_for_one(tree: Any, name: str) -> bool:
    """Whether a parameter is only tested, compared, added, or passed on as itself."""
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    own = [each.arg for each in (*tree.args.posonlyargs, *tree.args.args)]

    def is_blind(node: ast.AST) -> bool:
        match parent := parents[node]:
            case ast.If(test) | ast.While(test) | ast.IfExp(test) if test is node:
                return True
            case ast.BoolOp() | ast.IfExp():
                return is_blind(parent)
            case ast.Compare(ops=operators):
                return not any(isinstance(it, (ast.Is, ast.IsNot)) for it in operators)
            case ast.UnaryOp() | ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult() | ast.LShift()):
                return True
            case ast.Call(ast.Name(callee), arguments) if callee == getattr(tree, "name", None):
                is_plain = not any(type(it) is ast.Starred for it in arguments)
                return is_plain and dict(zip(own, arguments, strict=False)).get(name) is node
        return False

    uses = (it for it in parents if type(it) is ast.Name and it.id == name)
    return all(type(it.ctx) is ast.Load and is_blind(it) for it in uses)


def _require_one_type(name: str, shapes: set[Any]) -> None:
    try:
        key_shape(join_all(shapes))
    except Unsupported:
        raise OnceCompiled(
            f"a memo whose {name} may be equal values of two types, such as 1 and True",
            "pass one type",
        ) from None


def has_open_loops(trees: Any) -> bool:
    """Whether some of these functions might never end."""
    nodes = (node for tree in trees for node in ast.walk(tree))
    return any(
        type(node) is ast.While or getattr(node, "id", getattr(node, "attr", "")) in _ENDLESS
        for node in nodes
    )
