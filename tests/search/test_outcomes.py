"""The three outcomes, errors in the rules, and bad arguments."""

import itertools
import math
import pickle
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction

import pytest

import fewest
from fewest import AnyOf, Move


def line(x):
    for y in (x - 1, x + 1):
        if 0 <= y < 50:
            yield y


def plane(cell):
    x, y = cell
    return [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]


def priced_plane(cell):
    return [(child, 2) for child in plane(cell)]


def never(state):
    return False


ENDLESS = {
    "solve": lambda **options: fewest.solve((0, 0), plane, never, **options),
    "weighted": lambda **options: fewest.solve(
        (0, 0), priced_plane, never, weighted=True, **options
    ),
    "both ends": lambda **options: fewest.solve(
        (0, 0), plane, (10**6, 0), reversible=True, **options
    ),
    "solutions": lambda **options: fewest.solutions((0, 0), plane, never, **options),
    "distances": lambda **options: fewest.distances((0, 0), plane, **options),
    "explore": lambda **options: fewest.explore((0, 0), plane, **options),
    "graph": lambda **options: fewest.graph((0, 0), plane, **options),
}


@pytest.mark.parametrize("call", ENDLESS)
@pytest.mark.parametrize("limit", [{"max_states": 500}, {"max_seconds": 0.02}], ids=str)
def test_an_endless_space_stops_at_a_limit(call, limit, engine):
    with pytest.raises(fewest.LimitReached) as caught:
        ENDLESS[call](engine=engine, **limit)
    assert [caught.value.limit] == list(limit)
    assert not isinstance(caught.value, fewest.NoSolution)


@pytest.mark.parametrize("call", ["weighted", "graph"])
def test_an_endless_space_stops_at_the_memory_limit(call, engine):
    with pytest.raises(fewest.LimitReached) as caught:
        ENDLESS[call](engine=engine, max_memory=8 << 20)
    assert caught.value.limit == "max_memory"
    assert caught.value.lower_bound > 10


@pytest.mark.parametrize("key", [None, lambda cell: (cell[1], cell[0])], ids=["plain", "keyed"])
def test_explore_keeps_its_finished_layers(key, engine):
    with pytest.raises(fewest.LimitReached) as caught:
        fewest.explore((0, 0), plane, max_states=30, key=key, engine=engine)
    partial = caught.value.partial
    assert (partial.layers, partial.complete, caught.value.lower_bound) == ((1, 4, 8, 12), False, 3)
    assert {abs(x) + abs(y) for x, y in partial.farthest} == {3}


@pytest.mark.parametrize("call", [fewest.explore, fewest.distances, fewest.graph])
def test_a_limit_that_cuts_nothing_off_is_not_reached(call, engine):
    assert call(0, line, max_states=50, max_cost=49, engine=engine).stats.states == 50
    with pytest.raises(fewest.LimitReached):
        call(0, line, max_states=49, engine=engine)


def test_a_graph_cut_off_by_max_cost_is_an_error(engine):
    with pytest.raises(fewest.LimitReached, match="max_cost"):
        fewest.graph(0, line, max_cost=48, engine=engine)


