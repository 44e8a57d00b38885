"""Side effects that the compiler does not meet: those that are over, and those that it skips."""

import math
import runpy
import sys
from collections import defaultdict

import pytest

import fewest
from fewest.search import depth_first_tiering, tiering
from fewest.search.history import History
from fewest.search.repetition import RepeatCheck

END = 3000


@pytest.fixture(autouse=True)
def early_switch(monkeypatch):
    monkeypatch.setattr(History, "is_due", lambda *_: True)


def popped(at=3):
    ladders = {at: at + 1000}

    def moves(x):
        if x < END:
            yield fewest.Move(x + 1)
        if x in ladders:
            yield fewest.Move(ladders.pop(x))

    return moves


def flag():
    used = False

    def moves(x):
        nonlocal used
        if x < END:
            yield fewest.Move(x + 1)
        if x == 40 and not used:
            used = True
            yield fewest.Move(1000)

    return moves


def added_key():
    seen = defaultdict(list)

    def moves(x):
        if x < END:
            yield fewest.Move(x + 1)
        if x == 40 and "door" not in seen:
            yield fewest.Move(1000 + len(seen["door"]))

    return moves


def replaced():
    def jump(x):
        nonlocal step
        step = lambda x: x + 1  # noqa: E731
        return 1000

    step = jump
    return lambda x: [fewest.Move(step(x))] if x < END else []


QUESTIONS = {
    "solve": lambda moves, **how: fewest.solve(0, moves, END, **how).cost,
    "Dijkstra": lambda moves, **how: fewest.solve(0, moves, END, weighted=True, **how).cost,
    "key": lambda moves, **how: fewest.solve(0, moves, END, key=abs, **how).cost,
    "explore": lambda moves, **how: fewest.explore(0, moves, **how).layers,
    "distances": lambda moves, **how: dict(fewest.distances(0, moves, weighted=True, **how)),
    "solutions": lambda moves, **how: fewest.solutions(0, moves, END, **how).cost,
    "graph": lambda moves, **how: dict(fewest.graph(0, moves, **how).distances_to(END)),
}


@pytest.mark.parametrize(
    ("question", "make"),
    [
        *((question, popped) for question in QUESTIONS),
        *(("solve", make) for make in (flag, added_key, replaced)),
    ],
)
def test_an_effect_that_is_over_keeps_the_search_in_python(question, make):
    ask = QUESTIONS[question]
    assert ask(make(), check_claims=False) == ask(make(), check_claims=False, engine="python")


@pytest.mark.parametrize("make", [flag, added_key])
def test_an_effect_while_sampling_is_refused(make):
    with pytest.raises(fewest.NotCompilable, match="when the search began again"):
        fewest.solve(0, make(), END, engine="native")


def test_a_call_that_starts_in_native_code_takes_no_samples(monkeypatch):
    monkeypatch.setattr(History, "starts_native", True)
    assert fewest.solve(0, flag(), END).cost == 41 + END - 1000


def test_an_effect_between_two_attempts(monkeypatch):
    from fewest.search.native import engine

    def postpone(self, *arguments, **options):
        monkeypatch.undo()
        monkeypatch.setattr(History, "is_due", lambda _, seconds, states: states > 1000)
        raise tiering._Postponed

    monkeypatch.setattr(engine.NativeEngine, "_while_small", postpone)
    used = False

    def moves(x):
        nonlocal used
        if x < END:
            yield x + 1
        if x == 900 and not used:
            used = True
            yield 2000

    assert fewest.solve(0, moves, END).cost == 901 + END - 2000


def test_pure_rules_are_repeated_only_once(monkeypatch):
    calls, repeats = [], RepeatCheck._repeats
    monkeypatch.setattr(RepeatCheck, "_repeats", lambda *it: calls.append(it) or repeats(*it))
    monkeypatch.setattr(tiering, "FIXED_SWITCH_STATES", 1000)
    steps, is_verbose = frozenset({1, 2}), False

    def moves(x):
        if is_verbose:
            print(x)
        for step in steps | {x % 3 + 1}:
            yield x + step, 1

    path = fewest.solve(0, moves, END, weighted=True)
    assert (path.stats.engine, len(calls)) == ("native", 1)


