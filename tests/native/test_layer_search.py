"""Native breadth-first search through every change of store, held to the Python engine."""

import _thread
import functools
import itertools
import math
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewest
from fewest.puzzles.rules import pocket_cube
from fewest.search.native import ranking_policy
from fewest.search.native.breadth_first import closed_list, search, sorting
from fewest.states.ranking import inference
from fewest.states.reuse import cache
from fewest.stores.bitmap import Bitmap

MANY_THREADS = 9


@pytest.fixture(params=["hash table", "bitmap"])
def store(request, monkeypatch):
    """Makes searches that could be ranked end in each store in turn, however small they are."""
    monkeypatch.setattr(ranking_policy, "MIN_RANKED", 500 if request.param == "bitmap" else 1 << 60)
    return request.param


@pytest.fixture
def ranks_early(monkeypatch):
    monkeypatch.setattr(ranking_policy, "MIN_RANKED", 500)


def explore(start, moves, **options):
    return fewest.explore(start, moves, engine="native", **options)


def solve(start, moves, goal, **options):
    return fewest.solve(start, moves, goal, engine="native", **options)


@functools.cache
def oracle(start, moves):
    return fewest.explore(start, moves, engine="python")


def assert_same_census(census, expected):
    assert census == expected
    assert set(census.farthest) == set(expected.farthest)
    assert len(census.farthest) == expected.layers[-1]


def sliding(width, height):
    def moves(board):
        blank = board.index(0)
        row, column = divmod(blank, width)
        for r, c in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if 0 <= r < height and 0 <= c < width:
                tiles = list(board)
                tiles[blank], tiles[r * width + c] = tiles[r * width + c], 0
                yield tuple(tiles)

    return (*range(1, width * height), 0), moves


def flips(stack):
    for k in range(2, len(stack) + 1):
        yield stack[:k][::-1] + stack[k:]


def one_way(stack):
    """Directed: no move can be undone in one step."""
    yield (*stack[1:], stack[0])
    yield (stack[1], stack[2], stack[0], *stack[3:])
    yield (stack[3], *stack[:3], *stack[4:])


STACK = tuple(range(8))
# OEIS A089473
LAYERS_3X3 = (
    *(1, 2, 4, 8, 16, 20, 39, 62, 116, 152, 286, 396, 748, 1024, 1893, 2512, 4485, 5638, 9529),
    *(10878, 16993, 17110, 23952, 20224, 24047, 15578, 14560, 6274, 3910, 760, 221, 2),
)
# OEIS A090036
LAYERS_2X5 = (
    *(1, 2, 3, 6, 11, 19, 30, 44, 68, 112, 176, 271, 411, 602, 851, 1232, 1783, 2530, 3567, 4996),
    *(6838, 9279, 12463, 16597, 21848, 28227, 35682, 44464, 54597, 65966, 78433, 91725, 104896),
    *(116966, 126335, 131998, 133107, 128720, 119332, 106335, 91545, 75742, 60119, 45840, 33422),
    *(23223, 15140, 9094, 5073, 2605, 1224, 528, 225, 75, 20, 2),
)


@pytest.mark.parametrize("reversible", [False, True])
@pytest.mark.parametrize(("width", "height", "layers"), [(3, 3, LAYERS_3X3), (5, 2, LAYERS_2X5)])
def test_published_sliding_layers(store, width, height, layers, reversible):
    census = explore(*sliding(width, height), reversible=reversible)
    assert (census.layers, census.complete) == (layers, True)
    assert (census.stats.store, census.stats.fallbacks) == (store, 0)


def test_more_threads_than_cores_give_the_same_census_and_path(store):
    start, moves = sliding(3, 3)
    goal = (8, 6, 7, 2, 5, 4, 3, 0, 1)
    census, path = explore(start, moves, threads=1), solve(start, moves, goal, threads=1)
    assert path.cost == 31
    for threads in (2, 3, *[MANY_THREADS] * 6):
        again = explore(start, moves, threads=threads)
        assert (again, tuple(again.farthest)) == (census, tuple(census.farthest))
        assert solve(start, moves, goal, threads=threads) == path


