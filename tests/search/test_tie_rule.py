"""Native best-first search gives the very path, and the very numbering, of the Python engine.

The spaces are pseudo-random graphs full of ties. A state carries its graph's seed, so that one
compilation serves many graphs.
"""

import math
from itertools import combinations, islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewest
from fewest import AnyOf, Move
from fewest.search.native import ranking_policy
from fewest.search.native.best_first import pacing, registry
from fewest.stores.recycling import Recycler

SIZE = 6007
STEPS = (1, 77, 1301, SIZE - 1, SIZE - 77, SIZE - 1301)
SOME = settings(max_examples=settings.default.max_examples // 10)

seeds, places = st.integers(0, 7), st.integers(0, SIZE - 1)
paces = st.tuples(st.sampled_from([1, 3, 2]), st.sampled_from([8192, 700, 5]))


def mixed(seed, x):
    return (x * x * 31 + x * (seed + 5)) % 1009


def make_moves(costs, is_troubled):
    """Symmetric moves. Troubled ones need CPython at some states, and outgrow their layout."""

    def moves(state):
        seed, x, mark = state
        if is_troubled and x % 97 == 13 and (x + 2) ** 30 == 0:
            return
        for name, step in enumerate(STEPS):
            y = (x + step) % SIZE
            edge = mixed(seed, x) + mixed(seed, y)
            if edge % 5:
                far = y * 10**15 if is_troubled and y % 1500 == 1499 else 0
                yield Move((seed, y, far + 0 * mark), name, costs[edge % len(costs)])

    return moves


def state_at(seed, x, is_troubled):
    return seed, x, x * 10**15 if is_troubled and x % 1500 == 1499 else 0


def outcome(call, *arguments, **options):
    try:
        path = call(*arguments, **options)
    except fewest.NoSolution as error:
        return error.stats.states
    return path.cost, path.states, path.moves, path.stats.states


def set_pace(monkeypatch, pace):
    """Fix the threads and the fuel, which the clock would otherwise choose."""
    monkeypatch.setattr(pacing.Pacer, "threads", pace[0])
    monkeypatch.setattr(pacing.Pacer, "fuel", pace[1])
    monkeypatch.setattr(pacing.Pacer, "note_call", lambda *_: None)


def compare(monkeypatch, costs, is_troubled, ask):
    """Check that `ask(start, moves, goal, **options)` gives the same in both engines."""
    moves = make_moves(costs, is_troubled)

    @SOME
    @given(seeds, st.lists(places, min_size=1, max_size=2), places, paces)
    def check(seed, starts, goal, pace):
        set_pace(monkeypatch, pace)
        start = AnyOf(*(state_at(seed, x, is_troubled) for x in starts))
        arguments = start, moves, state_at(seed, goal, is_troubled)
        native, python = (
            ask(*arguments, weighted=len(costs) > 1, engine=engine)
            for engine in ("native", "python")
        )
        assert native == python

    check()


UNIT, SMALL, FLOAT, LARGE = (1,), (0, 1, 1, 2, 3, 2), (0.1, 0.2, 0.3, 0.0), (70, 140, 100_030)
KINDS = pytest.mark.parametrize(
    ("costs", "is_troubled"),
    [(UNIT, False), (UNIT, True), (SMALL, False), (LARGE, True), (FLOAT, False)],
    ids=["unit", "unit-troubled", "small", "large-troubled", "float"],
)


def is_rare(state):
    return state[1] % 1801 == 900


@KINDS
def test_from_one_end(costs, is_troubled, monkeypatch):
    def ask(start, moves, goal, **options):
        goals = goal, is_rare, AnyOf(goal, (goal[0], 5, 0), (goal[0], 4000, 0))
        return [outcome(fewest.solve, start, moves, each, **options) for each in goals]

    compare(monkeypatch, costs, is_troubled, ask)


@KINDS
def test_from_both_ends(costs, is_troubled, monkeypatch):
    def ask(*arguments, **options):
        return outcome(fewest.solve, *arguments, reversible=True, **options)

    compare(monkeypatch, costs, is_troubled, ask)


@KINDS
def test_with_an_inconsistent_heuristic(costs, is_troubled, monkeypatch):
    least = min(cost for cost in costs if cost)

    def heuristic(state):
        if is_troubled and state[1] % 89 == 7 and (state[1] + 2) ** 30 == 0:
            return math.inf
        return least * (state[1] % 7)

    # Estimates that are too high make the path hang on every detail of the order.
    monkeypatch.setattr(
        fewest.search.assumptions.AssumptionChecker, "_check_estimate", lambda *_: 0
    )

    def ask(start, moves, goal, **options):
        return [
            outcome(fewest.solve, start, moves, each, heuristic=heuristic, **options)[1:]
            for each in (is_rare, AnyOf(goal, (goal[0], 5, 0), *start.states[1:]))
        ]

    compare(monkeypatch, costs, is_troubled, ask)


@pytest.mark.parametrize("costs", [UNIT, SMALL], ids=["unit", "small"])
def test_with_a_key(costs, monkeypatch):
    inner = make_moves(costs, False)

    def moves(state):
        for move in inner((state[0], state[1], 0)):
            yield Move((state[0], move.state[1], (state[2] + move.name) % 4), move.name, move.cost)

    def key(state):
        return state[1] if state[1] % 101 else (state[1] + 1) ** 20 % (state[1] + 1) + state[1]

    def ask(start, _, goal, **options):
        return [
            outcome(fewest.solve, start, moves, goal, key=key, **extra, **options)
            for extra in ({}, {"reversible": True}, {"heuristic": lambda state: 0})
        ]

    compare(monkeypatch, costs, False, ask)


@pytest.mark.parametrize(("costs", "is_troubled"), [(UNIT, False), (LARGE, True)])
def test_numbering(costs, is_troubled, monkeypatch):
    def ask(start, moves, goal, **options):
        graph = fewest.graph(start, moves, **options)
        hardest = [(path.states, path.moves) for path in islice(graph.hardest(is_rare), 5)]
        found = fewest.solutions(start, moves, is_rare, **options)
        listed = [(path.states, path.moves) for path in islice(found, 5)]
        return list(graph), hardest, found.count, listed

    monkeypatch.setitem(globals(), "SOME", settings(SOME, max_examples=2))
    compare(monkeypatch, costs, is_troubled, ask)


def flips(stack):
    for size in range(2, len(stack) + 1):
        yield stack[:size][::-1] + stack[size:], size
    if stack == (7, 6, 5, 4, 0, 1, 2, 3):
        yield (7, 7, 0, 1, 2, 3, 4, 5), 12  # no permutation, so the ranking must give way


@pytest.mark.parametrize("threads", [1, 2])
def test_a_ranking_that_fails_midway(threads, monkeypatch):
    monkeypatch.setattr(ranking_policy, "MIN_RANKED", 500)
    monkeypatch.setattr(registry, "_registries", Recycler())  # ranking is tried as a registry grows
    set_pace(monkeypatch, (threads, 8192))
    start, options = tuple(range(8)), {"weighted": True, "max_cost": 28}
    near = fewest.distances(start, flips, weighted=True, max_cost=23, engine="native")
    assert near.stats.store == "ranked table"
    native, python = (
        fewest.distances(start, flips, engine=engine, **options) for engine in ("native", "python")
    )
    assert (7, 7, 0, 1, 2, 3, 4, 5) in native
    assert (7, 7, 0, 1, 2, 3, 4, 5) not in near
    assert list(native.items()) == list(python.items())


def test_a_fractional_cost_that_only_cpython_meets():
    def moves(x):
        for step in (1, 2, 90):
            yield (x + step) % 3000, 1 + x % 70
        if x == 1500 and x**30:
            yield 2999, x**30 % 7 / 16 + 0.5

    native, python = (
        fewest.distances(0, moves, weighted=True, engine=engine) for engine in ("native", "python")
    )
    assert list(native.items()) == list(python.items())


def test_moves_that_loop_over_a_set():
    def moves(tokens):
        for token in tokens:
            for other in ((token * 5 + 3) % 41, (token + 8) % 41):
                if other not in tokens:
                    yield Move(tokens - {token} | {other}, token)

    start = frozenset({40, 8, 16})
    for goal in (frozenset({1, 2, 3}), start, lambda tokens: sum(tokens) == 100):
        native, python = (
            fewest.solve(start, moves, goal, engine=engine) for engine in ("native", "python")
        )
        assert (native.states, native.moves) == (python.states, python.moves)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_state_limit_cuts_both_engines_at_the_same_state(weighted):
    arguments = (3, 0, 0), make_moves(SMALL if weighted else UNIT, False), (3, 3000, 0)
    needed = fewest.solve(*arguments, weighted=weighted, engine="python").stats.states

    def is_enough(limit, engine):
        try:
            return bool(
                fewest.solve(*arguments, weighted=weighted, max_states=limit, engine=engine)
            )
        except fewest.LimitReached:
            return False

    limits = range(needed - 8, needed + 1)
    answers = [is_enough(limit, "python") for limit in limits]
    assert set(answers) == {False, True}
    assert [is_enough(limit, "native") for limit in limits] == answers


def test_both_engines_count_the_same_nodes():
    arguments = (3, 0, 0), make_moves(SMALL, True), (3, 3000, 0)
    native, python = (
        fewest.solve(*arguments, weighted=True, engine=engine).stats
        for engine in ("native", "python")
    )
    assert (native.expanded, native.generated) == (python.expanded, python.generated)
    assert native.generated > 4 * native.expanded > 0


@pytest.mark.parametrize("call", [fewest.solve, fewest.graph])
def test_a_widening_does_not_make_the_first_path_differ_from_the_next(call):
    def moves(state):
        x, y = state
        if x < 500:
            for z in {y * 7 + 40 + x % 2, y + 3, y + 8, y + 17}:
                yield (x + 1, z % 50 + (x >= 495) * 2**40), 1

    def path():
        how, goal = {"weighted": True, "engine": "native"}, lambda state: state[0] == 500
        if call is fewest.graph:
            return list(call((0, 0), moves, **how))
        return call((0, 0), moves, goal, **how).states

    assert path() == path()


@pytest.mark.parametrize("weighted", [False, True])
def test_a_loop_over_a_set_that_only_a_wider_layout_reaches(weighted):
    def moves(state):
        x, y = state
        if y is None:
            yield Move((x + 1, None if x < 9000 else 0))
        elif x < 9010:
            for z in {y % 2 + 40, 3, 8, 17, 1}:
                yield Move((x + 1, z))

    def path(engine):
        how = {"weighted": weighted, "engine": engine}
        return fewest.solve((0, None), moves, lambda state: state[0] == 9010, **how).states

    if weighted:
        assert path("auto") == path("auto") == path("python")
    else:
        assert path("native") == path("python")


def test_results_that_do_not_fit_hide_no_order_of_a_set():
    def moves(state):
        step, pieces, pair = state
        if step < 5000:
            yield step + 1, pieces, pair
        elif step == 5000:
            for a, b in combinations(pieces, 2):
                yield step + 1, pieces, (a, b)

    found = fewest.distances((0, frozenset([16, 8]), None), moves, engine="native")
    assert [pair for _, _, pair in found if pair] == [(16, 8)]


def test_a_goal_before_an_error_in_a_loop_over_a_set():
    def moves(state):
        step, pieces, _ = state
        for piece in pieces if step == 2500 else (9,):
            yield step + 1, pieces, 1 // (piece - 8)

    start = 0, frozenset([16, 8]), 0
    assert fewest.solve(start, moves, lambda it: it[0] == 2501, engine="native").cost == 2501