def test_a_table_that_is_filled_at_first_use_compiles():
    table = []

    def moves(x):
        if not table:
            table.extend([1, 7])
        return [x + step for step in table]

    path = fewest.solve(0, moves, 7000)
    assert (path.cost, path.stats.engine) == (1000, "native")


def test_depth_first_search_does_not_start_an_iteration_again(monkeypatch):
    monkeypatch.setattr(depth_first_tiering, "PYTHON_NODES", 100)

    def cost(**options):
        traps = {10}

        def heuristic(x):
            if x in traps:
                traps.remove(x)
                return 500
            return 400 - x

        def moves(x):
            return [(x + 1, 1), (x + 2, 3)] if x < 399 else [(400, 1)]

        how = {"weighted": True, "depth_first": True, "check_claims": False, "within": 2}
        return fewest.solve(0, moves, 400, heuristic=heuristic, **how, **options).cost

    assert cost() == cost(engine="python") == 401


def test_nothing_is_derived_from_rules_that_have_changed(monkeypatch):
    monkeypatch.setattr(History, "is_due", lambda *_: False)
    monkeypatch.setattr("fewest.search.strategy.BEST_FIRST_STATES", 4096)
    start, goal = (3, 7, 1, 5, 0, 6, 2, 4), tuple(range(8))
    shortcuts = [goal]

    def moves(stack):
        for size in range(2, 9):
            yield stack[:size][::-1] + stack[size:], 2
        if shortcuts:
            yield shortcuts.pop(), 13

    path = fewest.solve(start, moves, goal, weighted=True)
    assert (path.cost, "began again" in path.stats.heuristic) == (13, True)


SKIPPED = """
bonus, total = [0], 0
push = bonus.insert
def bump(numbers):
    numbers[0] = 1
class Lever:
    pulled = property(lambda self: bump(bonus))
    __neg__ = pulled.fget
lever = Lever()
def moves(x):
    global total
    alias = bonus
    bump([0])
    {}
    return [x + 1 + bonus[0] + total] if x < 600 else []
"""
IN_A_HANDLER = "try: x == 500 and x + None\n    except TypeError: {}"


@pytest.mark.parametrize(
    ("place", "effect"),
    [
        *((IN_A_HANDLER, it) for it in ("alias[0] = 1", "bump(bonus)", "push(0, 1)", "total = 1")),
        *(
            (IN_A_HANDLER, it)
            for it in ("alias[:0] = [1]", "bonus[0] += 1", "lever.pulled", "-lever")
        ),
        ("if x * 18446744073709552 // 4 >= 1 << 61: {}", "bonus.insert(0, 1)"),
    ],
)
def test_an_effect_that_only_cpython_comes_to(place, effect, tmp_path):
    (file := tmp_path / "rules.py").write_text(source := SKIPPED.format(place.format(effect)))
    exec(compile(source, str(file), "exec"), rules := {})
    tracer = sys.gettrace()
    census = fewest.explore(0, rules["moves"])
    assert (census.total, census.stats.engine, sys.gettrace()) == (551, "python", tracer)
    assert "only CPython" in census.stats.reason


@pytest.mark.parametrize("effect", ["total = 1", "total += 1", "globals().update(total=1)"])
@pytest.mark.parametrize("engine", ["auto", "native"])
def test_tracing_stops_skipped_code_in_rules_that_change_no_object(effect, engine, tmp_path):
    source = f"""
total = 0
def moves(x):
    global total
    if (x == 500) * (1 << 62) * 4 >= 1 << 63:
        {effect}
    return [x + 1 + total] if x < 600 else []
"""
    (file := tmp_path / "rules.py").write_text(source)
    census = fewest.explore(0, runpy.run_path(str(file))["moves"], engine=engine)
    assert (census.total, census.stats.engine) == (551, "python")


@pytest.mark.parametrize("numbered", [0, 1000])
def test_an_effect_in_a_goal_that_only_cpython_comes_to(numbered, monkeypatch):
    monkeypatch.setattr("fewest.search.native.engine.MAX_NUMBERED_STATES", numbered)
    target = [900]

    def is_goal(x):
        try:
            if x == 500:
                x + None
        except TypeError:
            target[0] = 700
        return x == target[0]

    def moves(x):
        return [(x + 1 + (x == 499) * x**40 * 0) % 1000]

    assert fewest.solve(0, moves, is_goal, engine="native").cost == 700