def test_a_search_starts_from_the_last_ones_ranking_while_that_holds(
    ranks_early, monkeypatch, tmp_path
):
    def moves(stack):
        yield from flips(stack)
        if stack == (0, 2, 4, 6, 1, 3, 5):  # which is more than five flips away
            yield 0, 0, 0, 1, 1, 1, 2

    def inferences(start, **options):
        calls.clear()
        expected = fewest.explore(start, moves, engine="python", **options)
        assert_same_census(explore(start, moves, **options), expected)
        return len(calls)

    calls, infer = [], inference.infer_ranking
    monkeypatch.setattr(inference, "infer_ranking", lambda *it: calls.append(it) or infer(*it))
    monkeypatch.setattr("fewest.search.native.random_walks.walk_from", lambda *_: [])
    monkeypatch.setattr(cache, "MAX_STORED_BYTES", 1 << 20)
    monkeypatch.setenv("FEWEST_CACHE_DIR", str(tmp_path))
    assert inferences(STACK[:7], max_cost=5) == 1
    assert inferences(STACK[6::-1], max_cost=5) == 0
    assert inferences(STACK[:7]) == 1  # it fails on the way, and is forgotten
    assert inferences(STACK[:7], max_cost=5) == 1
    assert inferences((0, 0, 1, 2, 3, 4, 5)) == 1  # it fails at once, and is replaced
    assert inferences((0, 0, 1, 2, 3, 4, 5)) == 0


def test_threads_that_share_one_bitmap_count_each_state_once(ranks_early, monkeypatch):
    monkeypatch.setattr(closed_list, "MAX_MARKED", 0)
    for threads in (1, *[MANY_THREADS] * 4):
        census = explore(*sliding(5, 2), threads=threads)
        assert (census.layers, census.stats.store) == (LAYERS_2X5, "bitmap")


def test_one_of_many_goals_is_chosen_alike_by_any_number_of_threads(store):
    def is_goal(stack):
        return stack[0] == 6 and stack[2] == 3 and stack[4] == 7 and stack[6] == 2 and stack[8] == 1

    start = tuple(range(9))
    goals = fewest.AnyOf(*filter(is_goal, itertools.permutations(start)))
    paths = {
        solve(start, flips, goal, threads=threads)
        for goal in (is_goal, goals)
        for threads in (1, 2, MANY_THREADS)
    }
    assert paths == {fewest.solve(start, flips, goals, engine="python")}


def test_a_path_is_recovered_from_directed_moves(store):
    expected = oracle(STACK, one_way)
    assert_same_census(explore(STACK, one_way), expected)
    assert solve(STACK, one_way, expected.farthest[0]).cost == expected.depth


def breaking(trigger, stranger):
    """Pancakes, with one more move from a deep state to something that is no permutation."""

    def moves(stack):
        if stack[0] < 8 and stack[1] < 8 and sum(stack) == 28:
            yield from flips(stack)
        elif stack[2] < 5:
            yield (*stack[:2], stack[2] + 1, *stack[3:])
        if stack == trigger:
            yield stranger

    return moves


@pytest.mark.parametrize("threads", [1, MANY_THREADS])
@pytest.mark.parametrize(
    ("stranger", "last_store"),
    [
        pytest.param((0, 0, 0, 0, 0, 0, 0, 0), "bitmap", id="ranking fails"),
        pytest.param((1 << 20, 0, 0, 0, 0, 0, 0, 0), "bitmap", id="layout fails"),
        pytest.param((1 << 70, 0, 0, 0, 0, 0, 0, 0), None, id="no word holds it"),
    ],
)
def test_a_guard_that_fails_late(ranks_early, stranger, last_store, threads):
    seventh = fewest.explore(STACK, flips, max_cost=7, engine="native")
    assert seventh.stats.store == "bitmap"
    moves = breaking(seventh.farthest[5000], stranger)
    expected = oracle(STACK, moves)
    census = explore(STACK, moves, threads=threads)
    assert_same_census(census, expected)
    assert last_store in (None, census.stats.store)
    goal = (*stranger[:2], 5, *stranger[3:])
    assert solve(STACK, moves, goal, threads=threads).cost == 13
    assert solve(STACK, moves, lambda stack: stack == goal, threads=threads).cost == 13


def test_a_failed_ranking_with_no_successor_returns_to_the_hash_table(ranks_early, monkeypatch):
    monkeypatch.setattr(ranking_policy, "SMALL_STORE", 10_000)
    moves = breaking(oracle(STACK, flips).farthest[0], (7, 7, 0, 7, 7, 7, 7, 7))
    census = explore(STACK, moves)
    assert_same_census(census, oracle(STACK, moves))
    assert census.stats.store == "hash table"


def sow(bowls):
    for place, seeds in enumerate(bowls):
        if seeds:
            after = list(bowls)
            after[place], after[place - 1] = seeds - 1, after[place - 1] + 1
            yield tuple(after)


