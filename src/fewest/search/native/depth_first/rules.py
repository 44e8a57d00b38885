"""IDA*'s iterations on compiled rules."""

import ctypes
import math
from typing import Any

from fewest.compiler import Unsupported
from fewest.compiler.errors import OnceCompiled
from fewest.model.moves import Cost, State
from fewest.runtime import kernel
from fewest.runtime.lowlevel import Floats, Words
from fewest.search.depth_first import Iteration, Weights
from fewest.search.native.depth_first.rule_kernel import (
    MAX_COST,
    RuleData,
    expand_rules,
    safe_estimate,
)
from fewest.search.native.depth_first.stack import CHUNK, INFINITE, advance
from fewest.search.native.depth_first.traversal import Traversal, Worker
from fewest.search.native.expander import Expander
from fewest.search.native.reordering import Restarts
from fewest.search.native.workers import WorkerPool
from fewest.search.problem import Step
from fewest.states.batch import MAX_RESULTS
from fewest.stores.memory import UNCOUNTED, Block
from fewest.stores.packed_states import state_buffer, write_states

_MAX_FREE_MOVES = 1000


class _Widened(Exception):
    """The layout has changed, so the iteration must begin again."""


class RuleSearcher:
    """Any method may raise `Unsupported`."""

    has_whole_costs = True
    _error: Exception | None = None

    def __init__(
        self, expander: Expander, weights: Weights, pool: WorkerPool, restarts: Restarts
    ) -> None:
        self._expander, self._weights, self._pool = expander, weights, pool
        self._restarts = restarts
        self._bind()

    def iterate(self, threshold: Cost) -> Iteration:
        """The first path within a threshold. An error from the rules is raised if there is none."""
        while True:
            self._error, whole = None, math.floor(min(threshold, INFINITE - 1))
            starts, least_f = self._starts_within(whole)
            for worker in self._traversal.workers:  # another's goal may have stopped it first
                worker.expander.is_answered = 0
            try:
                states, cost, next_f = self._traversal.iterate(
                    self._pack(starts),
                    whole,
                    finds_repeats=True,
                    on_pause=self._pause,
                    on_fallback=self._expand_in_python,
                )
            except _Widened:
                self._bind()
                continue
            if not states and self._error is not None:
                raise self._error
            path = list(map(self._expander.layout.unpack, states))
            return Iteration(path, cost, min(next_f, least_f))

    def _starts_within(self, threshold: int) -> tuple[list[State], Cost]:
        """Those that may be expanded, and the least f of the others."""
        expander, starts, least_f = self._expander, [], math.inf
        if not expander.has("heuristic"):
            return list(expander.problem.starts), least_f
        for start in expander.problem.starts:
            estimate, error = expander.judge("heuristic", start)
            self._error = self._error or error
            if error is None and estimate < math.inf:
                whole = safe_estimate(float(min(estimate, INFINITE)), expander.problem.weighted)
                if (f := whole * self._weights.estimate) <= threshold:
                    starts.append(start)
                else:
                    least_f = min(least_f, f)
        return starts, least_f

    def _bind(self) -> None:
        expander, words = self._expander, self._expander.layout.words
        moves = expander.compiled("moves")
        if expander.problem.weighted and not moves.integer_costs:
            if moves.has_integer_cost:  # the floats may all be another call's
                expander.rules.disown(_not_whole())
            raise _not_whole()
        self._key_words = key_words = expander.rules.key_layout.words
        self._goals = state_buffer(sorted(expander.packed_goals()), key_words)
        code = kernel(advance, expand=expand_rules, words=words, width=key_words)
        self._traversal = Traversal(
            code, words, key_words, self._new_data, self._weights, self._pool, expander.monitor
        )

    def _new_data(self) -> RuleData:
        expander, words = self._expander, self._expander.layout.words
        names = {"moves": "moves", "heuristic": "heuristic", "test": "goal", "key": "key"}
        batches = {
            field: expander.compiled(name).batch()
            for field, name in names.items()
            if expander.has(name)
        }
        data = RuleData(**{field: ctypes.addressof(batch) for field, batch in batches.items()})
        sizes = CHUNK * words, MAX_RESULTS, MAX_RESULTS * self._key_words, MAX_RESULTS
        blocks = [Block(8 * size, UNCOUNTED, huge=False) for size in sizes]
        data.parents, data.verdicts, data.keys = (Words(block.address) for block in blocks[:3])
        data.estimates, data.weighted = Floats(blocks[3].address), expander.problem.weighted
        data.goals = Words(ctypes.addressof(self._goals))
        data.goal_count = len(self._goals) // self._key_words
        data.batches, data.keeps_alive = batches, blocks
        return data

    def _pack(self, states: list[State], *, are_keys: bool = False) -> list[int]:
        packed, too_wide = self._expander.pack(states, are_keys=are_keys)
        if too_wide:
            self._expander.widen(*(([], too_wide) if are_keys else (too_wide, [])))
            self._traversal.workers.clear()  # the next search may need their memory
            # With `within`, the path depends on the thresholds tried, and those on the codes.
            if self._weights.estimate > 1 or self._expander.has_left_order:
                self._restarts.after_widening(self._expander)
            raise _Widened
        return packed

    def _pause(self) -> None:
        """The stack holds no keys, so it cannot see a cycle of free moves among them."""
        workers = self._traversal.workers if self._expander.has("key") else ()
        if any(worker.ends_with_free_moves(_MAX_FREE_MOVES) for worker in workers):
            raise OnceCompiled(
                "a key and endless moves that cost nothing, in a depth-first search",
                "leave out the moves that keep the key",
            )
        self._spot_check()

    def _spot_check(self) -> None:
        expander, data = self._expander, self._traversal.workers[0].expander
        if expander.is_spot_check_due() and self._traversal.workers[0].stack.expanded:
            words = expander.layout.words
            expander.spot_check(sum(data.parents[word] << 64 * word for word in range(words)))

    def _expand_in_python(self, worker: Worker) -> None:
        expander, data = self._expander, worker.expander
        expander.begin_fallbacks(expander.monitor.expanded)
        cost, packed = worker.next_node()
        steps, error = expander.expand_in_python(expander.layout.unpack(packed))
        self._error = self._error or error
        if len(steps) > MAX_RESULTS:
            raise Unsupported(
                f"more than {MAX_RESULTS:,} moves from one state", "split a move into several steps"
            )
        if any(not isinstance(step[2], int) or step[2] > MAX_COST for step in steps):
            raise _not_whole()
        moves, keys = data.batches["moves"], list[Any]()
        if expander.has("key"):
            expander.prepare_to_judge(step[0] for step in steps)
            steps, keys = self._with_keys(steps)
        children = self._pack([step[0] for step in steps])
        write_states(moves.results.address, children, expander.layout.words)
        write_states(data.keys.address, self._pack(keys, are_keys=True), self._key_words)
        for index, (child, _, price) in enumerate(steps):
            moves.costs[index] = price
            answers = self._judge(child, cost + price, worker.stack.threshold)
            data.estimates[index], data.verdicts[index] = answers
        moves.ends[0], data.is_answered = len(steps), 1

    def _with_keys(self, steps: list[Step]) -> tuple[list[Step], list[Any]]:
        """The steps whose keys raise no error, and those keys."""
        kept, keys = [], []
        for step in steps:
            key, error = self._expander.judge("key", step[0])
            self._error = self._error or error
            if error is None:
                kept.append(step)
                keys.append(key)
        return kept, keys

    def _judge(self, state: State, cost: int, threshold: int) -> tuple[float, bool]:
        """A child's estimate, and whether it is a goal. After an error it leads nowhere."""
        expander, weights = self._expander, self._weights
        estimate: Any = 0
        is_goal, error = False, None
        if expander.has("heuristic"):
            estimate, error = expander.estimate_in_python(state)
        if error is None and expander.has("goal"):
            is_goal, error = expander.test_in_python(state)
            if cost * weights.cost + estimate * weights.estimate > threshold + 1e-6:
                error = None  # nobody asked yet
        self._error = self._error or error
        if error is not None or estimate == math.inf:
            return math.inf, False
        return float(min(estimate, INFINITE)), is_goal


def _not_whole() -> Unsupported:
    return Unsupported(
        "costs that are not whole numbers below 2**32, in a depth-first search",
        "scale the costs to small integers",
    )
