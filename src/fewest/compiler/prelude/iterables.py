"""The built-ins that take any iterable."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from fewest.compiler.errors import depends_on_set_order
from fewest.compiler.operations.arithmetic import fall_back
from fewest.compiler.operations.builtins import (
    call_back,
    defines,
    int_max,
    int_min,
    is_indexable,
    is_iterator,
    is_known,
    is_scratch,
    refuse,
    refuse_once_compiled,
    special,
)
from fewest.compiler.operations.comparisons import same_item
from fewest.compiler.operations.containers import COLUMNS
from fewest.compiler.operations.dispatch import implements
from fewest.compiler.operations.eager_iteration import (
    drained,
    for_errors,
    is_endless,
    still_valid,
)
from fewest.compiler.operations.lists import clear_unordered
from fewest.compiler.operations.tie_analysis import (
    for_comparing,
    has_weak_order,
    has_written_order,
    in_loop_over_set,
    indistinguishable,
    innermost_loop_over_set,
    is_doubtful,
    note_order_guard,
    ties_can_differ,
)
from fewest.compiler.prelude.sorting import merge_sort
from fewest.compiler.values.abstract import MISSING

_Function = TypeVar("_Function", bound=Callable[..., Any])


def commutes(function: _Function) -> _Function:
    """Promise that a function's result is the same in whatever order it meets the items."""
    function.commutes = True  # type: ignore[attr-defined]
    return function


@implements(iter)
def iter_(iterable: Iterable[Any]) -> Any:
    if is_iterator(iterable):
        return iterable
    return (item for item in iterable)


@implements(next, raises=StopIteration)
def next_(iterator: Any, default: Any = MISSING) -> Any:
    if not is_iterator(iterator):
        refuse("next() of an iterator that outlives the call", "keep the rules pure")
    for item in iterator:
        return item
    if default is MISSING:
        raise StopIteration
    return default


@implements(any)
def any_(iterable: Any) -> Any:
    for item in iterable:  # noqa: SIM110
        if item:
            return True
    return False


@implements(all)
def all_(iterable: Any) -> Any:
    for item in iterable:  # noqa: SIM110
        if not item:
            return False
    return True


@implements(sum, keywords=True)
def sum_(iterable: Any, /, start: Any = 0) -> Any:
    if isinstance(start, (str, bytes, bytearray)):
        fall_back()
    floating, lost, is_plain = type(start) is float, 0.0, type(start) in (int, float)
    for item in iterable:
        if COMPENSATED_SUMS and floating:
            lost += _rounding_error(start, item)
        elif COMPENSATED_SUMS and type(item) is float:
            floating, is_plain = True, is_plain and abs(start) < 1 << 31
        elif COMPENSATED_SUMS and type(item) is complex:
            _require_whole(start, item)
        elif COMPENSATED_SUMS and type(item) is not int and type(item) is not bool:
            is_plain = False
        start = start + item
    if lost and not is_plain:
        fall_back()  # CPython may have left its loop for C's numbers before the first float
    return start + lost if lost and math.isfinite(lost) else start


COMPENSATED_SUMS = sum([0.1] * 10) == 1
"""From Python 3.12, `sum` rounds floats more exactly than a loop does."""


def _require_whole(total: Any, item: Any) -> None:
    """Releases of Python differ in how they round a sum of complex numbers."""
    for part in total.real, total.imag, item.real, item.imag:
        if not abs(part) < 1 << 52 or part != math.floor(part):
            fall_back()


def _rounding_error(total: Any, item: Any) -> Any:
    if type(total) is not float or not (isinstance(item, int) or type(item) is float):
        fall_back()
    larger, smaller = (total, item) if abs(total) >= abs(item) else (item, total)
    error = larger - (total + item) + smaller
    if error and type(item) is not float:
        fall_back()  # releases of Python differ here
    return error


def _extreme(beats: Any, of_integers: Any, values: Any, key: Any, default: Any) -> Any:
    if len(values) != 1 and (default is not MISSING or not values):
        fall_back()
    items = values[0] if len(values) == 1 else values
    best = _plain_best(beats, of_integers, items) if key is None else _keyed_best(beats, items, key)
    if best is not MISSING:
        return best
    if default is MISSING:
        raise ValueError
    return default


