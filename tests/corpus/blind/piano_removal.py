"""Sliding blocks in a 4x5 room: shift the furniture so the 2x2 piano gets to the door."""

from itertools import product

ROOM = frozenset(product(range(5), range(4)))
SHAPES = {"piano": (2, 2), "sofa": (1, 2), "wardrobe": (2, 1), "stool": (1, 1)}

START = frozenset({
    ("piano", 0, 1),
    ("wardrobe", 0, 0), ("wardrobe", 0, 3), ("wardrobe", 3, 0), ("wardrobe", 3, 3),
    ("sofa", 2, 1),
    ("stool", 2, 0), ("stool", 2, 3), ("stool", 3, 1), ("stool", 3, 2),
})

FOOTPRINT = {
    (kind, r, c): frozenset(product(range(r, r + h), range(c, c + w)))
    for kind, (h, w) in SHAPES.items()
    for r, c in product(range(-1, 6), range(-1, 5))
}


def moves(pieces):
    empty = ROOM.difference(*(FOOTPRINT[p] for p in pieces))
    for piece in pieces:
        kind, r, c = piece
        free = empty | FOOTPRINT[piece]
        for moved in (kind, r - 1, c), (kind, r + 1, c), (kind, r, c - 1), (kind, r, c + 1):
            if FOOTPRINT[moved] <= free:
                yield pieces ^ {piece, moved}


def is_goal(pieces):
    return ("piano", 3, 1) in pieces
