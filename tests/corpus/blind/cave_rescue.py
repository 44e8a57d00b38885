"""Reach a lost caver, lamp in hand. A step takes 1 minute and changing kit takes 7."""

from enum import Enum, IntEnum, auto
from typing import Iterator, NamedTuple


class Ground(IntEnum):
    ROCK = 0
    WATER = 1
    SQUEEZE = 2


class Kit(Enum):
    LAMP = auto()
    ROPE = auto()
    NOTHING = auto()


USABLE = {
    Ground.ROCK: (Kit.LAMP, Kit.ROPE),
    Ground.WATER: (Kit.ROPE, Kit.NOTHING),
    Ground.SQUEEZE: (Kit.LAMP, Kit.NOTHING),
}
WIDTH, DEPTH = 40, 130


class Rescuer(NamedTuple):
    x: int
    y: int
    kit: Kit


def survey() -> dict[tuple[int, int], Ground]:
    erosion: dict[tuple[int, int], int] = {}
    for y in range(DEPTH):
        for x in range(WIDTH):
            index = erosion[x - 1, y] * erosion[x, y - 1] if x and y else x * 911 + y * 3571
            erosion[x, y] = (index + 4503) % 10007
    return {spot: Ground(level % 3) for spot, level in erosion.items()}


CAVE = survey() | {(12, 110): Ground.ROCK}
WEIGHTED = True
START = Rescuer(0, 0, Kit.LAMP)
GOAL = Rescuer(12, 110, Kit.LAMP)


def moves(state: Rescuer) -> Iterator[tuple[Rescuer, int]]:
    x, y, held = state
    for kit in USABLE[CAVE[x, y]]:
        if kit is not held:
            yield Rescuer(x, y, kit), 7
    for spot in (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1):
        if spot in CAVE and held in USABLE[CAVE[spot]]:
            yield Rescuer(*spot, held), 1
