"""Choose the engine: CPython first, then native code once the rules prove costly enough.

The switch goes by the clock and by earlier calls (see `history`). That changes no result, since
both engines break ties alike. The native search starts again from the start states, which is far
quicker than packing what CPython has reached. Meanwhile the Python search waits, and it goes on
while LLVM is at work, or for good if the rules do not compile. `repetition` makes sure that
starting again changes nothing.
"""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice
from time import thread_time
from typing import TYPE_CHECKING, Generic

from fewest.model.errors import LimitReached
from fewest.model.moves import State
from fewest.model.options import Options
from fewest.search.assumptions import AssumptionChecker
from fewest.search.engines import Answer, Query, ask
from fewest.search.history import history_of
from fewest.search.identity_objects import is_known_by_identity, states_to_repay
from fewest.search.monitor import SLOW_SECONDS, SearchMonitor
from fewest.search.problem import Problem
from fewest.search.python.engine import PythonEngine
from fewest.search.supervisor import Supervisor

if TYPE_CHECKING:
    from fewest.compiler import Unsupported
    from fewest.search.repetition import RepeatCheck
    from fewest.states.rules import PackedRules

FIXED_SWITCH_STATES = 20_000
"""Rules whose ties native code breaks in its own way switch at this size, whatever the clock."""
_MOVES_A_STATE = 4
"""So many moves count as a state towards that size, since they are what CPython spends time on."""

_BY_IDENTITY = (
    "states that have no __eq__, which take longer to copy than to search",
    "use a frozen dataclass, or number the objects",
)
_MAX_SAMPLES = 2000
_RESTART_STATES = 50_000
"""A native search that is so far ahead of CPython waits for LLVM, rather than start again."""

_LONG_ASSEMBLY = 400_000
"""LLVM takes a second or two over so many characters, and its time grows with their square."""

_FREE_RECOMPILING_SECONDS = 0.25
"""Beyond this, compiling the rules again may take only as long as CPython's work would have."""


class _Answered(BaseException):
    """Carries the native engine's answer out of the Python search that was waiting for it."""


class _Postponed(BaseException):
    """Ends a native search until CPython has done more work: to repay compiling, or for samples."""


class _Uncached(BaseException):
    """Ends an attempt that would have to compile rules which have hardly run."""


def answer(query: Query[Answer], problem: Problem, options: Options) -> Answer:
    """The answer to a query, from the engine that the options and the work call for."""
    monitor = SearchMonitor(options)
    try:
        if problem.checks_claims:
            AssumptionChecker(problem).check_ends()
        return run_query(query, problem, monitor)
    finally:
        monitor.close()


def run_query(query: Query[Answer], problem: Problem, monitor: SearchMonitor) -> Answer:
    """As `answer`, for a call that may run several searches under one monitor."""
    if monitor.wanted_engine == "auto":
        return _Tiering(query, problem, monitor).answer()
    if monitor.wanted_engine == "python":
        return ask(query, PythonEngine(problem, monitor))
    from fewest.search.native import attempt

    return attempt.answer_or_refuse(query, problem, monitor)


