"""Copies of all that the rules capture, made on demand. Rewritten code can reach nothing else."""

import builtins
import dataclasses
import enum
import functools
import operator
import types
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Generic, NoReturn

from fewest.heuristics.errors import NotDerivable
from fewest.heuristics.lifting.branching import Explorer
from fewest.heuristics.lifting.cached_calls import argument_kinds
from fewest.heuristics.lifting.class_inspection import (
    attributes_of,
    generated_defaults,
    is_generated,
    is_plain_enum,
)
from fewest.heuristics.lifting.hooks import Hooks
from fewest.heuristics.lifting.instrument import HOOKS, instrumented_code
from fewest.heuristics.lifting.library import Library
from fewest.model.moves import Move

_IMMUTABLE = frozenset([int, bool, str, type(None), float, range, types.ModuleType])
_CACHED = type(functools.cache(int))
_NOT_COPIED = frozenset(
    [
        "__dict__",
        "__weakref__",
        "__slots__",
        "__annotations__",
        "__annotate_func__",
        "__classdictcell__",
    ]
)
_CLASS_DATA = frozenset(
    ["__dataclass_fields__", "__dataclass_params__", "__match_args__", "__orig_bases__"]
)
_IMMUTABLE_TYPE = 1 << 8  # the flag of a class written in C
_ROOTS = object, Generic
_ABSENT = object()


class Reads:
    """The mutable things that were read, to tell later whether what was lifted still holds."""

    def __init__(self) -> None:
        self._seen: list[tuple[Callable[[], Collection[Any]], tuple[Any, ...]]] = []
        self.caches: dict[Any, dict[int | str, set[type]]] = {}
        """The `functools.cache` helpers, and the types in their arguments, by place or name."""

    def read(self, contents: Callable[[], Collection[Any]]) -> tuple[Any, ...]:
        """The objects that a function gives now."""
        self._seen.append((contents, now := tuple(contents())))
        return now

    def read_mapping(self, mapping: Callable[[], Mapping[Any, Any]]) -> dict[Any, Any]:
        """The items of the mapping that a function gives now."""
        return dict(zip(self.read(mapping), self.read(lambda: mapping().values()), strict=True))

    def are_unchanged(self) -> bool:
        """Whether each function still gives the very same objects."""
        return all(
            len(now := contents()) == len(then) and all(map(operator.is_, now, then))
            for contents, then in self._seen
        )


@Sequence.register  # so that a sequence pattern asks for its length, rather than pass it by
class Opaque:
    """Stands for an object that cannot be copied. Only using it ends the attempt."""

    def __init__(self, original: Any) -> None:
        named = isinstance(original, (type, types.BuiltinFunctionType))
        self._what = original.__name__ if named else f"a {type(original).__name__}"

    def refuse(self, *_: Any, **__: Any) -> NoReturn:
        """End the attempt."""
        raise NotDerivable(f"the rules use {self._what}")

    __call__ = __getitem__ = __iter__ = __len__ = __index__ = __repr__ = refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = refuse


