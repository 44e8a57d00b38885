"""A layout: the one number that stands for each state."""

import threading
from array import array
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any

from fewest.compiler.errors import AmbiguousStates, Unsupported, unknown_equality
from fewest.compiler.shapes import ranges
from fewest.compiler.shapes.base import DoesNotFit, Field, Shape
from fewest.compiler.values import objects
from fewest.compiler.values.abstract import INT64_MAX, INT64_MIN
from fewest.compiler.values.equal_keys import plain_equivalent
from fewest.compiler.values.words import words_for

OVERFLOW_BITS = 32
_MIN_IN_BULK = 32
_BATCH = 4096


class OverflowTable:
    """The states that fit no shape, because they hold integers past 64 bits, each with a number."""

    def __init__(self) -> None:
        self.states: list[Any] = []
        self._numbers: dict[Any, int] = {}
        self._only_sought: set[int] = set()
        self._lock = threading.Lock()

    def __reduce__(self) -> Any:
        return OverflowTable, (), {"states": self.states, "_numbers": self._numbers}

    def number(self, thing: Any, is_state: bool) -> int:
        """A goal gets its number before any state equals it. The first that does replaces it."""
        with self._lock:
            number = self._numbers.setdefault(thing, len(self.states))
            if number == len(self.states):
                self.states.append(thing)
                self._only_sought.add(number)
            if is_state and number in self._only_sought:
                self.states[number] = thing
                self._only_sought.remove(number)
            elif is_state and _types_in(thing) != _types_in(self.states[number]):
                raise AmbiguousStates(
                    "equal states of different types that hold integers past 64 bits",
                    "keep to one type, from the start state on",
                )
            return number


def _types_in(thing: Any) -> list[type]:
    parts = [thing]
    for part in parts:
        parts += objects.contents_of([part])
    return list(map(type, parts))


def is_oversized(thing: Any, numbers: tuple[type, ...] = (int,)) -> bool:
    """Whether it holds a number that is past 64 bits."""
    pending, seen = [thing], set()
    for each in pending:
        if type(each) in numbers and not INT64_MIN <= each <= INT64_MAX:
            return True
        if id(each) not in seen:
            seen.add(id(each))
            pending += objects.contents_of([each])
    return False


class Layout:
    """States are equal exactly when their numbers are.

    With `overflow`, the top bit marks a state kept on the side, which only CPython expands.
    """

    def __init__(self, shape: Shape, overflow: OverflowTable | None = None) -> None:
        self.shape, self.overflow = shape, overflow
        self.bits = shape.width if overflow is None else max(shape.width, OVERFLOW_BITS) + 1
        self.words = words_for(self.bits)
        self._has_ranges = ranges.has_ranges(shape)
        for state in overflow.states if overflow is not None else ():
            self._require_no_code(state)

    def emptied(self) -> "Layout":
        """The same layout for another search, which numbers its own oversized states."""
        return self if self.overflow is None else Layout(self.shape, OverflowTable())

    def pack(self, state: Any) -> int | None:
        """A state's number, or None if the layout must widen first."""
        if self._has_ranges and not ranges.are_canonical(state):
            return None
        try:
            return self.shape.pack(state)
        except DoesNotFit:
            if self.overflow is not None and is_oversized(state):
                self._require_no_code(state)
                return 1 << self.bits - 1 | self.overflow.number(state, is_state=True)
            return None

    def find(self, thing: Any) -> int | None:
        """The number of the state that equals an object, whatever its own type.

        None is a proof that no state of this layout does. Where only CPython can tell, this raises
        Unsupported.
        """
        if self._has_ranges and not ranges.are_canonical(plain_equivalent(thing)):
            raise unknown_equality(range)
        try:
            code = self.shape.try_pack(thing, strict=False)
        except Unsupported:
            code = self.shape.try_pack(plain_equivalent(thing), strict=False)
        if code is not None and self.has_written_hash and hash(self.unpack(code)) != hash(thing):
            raise AmbiguousStates("a __hash__ that differs between equal objects", "hash a tuple")
        if code is not None or self.overflow is None:
            return code
        for kind in objects.kinds_within([thing := plain_equivalent(thing)]):
            objects.require_plain_equality(kind)
        if is_oversized(thing, (int, float)):
            return 1 << self.bits - 1 | self.overflow.number(thing, is_state=False)
        return None

    @cached_property
    def has_written_hash(self) -> bool:
        """Whether hashing a state runs a method of the user's, which may tell equal ones apart."""
        shapes = [self.shape]
        for shape in shapes:
            shapes += shape.parts
        return any(objects.has_written_hash(shape.kind) for shape in shapes)

    def _require_no_code(self, oversized: Any) -> None:
        if self.shape.try_pack(oversized, strict=False) is not None:
            raise AmbiguousStates("a float that equals an integer past 64 bits", "use one type")

    def unpack(self, number: int) -> Any:
        if self.overflow is not None and number >> self.bits - 1:
            return self.overflow.states[number % (1 << OVERFLOW_BITS)]
        return self.shape.unpack(number)

    def unpack_all(self, numbers: bytes | list[int]) -> Iterable[Any]:
        """Many states at once, from their words or their numbers. A few thousand are quickest."""
        if isinstance(numbers, list) and len(numbers) < _MIN_IN_BULK:
            return list(map(self.unpack, numbers))
        size, data = 8 * self.words, self.as_words(numbers)
        if self.overflow is not None or len(data) < _MIN_IN_BULK * size:
            rows = (data[start : start + size] for start in range(0, len(data), size))
            return [self.unpack(int.from_bytes(row, "little")) for row in rows]
        return self._unpack_in_bulk(data)

    def as_words(self, numbers: bytes | list[int]) -> bytes:
        """The words of some states, from their numbers unless they are given as words."""
        if isinstance(numbers, bytes):
            return numbers
        if self.words == 1:
            return array("Q", numbers).tobytes()
        return b"".join([number.to_bytes(8 * self.words, "little") for number in numbers])

    def unpack_each(self, numbers: Iterable[int]) -> Iterator[Any]:
        """Any number of states, a batch at a time."""
        source = iter(numbers)
        batches = iter(lambda: list(islice(source, _BATCH)), [])
        return chain.from_iterable(map(self.unpack_all, batches))

    @cached_property
    def pack_often(self) -> Callable[[Any], int | None]:
        """`pack`, several times as quick once it has been made."""
        from fewest.states.quick_packing import quick_packer

        return quick_packer(self.shape, Layout(self.shape, self.overflow).pack)

    @cached_property
    def find_often(self) -> Callable[[Any], int | None]:
        """`find`, several times as quick once it has been made."""
        from fewest.states.quick_packing import quick_packer

        return quick_packer(self.shape, Layout(self.shape, self.overflow).find)

    @cached_property
    def _unpack_in_bulk(self) -> Callable[[bytes], Iterable[Any]]:
        from fewest.states.unpacking import Fields, unpacker

        unpack, words = unpacker(self.shape), self.words
        return lambda data: unpack(Fields(data, words), 0)

    def __reduce__(self) -> Any:
        return Layout, (self.shape, self.overflow)

    def holds(self, states: Iterable[Any]) -> bool:
        return all(self.pack(state) is not None for state in states)

    def fields(self) -> list[Field]:
        """The bit fields of a number, lowest first."""
        if self.overflow is not None:
            return [Field(0, self.bits, 1 << self.bits)]
        return list(self.shape.fields())
