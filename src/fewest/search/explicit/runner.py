"""Run a function over flat arrays either in CPython or compiled."""

from array import array
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from fewest.model.moves import Cost
from fewest.search.monitor import SearchMonitor
from fewest.stores.column import Column
from fewest.stores.memory import UNCOUNTED, Budget

EXACT_BELOW = 2**53
"""Whole numbers below this add exactly as doubles."""

_JIT_THRESHOLD = 400_000
"""How many edges CPython may visit before loading the compiler pays."""

_MIN_MAPPED = 1 << 18

STRIDE = 1 << 16
"""How many items one call may handle, so that Ctrl-C need not wait for a whole graph."""


class Runner:
    """Makes columns and runs functions on them. A column is a typed buffer, or else a list.

    Costs that doubles cannot hold, such as Fractions, stay in lists and keep the work in CPython.
    """

    def __init__(self, monitor: SearchMonitor, costs: Sequence[Cost]) -> None:
        self._budget: Budget = monitor
        self.has_doubles = not isinstance(costs, list) or _fit_doubles(costs)
        self._may_compile = self.has_doubles and monitor.wanted_engine != "python"
        self.is_native = monitor.engine == "native"
        self._work = 0

    def lift_limit(self) -> None:
        """Count no more memory. The limit is for building a graph, and not for its queries."""
        self._budget = UNCOUNTED

    def numbers(self, count: int, kind: str = "I") -> Any:
        """An array of zeros: 32-bit unless `kind` is another code of the `array` module."""
        self._budget.reserve(count * array(kind).itemsize)
        return array(kind, (0,)) * count

    def column(self, count: int, kind: str = "I") -> Any:
        """The same, but a large one is a view of huge pages, and so are its slices."""
        if count < _MIN_MAPPED:
            return self.numbers(count, kind)
        return Column(kind, self._budget, rows=count).view

    def room(self, count: int, kind: str = "I") -> Any:
        """A column for a query, which no limit applies to. Few pages of it may ever be touched."""
        if kind == "d" and not self.has_doubles:
            return [0] * count
        if count < _MIN_MAPPED:
            return array(kind, (0,)) * count
        return Column(kind, UNCOUNTED, rows=count).view

    def costs(self, count: int) -> Any:
        """A column of zero costs."""
        return self.column(count, "d") if self.has_doubles else [0] * count

    def adopt(self, column: Any, kind: str) -> Any:
        """A search's column in the form that compiled code can read, where there is one."""
        if not isinstance(column, list) or (kind == "d" and not self.has_doubles):
            return column
        return array(kind, column)

    def note_work(self, work: int) -> None:
        """Note that about so many edges are to be visited."""
        self._work += work
        if self._may_compile and self._work > _JIT_THRESHOLD:
            self.is_native = True

    def run(self, function: Callable[..., int], *arguments: Any, **constants: Any) -> int:
        """What the function returns. A record stands for a struct; only its columns change."""
        if not self.is_native:
            return function(*arguments, **constants)
        from fewest.search.explicit.native_call import call

        return call(function, arguments, constants)

    def run_over(
        self, function: Callable[..., int], size: int, *arguments: Any, **constants: Any
    ) -> int:
        """Run `function(first, last, size, ...)` along a list, and return its final size.

        The function handles the items from `first` to `last`, or to the end of the list, which it
        may lengthen. It returns the new size.
        """
        first = 0
        while first < size:
            size = self.run(function, first, first + STRIDE, size, *arguments, **constants)
            first += STRIDE
        return size


def _fit_doubles(costs: list[Cost]) -> bool:
    return set(map(type, costs)) <= {int, float, bool} and (
        2 * len(costs) * max(costs, default=0) < EXACT_BELOW
    )


Record = SimpleNamespace
"""What stands for a struct."""
