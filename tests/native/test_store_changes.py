"""What a search by layers must not lose when its store changes."""

import pytest

import fewest
from fewest.search.native import expander, ranking_policy
from fewest.search.native.breadth_first import closed_list, depths, store_transfer

CORRIDOR, SIDE, MIDDLE = 100, 120, 60
STEPS = (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)


@pytest.fixture(autouse=True)
def ranks_early(monkeypatch):
    monkeypatch.setattr(ranking_policy, "MIN_RANKED", 20_000)
    monkeypatch.setattr(depths, "_LISTED_BYTES", 10_000)
    monkeypatch.setattr(expander, "_walk", lambda *_: [])  # walks may come upon the rare states


def corridor_and_hall(place):
    far, x, y, z = place
    if x == y == z == MIDDLE:
        yield from ((each, x, y, z) for each in (far - 1, far + 1) if 0 <= each <= CORRIDOR)
    if far == 0:
        for a, b, c in STEPS:
            if 0 <= x + a < SIDE and 0 <= y + b < SIDE and 0 <= z + c < SIDE:
                yield 0, x + a, y + b, z + c


def test_distances_keep_the_layers_that_a_reversible_search_forgot(monkeypatch):
    monkeypatch.setattr(ranking_policy, "MIN_RANKED", 100_000)
    start = CORRIDOR, MIDDLE, MIDDLE, MIDDLE
    found = fewest.distances(start, corridor_and_hall, reversible=True, engine="native")
    assert found.stats.store == "depth array"
    assert all(found.get((far, *start[1:])) == CORRIDOR - far for far in range(CORRIDOR))


def toggles(state):
    """Deep in the search, one move leaves the layout."""
    tag, bits = state
    for place in range(16):
        yield tag, bits ^ 1 << place
    if bits == 0x7FF and tag == 0:
        yield bits * bits % 1009, bits


def test_a_limit_while_the_layers_move_leaves_true_distances(monkeypatch):
    def adopt(self, seen, copier, **options):
        def refuse(*_):
            raise self._monitor.limit_reached("max_memory")

        if self.layers.separate:
            monkeypatch.setattr(copier, "copy", refuse)
        original(self, seen, copier, **options)

    original = closed_list.ClosedList._adopt
    monkeypatch.setattr(closed_list.ClosedList, "_adopt", adopt)
    with pytest.raises(fewest.LimitReached) as caught:
        fewest.distances((0, 0), toggles, engine="native")
    partial = dict(caught.value.partial.items())
    assert len(partial) > 50_000
    assert all((tag, bits.bit_count()) == (0, depth) for (tag, bits), depth in partial.items())
    assert all(caught.value.partial[state] == depth for state, depth in [*partial.items()][::99])


def test_an_error_of_the_goal_outlasts_a_change_of_ranking(monkeypatch):
    def moves(bits):
        for place in range(16):
            yield bits ^ 1 << place
        if bits == 0x7FF:
            yield bits + 3**bits % 1  # only CPython can tell

    def add(self, states):
        if self.layers.depth == 11 and not failed:
            failed.append(states)
            raise store_transfer.Unranked(states)
        original(self, states)

    failed, original = [], closed_list.ClosedList.add
    monkeypatch.setattr(closed_list.ClosedList, "add", add)
    with pytest.raises(ZeroDivisionError):
        fewest.solve(0, moves, lambda bits: bits == 0xFFFF // (bits != 0xFFF), engine="native")
    assert failed
