"""Choose layouts that will last, from the states that a search has reached and from range analysis.

The rules are never run to find further examples.
"""

import contextlib
import functools
import itertools
import operator
from collections.abc import Callable, Sequence, Set
from typing import Any, NamedTuple, TypeAlias

from fewest.compiler.errors import Unsupported
from fewest.compiler.shapes.base import Shape
from fewest.compiler.shapes.inference import infer
from fewest.compiler.shapes.joins import check_distinct, join
from fewest.compiler.shapes.packed import MAX_BITSET, BitSetShape, PackedShape
from fewest.compiler.shapes.records import RecordShape
from fewest.compiler.shapes.scalars import IntShape, has_wide_integers
from fewest.compiler.shapes.symbols import SymbolShape
from fewest.compiler.values.abstract import INT64_MAX, INT64_MIN, MAX_EXACT_FLOAT
from fewest.compiler.values.words import words_for
from fewest.states.headroom import require_distinct, with_headroom
from fewest.states.layout import Layout, OverflowTable, is_oversized
from fewest.states.range_analysis import Bounds, Path, Ranges, integer_fields, with_fields
from fewest.states.sampling import subsample

Analysis: TypeAlias = Callable[[Layout], Ranges]
"""Gives the ranges of the successors of all the states in a layout."""

_Ends: TypeAlias = tuple[bool, bool]
"""Something about the low and the high end of a range."""

_PROBE_BITS = 44
"""A field is given so many bits to see whether the rules bound it."""
_MAX_ROUNDS = 3
_MAX_ROW_AS_FIELDS = 7
_MAX_STEP = 16
"""A range that grows by no more is taken to be a counter's or a coordinate's."""
_MIN_GROWTH_BITS = 3
_MIN_UNBOUNDED_BITS = 16
_UNBOUNDED_GROWTH_BITS = 6


class Hints(NamedTuple):
    """What the rules say about their states."""

    analyse: Analysis | None = None
    has_bitboards: Callable[[], bool] = bool
    may_mix: bool = False
    """Whether a key tells states apart, so that one place may hold both 0 and False."""

    def roomy(self, shape: Shape, earlier: Shape, *, widening: bool) -> Shape:
        """A shape with headroom. It is refused if equal states could have different codes."""
        require_distinct(shape := with_headroom(shape, earlier, widening), self.may_mix)
        return shape


_NO_HINTS = Hints()


