"""Reading NumPy's arrays, and the methods of its scalars. They are known by name."""

import math
import types
from collections.abc import Callable, Sequence
from typing import Any

from fewest.compiler.errors import Unsupported, unknown_call
from fewest.compiler.operations import numpy_scalars
from fewest.compiler.operations.arithmetic import as_index, binary
from fewest.compiler.operations.builtins import is_known, refuse
from fewest.compiler.operations.constant_folding import Keywords, kinds_of
from fewest.compiler.operations.containers import spread
from fewest.compiler.operations.dispatch import handles_calls, implements_by_name, primitive, run
from fewest.compiler.operations.eager_iteration import without_handlers
from fewest.compiler.operations.sequences import (
    checked_index,
    clamp,
    item_at,
    sequence,
    slice_parts,
)
from fewest.compiler.shapes.ndarrays import NAMES, as_record
from fewest.compiler.values import integers, numpy_types
from fewest.compiler.values.abstract import (
    UNKNOWN,
    ZERO,
    Const,
    Int,
    Items,
    Record,
    Value,
    known,
    refine,
    wrap,
)
from fewest.compiler.values.guards import fail
from fewest.compiler.values.words import Word


@handles_calls(types.MethodDescriptorType, types.WrapperDescriptorType)
def _call_method(method: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    """A method in C that nothing else implements."""
    owner, methods = method.__objclass__, {}
    if owner.__module__ == "numpy" and arguments and issubclass(arguments[0].kind, owner):
        if numpy_types.is_array(arguments[0].kind):
            methods = _OF_ARRAYS
        elif numpy_types.is_scalar(arguments[0].kind):
            methods = _OF_SCALARS
    if method.__name__ not in methods or keywords:
        if methods is not _OF_ARRAYS:
            raise unknown_call(method.__qualname__)
        raise Unsupported(
            f"a call to {method.__qualname__}", "index it, or use tolist() beforehand"
        )
    return run(methods[method.__name__], *arguments)  # type: ignore[no-any-return]


@primitive()
def _length(array: Value) -> Value:
    return next(iter(spread(as_record(array).parts["shape"])), None) or fail()


@primitive()
def _subscript(array: Value, index: Value) -> Value:
    return _at(array, *(spread(index) if issubclass(index.kind, tuple) else [index]))  # type: ignore[no-any-return]


@primitive(split=0)
def _at(array: Value, *indices: Value) -> Value:
    items, kind, _, offset, shape, strides = map(as_record(array).parts.__getitem__, NAMES)
    lengths, steps = [as_index(each) for each in spread(shape)], spread(strides)
    if known(kind) is UNKNOWN:
        raise Unsupported("a choice between arrays of different types", "give them one dtype")
    if len(indices) > len(lengths) and all(each.kind is int for each in indices):
        fail()
    place, kept = Word(as_index(offset).ref), []
    for axis, (length, step) in enumerate(zip(lengths, steps, strict=True)):
        start, count = _along(array, indices[axis], length) if indices[axis:] else (ZERO, length)
        place += Word(start.ref) * Word(as_index(step).ref)
        kept += [] if count is None else [(count, step)]
    if len(indices) > len(lengths):
        raise Unsupported("this index of an array", "use integers and slices")
    offset = Int(place.low(), 0, 1 << 40)
    if not kept:
        item = item_at(sequence(items), offset)
        return item if known(kind) is None else numpy_scalars.scalar(known(kind), item)
    shape, strides = (Items(tuple, column) for column in zip(*kept, strict=True))
    parts = items, kind, Int(len(kept)), offset, shape, strides
    return Record(array.kind, dict(zip(NAMES, parts, strict=True)))


def _along(array: Value, index: Value, length: Int) -> tuple[Int, Int | None]:
    """The first position that an index takes on an axis and, for a slice, how many it takes."""
    if (index := refine(index)).kind is slice:
        start, stop, step = slice_parts(array, index)
        if known(step) not in (None, 1):
            raise Unsupported("a slice of an array with a step", "loop over a range of indices")
        first = clamp(start, length, ZERO)
        return first, integers.maximum(integers.subtract(clamp(stop, length, length), first), 0)
    # A bool, a list or None would select in another way.
    if not all(map(_is_integer, kinds_of(index))):
        raise Unsupported(f"an array indexed by a {index.kind.__name__}", "use integers and slices")
    return checked_index(index, length), None


def _is_integer(kind: Any) -> bool:
    return kind is not bool and (issubclass(kind, int) or numpy_types.item_type(kind) is int)


def _rows(array: Any) -> Any:
    return (array[position] for position in range(len(array)))


def _flat(array: Any) -> Any:
    if not is_known(array.ndim):
        refuse("a choice between arrays of different dimensions", "give them one shape")
    if array.ndim == 0 or _holds_objects(array):
        refuse("this method of such an array", "use tolist() before the search")
    if array.ndim == 1:
        yield from array
    else:
        for row in array:
            yield from _flat(row)


@primitive()
def _holds_objects(array: Value) -> Value:
    return wrap(
        known(as_record(array).parts["<type>"]) in (None, UNKNOWN, numpy_types.module().str_)
    )


@primitive()
def _as_numpy_bool(truth: Value) -> Value:
    return numpy_scalars.scalar(numpy_types.module().bool_, truth)


def _any(array: Any) -> Any:
    return _as_numpy_bool(any(_flat(array)))


def _all(array: Any) -> Any:
    return _as_numpy_bool(all(_flat(array)))


@primitive()
def _zero_of_sum(array: Value) -> Value:
    """Floats are left out: NumPy adds them in an order of its own, and spreads a NaN."""
    kind = known(as_record(array).parts["<type>"])
    if kind in (None, UNKNOWN) or numpy_types.item_type(kind) not in (int, bool):
        raise Unsupported("this method of an array of such items", "use a loop")
    return wrap(numpy_types.module().zeros(0, kind).sum())


def _sum(array: Any) -> Any:
    return sum(_flat(array), _zero_of_sum(array))


def _extreme(best_of: Any) -> Any:
    def method(array: Any) -> Any:
        _zero_of_sum(array)
        return best_of(_flat(array))

    return method


def _to_list(array: Any) -> Any:
    if not is_known(array.ndim) or array.ndim != 1:
        refuse("tolist() of an array with several dimensions", "call it before the search")
    return [array.item(position) for position in range(len(array))]


@primitive()
def _is_array(value: Value) -> Value:
    return wrap(numpy_types.is_array(value.kind))


def _function_for(method: Any) -> Any:
    def function(array: Any) -> Any:
        if not _is_array(array):
            refuse("one of NumPy's functions on what is not an array", "use the built-in")
        return method(array)

    return function


@primitive()
def _as_scalar(value: Value) -> Value:
    """A number as NumPy's functions take it."""
    numpy = numpy_types.module()
    kind = {int: numpy.int_, float: numpy.float64}.get(value.kind, value.kind)
    if numpy_types.item_type(kind) not in (int, float):
        raise Unsupported(f"NumPy's function of a {value.kind.__name__}", "work on single numbers")
    return numpy_scalars.scalar(kind, numpy_scalars.converted(value, kind))


@implements_by_name("numpy", "absolute")
def _numpy_absolute(number: Any) -> Any:
    return abs(_as_scalar(number))


@implements_by_name("numpy", "sqrt")
@primitive()
def _numpy_sqrt(value: Value) -> Value:
    numpy, number = numpy_types.module(), _as_scalar(value)
    if type(numpy.sqrt(number.kind(1))) is not numpy.float64:
        raise Unsupported("NumPy's square root of a narrow integer", "use math.sqrt")
    return numpy_scalars.scalar(numpy.float64, without_handlers(Const(math.sqrt), number))


@primitive()
def _item_of_array(array: Value, *indices: Value) -> Value:
    is_complete = len(indices) == known(as_record(array).parts["ndim"]) != 0
    if not is_complete or not numpy_types.is_scalar((item := _at(array, *indices)).kind):
        raise Unsupported("this use of item()", "give an index for each dimension")
    return numpy_scalars.item_of(item) if known(as_record(array).parts["<type>"]) else item


@primitive()
def _item_of_scalar(value: Value) -> Value:
    if numpy_types.item_type(value.kind) is str:
        raise Unsupported("item() of one of NumPy's strings", "use str()")
    return numpy_scalars.item_of(value)


@primitive()
def _absolute(value: Value) -> Value:
    return numpy_scalars.unary("abs", value, binary, lambda item: run(abs, item))


_REDUCTIONS = {"any": _any, "all": _all, "sum": _sum, "min": _extreme(min), "max": _extreme(max)}
for _name, _method in _REDUCTIONS.items():
    implements_by_name("numpy", _name)(_function_for(_method))
_OF_ARRAYS: dict[str, Callable[..., Any]] = {
    "__len__": _length,
    "__getitem__": _subscript,
    "__iter__": _rows,
    **_REDUCTIONS,
    "tolist": _to_list,
    "item": _item_of_array,
}
_OF_SCALARS: dict[str, Callable[..., Any]] = {"item": _item_of_scalar, "__abs__": _absolute}
