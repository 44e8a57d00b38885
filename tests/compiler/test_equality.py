"""States, goals and look-ups are equal exactly when `==` says so."""

import collections
import contextlib
import dataclasses
import enum
import fractions
import os
import sys
import threading

import numpy as np
import pytest
from differential import load

import fewest
from fewest.compiler import Unsupported
from fewest.compiler.driver import compiler_session
from fewest.compiler.shapes.inference import infer
from fewest.compiler.values import eq_analysis, objects
from fewest.search.native import engine
from fewest.states.layout import Layout, OverflowTable

Pair = collections.namedtuple("Pair", "x y")


class Wildcard:
    def __eq__(self, other):
        return True

    def __hash__(self):
        return hash(3)


class Point:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def __eq__(self, other):
        return isinstance(other, Point) and self.x == other.x and self.y == other.y

    def __hash__(self):
        return hash((self.x, self.y))


class Exit(Point):
    pass


@dataclasses.dataclass(frozen=True)
class Box:
    item: object


class Word(str):
    pass


class Speed(float, enum.Enum):
    SLOW = 1.0


class Colour(enum.Enum):
    RED, BLUE, CRIMSON = 1, 2, 3

    def __eq__(self, other):
        return isinstance(other, Colour) and self.value % 2 == other.value % 2

    def __hash__(self):
        return self.value % 2


WRAPPERS = [lambda it: it, lambda it: (1, it), lambda it: Box(frozenset({Pair(it, None)}))]


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_a_look_up_has_three_outcomes_at_every_depth(wrap):
    numbers, words = (Layout(infer(list(map(wrap, things)))) for things in (range(5), ["a", "bc"]))
    for equal in 3.0, 3 + 0j, np.uint8(3), np.float64(3):
        assert numbers.find(wrap(equal)) == numbers.pack(wrap(3))
    for equal in np.str_("bc"), Word("bc"):
        assert words.find(wrap(equal)) == words.pack(wrap("bc"))
    for unequal in 9, 0.5, "z", None, (3,), np.int64(9):
        assert numbers.find(wrap(unequal)) is words.find(wrap(unequal)) is None
    for unknown in Wildcard(), fractions.Fraction(3), np.float32(3):
        with pytest.raises(Unsupported):
            numbers.find(wrap(unknown))


@pytest.mark.parametrize("last", [Wildcard(), fractions.Fraction(3), np.int8(3), 3.0])
def test_a_goal_that_holds_another_type(last):
    def moves(state):
        x, y = state
        return [(x + 1, y), (x, y + 1)] if x + y < 400 else []

    assert fewest.solve((0, 0), moves, (390, last)).cost == 393


def test_a_goal_of_numpy_characters_is_sought_natively():
    def moves(pile):
        return [pile[:k][::-1] + pile[k:] for k in range(2, len(pile) + 1)]

    start = tuple("fbdace")
    expected = fewest.solve(start, moves, tuple("abcdef"), engine="python").cost
    assert fewest.solve(start, moves, tuple(np.sort(start)), engine="native").cost == expected


@pytest.mark.parametrize("numbered", [0, 1000])
def test_distances_asked_about_an_equal_object_of_another_class(numbered, monkeypatch):
    monkeypatch.setattr(engine, "MAX_NUMBERED_STATES", numbered)

    def moves(p):
        return [Point(p.x + 1, p.y), Point(p.x, p.y + 1)] if p.x + p.y < 20 else []

    far = fewest.distances(Point(0, 0), moves, engine="native")
    asked = Exit(5, 5), Point(Wildcard(), 1), Exit(50, 5), Wildcard(), Point(np.int8(2), 2.0)
    assert list(map(far.get, asked)) == [10, 4, None, None, 4]


@pytest.mark.parametrize(
    "twins",
    [
        (Speed.SLOW, 1.0),
        (Colour.RED, Colour.CRIMSON),
        (2.0**70, 2**70),
        (range(0), range(5, 5)),
        (range(3, 4), range(3, 4, 2)),
        (Word("a"), "a"),
        (Point(1, 2), Exit(1, 2)),
    ],
)
def test_equal_states_are_counted_once(twins):
    def moves(state):
        if state[0] < 40:
            yield state[0] + 1, 0.5
        elif state[0] == 40:
            yield 41, twins[0]
            yield 41, twins[1]

    with contextlib.suppress(fewest.NotCompilable):
        assert fewest.explore((0, 0.5), moves, engine="native").total == 42
    assert fewest.explore((0, 0.5), moves).total == 42


