"""What a kernel may use beyond plain Python: raw memory, structs and processor instructions.

A kernel is a function that `fewest.runtime.kernel` compiles without guards. Its integers are
64-bit words: `+`, `-`, `*` and `<<` wrap, `>>`, `//` and `%` are unsigned, comparisons are signed,
and shifts count modulo 64. Pointers and structs work in CPython too, which is how a search sets a
kernel up and reads its results. The instructions at the end exist only in compiled code.
"""

import ctypes
import typing
from collections.abc import Callable
from typing import Any, ClassVar, Generic, NoReturn, Self, TypeVar

_Item = TypeVar("_Item", int, float)
_Kernel = TypeVar("_Kernel", bound=Callable[..., int])

LIGHTLY_OPTIMIZED: set[Callable[..., int]] = set()


def lightly_optimized(kernel: _Kernel) -> _Kernel:
    """Mark a kernel that gains nothing from vectors or hoisting, so that it compiles sooner."""
    LIGHTLY_OPTIMIZED.add(kernel)
    return kernel


class Pointer(ctypes.c_void_p, Generic[_Item]):
    """An address, indexed like a C array. `Words(address)` makes or casts one."""

    item: ClassVar[Any]

    if typing.TYPE_CHECKING:

        def __init__(self, address: int | None = None) -> None: ...

    @property
    def address(self) -> int:
        return self.value or 0

    def __add__(self, items: int) -> Self:
        return type(self)(self.address + items * ctypes.sizeof(self.item))

    def __getitem__(self, index: int) -> _Item:
        return typing.cast(_Item, self.item.from_address((self + index).address).value)

    def __setitem__(self, index: int, value: _Item) -> None:
        self.item.from_address((self + index).address).value = value


class Bytes(Pointer[int]):
    item = ctypes.c_uint8


class Shorts(Pointer[int]):
    item = ctypes.c_uint16


class HalfWords(Pointer[int]):
    item = ctypes.c_uint32


class Words(Pointer[int]):
    item = ctypes.c_uint64


class Floats(Pointer[float]):
    item = ctypes.c_double


class _StructType(type(ctypes.Structure)):  # type: ignore[misc]
    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None:
        super().__init__(name, bases, namespace)
        if annotations := cls.__annotations__:
            scalars = {int: ctypes.c_int64, float: ctypes.c_double}
            cls._fields_ = [(field, scalars.get(kind, kind)) for field, kind in annotations.items()]


if typing.TYPE_CHECKING:
    _Structure = ctypes.Structure
else:
    _Structure = _StructType("_Structure", (ctypes.Structure,), {})


class Struct(_Structure):
    """A record in memory whose annotated fields are `int`, `float`, pointers or other structs.

    Kernels take it by reference and may call its methods. `Kind.from_address(n)` works in both
    worlds. The annotations must be real types, so no `from __future__ import annotations`.
    """


def _compiled_only() -> NoReturn:
    raise RuntimeError("this instruction exists only in compiled kernels")


def address_of(struct: Struct) -> int:
    """The address of a struct."""
    return ctypes.addressof(struct)


def call(function: int, *arguments: "int | Pointer[Any] | Struct") -> int:
    """What the kernel at the address `function` returns."""
    _compiled_only()


def local_words(count: int) -> Words:
    """Room for a constant number of words on the stack, not cleared."""
    _compiled_only()


def prefetch(pointer: Pointer[Any], for_writing: bool = False) -> None:
    """Start loading a cache line, or taking it from other cores. Any address is harmless."""
    _compiled_only()


def below(left: int, right: int) -> bool:
    """`left < right` as unsigned words."""
    _compiled_only()


def select(condition: bool, if_true: _Item, if_false: _Item) -> _Item:
    """One of two values, without a branch."""
    _compiled_only()


def popcount(word: int) -> int:
    """How many bits are set."""
    _compiled_only()


def trailing_zeros(word: int) -> int:
    """The index of the lowest set bit, or 64."""
    _compiled_only()


def leading_zeros(word: int) -> int:
    """How many bits lie above the highest set bit, or 64."""
    _compiled_only()


def multiply_high(left: int, right: int) -> int:
    """The upper word of the unsigned 128-bit product."""
    _compiled_only()


def float_to_bits(number: float) -> int:
    """The bits of a double. Those of non-negative numbers sort as the numbers do."""
    _compiled_only()


def bits_to_float(word: int) -> float:
    """The double with these bits."""
    _compiled_only()


def atomic_load(pointer: Pointer[int]) -> int:
    """The item, read with acquire ordering."""
    _compiled_only()


def atomic_store(pointer: Pointer[int], value: int) -> None:
    """Write the item with release ordering."""
    _compiled_only()


def atomic_add(pointer: Pointer[int], value: int) -> int:
    """Add to the item and return what it was."""
    _compiled_only()


def atomic_or(pointer: Pointer[int], value: int) -> int:
    """Set bits of the item and return what it was."""
    _compiled_only()


def compare_and_swap(pointer: Pointer[int], expected: int, value: int) -> int:
    """Write `value` if the item is `expected`; return what it was either way."""
    _compiled_only()
