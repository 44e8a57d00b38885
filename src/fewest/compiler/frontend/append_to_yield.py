"""Read `out = []` ... `out.append(x)` ... `return out` as the generator that it amounts to.

Half of all rules are written so, and a generator needs no list in memory.
"""

import ast
from typing import Any

from fewest.compiler.errors import OnceCompiled
from fewest.compiler.operations.constant_folding import kinds_of
from fewest.compiler.operations.dispatch import primitive, run
from fewest.compiler.operations.eager_iteration import ask_length
from fewest.compiler.values.abstract import Value
from fewest.compiler.values.objects import NUMBERS


def as_generator(function: Any) -> ast.FunctionDef | None:
    """A function's copy that yields what it would append, if it only fills and returns a list."""
    match function:
        case ast.FunctionDef(body=[*before, ast.Return(ast.Name(name))]):
            creation = next((each for each in before if _created(each, name) is not None), None)
        case _:
            return None
    if creation is None or any(isinstance(node, ast.Try) for node in ast.walk(function)):
        return None
    start = function.body.index(creation)
    if any(_mentions(part, name) for part in (function.args, *before[:start])):
        return None
    rewriter = _Rewriter(name)
    generator = ast.FunctionDef(**dict(ast.iter_fields(function)))
    early = [_Rewriter(None).visit(bare_copy(statement)) for statement in before[:start]]
    late = [rewriter.visit(bare_copy(statement)) for statement in before[start + 1 :]]
    generator.body = [*early, _yield_from(bare_copy(_created(creation, name)), creation), *late]
    if rewriter.drops_results or _mentions(generator, name):
        return None
    return ast.fix_missing_locations(ast.copy_location(generator, function))


def _created(statement: ast.stmt, name: str) -> Any:
    """The new list that a statement assigns to a name, or None."""
    match statement:
        case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(ast.Name(target), _, value):
            if target == name and isinstance(value, (ast.List, ast.ListComp)):
                return value
    return None


def _mentions(node: ast.AST, name: str) -> bool:
    fields = ("id", "arg", "name", "rest", "asname")
    for each in ast.walk(node):
        if name in (*(getattr(each, f, None) for f in fields), *getattr(each, "names", ())):
            return True
    return False


def bare_copy(node: Any) -> Any:
    """A deep copy without the notes that analyses have left on the nodes."""
    if isinstance(node, list):
        return [bare_copy(item) for item in node]
    if not isinstance(node, ast.AST):
        return node
    fields = {name: bare_copy(value) for name, value in ast.iter_fields(node)}
    return ast.copy_location(type(node)(**fields), node)


@primitive(split=0)
def _extending(value: Value) -> Value:
    """The argument of `out.extend`, which asks for its length."""
    run(ask_length, value)
    return value


@primitive(split=0)
def _adding(value: Value) -> Any:
    """The operand of `out += value`, whose own `__radd__` CPython would try first."""
    for kind in kinds_of(value).difference(NUMBERS):
        if hasattr(kind, "__radd__"):
            raise OnceCompiled(f"__radd__ of a {kind.__name__} after a list", "use extend")
    return _extending(value)


def _checked(check: Any, value: ast.expr) -> ast.expr:
    if isinstance(value, (ast.List, ast.ListComp)):
        return value
    return ast.Call(ast.Constant(check), [value], [])


def _yield_from(iterable: ast.expr, place: ast.AST) -> ast.stmt:
    return ast.copy_location(ast.Expr(ast.YieldFrom(iterable)), place)


class _Rewriter(ast.NodeTransformer):
    """Without a name, it is for the statements before the list exists."""

    def __init__(self, name: str | None) -> None:
        self.name = name
        self.drops_results = False

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.FunctionDef() | ast.expr():
                return node
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(self.name), how), [value], [])):
                if how == "append" and not isinstance(value, ast.Starred):
                    return ast.copy_location(ast.Expr(ast.Yield(value)), node)
                if how == "extend" and not isinstance(value, ast.Starred):
                    return _yield_from(_checked(_extending, value), node)
            case ast.AugAssign(ast.Name(self.name), ast.Add(), value):
                return _yield_from(_checked(_adding, value), node)
            case ast.Return(ast.Name(self.name)):
                return ast.copy_location(ast.Return(None), node)
            case ast.Return(returned):
                self.drops_results = True
                given = _yield_from(returned or ast.Constant(None), node)
                both = ast.If(ast.Constant(True), [given, ast.Return(None)], [])
                return ast.copy_location(both, node)
        return self.generic_visit(node)
