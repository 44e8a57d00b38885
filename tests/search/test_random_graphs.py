"""Every call, in both engines, against networkx and brute force on random directed graphs.

The graphs have parallel edges, self-loops, zero and float costs, and several starts and goals.
Float costs are multiples of a quarter, so that sums are exact in any order.
"""

import math
from collections import Counter
from typing import NamedTuple

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewest
from fewest import AnyOf, Move
from fewest.search.explicit import runner, shortest_paths

MOST_NODES = 9


class Case(NamedTuple):
    size: int
    edges: list  # of (source, target, cost); an edge's index is its name
    starts: list
    goals: list
    weighted: bool

    def rules(self, backward=False):
        table = [[] for _ in range(self.size)]
        for name, (source, target, cost) in enumerate(self.edges):
            table[target if backward else source].append(
                (source if backward else target, name, cost)
            )

        def moves(node):
            for target, name, cost in table[node]:
                yield Move(target, name, cost)

        return moves

    def goal(self, as_predicate):
        flags = [node in self.goals for node in range(self.size)]
        return (lambda node: flags[node]) if as_predicate else AnyOf(*self.goals)

    def network(self):
        network = nx.MultiDiGraph()
        network.add_nodes_from(range(self.size))
        network.add_weighted_edges_from(self.edges)
        return network

    def from_starts(self):
        return nx.multi_source_dijkstra_path_length(self.network(), set(self.starts))

    def to_goals(self):
        return nx.multi_source_dijkstra_path_length(self.network().reverse(), set(self.goals))

    def best(self):
        return min((c for n, c in self.from_starts().items() if n in self.goals), default=None)

    def mirrored(self):
        return self._replace(edges=self.edges + [(b, a, cost) for a, b, cost in self.edges])

    def cheapest_walks(self):
        """Each cheapest solution as (start, names), or None if there is no end to them."""
        remaining, best, walks = self.to_goals(), self.best(), []
        pending = [
            (start, (start,), (), 0) for start in self.starts if remaining.get(start) == best
        ]
        while pending:
            start, nodes, names, spent = pending.pop()
            if nodes[-1] in self.goals and spent == best:
                walks.append((start, names))
            for name, (source, target, cost) in enumerate(self.edges):
                if source == nodes[-1] and spent + cost + remaining.get(target, math.inf) == best:
                    if target in nodes:
                        return None
                    pending.append((start, (*nodes, target), (*names, name), spent + cost))
        return walks

    def check(self, path, cost):
        assert path.cost == cost
        assert path.states[0] in self.starts
        assert path.states[-1] in self.goals
        used = [self.edges[name] for name in path.moves]
        assert [edge[:2] for edge in used] == list(zip(path.states, path.states[1:], strict=False))
        assert sum(edge[2] for edge in used) == cost


@st.composite
def cases(draw, weights=("unit", "whole", "float")):
    size = draw(st.integers(1, MOST_NODES))
    nodes = st.integers(0, size - 1)
    weight = draw(st.sampled_from(weights))
    costs = {"unit": [1], "whole": [1, 0, 2, 3, 7], "float": [1.0, 0.0, 0.25, 0.5, 2.75]}[weight]
    edge = st.tuples(nodes, nodes, st.sampled_from(costs))
    edges = draw(st.lists(edge, min_size=size, max_size=3 * size))
    ends = st.lists(nodes, min_size=1, max_size=3, unique=True)
    return Case(size, edges, draw(ends), draw(ends), weight != "unit")


@pytest.fixture(autouse=True)
def short_calls(monkeypatch):
    """Make the loops over a graph pause and resume, and map its columns, as for a large one."""
    monkeypatch.setattr(runner, "STRIDE", 2)
    monkeypatch.setattr(runner, "_MIN_MAPPED", 6)
    monkeypatch.setattr(shortest_paths, "_FUEL", {False: 2, True: 2})


@pytest.fixture
def for_all(engine):
    """Run a check on drawn values: fewer natively, where each may have to be compiled."""

    def run(check, *strategies):
        share = 2 if engine == "python" else 0.12
        examples = settings(max_examples=int(settings.default.max_examples * share))
        examples(given(st.tuples(*strategies))(lambda values: check(*values)))()

    return run


def check_solve(case, engine, goal, max_cost=None, **extra):
    best = case.best()

    def solve():
        options = {"weighted": case.weighted, "engine": engine, "max_cost": max_cost, **extra}
        return fewest.solve(AnyOf(*case.starts), case.rules(), goal, **options)

    if best is not None and (max_cost is None or best <= max_cost):
        path = solve()
        case.check(path, best)
        assert path.stats.engine == engine
        return
    with pytest.raises((fewest.NoSolution, fewest.LimitReached)) as caught:
        solve()
    if caught.type is fewest.NoSolution:
        assert best is None
    else:
        assert max_cost < caught.value.lower_bound <= (math.inf if best is None else best)
    if not extra and best is None:
        is_cut_off = max_cost is not None and max(case.from_starts().values()) > max_cost
        assert (caught.type is fewest.LimitReached) == is_cut_off


limits = st.sampled_from([None, None, 0, 1, 1.5, 2, 4])


def test_solve(engine, for_all):
    def check(case, as_predicate, max_cost):
        check_solve(case, engine, case.goal(as_predicate), max_cost)

    for_all(check, cases(), st.booleans(), limits)


def test_solve_with_back(engine, for_all):
    def check(case, max_cost):
        check_solve(case, engine, case.goal(False), max_cost, back=case.rules(backward=True))

    for_all(check, cases(), limits)


