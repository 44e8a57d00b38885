"""Ranges in states. Equal ranges can have different bounds, so only one of each may have a code.

That one is *canonical*: `range(0)`, `range(n, n + 1)`, or a longer one that stops a whole step
after its last item. A state with any other range keeps the search in Python.
"""

from typing import Any

from fewest.compiler.backend.builder import switch
from fewest.compiler.errors import AmbiguousStates, OnceCompiled
from fewest.compiler.shapes.base import Collection, Leaves, Shape
from fewest.compiler.values import integers, objects
from fewest.compiler.values.abstract import Int, Items, Record, Union, Value
from fewest.compiler.values.guards import both, either, guard


def not_canonical() -> AmbiguousStates:
    return AmbiguousStates("a range that can equal one with other bounds", "use a tuple")


def has_ranges(shape: Shape) -> bool:
    return shape.kind is range or any(map(has_ranges, shape.parts))


def is_canonical(span: range) -> bool:
    count, rest = divmod(span.stop - span.start, span.step)
    if count > 1:
        return not rest
    return span.step == 1 and (count == 1 or span.start == span.stop == 0)


def are_canonical(thing: Any) -> bool:
    """Whether every range within a state is."""
    pending = [thing]
    for each in pending:
        if type(each) is range and not is_canonical(each):
            return False
        pending += objects.contents_of([each])
    return True


def guard_canonical(value: Value) -> None:
    """`are_canonical` in compiled code, for a value that was decoded from a code."""
    if type(value) is Record and value.kind is range:
        bounds = [part for part in value.parts.values() if type(part) is Int]
        if len(bounds) < len(value.parts):
            raise OnceCompiled("a range past 64 bits in a state", "use a tuple")
        start, stop, step = bounds
        count, rest = integers.divide(integers.subtract(stop, start), step)
        is_long = both(integers.less(1, count), integers.equal(rest, 0))
        is_empty = both(integers.equal(start, 0), integers.equal(stop, 0))
        is_short = both(integers.equal(step, 1), either(integers.equal(count, 1), is_empty))
        guard(either(is_long, is_short))
    elif isinstance(value, (Items, Record)):
        for part in value.items if isinstance(value, Items) else value.parts.values():
            guard_canonical(part)
    elif type(value) is Union:
        switch(value.tag.ref, [lambda it=it: _checked(it, []) for it in value.alternatives])
    elif isinstance(value, Collection) and has_ranges(value.shape):
        value.fold(lambda _, item, words: _checked(item, words))


def _checked(value: Value, words: Leaves) -> Leaves:
    guard_canonical(value)
    return words
