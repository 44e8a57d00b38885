"""Digests of the rules and of all that they can read, the same in any process and release.

A function counts by its syntax tree, without comments, docstrings, annotations or its place in a
file. Data counts by value. The standard library counts by name. Workdirs record these digests and
the numbers given to objects on the way, so whatever changes either is a new format.

The first release's digests left out some things that rules can read, such as a class's `_size_`.
Those have one more digest, the supplement, which that release's workdirs lack.
"""

import collections.abc
import contextlib
import dataclasses
import enum
import functools
import gc
import hashlib
import pathlib
import sys
import sysconfig
import types
from collections.abc import Iterable, Sequence
from typing import Any

from fewest.compiler.errors import Unsupported
from fewest.compiler.frontend.source import definition_in_file
from fewest.compiler.values.allow_list import is_generated
from fewest.states.name_usage import (
    NameUsage,
    codes_in,
    free_names,
    outline,
    unnamed_globals,
    without_source,
)

_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9
_HOUSEKEEPING = ("_abc_impl", "_is_protocol", "_is_runtime_protocol", "_field_defaults")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_OF_RECORDS = ("_field_defaults", "__match_args__")
_CODE = type, types.ModuleType, types.FunctionType, property, functools.cached_property
_NUMBERED = *_CODE, enum.Enum

SUPPLEMENT = "(special attributes, setters or functions without source)"
"""The supplement's name among a workdir's digests."""


