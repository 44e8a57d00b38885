"""Sorting. Where the result could depend on the algorithm or on a set's order, CPython decides."""

from typing import Any

from fewest.compiler.operations.arithmetic import fall_back
from fewest.compiler.operations.builtins import either, is_known, most, refuse
from fewest.compiler.operations.comparisons import same_item
from fewest.compiler.operations.dispatch import implements
from fewest.compiler.operations.eager_iteration import in_another_order, without_handlers
from fewest.compiler.operations.lists import clear_unordered
from fewest.compiler.operations.tie_analysis import (
    has_weak_order,
    indistinguishable,
    note_order_guard,
    ties_can_differ,
)

MAX_NETWORK = 8
"""So many items are sorted in registers, without branches."""
MAX_INSERTED = 16
"""The length of the runs that are sorted by insertion, and then merged."""
MAX_CHECKED_PAIRWISE = 64


@implements(sorted, keywords=True)
def sorted_(iterable: Any, /, *, key: Any = None, reverse: int = False) -> Any:
    items = list(iterable)
    _arrange(items, key, reverse)
    return items


@implements(list.sort, keywords=True)
def sort(items: Any, /, *, key: Any = None, reverse: int = False) -> None:
    if key is None:
        return _arrange(items, None, reverse)
    # CPython empties the list while the key runs, and puts it back after an error.
    aside = list(items)
    items.clear()
    without_handlers(lambda: _arrange(aside, key, reverse))
    if items:
        fall_back()
    items[:] = aside
    return None


def first_sorted(count: Any, iterable: Any, key: Any, reverse: Any) -> Any:
    """The items that CPython picks with a heap, if sorting is sure to give the same."""
    items = list(iterable)
    without_handlers(lambda: _arrange(items, key, reverse, count))
    return items[: max(count, 0)]


def _arrange(items: Any, key: Any, reverse: Any, heaped: Any = None) -> None:
    if not -1 << 31 <= reverse < 1 << 31:
        fall_back()  # Python 3.11 wants a C int
    unordered = clear_unordered(items)
    if key is None:
        merge_sort(items, lambda item: item, reverse)
        if ties_can_differ(items):
            _require_order(items, items, unordered, reverse, heaped)
        return

    def with_keys() -> Any:
        return [(key(item), item) for item in items]

    pairs = in_another_order(with_keys) if unordered else with_keys()
    merge_sort(pairs, lambda pair: pair[0], reverse)
    items[:] = [pair[1] for pair in pairs]
    if unordered or ties_can_differ([pair[0] for pair in pairs]):
        _require_order([pair[0] for pair in pairs], items, unordered, reverse, heaped)


def merge_sort(items: Any, key: Any, reverse: Any) -> None:
    """A stable merge sort."""

    def precedes(a: Any, b: Any) -> Any:
        return _precedes(key(a), key(b), reverse)

    count = len(items)
    if is_known(count) and count <= MAX_NETWORK:
        for end in range(1, count):
            for right in range(end, 0, -1):
                a, b = items[right - 1], items[right]
                swap = precedes(b, a)
                items[right - 1], items[right] = either(swap, b, a), either(swap, a, b)
    elif most(count) <= 4 * MAX_INSERTED:
        _sort_runs(items, 4 * MAX_INSERTED, precedes)
    else:
        _sort_runs(items, MAX_INSERTED, precedes)
        width, start = MAX_INSERTED, 0
        while width < count:
            _merge(items, start, start + width, min(start + 2 * width, count), precedes)
            start += 2 * width
            if start + width >= count:
                width, start = 2 * width, 0


def _sort_runs(items: Any, length: Any, precedes: Any) -> None:
    """Insertion sort, of each run of so many items."""
    end = 1
    while end < len(items):
        item, place = items[end], end
        while place % length and precedes(item, items[place - 1]):
            items[place] = items[place - 1]
            place -= 1
        items[place] = item
        end += 1


def _merge(items: Any, start: Any, middle: Any, stop: Any, precedes: Any) -> None:
    left, taken, right = items[start:middle], 0, middle
    while taken < len(left):
        item = left[taken]
        if right < stop and precedes(items[right], item):
            item = items[right]
            right += 1
        else:
            taken += 1
        items[start] = item
        start += 1


def _precedes(a: Any, b: Any, reverse: Any) -> Any:
    if isinstance(a, (set, frozenset)):
        refuse("sorting sets, which have no total order", "sort with key=sorted")
    return bool(b < a if reverse else a < b)


def _require_order(keys: Any, items: Any, unordered: Any, reverse: Any, heaped: Any) -> None:
    """All stable sorts agree if the keys have a strict weak order, and ties keep a known order."""
    is_proved = has_weak_order(keys)
    if unordered:
        note_order_guard()
    if not is_proved and len(keys) > MAX_CHECKED_PAIRWISE:
        fall_back()
    if is_proved and not unordered:
        return
    for last in range(1, len(keys)):
        tied = not _precedes(keys[last - 1], keys[last], reverse)
        if unordered and tied and not indistinguishable(items[last - 1], items[last]):
            fall_back()
        if not is_proved:
            for earlier in range(last - 1, -1, -1):
                tied = tied and not _precedes(keys[earlier], keys[earlier + 1], reverse)
                inverted = _precedes(keys[last], keys[earlier], reverse)
                if inverted or _precedes(keys[earlier], keys[last], reverse) == tied:
                    fall_back()
                matters = heaped is not None and (earlier < heaped or not tied)
                if matters and not _heap_agrees(keys[earlier], keys[last], tied, reverse, heaped):
                    fall_back()


def _heap_agrees(first: Any, later: Any, tied: Any, reverse: Any, count: Any) -> Any:
    """Whether `heapq` too puts two keys in this order, though it asks `==` or `>` as well."""
    if count > 1:  # it compares pairs of a key and a position
        return same_item(first, later) == tied
    return not reverse or (not later > first and (tied or first > later))  # it calls `max`
