"""The state registry: packed states, numbered in the order reached, each with its cost.

States and costs lie in columns, so a number is all that open lists, parents and edges need, and
neither widening the layout nor changing the index disturbs them. The index finds the number of an
identity, which is the state's key if there are keys and otherwise the state. It is of two kinds:

- Hashed: open addressing, 13 to 27 bytes a state. A slot holds half of the hash beside the number
  plus one, so a probe rarely reads an identity that does not match.
- Ranked: the number plus one at each rank, 4 bytes a rank. A rank comes from a compiled
  ranking, or is just some of the identity's bits.

One thread may add states while others look them up, since a slot is written last.
"""

import ctypes
from array import array
from collections.abc import Iterable
from typing import Any, NamedTuple

from fewest.runtime import kernel
from fewest.runtime.lowlevel import (
    Floats,
    HalfWords,
    Struct,
    Words,
    atomic_load,
    atomic_store,
    call,
    lightly_optimized,
    local_words,
    prefetch,
    select,
)
from fewest.stores.bit_extraction import Extraction, extract_all
from fewest.stores.column import Column
from fewest.stores.memory import HUGE_PAGE, Block
from fewest.stores.packed_states import hash_state, read_states, same_state
from fewest.stores.recycling import Account

NUMBER = 0xFFFF_FFFF
"""The bits of a slot that hold a number plus one."""

MAX_NUMBERED = NUMBER - (1 << 20)
RANK_BYTES = 4

_MAX_LOAD = 0.6
_FIRST_SLOTS = 4096
_QUICKLY_GROWN = 1 << 18
_INDEXED_AT_ONCE = 1 << 20  # so that Ctrl-C need not wait for all
_BATCH = 128
_CLEARED_BYTES_A_STATE = 256
"""Zeroing so many bytes takes as long as erasing one entry."""


class RegistryData(Struct):
    """What kernels see of a registry."""

    slots: Words
    mask: int
    is_ranked: int
    rank_all: int
    """The address of a kernel that ranks a batch, or 0 if ranks are extracted bits."""
    tables: Words
    identities: Words
    states: Words
    costs: Floats
    count: int


class Index(NamedTuple):
    """A registry's index, held in registers by a kernel. A code is a hash or else a rank."""

    is_ranked: bool
    slots: Words
    mask: int
    identities: Words
    words: int
    is_bitmap: bool
    """A constant: whether each rank has only a bit, so that any state's number seems to be 0."""

    def prefetch(self, code: int) -> None:
        """Start loading the first slot for a code."""
        if self.is_bitmap:
            prefetch(self.slots + (code >> 6))
        else:
            prefetch(self.slots + select(self.is_ranked, code >> 1, code & self.mask))

    def guess(self, code: int) -> int:
        """The number in the first slot for a code if it seems to match, or else -1."""
        if self.is_ranked:
            return HalfWords(self.slots.address)[code] - 1
        slot = self.slots[code & self.mask]
        return select((slot ^ code) >> 32 == 0, slot & NUMBER, 0) - 1

    def find(self, code: int, identity: Words) -> tuple[int, int]:
        """The number of an identity, or -1, and the place where it is or belongs."""
        if self.is_bitmap:
            return (atomic_load(self.slots + (code >> 6)) >> code & 1) - 1, code
        if self.is_ranked:
            return atomic_load(HalfWords(self.slots.address) + code) - 1, code
        place = code & self.mask
        slot = atomic_load(self.slots + place)
        while slot:
            if (slot ^ code) >> 32 == 0 and same_state(
                self.identities + ((slot & NUMBER) - 1) * self.words, identity, self.words
            ):
                break
            place = (place + 1) & self.mask
            slot = atomic_load(self.slots + place)
        return (slot & NUMBER) - 1, place

    def add(self, code: int, place: int, number: int) -> None:
        """Fill the place that `find` gave, once the columns hold the state."""
        if self.is_bitmap:
            atomic_store(self.slots + (code >> 6), self.slots[code >> 6] | 1 << code)
        elif self.is_ranked:
            atomic_store(HalfWords(self.slots.address) + place, number + 1)
        else:
            atomic_store(self.slots + place, (code >> 32 << 32) | (number + 1))


