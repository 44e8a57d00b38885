"""How long each call of the best-first kernel lasts, and how many threads it runs on.

Neither changes what the kernel does, so the clock may decide both.
"""

from fewest.search.history import History
from fewest.search.monitor import SearchMonitor
from fewest.search.native.best_first.kernel import MIN_SHARED_SLICE

CALL_SECONDS = 0.02
MAX_THREADS = 8
"""Commits are made in turn, so more threads than this would only wait."""

_TRIAL_SECONDS = 0.002
"""The first calls are this short, and so is one that tries the other way."""

_MIN_TRIAL_FUEL = 8 * MIN_SHARED_SLICE
_MAX_TRIAL_INTERVAL = 16
_MAX_GROWTH = 32


class Pacer:
    """Learns from each call. Threads hand work to each other every few microseconds, which pays
    only while each has a core to itself. So now and then it tries the other way, and compares."""

    fuel = 1024
    """How many states the next call may expand."""
    threads = 1

    _calls = _next_trial = 0
    _rate_alone = _rate_shared = 0.0

    def __init__(self, history: History) -> None:
        self._history = history
        if history.native_rate:
            self.fuel = min(int(history.native_rate * _TRIAL_SECONDS), _MAX_GROWTH * self.fuel) + 1

    def note_call(self, seconds: float, expanded: int, rounds: int, monitor: SearchMonitor) -> None:
        """Set `fuel` and `threads` after a call that did so much, in so long in the kernel."""
        if not expanded or seconds <= 0:
            return
        rate, length = expanded / seconds, _TRIAL_SECONDS
        self._history.native_rate = rate
        if seconds > _TRIAL_SECONDS / 2:
            if self.threads > 1:
                self._rate_shared = _smoothed(self._rate_shared, rate)
            else:
                self._rate_alone = _smoothed(self._rate_alone, rate)
            wide = expanded // (rounds + 1) // (2 * MIN_SHARED_SLICE)
            useful = max(min(wide, MAX_THREADS, monitor.threads), 1)
            shares, is_trial = self._rate_shared > self._rate_alone, False
            if useful > 1:
                self._calls += 1
                if is_trial := self._calls > self._next_trial:
                    self._next_trial = self._calls + min(self._calls, _MAX_TRIAL_INTERVAL)
                    shares = self.threads == 1
            self.threads = useful if shares else 1
            if not is_trial:
                length = min(2 * _TRIAL_SECONDS * (self._calls or _MAX_GROWTH), CALL_SECONDS)
        # Costly states need a longer trial, or there would be too few of them to share.
        wanted = max(rate * length, min(_MIN_TRIAL_FUEL * self.threads, rate * CALL_SECONDS))
        self.fuel = min(int(wanted), _MAX_GROWTH * self.fuel) + 1


def _smoothed(old: float, new: float) -> float:
    """One call that the system interrupted must not decide the next several."""
    return (old + new) / 2 if old else new
