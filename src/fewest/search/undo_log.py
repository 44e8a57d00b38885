"""Notice any change that CPython makes to the rules' data, whatever made it, and take it back.

Code that was all compiled can still have an effect after an overflow, if that hands a captured list
to a helper that had only been given scratch ones. No place in the code shows that, so data does.
"""

import gc
import threading
import types
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from operator import is_
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

from fewest.compiler.errors import OnceCompiled
from fewest.search.callbacks import Reach
from fewest.states.reuse import anatomy

_Result = TypeVar("_Result")

_CONTAINERS = list, set, deque, bytearray
_CODE = types.FunctionType, types.BuiltinFunctionType, types.MethodType
_ABSENT = object()
_QUICK_ITEMS = 300
_PATIENCE = 50
"""Comparing data takes about four times as long as copying it."""


class _Globals(NamedTuple):
    scope: dict[str, Any]
    names: set[str]


class UndoLog:
    """For all that some functions get at. If they keep memos, then dicts `may_grow`."""

    def __init__(self, roots: list[Any], may_grow: bool) -> None:
        reach, self._may_grow = Reach(roots), may_grow
        self._names = sorted(reach.loaded)
        self._things = [it for it in reach.seen.values() if not _is_library(it)]
        functions = [it for it in self._things if type(it) is types.FunctionType]
        self._things += (cell for each in functions for cell in each.__closure__ or ())
        self._things += (
            _Globals(it.__globals__, anatomy.names_in(it.__code__)) for it in functions
        )
        self._things = [it for it in self._things if type(it) not in _CODE or self._has_data(it)]
        self._before: list[list[Any]] | None = None
        self._due = 0.0

    def run(self, call: Callable[[], _Result], may_wait: bool = False) -> _Result:
        """What a call gives. If it `may_wait`, the caller must `close` the log in the end.

        Calls then share a check of large data, so that checks take a tenth of the time at most.
        """
        if self._before is None:
            started = perf_counter()
            self._before = list(map(self._contents, self._things))
            is_large = sum(map(_size, self._things, self._before)) > _QUICK_ITEMS
            self._due = started + _PATIENCE * (perf_counter() - started) if is_large else 0.0
        try:
            return call()
        finally:
            if not may_wait or perf_counter() >= self._due:
                self.close()

    def close(self) -> None:
        """Raises `OnceCompiled` if anything has changed, once that is as it was."""
        before, self._before = self._before, None
        if changes := list(self._changes(before or [])):
            for thing, old in changes if _is_only_thread() else ():
                self._restore(thing, old)
            raise OnceCompiled(
                "a change to captured data that only CPython comes to", "keep the rules pure"
            )

    def _changes(self, before: list[list[Any]]) -> Iterator[tuple[Any, list[Any]]]:
        for thing, old in zip(self._things, before, strict=False):
            new = self._contents(thing)
            has_room = self._may_grow and isinstance(thing, dict) and len(new) > len(old)
            if has_room and type(thing) is defaultdict:
                has_room = _are_defaults(thing.default_factory, new[len(old) + 1 :: 2])
            is_same = old == new if _is_array(thing) else all(map(is_, old, new))
            if not is_same or not (has_room or len(new) == len(old)):
                yield thing, old

    def _has_data(self, thing: Any) -> bool:
        return any(each is not _ABSENT for each in self._contents(thing))

    def _contents(self, thing: Any) -> list[Any]:
        if isinstance(thing, dict):
            flat = [None] * (2 * len(thing))
            flat[::2], flat[1::2] = dict.keys(thing), dict.values(thing)
            return flat
        if type(thing) in _CONTAINERS:
            return list(thing)
        if type(thing) is _Globals:
            return [thing.scope.get(name, _ABSENT) for name in thing.names]
        if type(thing) is types.CellType:
            return gc.get_referents(thing)
        if _is_array(thing):
            return [thing.tobytes()]
        if isinstance(thing, type):
            own: Any = vars(thing)
        else:
            own = anatomy.attributes_of(thing, anatomy.slots_of(type(thing)))
        return [own.get(name, _ABSENT) for name in self._names]

    def _restore(self, thing: Any, old: list[Any]) -> None:
        if isinstance(thing, dict):
            thing.clear()
            for key, value in zip(old[::2], old[1::2], strict=True):
                thing[key] = value
        elif type(thing) is set:
            thing ^= thing.symmetric_difference(old)  # the other items keep their order
        elif type(thing) in _CONTAINERS:
            thing.clear()
            thing.extend(old)
        elif type(thing) is _Globals:
            thing.scope.update(
                it for it in zip(thing.names, old, strict=True) if it[1] is not _ABSENT
            )
        elif type(thing) is types.CellType:
            thing.cell_contents = old[0] if old else None
        elif _is_array(thing):
            thing[...] = type(thing)(thing.shape, thing.dtype, old[0])
        else:
            base: Any = type if isinstance(thing, type) else object
            for name, value, now in zip(self._names, old, self._contents(thing), strict=True):
                if value is _ABSENT is not now:
                    base.__delattr__(thing, name)
                elif value is not now:
                    base.__setattr__(thing, name, value)


def _is_only_thread() -> bool:
    """Otherwise a change may be another thread's, which must not be lost."""
    others = set(threading.enumerate()) - {threading.current_thread()}
    return all(each.name in ("fewest", "fewest-llvm") for each in others)


def _are_defaults(factory: Any, values: list[Any]) -> bool:
    """A factory of the user's might have an effect, so only built-in ones are asked."""
    is_built_in = isinstance(factory, type) and anatomy.is_in_c(factory)
    return not is_built_in or values == [factory()] * len(values)


def _is_library(thing: Any) -> bool:
    """Its modules and classes may fill themselves in at first use."""
    if isinstance(thing, type):
        return anatomy.is_library_class(thing)
    if type(thing) is types.FunctionType:
        return anatomy.is_library(thing.__globals__)
    return isinstance(thing, types.ModuleType) and anatomy.is_library(vars(thing))


def _is_array(thing: Any) -> bool:
    kind = type(thing)
    return (kind.__module__, kind.__name__) == ("numpy", "ndarray") and not thing.dtype.hasobject


def _size(thing: Any, contents: list[Any]) -> int:
    return 10 + (len(contents[0]) // 64 if _is_array(thing) else len(contents))
