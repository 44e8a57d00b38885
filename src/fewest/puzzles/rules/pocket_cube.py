"""Solve the 2x2x2 cube in the fewest turns of U, R and F.

Give a scramble, such as "R U2 F' D", or the 24 stickers: four for each face in the order URFDLB,
each named for the face that it belongs on. Set METRIC to QTM to count a half turn as two moves.
"""

import re

from fewest import Move

METRIC = "HTM"
SOLVED = "UUUURRRRFFFFDDDDLLLLBBBB"
OPPOSITE = dict(zip("URFDLB", "DLBURF", strict=True))

# A clockwise quarter turn takes each of these stickers to the next one in its cycle.
CYCLES = {
    "U": ((0, 1, 3, 2), (8, 16, 20, 4), (9, 17, 21, 5)),
    "R": ((4, 5, 7, 6), (9, 1, 22, 13), (11, 3, 20, 15)),
    "F": ((8, 9, 11, 10), (2, 4, 13, 19), (3, 6, 12, 17)),
    "D": ((12, 13, 15, 14), (10, 6, 22, 18), (11, 7, 23, 19)),
    "L": ((16, 17, 19, 18), (0, 8, 12, 23), (2, 10, 14, 21)),
    "B": ((20, 21, 23, 22), (1, 16, 14, 7), (0, 18, 15, 5)),
}


def sources(face: str, quarters: int) -> tuple[int, ...]:
    """Where each sticker comes from in this turn."""
    moved = {cycle[i]: cycle[i - quarters] for cycle in CYCLES[face] for i in range(4)}
    return tuple(moved.get(sticker, sticker) for sticker in range(24))


TURNS = {f + mark: sources(f, n) for f in CYCLES for mark, n in (("", 1), ("2", 2), ("'", 3))}

if METRIC.upper() not in ("HTM", "QTM"):
    raise ValueError("METRIC must be HTM or QTM")
MARKS = ("", "'", "2") if METRIC.upper() == "HTM" else ("", "'")
ALLOWED = tuple((face + mark, TURNS[face + mark]) for face in "URF" for mark in MARKS)


def turned(cube: str, turn: tuple[int, ...]) -> str:
    return "".join([cube[source] for source in turn])


def moves(cube: str) -> list[Move]:
    return [Move(turned(cube, turn), name) for name, turn in ALLOWED]


def parse(text: str) -> str:
    text = text.upper().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    if re.fullmatch(r"\s*([A-Z]{4}\s*){6}", text):
        cube = "".join(text.split())
        if sorted(cube) != sorted(SOLVED):
            raise ValueError("a cube has four stickers each of U, R, F, D, L and B")
    else:
        cube = SOLVED
        for name in re.findall(r"\S[\d']?", text.replace("2'", "2")):
            if name not in TURNS:
                raise ValueError(f"{name} is not a turn such as R, U2 or F'")
            cube = turned(cube, TURNS[name])
    # U, R and F never move the down-left-back corner, so rename the colours to make it solved.
    corner = cube[14] + cube[18] + cube[23]
    colours = corner + "".join(OPPOSITE[colour] for colour in corner)
    if len(set(colours)) < 6:
        raise ValueError(f"no corner has the stickers {corner}")
    return cube.translate(str.maketrans(colours, "DLBURF"))


def render(cube: str) -> str:
    faces = [(cube[i : i + 2], cube[i + 2 : i + 4]) for i in range(0, 24, 4)]
    up, right, front, down, left, back = faces
    belt = [" ".join(row) for row in zip(left, front, right, back, strict=True)]
    return "\n".join([*(f"   {row}" for row in up), *belt, *(f"   {row}" for row in down)])


START = parse("R U2 F' R2 U F2 R' U'")
GOAL = SOLVED
REVERSIBLE = True
