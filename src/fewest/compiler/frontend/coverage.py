"""The parts of the rules that compiling never came to.

An effect is refused where the evaluator meets it. But the evaluator skips code that compiled rules
cannot reach and CPython can: after an overflow, say, or in the handler of a `TypeError`. Such code
soon reads a variable. Calls and stores count too, since it may begin after their operands.
"""

import ast
import builtins
from collections.abc import Container, Iterator
from types import CodeType
from typing import Any

from fewest.compiler.backend.builder import CompilationUnit, builder
from fewest.compiler.effects import (
    ANY_ITEM,
    REFLECTIVE_NAMES,
    WRITING_NAMES,
    Hazards,
    Site,
    identity_of,
)
from fewest.compiler.frontend.scopes import bound_names
from fewest.compiler.frontend.source import nested_codes

_ENDINGS, _NARROW = "endings", "narrow handlers"
_UNCAUGHT, _UNSURE, _CAUGHT = range(3)


def excuse(node: ast.AST) -> None:
    """Count all of a node as met, though its parts are not compiled one by one."""
    builder.unit.met.update(ast.walk(node))


def note_ending(node: ast.AST) -> bool:
    """An error that ends the search should not wait for one in Python to get there.

    But some calls are compiled without the handlers around them, and a subroutine knows no caller.
    So this returns whether the error may be caught.
    """
    may_be_in_try = builder.depth != 0 or ast.Try in map(type, builder.call_stack)
    fate = _CAUGHT if builder.handlers else _UNSURE if may_be_in_try else _UNCAUGHT
    endings = builder.unit.hints.setdefault(_ENDINGS, {})
    endings[node] = max(fate, endings.get(node, fate))
    return fate != _UNCAUGHT


def note_narrow(handler: ast.ExceptHandler) -> None:
    """It takes only subclasses of `Exception`."""
    builder.unit.hints.setdefault(_NARROW, set()).add(handler)


def hazards(unit: CompilationUnit, own_file: str) -> Hazards:
    """Of all the user's functions that a unit has inlined."""
    inlined = {tree: code for tree, code in unit.inlined.items() if code.co_filename != own_file}
    compiled = (identity_of(it) for code in inlined.values() for it in nested_codes(code))
    nodes = [(node, code) for tree, code in inlined.items() for node in ast.walk(tree)]
    nonlocals = frozenset(
        name for node, _ in nodes if type(node) is ast.Nonlocal for name in node.names
    )
    writes = tuple(
        Site(kind, *_place(node, code), target=_steady_path(target, node, nonlocals))
        for node, code in nodes
        for kind, target in _writes(node)
    )
    narrow, may_diverge = unit.hints.get(_NARROW, ()), unit.may_diverge or _catches(unit)
    is_opaque = any(_catches_all(it) or _tests_identity(it) for it, _ in nodes if it not in narrow)
    return Hazards(frozenset(compiled), may_diverge, writes, nonlocals, is_opaque)


def _tests_identity(node: ast.AST) -> bool:
    """The parts of an unpacked state are copies."""
    return type(node) is ast.Compare and any(
        type(test) in (ast.Is, ast.IsNot) and not _is_singleton(other)
        for test, other in zip(node.ops, node.comparators, strict=True)
    )


def _is_singleton(node: ast.expr) -> bool:
    return type(node) is ast.Constant and (node.value is None or type(node.value) is bool)


def _catches_all(node: ast.AST) -> bool:
    """A clause that was never compiled is judged by its names."""
    match node:
        case ast.ExceptHandler(ast.Tuple(names)):
            return not all(map(_names_an_error, names))
        case ast.ExceptHandler(name):
            return not _names_an_error(name)
    return bool(getattr(node, "finalbody", None))


def _names_an_error(node: ast.AST | None) -> bool:
    kind = getattr(builtins, getattr(node, "id", ""), None)
    return isinstance(kind, type) and issubclass(kind, Exception)


def _catches(unit: CompilationUnit) -> bool:
    return any(type(it) is ast.ExceptHandler for tree in unit.inlined for it in ast.walk(tree))


def _writes(node: ast.AST) -> list[tuple[str, ast.expr]]:
    """The kind of site, and the expression for the object that a node may change."""
    match node:
        case ast.Subscript(owner, ctx=ctx) | ast.Attribute(owner, ctx=ctx) if (
            type(ctx) is not ast.Load
        ):
            return [("store", owner)]
        case ast.AugAssign(target):
            return [("update", target)]
        case ast.Attribute(ast.Call(ast.Name("super"), []), "__init__"):
            return []  # the call of the method that holds it had to pass a check
        case ast.Attribute(owner, name) if (
            name in WRITING_NAMES or name in REFLECTIVE_NAMES or name.startswith("__")
        ):
            return [("method", owner)]
    return []