def index_of(registry: RegistryData, words: int, is_bitmap: bool = False) -> Index:
    """The index of a registry whose identities have so many words."""
    is_ranked = is_bitmap or registry.is_ranked != 0
    return Index(is_ranked, registry.slots, registry.mask, registry.identities, words, is_bitmap)


def encode(registry: RegistryData, identities: Words, count: int, codes: Words, words: int) -> bool:
    """Write the code of each identity, and say whether all have one."""
    if registry.rank_all:
        return call(registry.rank_all, registry.tables, identities, count, codes) == 0
    if words == 1 and registry.is_ranked:
        return extract_all(registry.tables, identities, count, codes)
    for item in range(count):
        codes[item] = hash_state(identities + item * words, words)
    return True


def number_of(registry: RegistryData, identity: Words, *, words: int) -> int:
    """The number of one identity, or -1."""
    code = local_words(1)
    if not encode(registry, identity, 1, code, words):
        return -1
    return index_of(registry, words).find(code[0], identity)[0]


@lightly_optimized
def _reindex(registry: RegistryData, first: int, last: int, erases: int, *, words: int) -> int:
    """Add or erase the entries of some states. Gives `last`, or a batch that has no ranks."""
    index, codes = index_of(registry, words), local_words(_BATCH)
    while first < last:
        count = min(_BATCH, last - first)
        if not encode(registry, index.identities + first * words, count, codes, words):
            break
        for item in range(count):
            index.prefetch(codes[item])
        for item in range(count):
            code = place = codes[item]
            if index.is_ranked:
                index.add(code, place, select(erases != 0, -1, first + item))
                continue
            place &= index.mask
            while index.slots[place]:
                if erases:
                    index.slots[place] = 0
                place = (place + 1) & index.mask
            if not erases:
                index.add(code, place, first + item)
        first += count
    return first


# A lookup is so short that converting arguments in Python, or releasing the GIL, would dwarf it.
_LOOKUP = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.POINTER(RegistryData), ctypes.c_char_p)


