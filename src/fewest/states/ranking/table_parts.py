"""Parts that use small tables: oriented permutations, combinations, compositions."""

import math
from array import array
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fewest.runtime.lowlevel import Words, below, select
from fewest.states.ranking.parts import (
    MAX_FIELD_BITS,
    MEMO_HEAD,
    Permutation,
    bits_at,
    clear_memo,
    copy_memo,
    divide,
    put_bits,
)

MAX_ITEM_BITS = 12

MAX_LISTED = 100_000
"""Unranking looks the first few items up in a list of at most so many ways to choose them."""

_CHUNK_BITS = 10
_NO_PIECE = 15
_MAX_SCANNED = 8
"""With up to so many letters for each item, counting down beats bisection."""

_PLACE_SHIFT = 44
"""A combination's entry has its rank below this bit. Above is its place in the alphabet, from 1."""

_RANK_BITS = (1 << _PLACE_SHIFT) - 1


def add_to_each(words: bytes, number: int) -> bytes:
    """Some words, each greater by a number. One long integer is quicker than many short ones."""
    repeated = number.to_bytes(8, "little") * (len(words) // 8)
    sums = int.from_bytes(words, "little") + int.from_bytes(repeated, "little")
    return sums.to_bytes(len(words), "little")


class OrientedPermutation(NamedTuple):
    """Items that hold each of some pieces once, each turned one of a few ways.

    The rank is that of the order of the pieces, and above it a digit for each item's orientation.
    Tables take a few items at a time to their pieces, a nibble each, and above those their digits.
    """

    offset: int
    width: int
    length: int
    size: int
    orientations: int
    order: Permutation
    chunks: tuple[tuple[int, int, int], ...]
    """The offset and the width of some items, and where their table starts."""
    values: tuple[int, ...]
    """For each orientation, the values of the pieces side by side."""

    @staticmethod
    def can_hold(pieces: Sequence[Sequence[int]], width: int) -> bool:
        """Whether pieces with these values fit a word, and an entry of the tables."""
        entries = math.prod([16 * max(map(len, pieces))] * len(pieces))
        return width * len(pieces) <= MAX_FIELD_BITS and entries <= 1 << 63

    @classmethod
    def of(
        cls, offset: int, width: int, pieces: Sequence[Sequence[int]], tables: "array[int]"
    ) -> "OrientedPermutation":
        length, orientations = len(pieces), max(map(len, pieces))
        meanings, values = [(_NO_PIECE, 0)] * (1 << width), [0] * orientations
        for piece, own in enumerate(pieces):
            for orientation, value in enumerate(own):
                meanings[value] = piece, orientation
                values[orientation] |= value << width * piece
        chunks, at_once = [], max(1, _CHUNK_BITS // width)
        for first in range(0, length, at_once):
            places, entries = range(first, min(first + at_once, length)), [0]
            for place in places:
                weight = orientations**place << 4 * length
                own = [(piece << 4 * place) + turn * weight for piece, turn in meanings]
                entries = [high + low for high in own for low in entries]
            chunks.append((offset + width * first, width * len(places), len(tables)))
            tables.fromlist(entries)
        order = Permutation.of(0, 4, list(range(length)))
        size = order.size * orientations**length
        return cls(offset, width, length, size, orientations, order, tuple(chunks), tuple(values))

    def rank(self, state: Words, tables: Words) -> tuple[int, int]:
        return self.rank_of(self.look_up(state, tables))

    def look_up(self, state: Words, tables: Words) -> int:
        total = 0
        for offset, width, table in self.chunks:
            total += tables[table + bits_at(state, offset, width)]
        return total

    def rank_of(self, looked_up: int) -> tuple[int, int]:
        rank, fault = self.order.rank_of(looked_up)
        return rank + (looked_up >> 4 * self.length) * self.order.size, fault

    def unrank(self, rank: int, state: Words, tables: Words, memo: Words) -> None:
        digits, rest = divide(rank, self.size, self.order.size)
        pieces, items = self.order.fields_of(rest), 0
        for place in range(self.length):
            digits, turn = divide(digits, self.orientations**self.length, self.orientations)
            values = self.values[0]
            for other in range(1, self.orientations):
                values = select(turn == other, self.values[other], values)
            value = values >> self.width * (pieces >> 4 * place & 15) & (1 << self.width) - 1
            items |= value << self.width * place
        put_bits(state, self.offset, self.width * self.length, items)


class Combination(NamedTuple):
    """Items in rising order, ranked in the combinatorial number system.

    If item i, from 0, is letter n of the alphabet, it adds n choose i + 1 to the rank. Where
    letters may repeat, n + i takes the place of n, which makes them all differ.
    """

    offset: int
    width: int
    length: int
    size: int
    table: int
    """For each item, a row with an entry for each bit pattern."""
    steps: int
    inverse: int
    """For each item, a row of 2 ** `steps` entries: a letter's value and its rank, in order."""
    listed: int = 0
    counts: int = 0
    """For each letter of the item after those listed, in how many ways they can precede it."""
    lists: int = 0
    """Those ways. They come in the same order whatever follows them."""

    @classmethod
    def of(
        cls,
        offset: int,
        width: int,
        length: int,
        alphabet: Sequence[int],
        repeats: bool,
        tables: "array[int]",
        term: Callable[[int, int], int] | None = None,
    ) -> "Combination":
        """A way is listed as the sum of a `term` for each item and value, or else as its bits."""
        size = math.comb(len(alphabet) + repeats * (length - 1), length)
        steps, rows, inverse = (len(alphabet) - 1).bit_length(), list[int](), list[int]()
        for item in range(length):
            row = [0] * (1 << width)
            for letter, value in enumerate(alphabet):
                place = letter + repeats * item
                rank = min(math.comb(place, item + 1), size)
                row[value] = place + 1 << _PLACE_SHIFT | rank
                inverse.append(value << _PLACE_SHIFT | rank)
            rows += row
            inverse += [size] * ((1 << steps) - len(alphabet))
        table = len(tables)
        tables.fromlist(rows + inverse)
        listed, ways = 0, bytes(8)
        while True:
            counts = [
                math.comb(letter + repeats * listed, listed) for letter in range(len(alphabet))
            ]
            if (
                listed == length - 1
                or sum(counts) > MAX_LISTED
                or width * (listed + 2) > MAX_FIELD_BITS
            ):
                break
            ways = b"".join(
                add_to_each(ways[: 8 * count], term(listed, it) if term else it << width * listed)
                for count, it in zip(counts, alphabet, strict=True)
            )
            listed += 1
        places = table, steps, table + len(rows), listed, len(tables), len(tables) + len(counts)
        tables.fromlist(counts)
        tables.frombytes(ways)
        return cls(offset, width, length, size, *places)

    def rank(self, state: Words, tables: Words) -> tuple[int, int]:
        rank, last, rises = 0, 0, -1
        for item in range(self.length):
            entry = self.entry(
                item, bits_at(state, self.offset + self.width * item, self.width), tables
            )
            rises &= last - (entry >> _PLACE_SHIFT)
            rank, last = rank + entry, entry >> _PLACE_SHIFT
        return rank & _RANK_BITS, ~rises >> 63

    def unrank(self, rank: int, state: Words, tables: Words, memo: Words) -> None:
        # Ranks come in rising order, so most share their last items with the one before.
        if not below(rank - memo[0], memo[1]):
            letter, rest = (1 << self.steps) - 1, rank
            clear_memo(memo, self.offset, self.width * self.length)
            for item in range(self.length - 1, self.listed - 1, -1):
                letter, rest = self.last_letter(item, rest, letter, tables)
                value = tables[self.inverse + letter] >> _PLACE_SHIFT
                put_bits(memo + MEMO_HEAD, self.offset + self.width * item, self.width, value)
            memo[0], memo[1] = rank - rest, tables[self.counts + letter]
        copy_memo(memo, self.offset, self.width * self.length, state)
        put_bits(state, self.offset, self.width * self.listed, tables[self.lists + rank - memo[0]])

    def entry(self, item: int, value: int, tables: Words) -> int:
        return tables[self.table + (item << self.width) + value]

    def last_letter(self, item: int, rank: int, highest: int, tables: Words) -> tuple[int, int]:
        """From the rank of the items up to this one, its letter and the rank of those before."""
        row = tables + (self.inverse + (item << self.steps))
        if 1 << self.steps <= _MAX_SCANNED * self.length:
            letter = highest
            while row[letter] & _RANK_BITS > rank:
                letter -= 1
        else:
            letter = 0
            for step in range(self.steps - 1, -1, -1):
                further = letter + (1 << step)
                letter = select(row[further] & _RANK_BITS <= rank, further, letter)
        return letter, rank - (row[letter] & _RANK_BITS)


class Composition(NamedTuple):
    """Items with a constant sum, such as seeds in bowls. Their partial sums are a combination."""

    offset: int
    width: int
    length: int
    size: int
    total: int
    sums: Combination

    @classmethod
    def of(
        cls, offset: int, width: int, length: int, total: int, tables: "array[int]"
    ) -> "Composition":
        # A row must hold any partial sum, even of a state that has no rank.
        bits = max(total, (length - 1) * ((1 << width) - 1)).bit_length()

        def term(item: int, partial: int) -> int:
            """What the items so far leave of the total moves on to the next."""
            return (total - partial) * ((1 << width) - 1) << width * item

        sums = Combination.of(0, bits, length - 1, range(total + 1), True, tables, term)
        return cls(offset, width, length, sums.size, total, sums)

    def rank(self, state: Words, tables: Words) -> tuple[int, int]:
        rank = partial = 0
        for item in range(self.length):
            partial += bits_at(state, self.offset + self.width * item, self.width)
            if item < self.sums.length:
                rank += self.sums.entry(item, partial, tables)
        return rank & _RANK_BITS, partial ^ self.total

    def unrank(self, rank: int, state: Words, tables: Words, memo: Words) -> None:
        sums, shift = self.sums, self.width * self.sums.listed
        if not below(rank - memo[0], memo[1]):
            partial, rest = self.total, rank
            clear_memo(memo, self.offset, self.width * self.length)
            for item in range(self.length - 1, sums.listed, -1):
                before, rest = sums.last_letter(item - 1, rest, partial, tables)
                place = self.offset + self.width * item
                put_bits(memo + MEMO_HEAD, place, self.width, partial - before)
                partial = before
            memo[0], memo[1] = rank - rest, tables[sums.counts + partial]
            memo[2] = self.total - (self.total - partial << shift)
        copy_memo(memo, self.offset, self.width * self.length, state)
        first = tables[sums.lists + rank - memo[0]] + memo[2]
        put_bits(state, self.offset, shift + self.width, first)
