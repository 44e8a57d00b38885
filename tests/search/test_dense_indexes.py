"""The ranks that best-first search finds for coordinates, and what happens when they give way."""

import pytest

import fewest
from fewest.search.native import ranking_policy
from fewest.search.native.best_first import compact, keyed, pacing, registry
from fewest.stores.bit_extraction import Extraction, extractable
from fewest.stores.recycling import Recycler
from fewest.stores.state_registry import PackedRegistry


@pytest.fixture(autouse=True)
def fresh_registries(monkeypatch):
    monkeypatch.setattr(registry, "_registries", Recycler())


def test_the_narrowest_gaps_between_bits_are_filled():
    assert extractable(0b1_000_11_0_1) == 0b1_000_11_0_1
    assert extractable(0b1_00_1_0_1_000_1_0_1_0000_1) == 0b1_00_111_000_111_0000_1
    assert list(Extraction(9, 0b111_00_11).table())[:6] == [9, 0b111_00_11, 0b11, 0, 0b111_00_00, 2]


def on_a_map(rows, columns, leap=None):
    def moves(state):
        r, c = state
        for nr, nc in ((r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)):
            if 0 <= nr < rows and 0 <= nc < columns:
                yield (nr, nc), 1 + (r + c + nr + nc) % 3
        if leap is not None and state == (60, 60):
            yield leap, 1

    return moves


@pytest.mark.parametrize(
    ("leap", "store"), [(None, "ranked table"), ((4000, 4000), "numbered hash table")]
)
def test_extracted_bits_grow_with_the_search(leap, store):
    moves = on_a_map(150, 70, leap)
    native, python = (
        fewest.distances((0, 0), moves, weighted=True, engine=engine)
        for engine in ("native", "python")
    )
    assert native.stats.store == store
    assert list(native.items()) == list(python.items())
    assert (149, 69) in native
    assert not any(state in native for state in [(150, 0), (256, 0), (0, 128), (512, 5)])


@pytest.mark.parametrize("corner", [(0, 0), (-90, 0), (-300, -70), (20, -149)])
def test_coordinates_that_may_be_negative_are_ranked(corner):
    top, left = corner

    def moves(state):
        r, c = state
        steps = (0, 1), (1, 0), (0, -1), (-1, 0)
        inside = [(a, b) for a, b in steps if top <= r + a < top + 310 and 0 <= c + b - left < 150]
        return [(r + a, c + b) for a, b in inside]

    start = top + 160, left + 70
    native, python = (fewest.distances(start, moves, engine=it) for it in ("native", "python"))
    assert native.stats.store == "ranked table"
    assert list(native.items()) == list(python.items())
    assert not any(state in native for state in [(top - 1, left), (top, left - 1), (-5000, 0)])


def test_both_ends_share_their_bits():
    moves = on_a_map(150, 70)
    fewest.distances((0, 0), moves, weighted=True, engine="native", max_cost=150)
    for start, goal in [((0, 0), (149, 69)), ((140, 3), (2, 60)), ((1, 1), (9, 9))]:
        native, python = (
            fewest.solve(start, moves, goal, weighted=True, reversible=True, engine=engine)
            for engine in ("native", "python")
        )
        assert (native.states, native.stats.states) == (python.states, python.stats.states)


def test_the_ends_of_a_map_are_found_from_its_middle(monkeypatch):
    monkeypatch.setattr(ranking_policy, "MIN_RANKED", 100)
    monkeypatch.setattr(pacing.Pacer, "fuel", 300)
    sizes, table = [], compact.CellTable
    monkeypatch.setattr(
        compact, "CellTable", lambda index, *rest: sizes.append(index.size) or table(index, *rest)
    )
    moves = on_a_map(1000, 700)
    path = fewest.solve((400, 300), moves, lambda s: s == (999, 0), weighted=True, engine="native")
    assert sizes == [1008 * 704]  # whole tiles, and no second guess
    costs = fewest.distances((400, 300), moves, weighted=True, engine="native")
    assert path.cost == costs[999, 0]


@pytest.mark.parametrize("stranger", [None, (1, 1, 3, 4, 5, 6, 7, 8), (10**9,) * 8], ids=str)
@pytest.mark.parametrize("store", ["ranked table", "bitmap"])
def test_keys_are_ranked_too(store, stranger, monkeypatch):
    monkeypatch.setattr(keyed, "MIN_RANKS_A_STATE", 0 if store == "bitmap" else 1000)
    monkeypatch.setattr(ranking_policy, "MIN_RANKED", 500)

    def moves(state):
        stack, flips = state
        for size in range(2, 9):
            yield stack[:size][::-1] + stack[size:], (flips + 1) % 4
        if stranger is not None and stack == (8, 6, 4, 2, 7, 5, 3, 1):
            yield stranger, 0

    start, options = ((*range(1, 9),), 0), {"key": lambda state: state[0], "max_cost": 7}
    native, python = (
        fewest.explore(start, moves, engine=engine, **options) for engine in ("native", "python")
    )
    assert (native.layers, list(native.farthest)) == (python.layers, list(python.farthest))
    assert stranger is not None or native.stats.store == store


def test_sampling_ends_where_the_moves_loop_for_ever(monkeypatch):
    monkeypatch.setattr(ranking_policy, "MIN_RANKED", 100)
    monkeypatch.setattr(pacing.Pacer, "fuel", 300)

    def moves(state):
        for row, column in (state[0] + 1, state[1]), (state[0], state[1] + 1):
            while row + column > 120:
                row, column = column, row
            yield (row, column), 1

    for engine in "native", "python":
        with pytest.raises(fewest.LimitReached) as caught:
            fewest.solve((0, 0), moves, (60, 60), weighted=True, max_cost=100, engine=engine)
        assert caught.value.lower_bound == 101


def test_a_limit_while_the_index_is_rebuilt_leaves_true_distances(monkeypatch):
    def moves(state):
        x, y = state
        return [((x, y + 1), 2)] if y < 3000 else [(((y, y), 0), 2)]

    def refuse(self):
        if self.data.count > 3000:
            raise self.account.limit_reached("max_memory")
        use_hashes(self)

    use_hashes = PackedRegistry.use_hashes
    monkeypatch.setattr(PackedRegistry, "use_hashes", refuse)
    with pytest.raises(fewest.LimitReached) as caught:
        fewest.distances((0, 0), moves, weighted=True, engine="native")
    partial = caught.value.partial
    assert len(partial) > 100
    assert [partial.get((0, y)) for y in range(100)] == [*range(0, 200, 2)]
