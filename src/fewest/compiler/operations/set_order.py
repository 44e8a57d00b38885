"""Loops over sets. Compiled code meets their items in another order than CPython does.

Such a loop is compiled only if the order cannot matter. Every variable or object that it changes
must be changed in one way that commutes, and be read nowhere in the loop: a sum of integers, a set
that is added to, a flag that is set. A list that it appends to comes out `Unordered`. It may leave
early only if it changes nothing else and every exit is alike, as in `any` and `all`.
`order_guards` and `lists` admit more, under guards.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeAlias

from fewest.compiler.backend.builder import AbstractState, builder, checkpoint
from fewest.compiler.errors import (
    DependsOnSetOrder,
    OnceCompiled,
    Unreachable,
    depends_on_set_order,
)
from fewest.compiler.operations.purity import memo_key
from fewest.compiler.shapes.arrays import KnownEntries, Unordered
from fewest.compiler.shapes.joins import shape_of
from fewest.compiler.shapes.references import cells_in
from fewest.compiler.values.abstract import NONE, UNKNOWN, Cell, Value, known

OUTPUT = "output"
"""Stands for the results of the rules, whose order never matters."""

ORDER_DEPENDENT = ("append", "insert")
_ON_CONTAINERS = (*ORDER_DEPENDENT, "include", "exclude", "paint")
COMMUTING = (*_ON_CONTAINERS, "add", "mul", "and", "or", "xor", "min", "max")
_COMPARED = "compared"
_LOOPS = "loops over sets"
"""For each open one, outermost first: the places that it has painted, and its first slots."""

Consumer: TypeAlias = Callable[[Value], None]


class ExitsDiffer(DependsOnSetOrder):
    """The loop's only fault is that it matters which item leaves it."""


def painted_places(target: Cell) -> Cell | None:
    """The places that were assigned in the outermost loop over a set that a list outlives."""
    loops = builder.unit.hints.get(_LOOPS, ())
    return next((each for each, _ in loops if each.created_at > target.created_at), None)


def first_values(key: Any) -> dict[int, Value]:
    """A slot's value at the start of each open loop over a set, by when that loop began."""
    loops = builder.unit.hints.get(_LOOPS, ())
    return {each.created_at: before[key] for each, before in loops if key in before}


def note_compared(value: Value) -> None:
    """A value may stay the best so far, and be compared again while the loop lasts."""
    loops = builder.unit.hints.get(_LOOPS)
    if loops and builder.accesses is not None:
        for cell in cells_in(shape_of(value)):
            if cell.created_at > loops[0][0].created_at:
                builder.accesses.append((cell, _COMPARED))
            note_compared(builder.state.slots.get(cell, NONE))


def assigning(value: Value) -> Hashable:
    """The access that stores a value: the same constant may be stored in any order."""
    thing = known(value)
    if thing is UNKNOWN:
        return "write"
    builder.unit.memo["kept", id(thing)] = thing  # or another object might get its address
    return "constant", memo_key(thing)


def created_at(key: Any) -> int:
    """When the object or the frame that a slot belongs to was made."""
    return 0 if key is OUTPUT else (key[0] if type(key) is tuple else key).created_at


def outlives(key: Any, exit_at: int, start: int) -> bool:
    """Whether the code at an exit may read a slot that a loop, begun at `start`, has written."""
    if type(key) is not tuple or key[0].created_at < exit_at:
        return True
    return key[0].shared_at < start and key[1] in key[0].scope.pinned


def _is_declared_commutative(key: Any) -> bool:
    return type(key) is tuple and key[0].scope.commutes


def in_any_order(
    loop: Callable[[Consumer], None], consume: Consumer, has_one_exit: bool = False
) -> None:
    """Compile a loop over a set, and prove that its result does not depend on the order."""
    rollback = checkpoint()
    try:
        return _checked(loop, consume, has_one_exit)
    except _AlwaysExits:
        rollback()
    try:
        with builder.using(avoid_unrolling=True):
            return _checked(loop, consume, has_one_exit)
    except _AlwaysExits:
        raise depends_on_set_order() from None


class _AlwaysExits(Exception):
    """An unrolled iteration was sure to leave, so what the later items would do is not known."""


def _checked(loop: Callable[[Consumer], None], consume: Consumer, has_one_exit: bool) -> None:
    hints, painted = builder.unit.hints, Cell(KnownEntries(set, (), ()))
    outer, start, before = builder.accesses, builder.unit.next_id(), builder.state.slots.copy()
    hints[_LOOPS] = (*hints.get(_LOOPS, ()), (painted, before))
    waiting = {id(state) for _, state in builder.jumps}
    accesses: list[tuple[Any, Hashable]] = []
    changed: set[Any] = set()

    def iteration(item: Value) -> None:
        """An unrolled loop may end with the value that it began with, and yet pass others on."""
        old = builder.state.slots.copy()
        consume(item)
        changed.update(key for key, new in builder.state.slots.items() if old.get(key) is not new)

    try:
        with builder.using(accesses=accesses, unordered_since=start):
            loop(iteration)
        finished = True
    except Unreachable:
        finished = False
    finally:
        hints[_LOOPS] = hints[_LOOPS][:-1]
    if outer is not None:
        outer += accesses
    exits = [jump for jump in builder.jumps if id(jump[1]) not in waiting]
    uses: dict[Any, set[Hashable]] = {}
    compared = set()
    for key, access in accesses:
        if access == _COMPARED:
            compared.add(key)
        elif access != "read" and key in compared:
            raise OnceCompiled(*depends_on_set_order().args)
        elif created_at(key) < start and (exits or not _is_declared_commutative(key)):
            uses.setdefault(key, set()).add(access)
    after = builder.state.slots if finished else {}
    changed.update(key for key in uses if after.get(key) is not before.get(key))
    carried = [key for key in uses if key is OUTPUT or (key in after and key in changed)]
    if exits and not finished:
        raise _AlwaysExits
    if not all(_commutes(uses[key]) for key in carried if key is not OUTPUT):
        raise depends_on_set_order()
    if exits and any(key is not OUTPUT for key in carried):
        raise depends_on_set_order()
    outcomes = () if has_one_exit else {_outcome(*jump, before, uses, start) for jump in exits}
    if outcomes and (carried or len(outcomes) > 1):
        raise depends_on_set_order(ExitsDiffer)
    if not finished:
        raise Unreachable
    after.pop(painted, None)
    for key in carried:
        if type(key) is Cell and not uses[key].isdisjoint(ORDER_DEPENDENT):
            after[key] = Unordered(after[key])


def _commutes(accesses: set[Hashable]) -> bool:
    access, *others = accesses
    return not others and (access in COMMUTING or type(access) is tuple)


def _outcome(
    label: Any, state: AbstractState, before: dict[Any, Value], uses: dict[Any, Any], start: int
) -> Hashable:
    """All that an early exit tells the code after it, which must be constants."""
    with builder.using(state=state):
        if label.drop_dead:
            label.drop_dead()
        outliving = [key for key in uses if outlives(key, label.created_at, start)]
        changed = [
            key
            for key in (label, *outliving)
            if state.slots.get(key, before.get(key)) is not before.get(key)
        ]
        outcome = [(key, assigning(state.slots[key])) for key in changed]
    if any(access == "write" for _, access in outcome):
        raise depends_on_set_order(ExitsDiffer)
    return label, frozenset(outcome)
