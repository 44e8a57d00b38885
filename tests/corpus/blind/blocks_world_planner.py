"""Blocks world as STRIPS planning: restack six blocks with a one-handed robot arm."""

from itertools import permutations
from typing import FrozenSet, NamedTuple

BLOCKS = "ABCDEF"


class Action(NamedTuple):
    needs: FrozenSet[str]
    adds: FrozenSet[str]

    def apply(self, world):
        return (world - self.needs) | self.adds


def facts(text):
    return frozenset(text.split())


def ground_actions():
    for x in BLOCKS:
        lying, held = facts(f"table({x}) clear({x}) empty"), facts(f"holding({x})")
        yield Action(lying, held)
        yield Action(held, lying)
    for x, y in permutations(BLOCKS, 2):
        stacked = facts(f"on({x},{y}) clear({x}) empty")
        lifted = facts(f"holding({x}) clear({y})")
        yield Action(stacked, lifted)
        yield Action(lifted, stacked)


ACTIONS = list(ground_actions())
WANTED = facts("on(A,B) on(B,C) on(C,D) on(E,F)")

START = facts("table(A) on(D,A) on(F,D) clear(F) table(E) on(B,E) on(C,B) clear(C) empty")


def moves(world):
    return [action.apply(world) for action in ACTIONS if action.needs <= world]


def is_goal(world):
    return WANTED.issubset(world)
