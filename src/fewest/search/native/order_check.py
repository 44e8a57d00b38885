"""Keep CPython from deciding a state by the order of a frozenset that was rebuilt from its code.

Equal frozensets can have different orders, so that need not be the one the Python engine meets.
Where compiled code is sure of a state, no order matters. Where it is unsure only because the layout
is too narrow, it is asked again after the widening.
"""

import ctypes
from collections.abc import Sequence

from fewest.compiler.errors import AmbiguousStates, depends_on_set_order
from fewest.compiler.values import objects
from fewest.model.moves import State
from fewest.runtime.lowlevel import Words
from fewest.states.batch import Batch
from fewest.states.rules import PackedRules
from fewest.stores.packed_states import state_buffer


class OrderCheck:
    """Raises `Unsupported` where an answer could depend on such an order."""

    def __init__(self, rules: PackedRules) -> None:
        self._rules = rules
        self._batches: dict[str, Batch] = {}
        self._waiting: list[tuple[str, State, Sequence[State]]] = []

    def check(
        self, name: str, state: State, successors: Sequence[State] = (), has_raised: bool = False
    ) -> None:
        """CPython has applied a rule to a state, or is about to."""
        layout = self._rules.layout
        if not self._rules.compiled(name).guards_set_order or not _has_order(state):
            return
        if (packed := layout.pack(state)) is not None and self._is_sure(name, packed):
            return
        if has_raised:  # the Python engine will raise the user's error, if it meets it too
            raise AmbiguousStates(*depends_on_set_order().args)
        if packed is not None and layout.holds(successors):
            raise depends_on_set_order()
        self._waiting.append((name, state, successors))

    def note_widening(self) -> None:
        waiting, self._waiting, self._batches = self._waiting, [], {}
        for each in waiting:
            self.check(*each)

    def _is_sure(self, name: str, packed: int) -> bool:
        rule = self._rules.compiled(name)
        if name not in self._batches:
            self._batches[name] = rule.batch()
        batch, buffer = self._batches[name], state_buffer([packed], self._rules.layout.words)
        batch.states, batch.count = Words(ctypes.addressof(buffer)), 1
        rule.run(batch)
        return not batch.fallback_count


def _has_order(state: State) -> bool:
    """Whether it holds a frozenset of several items."""
    level = [state]
    while level and not any(type(each) is frozenset and len(each) > 1 for each in level):
        level = list(objects.contents_of(level))
    return bool(level)
