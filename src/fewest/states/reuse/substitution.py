"""Which variables can be passed at run time, and what the compiler is shown in their place.

A variable qualifies only if the compiler has no way to its value but through a stand-in. So it is a
global, a cell or a default, or else belongs to an instance, a method or a partial that can be
copied because nothing depends on its identity.
"""

import functools
import types
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fewest.compiler.environment import GLOBAL, Reads
from fewest.states.mixed_types import canonical
from fewest.states.reuse import anatomy
from fewest.states.reuse.snapshot import ROOT, Slot, Snapshot

_CALLED_ONLY_BY_COMPILED_CODE = frozenset({"__init__", "__post_init__", "__call__"})
_METHODS = types.MethodDescriptorType, types.WrapperDescriptorType
_BOUND = types.MethodType, types.BuiltinFunctionType, types.MethodWrapperType


def with_implicit_reads(snapshot: Snapshot, reads: Reads) -> tuple[Reads, bool]:
    """The reads of the code that CPython may run while compiling, as when it compares constants.

    That is the special methods. If they use variables or other methods, it may be any code at all,
    and the second result is true.
    """
    things, special, methods = snapshot.things, [], set()
    for (owner, name), number in snapshot.links.items():
        if owner != ROOT and isinstance(things[owner], type):
            function = _unwrapped(things[number])
            if function is not None and name[:1] == "_" == name[-1:]:
                special += [] if name in _CALLED_ONLY_BY_COMPILED_CODE else [function]
            elif function is not None:
                methods.add(name)
    # A format string can name a property.
    is_open = bool(methods) and not reads.attributes.isdisjoint({"format", "format_map"})
    for function in special:
        names = anatomy.names_in(function.__code__)
        is_open |= not methods.isdisjoint(names) or any(_varies(function, it) for it in names)
    return reads | _mentions(things if is_open else special), is_open


def snapshot_of_all(
    functions: Sequence[Any], examples: Sequence[Any], max_things: int = 0
) -> Snapshot:
    """One that follows every name that the code mentions, even where the compiler never came."""
    functions = [each for each in functions if each is not canonical]  # which reads no data
    reads = _mentions(functions)
    while True:
        snapshot = Snapshot(functions, examples, reads, max_things=max_things)
        more = reads | _mentions(snapshot.things)
        if more == reads or not snapshot.is_verifiable:
            return snapshot
        reads = more


def _mentions(things: Iterable[Any]) -> Reads:
    """All that the user's functions among some objects might read."""
    variables, attributes = set(), set()
    for function in filter(None, map(_unwrapped, things)):
        code = function.__code__
        attributes |= (names := anatomy.names_in(code))
        variables |= {
            (code.co_qualname, name if name in code.co_freevars else GLOBAL + name)
            for name in names
        }
    return Reads(frozenset(variables), frozenset(attributes))


def _unwrapped(member: Any) -> types.FunctionType | None:
    """The user's function behind a member of a class."""
    while type(member) in anatomy.PARTS and (parts := anatomy.PARTS[type(member)]):
        member = getattr(member, parts[0])
    is_function = type(member) is types.FunctionType
    return member if is_function and not anatomy.is_library(member.__globals__) else None


def _varies(function: Any, name: str) -> bool:
    if name in (cells := function.__code__.co_freevars):
        try:
            value = function.__closure__[cells.index(name)].cell_contents
        except ValueError:
            return True
    else:
        value = function.__globals__.get(name, object)
    return not isinstance(value, (type, types.BuiltinFunctionType))


