"""Which built-ins may be called while compiling, because calling them changes nothing."""

import collections
import enum
import functools
import math
import re
import sys
import types
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from fewest.compiler.errors import OnceCompiled
from fewest.compiler.operations.receivers import METHODS
from fewest.compiler.shapes.base import memoised
from fewest.compiler.values import allow_list, dict_uses, objects
from fewest.compiler.values.abstract import Marker

NOT_FOLDED = Marker("NOT_FOLDED")
MUTABLE = (*objects.LISTS, set, dict)
_IMMUTABLE = (*objects.NUMBERS, str, bytes, tuple, frozenset, range, slice, type(None))
_CONTAINERS = (*MUTABLE, *objects.VIEWS)

_FUNCTIONS = {
    *(abs, all, any, ascii, bin, chr, divmod, format, hex, len, max, min, oct, ord, pow, repr),
    *(round, sorted, sum, bool, int, float, complex, str, bytes, tuple, frozenset, range),
    *(list, set, dict, bytearray, str.maketrans, int.from_bytes),
    *(function for function in vars(math).values() if callable(function)),
}
_COPIERS = {
    *("__add__", "__mul__", "__rmul__", "__or__", "__and__", "__sub__", "__xor__", "copy"),
    *("__ror__", "__rand__", "__rsub__", "__rxor__"),
    *("union", "intersection", "difference", "symmetric_difference"),
    *("split", "rsplit", "splitlines", "list", "set", "dict", "bytearray", "sorted"),
}
_READERS = _COPIERS | {
    *("__getitem__", "__contains__", "__len__", "__lt__", "__le__", "__gt__", "__ge__"),
    *("count", "index", "get", "keys", "values", "items", "issubset", "issuperset", "isdisjoint"),
}

NEVER_TABULATED = {
    str.__add__,
    str.__mul__,
    str.join,
    tuple.__add__,
    range,
    list,
    bytearray,
    set,
    dict,
    sorted,
}
"""Their tables would only grow, or hold objects that each call should make anew."""


def is_pure(function: Any) -> bool:
    if isinstance(function, METHODS):
        owner, name = function.__objclass__, function.__name__
        if owner in _IMMUTABLE:
            warns = (owner, name) == (bool, "__invert__")
            return name not in ("__iter__", "__hash__", "__reversed__") and not warns
        return owner in _CONTAINERS and name in _READERS
    if type(function) is enum.EnumMeta:
        is_lookup = bool(function.__members__) and allow_list.is_allowed(function)
        return is_lookup and allow_list.has_plain_lookup(function)
    return function in _FUNCTIONS


def unbound(method: Any) -> Any:
    """The descriptor behind a built-in's bound method, or None for anything else."""
    if not isinstance(method, (types.BuiltinMethodType, types.MethodWrapperType)):
        return None
    owner = method.__self__
    if owner is None or isinstance(owner, (type, types.ModuleType)):
        return None
    descriptor = getattr(type(owner), method.__name__, None)
    is_same = isinstance(descriptor, METHODS) and descriptor.__get__(owner) == method
    return descriptor if is_same else None


def runs_no_user_code(function: Any, choices: Sequence[Sequence[Any]]) -> bool:
    """Whether a pure built-in stays pure, given any of these choices for each argument."""
    name = getattr(function, "__name__", "")
    unused = _NEVER_CALLED.union(*(methods for methods, callers in _CALLERS if name not in callers))
    for position, things in enumerate(choices):
        kinds = set(map(type, things))
        if kinds <= _SCALARS:
            continue
        if not all(_is_data(kind) or kind is enum.EnumMeta for kind in kinds):
            return False
        is_shallow = position == 0 and name in _LEAVE_ITEMS_ALONE
        if is_shallow or (name == "__contains__" and position == 0 and kinds <= _HASHED):
            inner = set[type]()
        else:
            inner = _kinds_inside(things)
        if dict in inner or not inner.isdisjoint(objects.VIEWS):
            dict_uses.note_unknown()
        if objects.VALUES in (kinds | inner if name.strip("_") in ("eq", "ne") else inner):
            return False
        if not inner.isdisjoint(objects.VIEWS):
            _note_inner_views(things)
        if name in _PRINTERS:
            shown = inner | {it for it in kinds if not _prints_its_name(it, name)}
            if any(has_written_repr(it) for it in shown if issubclass(it, enum.Enum)):
                return False
        if name in _HASHERS and any(map(objects.has_written_hash, kinds | inner)):
            return False
        # Looking into a defaultdict must be noted, which only happens at the top level.
        if collections.defaultdict in inner or not all(
            _is_inert(it, unused) for it in kinds | inner
        ):
            return False
    return True


