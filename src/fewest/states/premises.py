"""Check at each call what compiled rules take for granted, and no snapshot shows.

Native code starts with empty memos, and has a stack of its own. CPython may answer otherwise: from
an entry of a `functools.cache` that is stale, or with a `RecursionError`.
"""

import functools
import gc
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import compress, count, islice, repeat
from operator import is_, is_not
from types import FrameType
from typing import Any, NamedTuple, Protocol
from weakref import WeakKeyDictionary, ref

from fewest.compiler.environment import Reads
from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.premises import (
    Premises,
    TypedParameter,
    cached_function,
    place_of,
    typed_parameters,
    with_families,
)
from fewest.compiler.source_locations import blame_function
from fewest.compiler.values import objects
from fewest.compiler.values.equal_objects import Path, keeps_to, may_coincide, typed_paths
from fewest.model.errors import LimitReached
from fewest.states.reuse.anatomy import SCALARS
from fewest.states.reuse.snapshot import Snapshot

MAX_LINES_AN_ENTRY = 2_000_000
"""A helper that runs for longer may never end, now that its data has changed."""

_ENTRIES_A_PACE = 16
_SPARE_FRAMES = 50
_HAS_STAR, _HAS_TWO_STARS = 4, 8  # flags of a code object
_CACHED = type(functools.cache(print))
_IMMUTABLE = SCALARS | {tuple, frozenset}


class Caller(Protocol):
    """One call of a search, which may begin several native ones."""

    def while_checking(self) -> None:
        """It is called often, and may raise."""


@contextmanager
def _refusing_faults() -> Iterator[None]:
    """What cannot be checked is left to the Python engine."""
    try:
        yield
    except (Unsupported, LimitReached, MemoryError):
        raise
    except Exception as error:
        raise OnceCompiled(f"captured data that fewest fails to check, {error!r}") from error


@_refusing_faults()
def check_premises(
    premises: Premises, snapshot: Snapshot, helpers: Iterable[Any], caller: Caller | None
) -> None:
    """Raise `OnceCompiled` unless they hold."""
    if premises.recursion_depth:
        _require_frames(premises.recursion_depth)
    for cached in _caches(premises, snapshot, helpers):
        cached_function(cached)  # the rules may have been compiled for a cache that looks the same
        if cached.cache_info().currsize:
            check = _CacheCheck(cached, premises, snapshot.reads)
            if snapshot.is_verifiable and "." in cached.__qualname__.rpartition("<locals>.")[2]:
                check.drop_other_instances(snapshot)
            check.run(caller)


def _caches(premises: Premises, snapshot: Snapshot, helpers: Iterable[Any]) -> list[Any]:
    found = (thing for thing in snapshot.things if type(thing) is _CACHED)
    unique = dict.fromkeys([*helpers, *found])
    return [cached for cached in unique if place_of(cached.__wrapped__) in premises.cached]


@_refusing_faults()
def check_caches(helpers: Mapping[Any, Mapping[int | str, set[type]]]) -> None:
    """The same for rules that were not compiled, which give these types to these cached helpers."""
    from fewest.states.reuse.substitution import snapshot_of_all

    premises = Premises()
    premises.has_open_loops = True
    for cached, given in helpers.items():
        typed = premises.cached[place_of(cached_function(cached))] = _typed_arguments(cached, given)
        if len({each[:2] for each in typed}) < len(typed):
            raise OnceCompiled("a cached function that gets equal values of two types")
        if cached.cache_info().currsize:
            _CacheCheck(cached, premises, snapshot_of_all([cached], ()).reads).run(None)


def _require_frames(depth: int) -> None:
    """Before Python 3.12, a built-in that calls a function counts towards the limit too."""
    frame: FrameType | None = sys._getframe()
    needed = 2 * depth + _SPARE_FRAMES
    while frame is not None:
        frame, needed = frame.f_back, needed + 1
    if needed > sys.getrecursionlimit():
        raise OnceCompiled(
            "recursion that may pass Python's limit", "raise it with sys.setrecursionlimit"
        )


def _typed_arguments(cached: Any, given: Mapping[int | str, set[type]]) -> set[TypedParameter]:
    positional = tuple(tuple(given[at]) for at in sorted(it for it in given if type(it) is int))
    named = {name: tuple(kinds) for name, kinds in given.items() if type(name) is str}
    kinds: dict[str, set[type]] = {}
    function = cached.__wrapped__  # calls may give one parameter in both ways
    for by_name in _by_parameter(function, positional, {}), _by_parameter(function, (), named):
        for name, each in by_name.items():
            kinds.setdefault(name, set()).update(_classes_within(each))
    return typed_parameters(kinds, cached.cache_parameters()["typed"])


