"""The ranking of a whole state: the ranks of its parts are the digits of one number."""

from typing import NamedTuple

from fewest.runtime.lowlevel import Words
from fewest.states.ranking.parts import MEMO_HEAD, Part, Range, divide
from fewest.states.ranking.table_parts import OrientedPermutation

_FACTOR_BITS = 31
"""Vector units multiply so many bits in one step."""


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
        if self.words == 1 and self.fixed[0] < 0 and self.is_of_ranges:
            return self._rank_ranges(state[0])
        rank = faults = 0
        for word in range(self.words):
            faults |= state[word] & self.fixed[word] ^ self.fixed_values[word]
        for part, weight in self.digits:
            if isinstance(part, OrientedPermutation) and self._is_oriented(part):
                digit, fault = part.rank_of(looked_up)
            else:
                digit, fault = part.rank(state, tables)
            # Vector units multiply 32 bits by 32 much sooner than 64 by 64.
            rank += (digit & 0xFFFFFFFF if weight > 1 and part.size >> 32 == 0 else digit) * weight
            faults |= fault
        return rank, faults

    def _rank_ranges(self, word: int) -> tuple[int, int]:
        """Three operations a field, and a few for all the guards together. The top bit is fixed."""
        ranges = [(part, weight) for part, weight in self.digits if isinstance(part, Range)]
        faults = word & self.fixed[0] ^ self.fixed_values[0]
        # A field below its range borrows, and is then above it. One that is above it carries.
        word -= self.fixed_values[0] + sum(part.low << part.offset for part, _ in ranges)
        spare = carries = rank = stop = higher = 0
        for (offset, width, _, size), weight in sorted(ranges, reverse=True):
            if size < 1 << width:
                spare += (1 << width) - size << offset
                carries += 1 << offset + width
            # A field is only shifted down, so the multiple of those above it is taken away again.
            if 0 < stop - offset <= _FACTOR_BITS:
                rank -= ((word & (1 << stop) - 1) >> higher) * (weight << higher - offset)
            else:
                stop = offset + width
            rank += ((word & (1 << stop) - 1) >> offset) * weight
            higher = offset
        return rank, faults | (word + spare ^ word ^ spare) & carries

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
