"""What is known of the effects that a rule might have in CPython, where compiled code has none."""

import collections
import types
from typing import Any, NamedTuple

ANY_ITEM = "[]"
"""A step to a target that is a subscript. Any other is an attribute's name."""


class Site(NamedTuple):
    """A node of the rules. Where only its line is known, `end_column` is 0."""

    kind: str
    """One of read, store, update, method and call."""
    file: str
    function: str
    """The qualified name of the outermost one."""
    line: int
    end_line: int
    end_column: int
    is_in_handler: bool = False
    is_switched_off: bool = False
    """Whether CPython is kept from it too, as by `if DEBUG`, in all the states of the layout."""
    target: tuple[str, ...] = ()
    """For a write that is harmless on a new object: a variable, and the steps from it to that."""

    def holds(self, positions: Any) -> bool:
        """Whether an instruction with these positions may belong to it."""
        if self.end_column and positions.end_col_offset is not None:
            ends = positions.end_lineno, positions.end_col_offset
            return ends == (self.end_line, self.end_column)
        return bool(self.line <= (positions.lineno or 0) <= self.end_line)


def identity_of(code: types.CodeType) -> tuple[Any, ...]:
    """The same in any process. It tells apart two lambdas on one line."""
    return code.co_filename, code.co_qualname, code.co_firstlineno, code.co_linetable, code.co_code


class Hazards(NamedTuple):
    """How CPython might have an effect in a rule, without coming to a site that was skipped.

    After an overflow it may hand a captured list to a helper that had only been given scratch ones.
    """

    compiled: frozenset[Any] = frozenset()
    """The identities of the functions that the compiler has checked."""
    may_diverge: bool = False
    """Whether CPython can leave the compiled paths, and go on with values that they never had."""
    writes: tuple[Site, ...] = ()
    """Where those functions change an object."""
    nonlocals: frozenset[str] = frozenset()
    """The variables of other functions that they assign to."""
    is_opaque: bool = False
    """Whether they may run on after tracing has stopped them, or tell a copy from the original."""
    evades_tracing: bool = False
    """Whether that is so, or the data can change or be misread with no line of theirs to stop."""


WRITING_METHODS = frozenset(
    {name for kind in (list, set, dict, collections.deque, bytearray) for name in dir(kind)}
    - {name for kind in (tuple, frozenset, bytes) for name in dir(kind)}
    - {"get", "items", "keys", "values", "__reversed__"}
)
"""Of the built-in containers."""

WRITING_NAMES = WRITING_METHODS | {
    *("heapify", "heappop", "heappush", "heappushpop", "heapreplace", "move_to_end"),
    *("insort", "insort_left", "insort_right", "subtract", "setattr", "delattr"),
    *("setitem", "delitem", "iadd", "iand", "iconcat", "imul", "ior", "isub", "ixor"),
    *("ifloordiv", "ilshift", "imatmul", "imod", "ipow", "irshift", "itruediv", "update_wrapper"),
    *("byteswap", "fill", "itemset", "partition", "put", "resize", "setfield", "setflags"),
    *("__init__", "__setattr__", "__delattr__", "cache_clear"),
}
"""Of the methods and functions in C whose purpose is to change an argument."""

REFLECTIVE_NAMES = {
    *("__getattribute__", "__import__", "attrgetter", "breakpoint", "eval", "exec", "getattr"),
    *("gi_frame", "globals", "input", "locals", "methodcaller", "vars"),
    *("deepcopy", "id", "is_", "is_not"),
}
"""Of what can get at an object that the code does not name, or tell an object from its copy."""
