"""Sample states as columns, one for each bit field, and the range that each column suggests."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Protocol

_GROWTH = 0.5, 3, 5
"""By how many times its length a range grows, after no failure, one, and more."""

_EDGE_SHARE = 8
_MIN_AT_EDGE = 48
"""A bound is believed if one sample in so many lies in the outer eighth of the range."""


class Field(Protocol):
    """Bits that hold a number below `count`."""

    @property
    def offset(self) -> int: ...
    @property
    def width(self) -> int: ...
    @property
    def count(self) -> int: ...


class Column(NamedTuple):
    """A field, and its value in every sample."""

    offset: int
    width: int
    count: int  # type: ignore[assignment]
    values: list[int]

    @classmethod
    def of(cls, field: Field, samples: Sequence[int]) -> "Column":
        offset, mask = field.offset, (1 << field.width) - 1
        return cls(offset, field.width, field.count, [each >> offset & mask for each in samples])

    @property
    def varies(self) -> bool:
        return self.values.count(self.values[0]) < len(self.values)

    def lanes(self, width: int) -> list["Column"]:
        """The column as several narrow ones: an integer may be a mask, or packed by hand."""
        lanes = []
        for shift in range(0, self.width, width):
            bits = min(width, self.width - shift)
            mask = (1 << bits) - 1
            values = [value >> shift & mask for value in self.values]
            lanes.append(Column(self.offset + shift, bits, mask + 1, values))
        return lanes


def joined(columns: Sequence[Column]) -> Column:
    """Neighbouring columns as one, such as the row and the column of a piece."""
    first = columns[0]
    values, width = first.values, first.width
    for column in columns[1:]:
        values = [low | high << width for low, high in zip(values, column.values, strict=True)]
        width += column.width
    return Column(first.offset, width, first.count if len(columns) == 1 else 1 << width, values)


def doublings(fair: Sequence[int], outliers: Sequence[int]) -> int:
    """How many times the outliers have doubled the range of the fair samples."""
    values = [*fair, *outliers]
    return ((max(values) - min(values) + 1) // (max(fair) - min(fair) + 1)).bit_length() - 1


def likely_range(fair: Sequence[int], outliers: Sequence[int], count: int, failures: int) -> range:
    """The values below `count` that a field will probably take.

    Where the fair samples stop abruptly, they have met a bound. Where they thin out, or the
    outliers pass them, the search has further to go, and each failed guess allows it more.
    """
    counts = Counter(fair)
    fair_low, fair_high = min(counts), max(counts)
    low, high = min([fair_low, *outliers]), max([fair_high, *outliers])
    span, edge = high - low + 1, (high - low) // _EDGE_SHARE
    gap = 4 * span // len(fair)
    growth = int(span * _GROWTH[min(failures, len(_GROWTH) - 1)]) + 1
    step = 1 << max(0, span.bit_length() - 2)  # round sizes let similar spaces share their code

    def is_bound(at_edge: int) -> bool:
        return span > 1 and at_edge * _MIN_AT_EDGE >= len(fair)

    if high == fair_high and is_bound(sum(n for it, n in counts.items() if it >= high - edge)):
        stop = high + 1 + gap
    else:
        stop = high + 1 + growth
        stop = count if count <= 2 * stop - low else stop + -stop % step
    if low == fair_low and is_bound(sum(n for it, n in counts.items() if it <= low + edge)):
        start = low - gap
    else:
        start = (low - growth) // step * step
    # A range from 0 to a power of two needs no arithmetic.
    start = 0 if start * _EDGE_SHARE <= stop else start
    whole = 1 << high.bit_length()
    if start == 0 and whole > 32 and abs(whole - stop) * 16 <= whole:
        stop = whole
    return range(start, min(stop, count))
