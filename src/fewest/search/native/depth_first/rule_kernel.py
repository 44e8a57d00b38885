"""Expand nodes with the user's compiled rules.

If compiled code is unsure of a node's moves, or of anything about one of its children, CPython
answers for that node as a whole, in the same buffers, and sets `is_answered`.
"""

from fewest.runtime.lowlevel import Floats, Struct, Words, prefetch
from fewest.search.native.depth_first.stack import (
    HEADER,
    INFINITE,
    NEEDS_FALLBACK,
    NEEDS_ROOM,
    NEXT,
    PARENT,
    PAUSED,
    Stack,
)
from fewest.states.batch import MAX_STATES, Batch
from fewest.stores.packed_states import copy_state, precedes, same_state

MAX_COST = float(1 << 32)
_MAX_ESTIMATE = float(1 << 52)
_ROUNDING = 1 - 1e-9
_INFINITY = float("inf")


class RuleData(Struct):
    moves: int
    heuristic: int
    test: int
    key: int
    """The addresses of batches, or 0."""
    weighted: int
    goals: Words
    """The goal states or their keys, sorted."""
    goal_count: int

    parents: Words
    estimates: Floats
    verdicts: Words
    keys: Words
    is_answered: int


def whole_estimate(estimate: float) -> int:
    """Costs are whole, so an estimate may be rounded up, unless it is only just above a number."""
    if estimate == _INFINITY:
        return INFINITE
    lowered = min(estimate, _MAX_ESTIMATE) * _ROUNDING
    whole = int(lowered)
    return whole + (float(whole) < lowered)


def safe_estimate(estimate: float, weighted: int) -> int:
    """With weights it is rounded down: past the layout, a move may yet cost a fraction."""
    if weighted and estimate < _MAX_ESTIMATE:
        return int(estimate)
    return whole_estimate(estimate)


def expand_rules(stack: Stack, words: int, key_words: int) -> int:
    """Push the children of the next nodes, except those that are pruned."""
    data, level = RuleData.from_address(stack.expander), stack.level()
    moves, first = Batch.from_address(data.moves), level[NEXT]
    done = 1 if data.is_answered else _run_rules(stack, data, moves, words, key_words)
    if not done:
        return NEEDS_FALLBACK
    count = moves.ends[done - 1]
    if not stack.has_room(count):
        return NEEDS_ROOM
    data.is_answered, level[NEXT] = 0, first + done
    stack.expanded += done
    stack.generated += count
    table, size = stack.transpositions(), HEADER + words
    keys = data.keys if data.key else moves.results
    for index in range(count):
        prefetch(table.bucket(keys + index * key_words, key_words))
    parent, begin = 0, 0
    for index in range(count):
        while index >= moves.ends[parent]:
            begin, parent = moves.ends[parent], parent + 1
        child, cost = (
            stack.nodes + stack.top * size,
            int(moves.costs[index]) if data.weighted else 1,
        )
        child[0] = stack.nodes[(first + parent) * size] + cost
        child[1] = first + parent | index - begin << 32
        copy_state(child + HEADER, moves.results + index * words, words)
        key = keys + index * key_words
        if _closes_cycle(stack, child, words):
            continue
        if table.is_repeat(key, child[0], stack.stamp(), key_words):
            continue
        if stack.admits(child[0], safe_estimate(data.estimates[index], data.weighted)):
            if data.verdicts[index] or _is_listed(data, key, key_words):
                stack.record_goal(child, words)
                break
            stack.top += 1
    return PAUSED


def _run_rules(stack: Stack, data: RuleData, moves: Batch, words: int, key_words: int) -> int:
    """How many of the chunk's next nodes compiled code is sure of."""
    first = stack.level()[NEXT]
    moves.states, moves.count = data.parents, stack.chunk_end - first
    for index in range(moves.count):
        node = stack.nodes + (first + index) * (HEADER + words)
        copy_state(data.parents + index * words, node + HEADER, words)
    done = moves.run()
    if moves.fallback_count:
        done = moves.fallbacks[0]
    sure = moves.ends[done - 1] if done else 0
    for index in range(sure if data.weighted else 0):
        if moves.costs[index] > MAX_COST:
            sure = index
            break
    for index in range(0 if data.heuristic else sure):
        data.estimates[index] = 0.0  # where CPython may have left a dead end
    for address, width, results in (
        (data.heuristic, 0, data.verdicts),
        (data.test, 1, data.verdicts),
        (data.key, key_words, data.keys),
    ):
        batch, begin = Batch.from_address(address), 0
        while address and begin < sure:
            batch.states, batch.count = moves.results + begin * words, min(sure - begin, MAX_STATES)
            if width:
                batch.results = results + begin * width
            else:
                batch.costs = data.estimates + begin
            batch.run()
            if batch.fallback_count:
                sure = begin + batch.fallbacks[0]
            begin += MAX_STATES
    while done and moves.ends[done - 1] > sure:
        done -= 1
    return done


def _closes_cycle(stack: Stack, child: Words, words: int) -> bool:
    """Whether a child is one of its two last ancestors, or any that it has paid nothing since."""
    node = child
    for back in range(stack.depth + 1):
        node = stack.nodes + (node[1] & PARENT) * (HEADER + words)
        if back >= 2 and node[0] < child[0]:
            break
        if same_state(node + HEADER, child + HEADER, words):
            return True
    return False


def _is_listed(data: RuleData, state: Words, words: int) -> bool:
    low, high = 0, data.goal_count
    while high - low > 1:
        middle = low + high >> 1
        if precedes(state, data.goals + middle * words, words):
            high = middle
        else:
            low = middle
    return low < high and same_state(state, data.goals + low * words, words)
