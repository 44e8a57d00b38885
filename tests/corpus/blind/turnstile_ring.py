"""Eight beads on a loop: spin the loop either way, or flip the four beads in the turntable."""
from collections import deque

START = (5, 2, 8, 1, 7, 3, 6, 4)
GOAL = tuple(range(1, 9))


def spin(beads, steps):
    ring = deque(beads)
    ring.rotate(steps)
    return tuple(ring)


def turntable(beads):
    a, b, c, d, *rest = beads
    return (d, c, b, a, *rest)


def moves(beads):
    return spin(beads, 1), spin(beads, -1), turntable(beads)
