"""The one allow-list of types, for states, goals, captured data and objects that the rules make.

The compiler knows the exact types in `BUILT_IN` and `numpy_types`. It admits three more families by
inspecting the class, and so proving that it changes nothing that compiled code takes for granted:

- subclasses of `tuple` and `dict`, and enums mixed with `int` or `str`, that override only methods
  which the compiler always looks up;
- classes written in Python, whose special methods are all plain functions;
- foreign types, such as modules and regular expressions, which no built-in operation accepts.

Any other subclass of a built-in type would be mistaken for its base, so it is refused on sight.
Every object enters the compiler through `require_allowed` or `require_allowed_objects`.
"""

import collections
import enum
import functools
import threading
import types
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar

from fewest.compiler.errors import AmbiguousStates, OnceCompiled, Unsupported
from fewest.compiler.values import numpy_types
from fewest.model.packed_mapping import PackedMapping

NUMBERS = (int, bool, float, complex)
LISTS = (list, collections.deque, bytearray)
SETS = (set, frozenset)
DICTS = (dict, collections.defaultdict, collections.Counter, collections.OrderedDict)
BUILT_IN = frozenset({*NUMBERS, *LISTS, *SETS, *DICTS, str, bytes, tuple, range, slice, type(None)})

MAX_NESTING = 40
"""How deeply data may be nested. It keeps the C stack small, whatever the recursion limit is."""


def _special(names: str) -> frozenset[str]:
    return frozenset(f"__{name}__" for name in names.split())


_OPERATORS = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
ARITHMETIC_METHODS = _special("neg pos invert abs").union(
    *(_special(f"{name} r{name} i{name}") for name in _OPERATORS.split())
)
ORDER_METHODS = _special("lt le gt ge")
TEXT_METHODS = _special("str repr format")
_SPECIAL_METHODS = (ARITHMETIC_METHODS | ORDER_METHODS | TEXT_METHODS) | _special(
    "eq ne bool len iter next reversed contains getitem setitem delitem missing call init"
    " index int float complex bytes round floor ceil trunc getattr getattribute setattr class"
)
_OVERRIDABLE_IN_VALUES = (
    ARITHMETIC_METHODS | ORDER_METHODS | TEXT_METHODS | _special("bool call init")
)
_OVERRIDABLE = {
    tuple: _OVERRIDABLE_IN_VALUES,
    int: _OVERRIDABLE_IN_VALUES,
    str: _OVERRIDABLE_IN_VALUES,
    dict: TEXT_METHODS | _special("missing call init"),
}
_C_METHODS = (types.WrapperDescriptorType, types.MethodDescriptorType)
_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_caches: list[Any] = []


