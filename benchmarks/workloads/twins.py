"""Two knights that look alike, on a 70x70 board, never share a row: 12 million keys."""

N = 70
LEAPS = [(1, 2), (2, 1), (-1, 2), (-2, 1), (1, -2), (2, -1), (-1, -2), (-2, -1)]
START = ((0, 0), (N - 1, N - 1))


def key(state):
    return min(state), max(state)


def moves(state):
    one, other = state
    for dr, dc in LEAPS:
        for (r, c), rest in ((one, other), (other, one)):
            if 0 <= r + dr < N and 0 <= c + dc < N and r + dr != rest[0]:
                yield (r + dr, c + dc), rest