def test_skipped_code_that_nothing_comes_to_lets_the_layout_widen():
    errors, doors = {"count": 0}, {}

    def moves(x):
        if x is None:
            return
        found = []
        try:
            found.append(x + 1 if x not in doors else doors.pop(x))
        except ValueError:
            errors["count"] += 1
        yield from found
        if x == 2000:
            yield from (3 * x, None)
            found.clear()

    path = fewest.solve(0, moves, lambda x: x == 7000, engine="native")
    assert (path.cost, path.stats.engine) == (3001, "native")
    assert path.stats.fallbacks > 0


def counted_in_a_handler():
    counts = [0]

    def moves(x):
        try:
            x == 5 and x + None
        except TypeError:
            counts[0] += 1
        return [x + 1 + (counts[0] if x == 2000 else 0)] if x < END else []

    return moves


def counted_after_an_overflow():
    count = 0

    def moves(x):
        nonlocal count
        if (x % 50) * 400_000_000_000_000_000 // 4 >= 1 << 61:
            count += 1
        return [x + 1 + (count % 7 if x == 2000 else 0)] if x < END else []

    return moves


@pytest.mark.parametrize("effect", ["bump(bonus)", "alias[0] += 1", "lever.pulled"])
def test_repeating_a_search_does_not_repeat_an_effect_through_an_alias(effect, tmp_path):
    def total(engine):
        place = "if (x == 5) * 9223372036854775807 * 4 > 1 << 63: {}"
        source = SKIPPED.format(place.format(effect)).replace("numbers[0] = 1", "numbers[0] += 1")
        (file := tmp_path / "rules.py").write_text(source.replace("+ total", "* (x > 300)"))
        rules = runpy.run_path(str(file))
        return fewest.explore(0, rules["moves"], engine=engine).total, rules["bonus"]

    assert total("auto") == total("python") == (452, [1])


def test_pure_code_past_a_layout_from_an_earlier_call_is_repeated():
    def moves(state):
        x, is_late = state
        if is_late is None:
            return [(x + 1, 0)]
        return [(x + 1, None if x == 10 else 0)] if x < END else []

    fewest.explore((20, 0), moves, engine="native")
    assert fewest.explore((0, 0), moves).stats.engine == "native"


@pytest.mark.parametrize("engine", ["auto", "native"])
@pytest.mark.parametrize("make", [counted_in_a_handler, counted_after_an_overflow])
def test_repeating_a_search_does_not_repeat_an_effect(make, engine):
    right = fewest.solve(0, make(), END, engine="python").cost
    if (make, engine) == (counted_after_an_overflow, "native"):
        with pytest.raises(fewest.NotCompilable, match="keep the rules pure"):
            fewest.solve(0, make(), END, engine=engine)
    else:
        assert fewest.solve(0, make(), END, engine=engine).cost == right


def test_an_effect_in_a_goal_while_sampling_is_refused():
    excuses = [1]

    def is_goal(x):
        return not excuses.pop() if x == 40 and excuses else x in (40, END)

    with pytest.raises(fewest.NotCompilable, match="when the search began again"):
        fewest.solve(0, lambda x: [x + 1], is_goal, engine="native")


@pytest.mark.parametrize("weighted", [False, True])
def test_the_names_of_moves_need_not_be_equal(weighted):
    class Name:
        pass

    def moves(x):
        return [fewest.Move(x + 1, Name())]

    for engine in "auto", "native":
        path = fewest.solve(0, moves, 600, weighted=weighted, engine=engine)
        assert path.stats.engine == "native"


@pytest.mark.parametrize(("handler", "total"), [("bump([0])", 601), ("bump(bonus)", 551)])
def test_a_search_on_disk_starts_again_in_python_at_skipped_code(handler, total, tmp_path):
    (file := tmp_path / "rules.py").write_text(SKIPPED.format(IN_A_HANDLER.format(handler)))
    moves = runpy.run_path(str(file))["moves"]
    census = fewest.explore(0, moves, workdir=tmp_path / "work")
    assert (census.total, census.stats.engine) == (total, "python")


