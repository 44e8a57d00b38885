"""The one source of native memory: zeroed pages, straight from the operating system.

A page takes physical memory only once it is touched. Windows, though, counts the whole of a mapping
against its commit limit from the start, so avoid buffers far larger than their use.
"""

import ctypes
import mmap
import sys


def map_pages(size: int) -> tuple[mmap.mmap, int]:
    """A mapping of `size` zero bytes, and its address, valid until it is closed or collected."""
    # On POSIX a private mapping is the ordinary kind: it can have huge pages, and a forked child
    # cannot write to it. On Windows it would be a copy-on-write view, and be charged twice.
    if sys.platform == "win32":
        mapping = mmap.mmap(-1, max(size, 1), access=mmap.ACCESS_WRITE)
    else:
        mapping = mmap.mmap(-1, max(size, 1), flags=mmap.MAP_PRIVATE)
    return mapping, start_of(mapping)


def start_of(mapping: mmap.mmap) -> int:
    """Its address, which changes if it is resized."""
    return ctypes.addressof(ctypes.c_char.from_buffer(mapping))
