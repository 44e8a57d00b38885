"""The methods that strings, tuples, lists and deques share, and those of lists alone."""

import collections
import operator
from collections.abc import Iterable
from typing import Any

from fewest.compiler.operations.arithmetic import as_byte, fall_back
from fewest.compiler.operations.builtins import (
    defines,
    is_indexable,
    is_scratch,
    is_sequence,
    refuse,
    refuse_once_compiled,
    within,
    written_by_user,
)
from fewest.compiler.operations.comparisons import compares_silently, same_item
from fewest.compiler.operations.dispatch import implements, methods_named
from fewest.compiler.operations.eager_iteration import ask_length, ask_text
from fewest.compiler.operations.lane_search import quick_contains, quick_count, quick_index
from fewest.compiler.operations.lists import (
    ASSIGN_SLICE,
    as_sequence,
    extend_by_sequence,
    finish,
    insert_item,
    pop_item,
    splice,
)
from fewest.compiler.operations.sequences import SEQUENCES, STRIDED_SLICE
from fewest.compiler.values.abstract import MISSING
from fewest.compiler.values.objects import LISTS

ROWS = (tuple, list, collections.deque)
BYTES = (bytes, bytearray)
MAX_SHIFTED_ITEMS = 1024


@implements(list)
def list_(iterable: Any = ()) -> Any:
    if is_sequence(iterable):
        return as_sequence(iterable, list)
    ask_length(iterable)
    items = []
    for item in iterable:
        items.append(item)
    return items


@implements(tuple)
def tuple_(iterable: Any = ()) -> Any:
    return as_sequence(iterable, tuple) if is_sequence(iterable) else finish(list(iterable), tuple)


@implements(bytes)
def bytes_(iterable: Any) -> Any:
    if isinstance(iterable, BYTES):
        return as_sequence(iterable, bytes)
    if written_by_user(iterable, "__bytes__"):
        refuse_once_compiled("bytes() of such a value", "give it a list of integers")
    if isinstance(iterable, int):
        if operator.index(iterable) < 0:
            fall_back()
        return b"\0" * operator.index(iterable)
    if isinstance(iterable, str):
        fall_back()
    if defines(iterable, "__bytes__") or defines(iterable, "__index__"):
        refuse("bytes() of such a value", "give it a list of integers")
    ask_length(iterable)
    return finish([as_byte(item) for item in iterable], bytes)


@implements(bytearray)
def bytearray_(iterable: Any = ()) -> Any:
    return as_sequence(bytes(iterable), bytearray)


def _storable(items: Any, iterable: Iterable[Any]) -> Any:
    if isinstance(items, bytearray) and isinstance(iterable, int):
        fall_back()  # a flag, which is iterable
    return bytes(iterable) if isinstance(items, bytearray) else tuple(iterable)


def _seeking_a_byte(method: Any) -> Any:
    def seek(items: Any, wanted: Any) -> Any:
        if not isinstance(wanted, int):
            refuse("a search in bytes for more than one byte", "use a string")
        return method(items, as_byte(wanted))

    return seek


@implements(collections.deque, keywords=True)
def deque_(iterable: Any = ()) -> Any:
    return as_sequence(tuple(iterable), collections.deque)


@implements(*methods_named(LISTS, "copy"))
def copy(items: Any) -> Any:
    return as_sequence(items, type(items))


@implements(*methods_named(LISTS, "__iter__"))
def live_items(items: Any) -> Any:
    """A loop over a list sees the changes that its body makes."""
    if isinstance(items, collections.deque):
        refuse("a deque that changes during a loop over it", "loop over a copy")
    position = 0
    while position < len(items):
        yield items[position]
        position += 1


@implements(*methods_named(ROWS, "__contains__"))
def contains(items: Any, wanted: Any) -> Any:
    found = quick_contains(items, wanted)
    return any(same_item(item, wanted) for item in items) if found is None else found


@implements(*methods_named(ROWS, "count"))
def count(items: Any, wanted: Any) -> Any:
    found = quick_count(items, wanted)
    if found is not None:
        return found
    return within(sum(same_item(item, wanted) for item in items), 0, len(items))


@implements(*methods_named(ROWS, "index"), raises=ValueError)
def index(items: Any, wanted: Any, start: int = 0, stop: int = MISSING) -> Any:
    if start or stop is not MISSING:
        row = tuple(items)
        skipped, part = len(row[:start]), row[start : None if stop is MISSING else stop]
    else:
        skipped, part = 0, items
    position = find(part, wanted)
    if position < 0:
        if not isinstance(items, tuple):
            ask_text(wanted)
        raise ValueError
    return skipped + position


