"""The methods that strings, tuples, lists and deques share, and those of lists alone."""

import collections
import operator
from typing import Any

from fewest.compiler.operations.arithmetic import give_up
from fewest.compiler.operations.dispatch import each_of, implements
from fewest.compiler.operations.inquiries import (
    either,
    is_indexable,
    is_known,
    is_sequence,
    refuse,
    within,
)
from fewest.compiler.operations.lists import (
    ASSIGN_SLICE,
    as_sequence,
    extend_by_sequence,
    finish,
    splice,
    unshuffle,
)
from fewest.compiler.operations.sequences import (
    SEQUENCES,
    STRIDED_SLICE,
    quick_contains,
    quick_count,
    quick_index,
)
from fewest.compiler.values.objects import LISTS

ROWS = (tuple, *LISTS)


@implements(list)
def list_(iterable: Any = ()) -> Any:
    if is_sequence(iterable):
        return as_sequence(iterable, list)
    items = []
    for item in iterable:
        items.append(item)  # noqa: PERF402
    return items


@implements(tuple)
def tuple_(iterable: Any = ()) -> Any:
    return as_sequence(iterable, tuple) if is_sequence(iterable) else finish(list(iterable), tuple)


@implements(bytes)
def bytes_(iterable: Any) -> Any:
    if isinstance(iterable, (int, str)):
        refuse("this use of bytes()")
    return finish([_byte(item) for item in iterable], bytes)


def _byte(item: Any) -> Any:
    if not isinstance(item, int) or not 0 <= item < 256:
        give_up()
    return item + 0


@implements(collections.deque)
def deque_(iterable: Any = ()) -> Any:
    return as_sequence(tuple(iterable), collections.deque)


@implements(*each_of(LISTS, "copy"))
def copy(items: Any) -> Any:
    return as_sequence(items, type(items))


@implements(*each_of(LISTS, "__iter__"))
def live_items(items: Any) -> Any:
    """A loop over a list sees the changes that its body makes."""
    if not isinstance(items, list):
        refuse("a deque that changes during a loop over it")
    position = 0
    while position < len(items):
        yield items[position]
        position += 1


@implements(*each_of(ROWS, "__contains__"))
def contains(items: Any, wanted: Any) -> Any:
    found = quick_contains(items, wanted)
    return any(item == wanted for item in items) if found is None else found


@implements(*each_of(ROWS, "count"))
def count(items: Any, wanted: Any) -> Any:
    found = quick_count(items, wanted)
    return within(sum(item == wanted for item in items), 0, len(items)) if found is None else found


@implements(*each_of(ROWS, "index"))
def index(items: Any, wanted: Any, start: Any = 0, stop: Any = None) -> Any:
    if start or stop is not None:
        return len(items[:start]) + items[start:stop].index(wanted)
    position = find(items, wanted)
    if position < 0:
        raise ValueError
    return position


def find(items: Any, wanted: Any) -> Any:
    """Where an item first occurs, or -1."""
    found = quick_index(items, wanted)
    if found is not None:
        return found
    for position in range(len(items)):
        if items[position] == wanted:
            return position
    return -1


@implements(*each_of(SEQUENCES, "__eq__"))
def equal(left: Any, right: Any) -> Any:
    return len(left) == len(right) and all(left[i] == right[i] for i in range(len(left)))


def _ordering(compare: Any) -> Any:
    def in_order(left: Any, right: Any) -> Any:
        for position in range(min(len(left), len(right))):
            a, b = left[position], right[position]
            if a != b:
                return compare(ord(a), ord(b)) if isinstance(left, str) else compare(a, b)
        return compare(len(left), len(right))

    return in_order


for _name in ("__lt__", "__le__", "__gt__", "__ge__"):
    implements(*each_of(SEQUENCES, _name))(_ordering(getattr(operator, _name)))


def _positions(length: Any, start: Any, stop: Any, step: Any) -> Any:
    """`range(length)[start:stop:step]`."""
    step = 1 if step is None else step
    if step == 0:
        raise ValueError
    first, last = (0, length) if step > 0 else (length - 1, -1)
    low, high = min(first, last), max(first, last)
    if start is not None:
        first = max(start + length, low) if start < 0 else min(start, high)
    if stop is not None:
        last = max(stop + length, low) if stop < 0 else min(stop, high)
    return range(first, last, step)


