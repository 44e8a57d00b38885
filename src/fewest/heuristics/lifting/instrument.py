"""Rewrite a function's syntax so that all it does to values goes through `Hooks`.

Control flow, scopes and unpacking are left to CPython. Syntax that is not listed here is refused.
"""

import ast
import copy
import functools
import types
from typing import Any

from fewest.compiler import Unsupported
from fewest.compiler.frontend.source import Definition, definition
from fewest.heuristics.errors import NotDerivable

HOOKS = "<hooks>"
"""The global through which rewritten code finds its hooks. No Python code can spell it."""

_UNCHANGED = (
    *(ast.Assign, ast.Expr, ast.If, ast.Return, ast.Pass, ast.Break, ast.Continue, ast.Delete),
    *(ast.Assert, ast.Raise, ast.Nonlocal, ast.Match, ast.match_case),
    *(ast.Constant, ast.Tuple, ast.List, ast.Dict, ast.Slice, ast.IfExp, ast.NamedExpr),
    *(ast.ListComp, ast.DictComp, ast.GeneratorExp, ast.Yield, ast.YieldFrom),
    *(ast.BoolOp, ast.UnaryOp, ast.Lambda, ast.arguments, ast.keyword),
    *(ast.boolop, ast.unaryop, ast.cmpop, ast.expr_context),
    *(ast.MatchAs, ast.MatchOr, ast.MatchStar),
)
_HOOKED_COMPARISONS = {ast.In: "is_in", ast.NotIn: "not_in", ast.Is: "is_", ast.IsNot: "is_not"}


def instrumented_code(function: types.FunctionType) -> types.CodeType:
    """The rewritten code of a function. Its free variables have become globals."""
    try:
        return _compile(definition(function), function.__code__.co_filename)
    except Unsupported as error:
        raise NotDerivable(str(error)) from None
    except SyntaxError:
        raise NotDerivable(f"{function.__name__} assigns to a variable outside it") from None


@functools.lru_cache(maxsize=256)
def _compile(original: Definition, filename: str) -> types.CodeType:
    node = copy.deepcopy(original)
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    if isinstance(node, ast.FunctionDef):
        node.decorator_list = []
    rewritten = _Rewriter().visit(node)
    statement = ast.Expr(rewritten) if isinstance(node, ast.Lambda) else rewritten
    module = ast.fix_missing_locations(ast.Module([statement], []))
    constants = compile(module, filename, "exec", dont_inherit=True).co_consts
    return next(each for each in constants if isinstance(each, types.CodeType))


def _hook(name: str, *arguments: Any) -> ast.Call:
    hook = ast.Attribute(ast.Name(HOOKS, ast.Load()), name, ast.Load())
    return ast.Call(hook, list(arguments), [])


def _refusal(node: Any, what: str) -> NotDerivable:
    return NotDerivable(f"line {node.lineno} uses {what}")


class _Rewriter(ast.NodeTransformer):
    def generic_visit(self, node: ast.AST) -> Any:
        if not isinstance(node, _UNCHANGED):
            raise _refusal(node, f"`{ast.unparse(node).splitlines()[0]}`")
        return super().generic_visit(node)

    def _children(self, node: Any) -> None:
        super().generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        if node.decorator_list or getattr(node, "type_params", None):
            raise _refusal(node, "a decorated or generic inner function")
        node.returns = None
        self._children(node)
        return node

    def visit_Name(self, node: ast.Name) -> Any:
        if node.id.startswith("__") and not node.id.endswith("__"):  # a class would rename it
            raise _refusal(node, node.id)
        return node

    def visit_arg(self, node: ast.arg) -> Any:
        node.annotation = None
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        plain = ast.Pass() if node.value is None else ast.Assign([node.target], node.value)
        return self.visit(ast.copy_location(plain, node))

    def visit_For(self, node: ast.For | ast.While) -> Any:
        self._children(node)
        node.body.insert(0, ast.Expr(_hook("step")))
        return node

    visit_While = visit_For

    def visit_comprehension(self, node: ast.comprehension) -> Any:
        self._children(node)
        node.ifs.insert(0, _hook("step"))
        return node

    def visit_SetComp(self, node: ast.SetComp) -> Any:
        self._children(node)
        return _hook("ordered", node)

    def visit_Starred(self, node: ast.Starred) -> Any:
        self._children(node)
        if isinstance(node.ctx, ast.Load):
            node.value = _hook("counted", node.value)
        return node

    def visit_MatchSequence(self, node: ast.MatchSequence) -> Any:
        if [type(each) for each in node.patterns] == [ast.MatchStar]:
            raise _refusal(node, "a pattern that only asks for a sequence")
        self._children(node)
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> Any:
        if isinstance(node.value, ast.Attribute):
            raise _refusal(node, "a dotted name as a pattern")
        return node

    def visit_Call(self, node: ast.Call) -> Any:
        self._children(node)
        node.func = _hook("callable", node.func)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        self._children(node)
        if isinstance(node.ctx, ast.Load):
            return _hook("attribute", node.value, ast.Constant(node.attr))
        if node.attr.startswith("__"):
            raise _refusal(node, node.attr)
        node.value = _hook("writable", node.value)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        self._children(node)
        if not isinstance(node.ctx, ast.Load):
            node.value = _hook("writable", node.value)
        elif not isinstance(node.slice, ast.Slice):
            return _hook("item", node.value, node.slice)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        name = ast.Constant(type(node.op).__name__)
        return _hook("binary", name, self.visit(node.left), self.visit(node.right))

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        name, target = ast.Constant(type(node.op).__name__), node.target
        statements: list[ast.stmt] = []
        for field in ("value", "slice"):  # each is evaluated once
            if isinstance(part := getattr(target, field, None), ast.Slice):
                raise _refusal(node, "an augmented assignment to a slice")
            if part is not None:
                statements.append(
                    ast.Assign([ast.Name(f"<{field}>", ast.Store())], self.visit(part))
                )
                setattr(target, field, ast.Name(f"<{field}>", ast.Load()))
        old = copy.copy(target)
        old.ctx = ast.Load()
        new = _hook("in_place", name, self.visit(old), self.visit(node.value))
        statements.append(ast.Assign([self.visit(target)], new))
        return [ast.copy_location(statement, node) for statement in statements]

    def visit_Compare(self, node: ast.Compare) -> Any:
        if not any(type(each) in _HOOKED_COMPARISONS for each in node.ops):
            self._children(node)
            return node
        if len(node.ops) > 1:
            raise _refusal(node, "`in` or `is` in a chain of comparisons")
        right = node.comparators[0]
        if isinstance(right, ast.Set):  # allowed only here, where its order cannot show
            self._children(right)
        else:
            right = self.visit(right)
        return _hook(_HOOKED_COMPARISONS[type(node.ops[0])], self.visit(node.left), right)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Any:
        return _hook(
            "concatenate", ast.List([self.visit(part) for part in node.values], ast.Load())
        )

    def visit_FormattedValue(self, node: ast.FormattedValue) -> Any:
        specification = self.visit(node.format_spec) if node.format_spec else ast.Constant("")
        return _hook("format", self.visit(node.value), ast.Constant(node.conversion), specification)
