"""The keys that a path has found in a captured defaultdict. Indexing with one cannot add an entry.

A search's result has a range on a path only if a branch on that path has tested it.
"""

import collections
from collections.abc import Hashable

from fewest.compiler.backend.builder import builder
from fewest.compiler.shapes.captured import CapturedContainer
from fewest.compiler.shapes.packed import Packed
from fewest.compiler.values.abstract import Const, Int, Items, Record, Symbol, Value


def note_search(container: Value, key: Value, position: Int) -> None:
    if (name := _name(container, key)) is not None:
        builder.unit.hints.setdefault(name, []).append((position, key))


def found_before(container: Value, key: Value) -> Int | None:
    name = _name(container, key)
    for position, _ in builder.unit.hints.get(name, ()) if name else ():
        if position.ref in builder.state.facts and position.refined().low >= 0:
            return position.refined()  # type: ignore[no-any-return]
    return None


def _name(container: Value, key: Value) -> Hashable:
    if type(container) is not CapturedContainer or container.kind is not collections.defaultdict:
        return None
    return "found", container.shape, container.row.ref, _registers(key)


def _registers(key: Value) -> Hashable:
    """The same for two values only if they are equal. The hints keep what has an id here alive."""
    if type(key) is Int:
        return key.ref
    if type(key) is Const:
        return Const, id(key.value)
    if type(key) is Symbol:
        return Symbol, id(key.options), key.index.ref
    if type(key) is Packed:
        return key.shape, key.word.ref, key.length.ref
    if type(key) is Items:
        return key.kind, *map(_registers, key.items)
    if type(key) is Record:
        return key.kind, *key.parts, *map(_registers, key.parts.values())
    return object()
