"""A* over hills with diagonal steps and a canteen: 1500x1500 places and six levels of water."""

N, FULL = 1500, 5
START = (0, 0, FULL)
WEIGHTED = True
AROUND = [(a, b) for a in (-1, 0, 1) for b in (-1, 0, 1) if a or b]


def height(r, c):
    return (r * r // 7 + c * c // 11 + r * c // 13) % 40


def is_goal(state):
    return state[0] == state[1] == N - 1


def heuristic(state):
    return 10 * max(N - 1 - state[0], N - 1 - state[1])


def moves(state):
    r, c, water = state
    for dr, dc in AROUND:
        nr, nc = r + dr, c + dc
        if 0 <= nr < N and 0 <= nc < N:
            climb = max(0, height(nr, nc) - height(r, c))
            left = FULL if height(nr, nc) == 0 else max(0, water - 1)
            yield (nr, nc, left), (14 if dr and dc else 10) + climb + (0 if water else 9)
