"""All that is derived from some rules and a goal, kept for later calls."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from types import MethodType
from typing import Any, NamedTuple

from fewest.heuristics.bounds import FIRST_LIMIT, Bounds
from fewest.heuristics.errors import NotDerivable, OutOfFuel
from fewest.heuristics.lifting.rules import lift
from fewest.heuristics.lifting.sandbox import Reads
from fewest.heuristics.move_pruning import Automaton, pruning_automaton
from fewest.heuristics.pieces import Pieces
from fewest.heuristics.reachability import Orbit
from fewest.model.moves import Moves, State

_MAX_KEPT = 4
_FIRST_SEQUENCES, _MAX_SEQUENCES = 1500, 60_000


class Rules(NamedTuple):
    """What a derivation hangs on, besides the data that the functions capture."""

    moves: Moves
    goals: tuple[State, ...]
    is_goal: Callable[[State], object] | None
    weighted: bool

    def are(self, other: "Rules") -> bool:
        """Whether these are the same rules. A callable object's own `==` proves nothing."""
        return (self.goals, self.weighted) == (other.goals, other.weighted) and all(
            one is two or (type(one) is MethodType is type(two) and one == two)
            for one, two in ((self.moves, other.moves), (self.is_goal, other.is_goal))
        )


class Derivation:
    """The puzzle that some rules are, for states made of the same pieces as `origin`."""

    def __init__(self, rules: Rules, origin: State, fuel: int, reads: Reads) -> None:
        self.rules, self.origin, self.fuel = rules, origin, fuel
        lifted = lift(origin, rules.moves, rules.is_goal, rules.weighted, fuel, reads)
        self.pieces = Pieces(lifted, rules.goals)
        self.puzzle = self.pieces.puzzle
        self._automata: dict[int, Automaton] = {}

    @cached_property
    def bounds(self) -> Bounds:
        """The tables, which rules that come to the very same puzzle share."""
        for other in list(_kept):
            if "bounds" in vars(other) and other._identity() == self._identity():
                return other.bounds
        return Bounds(self.puzzle, self.pieces.first)

    @cached_property
    def orbit(self) -> Orbit:
        """What can be reached from the origin."""
        return Orbit(self.puzzle, self.pieces.first)

    def automaton(self, limit: int) -> Automaton:
        """Move pruning that is worth its cost beside tables of this size."""
        budget = min(int(_FIRST_SEQUENCES * (limit / FIRST_LIMIT) ** 0.5), _MAX_SEQUENCES)
        if budget not in self._automata:
            self._automata[budget] = pruning_automaton(self.puzzle, budget)
        return self._automata[budget]

    def require_fresh_caches(self) -> None:
        """Raise `NotDerivable` if CPython would answer from a stale entry of a cached helper."""
        if caches := self.pieces.lifted.reads.caches:
            from fewest.compiler import Unsupported
            from fewest.states.premises import check_caches

            try:
                check_caches(caches)
            except Unsupported as error:
                raise NotDerivable(error.args[0]) from None

    def locate(self, states: Sequence[State]) -> list[bytes] | None:
        """The states as pieces, if all was proved for every one of them."""
        located = [points for state in states if (points := self.pieces.locate(state)) is not None]
        return located if len(located) == len(states) else None

    def _identity(self) -> tuple[Any, ...]:
        puzzle = self.puzzle
        return (
            puzzle.kinds,
            puzzle.cells,
            puzzle.moves,
            puzzle.costs,
            puzzle.goals,
            self.pieces.first,
        )


class _OtherPieces(NotDerivable):
    """The rules were lifted, but not for these starts."""


class _Refusal(NamedTuple):
    """Why nothing grew from the first goal of some rules."""

    rules: Rules
    fuel: int
    reads: Reads
    reason: str
    is_out_of_fuel: bool


_kept: list[Derivation] = []
_refusals: list[_Refusal] = []
_lock = threading.Lock()


def recall(rules: Rules, starts: Sequence[State]) -> Derivation | None:
    """An earlier derivation that still holds, and holds for these starts."""
    for derivation in _kept[::-1]:
        is_current = derivation.rules.are(rules) and derivation.pieces.lifted.reads.are_unchanged()
        if is_current and derivation.locate(starts) is not None:
            return derivation
    return None


def derive(rules: Rules, starts: Sequence[State], fuel: int, *, afresh: bool = False) -> Derivation:
    """A derivation that holds for the starts. Raises `NotDerivable`.

    It grows from the goal if it can, so that it is the same for every start. With `afresh`, the
    outcome owes nothing to earlier calls.
    """
    if not afresh and (known := recall(rules, starts)):
        return known
    try:
        if rules.goals:
            return derive_from_goal(rules, starts, fuel)
    except OutOfFuel:
        raise
    except NotDerivable:
        fuel //= 2
    return _grown_from(starts[0], rules, starts, fuel, Reads())


def derive_from_goal(rules: Rules, starts: Sequence[State], fuel: int) -> Derivation:
    """As `derive` does afresh, but from the first goal alone, so that a refusal is kept too."""
    for known in _refusals[:]:
        if known.fuel == fuel and known.rules.are(rules) and known.reads.are_unchanged():
            raise OutOfFuel if known.is_out_of_fuel else NotDerivable(known.reason)
    reads = Reads()
    try:
        return _grown_from(rules.goals[0], rules, starts, fuel, reads)
    except _OtherPieces:
        raise
    except NotDerivable as error:
        refusal = _Refusal(rules, fuel, reads, str(error), isinstance(error, OutOfFuel))
        _refusals[:] = [*_refusals, refusal][-_MAX_KEPT:]
        raise


def _grown_from(
    origin: State, rules: Rules, starts: Sequence[State], fuel: int, reads: Reads
) -> Derivation:
    known = recall(rules, starts)
    if known is not None and known.fuel <= fuel and known.origin == origin:
        return known
    if (derivation := Derivation(rules, origin, fuel, reads)).locate(starts) is None:
        raise _OtherPieces("the starts are not made of the same pieces")
    return derivation


def keep(derivation: Derivation) -> None:
    """Remember a derivation. Only the latest keeps its large tables in memory."""
    bounds = derivation.bounds
    with _lock:
        _kept[:] = [*(each for each in _kept if each is not derivation), derivation][-_MAX_KEPT:]
        for other in _kept:
            if other.bounds is not bounds:
                other.bounds.best = None


def forget() -> None:
    """Drop every derivation, and its tables."""
    _kept.clear()
    _refusals.clear()
