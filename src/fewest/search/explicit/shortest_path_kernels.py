"""Searches over numbered states, from both ends or from a goal. They run compiled or in CPython."""

from fewest.runtime.lowlevel import Bytes, Floats, HalfWords, Struct, Words, prefetch
from fewest.search.explicit.csr import CSR, edge_cost
from fewest.search.explicit.ties import is_tie

NOWHERE = 0xFFFF_FFFF
FUEL, IS_MIDWAY, INCUMBENT = range(3)
"""The places in `Queries.status`."""

_AHEAD, _HEAP_TOP = 4, 7


class Side(Struct):
    """A search from one end. It cleans up after the last one, so a query costs what it reaches."""

    csr: CSR
    parents: HalfWords
    """`NOWHERE` for a state not reached, and itself for a seed."""
    reached: HalfWords
    sizes: Words
    """How many states are reached; how many are expanded or, with weights, in the heap; and where
    the layer that is being expanded ends."""
    costs: Floats
    heap_costs: Floats
    heap_states: HalfWords


class Queries(Struct):
    """Query i runs between the seeds up to `bounds[2 * i + 1]` and those up to the next bound."""

    seeds: HalfWords
    bounds: Words
    paths: HalfWords
    """For each query answered, the number of states on its route, and then those states."""
    status: Words
    """How many more states this call may expand, and what resumes a query that it leaves midway."""


def seed_search(side: Side, seeds: HalfWords, first: int, last: int, *, weighted: bool) -> int:
    """Forget the last search and begin one from some distinct seeds."""
    parents, reached = side.parents, side.reached
    for index in range(side.sizes[0]):
        parents[reached[index]] = NOWHERE
    side.sizes[0] = last - first
    side.sizes[1] = last - first if weighted else 0
    side.sizes[2] = 0
    for index in range(last - first):
        seed = seeds[first + index]
        reached[index] = seed
        parents[seed] = seed
        if weighted:
            side.costs[seed] = 0
            side.heap_costs[index] = 0
            side.heap_states[index] = seed
    return 0


def _expand_layer(side: Side, other: Side, status: Words) -> None:
    """Go on with a layer while fuel lasts, stopping at a state that the other side holds."""
    starts, ends, neighbours = side.csr.starts, side.csr.ends, side.csr.neighbours
    parents, reached, theirs = side.parents, side.reached, other.parents
    size, first = side.sizes[0], side.sizes[1]
    last = min(side.sizes[2], first + status[FUEL])
    status[FUEL] -= last - first
    for index in range(first, last):
        state = reached[index]
        for edge in range(starts[state], ends[state]):
            child = neighbours[edge]
            if parents[child] == NOWHERE:
                parents[child] = state
                reached[size] = child
                size += 1
                if theirs[child] != NOWHERE:
                    side.sizes[0], status[INCUMBENT] = size, child
                    return
    side.sizes[0], side.sizes[1] = size, last


def _meet_by_layers(forward: Side, backward: Side, status: Words) -> bool:
    """Whether the search is over. With unit costs and whole layers, the first meeting is best."""
    while status[INCUMBENT] == NOWHERE:
        if status[FUEL] <= 0:
            return False
        if forward.sizes[1] == forward.sizes[2] and backward.sizes[1] == backward.sizes[2]:
            near_layer, far_layer = (
                forward.sizes[0] - forward.sizes[1],
                backward.sizes[0] - backward.sizes[1],
            )
            if near_layer == 0 or far_layer == 0:
                break
            if near_layer <= far_layer:
                forward.sizes[2] = forward.sizes[0]
            else:
                backward.sizes[2] = backward.sizes[0]
        if forward.sizes[1] < forward.sizes[2]:
            _expand_layer(forward, backward, status)
        else:
            _expand_layer(backward, forward, status)
    return True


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
        under += costs[under + 1] < costs[under]  # past the end lies `cost`, which stops the loop
        if costs[under] >= cost:
            break
        costs[place], states[place] = costs[under], states[under]
        place, under = under, 2 * under + 1
    costs[place], states[place] = cost, states[size]
    return top


def _settle(side: Side) -> int:
    """Expand the cheapest state in the heap and return it, or `NOWHERE` if its entry was stale."""
    csr, parents, costs = side.csr, side.parents, side.costs
    spent = side.heap_costs[0]
    state = _pop(side)
    if spent > costs[state]:
        return NOWHERE
    for edge in range(csr.starts[state], csr.ends[state]):
        child, cost = csr.neighbours[edge], spent + edge_cost(csr, edge)
        if parents[child] == NOWHERE:
            side.reached[side.sizes[0]] = child
            side.sizes[0] += 1
        elif cost >= costs[child]:
            continue
        parents[child], costs[child] = state, cost
        _push(side, child, cost)
    return state


def _settle_and_meet(side: Side, other: Side, incumbent: int) -> int:
    """Expand one state; return the cheapest state known to both sides."""
    state, csr = _settle(side), side.csr
    if state != NOWHERE:
        for edge in range(csr.starts[state], csr.ends[state]):
            child = csr.neighbours[edge]
            if other.parents[child] != NOWHERE and (
                incumbent == NOWHERE
                or side.costs[child] + other.costs[child]
                < side.costs[incumbent] + other.costs[incumbent]
            ):
                incumbent = child
    return incumbent


