"""Tell that plain data is what it was at the last call, several times as fast as pickling it.

The data is listed level by level. Lists, sets and dicts give their contents to the next level, and
all else must be immutable throughout. The data is the same if each level holds the very same
immutable objects as before, in like containers that are shared in the same way.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, compress
from operator import is_
from typing import Any, NamedTuple

from fewest.states.reuse.anatomy import SCALARS

_CONTAINERS = frozenset({list, set, dict, defaultdict})
_FACTORIES = None, int, list, set, dict
_MAX_ITEMS = 2_000_000
_MAX_DEPTH = 8
_MAX_LISTINGS = 3
_MIN_BYTES = 4096
_MIN_BYTES_AN_ITEM = 4
"""Small integers and characters are pickled sooner than they are compared."""


class _Level(NamedTuple):
    is_container: bytes
    is_immutable: bytes
    immutables: list[Any]
    containers: list[Any]
    """The type and the length of each, and any default factory."""


class Digest(NamedTuple):
    """What pickling some data gave, and what the snapshot met on the way."""

    value: bytes
    size: int
    has_defaultdict: bool
    numbered: tuple[tuple[int, Any], ...]


class DigestMemo:
    """The digest of the data that some rules last read. Each attribute is replaced whole."""

    _last = b""
    _listings_left = _MAX_LISTINGS
    _known: "tuple[_Listing, Digest | None] | None" = None

    def recall(
        self, data: list[Any], adopt: Callable[[Digest], bool], take: Callable[[], Digest | None]
    ) -> bytes | None:
        """The digest that the data had last time, if it is the same and `adopt` agrees.

        Otherwise `take` is called, to pickle it.
        """
        known = self._known
        listing, digest = known if known is not None and known[0].matches(data) else (None, None)
        if digest is not None and adopt(digest):
            return digest.value
        if (digest := take()) is not None:
            self._note(data, listing, digest)
        return None

    def _note(self, data: list[Any], listing: "_Listing | None", digest: Digest) -> None:
        is_repeated, self._last = digest.value == self._last, digest.value
        self._known = None if listing is None else (listing, digest)
        if listing is None and is_repeated and digest.size >= _MIN_BYTES and self._listings_left:
            self._listings_left -= 1
            room = min(digest.size // _MIN_BYTES_AN_ITEM, _MAX_ITEMS)
            with suppress(ValueError):
                self._known = _Listing(data, room), None


class _Listing:
    """Raises ValueError unless the data is plain, and has no more than so many items."""

    def __init__(self, data: list[Any], room: int = _MAX_ITEMS) -> None:
        self._levels: list[_Level] = []
        addresses: list[int] = []
        while data:
            is_container = bytes(map(_CONTAINERS.__contains__, map(type, data)))
            is_immutable = is_container.translate(b"\1" + bytes(255))
            immutables, containers = (
                list(compress(data, it)) for it in (is_immutable, is_container)
            )
            room -= sum(map(len, containers))
            if room < 0 or len(self._levels) > _MAX_DEPTH:
                raise ValueError
            _require_immutable(immutables)
            if any(getattr(it, "default_factory", None) not in _FACTORIES for it in containers):
                raise ValueError
            level = _Level(is_container, is_immutable, immutables, _described(containers))
            self._levels.append(level)
            addresses += map(id, containers)
            data = _contents(containers)
        self._sharing = _sharing(addresses)

    def matches(self, data: list[Any]) -> bool:
        addresses: list[int] = []
        for is_container, is_immutable, immutables, described in self._levels:
            if len(data) != len(is_container):
                return False
            containers = list(compress(data, is_container)) if described else []
            if not all(map(is_, compress(data, is_immutable) if described else data, immutables)):
                return False
            if not _CONTAINERS.issuperset(map(type, containers)):
                return False
            if _described(containers) != described:
                return False
            addresses += map(id, containers)
            data = _contents(containers)
        return not data and _sharing(addresses) == self._sharing


def _sharing(addresses: list[int]) -> list[int] | None:
    """The addresses of some containers, which matter only if one of them occurs twice."""
    return None if len(set(addresses)) == len(addresses) else addresses


def _described(containers: list[Any]) -> list[Any]:
    if not containers:
        return []
    kinds = list(map(type, containers))
    factories = []
    if defaultdict in kinds:
        factories = [id(each.default_factory) for each in containers if type(each) is defaultdict]
    return [kinds, list(map(len, containers)), factories]


def _contents(containers: list[Any]) -> list[Any]:
    items: list[Any] = []
    any(map(items.extend, containers))
    if not {list, set}.issuperset(map(type, containers)):
        any(map(items.extend, [each.values() for each in containers if isinstance(each, dict)]))
    return items


def _require_immutable(things: list[Any]) -> None:
    for _ in range(_MAX_DEPTH):
        kinds = set(map(type, things))
        if kinds <= SCALARS:
            return
        if not kinds - SCALARS <= {tuple, frozenset}:
            break
        things = list(chain.from_iterable(it for it in things if type(it) not in SCALARS))
        if len(things) > _MAX_ITEMS:
            break
    raise ValueError
