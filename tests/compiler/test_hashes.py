"""A written `__hash__` is compiled for its guards, and refused if it does more than hash."""

import pytest
from differential import compare, load

import fewest
from fewest.compiler import Unsupported
from fewest.compiler.errors import OnceCompiled

SPOT = """
import dataclasses, functools
calls = []
class Spot:
    def __init__(self, x, rows=((1, 2), (3,)), members=frozenset()):
        self.x, self.rows, self.members = x, rows, members
    def __eq__(self, other):
        return (isinstance(other, Spot) and self.x == other.x and self.rows == other.rows
                and self.members == other.members)
    def __repr__(self):
        return f"<{{self.x}} {{self.rows}}>"
    def __hash__(self):
        return {}
@dataclasses.dataclass(frozen=True)
class Box:
    spot: Spot
@functools.cache
def x_of(spot):
    return spot.x
"""
MOVES = """
def moves(spot):
    yield Spot((spot.x + 1) % 9, [list(row) for row in spot.rows], frozenset([spot.x % 2, 5]))
"""


@pytest.mark.parametrize(
    "use",
    [
        "len({Spot(n)})",
        "len({(1, Spot(n)): 2})",
        "Box(Spot(n)) in {0}",
        "x_of(Spot(n))",
        "(Spot(n) if n % 2 else None, 1) in {0}",
    ],
)
@pytest.mark.parametrize("result", ["12 // (self.x - 3)", "hash(self.x if self.x != 3 else [])"])
def test_a_hash_that_raises(result, use):
    comparison = compare(f"{SPOT.format(result)}def moves(n):\n    yield 0, {use}", range(6))
    assert (comparison.faults, comparison.needless, comparison.agreed) == ({}, [], 5)


def test_a_state_whose_hash_raises():
    rules = load(SPOT.format("7 // (self.x - 90)") + "def moves(it): return [Spot(it.x + 1)]")
    with pytest.raises(ZeroDivisionError):
        fewest.solve(rules["Spot"](0), rules["moves"], lambda it: it.x == 95, engine="native")


@pytest.mark.parametrize(
    "result",
    [
        "hash((self.x, self.members, tuple(map(tuple, self.rows))))",
        "(31 * hash(self.x) + hash(str(self.rows))) % 1009 ^ self.members.__hash__()",
        "hash(repr(self))",
        "hash('|'.join(map(str, self.rows))) ^ hash(vars(self)['x'])",
    ],
)
def test_the_usual_forms(result):
    rules = load(SPOT.format(result) + MOVES)
    start = rules["Spot"](0, [[1, 2], [3]], frozenset([0, 5]))
    census = fewest.explore(start, rules["moves"], engine="native")
    assert (census.total, census.stats.engine, census.stats.fallbacks) == (9, "native", 0)


@pytest.mark.parametrize(
    "result",
    [
        "calls.append(1) or 0",
        "id(self)",
        "self.__dict__.pop('x')",
        "hash(tuple(self.members))",
        "hash(str(self.members))",
        "hash(str((self.x * 1.0,)))",
        "1 // hash(self.x)",
        "1 if hash(self.x) else None",
    ],
)
def test_a_hash_that_does_more(result):
    moves = "def moves(n):\n    yield 0, Spot(n, (), frozenset([n, 8])) in {0}"
    with pytest.raises(Unsupported):
        compare(SPOT.format(result) + moves, range(6))


def test_a_captured_key_is_not_hashed_while_compiling():
    source = SPOT.format("calls.append(1) or 0") + "SPOTS = [Spot(0), Spot(1)]\nFEW = {SPOTS[0]}\n"
    with pytest.raises(Unsupported, match="outlives the call"):
        compare(source + "def moves(n):\n    yield 0, SPOTS[0] in FEW", [0, 1])


def test_a_hash_that_does_not_compile_leaves_the_search_to_python():
    rules = load(SPOT.format("hash(calls.append(1))") + MOVES)
    census = fewest.explore(rules["Spot"](0), rules["moves"], engine="native")
    assert (census.total, census.stats.engine) == (10, "python")
    assert "outlives the call" in census.stats.reason


TYPED = """
import dataclasses, fewest
@dataclasses.dataclass(frozen=True)
class Key:
    x: object
    flag: object = False
    def __hash__(self): return hash(str(self.x))
WHOLE, REAL = {{Key(n): 2 for n in range(40, 90)}}, {{Key(n * 1.0): 2 for n in range(40, 90)}}
TABLE = fewest.distances(Key(40), lambda it: [Key(it.x + 1)] * (it.x < 90), engine="python")
def moves(n): return [n + {}] * (n < 99)
"""


@pytest.mark.parametrize(
    ("step", "engine"),
    [
        ("WHOLE.get(Key(n), 1)", "native"),
        ("REAL.get(Key(n), 1)", "python"),
        ("WHOLE.get(Key(n * 1.0), 1)", "python"),
        ("1 + (Key(n * 1.0) in TABLE)", "python"),
        ("1 + ((Key(n * 1.0), 1) in {(Key(n), 1)})", "python"),
    ],
)
def test_a_hash_that_tells_equal_keys_apart(step, engine):
    moves = load(TYPED.format(step))["moves"]
    found = fewest.distances(0, moves, engine="native")
    assert (found, found.stats.engine) == (fewest.distances(0, moves, engine="python"), engine)


HOLDER = """
import math
ONE_ORDER, OTHER_ORDER, ROW, TWIN = frozenset([8, 16]), frozenset([16, 8]), [1], [1]
class Holder:
    def __init__(self, n, it): self.n, self.it = n, it
    def __eq__(self, other):
        return isinstance(other, Holder) and self.n == other.n and self.it == other.it
    def __hash__(self): return {}
def moves(n):
    yield 0, Holder(n, {}) in {{Holder(n, {})}}
"""


@pytest.mark.parametrize(
    "case",
    [
        ("hash(tuple(self.it))", "ONE_ORDER", "OTHER_ORDER"),
        ("hash(self.it is ROW)", "ROW", "TWIN"),
        ("hash(self.n)", "{1: 2, 3: 4}", "{3: 4, 1: 2}"),
        ("hash((self.n, self.it * math.inf))", "n * 0.0", "n * 0.0"),
        ("int(math.copysign(1, self.it))", "n * 0.0", "n * -0.0"),
    ],
)
def test_a_hash_sees_no_more_than_equality_does(case):
    with pytest.raises(OnceCompiled):
        compare(HOLDER.format(*case), range(4))


@pytest.mark.parametrize(
    "case",
    [
        ("hash((self.n, self.it))", "ONE_ORDER", "OTHER_ORDER"),
        ("hash(tuple(self.it))", "ROW", "TWIN"),
        ("hash(self.n) ^ hash(self.it)", "n * 0.3", "0.6"),
        ("hash(tuple(self.it))", "[k * 0.3 for k in range(n)]", "[0.0, 0.3]"),
    ],
)
def test_a_hash_of_captured_parts_or_of_floats(case):
    comparison = compare(HOLDER.format(*case), range(4), optimizes=False)
    assert (comparison.faults, comparison.agreed) == ({}, 4)
