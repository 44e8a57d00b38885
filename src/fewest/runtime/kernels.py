"""Kernels: the search's own loops, written in Python and compiled without guards."""

import contextlib
import ctypes
import functools
import hashlib
import os
import struct
import sys
import types
from collections.abc import Callable, Hashable
from typing import Any

from fewest.runtime import jit
from fewest.runtime.lowlevel import LIGHTLY_OPTIMIZED, Pointer, Struct

_UNCOMPILED = "__pycache__", "cli", "judge", "puzzles", "show", "translation"
"""Folders that hold no kernel and no part of the compiler."""


class Kernel:
    """A compiled function. Calling it releases the GIL."""

    def __init__(self, function: Callable[..., Any], constants: dict[str, Any]) -> None:
        code = function.__code__
        names = code.co_varnames[: code.co_argcount]
        kinds = [_annotation(function, name) for name in names]

        @functools.cache
        def assembly() -> str:
            from fewest.compiler.driver import kernel_assembly

            return kernel_assembly(function, kinds, constants)

        identity = _identity((function, *constants.items())) or assembly()
        level = jit.OptLevel.LIGHT if function in LIGHTLY_OPTIMIZED else jit.OptLevel.VECTOR
        self._code = jit.load(assembly, identity, level)
        self._signature = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_uint64] * len(kinds))
        self._entry: Callable[..., int] | None = None
        self._converters = [_converter(kind) for kind in kinds]

    @property
    def address(self) -> int:
        """Where the code starts. Asking for it waits until it is compiled."""
        return self._code.address

    def __call__(self, *arguments: Any) -> int:
        if self._entry is None:
            self._entry = self._signature(self.address)
        pairs = zip(self._converters, arguments, strict=True)
        return self._entry(*[convert(argument) for convert, argument in pairs])


_kernels: dict[Hashable, Kernel] = {}


def compiled(function: Callable[..., Any], **constants: Hashable) -> Kernel:
    key = function, *sorted(constants.items())
    return _kernels.get(key) or _kernels.setdefault(key, Kernel(function, constants))


def _annotation(function: Any, name: str) -> Any:
    kind = function.__annotations__.get(name) or function.__qualname__.rpartition(".")[0]
    return eval(kind, function.__globals__) if isinstance(kind, str) else kind


def _converter(kind: type) -> Callable[[Any], int]:
    if kind is float:
        return lambda number: int.from_bytes(struct.pack("<d", number), "little")
    if issubclass(kind, Struct):
        return ctypes.addressof
    if issubclass(kind, Pointer):
        return lambda pointer: pointer if isinstance(pointer, int) else pointer.address
    return int


def _identity(things: tuple[Any, ...]) -> str | None:
    """Text that fixes a kernel's code without compiling it, if it is made of this package alone."""
    try:
        return f"{sys.version}\n{sources_stamp()}\n{_describe(things)}"
    except LookupError:
        return None


def _describe(thing: Any) -> str:
    kind = type(thing)
    if thing is None or kind in (int, bool, float, str):
        return repr(thing)
    if isinstance(thing, tuple):
        name = "" if kind is tuple else _describe(kind)
        return f"{name}({', '.join(map(_describe, thing))})"
    if isinstance(thing, (type, types.FunctionType)):
        name = f"{thing.__module__}.{thing.__qualname__}"
        if name.startswith("fewest.") and "<" not in name:
            return name
    raise LookupError


@functools.cache
def sources_stamp() -> str:
    """A digest of the size and age of each source file that compiled code may come from."""
    files, folders = [], [os.path.dirname(os.path.dirname(__file__))]
    for folder in folders:
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.endswith(".py"):
                    files.append((entry.path, (status := entry.stat()).st_size, status.st_mtime_ns))
                elif entry.name not in _UNCOMPILED and entry.is_dir():
                    folders.append(entry.path)
    if not files:
        raise LookupError
    return hashlib.sha256(ascii(sorted(files)).encode()).hexdigest()
