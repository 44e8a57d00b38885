"""Faults of the first release outside the compiler proper, each with its right value."""

import enum
import itertools
import math
import sys

import numpy as np
import psutil
import pytest

import fewest
from fewest.compiler.errors import UnsuitableLayout
from fewest.search import branch_and_bound, bulk_evaluation, history
from fewest.search.native import engine as native
from fewest.search.native import ranking_policy


@pytest.mark.parametrize("engine", ["auto", "native"])
def test_cpython_never_expands_a_state_that_is_far_beyond_the_search(engine, monkeypatch):
    def moves(x):
        for y in (x + 1, x - 1, 2 * x, 3 * x):
            if y > 10**12:
                sys.exit("too far")
            yield y

    def note(frame, event, _):
        if event == "call" and frame.f_code is moves.__code__:
            expanded.add(frame.f_locals["x"])

    monkeypatch.setattr(history, "FIRST_ATTEMPT_SECONDS", 0)
    monkeypatch.setattr(native, "MAX_NUMBERED_STATES", 0)
    monkeypatch.setattr(ranking_policy, "MIN_RANKED", 100)
    expanded = set()
    sys.setprofile(note)
    try:
        path = fewest.solve(4, moves, 9991, engine=engine)
    finally:
        sys.setprofile(None)
    assert (path.cost, path.stats.engine) == (12, "native")
    assert expanded <= fewest.distances(4, moves, engine="python", max_cost=12).keys()


@pytest.mark.parametrize("narrow", [np.uint8, np.int8, np.float16])
def test_numpy_costs_and_estimates_do_not_wrap(narrow):
    def moves(x):
        return [(x + 1, narrow(99))] if x < 1000 else []

    options = {"weighted": True, "max_seconds": 60}
    costs = [
        fewest.solve(0, moves, 1000, **options).cost,
        fewest.solve(0, moves, 1000, heuristic=lambda x: narrow(99 * (x < 1000)), **options).cost,
        fewest.solutions(0, moves, 1000, **options).cost,
        fewest.best(0, moves, lambda x: x, **options).cost,
        fewest.distances(0, moves, **options)[1000],
        fewest.graph(0, moves, **options).distances_to(1000)[0],
    ]
    assert costs == [99_000] * 6
    assert set(map(type, costs)) <= {int, float}


@pytest.mark.parametrize("goal", [(2, 5), (9, 20)])
def test_routes_with_the_same_float_costs_in_another_order_tie(goal, engine):
    def moves(cell):
        for down, right in itertools.product((-1, 0, 1), repeat=2):
            r, c = cell[0] + down, cell[1] + right
            if (down or right) and 0 <= r < 21 and 0 <= c < 21:
                yield (r, c), math.sqrt(2) if down and right else 1

    found = fewest.solutions((0, 0), moves, goal, weighted=True, engine=engine)
    assert found.count == math.comb(goal[1], goal[0])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports the size of data")
def test_address_space_does_not_pile_up():
    def search(gap):
        switches = [frozenset({i, (i + gap) % 8}) for i in range(8)]
        fewest.explore(frozenset(), lambda lit: [lit ^ it for it in switches], engine="native")
        return psutil.Process().memory_info().data

    sizes = [search(1 + call % 2) for call in range(40)]
    assert sizes[-1] - sizes[9] < 200 << 20


def test_scores_with_an_order_of_their_own(engine, monkeypatch):
    class Place(enum.IntEnum):
        FIRST, SECOND = 1, 2

        def __lt__(self, other):
            return self.value > other.value

        def __gt__(self, other):
            return self.value < other.value

    monkeypatch.setattr(bulk_evaluation, "MIN_COMPILED_STATES", 0)
    places = Place.SECOND, Place.FIRST
    path = fewest.best(0, lambda x: [min(x + 1, 9)], lambda x: places[x == 5], engine=engine)
    assert path.cost == 5


def test_best_begins_again_with_all_its_moves(monkeypatch):
    rounds, start = itertools.count(), native.NativeEngine.best_first

    def fail_in_the_second_round(*arguments):
        search = start(*arguments)
        if next(rounds) == 1:
            raise UnsuitableLayout("a layout from an earlier call")
        return search

    monkeypatch.setattr(native.NativeEngine, "best_first", fail_in_the_second_round)
    monkeypatch.setattr(branch_and_bound, "FIRST_ROUND_STATES", 10)
    monkeypatch.setattr(branch_and_bound, "_BEAM_DEPTH", 0)
    how = {"bound": lambda x: 1, "engine": "native"}
    assert fewest.best(0, lambda x: [min(x + 1, 50)], lambda x: x == 5, **how).cost == 5


@pytest.mark.parametrize("options", [{}, {"key": abs}, {"reversible": True}])
def test_no_path_is_kept_from_the_look_past_max_cost(options, engine):
    with pytest.raises(fewest.LimitReached) as caught:
        fewest.solve(0, lambda x: [x + 1, x - 1], 7, max_cost=6, engine=engine, **options)
    assert (caught.value.lower_bound, caught.value.partial) == (7, None)


def test_a_graph_does_not_ask_rules_that_have_changed_for_its_states():
    end = [30]

    def moves(pair):
        return [frozenset(x + 1 for x in pair)] if max(pair) < end[0] else []

    space = fewest.graph(frozenset({0, 1}), moves, engine="native")
    end[0] = 10
    with pytest.raises(fewest.InvalidRules, match="changed since the search"):
        space.distances_to(lambda pair: id(pair) and 20 in pair)


def test_costs_that_pass_a_double_only_when_routes_are_joined(engine):
    large, how = 2**52 + 2**50, {"weighted": True, "engine": engine}
    ring = [{1: 0, 2: 0}, {0: 0, 3: 1}, {0: 0, 3: 0}, {1: 1, 2: 0}]

    def moves(x):
        return [(y, large + extra) for y, extra in ring[x].items()]

    assert fewest.solve(0, moves, 3, reversible=True, **how).cost == 2 * large
    space = fewest.graph(fewest.AnyOf(0, 1, 2), lambda x: [((x + 1) % 3, large + x)], **how)
    assert space.distances_to(2)[0] == 2 * large + 1


def test_a_narrow_max_cost_is_taken_as_a_python_number(engine):
    how = {"weighted": True, "max_cost": np.float32(0.7), "engine": engine}
    assert len(fewest.distances(0, lambda x: [(x + 1, 0.1)], **how)) == 7
