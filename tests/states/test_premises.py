"""Captured data from which CPython answers by its history: caches, and the hashes of keys."""

import collections
import dataclasses
import functools

import pytest

import fewest
from fewest.states import premises
from fewest.states.reuse.snapshot import MAX_THINGS

CACHES = [functools.cache, functools.lru_cache(500), functools.lru_cache(500, typed=True)]


def outcome(moves, start=0):
    """The engine that ran when native code was asked for. Its answer is the Python engine's."""
    found = fewest.distances(start, moves, engine="native")
    assert dict(found) == dict(fewest.distances(start, moves, engine="python"))
    return found.stats.reason or found.stats.engine


@pytest.mark.parametrize("cache", CACHES)
def test_a_cache_that_outlives_its_level(cache):
    walls = {50}

    @cache
    def is_open(x, *, floor):
        return x + floor not in walls

    def moves(x):
        return [x + 1] if x < 400 and is_open(x + 1, floor=0) else []

    assert outcome(moves) == outcome(moves) == "native"
    walls.clear()
    assert "call is_open.cache_clear()" in outcome(moves)
    is_open.cache_clear()
    assert outcome(moves) == "native"


def test_an_entry_is_worked_out_again_only_once(monkeypatch):
    @functools.cache
    def steps(x):
        return [x + 1, x + 2]

    def moves(x):
        yield from steps(x) if x < 400 else ()

    assert outcome(moves) == outcome(moves) == "native"
    with monkeypatch.context() as patch:
        patch.setattr(premises, "_is_same", None)
        assert outcome(moves) == "native"
    steps(350).append(1000)
    assert "no longer give" in outcome(moves)


def test_a_stale_entry_that_would_now_take_for_ever(monkeypatch):
    monkeypatch.setattr(premises, "MAX_LINES_AN_ENTRY", 1000)
    ring = [0, 0, 1]

    @functools.cache
    def slide(x):
        while not ring[x % 3]:
            x += 1
        return x

    def moves(x):
        return [slide(x + 1)] if any(ring) or x > 900 else [x + 1] * (x < 5)

    slide(0)
    ring[2] = 0
    assert "no longer give" in outcome(moves)


def test_the_entries_of_another_instance_do_not_count():
    class Level:
        def __init__(self, size):
            self.size = size

        @functools.cache  # noqa: B019
        def is_inside(self, x):
            return x < self.size

        def moves(self, x):
            return [x + 1] if self.is_inside(x) else []

    first = Level(400)
    assert outcome(first.moves) == "native"
    first.size = 300
    assert outcome(Level(500).moves) == "native"
    assert "no longer give" in outcome(first.moves)


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_memo_that_takes_true_for_one(by_hand):
    memo = {}

    def own(x, flag):
        if (x, flag) not in memo:
            memo[x, flag] = len(str(flag))
        return memo[x, flag]

    width = own if by_hand else functools.cache(lambda x, flag: len(str(flag)))

    def moves(x):
        return [x + width(x, 1), x + 1000 * width(x, x >= 0)] if x < 400 else []

    assert "such as 1 and True" in outcome(moves)


def test_an_earlier_entry_for_true():
    @functools.cache
    def width(x, flag):
        return len(str(flag))

    def moves(state):
        return [(state[0] + width(state, 1), state[1])] if state[0] < 400 else []

    assert outcome(moves, (0, False)) == "native"
    width.cache_clear()
    width((350, False), True)
    assert "such as True for 1" in outcome(moves, (0, False))


@dataclasses.dataclass(unsafe_hash=True)
class Spot:
    x: int


def _with_extra(spot):
    spot.extra = 7
    return spot


def test_an_entry_that_is_no_longer_the_very_object():
    home = [1]
    nearest = functools.cache(lambda x: home)

    def moves(x):
        return [x + 1 + (nearest(x) is home)] if x < 800 else []

    assert outcome(moves) == "native"
    nearest.cache_clear()
    nearest(720)
    home = [1]
    assert "no longer give" in outcome(moves)


MEMBERS, SPAN = frozenset([8, 16]), range(0, 10, 4)


@pytest.mark.parametrize(
    ("read", "ours", "theirs"),
    [
        (lambda it: 1 + (it[0] is True), lambda x: (1, x > 0), (True, 1)),
        (lambda it: 1 + (it[0][0] is True), lambda x: ((1, x > 0),) * (1 + x % 2), ((True, 1),)),
        (lambda it: next(iter(it)), lambda x: MEMBERS, frozenset([16, 8])),
        (lambda it: it.stop, lambda x: SPAN, range(0, 9, 4)),
        (lambda it: getattr(it, "extra", 1), Spot, _with_extra(Spot(720))),
    ],
)
def test_an_earlier_entry_whose_argument_is_equal_and_yet_differs(read, ours, theirs):
    helper = functools.cache(lambda it, x: read(it))

    def moves(x):
        return [x + helper(ours(x), x)] if x < 800 else []

    assert outcome(moves) == outcome(moves) == "native"
    helper.cache_clear()
    helper(theirs, 720)
    assert "cache_clear()" in outcome(moves)


