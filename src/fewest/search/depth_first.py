"""IDA* (Korf 1985): the loop over thresholds, which is the same for every engine.

An iteration looks, depth first and in the order of the moves, for a path along which
`f = cost + estimate` stays within a threshold. So the answer is the first cheapest path, whatever
the heuristic, the threads and the thresholds tried.

With `within`, the estimate weighs so many times more. A failed iteration then proves that the
weight times the least cost is above its threshold, and a path found costs no more than that.
"""

import math
from typing import NamedTuple, Protocol

from fewest.model.errors import LimitReached
from fewest.model.moves import Cost, State
from fewest.model.results import Path
from fewest.search.assumptions import AssumptionChecker
from fewest.search.monitor import SearchMonitor
from fewest.search.problem import Problem
from fewest.search.replay import replay

MAX_WEIGHT = 5
"""A greater weight on the estimate makes paths longer, and hardly any sooner."""

STORE = "stack"

_SLOW_ITERATIONS = 8


def quotient(cost: Cost, weight: float) -> Cost:
    """Rounded down, if it is too large for a float."""
    try:
        return cost / weight
    except OverflowError:
        numerator, denominator = weight.as_integer_ratio()
        return cost * denominator // numerator


class Weights(NamedTuple):
    """`f = cost * self.cost + estimate * self.estimate`, in whole numbers."""

    cost: int = 1
    estimate: int = 1

    @classmethod
    def of(cls, within: float) -> "Weights":
        """The weights for a path of at most `within` times the least cost."""
        sixteenths = math.floor(16 * min(within, MAX_WEIGHT))
        divisor = math.gcd(sixteenths, 16)
        return cls(16 // divisor, sixteenths // divisor)

    @property
    def algorithm(self) -> str:
        """The name for `stats`."""
        return "IDA*" if self.estimate == 1 else "weighted IDA*"

    def least_cost(self, f: Cost, is_whole: bool) -> Cost:
        """What is proved of the least cost once no path keeps below `f`."""
        if self.estimate == 1:
            return f
        return int(-(-f // self.estimate)) if is_whole else quotient(f, self.estimate)


class Iteration(NamedTuple):
    """The first path within a threshold; or, if `states` is empty, the least f above it."""

    states: list[State]
    cost: Cost
    next_f: Cost
    is_cut_off: bool = False
    """Whether there is more to search even if that f is infinite, past moves that cost as much."""


class Searcher(Protocol):
    """Runs iterations, and keeps the monitor's counts and limits meanwhile."""

    @property
    def has_whole_costs(self) -> bool:
        """Whether every cost so far was an int."""

    def iterate(self, threshold: Cost) -> Iteration:
        """Search within a threshold. No start is a goal."""


class IterativeDeepening:
    """`incumbent` is the best path found so far."""

    incumbent: Iteration | None = None

    def __init__(self, problem: Problem, monitor: SearchMonitor, weights: Weights) -> None:
        self._problem, self._monitor, self._weights = problem, monitor, weights

    def run(self, searcher: Searcher, *, is_whole: bool = False) -> Path:
        """The path, or else `NoSolution`, or `LimitReached` with the incumbent.

        `is_whole` says that all costs are proved to be whole, even those of moves not yet met.
        """
        try:
            self._deepen(searcher, is_whole or not self._problem.weighted)
        except LimitReached as error:
            if self.incumbent is not None and error.stats is not None:
                error.partial = self._path(self.incumbent)
            raise
        assert self.incumbent is not None
        path = self._path(self.incumbent)
        if self._problem.checks_claims:
            AssumptionChecker(self._problem).check_path(path)
        return path

    def _deepen(self, searcher: Searcher, is_whole: bool) -> None:
        monitor, weights = self._monitor, self._weights
        is_goal = self._problem.goal_test()
        for start in filter(is_goal, self._problem.starts):
            self.incumbent = Iteration([start], 0, 0)
            break
        least_f, stride = 0, _Stride()
        while True:
            if monitor.bound > monitor.max_cost:
                raise monitor.limit_reached("max_cost")
            if self.incumbent is not None and self.incumbent.cost * weights.cost <= least_f:
                return
            threshold = self._threshold(least_f, stride.length, searcher.has_whole_costs)
            before = monitor.generated
            iteration = searcher.iterate(threshold)
            if iteration.states:
                self.incumbent = iteration
            elif iteration.next_f == math.inf and not iteration.is_cut_off:
                raise monitor.no_solution(monitor.states)
            else:
                if iteration.next_f < math.inf:
                    stride.adapt(monitor.generated - before, iteration.next_f - least_f)
                least_f = iteration.next_f
                monitor.bound = max(monitor.bound, weights.least_cost(least_f, is_whole))

    def _path(self, found: Iteration) -> Path:
        path = replay(self._problem, found.states, self._monitor)
        if self._monitor.bound < found.cost:
            path._lower_bound = self._monitor.bound
        return path

    def _threshold(self, least_f: Cost, stride: Cost, is_whole: bool) -> Cost:
        if self.incumbent is None:
            ceiling = self._monitor.max_cost * self._weights.estimate
            return max(least_f, min(least_f + stride, ceiling))
        found = self.incumbent.cost * self._weights.cost
        middle = (least_f + found) // 2 if is_whole else (least_f + found) / 2
        return middle if least_f <= middle < found else least_f


class _Stride:
    """How far past the least f to set the next threshold.

    While iterations grow by a good factor, not at all. But where they creep, as with costs of
    many sizes, the stride doubles, and a path that is found too dear is narrowed down by halving.
    """

    length: Cost = 0
    _nodes = 0
    _slow = 0

    def adapt(self, nodes: int, advance: Cost) -> None:
        if nodes < 1.5 * self._nodes:
            self._slow += 1
            if self._slow >= _SLOW_ITERATIONS:
                self.length = max(2 * self.length, advance)
        elif nodes > 4 * self._nodes:
            self._slow, self.length = self._slow // 2, self.length // 4
        self._nodes = nodes
