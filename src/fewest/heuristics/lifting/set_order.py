"""Keep rewritten code from sets that may be in another order than the user's own would be."""

from typing import Any

from fewest.heuristics.errors import NotDerivable
from fewest.heuristics.lifting.class_inspection import attributes_of, is_generated
from fewest.heuristics.lifting.symbolic import Text, Unknown, is_atom

_DICT_FORMS: tuple[type, ...] = dict, type({}.keys()), type({}.items())


def require_true_order(made: Any, sources: tuple[Any, ...], has_defaultdicts: bool) -> None:
    """A set is sized at once for a dict, but grows item by item for a defaultdict."""
    if has_defaultdicts and any(type(each) in _DICT_FORMS for each in sources):
        raise NotDerivable("the rules make a set of a defaultdict")
    for item in made:
        if not _hashes_as_original(item):
            raise NotDerivable(f"the rules put a {type(item).__name__} in a set")


def _hashes_as_original(value: Any) -> bool:
    """The copy of an object that is hashed by its address has another."""
    kind: Any = type(value)
    if is_atom(value) or kind in (Unknown, Text, float, range):
        return True
    if kind.__hash__ in (tuple.__hash__, frozenset.__hash__):
        parts = tuple.__iter__(value) if issubclass(kind, tuple) else value
        return all(map(_hashes_as_original, parts))
    is_by_fields = is_generated(kind.__hash__)
    return is_by_fields and all(map(_hashes_as_original, attributes_of(value).values()))
