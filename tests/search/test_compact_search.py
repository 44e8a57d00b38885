"""A best-first search with a cell for each rank gives the Python engine's path and counts."""

import math

import pytest

import fewest
from fewest import AnyOf
from fewest.search.native import ranking_policy
from fewest.search.native.best_first import pacing, search
from fewest.search.native.delta_stepping import search as delta_stepping

SIDE = 60
STEPS = (0, 1), (1, 0), (0, -1), (-1, 0)
COMPACT = "cost for each rank"


@pytest.fixture(autouse=True)
def ranked_early(monkeypatch):
    monkeypatch.setattr(ranking_policy, "MIN_RANKED", 100)
    monkeypatch.setattr(delta_stepping, "MIN_STEP", math.inf)
    monkeypatch.setattr(search, "_HOT_STATES", 5000)
    monkeypatch.setattr(pacing.Pacer, "fuel", 300)
    monkeypatch.setattr(pacing.Pacer, "note_call", lambda *_: None)


def make_moves(costs, surprise=None):
    """A map full of ties. At a few places, CPython must step in, and may find one more move."""

    def moves(state):
        row, column, heading = state
        yield (row, column, (heading + 1) % 4), costs[1]
        yield (row, column, (heading - 1) % 4), costs[1]
        down, right = STEPS[heading]
        if 0 <= row + down < SIDE and 0 <= column + right < SIDE:
            yield (row + down, column + right, heading), costs[(row * row + 3 * column) % 7 % 3]
        if row == 40 and column % 16 == 9 and column**30 and surprise is not None:
            yield surprise

    return moves


def outcome(*arguments, **options):
    try:
        path = fewest.solve(*arguments, **{"weighted": True} | options)
    except (fewest.NoSolution, fewest.LimitReached) as error:
        stats, found = error.stats, (type(error), getattr(error, "lower_bound", None))
    else:
        stats, found = path.stats, (path.cost, path.states)
    return stats.store, (found, stats.states, stats.expanded, stats.generated)


def is_far(state):
    return state[0] + state[1] > 110


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("costs", [(1, 2, 3), (0, 1, 2), (70, 140, 3000)], ids=str)
def test_the_same_path_and_counts(costs, threads, monkeypatch):
    monkeypatch.setattr(pacing.Pacer, "threads", threads)
    moves, corner = make_moves(costs), (SIDE - 1, SIDE - 1, 1)
    for start, goal, options in [
        ((0, 0, 0), corner, {}),
        (AnyOf((5, 0, 0), (0, 5, 2)), AnyOf(corner, (50, 3, 2), (3, 50, 0)), {}),
        ((0, 0, 0), is_far, {}),
        ((0, 0, 0), (SIDE, 0, 0), {}),
        ((0, 0, 0), corner, {"max_cost": 20 * costs[1]}),
    ]:
        store, native = outcome(start, moves, goal, engine="native", **options)
        assert store == COMPACT
        assert native == outcome(start, moves, goal, engine="python", **options)[1]


@pytest.mark.parametrize("threads", [1, 2])
def test_states_of_two_words(threads, monkeypatch):
    monkeypatch.setattr(pacing.Pacer, "threads", threads)

    def moves(stack):
        for size in range(2, 9):
            yield stack[:size][::-1] + stack[size:], size

    start = (3, 0, 6, 1, 7, 4, 2, 5, 2**62, 2**61)
    goal = (*range(8), *start[8:])
    store, native = outcome(start, moves, goal, engine="native")
    assert store == COMPACT
    assert native == outcome(start, moves, goal, engine="python")[1]


@pytest.mark.parametrize(
    "surprise",
    [((58, 58, 0), 2), ((58, 58, 0), 0.5), ((58, 58, 0), 2**40), ((10**9, 0, 0), 1)],
    ids=["shortcut", "fraction", "huge cost", "wide state"],
)
def test_a_move_that_is_met_late(surprise):
    arguments = (0, 0, 0), make_moves((1, 2, 3), surprise), (SIDE - 1, SIDE - 1, 1)
    assert outcome(*arguments, engine="native")[1] == outcome(*arguments, engine="python")[1]


def distance_left(state):
    return 2 * SIDE - 2 - state[0] - state[1]


def erratic(state):
    """Too low in places, so that closed states open again. CPython must step in at a few."""
    row, column, _ = state
    if row == 30 and column % 8 == 3 and column**30:
        return 0
    return distance_left(state) * ((row * 7 + column * column) % 5 > 0)


def with_a_lake(state):
    return math.inf if 20 < state[0] < 40 and 20 < state[1] < 40 else distance_left(state) / 3


def is_corner(state):
    return state[0] == state[1] == SIDE - 1


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("heuristic", [distance_left, erratic, with_a_lake])
def test_a_star_gives_the_same_path(heuristic, threads, monkeypatch):
    monkeypatch.setattr(pacing.Pacer, "threads", threads)
    moves, corner = make_moves((1, 2, 3), ((30, 30, 0), 1)), (SIDE - 1, SIDE - 1, 1)
    for start, goal, options in [
        ((0, 0, 0), corner, {}),
        (AnyOf((5, 0, 0), (0, 5, 2)), is_corner, {}),
        ((0, 0, 0), (SIDE - 1, SIDE - 1, 4), {}),
        ((0, 0, 0), corner, {"max_cost": 150}),
        ((0, 0, 0), corner, {"within": 1.25}),
    ]:
        (store, native), (_, python) = (
            outcome(start, moves, goal, heuristic=heuristic, engine=engine, **options)
            for engine in ("native", "python")
        )
        assert store == COMPACT
        assert native[:2] == python[:2]


def in_a_maze(state):
    r, c = state
    for nr, nc in ((r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)):
        if 0 <= nr < 2 * SIDE and 0 <= nc < 2 * SIDE and (nr % 10 != 5 or nc == nr * nr % 97):
            yield nr, nc


def test_a_star_with_unit_costs():
    arguments, options = ((0, 0), in_a_maze, (SIDE - 1, SIDE - 1)), {"weighted": False}
    store, native = outcome(*arguments, heuristic=distance_left, engine="native", **options)
    assert store == COMPACT
    assert native == outcome(*arguments, heuristic=distance_left, engine="python", **options)[1]


def test_a_false_dead_end_is_found_among_the_cells():
    def forgetful(state):
        return math.inf if state[0] == SIDE - 2 else 0

    with pytest.raises(fewest.InvalidRules, match="gives inf"):
        outcome((0, 0, 0), make_moves((1, 2, 3)), lambda s: s[0] == SIDE - 1, heuristic=forgetful,
                engine="native")  # fmt: skip


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("least", [0, 1])
def test_both_ends_give_the_same_path_and_counts(least, threads, monkeypatch):
    monkeypatch.setattr(pacing.Pacer, "threads", threads)

    def moves(state):
        r, c = state
        for nr, nc in ((r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)):
            if 0 <= nr < 3 * SIDE and 0 <= nc < 3 * SIDE and (r != 40 or c % 9 or c**30 >= 0):
                yield (nr, nc), least + ((r + nr) ** 2 + 3 * (c + nc)) % 7 % 4

    for start, goal, options in [
        ((0, 0), (170, 170), {}),
        (AnyOf((0, 0), (9, 3)), AnyOf((100, 170), (170, 100)), {}),
        ((0, 0), (170, 170), {"max_cost": 100}),
    ]:
        (store, native), (_, python) = (
            outcome(start, moves, goal, reversible=True, engine=engine, **options)
            for engine in ("native", "python")
        )
        assert store == COMPACT
        assert native == python
