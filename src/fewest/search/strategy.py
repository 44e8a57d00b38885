"""How `solve` chooses its search. docs/deep-puzzles.md lists the rules.

It begins with an ordinary search, and tries to derive from the rules at fixed counts of states, so
that the choice hangs on the problem alone. Breadth-first search and IDA* give the same path, which
lets that one switch come early, for rules that IDA* has searched before or that look like a large
permutation puzzle; and late for all others, once a vain attempt would add little to the time.
Dijkstra's algorithm gives another path, so there the early attempt has a fixed count too.
"""

import math
import sys
from collections.abc import Hashable
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from fewest.model.errors import InvalidArgument, LimitReached, NoSolution, brief
from fewest.model.results import Path
from fewest.search import switching
from fewest.search.problem import Problem
from fewest.search.supervisor import Supervisor
from fewest.search.switching import Search, Switch

if TYPE_CHECKING:
    from fewest.heuristics.derivation import Rules
    from fewest.search.derived import DerivedSearches
    from fewest.search.solving import SolveMonitor

BREADTH_FIRST_STATES = 1 << 23
BEST_FIRST_STATES = 1 << 22
"""The first milestone."""

EARLY_STATES = 1 << 16
"""The first milestone where deriving is likely to work, or is what `within` needs."""

EARLY_DIJKSTRA_STATES = 1 << 12
"""The same for what looks like a permutation puzzle with costs: before its rules are compiled."""

FIRST_FUEL, MAX_FUEL = 1 << 15, 1 << 21
"""Steps of lifting. They grow with the milestones."""

_FUEL_A_PAIR, _MAX_EARLY_FUEL = 150, 1 << 17
"""An early attempt gets more for a large state: looking for a blank makes a case of each item."""

SECONDS_A_FUEL = 100e-6
"""How long a search runs for each step of lifting that it may try: some fifty times the step."""

_GROWTH = 4
_MIN_ITEMS = 6


class Preferences(NamedTuple):
    """The arguments of `solve` that bear on its algorithm."""

    derive: bool | None = None
    depth_first: bool | None = None
    within: float = 1

    def checked(self) -> "Preferences":
        """These, unless one is not allowed."""
        for name, value in (("derive", self.derive), ("depth_first", self.depth_first)):
            if value is not None and type(value) is not bool:
                raise InvalidArgument(f"{name} must be None, True or False, not {brief(value)}")
        try:
            if not isinstance(self.within, bool) and self.within >= 1:
                return self._replace(within=float(min(self.within, 1 << 1000)))
        except (TypeError, ValueError, ArithmeticError):
            pass
        raise InvalidArgument(f"within must be a number, 1 or more, not {brief(self.within)}")