@pytest.mark.parametrize(
    ("read", "first", "second"),
    [
        (lambda it: 1 + (it is True), 1, True),
        (lambda it: next(iter(it)), MEMBERS, frozenset([16, 8])),
    ],
)
def test_entries_that_passed_for_other_rules(read, first, second):
    helper = functools.cache(lambda it, x: read(it))

    def earlier(x):
        return [x + helper(first, x)] if x < 800 else []

    def later(x):
        return [x + (helper(second, x) if x == 720 else 1)] if x < 800 else []

    assert outcome(earlier) == outcome(earlier) == "native"
    assert "cache_clear()" in outcome(later)


def test_a_cache_that_is_named_after_another_function():
    def step(x):
        return x + 1

    @functools.wraps(step)
    @functools.cache
    def leap(x):
        return step(x) + (x == 350)

    assert "functools.wraps" in outcome(lambda x: [leap(x)] if x < 400 else [])


def test_a_stale_range_that_equals_the_new_one():
    stop = [9]
    span = functools.cache(lambda x: range(0, stop[0], 4))
    span(720)
    stop[0] = 10
    assert "no longer give" in outcome(lambda x: [x + span(x).stop] if x < 800 else [])


@pytest.mark.parametrize("table", [set, dict.fromkeys])
def test_a_key_that_changed_after_it_was_put_in(table):
    def search(first):
        levels = [table([wall := Spot(first), Spot(-1)])]
        wall.x = 350
        return outcome(lambda x: [x + 1] if x < 400 and Spot(x) not in levels[0] else [])

    assert search(350) == "native"
    assert "changed after it was put in" in search(0)


def test_a_changed_key_beyond_the_reach_of_a_snapshot():
    class Room:
        walls = frozenset()

    rooms = [Room() for _ in range(MAX_THINGS + 100)]
    rooms[-1].walls = {wall := Spot(0)}
    wall.x = 350
    reason = outcome(lambda x: [x + 1] if x < 400 and Spot(x) not in rooms[-1].walls else [])
    assert "changed after it was put in" in reason


def test_nothing_is_derived_from_a_cache_that_gets_true_and_one_beside_keywords():
    size = functools.cache(lambda flag, least: least + (flag is True))

    def moves(stack):
        sizes = size(1, 2), size(True, 2), size(flag=1, least=2)
        return [stack[:each][::-1] + stack[each:] for each in sizes] + [stack[1:] + stack[:1]]

    path = fewest.solve((2, 1, 0), moves, (0, 1, 2), derive=True)
    assert (path.cost, "two types" in path.stats.heuristic) == (2, True)


class Fields:
    def __init__(self, **fields):
        for name, value in fields.items():
            setattr(self, name, value)

    def __eq__(self, other):
        return vars(self) == vars(other)

    def __hash__(self):
        return hash(str(tuple(vars(self).values())))


def test_a_hash_that_tells_equal_objects_apart():
    def along(it):
        return [Fields(x=(it.x + 1) % 5, y=it.y)]

    def both_ways(it):
        return [*along(it), Fields(y=(it.y + 2) % 5, x=it.x)]

    start = Fields(x=0, y=1)
    found = fewest.distances(start, along, engine="native")
    assert (found.stats.engine, found[Fields(x=3, y=1)]) == ("native", 3)
    assert Fields(x=3.0, y=1) not in found
    with pytest.raises(fewest.NoSolution):
        fewest.solve(start, along, Fields(x=3.0, y=1), engine="native")
    assert "differs between equal objects" in outcome(along, Fields(y=1, x=0))
    assert "set in several orders" in outcome(both_ways, start)


@pytest.mark.parametrize("wrap", [lambda it: it, functools.partial])
def test_nothing_is_derived_beside_a_stale_cache(wrap):
    sizes = [2, 3]
    allowed = functools.cache(wrap(lambda: tuple(sizes)))

    def moves(stack):
        return [stack[:size][::-1] + stack[size:] for size in allowed()]

    assert fewest.solve((2, 1, 0), moves, (0, 1, 2), derive=True).cost == 1
    sizes.pop()
    path = fewest.solve((2, 1, 0), moves, (0, 1, 2), derive=True)
    assert (path.cost, "no longer give" in path.stats.heuristic) == (1, True)


@pytest.mark.parametrize("call", [lambda f, n: f(n, 0), lambda f, n: f(0, other=n)])
def test_an_earlier_entry_for_true_among_starred_arguments(call):
    width = functools.cache(lambda *parts, **named: len(str(named.get("other", parts[0]))))

    def moves(x):
        return [x + call(width, int(x == 350))] if x < 400 else []

    call(width, True)
    assert "such as True for 1" in outcome(moves)


