"""Find a key that has changed since it was hashed. CPython misses it, and native code would not."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from fewest.compiler.errors import OnceCompiled
from fewest.compiler.premises import Premises, with_families
from fewest.compiler.values import objects
from fewest.compiler.values.equal_objects import typed_paths, with_hashed_types
from fewest.model.packed_mapping import PackedMapping
from fewest.states.reuse.anatomy import is_library_class
from fewest.states.reuse.levels import TABLES, levels, of_kinds
from fewest.states.reuse.snapshot import Snapshot


def has_changed_key(table: Any) -> bool:
    """Whether a key of a set or a dict no longer has the hash that it was put in with."""
    try:  # a copy keeps the old hashes
        return set(dict.copy(table) if isinstance(table, dict) else table) != {*[*table]}
    except Exception:
        return True


def check_keys(snapshot: Snapshot, premises: Premises, others: Iterable[Any]) -> None:
    """Raise `OnceCompiled` for such a key in a snapshot's data, or in what that leaves out."""
    classes = (thing for thing in snapshot.things if isinstance(thing, type))
    if snapshot.is_verifiable and not any(map(_may_change, classes)):
        return
    found = levels(list(others), _is_read)
    if not snapshot.is_verifiable:
        found = chain(found, levels(snapshot.roots(), _is_read))
    elif any(map(_may_change, snapshot.held)):
        found = chain(found, levels(snapshot.roots()))
    for level, kinds in found:
        tables = of_kinds(level, {kind for kind in kinds if issubclass(kind, TABLES)})
        keys = list(chain.from_iterable(map(_keys, tables)))
        if not any(any(map(_may_change, within)) for _, within in levels(keys)):
            continue
        if premises.hashed_types:
            _check_types(keys, premises)
        if any(map(has_changed_key, tables)) or _has_stale_tuple(keys):
            raise OnceCompiled(
                "a set or a dict with a key that was changed after it was put in", "put in a copy"
            )


def _check_types(keys: list[Any], premises: Premises) -> None:
    """A written `__hash__` may tell these keys from the rules' equal ones, by the types within."""
    kinds = {kind for kind in objects.kinds_within(keys) if not _is_value(kind)}
    typed = premises.hashed_types | with_families(((), kind) for kind in kinds)
    if len({each[1:] for each in typed}) > len({each[1] for each in typed}):
        for places in {frozenset(typed_paths(key)) for key in keys}:
            with_hashed_types(premises.hashed_types, places)


def _is_value(kind: Any) -> bool:
    return kind.__eq__ is not object.__eq__ and objects.is_user_class(kind)


def _may_change(kind: Any) -> bool:
    """Whether the hash of an instance can."""
    if objects.has_written_hash(kind):
        return not is_library_class(kind)
    return objects.is_generated(kind.__hash__)


def _is_read(kind: type) -> bool:
    """Whether compiled code may read an instance's attributes."""
    return objects.is_user_class(kind) and PackedMapping not in kind.__mro__


def _has_stale_tuple(keys: list[Any]) -> bool:
    """From Python 3.14 a tuple keeps its first hash, whatever becomes of its items."""
    for level, kinds in levels(keys, _may_change) if sys.version_info >= (3, 14) else ():
        for each in of_kinds(level, {kind for kind in kinds if issubclass(kind, tuple)}):
            with suppress(TypeError):
                if tuple.__hash__(each) != hash((*tuple.__iter__(each),)):
                    return True
    return False


def _keys(table: Any) -> Iterator[Any]:
    """Without an `__iter__` of the user's."""
    base: Any = dict if isinstance(table, dict) else set if isinstance(table, set) else frozenset
    return base.__iter__(table)  # type: ignore[no-any-return]
