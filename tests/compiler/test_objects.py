"""Subclasses, odd equality and the corners of Python's protocols keep their meaning.

`EXACT` cases must compile and never fall back needlessly. The others may also be refused.
"""

import sys

import pytest
from odd_objects import CLASSES
from tables import differences, expressions, faults_unless_refused, snippets

EXACT = """
    ROOMS[i].locked ; ROOMS[i]["next"] ; type(ROOMS[i].copy()) is dict ; Old(a).y ; str(Shown(a))
    Before(a) == (Before(b) if i else 5) ; (Before(b) if i else 5) == Before(a)
    (a, ANY) == (a, b)
    Before(a) == After(b) ; Typed(a) == Heir(b) ; Friendly(a) == ... ; row == (ANY,) * 3
    (Friendly(a), 1) == (..., 1) ; Lenient(a > 0) == Lenient(i > 0) ; ANY in row ; row.count(ANY)
    Parity.ONE == list(Parity)[i] ; Spot(a) == Typed(a) ; str(list(Shout)[i % 2])
    "%d" % list(Way)[i] ; "".join([list(Letter)[i % 2]]) ; list(enumerate(row, Turn.HALF))
    Sum(0) < a < 3 ; Sum(i) < Sum(a) ; tuple(QUEUES[i]) ; deque(row) == QUEUES[i]
    (a, 0) in {b: 0, 1: a}.items() ; round(a / 2) ; round(a / 7 + 0.5)
    round(-0.49999999999999994 * i)
    sum(n * m for n, m in enumerate(sorted((n * a + b) % 101 for n in range(70 + 30 * i))))
    tuple(sorted(range(67 + i), key=lambda n: (n * a) % 5 / 2, reverse=j > 0))
    "-".join(str(n) for n in range(31 + 2 * i))
    Keys.A == a / 1 ; Way.DOWN == big
"""

EXACT_STATEMENTS = """
    now = dict(BOARD)
    if i:
        now[0, 0] = i - 1
    yield now == BOARD

    used = set(TAKEN)
    for n in range(a):
        used.add(n)
    yield len(used), b in used

    used = set(TAKEN)
    for n in range(0, 300, 2 + i):
        used.discard(n * a % 300)
        used.add(n % 7)
    yield len(used), sum(used), sum(n for n in range(300) if n in used)

    total = Sum(a)
    total += i
    yield total.n

    items = list(range(100 + i))
    items.insert(j, a)
    yield tuple(items[:4] + items[-4:])
"""

MAY_BE_REFUSED = """
    NULL in NULLS[: i + 1] ; [NULL] == NULLS[: i + 1] ; NULLS.index(NULLS[i % 2]) ; ANY in {a: 1}
    ANY in members ; ANY in {1, 2} ; (ANY, a) in {(0, 1), (1, 1)} ; {ANY: a}.get(b)
    Heir(a) in {Typed(b)}
    (None, a) == (Job(a, b), a) ; (None,) == (Job(a, b), a) ; None in (Job(a, b), None)[: i + 1]
    len({Parity.ONE, list(Parity)[i]}) ; len({Speed.SLOW, i / 1}) ; len({range(0), range(i, i)})
    len({float("nan"), float("nan")}) ; getattr(CONFIG, "step", 0) ; DOORS[i].toll ; Checked(a, b)
    ODD[0][i] ; list(ODD[1]) ; ODD[2] == text[:1] ; (ODD[2],) == tuple(text[:1]) ; HALVES[i].n
    tuple(reversed(Mirror(row))) ; tuple(text[:2]) == LETTERS ; text[:1] in set(LETTERS)
    three == tuple(NUMBERS) ; NUMBERS[i] - 1 > 0 ; a in NUMBERS ; 0.5 + list(Shout)[i % 2]
    defaultdict(int, {a: 1}).__class__ is defaultdict ; type({a: 1}.keys()) is type({}.keys())
    Spot(a).moved == Spot(a).moved ; len(Sum(j)) ; bool(Sum(j)) ; bool(Truthy(i)) ; Sum(a) + Sum(b)
    list(dict(Table())) ; isinstance(a, Even) ; divmod(a, Sum(1)) ; hasattr(iter(row), "__next__")
    hasattr(functools.partial(clip, a), "args") ; ((a, [b]),) * i in {()} ; (-(0j * i) - 1) ** 0.5
"""

STATEMENTS = """
    log = []
    {0}.intersection(noting(log))
    yield len(log)

    items = [3, 1, None, 2] if i else [2, 1]
    try:
        items.sort()
    except TypeError:
        yield items[0]

    heap = [(0, 0), (1, None), (1, None)]
    try:
        heapq.heappush(heap, (i, a))
    except TypeError:
        yield heap[-1]

    board = [0, 0, 0]
    if i:
        next(tries(board))
    yield tuple(board)

    items = [a]
    items += Sum(b)
    yield items

    groups = [defaultdict(int) for _ in range(i + 1)]
    yield groups[-1][a], len(groups[-1])

    labels = {}
    for n in members:
        labels[0] = n % 2 == 1 if n > 9 else n % 2
    yield labels.get(0)
"""

if sys.version_info >= (3, 14):
    MAY_BE_REFUSED += "functools.partial(clip, functools.Placeholder, 2)(a) ; STRIDE(a)"
    CLASSES += "STRIDE = functools.partial(lambda p, q, r=0: r, functools.Placeholder, 2)\n"
if sys.version_info >= (3, 15):
    EXACT += "tuple({**d for d in ({a: 1}, {b: 2})}.items()) ; [*part for part in (row, three)]"


def test_what_compiles_is_exact():
    assert differences(expressions(EXACT) + snippets(EXACT_STATEMENTS), CLASSES) == ({}, {})


@pytest.mark.parametrize("case", expressions(MAY_BE_REFUSED) + snippets(STATEMENTS))
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_rest_is_exact_or_refused(case):
    assert not faults_unless_refused(case, CLASSES)
