"""Steer a snake round a rocky garden to eat all the apples. It grows by one with each."""

import operator
from enum import Enum


class Heading(Enum):
    NORTH = (0, -1)
    EAST = (1, 0)
    SOUTH = (0, 1)
    WEST = (-1, 0)

    def step(self, cell):
        return tuple(map(operator.add, cell, self.value))


ROCKS = {(2, 1), (4, 3), (1, 4)}
GARDEN = {(x, y) for x in range(6) for y in range(6)} - ROCKS

START = (((2, 0), (1, 0), (0, 0)), ((0, 5), (3, 2), (5, 0), (5, 5)))


def moves(state):
    body, apples = state
    for heading in Heading:
        head = heading.step(body[0])
        rest = body if head in apples else body[:-1]
        if head in GARDEN and head not in rest:
            yield (head,) + rest, tuple(a for a in apples if a != head)


def is_goal(state):
    _, apples = state
    return not apples
