"""Operations of which CPython walks only a small part, and rules that lose by compiling."""

import heapq
import itertools

import pytest
from differential import compare
from tables import differences, expressions

import fewest
from fewest.search.history import History

TABLES = """
WALLS, ROOMS = set(range(0, 2100, 7)), dict.fromkeys(range(1, 900, 3), "#")
CELLS = {divmod(n, 20): 1 for n in range(0, 900, 2)}
"""

CASES = """
    WALLS.intersection(row) ; WALLS.intersection((n + a for n in row), three)
    ROOMS.keys() & {a, b} ; {a, b} & ROOMS.keys() ; ROOMS.keys().isdisjoint({a, b})
    CELLS.keys() & {(a, b), (i, j)} ; {(a, i)} & CELLS.keys() ; (a, b) in CELLS.keys()
    CELLS.keys().isdisjoint({(a, n) for n in three})
    members - WALLS ; members.difference(ROOMS) ; members.difference(WALLS, row, ROOMS)
    members.intersection() ; members.difference(n for n in row)
    list(zip(itertools.cycle((1, 3)), map(abs, row))) ; list(zip(evens(row), itertools.count(a)))
    list(map(operator.mul, evens(row), itertools.repeat(2))) ; next(itertools.count(a > 0))
    next(itertools.count(Way(i))) ; next(itertools.count(a > 0, 2))
    next(itertools.count(text, text)) ; {(a, b > 0), (1, True)} & {(b, a > 0), (1, True)}
"""


def test_they_agree_with_cpython():
    assert differences(expressions(CASES), TABLES) == ({}, {})


def test_they_agree_on_data_that_is_passed_at_run_time():
    source = (
        f"{TABLES}def moves(n):\n    yield 0, len({{n, 7}} - WALLS) + len(ROOMS.keys() & {{n}})"
    )
    assert compare(source, range(30), inputs=["WALLS", "ROOMS"]).agreed == 30


def test_an_intersection_whose_types_change_places_is_left_to_cpython():
    def moves(x):
        hits = {(x, 2.0), (-1, 2.0)} & {(29.0, 2), (30.0, 2)}
        return [x + 1] * (x < 40) + [50 if isinstance(hit[0], float) else 60 for hit in hits]

    assert max(fewest.distances(0, moves, engine="native")) == 50


HEIGHTS = list(range(300_000))


def copies(x):
    return [x + next(zip(HEIGHTS, map(abs, HEIGHTS), strict=False))[0] + 1] if x < 3000 else []


def exhausts_the_arena(x):
    odd = (2 * n + x for n in itertools.count())
    return [next(itertools.pairwise(odd))[1] - 1] if x < 3000 else []


@pytest.mark.parametrize("moves", [copies, exhausts_the_arena])
def test_rules_that_are_far_slower_once_compiled_go_back_to_python(monkeypatch, moves):
    monkeypatch.setattr(History, "is_due", lambda *_: True)
    census = fewest.explore(0, moves)
    assert (census.total, "slower once compiled" in census.stats.reason) == (3001, True)


def test_a_set_zipped_with_an_endless_iterator_still_gets_an_answer():
    def moves(x):
        pairs = zip({x % 3 + 1, x % 5 + 1}, itertools.repeat(2), strict=False)
        return [x + step * times for step, times in pairs if x < 50]

    assert fewest.explore(0, moves, engine="native") == fewest.explore(0, moves, engine="python")


def test_two_endless_iterators_beside_a_sequence():
    def moves(x):
        rows = itertools.cycle(HEIGHTS[: x % 4 + 1]), itertools.count(x), HEIGHTS[:x]
        return [x + 1 + sum(a * b + c for a, b, c in zip(*rows, strict=False)) % 2] * (x < 50)

    assert fewest.explore(0, moves, engine="native") == fewest.explore(0, moves, engine="python")


def counted(drawn, count):
    for item in range(count):
        drawn[0] += 1
        yield item


def unpacks_too_many(is_late):
    drawn = [0]
    try:
        _, _ = counted(drawn, 6 if is_late else 2)
    except ValueError:
        drawn[0] += 10
    return drawn[0]


def key_sees_progress(is_late):
    drawn = [0]
    return heapq.nsmallest(1, counted(drawn, 5), key=lambda it: it * (drawn[0] - 5 * is_late))[0]


def wants_none(is_late):
    calls = []
    heapq.nsmallest(1 - is_late, [3, 1, 2], key=lambda it: calls.append(it) or it)
    return len(calls)


@pytest.mark.parametrize("cost", [unpacks_too_many, key_sees_progress, wants_none])
def test_no_more_is_drawn_than_cpython_draws(cost):
    def moves(x):
        return [(x + 1, cost(x == 3000))] * (x < 3100)

    native, python = (
        fewest.distances(0, moves, weighted=True, engine=it) for it in ("native", "python")
    )
    assert native[3100] == python[3100]


def swaps(is_late):
    row = [1, 2]
    for _ in range(2):
        row[0] += is_late
        yield row


def reuses_a_list(is_late):
    return sum(row[0] * factor for row, factor in zip(swaps(is_late), (1, 10), strict=False))


def rays(is_late):
    return ((step * is_late + k for k in range(2)) for step in (1, 5))


def zips_generators(is_late):
    return sum(sum(ray) * factor for ray, factor in zip(rays(is_late), (1, 10), strict=False))


def unites_generators(is_late):
    return len(set().union(*rays(is_late)))


@pytest.mark.parametrize("cost", [reuses_a_list, zips_generators, unites_generators])
def test_items_that_share_something_with_their_generator(cost):
    test_no_more_is_drawn_than_cpython_draws(cost)


def test_independent_items_still_compile():
    def near(x):
        yield from (x + 1, x + 2)

    def moves(x):
        rows = zip(([x + k, k] for k in range(2)), (1, 2), strict=False)
        found = set().union(*(near(row[0] + step) for row, step in rows))
        return sorted(found) * (x < 50)

    census = fewest.explore(0, moves, engine="native")
    assert (census, census.stats.engine) == (fewest.explore(0, moves, engine="python"), "native")
