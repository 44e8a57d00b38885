"""The kinds of thing that a run of bit fields can be, each with its dense numbering.

Parts are compile-time constants, and their methods run in kernels. `rank` also gives a word that is
zero only if the fields really are of that kind. Ranges and permutations neither branch nor look
anything up, so that a loop over a batch of states becomes vector code.
"""

from collections.abc import Hashable
from typing import NamedTuple, Protocol

from fewest.runtime.lowlevel import Words, below, local_words, select

MAX_FIELD_BITS = 60
"""The most bits in a field that can be ranked."""

MAX_PERMUTED = 14
LARGEST_PERMUTED = 14

_ABOVE = 0x1111111111111110
"""Shifted to a value's nibble, this has a 1 in the nibble of each larger value."""


def bits_at(state: Words, offset: int, width: int) -> int:
    """A field of a state, which may straddle two words."""
    word, shift = offset // 64, offset % 64
    value = state[word] >> shift
    if shift + width > 64:
        value |= state[word + 1] << 64 - shift
    return value & (1 << width) - 1


def put_bits(state: Words, offset: int, width: int, value: int) -> None:
    """Fill a field that is still zero."""
    word, shift = offset // 64, offset % 64
    state[word] |= value << shift
    if shift + width > 64:
        state[word + 1] |= value >> 64 - shift


