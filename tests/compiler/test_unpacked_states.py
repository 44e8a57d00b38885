"""No answer comes of what packing loses: a set's order, a zero's sign, the order of attributes."""

import collections
import copy
import dataclasses
import math

import pytest
from differential import why_not_native

import fewest

PAIR = frozenset([16, 8])


def test_the_sign_of_a_zero():
    def moves(state):
        t, v = state
        return [(t + 1 if t == 0 else t + int(math.copysign(2, v)) % 5, -v)] if t < 4 else []

    assert "sign of a zero" in fewest.explore((0, 0.0), moves, engine="native").stats.reason


def test_which_of_two_equal_states_comes_first():
    def moves(state):
        return [(1, PAIR, 1 if n == 8 else 1.0) for n in state[1]]

    assert "mixed types" in fewest.explore((0, PAIR, 0), moves, engine="native").stats.reason


def test_a_plain_set_in_a_state():
    @dataclasses.dataclass
    class Tour:
        at: int
        left: set

        def __hash__(self):
            return hash((self.at, frozenset(self.left)))

    def moves(tour):
        return [Tour(min(tour.left, key=lambda n: abs(n - tour.at)), tour.left)]

    found = fewest.explore(Tour(12, set(PAIR)), moves, engine="native")
    assert "order of a set" in found.stats.reason


def test_code_that_only_cpython_reaches():
    def moves(state):
        boxes, held = state
        try:
            return [(boxes, held + 0)]
        except TypeError:
            return [(boxes, next(iter(boxes)))]

    assert (PAIR, 16) in fewest.distances((PAIR, None), moves, engine="native")


def test_a_goal_that_is_tested_late():
    def moves(s):
        return [(PAIR, 2), (frozenset([8, 1]), 7)] if len(s) == 1 else []

    def is_goal(s):
        return len(s) == 2 and min(s, key=lambda n: n % 8) == 8

    found = fewest.solve(frozenset([0]), moves, is_goal, weighted=True, engine="native")
    assert "order of a set" in found.stats.reason


def test_a_score_that_sees_the_keys_which_moves_add():
    edges = collections.defaultdict(list, {n: [n + 2] for n in range(0, 30, 2)})
    assert fewest.best(0, lambda n: edges[n], lambda n: n % 7, engine="native").cost == 3
    with pytest.raises(fewest.NotCompilable, match="indexed and searched"):
        fewest.best(0, lambda n: edges[n], lambda n: n * (n + 1 in edges), engine="native")


def test_a_key():
    def key(state):
        return state[1] * min(state[0], key=lambda n: n % 8)

    found = fewest.explore((PAIR, 0), lambda s: [(s[0], (s[1] + 1) % 5)], key=key, engine="native")
    assert "order of a set" in found.stats.reason


def fill(bag):
    return [bag | {n} for n in (16, 8, 0) if n not in bag]


@pytest.mark.parametrize(
    "score",
    [
        lambda bag: sum(n / 80 + 0.1 for n in bag),
        lambda bag: tuple(bag),
        lambda bag: min(bag, key=lambda n: n % 8, default=0),
    ],
)
def test_a_score_that_shows_the_order(score):
    assert "order of a set" in why_not_native(fewest.best, frozenset(), fill, score)


def test_a_score_that_shows_the_sign_of_a_zero():
    def moves(state):
        return [(state[0] + 1, -0.0)] if state[0] < 3 else []

    path = fewest.best((0, 0.0), moves, lambda s: s[0] * -math.copysign(1, s[1]), engine="native")
    assert path.cost == 3


def test_a_score_that_does_not():
    path = fewest.best(frozenset(), fill, lambda bag: (sum(bag), -len(bag)), engine="native")
    assert (path.states[-1], path.stats.engine) == (PAIR, "native")


def test_attributes_keep_their_order():
    @dataclasses.dataclass(frozen=True)
    class Stock:
        geodes: int
        clay: int

    found = fewest.distances(
        Stock(0, 0), lambda s: [Stock((s.geodes + 1) % 40, 1)], engine="native"
    )
    assert {tuple(vars(each)) for each in found} == {("geodes", "clay")}
    assert list(vars(found._table.layout.unpack(0))) == ["geodes", "clay"]


def test_a_branch_that_only_very_large_states_take():
    def moves(state):
        x, boxes = state
        if x > 2**62:
            return [(next(iter(boxes)), boxes)]
        return [(x + 1 if x < 160 else x**9, boxes)] if x >= 100 else []

    assert (16, PAIR) in fewest.distances((100, PAIR), moves, engine="native")


def test_very_large_states_of_two_types():
    def moves(state):
        x, kind = state
        if x > 99:
            return [((9, 0), 1 if isinstance(kind, int) else 7)]
        return [((3 ** (x + 50), 1.0), 10), ((1, 0), 1)] if x == 0 else [((3**50, 1), 1)] * (x == 1)

    assert fewest.distances((0, 0), moves, weighted=True, engine="native")[9, 0] == 3


@dataclasses.dataclass
class Board:
    rows: list
    left: list
    right: list

    def __hash__(self):
        return hash(str((self.rows, self.left, self.right)))


@pytest.mark.parametrize(
    ("other", "is_tree"),
    [
        (lambda it: Board([[0]] * 2, it.left, it.right), False),
        (lambda it: Board([it.rows[it.rows[0][0] % 2], it.rows[1]], it.left, it.right), False),
        (lambda it: Board([[0], [0]], it.right, it.left), True),
    ],
)
def test_a_deep_copy_of_a_state_that_may_hold_one_list_twice(other, is_tree):
    def moves(board):
        twin = copy.deepcopy(board)
        twin.rows[0][0] = (twin.rows[0][0] + 1) % 3
        return [twin, other(board)]

    start = Board([[0], [1]], [1], [2])
    native, python = (fewest.explore(start, moves, engine=it) for it in ("native", "python"))
    assert (native.layers, native.stats.engine == "native") == (python.layers, is_tree)


@pytest.mark.parametrize(
    "is_goal",
    [
        lambda state: next(iter(state[0]), 0) == 16,
        lambda state: math.copysign(1, state[1]) < 0,
        lambda state: 16 in state[0] and state[1] < 1,
    ],
)
def test_a_predicate_of_a_graph_sees_the_states_that_the_rules_made(is_goal):
    def moves(state):
        bag, x = state
        return [(frozenset([16, 8]), x), (bag, x * -1.0 if bag else 0.0 * -x)]

    graphs = (fewest.graph((frozenset(), 1.0), moves, engine=it) for it in ("native", "python"))
    native, python = (dict(graph.distances_to(is_goal)) for graph in graphs)
    assert native == python != {}
