"""The rules of the workdir beside this file. Their states have every shape that a layout can."""

import enum
import math
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple


class Facing(enum.Enum):
    LEFT = -1
    RIGHT = 1


class Cell(NamedTuple):
    x: int
    y: int = 0


@dataclass(frozen=True)
class Robot:
    cell: Cell
    facing: Facing
    load: int | None

    def turned(self):
        return replace(self, facing=Facing.LEFT if self.facing is Facing.RIGHT else Facing.RIGHT)


WALLS = {Cell(2, 1), Cell(-1, 0)}
NEXT = {word: word[1:] + word[0] for word in {"abc", "bca", "cab"}}
START = (Robot(Cell(0), Facing.RIGHT, None), "abc", frozenset(), frozenset({5000}), (), 0.25, True)


@cache
def steps(facing):
    return ((facing.value, 0), (0, 1))


def moves(state):
    robot, word, lamps, marks, trail, level, is_fresh = state
    for dx, dy in steps(robot.facing):
        cell = Cell(robot.cell.x + dx, robot.cell.y + dy)
        if abs(cell.x) <= math.isqrt(9) and cell.y < 3 and cell not in WALLS:
            yield replace(robot, cell=cell), word, lamps, marks, trail, level, False
    yield robot.turned(), NEXT[word], lamps, marks, trail, 1.0 - level, is_fresh
    if robot.load is None:
        loaded = replace(robot, load=robot.cell.y)
        yield loaded, word, lamps | {robot.cell.y}, marks, trail, level, is_fresh
    elif len(trail) < 2:
        moved = frozenset({5000, 1000 * robot.load + 1})
        yield replace(robot, load=None), word, lamps, moved, (*trail, robot.load), level, is_fresh
