"""Find the syntax tree of a function, and make sure that it is the one that is running."""

import __future__

import ast
import contextlib
import functools
import linecache
import os
import sys
import types
import warnings
from collections.abc import Iterator
from typing import Any, TypeAlias

from fewest.compiler.errors import Unsupported
from fewest.compiler.source_locations import PACKAGE

Definition: TypeAlias = ast.FunctionDef | ast.Lambda

COMPILER = os.path.dirname(os.path.dirname(__file__)) + os.sep
PRELUDE = COMPILER + "prelude" + os.sep
_OWN_FOLDERS = (
    COMPILER,
    *(PACKAGE + name + os.sep for name in ("runtime", "search", "stores", "heuristics")),
)


def definition(function: Any) -> Definition:
    """A tree that compiles to the function's code, from its text or else from its bytecode."""
    code: types.CodeType = function.__code__
    found = definition_in_file(function) or _recovered(code, code.co_filename)
    if isinstance(found, (ast.FunctionDef, ast.Lambda)):
        return found
    construct, line = found
    error = Unsupported(
        f"{construct} in {code.co_name}, which has no source",
        "define it in a file, or import its file again if that has changed",
    )
    error.place = f"{code.co_filename}:{line or code.co_firstlineno}"
    raise error


def definition_in_file(function: Any) -> Definition | None:
    """The tree of a function, if a file or a notebook's cell still has the text that it ran."""
    code: types.CodeType = function.__code__
    for fresh in (False, True):
        if fresh:
            linecache.checkcache(code.co_filename)
        text = "".join(linecache.getlines(code.co_filename, function.__globals__))
        if text and (node := _find(code, code.co_filename, text)) is not None:
            return node
    return None


@functools.lru_cache(maxsize=1024)
def _recovered(code: types.CodeType, filename: str) -> Definition | tuple[str, int | None]:
    """The tree of a function that is in no file, or the construct and line that prevent one."""
    for text in _typed_texts(code):
        if (node := _find(code, filename, text)) is not None:
            return node
    from fewest.compiler.decompiler import CannotDecompile, decompile

    try:
        return decompile(code)
    except CannotDecompile as error:
        return str(error), error.line


def _typed_texts(code: types.CodeType) -> Iterator[str]:
    """Texts that some code may have come from, other than its file's."""
    if sys.version_info >= (3, 13):  # which keeps what was typed at its prompt
        import inspect

        with contextlib.suppress(OSError):
            yield "".join(inspect.findsource(code)[0])
    if code.co_filename == "<string>" and sys.argv[:1] == ["-c"]:
        yield from sys.orig_argv[-len(sys.argv) :][:1]
    ipython = sys.modules.get("IPython") if code.co_filename == "<timed exec>" else None
    if ipython and (shell := ipython.get_ipython()):
        for cell in reversed(shell.history_manager.input_hist_raw):
            magic, _, body = cell.lstrip().partition("\n")
            if magic.startswith("%%time"):
                yield shell.transform_cell(body)


@functools.lru_cache(maxsize=1024)
def _find(code: types.CodeType, filename: str, text: str) -> Definition | None:
    if filename.startswith(_OWN_FOLDERS) and code.co_name != "<lambda>":
        return _own(code, text)
    tree = _parse(text)
    line = code.co_firstlineno
    for statement in tree.body if tree else ():
        if _first_line(statement) <= line <= (statement.end_lineno or line):
            nodes = [node for node in ast.walk(statement) if _could_be(node, code)]
            if nodes and _compiles_to(code, text, statement):
                return nodes[-1]  # type: ignore[return-value]
    return None


def _own(code: types.CodeType, text: str) -> Definition:
    """A kernel, or one of the compiler's own functions: parsing it alone saves time."""
    lines = text.splitlines(keepends=True)
    start = end = code.co_firstlineno - 1
    while lines[start].lstrip()[:4] != "def ":
        start = end = start + 1
    indent = " " * (len(lines[start]) - len(lines[start].lstrip()))
    end += 1
    while end < len(lines) and lines[end].startswith((indent + " ", indent + ")", "\n")):
        end += 1
    source = "".join(line.removeprefix(indent) for line in lines[start:end])
    return ast.parse("\n" * start + source).body[0]  # type: ignore[return-value]


@functools.lru_cache(maxsize=64)
def _parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError):
        return None


def _first_line(node: Any) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))  # type: ignore[no-any-return]


def _could_be(node: ast.AST, code: types.CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        return node.name == code.co_name and _first_line(node) == code.co_firstlineno
    if not isinstance(node, ast.Lambda) or (code.co_name, code.co_firstlineno) != (
        "<lambda>",
        node.lineno,
    ):
        return False
    # Lambdas may share a line, so ask which body holds the columns that the code came from.
    body: Any = node.body
    first, last = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    spans = [((a, c), (b, d)) for a, b, c, d in code.co_positions() if d]
    return bool(spans) and all(first <= a and b <= last for a, b in spans)


def _compiles_to(code: types.CodeType, text: str, statement: ast.stmt) -> bool:
    """Files are compiled whole and notebook cells by the statement, and the two can differ."""
    flags = code.co_flags & __future__.annotations.compiler_flag
    return any(code in _codes(text, part, flags) for part in (None, statement))


@functools.lru_cache(maxsize=64)
def _codes(text: str, statement: ast.stmt | None, flags: int) -> frozenset[types.CodeType]:
    tree: Any = _parse(text) if statement is None else ast.Module([statement], [])
    try:
        with warnings.catch_warnings(action="ignore"):
            flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
            return frozenset(nested_codes(compile(tree, "", "exec", flags, dont_inherit=True)))
    except SyntaxError:
        return frozenset()


def nested_codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from nested_codes(constant)
