"""A first-in, first-out list of states, in pages, so that it never has to be copied to grow.

A position counts the states appended before it. Any number of threads may append at once.
"""

import ctypes
from collections import deque

from fewest.runtime import kernel
from fewest.runtime.lowlevel import Struct, Words, atomic_add
from fewest.stores.layer_store import MAX_READ, Reader, Span
from fewest.stores.memory import HUGE_PAGE, UNCOUNTED, Block, Budget

_RING = 1 << 20
"""The most pages at one time. Only the entries in use are ever touched."""

_SMALLEST_PAGE = 1 << 12


class Pages(Struct):
    """What kernels know of a queue."""

    ring: Words
    shift: int
    tail: Words

    def locate(self, position: int, words: int) -> tuple[Words, int]:
        """Where a state lies, and how many more its page holds from there on."""
        offset = position & (1 << self.shift) - 1
        page = Words(self.ring[position >> self.shift & _RING - 1])
        return page + offset * words, (1 << self.shift) - offset


def _append(pages: Pages, states: Words, count: int, scratch: Words, *, words: int) -> int:
    position = atomic_add(pages.tail, count)
    done = 0
    while done < count:
        target, room = pages.locate(position + done, words)
        some = min(room, count - done)
        for word in range(some * words):
            target[word] = states[done * words + word]
        done += some
    return count


def _read(pages: Pages, reader: Reader, *, words: int) -> int:
    source, room = pages.locate(reader.position, words)
    count = min(room, reader.stop - reader.position, MAX_READ)
    states = reader.states
    for word in range(count * words):
        states[word] = source[word]
    reader.position += count
    return count


class Queue:
    """Call `reserve` before a kernel appends, and `forget` to free what is no longer needed."""

    def __init__(self, words: int, budget: Budget, start: int = 0) -> None:
        page_size = HUGE_PAGE
        while page_size > _SMALLEST_PAGE and not budget.can_reserve(6 * page_size):
            page_size //= 2
        self.words = words
        self.insert = kernel(_append, words=words)
        self.read = kernel(_read, words=words)
        self._budget = budget
        self._shift = (-(-page_size // (8 * words)) - 1).bit_length()
        self._pages: deque[Block] = deque()
        self._first_page = start >> self._shift
        self._ring = Block(8 * _RING, UNCOUNTED, huge=False)
        self._tail = ctypes.c_int64(start)
        self.shared = Pages(
            Words(self._ring.address), self._shift, Words(ctypes.addressof(self._tail))
        )

    @property
    def tail(self) -> int:
        """The position of the next state to be appended."""
        return self._tail.value

    @property
    def room(self) -> int:
        """How many states may be appended."""
        return (self._first_page + len(self._pages) << self._shift) - self.tail

    @property
    def size(self) -> int:
        """The bytes held."""
        return 8 * self.words * len(self._pages) << self._shift

    def reserve(self, count: int) -> None:
        """Make room for so many more states."""
        while self.room < count:
            if len(self._pages) == _RING:
                raise self._budget.limit_reached("max_memory")
            self._add_page(Block(8 * self.words << self._shift, self._budget))

    def span(self, start: int, count: int) -> Span:
        """So many states from a position."""
        return Span(self, start, start + count, count)

    def forget(self, position: int) -> None:
        """Free the pages that lie wholly before a position, or use one again if room is short."""
        while self._first_page < position >> self._shift:
            page = self._pages.popleft()
            self._first_page += 1
            if self.room < 1 << self._shift:
                self._add_page(page)
            else:
                page.free()

    def truncate(self, position: int) -> None:
        """Drop the states from a position on, and free their pages."""
        self._tail.value = position
        while self.room >= 1 << self._shift:
            self._pages.pop().free()

    def free(self) -> None:
        """Give all the memory back."""
        while self._pages:
            self._pages.pop().free()

    def _add_page(self, page: Block) -> None:
        self.shared.ring[(self._first_page + len(self._pages)) % _RING] = page.address
        self._pages.append(page)
