"""A cheap guess at whether deriving will pay. It decides only when to try."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum
from math import factorial, prod
from typing import Any

from fewest.model.moves import State

_MIN_ARRANGEMENTS = 1 << 35
_MAX_ITEMS, _MAX_DEPTH = 512, 3
_MAX_OTHER_ITEMS = 2
"""Such as the stored row and column of a blank."""


def is_large_rearrangement(starts: Sequence[State], goals: Sequence[State]) -> bool:
    """Whether a start has the items of a goal, and those can be ordered in very many ways."""
    if not goals:
        return False
    start, goal = Counter(_items(starts[0])), Counter(_items(goals[0]))
    if not start.total() == goal.total() <= _MAX_ITEMS:
        return False
    if max(len(start.keys() - goal), len(goal.keys() - start)) > _MAX_OTHER_ITEMS:
        return False
    signs = 1 << goal.total() if any(map(_is_negative, _leaves(starts[0]))) else 1
    orders = factorial(goal.total()) // prod(map(factorial, goal.values()))
    return signs * orders >= _MIN_ARRANGEMENTS


def _items(state: State) -> Iterator[Any]:
    return (-leaf if _is_negative(leaf) else leaf for leaf in _leaves(state))


def _is_negative(leaf: Any) -> bool:
    return type(leaf) is int and leaf < 0


def _leaves(state: State, depth: int = 0) -> Iterator[Any]:
    if type(state) is str:
        yield from state
    elif isinstance(state, tuple):
        for part in tuple.__iter__(state):
            yield from _leaves(part, depth)
    elif type(state) in (int, bool, type(None)) or isinstance(state, Enum):
        yield state
    elif depth < _MAX_DEPTH:
        for name in vars(type(state)).get("__dataclass_fields__", ()):
            yield from _leaves(getattr(state, name, None), depth + 1)
