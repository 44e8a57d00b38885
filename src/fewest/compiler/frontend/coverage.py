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


def excuse(node: ast.AST) -> None:
    """Count all of a node as met, though its parts are not compiled one by one."""
    builder.unit.met.update(ast.walk(node))


def skipped_sites(unit: CompilationUnit) -> tuple[Site, ...]:
    """Of all the user's functions that a unit has inlined."""
    return tuple(
        Site(code.co_filename, code.co_qualname, kind, it.lineno, it.end_lineno, it.end_col_offset)
        for tree, code in unit.inlined.items()
        for it, kind in _sites(tree, code)
        if it not in unit.met
    )


def _sites(tree: ast.AST, code: Any) -> Iterator[tuple[Any, str]]:
    nodes = list(ast.walk(tree))
    outer = set(code.co_freevars).union(*(it.names for it in nodes if type(it) is ast.Global))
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
