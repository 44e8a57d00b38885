"""The net under tracing: a comparison of the rules' data, around code that was never proved pure.

It comes too late for the Python engine to take over, since that needs the data as it was. So a
change is an error. Tracing stops all but those that a library makes to an argument.
"""

import gc
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from operator import is_
from typing import Any

from fewest.compiler.values import numpy_types, objects
from fewest.model.errors import InvalidRules
from fewest.states.reuse import anatomy
from fewest.states.reuse.levels import levels, of_kinds
from fewest.states.reuse.mentions import Mentions
from fewest.states.reuse.snapshot import Snapshot

_CONTAINERS = list, dict, set, deque


class ChangeCheck:
    """For all that the code in a snapshot can name. `size` is how many items it compares."""

    def __init__(self, snapshot: Snapshot) -> None:
        mentions = Mentions(snapshot)
        self._names = mentions.names
        self._containers: list[Any] = []
        self._buffers: list[Any] = []
        self._instances: dict[int, tuple[Any, list[Any]]] = {}
        roots = [value for slot, value in snapshot.data.items() if mentions.covers(slot)]
        roots += snapshot.things
        while roots:
            found, roots = list(levels(roots)), []
            for level, kinds in found:
                containers = {it for it in kinds if issubclass(it, _CONTAINERS)}
                buffers = {it for it in kinds if it is bytearray or numpy_types.is_array(it)}
                self._containers += of_kinds(level, containers)
                self._buffers += of_kinds(level, buffers)
                for thing in of_kinds(level, set(filter(_is_users, kinds))):
                    if id(thing) not in self._instances:
                        self._instances[id(thing)] = entry = thing, anatomy.slots_of(type(thing))
                        roots += self._attributes(*entry)
        items, _, data = self._contents()
        self.size = len(items) + len(self._containers) + sum(map(len, data)) // 64

    @contextmanager
    def around(self) -> Iterator[None]:
        before = self._contents()
        try:
            yield
        finally:
            after = self._contents()
            if before[1:] != after[1:] or not all(map(is_, before[0], after[0])):
                raise InvalidRules(
                    "something changed captured data while CPython ran the rules for compiled "
                    'code; keep the rules pure, or pass engine="python"'
                )

    def _attributes(self, thing: Any, slots: list[Any]) -> list[Any]:
        own = anatomy.attributes_of(thing, slots)
        return [value for name, value in tuple(own.items()) if name in self._names]

    def _contents(self) -> tuple[list[Any], list[int], list[bytes]]:
        items = gc.get_referents(*self._containers)
        items += (it for entry in self._instances.values() for it in self._attributes(*entry))
        data = [bytes(it) if type(it) is bytearray else it.tobytes() for it in self._buffers]
        return items, [len(items), *map(len, self._containers)], data


def _is_users(kind: type) -> bool:
    """A library's objects, such as a `Distances`, may fill themselves in as they are read."""
    return objects.is_user_class(kind) and not anatomy.is_library_class(kind)
