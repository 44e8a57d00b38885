"""Compare compiled moves with what CPython gives, one state at a time."""

import ctypes
from collections import Counter

from fewest.compiler import Unsupported
from fewest.model.errors import brief
from fewest.model.moves import Moves, State
from fewest.runtime.lowlevel import Words
from fewest.search.problem import Problem
from fewest.states.compiled_rule import CompiledRule
from fewest.states.layout import Layout
from fewest.stores.packed_states import read_states, state_buffer


class SpotCheck:
    """Checks a rule, compiled for one layout, against the function `moves`."""

    def __init__(self, problem: Problem, layout: Layout, rule: CompiledRule, moves: Moves) -> None:
        self._problem, self._layout, self._rule, self._moves = problem, layout, rule, moves
        self._batch = rule.batch()

    def check(self, packed: int) -> None:
        """Raise `Unsupported`, which sends the search back to Python, if the two disagree."""
        layout, batch, weighted = self._layout, self._batch, self._problem.weighted
        buffer = state_buffer([packed], layout.words)
        batch.states, batch.count = Words(ctypes.addressof(buffer)), 1
        self._rule.run(batch)
        if batch.fallback_count:
            return
        children = read_states(batch.results.address, batch.produced, layout.words)
        native = Counter(
            (child, batch.costs[index] if weighted else 1) for index, child in enumerate(children)
        )
        state = layout.unpack(packed)
        steps, error = self._problem.expand(state, self._moves)
        if isinstance(error, RecursionError):
            return  # CPython's memo is cold, which says nothing of the compiled code
        if error or native != Counter((self._code(child), cost) for child, _, cost in steps):
            raise Unsupported(
                f"the compiled moves disagree with CPython at {brief(state)}",
                "unless the rules changed during the search, please report this",
            )

    def _code(self, state: State) -> int | None:
        code = self._layout.pack(state)
        return self._layout.find(state) if code is None else code
