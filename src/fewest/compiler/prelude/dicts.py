"""Dicts, with the counters and defaultdicts of `collections`."""

import collections
from typing import Any

from fewest.compiler.operations.arithmetic import fall_back
from fewest.compiler.operations.builtins import (
    defines,
    is_indexable,
    is_known,
    most,
    read_only,
    refuse,
    refuse_once_compiled,
    special,
    written_by_user,
)
from fewest.compiler.operations.comparisons import same_item
from fewest.compiler.operations.containers import empty, viewed
from fewest.compiler.operations.dict_set import (
    default_dict_kind,
    duplicate,
    exclude,
    factory_of,
    kind_of,
    note_use,
    position_found_before,
    position_of,
    put,
    value_at,
)
from fewest.compiler.operations.dispatch import implements, methods_named, primitive
from fewest.compiler.operations.eager_iteration import in_another_order
from fewest.compiler.operations.hashing import require_hashable
from fewest.compiler.operations.iteration import entries
from fewest.compiler.operations.lists import clear_unordered, unordered
from fewest.compiler.operations.reordering import runs_code, unchanging
from fewest.compiler.operations.tie_analysis import (
    has_like_members,
    require_like_members,
    with_plain_keys,
)
from fewest.compiler.prelude.sorting import first_sorted
from fewest.compiler.shapes.arrays import KnownEntries
from fewest.compiler.shapes.base import memoised
from fewest.compiler.values.abstract import MISSING, Const, Value
from fewest.compiler.values.objects import SETS, VIEWS

MAX_SHORT_SET = 256


@implements(dict, keywords=True)
def dict_(source: Any = (), /, **named: Any) -> Any:
    mapping = duplicate(source, dict) if isinstance(source, dict) else empty(dict)
    if not isinstance(source, dict):
        update(mapping, source)
    update(mapping, named)
    return mapping


@implements(dict.copy)
def plain_copy(mapping: dict[Any, Any]) -> Any:
    return duplicate(mapping, dict)


@implements(collections.defaultdict.copy)
def copy(mapping: Any) -> Any:
    if kind_of(mapping) is collections.defaultdict:
        return duplicate(mapping, default_dict_kind(factory_of(mapping)))
    return duplicate(mapping, kind_of(mapping))


@implements(dict.fromkeys)
def fromkeys(keys: Any, value: Any = None) -> Any:
    return {key: value for key in keys}  # noqa: C420


@implements(dict.update, keywords=True)
def update(mapping: Any, source: Any = (), /, **named: Any) -> None:
    _require_no_other_mapping(source)
    for key, value in entries(source) if isinstance(source, dict) else source:
        put(mapping, key, value)
    for key, value in entries(named):
        put(mapping, key, value)


def _require_no_other_mapping(source: Any) -> None:
    is_own = written_by_user(source, "__iter__") and not isinstance(source, (dict, View))
    has_keys = hasattr(source, "keys") if is_own else defines(source, "keys")
    if not isinstance(source, dict) and (has_keys or defines(source, "items")):
        refuse_once_compiled("a mapping that is not a dict", "make it a dict")


@implements(dict.__or__)
def merged(mapping: Any, other: dict[Any, Any]) -> Any:
    return {**mapping, **other}


@implements(collections.defaultdict.__or__)
def merged_with_default(mapping: Any, other: dict[Any, Any]) -> Any:
    return merge(copy(mapping), other)


@implements(dict.__ior__)
def merge(mapping: Any, other: Any) -> Any:
    update(mapping, other)
    return mapping


@implements(dict.__contains__)
def contains(mapping: Any, key: Any) -> Any:
    note_use(mapping, "inspected")
    return position_of(mapping, key) >= 0


@implements(dict.get)
def get(mapping: Any, key: Any, default: Any = None) -> Any:
    note_use(mapping, "inspected")
    position = position_of(mapping, key)
    return value_at(mapping, position) if position >= 0 else default