def first_layout(
    samples: Sequence[Any],
    goals: Sequence[Any],
    hints: Hints = _NO_HINTS,
    earlier: Layout | None = None,
) -> Layout:
    """The samples come earliest first. It also holds all that an `earlier` one does, if alike."""

    @functools.cache
    def is_wide() -> bool:
        return 2 * sum(map(is_oversized, samples)) > len(samples) or hints.has_bitboards()

    shape, has_oversized = _shape_of(samples, is_wide)
    if has_oversized and 2 * sum(map(is_oversized, samples)) > len(samples):
        infer(samples)
    first_half = samples[: len(samples) // 2 + 1]
    early = _shape_of(first_half, lambda: has_wide_integers(shape))[0]
    if is_sorted := _are_sorted(shape, samples):
        shape, early = _as_row(samples), _as_row(first_half)
    elif shape != early and _is_short_row(shape) and _is_short_row(early):
        shape, early = _by_position(shape, samples), _by_position(early, first_half)
    guess = hints.roomy(shape, early, widening=False)
    # A goal may be of another type than the states that equal it, or be out of all proportion.
    with contextlib.suppress(Unsupported):
        if not Layout(guess).holds(goals):
            with_goals = _shape_of(both_ends := [*samples, *subsample(goals)], is_wide)[0]
            if is_sorted and _are_sorted(with_goals, both_ends):
                with_goals = _as_row(both_ends)
            elif type(shape) is RecordShape and _is_short_row(with_goals):
                with_goals = _by_position(with_goals, both_ends)
            wider = hints.roomy(with_goals, early, widening=False)
            if wider.family == guess.family and wider.width <= max(64, 2 * guess.width):
                shape, guess = with_goals, wider
    is_repeated = False
    if earlier is not None and earlier.overflow is None:
        with contextlib.suppress(Unsupported):
            both = earlier.shape if earlier.holds(samples) else None
            if both is None and _are_alike(earlier.shape, shape):
                both = join(earlier.shape, shape)
            if both is not None:
                wider = hints.roomy(both, earlier.shape, widening=True)
                if words_for(wider.width) <= max(earlier.words, words_for(guess.width)):
                    shape, early, guess, is_repeated = both, earlier.shape, wider, True
    if has_oversized:
        return Layout(guess, OverflowTable())
    if hints.analyse is not None:
        guess = _analysed(guess, shape, early, hints.analyse, is_repeated)
    return Layout(guess)


def widened(layout: Layout, states: Sequence[Any], hints: Hints = _NO_HINTS) -> Layout:
    """A layout that holds these states too, or else the same one."""
    misfits = [state for state in states if layout.pack(state) is None]
    if not misfits:
        return layout
    shape, has_oversized = _shape_of(
        misfits,
        lambda: (
            layout.overflow is None and (has_wide_integers(layout.shape) or hints.has_bitboards())
        ),
        _words_of(layout.shape),
    )
    shape = join(layout.shape, shape)
    guess = hints.roomy(shape, layout.shape, widening=True)
    overflow = layout.overflow or (OverflowTable() if has_oversized else None)
    if hints.analyse is not None and overflow is None:
        guess = _analysed(guess, shape, layout.shape, hints.analyse)
    if not (wider := Layout(guess, overflow)).holds(misfits):
        raise Unsupported(
            "states that no layout can tell apart, such as those that hold a NaN",
            "use None in place of a NaN",
        )
    return wider


def _shape_of(
    states: Sequence[Any], is_wide: Callable[[], bool], words: Set[str] = frozenset()
) -> tuple[Shape, bool]:
    """The tightest shape of the states that are to have one, and whether any is left out.

    A few numbers that have run past 64 bits are kept on the side, rather than make every state
    larger. `is_wide` says whether such numbers are the rule, as with bitboards.
    """
    try:
        shape = infer(states, words)
    except Unsupported:
        if not any(map(is_oversized, states)):
            raise
    else:
        if not has_wide_integers(shape) or is_wide():
            return shape, False
    return infer([state for state in states if not is_oversized(state)], words), True


def _words_of(shape: Shape) -> set[str]:
    """The strings that are symbols somewhere in a shape."""
    if type(shape) is SymbolShape:
        return {option for option in shape.options if type(option) is str}
    return set().union(*map(_words_of, shape.parts))


def _is_short_row(shape: Shape) -> bool:
    """Whether a tuple of a few numbers is packed as a row of like things.

    If their range is still growing, they are more likely to be fields that happen to be small yet.
    """
    is_short = type(shape) is PackedShape and shape.low == shape.high <= _MAX_ROW_AS_FIELDS
    return is_short and type(shape.parts[0]) is IntShape


def _are_sorted(shape: Shape, rows: Sequence[Any]) -> bool:
    """Whether tuples of numbers look like sets, kept in order, so that their items trade places."""
    if type(shape) is not RecordShape and not _is_short_row(shape):
        return False
    if shape.kind is not tuple or any(part.kind is not int for part in shape.parts):
        return False
    if any(map(is_oversized, rows)):
        return False
    columns = list(zip(*rows, strict=True))
    return (
        len(rows) > 1
        and len(columns) > 2
        and all(
            all(map(operator.le, left, right)) and max(left) >= min(right)
            for left, right in itertools.pairwise(columns)
        )
    )


def _as_row(rows: Sequence[Any]) -> Shape:
    items = list(itertools.chain.from_iterable(rows))
    return PackedShape(tuple, infer(items), len(rows[0]), len(rows[0]))


def _by_position(row: Shape, states: Sequence[Any]) -> Shape:
    columns = zip(*itertools.filterfalse(is_oversized, states), strict=True)
    return RecordShape(row.kind, None, list(map(infer, columns)))


def _are_alike(one: Shape, other: Shape) -> bool:
    """Whether two shapes differ only in ranges, so that their join is as quick as either."""
    if one.family != other.family:
        return False
    if type(one) is type(other) is RecordShape:
        return len(one.parts) == len(other.parts) and all(map(_are_alike, one.parts, other.parts))
    if isinstance(one, PackedShape) and isinstance(other, PackedShape):
        is_fixed = one.low == one.high != other.low == other.high
        return not is_fixed and _are_alike(one.item, other.item)
    return type(one) is type(other) or one.kind is other.kind is int


def _analysed(
    guess: Shape, seen: Shape, early: Shape, analyse: Analysis, is_repeated: bool = False
) -> Shape:
    """The guess, with the ranges that the rules keep to, and more room where they keep to none.

    A field that did not grow from `early` to `seen` is left alone, unless the rules are repeated
    with other data: then the levels to come may be of any size.
    """
    guessed, tight, before = map(integer_fields, (guess, seen, early))
    known = {path: field for path, field in guessed.items() if path in tight}
    unsettled = {
        path
        for path in known
        if tight[path].count == 1
        or before.get(path) != tight[path]
        or (is_repeated and tight[path].width < _MIN_UNBOUNDED_BITS)
    }
    fields = {
        path: _rounded(tight[path]) if path in unsettled and tight[path].count > 1 else field
        for path, field in known.items()
    }
    # The walls of a maze keep a field from going below 0 unseen, so examples must suggest it.
    signed = {
        path
        for path, field in tight.items()
        if field.low < 0 or (path in before and 0 < field.low < before[path].low)
    }
    loose: set[Path] = set()
    try:
        for round in range(_MAX_ROUNDS):
            probes = {path: _probe(fields[path], path in signed) for path in loose}
            ranges = analyse(Layout(with_fields(guess, fields | probes))) if fields else {}
            changes = 0
            for path in fields.keys() - loose:
                field = fields[path]
                reach = _reach(field, ranges.get(path), path in signed)
                if reach == field or (reach is None and field.count == 1):
                    continue
                if reach is not None and round == 0 and _is_leap(field, reach):
                    fields[path] = _rounded(reach)
                elif path in unsettled:
                    loose.add(path)
                else:
                    continue
                changes += 1
            if not changes:
                break
    except Unsupported:  # the guess may compile all the same, and if not it says why
        return guess
    ends = {}
    for path in sorted(loose):
        probed = ranges.get(path) if path in probes else None
        fields[path], ends[path] = _bounds(fields[path], probed, path in signed)
    shape = _with_spare_bits(guess, fields, {path: it for path, it in ends.items() if any(it)})
    if words_for(shape.width) > words_for(guess.width):
        return guess
    offered = _with_offered(shape, seen, early)
    return offered if words_for(offered.width) == words_for(shape.width) else shape


def _field(like: IntShape, low: int, high: int) -> IntShape:
    least, most = (
        (-MAX_EXACT_FLOAT, MAX_EXACT_FLOAT) if like.kind is float else (INT64_MIN, INT64_MAX)
    )
    return IntShape(like.kind, max(low, least), min(high, most))


def _rounded(field: IntShape) -> IntShape:
    """The range from zero, or from a power of two below it, that fills its bits."""
    low = min(field.low, 0) if field.low >= -1 else -1 << (~field.low).bit_length()
    return _field(field, low, low + (1 << (max(field.high, 0) - low).bit_length()) - 1)


def _probe(field: IntShape, is_signed: bool) -> IntShape:
    size = max(1 << _PROBE_BITS, field.high, -field.low)
    return _field(field, -size if is_signed else 0, size)


def _reach(field: IntShape, ranges: Bounds | None, is_signed: bool) -> IntShape | None:
    """The range after one more move, if it is known."""
    if ranges is None:
        return None
    low = min([field.low, *(low for low, _ in ranges)])
    high = max([field.high, *(high for _, high in ranges)])
    return _field(field, low if is_signed else max(low, 0), high)


def _is_leap(field: IntShape, reach: IntShape) -> bool:
    """Whether a range grew as a mask's or a remainder's does, to a bound of its own."""
    return reach.width < _PROBE_BITS and reach.count > 4 * field.count + _MAX_STEP


def _bounds(field: IntShape, ranges: Bounds | None, is_signed: bool) -> tuple[IntShape, _Ends]:
    """The range that a probed field keeps to, and at which of its ends it is open after all."""
    if ranges is None:
        return _rounded(field), (is_signed, True)
    probe = _probe(field, is_signed)
    falls = is_signed and any(low <= probe.low for low, _ in ranges)
    rises = any(high >= probe.high for _, high in ranges)
    # An end that is nearly the probe's comes of a move that only takes the field away from it.
    ends = [end for pair in ranges for end in pair if abs(end) < 1 << _PROBE_BITS * 2 // 3]
    low = min([field.low, *ends]) if is_signed else 0
    return _rounded(_field(field, low, max([field.high, *ends]))), (falls, rises)


def _with_spare_bits(
    guess: Shape, fields: dict[Path, IntShape], open_ends: dict[Path, _Ends]
) -> Shape:
    """Share the bits that are left in the words among the fields that have no bound."""
    needed = with_fields(guess, fields).width
    words = min(words_for(guess.width), words_for(needed + _MIN_GROWTH_BITS * len(open_ends)))
    widths = {path: fields[path].width for path in open_ends}
    wanted = {
        path: max(_MIN_UNBOUNDED_BITS, width + _UNBOUNDED_GROWTH_BITS, width * 3 // 2)
        for path, width in widths.items()
    }
    for _ in range(64 * words - 1 - needed):
        if not (hungry := [path for path, width in widths.items() if width < wanted[path]]):
            break
        widths[min(hungry, key=lambda path: widths[path] - fields[path].width)] += 1
    roomy = {}
    for path, (falls, rises) in open_ends.items():
        field, count = fields[path], 1 << widths[path]
        below = (count - field.count) // (1 + rises) if falls else 0
        roomy[path] = _field(field, field.low - below, field.low - below + count - 1)
    return with_fields(guess, fields | roomy)


def _with_offered(shape: Shape, seen: Shape, early: Shape) -> Shape:
    """Where new symbols kept turning up, add all those that the moves might put there."""
    if type(shape) is SymbolShape:
        new = [each for key, each in shape.offered.items() if key not in shape.positions]
        is_open = seen != early and seen.family == shape.family and new
        with contextlib.suppress(Unsupported):
            return check_distinct(SymbolShape([*shape.options, *new])) if is_open else shape
    if not shape.parts or not len(shape.parts) == len(seen.parts) == len(early.parts):
        return shape
    parts = list(map(_with_offered, shape.parts, seen.parts, early.parts))
    if type(shape) is BitSetShape and parts[0].count > MAX_BITSET:
        return shape
    return shape.with_parts(parts)
