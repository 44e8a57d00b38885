"""`distances` and `solutions` on dense stores give what the Python engine does."""

import pickle
from itertools import islice

import pytest

import fewest
from fewest import AnyOf
from fewest.search import distances
from fewest.search.native import engine, expander, ranking_policy
from fewest.search.native.best_first import all_costs, pacing

SIDE = 40
STEPS = (0, 1), (1, 0), (0, -1), (-1, 0)
CORNER = SIDE - 1, SIDE - 1, 1
CELLS = "cost for each rank"


@pytest.fixture(autouse=True)
def dense_early(monkeypatch):
    monkeypatch.setattr(all_costs, "MIN_STATES", 200)
    monkeypatch.setattr(engine, "MAX_NUMBERED_STATES", 0)
    monkeypatch.setattr(ranking_policy, "MIN_RANKED", 100)
    monkeypatch.setattr(pacing.Pacer, "fuel", 300)
    monkeypatch.setattr(pacing.Pacer, "note_call", lambda *_: None)


def on_a_map(costs, surprise=None):
    """A map full of ties. At a few places, CPython must step in, and may find one more move."""

    def moves(state):
        row, column, heading = state
        yield (row, column, (heading + 1) % 4), costs[1]
        yield (row, column, (heading - 1) % 4), costs[1]
        down, right = STEPS[heading]
        if 0 <= row + down < SIDE and 0 <= column + right < SIDE:
            cost = costs[(row * row + 3 * column) % 7 % 3]
            yield (row + down, column + right, heading), cost or int(heading > 1)
        if row == 30 and column % 4 == 1 and column**30 and surprise is not None:
            yield surprise

    return moves


def compare(call, *arguments, **options):
    """A native result and the Python engine's, once they prove the same at 1 and 2 threads."""
    python = call(*arguments, engine="python", **options)
    for threads in (1, 2):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(pacing.Pacer, "threads", threads)
            native = call(*arguments, engine="native", threads=threads, **options)
        (assert_same_costs if call is fewest.distances else assert_same_paths)(native, python)
    return native, python


def assert_same_costs(found, expected):
    items = list(found.items())
    assert dict(items) == dict(expected)
    assert len(found) == len(items) == len(expected)
    assert items == list(zip(found, found.values(), strict=True))
    strangers = [(SIDE, 0, 0), (-1, 0, 0), CORNER, (20, 20, 0), "text", (0.0, 1, 2)]
    assert all(found.get(it) == expected.get(it) for it in [*strangers, *list(expected)[::37]])


@pytest.mark.parametrize("costs", [(0, 1, 2), (70, 140, 30_000)], ids=str)
def test_distances(costs):
    moves = on_a_map(costs, ((3, 30, 0), 1))
    for start, options in [
        ((0, 0, 0), {}),
        (AnyOf((5, 0, 0), (0, 5, 2)), {"max_cost": 15 * costs[1] + 0.5}),
    ]:
        native, python = compare(fewest.distances, start, moves, weighted=True, **options)
        assert native.stats.store == CELLS
        assert native.stats.states == python.stats.states


LATE_MOVES = {
    "fraction": ((38, 38, 0), 0.5),
    "huge cost": ((38, 38, 0), 2**40),
    "wide state": ((1000, 0, 0), 1),
}


@pytest.mark.parametrize("name", LATE_MOVES)
def test_a_move_that_is_met_late(name):
    moves = on_a_map((1, 2, 3), LATE_MOVES[name])
    compare(fewest.distances, (0, 0, 0), moves, weighted=True)
    compare(fewest.solutions, (0, 0, 0), moves, CORNER, weighted=True)


def test_a_limit_leaves_the_final_costs_and_they_pickle(monkeypatch):
    monkeypatch.setattr(distances, "_MIN_PICKLED_PACKED", 0)
    moves = on_a_map((70, 140, 300))
    with pytest.raises(fewest.LimitReached) as caught:
        fewest.distances((0, 0, 0), moves, weighted=True, engine="native", max_states=3000)
    partial, bound = caught.value.partial, caught.value.lower_bound
    expected = fewest.distances((0, 0, 0), moves, weighted=True, engine="python", max_cost=bound)
    assert partial.stats.store == CELLS
    assert 2000 < len(partial) < 3000
    assert_same_costs(partial, expected)
    assert_same_costs(pickle.loads(pickle.dumps(partial)), expected)

    def inside(state):
        return [(child, cost) for child, cost in moves(state) if partial.get(child, 1) % 20 == 0]

    native, _ = compare(fewest.distances, (0, 0, 0), inside, weighted=True)
    assert (len(native) > 1, native.stats.fallbacks) == (True, 0)


