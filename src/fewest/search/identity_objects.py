"""States that hold objects without an `__eq__`, such as the nodes of a graph.

Compiling copies each such object into tables, which costs as much as expanding many states.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from fewest.model.moves import State

STATES_AN_OBJECT = 12
"""A search must have reached so many states for each object before compiling can pay."""

_FREE_OBJECTS = 500
_SAMPLES = 2000


def is_known_by_identity(thing: object) -> bool:
    hashing: object = type(thing).__hash__
    return hashing is object.__hash__


def states_to_repay(seen: Collection[State]) -> int:
    """How large a search must be to repay copying its objects, judging by its states so far."""
    first = list(islice(seen, 2))
    if not any(_objects_in(first)) or all(map(is_known_by_identity, first)):
        return 0  # states that are just such objects are refused, with a reason
    counts = Counter(_objects_in(islice(seen, 0, None, len(seen) // _SAMPLES + 1)))
    frequencies = Counter(counts.values())
    # Chao's estimate of the number of species, from those that were seen once and twice.
    unseen = frequencies[1] * (frequencies[1] - 1) // (2 * frequencies[2] + 2)
    total = len(counts) + unseen
    return STATES_AN_OBJECT * total if total > _FREE_OBJECTS else 0


def _objects_in(parts: Iterable[object]) -> Iterator[int]:
    for part in parts:
        if isinstance(part, (tuple, frozenset)):
            yield from _objects_in(part)
        elif part is not None and is_known_by_identity(part):
            yield id(part)
        elif hasattr(type(part), "__dataclass_fields__"):
            yield from _objects_in(getattr(part, "__dict__", {}).values())
