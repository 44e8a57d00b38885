"""Rules that a compiler could easily get wrong give what plain Python gives."""

import random
import runpy
import zlib
from collections import defaultdict, namedtuple

import pytest

import fewest
from fewest.states.codegen import RuleCompiler

SIZE = 30_000


def agree(start, moves, **options):
    """The automatic engine's statistics, once its layers have matched the Python engine's."""
    census = fewest.explore(start, moves, **options)
    assert census.layers == fewest.explore(start, moves, engine="python", **options).layers
    return census.stats


def tree(x):
    return [y for y in (2 * x, 2 * x + 1) if y < SIZE]


def test_randomness_draws_the_same_numbers():
    def moves(x):
        return [y for y in tree(x) if x < 50 or random.random() < 0.97]

    runs = []
    for engine in ("python", "auto"):
        random.seed(1)
        census = fewest.explore(1, moves, engine=engine)
        runs.append((census.layers, random.random()))
    assert runs[0] == runs[1]
    assert "random" in census.stats.reason


def test_a_c_extension():
    stats = agree(1, lambda x: [y for y in tree(x) if zlib.crc32(b"salt", y) % 50])
    assert stats.engine == "python" and "crc32" in stats.reason


def test_missing_source():
    namespace = {"tree": tree}
    exec("def moves(x):\n try: return tree(x)\n except KeyError: return []", namespace)
    stats = agree(1, namespace["moves"])
    assert stats.engine == "python"
    assert stats.reason.startswith("<string>:3: a `try` statement in moves, which has no source;")


def test_a_file_edited_after_import(tmp_path):
    source = f"def moves(x):\n    return [y for y in (2 * x, 2 * x + 1) if y < {SIZE}]\n"
    file = tmp_path / "rules.py"
    file.write_text(source)
    moves = runpy.run_path(str(file))["moves"]
    file.write_text(source.replace("+ 1", "+ 2"))
    assert fewest.explore(1, moves).total == SIZE - 1


def test_a_shadowed_builtin():
    def abs(x):
        return x + 1

    assert agree(1, lambda x: [y for y in (2 * x, abs(2 * x)) if y < SIZE]).engine == "native"


@pytest.mark.parametrize("length", [1, 500])
def test_a_captured_list_changed_between_calls(length):
    steps = [2] * length

    def moves(x):
        return [(x + steps[x % len(steps)]) % 12]

    assert fewest.explore(0, moves, engine="native").total == 6
    steps[:] = [5] * length
    assert fewest.explore(0, moves, engine="native").total == 12


@pytest.mark.parametrize("leap", [2**40, 2**70, -(2**70)])
def test_a_value_that_outgrows_its_slot_after_a_million_states(leap):
    last = 2**20 - 1

    def moves(x):
        if x == last:
            return [leap, leap + 1]
        return [2 * x, 2 * x + 1] if 0 < 2 * x < last else []

    census = fewest.explore(1, moves)
    assert list(census.layers) == [2**depth for depth in range(20)] + [2]
    assert set(census.farthest) == {leap, leap + 1}
    assert census.stats.engine == "native"


class Cell:
    def __init__(self, number, mark=0):
        self.number, self.mark = number, mark

    def __eq__(self, other):
        return self.number == other.number and self.mark == other.mark

    def __hash__(self):
        return hash((self.number, self.mark))


class Tupleish(Cell):
    def __eq__(self, other):
        return (self.number, self.mark) == other

    __hash__ = Cell.__hash__


class Heir(Cell):
    pass


@pytest.mark.parametrize(
    ("kind", "goal_kind"),
    [
        (Tupleish, lambda *parts: parts),
        (Cell, Heir),
        (Cell, namedtuple("Pair", "number mark")),
    ],
)
def test_a_goal_of_another_class_that_equals_a_state(kind, goal_kind):
    def moves(cell):
        return [kind(number) for number in tree(cell.number)]

    assert fewest.solve(kind(1), moves, goal_kind(SIZE - 1, 0)).cost == 14


def test_an_equality_that_asks_whether_an_attribute_is_none():
    class Fallen(Cell):
        def __eq__(self, other):
            if self.number is None and other.number is None:
                return True
            return self.number == other.number and self.mark == other.mark

        def __hash__(self):
            return hash(self.number)

    def moves(cell):
        if cell.number is not None:
            yield Fallen(None, cell.number)
            yield from map(Fallen, tree(cell.number))

    assert fewest.explore(Fallen(1), moves).total == SIZE


def test_the_length_of_a_defaultdict_that_reading_fills():
    visits = defaultdict(int)

    def moves(x):
        return tree(x + visits[x % 64]) if len(visits) <= 64 else []

    with pytest.raises(fewest.NotCompilable, match="defaultdict"):
        fewest.explore(1, moves, engine="native")


def test_a_cost_that_changes_after_its_move_is_listed():
    def moves(x):
        listed = []
        for y in tree(x):
            move = fewest.Move(y)
            listed.append(move)
            move.cost += y % 2
        return listed

    assert fewest.solve(1, moves, 2**14 - 1, weighted=True).cost == 26


def test_a_long_list_of_empty_sets():
    blocked = [set() for _ in range(70_000)]
    moves = lambda x: [x + 1] if x < 9 and x + 1 not in blocked[x] else []  # noqa: E731
    assert fewest.explore(0, moves, engine="native").total == 10


def test_a_fault_in_the_compiler_costs_only_time(monkeypatch):
    monkeypatch.setattr(RuleCompiler, "evaluate", lambda *_: 1 // 0)
    stats = agree(1, tree)
    assert stats.engine == "python" and "a fault in fewest's compiler" in stats.reason


def test_a_state_that_widens_to_eight_words():
    """LLVM's code generator has a fault that only integers of 512 bits bring out."""

    def moves(state):
        if max(state) < 5000 and sum(state) < 40_000:
            yield (*state[::-1][1:], max(state) + 9)

    found = (fewest.distances((0,) * 30, moves, engine=it) for it in ("native", "python"))
    assert dict(next(found)) == dict(next(found))


def test_a_mask_with_a_long_constant_shift_gets_wide_arithmetic():
    def moves(mask):
        yield mask >> 69 | mask % 2**62 << 1 | (mask >> 62 & 127) << 63

    fewest.explore(1, moves, engine="native")  # which finds the layout
    census = fewest.explore(1, moves, engine="native")
    assert (census.total, census.stats.engine, census.stats.fallbacks) == (70, "native", 0)