def cached_per_search(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """Cache a fact about classes until `forget`, since a class can change between searches."""
    _caches.append(cached := functools.lru_cache(maxsize=2048)(function))
    return cached


def forget() -> None:
    """Inspect every class anew."""
    for cache in _caches:
        cache.cache_clear()


def class_attribute(kind: type, name: str, default: Any = None) -> Any:
    """What a class or its bases define under a name, without running any descriptor."""
    for base in kind.__mro__:
        if name in base.__dict__:
            return base.__dict__[name]
    return default


def _is_written_in_python(kind: type) -> bool:
    return kind.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE


def is_user_class(kind: type) -> bool:
    """Whether instances hold nothing but their attributes."""
    is_plain = kind.__new__ is object.__new__  # type: ignore[comparison-overlap]
    return is_plain and all(map(_is_written_in_python, kind.__mro__[:-1]))


def is_generated(function: Any) -> bool:
    """Whether `dataclass` or `namedtuple` wrote a method."""
    if type(function) is not types.FunctionType or function.__code__.co_filename != "<string>":
        return False
    by_dataclass = function.__code__.co_qualname.startswith("__create_fn__.")
    return by_dataclass or "_tuple_new" in function.__globals__


@cached_per_search
def overridden_methods(kind: type) -> dict[str, Any]:
    """The special methods that a class gets from neither C nor the `enum` module."""
    found: dict[str, Any] = {}
    for base in reversed(kind.__mro__):
        for name in _SPECIAL_METHODS & base.__dict__.keys():
            member = base.__dict__[name]
            if _is_written_in_python(base) and not _is_inherited(kind, name, member):
                found[name] = member
            else:
                found.pop(name, None)
    return found


def _is_inherited(kind: type, name: str, member: Any) -> bool:
    """Whether a member is a base's method under its own name, or one that `enum` put there."""
    if isinstance(member, _C_METHODS) and issubclass(kind, member.__objclass__):
        if name in TEXT_METHODS:
            return member.__name__ in TEXT_METHODS
        owner = next(it for it in kind.__mro__ if not _is_written_in_python(it))
        return member is class_attribute(owner, name)
    return type(member) is types.FunctionType and member.__globals__ is vars(enum)


@cached_per_search
def _objection(kind: type) -> str:
    """Why a type is not allowed, or "" if it is."""
    if kind in BUILT_IN or vars(kind).get("stands_in_for") is collections.defaultdict:
        return ""
    if numpy_types.is_scalar(kind):
        return ""
    if kind is type(getattr(functools, "Placeholder", None)):
        return "functools.Placeholder"
    methods = overridden_methods(kind)
    bases = [base for base in kind.__mro__ if base in BUILT_IN]
    if bases:
        base = bases[0]
        is_fit = base in ((int, str) if issubclass(kind, enum.Enum) else (tuple, dict))
        own = kind.__mro__[: kind.__mro__.index(base)]
        if not is_fit or not all(map(_is_written_in_python, own)):
            return f"a {kind.__name__}, which is a subclass of {base.__name__}"
        if base is not dict and class_attribute(kind, "__hash__") is object.__hash__:
            return f"a {kind.__name__}, which is a {base.__name__} that is hashed by identity"
        if refused := sorted(methods.keys() - _OVERRIDABLE[base]):
            return f"a {kind.__name__}, which is a {base.__name__} with its own {refused[0]}"
    for name, member in sorted(methods.items()):
        # A `Mapping` says in this way that it cannot be reversed, and the prelude reverses only
        # what it knows.
        if name == "__reversed__" and member is None and issubclass(kind, PackedMapping):
            continue
        if type(member) is not types.FunctionType:
            return f"a {kind.__name__}, whose {name} is not a plain function"
        owner = next(base for base in kind.__mro__ if name in vars(base))
        if is_generated(member) and member.__qualname__ != f"{owner.__qualname__}.{name}":
            return f"a {kind.__name__}, whose {name} was generated as {member.__qualname__}"
    return ""


def is_allowed(kind: type) -> bool:
    return kind in BUILT_IN or not _objection(kind)


def require_allowed_type(kind: type) -> None:
    if kind not in BUILT_IN and (objection := _objection(kind)):
        if issubclass(kind, enum.Enum):
            raise AmbiguousStates(objection, "use a plain Enum or an IntEnum")
        raise OnceCompiled(objection, "use a built-in type, a named tuple or a dataclass")


def require_allowed(thing: Any) -> None:
    """Refuse an object that the compiler could misread. What it contains is checked on access."""
    kind = type(thing)
    if kind is collections.deque and thing.maxlen is not None:
        raise Unsupported("a deque with a maxlen", "use a tuple and slice it")
    if kind not in BUILT_IN:
        require_allowed_type(kind)
        if has_hidden_attributes(thing):
            raise OnceCompiled(f"a {kind.__name__} with attributes beside its items", "add a field")


def require_allowed_objects(kind: type, things: Iterable[Any]) -> None:
    """`require_allowed` for many objects of one type."""
    require_allowed_type(kind)
    if kind is collections.deque or (issubclass(kind, tuple) and kind.__dictoffset__):
        for thing in things:
            require_allowed(thing)


def has_hidden_attributes(thing: Any) -> bool:
    """Whether it is a tuple with attributes of its own, which taking it apart would lose."""
    return isinstance(thing, tuple) and bool(getattr(thing, "__dict__", None))


_nesting = threading.local()


def limits_nesting(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Make a function that recurses into the user's data refuse what is too deep, or cyclic."""

    @functools.wraps(function)
    def limited(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        depth = getattr(_nesting, "depth", 0)
        if depth >= MAX_NESTING:
            raise Unsupported("data that is nested too deeply", "use a flat list with indices")
        _nesting.depth = depth + 1
        try:
            return function(*arguments, **keywords)
        finally:
            _nesting.depth = depth

    return limited
