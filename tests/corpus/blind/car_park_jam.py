"""Sliding car park: shunt vehicles along their lanes until the red car X reaches the exit."""

LAYOUT = (
    "AA.B.C"
    "D..B.C"
    "DXXE.."
    ".FFE.G"
    "H.I..G"
    "H.IJJ."
)
SIZE = 6

START = LAYOUT


def slide(board, cells, delta):
    squares = list(board)
    for i in cells:
        squares[i] = "."
    for i in cells:
        squares[i + delta] = board[cells[0]]
    return "".join(squares)


def moves(board):
    for car in sorted(set(board) - {"."}):
        cells = [i for i, ch in enumerate(board) if ch == car]
        stride = cells[1] - cells[0]
        for end, delta in ((cells[0], -stride), (cells[-1], stride)):
            ahead = end + delta
            if not 0 <= ahead < SIZE * SIZE:
                continue
            if stride == 1 and ahead // SIZE != end // SIZE:
                continue
            if board[ahead] == ".":
                yield slide(board, cells, delta)


def is_goal(board):
    return board[16:18] == "XX"
