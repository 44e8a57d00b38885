"""Choose the patterns, and the lookups that make a lower bound of their tables.

Any choice is sound, so these are rules of thumb: keep near pieces together, fill each table, and
ask it about as many different pieces as the symmetries allow.
"""

import math
import random
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations, cycle, islice
from typing import NamedTuple, TypeAlias

from fewest.heuristics.abstraction import Abstraction, Charges, Pattern, cost_unit
from fewest.heuristics.puzzle import NOWHERE, Puzzle
from fewest.heuristics.ranking import MAX_SLOTS
from fewest.heuristics.symmetry import Symmetry

_MAX_SHARED_PLACES = 700
_MAX_GOALS = 20_000
_MAX_TABLES = 4
_MAX_SUMS = 4
_MAX_LOOKUPS = 48
_FAR = 50
_MIN_IMPROVED = 1_000_000
_SWAPS = 6000


class Lookup(NamedTuple):
    """A table, asked about the image of the state under a symmetry."""

    abstraction: Abstraction
    symmetry: Symmetry

    def sources(self) -> list[tuple[int, bytes]]:
        """For each slot, the piece of the state that it reads, and how that one's points map."""
        return [self.symmetry[piece] for piece in self.abstraction.ranking.pieces]


Sums: TypeAlias = list[list[Lookup]]
"""A lower bound: the greatest of these sums."""


