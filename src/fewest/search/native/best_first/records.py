"""What the best-first kernel shares with Python, and its threads with each other."""

import math
from typing import NamedTuple

from fewest.model.moves import Cost
from fewest.runtime.lowlevel import Bytes, Floats, HalfWords, Struct, Words

BREADTH_FIRST, DIJKSTRA, A_STAR = range(3)

RUNNING, PAUSED, INJECTED, NEEDS_ROOM, NEEDS_PYTHON, UNRANKED, INEXACT = range(7)
"""Why the kernel returns. Only when it is paused is `f` up to date."""

INFINITY = float("inf")

NOWHERE = 0xFFFF_FFFF
"""In `Slice.meetings`: the successor is no goal, and the opposite side has not reached it."""

SPARE_OWNERS = 8
"""How far past its end `Slice.owners` may be written."""

RULES = 4
"""The moves, the key, the heuristic and the test: the first fields of a `Slice`."""

MAX_SOURCES = 256
"""The most states in a slice, so that a byte tells them apart."""


def rounded_down(cost: Cost) -> float:
    """The greatest double that does not exceed a number."""
    if cost == math.inf:
        return math.inf
    nearest = float(min(cost, 2**1000))
    return nearest if nearest <= cost else math.nextafter(nearest, -math.inf)


class Variant(NamedTuple):
    """What a kernel is compiled for."""

    algorithm: int
    words: int
    key_words: int
    """0 if there is no `key`."""
    records_edges: bool
    """With a cell table, the edges are its ties."""
    cells: int = 0
    """`NARROW` or `WIDE` if a cell table takes the place of the registry."""
    meets: bool = False
    """Whether that table has another opposite it."""
    keeps_costs: bool = False
    """Whether narrow cells are never closed, so that they end with costs and no parents."""
    has_bitmap: bool = False
    """Whether the registry of a breadth-first search has only states, and a bit for each key."""
    has_parents: bool = True

    @property
    def identity_words(self) -> int:
        return self.key_words or self.words

    @property
    def payload(self) -> int:
        """The words of an open entry: the state's number and, for A*, its cost at the time; or
        with a cell table its rank and, if that is a key's, the state."""
        if self.cells:
            return 1 + (self.words if self.key_words else 0)
        return 1 + (self.algorithm == A_STAR)


class Progress(Struct):
    """The part of a search that starts as zeros, and that only the leader changes."""

    outcome: int
    f: float
    """Infinite once no state is open."""
    is_new_f: int
    stack_size: int
    round_size: int
    committed: int
    taken: int
    end: int
    """Places in the stack, or with unit costs numbers: the round is committed up to the first of
    these three, handed out up to the second, and ends at the third."""
    epoch: int
    """It rises whenever the slices that are out must be discarded."""
    width: int
    """How many entries the next slice may take."""
    fuel: int
    has_worked: int
    has_incumbent: int
    incumbent_cost: float
    here: int
    there: int
    edges: int
    goals: int
    has_infinite: int
    """Whether a state was reached at an infinite cost, as a wall may be. It is never opened."""
    wanted: int
    wanted_stack: int
    """How many more states, and how large a stack, `NEEDS_ROOM` asks for."""
    last_source: int
    """A state that was just expanded or, with `NEEDS_PYTHON`, the one that CPython must expand."""
    expanded: int
    generated: int
    rounds: int
    layers: int
    """How many `layer_ends` there are."""


class Search(Struct):
    """One side of a search. Addresses of structs are ints."""

    registry: int
    heap: int
    opposite: int
    """The registry of the other end, or 0."""
    goal_states: Words
    goal_count: int
    """The identities of the goal states, in rising order."""
    parents: HalfWords
    stack: Words
    """Open entries at the current f. A* uses the upper half for sorting."""
    goals: HalfWords
    edge_sources: HalfWords
    edge_targets: HalfWords
    edge_costs: Floats
    layer_ends: Words
    """With a bitmap, these take the place of costs."""
    state_room: int
    stack_room: int
    goal_room: int
    edge_room: int

    is_weighted: int
    horizon: float
    finds_all: int
    """Whether all cheapest paths are wanted. If not, and edges are recorded, then all are."""

    # When to pause: see `BestFirstSearch.advance`.
    opposite_f: float
    cost_bound: float
    size: int
    max_states: int

    threads: int
    slices: Words
    last_slice: int
    """The addresses of a ring of slices, and its last index: one less than a power of two."""
    contexts: Words
    """For each thread, those of its `RULES`. A context holds memos, so it goes with the thread.
    With a cell table the leader reads no batch, so these are whole batches."""
    signals: Words
    yield_processor: int
    progress: Progress


class Slice(Struct):
    """A share of a round, and the buffers in which it is expanded.

    The states to expand are its sources. The successors that survive the filter are its candidates.
    """

    # The addresses of batches, or 0.
    moves: int
    key: int
    heuristic: int
    test: int

    is_injected: int
    """Whether CPython made the successors, with their keys and their `verdicts`."""
    are_starts: int
    epoch: int
    f: float
    first: int
    last: int

    sources: int
    clean: int
    """How many sources are to be committed."""
    outcome: int
    """What the source after those needs, if anything."""
    starts_with_goal: int
    numbers: HalfWords
    entries: Words
    """The sources: by number or, with a cell table, as open entries."""
    offsets: HalfWords
    """How far each source's entry lies past `first`."""
    source_costs: Floats
    source_states: Words

    count: int
    successors: Words
    identities: Words
    edge_costs: Floats
    keys: Words
    codes: Words
    verdicts: Floats

    candidates: int
    children: HalfWords
    owners: Bytes
    """For each candidate, which successor it is and which source it came from. With a cell table,
    `owners` goes by successor."""
    costs: Floats
    results: Words
    """What the heuristic or the goal's predicate said."""
    meetings: HalfWords
    gathered: Words
