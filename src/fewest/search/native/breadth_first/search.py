"""The breadth-first loop, and its fallbacks to CPython.

Threads share out a layer in no fixed order. Whatever could depend on that order waits until the
layer ends, and is then done in the order of the packed states: asking CPython, raising the rules'
errors, widening the layout. So every result is the same at any number of threads.

Inserting a state twice does no harm. So whenever the layout or the ranking has to change, the layer
is simply expanded again.
"""

import ctypes
import heapq
import sys
from collections.abc import Iterable
from time import perf_counter

from fewest.model.moves import State
from fewest.runtime.lowlevel import Words
from fewest.search.native.breadth_first.closed_list import ClosedList
from fewest.search.native.breadth_first.kernel import AT_LIMIT, FOUND, FULL, UNRANKED
from fewest.search.native.breadth_first.membership import EqualityTest, MembershipTest
from fewest.search.native.breadth_first.path_recovery import PathRecovery, first_goal
from fewest.search.native.breadth_first.pipeline import (
    BatchSource,
    Pipeline,
    max_small_layer,
    min_parallel_states,
)
from fewest.search.native.breadth_first.store_transfer import Unranked, states_of
from fewest.search.native.expander import Expander
from fewest.search.native.workers import WorkerPool
from fewest.stores.queue import Queue

_MAX_STEPS = 4096
_FALLBACK_SAMPLE = 64
_ADDED_AT_ONCE = 4096
_POLL_SECONDS = 0.005


class GoalFound(BaseException):
    """Ends the search: a goal lies one move beyond the last finished layer."""


