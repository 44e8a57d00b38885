"""Code that runs earlier or later than in CPython, as a generator does that `zip` drains.

That is right only if it changes nothing older than itself, and if no item that it gives shares
anything with it that can still change.
"""

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import OnceCompiled
from fewest.compiler.operations.dispatch import (
    CompileTimeFunction,
    is_stand_in,
    overrides,
    primitive,
)
from fewest.compiler.operations.implicit_calls import with_older_accesses
from fewest.compiler.operations.iteration import Consumer, Generator, iterate
from fewest.compiler.operations.state_parts import direct_parts
from fewest.compiler.values.abstract import Cell, Untracked, Value, known, wrap


def without_effects(action: Callable[[], Value]) -> tuple[Value, dict[Any, Value]]:
    """The result of some code, and the older slots that it reads, with their values."""
    before, unit = builder.state.slots.copy(), builder.unit
    doubts = unit.doubts
    try:
        result, accesses = with_older_accesses(action)
    finally:
        unit.may_diverge |= unit.doubts > doubts  # CPython may never come to an error in it
    after = builder.state.slots  # nothing can use an untracked cell, such as a spent generator's
    older = [
        (key, access)
        for key, access in accesses
        if type(key) is not Cell or type(after.get(key)) is not Untracked
    ]
    if any(access != "read" for _, access in older):
        raise reordering_would_show()
    return result, {key: before[key] for key, _ in older if key in before}


def reordering_would_show() -> OnceCompiled:
    return OnceCompiled(
        "an iterator, a key or a comparison that shares changing data with the code around it",
        "make the iterator a list, and change nothing in a key or a comparison",
    )


@primitive(split=0)
def unchanging(value: Value) -> None:
    """Seal all the objects in a value that compiled code reads earlier than CPython does."""
    for part in _reachable(value):
        if type(part) is Cell:
            part.seal_as("an object that is compared ahead of time")


@primitive()
def runs_code(iterable: Value) -> Value:
    """Whether a loop over it may run some of the user's code, as one over a generator does."""
    is_written = overrides(iterable.kind, "__iter__") and not is_stand_in(iterable)
    return wrap(is_written or type(iterable) is Generator)


@primitive()
def independent_items(iterable: Value) -> Value:
    """The same items. The objects that a generator makes and gives are sealed."""
    if not known(runs_code(iterable)):
        return iterable
    started = builder.unit.next_id()

    def produce(source: Value, consume: Consumer) -> None:
        def check(item: Value) -> None:
            for part in _reachable(item):
                if type(part) is Cell and part.created_at > started:
                    part.seal_as("an item of a generator that is drained ahead of time")
                elif any(_may_move_on(frame, started) for frame, _ in _closure(part)):
                    raise OnceCompiled(
                        "a generator or a function that uses the variable of an earlier turn",
                        "make it a list",
                    )
            consume(item)

        iterate(source, check)

    return Generator(produce, iterable)


def _reachable(item: Value) -> Iterable[Value]:
    found = {id(item): item}
    for value in (pending := [item]):
        new = {id(part): part for part in _parts(value) if id(part) not in found}
        found |= new
        pending += new.values()
    return found.values()


def _parts(value: Any) -> Iterator[Value]:
    if type(value) is Generator:
        yield from (*value.held.items[1:], *filter(None, [value.function]))
    elif type(value) is Cell or isinstance(value, CompileTimeFunction):
        keys = [value] if type(value) is Cell else _closure(value)
        yield from (builder.state.slots[key] for key in keys if key in builder.state.slots)
        yield from _values_in(getattr(value, "__dict__", {}))
    else:
        yield from direct_parts(value)


def _values_in(thing: Any) -> Iterator[Value]:
    """All that a function of any sort holds: its defaults, or the object that it is bound to."""
    if isinstance(thing, Value):
        yield thing
    elif type(thing) in (tuple, list, dict):
        for each in thing.values() if type(thing) is dict else thing:
            yield from _values_in(each)


def _closure(function: Any) -> list[tuple[Any, str]]:
    """The slots of the variables that an inner function shares with the calls around it."""
    if (parent := getattr(function, "parent", None)) is None:
        return []
    node = function.scope.node
    # The first iterable of a generator expression has been evaluated already.
    early = set(ast.walk(node.generators[0].iter)) if type(node) is ast.GeneratorExp else set()
    names = {it.id for it in ast.walk(node) if type(it) is ast.Name and it not in early}
    shared = sorted(names - function.scope.locals)
    return [(owner, name) for name in shared if (owner := parent.owner(name))]


def _may_move_on(frame: Any, started: int) -> bool:
    """Whether a call that began after some moment may yet assign to its variables."""
    if frame.created_at < started:
        return False
    # A generator expression that outlives the call assigns to them with `:=`.
    nodes = set(map(type, ast.walk(frame.scope.node)))
    is_shared = ast.Nonlocal in nodes or nodes >= {ast.NamedExpr, ast.GeneratorExp}
    return is_shared or frame.scope.is_generator
