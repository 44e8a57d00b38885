"""The one allow-list of types, for states, goals, captured data and objects that the rules make.

The compiler knows the exact types in `BUILT_IN` and `numpy_types`. It admits three more families by
inspecting the class, and so proving that it changes nothing that compiled code takes for granted:

- subclasses of `tuple` and `dict`, and enums mixed with `int` or `str`, that override only methods
  which the compiler always looks up;
- classes written in Python, with a plain metaclass and only the special names listed here;
- foreign types, such as modules and regular expressions, which no built-in operation accepts.

Any other subclass of a built-in type would be mistaken for its base, so it is refused on sight.
Every object enters the compiler through `require_allowed` or `require_allowed_objects`.
"""

import abc
import collections
import copyreg
import enum
import functools
import threading
import types
import typing
import weakref
from collections.abc import Callable, Iterable, Iterator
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
    " int float complex bytes round floor ceil trunc setattr"
)
"""Those that operators and built-ins call. Each must be a plain function."""
_COPY_HOOKS = _special(
    "copy deepcopy new getnewargs getnewargs_ex getstate setstate reduce reduce_ex"
)
_ORDINARY_NAMES = _special(
    "name qualname module doc slots match_args dataclass_fields post_init key cmp nonzero div"
)
"""To CPython's operators and built-ins, they are attributes like any other."""
READABLE_NAMES = (_SPECIAL_METHODS | _ORDINARY_NAMES) | _special(
    "class dict new hash copy deepcopy replace members wrapped"
)
"""The only special names that rules may read."""


class _Empty:
    """It has the names that this release of Python gives to every class."""


_CLASS_NAMES = (_SPECIAL_METHODS | _COPY_HOOKS | _ORDINARY_NAMES).union(vars(_Empty)) | _special(
    "hash delattr get set_name enter exit dir unicode replace slotnames classdictcell classcell"
    " annotations annotate annotate_func annotations_cache conditional_annotations"
    " init_subclass class_getitem orig_bases parameters type_params dataclass_params"
    " abstractmethods subclasshook protocol_attrs non_callable_proto_members"
    " callable_proto_members_only new_member signature final deprecated wrapped version author"
    " sizeof html rich rich_repr rich_console rich_measure"
)
"""The only special names that a class may define. So it cannot hook into reading attributes."""
_METACLASSES = type, abc.ABCMeta, enum.EnumMeta, type(typing.Protocol)
_ENUMS = enum.Enum, enum.IntEnum, enum.StrEnum, enum.Flag, enum.IntFlag
TUPLE_FIELD = type(vars(collections.namedtuple("Any", "field"))["field"])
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


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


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
    if not is_from_enum(member):
        return False
    names = TEXT_METHODS if name in TEXT_METHODS else [name]
    return any(member is vars(it).get(n) for it in _ENUMS if issubclass(kind, it) for n in names)


def is_from_enum(member: Any) -> bool:
    return type(member) is types.FunctionType and member.__globals__ is vars(enum)


@cached_per_search
def _objection(kind: type) -> str:
    """Why a type is not allowed, or "" if it is."""
    if kind in BUILT_IN or vars(kind).get("stands_in_for") is collections.defaultdict:
        return ""
    if numpy_types.is_scalar(kind) or _is_plain_metaclass(kind):
        return ""
    if any(base.__module__ == "fewest.runtime.lowlevel" for base in kind.__mro__):
        return ""  # the pointers and structs of kernels
    if kind is type(getattr(functools, "Placeholder", None)):
        return "functools.Placeholder"
    clause = next(_objections(kind), "")
    return clause and f"a {kind.__name__}, {clause}"


def _is_plain_metaclass(kind: type) -> bool:
    """Whether it is a standard one, or adds only data, methods and ways of making objects."""
    if kind in _METACLASSES or not issubclass(kind, type):
        return kind in _METACLASSES
    names = _special("new init prepare call").union(vars(_Empty))
    return kind.__bases__ in ((type,), (abc.ABCMeta,)) and all(
        name in names if is_special(name) else type(it) in (*BUILT_IN, types.FunctionType)
        for name, it in vars(kind).items()
    )


