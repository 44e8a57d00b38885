"""Find a key that has changed since it was hashed. CPython misses it, and native code would not."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from fewest.compiler.errors import OnceCompiled
from fewest.compiler.premises import Premises, with_families
from fewest.compiler.values import objects
from fewest.compiler.values.equal_objects import typed_paths, with_hashed_types
from fewest.model.packed_mapping import PackedMapping
from fewest.states.reuse.levels import TABLES, levels, of_kinds
from fewest.states.reuse.snapshot import Snapshot


def has_changed_key(table: Any) -> bool:
    """Whether a key of a set or a dict no longer has the hash that it was put in with."""
    try:  # a copy keeps the old hashes
        return set(dict.copy(table) if isinstance(table, dict) else table) != {*[*table]}
    except Exception:
        return True


def check_keys(snapshot: Snapshot, premises: Premises, others: Iterable[Any]) -> None:
    """Raise `OnceCompiled` for such a key in a snapshot's data, or in what it leaves out.

    Of the classes with a `__hash__` of the user's, only those named are hashed by the rules.
    """

    def may_change(kind: type) -> bool:
        if objects.has_written_hash(kind):
            return kind.__qualname__ in premises.written_hashes
        return _is_value(kind) and kind.__hash__ is not None

    def may_have_changed(tables: list[Any]) -> bool:
        keys = list(chain.from_iterable(map(_keys, tables)))
        return any(any(map(may_change, kinds)) for _, kinds in levels(keys, _is_value))

    classes = [thing for thing in snapshot.things if isinstance(thing, type)]
    if snapshot.is_verifiable and not any(map(may_change, classes)):
        return
    found = levels(list(others), _is_read)
    if not snapshot.is_verifiable:
        found = chain(found, levels(snapshot.roots(), _is_read))
    elif any(map(may_change, snapshot.held)):
        found = chain(found, levels(snapshot.roots()))
    can_hash_all = snapshot.is_verifiable and all(
        map(may_change, filter(objects.has_written_hash, classes))
    )
    for level, kinds in found:
        tables = of_kinds(level, {kind for kind in kinds if issubclass(kind, TABLES)})
        if not may_have_changed(tables):
            continue
        if premises.hashed_types:
            _check_types(list(chain.from_iterable(map(_keys, tables))), premises)
        for table in tables:
            if (can_hash_all or may_have_changed([table])) and has_changed_key(table):
                raise OnceCompiled(
                    f"a {type(table).__name__} with a key that was changed after it was put in",
                    "put in a copy",
                )


def _check_types(keys: list[Any], premises: Premises) -> None:
    """A written `__hash__` may tell these keys from the rules' equal ones, by the types within."""
    kinds = {kind for kind in objects.kinds_within(keys) if not _is_value(kind)}
    typed = premises.hashed_types | with_families(((), kind) for kind in kinds)
    if len({each[1:] for each in typed}) > len({each[1] for each in typed}):
        for places in {frozenset(typed_paths(key)) for key in keys}:
            with_hashed_types(premises.hashed_types, places)


def _is_read(kind: type) -> bool:
    """Whether compiled code may read an instance's attributes."""
    return objects.is_user_class(kind) and PackedMapping not in kind.__mro__


def _is_value(kind: Any) -> bool:
    return kind.__eq__ is not object.__eq__ and objects.is_user_class(kind)


def _keys(table: Any) -> Iterator[Any]:
    """Without an `__iter__` of the user's."""
    base: Any = dict if isinstance(table, dict) else set if isinstance(table, set) else frozenset
    return base.__iter__(table)  # type: ignore[no-any-return]
