"""The states that a breadth-first search has reached, in whichever store suits them by now.

They start in a hash set, and move to a bitmap once a ranking is found that makes it the smaller.
A state that the ranking does not cover moves them on: to a looser ranking, or back to a hash set.
"""

import sys
from collections.abc import Callable, Sequence
from itertools import islice
from typing import cast

from fewest.search.native import ranking_policy
from fewest.search.native.breadth_first import ranking_cache
from fewest.search.native.breadth_first.bitmap_layers import DifferenceLayer, MarkedLayer
from fewest.search.native.breadth_first.kernel import MIN_PARALLEL
from fewest.search.native.breadth_first.layers import Layers
from fewest.search.native.breadth_first.pipeline import MANY_LAYERS, BatchSource
from fewest.search.native.breadth_first.store_transfer import (
    Copier,
    Unranked,
    insert_states,
    states_of,
)
from fewest.search.native.expander import Expander
from fewest.search.native.ranking_policy import HASHED_BYTES, MAX_SAMPLES
from fewest.search.native.workers import WorkerPool
from fewest.stores.bitmap import Bitmap, Marker, bitmap_size
from fewest.stores.hash_set import HashSet, hash_set_size
from fewest.stores.packed_states import python_hash
from fewest.stores.queue import Queue

_MAX_HASHED_BYTES = 21
"""The bytes a word that the hash set and the queue together may grow to."""

_FIRST_CAPACITY = 4096
_SMALL_HASH_SET = 4 << 20
_RECALLED_SOONER = 16
"""A ranking that an earlier search left is tried at so many times fewer states than a new one."""

_MAX_RANKS_A_STATE = 512
"""Reading a bitmap beats reading a list down to one state in so many ranks."""

_MAX_RANKS_AMONG_MANY = 128
"""The same among many layers. A list then follows a front, which stays in the cache."""

MAX_MARKED = 128 << 20
"""The most bytes in all the threads' own bitmaps."""


