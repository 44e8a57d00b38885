"""My lights game! Pressing a light switches it and the ones next to it. Turn them all off."""

ROWS = 2
COLS = 8

START = ((1, 0, 0, 1, 1, 0, 1, 0),
         (0, 1, 0, 0, 1, 1, 0, 1))


def switch(board, row, col):
    # dont go off the edge
    if row >= 0 and row < ROWS and col >= 0 and col < COLS:
        if board[row][col] == 1:
            board[row][col] = 0
        else:
            board[row][col] = 1


def moves(state):
    board = []
    for row in state:
        board.append(list(row))
    answer = []
    for row in range(ROWS):
        for col in range(COLS):
            new_board = [board[0][:], board[1][:]]
            switch(new_board, row, col)
            switch(new_board, row - 1, col)
            switch(new_board, row + 1, col)
            switch(new_board, row, col - 1)
            switch(new_board, row, col + 1)
            answer.append((tuple(new_board[0]), tuple(new_board[1])))
    return answer


def is_goal(state):
    for row in state:
        for light in row:
            if light == 1:
                return False
    return True
