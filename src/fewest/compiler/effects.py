"""What is known of the effects that a rule might have in CPython, where compiled code has none."""

import collections
import types
from typing import Any, NamedTuple


class Site(NamedTuple):
    """A node of the rules. Where only its line is known, `end_column` is 0."""

    kind: str
    """One of read, store, update and call."""
    file: str
    function: str
    """The qualified name of the outermost one."""
    line: int
    end_line: int
    end_column: int
    is_in_handler: bool
    is_switched_off: bool
    """Whether CPython is kept from it too, as by `if DEBUG`, in all the states of the layout."""

    def holds(self, positions: Any) -> bool:
        """Whether an instruction with these positions may belong to it."""
        if self.end_column and positions.end_col_offset is not None:
            ends = positions.end_lineno, positions.end_col_offset
            return ends == (self.end_line, self.end_column)
        return bool(self.line <= (positions.lineno or 0) <= self.end_line)


class Hazards(NamedTuple):
    """Whether CPython might have an effect in a rule, without coming to a site that was skipped.

    After an overflow it may hand a captured list to a helper that had only been given scratch ones.
    """

    compiled: frozenset[Any] = frozenset()
    """The places of the functions that the compiler has checked."""
    may_diverge: bool = False
    """Whether CPython can leave the compiled paths, and go on with values that they never had."""
    are_possible: bool = False
    """Whether other values might do harm: the code changes objects, or can find unchecked code."""


WRITING_METHODS = frozenset(
    {name for kind in (list, set, dict, collections.deque, bytearray) for name in dir(kind)}
    - {name for kind in (tuple, frozenset, bytes, types.MappingProxyType) for name in dir(kind)}
)
"""Of the built-in containers."""

WRITING_NAMES = WRITING_METHODS | {
    *("heapify", "heappop", "heappush", "heappushpop", "heapreplace", "move_to_end"),
    *("insort", "insort_left", "insort_right", "subtract", "setattr", "delattr"),
    *("setitem", "delitem", "iadd", "iand", "iconcat", "imul", "ior", "isub", "ixor"),
    *("__setattr__", "__delattr__"),
}
"""Of all the methods and functions in C that change an argument."""
