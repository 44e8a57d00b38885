"""What the vocabulary of `lowlevel` compiles to."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any

from fewest.compiler.backend.builder import (
    builder,
    pointer,
    stack_words,
)
from fewest.compiler.backend.ir import ATOMIC, Operand
from fewest.compiler.errors import Unsupported
from fewest.compiler.operations.arithmetic import as_index
from fewest.compiler.operations.comparisons import truth
from fewest.compiler.operations.dispatch import BoundMethod, primitive
from fewest.compiler.operations.sequences import pick
from fewest.compiler.values import floats, integers
from fewest.compiler.values.abstract import FALSE, Const, Float, Int, Record, Value, known
from fewest.compiler.values.words import Word
from fewest.runtime import lowlevel
from fewest.runtime.lowlevel import Floats, Pointer, Struct, Words


def at_address(kind: type, address: Value) -> Value:
    """A pointer or struct of a kind."""
    return Record(kind, {"address": as_index(address)})


def _has_address(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, (Pointer, Struct))


@primitive(lowlevel.address_of)
def address_in(value: Value) -> Int:
    if type(value) is Record and _has_address(value.kind):
        return as_index(value.parts["address"])
    return as_index(value)


@primitive()
def _from_address(kind: Value, address: Value) -> Value:
    return at_address(known(kind), address)


def construct(kind: type, arguments: Sequence[Value]) -> Value | None:
    return (
        at_address(kind, address_in(*arguments or [Int(0)])) if issubclass(kind, Pointer) else None
    )


def _item_type(kind: Any) -> str:
    return "double" if issubclass(kind, Floats) else f"i{8 * ctypes.sizeof(kind.item)}"


def _loaded(item: str, ref: str) -> Value:
    if item == "double":
        return Float(ref)
    return Int(ref if item == "i64" else builder.cast("zext", ref, item, "i64"))


def _operand(item: str, value: Any) -> Operand:
    if item == "double":
        return floats.real(value).ref
    ref = address_in(value).ref
    return ref if item == "i64" else builder.cast("trunc", ref, "i64", item)


def _place(base: Value, index: Value) -> tuple[str, str]:
    item = _item_type(base.kind)
    return item, pointer(address_in(base).ref, as_index(index).ref, item)


@primitive(Pointer.__getitem__)
def _read(base: Value, index: Value) -> Value:
    item, place = _place(base, index)
    return _loaded(item, builder.load(place, item))


@primitive(Pointer.__setitem__)
def _write(base: Value, index: Value, value: Value) -> None:
    item, place = _place(base, index)
    builder.store(_operand(item, value), place, item)


@primitive(Pointer.__add__)
def _advance(base: Value, items: Value) -> Value:
    return at_address(base.kind, Int(builder.to_address(_place(base, items)[1])))


@functools.cache
def _fields_of(struct: type) -> dict[str, Any]:
    return dict(field for base in struct.__mro__ for field in vars(base).get("_fields_", ()))


def _field(owner: Value, name: str) -> tuple[Any, Value] | None:
    """A struct's field: its type, and a pointer to it."""
    if type(owner) is not Record or not issubclass(owner.kind, Struct):
        return None
    if name not in (fields := _fields_of(owner.kind)):
        return None
    address = Int((Word(address_in(owner).ref) + getattr(owner.kind, name).offset).low())
    return fields[name], at_address(Floats if fields[name] is ctypes.c_double else Words, address)


def read_field(owner: Value, name: str) -> Value | None:
    """An attribute of a pointer, a struct or a struct's class; None for any other."""
    if name == "from_address" and type(owner) is Const and _has_address(owner.value):
        return BoundMethod(Const(_from_address), owner)
    if name == "address" and type(owner) is Record and issubclass(owner.kind, Pointer):
        return address_in(owner)  # type: ignore[no-any-return]
    if (field := _field(owner, name)) is None:
        return None
    kind, place = field
    if issubclass(kind, Struct):
        return at_address(kind, address_in(place))
    value = _read(place, Int(0))
    return at_address(kind, value) if issubclass(kind, Pointer) else value


def write_field(owner: Value, name: str, value: Value) -> bool:
    if (field := _field(owner, name)) is not None:
        if issubclass(field[0], Struct):
            raise Unsupported("an assignment to a whole struct", "please report it")
        _write(field[1], Int(0), value)
    return field is not None


def _word_of(value: Any) -> Operand:
    return floats.to_bits(floats.real(value)) if value.kind is float else address_in(value).ref


@primitive(lowlevel.call)
def _call(function: Value, *arguments: Value) -> Value:
    words = [_word_of(argument) for argument in arguments]
    return Int(builder.call_indirect(pointer(as_index(function).ref), *words))


@primitive(lowlevel.local_words)
def _local_words(count: Value) -> Value:
    return at_address(Words, Int(builder.to_address(stack_words(known(count)))))


@primitive(lowlevel.prefetch)
def _prefetch(place: Value, for_writing: Value = FALSE) -> None:
    hints = ("i32", int(known(for_writing))), ("i32", 3), ("i32", 1)
    builder.call("llvm.prefetch", "void", ("ptr", pointer(address_in(place).ref)), *hints)


@primitive(lowlevel.below)
def _below(left: Value, right: Value) -> Value:
    return Word(as_index(left).ref).below(Word(as_index(right).ref))


@primitive(lowlevel.select)
def _select(condition: Value, if_true: Value, if_false: Value) -> Value:
    return pick(truth(condition), (if_false, if_true))


@primitive(lowlevel.multiply_high)
def _multiply_high(left: Value, right: Value) -> Value:
    a, b = (Word(as_index(each).ref).resized(128) for each in (left, right))
    return Int((a * b >> 64).low())


@primitive(lowlevel.float_to_bits)
def _float_to_bits(number: Any) -> Value:
    return Int(floats.to_bits(floats.real(number)))


@primitive(lowlevel.bits_to_float)
def _bits_to_float(word: Value) -> Value:
    return floats.from_bits(as_index(word).ref)


@primitive(lowlevel.atomic_load)
def _atomic_load(base: Value) -> Value:
    item, place = _place(base, Int(0))
    return _loaded(item, builder.load(place, item, ATOMIC))


@primitive(lowlevel.atomic_store)
def _atomic_store(base: Value, value: Value) -> None:
    item, place = _place(base, Int(0))
    builder.store(_operand(item, value), place, item, ATOMIC)


@primitive(lowlevel.compare_and_swap)
def _compare_and_swap(base: Value, expected: Value, value: Value) -> Value:
    item, place = _place(base, Int(0))
    operands, pair = (place, _operand(item, expected), _operand(item, value)), f"{{{item}, i1}}"
    outcome = builder.emit("cmpxchg", pair, operands, ("ptr", item, item))
    return _loaded(item, builder.extract(outcome, pair, 0, item))


def _atomically(operation: str) -> Callable[[Value, Value], Value]:
    def change(base: Value, value: Value) -> Value:
        item, place = _place(base, Int(0))
        operands = place, _operand(item, value)
        return _loaded(item, builder.emit("atomicrmw", item, operands, ("ptr", item), operation))

    return change


def _counting(operation: str) -> Callable[[Value], Value]:
    return lambda word: integers.count_bits(operation, as_index(word))


primitive(lowlevel.atomic_add)(_atomically("add"))
primitive(lowlevel.atomic_or)(_atomically("or"))
primitive(lowlevel.popcount)(_counting("ctpop"))
primitive(lowlevel.trailing_zeros)(_counting("cttz"))
primitive(lowlevel.leading_zeros)(_counting("ctlz"))
