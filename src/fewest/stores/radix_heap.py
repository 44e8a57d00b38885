"""The open list of Dijkstra's algorithm and A*: a radix heap whose lowest level is plain buckets.

Keys never fall below `floor`. A key that shares all but its last ten bits with the floor has a
bucket of its own, so small integer costs are queued as in Dial's algorithm. Any other waits in the
bucket of its highest bit that differs, and is dealt out again when the floor reaches that bucket.
Fractional costs are keyed by the bits of their doubles, which sort as the numbers do.

Every bucket is first in, first out, and so entries with equal keys leave in the order in which they
came. An entry is one to five words, after its key if the bucket holds several keys. Entries lie in
chunks that are drawn from one pool.
"""

import ctypes

from fewest.runtime import kernel
from fewest.runtime.lowlevel import (
    Struct,
    Words,
    bits_to_float,
    float_to_bits,
    leading_zeros,
    lightly_optimized,
    prefetch,
    select,
    trailing_zeros,
)
from fewest.stores.column import Column
from fewest.stores.memory import Budget

_EXACT = 1024
"""How many buckets hold one key each. After them, one for each bit holds a range of keys."""

_BUCKETS = _EXACT + 64
_CHUNK_WORDS = 64
_HEADER_WORDS = 4
"""A chunk starts with the place of the next. What remains holds whole entries of any size."""

_LARGEST_INTEGER_KEY = float(1 << 62)


class HeapData(Struct):
    """What kernels see of a heap. Places count words from the start of `pool`."""

    pool: Words
    heads: Words
    """The first chunk of each bucket."""
    tails: Words
    """The place just past the last entry of each bucket, or 0 if it is empty."""
    least: Words
    """The least key of each bucket that holds a range, by its bit."""
    occupied: Words
    """A bit for each bucket that is not empty."""
    occupied_words: int
    """A bit for each word of those that is not zero."""
    has_integer_keys: int
    room: int
    size: int
    floor: int
    unused: int
    free: int


def key_of(heap: HeapData, f: float) -> int:
    """The key for a finite number, raised to the floor."""
    whole = int(min(f, _LARGEST_INTEGER_KEY))
    return max(select(heap.has_integer_keys != 0, whole, float_to_bits(f)), heap.floor)


def floor_value(heap: HeapData) -> float:
    """The number that the floor stands for."""
    return float(heap.floor) if heap.has_integer_keys else bits_to_float(heap.floor)


def has_floor_entries(heap: HeapData) -> bool:
    """Whether an entry has the floor as its key."""
    return heap.tails[heap.floor % _EXACT] != 0


def push(heap: HeapData, key: int, payload: int) -> Words:
    """Add an entry, and give the place for its `payload` words."""
    heap.size += 1
    if (difference := key ^ heap.floor) < _EXACT:
        return _append(heap, key % _EXACT, payload)
    bit = 63 - leading_zeros(difference)
    heap.least[bit] = select(heap.tails[_EXACT + bit] != 0, min(heap.least[bit], key), key)
    entry = _append(heap, _EXACT + bit, 1 + payload)
    entry[0] = key
    return entry + 1


def least_key(heap: HeapData) -> int:
    """That of a heap that is not empty."""
    bucket = _first_bucket(heap)
    return _key_in(heap, bucket) if bucket < _EXACT else heap.least[bucket - _EXACT]


def raise_floor(heap: HeapData, payload: int) -> None:
    """Make the least key the floor. The heap must not be empty."""
    bucket = _first_bucket(heap)
    if bucket < _EXACT:
        heap.floor = _key_in(heap, bucket)
    else:
        heap.floor = heap.least[bucket - _EXACT]
        _deal(heap, bucket, heap, payload, False)


def floor_capacity(heap: HeapData, payload: int) -> int:
    """At least as many as there are entries at the floor, of which there must be one."""
    chunk, words = heap.heads[heap.floor % _EXACT], 0
    while chunk:
        chunk, words = heap.pool[chunk], words + _CHUNK_WORDS
    return words // payload


def pop_floor(heap: HeapData, target: Words, payload: int) -> int:
    """Move the entries at the floor to `target`, and say how many there were."""
    pool, words = heap.pool, 0
    chunk, tail = _detach(heap, heap.floor % _EXACT)
    while chunk:
        first, end = _entries_of(pool, chunk, tail)
        for place in range(first, end):
            target[words] = pool[place]
            words += 1
        chunk = _free_chunk(heap, chunk)
    heap.size -= words // payload
    return words // payload


def _first_bucket(heap: HeapData) -> int:
    word = trailing_zeros(heap.occupied_words)
    return 64 * word + trailing_zeros(heap.occupied[word])


def _key_in(heap: HeapData, bucket: int) -> int:
    """The one key of a bucket."""
    return heap.floor - heap.floor % _EXACT + bucket