@pytest.mark.filterwarnings("error")
def test_closing_a_generator_in_a_fallback_prints_nothing():
    def shares(count):
        for place in range(count):
            try:
                yield 6 // (place - 2)
            except ZeroDivisionError:
                yield 99

    def inverses(x):
        try:
            return tuple(10 // (share + 3) for share in shares(x % 6))
        except ZeroDivisionError:
            return ()

    def moves(state):
        return [(state[0] + 1, inverses(state[0]))] if state[0] < 120 else []

    native, python = (fewest.explore((0, ()), moves, engine=it) for it in ("native", "python"))
    assert native == python


def test_an_effect_that_is_spent_before_types_turn_out_to_mix():
    shortcuts = {3: 50}

    def moves(state):
        if (x := state[0]) < 60:
            yield x + 1, x > 5
            if shortcuts and x in shortcuts:
                yield shortcuts.pop(x), 0

    with pytest.raises(fewest.NotCompilable, match="began again"):
        fewest.solve((0, 0), moves, lambda state: state[0] == 55, engine="native")


CALLBACKS = """
import heapq, json, logging, sys, threading
import numpy as np
steps, log, limit, calls, event, table = [[1]], [], 600, 0, threading.Event(), np.ones(3, int)
row, view = steps[0], table[:1]
writer = (row.reverse() for _ in range(99))
class Level:
    extra = 0
    def __init__(self):
        self.steps, self.log, self.calls = steps, [], 0
    def moves(self, x):
        return [x + self.steps[0][0] * int(table[0]) + self.extra] if x < limit else []
    def report(self, progress):
        self.calls += 1
        self.log.append(progress)
level = Level()
def shorten():
    global limit
    limit = 600
def callback(progress):
    global calls
    {}
"""
HARMLESS = (
    *(
        "print(progress.states / len(steps[0]), limit); sys.stdout.flush()",
        "log.append(len(steps))",
    ),
    *("calls += 1; print(len(steps))", "print(json.dumps(steps))"),
    *("calls += 1", "level.report(progress)", "logging.debug('%s', progress)", "event.set()"),
)
HARMFUL = (
    *("view[0] = 1", "next(writer)", "alias = table; alias += 0"),
    *("row[0] = 1", "steps.append([])", "heapq.heappush(row, 2)", "shorten()", "table.fill(1)"),
    *(
        "level.extra = 0",
        "Level.extra = 0",
        "globals()['limit'] = 600",
        "alias = row; alias += [1]",
    ),
)


@pytest.mark.parametrize("body", HARMLESS + HARMFUL)
def test_a_callback_that_may_change_data_keeps_the_search_in_python(body):
    exec(CALLBACKS.format(body), scope := {})
    census = fewest.explore(0, scope["level"].moves, progress=scope["callback"], engine="native")
    assert (census.total, census.stats.engine) == (601, "python" if body in HARMFUL else "native")


@pytest.mark.parametrize("bound", [None, lambda x: math.inf])
@pytest.mark.parametrize("engine", ["auto", "native"])
def test_a_score_that_changes_data(bound, engine):
    def best(engine):
        scored = [0]

        def score(x):
            scored[0] += 1
            return x

        def moves(x):
            return [x + 1] if x < 1500 + min(scored[0], 2000) else []

        how = {"bound": bound, "check_claims": False, "engine": engine}
        return fewest.best(0, moves, score, **how).cost

    assert best(engine) == best("python")


def test_a_pure_score_may_share_data_with_the_moves():
    steps = [1, 2]

    def score(x):
        x += len(steps)
        return x % 50

    def moves(x):
        return [(x + step) % 100 for step in steps]

    assert (
        fewest.best(0, moves, score, bound=lambda x: 49, engine="native").stats.engine == "native"
    )


def test_an_effect_past_a_layout_from_an_earlier_call_is_not_repeated():
    log = []

    def moves(state):
        x, mark = state
        if mark is None:
            log.append(x)
        return [(x + 1, None if x == 10 else 0)] if x < END else []

    fewest.explore((20, 0), moves, engine="native")
    assert (fewest.explore((0, 0), moves).total, log) == (END + 1, [11])
