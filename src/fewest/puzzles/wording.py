"""Small pieces of messages."""

from typing import Any


def counted(count: Any, noun: str) -> str:
    """A number with its noun: "1 move", "2 moves"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def shorten(text: str, most: int = 40) -> str:
    """The text, cut to fit a message."""
    return text if len(text) <= most else text[: most - 3] + "..."
