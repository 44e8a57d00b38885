"""Cheapest routes between numbered states: from both ends, or from every state to a goal."""

from array import array
from collections.abc import Iterator, Sequence
from math import isqrt
from typing import Any

from fewest.compiler.lowlevel import Bytes, Floats, Halves, Struct, Words
from fewest.search.network.links import Links, link
from fewest.search.network.machine import Machine, Record
from fewest.search.sweep import Edges

_NOWHERE = 0xFFFF_FFFF
_TRAIL_ROOM = 1 << 14
_FUEL = {False: 20_000, True: 4_000_000}
"""How many states one call may reach before it returns, in CPython and compiled."""


class Side(Struct):
    """A search from one end. It cleans up after the last one, so a query costs what it reaches."""

    links: Links
    parents: Halves
    """`_NOWHERE` for a state not reached, and itself for a seed."""
    reached: Halves
    sizes: Words
    """How many states are reached, and how many are expanded or, with weights, in the heap."""
    costs: Floats
    heap_costs: Floats
    heap_states: Halves


class Queries(Struct):
    """Query i runs between the seeds up to `bounds[2 * i + 1]` and those up to the next bound."""

    seeds: Halves
    bounds: Words
    trails: Halves
    """For each query answered, the number of states on its route, and then those states."""


class Router:
    """Answers questions about one graph. It reuses its memory, so it takes one at a time."""

    _sides: tuple[Any, ...] = ()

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
            parents=machine.numbers(states, fill=_NOWHERE),
            reached=machine.numbers(states + 1),
            sizes=machine.numbers(2, "Q"),
            costs=machine.costs(states if self._weighted else 0),
            heap_costs=machine.costs(heap),
            heap_states=machine.numbers(heap),
        )

    def routes(self, seeds: Sequence[int], bounds: Sequence[int]) -> Iterator[Sequence[int]]:
        """The states of a cheapest route for each query, or none. See `Queries`."""
        machine, trails, count = self.machine, self._trails, len(bounds) // 2
        queries = Record(seeds=array("I", seeds), bounds=array("Q", bounds), trails=trails)
        # A search from both ends reaches at least about the square root of the graph.
        machine.expect(count * isqrt(self.edge_count))
        self._link()
        first = 0
        while first < count:
            fuel = _FUEL[machine.is_native]
            arguments = *self._sides, queries, first, count, _TRAIL_ROOM, fuel
            last = machine.run(_route_many, *arguments, weighted=self._weighted)
            place = 0
            for _ in range(first, last):
                end = place + 1 + trails[place]
                yield trails[place + 1 : end]
                place = end
            # Judge what remains by these queries, or else count a last one as what it reached.
            spent = sum(side.sizes[0] for side in self._sides)
            machine.expect(4 * (fuel * (count - last) // (last - first) + spent))
            first = last

    def toward(self, goals: Sequence[int], unique: bool) -> tuple[Sequence[int], Sequence[int]]:
        """The states that can reach a goal, the nearest first, and the next state from each.

        With `unique`, only those that have exactly one cheapest route are listed.
        """
        machine, states = self.machine, self._states
        machine.expect(2 * self.edge_count)
        self._link()
        forward, side = self._sides
        order, seeds = array("I", (0,)) * states, array("I", goals)
        depths = array("I", (0,)) * (0 if self._weighted else states)
        ways = array("B", (0,)) * states
        arguments = side, forward.links, seeds, len(seeds), order, depths, ways, int(unique)
        count = machine.run(_settle_all, *arguments, weighted=self._weighted)
        return order[:count], side.parents[:]


def _plant(side: Side, seeds: Halves, first: int, last: int, weighted: bool) -> None:
    """Forget the last search and begin one from some distinct seeds."""
    parents, reached = side.parents, side.reached
    for index in range(side.sizes[0]):
        parents[reached[index]] = _NOWHERE
    side.sizes[0] = last - first
    side.sizes[1] = last - first if weighted else 0
    for index in range(last - first):
        seed = seeds[first + index]
        reached[index] = seed
        parents[seed] = seed
        if weighted:
            side.costs[seed] = 0
            side.heap_costs[index] = 0
            side.heap_states[index] = seed


def _expand_layer(side: Side, other: Side) -> int:
    """Reach the next layer, stopping at a state that the other side holds; return that state."""
    offsets, neighbours = side.links.offsets, side.links.neighbours
    parents, reached, theirs = side.parents, side.reached, other.parents
    size = end = side.sizes[0]
    for index in range(side.sizes[1], end):
        state = reached[index]
        for edge in range(offsets[state], offsets[state + 1]):
            child = neighbours[edge]
            if parents[child] == _NOWHERE:
                parents[child] = state
                reached[size] = child
                size += 1
                if theirs[child] != _NOWHERE:
                    side.sizes[0] = size
                    return child
    side.sizes[0], side.sizes[1] = size, end
    return _NOWHERE


def _meet_by_layers(near: Side, far: Side) -> int:
    """With unit costs and whole layers, the first meeting is a cheapest."""
    meeting = _NOWHERE
    while meeting == _NOWHERE:
        near_layer, far_layer = near.sizes[0] - near.sizes[1], far.sizes[0] - far.sizes[1]
        if near_layer == 0 or far_layer == 0:
            break
        meeting = _expand_layer(near, far) if near_layer <= far_layer else _expand_layer(far, near)
    return meeting


def _push(side: Side, state: int, cost: float) -> None:
    costs, states = side.heap_costs, side.heap_states
    place = side.sizes[1]
    side.sizes[1] = place + 1
    while place > 0 and costs[(place - 1) >> 1] > cost:
        above = (place - 1) >> 1
        costs[place], states[place] = costs[above], states[above]
        place = above
    costs[place], states[place] = cost, state


def _pop(side: Side) -> int:
    costs, states = side.heap_costs, side.heap_states
    top, size = states[0], side.sizes[1] - 1
    side.sizes[1] = size
    cost, place, under = costs[size], 0, 1
    while under < size:
        if under + 1 < size and costs[under + 1] < costs[under]:
            under += 1
        if costs[under] >= cost:
            break
        costs[place], states[place] = costs[under], states[under]
        place, under = under, 2 * under + 1
    costs[place], states[place] = cost, states[size]
    return top


def _settle(side: Side) -> int:
    """Expand the cheapest state in the heap and return it, or `_NOWHERE` if its entry was stale."""
    links, parents, costs = side.links, side.parents, side.costs
    spent = side.heap_costs[0]
    state = _pop(side)
    if spent > costs[state]:
        return _NOWHERE
    for edge in range(links.offsets[state], links.offsets[state + 1]):
        child, cost = links.neighbours[edge], spent + links.prices[edge]
        if parents[child] == _NOWHERE:
            side.reached[side.sizes[0]] = child
            side.sizes[0] += 1
        elif cost >= costs[child]:
            continue
        parents[child], costs[child] = state, cost
        _push(side, child, cost)
    return state


def _settle_and_meet(side: Side, other: Side, meeting: int) -> int:
    """Expand one state; return the cheapest state known to both sides."""
    state, links = _settle(side), side.links
    if state != _NOWHERE:
        for edge in range(links.offsets[state], links.offsets[state + 1]):
            child = links.neighbours[edge]
            if other.parents[child] != _NOWHERE and (
                meeting == _NOWHERE
                or side.costs[child] + other.costs[child]
                < side.costs[meeting] + other.costs[meeting]
            ):
                meeting = child
    return meeting


def _meet_by_costs(near: Side, far: Side) -> int:
    """With weights, the search goes on until no meeting could be cheaper than the best."""
    meeting = _NOWHERE
    while near.sizes[1] and far.sizes[1]:
        if meeting != _NOWHERE and (
            near.costs[meeting] + far.costs[meeting] <= near.heap_costs[0] + far.heap_costs[0]
        ):
            break
        if near.sizes[0] <= far.sizes[0]:
            meeting = _settle_and_meet(near, far, meeting)
        else:
            meeting = _settle_and_meet(far, near, meeting)
    return meeting


def _write_trail(near: Side, far: Side, meeting: int, trails: Halves, place: int) -> int:
    """Write the route through a meeting at `place`; return where it ends."""
    end, state = place + 1, meeting
    while near.parents[state] != state:
        end, state = end + 1, near.parents[state]
    state = meeting
    for index in range(end - place):
        trails[end - index] = state
        state = near.parents[state]
    state = meeting
    while far.parents[state] != state:
        end, state = end + 1, far.parents[state]
        trails[end] = state
    trails[place] = end - place
    return end + 1


def _route_many(
    near: Side,
    far: Side,
    queries: Queries,
    first: int,
    count: int,
    room: int,
    fuel: int,
    *,
    weighted: bool,
) -> int:
    """Answer queries from `first` while room and fuel last; return the first one left."""
    query, place, bounds = first, 0, queries.bounds
    while query < count and place < room and fuel > 0:
        _plant(near, queries.seeds, bounds[2 * query], bounds[2 * query + 1], weighted)
        _plant(far, queries.seeds, bounds[2 * query + 1], bounds[2 * query + 2], weighted)
        meeting = _NOWHERE
        for index in range(near.sizes[0]):
            if far.parents[near.reached[index]] != _NOWHERE:
                meeting = near.reached[index]
                break
        if meeting == _NOWHERE:
            meeting = _meet_by_costs(near, far) if weighted else _meet_by_layers(near, far)
        if meeting == _NOWHERE:
            queries.trails[place] = 0
            place += 1
        else:
            place = _write_trail(near, far, meeting, queries.trails, place)
        fuel -= near.sizes[0] + far.sizes[0]
        query += 1
    return query


def _settle_all(
    side: Side,
    forward: Links,
    seeds: Halves,
    goals: int,
    order: Halves,
    depths: Halves,
    is_unique: Bytes,
    wants_unique: int,
    *,
    weighted: bool,
) -> int:
    """List in `order` the states that reach the seeds, nearest first; return how many."""
    _plant(side, seeds, 0, goals, weighted)
    links, parents, count = side.links, side.parents, 0
    if weighted:
        while side.sizes[1]:
            state = _settle(side)
            if state != _NOWHERE:
                order[count] = state
                count += 1
    else:
        while count < side.sizes[0]:
            state = side.reached[count]
            order[count] = state
            count += 1
            for edge in range(links.offsets[state], links.offsets[state + 1]):
                child = links.neighbours[edge]
                if parents[child] == _NOWHERE:
                    side.reached[side.sizes[0]] = child
                    side.sizes[0] += 1
                    parents[child], depths[child] = state, depths[state] + 1
    if not wants_unique:
        return count
    kept = 0
    for index in range(count):
        state = order[index]
        is_goal = parents[state] == state
        choices = 1 if is_goal else 0
        for edge in range(forward.offsets[state], forward.offsets[state + 1]):
            child = forward.neighbours[edge]
            if parents[child] != _NOWHERE and (
                side.costs[child] + forward.prices[edge] == side.costs[state]
                if weighted
                else depths[child] + 1 == depths[state]
            ):
                choices += 1
        if choices == 1 and (is_goal or is_unique[parents[state]]):
            is_unique[state] = 1
            order[kept] = state
            kept += 1
    return kept
