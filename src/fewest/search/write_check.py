"""Tell, just before CPython changes an object, whether that may outlive the call of the rules.

A trace function cannot see the object itself. It has the variable that the target begins with, so
it follows the path from there, and takes a subscript for any of the items.
"""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable, Sequence
from functools import cached_property
from types import FrameType
from typing import Any

from fewest.compiler.effects import ANY_ITEM
from fewest.compiler.values import numpy_types, objects
from fewest.states.reuse import anatomy
from fewest.states.reuse.levels import levels, of_kinds

_VALUES = anatomy.SCALARS | {tuple, frozenset, range}
_DICTS = dict, Counter, OrderedDict, defaultdict
_CONTAINERS = {list, set, deque, bytearray, *_DICTS}


class WriteCheck:
    """`captured` hold the rules' data."""

    def __init__(self, captured: list[Any]) -> None:
        self._captured = captured
        self._states: Sequence[Any] = ()
        self._state_ids: set[int] | None = None

    def begin(self, states: Sequence[Any]) -> None:
        """The rules are about to get these states, which they may not change either."""
        self._states, self._state_ids = states, None

    def is_harmless(self, frame: FrameType, path: tuple[str, ...]) -> bool:
        """Whether the object at the end of a path is provably new, or cannot change."""
        code, variables = frame.f_code, frame.f_locals
        if not path or path[0] not in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
            return False
        level = [variables[path[0]]] if path[0] in variables else []
        try:
            for step in path[1:]:
                level = [part for each in level for part in _parts(each, step)]
        except LookupError:
            return False
        kinds = {it for it in set(map(type, level)) - _VALUES if not numpy_types.is_scalar(it)}
        if not kinds:
            return True
        if not all(it in _CONTAINERS or objects.is_user_class(it) for it in kinds):
            return False
        if self._state_ids is None:
            self._state_ids = _ids_within(list(self._states))
        ids = set(map(id, of_kinds(level, kinds)))
        return ids.isdisjoint(self._captured_ids) and ids.isdisjoint(self._state_ids)

    @cached_property
    def _captured_ids(self) -> set[int]:
        return _ids_within(self._captured)


def _ids_within(roots: list[Any]) -> set[int]:
    found: set[int] = set()
    for level, kinds in levels(roots, objects.is_user_class):
        found.update(map(id, of_kinds(level, kinds - _VALUES)))
    return found


def _parts(thing: Any, step: str) -> Iterable[Any]:
    """Raises LookupError where code might run, and give anything."""
    kind = type(thing)
    if step != ANY_ITEM:
        if objects.is_user_class(kind):
            slots = anatomy.slots_of(kind)
            member = next((vars(it)[step] for it in kind.__mro__ if step in vars(it)), None)
            if member in slots or not hasattr(type(member), "__set__"):
                return [anatomy.attributes_of(thing, slots)[step]]
    elif kind in (list, tuple, deque, bytearray):
        return thing  # type: ignore[no-any-return]
    elif kind in _DICTS and getattr(thing, "default_factory", None) in (None, int, list, set):
        return thing.values()  # type: ignore[no-any-return]
    raise LookupError
