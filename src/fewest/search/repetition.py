"""Show that a search may start again, although CPython has already run the rules.

The compiler proves that the rules have no effects on the data as it is now. They may have had one
that is now over, such as popping the last item of a dict. So the Python search is repeated. If it
comes to the same point, the rules as they now are would have given it from the start.
"""

from collections.abc import Collection
from copy import copy
from time import perf_counter
from typing import TYPE_CHECKING

from fewest.compiler.errors import Unsupported
from fewest.model.errors import InvalidRules
from fewest.model.moves import Cost, State
from fewest.runtime import jit
from fewest.search.effect_watch import repeat_watched
from fewest.search.engines import Query
from fewest.search.monitor import SearchMonitor
from fewest.search.problem import Problem
from fewest.search.python.engine import PythonEngine

if TYPE_CHECKING:
    from fewest.states.rules import PackedRules


def not_repeatable() -> Unsupported:
    """The refusal of rules whose search went another way the second time."""
    return Unsupported(
        "rules that gave other results when the search began again", "keep the rules pure"
    )


def quiet_monitor(monitor: SearchMonitor) -> SearchMonitor:
    """A monitor under which a search takes the same steps. It reports nothing."""
    quiet = SearchMonitor({"progress": False})
    quiet.max_cost, quiet.is_limited = monitor.max_cost, monitor.is_limited
    quiet.max_seconds = monitor.max_seconds - monitor.seconds
    return quiet


class RepeatCheck:
    """For one Python search, which may be asked about at several of its pauses."""

    seconds = 0.0
    """The time that it has taken."""

    _position = 0
    """Where the search was when it last proved repeatable."""
    _footprint: object = None
    """Of the rules' data at that time."""

    def __init__(self, query: Query[object], problem: Problem, first: PythonEngine) -> None:
        self._query, self._problem, self._first = query, problem, first

    def refusal(self, rules: "PackedRules | None") -> Unsupported | None:
        """None if it is repeatable, with rules that have proved pure in one way or another."""
        first, started = self._first, perf_counter()
        try:
            if first.position != self._position:
                is_unchanged = self._footprint is not None and self._footprint == _footprint(rules)
                if not (is_unchanged or self._repeats(rules)):
                    return not_repeatable()
                self._position = first.position
        except Unsupported as refusal:
            return refusal
        finally:
            self.seconds += perf_counter() - started
        return None

    def resume(self, rules: "PackedRules | None") -> None:
        """The search goes on for a while, and should not have to be repeated again."""
        if self._first.position == self._position:
            self._footprint = _footprint(rules)

    def _repeats(self, rules: "PackedRules | None") -> bool:
        """Whether a second search comes to where the first is waiting, or has ended."""
        second = _Repetition(self._problem, self._first)
        try:
            with jit.without_waiting(lambda: False):
                repeat_watched(rules, self._first.reached(), lambda: self._query(second))
        except _Verdict as verdict:
            return bool(verdict.args[0])
        except (Unsupported, InvalidRules):
            raise
        except Exception:
            return False
        return self._first.progress() == second.progress()


def _footprint(rules: "PackedRules | None") -> object:
    return None if rules is None else rules.footprint()


class _Verdict(BaseException):
    """Ends a repetition. It passes by the handlers that hold the rules' own errors."""


class _Repetition(PythonEngine):
    def __init__(self, problem: Problem, first: PythonEngine) -> None:
        super().__init__(copy(problem), quiet_monitor(first.monitor))
        self.problem.checks_claims, self._first = False, first

    def _poll(self, seen: Collection[State], states: int, bound: Cost) -> int:
        if self.position > self._first.position:
            raise _Verdict(False)
        if self.position == self._first.position and self.progress() == self._first.progress():
            raise _Verdict(True)
        return super()._poll(seen, states, bound)
