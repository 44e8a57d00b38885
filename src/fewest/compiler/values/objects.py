"""How Python's objects are taken apart, and what is known of their equality.

A question of equality has three outcomes: equal, provably unequal, and unknown. `may_be_equal` is
the one place that decides it for two types, and it reports "unknown" by raising `Unsupported`.
"""

import collections
import enum
import gc
import itertools
import numbers
import types
import weakref
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.values import allow_list, dict_uses, eq_analysis, numpy_types
from fewest.compiler.values.abstract import (
    MAX_EXACT_FLOAT,
    Const,
    Items,
    Record,
    Value,
    is_made_by_call,
    wrap,
)
from fewest.compiler.values.allow_list import LISTS, NUMBERS, SETS, is_generated, is_user_class

__all__ = ["LISTS", "NUMBERS", "SETS", "is_generated", "is_user_class"]

VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
VALUES = VIEWS[1]
"""Such a view equals only itself, and one that is folded stands for many of CPython's."""

BY_IDENTITY = object
"""The equality group of the types whose instances equal only themselves."""

_GROUPS: dict[type, type] = {
    **{kind: kind for kind in (str, tuple, list, collections.deque, range)},
    **dict.fromkeys(NUMBERS, int),
    **dict.fromkeys(SETS, set),
    **dict.fromkeys((bytes, bytearray), bytes),
    **dict.fromkeys(allow_list.DICTS, dict),
    type(None): BY_IDENTITY,
}


def is_sequence(kind: type) -> bool:
    """Whether a kind is a built-in sequence, or a subclass of tuple that is allowed."""
    if kind in (str, tuple, list, bytes, bytearray):
        return True
    return issubclass(kind, tuple) and allow_list.is_allowed(kind)


def is_atom(kind: type) -> bool:
    """Whether objects of a kind are told apart by identity, as None and enum members are."""
    group = equality_group(kind)
    return group is BY_IDENTITY or (group is not None and issubclass(kind, enum.Enum))


def identity(thing: Any) -> Hashable:
    """What tells one option of a symbol from another."""
    return thing if type(thing) is str else id(thing)


def equality_group(kind: type) -> Any:
    """Objects can be equal only if their kinds are of one group. None stands for unknown."""
    return _GROUPS.get(kind) or _group_of_class(kind)


@allow_list.cached_per_search
def _group_of_class(kind: type) -> Any:
    if kind is VALUES or not allow_list.is_allowed(kind):
        return None
    if numpy_types.is_scalar(kind):
        return str if issubclass(kind, str) else int
    if eq_analysis.prove(kind) is not None:
        return kind
    if not allow_list.overridden_methods(kind).keys().isdisjoint(("__eq__", "__ne__")):
        return None
    method = allow_list.class_attribute(kind, "__eq__")
    owner = getattr(method, "__objclass__", None)
    return BY_IDENTITY if owner is object else _GROUPS.get(owner)  # type: ignore[arg-type]


def require_plain_equality(kind: type) -> None:
    if equality_group(kind) is None:
        raise (OnceCompiled if kind is types.MethodType else Unsupported)(
            f"a comparison with a {kind.__name__}, whose __eq__ is its own",
            "compare its attributes instead",
        )


def may_be_equal(kind: type, other: type) -> bool:
    """True if equality depends on the objects' contents, and False if they are never equal.

    Raises Unsupported if only CPython can tell.
    """
    if VALUES in (kind, other):
        raise OnceCompiled("a comparison with the values of a dict", "make them a list")
    require_plain_equality(kind)
    require_plain_equality(other)
    if kind is other:
        return True
    for a, b in (kind, other), (other, kind):
        if numpy_types.is_scalar(a) and not _is_single_to_numpy(b):
            raise Unsupported(
                f"a comparison of NumPy's {a.__name__} with a {b.__name__}",
                "use item() to get a plain value",
            )
        # Reading an attribute of None can only raise, and a hash table never gets that far.
        is_record = equality_group(a) is a and a not in _GROUPS and b is not type(None)
        if is_record and (proof := eq_analysis.prove(a)) and proof.inspects(b):
            raise Unsupported(f"a {a.__name__} that may equal a {b.__name__}", "use one class")
    group = equality_group(kind)
    if group is not equality_group(other) or group is BY_IDENTITY:
        return False
    for a, b in (kind, other), (other, kind):
        if has_written_hash(a):
            raise OnceCompiled(
                f"a {a.__name__} with its own __hash__, which may equal a {b.__name__}",
                "remove its __hash__",
            )
    return True


