"""What the tables of costs that large searches leave have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

from fewest.compiler import Unsupported
from fewest.model.moves import State
from fewest.states.layout import Layout


class PackedTable(ABC):
    """Part of a `CostTable`, whose states are packed and whose costs are ints."""

    layout: Layout

    @abstractmethod
    def __iter__(self) -> Iterator[State]: ...

    @abstractmethod
    def costs(self) -> Iterator[int]:
        """In the order of the states."""

    @abstractmethod
    def _cost_at(self, packed: int) -> int | None: ...

    def cost_of(self, state: object) -> int | None:
        """That of a state, if it was reached."""
        hash(state)
        try:
            packed = self.layout.find_often(state)
        except Unsupported:
            return self._unpacked.get(state)
        return None if packed is None else self._cost_at(packed)

    @cached_property
    def _unpacked(self) -> dict[object, int]:
        """For looking up an object whose equality only CPython knows."""
        return dict(zip(self, self.costs(), strict=True))