class Fingerprint:
    """`digests` has an entry for the start, the moves and each name that the moves read.

    `things` are the classes, functions and other objects with an identity, in the order met.
    """

    def __init__(self, starts: Sequence[Any], moves: Any) -> None:
        self.things: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._labels: list[str] = []
        self._texts: dict[str, list[str]] = {}
        self._known: dict[int, tuple[str, Any]] = {}
        self._label = ""
        self._mentioned: set[str] = set()
        try:
            self._note("start", lambda: self._unordered(starts))
            self._note("moves", lambda: self._value(moves))
            for thing, label in zip(self.things, self._labels, strict=True):
                self._note(label, functools.partial(self._contents, thing))
            self.digests = {label: _digest(texts) for label, texts in self._texts.items()}
            self.supplement = self._supplement()
        except RecursionError:
            raise Unsupported(
                "captured values that are nested too deeply", "use flat lists and loops"
            ) from None

    def _supplement(self) -> str:
        """The digest of what the others omit, and of all that can be reached only through that."""
        described, self._texts = len(self.things), {}
        while True:
            omitted = [self._named(self._omitted(thing)) for thing in self.things[:described]]
            if described == len(self.things):
                break
            while described < len(self.things):
                self._note("", functools.partial(self._contents, self.things[described]))
                described += 1
        texts = [text for label in sorted(self._texts) for text in self._texts[label]]
        places = (f"{number}:{parts}" for number, parts in enumerate(omitted) if parts)
        return _digest([*places, *texts])

    def _omitted(self, thing: Any) -> dict[str, Any]:
        """What the rules can read of a numbered object, but `_contents` leaves out."""
        if isinstance(thing, property):
            return {"setter": thing.fset} if thing.fset else {}
        if isinstance(thing, types.FunctionType):
            if _is_library(thing.__globals__):
                return {}
            names = self._mentioned & {"__doc__", "__name__", "__qualname__"}
            found = {name: getattr(thing, name) for name in names}
            return found | without_source(thing) | unnamed_globals(thing)
        if isinstance(thing, type):
            if _is_library_class(thing):
                return {}
            found = {} if _is_library_class(type(thing)) else {"metaclass": type(thing)}
            # Python itself gives names such as `_size_` to enums alone.
            is_enum = issubclass(thing, enum.Enum)
            sunder = [name for name in vars(thing) if name[:2] != "__" and not is_enum]
            found |= {name: it for name, it in vars(thing).items() if _is_from_text(name, it)}
            return found | _special_data(thing, self._mentioned.union(sunder)) | _patched(thing)
        if isinstance(thing, types.ModuleType) and not _is_library(vars(thing)):
            dunder = (name for name in self._mentioned if name[:2] == "__")
            return {name: vars(thing)[name] for name in dunder if name in vars(thing)}
        if hasattr(thing, "cache_parameters"):
            own = vars(thing).items()
            found = {name: it for name, it in own if name in self._mentioned and name[:2] != "__"}
            return found | _hidden_by_wraps(thing)
        return _special_data(thing, self._mentioned) if isinstance(thing, enum.Enum) else {}

    def number(self, thing: Any) -> int | None:
        """Where an object is among the `things`."""
        return self._numbers.get(id(thing))

    def _note(self, label: str, describe: Any) -> None:
        outer, self._label = self._label, label
        self._texts.setdefault(label, []).append(describe())
        self._label = outer

    def _value(self, thing: Any) -> str:
        kind = type(thing)
        if kind is str and thing[:1] == "_":
            self._mentioned.add(thing)  # it may be given to getattr
        if kind is int:
            return hex(thing)
        if thing is None or kind in (bool, float, complex, str, bytes, range):
            return ascii(thing)
        if _has_identity(thing):
            return self._refer(thing)
        if id(thing) not in self._known:
            self._known[id(thing)] = "cycle", thing
            self._known[id(thing)] = _digest(self._parts(thing)), thing
        return self._known[id(thing)][0]

    def _refer(self, thing: Any) -> str:
        """Putting its contents off keeps a long chain of objects from being a deep recursion."""
        if id(thing) not in self._numbers:
            self._numbers[id(thing)] = len(self.things)
            self.things.append(thing)
            self._labels.append(self._label)
        return f"#{self._numbers[id(thing)]}"

    def _unordered(self, things: Iterable[Any]) -> str:
        # Objects are numbered as they are met, so they must not be met in the order of a hash.
        return _digest(sorted(map(self._value, sorted(things, key=_ShallowFingerprint().describe))))

    def _parts(self, thing: Any) -> list[str]:
        if isinstance(thing, (types.MethodType, types.BuiltinFunctionType)):
            function = getattr(thing, "__func__", None)
            owner = None if isinstance(thing.__self__, types.ModuleType) else thing.__self__
            return [self._value(function) if function else _library_name(thing), self._value(owner)]
        if isinstance(thing, pathlib.PurePath):
            return ["path", ascii(thing.as_posix())]
        parts = [self._value(type(thing))]
        if isinstance(thing, (set, frozenset)):
            parts.append(self._unordered(thing))
        elif isinstance(thing, (dict, types.MappingProxyType)):
            parts += [self._value(each) for entry in thing.items() for each in entry]
            parts.append(self._value(getattr(thing, "default_factory", None)))
        elif isinstance(thing, (tuple, list, collections.deque, collections.abc.MappingView)):
            parts += map(self._value, thing)  # type: ignore[arg-type]
            parts.append(self._value(getattr(thing, "maxlen", None)))
        elif isinstance(thing, functools.partial):
            return [*parts, *map(self._value, (thing.func, thing.args, thing.keywords))]
        elif hasattr(thing, "as_integer_ratio") and _is_library_class(type(thing)):
            return [*parts, str(thing)]
        elif not _has_only_attributes(type(thing)):
            parts += self._reduced(thing)
        return parts + self._named(_attributes(thing))

    def _reduced(self, thing: Any) -> list[str]:
        """What an object written in C says that it is made of, as it would to be copied."""
        try:
            recipe = thing.__reduce_ex__(2)
        except Exception:
            return [ascii(getattr(thing, "pattern", getattr(thing, "__qualname__", "")))]
        if isinstance(recipe, str):
            return [recipe]
        return [*map(self._value, recipe[1:3]), *(self._value([*it]) for it in recipe[3:5] if it)]

    def _named(self, values: dict[str, Any]) -> list[str]:
        return [f"{name}={self._value(values[name])}" for name in sorted(values)]

    def _contents(self, thing: Any) -> str:
        if isinstance(thing, type):
            return _digest(self._class(thing))
        if isinstance(thing, types.ModuleType):
            if _is_library(vars(thing)):
                return thing.__name__
            public = {name: each for name, each in vars(thing).items() if name[:2] != "__"}
            return _digest(self._named(public))
        if isinstance(thing, types.FunctionType) and not _is_library(thing.__globals__):
            return _digest(self._function(thing))
        if isinstance(thing, enum.Enum):
            own = {name: each for name, each in vars(thing).items() if not _is_special(name)}
            return _digest([self._value(type(thing)), self._value(thing.value), *self._named(own)])
        if isinstance(thing, property):
            return self._value(thing.fget)
        if isinstance(thing, functools.cached_property):
            return self._value(thing.func)
        if _is_library_class(type(thing)) and hasattr(thing, "__wrapped__"):
            return _digest([_library_name(type(thing)), self._value(thing.__wrapped__)])
        if isinstance(thing, types.FunctionType):
            return _library_name(thing)
        return _digest(self._parts(thing))

    def _class(self, kind: type) -> list[str]:
        if _is_library_class(kind):
            return [_library_name(kind)]
        members = getattr(kind, "__members__", {})
        own = {
            name: each
            for name, each in vars(kind).items()
            if name not in members and _is_written(name, each)
        }
        parts = [kind.__name__, self._value(kind.__bases__), *self._named(own)]
        parts += [f"{name}:{self._value(member)}" for name, member in members.items()]
        parts += [self._value(getattr(kind, name, None)) for name in _OF_RECORDS]
        if dataclasses.is_dataclass(kind):
            settings = kind.__dataclass_params__  # type: ignore[attr-defined]
            parts.append(self._value((settings.eq, settings.order, settings.frozen)))
            for field in dataclasses.fields(kind):
                given = (field.default, field.default_factory)
                defaults = [each for each in given if each is not dataclasses.MISSING]
                parts.append(self._value((field.name, field.init, field.compare, defaults)))
        return parts

    def _function(self, function: types.FunctionType) -> list[str]:
        code = function.__code__
        if (tree := definition_in_file(function)) is None:  # the supplement has the rest
            self._mentioned.update(name for each in codes_in(code) for name in each.co_names)
            return [code.co_code.hex(), *code.co_names]
        usage, scope, captured = NameUsage(tree), function.__globals__, {}
        self._mentioned |= usage.attribute_names()
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        for name in free_names(tree):
            with contextlib.suppress(KeyError, ValueError):  # a built-in, or not bound yet
                captured[name] = cells[name].cell_contents if name in cells else scope[name]
        captured |= usage.imports()
        for name in sorted(captured):
            for label, thing in usage.reached(name, captured[name]):
                if type(thing) is dict and label == name and usage.only_looks_up(name):
                    self._note(label, functools.partial(self._unordered, thing.items()))
                else:
                    self._note(label, functools.partial(self._value, thing))
        extras = function.__defaults__, function.__kwdefaults__, vars(function)
        return [outline(tree), *sorted(captured), self._value(extras)]


