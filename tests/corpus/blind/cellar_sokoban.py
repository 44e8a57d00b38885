"""Sokoban: push the three barrels ($) on to the marks (.) in as few steps as possible."""
from collections import namedtuple

LEVEL = [
    "########",
    "#  .#  #",
    "# $    #",
    "#  #$ .#",
    "#@ $   #",
    "##  . ##",
    "########",
]

State = namedtuple("State", "player barrels")


def find(symbol):
    return [(r, c) for r, row in enumerate(LEVEL) for c, ch in enumerate(row) if ch == symbol]


WALLS = set(find("#"))
MARKS = frozenset(find("."))
START = State(find("@")[0], frozenset(find("$")))


def moves(state):
    r, c = state.player
    for dr, dc in [(-1, 0), (1, 0), (0, -1), (0, 1)]:
        step = (r + dr, c + dc)
        if step in WALLS:
            continue
        if step not in state.barrels:
            yield state._replace(player=step)
            continue
        beyond = (r + 2 * dr, c + 2 * dc)
        if beyond not in WALLS and beyond not in state.barrels:
            yield State(step, state.barrels - {step} | {beyond})


def is_goal(state):
    return state.barrels == MARKS