_SCALARS = {*objects.NUMBERS, str, bytes, range, type(None)}
_HASHED = {*objects.SETS, *allow_list.DICTS}
_HASHERS = {
    *("set", "frozenset", "dict", "get", "__getitem__", "__contains__"),
    *("union", "intersection", "difference", "symmetric_difference"),
    *("issubset", "issuperset", "isdisjoint"),
}
_LEAVE_ITEMS_ALONE = {
    *("len", "bool", "tuple", "list", "__len__", "__getitem__", "__add__", "__mul__", "__rmul__"),
    *("get", "keys", "values", "items", "copy"),
}
_NEVER_CALLED = frozenset({"__init__", "__setattr__", "__setitem__", "__delitem__"})
_PRINTERS = {"str", "repr", "ascii", "format", "format_map", "__mod__", *allow_list.TEXT_METHODS}
_CALLERS = (
    (allow_list.TEXT_METHODS, set(_PRINTERS)),
    (allow_list.ORDER_METHODS, {"min", "max", "sorted", "lt", "le", "gt", "ge"}),
    (allow_list.ARITHMETIC_METHODS, {"abs", "sum", "prod", "sumprod", "pow", "divmod"}),
)
"""Special methods that only a few built-ins call, and the names of those built-ins."""
for _methods, _callers in _CALLERS:
    _callers |= _methods | {name.strip("_") for name in _methods} | {"and_", "or_"}


def _prints_its_name(kind: type, function: str) -> bool:
    methods = [allow_list.class_attribute(kind, it) for it in ("__str__", "__format__")]
    return function in ("str", "format") and methods == [enum.Enum.__str__, enum.Enum.__format__]


def has_written_repr(kind: Any, outer: tuple[type, ...] = ()) -> bool:
    """Whether the `repr` of an instance may run the user's code, apart from that of its items."""
    if issubclass(kind, enum.Enum) and kind not in outer:  # it shows the member's value
        within = objects.kinds_within(it._value_ for it in kind.__members__.values())
        if type(getattr(kind, "_value_repr_", None)) is types.FunctionType or any(
            not (_is_data(it) or it in _CODE) or has_written_repr(it, (kind, *outer))
            for it in within
        ):
            return True
    method = allow_list.overridden_methods(kind).get("__repr__")
    home = getattr(method, "__globals__", {}).get("__name__")
    is_written = method is not None and home not in ("dataclasses", "reprlib", "collections")
    return is_written or objects.has_computed_fields(kind)


def _may_print_in_error(function: Any, arguments: Sequence[Any]) -> bool:
    """Whether a search may fail, and then run the user's `__repr__` for its message."""
    if type(function) is enum.EnumMeta:
        members: list[Any] = list(function)
        wanted, items = arguments[:1], members + [member._value_ for member in members]
    elif function in (list.index, collections.deque.index, range.index):
        is_whole = len(arguments) == 2 and type(arguments[0]) in objects.LISTS
        wanted, items = arguments[1:2], arguments[0] if is_whole else []
    else:
        return False
    return any(map(has_written_repr, objects.kinds_within(wanted))) and wanted[0] not in items


