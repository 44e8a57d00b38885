"""Build the tables with which `Arrangement` ranks and unranks.

A row stands for what remains of the multiset. For ranking it has an entry for every bit pattern of
one chunk of fields; patterns that cannot occur lead to the row at 0, which leads only to itself.
For unranking it has an entry for each value, or else, if few fields remain, it lists their orders.
"""

import functools
import math
from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, groupby

from fewest.states.ranking.parts import ACCEPTED, BASE_SHIFT, WIDEST, Arrangement

_CHUNK_BITS = 12
_FIRST_CHUNK_BITS = 16
"""The first step has only one row, so it can read more."""

_MOST_LISTED = 100_000
_MOST_REMAINDERS = 1 << 13
_MOST_ENTRIES = 1 << 19
_MOST_STEPS = 60_000

_Remainder = tuple[int, ...]
_Choices = dict[_Remainder, list[tuple[int, int, _Remainder]]]


@functools.lru_cache(maxsize=2 * _MOST_REMAINDERS)
def count_arrangements(remainder: _Remainder) -> int:
    """In how many orders values with these multiplicities can stand."""
    return math.factorial(sum(remainder)) // math.prod(map(math.factorial, remainder))


def can_tabulate(items: Sequence[int], width: int) -> bool:
    """Whether the tables for these values would be small enough."""
    counts = tuple(Counter(items).values())
    remainders = math.prod(count + 1 for count in counts)
    return (
        remainders <= _MOST_REMAINDERS
        and remainders << width <= _MOST_ENTRIES
        and width <= _CHUNK_BITS
        and count_arrangements(counts) < 1 << BASE_SHIFT
    )


def tabulate(offset: int, width: int, items: Sequence[int], tables: "array[int]") -> Arrangement:
    """The part for fields that hold these items, whose rows are appended to the tables."""
    values, whole = zip(*sorted(Counter(items).items()), strict=True)
    if not tables:
        _extend(tables, 1 << _CHUNK_BITS)
    choices = _choices(whole)
    first_choices, listed = _add_unranking(tables, choices, values, width)
    lengths = _chunk_lengths(len(items), width, len(values), len(choices))
    first_row = _add_ranking(tables, choices, values, width, lengths)
    ends = accumulate(lengths)
    chunks = tuple(
        (offset + width * (len(items) - end), width * length)
        for end, length in zip(ends, lengths, strict=True)
    )
    size = count_arrangements(whole)
    return Arrangement(
        offset, width, len(items), size, chunks, first_row, values, first_choices, listed
    )


def _add_ranking(
    tables: "array[int]", choices: _Choices, values: Sequence[int], width: int, lengths: list[int]
) -> int:
    """Returns the first row."""
    first_row = _extend(tables, 1 << width * lengths[0])
    rows = {next(iter(choices)): first_row}
    for length, next_length in zip(lengths, [*lengths[1:], 0], strict=True):
        next_rows: dict[_Remainder, int] = {}
        for remainder, row in rows.items():
            paths = [(0, 0, remainder)]
            for _ in range(length):
                paths = [
                    (bits << width | values[choice], rank + earlier, rest)
                    for bits, rank, left in paths
                    for choice, earlier, rest in choices[left]
                ]
            for bits, rank, rest in paths:
                if rest not in next_rows:
                    entries = 1 << width * next_length
                    next_rows[rest] = _extend(tables, entries) if next_length else ACCEPTED
                tables[row + bits] = next_rows[rest] << BASE_SHIFT | rank
        rows = next_rows
    return first_row


def _add_unranking(
    tables: "array[int]", choices: _Choices, values: Sequence[int], width: int
) -> tuple[int, int]:
    """Returns the first row, and how many fields are listed."""
    rows: dict[_Remainder, int] = {}
    orders: dict[_Remainder, list[int]] = {}
    listed = 0
    for length, group in groupby(reversed(choices), sum):
        remainders = list(group)
        is_few = sum(map(count_arrangements, remainders)) <= _MOST_LISTED
        if not rows and is_few and width * length <= WIDEST:
            listed, shift = length, width * (length - 1)
            orders = {
                remainder: [
                    last + order
                    for choice, _, rest in choices[remainder]
                    for last in [values[choice] << shift]
                    for order in orders[rest]
                ]
                or [0]
                for remainder in remainders
            }
            continue
        rows = rows or _add_lists(tables, orders)
        for remainder in remainders:
            rows[remainder] = row = len(tables)
            tables.extend([(1 << BASE_SHIFT) - 1] * len(values))
            for choice, earlier, rest in choices[remainder]:
                tables[row + choice] = rows[rest] << BASE_SHIFT | earlier
    return (rows or _add_lists(tables, orders))[next(iter(choices))], listed


def _add_lists(tables: "array[int]", orders: dict[_Remainder, list[int]]) -> dict[_Remainder, int]:
    rows = {}
    for remainder, listed in orders.items():
        rows[remainder] = len(tables)
        tables.fromlist([len(listed), *listed])
    return rows


def _choices(whole: _Remainder) -> _Choices:
    """For each remainder, longest first: each value, the orders that come earlier, the rest."""
    choices: _Choices = {whole: []}
    remainders = [whole]
    for remainder in remainders:
        earlier = 0
        for choice, count in enumerate(remainder):
            if count:
                rest = (*remainder[:choice], count - 1, *remainder[choice + 1 :])
                choices[remainder].append((choice, earlier, rest))
                earlier += count_arrangements(rest)
                if rest not in choices:
                    choices[rest] = []
                    remainders.append(rest)
    return choices


def _chunk_lengths(length: int, width: int, values: int, remainders: int) -> list[int]:
    """As few chunks as keep the tables small and quick to build."""
    for most in range(_CHUNK_BITS // width, 0, -1):
        rows = remainders // most + 1
        if rows << width * most <= _MOST_ENTRIES and rows * values**most <= _MOST_STEPS:
            break
    first = min(length, _FIRST_CHUNK_BITS // width)
    while first > most and values**first > _MOST_STEPS // 8:
        first -= 1
    steps = -(-(length - first) // most)
    first = max(length - steps * most, -(-length // (steps + 1)))
    return [first, *((length - first + step) // steps for step in range(steps))]


def _extend(tables: "array[int]", entries: int) -> int:
    start = len(tables)
    tables.frombytes(bytes(8 * entries))
    return start
