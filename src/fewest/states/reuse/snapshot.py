"""A digest of all that some rules can read, taken anew at each call.

The walk starts at the functions. From a function it follows the variables that the compiler has
read; from a class, an instance or a container it follows everything. Objects with an identity are
numbered as they are met. Data goes through `pickle`, which is quick, and tells 1 from True and 1.0,
one order of a dict or a set from another, and one list from two equal ones. So rules with equal
digests compile to the same code, whichever objects they are made of.
"""

import enum
import functools
import gc
import hashlib
import pickle
import sys
import types
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from fewest.compiler.environment import GLOBAL, Reads, default_name
from fewest.model.packed_mapping import PackedMapping
from fewest.states.reuse import anatomy
from fewest.states.reuse.anatomy import DATA, PARTS, SCALARS
from fewest.states.reuse.unchanged import Digest, DigestMemo

Slot: TypeAlias = tuple[int, str]
"""The number of an object, and the name of one of its variables or attributes."""

ROOT = -1
"""The number of the owner of the functions themselves."""

MAX_THINGS = 4000
"""Describing more objects than this would take longer than compiling the rules again."""

_ABSENT = object()


class Anatomy(NamedTuple):
    """How to take apart the instances of a class."""

    contents: Callable[[Any], Any] | None
    """None if a base in C hides what they hold."""
    slots: list[Any]
    is_data: bool
    """Whether they count by value."""