_BLIND_TO_ORDER = (_HASHERS | _LEAVE_ITEMS_ALONE) - {"dict", "tuple", "list"} | {
    *("__or__", "__and__", "__sub__", "__xor__"),
    *("eq", "__eq__", "__lt__", "__le__", "__gt__", "__ge__"),
}


def read_in_order(function: Any, things: Sequence[Any], sets: Iterable[Any]) -> Iterable[Any]:
    """The `sets` whose order may decide more than that of a new set, given these arguments."""
    if (name := getattr(function, "__name__", "")) in _BLIND_TO_ORDER:
        return ()
    inner = _kinds_inside(things)
    if name not in _LEAVE_ITEMS_ALONE and not inner.isdisjoint(objects.SETS):
        return sets
    return () if function is sorted and inner <= {int, str, tuple} else things


def _note_inner_views(things: Sequence[Any]) -> None:
    level, seen = list(things), set[int]()
    while level := [it for it in objects.contents_of(level) if id(it) not in seen]:
        seen.update(map(id, level))
        for view in (it for it in level if type(it) in objects.VIEWS):
            objects.note_inspection(view)


def _kinds_inside(things: Sequence[Any]) -> set[type]:
    if len(things) > 1:
        return objects.kinds_within(objects.contents_of(things))
    find = functools.partial(objects.kinds_within, objects.contents_of(things))
    return memoised(things[0], "kinds inside", find)  # type: ignore[no-any-return]


def _is_data(kind: type) -> bool:
    if issubclass(kind, (*_IMMUTABLE, *_CONTAINERS, enum.Enum)):
        return True
    return objects.is_user_class(kind)


def _is_inert(kind: type, unused: frozenset[str]) -> bool:
    """Whether a built-in that calls none of the `unused` methods runs no user's code on a kind."""
    if kind in allow_list.BUILT_IN or kind in objects.VIEWS or kind in _CODE:
        return True
    if not _is_data(kind) or not allow_list.is_allowed(kind) or objects.has_computed_fields(kind):
        return False
    methods = allow_list.overridden_methods(kind)
    proved = {"__eq__", "__ne__"} if objects.equality_group(kind) is kind else set()
    return all(map(objects.is_generated, map(methods.get, methods.keys() - unused - proved)))


_CODE = {type, enum.EnumMeta, types.FunctionType, types.BuiltinFunctionType, types.ModuleType}


_FIELD_WITH_A_DOT = r"\{[^{}:]*\."