def test_a_sparse_table_is_not_kept(monkeypatch):
    monkeypatch.setattr(all_costs, "_MAX_RANKS_A_STATE", 1)
    options = {"weighted": True, "max_cost": 30}
    native, _ = compare(fewest.distances, (0, 0, 0), on_a_map((1, 2, 3)), **options)
    assert native.stats.store == CELLS
    assert isinstance(native._table, distances._NumberedCosts)


def test_states_of_two_words():
    def moves(stack):
        for size in range(2, 8):
            yield stack[:size][::-1] + stack[size:], size // 2

    start = (3, 0, 6, 1, 4, 2, 5, 2**62, 2**61)
    native, _ = compare(fewest.distances, start, moves, weighted=True)
    assert native.stats.store == CELLS
    native, _ = compare(fewest.solutions, start, moves, (*range(7), *start[7:]), weighted=True)
    assert native.stats.store == CELLS


def assert_same_paths(native, python):
    assert (native.cost, native.count, native.states) == (python.cost, python.count, python.states)
    assert list(islice(native, 10)) == list(islice(python, 10))


def is_far(state):
    return state[0] + state[1] > 70 or (state[0] == 37 and state[1] ** 30 == 33**30)


@pytest.mark.parametrize("costs", [(0, 1, 2), (5, 5, 5)], ids=str)
def test_weighted_solutions(costs):
    moves = on_a_map(costs, ((30, 30, 0), 8))
    for start, goal in [
        ((0, 0, 0), CORNER),
        (AnyOf((5, 0, 0), (0, 5, 2), (0, 5, 0)), AnyOf(CORNER, (39, 39, 0), (39, 39, 2))),
        ((0, 0, 0), is_far),
        ((0, 0, 0), (39.0, 39, True)),
    ]:
        native, python = compare(fewest.solutions, start, moves, goal, weighted=True)
        assert native.stats.store == CELLS
        assert native.stats.states == python.stats.states


def test_a_free_cycle_on_a_cheapest_path():
    errors = []
    for name in ("native", "python"):
        with pytest.raises(fewest.InvalidRules, match="infinitely many") as caught:
            fewest.solutions((0, 0, 0), on_a_map((1, 0, 2)), CORNER, weighted=True, engine=name)
        errors.append(caught.value.states)
    assert errors[0] == errors[1]


@pytest.mark.parametrize("ways", [3, 1023])
def test_counts_of_many_digits(ways):
    def moves(x):
        for _ in range(ways):
            yield x + 1

    found = fewest.solutions(AnyOf(0, 1000), moves, AnyOf(90, 1090, 1091), engine="native")
    assert found.count == 2 * ways**90


def in_a_maze(state):
    r, c, broken = state
    for nr, nc in ((r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1), (r + 1, c)):
        if 0 <= nr < SIDE and 0 <= nc < SIDE and (r != 30 or c % 4 or c**30 >= 0):
            is_wall = (nr * nr + 3 * nc * nc + nr * nc) % 7 < 2
            if broken + is_wall < 4:
                yield nr, nc, broken + is_wall
    if r == c == 38 and c**30:
        yield 10**9, 0, 0


def test_solutions_by_layers(monkeypatch):
    monkeypatch.setattr(expander, "MIN_VECTORIZED_STATES", 500)
    monkeypatch.setattr(expander, "is_quicker", lambda *_: True)
    for start, goal, has_few in [
        (AnyOf((0, 0, 0), (39, 39, 0), (38, 39, 0)), is_far, False),
        ((0, 0, 0), (SIDE - 1, SIDE - 1, 3), False),
        ((0, 0, 0), (10**9, 0, 0), False),
        (AnyOf((5, 0, 0), (0, 5, 2), (0, 0, 3)), AnyOf((39, 10, 1), (10, 39, 1), (9, 39, 0)), True),
        ((0, 0, 0), lambda state: state[0] == 39 and state[1] ** 30 > 5**30, True),
    ]:
        native, python = compare(fewest.solutions, start, in_a_maze, goal)
        assert not has_few or len(native._states) < python.stats.states // 2


@pytest.mark.parametrize("weighted", [False, True])
def test_solutions_that_are_not_found(weighted):
    moves = on_a_map((1, 2, 3)) if weighted else in_a_maze
    options = {"weighted": weighted, "engine": "native"}
    with pytest.raises(fewest.NoSolution):
        fewest.solutions((0, 0, 0), moves, (SIDE, 0, 0), **options)
    with pytest.raises(fewest.LimitReached) as caught:
        fewest.solutions((0, 0, 0), moves, CORNER, max_cost=30, **options)
    assert (caught.value.limit, caught.value.lower_bound) == ("max_cost", 31)
