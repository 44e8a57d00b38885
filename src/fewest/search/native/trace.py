"""Recover a path from the layers alone, since a breadth-first search stores no parents.

Going back, each layer is expanded once more to find a state with a move to the one after it. That
costs no memory and no table look-ups. The smallest such state is taken, so that the path does not
depend on the threads.
"""

import ctypes
from functools import partial

from fewest.compiler.lowlevel import Words
from fewest.search.native.crew import Among, Batches, Crew
from fewest.search.native.layer_kernel import THIN
from fewest.search.native.layers import Layers
from fewest.search.problem import Problem
from fewest.search.replay import moves_changed
from fewest.search.watch import Watch
from fewest.states.rules import PackedRules
from fewest.stores.words import read_states, write_states

_MOST_STEPS = 4096


class Tracer:
    """Finds parents in the finished layers."""

    def __init__(self, problem: Problem, rules: PackedRules, layers: Layers, watch: Watch) -> None:
        self._problem, self._rules, self._layers = problem, rules, layers
        self._threads = watch.threads
        # The goal may have been found just past `max_states`, and tracing adds no state.
        self._pause = partial(watch.check, min(watch.states, watch.max_states), watch.bound)

    def parent_of_goal(self, test: Batches) -> int:
        """A state of the last layer, which must have a compiled move that passes the test."""
        crew = self._crew(test)
        crew.begin(self._layers[self._layers.depth])
        crew.run()
        parent = crew.parent()
        assert parent is not None
        return parent

    def trail_to(self, state: int, depth: int) -> list[int]:
        """Packed states from a start to this one, which lies at that depth."""
        layers, words = self._layers, self._rules.layout.words
        target = Among([state], words)
        crew, trail = self._crew(target), [state]
        passed = (ctypes.c_uint64 * (_MOST_STEPS * words))()
        job = crew.job
        job.target, job.trail = target.states, Words(ctypes.addressof(passed))
        while len(trail) <= depth:
            source = depth - len(trail)
            write_states(target.states.address, trail[-1:], words)
            crew.begin(layers[source])
            crew.unexpanded.clear()
            if layers.sizes[source] < THIN and source not in layers.apart:
                job.steps_left = min(source, _MOST_STEPS)
                job.bounds = Words(layers.bounds.buffer_info()[0]) + source
            crew.run()
            trail += read_states(job.trail.address, job.steps, words)
            parent = crew.parent()
            trail.append(self._ask_python(crew.unexpanded, trail[-1]) if parent is None else parent)
            self._pause()
        return trail[::-1]

    def _crew(self, test: Batches) -> Crew:
        rules = self._rules
        crew = Crew(self._threads, self._pause, rules.layout.words, rules.routine("moves"), test)
        crew.job.has_successors = crew.job.seeks_parent = 1
        return crew

    def _ask_python(self, candidates: list[int], packed: int) -> int:
        layout = self._rules.layout
        child = layout.unpack(packed)
        for candidate in sorted(candidates):
            steps, _ = self._problem.expand(layout.unpack(candidate))
            if any(step[0] == child for step in steps):
                return candidate
            self._pause()
        raise moves_changed(child)