def _meet_by_costs(forward: Side, backward: Side, status: Words) -> bool:
    """Whether the search is over. It goes on until no meeting could be cheaper than the best."""
    while forward.sizes[1] and backward.sizes[1]:
        incumbent = status[INCUMBENT]
        if incumbent != NOWHERE and (
            forward.costs[incumbent] + backward.costs[incumbent]
            <= forward.heap_costs[0] + backward.heap_costs[0]
        ):
            break
        if status[FUEL] <= 0:
            return False
        status[FUEL] -= 1
        if forward.sizes[0] <= backward.sizes[0]:
            status[INCUMBENT] = _settle_and_meet(forward, backward, incumbent)
        else:
            status[INCUMBENT] = _settle_and_meet(backward, forward, incumbent)
    return True


def _write_path(forward: Side, backward: Side, incumbent: int, paths: HalfWords, place: int) -> int:
    """Write the route through a meeting at `place`; return where it ends."""
    end, state = place + 1, incumbent
    while forward.parents[state] != state:
        end, state = end + 1, forward.parents[state]
    state = incumbent
    for index in range(end - place):
        paths[end - index] = state
        state = forward.parents[state]
    state = incumbent
    while backward.parents[state] != state:
        end, state = end + 1, backward.parents[state]
        paths[end] = state
    paths[place] = end - place
    return end + 1


def solve_many(
    forward: Side,
    backward: Side,
    queries: Queries,
    first: int,
    count: int,
    room: int,
    *,
    weighted: bool,
) -> int:
    """Answer queries from `first` while room and fuel last; return the first one left."""
    query, place, bounds, status = first, 0, queries.bounds, queries.status
    while query < count and place < room and status[FUEL] > 0:
        if not status[IS_MIDWAY]:
            seed_search(
                forward, queries.seeds, bounds[2 * query], bounds[2 * query + 1], weighted=weighted
            )
            seed_search(
                backward,
                queries.seeds,
                bounds[2 * query + 1],
                bounds[2 * query + 2],
                weighted=weighted,
            )
            status[INCUMBENT] = NOWHERE
            for index in range(forward.sizes[0]):
                if backward.parents[forward.reached[index]] != NOWHERE:
                    status[INCUMBENT] = forward.reached[index]
                    break
        is_over = (
            _meet_by_costs(forward, backward, status)
            if weighted
            else _meet_by_layers(forward, backward, status)
        )
        status[IS_MIDWAY] = 0 if is_over else 1
        if not is_over:
            break
        if status[INCUMBENT] == NOWHERE:
            queries.paths[place] = 0
            place += 1
        else:
            place = _write_path(forward, backward, status[INCUMBENT], queries.paths, place)
        query += 1
    return query


def _prefetch_queue(side: Side, queue: HalfWords, depths: HalfWords) -> None:
    """Start loading what later states will read: more of it, the nearer their turn."""
    csr, soon = side.csr, queue[_AHEAD]
    prefetch(csr.starts + queue[4 * _AHEAD])
    prefetch(depths + queue[4 * _AHEAD])
    prefetch(csr.neighbours + csr.starts[queue[2 * _AHEAD]])
    for edge in range(csr.starts[soon], csr.ends[soon]):
        prefetch(side.parents + csr.neighbours[edge])


def _prefetch_heap(side: Side) -> None:
    csr, states = side.csr, side.heap_states
    for place in range(3, _HEAP_TOP):
        prefetch(csr.starts + states[place])
        prefetch(side.costs + states[place])
    for place in range(1, 3):
        prefetch(csr.neighbours + csr.starts[states[place]])
        prefetch(csr.short_costs + csr.starts[states[place]])


def settle_all(
    done: int,
    last: int,
    size: int,
    side: Side,
    order: HalfWords,
    depths: HalfWords,
    *,
    weighted: bool,
    prefetches: bool,
) -> int:
    """List in `order` the states that reach the seeds, nearest first; return how many are known."""
    csr, parents = side.csr, side.parents
    while done < last and done < side.sizes[0]:
        if weighted:
            if prefetches and side.sizes[1] > _HEAP_TOP:
                _prefetch_heap(side)
            state = _settle(side)
        else:
            if prefetches and done + 4 * _AHEAD < side.sizes[0]:
                _prefetch_queue(side, side.reached + done, depths)
            state = side.reached[done]
            for edge in range(csr.starts[state], csr.ends[state]):
                child = csr.neighbours[edge]
                if parents[child] == NOWHERE:
                    side.reached[side.sizes[0]] = child
                    side.sizes[0] += 1
                    parents[child], depths[child] = state, depths[state] + 1
        if state != NOWHERE:
            order[done] = state
            done += 1
    return side.sizes[0]


def mark_unique(
    first: int,
    last: int,
    size: int,
    side: Side,
    order: HalfWords,
    depths: HalfWords,
    forward: CSR,
    is_unique: Bytes,
    least_cost: float,
    max_terms: float,
    *,
    weighted: bool,
) -> int:
    """Mark those of the settled states that have exactly one cheapest route."""
    parents = side.parents
    for index in range(first, min(last, size)):
        state = order[index]
        is_goal = parents[state] == state
        choices = 1 if is_goal else 0
        for edge in range(forward.starts[state], forward.ends[state]):
            child = forward.neighbours[edge]
            if parents[child] != NOWHERE and (
                is_tie(
                    side.costs[child] + edge_cost(forward, edge),
                    side.costs[state],
                    least_cost,
                    max_terms,
                )
                if weighted
                else depths[child] + 1 == depths[state]
            ):
                choices += 1
        if choices == 1 and (is_goal or is_unique[parents[state]]):
            is_unique[state] = 1
    return size
