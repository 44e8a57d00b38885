"""A memo takes equal arguments for the same, so CPython gives `f(True)` what `f(1)` gave, if that
came first. Native code would give each its own result, so rules that could tell are refused, and
so is any argument that holds more than `==` compares."""

import ast
import contextlib
import enum
import functools
from itertools import combinations
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.environment import environment
from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.frontend.inlining import Function
from fewest.compiler.premises import compares_by_value, place_of, typed_parameters
from fewest.compiler.shapes.captured import CapturedContainer
from fewest.compiler.shapes.contained_types import kinds_within, known_within
from fewest.compiler.shapes.joins import join_all, key_shape, shape_of, stored_shape
from fewest.compiler.values import numpy_types, objects
from fewest.compiler.values.abstract import Cell, Const, Items, Symbol, Value

_SCALARS = {*objects.NUMBERS, str, bytes, type(None)}
_ALIKE_IF_EQUAL = {*_SCALARS, tuple}
_ENDLESS = {"count", "cycle", "repeat"}


def note_memoised_call(function: Function, variables: dict[str, Value], cached: Any = None) -> None:
    """`cached` is the `functools.cache` around the function, unless it keeps a memo by hand."""
    is_typed = cached is not None and cached.cache_parameters()["typed"]
    kinds = {name: kinds_within(value) for name, value in variables.items()}
    for name, value in variables.items():
        if not kinds[name] <= _ALIKE_IF_EQUAL and not _is_all_compared(value, function.scope, name):
            raise OnceCompiled(
                f"a memo whose {name} may be equal to an earlier one, and yet differ from it",
                "pass numbers, strings, tuples or frozen dataclasses that compare every field",
            )
    is_own_name = _names_itself(function.function, cached)
    flags = {
        name
        for name, within in kinds.items()
        if within <= {int, bool} and _takes_true_for_one(function.scope.node, name, is_own_name)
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


def _is_all_compared(value: Value, *parameter: Any) -> bool:
    """Whether `==` covers all that an argument holds, its types apart."""
    earlier = builder.unit.memo.setdefault((*parameter, "known"), {})
    if not all(_is_as_earlier(thing, earlier) for thing in known_within(value)):
        return False
    if type(value) is Items and issubclass(value.kind, tuple):
        return all(_is_all_compared(item, *parameter) for item in value.items)
    if type(value) in (Const, Symbol, CapturedContainer):
        return True
    kinds = kinds_within(value) - _ALIKE_IF_EQUAL - {frozenset}
    if all(issubclass(kind, (tuple, enum.Enum)) or numpy_types.is_scalar(kind) for kind in kinds):
        return True
    try:
        key_shape(stored_shape(shape_of(value)))
    except Unsupported:
        return False
    if compares_by_value(value.kind):
        _seal(value)
    return range not in kinds


def _seal(value: Value) -> None:
    """The cache holds the very object, and may find it again after a change."""
    if type(value) is Cell and value not in builder.state.sealed:
        value.seal_as("an argument of a memo")
        for part in getattr(value.get(), "parts", {}).values():
            _seal(part)


def _is_as_earlier(thing: Any, earlier: dict[Any, Any]) -> bool:
    """Objects that are known show the order of their sets, and the bounds of empty ranges."""
    if type(thing).__hash__ is None or id(thing) in earlier:
        return True
    level, seen = [thing], set[int]()
    while level := [it for it in level if type(it) not in _SCALARS and id(it) not in seen]:
        level = [it for it in level if not objects.is_atom(type(it))]
        seen.update(map(id, level))
        for each in level:
            if (kind := type(each)) in (frozenset, range):
                outline = tuple(each) if kind is frozenset else repr(each)
                if earlier.setdefault((kind, each), outline) != outline:
                    return False
            elif compares_by_value(kind) and objects.parts_of(each) is None:
                return False
        level = list(objects.contents_of(level))
    earlier[id(thing)] = thing
    return True


def _names_itself(function: Any, cached: Any) -> bool:
    """Whether a call by its own name, in its body, is recursion."""
    name, cells = function.__code__.co_name, function.__code__.co_freevars
    with contextlib.suppress(ValueError):
        found = (
            function.__closure__[cells.index(name)].cell_contents
            if name in cells
            else function.__globals__.get(name)
        )
        return found is (cached or function) and name not in function.__code__.co_varnames
    return False


@functools.lru_cache(maxsize=256)
def _takes_true_for_one(tree: Any, name: str, is_own_name: bool) -> bool:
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
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.LShift(), right):
                match right if left is node else left:  # which must not be one of NumPy's bools
                    case ast.Constant() | ast.BinOp(op=ast.Mod() | ast.FloorDiv() | ast.Sub()):
                        return True
            case ast.UnaryOp():
                return True
            case ast.Call(ast.Name(callee), arguments) if is_own_name and callee == tree.name:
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
