"""What the checks of a `key` compare states with, where the search's own store has no states."""

from fewest.search.native.expander import Expander
from fewest.search.python.best_first import StateList

KEY_SAMPLES = 512


class KeySample(StateList):
    """A few states that were reached, which can be found by their keys."""

    def __init__(self, expander: Expander, packed: list[int]) -> None:
        super().__init__()
        self._packed = packed
        self.extend(expander.layout.unpack_each(packed))
        self.numbers.update((expander.judge("key", it)[0], at) for at, it in enumerate(self))

    def codes(self) -> list[int]:
        """The packed states."""
        return self._packed
