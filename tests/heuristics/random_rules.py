"""Small random rules that are permutation puzzles, or nearly, and the truth about them."""

import heapq
import random
from typing import NamedTuple

from fewest import AnyOf, Move


class Case(NamedTuple):
    start: tuple
    moves: object
    goal: object
    weighted: bool


def tables(rng, size, values):
    """Permutations, some with twists, guards, overwrites or a copy, and often one way only."""
    turns = []
    is_plain, weighted = rng.random() < 0.5, rng.random() < 0.4
    for _ in range(rng.randint(1, 4)):
        sources, cycle = list(range(size)), rng.sample(range(size), rng.randint(2, min(size, 4)))
        for at, source in zip(cycle, cycle[1:] + cycle[:1], strict=True):
            sources[at] = source
        maps, guard = [list(range(values))] * size, (0, frozenset(range(values)))
        if values <= 3 and rng.random() < 0.5:
            maps[rng.choice(cycle)] = rng.sample(range(values), values)
        if not is_plain and rng.random() < 0.4:
            guard = rng.randrange(size), frozenset(rng.sample(range(values), values - 1))
        if not is_plain and rng.random() < 0.1:
            maps[rng.randrange(size)] = [rng.randrange(values) for _ in range(values)]
        if not is_plain and rng.random() < 0.05:
            sources[cycle[0]] = sources[cycle[1]]
        cost = rng.choice([1, 2, 3, 7, 40]) if weighted else 1
        turns.append((sources, maps, guard, cost))
        if rng.random() < 0.5 and len(set(sources)) == size:
            turns.append((list(map(sources.index, range(size))), maps, guard, cost))

    def moves(state):
        for number, (sources, maps, (at, allowed), cost) in enumerate(turns):
            if state[at] in allowed:
                yield Move(
                    tuple(f[state[i]] for i, f in zip(sources, maps, strict=True)), number, cost
                )

    return moves, weighted


def slides(rng, size, values):
    """A blank on a graph, perhaps with one-way edges, a shortcut, a comparison or heavy tiles."""
    edges = [[] for _ in range(size)]
    pairs = [(at, (at + 1) % size) for at in range(size)]
    for a, b in pairs + [rng.sample(range(size), 2) for _ in range(rng.randint(0, 2))]:
        edges[a].append(b)
        if rng.random() < 0.9:
            edges[b].append(a)
    quirk, (a, b) = (
        rng.choice(["", "", "", "shortcut", "compare", "heavy"]),
        rng.sample(range(size), 2),
    )

    def moves(board, blank=None):
        blank = board.index(0) if blank is None else blank
        for cell in edges[blank]:
            tiles = list(board)
            tiles[blank], tiles[cell] = tiles[cell], 0
            if quirk != "compare" or blank != a or board[b] <= board[cell]:
                yield Move(
                    tuple(tiles), f"tile {board[cell]}", 1 + board[cell] * (quirk == "heavy")
                )
        if quirk == "shortcut" and blank == a and board[b] == 1:
            yield Move(board[::-1], "shortcut")

    return moves, quirk == "heavy"


def with_pointer(slide, rng):
    """The same moves on states that store where a blank is, and perhaps where it is not."""
    stray = rng.choice([None, None, None, 0, 1])

    def moves(state):
        board, blank = state
        for move in slide(board, blank):
            after = move.state
            yield Move((after, after.index(0) if 0 in after else 0), move.name, move.cost)
        if blank == stray:
            yield Move((board, 2), "stray")

    return moves


def random_case(seed):
    rng = random.Random(seed)
    size = rng.randint(4, 6)
    values = rng.choice([2, 3, size, size])
    family = rng.choice([tables, slides])
    start = [at % values for at in range(size)]
    if family is slides:
        start = [0, *(1 + at % (values - 1) for at in range(size - 1))]
        start[1] *= rng.random() > 0.15
    moves, weighted = family(rng, size, values)
    has_pointer = family is slides and rng.random() < 0.4
    moves = with_pointer(moves, rng) if has_pointer else moves

    def shuffled():
        items = tuple(rng.sample(start, size))
        return (items, items.index(0)) if has_pointer else items

    def begins_alike(state):
        return (state[0] if has_pointer else state)[:length] == wanted[:length]

    reachable = list(successor_graph(shuffled(), moves))
    goals = [rng.choice(reachable) if rng.random() < 0.6 else shuffled() for _ in "ab"]
    wanted, length = goals[0][0] if has_pointer else goals[0], rng.randint(1, size)
    goal = rng.choice([goals[0]] * 4 + [AnyOf(*goals), begins_alike])
    return Case(reachable[0], moves, goal, weighted)


def successor_graph(start, moves):
    graph, pending = {}, [start]
    for state in pending:
        if state not in graph:
            graph[state] = [(move.state, move.cost) for move in moves(state)]
            pending += [child for child, _ in graph[state]]
    return graph


def costs_to_goal(graph, goal):
    is_goal = goal if callable(goal) else getattr(goal, "states", [goal]).__contains__
    sources = {state: [] for state in graph}
    for state, steps in graph.items():
        for child, cost in steps:
            sources[child].append((state, cost))
    costs, queue = {}, sorted((0, state) for state in graph if is_goal(state))
    while queue:
        cost, state = heapq.heappop(queue)
        if state not in costs:
            costs[state] = cost
            for source, price in sources[state]:
                heapq.heappush(queue, (cost + price, source))
    return costs


def first_cheapest_path(graph, costs, start):
    path = [start]
    while left := costs[path[-1]]:
        path.append(next(c for c, cost in graph[path[-1]] if costs.get(c) == left - cost))
    return tuple(path)
