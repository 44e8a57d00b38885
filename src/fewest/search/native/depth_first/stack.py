"""The depth-first traversal of one thread, as a kernel.

It takes nodes a chunk at a time and not one by one, so that the rules run in batches and table
lookups can be prefetched. The children of a chunk form the next level of the stack, in order, so
paths are still met in the order of their moves. A node is these words:

    its cost;  its parent's index, and in the high half its move;  its state

All threads walk the levels down to `split_depth` alike. There each takes the next few nodes that
no other has, with a ticket from a shared counter. The lowest ticket with a goal has the first path.
"""

from collections.abc import Callable

from fewest.runtime.lowlevel import (
    Struct,
    Words,
    atomic_add,
    atomic_load,
    compare_and_swap,
    lightly_optimized,
    multiply_high,
)
from fewest.stores.packed_states import copy_state, hash_state, same_state

HEADER = 2
PARENT = 0xFFFFFFFF
CHUNK = 128
TICKET_NODES = 16
INFINITE = 1 << 60
NEXT_TICKET, BEST_TICKET = 0, 16
"""The words that threads share, a cache line apart."""

PAUSED, FINISHED, NEEDS_ROOM, NEEDS_FALLBACK = range(4)
NEXT, END, NODES = range(3)
"""The words of a level: its next node, its end, and how many nodes this depth has had."""

_FILL = 64


class Transpositions(Struct):
    """States met before, in buckets of two entries: the cost plus 1, a stamp, and the state."""

    entries: Words
    buckets: int
    probes: int
    hits: int

    def bucket(self, state: Words, words: int) -> Words:
        return self.entries + multiply_high(hash_state(state, words), self.buckets) * 2 * (
            2 + words
        )

    def is_repeat(self, state: Words, cost: int, stamp: int, words: int) -> bool:
        """Whether a cheaper path leads to a state, or one as cheap with the same stamp.

        A stamp names an iteration and a depth, within which nodes come in the order of their moves.
        """
        entry, cost = self.bucket(state, words), cost + 1
        other = entry + (2 + words)
        self.probes += 1
        if not (entry[0] and same_state(entry + 2, state, words)):
            is_other = other[0] and same_state(other + 2, state, words)
            if is_other or not other[0] or (entry[0] and other[0] >= entry[0]):
                entry = other
        if entry[0] and same_state(entry + 2, state, words):  # noqa: SIM102
            if entry[0] < cost or (entry[0] == cost and entry[1] == stamp):
                self.hits += 1
                return True
        entry[0], entry[1] = cost, stamp
        copy_state(entry + 2, state, words)
        return False


class Stack(Struct):
    nodes: Words
    capacity: int
    top: int
    wanted: int
    """The capacity that is needed, when it returns `NEEDS_ROOM`."""
    levels: Words
    max_depth: int
    depth: int
    chunk_end: int

    threshold: int
    cost_weight: int
    estimate_weight: int
    next_f: int
    iteration: int
    expanded: int
    generated: int

    split_depth: int
    tickets: Words
    passed: int
    """How many tickets' nodes this thread has come to."""
    ticket: int

    upper: Transpositions
    """For the levels that all threads must walk alike, and so apart from `lower`."""
    lower: Transpositions
    solution: Words
    solution_nodes: int
    expander: int
    """The address of what `expand` needs."""

    def level(self) -> Words:
        return self.levels + 3 * self.depth

    def transpositions(self) -> Transpositions:
        """The table for the children of the top level."""
        return self.upper if self.depth < self.split_depth else self.lower

    def stamp(self) -> int:
        return self.iteration << 32 | self.depth

    def admits(self, cost: int, estimate: int) -> bool:
        """Whether a node is within the threshold. If not, it may set the next one."""
        if estimate == INFINITE:
            return False
        f = cost * self.cost_weight + estimate * self.estimate_weight
        if f > self.threshold:
            self.next_f = min(self.next_f, f)
        return f <= self.threshold

    def has_room(self, nodes: int) -> bool:
        self.wanted = self.top + nodes + 1
        return self.wanted <= self.capacity

    def record_goal(self, goal: Words, words: int) -> None:
        """Keep the path to a new child, and drop all that comes after it."""
        size, node = HEADER + words, goal
        self.solution_nodes = self.depth + 2
        for done in range(self.solution_nodes):
            copy_state(self.solution + (self.depth + 1 - done) * size, node, size)
            node = self.nodes + (node[1] & PARENT) * size
        for depth in range(self.depth + 1):
            self.levels[3 * depth + NEXT] = self.levels[3 * depth + END]
        best = atomic_load(self.tickets + BEST_TICKET)
        while self.depth >= self.split_depth and self.ticket < best:
            compare_and_swap(self.tickets + BEST_TICKET, best, self.ticket)
            best = atomic_load(self.tickets + BEST_TICKET)


@lightly_optimized
def advance(
    stack: Stack, fuel: int, *, expand: Callable[[Stack, int, int], int], words: int, width: int
) -> int:
    """Go on until about `fuel` more nodes are generated, or there is another reason to return.

    `expand` pushes the children of some of the chunk's nodes, and moves the level's `NEXT` on.
    `width` is for it alone: how many words a key has.
    """
    last = stack.generated + fuel
    while stack.generated < last:
        if atomic_load(stack.tickets + BEST_TICKET) < stack.ticket:
            return FINISHED
        level = stack.level()
        is_split, is_spent = stack.depth == stack.split_depth, level[NEXT] == level[END]
        children = stack.top - level[END]
        if level[NEXT] < stack.chunk_end:
            last -= 8
            if status := expand(stack, words, width):
                return status
        elif children >= _FILL or (children and (is_spent or is_split)):
            if stack.depth + 3 >= stack.max_depth:
                return NEEDS_ROOM
            below = level + 3
            below[NEXT], below[END] = level[END], stack.top
            below[NODES] += children
            stack.depth, stack.chunk_end = stack.depth + 1, 0
        elif is_spent:
            if not stack.depth:
                return FINISHED
            stack.depth, stack.chunk_end = stack.depth - 1, 0
            stack.top = stack.level()[END]
        elif is_split:
            _take_ticket(stack, level)
        else:
            stack.chunk_end = min(level[NEXT] + CHUNK, level[END])
    return PAUSED


def _take_ticket(stack: Stack, level: Words) -> None:
    """Take the next nodes of the split level, or pass them by if another thread has them."""
    stack.chunk_end = min(level[NEXT] + TICKET_NODES, level[END])
    if stack.ticket < stack.passed:
        stack.ticket = atomic_add(stack.tickets + NEXT_TICKET, 1)
    if stack.ticket != stack.passed:
        level[NEXT] = stack.chunk_end
    stack.passed += 1
