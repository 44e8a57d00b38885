"""Loops over sets that compile under a guard, and generators that are chosen at run time."""

import contextlib

import pytest
from differential import compare, load, why_not_native
from tables import ARGUMENTS, differences, faults_unless_refused, snippets, source_of

import fewest
from fewest.compiler import Unsupported
from fewest.compiler.errors import OnceCompiled

ORDER_NEVER_MATTERS = """
    board = ["."] * 20
    for n in members:
        board[n] = "xo"[n % 2]
    yield "".join(board)

    grid = [[0] * 5 for _ in range(4)]
    for n in members:
        grid[n // 5][n % 5] = n + a
        grid[0][0] = 7 if 0 not in members else a
    yield tuple(map(tuple, grid))

    board = [0] * 300
    for n in members:
        for m in members:
            board[n * 3 + m % 3] = n
    yield sum(board), board.index(max(board))

    yield next((n for n in members if n // 2 == a and n % 2), None)

    for n in members:
        if n == a + 9:
            yield n * 2
            break
    else:
        yield -1

    found = []
    for n in members:
        if n - 9 == a:
            found.append(n)
            break
    yield tuple(found)

    yield any(GAPS[n] > a for n in members), all(60 // GAPS[n] != b for n in members)

    found = 0
    for n in members:
        if a == 2 and GAPS[n] % 2 or GAPS[n] == 6:
            found = 1
            break
    yield found, a

    yield max(members, key=lambda n: n * 7 % 20, default=None)

    yield sum(abs(p - q) for p, q in itertools.combinations(members, 2))

    yield any(p + q == r + 3 or q + r == p + 3 or p + r == q + 3
              for p, q, r in itertools.combinations(members, 3))

    yield frozenset(p * q for p, q in itertools.combinations(members, 2) if p % 2 == q % 2)

    yield frozenset(range(20)).difference(*((n, n + a) for n in members))

    yield tuple(itertools.chain(*[three[:n] for n in row]))

    yield tuple((n + a for n in row) if a > 0 else (b, b))

    steps = (n for n in range(a, 3)) if b > 0 else reversed(row) if b else ()
    yield sum(steps)

    def near(k):
        if k < 0:
            return [k]
        return (k + n for n in three)
    yield tuple(itertools.chain(near(a), near(b)))
"""

ORDER_MATTERS_AT_TIMES = """
    board = [0] * 4
    for n in members:
        board[n % 4] = n
    yield tuple(board)

    board = [0] * 4
    for n in members:
        board[n % 4] = 1
        board[n // 5] = 0
    yield tuple(board)

    yield next((n for n in members if n > 9), None)

    for p in members:
        for q in members:
            if p > q + 9:
                yield p, q
                return

    yield min(members, key=lambda n: n % 3, default=None)

    yield sum(p // 9 - q // 9 for p, q in itertools.combinations(members, 2))

    yield any(p > q + 9 for p, q in itertools.combinations(members, 2))

    yield frozenset(p // 9 for p, q in itertools.combinations(members, 2))
"""

NO_GUARD_WILL_DO = """
    yield next(iter(members), None)

    board = [0] * 20
    for n in members:
        board[n] = board[n - 1] + 1
    yield tuple(board)

    for n in members:
        if n > 9:
            break
        yield n

    total = 0
    for n in members:
        total += n
        if n > 9:
            break
    yield total

    steps = (n for n in row) if a > 0 else ()
    yield sum(steps) + sum(steps)
"""


def test_where_the_order_never_matters_nothing_falls_back():
    assert differences(snippets(ORDER_NEVER_MATTERS), "GAPS = [*range(1, 21)]\n") == ({}, {})


def test_where_the_order_matters_cpython_decides():
    cases = snippets(ORDER_MATTERS_AT_TIMES)
    faults, fallbacks = differences(cases)
    assert (faults, list(fallbacks)) == ({}, cases)


@pytest.mark.parametrize("case", snippets(NO_GUARD_WILL_DO))
def test_what_stays_in_python(case):
    with pytest.raises(Unsupported, match=r"order of a set|used twice"):
        compare(source_of([case]), [(0, each) for each in ARGUMENTS])


def test_successors_of_pairs_are_given_once():
    source = (
        "from itertools import combinations\n"
        "def moves(members):\n"
        "    for p, q in combinations(members, 2):\n"
        "        if p + q > 9:\n"
        "            yield 0, members - {p, q} | {(p + q) % 20}\n"
    )
    comparison = compare(source, [each[-1] for each in ARGUMENTS], in_order=False)
    assert (comparison.faults, comparison.needless) == ({}, [])


@pytest.mark.parametrize(
    "body",
    [
        "yield 0, any(8 // (n - 8) for n in members)",
        "yield 0, all(n < 1 or ROW[n] for n in members)",
        "yield 0, 1 in (ROW[n] + 1 for n in members)",
        "yield 0, any(any(ROW[n] == m for m in members | {0}) for n in members)",
        "for n in members:\n        if not ROW[n]: return\n    yield 0, 1",
    ],
)
def test_leaving_early_does_not_pass_over_an_item_that_raises(body):
    states = [frozenset(each) for each in ([8, 1], [8, 1, 2], [1, 2], [16, 1, 3], [2])]
    comparison = compare(f"ROW = [0] * 8\ndef moves(members):\n    {body}", states)
    assert not comparison.faults
    assert comparison.agreed >= 2


