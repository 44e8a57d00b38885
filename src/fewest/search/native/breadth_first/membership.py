"""The rule that tests whether a state is in a set: of the goals, or of states on a path to one."""

import ctypes

from fewest.runtime import kernel
from fewest.runtime.lowlevel import (
    Struct,
    Words,
    address_of,
    lightly_optimized,
    multiply_high,
    select,
)
from fewest.states.batch import MAX_STATES, Batch
from fewest.stores.memory import UNCOUNTED, Block, Budget
from fewest.stores.packed_states import same_state, state_buffer
from fewest.stores.queue import Pages, Queue

MAX_SPARE_SLOTS = 2048
"""Empty slots make most tests end at the first look. So many still fit the nearest cache."""

_SLOTS_A_STATE = 3
_MULTIPLIER = 0x9E3779B97F4A7C15 - (1 << 64)


class AddressIndex(Struct):
    """An open-addressed hash set of the addresses of states that lie elsewhere."""

    slots: Words
    size: int
    capacity: int


def _home(state: Words, words: int, size: int) -> int:
    mixed = 0
    for word in range(words):
        mixed = (mixed ^ mixed >> 32 ^ state[word]) * _MULTIPLIER
    return multiply_high(mixed, size)


def _following(slot: int, size: int) -> int:
    return select(slot + 1 < size, slot + 1, 0)


def slots_for(count: int, tests: int) -> int:
    """The size of an index of `count` states, which is to be asked about so many `tests`."""
    return _SLOTS_A_STATE * count + min(tests, MAX_SPARE_SLOTS) + 1


@lightly_optimized
def fill_index(index: AddressIndex, pages: Pages, start: int, stop: int, *, words: int) -> int:
    """Replace the contents with the states between two positions of a queue."""
    slots = index.slots
    for slot in range(index.size):
        slots[slot] = 0
    for position in range(start, stop):
        state, _ = pages.locate(position, words)
        slot = _home(state, words, index.size)
        while slots[slot]:
            slot = _following(slot, index.size)
        slots[slot] = state.address
    return 0


@lightly_optimized
def _test(batch: Batch, *, words: int) -> int:
    """Each pass looks at one slot for every state still in doubt. Hits may be common, and a branch
    for each would often be mispredicted."""
    index, states, verdicts = AddressIndex.from_address(batch.context), batch.states, batch.results
    slots, size, count = index.slots, index.size, batch.count
    doubts, left = verdicts + MAX_STATES, 0
    for item in range(count):
        state = states + item * words
        slot = _home(state, words, size)
        verdicts[item], is_other = _look(slots[slot], state, words)
        doubts[left] = slot * MAX_STATES + item
        left += is_other
    while left:
        count, left = left, 0
        for doubt in range(count):
            item, slot = doubts[doubt] % MAX_STATES, _following(doubts[doubt] // MAX_STATES, size)
            verdicts[item], is_other = _look(slots[slot], states + item * words, words)
            doubts[left] = slot * MAX_STATES + item
            left += is_other
    return batch.count


def _look(address: int, state: Words, words: int) -> tuple[bool, bool]:
    """Whether a slot holds this state, and whether it holds another."""
    is_same = same_state(Words(select(address != 0, address, state.address)), state, words)
    return is_same & (address != 0), not is_same


def _test_one(batch: Batch, *, words: int) -> int:
    states, verdicts, wanted, count = batch.states, batch.results, Words(batch.context), batch.count
    for item in range(count):
        verdicts[item] = same_state(states + item * words, wanted, words)
    return count


def _test_batch(code: int, context: int, owner: object) -> Batch:
    verdicts = (ctypes.c_uint64 * (2 * MAX_STATES))()
    batch = Batch(results=Words(ctypes.addressof(verdicts)), code=code, context=context)
    batch.keeps_alive = verdicts, owner
    return batch


class MembershipTest:
    """The rule that tests for the states that it was last filled with."""

    def __init__(self, words: int, budget: Budget = UNCOUNTED) -> None:
        self.index = AddressIndex()
        self.fill_kernel = kernel(fill_index, words=words)
        self._test, self._budget = kernel(_test, words=words), budget
        self._states: object = None

    def fill(self, pages: Pages, start: int, stop: int) -> None:
        """Test for the states between two positions of a queue, which must stay as they are."""
        index = self.index
        index.size = slots_for(stop - start, MAX_SPARE_SLOTS)
        if index.size > index.capacity:
            index.capacity = index.size + MAX_SPARE_SLOTS + index.size // 4
            self._block = Block(8 * index.capacity, self._budget)
            index.slots = Words(self._block.address)
        self.fill_kernel(index, pages, start, stop)

    def batch(self) -> Batch:
        return _test_batch(self._test.address, address_of(self.index), self)

    @classmethod
    def of(cls, states: list[int], words: int) -> "MembershipTest":
        """The test for some distinct packed states."""
        test, buffer = cls(words), state_buffer(states, words)
        only_page = ctypes.c_uint64(ctypes.addressof(buffer))
        test._states = buffer
        test.fill(Pages(Words(ctypes.addressof(only_page)), shift=48), 0, len(states))
        return test

    @classmethod
    def of_queue(cls, states: Queue, budget: Budget) -> "MembershipTest":
        """The test for all the states of a queue, which are distinct."""
        test = cls(states.words, budget)
        test._states = states
        test.fill(states.shared, 0, states.tail)
        return test


class EqualityTest:
    """The rule that tests for one state."""

    def __init__(self, state: int, words: int) -> None:
        self._test, self._state = kernel(_test_one, words=words), state_buffer([state], words)

    def batch(self) -> Batch:
        return _test_batch(self._test.address, ctypes.addressof(self._state), self)
