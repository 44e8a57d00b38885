"""Decide whether CPython may stand in for a rule at a state, and watch it while it does.

It always may where the rule is sure of the state, and only a result does not fit. Elsewhere it may
leave the compiled paths. Tracing then stops it before any effect. Where tracing cannot see all, or
the result may show what unpacking has lost, the search goes back to Python instead.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from fewest.compiler.errors import hazardous_state
from fewest.model.moves import State
from fewest.search.effect_watch import EffectWatch, watch_for
from fewest.search.native.rule_runner import RuleRunner
from fewest.search.native.unpacking_check import doubt_about, may_doubt
from fewest.states.rules import CompiledRule, PackedRules

if TYPE_CHECKING:
    from fewest.search.change_check import ChangeCheck

_ITEMS_A_FALLBACK = 500
"""Comparing so many items of captured data takes as long as a fallback does without checks."""

Outcome: TypeAlias = tuple[Any, Exception | None]
"""What a rule gave, and the error that it raised, if any."""


class FallbackWatch:
    """Where its calls raise `Unsupported`, the rules' data is as it was.

    `look_ahead` gives the rules for a layout that holds some more states.
    """

    extra_work = 0
    """The time that checks have taken, as a number of fallbacks without any."""

    def __init__(
        self,
        rules: PackedRules,
        look_ahead: Callable[[Sequence[State]], PackedRules],
    ) -> None:
        self._rules, self._look_ahead = rules, look_ahead
        self._runner = RuleRunner()
        self._watches: dict[CompiledRule, EffectWatch] = {}

    def run(self, name: str, state: State, call: Callable[[], Outcome]) -> Outcome:
        """What a call gives that puts a state to a rule."""
        rules = self._rules
        if (packed := rules.layout.pack(state)) is None:
            rules = self._look_ahead([state])
            packed = rules.layout.pack(state)
        rule, words, is_moves = rules.compiled(name), rules.layout.words, name in ("moves", "back")
        doubt = doubt_about(rule, state) if may_doubt(rules.layout.shape) else None
        if doubt is None and not rule.hazards.may_diverge:
            return self._traced(rule, state, call)
        if packed is not None and self._runner.is_sure(rule, [packed], words):
            outcome = call()
            if doubt is not None and is_moves and not self._is_sure_of_order(name, state, outcome):
                raise doubt
            return outcome
        if doubt is not None:
            raise doubt
        if rule.hazards.evades_tracing:
            raise hazardous_state()
        return self._traced(rule, state, call)

    def note_widening(self) -> None:
        self._runner.clear()
        self._watches.clear()

    @cached_property
    def _changes(self) -> "ChangeCheck":
        from fewest.search.change_check import ChangeCheck

        return ChangeCheck(self._rules.snapshot)

    def _is_sure_of_order(self, name: str, state: State, outcome: Outcome) -> bool:
        """A guard on the order of a set may compare the codes of results, so those must fit."""
        if not self._rules.compiled(name).guards_set_order:
            return True
        rules = self._look_ahead([step[0] for step in outcome[0]])
        packed, words = rules.layout.pack(state), rules.layout.words
        rule = rules.compiled(name)
        return packed is not None and self._runner.run(rule, packed, words) is not None

    def _traced(self, rule: CompiledRule, state: State, call: Callable[[], Outcome]) -> Outcome:
        if not rule.is_watched:
            return call()
        if (watch := self._watches.get(rule)) is None:
            watch = self._watches[rule] = watch_for([rule], self._rules)
        if not rule.hazards.may_diverge:
            return watch.run(call, [state])
        with self._changes.around():
            outcome = watch.run(call, [state])
        self.extra_work += watch.checks + self._changes.size // _ITEMS_A_FALLBACK
        return outcome
