"""Moves that work on several states at once, held to CPython.

LLVM splits the vectors for AVX-512 on a processor that has none so wide, so those run on any.
"""

import ctypes
import linecache
import os
import random
from collections import Counter
from itertools import accumulate

import pytest

import fewest
from fewest.compiler.backend.vector_units import VECTOR_UNITS
from fewest.compiler.shapes.inference import infer
from fewest.runtime import jit, processor
from fewest.runtime.lowlevel import Words
from fewest.search.native import expander
from fewest.states import codegen
from fewest.states.codegen import RuleCompiler
from fewest.states.compiled_rule import CompiledRule
from fewest.states.layout import Layout
from fewest.states.roles import Role
from fewest.stores.packed_states import read_states, state_buffer

PREAMBLE = """
TABLE = [x * x % 61 for x in range(70)]

def moves(state):
    a, b, row = state
"""
NUMBERS = (
    *("a", "b", "row[1]", "row[{}]", "row[{} % 5]", "TABLE[{}]", "row.index({} % 4)", "3", "17"),
    *("({} + {})", "({} - {})", "({} * {})", "({} // 3)", "({} % 7)", "({} ^ {})", "({} >> 1)"),
    *("min({}, {})", "abs({})", "({} if {} < {} else {})", "row.count({})", "(({} << 58) * a % 9)"),
)
ROWS = ("row", "row[::-1]", "row[1:] + ({} % 4,)", "row[:b % 5] + ({} & 3,) + row[b % 5 + 1:]")
COSTS = ("2", "{}", "abs({})", "abs({}) * 0.3", "(1.5 if {} < 2.5 else 7 / (a + 9))")
TESTS = ("{} < {}", "{} == {} or {} > 9", "{} in row", "{} & 1 and {} != {}")


UNITS = sorted({"avx512", *processor.vector_units()})
LOOPS = ("range({} % 5)", "TABLE", "range(a % 3, 90, 11)", "row[: {} % 6]", "range(b % 4)")


@pytest.fixture(autouse=True)
def always_vectorized(monkeypatch):
    for unit in VECTOR_UNITS.values():
        monkeypatch.setattr(unit, "max_cost", 1000)
    monkeypatch.setattr(expander, "MIN_VECTORIZED_STATES", 50)


def fill(generator, templates, depth=2):
    template = generator.choice(templates if depth else templates[:3])
    holes = range(template.count("{}"))
    return template.format(*(fill(generator, NUMBERS, depth - 1) for _ in holes))


def statements(generator, depth=2, in_loop=False):
    for _ in range(generator.randint(1, 3)):
        kind = generator.randrange(5 if depth else 2)
        if kind == 0:
            yield f"{generator.choice('ab')} = {fill(generator, NUMBERS)}"
        elif kind == 1:
            yield f"yield {fill(generator, NUMBERS)} % 40, b, {fill(generator, ROWS)}"
        elif kind == 2:
            yield f"for item in {fill(generator, LOOPS)}:"
            yield f"    {generator.choice('ab')} = (item + {fill(generator, NUMBERS)}) % 50"
            yield from (f"    {line}" for line in statements(generator, depth - 1, True))
        else:
            yield f"if {fill(generator, TESTS)}:"
            yield from (f"    {line}" for line in statements(generator, depth - 1, in_loop))
            exits = ["else: break", "else: continue"] * in_loop
            yield generator.choice(["else: return", "else: a += 1", "", "", *exits])


def random_rules(generator, costs=()):
    lines = [*statements(generator), "yield a, b % 30, row"]
    for place, line in enumerate(lines):
        if costs and "yield" in line:
            lines[place] = f"{line.replace('yield ', 'yield (')}), {fill(generator, costs)}"
    source, names = PREAMBLE + "".join(f"    {line}\n" for line in lines), {}
    name = f"<vector rules {generator.random()}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), names)
    return names["moves"]


def run(rule, packed):
    batch, buffer = rule.batch(), state_buffer(packed, 1)
    batch.states, batch.count = Words(ctypes.addressof(buffer)), len(packed)
    children, fallbacks, done = Counter(), [], 0
    while done < len(packed):
        batch.states, batch.count = Words(ctypes.addressof(buffer)) + done, len(packed) - done
        taken = rule.run(batch)
        fallbacks += [done + batch.fallbacks[index] for index in range(batch.fallback_count)]
        children.update(read_states(batch.results.address, batch.produced, 1))
        done += taken
    return children, fallbacks


