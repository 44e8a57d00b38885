"""Searches that a limit, an error, a goal or a widening cuts off in the middle of their work."""

import math
import random

import pytest

import fewest
from fewest import AnyOf
from fewest.search.memory_budget import MemoryBudget
from fewest.search.native import engine as native
from fewest.search.native.best_first.pacing import Pacer
from fewest.search.native.best_first.workspace import Workspace
from fewest.search.native.depth_first import traversal
from fewest.search.native.workers import WorkerPool


def test_the_best_path_so_far_outlives_a_failure_to_grow(monkeypatch):
    def moves(x):
        return [((3 * x + i) % 100_003, 1 + i % 5) for i in range(12)]

    def fail_once_the_parents_have_moved(workspace, states, opened):
        reserve(workspace, states, opened)
        if states > 30_000:
            raise workspace.account.limit_reached("max_memory")

    reserve = Workspace.reserve
    monkeypatch.setattr(Workspace, "reserve", fail_once_the_parents_have_moved)
    monkeypatch.setattr(Pacer, "note_call", lambda *_: None)
    with pytest.raises(fewest.LimitReached) as caught:
        fewest.best(1, moves, lambda x: x % 1000, weighted=True, max_memory="1G", engine="native")
    path = caught.value.partial
    costs = fewest.distances(1, moves, weighted=True, max_cost=path.cost, engine="python")
    assert path.cost == costs[path.states[-1]] > 0


def test_a_census_with_a_key_is_partial_from_its_first_allocation():
    with pytest.raises(fewest.LimitReached) as caught:
        fewest.explore(AnyOf(1, -1, 2), lambda x: [2 * x], key=abs, max_memory=1, engine="native")
    assert (caught.value.partial.layers, list(caught.value.partial.farthest)) == ((2,), [1, 2])


@pytest.mark.parametrize("culprit", ["goal", "key"])
def test_an_error_does_not_hide_a_goal_from_ida_star(culprit, engine):
    children = [[1, 2], [3], [4], [5], [6], [], []]
    options = {"depth_first": True, "engine": engine, "check_claims": False}
    if culprit == "goal":
        options["goal"] = lambda x: 10 // (x - 5) == 10
    else:
        options |= {"goal": 6, "key": lambda x: x + 0 * (1 // (x - 5))}
        options["heuristic"] = lambda x: 3 - (x + 1) // 2
    assert fewest.solve(0, lambda x: children[x], **options).states == (0, 2, 4, 6)


def test_a_widening_does_not_change_the_next_path_within_a_factor():
    costs = random.Random(2).choices(range(1, 30), k=1009)

    def moves(state):
        x, y, _ = state
        for a, b in (x - 1, y), (x, y - 1), (x + 1, y), (x, y + 1):
            if 0 <= a < 30 and 0 <= b < 30:
                yield (a, b, "far" if a + b > 40 else None), costs[(a * 31 + b * 7 + x) % 1009]

    def left(state):
        return 58 - state[0] - state[1]

    options = {"heuristic": left, "weighted": True, "within": 3, "depth_first": True}
    first, second = (
        fewest.solve((0, 0, None), moves, lambda it: not left(it), engine="native", **options)
        for _ in range(2)
    )
    assert (first.states, first.stats.generated) == (second.states, second.stats.generated)


@pytest.mark.parametrize("other", [0, "outgrows the layout"])
def test_the_order_of_a_set_in_the_layer_before_the_goal(other, monkeypatch):
    sets = [frozenset({16}), frozenset([16, 8])]

    def moves(state):
        depth, items = state
        if depth == 0:
            yield from ((1, each) for each in sets)
        elif depth == 1:
            yield 2 if next(it for it in items if it % 8 == 0) == 16 else other, frozenset({3})

    monkeypatch.setattr(native, "MAX_NUMBERED_STATES", 0)
    ends = (0, frozenset({3})), moves, (2, frozenset({3}))
    assert fewest.solutions(*ends, engine="native").count == 1 + (next(iter(sets[1])) == 16)


def test_ida_star_does_not_expand_a_start_that_its_estimate_rules_out(engine):
    def moves(x):
        return [x + 1 + 0 // (x - 10)]

    for far in (9, math.inf):
        options = {"depth_first": True, "engine": engine, "check_claims": False}
        options["heuristic"] = lambda x: far if x == 10 else 0  # noqa: B023
        assert fewest.solve(AnyOf(10, 0), moves, 3, **options).cost == 3


@pytest.mark.parametrize("seed", [4, 11, 12])
def test_no_answer_from_cpython_outlasts_its_iteration(seed, monkeypatch):
    rng = random.Random(seed)
    targets = [*rng.choices(range(600), k=1800), 599]
    costs = [*rng.choices(range(1, 30), k=1800), 29]

    def moves(x):
        overflow = (x << 62 * (x % 3 == 2)) % 1
        return [(targets[i], costs[i] + overflow) for i in (3 * x, 3 * x + 1, 3 * x + 2)]

    monkeypatch.setattr(traversal, "_MIN_PARALLEL_NODES", 50)
    monkeypatch.setattr(traversal, "_SPLIT_NODES_A_THREAD", 4)
    monkeypatch.setattr(WorkerPool, "run", lambda _, tasks: [task() for task in tasks])
    options = {"weighted": True, "depth_first": True, "derive": False, "threads": 3}
    native, python = (
        fewest.solve(0, moves, 599, engine=engine, **options) for engine in ("native", "python")
    )
    assert native == python


@pytest.mark.parametrize("max_cost", [5, 5.5])
def test_a_graph_that_is_cut_off_names_the_next_cost(max_cost, engine):
    with pytest.raises(fewest.LimitReached) as caught:
        fewest.graph(1, lambda x: [2 * x % 1009, 3 * x % 1009], max_cost=max_cost, engine=engine)
    assert caught.value.lower_bound == 6


def test_queries_do_not_use_up_the_memory_limit_of_a_graph(engine, monkeypatch):
    space = fewest.graph(0, lambda x: [(x + 1) % 100], engine=engine)
    monkeypatch.setattr(MemoryBudget, "can_reserve", lambda *_: False)
    assert space.solve(3, 2).cost == space.distances_to(2)[3] == next(space.hardest(2)).cost == 99
