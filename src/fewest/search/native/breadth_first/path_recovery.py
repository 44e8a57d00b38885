"""Recover the first shortest path from the layers alone, since the search stores no parents.

Every engine gives the same path: the first in the order of the starts and of the moves. Going back
from the goals, each layer is expanded once more, to mark the states that have a move to a marked
state of the next. Going forward, the path then takes the first marked successor each time.

Marking costs much less than the search did, as it looks only at the few marked states of one layer.
The layers are freed on the way back, which makes room for the marks.
"""

import ctypes
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

from fewest.model.moves import State
from fewest.runtime import kernel
from fewest.runtime.lowlevel import HalfWords, Words, address_of
from fewest.search.native.breadth_first import path_kernels
from fewest.search.native.breadth_first.layers import Layers
from fewest.search.native.breadth_first.membership import MembershipTest
from fewest.search.native.breadth_first.pipeline import (
    BatchSource,
    Pipeline,
    max_small_layer,
    min_parallel_states,
)
from fewest.search.native.breadth_first.store_transfer import insert_states, states_of
from fewest.search.native.expander import Expander
from fewest.search.native.workers import WorkerPool
from fewest.search.replay import moves_changed
from fewest.states.batch import MAX_STATES, Batch
from fewest.stores.packed_states import read_states, write_states
from fewest.stores.queue import Queue

_STEPS_AT_ONCE = 4096


def first_goal(
    states: Iterable[State], is_goal: Callable[[State], object]
) -> tuple[list[State], Exception | None]:
    """A list of the first goal, if there is one, and the first error that the test raised."""
    failure = None
    for state in states:
        try:
            if is_goal(state):
                return [state], failure
        except Exception as error:
            failure = failure or error
    return [], failure


class _ParentFilter:
    """The rule that keeps the states with a successor that passes a test."""

    def __init__(self, expander: Expander, test: BatchSource) -> None:
        self._moves, self._fastest = expander.compiled("moves"), expander.fastest()
        self._test, self._words = test, expander.layout.words

    def batch(self) -> Batch:
        moves, test = self._moves.batch(), self._test.batch()
        vectorized = None if self._fastest is self._moves else self._fastest.batch()
        results = (ctypes.c_uint64 * (MAX_STATES * self._words))()
        fallbacks = (ctypes.c_uint32 * MAX_STATES)()
        context = path_kernels.ParentFilter(
            moves=address_of(moves),
            vectorized=address_of(vectorized) if vectorized else 0,
            test=address_of(test),
        )
        batch = Batch(
            results=Words(ctypes.addressof(results)),
            fallbacks=HalfWords(ctypes.addressof(fallbacks)),
            code=kernel(path_kernels.keep_parents, words=self._words).address,
            context=address_of(context),
        )
        batch.keeps_alive = moves, vectorized, test, results, fallbacks, context
        return batch


