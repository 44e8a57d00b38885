"""Sets and frozensets."""

from typing import Any

from fewest.compiler.operations.arithmetic import fall_back
from fewest.compiler.operations.builtins import is_known, is_scratch, most, refuse
from fewest.compiler.operations.containers import DIFFERENCE_OF_ALL, ONLY_ITEM, UNION_OF_ALL, empty
from fewest.compiler.operations.dict_set import (
    duplicate,
    exclude,
    forget_order,
    freeze,
    include,
    position_of,
)
from fewest.compiler.operations.dispatch import implements, methods_named
from fewest.compiler.operations.eager_iteration import drained, in_another_order
from fewest.compiler.operations.lists import clear_unordered
from fewest.compiler.operations.reordering import independent_items, runs_code
from fewest.compiler.operations.tie_analysis import LISTED, require_like_members, with_plain_keys
from fewest.compiler.prelude.dicts import MAX_SHORT_SET, View, as_set, common_members, is_searched
from fewest.compiler.prelude.iterables import commutes
from fewest.compiler.values.objects import SETS, VIEWS

MAX_REMOVED_ONE_BY_ONE = 8


@implements(set)
def set_(iterable: Any = ()) -> Any:
    if isinstance(iterable, SETS):
        return duplicate(iterable, set)
    members = empty(set)
    for item in iterable:
        include(members, item)
    return members


@implements(frozenset)
def frozenset_(iterable: Any = ()) -> Any:
    return iterable if isinstance(iterable, frozenset) else freeze(set(iterable))


def _like(model: Any, members: Any) -> Any:
    return freeze(members) if isinstance(model, frozenset) else members


def _as_set(iterable: Any) -> Any:
    """CPython may stop early, so an iterator must have no effects that could show."""
    if isinstance(iterable, SETS):
        return iterable
    return set(drained(iterable)[0] if runs_code(iterable) else iterable)


@implements(*methods_named(SETS, "copy"))
def copy(members: Any) -> Any:
    return _like(members, set(members))


@implements(*methods_named(SETS, "__contains__"))
def contains(members: Any, item: Any) -> Any:
    return position_of(members, item) >= 0


@implements(set.remove, raises=KeyError)
def remove(members: Any, item: Any) -> None:
    if item not in members:
        raise KeyError
    exclude(members, item)


@implements(ONLY_ITEM, raises=ValueError)
@commutes
def only_item(members: Any) -> Any:
    if len(members) != 1:
        raise ValueError
    for item in members:
        found = item
    return found


@implements(set.pop)
def pop(members: Any) -> Any:
    refuse("set.pop(), whose result depends on the order of a set", "use a list as the stack")


@implements(set.update)
def update(members: Any, *others: Any) -> None:
    for other in others:
        for item in other:
            include(members, item)


@implements(set.difference_update)
def difference_update(members: Any, *others: Any) -> None:
    forget_order(members)
    for other in others:
        if _is_long_table(other) and len(other) > len(members):
            _exclude_all(members, [item for item in members if item in other])
        else:
            _exclude_all(members, other)


def _exclude_all(members: Any, items: Any) -> None:
    for item in items:
        exclude(members, item)


def _is_long_table(other: Any) -> Any:
    """Whether it may be better searched than looped over."""
    is_table = isinstance(other, (set, frozenset, dict))
    return is_table and not is_scratch(other) and most(len(other)) > MAX_SHORT_SET


@implements(LISTED)
def listed(members: Any) -> Any:
    clear_unordered(items := list(members))
    return items


@implements(set.intersection_update)
def keep_common(members: Any, *others: Any) -> None:
    if not others:
        fall_back()  # CPython puts the members in another order
    intersection_update(members, *others)


def intersection_update(members: Any, *others: Any) -> None:
    for kept in [_as_set(other) for other in others]:  # an error must leave the set as it was
        require_like_members(members, kept)
        difference_update(members, _outside(members, kept))
        with_plain_keys(members)


@implements(set.symmetric_difference_update)
def symmetric_difference_update(members: Any, other: Any) -> None:
    others = _as_set(other)
    common = [item for item in others if item in members]
    update(members, others)
    difference_update(members, common)


def _outside(members: Any, others: Any) -> Any:
    return [item for item in members if item not in others]


