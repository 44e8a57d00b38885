"""The everyday parts of `operator`, `functools`, `copy`, `enum` and `bisect`."""

import bisect
import collections
import enum
import functools
import operator
import sys
import types
from collections.abc import Sequence
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import OnceCompiled
from fewest.compiler.operations.aliasing import part_names, require_plain_keys, require_tree
from fewest.compiler.operations.arithmetic import fall_back
from fewest.compiler.operations.builtins import call_back, defines, is_scratch, refuse
from fewest.compiler.operations.comparisons import COPIED, compares_silently
from fewest.compiler.operations.constant_folding import Keywords
from fewest.compiler.operations.construction import MEMBER_BY_VALUE
from fewest.compiler.operations.dict_set import kind_of
from fewest.compiler.operations.dispatch import (
    handles_calls,
    implements,
    implements_by_name,
    is_stand_in,
    primitive,
    run,
)
from fewest.compiler.operations.lists import finish
from fewest.compiler.operations.tie_analysis import with_plain_keys
from fewest.compiler.prelude.dicts import copy as copy_of_dict
from fewest.compiler.prelude.dicts import items as items_of_dict
from fewest.compiler.values import allow_list, numpy_types, objects
from fewest.compiler.values.abstract import Cell, Const, Record, Value, contents, known
from fewest.compiler.values.guards import fail
from fewest.compiler.values.objects import NUMBERS


@implements(operator.itemgetter)
def itemgetter(*indices: Any) -> Any:
    if not indices:
        fall_back()
    return lambda items, /: _items(indices, items)


def _items(indices: Any, items: Any) -> Any:
    if len(indices) == 1:
        return call_back(operator.getitem, items, indices[0])
    return tuple([call_back(operator.getitem, items, index) for index in indices])


@implements(operator.attrgetter)
def attrgetter(*names: str) -> Any:
    if not names:
        fall_back()
    return lambda thing, /: _attributes(names, thing)


def _attributes(names: Any, thing: Any) -> Any:
    if any("." in name for name in names):
        refuse("attrgetter with a dotted name", "use a lambda")
    return (
        getattr(thing, names[0]) if len(names) == 1 else tuple([getattr(thing, n) for n in names])
    )


@handles_calls(operator.itemgetter, operator.attrgetter)
def _call_getter(getter: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    kind, wanted = getter.__reduce__()
    function = _items if kind is operator.itemgetter else _attributes
    return fail() if keywords else run(function, Const(wanted), *arguments)  # type: ignore[no-any-return]


@implements(functools.partial, keywords=True)
def partial(function: Any, /, *first: Any, **given: Any) -> Any:
    if not defines(function, "__call__"):
        fall_back()
    return lambda *more, **named: function(*first, *more, **{**given, **named})


@implements(MEMBER_BY_VALUE)
def member_by_value(kind: Any, entries: Any, value: Any) -> Any:
    if kind_of(value) is kind:
        return value
    for key, member in entries:
        if compares_silently(key, value) and key == value:
            return member
    return fall_back()


_OWN_COPIES = (
    *(*NUMBERS, str, bytes, frozenset, range, types.NoneType, enum.Enum),
    *(type, types.FunctionType, types.BuiltinFunctionType),
)


@primitive()
def _own_copy(value: Value) -> Value:
    if not issubclass(value.kind, _OWN_COPIES) and not numpy_types.is_scalar(value.kind):
        raise OnceCompiled(f"a copy of a {value.kind.__name__}", "use the same one")
    return value


@primitive()
def _require_plain_copy(value: Value, hook: Value) -> None:
    """Refuse unless CPython's `copy` would only take the object's parts."""
    kind = value.kind
    inner = objects.destructure(contents(value))
    holds_hook = type(inner) is Record and any(map(allow_list.is_special, inner.parts))
    if holds_hook or is_stand_in(value) or not allow_list.copies_by_parts(kind, known(hook)):
        raise OnceCompiled(
            f"a copy of a {kind.__name__}, which has its own way of copying",
            "call a method that builds the copy",
        )


def _copier(hook: str, copy_part: Any) -> Any:
    def copy(thing: Any, /) -> Any:
        if kind_of(thing) is collections.deque and is_scratch(thing):
            return collections.deque([copy_part(item) for item in thing])
        if kind_of(thing) is collections.Counter or isinstance(thing, collections.defaultdict):
            twin = copy_of_dict(thing)
            twin.clear()
            for key, value in items_of_dict(thing):
                twin[key] = copy_part(value)
            return twin
        _require_plain_copy(thing, hook)
        if type(thing) is list:
            return [copy_part(item) for item in thing]
        if type(thing) is dict:
            return {key: copy_part(value) for key, value in thing.items()}
        if type(thing) is set or type(thing) is bytearray:
            return thing.copy()
        if isinstance(thing, tuple):
            return finish([copy_part(item) for item in thing], type(thing))
        names = part_names(thing)
        if names is None:
            return _own_copy(thing)
        twin = object.__new__(type(thing))
        for name in names:
            object.__setattr__(twin, name, copy_part(getattr(thing, name)))
        return twin

    return copy


shallow_copy = implements_by_name("copy", "copy")(_copier("__copy__", lambda part: part))


@implements_by_name("copy", "deepcopy")
def deep_copy(thing: Any, /) -> Any:
    require_tree(thing)
    return _deep_whole(thing)


@primitive()
def _without_identity_if_frozen(value: Value) -> Value:
    """A tree may hold one frozen object twice, and then its two copies stand for one."""
    if type(value) is not Cell or not objects.is_frozen(value.kind):
        return value
    builder.unit.memo[value.kind, COPIED] = True
    return value.seal()


def _deep_part(part: Any) -> Any:
    return _without_identity_if_frozen(_deep_whole(part))


def _deep_whole(part: Any) -> Any:
    if not isinstance(part, (set, frozenset, dict)):
        return _deep_copy(part)
    require_plain_keys(part)
    if isinstance(part, frozenset):
        return frozenset(with_plain_keys(set(part)))  # CPython's copy may be in another order
    return with_plain_keys(_deep_copy(part))


_deep_copy = _copier("__deepcopy__", _deep_part)


def _bisection(goes_before: Any) -> Any:
    def search(a: Any, x: Any, lo: int = 0, hi: int | None = None) -> Any:
        if isinstance(a, dict) or not defines(a, "__getitem__"):
            fall_back()
        if not 0 <= lo <= sys.maxsize or (hi is not None and abs(hi) > sys.maxsize):
            fall_back()
        hi = len(a) if hi is None or hi == -1 else hi
        while lo < hi:
            middle = (lo + hi) // 2
            lo, hi = (lo, middle) if goes_before(x, a[middle]) else (middle + 1, hi)
        return lo + 0

    return search


implements(bisect.bisect_right, keywords=True)(_bisection(operator.lt))
implements(bisect.bisect_left, keywords=True)(_bisection(lambda x, item: not item < x))


@implements(bisect.insort_right, keywords=True)
def insort(a: Any, x: Any) -> None:
    position = bisect.bisect_right(a, x)
    a.insert(position, x)
