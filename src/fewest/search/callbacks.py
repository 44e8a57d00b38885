"""Whether a callback, which is not compiled, may change data that the rules read.

Compiled and lifted rules would keep the old data. A function can change only what it gets at by the
names that it mentions, so those are followed from both sides.
"""

import dis
import functools
import gc
import sys
import types
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import compress, pairwise
from typing import Any

from fewest.compiler.effects import WRITING_METHODS
from fewest.search.problem import Problem
from fewest.states.reuse import anatomy

_FIXED: tuple[Any, ...] = (tuple, frozenset, *anatomy.VIEWS)
_MUTABLE = list, dict, set, deque, bytearray
_READING_PACKAGES = {
    *("builtins", "cmath", "collections", "dataclasses", "datetime", "decimal", "enum", "fewest"),
    *("fractions", "functools", "io", "itertools", "logging", "math", "re", "sys", "time"),
    *("json", "pathlib", "pprint", "statistics", "textwrap", "warnings"),
}
"""Their functions change no argument, but for those that are named here."""

_CHANGING_ANYTHING = {"__setattr__", "delattr", "eval", "exec", "setattr"}
_REACHING_ANYTHING = {
    *("__dict__", "__globals__", "attrgetter", "getattr", "globals", "methodcaller", "modules"),
    "vars",
}
_CONSTRUCTORS = "__init__", "__post_init__", "__new__"
_INERT = {*_CONSTRUCTORS, "__repr__", "__str__", "__eq__", "__hash__", "__setattr__", "__delattr__"}
_CONSTANTS = "LOAD_CONST", "LOAD_SMALL_INT"
_LARGE = 32


def may_change_rules(callback: Any, problem: Problem, states: Iterable[Any] = ()) -> bool:
    """False shows that it cannot, even if it is given such states."""
    rules = problem.moves, problem.back, problem.is_goal, problem.heuristic, problem.key
    packages = {_package_of(each) for each in (*rules, problem.bound) if each is not None}
    theirs = Reach([callback, *states], packages)
    if theirs.is_open and (theirs.may_write or theirs.stored):
        return True
    changed = theirs.changeable if theirs.may_write else theirs.written
    if theirs.counts:
        changed |= {it for it in theirs.changeable if type(theirs.seen[it]) not in _MUTABLE}
    if not (theirs.assigned or theirs.stored or changed):
        return False
    ours = Reach([*rules, *problem.starts], packages)
    is_stored = theirs.stored and (ours.is_open or theirs.stored & ours.loaded)
    return bool(
        theirs.assigned & ours.variables
        or (is_stored and theirs.holders & ours.holders)
        or changed & ours.seen.keys()
    )


@functools.lru_cache(maxsize=256)
def _actions(code: types.CodeType) -> frozenset[tuple[bool, str, Any]]:
    """For some code and that inside it: whether an instruction stores, to what, and its name.

    A method such as `append` that is called straight on a variable counts as a "CALL" of that.
    """
    found: set[tuple[bool, str, Any]] = set()
    for before, each in pairwise(dis.get_instructions(code)):
        verb, _, target = each.opname.partition("_")
        if type(each.argval) is types.CodeType:
            found |= _actions(each.argval)
        elif each.opname == "IMPORT_NAME":
            found.add((False, "MODULE", each.argval))
        elif _writes_to_variable(before, each):
            found.add((False, before.opname.replace("LOAD", "CALL"), (before.argval, each.argval)))
        elif target in ("METHOD", "SUPER_ATTR") or each.opname == "IMPORT_FROM":
            found.add((False, "ATTR", each.argval))
        elif target in ("GLOBAL", "DEREF", "ATTR", "SUBSCR", "SLICE"):
            found.add((verb in ("STORE", "DELETE"), target, each.argval))
        elif each.opname == "BINARY_OP" and each.argrepr.endswith("="):
            is_number = before.opname in _CONSTANTS and type(before.argval) in (int, float)
            counts = is_number and each.argrepr in ("+=", "-=") and not each.is_jump_target
            found.add((True, "COUNT" if counts else "SUBSCR", None))
    return frozenset(found)


