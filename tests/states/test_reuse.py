"""Compiled rules are kept from call to call, and never meet stale data."""

import collections
import dataclasses
import enum
import functools
import gc
import os
import random
import subprocess
import sys
import threading
import types
import weakref
from array import array

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewest
from fewest.states.codegen import RuleCompiler
from fewest.states.reuse import cache

SIZE = 23
STEP = 1
settings_module = types.ModuleType("settings_module")
Point = collections.namedtuple("Point", "x y")
Tile = enum.Enum("Tile", "WALL FLOOR")


@dataclasses.dataclass(frozen=True)
class Door:
    to: int
    keys: tuple


def check(moves, start=0):
    """Native code gives the Python engine's costs, with little help from CPython."""
    native = fewest.distances(start, moves, engine="native")
    assert dict(native) == dict(fewest.distances(start, moves, engine="python"))
    assert native.stats.fallbacks < SIZE // 2 or len(native) > SIZE


@pytest.fixture
def compiles(monkeypatch):
    """A list that gets an item for each rule that is compiled."""
    made, finish = [], RuleCompiler.finish
    monkeypatch.setattr(RuleCompiler, "finish", lambda self: made.append(1) or finish(self))
    return made


def set_global(value):
    global STEP
    STEP = value


def a_global():
    return lambda x: [(x + STEP) % SIZE], set_global


def a_cell():
    step = 1

    def change(value):
        nonlocal step
        step = value

    return lambda x: [(x + step) % SIZE], change


def a_default():
    def moves(x, step=1):
        return [(x + step) % SIZE]

    return moves, lambda value: setattr(moves, "__defaults__", (value,))


def a_keyword_default():
    def moves(x, *, step=1):
        return [(x + step) % SIZE]

    return moves, lambda value: moves.__kwdefaults__.update(step=value)


def attribute_of(owner):
    return lambda x: [(x + owner.step) % SIZE], lambda value: setattr(owner, "step", value)


def a_class_member():
    return attribute_of(type("Level", (), {}))


def an_instance_attribute():
    return attribute_of(type("Level", (), {})())


def a_slot():
    return attribute_of(type("Level", (), {"__slots__": ("step",)})())


def a_namespace():
    return attribute_of(types.SimpleNamespace())


def a_module_attribute():
    return attribute_of(settings_module)


def a_function_attribute():
    return attribute_of(lambda: None)


def an_enum_attribute():
    return attribute_of(enum.Enum("Side", "LEFT").LEFT)


def a_mutable_dataclass():
    return attribute_of(dataclasses.make_dataclass("Level", ["step"])(1))


def an_inherited_member():
    base = type("Base", (), {})
    return attribute_of(type("Level", (base,), {})())[0], attribute_of(base)[1]


def a_method():
    class Level:
        def moves(self, x):
            return [(x + self.step) % SIZE]

    level = Level()
    return level.moves, attribute_of(level)[1]


def an_instance_that_is_also_in_a_list():
    level = type("Level", (), {})()
    levels = [level, type("Other", (), {"step": 0})()]

    def moves(x):
        return [(x + level.step) % SIZE] if levels[0] is level else []

    return moves, attribute_of(level)[1]


def either_of_two_instances():
    kind = type("Level", (), {})
    even, odd = kind(), kind()
    odd.step = 2

    def moves(x):
        step = (odd if x % 2 else even).step
        return [(x + step) % SIZE] if isinstance(step, int) else []

    return moves, attribute_of(even)[1]


def a_partial():
    moves = functools.partial(lambda x, step: [(x + step) % SIZE])
    return moves, lambda value: moves.keywords.update(step=value)


def a_helper():
    helpers = {1: lambda x: x + 1, 2: lambda x: x + 2, 3: lambda x: x + 3, 5: lambda x: x + 5}

    def helper(x):
        return x

    def change(value):
        helper.__code__ = helpers[value].__code__

    return lambda x: [helper(x) % SIZE], change


def a_builtin():
    def change(value):
        globals().pop("abs", None)
        if value != 5:
            globals()["abs"] = lambda x: x + value

    return lambda x: [abs(x + 1) % SIZE], change


def an_import():
    def moves(x):
        import settings_module

        return [(x + settings_module.step) % SIZE]

    def change(value):
        sys.modules["settings_module"] = module = types.ModuleType("settings_module")
        module.step = value

    return moves, change


def a_variable_that_only_cpython_reads():
    class Name(enum.Enum):
        A = 1

        def __str__(self):
            return "x" * STEP

    return lambda x: [(x + len(str(Name.A)) + 0 * STEP) % SIZE], set_global


def item_of(container, key=0):
    return lambda x: [(x + container[key]) % SIZE], lambda it: container.__setitem__(key, it)


def a_nested_list():
    inner = [1]
    outer = ({"steps": inner},)
    return lambda x: [(x + outer[0]["steps"][0]) % SIZE], item_of(inner)[1]


def a_deque():
    return item_of(collections.deque([1]))


def a_counter():
    return item_of(collections.Counter())


def a_view():
    steps = {0: 1}
    view = steps.values()
    return lambda x: [(x + step) % SIZE for step in view], item_of(steps)[1]


def a_bound_builtin():
    steps = {0: 1}
    get = steps.get
    return lambda x: [(x + get(0)) % SIZE], item_of(steps)[1]


def the_order_of_a_dict():
    steps = {}

    def change(value):
        steps.clear()
        steps.update(dict.fromkeys(sorted((1, 2, 3, 5), key=lambda each: each != value)))

    def moves(x):
        for step in steps:
            return [(x + step) % SIZE]
        return []

    return moves, change


def a_type():
    box = [1]

    def moves(x):
        return [(x + (type(box[0]) is int) + 2 * (type(box[0]) is bool) + 3) % SIZE]

    return moves, lambda value: box.__setitem__(0, {1: 1, 2: True, 3: 1.0, 5: 1}[value])


def an_identity():
    first, second = [0], [0]

    def change(value):
        nonlocal second
        second = first if value % 2 else [0]

    return lambda x: [(x + 1 + (first is second)) % SIZE], change


@pytest.mark.parametrize(
    "make",
    [
        *(a_global, a_cell, a_default, a_keyword_default, a_class_member, an_instance_attribute),
        *(a_slot, a_namespace, a_module_attribute, a_function_attribute, an_enum_attribute),
        *(a_mutable_dataclass, an_inherited_member, a_method, an_instance_that_is_also_in_a_list),
        *(either_of_two_instances, a_partial, a_helper, a_builtin, an_import, a_nested_list),
        *(a_variable_that_only_cpython_reads, a_deque, a_counter, a_view, a_bound_builtin),
        *(the_order_of_a_dict, a_type, an_identity),
    ],
)
def test_a_change_between_calls_is_seen(make):
    moves, change = make()
    for value in (1, 2, 3, 1, 5):
        change(value)
        try:
            check(moves)
        except fewest.NotCompilable:
            assert make in (a_function_attribute, a_namespace, an_enum_attribute)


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


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(cache, "MAX_KEPT_BYTES", 1)
    for value in (1, 2, 3):
        moves, change = a_class_member()
        change(value)
        check(moves)
    assert sum(len(family.variants) for family in cache._families.values()) == 1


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
