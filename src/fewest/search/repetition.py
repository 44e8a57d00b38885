"""Show that a search may start again, although CPython has already run the rules.

The compiler proves that the rules have no effects on the data as it is now. They may have had one
that is now over, such as popping the last item of a dict. So the Python search is repeated. If it
comes to the same point, the rules as they now are would have given it from the start.
"""

from collections.abc import Collection
from copy import copy

from fewest.compiler.errors import Unsupported
from fewest.model.errors import LimitReached
from fewest.model.moves import Cost, State
from fewest.search.engines import Query
from fewest.search.monitor import SearchMonitor
from fewest.search.problem import Problem
from fewest.search.python.engine import PythonEngine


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


def repeats(query: Query[object], problem: Problem, first: PythonEngine) -> bool:
    """Whether a second search comes to where the first is waiting, or has ended."""
    second = _Repetition(problem, first)
    try:
        query(second)
    except _Verdict as verdict:
        return bool(verdict.args[0])
    except LimitReached as error:
        if error.limit == "max_seconds":
            raise first.monitor.limit_reached(error.limit) from None
    except Exception:
        return False
    return first.progress() == second.progress()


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
