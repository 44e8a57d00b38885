"""The lower bounds of one puzzle, in tiers of ever larger tables."""

import random
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import NamedTuple, Protocol

from fewest.heuristics import pattern_database, table_cache
from fewest.heuristics.abstraction import Abstraction, Charges, cost_unit
from fewest.heuristics.pattern_database import PatternDatabase, Workers
from fewest.heuristics.patterns import Lookup, PatternChooser, Sums
from fewest.heuristics.puzzle import IDENTITY, NOWHERE, Puzzle
from fewest.heuristics.ranking import MAX_SIZE, rank_of
from fewest.heuristics.symmetry import Symmetry, symmetries
from fewest.heuristics.table_kernel import UNSEEN

FIRST_LIMIT = 100_000
"""The most entries in a table of the first tier. Each tier allows `GROWTH` times as many."""
PYTHON_LIMIT = 4000
GROWTH = 10

_SAMPLES, _STEPS_APART = 48, 20
_ADDITIVE_MARGIN = 1.1
"""Sums must be so much greater to be chosen: they vary more, and take far longer to build."""


class Builder(NamedTuple):
    """What building needs from the search that asks for it. With no `workers` it is in Python."""

    workers: Workers | None
    check: Callable[[], object]


class Budget(Protocol):
    def can_reserve(self, size: int) -> bool: ...


class Tier(NamedTuple):
    """A bound that is yet to be built: its bytes, those that are new, and those on disk."""

    limit: int
    size: int
    new: int
    stored: int


class Reader(NamedTuple):
    """A lookup as plain data: `terms[slot][point]` is the term for `pieces[slot]` at a point."""

    table: PatternDatabase
    abstraction: Abstraction
    pieces: list[int]
    terms: list[list[int]]

    def counted_pieces(self) -> list[int]:
        """The pieces of the state whose moves the table counts."""
        slots = zip(self.pieces, self.abstraction.ranking.pieces, strict=True)
        return [piece for piece, image in slots if image in self.abstraction.pattern.counted]


class Bound:
    """The greatest of some sums of table entries. It never exceeds a state's true cost."""

    def __init__(
        self, puzzle: Puzzle, sums: Sums, tables: dict[str, PatternDatabase], limit: int
    ) -> None:
        self.limit, self.tables, self.unit = limit, tables, cost_unit(puzzle)
        self.sums = [[self._reader(puzzle, lookup) for lookup in lookups] for lookups in sums]
        self.size = sum(table.size for table in tables.values())
        self.charges = sums[0][0].abstraction.pattern.charged_cells if sums else None
        self.adds = self.charges is not None

    def _reader(self, puzzle: Puzzle, lookup: Lookup) -> Reader:
        abstraction, sources = lookup.abstraction, lookup.sources()
        terms = [
            [own.get(image, 0) for image in images[: len(puzzle.cells)]]
            for own, (_, images) in zip(abstraction.ranking.terms(), sources, strict=True)
        ]
        return Reader(
            self.tables[abstraction.key], abstraction, [piece for piece, _ in sources], terms
        )

    def estimate(self, state: bytes) -> float:
        """The bound for a state: infinite if it can reach no goal."""
        return self.unit * max((_total(readers, state) for readers in self.sums), default=0)

    def describe(self) -> str:
        """A few words for `stats.heuristic`."""
        if not self.sums:
            return "no pattern database"
        patterns = {
            reader.abstraction.key: reader.abstraction.pattern for s in self.sums for reader in s
        }
        sizes = "+".join(str(len(pattern.counted)) for pattern in patterns.values())
        kind = "additive pattern databases" if len(self.sums[0]) > 1 else "pattern databases"
        if len(self.sums[0]) == 1:
            sizes = sizes.replace("+", ", ")
        lookups = sum(map(len, self.sums))
        return (
            f"{kind} of {sizes} pieces ({self.size:,} bytes, {lookups} lookup{'s' * (lookups > 1)})"
        )


def _total(readers: list[Reader], state: bytes) -> float:
    total = 0
    for table, abstraction, pieces, terms in readers:
        found = [own[state[piece]] for own, piece in zip(terms, pieces, strict=True)]
        entry = table.entries()[min(rank_of(abstraction.shape, found), table.size - 1)]
        if entry == UNSEEN:
            return float("inf")
        total += entry
    return total


