"""Cheapest routes between numbered states: from both ends, or from every state to a goal."""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import isfinite, isqrt
from operator import sub
from typing import Any

from fewest.model.moves import Cost
from fewest.search.best_first import Edges
from fewest.search.explicit import shortest_path_kernels as kernels
from fewest.search.explicit.csr import by_source, transposed
from fewest.search.explicit.runner import EXACT_BELOW, STRIDE, Record, Runner
from fewest.search.explicit.shortest_path_kernels import FUEL, NOWHERE
from fewest.search.explicit.ties import rounding_of

_PATH_ROOM = 1 << 14
_FUEL = {False: 10_000, True: 500_000}
"""How many states one call may expand before it returns, in CPython and compiled."""


class ShortestPaths:
    """Answers questions about one graph. It reuses its memory, so it takes one at a time."""

    _sides: tuple[Any, ...] = ()
    _is_dirty = False

    def __init__(self, runner: Runner, states: int, edges: Edges, weighted: bool) -> None:
        self.runner, self._states, self._weighted = runner, states, weighted
        self._edges: Edges | None = Edges(*map(runner.adopt, edges, "IId"))
        self.edge_count = len(edges.sources)
        self._paths = runner.room(2 * states + _PATH_ROOM)

    def build(self) -> None:
        """Group the edges, if that is yet to be done."""
        runner = self.runner
        if self._edges is not None:
            runner.note_work(3 * self.edge_count)
            self._forward, self._edges = by_source(runner, self._states, self._edges), None
        if not self._sides:
            self._sides = self._side(self._forward), self._side(transposed(runner, self._forward))

    def may_round(self) -> bool:
        """Whether a route may cost too much for doubles to add whole numbers exactly."""
        costs = filter(isfinite, self._forward.edge_costs)
        return bool(self._states * max(costs, default=0) >= EXACT_BELOW)

    def degrees(self) -> Iterator[int]:
        """How many edges leave each state."""
        self.build()
        return map(sub, self._forward.ends, self._forward.starts)

    def _side(self, csr: Any) -> Any:
        runner, states = self.runner, self._states
        heap = len(csr.neighbours) + states if self._weighted else 0
        side = Record(
            csr=csr,
            parents=runner.column(states),
            reached=runner.column(states + 1),
            sizes=runner.numbers(3, "Q"),
            costs=runner.costs(states if self._weighted else 0),
            heap_costs=runner.room(heap, "d"),
            heap_states=runner.room(heap),
        )
        _forget_parents(side)
        return side

    @contextmanager
    def _searching(self) -> Iterator[None]:
        """Lend the sides to a search. One that Ctrl-C cuts short may leave stray parents."""
        self.build()
        if self._is_dirty:
            for side in self._sides:
                _forget_parents(side)
        self._is_dirty = True
        yield
        self._is_dirty = False

    def routes(self, seeds: Sequence[int], bounds: Sequence[int]) -> list[Sequence[int]]:
        """The states of a cheapest route for each query, or none. See `Queries`."""
        runner, paths, count = self.runner, self._paths, len(bounds) // 2
        status = array("q", (0, 0, 0))
        queries = Record(
            seeds=array("I", seeds), bounds=array("Q", bounds), paths=paths, status=status
        )
        # A search from both ends reaches at least about the square root of the graph.
        runner.note_work(count * isqrt(self.edge_count))
        found: list[Sequence[int]] = []
        with self._searching():
            while (first := len(found)) < count:
                status[FUEL] = fuel = _FUEL[runner.is_native]
                arguments = *self._sides, queries, first, count, _PATH_ROOM
                last = runner.run(kernels.solve_many, *arguments, weighted=self._weighted)
                place = 0
                for _ in range(first, last):
                    end = place + 1 + paths[place]
                    found.append(paths[place + 1 : end].tolist())
                    place = end
                # Judge what remains by these queries.
                spent = fuel - status[FUEL]
                runner.note_work(8 * spent * (count - first) // max(last - first, 1))
        return found

    def toward(self, goals: Sequence[int], unique: bool) -> tuple[Iterator[int], Sequence[int]]:
        """The states that can reach a goal, the farthest first, and the next state from each.

        With `unique`, only those that have exactly one cheapest route are given.
        """
        runner, states, weighted = self.runner, self._states, self._weighted
        runner.note_work(2 * self.edge_count)
        with self._searching():
            forward, side = self._sides
            order, depths = self._settle_from(goals)
            farthest: Iterator[int] = reversed(order)
            if unique:
                is_unique = array("B", (0,)) * states
                rounding = rounding_of(runner, forward.csr.edge_costs, states)
                marking = side, order, depths, forward.csr, is_unique, *rounding
                runner.run_over(kernels.mark_unique, len(order), *marking, weighted=weighted)
                farthest = (state for state in farthest if is_unique[state])
            return farthest, _copy(side.parents)

    def costs_to(self, goals: Sequence[int]) -> tuple[Sequence[int], Sequence[Cost]]:
        """The states that can reach a goal, the nearest first, and the cost from every state.

        The costs of the other states mean nothing.
        """
        self.runner.note_work(2 * self.edge_count)
        with self._searching():
            order, depths = self._settle_from(goals)
            return order, _copy(self._sides[1].costs) if self._weighted else depths

    def _settle_from(self, goals: Sequence[int]) -> tuple[Any, Any]:
        """Search backwards: the states in the order settled, and without weights their depths."""
        runner, states, weighted, side = self.runner, self._states, self._weighted, self._sides[1]
        order, depths = runner.room(states), runner.room(0 if weighted else states)
        runner.run(kernels.seed_search, side, array("I", goals), 0, len(goals), weighted=weighted)
        constants = {"weighted": weighted, "prefetches": runner.is_native}
        count = runner.run_over(kernels.settle_all, len(goals), side, order, depths, **constants)
        return order[:count], depths


def _forget_parents(side: Any) -> None:
    some = array("I", (NOWHERE,)) * min(len(side.parents), STRIDE)
    for first in range(0, len(side.parents), STRIDE):
        side.parents[first : first + STRIDE] = some[: len(side.parents) - first]


def _copy(column: Any) -> Any:
    if not isinstance(column, memoryview):
        return column[:]
    return memoryview(column.tobytes()).cast(column.format)  # type: ignore[call-overload]
