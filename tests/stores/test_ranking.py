"""Every ranking is one-to-one on the states that it covers, and refuses all others."""

import math
import random
from itertools import combinations, combinations_with_replacement, permutations, product
from typing import NamedTuple

import pytest

from fewest.search.monitor import SearchMonitor
from fewest.search.native.breadth_first.store_transfer import Unranked, insert_states, states_of
from fewest.states.ranking import inference
from fewest.states.ranking.inference import infer_ranking
from fewest.stores.bitmap import Bitmap


class Field(NamedTuple):
    offset: int
    width: int
    count: int


def fields_of(*runs, offset=0):
    fields = []
    for length, width, count in runs:
        fields += [Field(offset + width * place, width, count) for place in range(length)]
        offset += width * length
    return fields


def pack(fields, values):
    return sum(value << field.offset for field, value in zip(fields, values, strict=True))


def bitmap_for(fields, samples):
    words = (fields[-1].offset + fields[-1].width + 63) // 64
    ranking, tables = infer_ranking(fields, words, samples).build()
    return Bitmap(ranking, tables, SearchMonitor({}), threads=1)


def orders(*items):
    return sorted(set(permutations(items)))


def records(*parts):
    return [sum(choice, ()) for choice in product(*parts)]


SPACES = {
    "ranges": (
        fields_of((5, 2, 3), (1, 3, 5), (2, 1, 2)),
        list(product(*[range(3)] * 5, range(5), (0, 1), (0, 1))),
    ),
    "many ranges": (fields_of((10, 2, 3)), list(product(range(3), repeat=10))),
    "ranges that start high and lie far apart": (
        fields_of((1, 3, 8), (1, 14, 1 << 14), (1, 20, 1 << 20), (1, 2, 4), (1, 16, 1 << 16)),
        list(product(range(3, 8), range(900, 905), range(70_000, 70_003), range(4), range(50, 57))),
    ),
    "permutation": (fields_of((6, 3, 8)), orders(*range(6))),
    "permutation with gaps": (fields_of((5, 4, 16)), orders(1, 3, 4, 9, 14)),
    "permutation of large values": (fields_of((5, 5, 32)), orders(0, 1, 15, 16, 31)),
    "multiset": (fields_of((8, 2, 4)), orders(0, 0, 0, 1, 3, 3, 3, 3)),
    "subset": (fields_of((15, 1, 2)), [s for s in product((0, 1), repeat=15) if sum(s) == 4]),
    "long subset": (
        fields_of((70, 1, 2)),
        [tuple(int(n in pair) for n in range(70)) for pair in combinations(range(70), 2)],
    ),
    "large multiset": (fields_of((9, 3, 8)), orders(0, 0, 1, 2, 3, 4, 5, 6, 7)),
    "record across two words": (
        fields_of((4, 2, 4), (1, 3, 5), (5, 3, 8), offset=58),
        records(orders(0, 1, 2, 3), [(n,) for n in range(5)], orders(2, 2, 5, 5, 7)),
    ),
    "signed permutation": (
        fields_of((4, 4, 9)),
        [
            tuple(4 + sign * piece for sign, piece in zip(signs, order, strict=True))
            for order in orders(1, 2, 3, 4)
            for signs in product((-1, 1), repeat=4)
        ],
    ),
    "pieces beside their twists": (
        fields_of(*[(1, 3, 8), (1, 2, 3)] * 4),
        [
            sum(zip(order, twists, strict=True), ())
            for order in orders(0, 2, 5, 7)
            for twists in product(range(3), repeat=4)
        ],
    ),
    "sorted items": (fields_of((4, 4, 12)), list(combinations(range(12), 4))),
    "sorted items of many": (fields_of((3, 5, 32)), list(combinations(range(32), 3))),
    "sorted items that repeat": (
        fields_of((5, 3, 6)),
        list(combinations_with_replacement(range(6), 5)),
    ),
    "sorted pairs": (
        fields_of(*[(1, 2, 3), (1, 3, 5)] * 4),
        [sum(cells, ()) for cells in combinations(product(range(3), range(5)), 4)],
    ),
    "sorted pairs with spare bits": (
        fields_of((6, 10, 1024)),
        [sum(cells, ()) for cells in combinations(product(range(4), range(4)), 3)],
    ),
    "constant sum": (
        fields_of((5, 3, 8)),
        [each for each in product(range(8), repeat=5) if sum(each) == 7],
    ),
    "large constant sum": (
        fields_of((3, 5, 32)),
        [(a, b, 31 - a - b) for a in range(32) for b in range(32 - a)],
    ),
    "items with bounds of their own": (
        fields_of((5, 4, 16)),
        list(product(*map(range, (3, 5, 6, 7, 11)))),
    ),
    "range that starts high": (fields_of((1, 12, 4096)), [(n,) for n in range(2040, 2051)]),
    "mask in a wide integer": (fields_of((1, 64, 1 << 64)), [(n,) for n in range(512)]),
    "some bits of a wide integer": (
        fields_of((1, 64, 1 << 64)),
        [(1 << 9 | 1 << 3 * a + 1 | 1 << 3 * b + 1,) for a, b in combinations(range(20), 2)],
    ),
    "permutation packed by hand": (
        fields_of((1, 32, 1 << 32)),
        [
            (sum(n << 4 * place for place, n in enumerate(order)),)
            for order in orders(*range(9, 15))
        ],
    ),
    "set with impossible members": (
        fields_of((70, 1, 2)),
        [
            tuple(n >> place // 9 & 1 if place % 9 == 2 else 0 for place in range(70))
            for n in range(256)
        ],
    ),
    "two permutations in one sequence": (
        fields_of((8, 3, 8)),
        records(orders(0, 1, 2, 3), orders(4, 5, 6, 7)),
    ),
}


@pytest.mark.parametrize("name", SPACES)
def test_a_ranking_is_perfect_and_guarded(name, monkeypatch):
    monkeypatch.setattr(inference, "SMALL_SIZE", 0)
    fields, space = SPACES[name]
    generator, states = random.Random(name), [pack(fields, values) for values in space]
    bitmap = bitmap_for(fields, generator.choices(states, k=300))
    assert bitmap.index.size == len(states)
    assert insert_states(bitmap, states + states) == states
    assert sorted(states_of(bitmap.everything())) == sorted(states)

    inside, bits = set(states), fields[-1].offset + fields[-1].width
    top = min(bits + 2, 64 * bitmap.words)
    for _ in range(500):
        stranger = generator.choice(states)
        for _ in range(generator.randint(1, 3)):
            stranger ^= 1 << generator.randrange(max(0, fields[0].offset - 2), top)
        if stranger not in inside:
            with pytest.raises(Unranked):
                insert_states(bitmap, [states[0], stranger])
            assert bitmap.unranked([states[0], stranger, states[-1]]) == [stranger]


def test_ranks_pass_32_bits():
    fields, generator = fields_of((13, 4, 16)), random.Random(13)
    # These have the highest ranks, so only the bitmap's last pages are touched.
    states = {pack(fields, [*generator.sample(range(11), 11), 11, 12]) for _ in range(200)}
    others = [pack(fields, generator.sample(range(13), 13)) for _ in range(50)]
    bitmap = bitmap_for(fields, others)
    assert bitmap.index.size == math.factorial(13)
    assert set(insert_states(bitmap, list(states))) == states
    span = bitmap.everything()
    assert set(states_of(span._replace(start=span.stop - span.stop // 150))) == states


def test_outliers_loosen_the_guess():
    fields = fields_of((6, 3, 6))
    samples = [pack(fields, order) for order in orders(0, 0, 1, 1, 2, 2)]
    assert infer_ranking(fields, 1, samples).size == 90
    assert infer_ranking(fields, 1, samples, [0], 1).size == 3**6
    assert infer_ranking(fields, 1, samples, [0, 3], 2).size == 6**6


def test_a_coordinate_gets_room_unless_the_samples_have_met_its_bound():
    fields, generator = fields_of((1, 20, 1 << 20)), random.Random(0)
    bounded = [generator.randrange(70) for _ in range(700)]
    assert infer_ranking(fields, 1, bounded).size == 70
    growing = [int(abs(generator.gauss(0, 200))) for _ in range(700)]
    first = infer_ranking(fields, 1, growing).size
    assert 1.4 * max(growing) < first < 3 * max(growing)
    assert infer_ranking(fields, 1, growing, [first], 1).size >= 4 * first


def test_in_a_large_space_one_outlier_does_not_inflate_a_field():
    fields, generator = fields_of((1, 11, 2048), (1, 12, 4096), (1, 16, 1 << 16)), random.Random(0)
    samples = [pack(fields, map(generator.randrange, (1024, 1024, 57))) for _ in range(700)]
    assert infer_ranking(fields, 1, samples, [pack(fields, (0, 0, 57))], 4).size <= 1 << 27
    assert infer_ranking(fields, 1, samples, [pack(fields, (0, 0, 300))], 4).size > 1 << 30


def test_constant_fields_are_trusted_only_in_a_large_space_and_until_that_fails():
    def size(length, failures=0):
        return infer_ranking(fields_of((length, 2, 4)), 1, range(256), (), failures).size

    assert size(13) == 4**13 == inference.SMALL_SIZE
    assert size(15) == 256
    assert size(15, failures=3) == 4**15


def test_a_huge_space_gets_no_ranking():
    generator = random.Random(0)
    samples = [generator.getrandbits(60) for _ in range(100)]
    assert infer_ranking(fields_of((2, 30, 1 << 30)), 1, samples) is None
