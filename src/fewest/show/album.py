"""The pictures of states that go into a page."""

from collections.abc import Callable
from typing import Any, TypeAlias

from fewest.show.text import lines_of, visible

Picture: TypeAlias = str | list[int]
"""One line of text, or the numbers of several in `Album.lines`."""

_LONGEST_LABEL = 80


class Album:
    """Pictures states. A move changes few rows of a board, so each distinct row is kept once."""

    def __init__(self, render: Callable[[Any], object] | None) -> None:
        self._render = render
        self.lines: dict[str, int] = {}
        self.size = 0
        """About how many bytes the pictures made so far add to the page."""

    def picture(self, state: Any) -> Picture:
        """The state as the page stores it."""
        lines = lines_of(state, self._render)
        if len(lines) == 1:
            self.size += len(lines[0].encode())
            return lines[0]
        numbers = [self._number(line) for line in lines]
        self.size += len(str(numbers))
        return numbers

    def label(self, name: Any) -> str:
        """A move's name as the page stores it."""
        text = "" if name is None else str(name)
        text = visible(text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…")
        self.size += len(text.encode())
        return text

    def _number(self, line: str) -> int:
        if line not in self.lines:
            self.lines[line] = len(self.lines)
            self.size += len(line.encode())
        return self.lines[line]
