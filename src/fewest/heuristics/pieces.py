"""Find the pieces in lifted rules, and translate between their states and the user's.

Positions that always travel together, as the three stickers of a cube's corner do, form a cell.
A cell with its values is a *placement*, and the placements that moves connect are those of a kind.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, TypeAlias

from fewest.heuristics.errors import NotDerivable
from fewest.heuristics.lifting.branching import Box
from fewest.heuristics.lifting.operators import Operator
from fewest.heuristics.lifting.rules import LiftedRules
from fewest.heuristics.lifting.skeleton import Mismatch
from fewest.heuristics.puzzle import NOWHERE, Goal, Kind, Puzzle
from fewest.model.moves import State

_MAX_CELL = 6
_MAX_PLACEMENTS = 8192

Placement: TypeAlias = tuple[int, tuple[Any, ...]]
_Images: TypeAlias = dict[Placement, list[Placement | None]]
"""Where each operator takes each placement."""


class Pieces:
    """The puzzle that lifted rules are, for the states made of the same pieces as their first."""

    def __init__(self, lifted: LiftedRules, goal_states: Sequence[State]) -> None:
        self.lifted = lifted
        self.cells = _cells([each.targets for each in lifted.operators], len(lifted.first))
        """The positions in each cell."""
        self.placements: list[dict[int, Placement]] = []
        """For each kind, the placement that each of its points stands for."""
        self.fixed: list[Placement] = []
        """What no move changes, which is no piece."""
        first = self._placements_in(lifted.first)
        images = _images(first, lifted.operators, self.cells)
        kinds, point_cells, moves = self._number_points(first, images)
        self.points = {
            placement: (number, point)
            for number, placements in enumerate(self.placements)
            for point, placement in placements.items()
        }
        """The kind and the point of each placement."""
        legal = [n for n in range(len(moves)) if all(images[each][n] for each in self.fixed)]
        self._kinds = kinds
        boxes = lifted.goal_boxes + [
            tuple(frozenset([value]) for value in vector)
            for vector in map(self._vector, goal_states)
        ]
        self.puzzle = Puzzle(
            kinds,
            point_cells,
            [bytes(moves[number]) for number in legal],
            [lifted.operators[number].cost for number in legal],
            [goal for goal in map(self._goal, boxes) if goal is not None],
        )
        self.first = self._state_of(lifted.first) or b""

    def locate(self, state: State) -> bytes | None:
        """The points of a state's pieces, or None if nothing was proved about this state."""
        try:
            vector = self.lifted.skeleton.flatten(state)
        except Mismatch:
            return None
        return self._state_of(vector) if self.lifted.domain.holds(vector) else None

    def equal_state(self, goal: State) -> State | None:
        """The state of these pieces that equals a goal, which may hold 0 where it holds False."""
        points = self._state_of(self._vector(goal))
        state = None if points is None else self.user_state(points)
        return None if state is None or self.locate(state) is None else state

    def user_state(self, state: bytes) -> State:
        """The state whose pieces are at these points."""
        vector = list(self.lifted.first)
        for contents, point in zip(self._contents, state, strict=True):
            for position, value in contents[point]:
                vector[position] = value
        return self.lifted.skeleton.build(iter(vector))

    @cached_property
    def _contents(self) -> list[dict[int, list[tuple[int, Any]]]]:
        """The `contents` for each piece and point."""
        tables = []
        for kind, placements in zip(self._kinds, self.placements, strict=True):
            table = {point: list(self.contents(each)) for point, each in placements.items()}
            tables += [table] * len(kind.pieces)
        return tables

    def contents(self, placement: Placement) -> Iterator[tuple[int, Any]]:
        """Each position of a placement, with its value."""
        return zip(self.cells[placement[0]], placement[1], strict=True)

    def _vector(self, goal: State) -> list[Any]:
        try:
            return self.lifted.skeleton.flatten(goal)
        except Mismatch:
            raise NotDerivable("the goal differs from the start in length or in type") from None

    def _placements_in(self, vector: Sequence[Any]) -> list[Placement]:
        return [(n, tuple(vector[at] for at in cell)) for n, cell in enumerate(self.cells)]

    def _state_of(self, vector: Sequence[Any]) -> bytes | None:
        placements = self._placements_in(vector)
        found = sorted(self.points[each] for each in placements if each in self.points)
        wanted = [number for number, kind in enumerate(self._kinds) for _ in kind.pieces]
        if [number for number, _ in found] != wanted or not set(self.fixed) <= set(placements):
            return None
        return bytes(point for _, point in found)

    def _goal(self, box: Box) -> Goal | None:
        """None if no state made of these pieces is in the box."""

        def is_allowed(placement: Placement) -> bool:
            return all(value in box[at] for at, value in self.contents(placement))

        goal: list[frozenset[int]] = []
        for kind, placements in zip(self._kinds, self.placements, strict=True):
            points = frozenset(point for point, each in placements.items() if is_allowed(each))
            if len(points) < len(kind.pieces):
                return None
            goal += [points] * len(kind.pieces)
        return tuple(goal) if all(map(is_allowed, self.fixed)) else None

    def _number_points(
        self, first: list[Placement], images: _Images
    ) -> tuple[list[Kind], list[int], list[bytearray]]:
        """The kinds, the cell of each point, and each operator as a table of points."""
        kinds: list[Kind] = []
        cells: list[int] = []
        moves = [bytearray([NOWHERE]) * 256 for _ in self.lifted.operators]
        for members in _connected(images):
            if len(members) == 1:
                self.fixed += members
                continue
            known = dict.fromkeys(kind.points for kind in kinds if len(kind.points) == len(members))
            matches = (_match(members, images, points, cells, moves) for points in known)
            if (placements := next(filter(None, matches), None)) is None:
                placements = dict(enumerate(sorted(members, key=lambda each: each[0]), len(cells)))
                cells += [cell for cell, _ in placements.values()]
                if len(cells) > NOWHERE:
                    raise NotDerivable(f"the pieces can lie in more than {NOWHERE} different ways")
                numbers = {placement: point for point, placement in placements.items()}
                for point, placement in placements.items():
                    for move, image in zip(moves, images[placement], strict=True):
                        move[point] = NOWHERE if image is None else numbers[image]
            done = kinds[-1].pieces.stop if kinds else 0
            pieces = range(done, done + len(set(first) & set(members)))
            kinds.append(Kind(pieces, range(min(placements), max(placements) + 1)))
            self.placements.append(placements)
        if not kinds:
            raise NotDerivable("no move changes the state")
        return kinds, cells, moves