class _ShallowFingerprint(Fingerprint):
    """Describes objects without numbering them, by their own attributes and no further."""

    def __init__(self) -> None:
        self._known, self._is_inside, self._mentioned = {}, False, set()

    def describe(self, thing: Any) -> str:
        self._known.clear()
        return self._value(thing)

    def _unordered(self, things: Iterable[Any]) -> str:
        return _digest(sorted(map(self._value, things)))

    def _refer(self, thing: Any) -> str:
        if isinstance(thing, enum.Enum):
            return f"{type(thing).__name__}.{thing.name}"
        if hasattr(thing, "__qualname__") or self._is_inside:
            return str(getattr(thing, "__qualname__", type(thing).__name__))
        outer, self._known, self._is_inside = self._known, {}, True
        parts = self._named(_attributes(thing))
        self._known, self._is_inside = outer, False
        return _digest([type(thing).__name__, *parts])


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:32]


def _special_data(thing: Any, names: set[str]) -> dict[str, Any]:
    """Those of a class's or a member's own attributes that `_is_special` hides from the digests."""
    return {
        name: value
        for name, value in vars(thing).items()
        if name in names
        and _is_special(name)
        and name not in _HOUSEKEEPING
        and not hasattr(type(value), "__get__")
    }


def _patched(kind: type) -> dict[str, Any]:
    """Defaults that a named tuple got afterwards, and built-in methods under other names."""
    found = {
        name: member
        for name, member in vars(kind).items()
        if type(member) is types.WrapperDescriptorType and not issubclass(kind, enum.Enum)
    }
    defaults = getattr(kind.__new__, "__defaults__", None) or ()
    declared = vars(kind).get("_field_defaults")
    is_patched = declared is not None and [*map(id, defaults)] != [*map(id, declared.values())]
    return found | ({"defaults": defaults} if is_patched else {})


