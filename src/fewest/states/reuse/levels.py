"""Find the sets and dicts in captured data, a level at a time, with no loop in Python over it."""

import collections
import ctypes
import gc
import types
from collections.abc import Callable, Iterator
from itertools import compress, count
from typing import Any

from fewest.compiler.values import numpy_types, objects

TABLES = set, frozenset, dict
_CONTAINERS = *TABLES, tuple, list, collections.deque, types.MappingProxyType, *objects.VIEWS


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


def slots_of_sets(things: list[Any]) -> Iterator[list[int | None]]:
    """For each set within some objects, the place of the item in each slot of a copy.

    With the order of its own items, that decides the order of every set that is made from it.
    """
    for level, kinds in levels(things):
        for members in of_kinds(level, kinds & {set, frozenset}):
            copy, places = set(members), dict(zip(map(id, members), count()))
            # A PySetObject goes on with fill, used, mask and table, whose entries are two words.
            _, _, mask, table = (ctypes.c_size_t * 4).from_address(id(copy) + object.__basicsize__)
            yield list(map(places.get, (ctypes.c_size_t * (2 * mask + 2)).from_address(table)[::2]))