class PathRecovery:
    """Finds the path to a goal that is one move beyond the last finished layer."""

    def __init__(self, expander: Expander, pool: WorkerPool, layers: Layers) -> None:
        self._problem, self._expander, monitor = expander.problem, expander, expander.monitor
        self._pool, self._layers, self._layout = pool, layers, expander.layout
        # The goal may have been found just past `max_states`, and marking adds no state.
        self._poll = partial(monitor.check, min(monitor.states, monitor.max_states), monitor.bound)
        self._min_parallel = min_parallel_states(expander.compiled("moves"))
        self._is_goal = self._problem.goal_test()
        self._marked = Queue(self._layout.words, monitor)
        self._bounds = (ctypes.c_int64 * (layers.depth + 2))()
        self._trace = path_kernels.Trace(
            depth=layers.depth,
            layer_bounds=Words(layers.bounds.buffer_info()[0]),
            marked=self._marked.shared,
            marked_bounds=Words(ctypes.addressof(self._bounds)),
        )

    def waypoints(self, goal_test: BatchSource) -> list[State]:
        """The states of the path, from a start to a goal."""
        try:
            self.mark_all(goal_test)
            if self._expander.compiled("moves").keeps_order:
                waypoints = list(map(self._layout.unpack, self._follow_marks()))
            else:
                waypoints = self._follow_marks_in_python()
        finally:
            self._marked.free()
        goal = self._goal_after(waypoints[-1])
        if not goal:
            raise moves_changed(waypoints[-1])
        return waypoints + goal

    def mark_all(self, goal_test: BatchSource) -> Queue:
        """The states on any shortest path, but for the goals."""
        pipeline = self._pipeline(goal_test)
        pipeline.begin(self._layers[self._layers.depth])
        self._mark(pipeline)
        self._finish_layer(pipeline, self._leads_to_goal)
        self._mark_earlier_layers()
        return self._marked

    def _mark_earlier_layers(self) -> None:
        trace, layers, bounds = self._trace, self._layers, self._bounds
        test = MembershipTest(self._layout.words, self._expander.monitor)
        pipeline, step_back = self._pipeline(test), kernel(path_kernels.step_back)
        pipeline.job.step_back, pipeline.job.trace = step_back.address, address_of(trace)
        trace.fill_index, trace.index = test.fill_kernel.address, address_of(test.index)
        max_small = max_small_layer(self._min_parallel, layers.depth)
        while trace.depth >= 0:
            test.fill(self._marked.shared, bounds[trace.depth + 2], bounds[trace.depth + 1])
            if layers.sizes[trace.depth] < max_small and trace.depth not in layers.separate:
                pipeline.begin_small(layers[trace.depth], trace.depth, max_small)
            else:
                pipeline.begin(layers[trace.depth])
            self._mark(pipeline)
            self._finish_layer(pipeline, self._leads_to(trace.depth + 1))

    def _mark(self, pipeline: Pipeline) -> None:
        """Run a pipeline that has begun, through one layer or through many small ones."""
        marked, wanted = self._marked, 1
        while wanted:
            self._layers.free_after(self._trace.depth)
            marked.reserve(wanted)
            wanted = pipeline.room_wanted() if pipeline.run(marked, marked.room) else 0

    def _finish_layer(self, pipeline: Pipeline, is_marked: Callable[[State], bool]) -> None:
        """Have CPython judge the fallbacks of the last layer that the pipeline took."""
        trace, marked = self._trace, self._marked
        for packed in pipeline.move_fallbacks:
            if is_marked(self._layout.unpack(packed)):
                marked.reserve(1)
                insert_states(marked, [packed])
            self._poll()
        pipeline.move_fallbacks.clear()
        self._bounds[trace.depth] = marked.tail
        trace.depth -= 1
        self._poll()

    def _follow_marks(self) -> list[int]:
        trace, words, last = self._trace, self._layout.words, self._layers.depth
        path, moves = (ctypes.c_uint64 * ((last + 1) * words))(), self._expander.compiled("moves")
        batch = moves.batch()
        trace.path, trace.rule = Words(ctypes.addressof(path)), address_of(batch)
        follow_marks = kernel(path_kernels.follow_marks, words=words)
        candidates: Sequence[State] = self._problem.starts
        while True:
            trace.depth += 1
            first = self._layout.find(self._first_marked(candidates, trace.depth))
            assert first is not None
            write_states((trace.path + trace.depth * words).address, [first], words)
            follow_marks(trace, min(last, trace.depth + _STEPS_AT_ONCE))
            if trace.depth == last:
                return read_states(trace.path.address, last + 1, words)
            (packed,) = read_states((trace.path + trace.depth * words).address, 1, words)
            candidates = self._successors(self._layout.unpack(packed))

    def _follow_marks_in_python(self) -> list[State]:
        """For moves that loop over a set, whose order only the user's own objects have."""
        path = [self._first_marked(self._problem.starts, 0)]
        while len(path) <= self._layers.depth:
            path.append(self._first_marked(self._successors(path[-1]), len(path)))
        return path

    def _first_marked(self, candidates: Sequence[State], depth: int) -> State:
        self._poll()
        marked = self._marked_at(depth)
        for state in candidates:
            if self._layout.find(state) in marked:
                return state
        raise moves_changed(self._layout.unpack(min(marked)) if marked else self._problem.starts[0])

    def _pipeline(self, test: BatchSource) -> Pipeline:
        rule = _ParentFilter(self._expander, test)
        words = self._layout.words
        pipeline = Pipeline(self._pool, self._poll, words, rule, None, self._min_parallel)
        pipeline.job.has_successors = 1
        return pipeline

    def _marked_at(self, depth: int) -> set[int]:
        start = self._bounds[depth + 1]
        return set(states_of(self._marked.span(start, self._bounds[depth] - start)))

    def _leads_to(self, depth: int) -> Callable[[State], bool]:
        """CPython's test for a move to a marked state of a layer, which it reads only if asked."""
        marked = cache(partial(self._marked_at, depth))
        return lambda state: (
            not marked().isdisjoint(map(self._layout.find, self._successors(state)))
        )

    def _leads_to_goal(self, state: State) -> bool:
        """The search ended before the fallbacks of its last layer, so they are checked here."""
        children = [step[0] for step in self._expander.checked_steps(state)[0]]
        if not self._expander.has("goal"):
            return any(map(self._is_goal, children))
        return any(self._expander.judge("goal", child)[0] for child in children)

    def _goal_after(self, state: State) -> list[State]:
        return first_goal(self._successors(state), self._is_goal)[0]

    def _successors(self, state: State) -> list[State]:
        return [step[0] for step in self._problem.expand(state)[0]]