@commutes
def _plain_best(beats: Any, of_integers: Any, items: Any) -> Any:
    best, outer = MISSING, innermost_loop_over_set()
    doubtful: Any = []
    for item in items:
        if is_doubtful(item, doubtful, innermost_loop_over_set() != outer):
            doubtful.append(for_comparing(item))
        if best is MISSING:
            best = item
        elif type(item) is int and type(best) is int:
            best = of_integers(best, item)
        elif beats(item, best):
            best = item
        elif in_loop_over_set() and _may_tie(item, best):
            harmless = beats(best, item) or indistinguishable(item, best)
            if not harmless:
                note_order_guard()
                fall_back()
    if doubtful and has_written_order(doubtful):
        _require_winner(beats, best, doubtful)
    elif doubtful:
        _require_comparable(doubtful)
    return best


def _may_tie(item: Any, best: Any) -> Any:
    """A written order may not be asked more often than CPython asks it, and has its own guard."""
    return ties_can_differ((item, best)) and not has_written_order(item, best)


def _require_comparable(items: Any) -> None:
    """CPython may compare any two, and `(1, None) < (1, 2)` raises. A sort is sure to meet that."""
    note_order_guard()
    clear_unordered(items)
    merge_sort(items, lambda item: item, False)


def _require_winner(beats: Any, best: Any, items: Any) -> None:
    """Only an item that beats every other one is the best in every order."""
    note_order_guard()
    unbeaten = strangers = 0
    for item in items:
        if beats(item, best):
            fall_back()
        if not beats(best, item):
            unbeaten += 1
            strangers += not indistinguishable(item, best)
    if unbeaten > 1 and strangers:
        fall_back()
    for_errors(_compare_all, beats, items)


def _compare_all(beats: Any, items: Any) -> None:
    for item in items:
        for other in items:
            bool(beats(item, other))


@commutes
def _keyed_best(beats: Any, items: Any, key: Any) -> Any:
    """Of the items of a set, the best is the same in any order if no other ties with it."""
    best: Any = MISSING
    doubtful: Any = []
    outer, is_tied = innermost_loop_over_set(), False
    for item in items:
        score = call_back(key, item)
        if is_doubtful(score, doubtful, innermost_loop_over_set() != outer):
            doubtful.append(for_comparing(score))
        if best is MISSING or beats(score, best[0]):
            best, is_tied = (score, item), False
        elif innermost_loop_over_set() != outer and not beats(best[0], score):
            note_order_guard()
            is_tied = True
        if innermost_loop_over_set() != outer and not has_weak_order((score,)):
            refuse("min() or max() of a set by such a key", "go through sorted(...)")
    if is_tied:
        fall_back()
    if doubtful:
        _require_comparable(doubtful)
    return MISSING if best is MISSING else best[1]


@implements(min, keywords=True, raises=ValueError)
def min_(*values: Any, key: Any = None, default: Any = MISSING) -> Any:
    return _extreme(operator.lt, int_min, values, key, default)


@implements(max, keywords=True, raises=ValueError)
def max_(*values: Any, key: Any = None, default: Any = MISSING) -> Any:
    return _extreme(operator.gt, int_max, values, key, default)


@implements(enumerate, keywords=True)
def enumerate_(iterable: Iterable[Any], start: int = 0) -> Any:
    return _numbered(iterable, start + 0)


def _numbered(iterable: Any, start: Any) -> Any:
    if is_indexable(iterable):
        length, column = len(iterable), drained(iterable)
        for position in range(length):
            yield start + position, iterable[position]
            if is_scratch(still_valid(column)) and len(iterable) != length:
                fall_back()
    else:
        for item in iterable:
            yield start, item
            start += 1


@implements(zip, keywords=True)
def zip_(*iterables: Iterable[Any], strict: int = False) -> Any:
    if not iterables:
        return
    # An iterator may be endless, so draw only one more than the shortest sequence has.
    limits = [len(each) + 1 for each in iterables if is_indexable(each)]  # type: ignore[arg-type]
    if limits or not any([is_endless(each) for each in iterables]):  # noqa: C419
        columns = [_column(each, limits) for each in iterables]
    else:
        columns = _columns_beside_endless(iterables)
    lengths = [len(column[0]) for column in columns]
    if strict and min(lengths) != max(lengths):
        fall_back()
    for position in range(min(lengths)):
        yield tuple([still_valid(column)[position] for column in columns])
        for index, column in enumerate(columns):
            if is_scratch(still_valid(column)) and len(column[0]) != lengths[index]:
                fall_back()


