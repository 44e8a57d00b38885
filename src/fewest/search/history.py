"""What earlier calls with the same rules cost, and so when native code is worth trying.

It is the ski-rental problem. Time in CPython earns credit, and a native attempt is made once the
credit covers it. An attempt that saves time adds to the credit. One that loses time must be earned
back, several times over if that keeps happening, so that rules which never gain lose only a little.
"""

from collections.abc import Callable
from typing import Any, TypeVar

_Record = TypeVar("_Record")

FIRST_ATTEMPT_SECONDS = 0.008
"""How long rules run in CPython, in one call, before their compiled code is first looked for.

That time is then spent again, to repeat the search. Shorter calls get twice as long between them.
"""

FIRST_COMPILATION_SECONDS = 0.1
"""The same before they are compiled, if the cache does not have them. That costs far more."""

NATIVE_CALL_SECONDS = 0.0005
"""So much of each call earns nothing, since a native call has fixed costs too."""

SHORT_CALLS_SECONDS = 5.0
"""Short calls gain two or three times at most. So they run for so long in CPython first, that
compiling adds little even if they then stop."""

_SHORT_CALL_STATES, _SHORT_CALL_SECONDS = 1000, 0.004
"""Calls are short if their recent means are below both."""

_MIN_CALLS, _RECENT_CALLS = 8, 32

_REPAYMENTS = 0, 0, 0.5, 1, 2, 4, 8, 20
"""How many times over each loss is earned back. The first pay for loading and for generalizing."""

_MAX_SLOWDOWN = 3
"""A call whose states took so many times as long as the last one's was probably interrupted."""

_FORGETTING = 0.01
"""A native call's overhead may have been an interruption, and only another call can
show that. So it is taken to fall by this share of the time that goes by in CPython."""

_SMALL_LOSS_SECONDS = 0.005
_MAX_CREDIT_SECONDS = 1.0
_GOOD_SAMPLE = 400
_TYPICAL_SPEED_UP = 10
_MAX_HISTORIES = 1024


class History:
    """The account of one function's code under one query. All times are in seconds."""

    is_compiled = False
    """Whether the last attempt ran to its end."""
    has_own_tie_order: bool | None = None
    """Whether native code may choose other paths than CPython would, once that is known."""
    reason: str | None = None
    """Why the last attempt was refused."""
    mixes_types = False
    """Whether states have held equal values of several types in one place."""
    is_uncached = False
    """Whether the last attempt stopped short of compiling, since it was too early for that."""
    python_seconds = refused_seconds = 0.0
    seconds_a_state = 0.0
    """In CPython."""
    evaluated = 0
    """How many packed states a score or a test has been applied to."""

    _credit = -2 * FIRST_ATTEMPT_SECONDS
    _losses = 0
    _last_loss = 0.0
    _overhead = 0.0
    _recent_gain = 0.0
    _last_states = _calls = 0
    _mean_states = _mean_seconds = 0.0
    _has_short_calls = _has_attempted = False

    @property
    def starts_native(self) -> bool:
        """Whether calls have lately gained so steadily that the next should skip CPython."""
        return self.is_compiled and self._credit >= 0 and self._recent_gain > 0

    def may_compile(self, seconds: float) -> bool:
        """Whether the rules have run for long enough, with so long in this call, to be compiled."""
        return self.python_seconds + seconds >= FIRST_COMPILATION_SECONDS

    def is_due(self, seconds: float, states: int) -> bool:
        """Whether a search that has come so far in CPython should try native code now."""
        if self._has_short_calls and seconds < FIRST_COMPILATION_SECONDS:
            return False
        if self.is_uncached and not self.may_compile(seconds):
            return False
        if seconds >= max(FIRST_ATTEMPT_SECONDS, self._last_loss):
            return True
        if not self.is_compiled and states < min(_GOOD_SAMPLE, self._last_states // 2):
            return False  # the layout is guessed from the states so far
        return seconds >= max(self._overhead, NATIVE_CALL_SECONDS - min(self._credit, 0))

    def note_python(self, seconds: float, states: int) -> None:
        """A call spent so long in CPython, and reached so many states there."""
        if states:
            rate, known = seconds / states, self.seconds_a_state
            self.seconds_a_state = min(rate, _MAX_SLOWDOWN * known) if known else rate
            seconds = states * self.seconds_a_state
        self._note_length(seconds, states)
        if seconds > NATIVE_CALL_SECONDS:
            self._last_states = states
            self.python_seconds += seconds
            self._overhead = max(self._overhead - _FORGETTING * seconds, 0)
            if self._credit < 0:
                self._credit = min(self._credit + seconds - NATIVE_CALL_SECONDS, 0)
            if self.reason is not None:
                self.refused_seconds += seconds

    def note_native(self, seconds: float, states: int) -> None:
        """A call spent so long on native attempts, and ended there with so many states, or 0."""
        in_python, was_compiled = states * self.seconds_a_state, self.is_compiled
        gain, self.is_compiled = in_python - seconds, states > 0
        self._last_loss, self._has_attempted = max(-gain, 0), True
        if gain < -_SMALL_LOSS_SECONDS:
            gain *= _REPAYMENTS[min(self._losses, len(_REPAYMENTS) - 1)]
            self._losses += 1
        elif states:
            if was_compiled:  # or else it includes loading the engine
                self._overhead = max(seconds - in_python / _TYPICAL_SPEED_UP, 0)
            self._recent_gain = 0.8 * self._recent_gain + min(gain, _SMALL_LOSS_SECONDS)
        self._credit = min(self._credit + gain, _MAX_CREDIT_SECONDS)

    def _note_length(self, seconds: float, states: int) -> None:
        self._calls = calls = self._calls + (self._calls < _RECENT_CALLS)
        self._mean_states += (states - self._mean_states) / calls
        self._mean_seconds += (seconds - self._mean_seconds) / calls
        self._has_short_calls = (
            calls >= _MIN_CALLS
            and self._mean_states < _SHORT_CALL_STATES
            and self._mean_seconds < _SHORT_CALL_SECONDS
            and self.python_seconds < SHORT_CALLS_SECONDS
            and not self._has_attempted
        )


_histories: dict[tuple[int, object, object], tuple[Any, object]] = {}


def history_of(moves: Any, query: object) -> History:
    """The account of some rules under a query."""
    return kept_for(moves, History, query)


def kept_for(moves: Any, kind: Callable[[], _Record], query: object = None) -> _Record:
    """The record of a kind that all closures, methods and partials of one function share."""
    code = getattr(getattr(moves, "func", moves), "__code__", None) or type(moves)
    key = id(code), kind, query
    if (kept := _histories.get(key)) is None:
        if len(_histories) >= _MAX_HISTORIES:
            _histories.clear()
        kept = _histories[key] = kind(), code  # so that nothing else can take its id
    record: _Record = kept[0]
    return record
