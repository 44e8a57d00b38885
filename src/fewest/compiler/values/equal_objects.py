"""The ways in which two objects can be equal, and yet differ: a memo takes them for the same."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from fewest.compiler.errors import OnceCompiled
from fewest.compiler.premises import Outlines, compares_by_value, with_families
from fewest.compiler.values import objects

Path: TypeAlias = tuple[int | str | None, ...]
"""The indices and attributes that lead to a part of an object. None stands for any index."""

SCALARS = {*objects.NUMBERS, str, bytes, type(None)}
MAX_NUMBERED = 16
"""The items of a longer tuple are not told apart."""


def typed_paths(
    thing: Any, path: Path = (), lists: set[int] | None = None
) -> Iterator[tuple[Path, type]]:
    """The type at each place in a hashable object. A list, which may hold itself, counts once."""
    yield path, (kind := type(thing))
    if kind in SCALARS or objects.is_atom(kind):
        return
    lists = set() if lists is None else lists
    if kind in (list, set):
        if id(thing) in lists:
            return
        lists.add(id(thing))
    if isinstance(thing, (tuple, frozenset)) or kind in (list, set):
        is_numbered = isinstance(thing, tuple) and len(thing) <= MAX_NUMBERED
        for index, item in enumerate(thing):
            yield from typed_paths(item, (*path, index if is_numbered else None), lists)
    elif compares_by_value(kind):
        for name, part in objects.attributes(thing).items():
            yield from typed_paths(part, (*path, name), lists)


def may_coincide(one: Path, other: Path) -> bool:
    steps = zip(one, other, strict=False)
    return len(one) == len(other) and all(a == b or None in (a, b) for a, b in steps)


def with_hashed_types(
    earlier: set[tuple[Path, str, str]], places: Iterable[tuple[Path, type]]
) -> set[tuple[Path, str, str]]:
    """Add the types within the objects that have a written `__hash__`, by paths from their class.

    Such a method may tell 1 from 1.0, and CPython then misses a key that native code would find.
    """
    places = set(places)
    owners = [(path, kind) for path, kind in places if objects.has_written_hash(kind)]
    found = earlier | with_families(
        ((owner.__qualname__, *path[len(root) :]), kind)
        for root, owner in owners
        for path, kind in places
        if path[: len(root)] == root and not compares_by_value(kind)
    )
    for path, family, kind in found - earlier:
        if any(family == it[1] and kind != it[2] and may_coincide(path, it[0]) for it in found):
            raise OnceCompiled(
                f"keys of {path[0]}, which has its own __hash__, that hold two types of {family}",
                "use one type",
            )
    return found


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
