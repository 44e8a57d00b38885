"""Dijkstra over a tidal bay: a place, and the hour of a 12-hour tide. About 12 million states."""

from typing import NamedTuple

SIZE, HOURS = 1000, 12
WEIGHTED = True


class Boat(NamedTuple):
    x: int
    y: int
    hour: int


START = Boat(SIZE // 2, 0, 0)


def is_goal(boat):
    return (boat.x, boat.y) == (0, SIZE - 1)


def depth(x, y, hour):
    return (x * x + 3 * y * y + x * y) % 17 + abs(hour - 6)


def moves(boat):
    later = (boat.hour + 1) % HOURS
    yield boat._replace(hour=later), 2
    for dx, dy in [(1, 0), (-1, 0), (0, 1), (0, -1)]:
        x, y = boat.x + dx, boat.y + dy
        if 0 <= x < SIZE and 0 <= y < SIZE and depth(x, y, later) > 3:
            yield Boat(x, y, later), 30 - depth(x, y, later)