class Strategy:
    """The choices of one call of `solve`."""

    _derived: "DerivedSearches | None" = None
    _fuel = FIRST_FUEL
    _milestones = _vain_fuel = 0
    _usual_milestone: float | None = None
    _is_depth_first = _has_compiled = False

    def __init__(self, problem: Problem, monitor: "SolveMonitor", preferences: Preferences) -> None:
        self._problem, self._monitor, self._preferences = problem, monitor, preferences
        derive, _, within = preferences
        self._has_milestones = derive is None and monitor.wanted_engine != "python"
        self._may_derive = bool(derive) or self._has_milestones
        if not self._has_milestones:
            monitor.milestone = math.inf
        elif within > 1 and problem.heuristic is None:
            monitor.milestone = EARLY_STATES
        else:
            is_plain = self._is_breadth_first()
            monitor.milestone = BREADTH_FIRST_STATES if is_plain else BEST_FIRST_STATES
            if self._is_promising_dijkstra():
                self._usual_milestone, monitor.milestone = monitor.milestone, EARLY_DIJKSTRA_STATES

    def solve(self) -> Path:
        """The whole call, where it may not begin with the ordinary search."""
        path = switching.run(self._monitor, self._first_search())
        if path.cost > self._monitor.max_cost:  # which `within` allowed, but a cheaper path may do
            self._preferences = self._preferences._replace(within=1)
            path = switching.run(self._monitor, self._first_search())
        return path

    def close(self) -> None:
        """End the threads."""
        if self._derived is not None:
            self._derived.close()

    def after_search(self) -> None:
        """Pass the last milestones, so that it does not matter when `check` was called."""
        try:
            if self._monitor.states >= self._monitor.milestone and not self._is_path_settled():
                self.at_milestone()
        finally:
            self._monitor.supervisor = Supervisor()  # it was kept for `may_start_again`

    def after_shortage(self, error: LimitReached) -> Search | None:
        """What to try when memory has run out."""
        # A copy has no traceback, which would hold the memory.
        shortage = LimitReached(str(error), error.limit, error.lower_bound, error.stats)
        shortage.partial = error.partial
        return None if self._is_depth_first else partial(self._with_little_memory, shortage)

    def _first_search(self) -> Search | None:
        problem, preferences = self._problem, self._preferences
        if preferences.derive:
            self._try_to_derive(MAX_FUEL)
        elif self._has_milestones and self._signature() in switching.searched_as_pieces:
            self._skip_ahead()
        if self._derived is not None and (search := self._choose(self._derived)):
            return search
        if preferences.depth_first:
            return self._depth_first
        return self._weighted if preferences.within > 1 and problem.heuristic else None

    def _may_skip_ahead(self) -> bool:
        """Whether deriving early can change neither the path nor which limit is met."""
        _, depth_first, within = self._preferences
        gives_first_path = depth_first or (depth_first is None and self._is_breadth_first())
        return gives_first_path and within == 1 and self._monitor.max_states >= BREADTH_FIRST_STATES

    @cached_property
    def _is_promising(self) -> bool:
        from fewest.heuristics.payoff_estimate import is_large_rearrangement

        return is_large_rearrangement(self._problem.starts, self._problem.goals)

    def _is_promising_dijkstra(self) -> bool:
        problem, has_room = self._problem, self._monitor.max_states >= BEST_FIRST_STATES
        is_dijkstra = problem.weighted and not (problem.has_claims or self._preferences.depth_first)
        return is_dijkstra and has_room and self._is_promising

    def _goes_by_clock(self) -> bool:
        """Whether milestones wait for their time. They may then lead to IDA* alone."""
        is_unlimited = self._monitor.max_states == sys.maxsize
        return is_unlimited and self._may_skip_ahead() and not self._is_promising

    def before_compiling(self) -> None:
        """Try to derive first if that is likely to work. It costs far less than compiling."""
        from fewest.runtime import jit

        is_first, self._has_compiled = not self._has_compiled, True
        must_wait = self._usual_milestone is not None and self._is_promising_dijkstra()
        may_switch = is_first and self._has_milestones and self._may_skip_ahead()
        if must_wait or (may_switch and self._is_promising):
            try:
                with jit.without_waiting(lambda: False):
                    self._try_to_derive(self._fuel, is_early=True)
            except (NoSolution, LimitReached) as error:  # the compiler would take it for a fault
                raise Switch(partial(_fail, error)) from None
            if self._derived is not None and must_wait:
                raise jit.StillCompiling  # so CPython goes on, to the milestone that is near
            if self._derived is not None and (search := self._choose(self._derived)):
                raise Switch(search)

    def _skip_ahead(self) -> None:
        """Derive now or soon."""
        monitor = self._monitor
        if self._may_skip_ahead():
            from fewest.heuristics.derivation import recall

            if recall(self._rules(), self._problem.starts):
                self._try_to_derive(self._fuel)
            else:
                self._usual_milestone, monitor.milestone = monitor.milestone, EARLY_STATES

    def at_milestone(self) -> None:
        """Try to derive, and raise `Switch` if that allows a better search."""
        if self._monitor.states < self._monitor.milestone:
            return
        from fewest.runtime import jit

        with jit.without_waiting(lambda: False):  # whatever the paused search would do
            self._pass_milestones()

    def _pass_milestones(self) -> None:
        monitor = self._monitor
        while monitor.states >= monitor.milestone:
            is_too_soon = monitor.seconds < self._fuel * SECONDS_A_FUEL
            if is_too_soon and self._usual_milestone is None and self._goes_by_clock():
                return
            is_early = self._usual_milestone is not None and self._is_promising
            self._try_to_derive(self._fuel, is_early=is_early)
            if self._usual_milestone is None:
                monitor.milestone *= _GROWTH
                self._fuel = min(self._fuel * _GROWTH, MAX_FUEL)
                self._milestones += 1
            else:
                monitor.milestone, self._usual_milestone = self._usual_milestone, None
            if self._derived is not None and (search := self._choose(self._derived)):
                raise Switch(search)

    def _try_to_derive(self, fuel: int, *, is_early: bool = False) -> None:
        if self._derived is not None or not self._may_derive or fuel <= self._vain_fuel:
            return
        from fewest.heuristics.errors import NotDerivable, OutOfFuel
        from fewest.heuristics.lifting.skeleton import Skeleton

        problem, derive = self._problem, self._preferences.derive
        try:
            if problem.key is not None and problem.goals:
                raise NotDerivable("the goal is given by its key")
            size = Skeleton.of(problem.starts[0], splits_strings=True).size
            if size < _MIN_ITEMS and not derive:
                raise NotDerivable(f"the states have fewer than {_MIN_ITEMS} items")
            from fewest.heuristics import derivation

            if is_early:
                fuel = max(fuel, min(_FUEL_A_PAIR * size**2, _MAX_EARLY_FUEL))
                found = derivation.derive_from_goal(self._rules(), problem.starts, fuel)
            else:
                afresh = self._preferences.within > 1 or not (derive or self._may_skip_ahead())
                found = derivation.derive(self._rules(), problem.starts, fuel, afresh=afresh)
            found.require_fresh_caches()
            if (callback := self._monitor.callback) is not None:
                from fewest.search.callbacks import may_change_rules

                if may_change_rules(callback, problem):
                    raise NotDerivable("the callback for progress may change data of the rules")
            if not self._monitor.supervisor.may_start_again():
                raise NotDerivable("the rules gave other results when the search began again")
        except NotDerivable as error:
            self._monitor.heuristic = f"nothing derived: {error}"
            self._may_derive = is_early or (isinstance(error, OutOfFuel) and fuel < MAX_FUEL)
            self._vain_fuel = fuel if isinstance(error, OutOfFuel) else 0
        else:
            from fewest.search.derived import DerivedSearches

            self._derived = DerivedSearches(found, problem, self._monitor)

    def _rules(self) -> "Rules":
        from fewest.heuristics.derivation import Rules

        problem = self._problem
        return Rules(problem.moves, problem.goals, problem.is_goal, bool(problem.weighted))

    def _choose(self, derived: "DerivedSearches") -> Search | None:
        """The search to run from now on, unless it is the one that is running."""
        derive, depth_first, within = self._preferences
        if depth_first or (
            depth_first is None and derived.prefers_depth_first(bool(derive), self._milestones)
        ):
            return self._on_pieces
        if derive or self._problem.weighted or (self._milestones and not self._goes_by_clock()):
            return derived.best_first(bool(derive) or depth_first is False, within)
        return None

    def _with_little_memory(self, shortage: LimitReached) -> Path:
        """IDA*, if it is sure to end; or else a search from both ends."""
        problem, monitor = self._problem, self._monitor
        self._is_depth_first = True
        self._try_to_derive(MAX_FUEL)
        if self._preferences.depth_first is not False:
            is_limited = min(monitor.max_seconds, monitor.max_cost) < math.inf
            try:
                derived = self._derived
                if derived is not None and (is_limited or derived.proves_reachable()):
                    return self._on_pieces()
                if is_limited and problem.heuristic is not None:
                    return self._depth_first()
                if derived is not None and (search := derived.best_first(False, 1)):
                    return search()
            except LimitReached as error:
                if error.limit != "max_memory":
                    raise
        if shortage.stats is not None:
            shortage.stats.heuristic = monitor.heuristic
        raise shortage

    def _weighted(self) -> Path:
        from fewest.search.weighted_a_star import weighted_a_star

        problem = self._problem
        return weighted_a_star(problem, problem.heuristic, self._monitor, self._preferences.within)

    def _depth_first(self) -> Path:
        from fewest.search.depth_first_tiering import ida_star

        self._is_depth_first = True
        return ida_star(self._problem, self._monitor, self._preferences.within)

    def _on_pieces(self) -> Path:
        assert self._derived is not None
        self._is_depth_first, self._monitor.milestone = True, math.inf
        switching.searched_as_pieces.add(self._signature())
        return self._derived.ida_star(self._preferences.within)

    def restart(self) -> None:
        """Let go of the search that has ended."""
        monitor = self._monitor
        if monitor.reserved:
            import gc

            gc.collect()
        monitor.discount_memory()
        monitor.states = monitor.expanded = monitor.generated = monitor.fallbacks = 0
        if self._preferences.within > 1:
            monitor.bound = 0

    def _is_breadth_first(self) -> bool:
        return not (self._problem.weighted or self._problem.has_claims)

    def _is_path_settled(self) -> bool:
        """Whether no milestone could change the path that was found."""
        if self._is_depth_first:
            return self._preferences.within == 1
        is_early = self._usual_milestone is not None and self._may_skip_ahead()
        return is_early or self._goes_by_clock()

    def _signature(self) -> Hashable:
        moves = self._problem.moves
        code: Hashable = getattr(moves, "__code__", moves.__class__.__qualname__)
        return code, self._problem.goals


def _fail(error: Exception) -> Path:
    raise error