def _hidden_by_wraps(cached: Any) -> dict[str, Any]:
    """What a cache calls, if a `functools.wraps` around it has made it name another function."""
    held = [each for each in gc.get_referents(cached) if callable(each)]
    is_named = any(each is getattr(cached, "__wrapped__", None) for each in held)
    return {} if is_named else {"calls": [each for each in held if not isinstance(each, type)]}


def _is_from_text(name: str, member: Any) -> bool:
    """Whether it is a special method from `exec` or `python -c`, which `_is_written` leaves out."""
    function = getattr(member, "__func__", member)
    if not isinstance(function, types.FunctionType) or not _is_special(name):
        return False
    return function.__code__.co_filename == "<string>" and not is_generated(function)


def _has_identity(thing: Any) -> bool:
    """Whether an object is numbered. Which of Python's own types have an __eq__ is not asked."""
    if isinstance(thing, _NUMBERED) or (kind := type(thing)) is object:
        return True
    if _is_library_class(kind):
        is_bound = isinstance(thing, (types.MethodType, functools.partial))
        return hasattr(thing, "__wrapped__") and not is_bound
    return kind.__eq__ is object.__eq__  # type: ignore[comparison-overlap]


def _attributes(thing: Any) -> dict[str, Any]:
    """Without what is cached, and the members of types written in C, which may be addresses."""
    kind = type(thing)
    own, found = dict(getattr(thing, "__dict__", ())), {}
    members = (item for base in kind.__mro__ for item in vars(base).items())
    slots = [name for name, member in members if type(member) is types.MemberDescriptorType]
    own |= {name: getattr(thing, name) for name in slots if hasattr(thing, name)}
    for name, value in sorted(own.items()):
        member = getattr(kind, name, None)
        is_in_c = isinstance(member, types.MemberDescriptorType) and _is_in_c(member.__objclass__)
        if not is_in_c and not isinstance(member, functools.cached_property):
            found[name] = value
    return found


def _has_only_attributes(kind: type) -> bool:
    """The compiler has its own test for this, which may change. This one is part of the format."""
    is_plain = kind.__new__ is object.__new__  # type: ignore[comparison-overlap]
    return is_plain and all(base.__flags__ & _HEAP_TYPE for base in kind.__mro__[:-1])


def _is_in_c(kind: type) -> bool:
    return not kind.__flags__ & _HEAP_TYPE or bool(kind.__flags__ & _IMMUTABLE_TYPE)


def _is_special(name: str) -> bool:
    return name[:1] == "_" == name[-1:] or name in _HOUSEKEEPING


def _is_written(name: str, member: Any) -> bool:
    """Whether the user wrote a member of a class, as opposed to Python, whose releases differ."""
    function = getattr(member, "__func__", member)
    if isinstance(function, types.FunctionType):
        if name.startswith("__annotate") or _is_library(function.__globals__):
            return hasattr(function, "__wrapped__") and not _is_special(name)
        return not _is_special(name) or function.__code__.co_filename != "<string>"
    wraps_function = isinstance(member, (property, functools.cached_property))
    if wraps_function or hasattr(member, "__wrapped__"):
        return True
    is_slot = hasattr(member, "__get__") and _is_library_class(type(member))
    return not is_slot and not _is_special(name)


def _is_library(namespace: dict[str, Any]) -> bool:
    """Whether these are the globals of one of Python's modules, or of fewest's own interface."""
    module, path = str(namespace.get("__name__")), namespace.get("__file__") or ""
    if module == "fewest" or module.startswith("fewest.model."):
        return True
    if module.partition(".")[0] not in sys.stdlib_module_names:
        return False
    return not path.endswith(".py") or path.startswith(_STANDARD_LIBRARY)


def _is_library_class(kind: type) -> bool:
    if _is_in_c(kind):
        return True
    module = sys.modules.get(kind.__module__)
    return getattr(module, kind.__name__, None) is kind and _is_library(vars(module))


def _library_name(thing: Any) -> str:
    """Without the private modules that things move between."""
    module = getattr(thing, "__module__", None) or ""
    return f"{module.partition('.')[0].lstrip('_')}.{thing.__qualname__}"
