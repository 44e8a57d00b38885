"""A growing array in native memory, which kernels reach by address and Python by a view."""

import ctypes
from typing import Any

from fewest.stores.memory import Block, Budget

_ITEM_BYTES = {"B": 1, "H": 2, "I": 4, "Q": 8, "d": 8}


class Column:
    """Rows of `width` items, of one type of the `array` module. New rows are zero."""

    address = 0
    rows = 0
    view: Any = ()
    _block: Block | None = None

    def __init__(self, kind: str, budget: Budget, width: int = 1, rows: int = 0) -> None:
        self._kind, self._budget, self._row_bytes = kind, budget, width * _ITEM_BYTES[kind]
        self.reserve(rows)

    def free(self) -> None:
        """Give the memory back now. Nothing may use the column afterwards."""
        if self._block is not None:
            self.view = ()
            self._block.free()

    def clear(self) -> None:
        """Zero every row. Earlier addresses and views become invalid."""
        if self._block is not None:
            self._adopt(self._block.zeroed())

    def reserve(self, rows: int) -> None:
        """Make room for so many rows. Earlier addresses and views become invalid."""
        if rows <= self.rows:
            return
        size = rows * self._row_bytes
        block = Block(size, self._budget) if self._block is None else self._block.grown(size)
        self._adopt(block)

    def _adopt(self, block: Block) -> None:
        memory: Any = (ctypes.c_char * block.size).from_address(block.address)
        memory.block = block  # a view keeps the memory alive
        self._block, self.address, self.rows = block, block.address, block.size // self._row_bytes
        self.view = memoryview(memory).cast("B").cast(self._kind)  # type: ignore[call-overload]
