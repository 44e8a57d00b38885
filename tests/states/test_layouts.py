"""Layouts: packing is one to one, and widening keeps every state."""

import ctypes
import enum
from collections import namedtuple
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewest
from fewest.compiler import Unsupported
from fewest.runtime.lowlevel import Words
from fewest.states.layout_inference import first_layout, widened
from fewest.states.reuse import cache
from fewest.states.rules import PackedRules, Role

Point = namedtuple("Point", "x y")
Colour = enum.Enum("Colour", "RED GREEN BLUE")


@dataclass(frozen=True)
class Box:
    label: object
    inside: object


LEAVES = [
    st.integers(-5, 5),
    st.integers(-(2**63), 2**63 - 1),
    st.booleans(),
    st.floats(allow_nan=False),
    st.text("ab_", max_size=6),
    st.sampled_from("xyz") | st.none(),
    st.sampled_from(Colour),
    st.integers(0, 9) | st.none(),
    st.builds(complex, st.integers(-3, 3), st.integers(-3, 3)),
]
KINDS = st.recursive(
    st.sampled_from(LEAVES),
    lambda kinds: st.one_of(
        st.tuples(kinds, kinds).map(lambda pair: st.tuples(*pair)),
        st.tuples(kinds, kinds).map(lambda pair: st.builds(Point, *pair)),
        st.tuples(kinds, kinds).map(lambda pair: st.builds(Box, *pair)),
        kinds.map(lambda kind: st.lists(kind, max_size=4).map(tuple)),
        kinds.map(lambda kind: st.frozensets(kind, max_size=3)),
    ),
    max_leaves=3,
)
LONG_KINDS = st.sampled_from(
    [st.text("ab_", max_size=90), st.frozensets(st.integers(0, 70)), st.binary(max_size=20)]
)


def stay(state):
    yield state


def rules_for(states):
    cache.forget()
    return PackedRules({"moves": (stay, Role.MOVES)}, states, [], [], False, fewest.Move)


def run(rule, numbers, words, result_words):
    """The first result of each packed state."""
    data = b"".join(number.to_bytes(8 * words, "little") for number in numbers)
    buffer, batch = ctypes.create_string_buffer(data), rule.batch()
    batch.states, batch.count = Words(ctypes.addressof(buffer)), len(numbers)
    assert rule.run(batch) == len(numbers)
    assert batch.fallback_count == 0
    places = (batch.results + index * result_words for index in range(len(numbers)))
    return [int.from_bytes(ctypes.string_at(p.address, 8 * result_words), "little") for p in places]


@settings(max_examples=40)
@given(st.data())
def test_numbers_stand_for_states_before_and_after_widening(data):
    states = st.lists(data.draw(KINDS), min_size=1, max_size=6)
    first, later = data.draw(states), data.draw(states)
    rules = rules_for(first)
    old = rules.layout
    numbers = [old.pack(state) for state in first]
    assert [old.unpack(number) for number in numbers] == first
    assert len(set(numbers)) == len(set(first))
    assert all(number < 1 << old.bits for number in numbers)

    repack, new = rules.widen(later).states, rules.layout
    moved = numbers if repack is None else run(repack, numbers, old.words, new.words)
    assert moved == [new.pack(state) for state in first]
    numbers = [new.pack(state) for state in first + later]
    assert [new.unpack(number) for number in numbers] == first + later
    assert run(rules.compiled("moves"), numbers, new.words, new.words) == numbers


@settings(max_examples=100)
@given(st.data())
def test_bulk_unpacking_and_quick_packing_agree_with_the_plain_ones(data):
    kind = data.draw(KINDS | KINDS.map(lambda item: st.tuples(*[item] * 9)) | LONG_KINDS)
    states, others = (data.draw(st.lists(kind, min_size=1, max_size=5)) for _ in range(2))
    layout = first_layout(states, ())
    numbers = [layout.pack(state) for state in states] * 40
    unpacked = list(layout.unpack_all(numbers))
    assert list(map(repr, unpacked)) == [repr(layout.unpack(number)) for number in numbers]
    assert list(layout.unpack_each(iter(numbers))) == states * 40
    for thing in (*states, *others, None, (), "é"):
        assert layout.find_often(thing) == layout.find(thing)


def test_find_takes_any_equal_object_and_pack_only_the_same_type():
    layout = rules_for([Point(1, 2), Point(3, 0)]).layout
    assert layout.find((True, 2.0)) == layout.pack(Point(1, 2)) is not None
    assert layout.pack((1, 2)) is None
    assert layout.find((1, 2.5)) is layout.find("12") is None


@pytest.mark.parametrize("states", [[1, True], [(0, 1), (0.0, 2)], [(1, 2), Point(3, 4)]])
def test_types_that_can_be_equal_do_not_share_a_place(states):
    with pytest.raises(Unsupported, match="which can be equal"):
        rules_for(states)


def test_a_few_huge_integers_are_kept_on_the_side():
    rules = rules_for([(1, "a"), (2, "b")])
    rules.widen([(10**30, "a")])
    numbers = [rules.layout.pack(state) for state in [(10**30, "a"), (10**30, "b"), (1, "a")]]
    assert len(set(numbers)) == 3
    assert rules.layout.unpack(numbers[1]) == (10**30, "b")


def test_an_earlier_call_with_other_types_does_not_get_the_rules_refused():
    def moves(state):
        count, _ = state
        return [(count + 1, (item,) * (count > 3000))] if count < 3010 else []

    for item in 1, 1.0, True:  # noqa: B007
        assert fewest.explore((0, ()), moves, engine="native").total == 3011


@pytest.mark.parametrize("item", [lambda n: range(0, 2 * n * n, n), lambda n: Point(n, "ab"[:n])])
def test_bulk_unpacking_makes_nothing_of_unused_lanes(item):
    states = [tuple(map(item, range(1, n))) for n in range(8)]
    layout = first_layout(states, ())
    assert list(layout.unpack_all(list(map(layout.pack, states * 8)))) == states * 8


def test_distances_answer_alike_before_and_after_many_lookups():
    def moves(at):
        return [Point((at.x + 1) % 30, at.y), Point(at.x, (at.y + 1) % 30)]

    found = fewest.distances(Point(0, 0), moves, engine="native")
    for _ in range(2):
        assert found[True, 2.0] == 3 and (30, 0) not in found and found.get("far", -1) == -1
        with pytest.raises(KeyError):
            found[0, 30]
        assert dict(found) == {(x, y): x + y for x in range(30) for y in range(30)}


def test_words_stay_symbols_when_they_move_to_another_set():
    chips = [(name, "microchip") for name in ("cobalt", "thulium", "curium")]
    samples = [(frozenset(chips[n % 3 :]), frozenset(chips[: n % 2]), n) for n in range(300)]
    moved = frozenset(), frozenset(chips[2:]), 1
    layout = first_layout(samples, ())
    assert not layout.holds([moved])
    assert widened(layout, [moved]).words == 1
