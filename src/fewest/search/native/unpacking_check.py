"""Keep CPython from deciding a state by what was lost in packing it.

Equal states have one code, so an unpacked one may differ from the one that the Python engine meets:
in the order of a set, or the sign of a zero. Where compiled code is sure of a state, neither
matters. Where it is unsure only because the layout is too narrow, it is asked again after widening.
The same goes for a memo or a defaultdict, which lacks the keys that native code would have added.
"""

from collections.abc import Sequence

from fewest.compiler.errors import AmbiguousStates, OnceCompiled, Unsupported, depends_on_set_order
from fewest.compiler.shapes.base import Shape
from fewest.compiler.values import objects
from fewest.model.moves import State
from fewest.search.native.single_states import SingleStateRunner
from fewest.states.rules import CompiledRule, PackedRules


class UnpackingCheck:
    """Raises `Unsupported` where an answer could depend on that."""

    def __init__(self, rules: PackedRules, can_take_over: bool) -> None:
        self._rules, self._can_take_over = rules, can_take_over
        self._runner = SingleStateRunner()
        self._applies: dict[str, bool] = {}
        self._waiting: list[tuple[str, State, Sequence[State]]] = []

    def applies_to(self, name: str) -> bool:
        if name not in self._applies:
            rule, shape = self._rules.compiled(name), self._rules.layout.shape
            self._applies[name] = may_doubt(rule, shape) or self._may_miss_keys(rule)
        return self._applies[name]

    def _may_miss_keys(self, rule: CompiledRule) -> bool:
        is_open = self._can_take_over and rule.hazards.may_diverge
        return is_open and any(each.skips_writes for each in self._rules.plain)

    def check(
        self, name: str, state: State, successors: Sequence[State] = (), has_raised: bool = False
    ) -> None:
        """CPython has applied a rule to a state, or is about to."""
        if not self.applies_to(name):
            return
        layout, rule = self._rules.layout, self._rules.compiled(name)
        doubt = doubt_about(rule, state, has_raised)
        if doubt is None and not has_raised and self._may_miss_keys(rule):
            doubt = OnceCompiled(
                "a state that only CPython can expand, beside a memo in a dict or a defaultdict",
                "use functools.cache, or a plain dict",
            )
        if doubt is None:
            return
        packed = layout.pack(state)
        if packed is not None and self._runner.run(rule, packed, layout.words) is not None:
            return
        if has_raised or (packed is not None and layout.holds(successors)):
            raise doubt
        self._waiting.append((name, state, successors))

    def awaited_states(self) -> list[State]:
        """Those that the layout must hold before the checks that wait can be made."""
        return [each for _, state, successors in self._waiting for each in (state, *successors)]

    def note_widening(self) -> None:
        waiting, self._waiting, self._applies = self._waiting, [], {}
        self._runner.clear()
        for each in waiting:
            self.check(*each)


def may_doubt(rule: CompiledRule, shape: Shape) -> bool:
    """Whether `doubt_about` can have a reason for any state of a shape."""
    is_signed = shape.kind is float and rule.guards_zero_sign
    return (
        is_signed
        or shape.kind in objects.SETS
        or any(may_doubt(rule, part) for part in shape.parts)
    )


def doubt_about(rule: CompiledRule, state: State, has_raised: bool = False) -> Unsupported | None:
    """Why CPython may not stand in for a rule at an unpacked state, if there is a reason."""
    level = [state]
    while level:
        if any(type(it) in objects.SETS and len(it) > 1 for it in level):
            if rule.guards_set_order:
                return AmbiguousStates(*depends_on_set_order().args)
            if not has_raised:  # past a failed guard, CPython may run code that was never compiled
                return AmbiguousStates(
                    "a state with a set in it that only CPython can expand", "use a sorted tuple"
                )
        if rule.guards_zero_sign and any(isinstance(it, (float, complex)) for it in level):
            return AmbiguousStates("a result that may depend on the sign of a zero", "use < 0")
        level = list(objects.contents_of(level))
    return None