@implements(STRIDED_SLICE)
def strided_slice(items: Any, start: Any, stop: Any, step: Any, kind: Any) -> Any:
    positions = _positions(len(items), start, stop, step)
    if positions.step == -1:
        return items[positions.stop + 1 : positions.start + 1][::-1]
    return finish([items[position] for position in positions], kind)


@implements(ASSIGN_SLICE)
def assign_slice(items: Any, start: Any, stop: Any, step: Any, iterable: Any) -> None:
    new = tuple(iterable)
    if step is None or step == 1:
        splice(items, start, stop, new)
        return
    positions = _positions(len(items), start, stop, step)
    if len(positions) != len(new):
        raise ValueError
    for taken, position in enumerate(positions):
        items[position] = new[taken]


@implements(*each_of(LISTS, "__delitem__"))
def delete(items: Any, where: Any) -> None:
    if not isinstance(where, slice):
        items.pop(where) if isinstance(items, list) else list.pop(items, where)
    elif where.step is None:
        splice(items, where.start, where.stop, ())
    else:
        refuse("del of a slice with a step")


@implements(*each_of(LISTS, "extend"))
def extend(items: Any, iterable: Any) -> None:
    if is_indexable(iterable) and not isinstance(iterable, range):
        extend_by_sequence(items, iterable)
    else:
        for item in iterable:
            items.append(item)


@implements(*each_of(LISTS, "__iadd__"))
def add_in_place(items: Any, iterable: Any) -> Any:
    items.extend(iterable)
    return items


@implements(list.__imul__)
def multiply_in_place(items: Any, times: Any) -> Any:
    items[:] = items * times
    return items


@implements(*each_of(LISTS, "insert"))
def insert(items: Any, position: Any, item: Any) -> None:
    splice(items, position + 0, position + 0, (item,))


@implements(*each_of(LISTS, "remove"))
def remove(items: Any, item: Any) -> None:
    list.pop(items, items.index(item))


@implements(collections.deque.popleft)
def popleft(items: Any) -> Any:
    return list.pop(items, 0)


@implements(collections.deque.appendleft)
def appendleft(items: Any, item: Any) -> None:
    items.insert(0, item)


@implements(collections.deque.rotate)
def rotate(items: Any, steps: Any = 1) -> None:
    if items:
        row, cut = tuple(items), -steps % len(items)
        splice(items, None, None, row[cut:] + row[:cut])


@implements(sorted)
def sorted_(iterable: Any, *, key: Any = None, reverse: Any = False) -> Any:
    items = list(iterable)
    items.sort(key=key, reverse=reverse)
    return items


@implements(list.sort)
def sort(items: Any, *, key: Any = None, reverse: Any = False) -> None:
    shuffled = unshuffle(items)
    if key is None:
        _sort(items, lambda item: item, reverse)
        return
    pairs = [(key(item), item) for item in items]
    _sort(pairs, lambda pair: pair[0], reverse)
    if shuffled and any(
        a[0] == b[0] and a[1] != b[1] for a, b in zip(pairs, pairs[1:], strict=False)
    ):
        give_up()  # ties keep the order of a set
    items[:] = [pair[1] for pair in pairs]


def _sort(items: Any, key: Any, reverse: Any) -> None:
    """A stable insertion sort. A few items are sorted in registers, without branches."""
    if is_known(len(items)) and len(items) <= 8:
        for end in range(1, len(items)):
            for right in range(end, 0, -1):
                a, b = items[right - 1], items[right]
                swap = _precedes(key(b), key(a), reverse)
                items[right - 1], items[right] = either(swap, b, a), either(swap, a, b)
        return
    end = 1
    while end < len(items):
        item, place = items[end], end
        while place > 0 and _precedes(key(item), key(items[place - 1]), reverse):
            items[place] = items[place - 1]
            place -= 1
        items[place] = item
        end += 1


def _precedes(a: Any, b: Any, reverse: Any) -> Any:
    if isinstance(a, (set, frozenset)):
        refuse("sorting sets, which have no total order", "sort with key=sorted")
    return b < a if reverse else a < b
