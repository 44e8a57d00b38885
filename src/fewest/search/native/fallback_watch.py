"""Decide whether CPython may stand in for a rule at a state, and watch it while it does.

It always may where the rule is sure of the state, and only a result does not fit. Elsewhere it may
leave the compiled paths. Tracing then stops it before any effect. Where tracing cannot see all, or
the result may show what unpacking has lost, the search goes back to Python instead.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, TypeAlias

from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.model.moves import State
from fewest.search.change_check import ChangeCheck, hazardous_state
from fewest.search.effect_watch import EffectWatch, watch_for
from fewest.search.native.rule_runner import RuleRunner
from fewest.search.native.unpacking_check import doubt_about, may_doubt
from fewest.states.rules import CompiledRule, PackedRules

Outcome: TypeAlias = tuple[Any, Exception | None]
"""What a rule gave, and the error that it raised, if any."""


class FallbackWatch:
    """Its calls raise `Unsupported`, and if that is `OnceCompiled`, the rules' data is as it was.

    `look_ahead` gives the rules for a layout that holds some more states.
    """

    checked_writes = 0
    """Tracing has let so many pass. Each takes about as long as a whole fallback does without."""

    def __init__(
        self,
        rules: PackedRules,
        look_ahead: Callable[[Sequence[State]], PackedRules],
        *,
        can_take_over: bool,
        has_goal: bool,
    ) -> None:
        self._rules, self._look_ahead, self._can_take_over = rules, look_ahead, can_take_over
        self._has_goal, self._runner = has_goal, RuleRunner()
        self._changes = ChangeCheck(rules)
        self._watches: dict[CompiledRule, EffectWatch] = {}

    def run(self, name: str, state: State, call: Callable[[], Outcome]) -> Outcome:
        """What a call gives that puts a state to a rule."""
        rules = self._rules
        if (packed := rules.layout.pack(state)) is None:
            rules = self._look_ahead([state])
            packed = rules.layout.pack(state)
        rule, words, is_moves = rules.compiled(name), rules.layout.words, name in ("moves", "back")
        doubt = doubt_about(rule, state) if may_doubt(rule, rules.layout.shape) else None
        if doubt is None and not rule.hazards.may_diverge:
            return self._traced(rule, state, call)
        if packed is not None and self._runner.is_sure(rule, [packed], words):
            outcome = call()
            if doubt is not None and is_moves and not self._is_sure_of_order(name, state, outcome):
                raise doubt
            return outcome
        is_untraceable = rule.hazards.may_diverge and rule.hazards.evades_tracing
        if doubt is not None and (is_untraceable or not is_moves):
            raise doubt
        if is_untraceable:
            return self._unless_changed(call, hazardous_state())
        try:
            outcome = self._traced(rule, state, call)
        except OnceCompiled as refusal:
            raise doubt or refusal from None
        # A goal among the steps before an error overrides it, and those depend on their order.
        has_failed = outcome[1] is not None and (rule.keeps_order or not self._has_goal)
        if doubt is not None and (doubt := doubt_about(rule, state, has_failed)) is not None:
            raise doubt
        return outcome

    def note_widening(self) -> None:
        self._runner.clear()
        self._watches.clear()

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
        try:
            with self._changes.around() if rule.hazards.may_diverge else nullcontext():
                outcome = watch.run(call, [state])
        except OnceCompiled as refusal:
            del self._watches[rule]
            return self._unless_changed(call, refusal)
        self.checked_writes += watch.checks
        return outcome

    def _unless_changed(self, call: Callable[[], Outcome], refusal: OnceCompiled) -> Outcome:
        """A search in files may be too large for Python, so it looks for a change afterwards."""
        rules = self._rules
        if self._can_take_over or rules.has_native_memos or (before := rules.footprint()) is None:
            raise refusal
        outcome = call()
        if rules.footprint() != before:
            raise Unsupported(
                "a change to captured data that only CPython comes to", "keep the rules pure"
            )
        return outcome
