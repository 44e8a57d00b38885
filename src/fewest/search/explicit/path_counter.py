"""Count the cheapest paths by walking back from their goals along tight edges.

An edge is tight if its cost, added to the least cost of its source, ties with that of its target.
"""

from array import array
from collections.abc import Sequence
from typing import Any

from fewest.runtime.lowlevel import Bytes, Floats, HalfWords, Struct, Words
from fewest.search.best_first import BestFirstSearch
from fewest.search.explicit.csr import CSR, by_source, edge_cost, transposed
from fewest.search.explicit.runner import Record, Runner
from fewest.search.explicit.ties import is_tie, rounding_of
from fewest.search.monitor import SearchMonitor

ON_PATH, GOAL = 1, 2
_SAFE_DIGIT_BITS, _WORD_BITS = 31, 63


class Counts(Struct):
    back: CSR
    costs: Floats
    least_cost: float
    max_terms: float
    marks: Bytes
    degrees: HalfWords
    unsorted: HalfWords
    order: HalfWords


class PathCounter:
    """Which states lie on a cheapest path to the goals, and how many such paths there are."""

    def __init__(self, search: BestFirstSearch, monitor: SearchMonitor) -> None:
        states, edges = len(search.states), search.take_edges()
        self._monitor, self._weighted = monitor, search.problem.weighted
        self._runner = runner = Runner(monitor, edges.costs)
        self.rounding = rounding = rounding_of(runner, edges.costs, states)
        back = by_source(runner, states, edges)
        del edges  # and with them the memory that only one step needs
        back = transposed(runner, back)
        found = (*search.goals, *map(search.states.find, search.problem.goals))
        goals = [
            number
            for number in found
            if number is not None and is_tie(search.costs[number], search.incumbent_cost, *rounding)
        ]
        self._counts: Any = Record(
            least_cost=rounding.least_cost,
            max_terms=rounding.max_terms,
            back=back,
            costs=runner.adopt(search.cost_column() if self._weighted else [], "d"),
            marks=runner.numbers(states, "B"),
            degrees=runner.numbers(states),
            unsorted=runner.column(states),
            order=runner.numbers(states),
        )
        counts, self._goals = self._counts, goals
        for index, goal in enumerate(goals):
            counts.order[index], counts.marks[goal] = goal, GOAL
        self._size = runner.run_over(_mark, len(goals), counts, weighted=self._weighted)
        self.numbers: Sequence[int] = counts.order[: self._size]
        """The states on a cheapest path."""
        self.marks: Sequence[int] = counts.marks
        self.degrees: Sequence[int] = counts.degrees
        """For each state, how many of its moves continue a cheapest path."""
        ends = [goal for goal in goals if not counts.unsorted[goal]]
        counts.order[: len(ends)] = array("I", ends)
        self._sorted = runner.run_over(_sort, len(ends), counts, weighted=self._weighted)

    def cycle(self) -> list[int]:
        """The states of a cycle that costs nothing and lies on a cheapest path, if there is one."""
        if self._sorted == self._size:
            return []
        counts, back = self._counts, self._counts.back
        stuck = [state for state in self.numbers if counts.unsorted[state]]
        successors = {
            back.neighbours[edge]: state
            for state in stuck
            for edge in range(back.starts[state], back.ends[state])
            if _is_tight(counts, edge, state, self._weighted)
        }
        state, visits = stuck[0], dict[int, int]()
        while state not in visits:
            visits[state] = len(visits)
            state = successors[state]
        return list(visits)[visits[state] :]

    def count(self, starts: int) -> int:
        """How many cheapest paths begin at the first `starts` states.

        Compiled code finds one digit of every count in each pass, and keeps only the carries.
        """
        runner, states = self._runner, len(self.marks)
        carries: Any = runner.column(states, "Q") if runner.is_native else [0] * states
        for goal in self._goals:
            carries[goal] = 1
        total, shift, bits, carried = 0, 0, _SAFE_DIGIT_BITS, array("q", [0])
        while (skipped := carried[0]) < self._size:
            if shift == _SAFE_DIGIT_BITS:  # a sum of one digit for each move must fit a word
                bits = _WORD_BITS - (max(self.degrees) + 1).bit_length()
            carried[0] = self._size
            digits: Any = array("Q", (0,)) * starts if runner.is_native else [0] * starts
            columns = self._counts, digits, starts, carries, carried
            digit = (bits, (1 << bits) - 1) if runner.is_native else (0, -1)
            runner.run_over(
                _add_digit, self._size - skipped, skipped, *columns, *digit, weighted=self._weighted
            )
            total, shift = total + (sum(digits) << shift), shift + bits
            if carried[0] < self._size:
                self._monitor.check_again()
        return total


def _is_tight(counts: Counts, edge: int, state: int, weighted: bool) -> bool:
    if not weighted:
        return True  # with unit costs, no other edge is recorded
    back = counts.back
    cost = counts.costs[back.neighbours[edge]] + edge_cost(back, edge)
    return is_tie(cost, counts.costs[state], counts.least_cost, counts.max_terms)


def _mark(done: int, last: int, listed: int, counts: Counts, *, weighted: bool) -> int:
    """List after the goals every state that leads to one; return how many are listed."""
    back, marks, order = counts.back, counts.marks, counts.order
    while done < last and done < listed:
        state = order[done]
        done += 1
        for edge in range(back.starts[state], back.ends[state]):
            if _is_tight(counts, edge, state, weighted):
                source = back.neighbours[edge]
                counts.degrees[source] += 1
                counts.unsorted[source] += 1
                if not marks[source]:
                    marks[source] = ON_PATH
                    order[listed] = source
                    listed += 1
    return listed


def _sort(done: int, last: int, listed: int, counts: Counts, *, weighted: bool) -> int:
    """List them again, each after its successors; return how many no cycle holds up."""
    back, unsorted, order = counts.back, counts.unsorted, counts.order
    while done < last and done < listed:
        state = order[done]
        done += 1
        for edge in range(back.starts[state], back.ends[state]):
            if _is_tight(counts, edge, state, weighted):
                source = back.neighbours[edge]
                unsorted[source] -= 1
                if not unsorted[source]:
                    order[listed] = source
                    listed += 1
    return listed


def _add_digit(
    first: int,
    last: int,
    size: int,
    skipped: int,
    counts: Counts,
    digits: Words,
    starts: int,
    carries: Words,
    carried: Words,
    bits: int,
    mask: int,
    *,
    weighted: bool,
) -> int:
    """Work out the next digit of each count, and keep those of the starts.

    The `skipped` states have no more digits. `carried` falls to the first that still has some.
    """
    back = counts.back
    for index in range(skipped + first, skipped + min(last, size)):
        state = counts.order[index]
        digit = carries[state] & mask
        carries[state] = (carries[state] - digit) >> bits
        if state < starts:
            digits[state] = digit
        if carries[state] and index < carried[0]:
            carried[0] = index
        if digit:
            for edge in range(back.starts[state], back.ends[state]):
                if _is_tight(counts, edge, state, weighted):
                    carries[back.neighbours[edge]] += digit
    return size