for _name, _method in (("__contains__", contains), ("count", count), ("index", index)):
    implements(*methods_named(BYTES, _name), raises=ValueError)(_seeking_a_byte(_method))


def find(items: Any, wanted: Any) -> Any:
    """Where an item first occurs, or -1."""
    found = quick_index(items, wanted)
    if found is not None:
        return found
    for position in range(len(items)):
        if same_item(items[position], wanted):
            return position
    return -1


@implements(*methods_named(SEQUENCES, "__eq__"))
def equal(left: Any, right: Any) -> Any:
    if compares_silently(left, right) and len(left) != len(right):
        return False
    # CPython compares the items of tuples even if their lengths differ, and that might raise.
    common = min(len(left), len(right))
    return all(same_item(left[i], right[i]) for i in range(common)) and len(left) == len(right)


def _ordering(compare: Any) -> Any:
    def in_order(left: Any, right: Any) -> Any:
        for position in range(min(len(left), len(right))):
            a, b = left[position], right[position]
            if not same_item(a, b):
                return compare(ord(a), ord(b)) if isinstance(left, str) else compare(a, b)
        return compare(len(left), len(right))

    return in_order


for _name in ("__lt__", "__le__", "__gt__", "__ge__"):
    implements(*methods_named(SEQUENCES, _name))(_ordering(getattr(operator, _name)))


def _positions(length: Any, start: Any, stop: Any, step: Any) -> Any:
    """`range(length)[start:stop:step]`."""
    step = 1 if step is None else step
    if step == 0:
        fall_back()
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
    if step == 0:
        fall_back()
    length, new = len(items), _storable(items, iterable)
    if not is_indexable(iterable) and len(items) != length:
        fall_back()  # CPython has already worked out the bounds
    if step is None or step == 1:
        splice(items, start, stop, new)
        return
    positions = _positions(len(items), start, stop, step)
    if len(positions) != len(new):
        fall_back()
    for taken, position in enumerate(positions):
        items[position] = new[taken]


@implements(*methods_named(LISTS, "__delitem__"), raises=IndexError)
def delete(items: Any, where: Any) -> None:
    if not isinstance(where, slice):
        pop_item(items, where)
    elif where.step is None:
        items[where] = ()
    else:
        refuse("del of a slice with a step", "build the new list with a comprehension")


@implements(*methods_named(LISTS, "extend"))
def extend(items: Any, iterable: Any) -> None:
    if isinstance(items, bytearray):
        extend_by_sequence(items, _storable(items, iterable))
    elif is_indexable(iterable) and not isinstance(iterable, range):
        extend_by_sequence(items, iterable)
    else:
        ask_length(iterable)
        for item in iterable:
            items.append(item)


@implements(*methods_named(LISTS, "__iadd__"))
def add_in_place(items: Any, iterable: Any) -> Any:
    if isinstance(items, bytearray) and not isinstance(iterable, BYTES):
        fall_back()
    if isinstance(items, bytearray) and is_scratch(iterable) and iterable is items:
        fall_back()
    items.extend(iterable)
    return items


@implements(list.__imul__, bytearray.__imul__)
def multiply_in_place(items: Any, times: Any) -> Any:
    items[:] = items * operator.index(times)
    return items


@implements(*methods_named(LISTS, "insert"))
def insert(items: Any, position: int, item: Any) -> None:
    if isinstance(items, collections.deque):
        _require_short(items)
    insert_item(items, position, item)


def _require_short(items: Any) -> None:
    """A deque is held as a list, so where CPython's takes constant time, it must be short."""
    if len(items) > MAX_SHIFTED_ITEMS:
        fall_back()


@implements(*methods_named(LISTS, "remove"), raises=ValueError)
def remove(items: Any, item: Any) -> None:
    position = find(items, item) if type(items) is list else items.index(item)
    if position < 0:
        raise ValueError
    pop_item(items, position)


@implements(collections.deque.popleft, raises=IndexError)
def popleft(items: Any) -> Any:
    return pop_item(items, 0)


@implements(collections.deque.appendleft)
def appendleft(items: Any, item: Any) -> None:
    items.insert(0, item)


@implements(collections.deque.rotate)
def rotate(items: Any, steps: int = 1) -> None:
    _require_short(items)
    if abs(steps) > 1 << 62:
        fall_back()
    if items:
        row, cut = tuple(items), -steps % len(items)
        splice(items, None, None, row[cut:] + row[:cut])
