"""The limits, the progress and the statistics of a running search."""

import math
import os
import sys
from collections.abc import Callable
from operator import attrgetter
from time import perf_counter
from typing import Any, NamedTuple

from fewest.model.errors import LimitReached, NoSolution
from fewest.model.moves import Cost
from fewest.model.options import Options, Progress, bytes_in
from fewest.model.results import Stats
from fewest.search import cgroups
from fewest.search.memory_budget import MemoryBudget
from fewest.search.problem import plain_number
from fewest.search.supervisor import Supervisor

SLOW_SECONDS = 1.0
"""A run this long gets a progress bar, and says what kept it in Python."""

_REPORT_SECONDS = 0.1
_MEASURE_SECONDS = {"python": 0.25, "native": 2.0}
# What Python's dicts take for a moment, for each state, when they double.
_DOUBLING_BYTES = 64


class Snapshot(NamedTuple):
    """How far a search has come."""

    engine: str
    algorithm: str
    store: str
    states: int
    bound: Cost
    expanded: int
    generated: int
    fallbacks: int


_figures = attrgetter(*Snapshot._fields)


class SearchMonitor(MemoryBudget):
    """An engine says what it is with `begin`, then calls `check` every few tens of milliseconds.

    The defaults are class attributes, so that a tiny search pays for none of them.
    """

    max_cost: Cost = math.inf
    max_states: int = sys.maxsize
    max_seconds: float = math.inf

    wanted_engine = "auto"
    engine = "python"
    algorithm = ""
    store = "dict"
    states = 0
    bound: Cost = 0
    """No solution costs less; without a goal, the depth or cost that is finished."""
    expanded = 0
    generated = 0
    heuristic: str | None = None
    """What was derived from the rules, or why nothing was."""
    fallbacks = 0
    reason: str | None = None
    is_limited = False
    """Whether the caller gave a limit on states, time or memory."""
    has_harmless_callbacks = False
    """Whether those that are not compiled have proved to leave the rules' data alone."""
    supervisor = Supervisor()

    milestone: float = math.inf
    """`check` calls `at_milestone` once there are so many states."""

    _threads: int | None = None
    _progress: Callable[[Progress], object] | bool | None = None
    _bar: Any = None
    _next_report = 0.0
    _explained = False

    def __init__(self, options: Options) -> None:
        self._started = perf_counter()
        if options:
            self._apply(options)

    def _apply(self, options: Options) -> None:
        self.wanted_engine = options.get("engine", "auto")
        self._threads = options.get("threads")
        self._progress = options.get("progress")
        if (cost := options.get("max_cost")) is not None:
            self.max_cost = cost if type(cost) is int else plain_number(cost)
        if (states := options.get("max_states")) is not None:
            self.max_states = int(min(states, sys.maxsize))
        if (seconds := options.get("max_seconds")) is not None:
            self.max_seconds = seconds
        if (size := options.get("max_memory")) is not None:
            self._set_memory_limit(bytes_in(size) if isinstance(size, str) else size)
        self.is_limited = not (states is None and seconds is None and size is None)

    @property
    def threads(self) -> int:
        """How many threads the search may use."""
        if self._threads is not None:
            return int(self._threads)
        if sys.platform == "linux":
            return min(len(os.sched_getaffinity(0)), cgroups.cpu_quota())
        return os.cpu_count() or 1

    @property
    def seconds(self) -> float:
        """The time since the call began."""
        return perf_counter() - self._started

    @property
    def callback(self) -> Callable[[Progress], object] | None:
        """The user's function for progress, if there is one."""
        return self._progress if callable(self._progress) else None

    def begin(self, engine: str, algorithm: str, store: str) -> None:
        """Name what runs from now on."""
        self.engine, self.algorithm, self.store = engine, algorithm, store

    def save(self) -> Snapshot:
        """The figures of a search that pauses for another. That one counts its nodes from 0."""
        snapshot = Snapshot(*_figures(self))
        self.expanded = self.generated = 0
        return snapshot

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to the search that paused."""
        vars(self).update(snapshot._asdict())
        self.discount_memory()

    def check(self, states: int, bound: Cost) -> None:
        """Note how far the search has come, report that, and raise if it is past a limit."""
        self.supervisor.while_searching()
        self.states, self.bound = states, bound
        if states > self.max_states:
            raise self.limit_reached("max_states")
        seconds = self.seconds
        if seconds > self.max_seconds:
            raise self.limit_reached("max_seconds")
        if states >= self.milestone:
            self.at_milestone()
        if self._resident_before is not None or seconds > _MEASURE_SECONDS[self.engine]:
            self._measure_memory(_DOUBLING_BYTES * states if self.engine == "python" else 0)
        if seconds >= self._next_report:
            self._next_report = seconds + _REPORT_SECONDS
            self._report(seconds)

    def check_again(self) -> None:
        """The same for work that adds no state, after a search that may have passed its limit."""
        self.check(min(self.states, self.max_states), self.bound)

    def while_checking(self) -> None:
        """Keep to the time while captured data is checked."""
        self.supervisor.while_checking()
        if self.seconds > self.max_seconds:
            raise self.limit_reached("max_seconds")

    def at_milestone(self) -> None:
        """A subclass may move the milestone on here, or raise to end the search."""

    def before_compiling(self) -> None:
        """Called when `auto` has decided to compile the rules. A subclass may raise here too."""

    def stats(self, states: int | None = None) -> Stats:
        """The figures so far."""
        if states is not None:
            self.states = states
        seconds = perf_counter() - self._started
        # The constructor of a named tuple would be a tenth of a tiny search.
        stats = tuple.__new__(
            Stats,
            (
                self.engine,
                self.algorithm,
                self.store,
                self.states,
                seconds,
                self.fallbacks,
                self.reason,
            ),
        )
        stats.expanded, stats.generated = self.expanded, self.generated
        stats.heuristic = self.heuristic
        return stats

    def no_solution(self, states: int) -> NoSolution:
        """The error for a search that ran out of states."""
        return NoSolution("no solution: no goal can be reached", self.stats(states))

    def limit_reached(self, limit: str) -> LimitReached:
        """The error for a search that the option called `limit` cut off, at `self.bound`."""
        value = getattr(self, limit)
        if limit == "max_memory" and value < math.inf:
            value = f"{int(value):,} bytes"
        message = f"{limit} ({value}) was reached after {self.states:,} state"
        message += "" if self.states == 1 else "s"
        return LimitReached(message, limit, self.bound, self.stats())

    def explain(self) -> None:
        """Say what keeps the search in Python, if anything does, but only once."""
        if self.reason and not self._explained:
            from fewest.search.progress import explain

            self._explained = True
            explain(self.reason)

    def close(self) -> None:
        """Give a callback the last figures, and take the bar away."""
        if self._bar is not None:
            self._bar.close()
        elif callable(self._progress):
            self._report(self.seconds)

    def _report(self, seconds: float) -> None:
        if seconds < SLOW_SECONDS and not callable(self._progress):
            return
        progress = Progress(self.bound, self.states, seconds, max(self.reserved, self._grown))
        if callable(self._progress):
            self._progress(progress)
        if seconds < SLOW_SECONDS:
            return
        self.explain()
        if self._progress is None:
            from fewest.search.progress import ProgressBar

            self._bar = self._bar or ProgressBar()
            self._bar.show(progress)
