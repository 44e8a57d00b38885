"""The net under tracing: a comparison of the rules' data, around code that was never proved pure.

It comes too late for the Python engine to take over, since that needs the data as it was. So a
change is an error. Tracing stops all but those that a library makes to an argument.
"""

import gc
import signal
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from operator import is_
from typing import Any

from fewest.compiler.errors import hazardous_state
from fewest.compiler.values import numpy_types, objects
from fewest.model.errors import InvalidRules
from fewest.states.reuse import anatomy
from fewest.states.reuse.levels import levels, of_kinds
from fewest.states.reuse.lookup import has_other_threads

_CONTAINERS = list, dict, set, deque


class ChangeCheck:
    """For all that some objects hold. `size` is how many items it compares."""

    def __init__(self, roots: list[Any]) -> None:
        self._containers: list[Any] = []
        self._slotted: list[Any] = []
        self._buffers: list[Any] = []
        for level, kinds in levels(roots, _is_users):
            self._containers += of_kinds(level, {it for it in kinds if issubclass(it, _CONTAINERS)})
            for thing in of_kinds(level, set(filter(_is_users, kinds))):
                self._containers.append(anatomy.attributes_of(thing, []))
                self._slotted += [thing] if anatomy.slots_of(type(thing)) else []
            buffers = {it for it in kinds if it is bytearray or numpy_types.is_array(it)}
            self._buffers += of_kinds(level, buffers)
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
                if has_other_writers():  # one of which is the likelier cause
                    raise hazardous_state()
                raise InvalidRules(
                    "the rules changed captured data in a state that compiled code left to "
                    'CPython; keep them pure, or pass engine="python"'
                )

    def _contents(self) -> tuple[list[Any], list[int], list[bytes]]:
        items = gc.get_referents(*self._containers, *self._slotted)
        data = [bytes(it) if type(it) is bytearray else it.tobytes() for it in self._buffers]
        return items, [len(items), *map(len, self._containers)], data


def has_other_writers() -> bool:
    """Whether a thread or a signal handler of the user's may change data at any time."""
    handlers = map(signal.getsignal, signal.valid_signals())
    is_handled = any(callable(it) and it is not signal.default_int_handler for it in handlers)
    return is_handled or has_other_threads()


def _is_users(kind: type) -> bool:
    """A library's objects, such as a `Distances`, may fill themselves in as they are read."""
    return objects.is_user_class(kind) and not anatomy.is_library_class(kind)