class Bounds:
    """Makes the bound for each limit on the size of a table, and keeps the best so far."""

    def __init__(self, puzzle: Puzzle, home: bytes) -> None:
        self.puzzle, self._home = puzzle, home
        self.best: Bound | None = None
        self.nodes = 0
        """How many nodes searches have generated since `best` was built."""
        self._chooser = PatternChooser(puzzle)
        self._small: dict[tuple[int, bool], Bound] = {}
        self._plans: dict[tuple[int, Charges], Sums] = {}

    def first(self, builder: Builder) -> Bound:
        """The smallest bound. Samples say whether to add tables or to take the greatest."""
        limit = PYTHON_LIMIT if builder.workers is None else FIRST_LIMIT
        if (limit, False) not in self._small:
            ways = self._chooser.ways()
            bounds = (self._build(limit, charges, builder, {}) for charges in ways)
            self._small[limit, False] = max(bounds, key=self._score)
        return self._small[limit, False]

    def at(self, limit: int, builder: Builder) -> Bound:
        """The bound whose tables have up to `limit` entries. It hangs on nothing else."""
        first = self.first(builder)
        known = [first, *self._small.values(), *filter(None, [self.best])]
        if found := next((bound for bound in known if bound.limit == limit), None):
            return found
        tables = {key: table for bound in known for key, table in bound.tables.items()}
        del known
        wanted = self._abstractions(self._plan(limit, first.charges))
        tables = {key: table for key, table in tables.items() if key in wanted}
        if self.best is not None and self.best.limit < limit:
            self.best = None  # to free its memory first
        bound = self._build(limit, first.charges, builder, tables)
        if limit <= GROWTH * FIRST_LIMIT:
            self._small[limit, True] = bound
        if self.best is None:
            self.best, self.nodes = bound, 0
        return bound

    def larger(self, bound: Bound, budget: Budget, builder: Builder) -> Tier | None:
        """The next tier that fits in the place of a bound."""
        charges = self.first(builder).charges
        for limit in _limits_above(bound.limit):
            tables = self._abstractions(self._plan(limit, charges)).values()
            size = sum(table.size for table in tables)
            if size > 2 * bound.size and budget.can_reserve(size + size // 16 - bound.size):
                new = [table for table in tables if table.key not in bound.tables]
                stored = sum(table.size for table in new if table_cache.holds(table.key))
                return Tier(limit, size, sum(table.size for table in new), stored)
        return None

    @cached_property
    def _symmetries(self) -> list[Symmetry]:
        return symmetries(self.puzzle)

    def _plan(self, limit: int, charges: Charges) -> Sums:
        if (limit, charges) not in self._plans:
            identity = [(piece, IDENTITY) for piece in range(len(self._home))]
            images = self._symmetries if limit > FIRST_LIMIT else [identity]
            self._plans[limit, charges] = self._chooser.choose(limit, images, charges)
        return self._plans[limit, charges]

    @staticmethod
    def _abstractions(sums: Sums) -> dict[str, Abstraction]:
        return {each.abstraction.key: each.abstraction for lookups in sums for each in lookups}

    def _build(
        self, limit: int, charges: Charges, builder: Builder, tables: dict[str, PatternDatabase]
    ) -> Bound:
        sums = self._plan(limit, charges)
        for key, abstraction in self._abstractions(sums).items():
            if key not in tables:
                tables[key] = _table(abstraction, builder)
        bound = Bound(self.puzzle, sums, tables, limit)
        bound.sums = self._ordered(bound.sums)
        return bound

    def _ordered(self, sums: list[list[Reader]]) -> list[list[Reader]]:
        """Each sum in turn is the one that adds most to those before it, since most nodes are
        pruned by the first few."""
        if len(sums) < 2:
            return sums
        values = [
            [min(_total(readers, state), UNSEEN) for state in self._samples] for readers in sums
        ]
        rest, order, best = list(range(len(sums))), [], [0.0] * len(self._samples)
        while rest:
            order.append(max(rest, key=lambda number: sum(map(max, best, values[number]))))
            rest.remove(order[-1])
            best = list(map(max, best, values[order[-1]]))
        return [sums[number] for number in order]

    def _score(self, bound: Bound) -> float:
        total = sum(min(bound.estimate(state), UNSEEN * bound.unit) for state in self._samples)
        return total / _ADDITIVE_MARGIN if bound.adds else total

    @cached_property
    def _samples(self) -> list[bytes]:
        """States along a random walk, always the same."""
        rng, state, samples = random.Random(0), self._home, []
        guard = next((kind.pieces[0] for kind in self.puzzle.guards), 0)
        moves_at = cache(lambda point: [m for m in self.puzzle.moves if m[point] != NOWHERE])
        for step in range(1, _SAMPLES * _STEPS_APART + 1):
            children = map(state.translate, moves_at(state[guard]))
            state = rng.choice([each for each in children if NOWHERE not in each] or [self._home])
            if step % _STEPS_APART == 0:
                samples.append(state)
        return samples


def _limits_above(limit: int) -> Iterator[int]:
    """The next tier, then smaller ones for when memory is short, then later ones."""
    factors = (GROWTH, GROWTH // 2, GROWTH**2, GROWTH**2 // 3)
    return (limit * factor for factor in factors if limit * factor <= MAX_SIZE)


def _table(abstraction: Abstraction, builder: Builder) -> PatternDatabase:
    if builder.workers is None:
        return pattern_database.build_in_python(abstraction, builder.check)
    table = table_cache.read(abstraction.key, abstraction.size, builder.check)
    if table is None:
        table = pattern_database.build(abstraction, builder.workers, builder.check)
        table_cache.write(abstraction.key, table, builder.check)
    return table
