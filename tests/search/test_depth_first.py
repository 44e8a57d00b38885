"""IDA* and `within` on the user's own states, in both engines."""

import math
import random
import signal
from decimal import Decimal
from fractions import Fraction

import pytest

import fewest
from fewest import AnyOf
from fewest.search.native.depth_first import traversal


def random_graph(seed):
    """Rules that share their code, with cycles and free moves, and a heuristic that is admissible
    but not consistent."""
    rng = random.Random(seed)
    prices = rng.choice([(1,), (0, 1, 2), (1, 50, 999)])
    targets = [rng.randrange(100) for _ in range(200)] + [99]
    costs = [rng.choice(prices) for _ in range(200)] + [999]

    def moves(x):
        return [(targets[i], costs[i]) for i in (2 * x, 2 * x + 1)]

    graph = fewest.graph(AnyOf(*range(100)), moves, weighted=True, engine="python")
    true = graph.distances_to(AnyOf(98, 99))
    estimates = [rng.randint(0, true.get(x, 500)) for x in range(100)] + [999]
    return moves, lambda x: estimates[x], true


def test_both_engines_give_the_same_cheapest_path():
    solved = 0
    for seed in range(25):
        moves, heuristic, true = random_graph(seed)
        outcomes = []
        for engine in ("python", "native"):
            options = {"weighted": True, "heuristic": heuristic, "engine": engine}
            try:
                path = fewest.solve(AnyOf(0, 1), moves, AnyOf(98, 99), depth_first=True, **options)
            except fewest.NoSolution:
                assert 0 not in true and 1 not in true
                continue
            assert path.cost == min(true.get(0, math.inf), true.get(1, math.inf))
            outcomes.append(path)
            for depth_first in (True, False):
                loose = fewest.solve(
                    AnyOf(0, 1), moves, AnyOf(98, 99), depth_first=depth_first, within=2, **options
                )
                assert loose.lower_bound <= path.cost <= loose.cost <= 2 * loose.lower_bound
        assert outcomes[:1] == outcomes[1:]
        solved += bool(outcomes)
    assert 10 < solved < 25


def dslr(n):
    return 2 * n % 10000, (n - 1) % 10000, n % 1000 * 10 + n // 1000, n % 10 * 1000 + n // 10


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_the_path_is_that_of_breadth_first_search_on_any_threads(threads, monkeypatch):
    monkeypatch.setattr(traversal, "_MIN_PARALLEL_NODES", 100)
    monkeypatch.setattr(traversal, "_SPLIT_NODES_A_THREAD", 10)
    for goal in range(17, 10000, 1400):
        path = fewest.solve(1, dslr, goal, depth_first=True, engine="native", threads=threads)
        assert path == fewest.solve(1, dslr, goal, engine="python")
        assert (path.stats.algorithm, path.stats.engine) == ("IDA*", "native")


def test_a_long_path_takes_few_iterations(engine):
    path = fewest.solve(
        0, lambda x: (x - 1, x + 1), lambda x: x == 3000, depth_first=True, engine=engine
    )
    assert path.cost == 3000 and path.stats.generated < 300_000


def test_states_may_outgrow_their_layout_and_64_bits():
    def moves(x):
        return x * x * x + 1, x + 2

    path = fewest.solve(2, moves, lambda x: x % 1009 == 500, depth_first=True, engine="native")
    assert path == fewest.solve(2, moves, lambda x: x % 1009 == 500, engine="python")
    assert path.stats.fallbacks > 0


def test_a_key_tells_repeats_and_goals(engine):
    def moves(state):
        return [((state[0] * 3 + k) % 50, state[1] + 1) for k in (0, 10)]

    options = {"key": lambda state: state[0], "depth_first": True, "engine": engine}
    assert (
        fewest.solve((1, 0), moves, (7, 0), **options).cost
        == fewest.solve((1, 0), moves, lambda s: s[0] == 7).cost
    )
    with pytest.raises(fewest.NoSolution):
        fewest.solve((1, 0), moves, (2, 0), **options)


