"""Weigh the digits of a ranking so that the states near one place on a map have near ranks.

A search of a map works along a thin front. Row by row, each place on that front lies in a page of
memory of its own, and the processor cannot keep track of so many.
"""

from array import array

from fewest.states.ranking.inference import RankingPlan
from fewest.states.ranking.mixed_radix import Ranking
from fewest.states.ranking.parts import Part, Range

_TILE_BITS = 4
_MIN_TILED = 256
"""Rounding a shorter range out to whole tiles would waste too many ranks."""


def tiled(plan: RankingPlan) -> tuple[Ranking, "array[int]"]:
    """The ranking and tables of a plan. The smallest parts, such as a heading, are the lightest."""
    largest = sorted(plan.parts, key=lambda part: part.size)[-2:]
    axes = [part for part in largest if isinstance(part, Range) and part.size >= _MIN_TILED]
    ranking, tables = plan.build(merges=len(axes) < 2)
    parts = sorted((part for part, _ in ranking.digits[::-1]), key=lambda part: part.size)
    if len(axes) == 2:
        parts[-2:] = [Range(axis.offset, _TILE_BITS, 0, 1 << _TILE_BITS) for axis in axes]
        parts += map(_tiles_along, axes)
    digits: list[tuple[Part, int]] = []
    weight = 1
    for part in parts:
        digits.insert(0, (part, weight))
        weight *= part.size
    return ranking.with_digits(digits), tables


def _tiles_along(axis: Range) -> Range:
    first, last = axis.low >> _TILE_BITS, axis.low + axis.size - 1 >> _TILE_BITS
    return Range(axis.offset + _TILE_BITS, axis.width - _TILE_BITS, first, last + 1 - first)
