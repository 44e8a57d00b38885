"""The ranking of a whole state: the ranks of its parts are the digits of one number."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import starmap
from typing import NamedTuple

from fewest.runtime.lowlevel import Words
from fewest.states.ranking.parts import MEMO_HEAD, Part, Range, divide
from fewest.states.ranking.table_parts import OrientedPermutation

_FACTOR_BITS = 31
"""Vector units multiply so many bits in one step."""


class RangeSum(NamedTuple):
    """Ranks the ranges of a word in three operations each, and guards them all in a few more.

    Once the origin is taken away, a field that was below its range is above it. Adding `spare`
    then makes any field that is above its range carry.
    """

    word: int
    bits: int
    origin: int
    spare: int
    carries: int
    terms: tuple[tuple[int, int, int], ...]
    """For each field, a mask, a shift and a factor. The shifted word holds some higher fields
    too, whose own factors make up for that."""

    @staticmethod
    def can_take(part: Range) -> bool:
        """Whether a range lies within its field, and the field's carry within its word."""
        return part.offset % 64 + part.width < 64 and 0 <= part.low <= (1 << part.width) - part.size

    @classmethod
    def of(cls, word: int, ranges: Sequence[tuple[Range, int]]) -> "RangeSum":
        bits = origin = spare = carries = stop = 0
        terms: list[tuple[int, int, int]] = []
        for (offset, width, low, size), weight in sorted(ranges, reverse=True):
            bits += (1 << width) - 1 << offset
            origin += low << offset
            spare += (1 << width) - size << offset
            carries += (size < 1 << width) << offset + width
            if 0 < stop - offset <= _FACTOR_BITS:
                mask, higher, factor = terms.pop()
                terms.append((mask, higher, factor - (weight << higher - offset)))
            else:
                stop = offset + width
            terms.append(((1 << stop) - 1, offset, weight))
        return cls(word, bits, origin, spare, carries, tuple(terms))

    def rank(self, state: Words) -> tuple[int, int]:
        word, rank = (state[self.word] & self.bits) - self.origin, 0
        for mask, shift, factor in self.terms:
            rank += ((word & mask) >> shift) * factor
        return rank, (word + self.spare ^ word ^ self.spare) & self.carries


class Ranking(NamedTuple):
    """A one-to-one map from some packed states to the numbers below `size`.

    It is a compile-time constant, and its methods run in kernels.
    """

    words: int
    size: int
    digits: tuple[tuple[Part, int], ...]
    """Each part and the weight of its rank, heaviest first."""
    fixed: tuple[int, ...]
    """For each word, the bits that belong to no part."""
    fixed_values: tuple[int, ...]
    oriented: OrientedPermutation | None
    """The first part of that kind."""
    sums: tuple[RangeSum, ...] = ()
    others: tuple[tuple[Part, int], ...] = ()
    """The digits again, as ranking takes them: most ranges together, and the rest one by one."""

    def with_digits(self, digits: Sequence[tuple[Part, int]]) -> "Ranking":
        """The ranking of the same bits that has these digits."""
        by_word, others = defaultdict[int, list[tuple[Range, int]]](list), []
        for part, weight in digits:
            if isinstance(part, Range) and RangeSum.can_take(part):
                by_word[part.offset // 64].append((part._replace(offset=part.offset % 64), weight))
            else:
                others.append((part, weight))
        return self._replace(
            size=math.prod(part.size for part, _ in digits),
            digits=tuple(digits),
            sums=tuple(starmap(RangeSum.of, by_word.items())),
            others=tuple(others),
        )

    @property
    def memo_words(self) -> int:
        """How much `unrank` remembers from one state to the next."""
        return len(self.digits) * (MEMO_HEAD + self.words)

    @property
    def is_of_ranges(self) -> bool:
        """Whether it numbers plain coordinates, as those of a map are."""
        return all(isinstance(part, Range) for part, _ in self.digits)

    def rank(self, state: Words, tables: Words) -> tuple[int, int]:
        """The state's number, and a word that is zero only if it has one."""
        return self._rank(state, tables, self._look_up(state, tables))

    def rank_all(self, states: Words, count: int, tables: Words, ranks: Words) -> int:
        """Write the numbers of many states. It returns zero only if each has one."""
        if self.oriented is not None:
            # Without its look-ups, the second loop becomes vector code.
            for item in range(count):
                ranks[item] = self._look_up(states + item * self.words, tables)
        faults = 0
        for item in range(count):
            looked_up = 0 if self.oriented is None else ranks[item]
            ranks[item], fault = self._rank(states + item * self.words, tables, looked_up)
            faults |= fault
        return faults

    def _look_up(self, state: Words, tables: Words) -> int:
        return 0 if self.oriented is None else self.oriented.look_up(state, tables)

    def _rank(self, state: Words, tables: Words, looked_up: int) -> tuple[int, int]:
        rank = faults = 0
        for word in range(self.words):
            faults |= state[word] & self.fixed[word] ^ self.fixed_values[word]
        for ranges in self.sums:
            digits, fault = ranges.rank(state)
            rank, faults = rank + digits, faults | fault
        for part, weight in self.others:
            if isinstance(part, OrientedPermutation) and self._is_oriented(part):
                digit, fault = part.rank_of(looked_up)
            else:
                digit, fault = part.rank(state, tables)
            # Vector units multiply 32 bits by 32 much sooner than 64 by 64.
            rank += (digit & 0xFFFFFFFF if weight > 1 and part.size >> 32 == 0 else digit) * weight
            faults |= fault
        return rank, faults

    def _is_oriented(self, part: OrientedPermutation) -> bool:
        return self.oriented is not None and part.offset == self.oriented.offset

    def unrank(self, rank: int, state: Words, tables: Words, memo: Words) -> None:
        """Write the state that has this number."""
        for word in range(self.words):
            state[word] = self.fixed_values[word]
        for part, weight in self.digits:
            digit, rank = divide(rank, part.size * weight, weight)
            part.unrank(digit, state, tables, memo)
            memo += MEMO_HEAD + self.words
