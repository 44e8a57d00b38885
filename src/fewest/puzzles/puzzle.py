"""A loaded rules file, and the questions that can be put to it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import fewest


class BadInput(Exception):
    """Something that the user gave is wrong, and the message says what in one line."""


class Puzzle:
    """What a rules file defines. The calls pass its claims on, unless an option overrides them."""

    goal: Any = None
    """A state, an `AnyOf` or a predicate; it means something only if `has_goal`."""
    has_goal = False
    description = ""
    weighted = False
    reversible = False
    heuristic: Callable[[Any], Any] | None = None
    back: Callable[[Any], Iterable[Any]] | None = None
    key: Callable[[Any], Hashable] | None = None
    draw: Callable[[Any], object] | None = None
    """The file's own `render`."""
    refusal: fewest.NoSolution | None = None
    """The file's own proof that its goal cannot be reached."""

    def __init__(self, name: str, start: Any, moves: Callable[[Any], Iterable[Any]]) -> None:
        self.name = name
        self.start = start
        self.moves = moves

    def render(self, state: Any) -> str:
        """A state as text, perhaps of several lines. Nothing in it is escaped."""
        return str(state if self.draw is None else self.draw(state))

    def solve(self, **options: Any) -> fewest.Path:
        """One shortest solution."""
        claims = {"heuristic": self.heuristic, "back": self.back, "key": self.key}
        return fewest.solve(self.start, self.moves, self._goal(), **self._with(claims | options))

    def solutions(self, **options: Any) -> fewest.Solutions:
        """All the shortest solutions. They are told apart by their real moves, even under `key`."""
        goal, key = self._goal(), self.key
        if key is not None and not callable(goal):
            keys = frozenset(map(key, goal.states if isinstance(goal, fewest.AnyOf) else [goal]))

            def has_goal_key(state: Any) -> bool:
                return key(state) in keys

            goal = has_goal_key
        return fewest.solutions(self.start, self.moves, goal, **self._with(options))

    def explore(self, **options: Any) -> fewest.Census:
        """How many states lie at each depth."""
        return fewest.explore(self.start, self.moves, **self._with({"key": self.key} | options))

    def _with(self, options: dict[str, Any]) -> dict[str, Any]:
        return {"weighted": self.weighted, "reversible": self.reversible} | options

    def _goal(self) -> Any:
        if not self.has_goal:
            raise BadInput(f"{self.name} defines neither GOAL nor is_goal: give START and GOAL")
        if self.refusal is not None:
            raise self.refusal
        return self.goal