class _Tiering(Supervisor, Generic[Answer]):
    """One call with `engine="auto"`."""

    _attempt_seconds = _checking_since = 0.0
    _next_count, _least_states = 512, 0
    _admitted_at = 0
    _is_refused = _is_large = False
    _recompiling_seconds: float | None = None
    _python_progress: tuple[float, int] | None = None
    _python: PythonEngine | None = None
    _rules: "PackedRules | None" = None
    _repeat_check: "RepeatCheck | None" = None
    _must_repeat = False

    def __init__(self, query: Query[Answer], problem: Problem, monitor: SearchMonitor) -> None:
        self._query, self._problem, self._monitor = query, problem, monitor
        self._history = history_of(problem.moves, query)

    def answer(self) -> Answer:
        history, monitor, is_final = self._history, self._monitor, True
        outer, monitor.supervisor = monitor.supervisor, self
        try:
            if history.starts_native and not history.has_own_tie_order:
                self._attempt([])
            self._python = PythonEngine(self._problem, monitor, self._offer)
            result = ask(self._query, self._python)
            is_final = monitor.states < monitor.milestone  # or else the strategy may ask yet
        except _Answered as answered:
            result = answered.args[0]
        finally:
            self._settle_account()
            self._rules = None
            if is_final:
                self._python, self._repeat_check, monitor.supervisor = None, None, outer
        return result

    def compiling(self) -> AbstractContextManager[None]:
        return nullcontext() if self._history.has_own_tie_order else self._within_budget()

    def on_cache_miss(self) -> None:
        seconds, _ = self._python_progress or (0.0, 0)
        history = self._history
        if not (self._is_large or history.is_compiled or history.may_compile(seconds)):
            raise _Uncached
        self._monitor.before_compiling()

    def may_sample(self) -> bool:
        """Only the Python search may run the rules, or it could miss an effect."""
        if self._python is None:
            raise _Postponed
        return False

    def while_checking(self) -> None:
        seconds, states = self._python_progress or (0.0, 0)
        now = self._monitor.seconds
        self._checking_since = self._checking_since or now
        may_wait = self._rules is None and not self._is_large
        is_slow = may_wait and now - self._checking_since > _FREE_RECOMPILING_SECONDS + seconds
        if is_slow or now > self._monitor.max_seconds:
            self._admitted_at = 2 * states
            raise _Postponed

    def on_compiled(self, rules: "PackedRules") -> None:
        self._rules, self._must_repeat = rules, True
        if not _is_compiling():  # or else LLVM is first given the kernels too
            self.while_searching()

    def while_searching(self) -> None:
        must_repeat, self._must_repeat = self._must_repeat, False
        if must_repeat and (refusal := self._obstacle()) is not None:
            raise _Postponed if self._monitor.seconds > self._monitor.max_seconds else refusal

    def may_start_again(self) -> bool:
        return self._obstacle() is None

    def _obstacle(self) -> "Unsupported | None":
        """Why the search may not start again, if there is a reason."""
        if self._python is not None and self._repeat_check is None:
            from fewest.search.repetition import RepeatCheck

            self._repeat_check = RepeatCheck(self._query, self._problem, self._python)
        return None if self._repeat_check is None else self._repeat_check.refusal(self._rules)

    def _offer(self, seen: Collection[State]) -> None:
        """The Python search has reached these states: try native code if it is time."""
        monitor, history = self._monitor, self._history
        if monitor.states >= self._next_count:  # at fixed sizes, so that the clock has no say
            self._next_count, self._least_states = 2 * monitor.states, states_to_repay(seen)
        if self._is_refused or monitor.states < max(self._least_states, self._admitted_at):
            return
        seconds = monitor.seconds - self._attempt_seconds
        size = max(monitor.states, monitor.generated // _MOVES_A_STATE)
        self._is_large = size >= FIXED_SWITCH_STATES
        if self._is_large and history.has_own_tie_order is not False and history.reason is None:
            is_due = True
        else:
            is_due = not history.has_own_tie_order and history.is_due(seconds, monitor.states)
        if not is_due:
            monitor.reason = history.reason
        elif all(map(is_known_by_identity, islice(seen, _MAX_SAMPLES))):
            from fewest.compiler import Unsupported, reason_for

            self._is_refused, refusal = True, Unsupported(*_BY_IDENTITY)
            monitor.reason = history.reason = reason_for(refusal, self._problem.moves)
        elif history.has_own_tie_order is not False or not (
            _is_compiling() or self._is_over_budget(seconds)
        ):
            self._attempt(list(islice(seen, 0, None, len(seen) // _MAX_SAMPLES + 1)))

    def _attempt(self, samples: list[State]) -> None:
        """Raise the outcome of a native search, or return to let the Python search go on."""
        from fewest.compiler import Unsupported, reason_for
        from fewest.runtime import jit
        from fewest.search.native import attempt, engine

        monitor, history = self._monitor, self._history
        started, paused, limit = monitor.seconds, monitor.save(), None
        self._python_progress = started - self._attempt_seconds, paused.states
        self._checking_since = 0.0
        is_fixed = bool(history.has_own_tie_order)
        restart_states = 0 if is_fixed else 2 * paused.states + _RESTART_STATES
        monitor.reason = history.reason = None
        history.has_own_tie_order = self.has_own_tie_order = is_fixed
        history.is_uncached = False

        def may_restart() -> bool:
            is_cheap = self._rules is None or self._rules.are_kept
            return is_cheap and monitor.states < restart_states

        try:
            with (
                jit.without_waiting(may_restart, self._admit),
                jit.waiting_at_most(monitor.max_seconds - started),
                self._repeating(),
            ):
                result = attempt.answer(self._query, self._problem, monitor, samples, is_fixed)
        except (jit.StillCompiling, _Postponed):
            pass
        except _Uncached:
            self._recompiling_seconds = None
            history.has_own_tie_order, history.is_uncached = None, True
        except engine.OwnTieOrder:
            history.has_own_tie_order = True
        except Unsupported as error:
            self._is_refused, history.reason = True, reason_for(error, self._problem.moves)
        except LimitReached as error:
            if error.lower_bound >= paused.bound:
                raise
            limit = error.limit  # the waiting search has proved more
        else:
            raise _Answered(result)
        finally:
            self._attempt_seconds += monitor.seconds - started
        self._python_progress = None
        monitor.restore(paused)
        monitor.reason = history.reason
        if limit is not None:
            raise monitor.limit_reached(limit)
        if self._repeat_check is not None and not self._is_refused:
            self._repeat_check.resume(self._rules)
        if history.has_own_tie_order and not is_fixed and self._is_large:
            self._attempt(samples)

    @contextmanager
    def _repeating(self) -> Iterator[None]:
        """However a native search ends, that counts only once the Python one has been repeated."""
        from fewest.compiler.errors import MixedTypes, UnsuitableLayout

        try:
            yield
        except KeyboardInterrupt:
            self._must_repeat = False
            raise
        finally:
            try:
                self.while_searching()
            except (MixedTypes, UnsuitableLayout):  # which the next attempt knows how to mend
                raise _Postponed from None

    def _admit(self, length: int) -> None:
        """Keep long assembly from LLVM until the search is large enough to repay it."""
        wanted = FIXED_SWITCH_STATES * length**2 // _LONG_ASSEMBLY**2
        _, states = self._python_progress or (0.0, 0)
        if length > _LONG_ASSEMBLY and max(states, self._monitor.states) < wanted:
            self._admitted_at = wanted
            raise _Postponed

    @contextmanager
    def _within_budget(self) -> Iterator[None]:
        """Charge for each compilation but the first. States that native code reached pay too."""
        seconds, states = self._python_progress or (0.0, 0)
        rate = seconds / states if states else self._history.seconds_a_state
        if self._is_over_budget(max(seconds, self._monitor.states * rate)):
            raise _Postponed
        started, spent = thread_time(), self._recompiling_seconds
        try:
            yield
        finally:
            self._recompiling_seconds = 0.0 if spent is None else spent + thread_time() - started

    def _is_over_budget(self, python_seconds: float) -> bool:
        return (self._recompiling_seconds or 0) > _FREE_RECOMPILING_SECONDS + python_seconds

    def _settle_account(self) -> None:
        monitor, history = self._monitor, self._history
        ended_natively = self._python_progress is not None
        in_python = monitor.seconds - self._attempt_seconds, monitor.states
        was_quick = history.refused_seconds < SLOW_SECONDS
        history.note_python(*self._python_progress or in_python)
        if self._attempt_seconds and not history.is_uncached:
            # A call that starts in native code repeats nothing.
            repeating = self._repeat_check.seconds if self._repeat_check else 0
            seconds = max(self._attempt_seconds - repeating, 0)
            history.note_native(seconds, max(monitor.states, 1) * ended_natively)
        if was_quick and history.refused_seconds >= SLOW_SECONDS:
            monitor.explain()


def _is_compiling() -> bool:
    from fewest.runtime import jit

    return jit.is_compiling()
