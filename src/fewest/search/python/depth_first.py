"""IDA*'s iterations in plain Python, on the user's own states."""

import math
from collections.abc import Callable, Hashable, Iterator

from fewest.model.moves import Cost, State
from fewest.search.depth_first import Iteration, Weights
from fewest.search.monitor import SearchMonitor
from fewest.search.problem import Problem, Step

_MAX_REMEMBERED = 1 << 20
_BYTES_A_STATE = 2000  # a generous guess, so that remembering never ends a search
_CHECK_EVERY = 64
_MAX_SAMPLES = 2000


class PythonDepthFirst:
    """`on_check` is called now and then, and may raise."""

    has_whole_costs = True

    def __init__(
        self,
        problem: Problem,
        monitor: SearchMonitor,
        weights: Weights,
        on_check: Callable[[], object] = lambda: None,
    ) -> None:
        self._problem, self._monitor, self._weights = problem, monitor, weights
        self._on_check, self._is_goal = on_check, problem.goal_test()
        self._room = min(_MAX_REMEMBERED, monitor.max_memory / _BYTES_A_STATE)
        self._reached: dict[Hashable, tuple[Cost, int]] = {}
        """A transposition table: the least cost of some states, and the iteration that had it."""
        self.samples: list[State] = []
        """The first states that were expanded."""
        self.visited: list[State] | None = None
        """If it is made a list, then all the states that are judged."""
        self._iteration = 0
        self._error: Exception | None = None

    def iterate(self, threshold: Cost) -> Iteration:
        """The first path within a threshold. An error from the rules is raised if there is none."""
        problem, monitor, weights = self._problem, self._monitor, self._weights
        self._iteration += 1
        next_f, is_cut_off, self._error = math.inf, False, None
        path: dict[Hashable, State] = {}
        stack: list[tuple[Cost, Iterator[Step]]] = [(0, ((s, None, 0) for s in problem.starts))]
        while stack:
            if (step := next(stack[-1][1], None)) is None:
                stack.pop()
                if path:
                    path.popitem()
                continue
            state, cost = step[0], stack[-1][0] + step[2]
            try:
                if (identity := problem.identify(state)) in path or self._is_repeat(identity, cost):
                    continue
                if self.visited is not None:
                    self.visited.append(state)
                estimate = 0 if problem.heuristic is None else problem.estimate(state)
                if estimate == math.inf:
                    continue
                if (f := cost * weights.cost + estimate * weights.estimate) > threshold:
                    next_f, is_cut_off = min(next_f, f), True
                    continue
                if self._is_goal(state):
                    return Iteration([*path.values(), state], cost, next_f)
            except Exception as error:
                self._error = self._error or error
                continue
            path[identity] = state
            if len(self.samples) < _MAX_SAMPLES:
                self.samples.append(state)
            stack.append((cost, self._expand(state)))
            if monitor.is_limited or monitor.expanded % _CHECK_EVERY == 0:
                monitor.check(monitor.generated, monitor.bound)
                self._on_check()
        if self._error is not None:
            raise self._error
        return Iteration([], 0, next_f, is_cut_off)

    def progress(self) -> object:
        """What the rules have decided so far, for comparing with another search."""
        return self._reached, self.samples, self._iteration, type(self._error)

    def _expand(self, state: State) -> Iterator[Step]:
        steps, error = self._problem.expand(state)
        self._error = self._error or error
        self._monitor.expanded += 1
        self._monitor.states = self._monitor.generated = self._monitor.generated + len(steps)
        self.has_whole_costs &= all(isinstance(step[2], int) for step in steps)
        return iter(steps)

    def _is_repeat(self, identity: Hashable, cost: Cost) -> bool:
        """Whether a cheaper path leads to a state, or an earlier one that is as cheap."""
        known = self._reached.get(identity)
        if known is not None and (known[0] < cost or known == (cost, self._iteration)):
            return True
        if known is not None or len(self._reached) < self._room:
            self._reached[identity] = cost, self._iteration
        return False
