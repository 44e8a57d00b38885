"""All that is derived from random rules, held to the truth about every one of their states.

FEWEST_FUZZ=5000 tries that many sets of rules, and FEWEST_FUZZ_SEED gives the first seed.
"""

import math
import os
import random
from itertools import pairwise

import pytest
from random_rules import costs_to_goal, first_cheapest_path, random_case, successor_graph

import fewest
from fewest.heuristics import bounds, conversion, pattern_database
from fewest.heuristics.any_path import any_path
from fewest.heuristics.bounds import Bound
from fewest.heuristics.derivation import Rules, derive
from fewest.heuristics.errors import NotDerivable
from fewest.heuristics.patterns import PatternChooser
from fewest.heuristics.puzzle import NOWHERE
from fewest.heuristics.symmetry import symmetries
from fewest.search.native.workers import WorkerPool

FIRST_SEED = int(os.environ.get("FEWEST_FUZZ_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("FEWEST_FUZZ", 60)))


def derived(case):
    goal = case.goal
    goals = () if callable(goal) else getattr(goal, "states", (goal,))
    rules = Rules(case.moves, goals, goal if callable(goal) else None, case.weighted)
    try:
        return derive(rules, [case.start], 200_000)
    except NotDerivable:
        return None


def bounds_of(puzzle, rng):
    """Every kind of bound, with tables too small to be exact."""
    chooser, images = PatternChooser(puzzle), symmetries(puzzle)
    for charges in (None, *chooser.charges):
        sums, tables = chooser.choose(rng.choice([8, 40, 200]), images, charges), {}
        for abstraction in {lookup.abstraction for lookups in sums for lookup in lookups}:
            table = pattern_database.build(abstraction, WorkerPool(1), lambda: None)
            exact = pattern_database.build_in_python(abstraction, lambda: None)
            pairs = list(zip(table.entries(), exact.entries(), strict=True))
            floor = max((entry for entry, _ in pairs if entry < 255), default=0)
            assert all(entry == true or floor - 1 <= entry < true for entry, true in pairs)
            tables[abstraction.key] = table
        yield Bound(puzzle, sums, tables, 0)


def test_operators_bounds_and_reachability_are_true_of_every_state():
    lifted = positive = refuted = 0
    for seed in SEEDS:
        case = random_case(seed)
        if (derivation := derived(case)) is None:
            continue
        lifted += 1
        pieces, puzzle = derivation.pieces, derivation.puzzle
        graph = successor_graph(case.start, case.moves)
        costs, located = costs_to_goal(graph, case.goal), {s: pieces.locate(s) for s in graph}
        for state, points in located.items():
            children = zip(
                (points.translate(move) for move in puzzle.moves), puzzle.costs, strict=True
            )
            steps = [
                (pieces.user_state(child), cost) for child, cost in children if NOWHERE not in child
            ]
            assert steps == graph[state], seed
            assert puzzle.is_goal(points) == (costs.get(state) == 0), seed
        assert len(graph) <= puzzle.size, seed
        for state in list(graph)[:: len(graph) // 4 + 1]:
            verdict = derivation.orbit.connects([located[state]], lambda: None)
            assert verdict in (None, state in costs), seed
            refuted += verdict is False
        for bound in bounds_of(puzzle, random.Random(seed)) if puzzle.goals else ():
            estimate = conversion.estimator(pieces, bound)
            for state, points in located.items():
                assert estimate(state) <= bound.estimate(points) <= costs.get(state, math.inf), seed
            positive += estimate(case.start) > 0
    assert lifted > 0.8 * len(SEEDS) and positive > len(SEEDS) / 2 and refuted > len(SEEDS) / 10


@pytest.mark.parametrize("engine", ["python", "auto"])
def test_ida_star_gives_the_first_cheapest_path(engine, monkeypatch):
    monkeypatch.setattr(bounds, "FIRST_LIMIT", 40)  # too small to be exact
    for seed in SEEDS[: len(SEEDS) // (3 if engine == "python" else 1)]:
        monkeypatch.setattr(bounds, "_ADDITIVE_MARGIN", 1e-9 if seed % 2 else 1.1)
        case = random_case(seed)
        graph = successor_graph(case.start, case.moves)
        costs = costs_to_goal(graph, case.goal)
        options = {"derive": True, "depth_first": True, "engine": engine, "weighted": case.weighted}
        if case.start not in costs:
            with pytest.raises(fewest.NoSolution):
                fewest.solve(*case[:3], **options, max_seconds=20)
            continue
        path = fewest.solve(*case[:3], **options)
        assert path.states == first_cheapest_path(graph, costs, case.start), seed
        assert path.lower_bound == path.cost == costs[case.start], seed
        loose = fewest.solve(*case[:3], **options, within=1.5)
        assert loose.lower_bound <= path.cost <= loose.cost <= 1.5 * loose.lower_bound, seed


def test_best_first_searches_with_what_is_derived_give_the_least_cost():
    algorithms = set()
    for seed in SEEDS[: len(SEEDS) // 2]:
        case = random_case(seed)
        least = costs_to_goal(successor_graph(case.start, case.moves), case.goal).get(case.start)
        options = {
            "derive": True,
            "depth_first": False,
            "engine": "python",
            "weighted": case.weighted,
        }
        try:
            path = fewest.solve(*case[:3], **options)
        except fewest.NoSolution:
            assert least is None, seed
        else:
            assert path.cost == least, seed
            algorithms.add(path.stats.algorithm)
    assert {"A*", "bidirectional breadth-first"} <= algorithms


def test_a_path_by_stages_is_legal_and_ends_at_a_goal(monkeypatch):
    monkeypatch.setattr("fewest.heuristics.any_path._SIFTS_A_ROUND", 100)
    found = 0
    for seed in SEEDS[: len(SEEDS) // 2]:
        case = random_case(seed)
        derivation = derived(case)
        starts = derivation and derivation.locate([case.start])
        if starts and derivation.orbit.connects(starts, lambda: None):
            points = any_path(derivation.orbit, starts[0], lambda: None)
            states = list(map(derivation.pieces.user_state, points))
            graph = successor_graph(case.start, case.moves)
            assert states[0] == case.start and costs_to_goal(graph, case.goal)[states[-1]] == 0, (
                seed
            )
            assert all(b in dict(graph[a]) for a, b in pairwise(states)), seed
            found += 1
    assert found > len(SEEDS) / 10