@pytest.mark.parametrize("wrap", [lambda it: it, lambda it: (None, it)[it.start % 2 :]])
def test_ranges_in_states(wrap):
    def moves(state):
        n, _ = state
        for stop in (n + 4, n + 4 - (n == 3000)) if n < 3010 else ():
            yield n + 1, wrap(range(n, stop, 2))

    start = 0, wrap(range(1))
    assert fewest.explore(start, moves, engine="native", max_cost=2000).total == 2001
    census = fewest.explore(start, moves, engine="native")
    assert (census.total, census.stats.engine) == (3011, "python")


def test_compiled_rules_do_not_miss_a_range_with_other_bounds():
    table = fewest.distances(range(0), lambda it: [range(min(len(it) + 1, 3))], engine="native")
    with contextlib.suppress(fewest.NotCompilable):
        moves = lambda n: [n + 1] if n < 9 and range(n, n) in table else []  # noqa: E731
        assert fewest.explore(0, moves, engine="native").total == 10


@pytest.mark.parametrize("outer_key", [1, 99])
def test_an_inner_defaultdict_that_reading_fills(outer_key):
    inner = lambda: collections.defaultdict(int)  # noqa: E731
    cost = collections.defaultdict(inner, {n: inner() for n in range(50)})

    def moves(u):
        yield (u + 1) % 50
        if u * u == 4 and not cost[u * outer_key][7]:
            yield from cost[u * outer_key]

    with pytest.raises(fewest.NotCompilable):
        fewest.explore(0, moves, engine="native")


def test_an_inner_defaultdict_that_is_only_indexed_compiles():
    cost = collections.defaultdict(lambda: collections.defaultdict(int))
    cost[900][2] = 5000

    def moves(u):
        return [u + 1 + cost[u][2]] if u < 1000 else []

    found = fewest.distances(0, moves, engine="native")
    assert (found.stats.engine, found.stats.fallbacks <= 1, found[5901]) == ("native", True, 901)


def test_a_goal_past_64_bits_does_not_stand_in_for_the_state():
    layout = Layout(infer([0, 1]), OverflowTable())
    assert layout.find(2.0**70) == (code := layout.pack(2**70))
    assert type(layout.unpack(code)) is int


PROVED = """
    return self.x == other.x and other.y == self.y
    return isinstance(other, K) and (self.x, self.y) == (other.x, other.y)
    return type(other) is type(self) and self.key() == other.key()
    return self is other or vars(self) == vars(other)
    if not isinstance(other, self.__class__): return NotImplemented ; return self.both == other.both
    if other is None or self.x != other.x: return False ; return self.y == other.y
    if other.__class__ is K: return self.__dict__ == other.__dict__ ; return False
"""
NOT_PROVED = """
    return self.x == other.x
    return self.x == other.y and self.y == other.x
    return self.x == other.x or self.y == other.y
    return self.x == self.x and self.y == other.y
    return self.x is other.x and self.y == other.y
    return {self.x, self.y} == {other.x, other.y}
    return other is ... or self.key() == other.key()
    return isinstance(other, int) and self.key() == other.key()
    return hash(self) == hash(other)
    if type(self.x) is str: return True ; return self.key() == other.key()
    if self.x == other.x: return False ; return self.y == other.y
    print(self) ; return self.key() == other.key()
"""


@pytest.mark.parametrize("body", PROVED.strip().splitlines() + NOT_PROVED.strip().splitlines())
def test_an_eq_is_proved_from_its_source(body):
    lines = "".join(f"        {line}\n" for line in body.strip().split(" ; "))
    kind = load(
        "class K:\n    def key(self): return self.x, self.y\n    both = property(key)\n"
        f"    def __hash__(self): return 0\n    def __eq__(self, other):\n{lines}"
    )["K"]
    is_proved = body.strip() in map(str.strip, PROVED.splitlines())
    assert objects.equal_by_parts(kind, ("x", "y")) == is_proved


