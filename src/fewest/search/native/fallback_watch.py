"""Run a rule in CPython during a native search, unless that has an effect."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from fewest.compiler import Unsupported
from fewest.model.moves import State
from fewest.search.effect_watch import EffectWatch, undo_log_of
from fewest.search.native.unpacking_check import UnpackingCheck
from fewest.states.rules import PackedRules

if TYPE_CHECKING:
    from fewest.search.undo_log import UndoLog

_Result = TypeVar("_Result")


class FallbackWatch:
    """Its calls raise `Unsupported`, and then the data is as it was if Python `can_take_over`."""

    def __init__(self, rules: PackedRules, unpacking: UnpackingCheck, can_take_over: bool) -> None:
        self._rules, self._unpacking, self._can_take_over = rules, unpacking, can_take_over
        self._watches: dict[str, EffectWatch] = {}
        self._has_written = False

    @cached_property
    def _undo_log(self) -> "UndoLog":
        return undo_log_of(self._rules)

    def run(self, name: str, state: State, call: Callable[[], _Result]) -> _Result:
        """What a call gives that puts a state to a rule."""
        rule = self._rules.compiled(name)
        is_open = name not in ("moves", "back") and (
            rule.skipped_sites or rule.hazards.are_possible
        )
        if is_open and not self._rules.layout.holds([state]):  # it is yet to be compiled for that
            return self._undo_log.run(call, may_wait=True)
        if rule.hazards.may_diverge and rule.hazards.has_writes:
            self._has_written = True
            return self._undo_log.run(partial(self._traced, name, state, call), may_wait=True)
        return self._traced(name, state, call)

    def settle(self) -> None:
        """Make the checks that have waited. It is due before any result counts, however it ends."""
        if "_undo_log" in vars(self):
            try:
                self._undo_log.close()
            finally:
                has_written, self._has_written = self._has_written, False
                if has_written:
                    self._rules.check_caches()

    def before_widening(self) -> None:
        self.settle()
        self._watches.clear()
        vars(self).pop("_undo_log", None)

    def _traced(self, name: str, state: State, call: Callable[[], _Result]) -> _Result:
        rule = self._rules.compiled(name)
        sites, hazards = rule.skipped_sites, rule.hazards
        has_strangers = hazards.may_diverge and hazards.has_strangers
        if not (sites or has_strangers):
            return call()
        if name not in self._watches:
            compiled = frozenset().union(*(it.hazards.compiled for it in self._rules.plain))
            self._watches[name] = EffectWatch(sites, compiled if has_strangers else None)
        try:
            return self._watches[name].run(call)
        except Unsupported:
            del self._watches[name]
            self._unpacking.check(name, state)  # which may know a better reason
            if self._can_take_over or (before := self._rules.footprint()) is None:
                raise
            # No Python search will need the data as it was, so it is enough to look afterwards.
            result = call()
            if self._rules.footprint() != before:
                raise
            return result