@implements(dict.__getitem__, raises=KeyError)
def get_item(mapping: Any, key: Any) -> Any:
    if (found := position_found_before(mapping, key)) is not None:
        return value_at(mapping, found)
    note_use(mapping, "indexed")
    position = position_of(mapping, key)
    if position >= 0:
        return value_at(mapping, position)
    if kind_of(mapping) is collections.defaultdict:
        # It is captured. CPython adds the key, but `note_use` has made sure that cannot show.
        return _as_captured(_default(mapping))
    if isinstance(mapping, (collections.defaultdict, collections.Counter)):
        return special(mapping, "__missing__", key)
    if kind_of(mapping) is not dict:
        fall_back()
    raise KeyError


@implements(collections.defaultdict.__missing__)
def missing(mapping: Any, key: Any) -> Any:
    if kind_of(mapping) is collections.defaultdict:
        refuse_once_compiled("a call to __missing__", "index the dict")
    put(mapping, key, value := _default(mapping))
    return value


def _default(mapping: Any) -> Any:
    if factory_of(mapping) is None:
        raise KeyError
    return factory_of(mapping)()


@primitive()
def _as_captured(value: Value) -> Value:
    """A new default, which may not change. Indexing an inner defaultdict is noted as any other."""
    inner = read_only(value)
    is_empty = type(inner) is KnownEntries and not inner.keys
    if not is_empty or not issubclass(inner.kind, collections.defaultdict):
        return inner  # type: ignore[no-any-return]
    factory = inner.kind.factory
    return Const(memoised(factory, "a default", lambda: collections.defaultdict(factory)))


@implements(dict.setdefault)
def setdefault(mapping: Any, key: Any, default: Any = None) -> Any:
    if key not in mapping:
        put(mapping, key, default)
    return mapping[key]


@implements(dict.pop, raises=KeyError)
def pop(mapping: Any, key: Any, default: Any = MISSING) -> Any:
    value = get(mapping, key, default)
    if value is MISSING:
        raise KeyError
    exclude(mapping, key)
    return value


@implements(dict.__delitem__, raises=KeyError)
def delete(mapping: Any, key: Any) -> None:
    pop(mapping, key)


@implements(dict.__eq__)
def equal(left: Any, right: Any) -> Any:
    if isinstance(left, collections.Counter) and isinstance(right, collections.Counter):
        return all(left[key] == right[key] for each in (left, right) for key in each)
    if isinstance(left, collections.OrderedDict) and isinstance(right, collections.OrderedDict):
        refuse("a comparison of two OrderedDicts", "compare lists of their items")
    if len(left) != len(right):
        return False
    for key, value in entries(left):
        other = get(right, key, MISSING)
        if other is MISSING or not same_item(value, other):
            return False
    return True


def _has_entry(mapping: Any, key: Any, value: Any) -> Any:
    found = get(mapping, key, MISSING)
    return found is not MISSING and same_item(found, value)


class View:
    """What `keys`, `values` and `items` give."""

    stands_in_for = VIEWS

    def __init__(self, mapping: Any, part: Any) -> None:
        if isinstance(mapping, collections.OrderedDict):
            fall_back()  # as a plain dict, it has another order
        self.mapping, self.part = mapping, part

    def __len__(self) -> int:
        return len(self.mapping)

    def __iter__(self) -> Any:
        return (entry[self.part] for entry in entries(self.mapping))

    def __contains__(self, wanted: Any) -> Any:
        if isinstance(self.part, int) and self.part == 0:
            return contains(self.mapping, wanted)
        if isinstance(self.part, int):
            return any(same_item(item, wanted) for item in self)
        if not isinstance(wanted, tuple) or len(wanted) != 2:
            return False
        return _has_entry(self.mapping, wanted[0], wanted[1])

    @property
    def isdisjoint(self) -> Any:
        if isinstance(self.part, int) and self.part == 1:
            fall_back()
        return lambda other, /: isdisjoint(self, other)

    def __eq__(self, other: Any) -> Any:
        refuse("a comparison with a dict's view", "make it a set")

    __le__ = __ge__ = __lt__ = __gt__ = __eq__


@implements(vars(VIEWS[0])["__contains__"])
def keys_contain(view: Any, key: Any) -> Any:
    if is_known(view):
        return contains(viewed(view), key)
    require_hashable(key)
    return any(same_item(each, key) for each in view)


