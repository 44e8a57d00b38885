"""What a written `__hash__` may use. Its result is never needed, so none is computed."""

from typing import Any

from fewest.compiler.operations.arithmetic import fall_back
from fewest.compiler.operations.builtins import inherits, refuse, special, written_by_user
from fewest.compiler.operations.dict_set import kind_of
from fewest.compiler.operations.dispatch import implements
from fewest.compiler.operations.hashing import (
    CALL_HASHES,
    hash_each_kind,
    hashed_fields,
    holds_new_address,
    holds_written_hash,
    is_hashing,
    require_hashable,
    require_no_new_nan,
)


def _unknown(*_: Any) -> Any:
    refuse("this use of a hash or of a text in __hash__", "return the hash of a tuple")


class Number:
    """Some integer."""

    stands_in_for = int

    def _combine(self, other: Any) -> Any:
        return self if kind_of(other) is Number or type(other) is int else _unknown()

    def _reduce(self, other: Any) -> Any:
        return self if type(other) is int and other > 0 else fall_back()

    def __lshift__(self, other: Any) -> Any:
        return self._reduce(other) if type(other) is int and other < 1 << 16 else fall_back()

    def __neg__(self) -> Any:
        return self

    __abs__ = __invert__ = __neg__
    __rmod__ = __rfloordiv__ = __rlshift__ = __rrshift__ = __pow__ = __rpow__ = _unknown
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _combine
    __xor__ = __rxor__ = __and__ = __rand__ = __or__ = __ror__ = _combine
    __mod__ = __floordiv__ = __rshift__ = _reduce
    __eq__ = __bool__ = __lt__ = __le__ = __gt__ = __ge__ = _unknown

    def __hash__(self) -> int:
        return 0


class Text:
    """Some string."""

    stands_in_for = str

    def __add__(self, other: Any) -> Any:
        return self if kind_of(other) is Text or type(other) is str else _unknown()

    __radd__ = __add__
    __eq__ = __bool__ = __len__ = __lt__ = __le__ = __gt__ = __ge__ = _unknown

    def __hash__(self) -> int:
        return 0


@implements(CALL_HASHES)
def call_hashes(value: Any) -> None:
    if written_by_user(value, "__hash__"):
        result = special(value, "__hash__")
        if kind_of(result) is not Number and not isinstance(result, int):
            fall_back()
    elif not holds_written_hash(value) or inherits(value, "__hash__", list):
        require_hashable(value)
    elif inherits(value, "__hash__", tuple):
        for item in value:
            hash_each_kind(item)
    else:
        for name in hashed_fields(value):
            hash_each_kind(getattr(value, name))


@implements(hash)
def hash_(value: Any) -> Any:
    if not is_hashing():
        refuse("a call to hash", "use the value itself, as a key or in a comparison")
    require_no_new_nan(value)
    hash_each_kind(value)
    return Number()


@implements(*(kind.__hash__ for kind in (int, str, frozenset)))
def built_in_hash(value: Any) -> Any:
    return hash_(value)


@implements(tuple.__hash__)
def tuple_hash(value: tuple[Any, ...]) -> Any:
    return hash_(tuple(value))


@implements(vars)
def vars_(value: Any) -> Any:
    if not is_hashing():
        refuse("a call to vars", "name each attribute")
    return value.__dict__


@implements(id, object.__hash__)
def identity(value: Any) -> Any:
    if not is_hashing():
        refuse("a call to id", "compare objects with `is`")
    if not inherits(value, "__eq__", object) or holds_new_address(value):
        refuse("a __hash__ that differs between equal objects", "return the hash of a tuple")
    return Number()
