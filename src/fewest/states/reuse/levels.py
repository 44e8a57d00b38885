"""Find the sets and dicts in captured data, a level at a time, with no loop in Python over it."""

import collections
import gc
import types
from collections.abc import Callable, Iterator
from itertools import compress
from typing import Any

from fewest.compiler.values import numpy_types, objects

TABLES = set, frozenset, dict
_CONTAINERS = *TABLES, tuple, list, slice, collections.deque, types.MappingProxyType, *objects.VIEWS


def levels(
    level: list[Any], enters: Callable[[type], bool] = lambda _: False
) -> Iterator[tuple[list[Any], set[type]]]:
    """What some objects hold, and its types. It goes into containers, and what it `enters`."""
    seen: dict[int, Any] = {}
    while level:
        yield level, (kinds := set(map(type, level)))
        arrays = of_kinds(level, set(filter(numpy_types.is_array, kinds)))
        level = of_kinds(level, {it for it in kinds if issubclass(it, _CONTAINERS) or enters(it)})
        level += [each for each in arrays if each.dtype.hasobject]
        new = dict(zip(map(id, level), level, strict=True))
        for address in new.keys() & seen.keys():
            del new[address]
        seen |= new
        level = gc.get_referents(*new.values())
        level += [each.tolist() for each in arrays if id(each) in new]


def of_kinds(things: list[Any], kinds: set[type]) -> list[Any]:
    return list(compress(things, map(kinds.__contains__, map(type, things)))) if kinds else []
