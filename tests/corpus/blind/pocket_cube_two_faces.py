"""Solve a 2x2x2 cube turning only the R and U faces (half-turn metric, cubie model)."""

from functools import reduce
from itertools import accumulate, repeat

SOLVED = (0, 1, 2, 3, 4, 5), (0,) * 6
U = (3, 0, 1, 2, 4, 5), (0, 0, 0, 0, 0, 0)
R = (4, 1, 2, 0, 5, 3), (2, 0, 0, 1, 1, 2)


def compose(a, b):
    (ap, ao), (bp, bo) = a, b
    return tuple(ap[i] for i in bp), tuple((ao[i] + o) % 3 for i, o in zip(bp, bo))


TURNS = {
    name + suffix: turn
    for name, face in (("U", U), ("R", R))
    for suffix, turn in zip(("", "2", "'"), accumulate(repeat(face, 3), compose))
}
SCRAMBLE = "R U2 R' U R2 U' R U R' U2 R2 U R' U'"

START = reduce(compose, map(TURNS.get, SCRAMBLE.split()), SOLVED)
GOAL = SOLVED


def moves(cube):
    return [compose(cube, turn) for turn in TURNS.values()]
