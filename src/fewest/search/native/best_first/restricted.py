"""The second stage of `solutions` in a large space: a search that expands only some states.

Given the states on cheapest paths, it numbers only those and their successors. They all get their
true costs, since whatever leads to them most cheaply is on a cheapest path too.
"""

from collections.abc import Callable
from typing import Any

from fewest.runtime import kernel
from fewest.runtime.lowlevel import HalfWords, Struct, Words, address_of, lightly_optimized
from fewest.search import best_first_results
from fewest.search.best_first import BestFirstSearch, Driver, Plan
from fewest.search.native.best_first.records import MAX_SOURCES
from fewest.search.native.best_first.search import NativeBestFirst
from fewest.search.native.breadth_first.membership import MembershipTest
from fewest.search.native.expander import Expander
from fewest.search.native.workers import WorkerPool
from fewest.states.batch import Batch
from fewest.states.compiled_rule import CompiledRule
from fewest.stores.column import Column
from fewest.stores.memory import UNCOUNTED
from fewest.stores.packed_states import copy_state
from fewest.stores.queue import Queue

_MAX_SHARE = 0.5
"""If more of the states are on cheapest paths, testing for them would cost more than it saves."""


def search_among(
    members: Queue | None,
    engine: Driver,
    expander: Expander,
    pool: Callable[[], WorkerPool],
    plan: Plan,
) -> BestFirstSearch:
    """A finished search. The figures stay those of the one that found the `members`."""
    monitor = engine.monitor
    first = monitor.save()
    if members is not None and members.tail > _MAX_SHARE * first.states:
        members.free()
        members = None
    test = None if members is None else MembershipTest.of_queue(members, monitor)
    monitor.states = 0
    expander.require_order()
    search = best_first_results.reach_goal(engine, _Restricted.start(expander, pool, plan, test))
    monitor.restore(first._replace(states=max(first.states, monitor.states), bound=monitor.bound))
    return search


class _Restricted(NativeBestFirst):
    """Expanding other states too does no harm. CPython may, and so it goes on after a widening."""

    def __init__(
        self,
        expander: Expander,
        pool: Callable[[], WorkerPool],
        plan: Plan,
        rule: str,
        test: MembershipTest | None,
    ) -> None:
        self._test, self._layout = test, expander.layout
        super().__init__(expander, pool, plan, rule)

    def _rule(self, name: str) -> Any:
        rule = super()._rule(name)
        if name != "moves" or self._test is None or self.expander.layout is not self._layout:
            return rule
        return _MovesOfMembers(rule, self._test, self._layout.words)


class _Context(Struct):
    moves: int
    test: int
    """The addresses of batches."""
    members: Words
    places: HalfWords


@lightly_optimized
def _expand_members(batch: Batch, *, words: int) -> int:
    """The rule that gives the moves of the states that pass a test, and no others."""
    context = _Context.from_address(batch.context)
    moves, test = Batch.from_address(context.moves), Batch.from_address(context.test)
    test.states, test.count = batch.states, min(batch.count, MAX_SOURCES)
    taken, members, places, count = test.run(), context.members, context.places, 0
    for item in range(taken):
        copy_state(members + count * words, batch.states + item * words, words)
        places[count] = item
        count += test.results[item]
    moves.states, moves.count = members, count
    moves.results, moves.costs = batch.results, batch.costs
    moves.produced = moves.fallback_count = 0
    if count and (done := moves.run()) < count:
        taken = places[done]
    count = 0
    for item in range(taken):
        count += test.results[item]
        batch.ends[item] = moves.ends[count - 1] if count else 0
    for fallback in range(moves.fallback_count):
        batch.fallbacks[fallback] = places[moves.fallbacks[fallback]]
    batch.produced, batch.fallback_count = moves.produced, moves.fallback_count
    return taken


class _MovesOfMembers:
    def __init__(self, moves: CompiledRule, test: MembershipTest, words: int) -> None:
        self._moves, self._test, self._words = moves, test, words

    def batch(self) -> Batch:
        batch, moves, test = self._moves.batch(), self._moves.batch(), self._test.batch()
        members = Column("Q", UNCOUNTED, self._words, MAX_SOURCES)
        places = Column("I", UNCOUNTED, rows=MAX_SOURCES)
        context = _Context(address_of(moves), address_of(test))
        context.members, context.places = Words(members.address), HalfWords(places.address)
        batch.code = kernel(_expand_members, words=self._words).address
        batch.context = address_of(context)
        batch.keeps_alive = batch.keeps_alive, moves, test, members, places, context
        return batch

    def hot_code(self) -> None:
        """It has none."""
