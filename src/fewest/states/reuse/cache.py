"""The compiled variants of each set of rules, in memory and on disk.

Rules that start from the same code objects are a *family*. A *variant* is what they compiled to
for one snapshot of all that they read, and for one layout.
"""

import contextlib
import enum
import functools
import hashlib
import io
import pickle
import sys
import types
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from fewest.compiler.environment import Reads
from fewest.runtime import cache as disk
from fewest.runtime.kernels import sources_stamp
from fewest.states.compiled_rule import CompiledRule
from fewest.states.layout import Layout
from fewest.states.reuse import anatomy
from fewest.states.reuse.snapshot import Slot, Snapshot
from fewest.states.reuse.unchanged import DigestMemo
from fewest.states.roles import Rules

if TYPE_CHECKING:
    from fewest.compiler.shapes.inputs import Input

MAX_FAMILIES = 64
MAX_VARIANTS = 16
MAX_KEPT_BYTES = 64 << 20
"""Of tables and assembly. The latest variant is kept whatever its size."""
MAX_STORED_BYTES = disk.MAX_BYTES // 4
"""A larger variant is not written to disk."""


class Compiled(NamedTuple):
    """Rules and the layouts that they were compiled for. It holds no data of its `inputs`."""

    layout: Layout
    key_layout: Layout
    rules: dict[str, CompiledRule]
    inputs: "dict[Slot, Input]"

    def with_new_overflow(self) -> "Compiled":
        """The same, without the oversized states that a search has put in its layouts."""
        layout = self.layout.emptied()
        key_layout = layout if self.key_layout is self.layout else self.key_layout.emptied()
        return Compiled(layout, key_layout, self.rules, self.inputs)


class Header(NamedTuple):
    """What says whether a variant serves a call."""

    reads: Reads
    inputs: frozenset[Slot]
    structure: bytes
    digest: bytes
    digests: dict[Slot, bytes]
    allows_sharing: bool
    """Whether a state may hold one list twice."""


class Variant:
    """Its pickle names the user's objects by their numbers in a snapshot: it keeps none alive."""

    def __init__(self, header: Header, file: str | None = None) -> None:
        self.header, self.file = header, file
        self.size = 0
        self._pickle: bytes | None = None
        self._loaded: tuple[Compiled, dict[int, Any]] | None = None

    @classmethod
    def of(cls, header: Header, compiled: Compiled, snapshot: Snapshot) -> "Variant | None":
        """None if the layouts hold an object that the snapshot did not meet."""
        variant, file = cls(header), io.BytesIO()
        pickler = _Pickler(file, snapshot)
        try:
            pickler.dump(compiled)
        except (pickle.PicklingError, RecursionError):
            return None
        variant._pickle, variant.size = file.getvalue(), 2 * file.tell()
        variant._keep_loaded(compiled, pickler.met)
        return variant

    def load(self, snapshot: Snapshot) -> Compiled | None:
        """The variant for the objects of a snapshot with the same structure, if it can be read."""
        things = snapshot.things
        if (loaded := self._loaded) and all(
            number < len(things) and things[number] is thing for number, thing in loaded[1].items()
        ):
            return loaded[0]
        if self._pickle is None and self.file is not None:
            self._pickle = disk.read(self.file)
        if self._pickle is None:
            return None
        self.size, unpickler = 2 * len(self._pickle), _Unpickler(self._pickle, things)
        try:
            compiled: Compiled = unpickler.load()
        except Exception:  # objects that differ from those of the structure's first snapshot
            return None
        self._keep_loaded(compiled, unpickler.met)
        return compiled

    def store(self) -> None:
        if self._pickle is not None and len(self._pickle) <= MAX_STORED_BYTES:
            self.file = hashlib.sha256(self._pickle).hexdigest()[:40]
            disk.write(self.file, self._pickle)

    def _keep_loaded(self, compiled: Compiled, met: dict[int, Any]) -> None:
        is_light = all(isinstance(thing, (type, enum.Enum)) for thing in met.values())
        self._loaded = (compiled, met) if is_light else None


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, snapshot: Snapshot) -> None:
        super().__init__(file, protocol=5)
        self._snapshot = snapshot
        self.met: dict[int, Any] = {}

    def reducer_override(self, thing: Any) -> Any:
        kind = thing if isinstance(thing, type) else type(thing)
        if thing is _thing or kind.__module__.startswith(_OWN_PACKAGES):
            return NotImplemented
        if kind is thing and anatomy.is_library_class(kind):
            return NotImplemented
        if (number := self._snapshot.numbers.get(id(thing))) is not None:
            self.met[number] = thing
            return _thing, (number,)
        if isinstance(thing, enum.Enum):
            return kind, (thing._value_,)
        if anatomy.is_pickled_whole(kind) or getattr(thing, "__module__", None) == "array":
            return NotImplemented
        raise pickle.PicklingError


