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
import hashlib
import pathlib
import types
from collections.abc import Iterable, Sequence
from typing import Any

from fewest.compiler.errors import Unsupported
from fewest.compiler.frontend.source import definition_in_file
from fewest.model.packed_mapping import PackedMapping
from fewest.states.fingerprint_parts import (
    attributes,
    has_identity,
    has_only_attributes,
    hidden_by_wraps,
    is_from_text,
    is_library,
    is_library_class,
    is_special,
    is_written,
    library_name,
    patched,
    special_data,
)
from fewest.states.name_usage import (
    NameUsage,
    codes_in,
    free_names,
    outline,
    unnamed_globals,
    without_source,
)

_OF_RECORDS = ("_field_defaults", "__match_args__")

SUPPLEMENT = "(special attributes, setters or functions without source)"
"""The supplement's name among a workdir's digests."""


class Fingerprint:
    """`digests` has an entry for the start, the moves and each name that the moves read.

    `things` are the classes, functions and other objects with an identity, in the order met.
    """

    has_tables = False
    """Whether the rules can read a `Distances`, which compiled code finds by its address."""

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
            if is_library(thing.__globals__):
                return {}
            names = self._mentioned & {"__doc__", "__name__", "__qualname__"}
            found = {name: getattr(thing, name) for name in names}
            return found | without_source(thing) | unnamed_globals(thing)
        if isinstance(thing, type):
            if is_library_class(thing):
                return {}
            found = {} if is_library_class(type(thing)) else {"metaclass": type(thing)}
            # Python itself gives names such as `_size_` to enums alone.
            is_enum = issubclass(thing, enum.Enum)
            sunder = [name for name in vars(thing) if name[:2] != "__" and not is_enum]
            found |= {name: it for name, it in vars(thing).items() if is_from_text(name, it)}
            return found | special_data(thing, self._mentioned.union(sunder)) | patched(thing)
        if isinstance(thing, types.ModuleType) and not is_library(vars(thing)):
            dunder = (name for name in self._mentioned if name[:2] == "__")
            return {name: vars(thing)[name] for name in dunder if name in vars(thing)}
        if hasattr(thing, "cache_parameters"):
            own = vars(thing).items()
            found = {name: it for name, it in own if name in self._mentioned and name[:2] != "__"}
            return found | hidden_by_wraps(thing)
        return special_data(thing, self._mentioned) if isinstance(thing, enum.Enum) else {}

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
        if has_identity(thing):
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
            return [self._value(function) if function else library_name(thing), self._value(owner)]
        if isinstance(thing, pathlib.PurePath):
            return ["path", ascii(thing.as_posix())]
        if isinstance(thing, PackedMapping):
            self.has_tables = True
            return ["distances", self._unordered(thing.items())]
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
        elif hasattr(thing, "as_integer_ratio") and is_library_class(type(thing)):
            return [*parts, str(thing)]
        elif not has_only_attributes(type(thing)):
            parts += self._reduced(thing)
        return parts + self._named(attributes(thing))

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
            if is_library(vars(thing)):
                return thing.__name__
            public = {name: each for name, each in vars(thing).items() if name[:2] != "__"}
            return _digest(self._named(public))
        if isinstance(thing, types.FunctionType) and not is_library(thing.__globals__):
            return _digest(self._function(thing))
        if isinstance(thing, enum.Enum):
            own = {name: each for name, each in vars(thing).items() if not is_special(name)}
            return _digest([self._value(type(thing)), self._value(thing.value), *self._named(own)])
        if isinstance(thing, property):
            return self._value(thing.fget)
        if isinstance(thing, functools.cached_property):
            return self._value(thing.func)
        if is_library_class(type(thing)) and hasattr(thing, "__wrapped__"):
            return _digest([library_name(type(thing)), self._value(thing.__wrapped__)])
        if isinstance(thing, types.FunctionType):
            return library_name(thing)
        return _digest(self._parts(thing))

    def _class(self, kind: type) -> list[str]:
        if is_library_class(kind):
            return [library_name(kind)]
        members = getattr(kind, "__members__", {})
        own = {
            name: each
            for name, each in vars(kind).items()
            if name not in members and is_written(name, each)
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
        parts = self._named(attributes(thing))
        self._known, self._is_inside = outer, False
        return _digest([type(thing).__name__, *parts])


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:32]
