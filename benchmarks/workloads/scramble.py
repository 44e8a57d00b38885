"""A directed graph of about SIZE million states, too sparse in their 56 bits for a bitmap."""

SIZE = 170
MODULUS = SIZE * 1_000_000 + 1
START = (0, 0)


def moves(state):
    x, _ = state
    for factor in (3, 5, 7):
        y = (factor * x + 1) % MODULUS
        yield y, y * 40_503 % (1 << 28)
