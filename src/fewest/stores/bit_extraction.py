"""Ranks made of the bits that states use: a layout leaves room to spare above each coordinate.

The bits are data, so one kernel serves every puzzle, with nothing to infer or compile. The price is
up to twice as many ranks for each field as a fitted ranking has. A field that has room for negative
numbers is counted from an origin, since its top bits would otherwise be in use.
"""

import re
from array import array
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from fewest.compiler.shapes.base import Field
from fewest.runtime.lowlevel import Words, below

_RUNS = 4
"""How many stretches of adjacent bits are extracted."""

_MIN_PADDED = 1 << 16
"""So few ranks fit in the cache however they lie. If they are the low bits, they need no work."""


class Extraction(NamedTuple):
    """A state's rank is these bits of its difference from the origin, if that has no others."""

    origin: int
    bits: int

    @property
    def ranks(self) -> int:
        return _padded(1 << self.bits.bit_count())

    def table(self) -> "array[int]":
        """For `extract_all`: the origin and the bits, then the mask and the shift of each run."""
        table, packed = array("Q", self), 0
        for start, stop in _runs(self.bits):
            table.extend(((1 << stop) - (1 << start), start - packed))
            packed += stop - start
        return table + array("Q", [0] * (2 + 2 * _RUNS - len(table)))


def covering(
    states: Sequence[int], fields: Sequence[Field], earlier: Sequence[Extraction]
) -> Extraction:
    """An extraction that ranks these states, and is at least as large as the earlier ones."""
    origin = used = 0
    lowest = [*states, *(each.origin for each in earlier)]
    for offset, width, _, zero in fields:
        if zero:
            below = zero - min(state >> offset & (1 << width) - 1 for state in lowest)
            reach = min(1 << (below - 1).bit_length(), zero) if below > 0 else 0
            origin |= zero - reach << offset
            used |= reach << offset
    for state in states:
        used |= state - origin
    for each in earlier:
        used |= each.bits
    bits = used | 1
    for offset, width, _, _ in fields:
        bits |= (1 << (used >> offset & (1 << width) - 1).bit_length()) - 1 << offset
    return Extraction(origin, extractable(bits))


def extractable(bits: int) -> int:
    """These bits, and those of the narrowest gaps between them if there are too many runs."""
    runs = _runs(bits)
    gaps = sorted((high[0] - low[1], low[1]) for low, high in pairwise(runs))
    for width, start in gaps[: max(len(runs) - _RUNS, 0)]:
        bits |= (1 << width) - 1 << start
    return bits


def extract_all(table: Words, states: Words, count: int, ranks: Words) -> bool:
    """In a kernel, rank one-word states, and say whether none uses another bit."""
    runs = [(table[2 + 2 * run], table[3 + 2 * run]) for run in range(_RUNS)]
    origin, seen = table[0], 0
    if below(table[1], _MIN_PADDED) and table[1] & table[1] + 1 == 0:
        for item in range(count):
            ranks[item] = state = states[item] - origin
            seen |= state
        return seen & ~table[1] == 0
    for item in range(count):
        state, rank = states[item] - origin, 0
        for mask, shift in runs:
            rank |= (state & mask) >> shift
        ranks[item], seen = _padded(rank), seen | state
    return seen & ~table[1] == 0


def _padded(rank: int) -> int:
    """Rows of a power of two would all fall in the same few sets of the cache."""
    return rank + 16 * ((rank >> 10) + (rank >> 16))


def _runs(bits: int) -> list[tuple[int, int]]:
    return [run.span() for run in re.finditer("1+", f"{bits:b}"[::-1])]
