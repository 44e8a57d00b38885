"""Run compiled rules outside a search, as the checks on them do."""

import ctypes
from collections.abc import Sequence

from fewest.runtime.lowlevel import Words
from fewest.states.batch import MAX_STATES, Batch
from fewest.states.compiled_rule import CompiledRule
from fewest.stores.packed_states import state_buffer


class RuleRunner:
    """Keeps a batch for each rule that it has run."""

    def __init__(self) -> None:
        self._batches: dict[CompiledRule, Batch] = {}

    def run(self, rule: CompiledRule, packed: int, words: int) -> Batch | None:
        """The batch that holds the results for a state, unless the rule falls back there."""
        batch = self._run(rule, [packed], words)[0]
        return None if batch.fallback_count else batch

    def is_sure(self, rule: CompiledRule, packed: Sequence[int], words: int) -> bool:
        """Whether a plain rule runs to its end at all these states. Its results need not fit."""
        first = 0
        while part := packed[first : first + MAX_STATES]:
            batch, done = self._run(rule, part, words)
            if batch.fallback_count > batch.misfit_count:
                # The states of a batch share its fuel, so each gets another try alone.
                indices = [batch.fallbacks[at] for at in range(batch.fallback_count)]
                if done == 1 or not all(self.is_sure(rule, [part[at]], words) for at in indices):
                    return False
            first += done
        return True

    def clear(self) -> None:
        """Drop the batches, once their rules have been replaced."""
        self._batches.clear()

    def _run(self, rule: CompiledRule, packed: Sequence[int], words: int) -> tuple[Batch, int]:
        if (batch := self._batches.get(rule)) is None:
            batch = self._batches[rule] = rule.batch()
        buffer = state_buffer(packed, words)
        batch.states, batch.count = Words(ctypes.addressof(buffer)), len(packed)
        return batch, rule.run(batch)
