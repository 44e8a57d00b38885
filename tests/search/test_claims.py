"""False claims are caught, with the states that show it, and true ones pass."""

import math

import pytest

import fewest


def line(x):
    return [y for y in (x - 1, x + 1) if 0 <= y <= 1000]


def refutation(call, *arguments, match, **options):
    with pytest.raises(fewest.InvalidRules, match=match) as caught:
        call(*arguments, **options)
    return caught.value.states


@pytest.mark.parametrize("source", [0, 1000])
def test_a_one_way_move_at_either_end(source, engine):
    def moves(x):
        return [*line(x), 500] if x == source else line(x)

    options = {"reversible": True, "engine": engine}
    states = refutation(fewest.solve, 0, moves, 1000, match="reversible is wrong", **options)
    assert states == (source, 500)


@pytest.mark.parametrize("call", [fewest.explore, fewest.distances])
def test_one_way_moves_far_from_the_start(call, engine):
    def moves(x):
        return line(x) if x < 300 else [min(x + 1, 1000)]

    refutation(call, 0, moves, match="reversible is wrong", reversible=True, engine=engine)


def test_a_move_that_costs_more_to_undo():
    def moves(x):
        return [(y, 1 if y > x else 2) for y in line(x)]

    refutation(fewest.solve, 0, moves, 9, match="at cost 2", weighted=True, reversible=True)


@pytest.mark.parametrize("back", [lambda x: [], lambda x: [x - 1, x - 2]], ids=["less", "more"])
def test_back_that_is_not_the_inverse(back):
    refutation(fewest.solve, 0, lambda x: [x + 1], 9, match="back is wrong", back=back)


def test_a_key_that_merges_states_with_different_moves():
    one, other = refutation(fewest.explore, 0, line, match="key is wrong", key=lambda x: x // 2)
    assert one // 2 == other // 2


def test_a_key_that_merges_a_goal_with_another_state():
    def ring(x):
        return [(x + 1) % 8]

    refutation(fewest.solve, 0, ring, lambda x: x == 6, match="is a goal", key=lambda x: x % 4)


@pytest.mark.parametrize("goal", [500, lambda x: x == 500], ids=["state", "predicate"])
@pytest.mark.parametrize(
    "heuristic",
    [lambda x: 1, lambda x: 2 * abs(500 - x), lambda x: 300 * (x == 333)],
    ids=["at the goal", "everywhere", "at one state"],
)
def test_a_heuristic_that_overestimates(goal, heuristic, engine):
    refutation(fewest.solve, 0, line, goal, match="overest", heuristic=heuristic, engine=engine)


def test_rounding_in_a_heuristic_is_no_violation(engine):
    def moves(x):
        return [(y, 0.1) for y in line(x)]

    def heuristic(x):
        return abs(30 - x) * 0.1

    path = fewest.solve(0, moves, 30, weighted=True, heuristic=heuristic, engine=engine)
    assert path.cost == pytest.approx(3)


def test_an_infinite_estimate_prunes_and_a_negative_one_is_harmless(engine):
    def heuristic(x):
        return math.inf if x < 0 else -5.0

    path = fewest.solve(0, lambda x: [x - 1, x + 1], 40, heuristic=heuristic, engine=engine)
    assert (path.cost, path.stats.states) == (40, 42)


def test_checks_do_not_raise_errors_that_the_search_never_meets():
    assert fewest.solve(0, lambda x: [[1], [0, 2], [1, 3]][x], 2, reversible=True).cost == 2


def test_a_false_dead_end_is_no_proof(engine):
    def heuristic(x):
        return math.inf if x == 40 else 0

    options = {"heuristic": heuristic, "engine": engine}
    assert refutation(fewest.solve, 0, line, 90, match="gives inf", **options) == (40, 90)
    with pytest.raises(fewest.NoSolution):
        fewest.solve(0, line, -1, **options)


def test_a_state_without_a_repr_is_shown_by_its_attributes():
    class Node:
        def __init__(self, height):
            self.height = height

    low, high = Node(1), Node(2)
    with pytest.raises(fewest.InvalidRules, match=r"5 for Node\(height=2\)"):
        fewest.solve(low, lambda _: [high], high, heuristic=lambda node: 5 * (node is high))