class Snapshot:
    """`examples` are states. Their classes and symbols are followed, but their values do not count.

    The data in `inputs`, which are slots or their places, is passed at run time. So it is left out.
    """

    def __init__(
        self,
        functions: Sequence[Any],
        examples: Sequence[Any],
        reads: Reads,
        inputs: Container[Slot] = (),
        memo: DigestMemo | None = None,
        max_things: int = 0,
    ) -> None:
        self._max_things = max_things or MAX_THINGS
        self.things: list[Any] = []
        """The objects with an identity, by number."""
        self.numbers: dict[int, int] = {}
        self.data: dict[Slot, Any] = {}
        """The slots that hold data, inputs included."""
        self.links: dict[Slot, int] = {}
        """The slots that hold a numbered object."""
        self.aliases: dict[Slot, Slot] = {}
        """For a variable that several functions share, the slot where it was first met."""
        self.contained: set[int] = set()
        """The numbers of the objects that were met inside data."""
        self.kinds: dict[type, Anatomy] = {}
        self.held: set[type] = set()
        """The types inside data, other than those that `pickle` takes apart by itself."""
        self.is_verifiable = True
        """False if the rules can reach an object that might change unnoticed."""
        self.reads, self._wanted, self._variables = reads, inputs, _by_function(reads.variables)
        self.inputs: list[Slot] = []
        self._outline = [f"{sys.get_int_max_str_digits()} {1e6 + 0.5:.9n}"]
        """It begins with the settings that text obeys: the limit on digits, and the locale."""
        self._pending: list[Any] = []
        self._places: dict[tuple[int, str], Slot] = {}
        self._described, self._has_unread = 0, False
        self._hash, self._size, self._memo = hashlib.sha256(), 0, memo
        self._pickler: pickle.Pickler | None = None
        self._recalled: tuple[list[Any], bytes] | None = None
        for position, function in enumerate(functions):
            self._bind(ROOT, str(position), function)
        for name in sorted(reads.modules):
            self._bind(ROOT, name, sys.modules.get(name))
        self._finish()
        if not SCALARS.issuperset(map(type, examples)):
            self._dump(_Pickler(len, self._reduce_example), examples)
            self._finish()
        if self._has_unread and "__dict__" in reads.attributes:
            self.is_verifiable = False
        self._pickler = None  # it refers back to the snapshot
        outline = "\n".join(self._outline).encode(errors="backslashreplace")
        self.structure = hashlib.sha256(outline).digest()
        """A digest of the code, the classes and the types of the variables, without the data."""
        self.digest = self.structure + (
            self._recalled[1] if self._recalled else self._hash.digest()
        )

    def place(self, slot: Slot) -> Slot:
        """A slot with its owner's id, which another snapshot shares, in place of its number."""
        return slot if slot[0] == ROOT else (id(self.things[slot[0]]), slot[1])

    def roots(self) -> list[Any]:
        """The objects within which all the data lies, other than the inputs."""
        return [*(it for slot, it in self.data.items() if slot not in self.inputs), *self.things]

    def digests(self) -> dict[Slot, bytes]:
        """A digest for each slot of data, to find out later which of them changed."""
        found = {}
        for slot, value in self.data.items():
            if slot not in self.inputs:
                digest = hashlib.sha256()
                self._dump(_Pickler(digest.update, self._reduce), value)
                found[slot] = digest.digest()[:12]
        return found

    def _finish(self) -> None:
        while self._pending or self._described < len(self.things):
            while self._described < len(self.things):
                if len(self.things) > self._max_things:
                    self.is_verifiable = False
                    return
                self._described += 1
                self._describe(self._described - 1)
            if pending := self._pending:
                self._pending = []
                self._digest_data(pending)

    def _digest_data(self, data: list[Any]) -> None:
        self._pickler = pickler = self._pickler or _Pickler(self._write, self._reduce)
        memo, self._memo = self._memo, None
        if self._recalled is not None:  # later data may share parts of it
            self._dump(pickler, self._recalled[0])
            self._recalled = None
        if memo is None:
            self._dump(pickler, data)
        elif value := memo.recall(data, self._adopt, lambda: self._take_digest(pickler, data)):
            self._recalled = data, value

    def _take_digest(self, pickler: pickle.Pickler, data: list[Any]) -> Digest | None:
        self._dump(pickler, data)
        numbered = tuple((number, self.things[number]) for number in sorted(self.contained))
        digest = Digest(self._hash.digest(), self._size, defaultdict in self.kinds, numbered)
        return digest if self.is_verifiable else None

    def _adopt(self, digest: Digest) -> bool:
        """Meet what pickling met when a digest was taken, if that gets the same numbers."""
        if any(self._number(thing) != number for number, thing in digest.numbered):
            return False
        self.contained.update(number for number, _ in digest.numbered)
        if digest.has_defaultdict:
            self._anatomy(defaultdict)
        return True

    def _write(self, data: Any) -> None:
        self._hash.update(data)
        self._size += memoryview(data).nbytes

    def _dump(self, pickler: pickle.Pickler, data: Any) -> None:
        try:
            pickler.dump(data)
        except (RecursionError, pickle.PicklingError, TypeError):
            self.is_verifiable = False

    def _number(self, thing: Any) -> int:
        number = self.numbers.setdefault(id(thing), len(self.things))
        if number == len(self.things):
            self.things.append(thing)
        return number

    def _anatomy(self, kind: type) -> Anatomy:
        if (known := self.kinds.get(kind)) is None:
            if kind in PARTS or kind in _DESCRIBED or issubclass(kind, (type, types.ModuleType)):
                known = Anatomy(anatomy.CONTENTS[object], [], False)
            elif anatomy.is_in_c(kind):
                is_data = kind in anatomy.VIEWS or anatomy.is_pickled_whole(kind)
                known = Anatomy(None, [], is_data)
            else:
                contents = anatomy.CONTENTS.get(anatomy.base_in_c(kind))
                by_value = kind.__eq__ is not object.__eq__ or issubclass(kind, enum.Enum)
                known = Anatomy(contents, anatomy.slots_of(kind), by_value and bool(contents))
            self.kinds[kind] = known
        return known

    def _bind(self, owner: int, name: str, value: Any, is_attribute: bool = False) -> None:
        kind, slot = type(value), (owner, name)
        if self._wanted and (slot in self._wanted or self.place(slot) in self._wanted):
            self.inputs.append(slot)
            self.data[slot] = value
            self._outline.append(f"{name} is an input")
        elif value is _ABSENT:
            self._outline.append(f"{name} is absent")
        elif kind in DATA or (form := self._anatomy(kind)).is_data:
            self.data[slot] = value
            self._pending.append(value)
            self._outline.append(f"{name}: {kind.__name__}")
        elif form.contents is None and is_attribute and name not in self.reads.attributes:
            self._outline.append(f"{name} is not read")
            self._has_unread |= not isinstance(self.things[owner], type)
        else:
            self.links[slot] = number = self._number(value)
            self._outline.append(f"{name} = {number}")

    def _describe(self, number: int) -> None:
        thing = self.things[number]
        kind: Any = type(thing)
        self._outline.append(f"# {kind.__name__}")
        if kind is anatomy.CACHED:
            self._outline.append(str(thing.cache_parameters()["typed"]))
        if kind is types.FunctionType:
            self._describe_function(number, thing)
        elif kind in PARTS:
            for name in PARTS[kind]:
                self._bind(number, name, getattr(thing, name))
        elif kind is functools.partial:
            self._bind(number, "func", thing.func)
            for position, value in enumerate(thing.args):
                self._bind(number, str(position), value)
            for name, value in thing.keywords.items():
                self._bind(number, f"{name}=", value)
        elif issubclass(kind, type):
            self._describe_class(number, thing)
            return
        elif kind is types.ModuleType:
            self._describe_module(number, thing)
            return
        else:
            self._describe_instance(number, thing)
            return
        names = _stored(kind, self.reads.attributes)
        if own := getattr(thing, "__dict__", None):
            names = [*names, *sorted(self.reads.attributes.intersection(own))]
        for name in names:
            self._bind(number, f".{name}", getattr(thing, name, _ABSENT))

    def _describe_function(self, number: int, function: Any) -> None:
        code = function.__code__
        self._outline.append(anatomy.code_digest(code))
        for position, value in enumerate(function.__defaults__ or ()):
            self._bind(number, default_name(position), value)
        for name, value in (function.__kwdefaults__ or {}).items():
            self._bind(number, default_name(name), value)
        for name in self._variables.get(code.co_qualname, ()):
            holder, value = _variable(function, name)
            first = self._places.setdefault((id(holder), name), (number, name))
            if first[0] == number:
                self._bind(number, name, value)
            else:
                self.aliases[number, name] = first
                self._outline.append(f"{name} as in {first[0]}")

    def _describe_class(self, number: int, kind: Any) -> None:
        self._outline += str(kind.__module__), kind.__qualname__, kind.__name__
        if anatomy.is_library_class(kind):
            return
        for position, base in enumerate((type(kind), *kind.__mro__[1:-1])):
            self._bind(number, str(position), base)
        for name, member in tuple(vars(kind).items()):
            if type(member) in _OWN_DESCRIPTORS and member.__objclass__ is kind:
                self._outline.append(f"{name} stores {member.__name__}")
            elif name not in anatomy.ANNOTATIONS or name in self.reads.attributes:
                self._bind(number, str(name), member, is_attribute=True)

    def _describe_module(self, number: int, module: Any) -> None:
        namespace = vars(module)
        self._outline.append(str(namespace.get("__name__")))
        is_open = "__getattr__" in namespace or "__dict__" in self.reads.attributes
        if is_open and not anatomy.is_library(namespace):
            self.is_verifiable = False
        for name in _sorted(self.reads.attributes):
            if name in namespace:
                self._bind(number, name, namespace[name])

    def _describe_instance(self, number: int, thing: Any) -> None:
        kind = type(thing)
        contents, slots, _ = self._anatomy(kind)
        if contents is None or issubclass(kind, types.ModuleType):
            self.is_verifiable = False
            return
        self._bind(number, "__class__", kind)
        if (held := contents(thing)) is not None:
            self._pending.append(held)
        skipped: Container[str] = anatomy.ANNOTATIONS
        if kind.__module__ == "dataclasses":
            skipped = _FIELD_NOTES
        elif issubclass(kind, PackedMapping):
            skipped = _HIDDEN_BY_TOKEN
        for name, value in tuple(anatomy.attributes_of(thing, slots).items()):
            if name not in skipped or name in self.reads.attributes:
                self._bind(number, str(name), value, is_attribute=True)

    def _reduce(self, thing: Any) -> Any:
        """What to pickle in place of an object inside data."""
        self.held.add(kind := type(thing))
        contents, slots, is_data = self._anatomy(kind)
        if is_data and contents is None:
            is_view = kind in anatomy.VIEWS
            return (_marker, (kind, gc.get_referents(thing))) if is_view else NotImplemented
        if is_data and contents is not None:
            attributes = anatomy.attributes_of(thing, slots)
            # Otherwise it waits its turn, or a chain of such objects would be a deep recursion.
            if SCALARS.issuperset(map(type, attributes.values())):
                return _marker, (), (kind, contents(thing), attributes or None)
        self.contained.add(number := self._number(thing))
        return _marker, (number,)

    def _reduce_example(self, thing: Any) -> Any:
        kind = type(thing)
        contents, slots, is_data = self._anatomy(kind)
        if not is_data:
            return self._reduce(thing)
        if contents is None or issubclass(kind, enum.Enum):
            return _marker, (kind,)
        return _marker, (), (kind, contents(thing), anatomy.attributes_of(thing, slots))