def _changed_copy(change: Any) -> Any:
    def method(members: Any, *others: Any) -> Any:
        result = set(members)
        change(result, *others)
        return _like(members, result)

    return method


def _operator(method: Any, in_place: bool = False) -> Any:
    def operate(members: Any, other: Any) -> Any:
        if not in_place and isinstance(other, (View, VIEWS[0], VIEWS[2])):
            if method is intersection and is_searched(other, members):
                return common_members(members, other)
            return method(set(members), as_set(other))
        if not isinstance(other, SETS):
            return _foreign(other)
        result = method(members, other)
        return members if result is None else result

    return operate


def _foreign(other: Any) -> Any:
    if not isinstance(other, (int, str, tuple, list, dict)):
        refuse("an operator between a set and a dict's view", "make it a set")
    fall_back()


@implements(*methods_named(SETS, "intersection"))
def intersection(members: Any, *others: Any) -> Any:
    if not others:
        return copy(members)
    require_like_members(members, first := _as_set(others[0]))
    intersection_update(common := _by_the_smaller(common_members, members, first), *others[1:])
    return _like(members, common)


def _by_the_smaller(combine: Any, members: Any, others: Any) -> Any:
    """`combine(few, many)`. The choice is made at run time only if both sets may be long."""
    if min(most(len(members)), most(len(others))) > MAX_SHORT_SET:
        if len(members) > len(others):
            return combine(others, members)
        return combine(members, others)
    if most(len(members)) > MAX_SHORT_SET or (
        is_known(members) and most(len(others)) <= MAX_SHORT_SET
    ):
        return combine(others, members)
    return combine(members, others)


@implements(*methods_named(SETS, "difference"))
def difference(members: Any, *others: Any) -> Any:
    if (
        len(others) == 1
        and isinstance(others[0], SETS)
        and is_known(others[0])
        and len(others[0]) > MAX_REMOVED_ONE_BY_ONE
    ):
        return _like(members, set(_outside(members, others[0])))
    return _changed_copy(difference_update)(members, *others)


@implements(UNION_OF_ALL)
def union_of_all(members: Any, iterables: Any) -> Any:
    """CPython has all the iterables before it reads the first."""
    items = (item for iterable in independent_items(iterables) for item in iterable)
    return in_another_order(lambda: union(members, items))


@implements(DIFFERENCE_OF_ALL)
def difference_of_all(members: Any, iterables: Any) -> Any:
    others = tuple(iterables)
    return difference(members, (item for iterable in others for item in iterable))


union = implements(*methods_named(SETS, "union"))(_changed_copy(update))
symmetric_difference = implements(*methods_named(SETS, "symmetric_difference"))(
    _changed_copy(symmetric_difference_update)
)

for _name, _method, _change in (
    ("or", union, update),
    ("and", intersection, intersection_update),
    ("sub", difference, difference_update),
    ("xor", symmetric_difference, symmetric_difference_update),
):
    implements(*methods_named(SETS, f"__{_name}__"))(_operator(_method))
    implements(getattr(set, f"__i{_name}__"))(_operator(_change, in_place=True))


@implements(*methods_named(SETS, "issubset", "__le__"))
def issubset(members: Any, other: Any) -> Any:
    others = _as_set(other)
    return len(members) <= len(others) and all(item in others for item in members)


@implements(*methods_named(SETS, "issuperset", "__ge__"))
def issuperset(members: Any, other: Any) -> Any:
    if isinstance(other, SETS) and len(other) > len(members):
        return False
    return all(item in members for item in other)


@implements(*methods_named(SETS, "isdisjoint"))
def isdisjoint(members: Any, other: Any) -> Any:
    if isinstance(other, SETS):
        return _by_the_smaller(_share_nothing, members, other)
    return _share_nothing(other, members)


def _share_nothing(few: Any, many: Any) -> Any:
    return not any(item in many for item in few)


@implements(*methods_named(SETS, "__eq__"))
def equal(members: Any, others: Any) -> Any:
    return len(members) == len(others) and issubset(members, others)


@implements(*methods_named(SETS, "__lt__"))
def is_proper_subset(members: Any, others: Any) -> Any:
    return len(members) < len(others) and issubset(members, others)


@implements(*methods_named(SETS, "__gt__"))
def is_proper_superset(members: Any, others: Any) -> Any:
    return is_proper_subset(others, members)
