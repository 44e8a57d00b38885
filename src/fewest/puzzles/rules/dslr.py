"""Turn one four-digit register into another with D, S, L and R.

D doubles it and S subtracts one, both modulo 10000. L and R rotate its digits left and right.
"""

from fewest import Move

START = 1234
GOAL = 3412


def moves(n: int) -> list[Move]:
    return [
        Move(2 * n % 10_000, "D"),
        Move((n - 1) % 10_000, "S"),
        Move(n % 1000 * 10 + n // 1000, "L"),
        Move(n % 10 * 1000 + n // 10, "R"),
    ]


def parse(text: str) -> int:
    if not text.strip().isdecimal() or int(text) > 9999:
        raise ValueError("a register holds a whole number from 0 to 9999")
    return int(text)


def render(n: int) -> str:
    return f"{n:04}"