def test_a_class_that_changes_between_searches():
    class Spot(Point):
        pass

    def moves(p):
        return [Spot((p.x + 1) % 6, (p.y + 1) % 4)]

    assert fewest.explore(Spot(0, 0), moves, engine="native").total == 12
    Spot.__eq__, Spot.__hash__ = lambda self, other: self.x == other.x, lambda self: self.x
    found = fewest.explore(Spot(0, 0), moves, engine="native")
    assert "__eq__" in found.stats.reason


def test_a_helper_of_an_eq_that_changes_between_searches():
    class Tag(Point):
        def key(self):
            return self.x, self.y

        def __eq__(self, other):
            return self.key() == other.key()

    def moves(n):
        return [(n + 1) % 9] if Tag(n, 0) != Tag(n, n % 2 + 1) else []

    assert fewest.explore(0, moves, engine="native").total == 9
    Tag.key = lambda self: self.x
    assert fewest.explore(0, moves, engine="native").total == 1


def test_compiling_runs_none_of_the_users_code():
    calls = []

    class Noisy(enum.Enum):
        A, B = 1, 2

        def __str__(self):
            calls.append(self)
            return "a"

    with pytest.raises(fewest.NotCompilable):
        fewest.explore(
            0, lambda x: [len(str(Noisy.A)) if x * x == 5 else (x + 1) % 9], engine="native"
        )
    assert not calls


@pytest.mark.parametrize("shape", ["tuples", "lists", "dicts", "objects", "cycle"])
def test_deep_data_on_a_small_stack(shape):
    wrap = {"tuples": lambda it: (0, it), "dicts": lambda it: {0: it}, "objects": Box}
    data = deepest = []
    for _ in range(5000):
        data = wrap.get(shape, lambda it: [0, it])(data)
    deepest += [data] * (shape == "cycle")
    table, outcomes = [data, data], []

    def explore():
        try:
            moves = lambda x: [1 - x] if table[x] and (data if x else table) else []  # noqa: E731
            outcomes.append(fewest.explore(0, moves, engine="native").total)
        except fewest.NotCompilable as refusal:
            outcomes.append(str(refusal))

    limit, size = sys.getrecursionlimit(), threading.stack_size(1 << 20)
    try:
        sys.setrecursionlimit(10**6)
        (thread := threading.Thread(target=explore)).start()
        thread.join()
    finally:
        sys.setrecursionlimit(limit)
        threading.stack_size(size)
    assert outcomes == [2] or "nested too deeply" in outcomes[0]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_that_is_forked_while_another_thread_compiles():
    inside, done, limit = threading.Event(), threading.Event(), sys.getrecursionlimit()

    def compile_slowly():
        with compiler_session():
            inside.set()
            done.wait()

    (thread := threading.Thread(target=compile_slowly)).start()
    inside.wait()
    if (child := os.fork()) == 0:
        try:
            threading.Timer(60, os._exit, [2]).start()
            total = fewest.explore(0, lambda x: [(x + 1) % 9], engine="native").total
            os._exit((total, sys.getrecursionlimit()) != (9, limit))
        finally:
            os._exit(3)
    done.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


CELL = """
class Cell:
    def __init__(self, x): self.x = x
    def __hash__(self): return 0
    def __eq__(self, other):
        {}
def moves(cell): return [Cell((cell.x + 1) % 9)]
"""


@pytest.mark.parametrize(
    ("body", "is_proved"),
    [
        ("return other and not self.x != other.x", True),
        ("return True if hasattr(other, 'x') and self.x == other.x else False", True),
        ("assert isinstance(other, Cell); return self.x == other.x", True),
        ("try: return self.x == other.x\n        except AttributeError: return False", True),
        ("return hasattr(other, 'y') and self.x == other.x", False),
        ("assert self.x == other.x; return True", False),
        ("return not self.x == other.x", False),
    ],
)
def test_more_ways_to_write_eq(body, is_proved):
    rules = load(CELL.format(body))
    assert (eq_analysis.prove(rules["Cell"]) is not None) == is_proved
    if is_proved:
        assert fewest.explore(rules["Cell"](0), rules["moves"], engine="native").total == 9


def test_a_named_tuple_with_its_own_radd():
    class Step(collections.namedtuple("Step", "x")):
        def __radd__(self, other):
            return Step(self.x + other[0])

    assert fewest.explore(Step(0), lambda s: [Step((s.x + 1) % 5)], engine="native").total == 5
