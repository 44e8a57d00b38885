"""A search with a `key` on a dense store has the Python engine's order, and so its states."""

import pytest

import fewest
from fewest import AnyOf, Move
from fewest.runtime import processor
from fewest.search.native import expander, ranking_policy
from fewest.search.native.best_first import keyed_layers, pacing, search

SIDE = 50
STORES = {False: "bitmap", True: "cost for each rank"}


@pytest.fixture(autouse=True)
def ranked_early(monkeypatch):
    monkeypatch.setattr(ranking_policy, "MIN_RANKED", 100)
    monkeypatch.setattr(keyed_layers, "_FIRST_ROOM", 16)
    monkeypatch.setattr(pacing.Pacer, "fuel", 300)
    monkeypatch.setattr(pacing.Pacer, "note_call", lambda *_: None)


def folded(state):
    """The map is its own mirror image, and the trail has no bearing on the moves."""
    x, y, passes, _ = state
    return min(x, y), max(x, y), passes if y << 62 * (x == 21 and y % 8 == 0) >= 0 else 0


def on_a_map(weighted, surprise=None, padding=0):
    """At a few places, CPython must step in, and may find one more move."""

    def moves(state):
        x, y, passes, trail = state
        for way, (a, b) in enumerate([(x, y + 1), (x + 1, y), (x - 1, y), (x, y - 1)]):
            if 0 <= a < SIDE and 0 <= b < SIDE:
                toll, after = (a * a * b * b + a + b) % 11 % 4, padding + (trail * 4 + way) % 64
                if toll < 3 or passes < 2:
                    child = a, b, passes + (toll == 3), after
                    yield Move(child, way, toll if weighted else 1)
        if x == y == 30 and x << x + 32 and surprise is not None:
            yield Move(surprise, "surprise")

    return moves


def outcome(call, *arguments, **options):
    try:
        found = call(*arguments, key=folded, **options)
    except (fewest.NoSolution, fewest.LimitReached) as error:
        found, stats = getattr(error, "partial", None), error.stats
        answer = [type(error), getattr(error, "lower_bound", stats.states)]
    else:
        answer, stats = [], found.stats
    if isinstance(found, fewest.Census):
        answer += found.layers, list(found.farthest), found.complete
    elif found is not None:
        answer += found.cost, found.states, found.moves, stats.states
    assert stats.engine == "python" or stats.fallbacks or "max_cost" in options
    return stats.store, answer


def compare(call, *arguments, **options):
    """The native engine's store, once its answers have proved to be the Python engine's."""
    _, expected = outcome(call, *arguments, engine="python", **options)
    for threads in (1, 2):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(pacing.Pacer, "threads", threads)
            store, answer = outcome(call, *arguments, engine="native", **options)
        assert answer == expected
    return store


def is_far(state):
    return state[0] + state[1] > 85


@pytest.mark.parametrize("weighted", [False, True])
def test_the_same_path(weighted):
    moves, start, corner = on_a_map(weighted, (40, 40, 0, 0)), (0, 0, 0, 0), (49, 40, 2, 9)
    for *ends, options in [
        (start, corner, {}),
        (AnyOf((5, 0, 0, 1), (0, 5, 0, 2), (3, 9, 1, 0)), AnyOf(corner, (49, 49, 0, 0)), {}),
        (start, is_far, {}),
        (start, (SIDE, 0, 0, 0), {}),
        (start, corner, {"max_cost": 45}),
        (start, corner, {"max_states": 2500}),
    ]:
        store = compare(fewest.solve, ends[0], moves, ends[1], weighted=weighted, **options)
        assert store == STORES[weighted]


def test_the_same_census():
    moves = on_a_map(False, (40, 40, 0, 0))
    for options in [{}, {"max_cost": 57.5}, {"max_states": 2500}]:
        assert compare(fewest.explore, (0, 0, 0, 0), moves, **options) == "bitmap"


@pytest.mark.parametrize("weighted", [False, True])
def test_states_of_two_words_and_a_key_with_no_rank(weighted):
    moves, start = on_a_map(weighted, (100, 100, 0, 2**62), 2**62), (0, 0, 0, 2**62)
    store = compare(fewest.solve, start, moves, (49, 49, 2, 0), weighted=weighted)
    assert store == STORES[weighted]


def test_a_key_that_needs_a_wider_layout():
    compare(fewest.explore, (0, 0, 0, 0), on_a_map(False, (1000, 1000, 0, 0)))


def test_a_key_as_vector_code(monkeypatch):
    monkeypatch.setattr(expander, "MIN_VECTORIZED_STATES", 100)
    monkeypatch.setattr(expander, "is_quicker", lambda *_: True)
    monkeypatch.setattr(search.jit, "is_compiling", lambda: False)
    units, fastest = {}, expander.Expander.fastest

    def spy(self, name="moves"):
        units[name] = (rule := fastest(self, name)).vector_unit
        return rule

    monkeypatch.setattr(expander.Expander, "fastest", spy)
    assert compare(fewest.explore, (0, 0, 0, 0), on_a_map(False)) == "bitmap"
    assert units["key"] == next(iter(processor.vector_units()), None)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_key_that_proves_false_late(weighted):
    plain = on_a_map(weighted)

    def moves(state):
        return plain(state) if state[0] + state[1] < 70 or state[3] % 2 else ()

    with pytest.raises(fewest.InvalidRules, match="key is wrong"):
        outcome(fewest.solve, (0, 0, 0, 0), moves, is_far, weighted=weighted, engine="native")
