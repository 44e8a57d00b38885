"""`<`, `<=`, `>` and `>=`."""

import operator
import sys
import types
from collections.abc import Callable

from fewest.compiler.backend.builder import builder
from fewest.compiler.operations import numpy_comparisons
from fewest.compiler.operations.arithmetic import as_number
from fewest.compiler.operations.constant_folding import constant_fold
from fewest.compiler.operations.dispatch import (
    by_kind,
    call_operator,
    find_method,
    is_mixed,
    overrides,
    primitive,
    run,
    unless_not_implemented,
)
from fewest.compiler.operations.implicit_calls import unobserved
from fewest.compiler.operations.number_comparisons import order_numbers
from fewest.compiler.values import (
    objects,
)
from fewest.compiler.values.abstract import (
    Int,
    Value,
    refine,
)
from fewest.compiler.values.guards import fail

_REFLECTED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


def order(name: str, left: Value, right: Value) -> Value:
    """`left < right` for the name "lt", and likewise "le", "gt" and "ge"."""
    left, right = refine(left), refine(right)
    if type(left) is not Int or type(right) is not Int:
        if numpy_comparisons.applies(left, right):
            return numpy_comparisons.compare(name, left, right)
        if builder.kernel_mode:
            left, right = as_number(left), as_number(right)
        elif (folded := constant_fold(getattr(operator, name), [left, right], {})) is not None:
            return folded
    if is_mixed(left):
        return by_kind(left, lambda each: order(name, each, right))
    if is_mixed(right):
        return by_kind(right, lambda each: order(name, left, each))
    is_own = overrides(left.kind, f"__{name}__") or overrides(right.kind, f"__{_REFLECTED[name]}__")
    if not is_own and issubclass(left.kind, (int, float)) and issubclass(right.kind, (int, float)):
        return order_numbers(name, as_number(left), as_number(right))

    def ask(name: str, a: Value, b: Value, otherwise: Callable[[], Value]) -> Value:
        method = find_method(a.kind, f"__{name}__")
        if objects.is_generated(method):
            return unobserved(f"__{name}__", lambda: _order_fields(name, a, b))
        group = objects.equality_group(a.kind)
        is_related = group is None or group is objects.equality_group(b.kind)
        if type(method) is not types.FunctionType and (
            method.__objclass__ in (object, complex) or not is_related
        ):
            return otherwise()
        return unless_not_implemented(call_operator(a.kind, f"__{name}__", a, b), otherwise)

    if right.kind is not left.kind and issubclass(right.kind, left.kind):  # it is asked first
        name, left, right = _REFLECTED[name], right, left
    return ask(name, left, right, lambda: ask(_REFLECTED[name], right, left, fail))


def _order_fields(name: str, left: Value, right: Value) -> Value:
    """The order of a dataclass with `order=True`."""
    if left.kind is not right.kind:
        fail()
    owner = next(base for base in left.kind.__mro__ if f"__{name}__" in vars(base))
    fields = sys.modules["dataclasses"].fields(owner)
    names = [field.name for field in fields if field.compare]
    if not names:
        fail()
    as_tuple = operator.attrgetter(*names, *names[:1])  # one name alone would give no tuple
    return order(name, run(as_tuple, left), run(as_tuple, right))


for _name in _REFLECTED:
    primitive(getattr(operator, _name))(lambda a, b, *, name=_name: order(name, a, b))
