"""Roll a die corner to corner. Each roll costs the top face times the toll of the square."""

WEIGHTED = True

n = 24
toll = [[1 + (i * 13 + j * j * 7 + (i ^ j)) % 5 for j in range(n)] for i in range(n)]

# row, column, top, north, east (opposite faces add up to 7)
START = (0, 0, 1, 2, 3)


def moves(state):
    i, j, top, north, east = state
    out = []

    def add(a, b, *faces):
        if 0 <= a < n and 0 <= b < n:
            out.append(((a, b) + faces, faces[0] * toll[a][b]))

    add(i - 1, j, 7 - north, top, east)
    add(i + 1, j, north, 7 - top, east)
    add(i, j + 1, 7 - east, north, top)
    add(i, j - 1, east, north, 7 - top)
    return out


def is_goal(state):
    return state[:3] == (n - 1, n - 1, 6)
