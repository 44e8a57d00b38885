"""Effects of code that was all compiled, once an overflow has given it other objects."""

import collections
import copy
import math
import re
import runpy
import signal
import sys
from functools import cache, partial

import numpy as np
import pytest

import fewest
from fewest.search import depth_first_tiering
from fewest.search.change_check import ChangeCheck
from fewest.search.effect_watch import EffectWatch
from fewest.search.history import History
from fewest.search.native.sampling import Sampler
from fewest.states.reuse.substitution import snapshot_of_all

RULES = """
import collections, functools, operator, numpy as np
bonus, table, seen, queue = [0], {{0: 0}}, {{0}}, collections.deque([0])
array, objects = np.zeros(1, int), np.zeros(1, object)
def bump(numbers):
    numbers[0] += 1
def insist(numbers):
    try:
        numbers[0] += 1
    except:
        numbers[0] = 1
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
class Box:
    def __init__(self, extra):
        self.extra = extra
    def push(self):
        bonus[0] += 1
    def wait(self):
        pass
    def rows(self):
        return bonus if self.extra else [0]
    row = property(rows)
window = slice([0])
box, pair = Box(0), (lambda: 0, lambda: bonus.append(1))
class Wildcard:
    def __eq__(self, other):
        bonus[0] += 1
@functools.cache
def cached():
    return [0]
def pull(it):
    it.extra = 1
lazy, wildcard = collections.defaultdict(int), Wildcard()
append, merge = operator.methodcaller("append", 1), seen.__ior__
lever, pushers = Lever(), (abs, bonus.append)
def moves(x):
    big = (x == {at}) * 9223372036854775807 * 4 > 1 << 63
    either(True, 0, 0), either(False, 0, 0)
    {effect}
    extra = bonus[-1] + table[0] + abs(len(seen) - 1) + queue[0] + {reading}
    return [x + 1 + extra * (x > 1000)] if x < 2000 else []
"""
EFFECTS = (
    *(f"bump(either(big, {it}, [0]))" for it in ("bonus", "table", "queue", "array")),
    *("put(either(big, seen, set()))", "pull(either(big, lever, Lever()))"),
    *("either(big, noisy, abs)(x)", "pushers[big](1)"),
    *("bump(either(big, objects, [0]))", "either(big, seen, [0]).pop()"),
    "either(big, lazy, table)[0]",
    "view = either(big, array, [0])[:]; view[0] = 1",
    "either(big, wildcard, 0) == 0",
    "bump(either(big, cached(), [0])); x += cached()[0] * (x > 1000)",
    "row = either(big, bonus, []); row += [1]",
    "rows = [either(big, bonus, [0])]; rows[0][len(rows.pop()) - 1] = 1",
    "pair[big]()",
    "bump(either(big, window.stop, [0])); x += window.stop[0] * (x > 1000)",
    "either(big, merge, len)({{1}})",
    "insist(either(big, bonus, [0]))",
    "if big:\n        try: put(set())\n        finally: bonus[0] = 1",
    "row, more = either(big, (bonus, [1]), (0, 1)); row += more",
    "rows = [either(big, bonus, [0])]; rows[0][0] = 1",
    "rows = [either(big, bonus, [0])]; rows[0] += [1]",
    "it = Box(big); it.row[0] = 1",
    "it = Box(either(big, bonus, [0])); it.extra[0] = 1",
    "Box.__init__(either(big, box, Box(0)), 1)",
    "getattr(Box(0), either(big, 'push', 'wait'))()",
    "getattr(bonus, either(big, 'append', 'count'))(1)",
    "either(big, append, len)(bonus)",
    "x == {at} and lever + (0 if big else x + None)",
    "x == {at} and lever[0 if big else x + None]",
)
READINGS = {"array": "int(array[0])", "lazy": "len(lazy)", "lever": "lever.extra"}
READINGS |= {"objects": "objects[0]", "box": "box.extra"}
"""Merely reading these calls for a check, which would hide a fault in the other cases."""


@pytest.fixture(autouse=True)
def early_switch(monkeypatch):
    monkeypatch.setattr(History, "is_due", lambda *_: True)


