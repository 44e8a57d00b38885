"""Towers of Hanoi with a spare fourth peg: carry seven discs from the first peg to the last.

A state is a tuple of pegs. Each peg lists its discs from the bottom up.
"""

from itertools import permutations

DISCS = 7
TOWER = tuple(range(DISCS, 0, -1))

START = (TOWER, (), (), ())
GOAL = ((), (), (), TOWER)


def can_move(source, target):
    """A disc may go on an empty peg or on a larger disc."""
    return bool(source) and (not target or source[-1] < target[-1])


def moves(state):
    """Yield each position that is one legal move away."""
    for i, j in permutations(range(len(state)), 2):
        if can_move(state[i], state[j]):
            pegs = [list(peg) for peg in state]
            pegs[j].append(pegs[i].pop())
            yield tuple(tuple(peg) for peg in pegs)
