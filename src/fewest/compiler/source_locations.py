"""Which line of the user's a refusal is about."""

import collections
import functools
import os
import sys
import types
from typing import Any, NamedTuple

from fewest.compiler.errors import Unsupported

PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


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
    """How CPython might have an effect in a rule, without coming to a site that was skipped."""

    compiled: frozenset[Any] = frozenset()
    """The places of the functions that the compiler has checked."""
    may_diverge: bool = False
    """Whether CPython can leave the compiled paths, and go on with values that they never had."""
    has_writes: bool = False
    """Whether anything is changed that is not plainly a new object."""
    has_strangers: bool = False
    """Whether the rule's data holds other functions of the user's."""

    @property
    def are_possible(self) -> bool:
        """Whether there are any in a state that the rule was not compiled for."""
        return self.has_writes or self.has_strangers


WRITING_NAMES = frozenset(
    {
        *(name for kind in (list, set, dict, collections.deque, bytearray) for name in dir(kind)),
        *("heapify", "heappop", "heappush", "heappushpop", "heapreplace", "move_to_end"),
        *("insort", "insort_left", "insort_right", "subtract", "setattr", "delattr"),
        *("setitem", "delitem", "iadd", "iand", "iconcat", "imul", "ior", "isub", "ixor"),
    }
    - {name for kind in (tuple, frozenset, bytes, types.MappingProxyType) for name in dir(kind)}
    | {"__setattr__", "__delattr__"}
)
"""Of the methods and functions in C that change an argument."""


@functools.cache
def _libraries() -> tuple[str, ...]:
    import sysconfig  # most searches are never refused

    folders = (sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib"))
    return PACKAGE, "<frozen ", *folders


def is_in_library(place: str) -> bool:
    """Whether a file, or a line of one, is fewest's, Python's or an installed package's."""
    return place.startswith(_libraries())


def blame(error: Unsupported, filename: str, line: int) -> None:
    """Offer a line as the place of a refusal. The innermost that the user wrote is kept."""
    if error.place and (is_in_library(filename) or not is_in_library(error.place)):
        return
    if error.place:
        file = os.path.basename(error.place).partition(":")[0]
        library = "fewest" if error.place.startswith(PACKAGE) else file
        error.args = f"{error.args[0]}, inside {library}", "write this call out in plain Python"
    error.place = f"{filename}:{line}"


def blame_function(error: Unsupported, function: Any) -> None:
    """Give a refusal that has no place the first line of a function, if that is the user's."""
    while isinstance(function, functools.partial):
        function = function.func
    function = getattr(function, "__wrapped__", function)
    for each in (function, getattr(type(function), "__call__", None)):  # noqa: B004
        code = getattr(each, "__code__", None)
        if code and not error.place and not is_in_library(code.co_filename):
            error.place = f"{code.co_filename}:{code.co_firstlineno}"


def reason_for(error: Unsupported, moves: Any) -> str:
    """The text of a refusal. Failing a line of the rules, it names the call of the search."""
    blame_function(error, moves)
    frame: types.FrameType | None = sys._getframe()
    while frame and is_in_library(frame.f_code.co_filename):
        frame = frame.f_back
    if frame and frame.f_code.co_filename.endswith((".py", ">")):  # not the command's launcher
        blame(error, frame.f_code.co_filename, frame.f_lineno)
    return str(error)
