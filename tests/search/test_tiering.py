"""When `auto` compiles. The accounts are tested on made-up times, so that no test is timed."""

import functools
import gc
import itertools
import math
import threading

import pytest

import fewest
from fewest.runtime import llvm
from fewest.search import history, identity_objects, tiering
from fewest.search.history import History
from fewest.states import headroom
from fewest.states.rules import PackedRules

MILLISECOND = 0.001


def simulate(python_seconds, native_seconds, calls, states=10_000):
    """The total time of equal calls, given what each native attempt in turn would take."""
    account, total = History(), 0.0
    for _ in range(calls):
        shares = [0.0] if account.starts_native else []
        shares += [n / 20 for n in range(1, 20) if account.is_due(python_seconds * n / 20, 500 * n)]
        share = shares[0] if shares else 1
        account.note_python(python_seconds * share, int(states * share))
        total += python_seconds * share
        if shares:
            account.note_native(seconds := next(native_seconds), states)
            total += seconds
    return total


def attempts(*first, then):
    yield from first
    while True:
        yield then


def test_many_medium_searches_go_native():
    total = simulate(3 * MILLISECOND, attempts(0.1, 0.05, then=0.2 * MILLISECOND), 1000)
    assert total < 0.4


def test_tiny_searches_never_try():
    assert simulate(0.3 * MILLISECOND, iter(()), 10_000) == pytest.approx(3)


def test_short_searches_wait_until_compiling_adds_little(monkeypatch):
    monkeypatch.setattr(history, "FIRST_COMPILATION_SECONDS", 0.1)
    assert simulate(2 * MILLISECOND, iter(()), 2000, states=500) == pytest.approx(4)
    assert simulate(2 * MILLISECOND, attempts(0.5, then=MILLISECOND / 2), 20_000, states=500) < 16


def test_a_slow_native_call_that_broke_even_is_not_held_against_the_rest():
    account = History()
    account.note_python(5 * MILLISECOND, 10_000)
    account.note_native(MILLISECOND, 10_000)
    account.note_native(50 * MILLISECOND, 100_000)
    assert not account.is_due(4 * MILLISECOND, 8000)
    for _ in range(1000):
        account.note_python(5 * MILLISECOND, 10_000)
    assert account.is_due(MILLISECOND, 2000)


def test_an_interruption_does_not_make_tiny_searches_look_costly():
    account = History()
    for call in range(1000):
        account.note_python(0.05 * MILLISECOND + 20 * MILLISECOND * (call % 100 == 99), 50)
    assert not account.is_due(0.05 * MILLISECOND, 50) and account.python_seconds == 0
    account.note_native(0.3 * MILLISECOND, 50)
    assert not account.starts_native


@pytest.mark.parametrize("native", [4 * MILLISECOND, 30 * MILLISECOND, 0.2])
def test_rules_that_never_gain_lose_little(native):
    assert simulate(3 * MILLISECOND, attempts(0.2, then=native), 10_000) < 30 * 1.1


def press(n):
    return (n + 7) % 10000, n * 3 % 10000, n // 2


def test_work_counts_across_calls_and_the_path_stays_the_same():
    first = fewest.solve(1, press, 4321, engine="python")
    paths = [fewest.solve(1, press, 4321) for _ in range(100)]
    assert first.stats.states < tiering.FIXED_SWITCH_STATES
    assert "native" in {path.stats.engine for path in paths}
    assert {path.states for path in paths} == {first.states}


def test_a_native_call_does_not_leave_its_buffers_to_the_collector():
    fewest.solve(1, press, 4321, engine="native")
    gc.collect()
    gc.disable()
    try:
        before = sum(type(each) is PackedRules for each in gc.get_objects())
        fewest.solve(2, press, 4321, engine="native")
        assert sum(type(each) is PackedRules for each in gc.get_objects()) == before
    finally:
        gc.enable()


def test_many_moves_from_few_states_reach_the_fixed_switch():
    steps = set(range(1, 41))

    def moves(n):
        for step in steps - {n % 7}:
            yield (n + step) % 5000

    paths = [fewest.solve(0, moves, 4999) for _ in range(2)]
    assert [path.stats.engine for path in paths] == ["native", "native"]
    assert paths[0].states == paths[1].states


def test_a_short_search_uses_cached_rules_but_compiles_none(monkeypatch):
    monkeypatch.setattr(history, "FIRST_ATTEMPT_SECONDS", 0)
    monkeypatch.setattr(history, "FIRST_COMPILATION_SECONDS", 1e9)
    assert fewest.explore(1, press).stats.engine == "python"
    assert fewest.explore(1, lambda n: [(n + 1) % 30_000]).stats.engine == "native"
    fewest.explore(1, press, engine="native")
    history._histories.clear()
    assert fewest.explore(1, press).stats.engine == "native"


def test_a_few_costly_states_are_compiled():
    def moves(x):
        return [x + 1] if sum(n * x % 7 for n in range(3000)) >= 0 and x < 1000 else []

    assert fewest.explore(0, moves).stats.engine == "native"


