"""Compile all the functions of a search, for a layout that is chosen on the way."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from fewest.compiler.effects import Site
from fewest.compiler.environment import Environment
from fewest.compiler.errors import AmbiguousStates
from fewest.compiler.operations import wide_integers
from fewest.compiler.shapes.captured import SHARED
from fewest.states.codegen import RuleCompiler
from fewest.states.compiled_rule import CompiledRule
from fewest.states.layout import Layout
from fewest.states.layout_inference import Hints, first_layout, widened
from fewest.states.mixed_types import canonical
from fewest.states.range_analysis import Ranges
from fewest.states.reuse.cache import Compiled
from fewest.states.roles import Role, Rules
from fewest.states.sampling import subsample


class Compilation:
    """`rules` may have stand-ins, so only `key`, the user's own function, is ever called."""

    def __init__(
        self,
        rules: Rules,
        environment: Environment,
        key: Callable[[Any], Any] | None,
        shares: bool,
    ) -> None:
        self._rules, self._key, self._hints = rules, key, Hints(may_mix=key is canonical)
        self._memo = environment.new_memo() | ({SHARED: True} if shares else {})
        self._moves: tuple[Layout, RuleCompiler] | None = None

    def for_layouts(self, layout: Layout, key_layout: Layout) -> Compiled:
        """The rules for layouts that are given."""
        compiled = {}
        for name, (function, role) in self._rules.functions.items():
            if name == "moves":
                compiler = self._evaluated_moves(layout)
            else:
                compiler = self._compiler(layout, key_layout if role is Role.KEY else layout)
                compiler.evaluate(function, role)
            if self._hints.may_mix and not compiler.keeps_order:
                raise AmbiguousStates(
                    "a loop over a set that gives states of mixed types, such as 0 and False",
                    "keep to one type, from the start state on",
                )
            compiled[name] = compiler.finish()
        return Compiled(layout, key_layout, compiled, {})

    def optimized(
        self, layout: Layout, key_layout: Layout, name: str, vector_unit: str | None, in_order: bool
    ) -> Compiled:
        """The rules for layouts that are given, and optimized moves and key under new names."""
        compiled, moves = self.for_layouts(layout, key_layout), self._rules.functions["moves"][0]
        compiled.rules[name] = self._compiler(layout, layout).optimized(
            moves, vector_unit, in_order
        )
        compiled.rules[name].is_hot = True
        if self._key is not None:
            key = self._compiler(layout, key_layout).optimized_key(self._rules.key, vector_unit)
            compiled.rules[f"key with {name}"], key.is_hot = key, True
        return compiled

    def require_purity(self, samples: Sequence[Any]) -> list[Site]:
        """Refuse rules with effects, as far as these states show them, and say what was skipped."""
        layout, skipped = first_layout(samples, (), self._hints), list[Site]()
        for function, role in self._rules.functions.values():
            compiler = self._compiler(layout, layout)
            compiler.evaluate(function, Role.TEST if role is Role.KEY else role)
            skipped += compiler.skipped_sites
        return skipped

    def first(
        self, samples: Sequence[Any], goals: Sequence[Any], earlier: Compiled | None
    ) -> Compiled:
        """The rules for a layout that is guessed from reached states, and from an earlier call."""
        before = (earlier.layout, earlier.key_layout) if earlier else (None, None)

        def has_bitboards() -> bool:
            return self._has_bitboards(first_layout(samples, (), self._hints))

        hints = self._hints._replace(analyse=self._analyse, has_bitboards=has_bitboards)
        layout = key_layout = first_layout(samples, goals, hints, before[0])
        if self._key is not None:
            self._require_pure_key(layout)
            keys = self._keys_of(samples), self._keys_of(goals)
            key_layout = first_layout(*keys, Hints(None, has_bitboards), before[1])
        return self.for_layouts(layout, key_layout)

    def wider(
        self, old: Layout, old_keys: Layout, states: Sequence[Any], keys: Sequence[Any]
    ) -> Compiled:
        """The rules for layouts that hold these states and keys too."""
        states = [state for state in states if old.pack(state) is None]
        has_bitboards = functools.partial(self._has_bitboards, old)
        hints = self._hints._replace(analyse=self._analyse, has_bitboards=has_bitboards)
        layout = key_layout = widened(old, states, hints)
        if self._key is not None:
            keys = [*keys, *self._keys_of(subsample(states))]
            key_layout = widened(old_keys, keys, Hints(None, has_bitboards))
        return self.for_layouts(layout, key_layout)

    def _compiler(self, layout: Layout, target: Layout) -> RuleCompiler:
        rules = self._rules
        return RuleCompiler(layout, target, self._memo, rules.weighted, rules.move_type)

    def _evaluated_moves(self, layout: Layout) -> RuleCompiler:
        if self._moves is not None:
            last, compiler = self._moves
            if (last.shape, last.bits) == (layout.shape, layout.bits):
                return compiler
        compiler = self._compiler(layout, layout)
        compiler.evaluate(*self._rules.functions["moves"])
        self._moves = layout, compiler
        return compiler

    def _analyse(self, layout: Layout) -> Ranges:
        return self._evaluated_moves(layout).successor_ranges

    def _has_bitboards(self, layout: Layout) -> bool:
        self._evaluated_moves(layout)
        return wide_integers.evidence(self._memo).has_bitboards

    def _require_pure_key(self, layout: Layout) -> None:
        self._compiler(layout, layout).evaluate(self._rules.key, Role.TEST)

    def _keys_of(self, states: Iterable[Any]) -> list[Any]:
        keys = []
        for state in states:
            with contextlib.suppress(Exception):  # the search meets the error if it matters
                hash(key := self._key(state))  # type: ignore[misc]
                keys.append(key)
        return keys


def repacker(old: Layout, new: Layout) -> CompiledRule | None:
    """The rule from one layout's words to a wider one's, unless they are the same."""
    same_top = old.overflow is None or old.bits == new.bits
    if new.shape.shares_codes(old.shape) and old.words == new.words and same_top:
        return None
    return RuleCompiler(old, new, {}, False, object).repacker()