_DESCRIBED = types.FunctionType, functools.partial
_OWN_DESCRIPTORS = types.MemberDescriptorType, types.GetSetDescriptorType
_FIELD_NOTES = "type", "metadata"
_HIDDEN_BY_TOKEN = "_table", "_lookup", "_lookups", "_unpacked", "stats"


def _variable(function: Any, name: str) -> tuple[Any, Any]:
    """The cell or the globals in which a function looks for a name, and what it finds."""
    if (cells := function.__code__.co_freevars) and name in cells:
        cell = function.__closure__[cells.index(name)]
        try:
            return cell, cell.cell_contents
        except ValueError:
            return cell, _ABSENT
    namespace, name = function.__globals__, name.removeprefix(GLOBAL)
    if name in namespace:
        return namespace, namespace[name]
    return namespace, function.__builtins__.get(name, _ABSENT)


@functools.lru_cache(maxsize=64)
def _by_function(variables: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for function, name in sorted(variables):
        names.setdefault(function, []).append(name)
    return names


@functools.lru_cache(maxsize=64)
def _sorted(names: frozenset[str]) -> list[str]:
    return sorted(names)


@functools.lru_cache(maxsize=256)
def _stored(kind: type, names: frozenset[str]) -> list[str]:
    """Those of the names that stand for a field of a type in C, such as a function's __name__."""
    return sorted(name for name in names if type(vars(kind).get(name)) in _OWN_DESCRIPTORS)


def _marker() -> None:
    """Marks an object in a pickle that is only ever hashed."""


class _Pickler(pickle.Pickler):
    def __init__(self, write: Callable[[Any], object], reduce: Callable[[Any], Any]) -> None:
        super().__init__(types.SimpleNamespace(write=write), protocol=5)
        self._reduce = reduce

    def reducer_override(self, thing: Any) -> Any:
        if type(thing) is complex:  # the keys of many a grid
            return complex, (thing.real, thing.imag)
        return NotImplemented if thing is _marker else self._reduce(thing)
