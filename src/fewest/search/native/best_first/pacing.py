"""How long each call of the best-first kernel lasts, and how many threads it runs on.

Neither changes what the kernel does, so the clock may decide both.
"""

from fewest.model.moves import Moves
from fewest.search.history import kept_for
from fewest.search.monitor import SearchMonitor
from fewest.search.native.best_first.kernel import MIN_SHARED_SLICE

CALL_SECONDS = 0.02
MAX_THREADS = 8
"""Commits are made in turn, so more threads than this would only wait."""

_TRIAL_SECONDS = 0.002
"""The first calls are this short, and so is one that tries the other way."""

_TRIALS_IN_SEARCH = 8
"""Trials grow with the search. In a short one, a thread has barely woken and filled its cache."""

_MIN_TRIAL_FUEL = 8 * MIN_SHARED_SLICE
_MAX_TRIAL_INTERVAL = 16
_MAX_GROWTH = 32


class _Rates:
    """States a second, alone and on several threads. The searches with one rule share these."""

    latest = alone = shared = 0.0
    calls = next_trial = 0


class Pacer:
    """Learns from each call. Threads hand work to each other every few microseconds, which pays
    only while each has a core to itself. So now and then it tries the other way, and compares."""

    fuel = 1024
    """How many states the next call may expand."""
    threads = 1
    _seconds = 0.0
    _is_trial = False

    def __init__(self, moves: Moves) -> None:
        self._rates = rates = kept_for(moves, _Rates)
        if rates.latest:
            self.fuel = min(int(rates.latest * _TRIAL_SECONDS), _MAX_GROWTH * self.fuel) + 1

    def note_call(self, seconds: float, expanded: int, rounds: int, monitor: SearchMonitor) -> None:
        """Set `fuel` and `threads` after a call that did so much, in so long in the kernel."""
        if not expanded or seconds <= 0:
            return
        rates, length = self._rates, _TRIAL_SECONDS
        self._seconds += seconds
        rates.latest = rate = expanded / seconds
        if seconds > _TRIAL_SECONDS / 2:
            if self.threads > 1:
                rates.shared = self._smoothed(rates.shared, rate)
                if 2 * rate < rates.alone:  # as when each thread must fill a memo of its own
                    rates.next_trial = rates.calls + _MAX_TRIAL_INTERVAL
            else:
                rates.alone = self._smoothed(rates.alone, rate)
            width = expanded // (rounds + 1) // (2 * MIN_SHARED_SLICE)
            length = self._choose_threads(min(width, MAX_THREADS, monitor.threads))
        # Costly states need a longer trial, or there would be too few of them to share.
        wanted = max(rate * length, min(_MIN_TRIAL_FUEL * self.threads, rate * CALL_SECONDS))
        self.fuel = min(int(wanted), _MAX_GROWTH * self.fuel) + 1

    def _choose_threads(self, useful: int) -> float:
        """Set `threads`, and say how long the next call should last."""
        rates, self._is_trial = self._rates, False
        if useful < 2:
            self.threads = 1
            return CALL_SECONDS
        rates.calls += 1
        if rates.calls > rates.next_trial:
            rates.next_trial = rates.calls + min(rates.calls, _MAX_TRIAL_INTERVAL)
            self.threads = useful if self.threads == 1 else 1
            self._is_trial = True
            return min(max(_TRIAL_SECONDS, self._seconds / _TRIALS_IN_SEARCH), CALL_SECONDS)
        self.threads = useful if rates.shared > rates.alone else 1
        return min(2 * _TRIAL_SECONDS * rates.calls, CALL_SECONDS)

    def _smoothed(self, old: float, new: float) -> float:
        """One call that the system interrupted must not decide the next several. But the rate
        before a trial is from another stage of the search."""
        return (old + new) / 2 if old and not self._is_trial else new
