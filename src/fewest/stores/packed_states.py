"""Packed states as runs of 64-bit words, least significant first, in Python and in kernels."""

import ctypes
import functools
from collections.abc import Iterable

from fewest.runtime.lowlevel import Words, below, multiply_high

_GOLDEN = 0x9E3779B97F4A7C15 - (1 << 64)
_MULTIPLIER = 0x2545F4914F6CDD1D


def read_states(address: int, count: int, words: int) -> list[int]:
    """The `count` packed states at an address."""
    size = 8 * words
    data = ctypes.string_at(address, count * size)
    if words == 1:
        return memoryview(data).cast("Q").tolist()
    return [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]


def write_states(address: int, states: Iterable[int], words: int) -> None:
    """Put packed states at an address."""
    data = b"".join([state.to_bytes(8 * words, "little") for state in states])
    ctypes.memmove(address, data, len(data))


def state_buffer(states: Iterable[int], words: int) -> "ctypes.Array[ctypes.c_uint64]":
    """A new array that holds packed states."""
    data = b"".join([state.to_bytes(8 * words, "little") for state in states])
    return _array_type(len(data) // 8).from_buffer_copy(data)


@functools.lru_cache(maxsize=32)
def _array_type(words: int) -> "type[ctypes.Array[ctypes.c_uint64]]":
    """ctypes makes a new class unless one is still in use, and that takes longer than copying."""
    return ctypes.c_uint64 * words


def python_hash(state: int, words: int) -> int:
    """What `hash_state` gives in a kernel."""
    mixed, word = 0, 1 << 64
    for shift in range(0, 64 * words, 64):
        high, low = divmod((mixed ^ (state >> shift) % word) * (_GOLDEN % word), word)
        mixed = high ^ low
    return mixed * _MULTIPLIER % word ^ mixed >> 32


# The rest is for kernels, where `words` is a constant.


def hash_state(state: Words, words: int) -> int:
    """A word whose high bits and low bits both depend on all of the state."""
    mixed = 0
    for word in range(words):
        mixed ^= state[word]
        mixed = multiply_high(mixed, _GOLDEN) ^ (mixed * _GOLDEN)
    return mixed * _MULTIPLIER ^ mixed >> 32


def same_state(left: Words, right: Words, words: int) -> bool:
    """Whether two states are equal, without a branch."""
    difference = 0
    for word in range(words):
        difference |= left[word] ^ right[word]
    return difference == 0


def precedes(left: Words, right: Words, words: int) -> bool:
    """Whether `left` is the smaller packed state."""
    smaller = False
    for word in range(words):
        if left[word] != right[word]:
            smaller = below(left[word], right[word])
    return smaller


def copy_state(target: Words, source: Words, words: int) -> None:
    """Copy one state."""
    for word in range(words):
        target[word] = source[word]
