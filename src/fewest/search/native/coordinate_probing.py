"""Find how far a coordinate goes, by trying the compiled moves on made-up states.

Samples show only where a search has been. But give a field of theirs some other value, and the
moves show whether anything leads further from there, so bisection finds the edge of a map. That is
a guess, as all ranking is, and CPython never sees such a state.
"""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import suppress
from time import thread_time

from fewest.compiler.shapes.base import Shape
from fewest.compiler.shapes.records import RecordShape
from fewest.compiler.shapes.scalars import IntShape
from fewest.runtime.lowlevel import Words
from fewest.states.compiled_rule import CompiledRule
from fewest.states.layout import Layout
from fewest.states.ranking.inference import RankingPlan
from fewest.states.ranking.parts import Range
from fewest.stores.packed_states import read_states, state_buffer

_PROBES = 48
_MAX_SECONDS = 0.05
"""Far from the search, moves may be slow. So strides start short."""

_MIN_CHANGES = 4
"""A field that fewer probes change, such as the keys held, would seem to end anywhere."""

_MARGIN = 4
_MIN_COUNT = 32
"""Samples show the range of a smaller field well enough."""


def fitted(
    plan: RankingPlan, samples: Sequence[int], layout: Layout, moves: CompiledRule
) -> RankingPlan:
    """The plan, with each range of an integer ending where the moves do, if they end anywhere."""
    if layout.overflow is not None:
        return plan
    shapes, prober = dict(_integers(layout.shape, 0)), _Prober(moves, layout.words, samples)
    parts = plan.parts.copy()
    with suppress(TimeoutError):
        for place, part in enumerate(parts):
            if isinstance(part, Range) and (shape := shapes.get((part.offset, part.width))):
                parts[place] = prober.fitted(part, shape)
    return plan._replace(parts=parts)


def _integers(shape: Shape, offset: int) -> Iterator[tuple[tuple[int, int], IntShape]]:
    """The fields that may hold any number of their range, whatever the others hold."""
    if type(shape) is IntShape and shape.count >= _MIN_COUNT:
        yield (offset, shape.width), shape
    elif type(shape) is RecordShape and shape.kind is not range:
        for part, start in shape.places:
            yield from _integers(part, offset + start)


class _Prober:
    def __init__(self, moves: CompiledRule, words: int, samples: Sequence[int]) -> None:
        self._moves, self._batch, self._words, self._samples = moves, moves.batch(), words, samples
        self._probes = samples[:: len(samples) // _PROBES + 1]
        self._deadline = thread_time() + _MAX_SECONDS

    def fitted(self, part: Range, shape: IntShape) -> Range:
        values = [sample >> part.offset & (1 << part.width) - 1 for sample in self._samples]
        middle = sorted(values)[len(values) // 2]
        if sum(value != middle for value in self._next_values(part, middle)) < _MIN_CHANGES:
            return part
        low = self._last_value(part, min(values), 0, -1)
        stop = self._last_value(part, max(values), shape.count - 1, 1) + 1
        # Near the end of the field, moves stop only because their results do not fit.
        if low < _MARGIN and shape.low < 0:
            low = part.low
        if stop > shape.count - _MARGIN:
            stop = part.low + part.size
        # A mask's last few values seem unreachable, and cutting them off would gain nothing.
        if 0 <= low - part.low <= part.size >> 8:
            low = part.low
        if 0 <= part.low + part.size - stop <= part.size >> 8:
            stop = part.low + part.size
        return part._replace(low=low, size=stop - low)

    def _last_value(self, part: Range, reached: int, limit: int, sign: int) -> int:
        """How far moves lead from a value that was reached, up (1) or down (-1) to a limit."""
        reached, limit, stride = sign * reached, sign * limit, 1
        while reached < limit:
            if thread_time() > self._deadline:
                raise TimeoutError
            middle, stride = min((reached + limit) // 2, reached + stride), 2 * stride
            following = self._next_values(part, sign * middle) or [sign * middle]
            if (farthest := max(following) if sign > 0 else -min(following)) > middle:
                reached = farthest
            else:
                limit = middle
        return sign * reached

    def _next_values(self, part: Range, value: int) -> list[int]:
        """What the field becomes in one move from this value."""
        batch, offset, mask = self._batch, part.offset, (1 << part.width) - 1
        others, field = ~(mask << offset), value << offset
        states = [each & others | field for each in self._probes]
        buffer = state_buffer(states, self._words)
        batch.states, batch.count = Words(ctypes.addressof(buffer)), len(states)
        self._moves.run(batch)
        successors = read_states(batch.results.address, batch.produced, self._words)
        return [each >> offset & mask for each in successors]
