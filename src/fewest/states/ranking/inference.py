"""Guess from sample states how a space can be ranked.

The guess may be wrong, since `Ranking.rank` guards every state. It only has to cover the samples.
Fields are read from the lowest: each starts a structure, such as a permutation, or is a range.
"""

import math
from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, groupby
from typing import NamedTuple

from fewest.states.ranking import structures
from fewest.states.ranking.mixed_radix import Ranking
from fewest.states.ranking.multiset_tables import DEAD_ROW
from fewest.states.ranking.parts import MAX_FIELD_BITS, Gathered, Part, Range
from fewest.states.ranking.samples import Column, Field, doublings, joined, likely_range
from fewest.states.ranking.table_parts import MAX_ITEM_BITS, OrientedPermutation

SMALL_SIZE = 1 << 26
"""A ranking with no more ranks is not worth the risk of a bolder guess."""

_LARGE_SIZE = 1 << 36
_MAX_SIZE = 1 << 44
_MAX_BOLD_FAILURES = 3
_MAX_FIELDS = 256
_MIN_NARROWED = 3
_MIN_POOLED = 4
_MAX_FIELDS_AN_ITEM = 3
_MIN_SPLIT_BITS = 10
_LANE_WIDTHS = (1, 2, 3, 4, 5)


class _Placed(NamedTuple):
    """A structure, and the offset and width of each stretch of adjacent bits that it covers."""

    structure: structures.Structure
    runs: list[tuple[int, int]]

    @property
    def size(self) -> int:
        return self.structure.size

    def build(self, tables: "array[int]") -> Part:
        if len(self.runs) == 1:
            return self.structure.build(self.runs[0][0], tables)
        starts = [0, *accumulate(width for _, width in self.runs)]
        moves = tuple((*run, start) for run, start in zip(self.runs, starts, strict=False))
        return Gathered(self.size, -(-starts[-1] // 64), moves, self.structure.build(0, tables))


_Plan = Range | _Placed


class RankingPlan(NamedTuple):
    """A ranking whose size is known, but whose tables are built only if it is wanted."""

    words: int
    parts: list[_Plan]
    example: int
    """A state, which has the value of every bit that belongs to no part."""

    @property
    def size(self) -> int:
        """How many ranks there would be."""
        return _size(self.parts)

    def build(self, *, merges: bool = True) -> tuple[Ranking, "array[int]"]:
        """The ranking and its tables. Neighbouring ranges may be merged into one."""
        tables = array("Q", bytes(8 * DEAD_ROW))
        digits: list[tuple[Part, int]] = []
        weight, fixed = 1, -1
        for plan in _merged(self.parts) if merges else self.parts:
            if isinstance(plan, Range):
                digits.insert(0, (plan, weight))
                runs = [(plan.offset, plan.width)]
            else:
                digits.insert(0, (plan.build(tables), weight))
                runs = plan.runs
            weight *= plan.size
            for offset, width in runs:
                fixed &= ~((1 << width) - 1 << offset)
        masks, values = self._signed_words(fixed), self._signed_words(self.example & fixed)
        oriented = next((it for it, _ in digits if isinstance(it, OrientedPermutation)), None)
        return Ranking(self.words, 1, (), masks, values, oriented).with_digits(digits), tables

    def _signed_words(self, bits: int) -> tuple[int, ...]:
        words = ((bits >> 64 * word) + (1 << 63) for word in range(self.words))
        return tuple(word % (1 << 64) - (1 << 63) for word in words)


def infer_ranking(
    fields: Sequence[Field],
    words: int,
    samples: Sequence[int],
    outliers: Sequence[int] = (),
    failures: int = 0,
) -> RankingPlan | None:
    """The smallest ranking that some fair samples suggest, unless it is hopelessly large.

    It also covers the `outliers`, on which earlier guesses failed. It claims less after each
    failure. If a cautious guess is large, a bold one takes what has not varied to be constant,
    and looks inside wide integers. A bolder one gives each item of a sequence its own range.
    """
    fields = [field for field in fields if field.width]
    if len(fields) > _MAX_FIELDS:
        return None
    columns = [Column.of(field, [*samples, *outliers]) for field in fields]
    planner = _Planner(len(samples), failures)
    parts = planner.cautious(columns)
    if failures and _size(parts) > 4 * SMALL_SIZE:
        planner = planner._replace(is_thrifty=True)
        parts = planner.cautious(columns)
    for bolder in (planner, planner._replace(pools=False)):
        if _size(parts) > (SMALL_SIZE if failures < _MAX_BOLD_FAILURES else _LARGE_SIZE):
            bold = bolder.bold(columns)
            parts = bold if 4 * _size(bold) <= _size(parts) else parts
    return RankingPlan(words, parts, samples[0]) if _size(parts) <= _MAX_SIZE else None


class _Planner(NamedTuple):
    """The first `fair` values of each column are fair samples, and the rest outliers."""

    fair: int
    failures: int
    is_thrifty: bool = False
    """Whether only the fields that have far outgrown the fair samples get ample room."""
    pools: bool = True

    def cautious(self, columns: list[Column]) -> list[_Plan]:
        """A part for every field."""
        ranges = [each for run in _runs(columns) for each in self._ranges(run)]
        parts: list[_Plan] = []
        start = 0
        while start < len(columns):
            part, length = _best_structure(columns[start:], ranges[start:])
            parts.append(part)
            start += length
        return parts

    def bold(self, columns: list[Column]) -> list[_Plan]:
        """Parts for only those bits that have varied."""
        kept: list[Column] = []
        parts: list[_Plan] = []
        for run in map(self._narrowed, _runs(columns)):
            for column in run:
                if column.width >= _MIN_SPLIT_BITS and (inner := self._split(column)) is not None:
                    parts += self.cautious(kept) + inner
                    kept = []
                elif column.varies or len(run) < _MIN_POOLED:
                    kept.append(column)
        return parts + self.cautious(kept)

    def _narrowed(self, run: list[Column]) -> list[Column]:
        """Items without their spare bits, which would make them too wide for any table."""
        if len(run) < _MIN_NARROWED:
            return run
        width = max(1, (_pooled(self._ranges(run)).stop - 1).bit_length())
        if width >= run[0].width:
            return run
        return [column._replace(width=width, count=1 << width) for column in run]

    def _split(self, column: Column) -> list[_Plan] | None:
        """Parts for the lanes of a wide integer, if they have far fewer ranks than its range."""
        best, size = None, _size(self._ranges([column])) // 2
        for width in _LANE_WIDTHS:
            parts = self.cautious([lane for lane in column.lanes(width) if lane.varies])
            if parts and _size(parts) < size:
                best, size = parts, _size(parts) // 2
        return best

    def _ranges(self, run: list[Column]) -> list[Range]:
        """Items of a sequence share their range, since any may yet hold what another has."""
        width, count = run[0].width, run[0].count
        if run[1:] and (len(run) < _MIN_POOLED or not self.pools):
            return [each for column in run for each in self._ranges([column])]
        values = range(count)
        if 2 < count <= 1 << MAX_FIELD_BITS:
            fair = list(chain.from_iterable(column.values[: self.fair] for column in run))
            outliers = [value for column in run for value in column.values[self.fair :]]
            failures = self.failures
            if self.is_thrifty:
                failures = min(failures, doublings(fair, outliers))
            values = likely_range(fair, outliers, count, failures)
        size = values.stop - values.start
        if len(run) >= _MIN_POOLED and 2 << width * len(run) <= 3 * size ** len(run):
            values, size = range(1 << width), 1 << width
        return [Range(column.offset, width, values.start, size) for column in run]


def _size(parts: Sequence[_Plan]) -> int:
    return math.prod(part.size for part in parts)


def _runs(columns: list[Column]) -> Iterator[list[Column]]:
    """Neighbouring fields that are alike, as the items of a sequence are."""
    return (list(run) for _, run in groupby(columns, lambda each: (each.width, each.count)))


def _best_structure(columns: list[Column], ranges: list[Range]) -> tuple[_Plan, int]:
    """The part for the first fields that saves most over their ranges, and how many it covers."""
    best: tuple[_Plan, int] = ranges[0], 1
    best_gain = 1.0  # in bits
    for group in range(1, _MAX_FIELDS_AN_ITEM + 1):
        items = _items(columns, group)
        if len(items) < 3:
            continue
        fields = [_pooled(ranges[at : len(items) * group : group]) for at in range(group)]
        shifts = [0, *accumulate(column.width for column in columns[: group - 1])]
        for structure in (
            structures.find_permutation(items),
            structures.find_oriented_permutation(items),
            structures.find_combination(items, list(zip(shifts, fields, strict=True))),
            structures.find_composition(items) if group == 1 else None,
        ):
            if structure is not None:
                length = structure.length * group
                gain = math.log2(_size(ranges[:length])) - math.log2(structure.size)
                if gain > best_gain:
                    best = _Placed(structure, _bit_runs(columns[:length])), length
                    best_gain = gain
    return best


def _items(columns: list[Column], group: int) -> list[Column]:
    """The first fields as a row of like items, each of so many fields side by side."""
    widths, items = [column.width for column in columns[:group]], []
    # Single bits are a mask, not records.
    if sum(widths) > MAX_ITEM_BITS or (group > 1 and max(widths) == 1):
        return []
    for start in range(0, len(columns), group):
        fields = columns[start : start + group]
        if [field.width for field in fields] != widths:
            break
        items.append(joined(fields) if group > 1 else fields[0])
    return items


def _pooled(ranges: list[Range]) -> range:
    return range(min(each.low for each in ranges), max(each.low + each.size for each in ranges))


def _bit_runs(columns: list[Column]) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for column in columns:
        offset, width = (
            runs.pop() if runs and sum(runs[-1]) == column.offset else (column.offset, 0)
        )
        runs.append((offset, width + column.width))
    return runs


def _merged(parts: list[_Plan]) -> list[_Plan]:
    """A range that uses all its bits needs no arithmetic, so it merges with the next."""
    merged: list[_Plan] = []
    for part in parts:
        last = merged[-1] if merged else None
        if (
            isinstance(last, Range)
            and isinstance(part, Range)
            and last.size == 1 << last.width
            and last.offset + last.width == part.offset
            and last.width + part.width <= MAX_FIELD_BITS
        ):
            width, low = last.width + part.width, part.low << last.width
            merged[-1] = Range(last.offset, width, low, last.size * part.size)
        else:
            merged.append(part)
    return merged
