"""Python functions to machine code. docs/architecture.md explains how.

Importing this package, or its `lowlevel` vocabulary, does not load LLVM.
"""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from fewest.compiler.errors import Unsupported

if TYPE_CHECKING:
    from fewest.compiler.kernels import Kernel

__all__ = ["Unsupported", "kernel"]


def kernel(function: Callable[..., Any], **constants: Hashable) -> "Kernel":
    """The machine code of a function, whose keyword-only parameters are fixed as `constants`.

    Its other parameters are annotated as int, float, a pointer or a struct, and it returns an int.
    """
    from fewest.compiler.kernels import compiled

    return compiled(function, **constants)
