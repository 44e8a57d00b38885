"""Start a search again after a widening, where the path that it finds depends on the layout.

A repeated call takes the wider layout from the cache, and must find the same path.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fewest.search.native.expander import Expander


class Reordered(BaseException):
    """Ends a search whose ties would go another way if it began with its present layout."""


class Restarts:
    """Those of one call."""

    _are_futile = False

    def __init__(self) -> None:
        self._shapes: list[object] = []

    def after_widening(self, expander: "Expander") -> None:
        """Raise `Reordered`, unless every call would begin with the narrow layout again."""
        from fewest.states.rules import MAX_WIDENINGS

        shapes = expander.layout.shape, expander.rules.key_layout.shape
        self._are_futile |= shapes in self._shapes or len(self._shapes) >= MAX_WIDENINGS
        if expander.rules.are_kept and not self._are_futile:
            self._shapes.append(shapes)
            raise Reordered
