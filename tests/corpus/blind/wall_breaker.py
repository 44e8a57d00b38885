"""Go from top left to bottom right of a map, breaking at most K walls on the way."""
import random

random.seed(412)
N, M, K = 45, 50, 14
board = [[1 if random.random() < 0.42 else 0 for _ in range(M)] for _ in range(N)]
board[0][0] = board[N-1][M-1] = 0

dx = [0, 0, 1, -1]
dy = [1, -1, 0, 0]

START = (0, 0, 0)

def moves(cur):
    x, y, broken = cur
    ret = []
    for i in range(4):
        nx = x + dx[i]
        ny = y + dy[i]
        if 0 <= nx < N and 0 <= ny < M:
            if board[nx][ny] == 0:
                ret.append((nx, ny, broken))
            elif broken < K:
                ret.append((nx, ny, broken + 1))
    return ret

def is_goal(cur):
    return cur[0] == N-1 and cur[1] == M-1
