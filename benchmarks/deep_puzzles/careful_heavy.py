"""The rules of careful_fifteen, in which a tile costs 1, 2 or 3 to move."""

import careful_fifteen

GOAL = careful_fifteen.GOAL
WEIGHTED = True


def moves(board):
    blank = board.index(0)
    return [(after, 1 + after[blank] % 3) for after in careful_fifteen.moves(board)]
