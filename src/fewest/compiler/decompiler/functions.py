"""Rebuild a whole function, and accept the result only if it compiles to the same code."""

import ast
import dis
import functools
import inspect
import warnings
from types import CodeType
from typing import Any

from fewest.compiler.decompiler import structuring
from fewest.compiler.decompiler.blocks import CannotDecompile, located
from fewest.compiler.decompiler.execution import Execution
from fewest.compiler.decompiler.flow_graph import flow_graph, parameters, same_code
from fewest.compiler.decompiler.stack import Context

_LEFT_OUT = {
    **dict.fromkeys(["BEFORE_WITH", "LOAD_SPECIAL"], "a `with` statement"),
    **dict.fromkeys(["MATCH_CLASS", "MATCH_MAPPING", "MATCH_SEQUENCE"], "a `match` statement"),
    "IMPORT_NAME": "an import",
    "LOAD_BUILD_CLASS": "a class",
    "PUSH_EXC_INFO": "a `try` statement",
}
_COMPREHENSIONS = "<listcomp>", "<setcomp>", "<dictcomp>"


def decompile(code: CodeType) -> ast.FunctionDef | ast.Lambda:
    """A definition that compiles to this code."""
    modules: set[str] = set()
    try:
        definition = _rebuild(modules, code)
        is_same = same_code(code, _compile(definition, code, modules))
    except CannotDecompile:
        raise
    except Exception as error:  # instructions that were misread can fail in any way
        raise CannotDecompile from error
    if not is_same:
        raise CannotDecompile
    return definition  # type: ignore[no-any-return]


def _rebuild(modules: set[str], code: CodeType) -> Any:
    """The function, lambda or comprehension that some code is the body of."""
    instructions, name = list(dis.get_instructions(code)), code.co_name
    for index, each in enumerate(instructions):
        if each.opname in _LEFT_OUT:
            lines = (it.positions and it.positions.lineno for it in instructions[index:])
            raise CannotDecompile(_LEFT_OUT[each.opname], next(filter(None, lines), None))
    context = Context(functools.partial(_rebuild, modules), modules)
    tree = Execution(flow_graph(code), context, name == "<lambda>").tree()
    if name in _COMPREHENSIONS:
        return tree.end.stack[0]
    if name == "<genexpr>":
        return ast.GeneratorExp(*structuring.comprehension(tree.end))
    if name == "<lambda>":
        return located(ast.Lambda(_arguments(code), tree.end.stack[0]), code.co_firstlineno)
    declarations: list[ast.stmt] = []
    for operation, variable in sorted({(each.opname, each.argrepr) for each in instructions}):
        if operation == "STORE_GLOBAL":
            declarations.append(ast.Global([variable]))
        elif operation == "STORE_DEREF" and variable in code.co_freevars:
            declarations.append(ast.Nonlocal([variable]))
    body = declarations + structuring.statements(tree)
    return _function(name, _arguments(code), body, code.co_firstlineno)


def _function(name: str, arguments: ast.arguments, body: list[ast.stmt], line: int) -> Any:
    function: Any = ast.parse("def f(): pass").body[0]  # releases differ in the other fields
    function.name, function.args, function.body = name, arguments, body
    return located(function, line)


def _arguments(code: CodeType) -> ast.arguments:
    names = map(ast.arg, parameters(code))
    positional = [next(names) for _ in range(code.co_argcount)]
    named = [next(names) for _ in range(code.co_kwonlyargcount)]
    star = next(names) if code.co_flags & inspect.CO_VARARGS else None
    split = code.co_posonlyargcount
    no_defaults: list[Any] = [None] * len(named)
    return ast.arguments(
        positional[:split], positional[split:], star, named, no_defaults, next(names, None), []
    )


def _compile(definition: Any, original: CodeType, modules: set[str]) -> CodeType:
    """The code of a definition, among the same captured variables and modules as the original."""
    body: list[Any] = [definition if type(definition) is ast.FunctionDef else ast.Expr(definition)]
    if original.co_name not in original.co_freevars:
        body.insert(0, ast.Global([original.co_name]))
    captured = ast.arguments([], list(map(ast.arg, original.co_freevars)), None, [], [], None, [])
    imports: list[ast.stmt] = [ast.Import([ast.alias(name)]) for name in modules]
    module = ast.Module([*imports, _function("outer", captured, body, 1)], [])
    with warnings.catch_warnings(action="ignore"):
        code = compile(ast.fix_missing_locations(module), "", "exec", dont_inherit=True)
    for _ in range(2):
        (code,) = (each for each in code.co_consts if type(each) is CodeType)
    return code