class Sandbox:
    """Copies objects in. Functions are rewritten, and classes rebuilt from rewritten methods."""

    def __init__(self, explorer: Explorer, reads: Reads) -> None:
        self.reads = reads
        self._explorer = explorer
        self._copies: dict[int, tuple[Any, Any]] = {}
        self._copy_ids: set[int] = set()
        self._hooks = Hooks(explorer, self.copy, self._global)
        self._library = Library(self._hooks)

    def copy(self, original: Any) -> Any:
        """The object that rewritten code sees in place of this one."""
        if type(original) in _IMMUTABLE:
            return original
        if id(original) not in self._copies:
            self._copies[id(original)] = original, Opaque(original)  # in case it holds itself
            self._copies[id(original)] = original, self._hooks.protect(self._copy(original))
            self._copy_ids.add(id(self._copies[id(original)][1]))
        return self._copies[id(original)][1]

    def _copy(self, original: Any) -> Any:
        kind, read = type(original), self.reads.read
        if (known := self._library.find(original)) is not None:
            return known
        if kind in (tuple, list, deque) and getattr(original, "maxlen", None) is None:
            self._explorer.spend(len(original) // 4)
            return kind(map(self.copy, read(lambda: original)))
        if kind in (dict, defaultdict):  # so a key that it lacks ends the attempt
            self._explorer.spend(len(original) // 2)
            if _has_changed_key(original):
                return Opaque(original)
            items = self.reads.read_mapping(lambda: original).items()
            self._hooks.has_defaultdicts |= kind is defaultdict
            return {self.copy(key): self.copy(value) for key, value in items}
        if kind in (set, frozenset):  # not copied, since a copy may be in another order
            self._explorer.spend(len(original) // 4)
            return (
                original if all(map(self._is_plain, read(lambda: original))) else Opaque(original)
            )
        if kind is slice:
            return slice(*map(self.copy, (original.start, original.stop, original.step)))
        if issubclass(kind, enum.Enum):
            return original if self.copy(kind) is kind else Opaque(original)
        if issubclass(kind, type):
            return self._class(original)
        return self._callable(original) or self._instance(original)

    def _is_plain(self, value: Any) -> bool:
        """Whether rewritten code can be given this very object, since it cannot change it."""
        if type(value) in (tuple, frozenset):
            return all(map(self._is_plain, value))
        return type(value) is not set and self.copy(value) is value

    def _callable(self, original: Any) -> Any:
        kind, copy = type(original), self.copy
        if kind is types.FunctionType:
            return self._function(original)
        if kind is types.MethodType:
            return types.MethodType(copy(original.__func__), copy(original.__self__))
        if kind in (staticmethod, classmethod):
            return kind(copy(original.__func__))
        if kind is property:
            return property(copy(original.fget), copy(original.fset), copy(original.fdel))
        if kind is _CACHED:
            return self._cached(original)
        if kind is functools.partial:
            function = self._hooks.callable(copy(original.func))
            return functools.partial(function, *copy(original.args), **copy(original.keywords))
        if kind is operator.itemgetter:
            return self._library.itemgetter(*copy(original.__reduce__()[1]))
        return None

    def _cached(self, original: Any) -> Any:
        kinds = self.reads.caches.setdefault(original, {})

        def call(*given: Any, **named: Any) -> Any:
            arguments: list[tuple[int | str, Any]] = [*enumerate(given), *named.items()]
            for place, value in arguments:
                kinds.setdefault(place, set()).update(argument_kinds(value, self._is_copy))
            # Its callers share its results, so none may change them.
            return self._hooks.protect_all(self.copy(original.__wrapped__)(*given, **named))

        return call

    def _is_copy(self, value: Any) -> bool:
        return id(value) in self._copy_ids

    def _function(self, original: types.FunctionType) -> Any:
        @functools.cache
        def rewritten() -> Any:
            _, defaults = self.reads.read(lambda: (original.__code__, original.__defaults__))
            scope = _Scope(lambda name: self._variable(original, name))
            scope[HOOKS] = self._hooks
            function = types.FunctionType(
                instrumented_code(original), scope, None, self.copy(defaults)
            )
            named = self.reads.read_mapping(lambda: original.__kwdefaults__ or {})
            function.__kwdefaults__ = {name: self.copy(value) for name, value in named.items()}
            return function

        def call(*given: Any, **named: Any) -> Any:
            return rewritten()(*given, **named)

        names = self.reads.read(lambda: [original.__name__, original.__qualname__])
        call.__name__, call.__qualname__ = names
        return call

    def _variable(self, function: types.FunctionType, name: str) -> Any:
        if name not in function.__code__.co_freevars:
            return self._global(function.__globals__, name, vars(builtins))
        cell = (function.__closure__ or ())[function.__code__.co_freevars.index(name)]
        return self.copy(*self.reads.read(lambda: [cell.cell_contents]))

    def _global(
        self, space: Mapping[str, Any], name: str, outer: Mapping[str, Any] | None = None
    ) -> Any:
        (value,) = self.reads.read(lambda: [space.get(name, (outer or {}).get(name, _ABSENT))])
        if value is _ABSENT:
            raise NotDerivable(f"the rules use the name {name}, which is not defined")
        return self.copy(value)

    def _class(self, original: Any) -> Any:
        if type(original) is enum.EnumType:
            return original if is_plain_enum(original) else Opaque(original)
        bases = [it for it in self.reads.read(lambda: original.__bases__) if it not in _ROOTS]
        copies = tuple(map(self.copy, bases))
        is_python = type(original) is type and not original.__flags__ & _IMMUTABLE_TYPE
        if not is_python or not all(
            base is tuple or base in self._hooks.classes for base in copies
        ):
            return Opaque(original)
        if issubclass(original, Sequence) and not issubclass(original, tuple):
            return Opaque(original)  # it is registered as one, and its copy would not be
        members = self.reads.read_mapping(lambda: vars(original))
        fields = members.get("__dataclass_fields__", {}).values()
        has_factory = any(field.default_factory is not dataclasses.MISSING for field in fields)
        if has_factory or members.keys() & {"__del__", "__init_subclass__", "__getattribute__"}:
            return Opaque(original)
        # Generated methods are not rewritten, so they hand out their defaults uncopied.
        defaults = [field.default for field in fields if field.default is not dataclasses.MISSING]
        defaults += self.reads.read(lambda: [*generated_defaults(members.values())])
        if not all(map(self._is_plain, defaults)):
            return Opaque(original)
        namespace = {
            name: value if name in _CLASS_DATA or is_generated(value) else self.copy(value)
            for name, value in members.items()
            if name not in _NOT_COPIED and type(value) is not types.MemberDescriptorType
        }
        mirror = type(original.__name__, copies, namespace)
        mirror.__qualname__ = original.__qualname__
        self._hooks.classes.add(mirror)
        return mirror

    def _instance(self, original: Any) -> Any:
        (kind,) = self.reads.read(lambda: [type(original)])
        mirror = self.copy(kind)
        if not isinstance(mirror, type) or not (mirror in self._hooks.classes or mirror is Move):
            return Opaque(original)
        if issubclass(kind, tuple):
            copy: Any = tuple.__new__(mirror, map(self.copy, tuple.__iter__(original)))
        else:
            copy = object.__new__(mirror)
        for name, value in self.reads.read_mapping(lambda: attributes_of(original)).items():
            object.__setattr__(copy, name, self.copy(value))
        return copy


def _has_changed_key(table: dict[Any, Any]) -> bool:
    """CPython may miss such a key, which the copy would find."""
    if set(map(type, table)) <= _IMMUTABLE | {tuple, frozenset}:
        return False
    from fewest.states.changed_keys import has_changed_key

    return has_changed_key(table)


class _Scope(dict[str, Any]):
    """The globals of a rewritten function."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find

    def __missing__(self, name: str) -> Any:
        value = self[name] = self._find(name)
        return value
