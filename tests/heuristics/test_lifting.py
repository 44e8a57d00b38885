"""Rules in many styles lift to exactly their own moves, and what is unknown is refused."""

import copy
import enum
import functools
import itertools
import operator
import random
import types
from collections import defaultdict, deque
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

import pytest

import fewest
from fewest import Move
from fewest.heuristics.bounds import Bounds, Builder
from fewest.heuristics.conversion import estimator
from fewest.heuristics.derivation import Rules, derive
from fewest.heuristics.errors import NotDerivable
from fewest.heuristics.puzzle import NOWHERE

NEAR = [[j for j in range(6) if abs(i // 3 - j // 3) + abs(i % 3 - j % 3) == 1] for i in range(6)]
TURNS = {"a": (1, 2, 0, 3, 4, 5), "b": (0, 1, 5, 2, 3, 4)}
JUMPS = defaultdict(list, {0: [1], 1: [1, 2], 2: [3], 3: [2]})
GETTERS = [operator.itemgetter(*turn) for turn in TURNS.values()]


def sliced_string(board):
    i = board.find("_")
    for j in NEAR[i]:
        a, b = sorted((i, j))
        yield Move(board[:a] + board[b] + board[a + 1 : b] + board[a] + board[b + 1 :], board[j])


def labels(board):
    i = board.index("")
    for j in NEAR[i]:
        cells = [*board]
        cells[i], cells[j] = cells[j], cells[i]
        yield Move(tuple(cells), "tile %s" % board[j])  # noqa: UP031


def nested_grid(grid):
    r, c = next((r, c) for r, row in enumerate(grid) for c, x in enumerate(row) if x is None)
    for dr, dc in ((0, 1), (1, 0), (0, -1), (-1, 0)):
        if r + dr in range(2) and c + dc in {0, 1, 2}:
            rows = copy.deepcopy(list(map(list, grid)))
            rows[r][c], rows[r + dr][c + dc] = rows[r + dr][c + dc], None
            yield tuple(map(tuple, rows))


def transposed_rows(rows):
    def shifts(lines):
        for n, line in enumerate(lines):
            yield (*lines[:n], line[1:] + line[0], *lines[n + 1 :])

    def transpose(lines):
        return tuple("".join(column) for column in zip(*lines, strict=True))

    return chain(shifts(rows), map(transpose, shifts(transpose(rows))))


def burnt(stack):
    return [(tuple(-x for x in reversed(stack[:k])) + stack[k:], k) for k in range(1, 5)]


def letter_case(word):
    return (word[:k][::-1].swapcase() + word[k:] for k in range(1, len(word) + 1))


@dataclass(frozen=True, slots=True)
class Board:
    tiles: tuple
    blank: int

    def slide(self, cell):
        tiles = list(self.tiles)
        tiles[self.blank], tiles[cell] = tiles[cell], 0
        return replace(self, tiles=tuple(tiles), blank=cell)

    @property
    def cells(self):
        return NEAR[self.blank]

    def moves(self):
        return [
            Move(self.slide(cell), f"{self.tiles[cell]:>2}", self.tiles[cell])
            for cell in self.cells
        ]


class Cubies(NamedTuple):
    places: tuple
    twists: tuple

    def __mul__(self, turn):
        twists = ((self.twists[i] + t) % 3 for i, t in zip(*turn, strict=True))
        return Cubies(tuple(self.places[i] for i in turn.places), tuple(twists))


CUBIE_TURNS = [Cubies((1, 2, 0, 3), (1, 2, 0, 0)), Cubies((0, 2, 3, 1), (0, 0, 0, 0))]


class Colour(enum.Enum):
    RED, GREEN, BLUE = range(3)

    def following(self):
        return Colour((self.value + 1) % 3)


def lamps(row):
    for i in range(len(row) - 1):
        yield (*row[:i], row[i].following(), row[i + 1].following(), *row[i + 2 :])


def ring(beads):
    turned = deque(beads)
    turned.rotate()
    a, b, *rest = beads
    return tuple(turned), (b, a, *rest)


@functools.cache
def cycle_of(name):
    return list(TURNS[name])


class Machine:
    def __init__(self):
        self.names = "ab"

    def moves(self, state):
        return ["".join(map(state.__getitem__, cycle_of(name))) for name in self.names]


def dials(state):
    for i in range(3):
        values = list(state)
        values[i] += 1
        values[i] %= 4
        values[i - 1] ^= 1
        yield tuple(values)


STYLES = {
    "sliced string": ("abcde_", sliced_string),
    "labels": (("", "1", "two", "3", "10", "11"), labels),
    "nested grid": (((1, 2, 3), (4, 5, None)), nested_grid),
    "rows and zip": (("abc", "dea"), transposed_rows),
    "signed numbers, with costs": ((1, 2, 3, 4), burnt),
    "letter case": ("abcd", letter_case),
    "dataclass that stores its blank": (Board((0, 1, 2, 3, 4, 5), 0), Board.moves),
    "named tuple with twists": (
        Cubies((0, 1, 2, 3), (0,) * 4),
        lambda s: [s * t for t in CUBIE_TURNS],
    ),
    "enum": ((Colour.RED,) * 4, lamps),
    "defaultdict": ((0, 1, 2, 3), lambda s: [(*s[k:], *s[:k]) for k in JUMPS[s[0]]]),
    "set of tuples": (
        (0, 1, 2, 3),
        lambda s: [s[a:] + s[:b] for a, b in {(k, k) for k in range(1, 3)}.union([(3, 3)])],
    ),
    "deque": ((0, 0, 1, 1, 2, 3), ring),
    "itemgetter": (tuple("aabbcd"), lambda s: [get(s) for get in GETTERS]),
    "bound method and cache": ("abcdef", Machine().moves),
    "arithmetic": ((0, 0, 0), dials),
}


@pytest.mark.parametrize("style", STYLES)
def test_operators_give_what_the_rules_give(style):
    start, moves = STYLES[style]
    weighted = moves in (burnt, Board.moves)
    pieces = derive(Rules(moves, (start,), None, weighted), [start], 100_000).pieces
    puzzle, state, rng = pieces.puzzle, start, random.Random(0)
    for _ in range(100):
        steps = [
            (x.state, x.cost) if type(x) is Move else x if weighted else (x, 1)
            for x in moves(state)
        ]
        children = (pieces.locate(state).translate(move) for move in puzzle.moves)
        lifted = zip(children, puzzle.costs, strict=True)
        assert [(pieces.user_state(c), cost) for c, cost in lifted if NOWHERE not in c] == steps
        state = rng.choice(steps)[0]


CALLS = []


def swaps(state):
    return [(state[1], state[0], *state[2:]), (*state[1:], state[0])]


BOTH = swaps, lambda state: [state[::-1]]


def logs(state):
    CALLS.append(state)
    return swaps(state)


def prints_rarely(state):
    if state == (3, 2, 1, 0):
        print("never")
    return swaps(state)


def hangs_rarely(state):
    while state[0] == 3 and state[1] == 2:
        pass
    return swaps(state)


def raises_rarely(state):
    return swaps(state)[: 2 // (state[0] - 3) ** 2 + 2]


def without_source(text):
    exec(text, names := {})
    return names["moves"]


def catches(state):
    try:
        return swaps(state)
    except IndexError:
        return []


RECENT = deque([0, 4], maxlen=2)


def matches_a_bounded_deque(state):
    match RECENT:
        case [_, _]:
            return swaps(state)
    return []


def changes_a_cached_list(state):
    cycle_of("a").reverse()
    return swaps(state)


__turn, _Private__turn = 1, 2


class Private:
    def moves(self, state):
        return [state[__turn:] + state[:__turn]]


class Pair(tuple, enum.Enum):
    UP = 0, 1


class Valued(enum.Enum):
    value = property(lambda _: 1)


class Level(Valued):
    LOW = 0


class Tail:
    def __init__(self, first):
        self.first = first

    def __getitem__(self, at):
        return (0, 0, 0, 0)[self.first + at]

    def __divmod__(self, other):
        return 1 // 0


class WithHook(NamedTuple):
    hook: object = logs


@dataclass
class WithLog:
    logs: tuple = (CALLS,)


@pytest.mark.parametrize(
    ("moves", "reason"),
    [
        (lambda s: WithHook().hook(s), "use WithHook"),
        (lambda s: WithLog().logs[0].append(s) or swaps(s), "use WithLog"),
        (lambda s: swaps(s) if type(None) is types.NoneType else [], "use NoneType"),
        (lambda s: [s[::-1]] * len(JUMPS[s[0] + 1]), "may raise KeyError"),
        (lambda s: swaps(s) if type(JUMPS) is dict else [], "type of a defaultdict"),
        (lambda s: swaps(s) if type(JUMPS.copy()) is dict else [], "type of a defaultdict"),
        (lambda s: swaps(s) * len("a".translate(JUMPS)), "other than a plain dict"),
        (lambda s: swaps(s) * Pair.UP[1], "use Pair"),
        (lambda s: swaps(s) * Level.LOW.value, "an enum inherits"),
        (lambda s: swaps(s) * len([*Tail(s[0])]), "may raise IndexError"),
        (lambda s: swaps(s) * divmod(Tail(0), 2)[0], "may raise ZeroDivisionError"),
        (lambda s: [s[k:] + s[:k] for k in set(JUMPS)], "set of a defaultdict"),
        (lambda s: [s[k:] + s[:k] for k in JUMPS.keys() - [0]], "set of a defaultdict"),
        (lambda s: [s[k:] + s[:k] for k in frozenset().union(JUMPS)], "set of a defaultdict"),
        (lambda s: next(iter(set(BOTH)))(s), "function in a set"),
        (lambda s: next(iter(functools.partial(set)(BOTH)))(s), "function in a set"),
        (lambda s: next(iter({(f, 1) for f in BOTH}))[0](s), "tuple in a set"),
        (Private().moves, "uses __turn"),
        (matches_a_bounded_deque, "use a deque"),
        (lambda s: swaps(s) * ("swaps" in f"{[swaps]}"), "function into text"),
        (lambda s: swaps(s) * ("default" in "%s" % (JUMPS,)), "dict into text"),  # noqa: UP031
        (logs, "change data that they capture"),
        (changes_a_cached_list, "change data that they capture"),
        (prints_rarely, "use print"),
        (hangs_rarely, "too many ways"),
        (raises_rarely, "may raise ZeroDivisionError"),
        (catches, "uses `try:`"),
        (lambda s: [s[1:]], "differ in length"),
        (lambda s: [(2 * s[0] + k, *s[1:]) for k in (0, 1)], "more than 256 values"),
        (lambda s: [(s[1], s[0] == 1, *s[2:])], "1 and True"),
        (lambda s: swaps(s) * (id(s) % 2), "use id"),
        (lambda s: swaps(s) if s[0] is s[1] else [], "use `is`"),
        (lambda s: [random.choice(swaps(s))], "use a Random|use _random|use .*Random"),
        (without_source("def moves(s):\n import os\n return [s[::-1]]"), "no source"),
    ],
)
def test_what_is_unknown_ends_the_attempt_and_runs_nothing(moves, reason, capsys):
    with pytest.raises(NotDerivable, match=reason):
        derive(Rules(moves, (), None, False), [(0, 1, 2, 3)], 20_000)
    assert len(JUMPS) == 4
    assert not CALLS and not capsys.readouterr().out and cycle_of("a") == list(TURNS["a"])


def test_a_refusal_is_in_the_stats_and_the_answer_stands():
    path = fewest.solve((0, 1, 2, 3), catches, (3, 2, 1, 0), derive=True)
    assert path == fewest.solve((0, 1, 2, 3), swaps, (3, 2, 1, 0))
    assert path.stats.heuristic.startswith("nothing derived: line ")


def test_captured_data_is_read_anew_at_each_call():
    turns = [[1, 2, 3, 4, 0], [1, 0, 2, 3, 4]]

    def moves(state):
        return [tuple(state[i] for i in turn) for turn in turns]

    def cost(**options):
        return fewest.solve(
            (4, 3, 2, 1, 0), moves, (0, 1, 2, 3, 4), engine="python", **options
        ).cost

    before = cost(derive=True)
    turns[1][:] = [4, 3, 2, 1, 0]
    assert cost(derive=True) == cost() == 1 < before


@pytest.mark.parametrize("change", range(3))
def test_what_classes_hold_is_read_anew_at_each_call(change):
    class Near:
        reach = 1

    class Far:
        reach = 4

    class Level(Near):
        pass

    class Rule(NamedTuple):
        reach: int = 1

    def moves(s):
        for i in range(max(mode.reach, Level.reach, Rule().reach)):
            yield (*s[:i], s[i + 1], s[i], *s[i + 2 :])
        yield s[1:] + s[:1]

    mode, start, goal = Near(), (2, 4, 1, 3, 0), (0, 1, 2, 3, 4)
    before = fewest.solve(start, moves, goal, derive=True).cost
    changes = (mode, "__class__", Far), (Level, "__bases__", (Far,))
    setattr(*(*changes, (Rule.__new__, "__defaults__", (4,)))[change])
    after = fewest.solve(start, moves, goal, derive=True).cost
    assert after == fewest.solve(start, moves, goal, engine="python").cost < before


def test_rules_that_only_compare_equal_are_lifted_again():
    @dataclass
    class Turns:
        turns: list = field(compare=False)

        def __call__(self, state):
            return [tuple(state[i] for i in turn) for turn in self.turns]

    def cost(*turns):
        options = {"derive": True, "engine": "python"}
        path = fewest.solve((2, 3, 0, 1), Turns(list(turns)), (0, 1, 2, 3), **options)
        assert path.stats.algorithm == "IDA*"
        return path.cost

    assert (cost((1, 2, 3, 0)), cost((1, 2, 3, 0), (2, 3, 0, 1))) == (2, 1)


def test_a_bound_reads_a_tuple_past_its_own_methods():
    class Upturned(tuple):
        def __iter__(self):
            return iter(self[::-1])

    def flips(cakes):
        return [Upturned(cakes[:k][::-1] + cakes[k:]) for k in range(2, 7)]

    start, goal = Upturned((1, 0, 2, 3, 5, 4)), Upturned(range(6))
    pieces = derive(Rules(flips, (goal,), None, False), [start], 100_000).pieces
    bound = Bounds(pieces.puzzle, pieces.first).first(Builder(None, lambda: None))
    estimate = estimator(pieces, bound)
    assert all(estimate(state) <= cost for state, cost in fewest.distances(goal, flips).items())


def test_costs_too_great_for_a_word_are_refused_and_still_exact():
    def moves(state):
        return [(child, 2**63 + 1) for child in swaps(state)]

    path = fewest.solve((3, 0, 1, 2), moves, (0, 1, 2, 3), weighted=True, derive=True)
    assert (path.cost, "2**32" in path.stats.heuristic) == (2**63 + 1, True)


def test_an_item_that_is_none_as_the_initial_value():
    def moves(row):
        for i in range(len(row) - 1):
            if len(list(itertools.accumulate([1], lambda _, b: b, initial=row[i]))) == 1:
                yield *row[:i], row[i + 1], row[i], *row[i + 2 :]
        yield row[1:] + row[:1]

    arguments = (3, None, 4, 1, 2), moves, (None, 1, 2, 3, 4)
    assert fewest.solve(*arguments, derive=True).cost == fewest.solve(*arguments, derive=False).cost
