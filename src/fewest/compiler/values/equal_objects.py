"""The ways in which two objects can be equal, and yet differ: a memo takes them for the same."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from fewest.compiler.premises import Outlines, compares_by_value
from fewest.compiler.values import objects

Path: TypeAlias = tuple[int | str | None, ...]
"""The indices and attributes that lead to a part of an object. None stands for any index."""

SCALARS = {*objects.NUMBERS, str, bytes, type(None)}
MAX_NUMBERED = 16
"""The items of a longer tuple are not told apart."""


def typed_paths(thing: Any, path: Path = ()) -> Iterator[tuple[Path, type]]:
    """The type at each place in a hashable object."""
    yield path, (kind := type(thing))
    if kind in SCALARS or objects.is_atom(kind):
        return
    if isinstance(thing, (tuple, frozenset)):
        is_numbered = isinstance(thing, tuple) and len(thing) <= MAX_NUMBERED
        for index, item in enumerate(thing):
            yield from typed_paths(item, (*path, index if is_numbered else None))
    elif compares_by_value(kind):
        for name, part in objects.attributes(thing).items():
            yield from typed_paths(part, (*path, name))


def may_coincide(one: Path, other: Path) -> bool:
    steps = zip(one, other, strict=False)
    return len(one) == len(other) and all(a == b or None in (a, b) for a, b in steps)


def keeps_to(outlines: Outlines, thing: Any, *, adds: bool) -> bool:
    """Whether `==` covers all but the types in an object, or the rest is as in the outlines."""
    level, seen = [thing], set[int]()
    while level := [it for it in level if type(it) not in SCALARS and id(it) not in seen]:
        level = [it for it in level if not objects.is_atom(type(it))]
        seen.update(map(id, level))
        for each in level:
            if (kind := type(each)) in (frozenset, range):
                outline = tuple(each) if kind is frozenset else repr(each)
                if (outlines.setdefault if adds else outlines.get)(each, outline) != outline:
                    return False
            elif compares_by_value(kind) and objects.parts_of(each) is None:
                return False
        level = list(objects.contents_of(level))
    return True
