"""Graph-paper racing: change velocity by at most 1 per axis, and stop dead on the finish."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Vec:
    x: int
    y: int

    def __add__(self, other: Vec) -> Vec:
        return Vec(self.x + other.x, self.y + other.y)

    def __abs__(self) -> float:
        return math.hypot(self.x, self.y)


@dataclass(frozen=True, slots=True)
class Car:
    position: Vec
    velocity: Vec = Vec(0, 0)


NUDGES = [Vec(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
SPEED_LIMIT = 4

START = Car(Vec(-14, 0))
GOAL = Car(Vec(14, 0))


def on_track(point: Vec) -> bool:
    """The track is the upper half of a ring. Only landing points count."""
    return point.y >= 0 and 11 <= abs(point) <= 17


def moves(car: Car) -> list[Car]:
    return [
        Car(position, velocity)
        for nudge in NUDGES
        if abs(velocity := car.velocity + nudge) <= SPEED_LIMIT
        and on_track(position := car.position + velocity)
    ]
