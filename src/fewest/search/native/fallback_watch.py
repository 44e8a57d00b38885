"""Decide whether CPython may stand in for a rule at a state, and watch it while it does.

It always may where the rule is sure of the state, and only a result does not fit. Elsewhere it may
leave the compiled paths. Tracing then stops it before any effect. Where tracing cannot see all, or
the result may show what unpacking has lost, the search goes back to Python instead.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from fewest.compiler.errors import OnceCompiled, Unsupported, hazardous_state
from fewest.compiler.values import objects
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
    """Its calls raise `Unsupported`, and if that is `OnceCompiled`, the rules' data is as it was.

    `look_ahead` gives the rules for a layout that holds some more states.
    """

    extra_work = 0
    """The time that checks have taken, as a number of fallbacks without any."""

    def __init__(
        self,
        rules: PackedRules,
        look_ahead: Callable[[Sequence[State]], PackedRules],
        can_take_over: bool,
    ) -> None:
        self._rules, self._look_ahead, self._can_take_over = rules, look_ahead, can_take_over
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
            return self._unless_changed(state, call, hazardous_state())
        return self._traced(rule, state, call)

    def note_widening(self) -> None:
        self._runner.clear()
        self._watches.clear()

    @cached_property
    def _changes(self) -> "ChangeCheck":
        from fewest.search.change_check import ChangeCheck

        return ChangeCheck(self._rules.captured())

    @cached_property
    def _looks_afterwards(self) -> bool:
        return not self._can_take_over and self._rules.needs_only_footprint()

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
            return self._unless_changed(state, call, refusal)
        if rule.hazards.may_diverge:
            self.extra_work += watch.checks + self._changes.size // _ITEMS_A_FALLBACK
        return outcome

    def _unless_changed(
        self, state: State, call: Callable[[], Outcome], refusal: OnceCompiled
    ) -> Outcome:
        """A search in files may be too large for Python, so it looks for a change afterwards."""
        rules = self._rules
        if (
            not self._looks_afterwards
            or _is_mutable(state)
            or (before := rules.footprint()) is None
        ):
            raise refusal
        outcome = call()
        if rules.footprint() != before:
            raise Unsupported(
                "a change to captured data that only CPython comes to", "keep the rules pure"
            )
        return outcome


def _is_mutable(state: State) -> bool:
    """A change to it would show in no footprint."""
    from fewest.compiler.operations.state_parts import is_mutable

    return any(map(is_mutable, objects.kinds_within([state])))