def divide(number: int, bound: int, divisor: int) -> tuple[int, int]:
    """The quotient and remainder of a number below `bound`, by a constant."""
    if bound > 1 << 31 or divisor & divisor - 1 == 0:
        return number // divisor, number % divisor
    # Vector units multiply 32 bits by 32, but have no division and no wider product.
    shift = 31 + (divisor - 1).bit_length()
    quotient = (number & 0xFFFFFFFF) * ((1 << shift) // divisor + 1) >> shift
    return quotient, number - quotient * divisor


class Part(Hashable, Protocol):
    """Some bits of a state, numbered from 0 up to `size`."""

    @property
    def size(self) -> int: ...
    def rank(self, state: Words, tables: Words) -> tuple[int, int]:
        """Their number, and a word that is zero only if they have one."""

    def unrank(self, rank: int, state: Words, tables: Words, memo: Words) -> None:
        """Set the bits, which are still zero."""


class Range(NamedTuple):
    """One field that holds one of `size` numbers from `low` on."""

    offset: int
    width: int
    low: int
    size: int

    def rank(self, state: Words, tables: Words) -> tuple[int, int]:
        value = bits_at(state, self.offset, self.width) - self.low
        return value, (self.size - 1 - value | value) >> 63

    def unrank(self, rank: int, state: Words, tables: Words, memo: Words) -> None:
        put_bits(state, self.offset, self.width, rank + self.low)


class Gathered(NamedTuple):
    """A part whose bits lie scattered among constant ones. `inner` sees them side by side."""

    size: int
    words: int
    moves: tuple[tuple[int, int, int], ...]
    """The offset and the width of some bits in the state, and their offset for `inner`."""
    inner: Part

    def rank(self, state: Words, tables: Words) -> tuple[int, int]:
        gathered = self._zeros()
        for offset, width, target in self.moves:
            _copy_bits(state, offset, gathered, target, width)
        return self.inner.rank(gathered, tables)

    def unrank(self, rank: int, state: Words, tables: Words, memo: Words) -> None:
        gathered = self._zeros()
        self.inner.unrank(rank, gathered, tables, memo)
        for offset, width, source in self.moves:
            _copy_bits(gathered, source, state, offset, width)

    def _zeros(self) -> Words:
        words = local_words(self.words)
        for word in range(self.words):
            words[word] = 0
        return words


def _copy_bits(source: Words, offset: int, target: Words, target_offset: int, width: int) -> None:
    for done in range(0, width, MAX_FIELD_BITS):
        some = min(width - done, MAX_FIELD_BITS)
        put_bits(target, target_offset + done, some, bits_at(source, offset + done, some))


class Permutation(NamedTuple):
    """Fields that hold the same few distinct values in any order.

    Digit i of the rank, in the factorial number system, counts the smaller values before field i.
    One word keeps that count for every value, a nibble each. At the end it tells which values were
    met, so the guard is one comparison.
    """

    offset: int
    width: int
    length: int
    size: int
    factorials: tuple[int, ...]
    ascending: int
    """The values, a nibble each."""
    final_counts: int

    @classmethod
    def of(cls, offset: int, width: int, values: list[int]) -> "Permutation":
        factorials = [1]
        for number in range(1, len(values) + 1):
            factorials.append(factorials[-1] * number)
        ascending = sum(value << 4 * place for place, value in enumerate(sorted(values)))
        counts = (sum(_ABOVE << 4 * value for value in values) + (1 << 63)) % (1 << 64) - (1 << 63)
        return cls(offset, width, len(values), factorials[-1], tuple(factorials), ascending, counts)

    def rank(self, state: Words, tables: Words) -> tuple[int, int]:
        return self.rank_of(bits_at(state, self.offset, self.width * self.length))

    def unrank(self, rank: int, state: Words, tables: Words, memo: Words) -> None:
        put_bits(state, self.offset, self.width * self.length, self.fields_of(rank))

    def rank_of(self, fields: int) -> tuple[int, int]:
        counts = rank = 0
        for place in range(self.length):
            shift = 4 * (fields >> self.width * place & (1 << self.width) - 1)
            rank += (counts >> shift & 15) * self.factorials[place]
            counts += _ABOVE << shift
        return rank, counts ^ self.final_counts

    def fields_of(self, rank: int) -> int:
        unused, fields = self.ascending, 0
        for place in range(self.length - 1, 0, -1):
            digit, rank = divide(rank, self.factorials[place + 1], self.factorials[place])
            fields = fields << self.width | unused >> 4 * digit & 15
            unused ^= (unused ^ unused >> 4) & -1 << 4 * digit
        return fields << self.width | unused


BASE_SHIFT = 40
"""An entry of a multiset's table has a row above this bit, and part of the rank below."""

MEMO_HEAD = 3
"""A part's memo is a first rank, a count of ranks, a word of its own, and then a state."""


def clear_memo(memo: Words, offset: int, width: int) -> None:
    """Zero the words of a memo's state that hold some bits."""
    for word in range(offset // 64, (offset + width + 63) // 64):
        memo[MEMO_HEAD + word] = 0


def copy_memo(memo: Words, offset: int, width: int, state: Words) -> None:
    """Set in a state what those words have set."""
    for word in range(offset // 64, (offset + width + 63) // 64):
        state[word] |= memo[MEMO_HEAD + word]


class MultisetPermutation(NamedTuple):
    """Fields that hold the same values, some of them repeated, in any order.

    A subset of fixed size is the case of two values. An automaton reads several fields at a time,
    last field first. Its state is what remains of the multiset, and each step adds to the rank the
    number of arrangements that come earlier. The last step's fields must be just what remains, so
    it has one row for all, and need not wait for the others. See `multiset_tables.py`.
    """

    offset: int
    width: int
    length: int
    size: int
    chunks: tuple[tuple[int, int], ...]
    """The offset and the width of the bits that each step but the last reads."""
    first_row: int
    last_width: int
    last_row: int
    values: tuple[int, ...]
    first_choices: int
    listed: int
    """All the orders of so many first fields are listed."""

    def rank(self, state: Words, tables: Words) -> tuple[int, int]:
        last = tables[self.last_row + bits_at(state, self.offset, self.last_width)]
        row, total = self.first_row, last
        for offset, width in self.chunks:
            entry = tables[row + bits_at(state, offset, width)]
            row = entry >> BASE_SHIFT
            total += entry
        return total & (1 << BASE_SHIFT) - 1, row ^ last >> BASE_SHIFT ^ 1

    def unrank(self, rank: int, state: Words, tables: Words, memo: Words) -> None:
        # Ranks come in rising order, so most share their last fields with the one before.
        if not below(rank - memo[0], memo[1]):
            clear_memo(memo, self.offset, self.width * self.length)
            row, rest = self._unrank_last(rank, memo + MEMO_HEAD, tables)
            memo[0], memo[1], memo[2] = rank - rest, tables[row], row + 1
        copy_memo(memo, self.offset, self.width * self.length, state)
        put_bits(state, self.offset, self.width * self.listed, tables[memo[2] + rank - memo[0]])

    def _unrank_last(self, rank: int, state: Words, tables: Words) -> tuple[int, int]:
        """Write the fields that are not listed. Returns the list of the others, and the index."""
        row = self.first_choices
        for place in range(self.length - 1, self.listed - 1, -1):
            entry, value = tables[row], self.values[0]
            for choice in range(1, len(self.values)):
                other = tables[row + choice]
                is_passed = other & (1 << BASE_SHIFT) - 1 <= rank
                entry = select(is_passed, other, entry)
                value = select(is_passed, self.values[choice], value)
            row = entry >> BASE_SHIFT
            rank -= entry & (1 << BASE_SHIFT) - 1
            put_bits(state, self.offset + self.width * place, self.width, value)
        return row, rank
