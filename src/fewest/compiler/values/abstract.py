"""Abstract values. Each stands for what a Python expression will hold at run time.

Values never change. A mutable object is a `Cell`, whose contents live in `builder.state.slots`.
"""

import math
import struct
from collections.abc import Callable, Hashable
from typing import Any

from fewest.compiler.backend.builder import RangeFacts, builder
from fewest.compiler.backend.ir import Operand
from fewest.compiler.errors import LostAlias, NeedsUnrolling, OnceCompiled, Unsupported
from fewest.compiler.values import allow_list, numpy_types

INT64_MIN, INT64_MAX = -(1 << 63), (1 << 63) - 1
MAX_EXACT_FLOAT = 1 << 53
"""Whole numbers up to this size are exact as floats."""


class Value:
    """`kind` is the Python type, or `object` where there are several."""

    __slots__ = ()
    kind: Any


class Const(Value):
    """An object known while compiling, other than a number that `Int` or `Float` can hold."""

    __slots__ = ("kind", "value")

    def __init__(self, value: Any) -> None:
        self.value = value
        self.kind = type(value)


class Int(Value):
    """An integer from `low` to `high`: an int, a bool, or a float without a fraction.

    A bool may have its one-bit register in `bit`, and the facts that follow from each answer.
    """

    __slots__ = ("bit", "high", "if_false", "if_true", "kind", "low", "ref")

    def __init__(
        self, ref: Operand, low: int = INT64_MIN, high: int = INT64_MAX, kind: type = int
    ) -> None:
        if isinstance(ref, int):
            low = high = ref
        self.ref = low if low == high else ref
        self.low = low
        self.high = high
        self.kind = kind
        self.bit = ""
        self.if_true: RangeFacts | None = None
        self.if_false: RangeFacts | None = None

    @property
    def known(self) -> int | None:
        return self.low if self.low == self.high else None

    def refined(self) -> "Int":
        """This number, with its range narrowed by the branches taken so far."""
        fact = builder.state.facts.get(self.ref)  # type: ignore[arg-type]
        return self if fact is None else self.within(*fact)

    def within(self, low: int, high: int) -> "Int":
        """This number, given that it lies in a range."""
        if low <= self.low and self.high <= high:
            return self
        low = max(low, self.low)
        return Int(self.ref, low, max(low, min(high, self.high)), self.kind)

    def as_kind(self, kind: type) -> "Int":
        return self if kind is self.kind else Int(self.ref, self.low, self.high, kind)


class Float(Value):
    """A double. The sign of a zero is not tracked, so what could show it is never compiled."""

    __slots__ = ("known", "ref")
    kind = float

    def __init__(self, ref: str, known: float | None = None) -> None:
        self.ref = ref
        self.known = known


class Symbol(Value):
    """One of a few known objects: characters, enum members, None, functions."""

    __slots__ = ("index", "kind", "options")

    def __init__(self, index: Int, options: tuple[Any, ...]) -> None:
        self.index = index
        self.options = options
        kinds = set(map(type, options))
        if StandIn in kinds:
            StandIn.refuse()
        self.kind = kinds.pop() if len(kinds) == 1 else object


class Items(Value):
    """A tuple, string or list's contents whose length is known, held item by item."""

    __slots__ = ("items", "kind")

    def __init__(self, kind: type, items: tuple[Value, ...]) -> None:
        self.kind = kind
        self.items = items


class Record(Value):
    """An object made of named parts: an instance, a complex number, a range."""

    __slots__ = ("kind", "parts")

    def __init__(self, kind: type, parts: dict[str, Value]) -> None:
        self.kind = kind
        self.parts = parts


class Union(Value):
    """The alternative that `tag` selects. The others hold garbage."""

    __slots__ = ("alternatives", "tag")
    kind = object

    def __init__(self, tag: Int, alternatives: tuple[Value, ...]) -> None:
        self.tag = tag
        self.alternatives = alternatives


class Untracked(Value):
    """What a slot holds when the compiler lost track of it. Only reading it is refused."""

    __slots__ = ("_category", "_reason")
    kind = object

    def __init__(self, reason: Unsupported) -> None:
        self._reason = reason.args
        self._category = type(reason) if isinstance(reason, OnceCompiled) else Unsupported

    def refusal(self) -> Unsupported:
        return self._category(*self._reason)


class Cell(Value):
    """A mutable object that the rules made. Two cells are the same object only if identical."""

    __slots__ = ("created_at", "kind", "site")

    def __init__(self, contents: Value) -> None:
        # An instance holds a union where paths gave it different attributes.
        self.kind = (contents.alternatives[0] if type(contents) is Union else contents).kind
        self.created_at = builder.unit.next_id()
        self.site = builder.call_stack
        builder.state.slots[self] = contents

    def get(self, access: Hashable = "read") -> Any:
        """The contents."""
        contents = builder.state.slots.get(self)
        if contents is None or type(contents) is Untracked:
            raise shared_in_loop(self.kind)
        if builder.accesses is not None:
            builder.accesses.append((self, access))
        return contents

    def set(self, contents: Value, access: Hashable = "write") -> None:
        if self in builder.state.sealed:
            raise changed_after_storing(self)
        if type(lost := builder.state.slots.get(self)) is Untracked:
            raise OnceCompiled(*lost.refusal().args)  # a loop may have moved it to another cell
        if builder.accesses is not None:
            builder.accesses.append((self, access))
        builder.state.slots[self] = contents

    def seal_as(self, role: str) -> None:
        """Refuse any later change, where the first release allowed one."""
        builder.unit.memo[self, "sealed as"] = role
        builder.state.sealed |= {self}

    def seal(self) -> Value:
        """The contents, for copying into a container. Any later change to the cell is refused."""
        builder.state.sealed |= {self}
        contents: Value = self.get()
        return contents