class BreadthFirstSearch:
    """One search from the starts. It frees old layers, unless it `keeps_all`."""

    def __init__(self, expander: Expander, pool: WorkerPool, *, keeps_all: bool) -> None:
        problem, monitor = expander.problem, expander.monitor
        monitor.begin("native", "breadth-first", "")
        monitor.expanded = monitor.generated = 0
        self.problem, self._monitor, self._expander, self._pool = problem, monitor, expander, pool
        self._is_goal = problem.goal_test() if problem.has_goal else None
        self._log = (ctypes.c_int64 * _MAX_STEPS)()
        self._is_running = False
        self._next_poll = 0.0
        self.closed = ClosedList(expander, pool, self._poll, keeps_all=keeps_all)
        self._bind()

    def run(self, *, probes: bool = True) -> bool:
        """Whether the space was exhausted within `max_cost`. It raises `GoalFound` at a goal.

        To know that, it must expand the last layer too, which it does only if it `probes`.
        """
        closed, layers = self.closed, self.closed.layers
        closed.add(self._expander.pack(self.problem.starts)[0])
        while closed.total > layers.finished:
            self._poll()
            closed.finish_layer()
            self._poll()
            if layers.depth + 1 > self._monitor.max_cost:
                return probes and not self._leads_further()
            expected = closed.total + layers.expected_size()
            if self._expander.vectorize(expected, states_of(layers[layers.depth])):
                self._bind()
            while not self._expand():
                pass
            closed.count_layer()
        self._poll()
        return True

    def waypoints(self) -> list[State]:
        """After `GoalFound`, the states of the first shortest path. It uses up the layers."""
        recovery, goal_test = self._recovery()
        return recovery.waypoints(goal_test)

    def on_shortest_paths(self) -> Queue:
        """Likewise, the states on any shortest path, but for the goals."""
        recovery, goal_test = self._recovery()
        return recovery.mark_all(goal_test)

    def _recovery(self) -> tuple[PathRecovery, BatchSource]:
        layers, words = self.closed.layers, self._expander.layout.words
        self._monitor.states, self._monitor.bound = self.closed.total, layers.depth + 1
        recovery = PathRecovery(self._expander, self._pool, layers)
        return recovery, self._test or MembershipTest.of([], words)

    def _bind(self, *, tests: bool = True) -> None:
        """Make all that depends on the layout."""
        expander, words = self._expander, self._expander.layout.words
        self._test: BatchSource | None = None
        if tests and expander.has("goal"):
            self._test = expander.compiled("goal")
        elif tests and (goals := expander.packed_goals()):
            self._test = (
                MembershipTest.of(goals, words) if goals[1:] else EqualityTest(goals[0], words)
            )
        self._min_parallel = min_parallel_states(expander.compiled("moves"))
        rules = expander.fastest(), self._test
        self._pipeline = Pipeline(self._pool, self._poll, words, *rules, self._min_parallel)
        self._pipeline.job.has_successors = 1
        self._pipeline.job.bounds = Words(ctypes.addressof(self._log))

    def _expand(self) -> bool:
        """Build the next layer, after any small ones. False means that it needs another try."""
        closed, layers, pipeline = self.closed, self.closed.layers, self._pipeline
        closed.begin_layer()
        pipeline.move_fallbacks.clear()
        max_small = max_small_layer(self._min_parallel, layers.depth)
        is_small = layers.sizes[-1] < max_small and layers.depth not in layers.separate
        if is_small and closed.queue and not pipeline.goal_fallbacks:
            allowed = min(self._monitor.max_cost, layers.depth + 1 + _MAX_STEPS)
            steps = int(allowed) - layers.depth - 1
            until_vectorizing = self._expander.next_vectorizing - closed.total
            last_end = layers.queue.tail + min(closed.states_until_ranking, until_vectorizing)
            pipeline.job.last_step_end = min(last_end, sys.maxsize)
            pipeline.begin_small(layers[layers.depth], steps, max_small)
        else:
            pipeline.begin(layers[layers.depth])
        is_finished = True
        try:
            is_finished = self._finish(self._run_pipeline(self._monitor.max_states))
        finally:
            # A layer that needs another try is counted then.
            expanded, generated = pipeline.take_counts(of_last_layer=is_finished)
            self._monitor.expanded += expanded
            self._monitor.generated += generated
        return is_finished

    def _finish(self, stop: int) -> bool:
        """Deal with whatever stopped the threads. False means that the layer needs another try."""
        pipeline = self._pipeline
        if stop & FOUND:
            raise GoalFound
        self._poll()
        try:
            if stop & UNRANKED:
                raise Unranked(pipeline.last_results())
            return not (pipeline.move_fallbacks or pipeline.goal_fallbacks) or self._run_fallbacks()
        except Unranked as failure:
            self.closed.rerank(failure.states)
            return False

    def _run_pipeline(self, max_states: int) -> int:
        """Expand the frontier, making room as needed. Returns why else the threads stopped."""
        closed, pipeline, stop = self.closed, self._pipeline, FULL
        while stop == FULL:
            pipeline.job.max_added = max_states - closed.total
            likely = min(self._expected_additions(), max(pipeline.job.max_added, 0))
            room = closed.make_room(pipeline.room_wanted(), likely)
            self._is_running = True
            try:
                stop = pipeline.run(closed.seen, room, closed.queue, closed.markers)
            finally:
                self._is_running = False
                closed.count(pipeline.added)
                if pipeline.job.steps:
                    closed.layers.finish_queued(self._log[: pipeline.job.steps])
                    closed.drop_old_layers()
                    pipeline.job.steps = 0
            self._spot_check()
        return stop

    def _expected_additions(self) -> int:
        """A low guess at how many more states this layer will add."""
        if self.problem.has_goal:  # the very next batch may end the search
            return 0
        # New states get rarer as a layer goes on, so expect the rest to give half as many.
        begun = self.closed.total - self.closed.layers.finished
        done = max(self._pipeline.share_done, 0.1)
        return int(begun * (1 - done) / done / 2)

    def _run_fallbacks(self) -> bool:
        """Have CPython expand and test the fallbacks. False means that the rules had to change."""
        pipeline, layout, failure = self._pipeline, self._expander.layout, None
        self._expander.begin_fallbacks(self.closed.layers.finished)
        for packed in sorted(set(pipeline.goal_fallbacks)):
            is_goal, error = self._expander.test_in_python(layout.unpack(packed))
            if is_goal:
                raise GoalFound
            failure = failure or error
            self._poll()
        if failure is None:  # or else another try at the layer must meet it again
            pipeline.goal_fallbacks.clear()
        if failure is None and pipeline.move_fallbacks and self._expander.stop_speculating():
            self._bind()
            return False
        # With too narrow a layout a whole layer may fall back, and a few states show that.
        too_wide: list[State] = []
        if failure is None and len(pipeline.move_fallbacks) > 4 * _FALLBACK_SAMPLE:
            too_wide, failure = self._expand_in_python(
                heapq.nsmallest(_FALLBACK_SAMPLE, pipeline.move_fallbacks)
            )
        if failure is not None or not too_wide:
            too_wide, error = self._expand_in_python(sorted(pipeline.move_fallbacks))
            if failure := failure or error:
                raise failure
        if too_wide:
            self.closed.widen(too_wide)
            self._bind()
        return not too_wide

    def _expand_in_python(self, parents: list[int]) -> tuple[list[State], Exception | None]:
        """Add the successors that pack. Returns those that do not, and the first error."""
        expander, failure = self._expander, None
        too_wide: dict[State, None] = {}
        children: list[int] = []
        generated = 0
        for parent in parents:
            steps, error = expander.expand_in_python(expander.layout.unpack(parent))
            states = [step[0] for step in steps]
            packed, newcomers = expander.pack(states)
            waiting = set(map(id, newcomers))
            test_error = self._look_for_goal(it for it in states if id(it) not in waiting)
            failure = failure or test_error or error
            children += packed
            generated += len(steps)
            too_wide |= dict.fromkeys(newcomers)
            if len(children) >= _ADDED_AT_ONCE:
                self.closed.add(children)
                children = []
            self._poll()
        expander.prepare_to_judge(too_wide)
        test_error = self._look_for_goal(too_wide)
        self.closed.add(children)
        if not too_wide and len(parents) == len(self._pipeline.move_fallbacks):
            self._monitor.generated += generated
        return list(too_wide), failure or test_error

    def _look_for_goal(self, states: Iterable[State]) -> Exception | None:
        """Raise `GoalFound` if one of them is a goal, or else give the test's first error."""
        if self._is_goal is None:
            return None
        if not self._expander.has("goal"):
            goals, failure = first_goal(states, self._is_goal)
            if goals:
                raise GoalFound
            return failure
        failure = None
        for state in states:
            is_goal, error = self._expander.judge("goal", state)
            if is_goal:
                raise GoalFound
            failure = failure or error
        return failure

    def _leads_further(self) -> bool:
        """Whether a move from the last layer may reach a new state."""
        closed, layout, total = self.closed, self._expander.layout, self.closed.total
        self._bind(tests=False)
        self._pipeline.begin(closed.layers[closed.layers.depth])
        try:
            if self._run_pipeline(total) & (AT_LIMIT | UNRANKED):
                return True
            self._expander.begin_fallbacks(total)
            for parent in self._pipeline.move_fallbacks:
                steps, error = self._expander.expand_in_python(layout.unpack(parent))
                children = [layout.find(step[0]) for step in steps]
                if error is not None or None in children:
                    return True
                closed.add([child for child in children if child is not None])
                if closed.total > total:
                    return True
                self._poll()
        except Unranked:
            return True
        finally:
            closed.total = total
        return False

    def _poll(self) -> None:
        """Report to the monitor, which raises if a limit is reached."""
        states, depth = self.closed.total, self.closed.layers.depth
        if self._is_running:
            states, depth = states + self._pipeline.added, depth + self._pipeline.job.steps
            self._spot_check()
        if depth + 1 > self._monitor.max_cost:
            states = min(states, self.closed.layers.finished)
        monitor = self._monitor
        monitor.states, monitor.bound = states, max(0, depth + self.problem.has_goal)
        if states > monitor.max_states or perf_counter() >= self._next_poll:
            monitor.check(states, monitor.bound)
            self._next_poll = perf_counter() + _POLL_SECONDS

    def _spot_check(self) -> None:
        expander = self._expander
        if expander.is_spot_check_due() and (packed := self._pipeline.recent_state()) is not None:
            expander.spot_check(packed)
