"""What CPython's answer hangs on, though the values of the captured data do not show it."""

import abc
import copy
import dataclasses
import sys

import numpy as np
import pytest

import fewest


def outcome(moves, start=0):
    """The engine that ran when native code was asked for. Its answer is the Python engine's."""
    found = fewest.distances(start, moves, engine="native")
    assert dict(found) == dict(fewest.distances(start, moves, engine="python"))
    return found.stats.reason or found.stats.engine


def at_the_end(step):
    """Moves that call a function at a state which no spot check comes to."""
    return lambda x: [x + 1] if x < 300 else [400 + step()] * (x == 300)


@dataclasses.dataclass(frozen=True)
class Spot:
    x: int


def moved(make, first):
    """What is made of a spot, which is then put at 1."""
    made = make(spot := Spot(first))
    object.__setattr__(spot, "x", 1)
    return made


@pytest.mark.parametrize(
    ("make", "use"),
    [
        (lambda it: {it}, lambda it: Spot(1) in it),
        (lambda it: {(0, it): 0}.keys(), lambda it: (0, Spot(1)) in it),
        (lambda it: np.array([{it}]), lambda it: Spot(1) in it[0]),
        (lambda it: [{it}, {Spot(1)}], lambda it: len(it[0] | it[1])),
    ],
)
def test_a_frozen_key_that_was_changed(make, use):
    def search(first):
        table = moved(make, first)
        return outcome(at_the_end(lambda: use(table)))

    assert search(1) == "native"
    assert "changed after it was put in" in search(0)


def test_what_a_changed_key_gave_is_not_kept():
    def search(first):
        one, other = moved(lambda it: {it: 0}, first), {Spot(1): 0}
        return outcome(at_the_end(lambda: one == other))

    assert "changed after" in search(0)
    assert search(1) == "native"


def test_a_changed_key_in_the_start():
    def moves(state):
        return [(state[0] + 1 + (Spot(1) in state[1]), state[1])] * (state[0] < 9)

    assert "changed after" in outcome(moves, moved(lambda it: (0, frozenset([it])), 0))


def test_a_changed_key_in_sets_that_are_only_compared():
    class Place(Spot):
        def __hash__(self):
            return self.x

    one, other = frozenset([place := Place(0)]), frozenset([Place(1)])
    object.__setattr__(place, "x", 1)
    assert "changed after" in outcome(at_the_end(lambda: one == other))


def test_a_changed_key_that_is_equal_only_to_itself():
    class Node:
        def __hash__(self):
            return self.number

    node = Node()
    node.number = 1
    nodes, node.number = {node}, 2
    assert "changed after" in outcome(at_the_end(lambda: node in nodes))


def test_a_set_with_another_history():
    for dropped in range(0), range(100, 110):
        members = set(dropped)
        for each in dropped:
            members.remove(each)
        members.update([15, 7])
        assert outcome(at_the_end(lambda: tuple(frozenset(members))[0])) == "native"  # noqa: B023, RUF015


def test_a_class_of_the_library_that_is_registered_later():
    kind = abc.ABCMeta("Text", (), {"__module__": "numbers"})
    moves = at_the_end(lambda: isinstance("", kind))
    assert outcome(moves) == "native"
    kind.register(str)
    assert outcome(moves) == "native"


def test_an_array_that_changes_its_type():
    for dtype in np.int64, np.uint8, np.float64, np.int64:
        row = np.array([3, 5], dtype)
        assert outcome(lambda x: [x + int(row[x % 2] / 2)] * (x < 9)) == "native"  # noqa: B023


def test_a_late_start_that_holds_one_list_twice():
    class Board:
        def __init__(self, turn, rows):
            self.turn, self.rows = turn, rows

        def __eq__(self, other):
            return self.turn == other.turn and self.rows == other.rows

        def __hash__(self):
            return self.turn

    def moves(board):
        if board.turn < 9 and board.rows[1][0] < 3:
            rows = copy.deepcopy(board.rows)
            rows[0][0] += 1
            yield Board(board.turn + 1, rows)

    starts = [Board(turn, [[0], [0]]) for turn in range(100, 130)]
    assert "one list twice" in outcome(moves, fewest.AnyOf(*starts, Board(0, [[0]] * 2)))


def depth_of(n):
    return n and 1 + depth_of(n - 1)


def test_a_limit_of_recursion_that_native_code_would_pass():
    def moves(x):
        return [x + 1] if depth_of(x) < 280 else []

    assert outcome(moves) == "native"
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(250)
    try:
        with pytest.raises(RecursionError):
            fewest.explore(0, moves, engine="native")
    finally:
        sys.setrecursionlimit(limit)