def test_solve_reversible(engine, for_all):
    def check(case, as_predicate, max_cost):
        check_solve(case.mirrored(), engine, case.goal(as_predicate), max_cost, reversible=True)

    for_all(check, cases(), st.booleans(), limits)


def test_solve_with_an_inconsistent_heuristic(engine, for_all):
    def check(case, as_predicate, shares, max_cost):
        remaining = case.to_goals()
        estimates = [remaining.get(node, 20) * shares[node] for node in range(case.size)]
        goal = case.goal(as_predicate)
        check_solve(case, engine, goal, max_cost, heuristic=lambda node: estimates[node])

    shares = st.lists(st.sampled_from([1.0, 0.0, 0.5]), min_size=MOST_NODES, max_size=MOST_NODES)
    for_all(check, cases(), st.booleans(), shares, limits)


def test_key_counts_classes_and_keeps_moves_real(engine, for_all):
    def check(case, reversible):
        case = case.mirrored() if reversible else case
        inner = case.rules()

        def moves(state):
            for move in inner(state[0]):
                yield Move((move.state, (state[1] + move.name) % 3), move.name, move.cost)

        starts = AnyOf(*[(start, 0) for start in case.starts])
        options = {"key": lambda state: state[0], "reversible": reversible, "engine": engine}
        if not case.weighted:
            depths = Counter(case.from_starts().values())
            assert dict(enumerate(fewest.explore(starts, moves, **options).layers)) == depths
        goals = AnyOf(*[(goal, 2) for goal in case.goals])
        if case.best() is None:
            with pytest.raises(fewest.NoSolution):
                fewest.solve(starts, moves, goals, weighted=case.weighted, **options)
            return
        path = fewest.solve(starts, moves, goals, weighted=case.weighted, **options)
        assert path.states[-1][1] == sum(path.moves) % 3
        path.states = tuple(node for node, _ in path.states)
        case.check(path, case.best())

    for_all(check, cases(), st.booleans())


def test_solutions(engine, for_all):
    def check(case, as_predicate):
        def ask():
            arguments = AnyOf(*case.starts), case.rules(), case.goal(as_predicate)
            return fewest.solutions(*arguments, weighted=case.weighted, engine=engine)

        if case.best() is None:
            with pytest.raises(fewest.NoSolution):
                ask()
        elif (walks := case.cheapest_walks()) is None:
            with pytest.raises(fewest.InvalidRules, match="infinitely many"):
                ask()
        else:
            found = ask()
            paths = list(found)
            assert (found.cost, found.count, found.stats.engine) == (
                case.best(),
                len(walks),
                engine,
            )
            assert sorted((path.states[0], path.moves) for path in paths) == sorted(walks)
            assert found.states == {state for path in paths for state in path.states}
            for path in paths:
                case.check(path, found.cost)

    for_all(check, cases(), st.booleans())


def test_distances(engine, for_all):
    def check(case, max_cost):
        options = {"weighted": case.weighted, "max_cost": max_cost, "engine": engine}
        found = fewest.distances(AnyOf(*case.starts), case.rules(), **options)
        within = {n: c for n, c in case.from_starts().items() if max_cost is None or c <= max_cost}
        assert dict(found.items()) == within
        assert [found.get(n) for n in range(-1, 12)] == [within.get(n) for n in range(-1, 12)]
        assert (len(found), found.stats.engine) == (len(within), engine)

    for_all(check, cases(), limits)


def test_explore(engine, for_all):
    def check(case, max_cost):
        census = fewest.explore(AnyOf(*case.starts), case.rules(), max_cost=max_cost, engine=engine)
        depths = case.from_starts()
        within = {n: d for n, d in depths.items() if max_cost is None or d <= max_cost}
        assert dict(enumerate(census.layers)) == Counter(within.values())
        assert sorted(census.farthest) == sorted(n for n in within if within[n] == census.depth)
        assert census.complete == (within == depths)

    for_all(check, cases(["unit"]), limits)


def test_graph(engine, for_all):
    def check(case):
        graph = fewest.graph(
            AnyOf(*case.starts), case.rules(), weighted=case.weighted, engine=engine
        )
        nodes = sorted(case.from_starts())
        assert [node for node in range(-1, 12) if node in graph] == sorted(graph) == nodes
        expected = case.network().subgraph(nodes).edges(data="weight")
        assert sorted(graph.to_networkx().edges(data="weight")) == sorted(expected)

        pairs = [(a, b) for a in nodes for b in nodes]
        for (a, b), path in zip(pairs, graph.solve_many(pairs), strict=True):
            query = case._replace(starts=[a], goals=[b])
            if query.best() is None:
                assert path is None
            else:
                query.check(path, query.best())

        case = case._replace(goals=[goal for goal in case.goals if goal in graph])
        if not case.goals:
            return
        case.check(graph.solve(AnyOf(*case.starts), case.goal(True)), case.best())
        remaining = {node: cost for node, cost in case.to_goals().items() if node in graph}
        for unique in (False, True):
            paths = list(graph.hardest(case.goal(unique), unique=unique))
            alone = {node: case._replace(starts=[node]) for node in remaining}
            wanted = [n for n in alone if not unique or len(alone[n].cheapest_walks() or ()) == 1]
            assert sorted(path.states[0] for path in paths) == sorted(wanted)
            assert [path.cost for path in paths] == sorted(map(remaining.get, wanted), reverse=True)
            for path in paths:
                alone[path.states[0]].check(path, remaining[path.states[0]])

    for_all(check, cases())