def forks(x):
    """1 and 2 are one move from 0. Expanding 1 fails, and 2 leads on to 20 and 200."""
    if x == 0:
        return [1, 2]
    return [10 * x + 0 // (x - 1)] if x < 100 else []


@pytest.mark.parametrize("call", [fewest.solve, fewest.solutions])
def test_an_error_yields_only_to_a_goal_in_its_own_layer(call, engine):
    assert call(0, forks, 20, engine=engine).cost == 2
    assert call(0, forks, lambda x: 20 // (x - 1) == 20, engine=engine).cost == 1
    with pytest.raises(ZeroDivisionError):
        call(0, forks, 200, engine=engine)


def test_with_weights_an_error_yields_to_a_goal_that_costs_no_more(engine):
    def moves(x):
        return [(y, 1) for y in forks(x)]

    assert fewest.solve(0, moves, lambda x: x == 2, weighted=True, engine=engine).cost == 1
    with pytest.raises(ZeroDivisionError):
        fewest.solve(0, moves, 20, weighted=True, engine=engine)


def test_states_beyond_max_cost_raise_no_errors(engine):
    assert dict(fewest.distances(0, forks, max_cost=1, engine=engine)) == {0: 0, 1: 1, 2: 1}
    assert not fewest.explore(0, forks, max_cost=1, engine=engine).complete


@pytest.mark.parametrize("cost", [-1, math.nan, None, "1", 1j])
def test_a_bad_cost_names_the_move(cost):
    with pytest.raises(fewest.InvalidRules, match="the move 'jump' from 0 to 1") as caught:
        fewest.solve(0, lambda x: [Move(x + 1, "jump", cost)], 5, weighted=True)
    assert caught.value.states == (0, 1)


def test_a_negative_cost_deep_in_a_search(engine):
    with pytest.raises(fewest.InvalidRules, match="from 3001 to 3002 costs -1"):
        fewest.distances(0, lambda x: [(x + 1, 3000 - x)], weighted=True, engine=engine)


@pytest.mark.parametrize("call", [fewest.explore, fewest.distances])
@pytest.mark.parametrize(
    ("moves", "message"),
    [
        (lambda x: None, "must return or yield"),
        (lambda x: [[x]], "not hashable"),
        (lambda x: [Move([x])], "not hashable"),
        (lambda x: [Move(1, cost=2)], "needs weighted=True"),
    ],
)
def test_malformed_rules(call, moves, message):
    with pytest.raises(fewest.InvalidRules, match=message):
        call(0, moves)


def test_a_type_error_in_the_rules_stays_itself():
    with pytest.raises(TypeError, match="unsupported operand") as caught:
        fewest.solve(0, lambda x: [x + "1"], 5)
    assert not isinstance(caught.value, fewest.Error)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: AnyOf(), "at least one"),
        (lambda: fewest.solve([0], line, 1), "not hashable"),
        (lambda: fewest.solve(0, line, {1, 2}), "AnyOf"),
        (lambda: fewest.solve(0, {0: [1]}, 1), "must be a function"),
        (lambda: fewest.solve(0, line, 1, weighted=True), "pairs"),
        (lambda: fewest.solve(0, line, never, back=line), "cannot honour back"),
        (lambda: fewest.solve(0, line, 1, heuristic=3), "must be a function"),
        (lambda: fewest.solve(0, line, 9, heuristic=lambda x: None), "must give a number"),
        (lambda: fewest.solve(0, line, 1, engine="gpu"), "engine must be"),
        (lambda: fewest.solve(0, line, 1, max_cost=-1), "0 or more"),
        (lambda: fewest.solve(0, line, 1, threads=0), "1 or more"),
        (lambda: fewest.explore(0, line, weighted=True), "cannot honour weighted"),
        (lambda: fewest.solutions(0, line, 1, key=abs), "cannot honour key"),
        (lambda: fewest.distances(0, line, heuristic=abs), "no option 'heuristic'"),
        (lambda: fewest.graph(0, line).solve(0, 50), "goal 50 is not in the graph"),
        (lambda: fewest.graph(0, line).solve([0], 5), "not hashable"),
        (lambda: fewest.graph(0, line).solve_many([3]), "pairs"),
        (lambda: fewest.graph(0, line).hardest(-1), "not in the graph"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(fewest.Error, match=message):
        call()


@pytest.mark.parametrize("cost", [Fraction(1, 3), Decimal("0.1"), 10**30], ids=repr)
def test_costs_that_no_double_holds_stay_exact(cost):
    def moves(x):
        return [(y, cost) for y in line(x)]

    assert fewest.solve(0, moves, 30, weighted=True, reversible=True).cost == 30 * cost
    assert fewest.solutions(0, moves, 30, weighted=True).cost == 30 * cost
    assert next(fewest.graph(0, moves, weighted=True).hardest(0)).cost == 49 * cost


@dataclass(frozen=True)
class Place:
    at: int
    came_from: int = field(default=-1, compare=False)


@pytest.mark.parametrize("reversible", [False, True])
def test_a_path_holds_the_objects_that_its_own_moves_made(reversible):
    def moves(place):
        return [(Place(place.at + d, place.at), d * d) for d in (2, 1, -1, -2)]

    path = fewest.solve(Place(0), moves, Place(6), weighted=True, reversible=reversible)
    assert [place.came_from for place in path.states] == [-1, 0, 1, 2, 3, 4, 5]


def test_results_and_errors_pickle(engine):
    results = [
        fewest.solve(0, line, 3, engine=engine),
        fewest.explore(0, line, engine=engine),
        fewest.distances(0, line, engine=engine),
    ]
    copies = pickle.loads(pickle.dumps(results))
    assert copies == results
    assert [copy.stats for copy in copies] == [result.stats for result in results]
    assert list(copies[1].farthest) == [49]
    with pytest.raises(fewest.LimitReached) as caught:
        fewest.explore(0, line, max_states=5, engine=engine)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.limit) == (str(caught.value), "max_states")
    assert copy.partial.layers == (1,) * 5


def test_solutions_pickle_and_a_graph_says_that_it_does_not(engine):
    found = fewest.solutions(AnyOf((9, 9), (0, 0)), plane, (2, 1), engine=engine)
    copy = pickle.loads(pickle.dumps(found))
    assert (copy.count, copy.states, list(copy)) == (3, found.states, list(found))
    with pytest.raises(TypeError, match="build it where it is used"):
        pickle.dumps(fewest.graph(0, line, engine=engine))


def test_a_cost_is_a_float_only_if_one_of_its_moves_is(engine):
    def weighted(x):
        return [(x + 1, 0.5 if x > 1 else 1)]

    def unweighted(x):
        return [Move(x + 1, cost=1.0)]

    costs = [
        call(0, moves, 2, weighted=moves is weighted, engine=engine).cost
        for call in (fewest.solve, fewest.solutions)
        for moves in (weighted, unweighted)
    ]
    assert list(map(repr, costs)) == ["2"] * 4


def test_paths_that_the_rules_no_longer_make_are_refused():
    steps = [1]

    def moves(x):
        return [x + step for step in steps if x + step < 9]

    found, graph = fewest.solutions(0, moves, 8), fewest.graph(0, moves)
    steps[0] = 2
    for ask in (lambda: list(found), lambda: graph.solve(0, 8), graph.to_networkx):
        with pytest.raises(fewest.InvalidRules, match="have changed"):
            ask()


def test_progress_reaches_a_callback(engine):
    reports = []
    fewest.distances((0, 0), plane, max_cost=40, progress=reports.append, engine=engine)
    assert (reports[-1].depth, reports[-1].states) == (40, 3281)
    assert all(a.states <= b.states for a, b in itertools.pairwise(reports))
