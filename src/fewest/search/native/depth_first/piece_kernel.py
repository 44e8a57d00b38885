"""Expand nodes whose states are the points of pieces, and prune them with pattern databases.

The children of a chunk go through the sums of lookups one sum at a time. Each first computes and
prefetches all its entries, then reads them, so that many loads from memory are under way at once.

A node's words are its points, then a word of entries for each of the first `KEPT_SUMS` sums, and
then a bit for each piece that its move displaced. Where tables are added, a move is free in all but
those whose pieces it displaces, so in the others the parent's entry is a bound for the child too.
"""

import ctypes

from fewest.heuristics.puzzle import NOWHERE
from fewest.heuristics.ranking import SHARE_SHIFT, RankingData, add_terms
from fewest.runtime.lowlevel import (
    Bytes,
    HalfWords,
    Struct,
    Words,
    below,
    call,
    lightly_optimized,
    local_words,
    prefetch,
    select,
    trailing_zeros,
)
from fewest.search.native.depth_first.rule_kernel import whole_estimate
from fewest.search.native.depth_first.stack import (
    HEADER,
    NEEDS_ROOM,
    NEXT,
    PARENT,
    PAUSED,
    Stack,
)
from fewest.states.batch import MAX_STATES, Batch
from fewest.stores.packed_states import copy_state

MAX_CHILDREN = MAX_STATES
MOVE_SHIFT, AUTOMATON_SHIFT = 48, 32
EDGES_AT_ONCE = 4
TERMS_STRIDE = 256 + 40  # not a power of two, which would crowd a few lines of the cache
_ONES, _HIGH_BITS = 0x0101010101010101, 0x8080808080808080 - (1 << 64)
_LOW_BITS, _EVEN_BYTES, _SHORT_ONES = 0x7F7F7F7F7F7F7F7F, 0x00FF00FF00FF00FF, 0x0001000100010001
_DEAD_END = 1 << 24
KEPT_SUMS, MAX_KEPT_TERMS = 2, 8
EXTRA_WORDS = KEPT_SUMS + 1


class LookupData(Struct):
    ranking: RankingData
    table: Bytes
    pieces: Words
    terms: Words
    """For each slot, `TERMS_STRIDE` terms."""
    find_entries: int
    sum_terms: int
    """How many lookups its sum has."""
    counted: int
    """The `piece_bit` of each piece that pays in this table; or 0, if nodes keep no entry of it."""
    kept_word: int


_LOOKUP_BYTES = ctypes.sizeof(LookupData)


class PieceData(Struct):
    moves: Bytes
    costs: Words
    most_moves: int
    witnesses: Bytes
    """For each move, the piece that is likeliest to bar it."""
    keeps_entries: int
    first_edge: HalfWords
    edges: Words
    """The pruning automaton's edges, as the high half of a child's second word."""
    points: int
    pieces: int
    lookups: int
    lookup_count: int
    unit: int
    goals: Bytes
    """For each goal, piece and point, whether it is allowed."""
    goal_count: int
    is_copy: Bytes
    """For each piece, whether it is like the one before."""
    heuristic: int
    """The address of a batch of the user's heuristic."""
    generate: int
    sort_copies: int
    ask_user: int
    """The addresses of those kernels. The last two are 0 unless they are needed."""
    asked: int
    pruned: int
    """How many nodes that heuristic was asked about, and how many of them it pruned."""

    alive: HalfWords
    stale: HalfWords
    sums: HalfWords
    addresses: Words
    gathered: Words

    def lookup(self, number: int) -> LookupData:
        return LookupData.from_address(self.lookups + number * _LOOKUP_BYTES)


def piece_bit(piece: int) -> int:
    """A piece's bit among those displaced. Beyond 64 pieces some share one, which does no harm."""
    return 1 << 8 * (piece % 8) + 7 - piece // 8 % 8


def expand_pieces(stack: Stack, words: int, _: int) -> int:
    """Push the children of the next nodes, except those that are pruned."""
    data, size = PieceData.from_address(stack.expander), HEADER + words
    if not stack.has_room(MAX_CHILDREN):
        return NEEDS_ROOM
    children = stack.nodes + stack.top * size
    count = call(data.generate, stack, data, children)
    stack.generated += count
    alive, number, may_have_goal = data.alive, 0, True
    for index in range(count):
        alive[index] = index * size
    while count and number < data.lookup_count:
        first = data.lookup(number)
        if first.counted:
            _update_entries(data, number, children, count, size)
        else:
            _add_entries(data, number, children, count)
        count, may_have_goal = _prune(stack, data, children, count)
        number += first.sum_terms
    if count and data.ask_user:
        count = call(data.ask_user, stack, data, children, count, words - EXTRA_WORDS)
    if data.sort_copies:
        call(data.sort_copies, data, children, count)
    goal = _first_goal(data, children, count) if may_have_goal else count
    _push(stack, data, children, goal, words)
    if goal < count:
        stack.record_goal(children + alive[goal], words)
    return PAUSED