def _is_single_to_numpy(kind: type) -> bool:
    """Whether NumPy compares with such an object as Python would, and not item by item."""
    return kind in (int, bool, float, str, type(None)) or numpy_types.is_scalar(kind)


def has_silent_equality(kind: type) -> bool:
    """Whether `==` with any other such kind is known, and runs no code that could raise."""
    group = equality_group(kind)
    if group is kind and kind not in _GROUPS and (proof := eq_analysis.prove(kind)):
        return proof.classes is not None
    return group is not None


def has_written_hash(kind: type) -> bool:
    """Whether hashing an instance runs a method of the user's."""
    method = kind.__hash__
    if method is None or kind in allow_list.BUILT_IN or type(method) is types.WrapperDescriptorType:
        return False
    return not is_generated(method) and getattr(method, "__globals__", None) is not vars(enum)


def equal_by_parts(kind: type, names: Sequence[str]) -> bool:
    """Whether a class's __eq__ compares each of these attributes and does nothing else."""
    proof = eq_analysis.prove(kind)
    return numpy_types.is_scalar(kind) or (proof is not None and proof.covers(names))


def entries_of(mapping: Any) -> Iterable[tuple[Any, Any]]:
    """What a dict holds, whatever a subclass or an instance has put in place of `items`."""
    return _built_in_base(mapping).items(mapping)  # type: ignore[no-any-return]


def values_of(mapping: Any) -> Iterable[Any]:
    return _built_in_base(mapping).values(mapping)  # type: ignore[no-any-return]


def _built_in_base(mapping: Any) -> Any:
    return collections.OrderedDict if isinstance(mapping, collections.OrderedDict) else dict


def attributes(thing: Any) -> dict[str, Any]:
    """An instance's own attributes, sorted by name."""
    kind: type = type(thing)
    found = dict(getattr(thing, "__dict__", ()) if kind.__dictoffset__ else ())
    for name, slot in _slots(kind):
        try:
            found[name] = slot.__get__(thing)
        except AttributeError:
            continue
    return dict(sorted(found.items()))


@allow_list.cached_per_search
def _slots(kind: type) -> list[tuple[str, Any]]:
    members = (item for base in reversed(kind.__mro__) for item in vars(base).items())
    return [item for item in members if type(item[1]) is types.MemberDescriptorType]


@allow_list.cached_per_search
def _properties(kind: type) -> set[str]:
    names = {name for base in kind.__mro__ for name in vars(base)}
    return {name for name in names if type(allow_list.class_attribute(kind, name)) is property}


def has_computed_fields(kind: type) -> bool:
    """Whether the methods that `dataclass` wrote for a class may run a property."""
    return not _properties(kind).isdisjoint(getattr(kind, "__dataclass_fields__", ()))


def assemble(kind: Any, names: Sequence[str], parts: Sequence[Any]) -> Any:
    """An object made of its parts, without running its constructor."""
    if is_made_by_call(kind):
        return kind(*parts)
    thing = object.__new__(kind)
    for place in in_own_order(kind, names):
        object.__setattr__(thing, names[place], parts[place])
    return thing


_attribute_orders: "weakref.WeakKeyDictionary[type, dict[tuple[str, ...], None]]"
_attribute_orders = weakref.WeakKeyDictionary()
"""Those of the instances of each class that were taken apart. The first is used to rebuild one."""


def attribute_precedences(kind: type) -> set[tuple[str, str]]:
    """Each two attributes that some instance has had in that order."""
    orders = _attribute_orders.get(kind, ())
    return {pair for order in orders for pair in itertools.combinations(order, 2)}


def in_own_order(kind: type, names: Sequence[str]) -> Sequence[int]:
    """The places of some attributes, in the order in which `vars` shows them."""
    first = next(iter(_attribute_orders.get(kind, ())), None)
    order = first or list(getattr(kind, "__dataclass_fields__", ()))
    return list(map(names.index, order)) if sorted(order) == sorted(names) else range(len(names))


