"""Objects that are equal, or copies of one another, where it shows which of them is which."""

import copy
from dataclasses import dataclass

import pytest
from differential import compare
from tables import snippets

import fewest
from fewest.compiler import Unsupported
from fewest.compiler.errors import OnceCompiled

DEFINITIONS = """
import copy
from collections import Counter, defaultdict
from dataclasses import dataclass
@dataclass
class Two:
    a: list
    b: list
@dataclass(frozen=True)
class Fixed:
    a: list
    b: list
@dataclass(unsafe_hash=True)
class Box:
    v: int
ROW, BOX, EMPTY = [5], Box(1), []
TWOS = [Two(ROW, ROW), Two([1], [2])]
BOXES = [[BOX] * 4, [Box(v) for v in range(4)]]
GRIDS = [[[0] * 4 for _ in range(4)] for _ in range(2)]
IN_A_SET = frozenset({BOX}), BOX
class Plain:
    def __init__(self, a): self.a = a
TABLES, ROWS = [{0: [ROW, ROW]}, {0: [[1], [2]]}], {n: [n] for n in range(100)}
ONES = [[1], [1], [1]]
def backwards(*members):
    found = set()
    for member in members:
        found.add(member)
    return found
def moves(n):
"""


def comparison(case):
    body = "".join(f"    {line}\n" for line in case.splitlines())
    return compare(DEFINITIONS + body, range(8), optimizes=False)


HELD_TWICE = """
    r = [n]; rows = (([1],) if n % 2 else ()) + (r, r)
    if len(rows) == 2: c = copy.deepcopy(rows); c[0][0] = 9; yield 0, c[1][0]

    r = [n]; c = copy.deepcopy({n: Two(r, r)}[n]); c.a[0] = 9; yield 0, c.b[0]

    r = [n]; grids = [[r, r] for _ in range(n + 1)]
    c = copy.deepcopy(grids[0]); c[0][0] = 9; yield 0, c[1][0]

    r = [n]; pairs = [(r, r) for _ in range(n + 1)]
    if len(pairs) == 1: c = copy.deepcopy(pairs); c[0][0][0] = 9; yield 0, c[0][1][0]

    r = [n]; rows = [r for _ in range(n + 1)]
    c = copy.deepcopy([rows[0], r]); c[0][0] = 9; yield 0, c[1][0]

    r = [n]; c = copy.deepcopy([[r for _ in range(n + 1)], r]); c[1][0] = 9; yield 0, c[0][0][0]

    rows = [[n] for _ in range(n + 1)]
    c = copy.deepcopy(Fixed(rows[0], rows[0])); c.a[0] = 9; yield 0, c.b[0]

    c = copy.deepcopy(TWOS[n % 2]); c.a[0] = 9; yield 0, c.b[0]

    c = copy.deepcopy(BOXES[n % 2]); c[0].v = 9; yield 0, c[1].v

    boxes, box = copy.deepcopy(IN_A_SET); box.v = 9; yield 0, sum(each.v for each in boxes)

    c = copy.deepcopy(Plain(TABLES[n % 2])); c.a[0][0][0] = 9; yield 0, c.a[0][1][0]

    c = copy.deepcopy([ROWS.copy(), ROWS[n]]); c[1][0] = 9; yield 0, c[0][n][0]
"""


@pytest.mark.parametrize("case", snippets(HELD_TWICE))
def test_a_deep_copy_of_stored_copies_that_may_be_one_object(case):
    with pytest.raises(OnceCompiled, match="one list twice"):
        comparison(case)


HARMLESS = """
    c = copy.deepcopy(GRIDS[n % 2]); c[0][1] = 9; yield 0, c[1][1]

    yield 0, len(copy.deepcopy(([[n]] * (n % 3), [[1]] * (n % 2)))[0])

    yield 0, sum(ONES, EMPTY) is sum(ONES, EMPTY)

    yield 0, min((x, None if x % 2 else 1) for x in {n, n + 1, n + 2})

    rows = {}
    for x in {n, n + 1, n + 2}: rows[x % 2] = [n]
    yield 0, rows[0][0]
"""


@pytest.mark.parametrize("case", snippets(HARMLESS))
def test_what_cannot_show_an_identity_or_an_order_compiles(case):
    assert comparison(case).agreed == 8


@dataclass
class Hand:
    cards: list
    tricks: list

    def __hash__(self):
        return hash((*self.cards, *self.tricks))