def _classes_within(nested: Any) -> set[type]:
    if isinstance(nested, type):
        return {nested}
    return set().union(*map(_classes_within, nested.values() if type(nested) is dict else nested))


class _Checked(NamedTuple):
    """The first entries of a cache, which were right while the helper's data had a digest."""

    keys: list[Any]
    values: list[Any]
    mutables: dict[int, Any]
    """Those of their arguments and results that might change. The digest covers them."""
    digest: bytes | None
    finisher: "ref[Caller] | None"
    """The call that checked them, if they were all that the cache held."""
    demands: tuple[Any, ...]
    """What the rules of that time passed. Other rules may pass equal arguments that differ."""


_checked: "WeakKeyDictionary[Any, _Checked]" = WeakKeyDictionary()


class _Endless(BaseException):
    """Passes by the helper's own handlers."""


class _CacheCheck:
    """Works out each entry of a cache again, unless nothing has changed since it last did."""

    def __init__(self, cached: Any, premises: Premises, reads: Reads) -> None:
        self._cached, self._premises, self._reads = cached, premises, reads
        self._is_typed = cached.cache_parameters()["typed"]
        self._plain_types: set[tuple[type, ...]] = set()
        self._typed_paths: set[tuple[Path, type]] = set()
        place = place_of(cached.__wrapped__)
        paths = premises.typed_paths.get(place, ())
        types = Counter(each[:2] for each in premises.cached[place])
        self._mixed = [each for each in paths if types[each[0][0], each[1]] > 1]
        """The rules' typed paths, in the arguments that hold two types of one family."""
        self._demands = {*premises.cached[place]}, {*paths}, {**premises.outlines.get(place, {})}
        held = gc.get_referents(cached)  # the cache offers no other way to its entries
        self._mark = [it for it in held if type(it) is object][-1]
        entries = [it for it in held if type(it) is dict and it is not vars(cached)][-1]
        self._keys, self._values = list(entries), list(entries.values())

    def run(self, caller: Caller | None) -> None:
        done, mutables, finisher = 0, {}, None
        old = _checked.get(self._cached)
        if old is not None and old.digest and old.digest == self._digest(old.mutables):
            if old.demands != self._demands:
                for key in _paced(self._keys, caller):
                    self._check_arguments(*self._arguments(key))
                _checked[self._cached] = old._replace(demands=self._demands)
            if caller is not None and old.finisher is not None and old.finisher() is caller:
                return  # later entries were made from the same data
            pairs = (self._keys, old.keys), (self._values, old.values)
            done, mutables = min(_common_length(*pair) for pair in pairs), dict(old.mutables)
        if done == len(self._keys):
            return
        try:
            for key in _paced(islice(self._keys, done, None), caller):
                positional, named = self._arguments(key)
                self._check_arguments(positional, named)
                parts = *positional, *named.values(), self._checked_result(positional, named)
                if _may_change(parts):
                    mutables.update((id(it), it) for it in parts if type(it) not in SCALARS)
                done += 1
            finisher = None if caller is None else ref(caller)
        finally:
            keys, values = self._keys[:done], self._values[:done]
            _checked[self._cached] = _Checked(
                keys, values, mutables, self._digest(mutables), finisher, self._demands
            )

    def _digest(self, mutables: dict[int, Any]) -> bytes | None:
        snapshot = Snapshot([self._cached, list(mutables.values())], (), self._reads)
        return snapshot.digest if snapshot.is_verifiable else None

    def drop_other_instances(self, snapshot: Snapshot) -> None:
        """A method's cache also has entries for objects that these rules cannot reach."""
        passed = objects.kinds_within(snapshot.data[slot] for slot in snapshot.inputs)

        def is_in_reach(key: Any) -> bool:
            kind = type(owner := key[0] if type(key) is tuple and key else None)
            is_instance = objects.is_user_class(kind) and objects.is_atom(kind)
            return id(owner) in snapshot.numbers or kind in passed or not is_instance

        kept = list(map(is_in_reach, self._keys))
        self._keys, self._values = (list(compress(it, kept)) for it in (self._keys, self._values))

    def _arguments(self, key: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """A key has the positional arguments, a mark, names and values, and then perhaps types."""
        parts = key if type(key) is tuple else (key,)
        if (mark := next(compress(count(), map(is_, parts, repeat(self._mark))), None)) is None:
            return parts[: len(parts) // 2] if self._is_typed else parts, {}
        named = parts[mark + 1 :]
        named = named[: (len(named) - mark) // 3 * 2] if self._is_typed else named
        return parts[:mark], dict(zip(named[::2], named[1::2], strict=True))

    def _check_arguments(self, positional: tuple[Any, ...], named: dict[str, Any]) -> None:
        """The rules may pass equal ones, which must then be the same in every other way."""
        types = tuple(map(type, positional))
        if not named and types in self._plain_types:
            return
        place = place_of(function := self._cached.__wrapped__)
        compiled, given = self._premises.cached[place], _by_parameter(function, positional, named)
        kinds = {name: objects.kinds_within([it]) for name, it in given.items()}
        strange = {typed[:2] for typed in typed_parameters(kinds, self._is_typed) - compiled}
        if not strange.isdisjoint(typed[:2] for typed in compiled) or self._swaps_types(given):
            raise self._refusal("an entry for equal arguments of another type, such as True for 1")
        outlines = self._premises.outlines.get(place, {})
        for name, within in kinds.items():
            may_differ = outlines or not within <= _IMMUTABLE
            if may_differ and not keeps_to(outlines, given[name], adds=False):
                raise self._refusal("an entry whose argument holds more than == compares")
        if SCALARS.issuperset(types):
            self._plain_types.add(types)

    def _swaps_types(self, given: dict[str, Any]) -> bool:
        """Whether it has the rules' types at other places, as (True, 1) has those of (1, True)."""
        names = {path[0] for path, _, _ in self._mixed} & given.keys()
        found = {pair for name in names for pair in typed_paths(given[name], (name,))}
        new, self._typed_paths = found - self._typed_paths, found | self._typed_paths
        return any(
            family == other[1] and kind != other[2] and may_coincide(path, other[0])
            for path, family, kind in with_families(new)
            for other in self._mixed
        )

    def _checked_result(self, positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
        function = self._cached.__wrapped__
        with suppress(Exception, _Endless):
            result = self._cached(*positional, **named)
            again = self._on_fuel(lambda: function(*positional, **named))
            is_told_apart = self._premises.tests_identity and _may_change([result])
            if result is again or (not is_told_apart and _is_same(result, again)):
                return result
        raise self._refusal("an entry that it would no longer give")

    def _on_fuel(self, call: Callable[[], Any]) -> Any:
        if not self._premises.has_open_loops:
            return call()
        lines, outer = count(), sys.gettrace()

        def trace(frame: FrameType, event: str, argument: object) -> Any:
            if next(lines) > MAX_LINES_AN_ENTRY:
                raise _Endless
            return trace

        sys.settrace(trace)
        try:
            return call()
        finally:
            sys.settrace(outer)

    def _refusal(self, entry: str) -> OnceCompiled:
        name = getattr(self._cached, "__name__", "helper")
        refusal = OnceCompiled(
            f"the cache of {name}, which has {entry}", f"call {name}.cache_clear() before searching"
        )
        blame_function(refusal, self._cached)
        return refusal


def _may_change(things: Sequence[Any]) -> bool:
    is_flat = SCALARS.issuperset(map(type, things))
    return not is_flat and not objects.kinds_within(things) <= _IMMUTABLE


def _paced(keys: Iterable[Any], caller: Caller | None) -> Iterator[Any]:
    for number, key in enumerate(keys):
        if caller is not None and number % _ENTRIES_A_PACE == 0:
            caller.while_checking()
        yield key


def _by_parameter(function: Any, positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """What each parameter is given, the starred ones too."""
    if (code := getattr(function, "__code__", None)) is None:
        return {str(place): each for place, each in enumerate(positional)} | named
    total = code.co_argcount + code.co_kwonlyargcount
    given = dict(zip(code.co_varnames[: code.co_argcount], positional, strict=False))
    nameable, starred = code.co_varnames[code.co_posonlyargcount : total], code.co_varnames[total:]
    given |= {name: it for name, it in named.items() if name in nameable}
    if has_rest := bool(code.co_flags & _HAS_STAR):
        given[starred[0]] = positional[code.co_argcount :]
    if code.co_flags & _HAS_TWO_STARS:
        given[starred[has_rest]] = {name: it for name, it in named.items() if name not in nameable}
    return given


def _common_length(one: list[Any], other: list[Any]) -> int:
    """Of the beginnings that hold the very same objects."""
    return next(compress(count(), map(is_not, one, other)), min(len(one), len(other)))


def _is_same(one: Any, other: Any) -> bool:
    """Whether two objects are equal, and have the same types and orders throughout."""
    ours, theirs = [one], [other]
    while differing := [pair for pair in zip(ours, theirs, strict=True) if pair[0] is not pair[1]]:
        if any(type(a) is not type(b) or a != b for a, b in differing):
            return False
        if any(type(a) is range and repr(a) != repr(b) for a, b in differing):
            return False
        ours, theirs = (list(objects.contents_of(side)) for side in zip(*differing, strict=True))
    return True