def as_set(view: Any) -> Any:
    if isinstance(view, View) and isinstance(view.part, int) and view.part == 1:
        fall_back()
    return set(view)


def is_searched(view: Any, other: Any) -> Any:
    """Whether a view is of many keys, in which it is better to look for the members of a set."""
    if isinstance(view, View):
        is_keys, keys = isinstance(view.part, int) and view.part == 0, view.mapping
    else:
        is_keys, keys = type(view) is VIEWS[0] and is_known(view), view
    is_long = is_keys and isinstance(other, SETS) and most(len(keys)) > MAX_SHORT_SET
    return is_long and most(len(other)) <= MAX_SHORT_SET and has_like_members(keys, other)


def common_members(few: Any, many: Any) -> Any:
    return with_plain_keys({item for item in few if item in many})


def _on_a_copy(method: Any, view: Any, other: Any) -> Any:
    """CPython may ask the dict itself, which a generator could change meanwhile."""
    if runs_code(other):
        return in_another_order(method, as_set(view), other)
    return method(as_set(view), other)


def _on_views(method: Any) -> Any:
    def operate(view: Any, other: Any) -> Any:
        if method is set.intersection and is_searched(view, other):
            return common_members(other, view)
        return _on_a_copy(method, view, other)

    return operate


for _name, _method in (
    ("__or__", set.union),
    ("__and__", set.intersection),
    ("__sub__", set.difference),
    ("__xor__", set.symmetric_difference),
):
    setattr(View, _name, implements(*methods_named(VIEWS, _name))(_on_views(_method)))


@implements(*methods_named(VIEWS, "isdisjoint"))
def isdisjoint(view: Any, other: Any) -> Any:
    if is_searched(view, other):
        return not {item for item in other if item in view}
    return _on_a_copy(set.isdisjoint, view, other)


@implements(dict.keys)
def keys(mapping: dict[Any, Any]) -> Any:
    return View(mapping, 0)


@implements(dict.values)
def values(mapping: dict[Any, Any]) -> Any:
    return View(mapping, 1)


@implements(dict.items)
def items(mapping: dict[Any, Any]) -> Any:
    return View(mapping, _WHOLE)


_WHOLE = slice(None)


@implements(collections.defaultdict)
def defaultdict(factory: Any = None, source: Any = ()) -> Any:
    mapping = empty(default_dict_kind(factory))
    update(mapping, source)
    return mapping


@implements(collections.Counter)
def counter(source: Any = None) -> Any:
    _require_no_other_mapping(source)
    if source is None or is_indexable(source) or isinstance(source, dict):
        return _counted(source)
    keys = []
    for key in source:
        unchanging(key)  # CPython has hashed it by the time that it draws the next
        keys.append(key)
    if not clear_unordered(keys):
        return _counted(keys)
    require_like_members(keys, keys)
    return unordered(with_plain_keys(in_another_order(lambda: _counted(keys))))


def _counted(source: Any) -> Any:
    tally(counts := empty(collections.Counter), source)
    return counts


def _require_counter(counts: Any) -> None:
    """Its methods are written in Python, so nothing else checks what they are called on."""
    if not isinstance(counts, collections.Counter):
        fall_back()


@implements(collections.Counter.copy)
def copy_counter(counts: Any) -> Any:
    _require_counter(counts)
    return copy(counts)


@implements(collections.Counter.most_common, keywords=True)
def most_common(counts: Any, /, n: Any = None) -> Any:
    _require_counter(counts)
    if n is None:
        return sorted(entries(counts), key=lambda entry: entry[1], reverse=True)
    if type(n) is not int:
        fall_back()
    return first_sorted(n, entries(counts), lambda entry: entry[1], True)


@implements(collections.Counter.update)
def tally(counts: Any, source: Any) -> None:
    _require_counter(counts)
    _require_no_other_mapping(source)
    if isinstance(source, dict):
        was_empty = not counts
        for key, count in entries(source):
            counts[key] = count if was_empty else count + counts[key]
    elif source is not None:
        for key in source:
            counts[key] = counts[key] + 1
