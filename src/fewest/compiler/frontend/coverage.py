"""The parts of the rules that compiling never came to.

An effect is refused where the evaluator meets it. But the evaluator skips code that compiled rules
cannot reach and CPython can: after an overflow, say, or in the handler of a `TypeError`. Such code
soon reads a variable. Calls and stores count too, since it may begin after their operands.
"""

import ast
from collections.abc import Iterator
from typing import Any

from fewest.compiler.backend.builder import CompilationUnit, builder
from fewest.compiler.source_locations import Site

_MUTATORS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "heappop", "heappush"),
    *("insert", "pop", "popitem", "popleft", "remove", "reverse", "rotate", "setattr", "update"),
}


def excuse(node: ast.AST) -> None:
    """Count all of a node as met, though its parts are not compiled one by one."""
    builder.unit.met.update(ast.walk(node))


def skipped_sites(unit: CompilationUnit) -> tuple[Site, ...]:
    """Of all the user's functions that a unit has inlined."""
    sites = []
    for tree, code in unit.inlined.items():
        nodes = list(ast.walk(tree))
        outer = set(code.co_freevars).union(*(it.names for it in nodes if type(it) is ast.Global))
        if skipped := [each for each in _sites(nodes, outer) if each[0] not in unit.met]:
            handlers = (ast.walk(it) for it in nodes if type(it) is ast.ExceptHandler)
            handling, own = set().union(*handlers), _variables(nodes) - outer - {"self"}
            for node, kind in skipped:
                place = code.co_filename, code.co_qualname, node.lineno, node.end_lineno
                traits = node in handling, kind != "read" and _changes_other(node, own)
                sites.append(Site(kind, *place, node.end_col_offset, *traits))
    return tuple(sites)


def _variables(nodes: list[ast.AST]) -> set[str]:
    stored = {it.id for it in nodes if type(it) is ast.Name and type(it.ctx) is not ast.Load}
    return stored | {it.arg for it in nodes if type(it) is ast.arg}


def _changes_other(node: Any, own: set[str]) -> bool:
    """Whether it looks like a change to what is not a variable of the function."""
    if type(node) is ast.Call:
        name = getattr(node.func, "attr", getattr(node.func, "id", ""))
        if name not in _MUTATORS:
            return False
        node = node.args[0] if node.args and name.startswith(("heap", "setattr")) else node.func
    node = getattr(node, "target", node)
    while isinstance(node, (ast.Subscript, ast.Attribute)):
        node = node.value
    return getattr(node, "id", "") not in own


def _sites(nodes: list[ast.AST], outer: set[str]) -> Iterator[tuple[Any, str]]:
    for node in nodes:
        match node:
            # A name that the compiler made up, or found in bytecode, has no sure place.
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