class PatternChooser:
    """Makes patterns whose tables have at most `limit` entries."""

    def __init__(self, puzzle: Puzzle) -> None:
        self.puzzle = puzzle
        self._shared = self._shared_pieces()
        self._pieces = [
            piece
            for piece, kind in enumerate(puzzle.kind_of)
            if piece not in self._shared
            and not (kind in puzzle.guards and puzzle.is_pinned(kind))
            and any(len(goal[piece]) < len(kind.points) for goal in puzzle.goals)
        ] or [piece for piece in range(len(puzzle.kind_of)) if piece not in self._shared]

    def choose(self, limit: int, symmetries: Sequence[Symmetry], charges: Charges) -> Sums:
        """Tables to add; or, without charges, tables of which the greatest counts."""
        if charges is None:
            return self._overlapping(limit, symmetries)
        return self._additive(limit, symmetries, charges)

    def ways(self) -> list[Charges]:
        """The charges that are worth a try. Where a move displaces one counted piece, as on a board
        with a blank, no cost is lost by adding."""
        if self._shared and all(len(cells) <= 1 for cells in self._moved_cells):
            return self.charges
        return [None, *self.charges]

    def _additive(self, limit: int, symmetries: Sequence[Symmetry], charges: Charges) -> Sums:
        """Disjoint patterns (Korf and Felner 2002), whose tables are added."""
        groups, rest = [], self._pieces
        while rest and (group := self._fill(self._by_nearness(rest), limit)):
            groups.append(group)
            rest = [piece for piece in rest if piece not in group]
        if limit >= _MIN_IMPROVED:
            improved = self._improved(groups)
            groups = improved if all(self._fits(group, limit) for group in improved) else groups
        tables = [self._abstraction(group, charges) for group in groups]
        sums: dict[frozenset[frozenset[int]], list[Lookup]] = {}
        for symmetry in symmetries if tables else ():
            lookups = [Lookup(table, symmetry) for table in tables]
            sums.setdefault(frozenset(map(_pieces_read, lookups)), lookups)
        return list(sums.values())[:_MAX_SUMS]

    def _overlapping(self, limit: int, symmetries: Sequence[Symmetry]) -> Sums:
        """Patterns as large as may be, of whose tables the greatest counts."""
        lookups: dict[frozenset[int], Lookup] = {}
        rest = self._pieces
        for _ in range(_MAX_TABLES):
            order = self._by_nearness(rest)
            others = [piece for piece in self._pieces if piece not in rest]
            if not rest or not (group := self._fill(self._by_nearness(others, order), limit)):
                break
            table = self._abstraction(group, None)
            for symmetry in symmetries:
                lookups.setdefault(_pieces_read(Lookup(table, symmetry)), Lookup(table, symmetry))
            rest = [piece for piece in rest if not any(piece in read for read in lookups)]
        return [[lookup] for lookup in lookups.values()][:_MAX_LOOKUPS]

    def _abstraction(self, group: Sequence[int], charges: Charges) -> Abstraction:
        return Abstraction(self.puzzle, Pattern(tuple(sorted(group)), self._shared, charges))

    def _fits(self, group: Sequence[int], limit: int) -> bool:
        if len(group) + len(self._shared) > MAX_SLOTS:
            return False
        table = self._abstraction(group, None)
        return table.size <= limit and table.max_goals() <= _MAX_GOALS

    def _fill(self, order: list[int], limit: int) -> list[int]:
        """The longest start of a list that fits. All pieces of a kind may fit where half do not."""
        lengths = range(min(len(order), MAX_SLOTS), 0, -1)
        return next((order[:n] for n in lengths if self._fits(order[:n], limit)), [])

    def _by_nearness(self, pieces: list[int], first: Sequence[int] = ()) -> list[int]:
        """`first`, or else the most outlying piece, and then always the nearest to those."""
        distance, order, rest = self._distances, list(first), list(pieces)
        if rest and not order:
            order.append(max(rest, key=lambda one: sum(distance[one][other] for other in rest)))
            rest.remove(order[0])
        totals = {piece: sum(distance[piece][other] for other in order) for piece in rest}
        while totals:
            kind = self.puzzle.kind_of[order[-1]]
            order.append(min(totals, key=lambda one: (one not in kind.pieces, totals[one])))
            del totals[order[-1]]
            for piece in totals:
                totals[piece] += distance[piece][order[-1]]
        return order

    def _improved(self, groups: list[list[int]]) -> list[list[int]]:
        """Swap like pieces between groups, by annealing, to keep those together that hinder each
        other: near ones, and most of all those beside a blank's home, which move last."""
        puzzle, distances, rng = self.puzzle, self._distances, random.Random(0)
        group_of = {piece: number for number, group in enumerate(groups) for piece in group}
        points = {piece: puzzle.kind_of[piece].points for piece in group_of}
        swaps = [(a, b) for a, b in combinations(group_of, 2) if points[a] == points[b]]
        if puzzle.has_copies or len(groups) < 2 or not swaps:
            return groups
        last = {a for a in group_of if any(distances[a][blank] <= 1 for blank in self._shared)}
        ties = {
            a: {b: (a != b) * (1 / max(row[b], 1) + 2 * ({a, b} <= last)) for b in group_of}
            for a, row in enumerate(distances)
            if a in group_of
        }
        pull = [{a: sum(ties[a][b] for b in group) for a in group_of} for group in groups]
        for step in range(_SWAPS):
            a, b = rng.choice(swaps)
            if (one := pull[group_of[a]]) is not (other := pull[group_of[b]]):
                gain = other[a] - one[a] + one[b] - other[b] - 2 * ties[a][b]
                if gain >= 0.7 * (1 - step / _SWAPS) * math.log(1 - rng.random()):
                    group_of[a], group_of[b] = group_of[b], group_of[a]
                    for each, own in ties.items():
                        one[each] += own[b] - own[a]
                        other[each] -= own[b] - own[a]
        return [[each for each in group_of if group_of[each] == n] for n in range(len(groups))]

    def _shared_pieces(self) -> tuple[int, ...]:
        """The guards that every pattern includes, such as a blank, but not a stored index of it."""
        puzzle, places = self.puzzle, 1
        shared: list[int] = []
        conditions: list[tuple[int, ...]] = [() for _ in puzzle.moves]
        for kind in puzzle.guards:
            finer = [
                (*condition, *puzzle.legal_points(kind, move))
                for condition, move in zip(conditions, puzzle.moves, strict=True)
            ]
            more = places * math.comb(len(kind.points), len(kind.pieces))
            is_news = len(set(finer)) > len(set(conditions))
            if is_news and more <= _MAX_SHARED_PLACES and puzzle.is_pinned(kind):
                conditions, places = finer, more
                shared += kind.pieces
        return tuple(shared) if len(shared) < len(puzzle.kind_of) else ()

    @cached_property
    def _changed_cells(self) -> list[set[int]]:
        cells = self.puzzle.cells
        return [
            {cell for point, cell in enumerate(cells) if move[point] not in (point, NOWHERE)}
            for move in self.puzzle.moves
        ]

    @cached_property
    def _moved_cells(self) -> list[list[int]]:
        """For each move, the cells where it displaces a piece that tables may count."""
        puzzle = self.puzzle
        points = {point for piece in self._pieces for point in puzzle.kind_of[piece].points}
        return [
            sorted(puzzle.cells_of([at for at in points if move[at] not in (at, NOWHERE)]))
            for move in puzzle.moves
        ]

    @cached_property
    def charges(self) -> list[Charges]:
        """Ways to charge each move to a cell where it moves a piece (Yang et al. 2008): the one
        that the fewest moves change, or the most, such as the top of a stack; or to spread a cost
        of several units over them all."""
        changes = Counter(cell for cells in self._changed_cells for cell in cells)
        unit, moved = cost_unit(self.puzzle), [cells or [-1] for cells in self._moved_cells]
        choices = [
            [[min(cells, key=changes.__getitem__)] for cells in moved],
            [[max(cells, key=changes.__getitem__)] for cells in moved],
            [sorted(cells, key=changes.__getitem__) for cells in moved],
        ]
        ways = (
            tuple(
                tuple(islice(cycle(cells), cost // unit))
                for cells, cost in zip(choice, self.puzzle.costs, strict=True)
            )
            for choice in choices
        )
        return list(dict.fromkeys(ways))

    @cached_property
    def _distances(self) -> list[list[int]]:
        """How far apart two pieces end up, in steps between cells that one move changes together.

        The fewer such moves, the longer the step. Pieces that never share a cell count as far.
        """
        puzzle = self.puzzle
        homes = [puzzle.cells[min(points)] for points in puzzle.goals[0]]
        areas = [puzzle.cells_of(kind.points) for kind in puzzle.kind_of]
        movable = set().union(*(areas[piece] for piece in self._pieces))
        together = Counter(
            pair
            for cells in self._changed_cells
            for pair in combinations(sorted(cells & movable), 2)
        )
        strongest = max(together.values(), default=1)
        steps: dict[int, dict[int, int]] = {cell: {} for cell in puzzle.cells}
        for (a, b), count in together.items():
            steps[a][b] = steps[b][a] = 1 + 4 * (strongest - count) // strongest
        rows = []
        for home, area in zip(homes, areas, strict=True):
            reached, pending = {home: 0}, [home]
            for cell in pending:
                for other, step in steps[cell].items():
                    if reached[cell] + step < reached.get(other, _FAR):
                        reached[other] = reached[cell] + step
                        pending.append(other)
            pairs = zip(homes, areas, strict=True)
            rows.append([reached.get(h, _FAR) ** 2 + _FAR * area.isdisjoint(a) for h, a in pairs])
        return rows


def _pieces_read(lookup: Lookup) -> frozenset[int]:
    return frozenset(piece for piece, _ in lookup.sources())