def shared_in_loop(kind: type) -> LostAlias:
    return LostAlias(
        f"a {kind.__name__} that a loop shares between two names", "copy it, or use a tuple"
    )


def changed_after_storing(value: Value) -> Unsupported:
    if type(value) is Cell and (role := builder.unit.memo.get((value, "sealed as"))):
        return OnceCompiled(f"a change to {role}", "change a copy")
    kind = value.kind
    if kind.__name__ == "defaultdict":
        return LostAlias("indexing a stored defaultdict, which may add a key", "use get")
    return NeedsUnrolling(
        f"a change to a {kind.__name__} that is part of a state or of another container",
        "change a copy",
    )


class StandIn:
    """Takes the place of data that is passed at run time. Only `wrap` can make anything of it."""

    __slots__ = ("load",)

    def __init__(self, load: Callable[[], Value]) -> None:
        self.load = load

    def refuse(*_: Any) -> Any:
        raise Unsupported("this use of data that is passed at run time", "please report it")

    __eq__ = __hash__ = __bool__ = __repr__ = __format__ = __getattr__ = refuse
    __len__ = __iter__ = __getitem__ = __contains__ = __index__ = __lt__ = __gt__ = refuse


class Marker:
    """A unique object with a readable name."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name


UNKNOWN = Marker("UNKNOWN")
MISSING: Any = Marker("MISSING")
"""The default of an argument that the prelude must tell from every real one."""
UNBOUND = Const(Marker("UNBOUND"))
NONE = Const(None)
TRUE, FALSE = Int(1, kind=bool), Int(0, kind=bool)
ZERO, ONE = Int(0), Int(1)


def wrap(value: Any) -> Value:
    """The value that stands for a known object."""
    kind = type(value)
    if kind is int and INT64_MIN <= value <= INT64_MAX:
        return Int(value)
    if kind is bool:
        return TRUE if value else FALSE
    if kind is float:
        if math.isfinite(value) and value.is_integer() and abs(value) <= MAX_EXACT_FLOAT:
            return Int(int(value), kind=float)
        # Containers compare a NaN by its identity, which is not tracked, so it is never known.
        return Float(f"0x{float_bits(value):016X}", None if math.isnan(value) else value)
    if kind is StandIn:
        return value.load()  # type: ignore[no-any-return]
    if kind is not str and kind is not tuple:
        if numpy_types.is_scalar(kind):
            return Record(kind, {numpy_types.ITEM: wrap(numpy_types.plain(value))})
        allow_list.require_allowed(value)
    return Const(value)


def float_bits(number: float) -> int:
    return int.from_bytes(struct.pack("<d", number), "little")


def known(value: Value) -> Any:
    """The object that a value stands for, or UNKNOWN."""
    if type(value) is Const:
        return value.value
    if type(value) is Int:
        number = value.refined().known
        return UNKNOWN if number is None else value.kind(number)
    if type(value) is Float:
        return UNKNOWN if value.known is None else value.known
    if type(value) is Items and issubclass(value.kind, (tuple, str, bytes)):
        items = []
        for item in value.items:
            if (item := known(item)) is UNKNOWN:
                return UNKNOWN
            items.append(item)
        return sequence_of(value.kind, items)
    if type(value) is Record and is_made_by_call(value.kind):
        parts = [known(part) for part in value.parts.values()]
        return UNKNOWN if any(part is UNKNOWN for part in parts) else value.kind(*parts)
    return UNKNOWN


def is_made_by_call(kind: type) -> bool:
    """Whether calling a class with a record's parts gives the object."""
    return kind in (complex, range, slice) or numpy_types.is_scalar(kind)


def sequence_of(kind: Any, items: Any) -> Any:
    """A real sequence of a kind, made without running a subclass's constructor."""
    if kind is str:
        return "".join(items)
    return tuple.__new__(kind, items) if issubclass(kind, tuple) else kind(items)


def symbol(index: Int, options: tuple[Any, ...]) -> Value:
    return Symbol(index, options) if index.known is None else wrap(options[index.known])


def union(tag: Int, alternatives: tuple[Value, ...]) -> Value:
    return Union(tag, alternatives) if tag.known is None else alternatives[tag.known]


def refine(value: Value) -> Value:
    """The value, as far as the branches taken so far have narrowed it."""
    if type(value) is Int:
        return value.refined()
    if type(value) is Union and (tag := value.tag.refined().known) is not None:
        return refine(value.alternatives[tag])
    if type(value) is Symbol and (index := value.index.refined().known) is not None:
        return wrap(value.options[index])
    return value


def contents(value: Value) -> Any:
    """What a cell holds, or else the value itself."""
    return value.get() if type(value) is Cell else value


def pair(first: Value, second: Value) -> Items:
    return Items(tuple, (first, second))
