"""Loops over sets whose order only a guard can show not to matter. `set_order` has the proofs."""

import functools
import itertools
import operator
from collections.abc import Callable
from typing import Any

from fewest.compiler.backend.builder import builder, checkpoint
from fewest.compiler.errors import (
    DependsOnSetOrder,
    OnceCompiled,
    Unreachable,
    depends_on_set_order,
)
from fewest.compiler.operations.dispatch import run
from fewest.compiler.operations.loop_dry_runs import Outcome, dry_run
from fewest.compiler.operations.set_order import Consumer, ExitsDiffer, first_values, in_any_order
from fewest.compiler.operations.tie_analysis import (
    has_written_order,
    indistinguishable,
    is_doubtful,
    may_lack_order,
)
from fewest.compiler.shapes.arrays import Unordered
from fewest.compiler.values import integers
from fewest.compiler.values.abstract import (
    FALSE,
    ONE,
    TRUE,
    UNKNOWN,
    ZERO,
    Cell,
    Const,
    Items,
    Value,
    known,
    wrap,
)
from fewest.compiler.values.guards import either, fork, guard

MAX_ARRANGED = 3
"""The body is compiled once for each order of so many items."""


def _undoer() -> Callable[[], None]:
    rollback, accesses = checkpoint(), builder.accesses or []
    count = len(accesses)

    def undo() -> None:
        rollback()
        del accesses[count:]

    return undo


def over_set(loop: Callable[[Consumer], None], consume: Consumer) -> None:
    """Compile a loop over a set. The first match is as good as any if it is the only one."""

    may_raise = False

    def independently(item: Value) -> None:
        nonlocal may_raise
        facts, doubts = builder.state.facts, builder.unit.doubts
        try:
            consume(item)
        finally:
            may_raise |= builder.unit.doubts > doubts
        builder.state.facts = facts  # what this item rules out may happen for one that comes first

    undo, rollback, waiting = _undoer(), checkpoint(), len(builder.jumps)
    try:
        in_any_order(loop, independently)
    except ExitsDiffer:
        undo()
    else:
        if may_raise and len(builder.jumps) > waiting:
            _leave_at_the_end(loop, consume, rollback)
        return
    _guard_one_exit(loop, consume)
    in_any_order(loop, consume, has_one_exit=True)


def _leave_at_the_end(
    loop: Callable[[Consumer], None], consume: Consumer, rollback: Callable[[], None]
) -> None:
    """Compile a loop again, so that it tries every item: CPython may meet one that raises first.

    It is proved to change nothing, and all its exits are like the last, which gives only constants.
    """
    label, builder.state = builder.jumps[-1]
    last = {key: (value, known(value)) for key, value in builder.state.slots.items()}
    rollback()
    changes = {
        key: wrap(thing)
        for key, (value, thing) in last.items()
        if type(key) is not Cell and thing is not UNKNOWN
        if value is not builder.state.slots.get(key)
    }
    has_left, builder.unit.guards_set_order = Cell(FALSE), True

    def try_item(item: Value) -> None:
        leaves: Any = dry_run(lambda: consume(item), lambda it: wrap(it.label is not None))
        has_left.set(either(has_left.get(), leaves))

    with builder.using(unordered_since=builder.unit.next_id()):
        loop(try_item)
    leaving, staying = fork(builder.state.slots.pop(has_left))
    if leaving is not None:
        leaving.slots |= changes
        builder.jumps.append((label, leaving))
    if staying is None:
        raise Unreachable
    builder.state = staying


def _guard_one_exit(loop: Callable[[Consumer], None], consume: Consumer) -> None:
    """Fall back if two items would leave the loop. Those that stay in it must do nothing."""
    count, passes, builder.unit.guards_set_order = Cell(ZERO), [], True

    def count_exit(outcome: Outcome) -> Value:
        if outcome.label is not None:
            return ONE
        if outcome.has_logged:
            raise depends_on_set_order()
        passes.append(outcome)
        return ZERO

    def try_item(item: Value) -> None:
        exits: Any = dry_run(functools.partial(consume, item), count_exit)
        guard(integers.at_most(total := integers.add(count.get(), exits), 1))
        count.set(total.refined())

    with builder.using(avoid_unrolling=True):
        loop(try_item)
    if not passes:  # as in next(iter(members)), which only a set of one would get through
        raise depends_on_set_order()
    del builder.state.slots[count]


def extreme_commutes(variable: Any, old: Value, new: Value) -> bool:
    """Whether `best = min(best, new)` does. CPython may compare any two of the values."""
    if not (firsts := first_values(variable)):
        return True
    if known(has_written_order(old, new)):
        return False
    if known(is_doubtful(new, Const((variable, min(firsts))), TRUE)):
        raise OnceCompiled(*depends_on_set_order().args)
    for first in firsts.values():
        if may_lack_order(first, new):  # as `(math.inf, None)` may
            builder.unit.guards_set_order = True
            with builder.using(handlers=()):
                run(operator.lt, new, first)
    return True


def in_any_arrangement(chosen: Value, consume: Consumer) -> None:
    """Consume a tuple of a set's items, which CPython may have in another order.

    If the consumer takes it apart, every order must be seen to have the same outcome.
    """
    undo = _undoer()
    try:
        return consume(Unordered(chosen))
    except DependsOnSetOrder:
        if type(chosen) is not Items or len(chosen.items) > MAX_ARRANGED:
            raise
    undo()
    builder.unit.guards_set_order = True
    first, *others = (
        dry_run(functools.partial(consume, Items(tuple, items)), Outcome.summary)
        for items in itertools.permutations(chosen.items)
    )
    for other in others:
        if (is_same := run(indistinguishable, first, other)).known == 0:
            raise depends_on_set_order()
        guard(is_same)
    return consume(chosen)