_SET_ORDER = depends_on_set_order().args


def _columns_beside_endless(iterables: Any) -> Any:
    """The other iterators are drained first, to learn how much is needed."""
    for each in iterables:
        if isinstance(each, (set, frozenset)) and not is_known(each):
            refuse_once_compiled(*_SET_ORDER)  # the first release always fell back here
    columns: Any = [None if is_endless(each) else drained(each) for each in iterables]
    limits = [len(column[0]) + 1 for column in columns if column is not None]
    if not limits:
        fall_back()
    return [
        _column(iterables[index], limits) if column is None else column
        for index, column in enumerate(columns)
    ]


def _column(iterable: Any, limits: Any) -> Any:
    is_whole = is_indexable(iterable) or not limits
    return drained(iterable if is_whole else itertools.islice(iterable, min(limits)))


@implements(COLUMNS)
def columns_of(rows: Any) -> Any:
    width = min([_row_length(row) for row in rows], default=0)
    return (tuple([row[position] for row in rows]) for position in range(width))


def _row_length(row: Any) -> Any:
    if not is_indexable(row):
        refuse_once_compiled("zip(*rows) of rows that are not sequences", "make each row a tuple")
    return len(row)


@implements(reversed)
def reversed_(iterable: Any) -> Any:
    if isinstance(iterable, range):
        last = iterable.start + (len(iterable) - 1) * iterable.step
        return iter(range(last, iterable.start - iterable.step, -iterable.step))
    if not is_indexable(iterable):
        refuse("reversed() of something other than a sequence", "make it a list first")
    return _backwards(iterable, len(iterable))


def _backwards(items: Any, length: Any) -> Any:
    column = drained(items)
    for position in range(length - 1, -1, -1):
        if position >= len(items):
            return
        yield items[position]
        still_valid(column)


@implements(map)
def map_(function: Any, first: Iterable[Any], *others: Iterable[Any]) -> Any:
    if others:
        return (call_back(function, *items) for items in zip(first, *others, strict=False))
    return (call_back(function, item) for item in first)


@implements(filter)
def filter_(function: Any, iterable: Iterable[Any]) -> Any:
    return (item for item in iterable if (item if function is None else call_back(function, item)))


@implements(functools.reduce)
def reduce(function: Any, iterable: Any, result: Any = MISSING) -> Any:
    for item in iterable:
        result = item if result is MISSING else call_back(function, result, item)
    if result is MISSING:
        fall_back()
    return result


@implements(operator.contains)
def contains(container: Any, wanted: Any) -> Any:
    if defines(container, "__contains__"):
        return bool(special(container, "__contains__", wanted))
    return any(same_item(item, wanted) for item in container)


@implements(operator.getitem, raises=LookupError)
def getitem(container: Any, index: Any) -> Any:
    return container[index]


@implements(operator.not_)
def not_(value: Any) -> Any:
    return not value


@implements(range.__len__)
def range_length(span: Any) -> Any:
    return max(0, -((span.start - span.stop) // span.step))


@implements(vars(range)["__bool__"])
def range_is_not_empty(span: Any) -> Any:
    return len(span) > 0


@implements(range.__getitem__, raises=IndexError)
def range_item(span: Any, index: Any) -> Any:
    if isinstance(index, slice):
        refuse("a slice of a range", "write the new range")
    index = operator.index(index)
    if not -len(span) <= index < len(span):
        raise IndexError
    return span.start + (index + len(span) if index < 0 else index) * span.step


@implements(range.__contains__)
def range_contains(span: Any, number: Any) -> Any:
    if type(number) is not int and type(number) is not bool:
        return any(item == number for item in span)
    inside = span.start <= number < span.stop if span.step > 0 else span.stop < number <= span.start
    return inside and (number - span.start) % span.step == 0


@implements(range.__iter__)
def range_items(span: Any) -> Any:
    return (span.start + index * span.step for index in range(len(span)))
