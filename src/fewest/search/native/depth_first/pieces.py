"""IDA*'s iterations on the pieces of a lifted puzzle, with tables that grow as it goes."""

import ctypes
import math
from array import array
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary, WeakSet

from fewest.heuristics import conversion, pattern_database
from fewest.heuristics.bounds import Bound
from fewest.heuristics.derivation import Derivation
from fewest.heuristics.pieces import Pieces
from fewest.heuristics.puzzle import Puzzle
from fewest.model.moves import Cost, State
from fewest.runtime import kernel
from fewest.runtime.kernels import Kernel
from fewest.runtime.lowlevel import Bytes, HalfWords, Words
from fewest.search.depth_first import Iteration, Weights
from fewest.search.monitor import SearchMonitor
from fewest.search.native.depth_first.piece_kernel import (
    AUTOMATON_SHIFT,
    EDGES_AT_ONCE,
    EXTRA_WORDS,
    KEPT_SUMS,
    MAX_CHILDREN,
    MAX_KEPT_TERMS,
    MOVE_SHIFT,
    TERMS_STRIDE,
    LookupData,
    PieceData,
    ask_user,
    expand_pieces,
    find_entries,
    generate,
    piece_bit,
    sort_copies,
)
from fewest.search.native.depth_first.stack import INFINITE, advance
from fewest.search.native.depth_first.traversal import Traversal
from fewest.search.native.workers import WorkerPool
from fewest.search.problem import Problem
from fewest.search.table_growth import GrowingBound
from fewest.stores.memory import UNCOUNTED, Block

if TYPE_CHECKING:
    from fewest.states.compiled_rule import CompiledRule

_MEASURED_NODES = 50_000
_MIN_REPEAT_RATE = 0.15
"""Below this, a transposition table costs more time than it saves."""
_MIN_PRUNED_SHARE = 0.005

_templates: WeakKeyDictionary[Bound, PieceData] = WeakKeyDictionary()
_seldom_repeating: WeakSet[Derivation] = WeakSet()
"""Puzzles whose next optimal search need not measure again that it wants no such table."""


class _Outgrown(Exception):
    """Larger tables would now pay, so the iteration must begin again."""


