"""Run compiled rules on one state at a time, as the checks on them do."""

import ctypes

from fewest.runtime.lowlevel import Words
from fewest.states.batch import Batch
from fewest.states.compiled_rule import CompiledRule
from fewest.stores.packed_states import state_buffer


class SingleStateRunner:
    """Keeps a batch for each rule that it has run."""

    def __init__(self) -> None:
        self._batches: dict[CompiledRule, Batch] = {}

    def run(self, rule: CompiledRule, packed: int, words: int) -> Batch | None:
        """The batch that holds the results for a state, unless the rule is unsure of it."""
        if (batch := self._batches.get(rule)) is None:
            batch = self._batches[rule] = rule.batch()
        buffer = state_buffer([packed], words)
        batch.states, batch.count = Words(ctypes.addressof(buffer)), 1
        rule.run(batch)
        return None if batch.fallback_count else batch

    def clear(self) -> None:
        """Drop the batches, once their rules have been replaced."""
        self._batches.clear()