def _list_moves(stack: Stack, data: PieceData, size: int) -> int:
    """List the second word of each child that the automaton allows the next nodes.

    Copying a few too many spares a loop whose length no processor could predict.
    """
    level, links, edges, first_edge = stack.level(), data.addresses, data.edges, data.first_edge
    index, end, most, count = level[NEXT], stack.chunk_end, MAX_CHILDREN - data.most_moves, 0
    while index < end and count <= most:
        state = stack.nodes[index * size + 1] >> AUTOMATON_SHIFT & 0xFFFF
        first, last = first_edge[state], first_edge[state + 1]
        for at in range(first, last, EDGES_AT_ONCE):
            for step in range(EDGES_AT_ONCE):
                links[count + at - first + step] = edges[at + step] | index
        count += last - first
        index += 1
    stack.expanded += index - level[NEXT]
    level[NEXT] = index
    return count


@lightly_optimized
def generate(stack: Stack, data: PieceData, children: Words, *, words: int, pieces: int) -> int:
    """Write the children of the next nodes, and say how many there are."""
    nodes, links, size, count = stack.nodes, data.addresses, HEADER + words, 0
    moves, costs, witnesses = data.moves, data.costs, data.witnesses
    keeps_entries = data.keeps_entries
    unknown = -(stack.depth == 0)  # a start has no entries to hand on
    for index in range(_list_moves(stack, data, size)):
        link, child = links[index], children + count * size
        parent, number = nodes + (link & PARENT) * size, link >> MOVE_SHIFT
        points, move, nowhere = Bytes((parent + HEADER).address), moves + (number << 8), 0
        if move[points[witnesses[number]]] == NOWHERE:
            continue
        child[0], child[1] = parent[0] + costs[number], link
        for word in range(words - EXTRA_WORDS):
            packed = 0
            for piece in range(8 * word, min(8 * word + 8, pieces)):
                packed |= move[points[piece]] << 8 * (piece - 8 * word)
            child[HEADER + word] = packed
            nowhere |= ~packed - _ONES & packed
        if nowhere & _HIGH_BITS:
            continue
        if keeps_entries:
            _hand_on(parent, child, words, unknown)
        count += 1
    return count


def _hand_on(parent: Words, child: Words, words: int, displaced: int) -> None:
    """Give a child its parent's entries, and note which pieces differ."""
    last = HEADER + words - 1
    for word in range(words - EXTRA_WORDS):
        change = parent[HEADER + word] ^ child[HEADER + word]
        displaced |= (((change & _LOW_BITS) + _LOW_BITS | change) & _HIGH_BITS) >> word % 8
    for word in range(last - KEPT_SUMS, last):
        child[word] = parent[word]
    child[last] = displaced


def _update_entries(data: PieceData, first: int, children: Words, count: int, size: int) -> None:
    """Add up a sum, with new entries from the tables in which a counted piece has moved."""
    alive, stale, addresses, sums = data.alive, data.stale, data.addresses, data.sums
    displaced, ends = children + (size - 1), local_words(MAX_KEPT_TERMS + 1)
    terms, wanted = data.lookup(first).sum_terms, 0
    ends[0] = 0
    for term in range(terms):
        lookup, done = data.lookup(first + term), wanted
        counted = lookup.counted
        for block in range(0, count, 64):
            chosen = 0
            for index in range(block, min(block + 64, count)):
                chosen |= (displaced[alive[index]] & counted != 0) << index
            wanted = _append(stale, wanted, alive + block, chosen)
        call(lookup.find_entries, lookup, children, stale + done, wanted - done, addresses + done)
        ends[term + 1] = wanted
    kept = children + (size - EXTRA_WORDS + data.lookup(first).kept_word)
    for term in range(terms):
        entries = Bytes(kept.address) + term
        for index in range(ends[term], ends[term + 1]):
            entries[8 * stale[index]] = Bytes(addresses[index])[0]
    for index in range(count):
        word = kept[alive[index]]
        total = ((word & _EVEN_BYTES) + (word >> 8 & _EVEN_BYTES)) * _SHORT_ONES >> 48
        sums[index] = select(word & _HIGH_BITS == 0, total, _DEAD_END)


def _add_entries(data: PieceData, first: int, children: Words, count: int) -> None:
    """Add up a sum afresh."""
    sums, addresses = data.sums, data.addresses
    for number in range(first, first + data.lookup(first).sum_terms):
        lookup, earlier = data.lookup(number), -(number > first)
        call(lookup.find_entries, lookup, children, data.alive, count, addresses)
        for index in range(count):
            value = Bytes(addresses[index])[0]
            sums[index] = (sums[index] & earlier) + value + (value + 1 >> 8) * _DEAD_END


