"""The everyday parts of `operator`, `functools`, `copy`, `enum` and `bisect`."""

import bisect
import collections
import copyreg
import enum
import functools
import operator
import types
from collections.abc import Sequence
from typing import Any

from fewest.compiler.errors import OnceCompiled
from fewest.compiler.operations.aliasing import part_names, require_plain_keys, require_tree
from fewest.compiler.operations.arithmetic import fall_back
from fewest.compiler.operations.builtins import defines, is_scratch, refuse, written_by_user
from fewest.compiler.operations.comparisons import compares_silently
from fewest.compiler.operations.constant_folding import Keywords
from fewest.compiler.operations.construction import MEMBER_BY_VALUE
from fewest.compiler.operations.dict_set import kind_of
from fewest.compiler.operations.dispatch import (
    handles_calls,
    implements,
    implements_by_name,
    is_stand_in,
    overrides,
    primitive,
    run,
)
from fewest.compiler.operations.lists import finish
from fewest.compiler.prelude.dicts import copy as copy_of_dict
from fewest.compiler.prelude.dicts import items as items_of_dict
from fewest.compiler.values import numpy_types
from fewest.compiler.values.abstract import Const, Value
from fewest.compiler.values.guards import fail
from fewest.compiler.values.objects import NUMBERS


@implements(operator.itemgetter)
def itemgetter(*indices: Any) -> Any:
    if not indices:
        fall_back()
    return lambda items, /: _items(indices, items)


def _items(indices: Any, items: Any) -> Any:
    return items[indices[0]] if len(indices) == 1 else tuple([items[index] for index in indices])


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
def _require_plain_copy(value: Value) -> None:
    """CPython's `copy` also runs these hooks, which are not meant for copying alone."""
    kind = value.kind
    is_hooked = overrides(kind, "__getattr__", "__getattribute__", "__getnewargs_ex__") or (
        hasattr(kind, "__slots__") and overrides(kind, "__setattr__")
    )
    is_registered = kind in copyreg.dispatch_table and kind is not complex
    if is_stand_in(value) or ((is_hooked or is_registered) and not issubclass(kind, enum.Enum)):
        raise OnceCompiled(f"a copy of a {kind.__name__}", "call a method that builds the copy")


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
        _require_plain_copy(thing)
        own_way = defines(thing, hook) or defines(thing, "__setstate__")
        for name in ("__getstate__", "__reduce__", "__reduce_ex__", "__new__", "__getnewargs__"):
            own_way = own_way or written_by_user(thing, name)
        if own_way and not isinstance(thing, enum.Enum):
            refuse(
                "a copy of an object with its own way of copying",
                "call a method that builds the copy",
            )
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
    return _deep_part(thing)


def _deep_part(part: Any) -> Any:
    if isinstance(part, (set, frozenset, dict)):
        require_plain_keys(part)
    if isinstance(part, frozenset):
        return frozenset(set(part))  # CPython's copy may be in another order
    return _deep_copy(part)


_deep_copy = _copier("__deepcopy__", _deep_part)


def _bisection(goes_before: Any) -> Any:
    def search(a: Any, x: Any, lo: int = 0, hi: int | None = None) -> Any:
        if isinstance(a, dict):
            fall_back()
        if lo < 0:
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
