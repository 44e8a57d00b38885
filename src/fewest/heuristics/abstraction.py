"""The smaller puzzle that some pieces make by themselves, in the terms of its table."""

import hashlib
import math
from array import array
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, TypeAlias

from fewest.heuristics.puzzle import NOWHERE, Goal, Puzzle
from fewest.heuristics.ranking import COST_SHIFT, ILLEGAL, Ranking, rank_of

MAX_MOVE_COST = 16
"""In a table's own unit."""

Charges: TypeAlias = tuple[tuple[int, ...], ...] | None
"""If tables are to be added: for each move, a cell for each unit of its cost."""


class Pattern(NamedTuple):
    """Some pieces. With `charged_cells`, a unit of a move's cost is paid only if one of the
    `counted` pieces leaves its point in that unit's cell. One piece at most does, so tables that
    count other pieces may be added."""

    counted: tuple[int, ...]
    shared: tuple[int, ...] = ()
    charged_cells: Charges = None


def cost_unit(puzzle: Puzzle) -> int:
    """The cost that 1 stands for in tables. Costs are rounded down to it."""
    unit, greatest = math.gcd(*puzzle.costs) or 1, max(puzzle.costs, default=1)
    return unit if greatest <= MAX_MOVE_COST * unit else -(-greatest // MAX_MOVE_COST)


class Abstraction:
    """A pattern's goals and its moves backwards."""

    def __init__(self, puzzle: Puzzle, pattern: Pattern) -> None:
        self.puzzle, self.pattern = puzzle, pattern
        # The shared pieces move most, and so take the last digits, whose entries are close by.
        self.ranking = Ranking(puzzle, (*pattern.counted, *pattern.shared))
        self.size = self.ranking.size

    @cached_property
    def shape(self) -> list[tuple[int, ...]]:
        """What `rank_of` needs to know."""
        return self.ranking.shape()

    @cached_property
    def stride(self) -> int:
        """One more than the greatest code."""
        return 1 + max(max(codes.values()) for codes in self.ranking.codes())

    @cached_property
    def back_moves(self) -> list[tuple[int, ...]]:
        """For each move, and then each slot and code: the term of the point that it came from."""
        puzzle, cells, unit = self.puzzle, self.puzzle.cells, cost_unit(self.puzzle)
        counted, _, charges = self.pattern
        slots = list(
            zip(self.ranking.pieces, self.ranking.codes(), self.ranking.terms(), strict=True)
        )
        tables = []
        for number, (move, cost) in enumerate(zip(puzzle.moves, puzzle.costs, strict=True)):
            table = [ILLEGAL] * (len(slots) * self.stride)
            shares = charges[number] if charges else ()
            for slot, (piece, codes, terms) in enumerate(slots):
                first, is_counted = slot * self.stride, piece in counted
                flat = cost // unit if charges is None and slot == 0 else 0
                for point, term in terms.items():
                    if (target := move[point]) != NOWHERE:
                        share = shares.count(cells[point]) if is_counted and target != point else 0
                        table[first + codes[target]] = term + (flat + share << COST_SHIFT)
            tables.append(tuple(table))
        return list(dict.fromkeys(tables))

    @cached_property
    def cost_range(self) -> tuple[int, int]:
        """The least and the greatest cost of a move."""
        costs = [cost // cost_unit(self.puzzle) for cost in self.puzzle.costs] or [1]
        return min(costs) if self.pattern.charged_cells is None else 0, max(costs)

    @cached_property
    def goal_ranks(self) -> list[int]:
        """The entries that are 0."""
        shape, terms = self.shape, self.ranking.terms()
        return sorted(
            {
                rank_of(shape, [each[point] for each, point in zip(terms, points, strict=True)])
                for points in self.goal_points()
            }
        )

    @cached_property
    def key(self) -> str:
        """A digest of all that the table's contents hang on."""
        digest = hashlib.sha256(repr((self.shape, self.cost_range, self.goal_ranks)).encode())
        for table in self.back_moves:
            digest.update(array("Q", table))
        return digest.hexdigest()[:40]

    def goal_points(self) -> list[tuple[int, ...]]:
        """The point of each slot, in each placement that a goal allows."""
        return [points for goal in self.puzzle.goals for points in self._placements(goal, (), 0)]

    def _placements(
        self, goal: Goal, points: tuple[int, ...], digit: int
    ) -> Iterator[tuple[int, ...]]:
        if digit == len(self.ranking.digits):
            yield points
            return
        allowed = sorted(goal[self.ranking.pieces[len(points)]])
        for more in combinations(allowed, self.ranking.digits[digit].count):
            if len(self.puzzle.cells_of(points + more)) == len(points + more):
                yield from self._placements(goal, points + more, digit + 1)

    def max_goals(self) -> int:
        """At least as many as there are `goal_ranks`, without listing them."""
        counts = [digit.count for digit in self.ranking.digits]
        firsts = [self.ranking.pieces[sum(counts[:number])] for number in range(len(counts))]
        return sum(
            math.prod(
                math.comb(len(goal[piece]), n) for piece, n in zip(firsts, counts, strict=True)
            )
            for goal in self.puzzle.goals
        )