class PieceSearcher:
    """`heuristic` is the user's own, compiled for the points of the pieces."""

    has_whole_costs = True

    def __init__(
        self,
        derivation: Derivation,
        starts: Sequence[bytes],
        bound: GrowingBound,
        heuristic: "CompiledRule | None",
        weights: Weights,
        pool: WorkerPool,
        monitor: SearchMonitor,
        on_pause: Callable[[], object],
    ) -> None:
        self._derivation, self._bound, self._monitor = derivation, bound, monitor
        self._heuristic, self._pieces = heuristic, len(starts[0])
        self._starts = [int.from_bytes(start, "little") for start in starts]
        self._words = -(-self._pieces // 8)
        code = _advance_for(derivation.puzzle)
        self._traversal = Traversal(
            code, self._words + EXTRA_WORDS, self._words, self._new_data, weights, pool, monitor
        )
        self._sizes = [1, 1]
        """The nodes of the last two iterations."""
        self._on_pause = on_pause
        self._measures_repeats = weights.estimate > 1 or derivation not in _seldom_repeating
        if not self._measures_repeats:
            self._traversal.repeat_rate = 0

    def iterate(self, threshold: Cost) -> Iteration:
        """The first path within a threshold."""
        before, last = self._sizes
        expected = last * min(last / before, 20)
        while True:
            if self._bound.is_outgrown(expected):
                self._grow()
                last, expected = last // 4 + 1, expected / 4
            try:
                return self._attempt(math.floor(min(threshold, INFINITE - 1)), last)
            except _Outgrown:
                expected = 0

    def _attempt(self, threshold: int, last: int) -> Iteration:
        traversal, generated = self._traversal, self._monitor.generated
        finds_repeats = (
            (last < _MEASURED_NODES and self._measures_repeats)
            or traversal.repeat_rate >= _MIN_REPEAT_RATE
            or last > self._derivation.puzzle.size
        )
        try:
            states, cost, next_f = traversal.iterate(
                self._starts, threshold, finds_repeats=finds_repeats, on_pause=self._pause
            )
        finally:
            self._bound.count_nodes()
        self._judge_heuristic()
        self._sizes = [last, max(self._monitor.generated - generated, 1)]
        if self._sizes[1] >= _MEASURED_NODES and traversal.repeat_rate < _MIN_REPEAT_RATE / 2:
            _seldom_repeating.add(self._derivation)
        size = 8 * (self._words + EXTRA_WORDS)
        points = [state.to_bytes(size, "little")[: self._pieces] for state in states]
        return Iteration(list(map(self._derivation.pieces.user_state, points)), cost, next_f)

    def _judge_heuristic(self) -> None:
        """Stop asking the user's heuristic once it adds next to nothing to the tables."""
        threads = [worker.expander for worker in self._traversal.workers]
        asked, pruned = sum(each.asked for each in threads), sum(each.pruned for each in threads)
        if asked >= _MEASURED_NODES and pruned < _MIN_PRUNED_SHARE * asked:
            self._heuristic = None
            for each in threads:
                each.ask_user = 0

    def _pause(self) -> None:
        self._on_pause()
        if self._bound.is_outgrown(0):
            raise _Outgrown

    def _grow(self) -> None:
        self._traversal.workers.clear()  # they point into the old tables, and hold memory
        self._bound.grow()

    def _new_data(self) -> PieceData:
        bound = self._bound.current
        if bound not in _templates:
            _templates[bound] = _template(self._derivation, bound)
        data = PieceData.from_buffer_copy(_templates[bound])
        widths = 4, 4 * MAX_KEPT_TERMS, 4, 8 * MAX_KEPT_TERMS, 8 * self._words
        scratch = [Block((MAX_CHILDREN + 1) * width, UNCOUNTED, huge=False) for width in widths]
        alive, stale, sums, addresses, gathered = (block.address for block in scratch)
        data.alive, data.stale, data.sums = HalfWords(alive), HalfWords(stale), HalfWords(sums)
        data.addresses, data.gathered = Words(addresses), Words(gathered)
        batch = self._heuristic and self._heuristic.batch()
        if batch:
            data.heuristic, data.ask_user = ctypes.addressof(batch), kernel(ask_user).address
        data.keeps_alive = bound, scratch, batch
        return data


def start_compiling(puzzle: Puzzle) -> None:
    """Hand LLVM the first kernels one after another, to work on while Python goes on."""
    pattern_database.start_compiling()
    _advance_for(puzzle)
    _generate_for(puzzle)
    kernel(find_entries, unrolled=0)


def _advance_for(puzzle: Puzzle) -> Kernel:
    return kernel(advance, expand=expand_pieces, words=_words_of(puzzle), width=0)


def _generate_for(puzzle: Puzzle) -> Kernel:
    return kernel(generate, words=_words_of(puzzle), pieces=len(puzzle.kind_of))


def _words_of(puzzle: Puzzle) -> int:
    return -(-len(puzzle.kind_of) // 8) + EXTRA_WORDS


def compile_on_points(
    pieces: Pieces, problem: Problem, monitor: SearchMonitor
) -> "CompiledRule | None":
    """The user's heuristic, compiled to read a byte for each piece, if it compiles."""
    from fewest.compiler import Unsupported
    from fewest.compiler.shapes.records import RecordShape
    from fewest.compiler.shapes.scalars import IntShape
    from fewest.search.native.expander import Expander
    from fewest.states.layout import Layout

    assert problem.heuristic is not None
    layout = Layout(RecordShape(tuple, None, [IntShape(int, 0, 255)] * len(pieces.first)))
    assert layout.pack(tuple(pieces.first)) == int.from_bytes(pieces.first, "little")
    on_points = Problem(tuple(pieces.first), _no_moves, {})
    on_points.heuristic = conversion.on_points(pieces, problem.heuristic)
    try:
        return Expander(on_points, monitor, layout=layout).compiled("heuristic")
    except Unsupported:
        return None


def _no_moves(_: State) -> tuple[()]:
    return ()


def _template(derivation: Derivation, bound: Bound) -> PieceData:
    """What all threads read, for as long as the bound lives."""
    puzzle, automaton = derivation.puzzle, derivation.automaton(bound.limit)
    kept: list[Any] = []

    def address(code: str, items: Any) -> int:
        kept.append(array(code, items))
        return int(kept[-1].buffer_info()[0])

    places = [(row, at) for row, readers in enumerate(bound.sums) for at in range(len(readers))]
    lookups = (LookupData * len(places))()
    for lookup, (row, at) in zip(lookups, places, strict=True):
        reader, terms = bound.sums[row][at], len(bound.sums[row])
        kept.append(ranking := reader.abstraction.ranking.data())
        lookup.ranking, lookup.table = ranking, Bytes(reader.table.address)
        lookup.sum_terms = terms
        # Pieces that are alike change their numbers when they are sorted.
        if bound.adds and not puzzle.has_copies and row < KEPT_SUMS and 1 < terms <= MAX_KEPT_TERMS:
            lookup.counted = sum(set(map(piece_bit, reader.counted_pieces())))
            lookup.kept_word = row
        lookup.pieces = Words(address("Q", reader.pieces))
        padding = [0] * (TERMS_STRIDE - len(puzzle.cells))
        lookup.terms = Words(address("Q", [term for row in reader.terms for term in row + padding]))
        unrolled = reader.abstraction.ranking.unrolled
        lookup.find_entries = kernel(find_entries, unrolled=unrolled).address
    points = range(len(puzzle.cells))
    edges = [
        move << MOVE_SHIFT | state << AUTOMATON_SHIFT for row in automaton for move, state in row
    ]
    is_copy = [piece > kind.pieces.start for piece, kind in enumerate(puzzle.kind_of)]
    data = PieceData(
        moves=address("B", b"".join(puzzle.moves)),
        costs=address("Q", puzzle.costs),
        most_moves=len(puzzle.moves),
        witnesses=address("B", _witnesses(puzzle)),
        keeps_entries=any(lookup.counted for lookup in lookups),
        first_edge=address("I", accumulate(map(len, automaton), initial=0)),
        edges=address("Q", edges + [0] * EDGES_AT_ONCE),
        points=len(points),
        pieces=len(puzzle.kind_of),
        generate=_generate_for(puzzle).address,
        lookups=ctypes.addressof(lookups),
        lookup_count=len(lookups),
        unit=bound.unit,
        goals=address("B", [at in each for goal in puzzle.goals for each in goal for at in points]),
        goal_count=len(puzzle.goals),
        is_copy=address("B", is_copy),
        sort_copies=kernel(sort_copies).address if puzzle.has_copies else 0,
    )
    data.keeps_alive = kept, lookups
    return data


def _witnesses(puzzle: Puzzle) -> list[int]:
    """For each move, a piece with few legal points. Move pruning sees to those of a blank."""
    kinds = [kind for kind in puzzle.guards if not puzzle.is_pinned(kind)] or puzzle.kinds[:1]
    return [
        min(kinds, key=lambda kind: len(puzzle.legal_points(kind, move))).pieces[0]
        for move in puzzle.moves
    ]
