"""Delta-stepping gives the Python engine's costs and its very path, on any number of shards."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewest
from fewest import AnyOf
from fewest.search.native import ranking_policy
from fewest.search.native.best_first import all_costs, pacing
from fewest.search.native.delta_stepping import one_path, search, shards
from fewest.search.native.delta_stepping.records import MAX_SENT

SIDE = 48
STEPS = (0, 1), (1, 0), (0, -1), (-1, 0)
START, CORNER = (0, 0, 0), (SIDE - 1, SIDE - 1, 1)
PALETTES = [(1, 2, 3), (0, 1), (0, 0, 1, 7), (1,), (1, 1, 1, 1000), (70, 140, 3000), range(500)]


@pytest.fixture(autouse=True, scope="module")
def stepping_early():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranking_policy, "MIN_RANKED", 100)
        patch.setattr(all_costs, "MIN_STATES", 200)
        patch.setattr(search, "MIN_STEP", 1e-9)
        patch.setattr(search, "_MAX_EXPANSIONS", 1000)
        patch.setattr(pacing.Pacer, "fuel", 300)
        patch.setattr(pacing.Pacer, "threads", 2)
        patch.setattr(pacing.Pacer, "note_call", lambda *_: None)
        yield


@pytest.fixture(scope="module")
def endings():
    """How many states each search had reached when its shards finished."""
    reached, run = [], shards.Shards.run

    def spy(self, *arguments):
        if (outcome := run(self, *arguments)) == shards.FINISHED:
            reached.append(self.total("reached"))
        return outcome

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards.Shards, "run", spy)
        yield reached


def on_a_map(palette, seed=0, surprise=None):
    choose = random.Random(seed).choices
    tolls = [choose(palette, k=SIDE) for _ in range(SIDE)]

    def moves(state):
        row, column, heading = state
        yield (row, column, (heading + 1) % 4), tolls[column][row % SIDE]
        yield (row, column, (heading - 1) % 4), tolls[column][row % SIDE]
        down, right = STEPS[heading]
        if 0 <= row + down < SIDE and 0 <= column + right < SIDE:
            yield (row + down, column + right, heading), tolls[row][column]
        if surprise is not None and row == 40 and column == 9 and column**30:
            yield surprise

    return moves


def outcome(*arguments, **options):
    try:
        path = fewest.solve(*arguments, weighted=True, **options)
    except fewest.NoSolution as error:
        return error.stats.states
    except fewest.LimitReached as error:
        return error.lower_bound, error.partial and error.partial.states
    return path.cost, path.states


def assert_as_in_python(*arguments, threads=2, **options):
    native = outcome(*arguments, engine="native", threads=threads, **options)
    assert native == outcome(*arguments, engine="python", **options)


def is_far(state):
    return state[0] + state[1] > 2 * SIDE - 12


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    palette=st.sampled_from(PALETTES),
    seed=st.integers(0, 99),
    threads=st.sampled_from([1, 2, 5]),
    start=st.sampled_from([START, AnyOf((5, 0, 0), (0, 5, 2), (5, 0, 0))]),
    goal=st.sampled_from([CORNER, is_far, AnyOf((40, 47, 2), (47, 40, 0)), (SIDE, 0, 0)]),
)
def test_the_same_path(endings, palette, seed, threads, start, goal):
    endings.clear()
    assert_as_in_python(start, on_a_map(palette, seed), goal, threads=threads)
    assert endings


@pytest.mark.parametrize("palette", [(1, 2, 3), (70, 140, 3000)], ids=str)
def test_a_cost_limit_about_the_goal(endings, palette):
    moves = on_a_map(palette)
    cost = fewest.solve(START, moves, CORNER, weighted=True, engine="python").cost
    for max_cost in cost // 2, cost // 2 + 0.5, cost - 1, cost:
        endings.clear()
        assert_as_in_python(START, moves, CORNER, max_cost=max_cost)
        assert endings


def test_the_states_reached_do_not_depend_on_the_threads():
    arguments, options = (
        (START, on_a_map(range(500)), is_far),
        {"weighted": True, "engine": "native"},
    )
    paths = [fewest.solve(*arguments, threads=threads, **options) for threads in (1, 2, 3, 8)]
    assert len({path.stats.states for path in paths}) == 1


@pytest.mark.parametrize(
    "surprise",
    [((46, 46, 0), 2), ((46, 46, 0), 0.5), ((46, 46, 0), 2**40), ((10**9, 0, 0), 1), (START, -1)],
    ids=["shortcut", "fraction", "huge cost", "wide state", "negative cost"],
)
def test_a_move_that_is_met_late(surprise):
    moves = on_a_map((1, 2, 3), surprise=surprise)
    if surprise[1] < 0:
        with pytest.raises(fewest.InvalidRules, match="cost"):
            outcome(START, moves, CORNER, engine="native")
    else:
        assert_as_in_python(START, moves, CORNER)


def test_costs_that_outgrow_a_cell():
    assert_as_in_python(START, on_a_map((2**23, 2**24, 2**25)), CORNER)


@pytest.mark.parametrize(("palette", "is_finished"), [((1,), False), (range(1, 500), True)])
def test_many_ties_are_left_to_the_search_in_order(endings, palette, is_finished, monkeypatch):
    monkeypatch.setattr(one_path, "FIRST_TRIAL", 5000)
    tolls = [random.Random(row).choices(palette, k=200) for row in range(200)]

    def moves(state):
        for down, right in STEPS:
            if 0 <= (row := state[0] + down) < 200 and 0 <= (column := state[1] + right) < 200:
                yield (row, column), tolls[row][column]

    endings.clear()
    assert_as_in_python((0, 0), moves, (199, 199))
    assert bool(endings) == is_finished


def test_moves_that_go_anywhere_have_no_backward_pass(endings):
    def moves(state):
        row, column = state
        yield ((row * row + column) % 150, (column + 1) % 150), 2
        yield ((row + 1) % 150, (3 * column + row) % 150), 3

    endings.clear()
    assert_as_in_python((0, 0), moves, lambda state: state == (77, 3))
    assert endings


@pytest.mark.parametrize("max_cost", [None, 60, 60.5])
@pytest.mark.parametrize("threads", [1, 3])
def test_distances(endings, threads, max_cost):
    endings.clear()
    options = {"weighted": True, "max_cost": max_cost, "threads": threads}
    native, python = (
        fewest.distances(START, on_a_map((0, 1, 3, 4)), engine=engine, **options)
        for engine in ("native", "python")
    )
    assert dict(native.items()) == dict(python.items())
    assert endings == [len(python)]


def test_a_bucket_that_takes_many_mailboxes(endings):
    def moves(state):
        row, column = state
        for step in range(1, 41):
            yield ((row + step * step) % 300, (column + 7 * step) % 300), 1 + step % 2

    found = fewest.distances((0, 0), moves, weighted=True, engine="native", threads=2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(all_costs, "MIN_STATES", 10**9)
        numbered = fewest.distances((0, 0), moves, weighted=True, engine="native")
    assert dict(found.items()) == dict(numbered.items())
    assert endings[-1] == len(found)
    assert 40 * len(found) > 4 * MAX_SENT * (max(found.values()) + 1)