def test_cpython_searches_on_while_llvm_works(monkeypatch, tmp_path):
    is_done, compile_module = threading.Event(), llvm.compile_module
    waited = []

    def slowly(*arguments, **keywords):
        waited.append(is_done.wait(60))
        return compile_module(*arguments, **keywords)

    def moves(x):
        return [x + 1] if x < 100_000 and x * x % 1_000_003 != 2_000_003 - x % 9 else []

    monkeypatch.setenv("FEWEST_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(tiering, "_RESTART_STATES", 50_000)
    monkeypatch.setattr(llvm, "compile_module", slowly)
    try:
        census = fewest.explore(0, moves)
    finally:
        is_done.set()
    assert (census.total, census.stats.engine, census.stats.reason) == (100_001, "python", None)
    assert fewest.explore(0, moves, engine="native") == census
    assert waited and all(waited)


def test_the_time_limit_holds_while_llvm_works(monkeypatch, tmp_path):
    is_done, compile_module = threading.Event(), llvm.compile_module
    waited = []

    def slowly(*arguments, **keywords):
        waited.append(is_done.wait(60))
        return compile_module(*arguments, **keywords)

    monkeypatch.setenv("FEWEST_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(tiering, "_RESTART_STATES", -(10**9))  # so that it waits
    monkeypatch.setattr(llvm, "compile_module", slowly)
    try:
        with pytest.raises(fewest.LimitReached, match="max_seconds"):
            fewest.explore(0, lambda x: [x + 1 + (x % 1_000_033 < 0)], max_seconds=1)
    finally:
        is_done.set()
    assert fewest.explore(0, lambda x: [(x + 1) % 1033], engine="native").total == 1033
    assert waited and all(waited)


def test_widening_that_never_ends_goes_back_to_the_paused_search(monkeypatch):
    class Node:
        pass

    nodes, widenings, widen = [Node() for _ in range(30_000)], [], PackedRules.widen
    for number, node in enumerate(nodes):
        node.out = nodes[number + 1 : number + 2]
    monkeypatch.setattr(PackedRules, "widen", lambda *it: widenings.append(1) or widen(*it))
    monkeypatch.setattr(history, "FIRST_ATTEMPT_SECONDS", 0)
    monkeypatch.setattr(tiering, "thread_time", itertools.count(step=1000).__next__)
    assert "no __eq__" in fewest.explore(nodes[0], lambda node: node.out).stats.reason
    monkeypatch.setattr(identity_objects, "STATES_AN_OBJECT", 0)
    monkeypatch.setattr(headroom, "MIN_LINKED_OBJECTS", math.inf)
    census = fewest.explore((nodes[0], 0), lambda at: [(node, 0) for node in at[0].out])
    assert (census.total, census.stats.engine, census.stats.reason) == (30_000, "python", None)
    assert len(widenings) == 1


def test_many_objects_are_copied_once_or_not_at_all():
    class Node:
        pass

    def moves(state):
        return [(node, 0) for node, _ in state[0].out]

    nodes = [Node() for _ in range(3000)]
    for number, node in enumerate(nodes):
        node.out = [(nodes[(number + step) % 3000], 1) for step in (1, 7)]
    census = fewest.explore((nodes[0], 0), moves, engine="native")
    assert (census.total, census.stats.fallbacks) == (3000, 0)
    assert identity_objects.states_to_repay([(node, 0) for node in nodes]) > 3000
    assert identity_objects.states_to_repay([(nodes[n % 99], n) for n in range(3000)]) == 0


def test_many_refused_searches_say_why_once(capsys, monkeypatch):
    calls = []

    def moves(x):
        calls.append(x)
        return [x + 1] if x < 5000 else []

    monkeypatch.setattr(tiering, "SLOW_SECONDS", 0.02)
    monkeypatch.setattr(history, "FIRST_ATTEMPT_SECONDS", 0.001)
    reasons = [fewest.explore(0, moves).stats.reason for _ in range(100)]
    assert "test_tiering.py" in reasons[-1]
    assert capsys.readouterr().err.count(reasons[-1]) == 1


@functools.cache
def soil(x, y):
    return (31 * x + 17 * y) % 1009 if 0 in (x, y) else (soil(x - 1, y) * soil(x, y - 1) + 5) % 1009


def dig(cell):
    x, y = cell
    for a, b in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
        if 0 <= a < 30 and 0 <= b < 900 and soil(a, b) % 9:
            yield a, b


@pytest.mark.parametrize("engine", ["python", "native", "auto"])
def test_a_recursive_memo_that_only_native_code_has_filled(engine):
    soil.cache_clear()
    assert fewest.solve((1, 1), dig, lambda cell: cell[1] == 800, engine=engine).cost == 861


def test_a_recursion_without_end_is_the_users_own_error(engine):
    with pytest.raises(RecursionError):
        fewest.solve(0, lambda x: [endless(x) + 1], 5, engine=engine)


def endless(x):
    return x if x < 3 else endless(x + 1) % 7


def first_even(members):
    for each in members:
        if each % 2 == 0:
            return each
    return 1


def test_a_failed_order_guard_goes_back_to_python(monkeypatch):
    def moves(state):
        step, members, total = state
        following = frozenset([16, 8] if step == 900 else [8 + step % 2 * 8, 3])
        return [(step + 1, following, (total + first_even(members)) % 64)] * (step < 1000)

    monkeypatch.setattr(history, "FIRST_ATTEMPT_SECONDS", 0)
    start = 0, frozenset([8, 3]), 0
    found = fewest.distances(start, moves)
    assert "the order of a set" in found.stats.reason
    assert dict(found) == dict(fewest.distances(start, moves, engine="python"))
    assert "the order of a set" in fewest.distances(start, moves, engine="native").stats.reason


@pytest.mark.parametrize(("goal", "engine"), [(3000, "python"), (300_000, "native")])
def test_long_assembly_waits_for_a_large_search(monkeypatch, tmp_path, goal, engine):
    def moves(n):
        return [m for m in (n + 1, n + 3, n - 7) if 0 <= m < 400_001]

    def admit(tier, length):
        return real(tier, tiering._LONG_ASSEMBLY + 1)

    real = tiering._Tiering._admit
    monkeypatch.setenv("FEWEST_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(tiering._Tiering, "_admit", admit)
    monkeypatch.setattr(History, "is_due", lambda *_: True)
    path = fewest.solve(0, moves, goal)
    assert (path.cost, path.stats.engine) == (goal // 3, engine)
