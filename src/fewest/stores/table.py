"""A hash set of states of any width, which many threads may fill at once.

A bucket is a control word and seven states: one cache line when a state is one word. The control
word has a byte for each state, holding seven bits of its hash, and a lock. So one look at it finds
the only slot worth comparing, without a branch, and no state has to be set aside to mean "empty".
A full bucket spills into the next.

A slot costs 9.1 bytes for a state of one word, and at most four in five are filled. A large table
is split into shards by the top bits of the hash. Buckets are in hash order, so growing streams each
shard into a larger one and frees it: the old table and the new never exist side by side.
"""

import ctypes
from collections.abc import Iterator

from fewest.compiler import kernel
from fewest.compiler.lowlevel import (
    Struct,
    Words,
    atomic_load,
    atomic_store,
    compare_and_swap,
    multiply_high,
    popcount,
    prefetch,
    trailing_zeros,
)
from fewest.stores.block import HUGE_PAGE, Block, Budget
from fewest.stores.store import LOOKAHEAD, USUAL_READ, Reader, Span
from fewest.stores.words import copy_state, hash_state, same_state

_SLOTS = 7
_MOST_LOAD = 0.8
_MOST_SHARDS = 64
_SPILLS_WORTH_A_ROUND = 16
_ONES = 0x01010101010101
_HIGHS = 0x80 * _ONES
_FULL = 1 << 55
_LOCK = 1 << 56
_END = 1 << 57
"""The control word that follows a shard's last bucket."""


class _Shards(Struct):
    addresses: Words
    count: int
    buckets: int
    """In each shard."""

    def shard(self, hashed: int) -> Words:
        return Words(self.addresses[multiply_high(hashed, self.count)])


def _bucket_words(words: int) -> int:
    return 1 + _SLOTS * words


def _matches(control: int, tag: int) -> int:
    """The high bit of each byte that holds the tag, and perhaps of others in use after one."""
    difference = control ^ tag * _ONES
    return (difference - _ONES) & ~difference & _HIGHS


def _first_slot(bucket: Words, marks: int, words: int) -> Words:
    """The slot of the first marked byte, or else the last slot."""
    return bucket + (1 + (trailing_zeros(marks | _FULL) >> 3) * words)


def _add(shards: _Shards, bucket: Words, tag: int, state: Words, words: int) -> int:
    """1 if the state was new."""
    while True:
        control = atomic_load(bucket)
        marks = _matches(control, tag)
        while marks:
            if same_state(_first_slot(bucket, marks, words), state, words):
                return 0
            marks &= marks - 1
        if control < _FULL:
            if compare_and_swap(bucket, control, control | _LOCK) == control:
                used = popcount(control & _HIGHS)
                copy_state(bucket + (1 + used * words), state, words)
                atomic_store(bucket, control | tag << 8 * used)
                return 1
        elif control & _FULL:
            bucket += _bucket_words(words)
        elif control == _END:
            bucket = shards.shard(hash_state(state, words))


