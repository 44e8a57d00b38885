"""The calls and stores in the rules that compiling never came to.

An effect is refused where the evaluator meets it. But the evaluator skips code that compiled rules
cannot reach and CPython can: after an overflow, say, or in the handler of a `TypeError`.
"""

import ast
import builtins
from collections.abc import Iterator
from typing import Any

from fewest.compiler.backend.builder import CompilationUnit
from fewest.compiler.frontend.scopes import names_bound_in
from fewest.compiler.source_locations import Site

_HARMLESS = {
    *("abs", "all", "any", "bin", "bool", "chr", "divmod", "enumerate", "float", "frozenset"),
    *("int", "isinstance", "len", "list", "max", "min", "ord", "pow", "range", "repr", "reversed"),
    *("round", "set", "sorted", "str", "sum", "tuple", "type", "zip"),
    *(name for name in vars(builtins) if name.endswith(("Error", "Exception"))),
}
"""Built-ins that change nothing, unless they are given a function as a keyword."""


def skipped_sites(unit: CompilationUnit) -> tuple[Site, ...]:
    """Of all the user's functions that a unit has inlined."""
    sites = []
    for tree, function in unit.inlined.items():
        code = function.__code__
        for node in _possible_effects(tree, function):
            if node not in unit.met:
                is_update = type(node) is ast.AugAssign and type(node.target) is ast.Name
                place = code.co_filename, code.co_qualname, node.lineno, node.end_lineno
                sites.append(Site(*place, node.end_col_offset, node.target.id if is_update else ""))
    return tuple(sites)


def _possible_effects(tree: ast.AST, function: Any) -> Iterator[Any]:
    nodes = list(ast.walk(tree))
    outer = set(function.__code__.co_freevars)
    outer.update(*(node.names for node in nodes if type(node) is ast.Global))
    harmless = _HARMLESS - names_bound_in(nodes) - outer - function.__globals__.keys()
    for node in nodes:
        match node:
            case ast.Call(ast.Name(name), _, []) if name in harmless:
                pass
            case ast.Name(name, ast.Store() | ast.Del()) if name in outer:
                yield node
            case ast.Call() | ast.AugAssign():
                yield node
            case ast.Subscript(ctx=context) | ast.Attribute(ctx=context):
                if type(context) is not ast.Load:
                    yield node