def _append(heap: HeapData, bucket: int, size: int) -> Words:
    """The place for so many more words in a bucket."""
    tails = heap.tails
    tail = tails[bucket]
    if tail % _CHUNK_WORDS == 0:
        tail = _add_chunk(heap, bucket, tail)
    tails[bucket] = tail + size
    return heap.pool + tail


def _add_chunk(heap: HeapData, bucket: int, tail: int) -> int:
    """Extend a bucket that is empty or full, and give the place for its next entry."""
    pool, chunk = heap.pool, heap.free
    if chunk:
        heap.free = pool[chunk]
    else:
        chunk = heap.unused
        heap.unused = chunk + _CHUNK_WORDS
    pool[chunk] = 0
    if tail:
        pool[tail - _CHUNK_WORDS] = chunk
    else:
        heap.heads[bucket] = chunk
        heap.occupied[bucket >> 6] |= 1 << bucket
        heap.occupied_words |= 1 << (bucket >> 6)
    return chunk + _HEADER_WORDS


def _detach(heap: HeapData, bucket: int) -> tuple[int, int]:
    """Empty a bucket, and give its first chunk and its tail."""
    tail, others = heap.tails[bucket], heap.occupied[bucket >> 6] & ~(1 << bucket)
    heap.tails[bucket], heap.occupied[bucket >> 6] = 0, others
    heap.occupied_words &= ~((others == 0) << (bucket >> 6))
    return heap.heads[bucket], tail


def _entries_of(pool: Words, chunk: int, tail: int) -> tuple[int, int]:
    """Where the entries of a chunk begin and end. It starts loading the next chunk."""
    following = pool[chunk]
    if following:
        for line in range(_CHUNK_WORDS // 8):
            prefetch(pool + (following + 8 * line))
    return chunk + _HEADER_WORDS, select(following != 0, chunk + _CHUNK_WORDS, tail)


def _free_chunk(heap: HeapData, chunk: int) -> int:
    """Return a chunk to the pool, and give the one that followed it."""
    following = heap.pool[chunk]
    heap.pool[chunk] = heap.free
    heap.free = chunk
    return following


def _deal(heap: HeapData, bucket: int, target: HeapData, payload: int, to_floats: bool) -> None:
    """Push the entries of a bucket again, in order."""
    pool, has_keys = heap.pool, not to_floats or bucket >= _EXACT
    chunk, tail = _detach(heap, bucket)
    while chunk:
        place, end = _entries_of(pool, chunk, tail)
        while place < end:
            heap.size -= 1
            key = pool[place] if has_keys else _key_in(heap, bucket)
            entry = push(target, float_to_bits(float(key)) if to_floats else key, payload)
            for word in range(payload):
                entry[word] = pool[place + has_keys + word]
            place += has_keys + payload
        chunk = _free_chunk(heap, chunk)


@lightly_optimized
def _convert(heap: HeapData, target: HeapData, *, payload: int) -> int:
    target.floor = float_to_bits(float(heap.floor))
    bucket = 0
    while heap.size:
        if heap.tails[bucket]:
            _deal(heap, bucket, target, payload, True)
        bucket += 1
    return 0


class RadixHeap:
    """Owns the memory of a `HeapData`, whose entries have `payload` words beside the key."""

    def __init__(self, payload: int, budget: Budget) -> None:
        self._payload, self._budget = payload, budget
        self._pool = Column("Q", budget)
        self._buckets = Column("Q", budget, rows=2 * _BUCKETS + 2 * 64)
        least = Words(self._buckets.address)
        heads, tails = least + 64, least + (64 + _BUCKETS)
        self.data = HeapData(least=least, heads=heads, tails=tails, occupied=tails + _BUCKETS)
        self.clear(has_integer_keys=False)

    def clear(self, *, has_integer_keys: bool) -> None:
        """Forget every entry, and keep the memory."""
        data = self.data
        if data.size:
            ctypes.memset(data.tails, 0, 8 * (_BUCKETS + 64))  # and `occupied`
        data.size = data.floor = data.occupied_words = data.free = 0
        data.unused = _CHUNK_WORDS  # chunk 0 is never used, so that 0 can mean none
        data.has_integer_keys = has_integer_keys

    def reserve(self, entries: int) -> None:
        """Make room for so many entries in all."""
        in_a_chunk = (_CHUNK_WORDS - _HEADER_WORDS) // (1 + self._payload)
        # Each bucket may end in a chunk that is nearly empty, and so may one that is being dealt.
        self._pool.reserve((entries // in_a_chunk + _BUCKETS + 4) * _CHUNK_WORDS)
        self.data.pool, self.data.room = Words(self._pool.address), entries

    def with_float_keys(self) -> "RadixHeap":
        """A heap that takes over the entries of this one, and accepts fractional keys."""
        heap = RadixHeap(self._payload, self._budget)
        heap.reserve(self.data.room)
        kernel(_convert, payload=self._payload)(self.data, heap.data)
        return heap
