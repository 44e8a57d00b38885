"""`heapq`. Items end up in the very places that CPython gives them, since those can be seen."""

import heapq
from typing import Any

from fewest.compiler.operations.arithmetic import fall_back
from fewest.compiler.operations.builtins import is_iterator
from fewest.compiler.operations.dispatch import implements, implements_by_name
from fewest.compiler.operations.eager_iteration import in_another_order
from fewest.compiler.operations.reordering import independent_items
from fewest.compiler.prelude.sorting import first_sorted


def _rise(heap: Any, top: Any, place: Any, item: Any) -> None:
    while place > top and item < heap[(place - 1) // 2]:
        heap[place] = heap[(place - 1) // 2]
        place = (place - 1) // 2
    heap[place] = item


def _sink(heap: Any, top: Any, item: Any) -> None:
    """The gap goes down by the lesser children to a leaf, and the item rises from there."""
    place = top
    while (child := 2 * place + 1) < len(heap):
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        heap[place] = heap[child]
        place = child
    _rise(heap, top, place, item)


@implements(heapq.heappush)
def heappush(heap: list[Any], item: Any, /) -> None:
    heap.append(item)
    _rise(heap, 0, len(heap) - 1, item)


@implements(heapq.heapreplace, raises=IndexError)
def heapreplace(heap: list[Any], item: Any, /) -> Any:
    least = heap[0]
    _sink(heap, 0, item)
    return least


@implements(heapq.heappop, raises=IndexError)
def heappop(heap: list[Any], /) -> Any:
    last = heap.pop()
    return heapreplace(heap, last) if heap else last


@implements(heapq.heapify)
def heapify(heap: list[Any], /) -> None:
    for top in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, top, heap[top])


@implements_by_name("heapq", "nsmallest")
def nsmallest(n: Any, iterable: Any, key: Any = None) -> Any:
    return _first_in_order(n, iterable, key, False)


@implements_by_name("heapq", "nlargest")
def nlargest(n: Any, iterable: Any, key: Any = None) -> Any:
    return _first_in_order(n, iterable, key, True)


def _first_in_order(count: Any, iterable: Any, key: Any, reverse: Any) -> Any:
    if type(count) is not int or (count <= 0 and (is_iterator(iterable) or key is not None)):
        fall_back()  # CPython uses the count's own operators, and may leave the others alone
    # CPython calls the key between one item and the next.
    items = iterable if key is None else independent_items(iterable)
    return in_another_order(lambda: first_sorted(count, items, key, reverse))