def advance(places):
    for index, place in enumerate(places):
        if (place + 1) % 22 not in places:
            yield tuple(sorted((*places[:index], (place + 1) % 22, *places[index + 1 :])))


@pytest.mark.parametrize(
    ("start", "moves", "ranks"),
    [((2,) * 7, sow, math.comb(20, 6)), ((0, 1, 2, 3), advance, math.comb(22, 4))],
)
def test_a_sum_or_an_order_that_the_moves_keep_is_ranked(
    ranks_early, monkeypatch, start, moves, ranks
):
    sizes, free = [], Bitmap.free
    monkeypatch.setattr(
        Bitmap, "free", lambda bitmap: (sizes.append(bitmap.index.size), free(bitmap))
    )
    assert_same_census(explore(start, moves), oracle(start, moves))
    assert sizes[-1] == ranks


def test_the_first_ranking_of_a_mask_holds(monkeypatch):
    presses = [
        sum(1 << 5 * y + x for y in range(5) for x in range(5) if abs(y - r) + abs(x - c) <= 1)
        for r, c in itertools.product(range(5), repeat=2)
    ]
    monkeypatch.delattr(ranking_policy.RankingPolicy, "note_failure")
    census = explore(0, lambda lights: [lights ^ press for press in presses], max_cost=8)
    assert census.layers == (1, 25, 300, 2300, 12650, 53130, 176176, 467104, 982335)
    assert census.stats.store == "bitmap"


def test_the_pocket_cube_is_ranked_whatever_the_memory(ranks_early):
    for limit in ({}, {"max_memory": "3G"}):
        census = explore(pocket_cube.SOLVED, pocket_cube.moves, max_cost=7, **limit)
        # OEIS A079761
        assert census.layers == (1, 9, 54, 321, 1847, 9992, 50136, 227536)
        assert census.stats.store == "bitmap"


def test_states_of_several_words():
    def moves(state):
        a, b, c = state
        yield (a * 3 % 101 + (a >> 7 << 50) % (1 << 60), b, c)
        yield (a, b + (1 << 55) if b < 9 << 55 else 0, c)
        yield (a, b, (c + (1 << 58) + (1 << 53)) % (1 << 59))

    census = explore((1, 0, 0), moves, threads=MANY_THREADS)
    assert_same_census(census, oracle((1, 0, 0), moves))
    assert solve((1, 0, 0), moves, census.farthest[0]).cost == census.depth


def test_a_large_last_layer_comes_in_one_order(store, monkeypatch):
    at_once = tuple(explore(STACK, flips, max_cost=7, threads=1).farthest)
    monkeypatch.setattr(sorting, "FIRST_PASS", 50)
    assert tuple(explore(STACK, flips, max_cost=7, threads=MANY_THREADS).farthest) == at_once


def test_rules_that_are_mostly_handed_back_return_to_python():
    def moves(x):
        return [x + 1] if x < 70_000 and (x < 20_000 or (x << 70) % 7 < 7) else []

    census = fewest.explore(0, moves)
    assert (census.total, census.stats.engine) == (70_001, "python")
    assert "unsure" in census.stats.reason


def test_thin_layers_do_not_each_return_to_python(monkeypatch):
    def moves(x):
        return [y for y in (x - 1, x + 1, 2 * x) if 0 <= y <= 100_000]

    layers_begun = []
    begin_layer = closed_list.ClosedList.begin_layer
    monkeypatch.setattr(
        closed_list.ClosedList, "begin_layer", lambda self: layers_begun.append(begin_layer(self))
    )
    assert solve(100_000, moves, 0).states == tuple(range(100_000, -1, -1))
    assert len(layers_begun) < 200


def in_a_maze(state):
    """At a few places CPython must step in."""
    r, c, keys = state
    for nr, nc in ((r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)):
        if (
            0 <= nr < 70
            and 0 <= nc < 70
            and (nr * nr + 7 * nc) % 11
            and (r % 30 < 29 or c < 69 or c**30)
        ):
            yield nr, nc, keys | (1 << nc % 6 if (70 * nr + nc) % 1201 == 100 else 0)


