"""Dijkstra for a sled with a speed of -4 to 4 along each axis: 13 million states."""

N, TOP = 400, 4
START = (0, 0, 0, 0)
GOAL = (N - 1, N - 1, 0, 0)
WEIGHTED = True


def moves(state):
    x, y, vx, vy = state
    for ax in (-1, 0, 1):
        for ay in (-1, 0, 1):
            wx, wy = vx + ax, vy + ay
            nx, ny = x + wx, y + wy
            if abs(wx) <= TOP and abs(wy) <= TOP and 0 <= nx < N and 0 <= ny < N:
                yield (nx, ny, wx, wy), 5 + 3 * (abs(ax) + abs(ay)) + (nx * ny + nx) % 11