FIRST_OF_TWO = """
def moves(state):
    members, n = state
    if n == 0:
        yield members, 1
    elif n == 1:
        yield members, {}
"""


@pytest.mark.parametrize(
    "choice",
    [
        "next(m for m in members if m > 1) % 3 // 2",
        "(next(m for m in members if m > 1),)",
        "tuple(sorted(members, key=lambda m: m % 8))",
        "{m % 8: m for m in members}[0]",
    ],
)
def test_a_rebuilt_frozenset_does_not_decide(choice, monkeypatch):
    """With few samples, the tuples also widen the layout."""
    monkeypatch.setattr("fewest.states.rules.MIN_SAMPLES", 0)
    moves = load(FIRST_OF_TWO.format(choice))["moves"]
    assert "order of a set" in why_not_native(fewest.distances, (frozenset([16, 8]), 0), moves)


def test_an_order_that_does_not_matter_lets_the_layout_widen(monkeypatch):
    monkeypatch.setattr("fewest.states.rules.MIN_SAMPLES", 0)
    moves = load(FIRST_OF_TWO.format("(next(m for m in members if m > 9),)"))["moves"]
    found = fewest.distances((frozenset([16, 8]), 0), moves, engine="native")
    assert found[frozenset([8, 16]), (16,)] == 2
    assert (found.stats.engine, found.stats.fallbacks > 0) == ("native", True)


def test_an_error_that_hangs_on_the_order_is_left_to_the_python_engine():
    moves = load(FIRST_OF_TWO.format("any(m // (m - 8) for m in members) + 1"))["moves"]
    assert fewest.explore((frozenset([16, 8]), 0), moves, engine="native").total == 3
    with pytest.raises(ZeroDivisionError):
        fewest.explore((frozenset([8, 16]), 0), moves, engine="native")


EQUAL_KEYS = """
import collections, copy, dataclasses
@dataclasses.dataclass(frozen=True)
class Tagged:
    x: int
    tag: int = dataclasses.field(compare=False)
ONE, OTHER, BY_SET = Tagged(1, 0), Tagged(1, 1), {{frozenset([7, 15]): 1}}
def moves(n):
    for key in {}:
        yield 0, {}
"""


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        ("{range(0)} & {range(1, 1)}", "key.start"),
        ("{ONE} & {OTHER}", "key.tag"),
        ("collections.Counter(ONE if k > 7 else OTHER for k in {1, 8})", "key.tag"),
        ("copy.deepcopy(BY_SET)", "tuple(key)"),
        ("copy.deepcopy(set(BY_SET))", "tuple(key)"),
    ],
)
def test_a_key_that_is_only_equal_to_cpythons(keys, shown):
    with pytest.raises(OnceCompiled, match="a choice between equal"):
        compare(EQUAL_KEYS.format(keys, shown), [0, 1])


@pytest.mark.parametrize(
    "case",
    [
        "yield divmod(math.inf, 1) == divmod(math.inf, 1)",
        "yield len({divmod(math.inf, 1), divmod(math.inf, 1)})",
        "yield len({complex('nan'), complex('nan')})",
        "yield [ODD[0]].count(ODD[0])",
        "yield ODD[i % 2] in ODD",
    ],
)
def test_a_nan_within_a_constant(case):
    assert not faults_unless_refused(case, "ODD = [complex('nan'), 0.5j]\n")


def test_a_pair_whose_order_chooses_between_equal_sets():
    case = (
        "for p, q in itertools.combinations({n for n in (1, 8)}, 2):\n"
        "    chosen = ONE if p < q else OTHER\n"
        "yield tuple(chosen)"
    )
    assert not faults_unless_refused(case, "ONE, OTHER = frozenset([8, 16]), frozenset([16, 8])\n")


REGISTER = """
def register():
    value = 0
    def put(new):
        nonlocal value
        value = new
    return lambda: value, put
def find(items, getters):
    get, put = register()
    getters.append(get)
    for {} in items:
        {}
def moves(n):
    members, getters = {{n + 1, n + 8, n + 16}}, []
    try:
        find({}, getters)
    except LookupError:
        pass
    yield 0, getters[0]()
"""


@pytest.mark.parametrize(
    "parts",
    [
        ("x", "if x > 3: put(x); return", "members"),
        ("x", "if x > 3: put(x); raise LookupError", "members"),
        ("x, _", "put(x); return", "itertools.combinations(members - {n + 16}, 2)"),
    ],
)
def test_an_early_exit_that_leaves_its_item_in_a_closure(parts):
    with contextlib.suppress(Unsupported):
        assert not compare("import itertools" + REGISTER.format(*parts), list(range(8))).faults
