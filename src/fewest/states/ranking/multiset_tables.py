"""Build the tables with which `MultisetPermutation` ranks and unranks.

A row stands for what remains of the multiset. For ranking it has an entry for every bit pattern of
one chunk of fields; patterns that cannot occur lead to the row at 0, which leads only to itself.
Just before the last chunk, a remainder has only a number, from 2 on. The last chunk's entries give
the number of the remainder that they use up, its lowest bit flipped so that 0 matches nothing.

For unranking a row has an entry for each value or, if few fields remain, it lists their orders.
"""

import functools
import math
from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, groupby

from fewest.states.ranking.parts import BASE_SHIFT, MAX_FIELD_BITS, MultisetPermutation
from fewest.states.ranking.table_parts import MAX_LISTED, add_to_each

_CHUNK_BITS = 12
DEAD_ROW = 1 << _CHUNK_BITS
_OUTER_CHUNK_BITS = 16
"""The first step and the last have only one row each, so they can read more."""

_SKEW = 8
"""A gap that keeps rows from competing for the same sets of the cache."""

_MAX_REMAINDERS = 1 << 13
_MAX_ENTRIES = 1 << 19
_MAX_STEPS = 60_000

_Remainder = tuple[int, ...]
_Choices = dict[_Remainder, list[tuple[int, int, _Remainder]]]


@functools.lru_cache(maxsize=2 * _MAX_REMAINDERS)
def count_permutations(remainder: _Remainder) -> int:
    """In how many orders values with these multiplicities can stand."""
    return math.factorial(sum(remainder)) // math.prod(map(math.factorial, remainder))


def can_tabulate(items: Sequence[int], width: int) -> bool:
    """Whether the tables for these values would be small enough."""
    counts = tuple(Counter(items).values())
    remainders = math.prod(count + 1 for count in counts)
    return (
        remainders <= _MAX_REMAINDERS
        and remainders << width <= _MAX_ENTRIES
        and width <= _CHUNK_BITS
        and count_permutations(counts) < 1 << BASE_SHIFT
    )


def tabulate(
    offset: int, width: int, items: Sequence[int], tables: "array[int]"
) -> MultisetPermutation:
    """The part for fields that hold these items, whose rows are appended to the tables.

    The tables must start with `DEAD_ROW` zeros.
    """
    values, whole = zip(*sorted(Counter(items).items()), strict=True)
    choices = _choices(whole)
    first_choices, listed = _add_unranking(tables, choices, values, width)
    lengths = _chunk_lengths(len(items), width, len(values), len(choices))
    first_row, last_row = _add_ranking(tables, choices, values, width, lengths)
    chunks = tuple(
        (offset + width * (len(items) - end), width * length)
        for end, length in zip(accumulate(lengths), lengths[:-1], strict=False)
    )
    ranking = chunks, first_row, width * lengths[-1], last_row
    size = count_permutations(whole)
    return MultisetPermutation(
        offset, width, len(items), size, *ranking, values, first_choices, listed
    )


def _add_ranking(
    tables: "array[int]", choices: _Choices, values: Sequence[int], width: int, lengths: list[int]
) -> tuple[int, int]:
    """Returns the first row and the last."""

    def steps(remainder: _Remainder, length: int) -> list[tuple[int, int, _Remainder]]:
        paths = [(0, 0, remainder)]
        for _ in range(length):
            paths = [
                (bits << width | values[choice], rank + earlier, rest)
                for bits, rank, left in paths
                for choice, earlier, rest in choices[left]
            ]
        return paths

    def new_row(step: int, number: int) -> int:
        is_last = step == len(lengths) - 1
        return 2 + number if is_last else _extend(tables, (1 << width * lengths[step]) + _SKEW)

    first_row = new_row(0, 0)
    rows = {next(iter(choices)): first_row}
    for step, length in enumerate(lengths[:-1], 1):
        next_rows: dict[_Remainder, int] = {}
        for remainder, row in rows.items():
            for bits, rank, rest in steps(remainder, length):
                if rest not in next_rows:
                    next_rows[rest] = new_row(step, len(next_rows))
                tables[row + bits] = next_rows[rest] << BASE_SHIFT | rank
        rows = next_rows
    last_row = _extend(tables, 1 << width * lengths[-1])
    for remainder, number in rows.items():
        for bits, rank, _ in steps(remainder, lengths[-1]):
            tables[last_row + bits] = (number ^ 1) << BASE_SHIFT | rank
    return first_row, last_row


def _add_unranking(
    tables: "array[int]", choices: _Choices, values: Sequence[int], width: int
) -> tuple[int, int]:
    """Returns the first row, and how many fields are listed."""
    rows: dict[_Remainder, int] = {}
    orders: dict[_Remainder, bytes] = {}
    listed = 0
    for length, group in groupby(reversed(choices), sum):
        remainders = list(group)
        is_few = sum(map(count_permutations, remainders)) <= MAX_LISTED
        if not rows and is_few and width * length <= MAX_FIELD_BITS:
            listed, shift = length, width * (length - 1)
            orders = {
                remainder: b"".join(
                    add_to_each(orders[rest], values[choice] << shift)
                    for choice, _, rest in choices[remainder]
                )
                or bytes(8)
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


def _add_lists(tables: "array[int]", orders: dict[_Remainder, bytes]) -> dict[_Remainder, int]:
    rows = {}
    for remainder, listed in orders.items():
        rows[remainder] = len(tables)
        tables.append(len(listed) // 8)
        tables.frombytes(listed)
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
                earlier += count_permutations(rest)
                if rest not in choices:
                    choices[rest] = []
                    remainders.append(rest)
    return choices


def _chunk_lengths(length: int, width: int, values: int, remainders: int) -> list[int]:
    """As few chunks as keep the tables small and quick to build."""
    for most in range(_CHUNK_BITS // width, 0, -1):
        rows = remainders // most + 1
        if rows << width * most <= _MAX_ENTRIES and rows * values**most <= _MAX_STEPS:
            break
    outer = _OUTER_CHUNK_BITS // width
    while outer > most and values**outer > _MAX_STEPS // 8:
        outer -= 1
    if length <= 2 * outer:
        return [length] if length <= outer else [length // 2, length - length // 2]
    inner = length - 2 * outer
    steps = -(-inner // most)
    return [outer, *((inner + step) // steps for step in range(steps)), outer]


def _extend(tables: "array[int]", entries: int) -> int:
    start = len(tables)
    tables.frombytes(bytes(8 * entries))
    return start
