"""Effects of code that was all compiled, once an overflow has given it other objects."""

import collections
import re
import runpy
import threading

import pytest

import fewest
from fewest.compiler.errors import OnceCompiled
from fewest.search.history import History
from fewest.search.undo_log import UndoLog

RULES = """
import collections, functools, numpy as np
bonus, table, seen, queue = [0], {{0: 0}}, {{0}}, collections.deque([0])
array, ballast = np.zeros(1, int), [{ballast}]
def bump(numbers):
    numbers[0] += 1
def put(items):
    items.add(1)
def either(flag, one, other):
    return one if flag else other
def noisy(x):
    bonus[0] += 1
def counter():
    count = 0
    def step(by):
        nonlocal count
        count += by
        return count
    return step
class Lever:
    extra = 0
    def __add__(self, other):
        bonus[0] += 1
    __getitem__ = __add__
class Wildcard:
    def __eq__(self, other):
        bonus[0] += 1
@functools.cache
def cached():
    return [0]
def pull(it):
    it.extra = 1
lazy, wildcard = collections.defaultdict(int), Wildcard()
lever, pushers = Lever(), (abs, bonus.append)
def moves(x):
    big = (x == {at}) * 9223372036854775807 * 4 > 1 << 63
    either(True, 0, 0), either(False, 0, 0)
    {effect}
    extra = bonus[-1] + table[0] + len(seen) + queue[0] + {reading}
    return [x + 1 + (extra + ballast[x % len(ballast)]) * (x > 1000)] if x < 2000 else []
"""
EFFECTS = (
    *(f"bump(either(big, {it}, [0]))" for it in ("bonus", "table", "queue", "array")),
    *("put(either(big, seen, set()))", "pull(either(big, lever, Lever()))"),
    *("either(big, noisy, abs)(x)", "pushers[big](1)"),
    "either(big, lazy, table)[0]",
    "view = either(big, array, [0])[:]; view[0] = 1",
    "either(big, wildcard, 0) == 0",
    "bump(either(big, cached(), [0])); x += cached()[0] * (x > 1000)",
    "row = either(big, bonus, []); row += [1]",
    "x == {at} and lever + (0 if big else x + None)",
    "x == {at} and lever[0 if big else x + None]",
)
READINGS = {"array": "int(array[0])", "lazy": "len(lazy)", "lever": "lever.extra"}
"""Merely reading these calls for a check, which would hide a fault in the other cases."""


@pytest.fixture(autouse=True)
def early_switch(monkeypatch):
    monkeypatch.setattr(History, "is_due", lambda *_: True)


@pytest.fixture(autouse=True)
def no_earlier_threads(monkeypatch):
    """Those of the test runner and of other tests would keep changes from being undone."""
    listed, earlier = threading.enumerate, set(threading.enumerate())
    monkeypatch.setattr(threading, "enumerate", lambda: list(set(listed()) - earlier))


@pytest.mark.parametrize(
    ("effect", "at", "ballast"),
    [
        *((effect, 900, 1) for effect in EFFECTS),
        *((EFFECTS[0], 5, 1), (EFFECTS[6], 5, 1), (EFFECTS[0], 900, 3000)),
    ],
)
def test_an_effect_of_compiled_code_on_other_objects(effect, at, ballast, tmp_path):
    reading = next((text for name, text in READINGS.items() if name in effect), "0")
    fields = {"at": at, "ballast": "0, " * ballast, "reading": reading}
    source = RULES.format(effect=effect.format(at=at), **fields)
    (file := tmp_path / "rules.py").write_text(source)

    def explore(engine):
        return fewest.explore(0, runpy.run_path(str(file))["moves"], engine=engine)

    census = explore("auto")
    assert census.total == explore("python").total < 1400
    assert re.search("only CPython|began again|no longer give", census.stats.reason)


def test_an_overflow_beside_writes_to_scratch_data_stays_native():
    steps = [1]

    def bump(numbers):
        numbers[0] += 1

    def moves(x):
        bump(scratch := [(x % 100 == 99) * 9223372036854775807 * 4 % 2, x // 2])
        return [x + scratch[0] * steps[0]] if x < 2000 else []

    census = fewest.explore(0, moves)
    assert (census.total, census.stats.engine) == (2001, "native")
    assert census.stats.fallbacks > 0


@pytest.mark.parametrize("kind", ["defaultdict", "memo"])
def test_an_overflow_that_picks_a_dict_which_native_code_did_not_fill(kind):
    def cost(engine):
        filled = {} if kind == "memo" else collections.defaultdict(int)
        tables = {-2: 0}, filled

        def remembered(x):
            if x not in filled:
                filled[x] = x // 5000
            return filled[x]

        height = remembered if kind == "memo" else lambda x: filled[x]

        def moves(x):
            yield x + 1 + height(x)
            if x - 1 in tables[((x == 900) * 9223372036854775807 * 4).bit_length() > 64]:
                yield 1000

        return fewest.solve(0, moves, 1000, engine=engine).cost

    assert cost("native") == cost("python") == 901


def test_an_effect_of_a_goal_at_a_state_outside_the_layout():
    def cost(engine):
        excuses = [1]

        def is_goal(state):
            if state[1] is None and excuses:
                return not excuses.pop()
            return state[1] is None

        def moves(state):
            return [(state[0] + 1, None if state[0] >= 3000 else 0)] if state[0] < 3005 else []

        return fewest.solve((0, 0), moves, is_goal, engine=engine).cost

    assert cost("auto") == cost("python") == 3002


def test_what_another_thread_changes_during_a_fallback_is_not_undone():
    orders, is_done = [], threading.Event()
    log = UndoLog([lambda: orders], may_grow=False)
    other = threading.Thread(target=is_done.wait)
    other.start()
    try:
        with pytest.raises(OnceCompiled):
            log.run(lambda: orders.append(1))
    finally:
        is_done.set()
        other.join()
    assert orders == [1]
