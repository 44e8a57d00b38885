"""Rules as pieces that move between points, which is how the rest of this package sees them.

A piece is at a *point*: a cell, and a way to lie in it. No two pieces share a cell. A move sends
each point to a point, whatever the other pieces do, and it is legal unless it sends some piece
`NOWHERE`. So any choice of pieces is a smaller puzzle that the whole one can only be harder than.

A state is a byte for each piece and a move is a table of bytes, as in `state.translate(move)`.
"""

from collections.abc import Sequence
from functools import cached_property
from math import comb, prod
from typing import NamedTuple, TypeAlias

NOWHERE = 255
IDENTITY = bytes(range(256))

Goal: TypeAlias = tuple[frozenset[int], ...]
"""The points at which each piece may be."""


class Kind(NamedTuple):
    """Pieces that cannot be told apart, and the points that they can be at.

    Kinds that move alike, such as the tiles of a board, share their points.
    """

    pieces: range
    points: range


class Puzzle:
    """Where two moves are both legal, `moves` has them in the order that the rules do."""

    def __init__(
        self,
        kinds: Sequence[Kind],
        cells: Sequence[int],
        moves: Sequence[bytes],
        costs: Sequence[int],
        goals: Sequence[Goal],
    ) -> None:
        self.kinds, self.cells, self.moves, self.costs, self.goals = (
            kinds,
            cells,
            moves,
            costs,
            goals,
        )
        self.kind_of = [kind for kind in kinds for _ in kind.pieces]
        self.has_copies = len(self.kind_of) > len(kinds)
        self._legal_points: dict[tuple[range, bytes], list[int]] = {}

    def is_goal(self, state: bytes) -> bool:
        """Whether every piece is where one of the goals allows."""
        return any(all(map(frozenset.__contains__, goal, state)) for goal in self.goals)

    def exactly(self, state: bytes) -> Goal:
        """The goal that only this state meets."""
        return tuple(frozenset(state[piece] for piece in kind.pieces) for kind in self.kind_of)

    def cells_of(self, points: Sequence[int]) -> set[int]:
        """The cells that some points lie in."""
        return {self.cells[point] for point in points}

    def legal_points(self, kind: Kind, move: bytes) -> Sequence[int]:
        """Where a piece may be when a move is made."""
        if (points := self._legal_points.get(key := (kind.points, move))) is None:
            points = self._legal_points[key] = [at for at in kind.points if move[at] != NOWHERE]
        return points

    def is_pinned(self, kind: Kind) -> bool:
        """Whether every move says just where the pieces of a kind are."""
        return all(len(self.legal_points(kind, move)) == len(kind.pieces) for move in self.moves)

    def occupied_cells(self, kind: Kind, move: bytes) -> set[int]:
        """The cells that a kind is sure to fill when a move is made."""
        cells = self.cells_of(self.legal_points(kind, move))
        return cells if len(cells) <= len(kind.pieces) else set()

    @cached_property
    def guards(self) -> list[Kind]:
        """The kinds that decide which moves are legal, such as a blank, the strictest first.

        Any other piece is barred only from cells that these then fill.
        """

        def leniency(kind: Kind) -> tuple[float, int]:
            legal = sum(len(self.legal_points(kind, move)) for move in self.moves)
            return legal / len(kind.pieces), -len(self.cells_of(kind.points))

        guards, filled = [], [set[int]() for _ in self.moves]
        for kind in sorted(self.kinds, key=leniency):
            pairs = list(zip(self.moves, filled, strict=True))
            if any(
                move[point] == NOWHERE and self.cells[point] not in cells
                for move, cells in pairs
                for point in kind.points
            ):
                guards.append(kind)
                for move, cells in pairs:
                    cells |= self.occupied_cells(kind, move)
        return guards

    @cached_property
    def inverses(self) -> list[int | None]:
        """For each move, one that undoes it at the same cost wherever it is legal."""
        moves = list(zip(self.moves, self.costs, strict=True))
        numbers = {move: number for number, move in enumerate(moves)}
        return [numbers.get((inverse(move), cost)) for move, cost in moves]

    @cached_property
    def size(self) -> int:
        """At least as many as there are states."""
        taken: dict[frozenset[int], int] = {}
        ways = []
        for pieces, points in self.kinds:
            cells = frozenset(self.cells_of(points))
            free = len(cells) - taken.get(cells, 0)
            taken[cells] = taken.get(cells, 0) + len(pieces)
            ways.append(comb(free, len(pieces)) * (-(-len(points) // len(cells))) ** len(pieces))
        return prod(ways)


def inverse(move: bytes) -> bytes:
    """The table that takes each point back to where a move brought it from."""
    sources = bytearray([NOWHERE]) * 256
    for point, target in enumerate(move):
        sources[target] = point
    sources[NOWHERE] = NOWHERE
    return bytes(sources)
