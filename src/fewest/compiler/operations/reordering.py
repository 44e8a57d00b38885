"""Items that compiled code uses earlier or later, beside their generator, than CPython does.

That is right only if no item shares anything with the generator that can still change.
"""

import ast
from collections.abc import Iterable, Iterator
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import OnceCompiled
from fewest.compiler.operations.dispatch import BoundMethod, primitive
from fewest.compiler.operations.iteration import Consumer, Generator, iterate
from fewest.compiler.values.abstract import Cell, Items, Record, Union, Value


@primitive()
def independent_items(iterable: Value) -> Value:
    """The same items. The objects that a generator makes and gives are sealed."""
    if type(iterable) is not Generator:
        return iterable
    outer, started = builder.call_stack, builder.unit.next_id()

    def produce(source: Value, consume: Consumer) -> None:
        def check(item: Value) -> None:
            for part in _reachable(item):
                if type(part) is Cell and part.created_at > started:
                    part.seal_as("an item of a generator that is drained ahead of time")
                elif _reads_a_generators_variable(part, outer):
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
    elif type(value) is Items:
        yield from value.items
    elif type(value) is Record:
        yield from value.parts.values()
    elif type(value) is Union:
        yield from value.alternatives
    elif type(value) is BoundMethod:
        yield from (value.function, *value.first)
    elif type(value) is Cell and value in builder.state.slots:
        yield builder.state.slots[value]
    else:
        yield from getattr(value, "defaults", ())


def _reads_a_generators_variable(function: Any, outer: Any) -> bool:
    """Whether it is a closure over a generator that began after the calls in `outer`."""
    if (parent := getattr(function, "parent", None)) is None:
        return False
    node = function.scope.node
    # The first iterable of a generator expression has been evaluated already.
    early = set(ast.walk(node.generators[0].iter)) if type(node) is ast.GeneratorExp else set()
    names = {it.id for it in ast.walk(node) if type(it) is ast.Name and it not in early}
    owners = filter(None, map(parent.owner, names - function.scope.locals))
    return any(it.scope.is_generator and it.scope not in outer for it in owners)