@lightly_optimized
def find_entries(
    lookup: LookupData,
    children: Words,
    offsets: HalfWords,
    count: int,
    addresses: Words,
    *,
    unrolled: int,
) -> int:
    """Note and prefetch the address of some children's entries in one table."""
    terms, pieces, table, last = lookup.terms, lookup.pieces, lookup.table, lookup.ranking.size - 1
    states = children + HEADER
    for index in range(count):
        points = Bytes((states + offsets[index]).address)
        term_of = lambda slot: terms[slot * TERMS_STRIDE + points[pieces[slot]]]  # noqa: B023, E731
        # Only the image of a dead end can be past the table, and for that any entry will do.
        entry = table + min(add_terms(lookup.ranking, term_of, unrolled) >> SHARE_SHIFT, last)
        prefetch(entry)
        addresses[index] = entry.address
    return 0


def _prune(stack: Stack, data: PieceData, children: Words, count: int) -> tuple[int, bool]:
    """Keep the children whose sums are within the threshold. Also say whether some sum is 0."""
    alive, sums, above = data.alive, data.sums, stack.threshold + 1
    cost_weight, weight = stack.cost_weight, stack.estimate_weight * data.unit
    least_excess, kept, zeros = stack.next_f - above, 0, 0
    for block in range(0, count, 64):
        chosen = 0
        for index in range(block, min(block + 64, count)):
            if (total := sums[index]) < _DEAD_END:
                excess = children[alive[index]] * cost_weight + total * weight - above
                least_excess = select(below(excess, least_excess), excess, least_excess)
                chosen |= excess >> 63 << index
                zeros |= total - 1
        kept = _append(alive, kept, alive + block, chosen)
    stack.next_f = least_excess + above
    return kept, zeros < 0


def _append(target: HalfWords, count: int, source: HalfWords, chosen: int) -> int:
    """Put the items whose bits are set after the first `count`, and give the new count.

    Choosing 64 at a time needs no branch that cannot be predicted, and no store whose address
    waits for a load, behind which some processors hold up all later loads.
    """
    while chosen:
        target[count] = source[trailing_zeros(chosen)]
        count, chosen = count + 1, chosen & chosen - 1
    return count


@lightly_optimized
def ask_user(stack: Stack, data: PieceData, children: Words, count: int, words: int) -> int:
    """Prune by the user's heuristic too. Where compiled code is unsure of it, it counts as 0."""
    batch, alive, kept = Batch.from_address(data.heuristic), data.alive, 0
    for index in range(count):
        copy_state(data.gathered + index * words, children + (alive[index] + HEADER), words)
    batch.states, batch.count = data.gathered, count
    batch.run()
    for index in range(batch.fallback_count):
        batch.costs[batch.fallbacks[index]] = 0.0
    for index in range(count):
        if stack.admits(children[alive[index]], whole_estimate(batch.costs[index])):
            alive[kept] = alive[index]
            kept += 1
    data.asked += count
    data.pruned += count - kept
    return kept


def _push(stack: Stack, data: PieceData, children: Words, count: int, words: int) -> None:
    alive, table, size = data.alive, stack.transpositions(), HEADER + words
    key_words, stamp, kept = words - EXTRA_WORDS, stack.stamp(), count
    if table.buckets:
        kept = 0
        for index in range(count):
            prefetch(table.bucket(children + (alive[index] + HEADER), key_words))
        for index in range(count):
            alive[kept] = offset = alive[index]
            state = children + (offset + HEADER)
            kept += not table.is_repeat(state, children[offset], stamp, key_words)
    for index in range(kept):
        copy_state(children + index * size, children + alive[index], size)
    stack.top += kept


@lightly_optimized
def sort_copies(data: PieceData, children: Words, count: int) -> int:
    """Put pieces that are alike in order, so that equal states have equal bytes."""
    is_copy = data.is_copy
    for index in range(count):
        points = Bytes((children + (data.alive[index] + HEADER)).address)
        for done in range(1, data.pieces):
            at, point = done, points[done]
            while is_copy[at] and points[at - 1] > point:
                points[at] = points[at - 1]
                at -= 1
            points[at] = point
    return 0


def _first_goal(data: PieceData, children: Words, count: int) -> int:
    """The index of the first living child that is a goal, or else `count`."""
    stride, pieces = data.points, data.pieces
    for index in range(count):
        points = Bytes((children + (data.alive[index] + HEADER)).address)
        for goal in range(data.goal_count):
            allowed, piece = data.goals + goal * pieces * stride, 0
            while allowed[piece * stride + points[piece]]:
                piece += 1
                if piece == pieces:
                    return index
    return count
