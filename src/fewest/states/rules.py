"""The user's functions, compiled for a layout that is guessed from examples and can widen.

The compiler is imported and run only if no earlier call has left rules that serve this one.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from fewest.compiler.effects import Site
from fewest.compiler.environment import Environment
from fewest.compiler.errors import UnsuitableLayout, Unsupported
from fewest.compiler.source_locations import blame_function
from fewest.compiler.values import allow_list, objects
from fewest.model.errors import LimitReached
from fewest.runtime import processor
from fewest.states.changed_keys import check_keys
from fewest.states.compiled_rule import CompiledRule
from fewest.states.hazards import add_hazards_of_data
from fewest.states.layout import Layout, is_oversized
from fewest.states.reuse.cache import Compiled
from fewest.states.reuse.lookup import MAX_EXAMPLES, Lookup, Tables
from fewest.states.reuse.snapshot import Snapshot
from fewest.states.roles import Role, Rules
from fewest.states.sampling import subsample

if TYPE_CHECKING:
    from fewest.states.compilation import Compilation
    from fewest.states.premises import Caller

__all__ = ["CompiledRule", "PackedRules", "Repack", "Role"]

MAX_WIDENINGS = 40
MIN_SAMPLES = 50
_CHECKED_SAMPLES = 4


class Repack(NamedTuple):
    """The rules from the old layouts' words to the new ones'. None where nothing changed."""

    states: CompiledRule | None
    keys: CompiledRule | None


class PackedRules:
    """Raises Unsupported if the functions or their states must stay in Python.

    `functions` must name one "moves". `seen` are states that a search has reached, earliest first.
    If they are few, and the rules have to be compiled, `search_briefly` is asked for more. A search
    that resumes gives its `layout`, and then nothing is guessed.
    """

    layout: Layout
    key_layout: Layout
    _ahead: "PackedRules | None" = None

    def __init__(
        self,
        functions: Mapping[str, tuple[Callable[..., Any], Role]],
        starts: Sequence[Any],
        goals: Sequence[Any],
        seen: Sequence[Any],
        weighted: bool,
        move_type: Any,
        layout: Layout | None = None,
        search_briefly: Callable[[Sequence[Site]], Sequence[Any]] | None = None,
        on_cache_miss: Callable[[], object] | None = None,
        caller: "Caller | None" = None,
    ) -> None:
        self._caller, self._goals = caller, goals
        self._rules, self._starts = Rules(functions, weighted, move_type), starts
        self._widenings, self._is_inherited = 0, False
        allow_list.forget()
        with _Blame(self._rules):
            some = [*starts[:20], *subsample(seen, _CHECKED_SAMPLES)]
            has_objects = any(map(objects.is_user_class, objects.kinds_within(starts[20:])))
            suspects = [*some, *starts[20:]] if has_objects else some
            self._shares = any(objects.shares_mutables([state]) for state in suspects)
            self._lookup = Lookup(self._rules, starts, self._shares)
            if layout is not None:
                self._compile(lambda it: it.for_layouts(layout, layout), layout)
            elif found := self._lookup.find(lambda it: it.holds(starts) and it.holds(some[20:])):
                self._adopt(*found)
                self._is_inherited = True
            else:
                if on_cache_miss is not None:
                    on_cache_miss()
                self._start(starts, goals, seen, search_briefly)
            if self.layout.has_written_hash:
                for start in starts:
                    self.layout.find(start)  # which compares its hash with an unpacked state's

    @property
    def is_specialized(self) -> bool:
        """Whether the code was made for the values of all captured variables, which is quickest."""
        return not self._inputs

    @property
    def are_kept(self) -> bool:
        """Whether another search could take them from the cache, and need not compile them."""
        return not self._lookup.is_unverifiable

    @property
    def plain(self) -> list[CompiledRule]:
        """Each rule as it was first compiled."""
        return list(map(self.compiled, self._rules.functions))

    @property
    def snapshot(self) -> Snapshot:
        """Of all that they can read."""
        return self._lookup.snapshot()

    def captured(self) -> list[Any]:
        """The objects that hold all that outlives a call of a rule, but for caches."""
        snapshot = self.snapshot
        return [*snapshot.data.values(), *snapshot.things, *self._starts, *self._goals]

    def footprint(self) -> object:
        """A value that stays equal while the rules have no effect, or None if there is none."""
        if not any(rule.is_watched for rule in self.plain):
            return ()
        from fewest.states.reuse.substitution import snapshot_of_all

        snapshot = snapshot_of_all(self._rules.callables, self._starts[:MAX_EXAMPLES])
        return snapshot.digest if snapshot.is_verifiable else None

    def compiled(self, name: str) -> CompiledRule:
        return self._compiled_rules[name]

    @property
    def has_optimized(self) -> bool:
        """Whether a long search, perhaps in an earlier process, has left optimized moves."""
        return len(self._unbound) > len(self._rules.functions)

    def optimized(self, in_order: bool = False, rule: str = "moves") -> CompiledRule:
        """The moves or the key compiled again, for a long search on this processor."""
        vector_unit = next(iter(processor.vector_units()), None)
        name = f"moves for {vector_unit}" + ", in order" * in_order
        if name not in self._unbound:
            with _Blame(self._rules):
                layouts = self.layout, self.key_layout
                self._compile(
                    lambda it: it.optimized(*layouts, name, vector_unit, in_order), *layouts
                )
        name = name if rule == "moves" else f"{rule} with {name}"
        if name not in self._compiled_rules:
            self._compiled_rules[name] = self._unbound[name].bound_to(self._tables)
        return self._compiled_rules[name]

    def look_ahead(self, states: Sequence[Any]) -> "PackedRules":
        """A copy for a layout that holds these states too. The next widening builds on it."""
        ahead = self._ahead or copy(self)
        if not ahead.layout.holds(states):
            ahead._make_room(states, ())
        self._ahead = ahead
        return ahead

    def widen(self, states: Sequence[Any], keys: Sequence[Any] = ()) -> Repack:
        """Make room for these states and keys. Every rule is replaced."""
        from fewest.states.compilation import repacker

        old, old_keys, ahead = self.layout, self.key_layout, vars(self).pop("_ahead", None)
        if ahead is not None:
            vars(self).update(vars(ahead))
        if ahead is None or not (self.layout.holds(states) and self.key_layout.holds(keys)):
            self._make_room(states, keys)
        with _Blame(self._rules):
            repack_keys = repacker(old_keys, self.key_layout) if self._rules.key else None
            return Repack(repacker(old, self.layout), repack_keys)

    def disown(self, refusal: Unsupported) -> None:
        """Raise `UnsuitableLayout` if earlier calls may be the cause, and drop what they left."""
        if self._is_inherited:
            self._lookup.discard()
            raise UnsuitableLayout(*refusal.args) from refusal

    def _make_room(self, states: Sequence[Any], keys: Sequence[Any]) -> None:
        with _Blame(self._rules):
            self._widenings += 1
            if self._widenings > MAX_WIDENINGS:
                raise Unsupported(
                    "states that keep outgrowing every layout",
                    "give all states the same form, with bounded sizes",
                )
            old, old_keys = self.layout, self.key_layout
            try:
                self._compile(lambda it: it.wider(old, old_keys, states, keys), old, old_keys)
            except Unsupported as error:
                self.disown(error)
                raise

    def _start(
        self,
        starts: Sequence[Any],
        goals: Sequence[Any],
        seen: Sequence[Any],
        search_briefly: Callable[[Sequence[Site]], Sequence[Any]] | None,
    ) -> None:
        earlier = self._lookup.generalize()
        self._is_inherited = earlier is not None
        samples = [*starts, *subsample(seen)]
        is_known = earlier is not None and earlier.layout.holds(samples)
        if len(samples) < MIN_SAMPLES and search_briefly is not None and not is_known:
            if earlier is None:
                skipped = self._compilation(self._rules, Environment()).require_purity(samples)
            else:
                skipped = [site for rule in earlier.rules.values() for site in rule.skipped_sites]
            samples += (it for it in subsample(search_briefly(skipped)) if not is_oversized(it))
        self._compile(lambda it: it.first(samples, goals, earlier))

    def _compilation(self, rules: Rules, environment: Environment) -> "Compilation":
        from fewest.states.compilation import Compilation

        return Compilation(rules, environment, self._rules.key, self._shares)

    def _compile(self, plan: "Callable[[Compilation], Compiled]", *layouts: Layout) -> None:
        def compile_rules(rules: Rules, environment: Environment) -> Compiled:
            return plan(self._compilation(rules, environment))

        self._adopt(*self._lookup.compile(compile_rules, [layout.shape for layout in layouts]))

    def _adopt(self, compiled: Compiled, tables: Tables) -> None:
        self.layout, self.key_layout, self._unbound, self._inputs = compiled
        self._tables = tables
        premises, snapshot = self._unbound["moves"].premises, self._lookup.snapshot()
        passed = (snapshot.data[slot] for slot, each in self._inputs.items() if each.has_objects)
        check_keys(snapshot, premises, chain(passed, self._starts, self._goals))
        if premises.cached or premises.recursion_depth:
            from fewest.states.premises import check_premises

            check_premises(premises, snapshot, self._lookup.cached_functions, self._caller)
        # Optimized moves wait until they are wanted, since they may be for another processor.
        self._compiled_rules = {
            name: self._unbound[name].bound_to(tables) for name in self._rules.functions
        }
        is_hidden = any(each.has_objects or each.has_defaultdict for each in self._inputs.values())
        add_hazards_of_data(self.plain, snapshot, is_hidden)


class _Blame:
    """A context that gives refusals a place, and turns faults into refusals."""

    def __init__(self, rules: Rules) -> None:
        self._moves = rules.functions["moves"][0]

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Unsupported):
            blame_function(error, self._moves)
        elif isinstance(error, Exception) and not isinstance(error, (MemoryError, LimitReached)):
            # The Python engine can still give the answer, so a fault here costs only time.
            refusal = Unsupported(f"a fault in fewest's compiler, {error!r}", "please report it")
            blame_function(refusal, self._moves)
            raise refusal from error
