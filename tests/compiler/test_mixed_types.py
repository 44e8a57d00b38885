"""One place in a state may hold equal values of several types, and each state keeps its own."""

import pickle

import pytest
from differential import load

import fewest

DEFINITIONS = """
import collections, dataclasses, enum
import numpy as np
GRID, STEPS = np.arange(36).reshape(6, 6) % 3, np.array([1, -1])
Pair = collections.namedtuple("Pair", "x y")
Way = enum.IntEnum("Way", "UP DOWN")
@dataclasses.dataclass(frozen=True)
class Car:
    x: int
    fuel: float
"""
RULES = {
    "fuel": ("(0, 9)", "[((s[0] + d) % 6, s[1] - GRID[s[0], 2 - d]) for d in (1, 0) if s[1] > 0]"),
    "steps": ("(0, 0)", "[((s[0] + d) % 9, s[1]) for d in STEPS] + [(s[0], (s[1] + 1) % 9)]"),
    "flag": ("(0, 0)", "[((s[0] + 1) % 7, s[1]), (s[0], s[0] == 3 + (s[1] is False))]"),
    "float": (
        "Car(0, 4)",
        "[Car((s.x + 1) % 5, s.fuel - d) for d in (0.5, 1) if s.fuel > isinstance(s.fuel, int)]",
    ),
    "tuple": ("(0, Way.UP)", "[Pair((s[0] + 1) % 9, s[1]), (s[0], 3 - s[1])]"),
}


def rules(name):
    start, moves = RULES[name]
    names = load(f"{DEFINITIONS}START = {start}\ndef moves(s): return {moves}")
    return names["START"], names["moves"]


@pytest.mark.parametrize("name", RULES)
def test_the_same_states_of_the_same_types(name):
    start, moves = rules(name)
    expected, found = (fewest.distances(start, moves, engine=it) for it in ("python", "native"))
    assert found.stats.engine == "native"
    assert sorted(map(repr, found.items())) == sorted(map(repr, expected.items()))
    assert all(found[state] == cost for state, cost in expected.items())
    goal = list(expected)[-1]
    paths = [fewest.solve(start, moves, goal, engine=it).states for it in ("python", "native")]
    assert repr(paths[0]) == repr(paths[1])


def test_the_other_calls(monkeypatch):
    monkeypatch.setattr("fewest.search.distances._MIN_PICKLED_PACKED", 0)
    start, moves = rules("steps")

    def answers(engine):
        table = pickle.loads(pickle.dumps(fewest.distances(start, moves, engine=engine)))
        return (
            [table[x, y] for x in range(9) for y in range(9)],
            fewest.explore(start, moves, engine=engine).layers,
            fewest.solutions(start, moves, (4, 4), engine=engine).count,
        )

    assert answers("native") == answers("python")


def test_a_goal_of_a_third_type():
    moves = load("def moves(s): return [(s[0] + 1, it) for it in (False, 0, 1) if s[0] < 4]")
    assert fewest.solve((0, 1), moves["moves"], (3, 0.0), engine="native").cost == 3


def test_a_set_may_not_mix_them():
    moves = load(f"{DEFINITIONS}def moves(s): return [s | {{GRID[0, len(s)] > 0}}]")["moves"]
    with pytest.raises(fewest.NotCompilable, match=r"np\.bool.* and bool|bool and np\.bool"):
        fewest.explore(frozenset([False]), moves, engine="native")


def test_an_intersection_keeps_the_members_that_cpython_does():
    def moves(x):
        hits = {x, x + 500} & {29.0, 30.0}
        return [x + 1] * (x < 40) + [50 if isinstance(hit, float) else 60 for hit in hits]

    assert max(fewest.distances(0, moves, engine="native")) == 50