def parts_of(thing: Any) -> dict[str, Any] | None:
    """The parts of an object, if equal parts make equal objects; or else None.

    Except for ranges, the converse holds too.
    """
    kind = type(thing)
    if kind is complex:
        if all(it.is_integer() and abs(it) <= MAX_EXACT_FLOAT for it in (thing.real, thing.imag)):
            return {"real": thing.real, "imag": thing.imag}
    elif kind is range:
        return {"start": thing.start, "stop": thing.stop, "step": thing.step}
    elif numpy_types.is_scalar(kind):
        return {numpy_types.ITEM: numpy_types.plain(thing)}
    elif (proof := eq_analysis.prove(kind)) and not isinstance(thing, numbers.Number):
        if kind.__dictoffset__:
            _attribute_orders.setdefault(kind, {})[tuple(vars(thing))] = None
        found = attributes(thing)
        is_plain = proof.covers(tuple(found)) and _properties(kind).isdisjoint(found)
        return found if is_plain else None
    return None


def destructure(value: Value) -> Value:
    """A constant as items or as a record, if it can be either."""
    if type(value) is not Const:
        return value
    if is_sequence(value.kind):
        return Items(value.kind, tuple(map(wrap, value.value)))
    if (parts := parts_of(value.value)) is not None:
        return Record(value.kind, {name: wrap(part) for name, part in parts.items()})
    return value


def kinds_within(things: Iterable[Any]) -> set[type]:
    """The types of some objects and of all that comparing or printing them can reach."""
    found: set[type] = set()
    seen: dict[int, Any] = {}
    level = list(things)
    while level:
        found |= (kinds := set(map(type, level)))
        if not (nested := set(filter(_has_contents, kinds))):
            break
        new = {id(it): it for it in level if type(it) in nested and id(it) not in seen}
        seen |= new
        level = list(itertools.chain.from_iterable(map(_contents, new.values())))
    return found


def contents_of(things: Iterable[Any]) -> Iterator[Any]:
    """What some objects directly contain, as `kinds_within` sees it."""
    for thing in things:
        if _has_contents(type(thing)):
            yield from _contents(thing)


@allow_list.cached_per_search
def _has_contents(kind: type) -> bool:
    if not allow_list.is_allowed(kind):
        return False
    if issubclass(kind, (tuple, list, collections.deque, dict, *SETS, *VIEWS)):
        return True
    return hasattr(kind, "__dataclass_fields__") or eq_analysis.prove(kind) is not None


def _contents(thing: Any) -> Iterable[Any]:
    if isinstance(thing, dict):
        return itertools.chain(dict.keys(thing), dict.values(thing))
    is_container = isinstance(thing, (tuple, list, collections.deque, *SETS, *VIEWS))
    return thing if is_container else attributes(thing).values()


def shares_mutables(things: Sequence[Any]) -> bool:
    """Whether one list, set or dict occurs twice within these objects."""
    seen, pending, repeats = set(), list(things), 0
    for thing in pending:
        if isinstance(thing, (*LISTS, set, dict)) or _is_instance(thing):
            repeats += id(thing) in seen  # frozen objects may form a cycle
            if id(thing) in seen and (repeats > 1 << 18 or not is_frozen(type(thing))):
                return True
            seen.add(id(thing))
        if isinstance(thing, (tuple, list, collections.deque, dict, *SETS)) or _is_instance(thing):
            pending.extend(_contents(thing))  # `+=` would ask a named tuple for its own __radd__
    return False


def _is_instance(thing: Any) -> bool:
    return is_user_class(type(thing)) and not is_atom(type(thing))


def is_frozen(kind: type) -> bool:
    return getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)


def skips_writes(memo: dict[Hashable, Any]) -> bool:
    """Whether CPython would add keys to a captured dict where the code compiled so far does not."""
    is_indexed = any(type(use) is str and use == "indexed" for use in memo.values())
    return is_indexed or dict_uses.has_memos(memo)


def mapping_behind(view: Any) -> Any:
    """The mapping that a view or a proxy shows."""
    return gc.get_referents(view)[0]


def note_inspection(thing: Any, use: str = "inspected") -> None:
    """Reading a missing key adds it to a defaultdict, so nothing may ask which keys it has."""
    dict_uses.note(thing)
    while type(thing) in (*VIEWS, types.MappingProxyType):
        thing = mapping_behind(thing)
        builder.unit.memo[id(thing), "refusal"] = OnceCompiled
    if type(thing) is not collections.defaultdict:
        return
    if builder.unit.memo.setdefault((id(thing), "use"), use) != use:
        raise builder.unit.memo.get((id(thing), "refusal"), Unsupported)(
            "a captured defaultdict that is both indexed and searched",
            "make it a plain dict, or index it only after `if key in ...`",
        )
