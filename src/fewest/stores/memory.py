"""Zeroed native memory, counted against a budget, on huge pages where the system has them."""

import contextlib
import ctypes
import mmap
import sys
from typing import Protocol

from fewest.runtime.pages import map_pages, start_of

HUGE_PAGE = 2 << 20
_MIN_MOVED = 4 * HUGE_PAGE
"""A block of this size is rounded up to whole huge pages, so that the system can move it."""

_COPIED_AT_ONCE = 64 << 20  # so that Ctrl-C need not wait for gigabytes


class Budget(Protocol):
    """Whoever keeps the memory limit."""

    def can_reserve(self, size: int) -> bool: ...
    def reserve(self, size: int) -> None: ...
    def release(self, size: int) -> None: ...
    def limit_reached(self, limit: str) -> Exception: ...


class _Uncounted:
    def can_reserve(self, size: int) -> bool:
        return True

    def reserve(self, size: int) -> None:
        pass

    def release(self, size: int) -> None:
        pass

    def limit_reached(self, limit: str) -> Exception:
        return MemoryError()


UNCOUNTED: Budget = _Uncounted()
"""For buffers of a fixed size, most of which is never touched."""


class Block:
    """`size` zero bytes at `address`, until `free` is called or the block is collected."""

    _map: mmap.mmap | None = None
    _is_movable = False

    def __init__(self, size: int, budget: Budget, *, huge: bool = True) -> None:
        huge = huge and sys.platform == "linux" and size >= HUGE_PAGE
        budget.reserve(size)
        try:
            # A huge page must be aligned. The slack is never touched, so it takes no memory.
            memory, start = map_pages(_mapped_size(size) if huge else size)
        except (OSError, OverflowError):
            budget.release(size)
            raise budget.limit_reached("max_memory") from None
        slack = -start % HUGE_PAGE if huge else 0
        if sys.platform == "linux" and huge:
            with contextlib.suppress(OSError):  # a kernel built without huge pages
                # A system that aligned these pages by itself will keep them aligned when they move.
                self._is_movable = size >= _MIN_MOVED and not slack
                memory.madvise(mmap.MADV_HUGEPAGE, slack, len(memory) if self._is_movable else size)
        self.address = start + slack
        self.size = size
        self._budget = budget
        self._map = memory

    def grown(self, size: int) -> "Block":
        """A larger block that starts with the same bytes. This one is freed, or else is it."""
        if self._is_movable and self._move(size):
            return self
        larger = Block(size, self._budget)
        for done in range(0, self.size, _COPIED_AT_ONCE):
            part = min(self.size - done, _COPIED_AT_ONCE)
            ctypes.memmove(larger.address + done, self.address + done, part)
        self.free()
        return larger

    def zeroed(self) -> "Block":
        """A block of zeros in place of this one, which is freed or else is it. It cannot fail."""
        try:
            fresh = Block(self.size, UNCOUNTED)  # quicker than zeroing pages that were never used
        except MemoryError:
            ctypes.memset(self.address, 0, self.size)
            return self
        fresh._budget, self._budget = self._budget, UNCOUNTED
        self.free()
        return fresh

    def free(self) -> None:
        """Give the memory back. No kernel may still be using it."""
        memory, self._map = self._map, None
        if memory is not None:
            memory.close()
            self._budget.release(self.size)

    __del__ = free

    def _move(self, size: int) -> bool:
        """Grow by mapping the pages elsewhere, which neither copies them nor zeroes new ones."""
        assert self._map is not None
        self._budget.reserve(size - self.size)
        try:
            self._map.resize(_mapped_size(size))
        except (OSError, OverflowError, SystemError):
            self._budget.release(size - self.size)
            return False
        self.address, self.size = start_of(self._map), size
        return True


def _mapped_size(size: int) -> int:
    return size + -size % HUGE_PAGE + HUGE_PAGE
