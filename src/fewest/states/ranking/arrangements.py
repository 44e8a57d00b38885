"""Build the tables with which `Arrangement` ranks and unranks.

A row stands for what remains of the multiset. For ranking it has an entry for every bit pattern of
one chunk of fields; patterns that cannot occur lead to the row at 0, which leads only to itself.
For unranking it has an entry for each value, and reads one field.
"""

import functools
import math
from array import array
from collections import Counter
from collections.abc import Sequence

from fewest.states.ranking.parts import ACCEPTED, BASE_SHIFT, Arrangement

CHUNK_BITS = 12
"""The most bits that one step reads. The tables must begin with this many zeroed rows' worth."""

_MOST_REMAINDERS = 1 << 13
_MOST_ENTRIES = 1 << 19
_MOST_STEPS = 60_000

_Remainder = tuple[int, ...]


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
        and width <= CHUNK_BITS
        and count_arrangements(counts) < 1 << BASE_SHIFT
    )


def tabulate(offset: int, width: int, items: Sequence[int], tables: "array[int]") -> Arrangement:
    """The part for fields that hold these items, whose rows are appended to the tables."""
    values, whole = zip(*sorted(Counter(items).items()), strict=True)
    if not tables:
        _extend(tables, 1 << CHUNK_BITS)
    choices = _choices(whole)
    rows = {remainder: _extend(tables, len(values)) for remainder in choices}
    for remainder, row in rows.items():
        tables[row : row + len(values)] = array("Q", [(1 << BASE_SHIFT) - 1] * len(values))
        for choice, earlier, rest in choices[remainder]:
            tables[row + choice] = rows[rest] << BASE_SHIFT | earlier
    first_choices = rows[whole]

    chunks, place = [], len(items)
    first_row = len(tables)
    lengths = _chunk_lengths(len(items), width, whole, len(choices))
    rows = {whole: _extend(tables, 1 << width * lengths[0])}
    for length, next_length in zip(lengths, [*lengths[1:], 0], strict=True):
        place -= length
        chunks.append((offset + width * place, width * length))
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
    size = count_arrangements(whole)
    return Arrangement(
        offset, width, len(items), size, tuple(chunks), first_row, values, first_choices
    )


def _choices(whole: _Remainder) -> dict[_Remainder, list[tuple[int, int, _Remainder]]]:
    """For each remainder: a value, the arrangements that begin with a smaller one, and the rest."""
    choices: dict[_Remainder, list[tuple[int, int, _Remainder]]] = {whole: []}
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


def _chunk_lengths(length: int, width: int, whole: _Remainder, remainders: int) -> list[int]:
    """As few chunks as keep the tables small and quick to build."""
    for most in range(CHUNK_BITS // width, 0, -1):
        rows = remainders // most + 1
        # A value that occurs once cannot fill a chunk, so this overestimates.
        patterns = len(whole) ** most
        if rows << width * most <= _MOST_ENTRIES and rows * patterns <= _MOST_STEPS:
            break
    steps = -(-length // most)
    return [(length + step) // steps for step in reversed(range(steps))]


def _extend(tables: "array[int]", entries: int) -> int:
    start = len(tables)
    tables.frombytes(bytes(8 * entries))
    return start
