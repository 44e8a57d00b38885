"""Corners of the built-in collections, and of the order of sets."""

import pytest
from differential import compare, load
from tables import differences, expressions, faults_unless_refused, snippets

import fewest
from fewest.compiler import Unsupported
from fewest.compiler.values.equal_keys import plain_equivalent

CLASSES = """
import dataclasses, itertools, math
from collections import Counter, defaultdict, deque, namedtuple
@dataclasses.dataclass(frozen=True)
class Hand:
    n: int
    def __lt__(self, other): return (self.n + 1) % 3 == other.n % 3
@dataclasses.dataclass(frozen=True)
class Touchy:
    n: int
    def __lt__(self, other): return 0 // (self.n + other.n - 17) + self.n < other.n
@dataclasses.dataclass(frozen=True, order=True)
class Ordered:
    n: int
class Cyclic(Ordered):
    def __gt__(self, other): return (self.n + 1) % 3 == other.n % 3
@dataclasses.dataclass(unsafe_hash=True)
class Changing:
    n: int
class OneWay:
    def __init__(self, n): self.n = n
    def __eq__(self, other): return self.n < other.n
    def __lt__(self, other): return 1 // (self.n > other.n) == 0
    def __gt__(self, other): return True
class Counted:
    def __init__(self): self.count = 0
    def __iter__(self):
        for self.count in range(5): yield 0
    def up(self): pass
    def down(self): pass
One = namedtuple("One", "item")
ROWS = {1: [0, 0], 8: [1, None], 9: [1, 2]}
TWINS = frozenset([16, 8]), frozenset([8, 16])
MANY, MOST = set(range(0, 76800, 64)), set(range(0, 70400, 64))
def one_and_eight():
    found = {1}
    found.add(8)
    return found
def one_eight_and_nine():
    return (x for y in one_and_eight() for x in ((8, 9) if y == 8 else (1,)))
def twice(thing):
    yield thing
    thing.n += 1
    yield thing
"""

EXACT = """
    min(Touchy(n % 8) for n in members | {a}).n if a >= 0 else 0
    min(itertools.chain([(1, 2)], ((n % 3, n) for n in members)))
    tuple(sorted(three, key=lambda n: {0: lambda: -n}[0]()))
    tuple(itertools.islice(itertools.count(a / 2), 2))
"""

EXACT_STATEMENTS = """
    best = math.inf, None
    for n in members:
        best = min(best, (n % 3, n))
    yield best[1]

    errors = 0
    for n in members:
        try:
            min(OneWay(n), OneWay(n + 1))
        except ZeroDivisionError:
            errors += 1
    yield errors
"""

MAY_BE_REFUSED = """
    tuple(sorted(three, reverse=1 << 40)) ; tuple(itertools.islice(row, 1 << 70))
    tuple(itertools.combinations(row, 1 << 62)) ; len(Counter(twice(Changing(a))))
    (OneWay(a),) == One(OneWay(b)) ; (OneWay(2),) < One(OneWay(i % 2))
    {1: OneWay(a)} == defaultdict(int, {1: OneWay(b)})
"""

STATEMENTS = """
    counts = Counter({1: math.inf * a})
    yield counts == counts

    load = defaultdict(int, {a: 1})
    yield load.keys().isdisjoint(x for x in (91, 93) if load[x] == 0)

    load = defaultdict(int, {a: 1})
    yield len(load.keys() & (x for x in (91, 93) if load[x] == 0))

    try:
        first, second = (source := Counted())
    except ValueError:
        yield source.count

    items = bytearray([i])
    items.extend(Keys.A | Keys.B)
    yield bytes(items)
"""

# Compiled code meets 1 before 8, and CPython 8 before 1.
ORDER_MATTERS = """
    min(itertools.chain([(1, None)], ((int(x == 8), x) for x in one_and_eight())))
    min(itertools.chain([0], one_and_eight()), key=lambda x: (int(x != 1), x or None))
    min(itertools.chain([Hand(2)], (Hand(x % 8) for x in one_and_eight()))).n
    min(Touchy(x) for x in one_eight_and_nine()).n
    max((x for y in one_and_eight() for x in ((0, 1) if y == 8 else (2,))), key=Cyclic)
    min((int(x > 1), range(x)) for x in one_eight_and_nine())[0]
    min(ROWS[x] for x in one_eight_and_nine())[0]
    min(deque(ROWS[x]) for x in one_eight_and_nine())[0]
    next(iter(min(TWINS[x == 8] for x in one_and_eight())))
    next(iter(sorted((TWINS[x == 8] for x in one_and_eight()), key=len)[0]))
"""

ORDER_MATTERS_STATEMENTS = """
    is_odd, total = False, 0
    for x in one_and_eight():
        total += x * is_odd
        is_odd ^= True
    yield total

    best = 1, None
    for x in one_and_eight():
        best = min(best, (int(x == 8), x))
    yield best

    best = [[99]]
    for x in one_and_eight():
        best = min(best, item := [[x]])
        item[0][0] = -x
    yield best[0][0]

    board = [0]
    for x in one_and_eight():
        board[0] = TWINS[x == 8]
    yield next(iter(board[0]))

    (common,) = {TWINS[0]} & {TWINS[1]}
    yield next(iter(common))

    rest = MANY ^ MOST
    rest -= set()
    yield next(iter(rest))
"""


def test_what_compiles_is_exact():
    assert differences(expressions(EXACT) + snippets(EXACT_STATEMENTS), CLASSES) == ({}, {})


@pytest.mark.parametrize("case", expressions(MAY_BE_REFUSED) + snippets(STATEMENTS))
def test_the_rest_is_exact_or_refused(case):
    assert not faults_unless_refused(case, CLASSES)


def _rules(case):
    body = case.replace("\n", "\n    ")
    return f"{CLASSES}def case(n):\n    {body}\ndef moves(n):\n    yield 0, next(case(n))\n"


@pytest.mark.parametrize("case", expressions(ORDER_MATTERS) + snippets(ORDER_MATTERS_STATEMENTS))
def test_cpython_decides_where_the_order_of_a_set_shows(case):
    try:
        found = compare(_rules(case), [0, 1], optimizes=False)
    except Unsupported as error:
        assert "set" in str(error)
    else:
        assert (found.faults, found.agreed) == ({}, 0)


@pytest.mark.parametrize(
    "case",
    [
        "yield int(n in {math.nan, 1})",
        "yield len(Counter(True if x == 8 else x for x in one_and_eight()))",
        "it = Counted()\nyield [it.up, it.down].index(it.down)",
        "yield [defaultdict(int, {1: (n + 1) % 99}) for _ in range(n + 1)][0][1]",
    ],
)
def test_what_the_first_release_compiled_is_still_answered(case):
    rule = load(_rules(case))["case"]
    found = fewest.distances(0, rule, engine="native")
    assert dict(found) == dict(fewest.distances(0, rule, engine="python"))
    assert found.stats.reason


def test_a_numpy_string_keeps_its_last_zero_as_a_key():
    numpy = pytest.importorskip("numpy")
    keys = numpy.str_("a\0"), numpy.bytes_(b"a\0")
    assert [(type(it), it) for it in plain_equivalent(keys)] == [(str, "a\0"), (bytes, b"a\0")]
