"""How the compiler reads the world outside the rules: globals, cells, defaults and attributes.

Each read by name is recorded, so that a later call can check whether it would read the same. A
variable that varies between calls is replaced by a stand-in, so its value cannot get into the code.
"""

import abc
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from fewest.compiler.backend.builder import builder
from fewest.compiler.premises import Premises

GLOBAL = "global "
"""Comes before the name of a global or a built-in, to tell it from a cell's."""

_KEY = "environment"

PROOF_VARIABLES: set[tuple[str, str]] = set()
PROOF_ATTRIBUTES: set[str] = set()
"""What proofs about an `__eq__` have read. They are shared between rules, so all rules count it."""


class Reads(NamedTuple):
    """The names that some rules were seen to read."""

    variables: frozenset[tuple[str, str]] = frozenset()
    """A function's qualified name, and a global, built-in or cell that it reads."""
    attributes: frozenset[str] = frozenset()
    """Of any object."""
    modules: frozenset[str] = frozenset()
    """Those that are imported inside a function."""

    def __or__(self, other: "Reads") -> "Reads":
        return Reads(self[0] | other[0], self[1] | other[1], self[2] | other[2])


class Environment:
    """The reads of one set of rules. `stand_ins` has a function's id and a variable's name."""

    def __init__(self, stand_ins: dict[tuple[int, str], Any] | None = None) -> None:
        self._stand_ins = stand_ins or {}
        self._variables: set[tuple[str, str]] = set()
        self.attributes: set[str] = set()
        self.modules: set[str] = set()
        self.premises = Premises()
        self.cached_functions: list[Any] = []
        self.derived_sets: dict[int, Any] = {}
        """Those that were made from other sets while compiling, by id."""
        self.is_reusable = True
        """False if the code rests on something that no snapshot shows."""
        self.is_portable = True
        """False if the code suits only this process: it has an address, or the order of a set."""

    def new_memo(self) -> dict[Hashable, Any]:
        """The memo of compilation units that read through this environment."""
        return {_KEY: self}

    def reads(self) -> Reads:
        return Reads(
            frozenset(self._variables | PROOF_VARIABLES),
            frozenset(self.attributes | PROOF_ATTRIBUTES),
            frozenset(self.modules),
        )

    def note_made(self, things: Iterable[Any], choices: Sequence[Sequence[Any]]) -> None:
        """These are the results of a function that was called while compiling, on those choices."""
        if made := [thing for thing in things if type(thing) in (set, frozenset)]:
            self.is_portable &= {int}.issuperset(map(type, chain(*made)))
            if given := {id(it) for it in chain(*choices) if type(it) in (set, frozenset)}:
                self.derived_sets.update((id(it), it) for it in made if id(it) not in given)

    def note_order(self, things: Iterable[Any]) -> None:
        """The code relies on the order of any sets among these.

        A snapshot shows that of a captured set, but not the history that decides its copy's.
        """
        if self.derived_sets and not self.derived_sets.keys().isdisjoint(map(id, things)):
            self.is_reusable = False

    def is_subclass(self, kind: type, wanted: type) -> bool:
        """`issubclass`. A class can be registered with an abstract one at any time."""
        answer = issubclass(kind, wanted)
        if type(wanted) is abc.ABCMeta and wanted not in kind.__mro__:
            self.premises.subclasses[kind, wanted] = answer
        return answer

    def variable(self, function: Any, name: str) -> Any:
        """Note a read, and give the variable's stand-in or None."""
        self._variables.add((function.__code__.co_qualname, name))
        return self._stand_ins.get((id(function), name))

    def defaults(self, function: Any) -> tuple[list[Any], dict[str, Any]]:
        """The values or stand-ins of a function's positional defaults, and of its named ones."""

        def read(parameter: int | str, value: Any) -> Any:
            return self._stand_ins.get((id(function), default_name(parameter)), value)

        named = {name: read(name, it) for name, it in (function.__kwdefaults__ or {}).items()}
        return [read(*numbered) for numbered in enumerate(function.__defaults__ or ())], named


def default_name(parameter: int | str) -> str:
    return f"default {parameter}"


def environment() -> Environment:
    """That of the rules being compiled."""
    memo = builder.unit.memo
    if _KEY not in memo:
        memo[_KEY] = Environment()
    return memo[_KEY]  # type: ignore[no-any-return]
