"""When a search moves from hashing its states to ranking them.

A ranking is guessed from sample states, and guarded: a state that it does not cover becomes a
sample for the next, looser guess.
"""

import sys
from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from fewest.model.moves import State
from fewest.states.compiled_rule import CompiledRule
from fewest.states.layout import Layout

if TYPE_CHECKING:
    from fewest.states.ranking import Ranking

MIN_RANKED = 200_000
"""A smaller search would not repay compiling a ranking."""

SMALL_STORE = 32 << 20
"""A ranked store of so many bytes is welcome however few of its ranks are reached."""

HASHED_BYTES = 14
"""About what a hash set takes for each word of a state."""

MAX_SAMPLES = 256
"""How many samples are taken at a time."""

_MAX_FAILURES = 12
_MAX_PROBED_FAILURES = 3


class RankingPolicy:
    """The samples and the failed guesses of one search. `walk` gives more states from some."""

    def __init__(
        self, layout: Layout, walk: Callable[[list[int]], list[int]] | None = None
    ) -> None:
        self._layout, self._walk = layout, walk
        self.samples: list[int] = []
        self._outliers: list[int] = []
        self._failures = 0
        self._has_walked = False
        self.next_attempt = MIN_RANKED
        """At how many states to look for a ranking."""

    def is_due(self, states: int) -> bool:
        """Whether a search that expects so many states should look for a ranking now."""
        return states >= self.next_attempt

    def add_samples(self, states: Iterable[int]) -> None:
        """Take the first few of some packed states, which should be a fair sample."""
        self.samples += islice(states, MAX_SAMPLES)

    def note_failure(self, unranked: Iterable[int]) -> None:
        """The last ranking did not cover all of these packed states."""
        self._failures += 1
        self._outliers += set(unranked)

    def note_widening(self, layout: Layout, newcomers: Sequence[State]) -> None:
        """Move the samples to the layout that was widened for the newcomers."""
        if self.samples:
            outliers = [*map(self._layout.unpack, self._outliers), *newcomers[:MAX_SAMPLES]]
            self._outliers = _packed(outliers, layout)
            self.samples = _packed(map(self._layout.unpack, self.samples), layout)
        self._layout, self.next_attempt = layout, MIN_RANKED

    def choose(
        self,
        states: int,
        fits: Callable[[int], bool],
        *,
        bits_a_rank: int = 1,
        hashed_bytes: int = HASHED_BYTES,
        moves: CompiledRule | None = None,
    ) -> "tuple[Ranking, array[int]] | None":
        """A ranking and its tables, if its store beats hashing so many states and `fits` in memory.

        Otherwise it notes at what size to ask again. It suits the ranking to a map: it lays ranges
        out in tiles and, given `moves`, probes for their ends.
        """
        if not self.samples:
            return None
        layout, self.next_attempt = self._layout, sys.maxsize
        if self._failures > _MAX_FAILURES:
            return None
        if self._walk is not None and not self._has_walked:
            self.samples += self._walk(self.samples)
            self._has_walked = True
        from fewest.states.ranking.inference import infer_ranking

        plan = infer_ranking(
            layout.fields(), layout.words, self.samples, self._outliers, self._failures
        )
        if plan is None:
            return None
        if moves is not None and not moves.has_memos and self._failures < _MAX_PROBED_FAILURES:
            from fewest.search.native.coordinate_probing import fitted

            probed = fitted(plan, self.samples + self._outliers, layout, moves)
            plan = probed if fits(probed.size * bits_a_rank // 8) else plan
        size, bytes_a_state = plan.size * bits_a_rank // 8, hashed_bytes * layout.words
        if size > max(SMALL_STORE, bytes_a_state * states):
            self.next_attempt = size // bytes_a_state + 1
            return None
        if not fits(size * 9 // 8):
            self.next_attempt = 2 * states
            return None
        from fewest.states.ranking.tiling import tiled

        return tiled(plan)


def _packed(states: Iterable[State], layout: Layout) -> list[int]:
    return [packed for packed in map(layout.pack, states) if packed is not None]