class ClosedList:
    """`seen` and the `layers`. `total` counts all states, even those no longer held.

    A path or the distances need all the layers, and a census only the last. If the moves are
    reversible, `seen` needs only the last two.
    """

    def __init__(
        self, expander: Expander, pool: WorkerPool, poll: Callable[[], None], *, keeps_all: bool
    ) -> None:
        problem, monitor = expander.problem, expander.monitor
        self._expander, self._ranking, self._monitor = expander, expander.ranking, monitor
        self._pool, self._poll = pool, poll
        self._keeps_all, self._is_reversible = keeps_all, problem.reversible
        # A predicate is asked only about new states, so each insertion must say which those are.
        self._needs_new_states = problem.is_goal is not None
        self._dense: DifferenceLayer | MarkedLayer | None = None
        self._spares: list[Bitmap] = []
        self._next_recall, self._is_recalled = sys.maxsize, False
        self._copier = self._new_copier()
        words = expander.layout.words
        self.total = 0
        self.layout = expander.layout
        """That of the states in `layers`, which lags behind the rules' while it widens."""
        self.layers = Layers(words, monitor)
        self.seen: HashSet | Bitmap = self._new_hash_set(_FIRST_CAPACITY // 8, words)
        monitor.store = self.seen.name

    @property
    def queue(self) -> Queue | None:
        """Where new states are listed, unless the layer being built is dense."""
        return None if self._dense else self.layers.queue

    @property
    def markers(self) -> Sequence[Marker]:
        """If there are any, each thread adds to one of these and not to `seen`."""
        return self._dense.markers if self._dense else ()

    @property
    def states_until_ranking(self) -> int:
        """How many more states may be added before `begin_layer` should look for a ranking."""
        if isinstance(self.seen, Bitmap):
            return sys.maxsize
        return min(self._ranking.next_attempt, self._next_recall) - self.seen.count

    def allow_recall(self) -> None:
        """The store may be an earlier search's. That changes the order within layers."""
        self._next_recall = ranking_policy.MIN_RANKED // _RECALLED_SOONER

    def count(self, added: int) -> None:
        """Note states that a kernel inserted."""
        self.total += added
        self.seen.count += added

    def add(self, states: Sequence[int]) -> None:
        """Put states in the layer being built, unless they were seen. It may raise `Unranked`."""
        if self.markers:
            insert_states(self.markers[0], states)
            return
        self.make_room(len(states))
        added = insert_states(self.seen, states)
        self.count(len(added))
        if self.queue:
            insert_states(self.queue, added)

    def make_room(self, wanted: int, likely: int = 0) -> int:
        """How many states may now be added: at least those wanted. More are `likely` to come."""
        room = sys.maxsize
        if isinstance(self.seen, HashSet):
            if self.seen.count + wanted > self.seen.capacity:
                self._make_hash_set_room(self.seen, wanted, likely)
            room = self.seen.capacity - self.seen.count
        if queue := self.queue:
            ample = sum(self.layers.sizes[-1:]) // 4
            can_spare = self._monitor.can_reserve(4 * 8 * queue.words * ample)
            queue.reserve(max(wanted, 1, ample * can_spare))
            room = min(room, queue.room)
        return room

    def begin_layer(self) -> None:
        """Choose the stores for the next layer, or for another try at it."""
        layers, expected = self.layers, self.layers.expected_size()
        if self._dense:
            return
        spares, self._spares = self._spares, []
        if isinstance(self.seen, HashSet) and self.seen.count + expected >= self._next_recall:
            self._recall()
        if isinstance(self.seen, HashSet) and self._ranking.is_due(self.seen.count + expected):
            self._ranking.add_samples(self._samples())
            self._move(None, self.seen.count + expected, is_optional=True)
        seen = self.seen
        if isinstance(seen, HashSet) or layers.is_next_begun or expected < MIN_PARALLEL:
            return
        # A bitmap gives its states in order, which is quicker even where a list would be smaller.
        ranks = _MAX_RANKS_AMONG_MANY if layers.depth > MANY_LAYERS else _MAX_RANKS_A_STATE
        is_quicker = expected * ranks >= seen.index.size
        is_cheap = not self._keeps_all and 3 * seen.size <= HASHED_BYTES * self.total
        is_smaller = 8 * seen.words * expected >= seen.size
        if is_smaller or (is_quicker and is_cheap):
            self._begin_dense_layer(seen, spares, expected)

    def count_layer(self) -> None:
        """All the states of the layer being built have been added: bring `total` up to date."""
        if dense := self._dense:
            dense.finish()
            self.total = self.layers.finished + dense.layer.count

    def finish_layer(self) -> None:
        """The layer being built, which is not empty, becomes the frontier."""
        depth = self.layers.depth
        if self._dense:
            self.layers.finish_dense(self._dense.layer)
            self._dense = None
            if not self._keeps_all and isinstance(self.layers.separate.get(depth), Bitmap):
                self._spares.append(cast(Bitmap, self.layers.separate.pop(depth)))
        else:
            self.layers.finish_queued([self.layers.queue.tail])
        self.drop_old_layers()

    def drop_old_layers(self) -> None:
        """Free the layers that nothing will read again."""
        if not self._keeps_all:
            self.layers.keep_last(
                2 if self._is_reversible and isinstance(self.seen, HashSet) else 1
            )

    def rerank(self, unranked: Sequence[int]) -> None:
        """Move to a store that can hold these states. The layer must then be expanded again."""
        self._undo_dense_layer()
        assert isinstance(self.seen, Bitmap)
        self._ranking.note_failure(self.seen.unranked(unranked))
        self._move(None, self.seen.count)

    def widen(self, states: Sequence[object]) -> None:
        """Move to a layout that packs these states. The layer must then be expanded again."""
        repack = self._expander.widen(states).states
        if repack is None:
            self.layout = self._expander.layout
        else:
            self._undo_dense_layer()
            self._move(repack, self.seen.count)

    def free_seen(self) -> None:
        """Give back all memory but that of the layers."""
        self.seen.free()
        if self._dense:
            self._dense.layer.free()
        self._free_spares()

    def _samples(self) -> list[int]:
        """The states with the least hashes, so that threads change neither them nor the ranking."""
        first = islice(states_of(self.seen.everything()), 2 * MAX_SAMPLES)
        return sorted(first, key=lambda state: python_hash(state, self.seen.words))

    def _free_spares(self) -> None:
        while self._spares:
            self._spares.pop().free()

    def _begin_dense_layer(self, seen: Bitmap, spares: list[Bitmap], expected: int) -> None:
        monitor, threads = self._monitor, self._pool.threads
        marks = (
            not self._needs_new_states
            and monitor.max_states >= seen.index.size
            and threads * seen.size <= MAX_MARKED
            and (threads - 1) * seen.index.size <= _MAX_RANKS_A_STATE * expected
            # Under a tight limit, memory is better spent on layers.
            and (threads == 1 or monitor.can_reserve(4 * threads * seen.size))
        )
        wanted = threads if marks else 1
        del spares[wanted:]
        if not monitor.can_reserve((wanted - len(spares)) * seen.size):
            return
        spares += [seen.empty_like() for _ in range(wanted - len(spares))]
        layer, self._spares = spares[0], spares[1:]
        copier = self._copier
        self._dense = (
            MarkedLayer(seen, spares, copier) if marks else DifferenceLayer(seen, layer, copier)
        )

    def _undo_dense_layer(self) -> None:
        self._free_spares()
        if self._dense:
            self.total = self.layers.finished
            self.seen, self._dense = self._dense.undo(), None

    def _new_hash_set(self, capacity: int, words: int) -> HashSet:
        return HashSet(hash_set_size(capacity, words), words, self._monitor, self._pool.threads)

    def _new_copier(self, repack: BatchSource | None = None) -> Copier:
        return Copier(self._pool, self._poll, self._expander.layout.words, repack)

    def _make_hash_set_room(self, hash_set: HashSet, wanted: int, likely: int) -> None:
        """Make room in a full hash set, by forgetting old layers or else by growing."""
        layers, monitor, words = self.layers, self._monitor, hash_set.words
        if self._is_reversible and layers.first_kept < layers.depth:
            spans = [layers[depth] for depth in layers.separate if depth >= layers.depth - 1]
            spans.append(layers.queued_since(layers.depth - 1))
            count = sum(span.states for span in spans)
            if 2 * (count + wanted) <= hash_set.count:
                hash_set.free()
                capacity = max(2 * (count + wanted), min(hash_set.count, 16 * _FIRST_CAPACITY))
                self.seen = self._new_hash_set(capacity, words)
                self.seen.count = count
                for span in spans:
                    self._copier.copy(span, self.seen)
                return
        least = hash_set_size(hash_set.count * 17 // 16 + wanted, words)
        size = _MAX_HASHED_BYTES * words * (hash_set.count + likely)
        size -= layers.queue.size + 8 * words * likely
        size = max(size, least, hash_set.size * 5 // 4, min(4 * hash_set.size, _SMALL_HASH_SET))
        # Near the memory limit, leave some of what remains for the queue.
        while size > least and not monitor.can_reserve(hash_set.peak_to_grow(size) * 3 // 2):
            size = max(least, (size + hash_set.size) // 2)
        if not monitor.can_reserve(hash_set.peak_to_grow(size)):
            raise monitor.limit_reached("max_memory")
        for span in hash_set.grow(size):
            self._copier.copy(span, None)

    def _move(
        self, repack: BatchSource | None, expected: int, *, is_optional: bool = False
    ) -> None:
        """Copy everything to the best store for so many states, in the rules' present layout."""
        words, copier = self._expander.layout.words, self._new_copier(repack)
        self._copier = self._new_copier()
        while True:
            seen: HashSet | Bitmap | None = self._bitmap_for(expected)
            if seen is None and is_optional:
                return
            if seen is None:
                seen = self._new_hash_set(self.seen.count * 5 // 4 + _FIRST_CAPACITY, words)
            try:
                self._fill(seen, copier)
                break
            except Unranked as failure:
                assert isinstance(seen, Bitmap)
                self._ranking.note_failure(seen.unranked(failure.states))
                seen.free()
        if isinstance(seen, Bitmap) or isinstance(self.seen, Bitmap):
            # A recalled ranking that fails is forgotten, or it would grow looser with each search.
            ranked = (seen.index, seen.tables) if isinstance(seen, Bitmap) else None
            moves = self._expander.compiled("moves")
            ranking_cache.keep(moves, None if self._is_recalled else ranked)
        self._adopt(seen, copier, is_repacked=repack is not None)

    def _recall(self) -> None:
        """Move to a bitmap with an earlier search's ranking, if that covers the states so far."""
        self._next_recall = sys.maxsize
        ranked = ranking_cache.recall(self._expander.compiled("moves"))
        if ranked is None or not self._monitor.can_reserve(bitmap_size(ranked[0])):
            return
        if self._monitor.must_save_memory:  # the cache must not decide whether the search fits
            return
        seen = Bitmap(*ranked, self._monitor, self._pool.threads)
        try:
            self._fill(seen, self._copier)
        except Unranked:
            seen.free()
        else:
            self._ranking.add_samples(self._samples())
            self._is_recalled = True
            self._adopt(seen, self._copier, is_repacked=False)

    def _fill(self, seen: HashSet | Bitmap, copier: Copier) -> None:
        """Copy the states seen to a new store. A ranking must cover every layer that is kept."""
        layers, seen.count = self.layers, self.seen.count
        copier.copy(self.seen.everything(), seen)
        if isinstance(seen, Bitmap) and self._keeps_all and seen.count < self.total:
            for span in layers.queued_since(0), *map(layers.__getitem__, layers.separate):
                copier.copy(span, seen)
            seen.count = self.total

    def _adopt(self, seen: HashSet | Bitmap, copier: Copier, *, is_repacked: bool) -> None:
        """Change to a store that already holds all the states seen, and move the layers to suit.

        If a limit ends that, the layers must still go with the old store's ranking and layout.
        """
        self.seen.free()
        try:
            self._move_layers(seen, copier, is_repacked=is_repacked)
        except BaseException:
            seen.free()
            raise
        self.seen, self._monitor.store = seen, seen.name

    def _move_layers(self, seen: HashSet | Bitmap, copier: Copier, *, is_repacked: bool) -> None:
        layers = self.layers
        separate: dict[int, Bitmap | Queue] = {}
        for depth in layers.separate:
            span = layers[depth]
            new: Bitmap | Queue
            if isinstance(seen, Bitmap) and seen.size < 8 * seen.words * span.states:
                new = seen.empty_like()
                new.count = span.states
            else:
                new = Queue(seen.words, self._monitor)
                new.reserve(span.states)
            copier.copy(span, new)
            separate[depth] = new
        if is_repacked:
            span = layers.queued_since(layers.first_kept)
            queue = Queue(seen.words, self._monitor, span.start)
            queue.reserve(span.states)
            copier.copy(span, queue)
            layers.queue = queue
        layers.separate, self.layout = separate, self._expander.layout

    def _bitmap_for(self, states: int) -> Bitmap | None:
        """An empty bitmap, if the samples have a ranking that pays for so many states."""
        moves = self._expander.compiled("moves")
        chosen = self._ranking.choose(states, self._monitor.can_reserve, moves=moves)
        return None if chosen is None else Bitmap(*chosen, self._monitor, self._pool.threads)
