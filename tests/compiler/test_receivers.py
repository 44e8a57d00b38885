"""A built-in checks what it is given, and reads the plain value of a subclass."""

import pytest
from tables import differences, expressions, faults_unless_refused, snippets

import fewest

DATA = """
import collections
class Odd(enum.IntEnum):
    THREE, SIX = 3, 6
    def __mul__(self, other): return 9
    def __sub__(self, other): return 0
    def __lt__(self, other): return True
class Mute(str, enum.Enum):
    U, LL = "u", "ll"
    def __bool__(self): return False
class Named(enum.Enum):
    UP, DOWN = range(2)
    def __str__(self): return self.name.lower()
class Flags:
    def __contains__(self, item): return type(item) is bool
@functools.cache
def is_flag(value, n):
    return value in FLAGS
FLAGS, NAMED = Flags(), tuple(Named)
QUEUED = [collections.OrderedDict(a=1, b=2), collections.OrderedDict(c=3)]
QUEUED[0].move_to_end("a")
ODDS, MUTES, LETTERS = tuple(Odd), tuple(Mute), tuple(Letter)
"""

EXACT = """
    len(frozenset.union(members, {a})) ; tuple.count(three, a) ; three.__lt__(row)
    MUTES[i % 2] == LETTERS[j % 2] ; Letter.U in [MUTES[i % 2], "b"] ; Mute.U != Letter.U
    f"go {NAMED[i % 2]}{Named.UP:>4}"
    math.hypot(ODDS[i % 2], a) ; math.dist((ODDS[i % 2], a), (0, b)) ; math.copysign(a, ODDS[i % 2])
"""

MAY_BE_REFUSED = """
    len(set.union(members, {a})) ; list.count(three, a) ; dict.get({a}, 1, 0)
    str.upper((text, "")) ; three.__add__([a]) ; row.__mul__(None)
    heapq.nlargest(ODDS[i % 2], row) ; bisect.bisect({0: a}, b) ; Letter.U % row[:0]
    tuple(filter(three.__eq__, [(1, 1), [2, 1]])) ; bool({a}.__le__([1]))
    bool({a}.__or__({}.keys())) ; bisect.bisect(row, a, True)
    is_flag(True, a) + is_flag(1, a) ; tuple(dict.values(QUEUED[i % 2])) ; {a: 1}.keys().part
    len({a: 1}.keys().mapping.pop(a) * [0]) ; defaultdict(int, {a: 1}).factory()
    copy.deepcopy(thing=a) ; operator.itemgetter(0)(items=[a])
    dict.__eq__(Counter({a: 0}), Counter()) ; (lambda **named: a)(**{1: a})
    len([functools.partial(a)]) ; len([itertools.permutations(three, j)])
"""

STATEMENTS = """
    items = bytearray([i, 1, 2])
    try:
        items[::2] = b""
    except ValueError:
        pass
    yield len(items)

    try:
        yield int(b"17", 10 * i)
    except TypeError:
        yield 0

    try:
        yield len(bytes(a - (1 << 100)))
    except ValueError:
        yield 0

    items = [1, 2]
    try:
        items[::i] = (6 // i for _ in "ab")
    except ZeroDivisionError:
        yield 0

    kept = set(range(0, 800, 8))
    kept.intersection_update()
    yield tuple(kept)[a]
"""


def test_what_compiles_is_exact():
    assert differences(expressions(EXACT), DATA) == ({}, {})


@pytest.mark.parametrize("case", expressions(MAY_BE_REFUSED) + snippets(STATEMENTS))
@pytest.mark.filterwarnings("ignore:NotImplemented")
def test_the_rest_is_exact_or_refused(case):
    assert not faults_unless_refused(case, DATA)


class Shifted:
    def __iter__(self):
        yield 100

    def __radd__(self, moves):
        return [move + 100 for move in moves]


def test_what_is_added_to_the_list_of_moves_is_asked_first():
    shifted = Shifted()

    def moves(n):
        out = [min(n + 1, 999)]
        if n == 700:
            out += shifted
        return out

    assert fewest.distances(0, moves, engine="native")[801] == 701


class Tool:
    def __init__(self, step):
        self.step = step


@pytest.mark.parametrize(
    "choose",
    [lambda tools: next(iter(frozenset(tools))), lambda tools: min(tools, key=str)],
)
def test_what_addresses_decide_is_not_reused_for_other_objects(choose):
    tools = [Tool(0) for _ in range(7)]

    def moves(x):
        return [x + 1] if x < 1000 else [x + choose(tools).step] * (x == 1000)

    for _ in range(3):
        tools.append(tools.pop(0))
        for step, tool in enumerate(tools):
            tool.step = step
        assert max(fewest.distances(0, moves, engine="native")) == 1000 + choose(tools).step


class Doubling(dict):
    def __missing__(self, key):
        return 2 * key


@pytest.mark.parametrize(
    "number",
    [
        lambda x: len((x * 0.0).hex()),
        lambda x: len("ab"[:x].translate(TABLE)),
        lambda x: len(f"{TABLE[3]}") + isinstance(x, (int, 5)),
    ],
)
def test_what_the_first_release_folded_is_still_answered(number):
    def moves(x):
        return [x + number(x) + 1] * (x < 30)

    expected = fewest.explore(0, moves, engine="python")
    assert fewest.explore(0, moves, engine="native") == expected


TABLE = Doubling({1: 5})
