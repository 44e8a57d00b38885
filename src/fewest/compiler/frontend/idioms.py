"""Calls that people write all the time, and that compile better whole than part by part."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

from fewest.compiler.operations import arithmetic
from fewest.compiler.operations.dispatch import by_kind, run
from fewest.compiler.values import integers
from fewest.compiler.values.abstract import Value, known, wrap
from fewest.compiler.values.guards import guard


def idiom(node: ast.Call, visit: Callable[[ast.expr], Value]) -> Any:
    """The value of a call that is one of the idioms, or else None."""
    match node:
        case ast.Call(
            ast.Attribute(ast.Call(ast.Name("bin") as name, [number], []), "count"),
            [ast.Constant("1")],
            [],
        ) if known(visit(name)) is bin and not isinstance(number, ast.Starred):
            return run(int.bit_count, run(operator.index, visit(number)))
        case ast.Call(
            ast.Name("int") as name, [ast.BinOp(number, ast.Pow(), ast.Constant(float(0.5)))], []
        ) if known(visit(name)) is int:
            return by_kind(visit(number), _whole_root)
    return None


def with_set_display(name: str, left: Value, items: Value) -> Value:
    """`left - {*items}` or `left | {*items}`. A set is changed item by item, with no second set."""
    if left.kind not in (set, frozenset):
        return arithmetic.binary(name, left, run(set, items))
    method = getattr(left.kind, "difference" if name == "sub" else "union")
    return run(method, left, items)  # type: ignore[no-any-return]


def _whole_root(number: Value) -> Any:
    """`int(number ** 0.5)`. However `pow` rounds, it cannot cross a whole number below 2**20."""
    if number.kind is not int:
        return run(int, arithmetic.binary("pow", number, wrap(0.5)))
    guard(integers.between(0, arithmetic.as_index(number), 1 << 40))
    return run(math.isqrt, number)
