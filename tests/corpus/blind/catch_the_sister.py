"""Hide and seek on a number line: each second step left, step right, or teleport to 2x."""
MAX = 100000
n, k = map(int, "37 71203".split())

START = n
GOAL = k


def moves(x):
    return [nx for nx in (x - 1, x + 1, x * 2) if 0 <= nx <= MAX]