@pytest.mark.parametrize("threads", [2, MANY_THREADS])
def test_threads_go_through_thin_layers_together(store, threads, monkeypatch):
    monkeypatch.setattr(search, "min_parallel_states", lambda _: 256)
    shared, begin_small = [], search.Pipeline.begin_small

    def noting(pipeline, *arguments):
        begin_small(pipeline, *arguments)
        shared.append(pipeline.job.threads > 1)

    monkeypatch.setattr(search.Pipeline, "begin_small", noting)
    start, goal = (1, 1, 0), lambda state: state[2].bit_count() == 3 and state[0] == 69
    for options in ({}, {"max_cost": 110}):
        census = explore(start, in_a_maze, threads=threads, **options)
        assert_same_census(census, fewest.explore(start, in_a_maze, engine="python", **options))
    assert any(shared)
    whole = explore(start, in_a_maze, threads=threads).stats
    alone = explore(start, in_a_maze, threads=1).stats
    assert (whole.expanded, whole.generated) == (alone.expanded, alone.generated)
    path = solve(start, in_a_maze, goal, threads=threads)
    assert path == fewest.solve(start, in_a_maze, goal, engine="python")


def test_keys_that_are_seldom_found_do_not_spoil_a_ranking(monkeypatch):
    failures = []
    note_failure = ranking_policy.RankingPolicy.note_failure
    monkeypatch.setattr(
        ranking_policy.RankingPolicy,
        "note_failure",
        lambda *arguments: failures.append(note_failure(*arguments)),
    )
    monkeypatch.setattr(ranking_policy, "MIN_RANKED", 8000)
    assert explore((1, 1, 0), in_a_maze).stats.store == "bitmap"
    assert len(failures) <= 1


def test_reversible_moves_need_memory_for_a_few_layers_only():
    def moves(cell):
        x, y = cell
        for a, b in ((x - 7919, y), (x + 7919, y), (x, y - 7919), (x, y + 7919)):
            if 0 <= a < 1500 * 7919 and 0 <= b < 1500 * 7919:
                yield a, b

    assert explore((0, 0), moves, reversible=True, max_memory=16 << 20).total == 1500**2
    with pytest.raises(fewest.LimitReached, match="max_memory"):
        explore((0, 0), moves, max_memory=16 << 20)


def endless(x):
    yield 2 * x
    yield 2 * x + 1


def test_an_endless_space_stops_at_the_memory_limit_with_its_finished_layers():
    with pytest.raises(fewest.LimitReached, match="max_memory") as caught:
        explore((1, 1 << 40), lambda s: [(x, s[1] + x) for x in endless(s[0])], max_memory=48 << 20)
    partial = caught.value.partial
    assert partial.layers == tuple(2**depth for depth in range(partial.depth + 1))
    assert partial.depth == caught.value.lower_bound >= 18
    assert not partial.complete


def test_ctrl_c_stops_every_thread():
    def interrupt(progress):
        if progress.states > 100_000 and not sent:
            sent.append(_thread.interrupt_main())

    sent, threads = [], threading.enumerate()
    with pytest.raises(KeyboardInterrupt):
        explore(tuple(range(15)), flips, threads=MANY_THREADS, progress=interrupt)
    for thread in set(threading.enumerate()) - set(threads):
        thread.join(timeout=30)
        assert not thread.is_alive()


def outcome(call, *arguments, **options):
    try:
        result = call(*arguments, **options)
    except fewest.LimitReached as error:
        return error.limit, error.lower_bound, error.partial
    except (fewest.NoSolution, ZeroDivisionError) as error:
        return type(error)
    return result if isinstance(result, fewest.Path) else (result, set(result.farthest))


@settings(max_examples=60)
@given(
    constants=st.lists(st.integers(1, 30_000), min_size=4, max_size=4),
    goal=st.integers(0, 30_000),
    limit=st.sampled_from([None, "max_cost", "max_states"]),
    amount=st.integers(0, 20),
    threads=st.sampled_from([1, MANY_THREADS]),
    fewest_ranked=st.sampled_from([20, 1 << 60]),
)
def test_random_directed_spaces(constants, goal, limit, amount, threads, fewest_ranked):
    # A long list is data and not code, so all the examples share a few compilations.
    data = [*constants, *[0] * 60, 32_767]

    def moves(x):
        yield (x * data[x % 2] + 1) % data[2]
        yield (x + 1 + 0 // (x - data[3])) % data[2]

    options = {limit: amount if limit == "max_cost" else amount**3} if limit else {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranking_policy, "MIN_RANKED", fewest_ranked)
        assert outcome(explore, 0, moves, threads=threads, **options) == outcome(
            fewest.explore, 0, moves, engine="python", **options
        )
        options.pop("max_states", None)
        assert outcome(solve, 0, moves, goal, threads=threads, **options) == outcome(
            fewest.solve, 0, moves, goal, engine="python", **options
        )
