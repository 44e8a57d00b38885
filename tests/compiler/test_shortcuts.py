"""Where the compiler takes a short cut, the long way must give the same."""

import abc

import pytest
from differential import compare
from tables import differences, expressions, faults_unless_refused, snippets

import fewest
from fewest.compiler import Unsupported
from fewest.compiler.operations import powers

CLASSES = """
class Prices(dict):
    def values(self): return sorted(super().values())
class Key:
    pass
class Bag:
    def __init__(self, items): self.items = items
    def __iter__(self): return iter(self.items)
    def first(self, other): return self.items[0]
class Sack(Bag):
    def first(self, /, other): return super().first(other)
@dataclasses.dataclass(order=True)
class Box:
    n: int = 0
    m: int = 0
    fixed: int = dataclasses.field(default=4, init=False)
Box.__post_init__ = lambda self: 1 // 0
class Crate(Box):
    fixed = 9
    m = property(lambda self: self._m, lambda self, m: setattr(self, "_m", m + self.n))
class Mirrored(Box):
    __gt__ = Box.__lt__
class Wrapped(Point):
    _make = classmethod(lambda cls, items: cls(*(item % 5 for item in items)))
class Swapped(Point):
    _fields = "y", "x"
@dataclasses.dataclass(frozen=True)
class Digit:
    n: int
    def __radd__(self, total): return 2 * total + self.n
    def __lt__(self, other): return (other.n - self.n) % 3 == 1
    def scaled(self, __size=1, **others): return __size
class Shadowed:
    def __contains__(self, n): return False
    def __abs__(self): return 1
    def __str__(self): return "a"
SHADOWED, COUNTS, LINES = Shadowed(), Counter({1: 2}), [[0] * 4, [1] * 4, [2] * 4]
SHADOWED.__contains__ = SHADOWED.__abs__ = SHADOWED.__str__ = COUNTS.__missing__ = lambda *_: "xy"
LINKS, NAMED = defaultdict(int, {(1, 1): 5, (2, 1): 7}), defaultdict(int, {"a": 3, "": 4})
NUMBER = int | float
@functools.cache
def node(n):
    return Bag([])
node(1).items.append(7)
PRICED, HELD, HOMES = Prices({0: 9, 1: 3, 2: 5}), {KEY := Key()}, {node(0), node(2)}
STOCKED = type("Stock", (dict,), {})({0: 5, 1: 6})
STOCKED.values, STOCKED.items = lambda: (1, 2), lambda: [(0, 0)]
MERGED = frozenset(range(0, 700, 70)) | frozenset(range(1, 300, 64))
FIRST = operator.itemgetter(0)
class Private:
    def twice(self, n):
        __n = n
        _Private__n = 2 * n
        return __n
BLANKS = [{}, {}, {}]
SEVENS, BIG = frozenset(range(0, 70, 7)), set(range(0, 70000, 700))
"""

EXACT = """
    PRICED[i] ; PRICED.get(j) ; Sack(three).first(Sack((77,))) ; Box(a).n ; Box(a).fixed
    Crate(m=a, n=b).m ; Crate(a).fixed ; sum(SEVENS - {0, 7}) ; a in BIG | {1, 2}
    len(dict(BLANKS[i])) ; dict(STOCKED)[i % 2] ; len({**STOCKED})
    copy.deepcopy([members]) ; min(Job(n, "") for n in members).cost
    LINKS[a, 1] if (a, 1) in LINKS else 0 ; text in NAMED and NAMED[text] ; len(LINKS)
    math.isnan(math.inf * a) ; math.isnan(a)
    a in SHADOWED ; abs(SHADOWED) ; str(SHADOWED) ; COUNTS[a]
    len(Counter((None, three)[i % 2])) ; (lambda n, f=lambda a: a + 1: f(n) + a)(b)
"""

EXACT_STATEMENTS = """
    bag = Bag(three)
    items = enumerate(bag)
    bag.items = (7,)
    yield tuple(items)

    lamp = Lamp(False)
    object.__setattr__(lamp, ("watts", "volts")[i % 2], a)
    yield lamp.watts

    items = [a]
    yield (lambda *all, last: sum(all))(*items, last=push(items, 7))

    try:
        yield int((None, "x")[i % 2])
    except (TypeError, ValueError):
        yield a

    def double(n: int | None, *rest: "Later") -> tuple[int, ...]:
        return n, n
    yield double(a)
"""

