"""A compiled function of states, and the batches that threads run it with."""

import ctypes
import struct
from array import array
from collections.abc import Mapping, Sequence
from typing import Any

from fewest.compiler.effects import Hazards, Site
from fewest.compiler.premises import Premises
from fewest.runtime import context_slots, jit
from fewest.runtime.lowlevel import Floats, HalfWords, Words
from fewest.states.batch import MAX_RESULTS, MAX_STATES, Batch
from fewest.states.buffers import Buffer

ARENA_BYTES = 64 << 20
"""The system supplies pages only as they are touched, which is a few for most rules."""

_MAX_SHORT_ASSEMBLY = 20_000
_PAGE = 4096
_NO_ITEMS = array("Q", [0])
"""Vector code reads some item of every table, even where no state needs one."""


class CompiledRule:
    """`integer_costs` says that every cost or number it gives is a Python int.

    A table is an array, or else the key under which each call gives one to `bound_to`.
    """

    has_integer_cost = False
    """Whether some cost may be an int."""
    vector_unit: str | None = None
    """What a processor needs to run it, if it is vector code."""
    guards_set_order = False
    """Whether it falls back where the order of a set would matter."""
    has_memos = False
    """Whether it memoises a helper, which may have far to recurse at a state that is made up."""
    skips_writes = False
    """Whether CPython would add keys to a memo or a defaultdict, which no other rule may show."""
    skipped_sites: tuple[Site, ...] = ()
    """The code that a fallback might come to, and that was never checked for effects."""
    hazards = Hazards()
    premises = Premises()
    """Those of all the rules that were compiled together."""
    keeps_order = True
    """Whether successors come in CPython's order. They do unless a loop over a set gives them."""
    is_speculative = False
    """Whether it may fall back at states that the plain moves can expand."""
    is_hot = False
    """Whether it is for a long search, which repays LLVM's full pipeline whatever its size."""

    def __init__(
        self,
        assembly: str,
        tables: Sequence[Any],
        words: int,
        arena: bool,
        integer_costs: bool,
    ) -> None:
        self.assembly = assembly
        self.integer_costs = integer_costs
        self._tables, self._words, self._arena = tables, words, arena
        self._code: jit.Code | None = None

    @property
    def is_watched(self) -> bool:
        """Whether a fallback might have an effect."""
        return bool(self.skipped_sites) or self.hazards.may_diverge

    @property
    def level(self) -> jit.OptLevel:
        """On long rules, the full pipeline takes three times as long and seldom gains much."""
        is_short = len(self.assembly) <= _MAX_SHORT_ASSEMBLY
        return jit.OptLevel.SCALAR if self.is_hot or is_short else jit.OptLevel.LIGHT

    @property
    def table_items(self) -> int:
        """How many numbers its tables hold, once it is bound."""
        return sum(map(len, self._tables))

    def __getstate__(self) -> dict[str, Any]:
        """Another process gets the assembly, and compiles it for its own processor."""
        return vars(self) | {"_code": None}

    def bound_to(self, tables: Mapping[Any, "array[Any]"]) -> "CompiledRule":
        """The rule with one call's data. Its code is loaded, or LLVM starts work on it."""
        self._code = self.code
        if not tables:
            return self
        rule = object.__new__(CompiledRule)
        vars(rule).update(vars(self))
        rule._tables = [it if type(it) is array else tables[it] for it in self._tables]
        return rule

    def batch(self) -> Batch:
        """Its memory goes back to a pool as soon as nothing refers to it."""
        code, context = self.code.address, self._context()
        results, costs = 8 * self._words * MAX_RESULTS, 8 * MAX_RESULTS
        indices = 4 * MAX_STATES
        buffer = Buffer(results + costs + 2 * indices + len(context) + -len(context) % _PAGE)
        arena = Buffer(ARENA_BYTES) if self._arena else None
        batch = Batch()
        batch.code = code
        batch.results = Words(place := buffer.address)
        batch.costs = Floats(place := place + results)
        batch.ends = HalfWords(place := place + costs)
        batch.fallbacks = HalfWords(place := place + indices)
        batch.context = place + indices
        ctypes.memmove(batch.context, context, len(context))
        if arena is not None:
            slots = Words(batch.context)
            slots[context_slots.ARENA_START] = slots[context_slots.ARENA_FLOOR] = arena.address
            slots[context_slots.ARENA_END] = arena.address + ARENA_BYTES
        batch.keeps_alive = buffer, arena, self._tables, self._code
        return batch

    def hot_code(self) -> jit.Code:
        """The same assembly through LLVM's full pipeline. A batch may change to it at any time."""
        return jit.load(lambda: self.assembly, self.assembly, jit.OptLevel.SCALAR)

    def run(self, batch: Batch) -> int:
        """`batch.run()` from Python, without the GIL."""
        return _ENTRY(batch.code)(ctypes.addressof(batch))  # type: ignore[no-any-return]

    def _context(self) -> bytes:
        """What a batch's context starts as: no memos, and where the tables are."""
        tables = [table or _NO_ITEMS for table in self._tables]
        slots = [word for table in tables for word in (table.buffer_info()[0], len(table) - 1)]
        return struct.pack(f"{8 * context_slots.TABLES}x{len(slots)}Q", *slots)

    @property
    def code(self) -> jit.Code:
        """The machine code, which all the calls that use this assembly share."""
        if self._code is None:
            self._code = jit.load(lambda: self.assembly, self.assembly, self.level)
        return self._code


_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_uint64)
