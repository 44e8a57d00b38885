"""Which line of the user's a refusal is about."""

import functools
import os
import sys
import types
from typing import Any

from fewest.compiler.errors import Unsupported

PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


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