MAY_BE_REFUSED = """
    len(list(zip(*[(n + a for n in row) for _ in range(20)])))
    tuple(SEVENS - {0, 7, 14, 21, 28, 35})[i] ; tuple(SEVENS | {33, 17, 64})[a] ; list({*BIG})[a]
    KEY in copy.deepcopy(HELD) ; KEY in copy.deepcopy({KEY: a}) ; Mirrored(a) > Mirrored(b)
    tuple(Wrapped(0, 0)._replace(x=a)) ; tuple(Swapped(0, 1)._replace(x=a)) ; node(i) in HOMES
    len(node(i).items) ; next((n for n in {n for n in (1, 8)} if a >= n), 0)
    tuple(copy.deepcopy(MERGED)) ; super((Sack, Bag)[i % 2], Sack(three)).first(0)
    sum(Digit(n) for n in members) ; min(Digit(n % 3) for n in members) ; Digit(0).scaled(__size=a)
    copy.copy(FIRST) is FIRST ; copy.copy(math).pi ; Private().twice(a)
    text.partition(tuple(Letter)[i % 2]) ; tuple(tuple(Letter)[i % 2].split(digits + "x"))
"""

STATEMENTS = """
    caught = ZeroDivisionError
    try:
        caught = KeyError
        yield 6 // i
    except caught:
        yield -1

    table = {1: 2}
    keys = (key for key in table)
    table[a] = 0
    yield sum(keys)

    table = {1: 2}
    pairs = zip(table.values(), three)
    table[a] = 0
    yield len(list(pairs))

    lamp = Lamp(True)
    lamp.__dict__ = {"watts": a}
    yield lamp.watts

    bag = Bag(three)
    bag.__class__ = Sack
    yield isinstance(bag, Sack)

    one, other = copy.deepcopy([LINES[i], LINES[j]])
    one[0] = 7
    yield other[0]

    best = Digit(0)
    for n in members:
        best = max(best, Digit(n % 3))
    yield best

    try:
        yield row[a]
    except (IndexError, int):
        yield 0

    match a:
        case NUMBER():
            yield 1

    try:
        yield dataclasses.replace(Crate(a), fixed=1).n
    except TypeError:
        yield 0

    def double(n: list[Undefined]):
        return 2 * n
    yield double(a)

    def double(n: "Later" | None):
        return 2 * n
    yield double(a)

    error = 0
    for _ in three:
        try:
            yield 6 // i
        except ZeroDivisionError as error:
            error = 1
            break
    yield error
"""


def test_what_compiles_is_exact():
    assert differences(expressions(EXACT) + snippets(EXACT_STATEMENTS), CLASSES) == ({}, {})


@pytest.mark.parametrize("case", expressions(MAY_BE_REFUSED) + snippets(STATEMENTS))
def test_the_rest_is_exact_or_refused(case):
    assert not faults_unless_refused(case, CLASSES)


def test_a_list_that_fails_halfway_gives_no_moves():
    def moves(x):
        try:
            return [x + 12 // k for k in (6, 4, x)]
        except ZeroDivisionError:
            return []

    assert fewest.explore(0, moves, engine="native", max_cost=3).total == 1


def test_a_handler_does_not_outlive_its_return():
    def moves(x):
        try:
            return ((1, 2, 3)[x] for _ in range(1))
        except IndexError:
            return []

    with pytest.raises(IndexError):
        fewest.explore(0, moves, engine="native")


def test_a_list_of_results_that_outlives_the_call_is_a_side_effect():
    def moves(x):
        nonlocal out
        out = []
        out.append(x // 2)
        return out

    out = []
    with pytest.raises(fewest.NotCompilable, match="outlives the call"):
        fewest.explore(9, moves, engine="native")


def test_a_class_that_is_registered_between_calls():
    class Solid(abc.ABC):  # noqa: B024
        pass

    class Rock:
        pass

    def moves(x):
        return [(x + 1 + isinstance(rock, Solid)) % 12]

    rock = Rock()
    assert fewest.explore(0, moves, engine="native").total == 12
    Solid.register(Rock)
    assert fewest.explore(0, moves, engine="native").total == 6


def test_a_helper_that_is_first_reached_once_data_is_passed_at_run_time():
    def far():
        return size + 100

    def moves(x):
        if x < size:
            yield x + 1
        if has_portal and x == 9:
            yield far()

    for size, has_portal in (20, False), (21, True), (22, True), (23, True):
        assert max(fewest.distances(0, moves, engine="native")) == size + 100 * has_portal


@pytest.mark.parametrize(
    "case", ["LINKS[b, 1] if (a, 1) in LINKS else 0", "((a, 1) in LINKS or b > 0) and LINKS[a, 1]"]
)
def test_a_searched_defaultdict_may_not_gain_a_key(case):
    with pytest.raises(Unsupported, match="indexed and searched"):
        differences(expressions(case), CLASSES)


@pytest.mark.skipif(not powers.HAS_ONE_C_LIBRARY, reason="such rules stay in Python")
def test_powers_of_floats_round_as_in_cpython():
    source = "def moves(n):\n    yield 0, (n**0.5, (n / 7 - 9) ** 2, 2.0 ** (n / 999), n**-1.5)"
    comparison = compare(source, range(5000))
    assert (comparison.faults, comparison.needless, comparison.agreed) == ({}, [], 4999)
    source = "def moves(n):\n    yield 0, (n / 2) ** (n * 40.5)"
    comparison = compare(source, range(-20, 20))
    assert not comparison.faults
    assert comparison.agreed > 9
