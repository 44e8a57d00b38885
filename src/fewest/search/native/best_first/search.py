"""One side of a native best-first search: it sets the kernel up, runs it and gives it memory."""

from __future__ import annotations

import ctypes
import math
import sys
from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter
from typing import Any, cast
from weakref import proxy

from fewest.compiler import Unsupported
from fewest.compiler.errors import OnceCompiled
from fewest.model.moves import Cost, State
from fewest.runtime import jit
from fewest.runtime.lowlevel import Struct, Words, address_of
from fewest.search.best_first import BestFirstSearch, Edges, Plan
from fewest.search.explicit.runner import EXACT_BELOW
from fewest.search.native.best_first import fallback, indexing
from fewest.search.native.best_first.pacing import Pacer
from fewest.search.native.best_first.recording import Recorder
from fewest.search.native.best_first.records import (
    A_STAR,
    BREADTH_FIRST,
    DIJKSTRA,
    INEXACT,
    INJECTED,
    NEEDS_PYTHON,
    NEEDS_ROOM,
    PAUSED,
    RUNNING,
    UNRANKED,
    Variant,
    rounded_down,
)
from fewest.search.native.best_first.registry import NativeCosts, NativeStates
from fewest.search.native.best_first.workspace import MAX_INJECTED, Workspace
from fewest.search.native.expander import Expander
from fewest.search.native.workers import WorkerPool
from fewest.states.batch import Batch
from fewest.states.compiled_rule import CompiledRule
from fewest.stores.cell_table import cell_for
from fewest.stores.packed_states import read_states, state_buffer
from fewest.stores.recycling import Recycler

_HOT_STATES = 1_000_000
_VECTOR_PATIENCE = 4
"""Vector code gains less here than in a search by layers, so it comes so many times later."""

_MIN_VECTOR_ROUND = 6
"""Smaller rounds, such as fractional estimates make, would leave most lanes idle."""

_TRIP_WEIGHT = 3
"""Leaving the kernel for one state takes as long as so many expansions in CPython."""

_FALLBACK_FUEL = 32
"""A state that CPython expands counts as so many, in the length of a call."""

_workspaces: Recycler[Workspace] = Recycler()