def test_an_error_waits_for_the_end_of_its_iteration(engine):
    def moves(x):
        return [3 * x + 1, 3 * x + 2 + 0 // (x - 1), 3 * x + 3]

    assert fewest.solve(0, moves, 3, depth_first=True, engine=engine).cost == 1
    with pytest.raises(ZeroDivisionError):
        fewest.solve(0, moves, 30, depth_first=True, engine=engine)


@pytest.mark.parametrize("third", [1 / 4, Fraction(1, 3)])
def test_costs_that_are_not_whole_stay_in_python(third, monkeypatch):
    def moves(x):
        return [((x + 1) % 500, third), (2 * x % 500, 1)]

    monkeypatch.setattr("fewest.search.depth_first_tiering.PYTHON_NODES", 0)
    path = fewest.solve(1, moves, 377, weighted=True, depth_first=True)
    assert path.cost == fewest.solve(1, moves, 377, weighted=True).cost
    assert path.stats.engine == "python" and "cost" in path.stats.reason


def tree(x):
    return (5 * x + 1) % (1 << 40), (5 * x + 2) % (1 << 40), (5 * x + 3) % (1 << 40)


@pytest.mark.parametrize("limit", [{"max_cost": 4}, {"max_states": 5000}, {"max_seconds": 0.3}])
def test_limits_give_a_lower_bound(engine, limit):
    with pytest.raises(fewest.LimitReached) as caught:
        fewest.solve(0, tree, -1, depth_first=True, engine=engine, **limit)
    assert caught.value.limit in limit and caught.value.stats.algorithm == "IDA*"
    assert caught.value.lower_bound == 5 if "max_cost" in limit else caught.value.lower_bound < 30


def test_ctrl_c_ends_a_search_on_threads():
    def interrupt(progress):
        if progress.states > 1_000_000 and not sent:
            sent.append(True)
            signal.raise_signal(signal.SIGINT)

    sent = []
    with pytest.raises(KeyboardInterrupt):
        fewest.solve(0, tree, -1, depth_first=True, threads=2, progress=interrupt)


def test_weighted_a_star_expands_less_and_a_false_heuristic_is_still_caught(engine):
    walls = {(x, y) for x in range(5, 60, 6) for y in range(60) if (x * 7 + y) % 13}

    def moves(cell):
        near = [(cell[0] + dx, cell[1] + dy) for dx, dy in ((0, 1), (1, 0), (0, -1), (-1, 0))]
        return [(x, y) for x, y in near if 0 <= x < 61 and 0 <= y < 60 and (x, y) not in walls]

    def solve(factor=1, **options):
        def distance(cell):
            return factor * (abs(60 - cell[0]) + abs(30 - cell[1]))

        return fewest.solve((0, 0), moves, (60, 30), heuristic=distance, engine=engine, **options)

    exact, loose = solve(), solve(within=math.inf)
    assert 90 <= loose.lower_bound <= exact.cost <= loose.cost
    assert loose.stats.expanded < exact.stats.expanded / 2
    with pytest.raises(fewest.InvalidRules, match="overestimates"):
        solve(9, within=2)


def late_fraction(x):
    """Its cheapest path, 3000.5, ends with a fraction far beyond the first layout."""
    if x == 0:
        return [(1, 1), (2, 1)]
    if x == 1:
        return [(-1, 3000)]
    if x < 10**12:
        return [(x + 1 if x < 1000 else x * 1000, 1)]
    return [(-1, 1998.5)]


def test_bounds_are_not_rounded_up_for_costs_that_are_whole_so_far():
    def solve(**options):
        options |= {"weighted": True, "depth_first": True, "derive": False}
        return fewest.solve(0, late_fraction, -1, heuristic=lambda x: 2999.5 * (x == 2), **options)

    for engine in ("python", "native"):
        assert solve(within=2, engine=engine).lower_bound == 1500.5
    with pytest.raises(fewest.NotCompilable, match="not whole"):
        solve(engine="native")


def test_rules_that_must_stay_in_python_still_get_an_answer():
    def moves(x):
        return [x + step] if x < 9 else []

    def progress(_):
        nonlocal step
        step = 1

    step = 1
    path = fewest.solve(0, moves, 5, depth_first=True, engine="native", progress=progress)
    assert (path.cost, path.stats.engine) == (5, "python")


def test_free_moves_that_only_a_key_shows_to_be_a_cycle():
    def moves(state):
        x, turns = state
        return [((x ^ 1, turns + 1), 0), ((x + 2, turns + 1), 1)]

    options = {"weighted": True, "depth_first": True, "engine": "native", "max_seconds": 20}
    assert fewest.solve((0, 0), moves, (7, 0), key=lambda state: state[0], **options).cost == 3


@pytest.mark.parametrize("within", [1, 1.5])
def test_a_move_of_infinite_cost_is_still_a_move(within):
    def moves(x):
        return [(x + 1, math.inf if x == 2 else 1)] if x < 5 else []

    how = {"weighted": True, "depth_first": True, "within": within}
    assert fewest.solve(0, moves, 4, **how).cost == math.inf
    with pytest.raises(fewest.LimitReached):
        fewest.solve(0, moves, 4, max_cost=9, **how)
    with pytest.raises(fewest.NoSolution):
        fewest.solve(0, moves, 9, **how)


@pytest.mark.parametrize("depth_first", [False, True])
@pytest.mark.parametrize("price", [Decimal("0.25"), Fraction(1, 3), 2**60 + 1, 10**400])
def test_exact_costs_with_a_fractional_weight_and_a_dead_end(price, depth_first):
    def moves(x):
        return [(-1, price), (x + 1, price)]

    def heuristic(x):
        return math.inf if x < 0 else (2 - x) * price

    how = {"weighted": True, "depth_first": depth_first, "within": 1.5, "heuristic": heuristic}
    assert fewest.solve(0, moves, lambda x: x == 2, **how).cost == 2 * price


def test_weighted_a_star_keeps_the_path_that_it_knew_at_a_limit():
    def moves(x):
        return [(-1, 5000), (x + 1, 1)]

    how = {"weighted": True, "within": 2, "heuristic": lambda _: 0, "max_states": 100}
    with pytest.raises(fewest.LimitReached) as caught:
        fewest.solve(0, moves, -1, **how)
    known = caught.value.partial
    assert (known.states, known.lower_bound) == ((0, -1), caught.value.lower_bound)


def test_integer_costs_stay_native_after_the_same_rules_have_run_on_floats():
    def solve(cost, extra):
        table = [[(1, cost), (2, cost + extra)], [(2, cost)], [(0, cost)]]
        how = {"heuristic": lambda n: 0, "depth_first": type(cost) is int, "engine": "native"}
        path = fewest.solve(0, lambda n: table[n], 2, weighted=True, **how)
        return path.cost, path.stats.engine

    found = [solve(cost, extra) for extra, cost in enumerate((1, 2, 0.5, 1.5, 1))]
    assert found == [(cost, "native") for cost in (1, 3, 1.0, 3.0, 2)]