def _objections(kind: type) -> Iterator[str]:
    if issubclass(kind, (type, types.ModuleType)) and _is_written_in_python(kind):
        yield "which changes how classes or modules behave"
    if kind in weakref.ProxyTypes:
        yield "which passes for an object of another class"
    if base := next((base for base in kind.__mro__ if base in BUILT_IN), None):
        yield from _objections_to_subclass(kind, base)
    for owner in filter(_is_written_in_python, kind.__mro__):
        if not _is_plain_metaclass(type(owner)):
            yield f"whose metaclass is {type(owner).__name__}"
        for name, member in vars(owner).items():
            if type(name) is not str or not _is_allowed_member(owner, name, member):
                yield f"which defines {name} as a {type(member).__name__}"
    if issubclass(kind, enum.Flag) and not has_plain_lookup(kind):
        yield "which is a Flag with its own _missing_"
    for name, member in sorted(overridden_methods(kind).items()):
        # A `Mapping` says in this way that it cannot be reversed, and the prelude reverses only
        # what it knows.
        if name == "__reversed__" and member is None and issubclass(kind, PackedMapping):
            continue
        if type(member) is not types.FunctionType or is_from_enum(member):
            yield f"whose {name} is not a plain function"
        owner = next(base for base in kind.__mro__ if name in vars(base))
        if is_generated(member) and member.__qualname__ != f"{owner.__qualname__}.{name}":
            yield f"whose {name} was generated as {member.__qualname__}"


def _objections_to_subclass(kind: type, base: type) -> Iterator[str]:
    is_fit = base in ((int, str) if issubclass(kind, enum.Enum) else (tuple, dict))
    own = kind.__mro__[: kind.__mro__.index(base)]
    if not is_fit or not all(map(_is_written_in_python, own)):
        yield f"which is a subclass of {base.__name__}"
        return
    hash_ = class_attribute(kind, "__hash__")
    is_written = type(hash_) is types.FunctionType and not is_generated(hash_)
    is_known = hash_ in (None, base.__hash__) or (is_written and not is_from_enum(hash_))
    if base is not dict and not is_known:
        yield f"which is a {base.__name__} that is not hashed as one"
    for name in sorted(overridden_methods(kind).keys() - _OVERRIDABLE[base]):
        yield f"which is a {base.__name__} with its own {name}"


def _is_allowed_member(owner: type, name: str, member: Any) -> bool:
    """Whether a class may hold it. A descriptor that cannot be set is checked when it is read."""
    kind = type(member)
    if kind in (types.MemberDescriptorType, types.GetSetDescriptorType):
        return member.__name__ == name and member.__objclass__ in owner.__mro__
    if name == "__hash__" and kind is types.WrapperDescriptorType:
        return member.__name__ == name and member.__objclass__ in owner.__mro__
    if name == "__hash__":
        return member is None or kind is types.FunctionType
    if is_special(name):
        is_listed = name in _CLASS_NAMES or name.startswith("__attrs_")
        return is_listed and name not in ("__dict__", "__weakref__") and not is_settable(member)
    if kind is TUPLE_FIELD:
        return issubclass(owner, tuple)
    return kind in _PROPERTIES or not is_settable(member)


_PROPERTIES = property, enum.property, types.DynamicClassAttribute


def is_settable(member: Any) -> bool:
    """Whether it is a data descriptor, which comes before what an instance holds."""
    return hasattr(type(member), "__set__") or hasattr(type(member), "__delete__")


def has_plain_lookup(kind: type) -> bool:
    """Whether calling an enum runs none of the user's code."""
    return all(it in _ENUMS for it in kind.__mro__ if "_missing_" in vars(it))


def copies_by_parts(kind: type, hook: str) -> bool:
    """Whether `copy` runs none of the user's code. `hook` is `__copy__` or `__deepcopy__`."""
    names = _COPY_HOOKS - {"__copy__", "__deepcopy__"} | {hook}
    for owner in filter(_is_written_in_python, kind.__mro__):
        if not all(_is_standard_hook(owner, name) for name in names & vars(owner).keys()):
            return False
    sets_slots = hasattr(kind, "__slots__") and "__setattr__" in overridden_methods(kind)
    return not sets_slots and (kind is complex or kind not in copyreg.dispatch_table)


def _is_standard_hook(owner: type, name: str) -> bool:
    """Whether `enum` or `namedtuple` put a hook in a class."""
    method = getattr(vars(owner)[name], "__func__", vars(owner)[name])
    if issubclass(owner, enum.Enum):
        return is_from_enum(method) or name == "__new__"
    is_of_tuple = getattr(method, "__globals__", None) is vars(collections) or is_generated(method)
    return is_of_tuple and issubclass(owner, tuple)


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
    if kind is complex and thing != thing:
        raise OnceCompiled("a complex NaN, which only its identity finds", "use None")
    # `isinstance` and `cast` take the aliases of `typing`. Their attributes are never read.
    if kind not in BUILT_IN and kind.__module__ != "typing":
        require_allowed_type(kind)
        if has_hidden_attributes(thing):
            raise OnceCompiled(f"a {kind.__name__} with attributes beside its items", "add a field")


def require_allowed_objects(kind: type, things: Iterable[Any]) -> None:
    """`require_allowed` for many objects of one type."""
    require_allowed_type(kind)
    if kind in (collections.deque, complex) or (issubclass(kind, tuple) and kind.__dictoffset__):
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
