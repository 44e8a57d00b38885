"""The everyday parts of `itertools`."""

import itertools
import operator
import sys
from collections.abc import Iterable
from typing import Any

from fewest.compiler.operations.arithmetic import fall_back
from fewest.compiler.operations.builtins import defines, is_indexable, is_known, is_scratch, refuse
from fewest.compiler.operations.comparisons import same_item
from fewest.compiler.operations.dispatch import implements
from fewest.compiler.operations.eager_iteration import drained, endless, still_valid
from fewest.compiler.operations.iteration import in_set_arrangement, in_set_order
from fewest.compiler.operations.lists import clear_unordered, finish
from fewest.compiler.operations.reordering import unchanging
from fewest.compiler.values.abstract import MISSING

MAX_INDEX = sys.maxsize
MAX_SIZE = 1 << 24


def _require_size(size: Any) -> None:
    """CPython makes room for so many positions at once, even if there is nothing to give."""
    if not 0 <= size <= MAX_SIZE:
        fall_back()


@implements(itertools.chain)
def chain(*iterables: Any) -> Any:
    return from_iterable(iterables)


@implements(itertools.chain.from_iterable)
def from_iterable(iterables: Iterable[Any]) -> Any:
    for iterable in iterables:
        yield from iterable


@implements(itertools.product, keywords=True)
def product(*iterables: Iterable[Any], repeat: int = 1) -> Any:
    _require_size(repeat)
    if repeat == 0:
        return _product(())
    return _product(
        tuple([each if isinstance(each, range) else tuple(each) for each in iterables]) * repeat
    )


