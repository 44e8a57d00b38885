"""The compiled rules of a search, and all of its dealings with CPython.

Every native search expands its states through an `Expander`, so each policy stands here once:

- Fallback: where compiled code cannot be sure, CPython expands the state or tests it.
- Giving up: if CPython does most of the work anyway, the Python engine takes over.
- Widening: a state that does not pack gets a wider layout, and the rules are compiled again.
- Vectorizing and ranking: both wait until the search is large enough to repay compiling them.
- Spot checks: now and then, compiled moves are compared with CPython's, and claims are checked.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from time import perf_counter
from typing import Any

from fewest.compiler import Unsupported
from fewest.compiler.errors import MixedTypes, OnceCompiled, UnsuitableLayout
from fewest.model.moves import Cost, Move, State
from fewest.search.assumptions import AssumptionChecker
from fewest.search.best_first import StateRegistry
from fewest.search.monitor import SearchMonitor
from fewest.search.native.fallback_watch import FallbackWatch
from fewest.search.native.ranking_policy import RankingPolicy
from fewest.search.native.rule_timing import TIMED_STATES, is_quicker
from fewest.search.native.sampling import Sampler
from fewest.search.native.spot_check import SpotChecker
from fewest.search.problem import Problem, Step
from fewest.states.compiled_rule import CompiledRule
from fewest.states.layout import Layout
from fewest.states.rules import PackedRules, Repack, Role

MIN_VECTORIZED_STATES = 1_000_000
"""A smaller search would not repay compiling the moves again, as vector code."""

_SLOW_ITEMS = 1_000_000
"""Reading so many items of captured data again takes about as long as the rest of compiling."""

_TOLERATED_FALLBACKS = 20_000
_FALLBACKS_A_ROUND = 40
"""Stopping a kernel to ask CPython takes as long as so many fallbacks."""

_JUDGES = "goal", "heuristic", "key"


class Expander:
    """Making one, or widening it, raises `Unsupported` if the rules must stay in Python.

    The rules are named "moves", "back", "goal", "heuristic" and "key". The layout is guessed from
    `samples`, unless a search that resumes gives its own.
    """

    after_widening: "Callable[[Expander], None] | None" = None
    """It may raise to end a search that cannot go on with the new rules."""

    def __init__(
        self,
        problem: Problem,
        monitor: SearchMonitor,
        samples: Sequence[State] = (),
        *,
        both_ends: bool = False,
        layout: Layout | None = None,
        may_give_up: bool = True,
    ) -> None:
        self.problem, self.monitor = problem, monitor
        offered = {
            "moves": (problem.moves, Role.MOVES),
            "back": (problem.back if both_ends else None, Role.MOVES),
            "goal": (problem.is_goal, Role.TEST),
            "heuristic": (problem.heuristic, Role.NUMBER),
            "key": (problem.key, Role.KEY),
        }
        self._functions: dict[str, tuple[Callable[[State], Any], Role]] = {
            name: (function, role)
            for name, (function, role) in offered.items()
            if function is not None
        }
        supervisor, sampler = monitor.supervisor, Sampler(problem, monitor)
        with supervisor.compiling(), sampler:
            self.rules = PackedRules(
                functions=self._functions,
                starts=problem.starts + (problem.goals if both_ends else ()),
                goals=problem.goals,
                seen=samples,
                weighted=problem.weighted,
                move_type=Move,
                layout=layout,
                search_briefly=sampler.first_states,
                on_cache_miss=supervisor.on_cache_miss,
                caller=monitor,
            )
        if may_give_up and not monitor.has_harmless_callbacks:
            _require_harmless_callbacks(problem, monitor, self.layout)
        supervisor.on_compiled(self.rules)
        if problem.key is None:
            self.ranking = RankingPolicy(self.layout, partial(_walk, self.rules))
        else:
            self.ranking = RankingPolicy(self.rules.key_layout)
        self._look_ahead = partial(_look_ahead, self.rules, monitor)
        self._watch = FallbackWatch(self.rules, self._look_ahead)
        self._may_give_up = may_give_up and monitor.wanted_engine == "auto"
        self._optimized: set[str] = set()
        self._has_tried_optimizing = self._in_order = self._had_own_order = False
        self._allowance = _TOLERATED_FALLBACKS
        self._rounds = 0
        # Claims may be new at each call. Compiled code is not, so its checks share one schedule.
        is_shared = monitor.wanted_engine == "auto" and not problem.checks_claims
        is_timed = self._may_give_up and not supervisor.has_own_tie_order
        self.spot_checker = SpotChecker(problem, self.rules, is_shared, is_timed)
        monitor.discount_memory()

    @property
    def layout(self) -> Layout:
        """How states are packed, until the next widening."""
        return self.rules.layout

    @property
    def keeps_order(self) -> bool:
        """Whether compiled moves come in CPython's order, in this layout."""
        return all(self.compiled(name).keeps_order for name in ("moves", "back") if self.has(name))

    @property
    def has_left_order(self) -> bool:
        """Whether they come in another, in this layout or an earlier one."""
        return self._had_own_order or not self.keeps_order

    def has(self, name: str) -> bool:
        """Whether the search has a rule of this name."""
        return name in self._functions

    def compiled(self, name: str) -> CompiledRule:
        """A rule as scalar code, which keeps the order of the successors."""
        return self.rules.compiled(name)

    def fastest(self, name: str = "moves") -> CompiledRule:
        """A rule, which after `vectorize` may be the optimized moves or key."""
        if name in self._optimized:
            return self.rules.optimized(self._in_order, name)
        return self.compiled(name)

    @property
    def next_vectorizing(self) -> int:
        """At how many states to call `vectorize`."""
        if self._has_tried_optimizing:
            return sys.maxsize
        if self.rules.has_optimized:
            return MIN_VECTORIZED_STATES // self.eagerness
        return MIN_VECTORIZED_STATES * (1 + self.compiled("moves").table_items // _SLOW_ITEMS)

    @property
    def eagerness(self) -> int:
        """How many times sooner than usual to take a search for a long one.

        Rules that have had one will probably have another, and its code is in the cache.
        """
        return 16 if self.rules.has_optimized else 1

    def vectorize(
        self, states: int, samples: Iterable[int] = (), *, in_order: bool = False
    ) -> bool:
        """Optimize `fastest` if so many states repay that, and say if it has just changed.

        If there are packed samples, it changes only if that expands them sooner. Unless it is
        to stay `in_order`, it may then give successors in any order.
        """
        if states < self.next_vectorizing:
            return False
        optimized = self.start_optimizing(in_order)
        self.monitor.discount_memory()
        timed, words = list(islice(samples, TIMED_STATES)), self.layout.words
        for name, rule in optimized.items():
            plain = self.compiled(name)
            is_new = rule.assembly != plain.assembly or rule.level is not plain.level
            is_ordered = name == "key" or rule.keeps_order or not in_order
            if is_new and is_ordered and is_quicker(rule, plain, timed, words):
                self._optimized.add(name)
        self._has_tried_optimizing, self._in_order = True, in_order
        return bool(self._optimized)

    def start_optimizing(self, in_order: bool) -> dict[str, CompiledRule]:
        """The rules that `vectorize` would try. LLVM may still be at work on them."""
        names = filter(self.has, ("moves", "key"))
        return {name: self.rules.optimized(in_order, name) for name in names}

    def stop_speculating(self) -> bool:
        """Go back to the plain moves if `fastest` may fall back more often, and say if so."""
        if not self.fastest().is_speculative:
            return False
        self._optimized.discard("moves")
        return True

    def require_order(self) -> None:
        """Forget optimized moves that give successors in any order, for a search that needs it."""
        if not self._in_order:
            self._optimized.clear()

    def packed_goals(self) -> list[int]:
        """The goal states, or their keys. One that does not pack equals no state reached so far."""
        problem = self.problem
        layout = self.layout if problem.key is None else self.rules.key_layout
        found = (layout.find(problem.identify(goal)) for goal in problem.goals)
        return list(dict.fromkeys(packed for packed in found if packed is not None))

    def begin_fallbacks(self, expanded: int, weight: int = _FALLBACKS_A_ROUND) -> None:
        """Note that a kernel has stopped for CPython, after expanding so many states in all."""
        self._rounds += 1
        self._allowance = _TOLERATED_FALLBACKS + expanded // 3 - weight * self._rounds

    def expand_in_python(
        self, state: State, name: str = "moves"
    ) -> tuple[list[Step], Exception | None]:
        """The fallback for moves: a state's steps, and the error that ended them, if any."""
        self._count_fallback()
        return self.checked_steps(state, name)

    def checked_steps(
        self, state: State, name: str = "moves"
    ) -> tuple[list[Step], Exception | None]:
        """The same for a search that is over, and so would gain nothing by giving up."""
        expand = partial(self.problem.expand, state, self._functions[name][0])
        return self._watch.run(name, state, expand)

    def prepare_to_judge(self, states: Iterable[State]) -> None:
        """Compile once for all these states, where `judge` might do so for each."""
        if any(map(self.has, _JUDGES)) and (misfits := self.pack(states)[1]):
            self._look_ahead(misfits)

    def test_in_python(self, state: State) -> tuple[bool, Exception | None]:
        """The fallback for the goal's predicate: its verdict, and its error, if any."""
        self._count_fallback()
        verdict, error = self.judge("goal", state)
        return bool(verdict), error

    def estimate_in_python(self, state: State) -> tuple[Cost | None, Exception | None]:
        """The fallback for the heuristic: its estimate, or else its error."""
        self._count_fallback()
        return self.judge("heuristic", state)

    def judge(self, name: str, state: State) -> tuple[Any, Exception | None]:
        """What CPython gives for the goal's predicate, the heuristic or the key, or its error."""
        call = partial(_judged, self.problem, name, state)
        return self._watch.run(name, state, call) if self.has(name) else call()

    def pack(
        self, states: Iterable[State], *, are_keys: bool = False
    ) -> tuple[list[int], list[State]]:
        """The states that pack, packed, and those for which the layout must widen."""
        layout = self.rules.key_layout if are_keys else self.layout
        packed, too_wide = [], []
        for state in states:
            if (code := layout.pack(state)) is None:
                too_wide.append(state)
            else:
                packed.append(code)
        return packed, too_wide

    def widen(self, states: Sequence[State], keys: Sequence[Any] = ()) -> Repack:
        """Make room for these states and keys. The caller repacks what it holds."""
        self._had_own_order |= not self.keeps_order
        with self.monitor.supervisor.compiling():
            repack = self.rules.widen(states, keys)
        self._watch.note_widening()
        if self.problem.key is None:
            self.ranking.note_widening(self.layout, states)
        else:
            self.ranking.note_widening(self.rules.key_layout, keys)
        self.spot_checker.note_widening()
        self.monitor.discount_memory()
        if self.after_widening is not None:
            self.after_widening(self)
        return repack

    def is_spot_check_due(self) -> bool:
        """Whether another spot check would keep them within their small share of the time."""
        return self.spot_checker.is_due

    def spot_check(
        self, packed: int, name: str = "moves", reached: StateRegistry | None = None
    ) -> None:
        """Hold a state that the search has expanded to CPython's moves and the user's claims."""
        started = perf_counter()
        self.spot_checker.check_moves(packed, name, self.fastest(name))
        if "key" in self._optimized:
            self.spot_checker.check_judge(packed, "key", self.fastest("key"))
        if self.problem.checks_claims:
            AssumptionChecker(self.problem).check(self.layout.unpack(packed), reached)
        self.spot_checker.note_check(started)

    def _count_fallback(self) -> None:
        self.monitor.fallbacks += 1
        work = self.monitor.fallbacks + self._watch.extra_work
        if self._may_give_up and work > self._allowance:
            raise Unsupported(
                "rules that compiled code is unsure of at most states, "
                "as when integers pass 64 bits",
                "keep numbers within 64 bits, and avoid raising errors",
            )


def _require_harmless_callbacks(problem: Problem, monitor: SearchMonitor, layout: Layout) -> None:
    """Only with a bound are states scored while the search goes on."""
    score = problem.score if problem.bound is not None else None
    if monitor.callback is not None or score is not None:
        from fewest.search.callbacks import may_change_rules
        from fewest.search.native.bulk_evaluation import is_pure_score

        start, culprit = problem.starts[0], None
        if monitor.callback is not None and may_change_rules(monitor.callback, problem):
            culprit = "a callback for progress"
        elif score is not None and may_change_rules(score, problem, [start]):
            culprit = None if is_pure_score(score, start, layout) else "a score"
        if culprit is not None:
            raise OnceCompiled(f"{culprit} that may change data of the rules", "keep those apart")
    monitor.has_harmless_callbacks = True


def _look_ahead(rules: PackedRules, monitor: SearchMonitor, states: Sequence[State]) -> PackedRules:
    try:
        with monitor.supervisor.compiling():
            return rules.look_ahead(states)
    except (MixedTypes, UnsuitableLayout):
        raise
    except Unsupported as error:  # a search that ends at such a state never needed to pack it
        refusal = OnceCompiled(*error.args)
        refusal.place = error.place
        raise refusal from error


def _judged(problem: Problem, name: str, state: State) -> tuple[Any, Exception | None]:
    try:
        if name == "goal":
            return problem.is_goal is not None and bool(problem.is_goal(state)), None
        return (problem.identify if name == "key" else problem.estimate)(state), None
    except Exception as error:
        return None, error


def _walk(rules: PackedRules, origins: list[int]) -> list[int]:
    from fewest.search.native.random_walks import walk_from

    return walk_from(origins, rules.compiled("moves"), rules.layout.words)