class NativeBestFirst(BestFirstSearch):
    """`rule` names the compiled function that it follows: "moves" or "back"."""

    states: NativeStates
    costs: NativeCosts
    opposite: NativeBestFirst | None = None
    may_infer_ranking = True
    pause_above = sys.maxsize
    """It pauses once it holds more states."""

    _workspace: Workspace
    _recorder: Recorder | None = None
    _is_starting, _is_checked = True, False
    _kernel_seconds = 0.0

    def __init__(
        self, expander: Expander, pool: Callable[[], WorkerPool], plan: Plan, rule: str
    ) -> None:
        problem, monitor = expander.problem, expander.monitor
        super().__init__(problem, plan)
        self.expander, self.rule, self._monitor, self._pool = expander, rule, monitor, pool
        self._sides: list[NativeBestFirst] = [proxy(self)]
        self._pacer, self.goals = Pacer(problem.moves), []
        registry, variant = self._open_registry(), self._variant()
        is_fresh, make = monitor.must_save_memory, partial(Workspace, variant)
        self._workspace = workspace = _workspaces.lend(variant, make, monitor, is_fresh=is_fresh)
        workspace.clear()
        search = workspace.search
        self._search, self._progress = search, workspace.progress
        search.registry = address_of(registry)
        search.opposite = search.goal_count = search.edge_room = search.goal_room = 0
        search.is_weighted, search.finds_all = problem.weighted, self.finds_all
        search.horizon = rounded_down(plan.horizon)
        self._progress.f, self._progress.is_new_f = -self.min_step, 1
        if plan.edges:
            self._recorder = Recorder(
                search, monitor, self.goals, not (self.min_step or variant.cells)
            )

    @classmethod
    def start(
        cls, expander: Expander, pool: Callable[[], WorkerPool], plan: Plan, *more: Any
    ) -> NativeBestFirst:
        """The forward side of a search, with its starts open."""
        problem, forward = expander.problem, cls(expander, pool, plan, "moves", *more)
        if plan.both_ends:
            backward = cls(expander, pool, plan, "back" if expander.has("back") else "moves", *more)
            forward.opposite = backward
            # Weak, so that the memory is freed as soon as the search is dropped.
            forward._sides = backward._sides = [proxy(forward), proxy(backward)]
            forward._search.opposite = backward._search.registry
            backward._search.opposite = forward._search.registry
        for side in forward._sides:
            side._bind()
        forward._choose_index()
        for side in forward._sides:
            side._make_room(1)
        if forward.opposite is not None:
            forward.opposite._open_starts(problem.goals)
        forward._open_starts(problem.starts)
        return forward

    def __del__(self) -> None:
        if "_workspace" in vars(self) and _workspaces is not None:
            _workspaces.give_back(self._workspace.variant, self._workspace)

    @property
    def parents(self) -> Sequence[int]:  # type: ignore[override]
        return cast(Sequence[int], self._workspace.parents.view)  # which moves as it grows

    def advance(self, opposite_f: Cost, cost_bound: Cost, size: int) -> None:
        search, progress, monitor = self._search, self._progress, self._monitor
        search.opposite_f, search.cost_bound = opposite_f, rounded_down(cost_bound)
        search.size = size if self.error is None else 0
        search.max_states = min(monitor.max_states, self.pause_above)
        if search.opposite:
            search.max_states -= sum(len(side.states) for side in self._sides) - len(self.states)
            if self.incumbent is not None:
                progress.has_incumbent, progress.incumbent_cost = 1, self.incumbent_cost
                progress.here, progress.there = self.incumbent
        if monitor.states >= _HOT_STATES:
            self._use_hot_code()
        if monitor.states // _VECTOR_PATIENCE >= self.expander.next_vectorizing:
            self._vectorize()
        # Past `max_cost`, one new state is all that the caller is waiting for.
        is_probing = self.f + opposite_f + self.min_step > monitor.max_cost
        progress.fuel, progress.has_worked = 1 if is_probing else self._pacer.fuel, 0
        expanded, generated, rounds = progress.expanded, progress.generated, progress.rounds
        self._kernel_seconds = 0.0
        try:
            self._run_until_paused()
        finally:
            expanded = progress.expanded - expanded
            monitor.expanded += expanded
            monitor.generated += progress.generated - generated
        if not is_probing:
            self._pacer.note_call(self._kernel_seconds, expanded, progress.rounds - rounds, monitor)
        if expanded and not self._is_checked:
            self._is_checked = True
            self.expander.spot_checker.check_first_states(self.rule, self._some_expanded)

    def spot_check(self) -> None:
        """Spot-check a state just expanded, if it is time."""
        if self._progress.expanded and self.expander.is_spot_check_due():
            packed = self.states.packed.packed(self._progress.last_source)
            self.expander.spot_check(packed, self.rule, self.states)

    def take_edges(self) -> Edges:
        self._recorder = None
        return super().take_edges()

    def cost_column(self) -> Any:
        return self.costs.doubles()

    def fail(self, error: Exception) -> None:
        if self.error is None:
            self.error = error
            self.failed_at_f = (
                -self.min_step if self._is_starting else self.costs.typed(self._progress.f)
            )
            self._search.size = 0  # so that the kernel pauses before the next f

    def note_goal(self, number: int) -> None:
        """Take CPython's word that a state about to be expanded is a goal."""
        progress = self._progress
        if self._recorder is not None:
            self._recorder.collect_goals()
        self.goals.append(number)
        if not progress.has_incumbent:
            progress.has_incumbent, progress.incumbent_cost = 1, self.costs[number]
            progress.here = number

    def allow_fractions(self) -> None:
        """Note that some f is not an integer."""
        self._workspace.allow_fractions()

    def _some_expanded(self, count: int) -> list[int]:
        """Up to so many packed states: the last that was expanded, and parents of others."""
        size = len(self.states)
        children = range(size - 1, self.costs.starts - 1, -(size // count + 1))
        numbers = [self._progress.last_source, *map(self.parents.__getitem__, children)]
        return [*self.states.packed.packed_at(dict.fromkeys(numbers[:count]))]

    def _open_registry(self) -> Struct:
        """Set `states` and `costs`, and give what the kernel sees of them."""
        self.states = NativeStates(self.expander.rules, self.problem.key is not None, self._monitor)
        self.costs = NativeCosts(self.states)
        self.costs.are_depths = bool(self.min_step)
        return self.states.packed.data

    def _variant(self) -> Variant:
        packed, has_heuristic = self.states.packed, self.problem.heuristic is not None
        algorithm = BREADTH_FIRST if self.min_step else A_STAR if has_heuristic else DIJKSTRA
        return Variant(algorithm, packed.words, packed.key_words, bool(self.plan.edges))

    def _bind(self) -> None:
        """Take up the rules as they are compiled now."""
        problem, expander = self.problem, self.expander
        names = self.rule, "key", "heuristic", "goal"
        self._is_checked = False
        self._rules = [self._rule(name) if expander.has(name) else None for name in names]
        self._batches: list[list[Batch | None]] = []
        self._hot_code: list[jit.Code | None] = []
        self._bind_slices(1)
        if problem.weighted and not expander.compiled(self.rule).integer_costs:
            self.costs.has_floats = True
            self.allow_fractions()
        if problem.weighted and expander.compiled(self.rule).has_integer_cost:
            self.costs.has_integers = True
        if problem.heuristic is not None and not expander.compiled("heuristic").integer_costs:
            self.allow_fractions()
        if problem.goals and not self.plan.both_ends:
            goals = sorted(expander.packed_goals())
            self._goal_states = state_buffer(goals, self._workspace.variant.identity_words)
            self._search.goal_states = Words(ctypes.addressof(self._goal_states))
            self._search.goal_count = len(goals)

    def _rule(self, name: str) -> CompiledRule:
        return self.expander.fastest(name)

    def _bind_slices(self, count: int) -> None:
        """Give each of the first slices its own batch for each rule."""
        for place in range(len(self._batches), count):
            self._batches.append([rule.batch() if rule else None for rule in self._rules])
            self._workspace.bind(place, self._batches[-1])

    def _use_hot_code(self) -> None:
        """Have LLVM optimize the rules fully, and change to that code once it is ready."""
        self._hot_code = self._hot_code or [it.hot_code() if it else None for it in self._rules]
        if not jit.is_compiling():
            for batches in self._batches:
                for batch, code in zip(batches, self._hot_code, strict=True):
                    if batch is not None and code is not None:
                        batch.code = code.address

    def _vectorize(self) -> None:
        """Have LLVM start on optimized moves, and try them once they are ready."""
        expander = self.expander
        # A search that may give way to layers would use other code there.
        if self.pause_above < sys.maxsize or not expander.compiled("moves").keeps_order:
            return
        if self._progress.expanded < _MIN_VECTOR_ROUND * self._progress.rounds:
            return
        expander.start_optimizing(in_order=True)
        if not jit.is_compiling():
            samples = cast(NativeStates, self.some_states()).codes()
            if expander.vectorize(self._monitor.states, samples, in_order=True):
                for side in self._sides:
                    side._bind()

    def _open_starts(self, starts: Sequence[State]) -> None:
        self._inject(None, fallback.judge_starts(self, starts))
        self._run_until_paused()
        self._is_starting, self.costs.starts = False, len(self.states)

    def _run_until_paused(self) -> None:
        progress = self._progress
        while (outcome := self._run(self._pacer.threads)) != PAUSED:
            if outcome != NEEDS_PYTHON:
                self._remedy(outcome)
            elif self._expand_in_python(progress.last_source):
                break
        if progress.has_incumbent:
            if progress.incumbent_cost >= EXACT_BELOW:  # though the cost from each end is below it
                raise OnceCompiled("a path that costs 2**53 or more", "scale the costs down")
            self.incumbent_cost = self.costs.typed(progress.incumbent_cost)
            self.incumbent = progress.here, progress.there
        elif progress.f == math.inf and progress.has_infinite:
            raise OnceCompiled("states that only an infinite cost reaches", "leave those moves out")
        self.f = None if progress.f == math.inf else self.costs.typed(progress.f)
        self.is_new_f = bool(progress.is_new_f)
        if self._recorder is not None:
            self.edges = self._recorder.edges()
            self._recorder.collect_goals()

    def _run(self, threads: int) -> int:
        """Call the kernel, and give its outcome."""
        workspace, progress = self._workspace, self._progress
        progress.outcome, progress.taken = RUNNING, progress.committed
        if threads > 1:
            workspace.share(threads)
            self._bind_slices(len(workspace.slices))
        started = perf_counter()
        outcome = workspace.run_shared(self._pool()) if threads > 1 else workspace.run_alone()
        self._kernel_seconds += perf_counter() - started
        return outcome

    def _remedy(self, outcome: int) -> None:
        """Remove what kept the kernel from committing a slice."""
        if outcome == INEXACT:
            raise Unsupported(
                "a cost of 2**53 or more, which needs Python's own numbers", "scale the costs down"
            )
        if outcome == NEEDS_ROOM:
            self._make_room(self._progress.wanted)
            return
        words, unranked = self._workspace.variant.identity_words, []
        for buffers in self._workspace.slices[: len(self._batches)]:
            if (part := buffers.data).outcome == UNRANKED:
                unranked += read_states(part.identities.address, part.count, words)
                part.outcome = RUNNING
        self._rerank(unranked)

    def _rerank(self, unranked: list[int]) -> None:
        sides = [side.states for side in self._sides]
        indexing.rerank(self.expander, sides, self.may_infer_ranking, unranked)
        self._name_store()

    def _choose_index(self) -> None:
        sides = [side.states for side in self._sides]
        indexing.choose_index(self.expander, sides, self.may_infer_ranking)
        self._name_store()

    def _name_store(self) -> None:
        self._monitor.store = "ranked table" if self.states.packed.ranks else "numbered hash table"

    def _make_room(self, wanted: int) -> None:
        """Make room for so many more states, open entries, edges and goals."""
        packed = self.states.packed
        count = packed.data.count
        if count + wanted > packed.room:
            self._monitor.states = max(self._monitor.states, count)
            self._choose_index()
            packed.reserve(count + wanted)
        self._workspace.reserve(packed.room, wanted)
        if self._recorder is not None:
            self._recorder.reserve(wanted)

    def _expand_in_python(self, source: int) -> bool:
        """Let CPython expand the next state of the round; say whether that solved the search."""
        progress = self._progress
        self.expander.begin_fallbacks(progress.expanded, weight=_TRIP_WEIGHT)
        progress.is_new_f, progress.has_worked = 0, 1
        progress.expanded += 1
        progress.fuel -= _FALLBACK_FUEL
        successors = fallback.expand(self, source)
        is_solved = successors is None or self._inject(source, successors)
        progress.committed += 1
        return is_solved

    def _inject(self, source: int | None, successors: list[fallback.Successor]) -> bool:
        """Have the kernel relax successors, or else starts; say whether that solved the search."""
        for first in range(0, len(successors), MAX_INJECTED):
            some = successors[first : first + MAX_INJECTED]
            while (packed := fallback.pack(self.expander, some)) is None:
                self._widen(successors)
            buffers = self._workspace.slices[0]
            buffers.load(some, *packed)
            part, views = buffers.data, buffers.views
            part.first = views["numbers"][0] = number = source or 0
            views["source_costs"][0] = cost = 0.0 if source is None else float(self.costs[source])
            if self._workspace.variant.cells:
                views["entries"][0] = cell_for(int(cost)) << 32 | number
            part.f = self._progress.f
            while True:
                try:
                    part.is_injected, part.are_starts = 1, source is None
                    outcome = self._run(1)
                finally:
                    part.is_injected = part.are_starts = 0
                if outcome == PAUSED:
                    return True
                if outcome == INJECTED:
                    break
                self._remedy(outcome)
        return False

    def _widen(self, samples: list[fallback.Successor]) -> None:
        """Move both sides to a layout that holds these successors."""
        expander, repack = self.expander, fallback.widen(self.expander, samples)
        for side in self._sides:
            side.states.repack(expander.rules, repack)
            if side._variant() != side._workspace.variant:
                side._workspace.adopt(side._variant())
            side._bind()
        self._choose_index()
