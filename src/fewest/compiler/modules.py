"""Whole modules: set the compiler up, compile an entry point, and give its assembly."""

import contextlib
import gc
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import fewest.compiler.prelude
import fewest.compiler.syntax.subroutines  # noqa: F401  (both register what calls mean)
from fewest.compiler.code.cursor import Unit, lock
from fewest.compiler.code.machine import ENTRY
from fewest.compiler.errors import Unsupported
from fewest.compiler.operations.outlined import define_kernel

KERNEL_BUDGET = 1500
MOST_FRAMES = 3000


@contextlib.contextmanager
def room_to_recurse() -> Iterator[None]:
    """Inlining takes dozens of the compiler's frames for each of the user's, and makes so many
    small objects that the garbage collector would walk the user's captured data again and again."""
    with lock:
        limit, collecting = sys.getrecursionlimit(), gc.isenabled()
        gc.disable()
        sys.setrecursionlimit(limit + MOST_FRAMES)
        try:
            yield
        except RecursionError:
            raise Unsupported("code or data that is nested too deeply") from None
        finally:
            sys.setrecursionlimit(limit)
            if collecting:
                gc.enable()


def kernel_assembly(function: Any, kinds: Sequence[type], constants: dict[str, Any]) -> str:
    unit = Unit(KERNEL_BUDGET, {})
    with room_to_recurse():
        define_kernel(unit, ENTRY, function, kinds, constants)
    return unit.module.text()
