"""The hash table and the queue, held to Python's set and list."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewest import LimitReached
from fewest.search.monitor import SearchMonitor
from fewest.search.native.breadth_first.store_transfer import Copier, insert_states, states_of
from fewest.search.native.workers import WorkerPool
from fewest.stores.column import Column
from fewest.stores.hash_set import HashSet, hash_set_size
from fewest.stores.memory import HUGE_PAGE, Block
from fewest.stores.queue import Queue


def copier(words, threads=1):
    return Copier(WorkerPool(threads), lambda: None, words)


@st.composite
def batches(draw):
    words = draw(st.sampled_from([1, 3]))
    top = (1 << 64 * words) - 1
    state = st.integers(0, top) | st.sampled_from([0, 1, top, top - 1, (top + 1) // 2])
    return words, draw(st.lists(st.lists(state, max_size=40), max_size=6))


@given(batches())
def test_a_full_table_is_a_set(case):
    words, inserted = case
    table = HashSet(
        hash_set_size(len(set().union(*inserted)), words), words, SearchMonitor({}), threads=1
    )
    expected = set()
    for batch in inserted:
        assert insert_states(table, batch) == [s for s in dict.fromkeys(batch) if s not in expected]
        expected.update(batch)
    assert sorted(states_of(table.everything())) == sorted(expected)


@pytest.mark.parametrize("words", [1, 3])
def test_growing_keeps_every_state_and_never_holds_two_tables(words):
    generator, monitor = random.Random(words), SearchMonitor({})
    states = [generator.getrandbits(64 * words) for _ in range(30_000)]
    table = HashSet(hash_set_size(len(states), words), words, monitor, threads=4)
    table.count = len(insert_states(table, states))
    for size in (3 * HUGE_PAGE, 7 * HUGE_PAGE + 1, 10 * HUGE_PAGE):
        allowed = monitor.reserved + table.peak_to_grow(size)
        for span in table.grow(size):
            assert monitor.reserved <= allowed
            copier(words, threads=4).copy(span, None)
    assert allowed < 17 * HUGE_PAGE
    assert insert_states(table, states) == []
    assert sorted(states_of(table.everything())) == sorted(states)


def test_a_queue_keeps_its_order_across_pages_and_past_32_bit_positions():
    monitor, start = SearchMonitor({"max_memory": 200_000}), (1 << 33) - 5
    queue = Queue(3, monitor, start)
    for turn in range(20):
        states = [(turn << 150) + number for number in range(1500)]
        queue.reserve(len(states))
        insert_states(queue, states)
        assert list(states_of(queue.span(start + 1500 * turn, 1500))) == states
        queue.forget(queue.tail)


def test_a_block_is_counted_until_it_is_collected():
    monitor = SearchMonitor({"max_memory": 3 * HUGE_PAGE})
    block = Block(2 * HUGE_PAGE, monitor)
    with pytest.raises(LimitReached, match="max_memory"):
        Block(2 * HUGE_PAGE, monitor)
    del block
    assert monitor.reserved == 0


@pytest.mark.parametrize("is_refused", [False, True])
def test_clearing_a_column_needs_no_more_memory(is_refused, monkeypatch):
    def refuse(size):
        raise OSError

    monitor = SearchMonitor({"max_memory": 4000})
    column = Column("I", monitor, rows=1000)
    column.view[999] = 7
    if is_refused:
        monkeypatch.setattr("fewest.stores.memory.map_pages", refuse)
    column.clear()
    assert (column.view.tolist(), monitor.reserved) == ([0] * 1000, 4000)
    column.free()
    assert monitor.reserved == 0