def _cells(permutations: list[tuple[int, ...]], size: int) -> list[tuple[int, ...]]:
    """Positions grouped so that where one goes tells where the others go, and the reverse."""
    generators = list(dict.fromkeys(permutations))

    def travel_together(one: int, other: int) -> bool:
        partners, pairs = {one: other}, [(one, other)]
        for a, b in pairs:
            for targets in generators:
                if targets[a] not in partners:
                    pairs.append((targets[a], targets[b]))
                if partners.setdefault(targets[a], targets[b]) != targets[b]:
                    return False
        return 1 < len(partners) == len(set(partners.values()))

    cells: dict[tuple[int, ...], None] = {}
    for position in range(size):
        if not any(position in cell for cell in cells):
            cell = tuple(
                at for at in range(size) if at == position or travel_together(position, at)
            )
            orbit = [cell]
            if len(cell) > _MAX_CELL:
                orbit = [(at,) for at in cell]
            cells |= dict.fromkeys(orbit)
            for cell in orbit:
                for targets in generators:
                    if (image := tuple(sorted(targets[at] for at in cell))) not in cells:
                        cells[image] = None
                        orbit.append(image)
    return sorted(cells)


def _images(
    first: list[Placement], operators: Sequence[Operator], cells: list[tuple[int, ...]]
) -> _Images:
    """Follow the first placements through the operators until no new one turns up."""
    cell_of = {position: number for number, cell in enumerate(cells) for position in cell}

    def image(placement: Placement, operator: Operator) -> Placement | None:
        guard, targets, changes, _ = operator
        moved = []
        for at, value in zip(cells[placement[0]], placement[1], strict=True):
            if value not in guard[at]:
                return None
            moved.append((targets[at], changes[at][value] if at in changes else value))
        return cell_of[moved[0][0]], tuple(value for _, value in sorted(moved))

    def images_of(placement: Placement) -> list[Placement | None]:
        if len(placement[1]) > 1:
            return [image(placement, operator) for operator in operators]
        (at,), (value,) = cells[placement[0]], placement[1]
        return [
            (cell_of[targets[at]], (changes[at][value],) if at in changes else placement[1])
            if value in guard[at]
            else None
            for guard, targets, changes, _ in operators
        ]

    images: _Images = {}
    pending = list(first)
    for placement in pending:
        if placement not in images:
            images[placement] = images_of(placement)
            pending += filter(None, dict.fromkeys(images[placement]))
            if len(images) > _MAX_PLACEMENTS:
                raise NotDerivable(f"the pieces can lie in more than {NOWHERE} different ways")
    return images


def _connected(images: _Images) -> list[list[Placement]]:
    """The placements in sets that moves connect, in either direction."""
    neighbours = {
        placement: list(filter(None, dict.fromkeys(each))) for placement, each in images.items()
    }
    for placement, reached in list(neighbours.items()):
        for other in reached[:]:
            neighbours[other].append(placement)
    components = []
    for placement in images:
        if placement in neighbours:
            members = {placement: None}
            pending = [placement]
            for member in pending:
                new = [other for other in neighbours.pop(member) if other not in members]
                members |= dict.fromkeys(new)
                pending += dict.fromkeys(new)
            components.append(pending)
    return components


def _match(
    members: list[Placement],
    images: _Images,
    points: range,
    cells: list[int],
    moves: list[bytearray],
) -> dict[int, Placement] | None:
    """A way to name a kind's placements by points that already move just as they do."""

    def extend(first: int) -> dict[int, Placement] | None:
        placements, pending = {first: members[0]}, [first]
        for point in pending:
            for move, image in zip(moves, images[placements[point]], strict=True):
                target = move[point]
                if (target == NOWHERE) != (image is None):
                    return None
                if image is not None and target not in placements:
                    placements[target] = image
                    pending.append(target)
                if image is not None and (placements[target], cells[target]) != (image, image[0]):
                    return None
        return placements if len(set(placements.values())) == len(members) else None

    tries = (extend(point) for point in points if cells[point] == members[0][0])
    return next(filter(None, tries), None)
