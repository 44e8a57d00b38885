"""A memo takes equal arguments for the same, so CPython gives `f(True)` what `f(1)` gave, if that
came first. Native code would give each its own result, so rules that could tell are refused, and
so is any argument that holds more than `==` compares."""

import ast
import contextlib
import enum
import functools
from collections.abc import Sequence
from itertools import combinations
from types import CodeType
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.environment import environment
from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.frontend.inlining import Function
from fewest.compiler.frontend.scopes import Scope
from fewest.compiler.operations.constant_folding import kinds_of
from fewest.compiler.operations.state_parts import all_parts
from fewest.compiler.premises import compares_by_value, place_of, typed_parameters, with_families
from fewest.compiler.shapes.base import memoised
from fewest.compiler.shapes.captured import CapturedContainer
from fewest.compiler.shapes.contained_types import kinds_within, known_within, typed_paths_within
from fewest.compiler.shapes.joins import join_all, key_shape, shape_of, stored_shape
from fewest.compiler.values import numpy_types, objects
from fewest.compiler.values.abstract import Cell, Const, Items, Symbol, Value
from fewest.compiler.values.equal_objects import SCALARS, Path, keeps_to

_ALIKE_IF_EQUAL = {*SCALARS, tuple}
_MIXED_FLAG = "a parameter that gets both 1 and True"
_ENDLESS = {"count", "cycle", "repeat"}


def note_memoised_call(function: Function, variables: dict[str, Value], cached: Any = None) -> None:
    """`cached` is the `functools.cache` around the function, unless it keeps a memo by hand."""
    is_typed = cached is not None and cached.cache_parameters()["typed"]
    kinds = {name: kinds_within(value) for name, value in variables.items()}
    for name, value in variables.items():
        if not kinds[name] <= _ALIKE_IF_EQUAL and not _is_all_compared(value, function):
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
    typed = typed_parameters(kinds, is_typed)
    for name in sorted({each[0] for each in typed}):
        seen, shapes = builder.unit.memo.setdefault((function.scope, name), (set(), set()))
        seen.update(typed_parameters({name: kinds[name]}, is_typed))
        with contextlib.suppress(Unsupported):  # it holds a function
            shapes.add(stored_shape(shape_of(variables[name])))
        is_flag = name in flags and {each[2] for each in seen} <= {"builtins.int", "builtins.bool"}
        if is_flag and len(seen) > 1:
            builder.unit.memo[function.scope, _MIXED_FLAG] = name
        elif any(one[1] == other[1] for one, other in combinations(seen, 2)):
            _require_one_type(name, shapes)
    if cached is not None:
        environment().cached_functions.append(cached)
        premises, place = environment().premises, place_of(function.function)
        premises.cached.setdefault(place, set()).update(typed)
        premises.typed_paths.setdefault(place, set()).update(_typed_paths(variables))


def note_inlined_call(real: Any, arguments: Sequence[Value]) -> None:
    """An operator that the user wrote may tell a memoised function's 1 from True."""
    for scope in (each for each in builder.call_stack if type(each) is Scope):
        if name := builder.unit.memo.get((scope, _MIXED_FLAG)):
            may_get_flag = any(kinds_of(each) & {int, bool} for each in arguments[1:])
            if may_get_flag and _is_operator(real, arguments[0].kind):
                raise _two_types(name)


def _is_operator(real: Any, owner: type) -> bool:
    members = (item for base in owner.__mro__[:-1] for item in vars(base).items())
    return any(it is real and name[:2] == "__" and name != "__init__" for name, it in members)


def _typed_paths(variables: dict[str, Value]) -> set[tuple[Any, str, str]]:
    """Those within the arguments. The outermost types are judged by `typed_parameters`."""
    found: list[tuple[Path, type]] = []
    for name, value in variables.items():
        if value.kind not in SCALARS:
            with contextlib.suppress(Unsupported):  # it holds a function
                found += typed_paths_within(stored_shape(shape_of(value)), (name,))
    return with_families((path, kind) for path, kind in found if len(path) > 1)


def _is_all_compared(value: Value, function: Function) -> bool:
    """Whether `==` covers all that an argument holds, its types apart."""
    if not all(_is_as_earlier(thing, function) for thing in known_within(value)):
        return False
    if type(value) is Items and issubclass(value.kind, tuple):
        return all(_is_all_compared(item, function) for item in value.items)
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
    for part in all_parts(value):
        if type(part) is Cell and part not in builder.state.sealed:
            part.seal_as("an argument of a memo")


def _is_as_earlier(thing: Any, function: Function) -> bool:
    """Objects that are known show the order of their sets, and the bounds of their ranges."""
    if type(thing).__hash__ is None or type(thing) in SCALARS:
        return True
    outlines = environment().premises.outlines.setdefault(place_of(function.function), {})
    if not memoised(thing, function.scope, lambda: keeps_to(outlines, thing, adds=True)):
        return False
    if outlines and not objects.kinds_within([thing]) <= {*_ALIKE_IF_EQUAL, frozenset, range}:
        environment().is_portable = False  # the outlines may hold objects of the user's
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
        return found is (cached or function) and not _has_variable(function.__code__, name)
    return False


def _has_variable(code: CodeType, name: str) -> bool:
    inner = (each for each in code.co_consts if type(each) is CodeType)
    own = *code.co_varnames, *code.co_cellvars
    return name in own or any(_has_variable(each, name) for each in inner)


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
        raise _two_types(name) from None


def _two_types(name: str) -> OnceCompiled:
    return OnceCompiled(
        f"a memo whose {name} may be equal values of two types, such as 1 and True", "pass one type"
    )


def has_open_loops(trees: Any) -> bool:
    """Whether some of these functions might never end."""
    nodes = (node for tree in trees for node in ast.walk(tree))
    return any(
        type(node) is ast.While or getattr(node, "id", getattr(node, "attr", "")) in _ENDLESS
        for node in nodes
    )