_OWN_PACKAGES = "fewest.compiler.", "fewest.states."


def _thing(number: int) -> Any:
    """Stands in a pickle for the lookup of an object by its number."""
    raise NotImplementedError


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, things: list[Any]) -> None:
        super().__init__(io.BytesIO(data))
        self.met: dict[int, Any] = {}
        self._find = functools.partial(_find, things, self.met)

    def find_class(self, module: str, name: str) -> Any:
        is_thing = (module, name) == (__name__, _thing.__name__)
        return self._find if is_thing else super().find_class(module, name)


def _find(things: list[Any], met: dict[int, Any], number: int) -> Any:
    return met.setdefault(number, things[number])


class Family:
    """Threads share it without a lock: each attribute is replaced whole, and any mix is sound."""

    def __init__(self, key: Hashable) -> None:
        self.variants: tuple[Variant, ...] = ()
        """The one that was used last comes first."""
        self.reads = Reads()
        self.latest: Variant | None = None
        """The one that the last call in this process used."""
        self.constants: frozenset[Slot] = frozenset()
        """The variables that did not compile as inputs."""
        self.digest_memo = DigestMemo()
        self._stores_left = MAX_VARIANTS
        self._file = _file_name(key)
        if self._file and (stored := disk.read(self._file)):
            self.variants = tuple(Variant(*each) for each in pickle.loads(stored))
            self.reads = self.variants[0].header.reads if self.variants else Reads()

    def note_use(self, variant: Variant) -> None:
        if variant is not self.latest:
            others = (each for each in self.variants if each is not variant)
            self.variants, self.latest = (variant, *others)[:MAX_VARIANTS], variant
            _trim(variant)

    def add(self, variant: Variant, outdated: Variant | None, is_portable: bool) -> None:
        """Keep a variant, in place of the one that it outdates."""
        self.variants = tuple(each for each in self.variants if each is not outdated)
        self.note_use(variant)
        if is_portable and self._file and self._stores_left:
            self._stores_left -= 1
            variant.store()
            index = [(each.header, each.file) for each in self.variants if each.file]
            disk.write(self._file, pickle.dumps(index))


_families: dict[Hashable, Family] = {}
"""The one that was used last comes last."""


def family_of(rules: Rules) -> Family:
    named = ((name, role.name, _origin(each)) for name, (each, role) in rules.functions.items())
    key = bool(rules.weighted), rules.move_type.__qualname__, *named
    family = _families.pop(key, None)
    _families[key] = family = family or Family(key)
    for oldest in list(_families)[:-MAX_FAMILIES]:
        with contextlib.suppress(KeyError):
            del _families[oldest]
    return family


def forget() -> None:
    """Drop all that is kept in memory."""
    _families.clear()


def _origin(function: Any) -> str:
    while type(function) in (types.MethodType, functools.partial):
        function = function.func if type(function) is functools.partial else function.__func__
    if type(function) is types.FunctionType:
        return anatomy.code_digest(function.__code__)
    return type(function).__qualname__


def _file_name(key: Hashable) -> str | None:
    if MAX_STORED_BYTES:
        with contextlib.suppress(LookupError):
            numpy = getattr(sys.modules.get("numpy"), "__version__", None)
            flags = sys.flags.optimize, sys.flags.bytes_warning
            text = ascii((key, sys.version, flags, numpy, sources_stamp()))
            return hashlib.sha256(text.encode()).hexdigest()[:40]
    return None


def _newest_first() -> Iterator[tuple[Family, Variant]]:
    for family in reversed(list(_families.values())):
        yield from ((family, variant) for variant in family.variants)


def _trim(latest: Variant) -> None:
    room = MAX_KEPT_BYTES
    for family, variant in _newest_first():
        room -= variant.size
        if room < 0 and variant.size and variant is not latest:
            family.variants = tuple(each for each in family.variants if each is not variant)
            family.latest = None if family.latest is variant else family.latest