def test_a_deep_copy_of_an_item_or_a_choice_of_a_state_compiles():
    def moves(hands):
        hand = copy.deepcopy(hands[hands[0].cards[0] % 2])
        hand.cards[0] = (hand.cards[0] + hand.tricks[0]) % 5
        yield hand, copy.deepcopy(hands[0] if hand.cards[0] else hand)

    start = Hand([0], [1]), Hand([2], [3])
    native, python = (fewest.explore(start, moves, engine=it) for it in ("native", "python"))
    assert (native.layers, native.stats.engine) == (python.layers, "native")


@dataclass(unsafe_hash=True)
class Peg:
    height: int


@dataclass(unsafe_hash=True)
class Board:
    turn: int
    pegs: tuple


PEG = Peg(0)
ROWS = [(Peg(1),) * 4, (PEG, PEG, Peg(1), Peg(0))]


@pytest.mark.parametrize(
    "arrange",
    [
        lambda pegs, one: (Peg(0),) * (3 + one),
        lambda pegs, one: pegs[:one] + pegs[:1] + pegs[one + 1 :],
        lambda pegs, one: ROWS[one],
    ],
)
def test_a_deep_copy_of_a_state_whose_tuple_may_hold_one_object_twice(arrange):
    def moves(board):
        if board.turn < 2:
            yield Board(2, arrange(board.pegs, board.turn))
        elif board.turn == 2:
            twin = copy.deepcopy(board)
            twin.turn, twin.pegs[0].height = 3, 1
            yield twin

    start = Board(1, (Peg(0), Peg(1), Peg(1), Peg(0)))
    native, python = (fewest.distances(start, moves, engine=it) for it in ("native", "python"))
    assert dict(native) == dict(python)
    assert "one list twice" in native.stats.reason


def test_deep_copies_of_a_flat_state_may_wait_in_a_list():
    def moves(peg):
        twins = []
        for height in range(peg.height + 2):
            twin = copy.deepcopy(peg)
            twin.height = height % 5
            twins.append(twin)
        yield from twins

    native = fewest.explore(Peg(0), moves, engine="native")
    assert (sum(native.layers), native.stats.engine) == (5, "native")


def test_a_pair_from_a_set_may_not_choose_between_equal_lists():
    source = """
from itertools import combinations
def moves(members):
    one, other, chosen = [0], [0], []
    for p, q in combinations(members, 2):
        chosen.append(one if p < q else other)
    for each in chosen:
        each.append(1)
    yield 0, len(one)
"""
    with pytest.raises(OnceCompiled, match="order of a set"):
        compare(source, [frozenset([100 * n + 7, 100 * n + 8]) for n in range(8)])


SHOWS_AN_ORDER = """
    ids = {}; yield 0, tuple(sorted({n + 8, n + 16, n}, key=lambda x: ids.setdefault(x, len(ids))))

    seen = defaultdict(int); sorted({n * 8 + 8, n + 17, n}, key=lambda x: (seen[x], x))
    yield 0, tuple(seen)

    try: yield 0, sorted(backwards(2, 1), key=lambda x: n // 0 if x == 2 else ROW[x])[0]
    except IndexError: yield 0, -1
    except ZeroDivisionError: yield 0, -2

    rows = [[0], [0], [0]]; min(rows[x] for x in backwards(2, 1)).append(n); yield 0, len(rows[1])

    rows = [[0], [0], [0]]; sorted(rows[x] for x in backwards(2, 1))[0].append(n)
    yield 0, len(rows[1])

    boxes = [Box(0), Box(0), Box(0)]
    sorted((boxes[x] for x in backwards(2, 1)), key=lambda box: box.v)[0].v = n; yield 0, boxes[1].v

    yield 0, min(ONES[x] for x in backwards(2, 1)) is ONES[1]

    counts = Counter(1 if x == 2 else True for x in backwards(2, 1))
    yield 0, sum(type(key) is int for key in counts)

    pairs = {(1, True) if x == 2 else (True, 1) for x in backwards(2, 1)}
    yield 0, sum(type(pair[0]) is int for pair in pairs)

    yield 0, min({n + 3, n + 2, n + 1}, key=lambda x: (x < n + 3, None if x % 2 else 1))

    yield 0, min((0, 0) if x == 3 else (1, None if x == 2 else n) for x in backwards(3, 2, 1))

    best = 2, 0
    for x in {n + 3, n + 2, n + 1}: best = min(best, (int(x < n + 3), None if x % 2 else 1))
    yield 0, best[0]
"""


@pytest.mark.parametrize("case", snippets(SHOWS_AN_ORDER))
def test_the_order_of_a_set_shows_through_no_key_identity_or_error(case):
    try:
        assert not comparison(case).faults
    except Unsupported as refusal:
        assert isinstance(refusal, OnceCompiled) or "can be equal" in refusal.args[0]