def examine(seed, unit):
    """How many states were expanded in vector code, in loops too, and how many fell back."""
    generator = random.Random(seed)
    moves, some = random_rules(generator), generator.randrange
    states = [(some(-9, 50), some(-3, 30), tuple(some(4) for _ in range(5))) for _ in range(203)]
    layout = Layout(infer(states))
    compiler = RuleCompiler(layout, layout, {}, False, fewest.Move)
    rule = compiler.optimized(moves, unit)
    if rule.vector_unit is None:
        return Counter()
    packed = [layout.pack(state) for state in states]
    children, fallbacks = run(rule, packed)
    assert fallbacks == run(compiler.compile(moves, Role.MOVES), packed)[1]
    kept = [state for index, state in enumerate(states) if index not in fallbacks]
    assert children == Counter(layout.pack(child) for state in kept for child in moves(state))
    has_loop = rule.assembly.count("\nvector") > 1
    return Counter(expanded=len(kept), in_loops=len(kept) * has_loop, fallbacks=len(fallbacks))


@pytest.mark.parametrize("unit", UNITS)
def test_random_rules(unit, monkeypatch):
    monkeypatch.setattr(codegen, "MAX_OPTIMIZED_SIZE", 1200)
    first = 1000 * UNITS.index(unit)
    seeds = range(first, first + int(os.environ.get("FEWEST_FUZZ", 12)))
    tally = sum((examine(seed, unit) for seed in seeds), Counter())
    assert tally["expanded"] > 800
    assert tally["in_loops"] > 200
    assert tally["fallbacks"] > 100


def run_in_order(rule, packed):
    batch, buffer = rule.batch(), state_buffer(packed, 1)
    batch.states, batch.count = Words(ctypes.addressof(buffer)), len(packed)
    assert rule.run(batch) == len(packed)
    return (
        [(batch.results[index], batch.costs[index]) for index in range(batch.produced)],
        [batch.ends[index] for index in range(len(packed))],
        [batch.fallbacks[index] for index in range(batch.fallback_count)],
    )


@pytest.mark.parametrize("unit", UNITS)
def test_random_rules_with_costs_keep_their_order(unit, monkeypatch):
    monkeypatch.setattr(codegen, "MAX_OPTIMIZED_SIZE", 1200)
    tally = Counter()
    for seed in range(int(os.environ.get("FEWEST_FUZZ", 10))):
        generator = random.Random(f"{unit} {seed}")
        moves, some = random_rules(generator, COSTS), generator.randrange
        states = [(some(-9, 50), some(30), tuple(some(4) for _ in range(5))) for _ in range(51)]
        layout = Layout(infer(states))
        rule = RuleCompiler(layout, layout, {}, True, fewest.Move).optimized(moves, unit, True)
        if rule.vector_unit is not None:
            steps, ends, fallbacks = run_in_order(rule, [layout.pack(state) for state in states])
            made = [[] if at in fallbacks else list(moves(it)) for at, it in enumerate(states)]
            assert steps == [(layout.pack(child), cost) for each in made for child, cost in each]
            assert ends == list(accumulate(map(len, made)))
            tally.update(steps=len(steps), fallbacks=len(fallbacks))
    assert tally["steps"] > 200
    assert tally["fallbacks"] > 10


def test_a_best_first_search_changes_to_vector_code_and_then_widens(monkeypatch):
    rules, make_batch = [], CompiledRule.batch
    monkeypatch.setattr(CompiledRule, "batch", lambda it: rules.append(it) or make_batch(it))
    monkeypatch.setattr(processor, "vector_units", lambda: UNITS[:1])
    monkeypatch.setattr(jit, "is_compiling", lambda: False)
    monkeypatch.setattr("fewest.search.native.best_first.search._MIN_VECTOR_ROUND", 0)
    monkeypatch.setattr(expander, "is_quicker", lambda *_: True)
    monkeypatch.setattr("fewest.search.native.best_first.pacing.Pacer.note_call", lambda *_: None)

    def moves(state):
        x, y = state
        if x < 150:
            yield (x + 1, y), x * y % 3
        if y % 100_000 < 60:
            yield (x, y + (1 if (x, y) != (140, 50) else 99_960)), 1 + x % 2

    native, python = (
        fewest.distances((0, 0), moves, weighted=True, engine=engine)
        for engine in ("native", "python")
    )
    assert list(native.items()) == list(python.items())
    assert len({rule.assembly for rule in rules if rule.vector_unit}) >= 2