class Substitution:
    """`symbols` are the objects that states may hold, which must keep their identity."""

    def __init__(self, snapshot: Snapshot, symbols: Iterable[Any]) -> None:
        self._snapshot = snapshot
        things = snapshot.things
        self._copied = {number for number, thing in enumerate(things) if self._can_copy(thing)}
        children: dict[int, list[int]] = {}
        for (owner, _), number in snapshot.links.items():
            children.setdefault(owner, []).append(number)
        exposed = [*snapshot.contained, *(snapshot.numbers.get(id(each)) for each in symbols)]
        for (owner, name), number in snapshot.links.items():
            if not self._is_replaceable(owner, name):
                exposed.append(number)
        for each in exposed:
            if each in self._copied:
                self._copied.remove(each)
                exposed += children.get(each, ())

    def allows(self, slot: Slot) -> bool:
        """Whether a slot of data can be given a stand-in."""
        return slot in self._snapshot.data and slot[0] != ROOT and self._is_replaceable(*slot)

    def apply(self, stand_ins: Mapping[Slot, Any]) -> dict[tuple[int, str], Any]:
        """The stand-ins for the variables of functions, by a function's id and a name.

        Those for the rules themselves come under `ROOT` and their positions.
        """
        snapshot, things = self._snapshot, self._snapshot.things
        held: dict[int, dict[str, Slot]] = {}
        for slot in (*stand_ins, *snapshot.links):
            held.setdefault(slot[0], {})[slot[1]] = slot
        copies = {n: object.__new__(type(things[n])) for n in self._copied if _is_plain(things[n])}

        def replaced(slot: Any, original: Any = None) -> Any:
            if slot in stand_ins:
                return stand_ins[slot]
            if slot not in snapshot.links or (number := snapshot.links[slot]) not in self._copied:
                return original
            if number not in copies:
                own = held.get(number, {})
                copies[number] = _rebound(things[number], lambda k, v: replaced(own.get(k), v))
            return copies[number]

        for number, copy in list(copies.items()):
            slots = snapshot.kinds[type(copy)].slots
            for name, value in anatomy.attributes_of(things[number], slots).items():
                _store(copy, slots, name, replaced(held.get(number, {}).get(name), value))
        found = {}
        variables = {slot: slot for slot in (*stand_ins, *snapshot.links)} | snapshot.aliases
        for (owner, name), slot in variables.items():
            is_seen = owner == ROOT or type(things[owner]) is types.FunctionType
            if is_seen and (value := replaced(slot)) is not None:
                found[ROOT if owner == ROOT else id(things[owner]), name] = value
        return found

    def _is_replaceable(self, owner: int, name: str) -> bool:
        is_function = owner != ROOT and type(self._snapshot.things[owner]) is types.FunctionType
        is_own = name[:1] != "." and name not in ("__class__", "__qualname__")
        return is_own and (is_function or owner == ROOT or owner in self._copied)

    def _can_copy(self, thing: Any) -> bool:
        kind = type(thing)
        if kind in _BOUND:
            return kind is types.MethodType or _descriptor(thing) is not None
        known = self._snapshot.kinds.get(kind)
        return kind is functools.partial or bool(known and not known.is_data and _is_plain(thing))


def _is_plain(thing: Any) -> bool:
    kind = type(thing)
    return kind is not object and anatomy.base_in_c(kind) is object and not hasattr(kind, "__del__")


def _descriptor(method: Any) -> Any:
    """What gave a built-in method of a list, a dict or a set."""
    kind = type(method.__self__)
    found = vars(kind).get(method.__name__) if kind in anatomy.DATA else None
    return found if type(found) in _METHODS else None


def _rebound(thing: Any, replaced: Any) -> Any:
    if type(thing) is functools.partial:
        arguments = [replaced(str(place), value) for place, value in enumerate(thing.args)]
        keywords = {name: replaced(f"{name}=", value) for name, value in thing.keywords.items()}
        return functools.partial(replaced("func", thing.func), *arguments, **keywords)
    function = _descriptor(thing) if type(thing) is not types.MethodType else thing.__func__
    return types.MethodType(replaced("__func__", function), replaced("__self__", thing.__self__))


def _store(instance: Any, slots: list[Any], name: str, value: Any) -> None:
    for slot in slots:
        if slot.__name__ == name:
            return slot.__set__(instance, value)  # type: ignore[no-any-return]
    object.__getattribute__(instance, "__dict__")[name] = value
    return None