@pytest.mark.parametrize(
    ("effect", "at"), [*((effect, 900) for effect in EFFECTS), (EFFECTS[0], 5), (EFFECTS[6], 5)]
)
def test_an_effect_of_compiled_code_on_other_objects(effect, at, tmp_path):
    reading = next((text for name, text in READINGS.items() if name in effect), "0")
    source = RULES.format(effect=effect.format(at=at), at=at, reading=reading)
    (file := tmp_path / "rules.py").write_text(source)

    def explore(engine):
        return fewest.explore(0, runpy.run_path(str(file))["moves"], engine=engine)

    census = explore("auto")
    assert census.total == explore("python").total != 2001
    assert re.search("only CPython|began again|no longer give", census.stats.reason)


def bump(numbers):
    numbers[0] += 1


def side(x, at):
    """1, except at one state, where an overflow makes it 0."""
    return 1 - (x == at) * 2**62 * 2 // 2**62 // 2


@pytest.mark.parametrize("how", [{}, {"heuristic": lambda x: 0}, {"key": lambda x: -x}])
def test_states_that_only_outgrow_their_layout_stay_native_beside_writes(how):
    steps = [1]

    def moves(x):
        bump(scratch := [0, x * x])
        return [x + scratch[0] * steps[0] if x < 3000 else 2 * x]

    path = fewest.solve(0, moves, lambda x: x > 3000 << 15, engine="native", **how)
    assert (path.cost, path.stats.engine, path.stats.fallbacks > 0) == (3016, "native", True)


class Board:
    def __init__(self, rows):
        self.rows = [list(row) for row in rows]

    def mark(self, row):
        self.rows[row][0] += 1
        self.rows[row].append(0)


@pytest.mark.parametrize("at", [5, 900])
@pytest.mark.parametrize("table", [list, np.array])
def test_an_overflow_beside_writes_to_scratch_data_stays_native(table, at):
    steps, rows = table([1, 1]), [[0], [0]]

    def moves(x):
        (board := Board(rows)).mark(0)
        bump(scratch := rows[0].copy())
        return [x + int(steps[side(x, at)]) * scratch[0] * board.rows[0][0]] if x < 2000 else []

    census = fewest.explore(0, moves)
    assert (census.total, census.stats.engine, census.stats.fallbacks > 0) == (2001, "native", True)


@pytest.mark.parametrize("at", [5, 2500])
@pytest.mark.parametrize("how", [{}, {"engine": "native"}, {"depth_first": True, "within": 2}])
def test_an_overflow_that_picks_an_iterator(at, how, monkeypatch):
    monkeypatch.setattr(depth_first_tiering, "PYTHON_NODES", 100)

    def cost(**options):
        numbers = iter(range(1, 99))

        def moves(x):
            yield x + 1, 1 + next((numbers, iter([0]))[side(x, at)])

        options |= {"heuristic": lambda x: 3001 - x - (x > at), "check_claims": False}
        return fewest.solve(0, moves, 3000, weighted=True, **options).cost

    assert cost(**how) == cost(**how | {"engine": "python"})


def test_a_workdir_takes_an_overflow_that_changes_nothing(tmp_path):
    def explore(mine, folder):
        def moves(x):
            bump((mine, [0])[side(x, 900)] if folder == "changed" else [side(x, 900)])
            return [x + 1 + mine[0]] if x < 1000 else []

        return fewest.explore(0, moves, workdir=tmp_path / folder)

    assert explore([0], "same").stats.store == "disk"
    census = explore([0], "changed")
    assert (census.total, census.stats.engine) == (951, "python")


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


def totals(make_moves, start=0):
    return {fewest.explore(start, make_moves(), engine=it).total for it in ("python", "native")}


def test_a_generator_that_was_not_compiled_and_runs_after_the_rule_has_returned():
    def make_moves():
        count = [0]

        def quiet(x):
            yield min(3000, x + 1 + count[0])

        def loud(x):
            count[0] += 1
            yield x + 1

        return lambda x: (loud, quiet)[side(x, 2500)](x)

    assert totals(make_moves) == {2752}


def test_a_stop_iteration_that_a_built_in_swallows():
    def make_moves():
        count = [0]

        def moves(x):
            found = list(map(lambda row: next(iter(row)), [(1,) if x != 2500 else ()]))  # noqa: C417
            bump((count, [0])[len(found)])
            return [min(3000, x + 1 + count[0])]

        return moves

    assert totals(make_moves) == {2751}


def test_the_sign_of_a_zero_that_only_an_overflow_shows():
    def moves(state):
        x, zero = state
        return [(min(3000, x + 1 + (math.copysign(1, (zero, -1)[side(x, 2500)]) > 0)), zero)]

    assert totals(lambda: moves, (0, -0.0)) == {3001}