def test_a_long_table_of_jumps_on_a_set_becomes_straight_vector_code():
    holes = [(r, c) for r in range(7) for c in range(r + 1)]
    jumps = [(holes[i % 28], holes[i * 5 % 27], holes[i * 11 % 26]) for i in range(80)]

    def moves(pegs):
        for source, over, target in jumps:
            if source in pegs and over in pegs and target not in pegs:
                yield pegs - {source, over} | {target}

    generator = random.Random(0)
    states = [frozenset(generator.sample(holes, 15)) for _ in range(50)]
    layout = Layout(infer(states))
    rule = RuleCompiler(layout, layout, {}, False, fewest.Move).optimized(moves, UNITS[0])
    assert (rule.vector_unit, rule.assembly.count("\nvector")) == (UNITS[0], 1)
    expected = Counter(layout.pack(child) for state in states for child in moves(state))
    assert run(rule, [layout.pack(state) for state in states]) == (expected, [])


def test_a_loop_that_gives_more_than_the_batch_holds_falls_back():
    def moves(x):
        for step in range(x % 4000):
            for offset in range(5):
                yield (step + offset) % 4096

    layout = Layout(infer(range(4096)))
    rule = RuleCompiler(layout, layout, {}, False, fewest.Move).optimized(moves, UNITS[0])
    states = [3, 3999, 3998, 3997, 2, 1]
    children, fallbacks = run(rule, states)
    assert rule.vector_unit and fallbacks == [1, 2, 3]
    assert children == Counter(child for x in (3, 2, 1) for child in moves(x))


def test_a_search_changes_to_vector_code_and_then_widens(monkeypatch):
    batches, make_batch = [], CompiledRule.batch

    def noting(rule):
        batch = make_batch(rule)
        if rule.vector_unit:
            batches.append(batch)
        return batch

    monkeypatch.setattr(CompiledRule, "batch", noting)
    monkeypatch.setattr(processor, "vector_units", lambda: UNITS[:1])

    def moves(state):
        x, y = state
        if x < 150:
            yield x + 1, y
        if y % 100_000 < 60:
            yield x, y + (1 if (x, y) != (140, 50) else 99_960)

    expected = fewest.explore((0, 0), moves, engine="python")
    census = fewest.explore((0, 0), moves, engine="native")
    assert (census, set(census.farthest)) == (expected, set(expected.farthest))
    # Vector code ran on whole batches, not only in spot checks, and before and after widening.
    assert any(batch.results[10] for batch in batches)
    assert len({batch.code for batch in batches if batch.count}) >= 2
    assert fewest.solve((0, 0), moves, (150, 100_060), engine="native").cost == 251


@pytest.mark.parametrize("surplus", [0, 1000])
def test_a_list_that_a_loop_adds_to_stays_packed_until_an_item_outgrows_it(surplus, monkeypatch):
    rules, make_batch = [], CompiledRule.batch
    monkeypatch.setattr(CompiledRule, "batch", lambda it: rules.append(it) or make_batch(it))
    monkeypatch.setattr(expander, "is_quicker", lambda *_: True)

    def moves(bowls):
        for i, seeds in enumerate(bowls):
            after = list(bowls)
            after[i] = 0
            for step in range(1, seeds + 1):
                after[(i + step) % 9] += 1 + surplus * (seeds == 6)
                after[(i + step) % 9] -= surplus * (seeds == 6)
            yield tuple(after)

    start = (7, *[0] * 8)
    census = fewest.explore(start, moves, engine="native")
    assert census == fewest.explore(start, moves, engine="python")
    assert census.stats.fallbacks == 0
    assert any(rule.is_speculative for rule in rules)


def test_lanes_that_are_masked_out_or_have_failed_read_within_the_table():
    table = [x * x % 1009 for x in range(100)]

    def moves(x):
        if x < 100:
            yield table[x]
        if x % 2:
            yield table[x % 1000 * 100_000_000_000 + x // 1000]

    layout = Layout(infer(range(4096)))
    rule = RuleCompiler(layout, layout, {}, False, fewest.Move).optimized(moves, UNITS[0])
    assert rule.vector_unit
    assert run(rule, [98, 4000, 3999, 2]) == (Counter([table[98], table[2]]), [2])


def test_rules_with_a_loop_that_may_not_end_stay_scalar():
    def moves(x):
        while x % 3 == 0 and x:
            x //= 3
        yield x

    layout = Layout(infer(range(100)))
    rule = RuleCompiler(layout, layout, {}, False, fewest.Move).optimized(moves, UNITS[0])
    assert rule.vector_unit is None