def _product(pools: Any) -> Any:
    if not is_known(len(pools)):
        refuse("a product of a varying number of iterables", "write a loop for each, or recurse")
    if len(pools) <= 1:
        yield from ((item,) for item in pools[0]) if pools else ((),)
        return
    for left in _product(pools[: len(pools) // 2]):
        for right in _product(pools[len(pools) // 2 :]):
            yield left + right


def _rising(count: Any, size: Any, first: Any, gap: Any) -> Any:
    """Tuples of `size` positions below `count`, each at least `gap` after the one before."""
    if not is_known(size):
        refuse("combinations of a size that varies", "loop over the sizes")
    if size == 0:
        yield ()
        return
    for position in range(first, count - gap * (size - 1)):
        for rest in _rising(count, size - 1, position + gap, gap):
            yield (position, *rest)


def _choices(pool: Any, size: Any, gap: Any) -> Any:
    if is_known(size):
        return (tuple([pool[i] for i in chosen]) for chosen in _rising(len(pool), size, 0, gap))
    return _varying_choices(pool, size, gap)


def _varying_choices(pool: Any, size: Any, gap: Any) -> Any:
    if size and gap * (size - 1) >= len(pool):
        return
    chosen = [gap * place for place in range(size)]
    while True:
        yield tuple([pool[position] for position in chosen])
        place = size - 1
        while place >= 0 and chosen[place] == len(pool) - 1 - gap * (size - 1 - place):
            place -= 1
        if place < 0:
            return
        chosen[place] += 1
        for later in range(place + 1, size):
            chosen[later] = chosen[later - 1] + gap


def _pool(iterable: Any) -> Any:
    """The items as a tuple, and whether their order came from a set."""
    if is_indexable(iterable):
        return tuple(iterable), False
    items = list(iterable)
    from_set = clear_unordered(items)
    return finish(items, tuple), from_set


def _subsets(iterable: Any, size: Any, gap: Any) -> Any:
    _require_size(size)
    pool, from_set = _pool(iterable)
    if not from_set:
        return _choices(pool, size, gap)
    if is_known(size) and size == 1:
        return in_set_order(lambda: _choices(pool, size, gap))
    return in_set_order(
        lambda: (
            each for chosen in _choices(pool, size, gap) for each in in_set_arrangement(chosen)
        )
    )


@implements(itertools.combinations, keywords=True)
def combinations(iterable: Iterable[Any], r: int) -> Any:
    return _subsets(iterable, r, 1)


@implements(itertools.combinations_with_replacement, keywords=True)
def combinations_with_replacement(iterable: Iterable[Any], r: int) -> Any:
    return _subsets(iterable, r, 0)


@implements(itertools.permutations, keywords=True)
def permutations(iterable: Iterable[Any], r: int | None = None) -> Any:
    _require_size(r or 0)
    pool, from_set = _pool(iterable)
    return in_set_order(lambda: _orders(pool, r)) if from_set else _orders(pool, r)


def _orders(pool: Any, size: Any) -> Any:
    orders = _distinct(len(pool), len(pool) if size is None else size)
    return (tuple([pool[position] for position in order]) for order in orders)


def _distinct(count: Any, size: Any) -> Any:
    if not is_known(size):
        refuse("permutations of a size that varies", "loop over the sizes")
    if size == 0:
        yield ()
        return
    for taken in _distinct(count, size - 1):
        for position in range(count):
            if position not in taken:
                yield (*taken, position)


def _snapshot(iterable: Any) -> Any:
    """Like `drained`, and a scratch list too must stay as it is."""
    return drained(iter(iterable) if is_scratch(iterable) else iterable)


@implements(itertools.pairwise)
def pairwise(iterable: Iterable[Any]) -> Any:
    column = _snapshot(iterable)
    for position in range(len(column[0]) - 1):
        yield still_valid(column)[position], column[0][position + 1]
        still_valid(column)


@implements(itertools.accumulate, keywords=True)
def accumulate(iterable: Iterable[Any], func: Any = None, *, initial: Any = None) -> Any:
    total = MISSING if initial is None else initial
    if initial is not None:
        yield total
    for item in iterable:
        total = item if total is MISSING else total + item if func is None else func(total, item)
        yield total


@implements(itertools.count, keywords=True)
def count(start: Any = 0, step: Any = 1) -> Any:
    for number in start, step:
        if not (isinstance(number, (int, complex)) or defines(number, "__float__")):
            fall_back()
        if type(start) is not type(step) and type(number) is int and abs(number) > MAX_INDEX:
            fall_back()
    if isinstance(start, int) and isinstance(step, int) and type(start) is not int:
        start = operator.index(start) if operator.index(step) == 1 else start  # a C integer
    return endless(_count(start, step))


def _count(start: Any, step: Any) -> Any:
    while True:
        if type(start) is int and type(step) is int:
            yield start
            start += step
        else:  # CPython adds first, which may raise
            number, start = start, start + step
            yield number


@implements(itertools.repeat, keywords=True)
def repeat(item: Any, /, times: int = MISSING) -> Any:
    if times is MISSING:
        return endless(item for _ in count())
    return (item for _ in range(times))


@implements(itertools.cycle)
def cycle(iterable: Iterable[Any]) -> Any:
    return endless(_cycle(iterable))


def _cycle(iterable: Any) -> Any:
    column = _snapshot(iterable)
    items = tuple(column[0])
    while items:
        for item in items:
            still_valid(column)
            yield item
            still_valid(column)


@implements(itertools.islice)
def islice(iterable: Iterable[Any], *bounds: int | None) -> Any:
    if not 1 <= len(bounds) <= 3:
        fall_back()
    start, stop, step = (0, bounds[0], 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    start, step = start or 0, 1 if step is None else step
    if not (0 <= start <= MAX_INDEX and 0 < step <= MAX_INDEX and 0 <= (stop or 0) <= MAX_INDEX):
        fall_back()
    return _slice(iterable, start, stop if stop is None else max(start, stop), step)


def _slice(iterable: Any, start: Any, stop: Any, step: Any) -> Any:
    if stop != 0:
        for position, item in enumerate(iterable):
            if position >= start and (position - start) % step == 0:
                yield item
            if position + 1 == stop:
                return


@implements(itertools.takewhile)
def takewhile(predicate: Any, iterable: Iterable[Any]) -> Any:
    for item in iterable:
        if not predicate(item):
            return
        yield item


@implements(itertools.dropwhile)
def dropwhile(predicate: Any, iterable: Iterable[Any]) -> Any:
    dropping = True
    for item in iterable:
        dropping = dropping and bool(predicate(item))
        if not dropping:
            yield item


@implements(itertools.filterfalse)
def filterfalse(predicate: Any, iterable: Iterable[Any]) -> Any:
    return (item for item in iterable if not (item if predicate is None else predicate(item)))


@implements(itertools.compress, keywords=True)
def compress(data: Iterable[Any], selectors: Iterable[Any]) -> Any:
    return (item for item, selected in zip(data, selectors, strict=False) if selected)


@implements(itertools.starmap)
def starmap(function: Any, iterable: Iterable[Any]) -> Any:
    return (function(*arguments) for arguments in iterable)


@implements(itertools.zip_longest, keywords=True)
def zip_longest(*iterables: Iterable[Any], fillvalue: Any = None) -> Any:
    columns = [_snapshot(iterable) for iterable in iterables]
    for i in range(max([len(column[0]) for column in columns], default=0)):
        yield tuple([still_valid(each)[i] if i < len(each[0]) else fillvalue for each in columns])
        for each in columns:
            still_valid(each)


@implements(itertools.groupby, keywords=True)
def groupby(iterable: Iterable[Any], key: Any = None) -> Any:
    column = _snapshot(iterable)
    items, start = tuple(column[0]), 0
    keyed = column if key is None else drained(key(item) for item in items)
    keys, newest = keyed[0], [0]
    unchanging(keys)

    def group(members: Any, first: Any) -> Any:
        for member in members:
            if newest[0] != first:
                fall_back()  # CPython has emptied it by moving on
            still_valid(column)
            yield member
            still_valid(column)
            still_valid(keyed)

    for stop in range(1, len(items) + 1):
        if stop == len(items) or not same_item(keys[start], keys[stop]):
            yield keys[start], group(items[start:stop], start)
            still_valid(column)
            still_valid(keyed)
            start = newest[0] = stop
