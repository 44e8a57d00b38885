"""The choice of engine, and the native search against the Python one where its work gets hard."""

import math
import subprocess
import sys
from fractions import Fraction

import pytest

import fewest
from fewest.search import monitor
from fewest.search.explicit import runner


def grid(size):
    def moves(cell):
        x, y = cell
        if x < size:
            yield x + 1, y
        if y < size:
            yield x, y + 1

    return moves


def test_a_small_search_loads_nothing_heavy():
    code = (
        "import fewest, sys\n"
        "moves = lambda x: [(x + 1) % 99, 2 * x % 99]\n"
        "fewest.solve(1, moves, 9), fewest.solutions(1, moves, 9), fewest.graph(1, moves)\n"
        "print(sorted({'llvmlite', 'numpy', 'tqdm', 'dataclasses', 'inspect'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_large_search_moves_to_native_code():
    found = fewest.solutions((0, 0), grid(700), (700, 700))
    assert (found.stats.engine, found.stats.reason) == ("native", None)
    assert found.count == math.comb(1400, 700)


def test_a_count_past_64_bits(engine):
    found = fewest.solutions((0, 0), grid(60), (60, 60), engine=engine)
    assert (found.count, len(found.states)) == (math.comb(120, 60), 61 * 61)
    assert next(iter(found)).cost == 120


def test_rules_with_side_effects_run_once_a_state_in_python(capsys, monkeypatch):
    expanded = []

    def moves(x):
        expanded.append(x)
        return [x + 1] if x < 300_000 else []

    monkeypatch.setattr(monitor, "SLOW_SECONDS", 0)
    monkeypatch.setattr(monitor, "_REPORT_SECONDS", 0)
    stats = fewest.explore(0, moves).stats
    assert (stats.engine, expanded) == ("python", list(range(300_001)))
    assert "test_engines.py" in stats.reason
    assert capsys.readouterr().err.count(stats.reason) == 1
    with pytest.raises(fewest.NotCompilable, match=r"test_engines\.py"):
        fewest.explore(0, moves, engine="native")


@pytest.mark.parametrize("cost", [Fraction(1, 3), 2**52], ids=repr)
def test_costs_that_doubles_cannot_add_are_not_compiled(cost):
    with pytest.raises(fewest.NotCompilable):
        fewest.solve(0, lambda x: [(x + 1, cost)], 9, weighted=True, engine="native")


@pytest.mark.parametrize("goal", [(9, 9), lambda cell: cell == (9, 9)], ids=["state", "predicate"])
def test_walls_of_infinite_cost(goal, engine):
    steps = grid(9)

    def moves(cell):
        return [(child, math.inf if child[0] == 5 != child[1] else 1) for child in steps(cell)]

    options = {"weighted": True, "engine": engine}
    found = fewest.solutions((0, 0), moves, goal, **options)
    assert (found.cost, found.count) == (18, math.comb(9, 4) * math.comb(7, 3))
    assert fewest.solve((0, 0), moves, goal, heuristic=lambda cell: 0, **options).cost == 18


def test_an_infinite_cost_is_not_taken_for_no_solution():
    def moves(x):
        return [(x + 1, math.inf if x == 40_000 else 1)] if x < 40_005 else []

    assert fewest.solve(0, moves, 40_005, weighted=True).cost == math.inf
    assert len(fewest.distances(0, moves, weighted=True)) == 40_006


def growing(state):
    """Outgrows any first guess at a layout, and at last a word."""
    count, value = state
    if count < 3000:
        yield (count + 1, value), 1 + count % 3
        if count % 500 == 499:
            yield (count + 1, value * 9973 + 1), count % 2


def test_widening_and_fallbacks_keep_every_answer():
    def answers(engine):
        options = {"weighted": True, "engine": engine}
        costs = fewest.distances((0, 1), growing, **options)
        goal = max(costs)
        found = fewest.solutions((0, 1), growing, lambda state: state[0] == 3000, **options)
        guided = fewest.solve((0, 1), growing, goal, heuristic=lambda s: 0 * s[1] ** 5, **options)
        keyed = fewest.solve((0, 1), growing, goal, key=lambda s: (s[1] ** 2, s[0]), **options)
        routed = fewest.graph((0, 1), growing, **options).solve((0, 1), goal)
        return dict(costs.items()), found.count, found.states, guided, keyed, routed

    assert answers("native") == answers("python")


@pytest.mark.parametrize("scale", [1, 0.37], ids=["whole", "float"])
def test_many_distinct_costs(scale):
    def moves(x):
        for k in range(1, 5):
            yield (x * k * 31 + k) % 20_011, (x * x * k) % 1009 * scale

    native, python = (
        fewest.distances(1, moves, weighted=True, engine=engine) for engine in ("native", "python")
    )
    assert dict(native.items()) == dict(python.items())
    assert type(native[0]) is type(scale)


def test_a_state_with_more_moves_than_a_batch_holds(engine):
    def moves(x):
        if x < 2:
            for y in range(70_000):
                yield y, y % 7

    costs = fewest.distances(0, moves, weighted=True, engine=engine)
    assert (len(costs), sum(costs.values())) == (70_000, 210_000)


def test_the_first_meeting_of_two_ends_is_not_always_the_cheapest(engine):
    roads = [[(1, 5), (2, 3)], [(0, 5), (4, 5)], [(0, 3), (3, 3)], [(2, 3), (4, 3)]]
    roads.append([(1, 5), (3, 3)])
    options = {"weighted": True, "engine": engine}
    assert fewest.solve(0, lambda x: roads[x], 4, reversible=True, **options).cost == 9
    assert fewest.graph(0, lambda x: roads[x], **options).solve(0, 4).cost == 9


def test_a_graph_built_in_python_answers_many_queries_natively(monkeypatch):
    def moves(x):
        return [(x + 1) % 300, 7 * x % 300]

    monkeypatch.setattr(runner, "_JIT_THRESHOLD", 10_000)
    pairs = [(a, b) for a in range(0, 300, 7) for b in range(0, 300, 11)]
    graph = fewest.graph(0, moves)
    paths = graph.solve_many(pairs)
    assert (graph.stats.engine, paths[-1].stats.engine) == ("python", "native")
    assert paths == fewest.graph(0, moves, engine="python").solve_many(pairs)


@pytest.mark.parametrize("lines", [60, 90, 150])
def test_a_graph_still_answers_after_an_interrupted_query(lines):
    graph = fewest.graph((0, 0), grid(6))
    expected = graph.solve((0, 0), (6, 6))
    countdown = iter(range(lines))

    def interrupt(frame, event, argument):
        if frame.f_code.co_name == "_expand_layer" and next(countdown, None) is None:
            raise KeyboardInterrupt
        return interrupt

    recovery = sys.gettrace()
    sys.settrace(interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            graph.solve((0, 0), (6, 6))
    finally:
        sys.settrace(recovery)
    assert graph.solve((0, 0), (6, 6)) == expected


def test_a_limit_just_after_the_switch_keeps_what_python_proved(monkeypatch):
    def out_of_time(question, problem, monitor, seen, any_tie_order):
        monitor.bound = 0
        raise monitor.limit_reached("max_seconds")

    monkeypatch.setattr("fewest.search.native.attempt.answer", out_of_time)
    with pytest.raises(fewest.LimitReached) as caught:
        fewest.explore(0, lambda n: [2 * n + 1, 2 * n + 2])
    assert caught.value.lower_bound == caught.value.partial.depth > 7


@pytest.mark.parametrize("scale", [1, 0.25], ids=["whole", "float"])
def test_every_algorithm_agrees_on_a_space_that_fills_many_batches(scale):
    size = 20_011

    def moves(x):
        for step in (1, 97, 5003):
            below = (x - step) % size
            yield (x + step) % size, x * x % 5 * scale
            yield below, below * below % 5 * scale

    remaining = fewest.distances(0, moves, weighted=True, engine="python")
    estimates = [remaining[x] * (x % 3 > 0) for x in range(size)]
    options = {"weighted": True, "engine": "native"}
    graph = fewest.graph(0, moves, **options)
    for start in range(7, size, 2500):
        paths = [
            fewest.solve(start, moves, 0, **options),
            fewest.solve(start, moves, 0, reversible=True, **options),
            fewest.solve(
                start, moves, lambda x: x == 0, heuristic=lambda x: estimates[x], **options
            ),
            graph.solve(start, 0),
        ]
        assert {path.cost for path in paths} == {remaining[start]}
    assert next(graph.hardest(0)).cost == max(remaining.values())