def evaluate(function: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    """What a pure function gives, or NOT_FOLDED where it would do more than that after all."""
    if isinstance(function, METHODS) and not arguments:
        return NOT_FOLDED
    if (
        function is dict.__getitem__
        and len(arguments) == 2
        and hasattr(arguments[0], "__missing__")
    ):
        return dict.get(arguments[0], arguments[1], NOT_FOLDED)
    if function is dict.__contains__ and type(arguments[0]) is collections.defaultdict:
        return NOT_FOLDED  # the prelude's test lets the rules index it with that key
    kinds = set(map(type, (*arguments, *keywords.values())))
    if function is complex and complex in kinds and sys.version_info >= (3, 14):
        return NOT_FOLDED  # it may warn
    if _may_index(function) and collections.defaultdict in kinds:
        raise OnceCompiled("a defaultdict that a built-in may add keys to", "make it a plain dict")
    if function in (str.format, str.format_map) and re.search(_FIELD_WITH_A_DOT, arguments[0]):
        raise OnceCompiled("a format string that reads an attribute", "use an f-string")
    for argument in arguments:
        objects.note_inspection(argument)
    if _shows_sign(function, arguments) and any(
        map(_has_zero_float, (*arguments, *keywords.values()))
    ):
        if function is bytes.__mod__ or objects.kinds_within(arguments) & {frozenset, slice}:
            raise OnceCompiled("text that may show the sign of a zero", "use integers")
        return NOT_FOLDED
    if _may_print_in_error(function, arguments):
        return NOT_FOLDED
    if _could_explode(getattr(function, "__name__", "").strip("_"), arguments):
        return NOT_FOLDED
    result = function(*arguments, **keywords)
    if type(result) is tuple and any(type(it) is float and it != it for it in result[:2]):
        return NOT_FOLDED  # each `divmod` makes new NaNs, which containers tell apart
    return NOT_FOLDED if function in (sum, math.prod) and type(result) in MUTABLE else result


def _may_index(function: Any) -> bool:
    """Of the pure built-ins, only the methods of text index a dict that they are given."""
    return (
        getattr(function, "__objclass__", None) in (str, bytes, bytearray)
        and function.__name__ != "join"
    )


def makes_text(function: Any) -> bool:
    """Whether it may print the objects that it is given."""
    return getattr(function, "__name__", "") in _PRINTERS


def _shows_sign(function: Any, arguments: Sequence[Any]) -> bool:
    """Whether the result can depend on the sign of a zero."""
    name = getattr(function, "__name__", "").strip("_")
    if name in ("pow", "rpow"):
        return any(type(each) is complex for each in arguments) and type(arguments[-1]) is not int
    return name in ("str", "repr", "format", "ascii", "hex", "copysign", "atan2") or (
        function in (str.__mod__, bytes.__mod__)
    )


_SIZED_BY_A_NUMBER = {
    *("pow", "lshift", "factorial", "comb", "perm", "bytes", "bytearray", "to_bytes", "round"),
    *("zfill", "ljust", "rjust", "center", "expandtabs"),
}
_QUICK_ON_RANGES = {"len", "bool", "getitem", "contains", "index", "count", "eq", "repr", "str"}
_LARGE = 1 << 16


def _could_explode(name: str, arguments: Sequence[Any]) -> bool:
    """Whether folding a call might exhaust time or memory. The rules may never make that call."""
    if any(type(each) is range and each[_LARGE * 16 :] for each in arguments):
        return name not in _QUICK_ON_RANGES
    numbers = [abs(each) for each in arguments if isinstance(each, int)]
    if name in ("mul", "rmul"):
        sizes = [len(each) for each in arguments if isinstance(each, Sequence)]
        return bool(sizes) and math.prod(sizes + numbers) > _LARGE * 16
    if name not in _SIZED_BY_A_NUMBER or not numbers or (name, len(numbers)) == ("pow", 3):
        return False
    if name == "pow" and len(numbers) == 2:
        return (numbers[0].bit_length() - 1) * numbers[1] > _LARGE
    if name == "round" and len(arguments) == 1:
        return False
    return numbers[-1] > _LARGE


@allow_list.limits_nesting
def _has_zero_float(thing: Any) -> bool:
    """Compiled code does not know the sign of a zero."""
    if type(thing) is slice:
        thing = thing.start, thing.stop, thing.step
    if isinstance(thing, (tuple, frozenset)):  # a known container of another type is captured
        return any(map(_has_zero_float, thing))
    return (isinstance(thing, float) and not thing) or type(thing) is complex


def makes_new(function: Any, choices: Sequence[Sequence[Any]]) -> bool:
    """Whether a list, set or dict that a function returns is a new one."""
    name = getattr(function, "__name__", "")
    return name in _COPIERS or (name == "__getitem__" and type(choices[-1][0]) is slice)


def kind_made_once(function: Any) -> type | None:
    """The type of any mutable objects that CPython makes at each call, and folding only once."""
    if getattr(function, "__objclass__", None) is bytearray and "split" in function.__name__:
        return bytearray
    return dict if function is str.maketrans else None


def memo_key(thing: Any, depth: int = 0) -> Hashable:
    """Equal for two objects only if no function can tell them apart."""
    kind = type(thing)
    if kind in (int, bool, str):
        return kind.__name__, thing
    if kind is float:
        return "float", repr(thing)
    if kind is tuple and len(thing) < 8 and depth < 4:
        return tuple([memo_key(item, depth + 1) for item in thing])
    if kind is slice:
        return slice, memo_key((thing.start, thing.stop, thing.step), depth)
    return id(thing)
