"""Cheapest routes between numbered states: from both ends, or from every state to a goal."""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import isqrt
from typing import Any

from fewest.search.network import route_kernels as kernels
from fewest.search.network.links import link
from fewest.search.network.machine import Machine, Record
from fewest.search.network.route_kernels import FUEL, NOWHERE
from fewest.search.sweep import Edges

_TRAIL_ROOM = 1 << 14
_FUEL = {False: 10_000, True: 500_000}
"""How many states one call may expand before it returns, in CPython and compiled."""


class Router:
    """Answers questions about one graph. It reuses its memory, so it takes one at a time."""

    _sides: tuple[Any, ...] = ()
    _is_dirty = False

    def __init__(self, machine: Machine, states: int, edges: Edges, weighted: bool) -> None:
        self.machine, self._states, self._weighted = machine, states, weighted
        self._edges = Edges(*map(machine.adopt, edges, "IId"))
        self.edge_count = len(edges.sources)
        self._trails = machine.numbers(2 * states + _TRAIL_ROOM)
        if machine.is_native:
            self._link()

    def _link(self) -> None:
        """Group the edges. In CPython that waits for a query, which may make compiling pay."""
        sources, targets, prices = self._edges
        if not self._sides:
            self._sides = tuple(
                self._side(link(self.machine, self._states, tails, heads, prices))
                for tails, heads in ((sources, targets), (targets, sources))
            )
            self._edges = Edges((), (), ())

    def degrees(self) -> Iterator[int]:
        """How many edges leave each state."""
        self._link()
        offsets = self._sides[0].links.offsets
        return (offsets[state + 1] - offsets[state] for state in range(self._states))

    def _side(self, links: Any) -> Any:
        machine, states = self.machine, self._states
        heap = len(links.neighbours) + states if self._weighted else 0
        return Record(
            links=links,
            parents=machine.numbers(states, fill=NOWHERE),
            reached=machine.numbers(states + 1),
            sizes=machine.numbers(3, "Q"),
            costs=machine.costs(states if self._weighted else 0),
            heap_costs=machine.costs(heap),
            heap_states=machine.numbers(heap),
        )

    @contextmanager
    def _searching(self) -> Iterator[None]:
        """Lend the sides to a search. One that Ctrl-C cuts short may leave stray parents."""
        self._link()
        if self._is_dirty:
            for side in self._sides:
                side.parents[:] = array("I", (NOWHERE,)) * self._states
        self._is_dirty = True
        yield
        self._is_dirty = False

    def routes(self, seeds: Sequence[int], bounds: Sequence[int]) -> list[Sequence[int]]:
        """The states of a cheapest route for each query, or none. See `Queries`."""
        machine, trails, count = self.machine, self._trails, len(bounds) // 2
        status = array("q", (0, 0, 0))
        queries = Record(
            seeds=array("I", seeds), bounds=array("Q", bounds), trails=trails, status=status
        )
        # A search from both ends reaches at least about the square root of the graph.
        machine.expect(count * isqrt(self.edge_count))
        found: list[Sequence[int]] = []
        with self._searching():
            while (first := len(found)) < count:
                status[FUEL] = fuel = _FUEL[machine.is_native]
                arguments = *self._sides, queries, first, count, _TRAIL_ROOM
                last = machine.run(kernels.route_many, *arguments, weighted=self._weighted)
                place = 0
                for _ in range(first, last):
                    end = place + 1 + trails[place]
                    found.append(trails[place + 1 : end])
                    place = end
                # Judge what remains by these queries.
                spent = fuel - status[FUEL]
                machine.expect(8 * spent * (count - first) // max(last - first, 1))
        return found

    def toward(self, goals: Sequence[int], unique: bool) -> tuple[Iterator[int], Sequence[int]]:
        """The states that can reach a goal, the farthest first, and the next state from each.

        With `unique`, only those that have exactly one cheapest route are given.
        """
        machine, states, weighted = self.machine, self._states, self._weighted
        machine.expect(2 * self.edge_count)
        order, depths = array("I", (0,)) * states, array("I", (0,)) * (0 if weighted else states)
        with self._searching():
            forward, side = self._sides
            machine.run(kernels.plant, side, array("I", goals), 0, len(goals), weighted=weighted)
            columns = side, order, depths
            count = machine.walk(kernels.settle_all, len(goals), *columns, weighted=weighted)
            farthest: Iterator[int] = reversed(order[:count])
            if unique:
                is_unique = array("B", (0,)) * states
                marking = *columns, forward.links, is_unique
                machine.walk(kernels.mark_unique, count, *marking, weighted=weighted)
                farthest = (state for state in farthest if is_unique[state])
            return farthest, side.parents[:]