@functools.cache
def stride(x, is_long=False):
    return stride(x - 9, is_long and x > 20) if x > 9 else x % 2 + is_long + (2 if is_long else 1)


def test_a_flag_whose_type_cannot_show_may_be_false_or_zero():
    assert outcome(lambda x: [x + stride(x), x + stride(x, x % 2)] * (x < 60)) == "native"


@dataclasses.dataclass(frozen=True)
class Tile:
    kind: int
    height: int = dataclasses.field(compare=False)


class Piece:
    def __init__(self, size):
        self.size = size


@dataclasses.dataclass(frozen=True)
class Place:
    row: int
    column: int


@dataclasses.dataclass(unsafe_hash=True)
class Counter:
    name: int
    count: int = dataclasses.field(hash=False)


Query = collections.namedtuple("Query", "members x")
ONLY_ZERO = ({0},)
SETS = frozenset([8, 16]), frozenset([16, 8])
TILES = Tile(1, 1), Tile(1, 2)


@pytest.mark.parametrize(
    ("argument", "read"),
    [
        (lambda late: Tile(1, 1 + late), lambda tile: tile.height),
        (lambda late: TILES[late], lambda tile: tile.height),
        (lambda late: range(1 + late, 0), lambda span: span.start),
        (lambda late: SETS[late], lambda members: next(iter(members))),
        (lambda late: Piece(1 + late), lambda piece: piece.size),
        (lambda late: Query(SETS[late], late // 2), lambda query: next(iter(query.members))),
    ],
    ids=["field", "known field", "range", "order", "made object", "inner order"],
)
def test_an_argument_that_holds_more_than_is_compared(argument, read):
    step = functools.cache(read)
    reason = outcome(lambda x: [x + step(argument(int(x > 3000)))] * (x < 3100))
    assert "may be equal to an earlier one" in reason


def test_an_argument_that_is_all_compared():
    @functools.cache
    def step(place, allowed):
        return 1 + place.row + (place.column in allowed)

    assert outcome(lambda x: [x + step(Place(x % 2, x % 9), SETS[0])] * (x < 400)) == "native"


@pytest.mark.parametrize(
    ("earlier", "later", "read"),
    [(*TILES[::-1], lambda tile, _: tile.height), (True, 1, lambda it, _: 1 + (it is True))],
)
def test_nothing_is_derived_beside_an_entry_for_an_equal_argument(earlier, later, read):
    reach = functools.cache(read)
    reach(earlier, 0)

    def moves(stack):
        return [stack[:k][::-1] + stack[k:] for k in range(2, 3 * reach(later, 0))]

    assert fewest.solve((4, 3, 2, 1, 0), moves, (0, 1, 2, 3, 4), derive=True).cost == 1


@pytest.mark.parametrize(
    "read",
    [
        lambda table, keys, late: len(keys[0]) + table[7 * late],
        lambda table, keys, late: len("a".translate(table)) if late else len(table),
        lambda table, keys, late: table[7 * late] + (keys == ONLY_ZERO),
    ],
    ids=["view", "translate", "inner view"],
)
def test_keys_that_a_defaultdict_gains_late(read):
    def costs(engine):
        table = collections.defaultdict(int, {0: 1})
        keys = (table.keys(),)

        def moves(x):
            return [(x + 1, read(table, keys, x == 3000))] * (x < 3100)

        return fewest.distances(0, moves, weighted=True, engine=engine)[3100], set(table)

    assert costs("native") == costs("python")


def weight(x, flag):
    return 5 if flag is True else 1


class Weights:
    @staticmethod
    @functools.cache
    def weight(x, flag):
        return weight(x, flag)


def test_a_call_by_the_helpers_name_need_not_be_recursion():
    def moves(x):
        late = Weights.weight(x, True) if x == 3000 else 0
        return [x + Weights.weight(x, 1) + late] * (x < 3100)

    assert "two types" in outcome(moves)


@dataclasses.dataclass(frozen=True)
class Gate:
    kind: int
    place: dataclasses.InitVar[int]

    def __post_init__(self, place):
        object.__setattr__(self, "is_open", place == 0)


def test_nothing_is_derived_from_an_attribute_that_is_not_compared():
    gates, is_open = [Gate(1, place) for place in range(3)], functools.cache(lambda it: it.is_open)

    def moves(row):
        return [
            (*row[:i], row[i + 1], row[i], *row[i + 2 :]) for i in range(3) if is_open(gates[i])
        ]

    assert fewest.solve((3, 2, 1, 0), moves, (0, 1, 2, 3), derive=True).cost == 6


def test_an_argument_that_changes_after_the_call():
    count_of = functools.cache(lambda counter: counter.count)

    def moves(x):
        counter = Counter(x, 1)
        if x == 3000:
            count_of(counter)
            counter.count = 5
        return [x + count_of(counter)] * (x < 3100)

    assert "a change to an argument of a memo" in outcome(moves)
