"""Where paths meet, a value changes its shape. It must keep its meaning."""

import pytest
from differential import compare
from tables import differences, expressions, faults_unless_refused, snippets

import fewest
from fewest.compiler import Unsupported

DATA = """
class Bag:
    def __init__(self, items): self.items = items
class Unique(tuple):
    __hash__ = object.__hash__
RISING, FALLING = list(range(100, 200)), list(range(500, 300, -2))
SLICES = [slice(0, 2), slice(1, None), slice(None, None, -1)]
QUEUES, KEYS = [deque([1, 2]), deque(), deque([0])], type({}.keys())
WALL, GAP = object(), object()
MIXED, FLAGS = frozenset({1, 2.0}), frozenset({False, 2, 3})
"""

EXACT = """
    lamp = Lamp(a > 0)
    for n in row:
        lamp = Lamp(n > 0)
    yield isinstance(lamp, Lamp), lamp.double()

    for source in RISING, FALLING:
        bag = Bag(source[i : i + 20])
        for n in row:
            bag.items = bag.items[1:]
        yield bag.items[0]

    for size in 1, 9:
        held = [0] * (i + size), 0
        for n in row:
            held = [0] * (i + 1), 1
        yield len(held[0]) > 5

    seen = {(i, 1)} if a > 0 else None
    if seen:
        seen.add(b)
    yield len(seen or ())

    items = [b] * 100 if a > 0 else None
    if items and b > 0:
        items[i] = None
    yield items[1] if items else 0

    queue = QUEUES[i].copy()
    queue.append(a)
    yield tuple(queue)

    yield isinstance(WALL if a > 0 else GAP if b > 0 else three, tuple)

    yield row[SLICES[i]]

    yield copy.deepcopy(Point([a], b) if a > 0 else ([b], a))

    items = [b] * i
    for n in items:
        items = items + [n]
    yield tuple(items)
"""

MAY_BE_REFUSED = """
    b in (MIXED if a > 0 else None) ; [b in each for each in [FLAGS] * i]
    getattr(a, "x", default=1) ; list(three).pop(index=0) ; complex(a, b) & 1
    {n > 5 or n % 2 for n in {n for n in (1, 8)}} ; frozenset({i} if b > 1 else 0.5j)
    isinstance({a: 1}.keys(), KEYS) ; set().discard([a]) ; Unique((a,)) in {Unique((a,))}
    min(a + 2**64, a or None)
    operator.le(a, b, i) ; operator.truth() ; str(frozenset((-0.0,))) ; b"%f" % -0.0
"""

STATEMENTS = """
    def rows():
        items = [0] * (i + 1)
        if a > 3:
            return (items,)
        items += [0] * 5
        if a > 0:
            return (items,)
        return ()
    found = rows()
    yield [len(items) > 4 for items in found]

    seen, key = set(), (i, 1)
    for _ in {n for n in (1, 8)}:
        (5,)[i]
        seen.add(key)
    yield (0, 1) in seen

    old = new = [a]
    for n in row:
        if n > 3:
            new = [n]
    old.clear()
    yield len(new)

    _, _ = grid = [[1]] * i
    grid = copy.deepcopy(grid)
    grid[0].append(1)
    yield len(grid[1])

    items, turns = [0] * (i + 3), 0
    for n in items:
        if turns == 1:
            items.append(3)
        if a > 5:
            items = [n]
        turns += 1
    yield turns

    table, total = dict.fromkeys(range(i + 3), 0), 0
    for key, value in table.items():
        if total == 1:
            table[2] = 1000
        if a > 5:
            table = {1: key}
        total += value + 1
    yield total

    old = new = []
    for n in row:
        if n > 3:
            new = [n]
    held = old, len(new)
    for n in row:
        if n > 4:
            held = [n], 2
    yield bool(held[0])

    def tables(items):
        for _ in 0, 1:
            yield (lambda **named: named)(items=items)
            items.append(1)
    def pairs():
        yield from tables([a])
    yield [len(table["items"]) for table, _ in zip(pairs(), pairs())]

    def counters():
        items = [a]
        chosen = items if a > 0 else deque([1])
        yield chosen.count
        items.append(1)
    yield [count(1) for count, _ in zip(counters(), counters())]

    shared, total = 1, 0
    def values():
        nonlocal shared
        yield shared
        yield shared
        if a > 3:
            shared = [].append
        else:
            shared = [].pop
    for _, value in zip(iter(three), values()):
        shared, total = 7, 10 * total + value
    yield total

    def counter():
        count = a
        return (lambda: count), ((count := count + 1) for _ in three)
    def readers():
        read, steps = counter()
        yield read
        sum(steps)
    yield [read() for read, _ in zip(readers(), readers())]

    table = {a: 1}
    keys = table.keys().__iter__()
    table[b] = 2
    yield sum(keys)

    big = [0] * 100
    def bumped(held):
        def idle(items): pass
        def bump(items): items[0] += 1
        step = idle
        for n in row:
            step(held[0])
            step = bump
            if n == 5:
                held = [0] * 100,
        return held[0][0]
    yield next((bumped((big,)) for n in {i, i + 1} if n == 1), -1)
"""


def test_what_compiles_is_exact():
    assert differences(snippets(EXACT), DATA) == ({}, {})


@pytest.mark.parametrize("case", expressions(MAY_BE_REFUSED) + snippets(STATEMENTS))
def test_the_rest_is_exact_or_refused(case):
    assert not faults_unless_refused(case, DATA)


def test_a_new_symbol_does_not_fit_the_spare_code_of_a_field():
    def moves(state):
        steps, cells = state
        if steps < 3000:
            yield steps + 1, cells
        if steps == 2900:
            yield steps + 1, cells | {("a", "z")}

    start = 0, frozenset({("a", "a"), ("b", "b"), ("a", "c")})
    native = fewest.distances(start, moves, engine="native")
    assert native.stats.engine == "native"
    assert dict(native) == dict(fewest.distances(start, moves, engine="python"))


def test_a_range_past_64_bits_in_a_state_is_answered():
    def moves(state):
        if state[0] < 3:
            yield state[0] + 1, state[1]

    assert len(fewest.distances((0, range(2**64)), moves, engine="native")) == 4


def test_a_list_that_a_loop_shares_is_answered():
    def moves(count):
        old = new = [count]
        for n in range(count):
            new = [n]
        if count < 3:
            yield old[0] + len(new)

    result = fewest.distances(0, moves, engine="native")
    assert dict(result) == {0: 0, 1: 1, 2: 2, 3: 3}
    assert "shares between two names" in result.stats.reason


def test_objects_that_are_passed_at_run_time_may_have_their_attributes_in_any_order():
    source = """
class Spot:
    def __init__(self, **parts): vars(self).update(parts)
    def __eq__(self, other): return self.x == other.x and self.y == other.y
    def __hash__(self): return hash(tuple(vars(self).values()))
SPOTS, WALLS = [Spot(x=1, y=2), Spot(y=2, x=1)], {Spot(x=1, y=2)}
def moves(n):
    yield 0, SPOTS[n] in WALLS
"""
    with pytest.raises(Unsupported, match="several orders"):
        compare(source, [0, 1], inputs=["SPOTS"], optimizes=False)
