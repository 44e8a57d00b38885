"""The parts of the rules that compiling never came to.

An effect is refused where the evaluator meets it. But the evaluator skips code that compiled rules
cannot reach and CPython can: after an overflow, say, or in the handler of a `TypeError`. Such code
soon reads a variable. Calls and stores count too, since it may begin after their operands.
"""

import ast
from collections.abc import Container, Iterator
from typing import Any

from fewest.compiler.backend.builder import CompilationUnit, builder
from fewest.compiler.effects import WRITING_NAMES, Hazards, Site
from fewest.compiler.frontend.scopes import bound_names, scope_of
from fewest.compiler.frontend.source import nested_codes
from fewest.compiler.premises import place_of_code

_ENDINGS, _UPDATES = "endings", "updates of containers"
_NEW_OBJECTS = ast.List, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp, ast.Constant
_MAKERS = {"list", "set", "dict", "sorted", "bytearray", "deque", "Counter", "defaultdict"}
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


def note_update(node: ast.AugAssign) -> None:
    """Its operand is one that a list, a set or a dict might take too."""
    builder.unit.hints.setdefault(_UPDATES, set()).add(node)


def hazards(unit: CompilationUnit, own_file: str) -> Hazards:
    """Of all the user's functions that a unit has inlined."""
    inlined = {tree: code for tree, code in unit.inlined.items() if code.co_filename != own_file}
    places = (place_of_code(it) for code in inlined.values() for it in nested_codes(code))
    has_writes = any(_has_writes(tree, unit.hints.get(_UPDATES, ())) for tree in inlined)
    return Hazards(frozenset(places), unit.may_diverge or _catches(unit), has_writes)


def _catches(unit: CompilationUnit) -> bool:
    return any(type(it) is ast.ExceptHandler for tree in unit.inlined for it in ast.walk(tree))


def _has_writes(tree: Any, updates: Container[ast.AST]) -> bool:
    """Whether a function changes anything but variables that only ever hold what it has made."""
    nodes = list(ast.walk(tree))
    made = {it.targets[0] for it in nodes if type(it) is ast.Assign and _is_new(it.value)}
    made |= {it.target for it in nodes if type(it) is ast.AugAssign}
    made |= {it.target for it in nodes if type(it) is ast.AnnAssign and _is_new(it.value)}
    made -= {it.targets[0] for it in nodes if type(it) is ast.Assign and it.targets[1:]}
    fresh = scope_of(tree).locals - _variables([it for it in nodes if it not in made])
    fresh = fresh if _MAKERS.isdisjoint(_variables(nodes)) else frozenset()
    fresh |= {"self"} if getattr(tree, "name", "") in ("__init__", "__post_init__") else set()
    for node in nodes:
        match node:
            case ast.Subscript(owner, ctx=ctx) | ast.Attribute(owner, ctx=ctx) if (
                type(ctx) is not ast.Load or getattr(node, "attr", "") in WRITING_NAMES
            ):
                pass
            case ast.AugAssign(owner) if node in updates:
                pass
            case ast.Nonlocal():
                return True
            case _:
                continue
        if getattr(owner, "id", None) not in fresh:
            return True
    return False


def _is_new(node: ast.expr | None) -> bool:
    match node:
        case ast.Call(ast.Name(name)):
            return name in _MAKERS
        case ast.BinOp(ast.List()) | ast.Subscript(_, ast.Slice()) | ast.Tuple():
            return True
    return isinstance(node, _NEW_OBJECTS)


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
                place = code.co_filename, code.co_qualname, node.lineno, node.end_lineno
                traits = node in handling, node in off or not may_diverge
                sites.append(Site(kind, *place, node.end_col_offset, *traits))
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
