"""A compiled function of states, and the buffers that each thread runs it with."""

import ctypes
import functools
import mmap
from array import array
from collections.abc import Sequence
from typing import Any

from fewest.compiler.code import machine
from fewest.compiler.code.vectors import Sketch
from fewest.compiler.lowlevel import Floats, Halves, Words
from fewest.compiler.values import memory
from fewest.states.abreast import assembly_of
from fewest.states.batch import MOST_RESULTS, MOST_STATES, Batch

ARENA_BYTES = 64 << 20
"""The system supplies pages only as they are touched, which is a few for most rules."""


class Routine:
    """`whole_costs` says that every cost or number it gives is a Python int."""

    def __init__(
        self,
        assembly: str,
        tables: Sequence["array[int]"],
        words: int,
        arena: bool,
        whole_costs: bool,
        sketch: Sketch | None = None,
    ) -> None:
        self.assembly = assembly
        self.whole_costs = whole_costs
        self._tables, self._words, self._arena = tables, words, arena
        self._sketch = sketch
        self._code: machine.Code | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Another process gets the assembly, and compiles it for its own processor."""
        fields = {name: value for name, value in vars(self).items() if name != "abreast"}
        return fields | {"_sketch": None, "_code": None}

    @functools.cached_property
    def abreast(self) -> "Routine":
        """The same moves in vector code, which leaves `ends` unset; or itself if that is slower."""
        if self._sketch is None or not machine.has_wide_vectors() or not self._sketch.pays():
            return self
        return Routine(assembly_of(self._sketch), self._tables, 1, False, self.whole_costs)

    def _address(self) -> int:
        if self._code is None:
            self._code = machine.load(lambda: self.assembly, self.assembly, machine.Effort.SCALAR)
        return self._code.address

    def batch(self) -> Batch:
        batch, buffers = Batch(), list[Any]()

        def room(size: int) -> int:
            buffers.append(buffer := mmap.mmap(-1, size, access=mmap.ACCESS_COPY))
            return ctypes.addressof(ctypes.c_char.from_buffer(buffer))

        batch.code = self._address()
        batch.results = Words(room(8 * self._words * MOST_RESULTS))
        batch.costs = Floats(room(8 * MOST_RESULTS))
        batch.ends, batch.handed_back = Halves(room(4 * MOST_STATES)), Halves(room(4 * MOST_STATES))
        batch.context = room(8 * (memory.TABLES + len(self._tables)))
        context = Words(batch.context)
        for slot, table in enumerate(self._tables, memory.TABLES):
            context[slot] = table.buffer_info()[0]
        if self._arena:
            context[memory.BOTTOM] = context[memory.FLOOR] = bottom = room(ARENA_BYTES)
            context[memory.END] = bottom + ARENA_BYTES
        batch.keeps_alive = buffers, self
        return batch

    def run(self, batch: Batch) -> int:
        """`batch.run()` from Python, without the GIL."""
        return _ENTRY(batch.code)(ctypes.addressof(batch))  # type: ignore[no-any-return]


_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_uint64)
