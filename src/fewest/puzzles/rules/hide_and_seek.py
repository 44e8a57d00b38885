"""Reach a position by stepping left, stepping right or doubling.

A state is a number from 0 to LIMIT.
"""

from collections.abc import Iterator

from fewest import Move

LIMIT = 100_000
START = 5
GOAL = 17


def moves(x: int) -> Iterator[Move]:
    for name, y in (("-1", x - 1), ("+1", x + 1), ("*2", 2 * x)):
        if 0 <= y <= LIMIT:
            yield Move(y, name)


def parse(text: str) -> int:
    if not text.strip().isdecimal() or int(text) > LIMIT:
        raise ValueError(f"a position is a whole number from 0 to {LIMIT}")
    return int(text)