def _insert(shards: _Shards, states: Words, count: int, scratch: Words, *, words: int) -> int:
    places, doubtful = scratch, scratch + (count + LOOKAHEAD)
    addresses, shard_count, buckets = shards.addresses, shards.count, shards.buckets
    for index in range(count):
        hashed = hash_state(states + index * words, words)
        shard = Words(addresses[multiply_high(hashed, shard_count)])
        home = shard + multiply_high(hashed * shard_count, buckets) * _bucket_words(words)
        places[index] = home.address << 8 | hashed & 0x7F | 0x80
    for index in range(min(count, LOOKAHEAD)):
        prefetch(Words(places[index] >> 8))
    # Branch-free rounds drop the states that are present and follow the spills, so that the loop
    # which locks and branches finds its buckets in the cache.
    left = spilled = 0
    for index in range(count):
        prefetch(Words(places[index + LOOKAHEAD] >> 8))
        if words > 1:
            _prefetch_slot(places[min(index + LOOKAHEAD // 2, count - 1)], words)
        doubtful[left] = index
        is_doubtful, spills = _look(places + index, states + index * words, words)
        left, spilled = left + is_doubtful, spilled + spills
    while spilled * _SPILLS_WORTH_A_ROUND > left:
        before, left, spilled = left, 0, 0
        for turn in range(before):
            index = doubtful[left] = doubtful[turn]
            is_doubtful, spills = _look(places + index, states + index * words, words)
            left, spilled = left + is_doubtful, spilled + spills
    fresh = 0
    for turn in range(left):
        place, state = places[doubtful[turn]], states + doubtful[turn] * words
        copy_state(states + fresh * words, state, words)
        fresh += _add(shards, Words(place >> 8), place & 0xFF, state, words)
    return fresh


def _look(place: Words, state: Words, words: int) -> tuple[int, int]:
    """Whether the state may be absent, and whether its place has moved on to the next bucket."""
    bucket = Words(place[0] >> 8)
    control = atomic_load(bucket)
    marks = _matches(control, place[0] & 0xFF)
    is_present = (marks != 0) & same_state(_first_slot(bucket, marks, words), state, words)
    spills = (marks == 0) & (control & _FULL != 0)
    moved = place[0] = place[0] + spills * (8 * _bucket_words(words) << 8)
    prefetch(Words(moved >> 8))
    return 1 - is_present, spills


def _prefetch_slot(home: int, words: int) -> None:
    """A wide bucket has several cache lines: fetch the one that will be compared or filled."""
    bucket = Words(home >> 8)
    slot = _first_slot(bucket, _matches(bucket[0], home & 0xFF) | ~bucket[0] & _HIGHS, words)
    prefetch(slot)
    prefetch(slot + (words - 1))


def _read(shards: _Shards, reader: Reader, *, words: int) -> int:
    shard = reader.position // shards.buckets
    first = shard * shards.buckets
    index, stop = reader.position - first, min(reader.stop - first, shards.buckets)
    buckets, states, count = Words(shards.addresses[shard]), reader.states, 0
    while index < stop and count < USUAL_READ:
        bucket = buckets + index * _bucket_words(words)
        for slot in range(_SLOTS):
            copy_state(states + (count + slot) * words, bucket + (1 + slot * words), words)
        count += popcount(bucket[0] & _HIGHS)
        index += 1
    reader.position = first + index
    return count


def table_size(capacity: int, words: int) -> int:
    """The bytes of a table that can hold so many states."""
    return (int(capacity / (_SLOTS * _MOST_LOAD)) + 3) * 8 * _bucket_words(words)


class Table:
    """A table of about `size` bytes. Its owner keeps `count`, and keeps it within `capacity`."""

    name = "hash table"

    def __init__(self, size: int, words: int, budget: Budget) -> None:
        self.words = words
        self.count = 0
        self.insert = kernel(_insert, words=words)
        self.read = kernel(_read, words=words)
        self._budget = budget
        self._addresses = (ctypes.c_uint64 * _MOST_SHARDS)()
        self.shared = self._plan(size, self._addresses)
        self._blocks = [self._allocate(shard) for shard in range(self.shared.count)]

    @property
    def size(self) -> int:
        """The bytes held."""
        return self.shared.count * self.shared.buckets * 8 * _bucket_words(self.words)

    @property
    def capacity(self) -> int:
        """The most states that it may hold."""
        return int(self.shared.count * self.shared.buckets * _SLOTS * _MOST_LOAD)

    def everything(self) -> Span:
        """All the states."""
        return Span(self, 0, self.shared.count * self.shared.buckets, self.count)

    def peak_to_grow(self, size: int) -> int:
        """The most bytes beyond its own that `grow` will hold at one time."""
        shard = max(size // _MOST_SHARDS, min(size, HUGE_PAGE))
        return size - self.size + (self.size if size <= HUGE_PAGE else 3 * shard)

    def grow(self, size: int) -> Iterator[Span]:
        """Become larger. The caller must insert each span that this gives before taking another."""
        old = _Retired(self, self._addresses, self._blocks)
        self._addresses = (ctypes.c_uint64 * _MOST_SHARDS)()
        self.shared = self._plan(size, self._addresses)
        self._blocks = []
        shards, buckets = old.shared.count, old.shared.buckets
        for shard, block in enumerate(old.blocks):
            while len(self._blocks) * shards < (shard + 1) * self.shared.count:
                self._blocks.append(self._allocate(len(self._blocks)))
            yield Span(old, shard * buckets, (shard + 1) * buckets, self.count // shards)
            block.free()

    def free(self) -> None:
        """Give all the memory back."""
        for block in self._blocks:
            block.free()

    def _plan(self, size: int, addresses: "ctypes.Array[ctypes.c_uint64]") -> _Shards:
        shard_size = min(size, -(-size // (_MOST_SHARDS * HUGE_PAGE)) * HUGE_PAGE)
        buckets = shard_size // (8 * _bucket_words(self.words)) - 1
        return _Shards(Words(ctypes.addressof(addresses)), -(-size // shard_size), buckets)

    def _allocate(self, shard: int) -> Block:
        end = self.shared.buckets * _bucket_words(self.words)
        size = 8 * (end + _bucket_words(self.words))
        block = Block(size if self.shared.count == 1 else size + -size % HUGE_PAGE, self._budget)
        Words(block.address)[end] = _END
        self._addresses[shard] = block.address
        return block


class _Retired:
    """The shards that a table had before it grew."""

    def __init__(self, table: Table, addresses: object, blocks: list[Block]) -> None:
        self.words, self.shared, self.read = table.words, table.shared, table.read
        self.addresses, self.blocks = addresses, blocks