def _writes_to_variable(first: dis.Instruction, second: dis.Instruction) -> bool:
    is_method = second.opname in ("LOAD_ATTR", "LOAD_METHOD") and not second.is_jump_target
    is_variable = first.opname in ("LOAD_GLOBAL", "LOAD_DEREF")
    return is_variable and is_method and second.argval in WRITING_METHODS


def _is_long_and_flat(thing: Any) -> bool:
    is_long = type(thing) in (list, set) and len(thing) > _LARGE
    return is_long and anatomy.SCALARS.issuperset(map(type, thing))


def _package_of(thing: Any) -> str:
    owner = getattr(thing, "__objclass__", thing)
    return str(getattr(owner, "__module__", None) or "builtins").partition(".")[0].lstrip("_")


class Reach:
    """All that some functions get at. Installed code counts as the user's only in `packages`.

    Those are by default the packages of the functions themselves.
    """

    may_write = False
    """Whether they may change any of the containers, and not only those that are `written`."""
    counts = False
    """Whether they add a number in place, which changes an array but no built-in container."""
    is_open = False
    """Whether they get at more than they name."""

    def __init__(self, roots: list[Any], packages: set[str] | None = None) -> None:
        packages = packages or set(map(_package_of, roots))
        self._packages, self._objects = packages - {"fewest"}, list[Any]()
        self.seen: dict[int, Any] = {}
        self.changeable: set[int] = set()
        """The ids of containers, and of a library's objects whose methods are mentioned."""
        self.written: set[int] = set()
        self.holders: set[int] = set()
        """The ids of what has attributes."""
        self.variables: set[tuple[int, str]] = set()
        self.assigned: set[tuple[int, str]] = set()
        """Each is the id of a cell or of some globals, and a name."""
        self.loaded: set[str] = set()
        self.stored: set[str] = set()
        """The names of attributes."""
        level, followed = roots, None
        while followed != len(self.seen):
            followed = len(self.seen)
            while level:
                level = self._parts(level)
            level = [part for owner in self._objects for part in self._attributes(owner)]
        self.may_write |= not self.loaded.isdisjoint(WRITING_METHODS | _CHANGING_ANYTHING)
        self.may_write |= bool(self.written and self.assigned)  # the variable may get another
        self.is_open |= not self.loaded.isdisjoint(_REACHING_ANYTHING | _CHANGING_ANYTHING)

    def _parts(self, level: list[Any]) -> list[Any]:
        """Data may be large, so the containers of a level are opened all at once."""

        def of_kinds(wanted: set[type]) -> Iterator[Any]:
            return compress(level, map(wanted.__contains__, map(type, level)) if wanted else ())

        kinds, parts = set(map(type, level)) - anatomy.SCALARS, []
        opened = list(of_kinds(kinds.intersection(_FIXED)))
        opened = list(dict(zip(map(id, opened), opened, strict=True)).values())
        for thing in of_kinds(kinds.difference(_FIXED)):
            if id(thing) not in self.seen:
                self.seen[id(thing)] = thing
                if isinstance(thing, _MUTABLE):
                    self.changeable.add(id(thing))
                if isinstance(thing, (_MUTABLE, _FIXED)) and not _is_long_and_flat(thing):
                    opened.append(thing)
                if type(thing) not in _MUTABLE:
                    parts += self._meet(thing)
        return parts + gc.get_referents(*opened)

    def _meet(self, thing: Any) -> list[Any]:
        kind = type(thing)
        self._objects.append(thing)
        if kind is functools.partial:
            return [thing.func, thing.args, *thing.keywords.values()]
        if kind is types.FunctionType:
            return self._meet_function(thing)
        if callable(thing) and kind not in (types.MethodType, anatomy.CACHED):
            self._note_call(thing if kind in anatomy.PARTS or isinstance(thing, type) else kind)
        if isinstance(thing, type):
            bases = (base for base in thing.__mro__ if not self._is_library(base))
            return [vars(base).get(name) for base in bases for name in _CONSTRUCTORS]
        if kind is memoryview:
            return gc.get_referents(*gc.get_referents(thing))  # by way of its buffer
        if hasattr(kind, "__next__") and _package_of(kind) in ("builtins", "itertools"):
            return gc.get_referents(thing)  # for a generator, its function and its variables
        if _package_of(kind) == "numpy" and hasattr(kind, "base"):
            return [thing.base]  # a view shares its items with that
        return [getattr(thing, name) for name in anatomy.PARTS.get(kind, ())]

    def _note_call(self, function: Any) -> None:
        if self._is_library(function):
            name = getattr(function, "__name__", "")
            is_reading = _package_of(function) in _READING_PACKAGES
            self.may_write |= not is_reading or name in WRITING_METHODS | _CHANGING_ANYTHING
            self.is_open |= name in _REACHING_ANYTHING | _CHANGING_ANYTHING

    def _meet_function(self, function: Any) -> list[Any]:
        code, scope = function.__code__, function.__globals__
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        parts = [*gc.get_referents(*cells.values()), function.__defaults__]
        parts += (function.__kwdefaults__ or {}).values()
        if self._is_library(function):
            self._note_call(function)
            return parts
        for is_store, target, name in _actions(code):
            if target == "GLOBAL" or (target == "DEREF" and name in cells):
                place = id(scope if target == "GLOBAL" else cells[name]), name
                (self.assigned if is_store else self.variables).add(place)
                if target == "GLOBAL":
                    parts.append(scope.get(name, function.__builtins__.get(name)))
            elif target == "ATTR":
                is_making = code.co_name in _CONSTRUCTORS and (is_store or name == "__setattr__")
                (self.stored if is_store else self.loaded).update(() if is_making else [name])
            elif target.startswith("CALL"):
                held = gc.get_referents(cells.get(name[0])) or [None]
                self._note_method(scope.get(name[0]) if "GLOBAL" in target else held[0], name[1])
            elif target == "COUNT":
                self.counts = True
            elif target == "MODULE":
                parts += map(sys.modules.get, (name, name.partition(".")[0]))
            elif target != "DEREF":
                self.may_write |= is_store
        return parts

    def _note_method(self, owner: Any, name: str) -> None:
        if type(owner) in _MUTABLE:
            self.written.add(id(owner))
        else:
            self.loaded.add(name)

    def _attributes(self, owner: Any) -> Iterator[Any]:
        """Those that are mentioned by now, and the special methods."""
        is_class = isinstance(owner, type)
        for base in (owner if is_class else type(owner)).__mro__[:-1]:
            if not self._is_library(base):
                self.holders.add(id(base))
                for name, member in vars(base).items():
                    is_special = name[:2] == "__" and type(member) is types.FunctionType
                    if name not in _INERT if is_special else self._may_load(name):
                        yield member
            elif not is_class and _package_of(base) not in _READING_PACKAGES:
                # Its methods may change it, as those of an array or an `Event` do.
                is_called = any(callable(vars(base).get(name)) for name in self.loaded)
                self.may_write |= is_called
                if is_called or "__setitem__" in vars(base):
                    self.changeable.add(id(owner))
        own = {} if is_class else anatomy.attributes_of(owner, anatomy.slots_of(type(owner)))
        if isinstance(owner, types.ModuleType):
            self.variables.update((id(own), name) for name in self.loaded)
            self.assigned.update((id(own), name) for name in self.stored)
        elif own:
            self.holders.add(id(owner))
        is_open = self.is_open and not self._is_library(type(owner))
        yield from map(own.get, filter(self._may_load, own) if is_open else self.loaded & {*own})

    def _may_load(self, name: str) -> bool:
        return name in self.loaded or (self.is_open and name[:2] != "__")

    def _is_library(self, thing: Any) -> bool:
        if isinstance(thing, type):
            is_standard = anatomy.is_library_class(thing)
            scope = getattr(sys.modules.get(thing.__module__), "__dict__", {})
        elif type(thing) is types.FunctionType:
            is_standard = anatomy.is_library(scope := thing.__globals__)
        else:
            return True
        package = str(scope.get("__name__")).partition(".")[0]
        is_installed = package == "fewest" or "-packages" in (scope.get("__file__") or "")
        return is_standard or (is_installed and package not in self._packages)
