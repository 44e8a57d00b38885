"""Dijkstra on a 2000x2000 map that is its own mirror image, with five passes: 12 million keys."""

N, PASSES = 2000, 5
START = (N // 2, N // 2, 0)
GOAL = (0, 0, PASSES)
WEIGHTED = True


def key(state):
    x, y, used = state
    return min(x, y), max(x, y), used


def moves(state):
    x, y, used = state
    for a, b in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
        if 0 <= a < N and 0 <= b < N:
            yield (a, b, used), (a * b * 31 + a + b) % 9 + 1
            if used < PASSES:
                yield (a, b, used + 1), 0
