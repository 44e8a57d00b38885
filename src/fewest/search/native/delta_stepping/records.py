"""What the kernels of delta-stepping share with Python, and its shards with each other."""

from fewest.runtime.lowlevel import HalfWords, Struct, Words
from fewest.states.batch import MAX_RESULTS
from fewest.stores.cell_table import RANK

RUNNING, FINISHED, NEEDS_ROOM, UNRANKED, GAVE_UP = range(5)
"""Why a shard has stopped."""

MAX_SOURCES = 256
"""How many states a shard expands at a time. Their successors' cells fit the nearest cache."""

BUSY, NO_BUCKET = -1, 1 << 62
"""In place of a least bucket: the shard has not finished the present one; it has no open state."""

MAX_SENT = 1 << 14
"""A shard ends its step once it has sent so many offers, so that mailboxes have a fixed size."""

STEP, COUNT, LEAST, GOAL_COST, WAITS, OFFERS = 0, 1, 2, 3, 4, 16
"""Places in a mailbox. The offers keep off the cache lines that the receiver is watching."""

MAILBOX_WORDS = OFFERS + MAX_SENT + MAX_RESULTS + 40

SPARE_PARENTS = 8
MAX_GOALS = 1 << 16
DIFFERENCE_BITS = 12
MAX_DIFFERENCES = 256


class Shard(Struct):
    """The part of a search that one thread at a time works on. Addresses of structs are ints."""

    number: int
    moves: int
    test: int
    """Its batches. There is no `test` unless the goal is a predicate."""
    heap: int
    """Open entries by bucket. An entry is the offer that opened the state."""
    stack: Words
    size: int
    done: int
    """The entries of the bucket being expanded, how many there are, and how many are expanded."""
    bucket: int
    goal_cost: int
    """That of the cheapest goal so far, or else `MAX_COST`."""
    goals: Words
    goal_count: int
    """The entries of the goals that were the cheapest when it met them."""

    step: int
    is_waiting: int
    waits: int
    """In how many steps since the last rebalancing it was not the slowest."""
    bounds: Words
    """Where each shard's range of block hashes begins, and where the last ends."""
    sent: int
    sent_to: Words
    best_sent: int
    """How many offers this step has sent, in all and to each shard, and the cheapest of them."""

    outcome: int
    wanted: int
    """How many more entries `NEEDS_ROOM` asks for."""
    fuel: int
    reached: int
    expanded: int
    generated: int
    last_source: int

    differences: HalfWords
    difference_count: int
    """A hash set of what moves have added to a rank, modulo 2**32, in which 0 is an empty slot."""
    states: Words
    offers: Words
    parents: Words
    probes: Words
    """For each offer, the entry that made it, and what to compare with a cell in its place. That is
    itself, unless it leaves the shard or passes the horizon: then one for the parent's cell, which
    is sure to win or to lose. So no other shard's cell is read."""


class Search(Struct):
    """What all the shards read."""

    table: int
    shards: Words
    shard_count: int
    mailboxes: Words
    """One for each sender and receiver in even steps, and another in odd ones."""
    bucket_bits: int
    """A cost without so many low bits is its bucket."""
    block_bits: int
    """A rank without so many is its block."""
    expand: int
    """The address of that kernel."""
    max_cost: int
    """The search ends with the bucket of this cost."""
    least_offer: int
    """Lower ones lie past the horizon, and are dropped."""
    threads: int
    stop: Words
    yield_processor: int


def block_hash(rank: int, block_bits: int) -> int:
    """32 bits that decide which shard owns a rank."""
    return (rank >> block_bits) * 0x9E37_79B9 & RANK


def mailbox(search: Search, step: int, sender: int, receiver: int) -> Words:
    """The one that is sent as this step ends."""
    count = search.shard_count
    return search.mailboxes + MAILBOX_WORDS * (((step & 1) * count + sender) * count + receiver)