class Unclipped:
    def clip(self, low, high, out):
        pass


def test_a_change_that_tracing_misses_is_an_error():
    array = np.zeros(1, int)
    owners = array, Unclipped()

    def moves(x):
        owners[side(x, 2500)].clip(1, 2 + (2400 < x < 2500) * 2**62 * 8 % 2, array)
        return [min(3000, x + 1 + int(array[0]))]

    with pytest.raises(fewest.InvalidRules, match="changed captured data"):
        fewest.explore(0, moves, engine="native")


def test_a_signal_handler_runs_during_a_traced_fallback():
    def handle(*_):
        received.append(1)

    received, before = [], signal.signal(signal.SIGINT, handle)
    try:
        EffectWatch((), frozenset()).run(partial(signal.raise_signal, signal.SIGINT))
    finally:
        signal.signal(signal.SIGINT, before)
    assert received == [1]


def test_what_progress_changes_between_two_fallbacks_is_not_blamed_on_the_rules():
    class Solver:
        limit, reports = 3000, 0

        def moves(self, x):
            return [x + 1 + side(x % 100, 0) * 0] if x < self.limit else []

        def progress(self, _):
            self.reports += 1

    census = fewest.explore(0, (it := Solver()).moves, engine="native", progress=it.progress)
    assert (census.total, census.stats.engine, it.reports > 0) == (3001, "native", True)


class Twins:
    def __init__(self, x, one, other):
        self.x, self.one, self.other = x, one, other

    def __eq__(self, it):
        return self.x == it.x and self.one == it.one and self.other == it.other

    def __hash__(self):
        return hash(self.x)


def test_a_state_with_one_list_twice_that_only_an_overflow_makes():
    def moves(state):
        (twins := copy.deepcopy(state)).one[0] = 1
        if state.x < 3000:
            yield Twins(state.x + 1 + twins.other[0], it := [0], (it, [0])[side(state.x, 2500)])

    assert totals(lambda: moves, Twins(0, [0], [0])) == {3000}


def test_a_fallback_may_read_the_result_of_another_search():
    def line(x):
        return [x + 1] if x < 3000 else []

    depths = fewest.distances(0, line, engine="native")

    def moves(x):
        return [depths[x] + 1 + side(x % 10, 0) * 0] if x < 3000 else []

    assert totals(lambda: moves) == {3001}


def test_a_workdir_believes_no_test_of_identity_on_an_unpacked_state(tmp_path):
    part = tuple(range(3))

    def moves(state):
        x, own = state
        skips = (x == 900) * 2**62 * 4 >= 2**63 and own is part
        return [(x + 1 + skips, own)] if x < 1000 else []

    assert fewest.explore((0, part), moves, workdir=tmp_path).total == 1000


def test_sampling_minds_neither_a_stream_nor_what_other_writers_change(monkeypatch):
    class Solver:
        is_verbose, ticks = False, 0

        def moves(self, x):
            if self.is_verbose:
                print(x, file=sys.__stderr__)
            return [2 * x] if x < 2**50 else []

    def tick(*_):
        solver.ticks += 1
        return run(*_)

    solver, run = Solver(), Sampler._run
    monkeypatch.setattr(Sampler, "_run", tick)
    stats = fewest.explore(1, solver.moves, engine="native").stats
    assert (stats.states, stats.engine, stats.fallbacks, solver.ticks) == (51, "native", 0, 2)


def test_the_comparison_minds_only_attributes_that_the_rules_name():
    class Solver:
        def __init__(self):
            self.steps, self.unnamed = [1], []

        def note(self):
            self.unnamed.append(1)

    solver = Solver()
    check = ChangeCheck(snapshot_of_all([lambda: solver.steps], ()))
    with check.around():
        solver.note()
        solver.unnamed = None
    with pytest.raises(fewest.InvalidRules), check.around():
        solver.steps[0] = 2


def test_a_fallback_gives_no_cache_an_equal_key_of_another_type():
    def cost(engine):
        exponents = [1] * 6000 + [-1] + [2] * 9

        @cache
        def width(number, padding):
            return len(str(number)) + padding

        def moves(x):
            yield x + 1, width(1 ** exponents[x], 0) if x > 5990 else 1

        return fewest.solve(0, moves, 6009, weighted=True, engine=engine).cost

    assert cost("native") == cost("python") == 6009
