"""Compiled rules are kept from call to call, and never meet stale data."""

import collections
import dataclasses
import enum
import gc
import os
import random
import subprocess
import sys
import threading
import weakref
from array import array

import pytest
from agreement import SIZE, check
from hypothesis import given, settings
from hypothesis import strategies as st

import fewest
from fewest.states.codegen import RuleCompiler

Point = collections.namedtuple("Point", "x y")
Tile = enum.Enum("Tile", "WALL FLOOR")


@dataclasses.dataclass(frozen=True)
class Door:
    to: int
    keys: tuple


@pytest.fixture
def compiles(monkeypatch):
    """A list that gets an item for each rule that is compiled."""
    made, finish = [], RuleCompiler.finish
    monkeypatch.setattr(RuleCompiler, "finish", lambda self: made.append(1) or finish(self))
    return made


NUMBERS = st.integers(0, 30) | st.integers(-(2**40), 2**40)
PLACES = st.tuples(st.integers(-2, 6), st.integers(0, 5))


def some(items, most=12):
    return st.lists(items, max_size=most)


READERS = {
    "a set of pairs": (
        # Keys of more than 62 bits are compiled as constants, so anew at each call.
        st.sets(PLACES) | st.sets(st.tuples(NUMBERS, st.integers(-1000, 1000))),
        lambda data, x: (divmod(x, 5) in data) + 2 * len(data),
    ),
    "a grid of strings": (
        some(st.text("#.aBé", max_size=5)),
        lambda data, x: x % 4 < len(data) and x % 3 < len(data[x % 4]) and ord(data[x % 4][x % 3]),
    ),
    "ragged rows of edges": (
        some(some(st.tuples(NUMBERS, st.booleans()), 4)),
        lambda data, x: sum(to for to, is_open in data[x % len(data)] if is_open) if data else 0,
    ),
    "a dict with gaps": (
        st.dictionaries(
            st.builds(complex, st.integers(-1, 4), st.integers(0, 4)),
            st.none() | st.tuples(NUMBERS, st.sampled_from(Tile)),
        ),
        lambda data, x: (
            1
            if (found := data.get(complex(x % 5, x // 5))) is None
            else found[0] + (found[1] is Tile.WALL)
        ),
    ),
    "a dict of words": (
        st.dictionaries(st.text("012", max_size=3), some(NUMBERS, 3)),
        lambda data, x: sum(data[str(x)]) if str(x) in data else len(data),
    ),
    "a defaultdict": (
        st.dictionaries(st.integers(0, SIZE), some(NUMBERS, 3)).map(
            lambda entries: collections.defaultdict(list, entries)
        ),
        lambda data, x: sum(data[x]),
    ),
    "sets in a list": (
        st.lists(st.frozensets(st.integers(0, 9)), min_size=3, max_size=5),
        lambda data, x: (x % 10 in data[x % 3]) + sum(data[x % 2]),
    ),
    "records": (
        st.tuples(
            st.builds(Point, NUMBERS, NUMBERS), st.builds(Door, NUMBERS, some(NUMBERS).map(tuple))
        ),
        lambda data, x: (
            (data[0] == Point(x, x)) + data[1].to + (x in data[1].keys) + (type(data[1]) is Door)
        ),
    ),
    "numbers of any type": (
        st.lists(st.sampled_from([0, 1, True, 1.0, 2.5, 300]), min_size=1, max_size=5),
        lambda data, x: 3 * isinstance(it := data[x % len(data)], bool) + int(2 * it),
    ),
}


def rules_reading(data, read):
    return lambda x: [(x + 1) % SIZE, (x + read(data, x)) % SIZE]


@pytest.mark.parametrize("name", READERS)
def test_other_data_needs_few_compilations(name, compiles):
    values, read = READERS[name]
    calls = []

    @settings(max_examples=int(os.environ.get("FEWEST_FUZZ", 40)))
    @given(values)
    def compare(data):
        calls.append(1)
        check(rules_reading(data, read))

    compare()
    assert len(compiles) < min(len(calls) // 2, 16)


@pytest.mark.parametrize("through", ["a helper", "a default", "another name"])
def test_a_branch_that_comes_alive_reads_the_new_data(through):
    class Level:
        def moves(self, x):
            if x < self.size:
                yield x + 1
            if self.has_portal and x == 9:
                yield 100 + exit_of()

    level = Level()

    def by_default(known=level):
        return known.size

    def moves(x):
        if x < size:
            yield x + 1
        if has_portal and x == 9:
            yield 100 + exit_of()

    exit_of = {"a helper": lambda: size, "a default": by_default}.get(through, lambda: level.size)
    for size, has_portal in (20, False), (21, True), (22, True), (23, True):
        level.size, level.has_portal = size, has_portal
        rules = moves if through == "a helper" else level.moves
        assert max(fewest.distances(0, rules, engine="native")) == size + 100 * has_portal


def test_the_same_rules_compile_once(compiles):
    walls = {3, 9}
    for goal in range(10, 15):
        steps = [1, 2]  # equal data, a new closure
        moves = lambda x, steps=steps: [x + it for it in steps if x + it not in walls and x < 30]  # noqa: E731
        assert fewest.solve(0, moves, goal, engine="native").cost == (goal + 1) // 2
        if goal == 10:
            compiles.clear()
    assert not compiles


def test_levels_of_any_size_and_goal_settle(compiles):
    chance = random.Random(0)
    for level in range(40):
        size = chance.randint(3, 70)
        grid = ["".join(chance.choices(".#", (5, 1), k=size)) for _ in range(size)]

        def moves(place, grid=grid, size=size):
            x, y = place
            for a, b in (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1):
                if 0 <= a < size and 0 <= b < size and grid[a][b] == ".":
                    yield a, b

        def cost(engine, size=size):
            try:
                return fewest.solve((0, 0), moves, lambda at: at[0] == size - 1, engine=engine).cost
            except fewest.NoSolution:
                return None

        assert cost("native") == cost("python")
        if level == 3:
            compiles.clear()
    assert not compiles


def test_what_cannot_be_checked_is_compiled_afresh(compiles):
    raw = array("B", [1])
    view = (memoryview(raw),)
    for step in (1, 2, 3):
        raw[0] = step
        check(lambda x: [(x + len(view)) % SIZE])
    assert len(compiles) == 3


def test_a_class_that_is_defined_anew_gives_its_own_states(compiles):
    counts = []
    for _ in range(3):
        Place = collections.namedtuple("Place", "x")
        found = fewest.distances(Place(0), lambda at: [Place((at.x + 1) % 4)], engine="native")  # noqa: B023
        assert set(map(type, found)) == {Place}
        counts.append(len(compiles))
    assert counts[0] == counts[-1] > 0  # beside another thread, the first call compiles twice


def test_results_are_not_disturbed_by_later_calls():
    def moves(x):
        return [x + 1, x**power] if 0 <= x < 5 else []

    results = []
    for power in (40, 41, 40):  # noqa: B007
        results.append(fewest.distances(0, moves, engine="native"))
    assert [max(each) for each in results] == [4**40, 4**41, 4**40]


def test_captured_objects_are_not_kept_alive():
    class Node:
        pass

    def search():
        nodes = [Node() for _ in range(5)]
        for node, following in zip(nodes, nodes[1:] + nodes[:1], strict=True):
            node.out = [following]
        assert fewest.explore(nodes[0], lambda node: node.out, engine="native").total == 5
        return weakref.ref(nodes[0])

    references = [search(), search()]
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_threads_search_other_data_with_the_same_code():
    read, failures = READERS["a set of pairs"][1], []

    def search(seed):
        chance = random.Random(seed)
        try:
            for _ in range(25):
                check(rules_reading({divmod(chance.randrange(25), 5) for _ in range(9)}, read))
        except BaseException as error:
            failures.append(error)

    threads = [threading.Thread(target=search, args=(seed,)) for seed in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not failures


PROGRAM = """
import collections, enum, sys, fewest
Side = enum.Enum("Side", "LEFT RIGHT")
Place = collections.namedtuple("Place", "x side")
steps = [int(sys.argv[1])] * 100
def moves(at):
    return [Place((at.x + steps[at.x]) % 12, Side.LEFT if at.x % 2 else Side.RIGHT)]
found = fewest.distances(Place(0, Side.LEFT), moves, engine="native")
print(len(found), {type(at) for at in found} == {Place}, "fewest.compiler.prelude" in sys.modules)
"""


def test_another_process_needs_no_compiler(tmp_path):
    (script := tmp_path / "program.py").write_text(PROGRAM)
    environment = os.environ | {"FEWEST_CACHE_DIR": str(tmp_path)}

    def run(step):
        return subprocess.check_output([sys.executable, script, step], env=environment).split()

    assert run("2") == [b"7", b"True", b"True"]
    assert run("2") == [b"7", b"True", b"False"]
    assert run("3") == [b"4", b"True", b"True"]


FEW, MORE = frozenset([7, 15, 23]), frozenset([15, 31])


@pytest.mark.parametrize(
    ("step", "is_kept"),
    [
        (lambda x: x in FEW | MORE, True),
        (lambda x: len(FEW - MORE) + sorted(FEW ^ MORE)[0], True),
        (lambda x: sum(x > each for each in FEW if each not in FEW & MORE), True),
        (lambda x: tuple(FEW | MORE)[x % 4], False),
        (lambda x: next(each for each in FEW | MORE if each > x % 9), False),
    ],
)
def test_the_order_of_a_set_that_is_made_from_others_is_not_kept(step, is_kept, compiles):
    def moves(x):
        yield (x + 1 + step(x)) % 50

    for _ in range(2):
        compiles.clear()
        assert fewest.distances(0, moves, engine="native").stats.engine == "native"
    assert (not compiles) == is_kept
