"""Dijkstra on the numbers below 20 million, with four priced operations."""

LIMIT = 20_000_000
START = 1
GOAL = 19_999_871
WEIGHTED = True


def moves(n):
    for m, price in ((n + 1, 4), (n - 1, 5), (2 * n, 7), (3 * n + 1, 11)):
        if 0 < m < LIMIT:
            yield m, price