class PackedRegistry:
    """Owns the memory of a `RegistryData`. `key_words` is 0 if there are no keys."""

    room = 0
    """How many states fit before `reserve` must be called."""
    ranks = 0
    """How many ranks the index has, or 0 if it is hashed."""
    is_intact = True
    """False while it is being rebuilt, and so after that was interrupted."""
    is_indexed = True
    """False if a limit has left it without an index of all its states as they now are."""
    ranking: object = None
    """The kernel that gives the ranks, if they are compiled."""
    extraction: Extraction | None = None
    """The bits of an identity that make its rank, if ranks are extracted."""

    _slots: Block | None = None
    _lookup: Any = None

    def __init__(self, words: int, key_words: int) -> None:
        self.data, self.account = RegistryData(), Account()
        self.words, self.key_words = words, key_words
        self.states = Column("Q", self.account, words)
        self.keys = Column("Q", self.account, key_words) if key_words else self.states
        self.costs = Column("d", self.account)
        self._reindex = kernel(_reindex, words=key_words or words)

    @property
    def is_reusable(self) -> bool:
        """Whether it could serve other rules: a ranking suits only those it was inferred for."""
        return self.is_intact and self.ranking is None

    def packed(self, number: int) -> int:
        """One state."""
        words, view = self.words, self.states.view
        if words == 1:
            return view[number]  # type: ignore[no-any-return]
        return int.from_bytes(view[number * words : (number + 1) * words], "little")

    def packed_at(self, numbers: Iterable[int]) -> Iterable[int]:
        """The states that have these numbers."""
        return map(self.states.view.__getitem__ if self.words == 1 else self.packed, numbers)

    def read(self, first: int, count: int) -> list[int]:
        """Consecutive states."""
        return read_states(self.states.address + 8 * self.words * first, count, self.words)

    def read_identities(self, first: int, count: int) -> list[int]:
        """The identities of consecutive states."""
        words = self.key_words or self.words
        return read_states(self.keys.address + 8 * words * first, count, words)

    def find(self, identity: int) -> int | None:
        """The number of a packed identity."""
        words = self.key_words or self.words
        if self._lookup is None:
            self._lookup = _LOOKUP(kernel(number_of, words=words).address)
        number: int = self._lookup(self.data, identity.to_bytes(8 * words, "little"))
        return None if number < 0 else number

    def reserve(self, count: int) -> None:
        """Make room for at least so many states."""
        if count > MAX_NUMBERED:
            raise self.account.limit_reached("max_memory")
        slots = _FIRST_SLOTS
        while slots * _MAX_LOAD < count:
            slots *= 4 if slots < _QUICKLY_GROWN and self.account.can_reserve(1024 * slots) else 2
        room = min(int(slots * _MAX_LOAD), max(self.ranks or MAX_NUMBERED, count))
        self.is_intact = False
        try:
            for column in (self.states, self.keys, self.costs):
                column.reserve(room)
        finally:
            self._point_at_columns()
        if not self.ranks:
            self._hash_into(slots)
        self.room, self.is_intact = room, True

    def use_hashes(self) -> None:
        """Change to a hashed index."""
        self._hash_into(max(1 << (int(self.room / _MAX_LOAD) - 1).bit_length(), _FIRST_SLOTS))

    def use_bits(self, extraction: Extraction) -> list[int]:
        """Change to an index that is ranked by some of the bits, as `use_ranks` would."""
        self._allocate_index(RANK_BYTES * extraction.ranks)
        self.ranks, self.ranking, self.extraction = extraction.ranks, None, extraction
        return self._rank_by(0, extraction.table())

    def use_ranks(self, ranks: int, rank_all: Any, tables: "array[int]") -> list[int]:
        """Change to an index that is ranked by a kernel and its tables.

        If some state has no rank, it gives a batch that holds it, and the index must be changed.
        """
        address = rank_all.address
        self._allocate_index(RANK_BYTES * ranks)
        self.ranks, self.ranking, self.extraction = ranks, rank_all, None
        return self._rank_by(address, tables)

    def replace(self, states: Column, words: int, keys: Column, key_words: int) -> None:
        """Take the same states and keys in wider layouts. An index must be chosen next."""
        self.states, self.words, self.keys, self.key_words = states, words, keys, key_words
        self._lookup, self._reindex = None, kernel(_reindex, words=key_words or words)
        self.is_indexed = False
        self._point_at_columns()

    def clear(self) -> None:
        """Forget every state, and keep the memory."""
        data, slots = self.data, self._slots
        if slots is None or not data.count:
            return
        if slots.size <= _CLEARED_BYTES_A_STATE * (data.count + 1024):
            ctypes.memset(slots.address, 0, slots.size)
        else:
            self._reindex(data, 0, data.count, 1)
        data.count = 0

    def _point_at_columns(self) -> None:
        data = self.data
        data.states, data.identities = Words(self.states.address), Words(self.keys.address)
        data.costs = Floats(self.costs.address)

    def _rank_by(self, rank_all: int, tables: "array[int]") -> list[int]:
        data, self._tables = self.data, tables
        data.is_ranked, data.rank_all, data.tables = 1, rank_all, Words(tables.buffer_info()[0])
        done = self._index_all()
        return self.read_identities(done, min(_BATCH, data.count - done))

    def _hash_into(self, slots: int) -> None:
        data, block = self.data, self._allocate_index(8 * slots)
        # Else one call would wait, deaf to Ctrl-C, while the system zeroes the whole index.
        for offset in range(0, block.size, HUGE_PAGE):
            ctypes.memset(block.address + offset, 0, 1)
        self.ranks, self.ranking, self.extraction = 0, None, None
        data.mask, data.is_ranked, data.rank_all = slots - 1, 0, 0
        self._index_all()

    def _allocate_index(self, size: int) -> Block:
        """Replace the index with an empty one. A refusal leaves the old one in use."""
        old, account, self.is_intact = self._slots, self.account, False
        if old is not None and not account.can_reserve(size):
            if not account.can_reserve(size - old.size):
                raise account.limit_reached("max_memory")
            self.is_indexed = False
            old.free()
        self._slots = block = Block(size, account)
        self.is_indexed = False
        self.data.slots = Words(block.address)
        if old is not None:
            old.free()
        return block

    def _index_all(self) -> int:
        """Say how many states were indexed before one had no rank."""
        data = self.data
        for first in range(0, data.count, _INDEXED_AT_ONCE):
            last = min(first + _INDEXED_AT_ONCE, data.count)
            done = self._reindex(data, first, last, 0)
            if done < last:
                return done
        self.is_intact = self.is_indexed = True
        return data.count
