"""The net under tracing: a digest of the rules' data, taken around code that was never proved pure.

It comes too late for the Python engine to take over, since that needs the data as it was. So a
change is an error. Tracing stops nearly every one before it is made.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import TYPE_CHECKING

from fewest.compiler.errors import OnceCompiled
from fewest.model.errors import InvalidRules

if TYPE_CHECKING:
    from fewest.states.rules import PackedRules

_ALWAYS_CHECKED = 32
_SHARE_OF_TIME = 0.1


def hazardous_state() -> OnceCompiled:
    """The refusal of a fallback that might do harm where no tracing could stop it."""
    return OnceCompiled(
        "a state that only CPython can decide, in rules that might then change or misread data",
        "keep numbers within 64 bits, and avoid raising errors",
    )


class ChangeCheck:
    """For one search. After the first few calls, one check stands for all since the last."""

    _before: object = None
    _checks, _next_check = 0, 0.0

    def __init__(self, rules: "PackedRules") -> None:
        self._rules = rules

    @contextmanager
    def around(self) -> Iterator[None]:
        """Raises `OnceCompiled` at once if the data has no digest."""
        self._before = self._before or self._rules.footprint()
        if self._before is None:
            raise hazardous_state()
        try:
            yield
        finally:
            if (started := perf_counter()) >= self._next_check:
                self._check(started)

    def _check(self, started: float) -> None:
        if self._rules.footprint() != self._before:
            raise InvalidRules(
                "the rules changed captured data in a state that compiled code left to CPython; "
                'keep them pure, or pass engine="python"'
            )
        self._checks += 1
        if self._checks >= _ALWAYS_CHECKED:
            self._next_check = started + (perf_counter() - started) / _SHARE_OF_TIME