def _steady_path(target: ast.expr, site: ast.AST, nonlocals: Container[str]) -> tuple[str, ...]:
    """Nothing, if the rest of the site may change where the path leads."""
    path, kinds = _path(target), set(map(type, ast.walk(site)))
    if not kinds.isdisjoint((ast.NamedExpr, ast.Yield, ast.YieldFrom)):
        return ()
    is_exposed = len(path) > 1 or (path and path[0] in nonlocals)
    return () if is_exposed and ast.Call in kinds else path


def _path(node: ast.expr) -> tuple[str, ...]:
    """From a variable to the value of an expression, or else nothing."""
    match node:
        case ast.Name(name):
            return (name,)
        case ast.Attribute(owner, name) if path := _path(owner):
            return *path, name
        case ast.Subscript(owner, index) if type(index) is not ast.Slice and (path := _path(owner)):
            return *path, ANY_ITEM
    return ()


def _place(node: Any, code: CodeType) -> tuple[str, str, int, int, int]:
    return code.co_filename, code.co_qualname, node.lineno, node.end_lineno, node.end_col_offset


def skipped_sites(unit: CompilationUnit) -> tuple[Site, ...]:
    """Of all the user's functions that a unit has inlined."""
    sites = []
    catches = _catches(unit)
    endings, worst = unit.hints.get(_ENDINGS, {}), _UNCAUGHT if catches else _UNSURE
    met = unit.met.union(*(ast.walk(node) for node, fate in endings.items() if fate <= worst))
    # Otherwise CPython leaves the compiled paths only by an error that ends the call.
    may_diverge = unit.may_diverge or catches
    for tree, code in unit.inlined.items():
        # Its decorators, defaults and annotations ran when it was defined.
        body = tree.body if type(tree.body) is list else [tree.body]
        nodes = [node for part in body for node in ast.walk(part)]
        outer = set(code.co_freevars).union(*(it.names for it in nodes if type(it) is ast.Global))
        if skipped := [each for each in _sites(nodes, outer) if each[0] not in met]:
            handlers = (ast.walk(it) for it in nodes if type(it) is ast.ExceptHandler)
            own = _variables(list(ast.walk(tree))) - outer - {"self"}
            handling, off = set().union(*handlers), _switched_off(nodes, own, met)
            for node, kind in skipped:
                traits = node in handling, node in off or not may_diverge
                sites.append(Site(kind, *_place(node, code), *traits))
    return tuple(sites)


def _variables(nodes: list[ast.AST]) -> set[str]:
    return set(bound_names(nodes)) | {it.arg for it in nodes if type(it) is ast.arg}


def _switched_off(nodes: list[ast.AST], own: set[str], met: set[Any]) -> set[ast.AST]:
    """The code that a test of captured data alone has kept the evaluator from, and CPython too."""
    found: set[ast.AST] = set()
    for node in nodes:
        match node:
            case ast.If(ast.BoolOp(ast.And(), [test, *rest]), body):
                branches: list[list[Any]] = [[*rest, *body]]
            case ast.If(test, body, other):
                branches = [body, other]
            case ast.IfExp(test, value, otherwise):
                branches = [[value], [otherwise]]
            case _:
                continue
        for branch in branches if _is_switch(test, own) else ():
            inside = set().union(*map(ast.walk, branch))
            found |= inside if inside.isdisjoint(met) else set()
    return found


def _is_switch(test: ast.AST, own: set[str]) -> bool:
    match test:
        case ast.UnaryOp(ast.Not(), inner) | ast.Attribute(inner):
            return _is_switch(inner, own)
        case ast.Name(name) | ast.Compare(ast.Name(name), _, [ast.Constant()]):
            return name not in own
    return False


def _sites(nodes: list[ast.AST], outer: set[str]) -> Iterator[tuple[Any, str]]:
    for node in nodes:
        match node:
            # A name that the compiler made up has no sure place.
            case ast.Name(name, ast.Load()) if node.end_col_offset and name.isidentifier():
                yield node, "read"
            case ast.Name(name, ast.Store() | ast.Del()) if name in outer:
                yield node, "store"
            case ast.Subscript(ctx=ctx) | ast.Attribute(ctx=ctx) if type(ctx) is not ast.Load:
                yield node, "store"
            case ast.Call():
                yield node, "call"
            case ast.AugAssign():
                yield node, "update"
