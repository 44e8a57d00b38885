"""The edges of a graph, grouped by the state at one of their ends.

An edge takes 4 bytes in each direction. Its cost takes 8 more or, if all are small integers, 2.
"""

from array import array
from typing import Any

from fewest.runtime.lowlevel import Bytes, Floats, HalfWords, Shorts, Struct, prefetch
from fewest.search.best_first import Edges
from fewest.search.explicit.runner import Record, Runner

_MAX_SHORT = 0xFFFF
_AHEAD = 24


class CSR(Struct):
    """The neighbours of state n, and their costs, lie from `starts[n]` up to `ends[n]`."""

    starts: HalfWords
    ends: HalfWords
    neighbours: HalfWords
    has_shorts: int
    """Which of the next two holds the costs. The other is empty."""
    short_costs: Shorts
    edge_costs: Floats


def edge_cost(csr: CSR, edge: int) -> float:
    """The cost of an edge."""
    return float(csr.short_costs[edge]) if csr.has_shorts else csr.edge_costs[edge]


def by_source(runner: Runner, states: int, edges: Edges) -> Any:
    """The edges that a search recorded. It expanded each state once, so they stay in place."""
    sources, targets, costs = map(runner.adopt, edges, "IId")
    csr = Record(
        starts=runner.column(states),
        ends=runner.column(states),
        neighbours=targets,
        has_shorts=0,
        short_costs=runner.column(0, "H"),
        edge_costs=costs,
    )
    runner.note_work(len(sources))
    runner.run_over(_find_rows, len(sources), csr, sources)
    if runner.is_native and len(costs):
        shorts, has_others = runner.column(len(costs), "H"), array("B", [0])
        runner.run_over(_shorten, len(costs), costs, shorts, has_others)
        if not has_others[0]:
            csr.has_shorts, csr.short_costs, csr.edge_costs = 1, shorts, runner.costs(0)
    return csr


def transposed(runner: Runner, forward: Any) -> Any:
    """The same edges by target. Those of one target are in the order of their sources."""
    states, edges = len(forward.ends), len(forward.neighbours)
    # A counting sort. The counts start two places up, so that filling leaves them in place.
    offsets = memoryview(runner.column(states + 2))
    csr = Record(
        starts=offsets,
        ends=offsets[1 : states + 1],
        neighbours=runner.column(edges),
        has_shorts=forward.has_shorts,
        short_costs=runner.column(len(forward.short_costs), "H"),
        edge_costs=runner.costs(len(forward.edge_costs)),
    )
    runner.note_work(2 * edges)
    runner.run_over(_count, edges, offsets, forward.neighbours)
    runner.run_over(_accumulate, states, offsets)
    filling = csr, forward, edges, len(forward.edge_costs)
    runner.run_over(_fill, states, *filling, prefetches=runner.is_native)
    return csr


def _find_rows(first: int, last: int, edges: int, csr: CSR, sources: HalfWords) -> int:
    starts, ends = csr.starts, csr.ends
    for edge in range(first, min(last, edges)):
        source = sources[edge]
        if edge == 0 or sources[edge - 1] != source:
            starts[source] = edge
        ends[source] = edge + 1
    return edges


def _shorten(
    first: int, last: int, edges: int, costs: Floats, shorts: Shorts, has_others: Bytes
) -> int:
    for edge in range(first, min(last, edges)):
        short = int(min(costs[edge], float(_MAX_SHORT)))
        if float(short) != costs[edge]:
            has_others[0] = 1
            return 0
        shorts[edge] = short
    return edges


def _count(first: int, last: int, edges: int, offsets: HalfWords, targets: HalfWords) -> int:
    for edge in range(first, min(last, edges)):
        offsets[targets[edge] + 2] += 1
    return edges


def _accumulate(first: int, last: int, states: int, offsets: HalfWords) -> int:
    for state in range(first, min(last, states)):
        offsets[state + 2] += offsets[state + 1]
    return states


def _fill(
    first: int,
    last: int,
    states: int,
    csr: CSR,
    forward: CSR,
    edges: int,
    has_floats: int,
    *,
    prefetches: bool,
) -> int:
    ends, neighbours, targets = csr.ends, csr.neighbours, forward.neighbours
    for source in range(first, min(last, states)):
        for edge in range(forward.starts[source], forward.ends[source]):
            if prefetches and edge + 2 * _AHEAD < edges:
                prefetch(ends + targets[edge + 2 * _AHEAD])
                prefetch(neighbours + ends[targets[edge + _AHEAD]], for_writing=True)
            target = targets[edge]
            place = ends[target]
            ends[target] = place + 1
            neighbours[place] = source
            if has_floats:
                csr.edge_costs[place] = forward.edge_costs[edge]
            elif csr.has_shorts:
                csr.short_costs[place] = forward.short_costs[edge]
    return states
