"""Loops over sets. Compiled code meets their items in another order than CPython does.

Such a loop is compiled only if the order cannot matter. Every variable or object that it changes
must be changed in one way that commutes, and be read nowhere in the loop: a sum of integers, a set
that is added to, a flag that is set. A list that it appends to comes out `Shuffled`. It may leave
early only if it changes nothing else and every exit is alike, as in `any` and `all`.
"""

from collections.abc import Callable, Hashable
from typing import Any

from fewest.compiler.code.cursor import Flow, at, checkpoint
from fewest.compiler.errors import Unreachable, hangs_on_order
from fewest.compiler.operations.purity import memo_key
from fewest.compiler.shapes.arrays import Shuffled
from fewest.compiler.values.kinds import UNKNOWN, Cell, Value, known

OUTPUT = "output"
"""Stands for the results of the rules, whose order never matters."""

SHUFFLING = ("append", "insert")
COMMUTING = (*SHUFFLING, "include", "exclude", "add", "mul", "and", "or", "xor", "min", "max")


def assigning(value: Value) -> Hashable:
    """The access that stores a value: the same constant may be stored in any order."""
    thing = known(value)
    if thing is UNKNOWN:
        return "write"
    at.unit.memo["kept", id(thing)] = thing  # or another object might get its address
    return "constant", memo_key(thing)


def _born(key: Any) -> int:
    return 0 if key is OUTPUT else (key[0] if type(key) is tuple else key).born


def _is_trusted(key: Any) -> bool:
    return type(key) is tuple and key[0].scope.commutes


def in_any_order(compile_loop: Callable[[], None]) -> None:
    """Compile a loop over a set, and check that its order does not show."""
    take_back = checkpoint()
    try:
        return _checked(compile_loop)
    except _LeftEarly:
        take_back()
    rolled, at.rolled = at.rolled, True
    try:
        return _checked(compile_loop)
    except _LeftEarly:
        raise hangs_on_order() from None
    finally:
        at.rolled = rolled


class _LeftEarly(Exception):
    """An unrolled turn was sure to leave, so what the later items would do is not known."""


def _checked(compile_loop: Callable[[], None]) -> None:
    outer, start, before = at.accesses, at.unit.tick(), at.flow.slots.copy()
    waiting = {id(flow) for _, flow in at.jumps}
    at.accesses = accesses = list[tuple[Any, Hashable]]()
    since, at.unordered_since = at.unordered_since, start
    try:
        compile_loop()
        finished = True
    except Unreachable:
        finished = False
    finally:
        at.accesses, at.unordered_since = outer, since
    if outer is not None:
        outer += accesses
    exits = [jump for jump in at.jumps if id(jump[1]) not in waiting]
    uses: dict[Any, set[Hashable]] = {}
    for key, access in accesses:
        if _born(key) < start and (exits or not _is_trusted(key)):
            uses.setdefault(key, set()).add(access)
    after = at.flow.slots if finished else {}
    carried = [key for key in uses if key is OUTPUT or _is_carried(key, before, after, uses[key])]
    if exits and not finished:
        raise _LeftEarly
    if not all(_commutes(uses[key]) for key in carried if key is not OUTPUT):
        raise hangs_on_order()
    if exits and (carried or len({_outcome(*jump, before, uses) for jump in exits}) > 1):
        raise hangs_on_order()
    if not finished:
        raise Unreachable
    for key in carried:
        if type(key) is Cell and not uses[key].isdisjoint(SHUFFLING):
            after[key] = Shuffled(after[key])


def _is_carried(key: Any, before: dict[Any, Value], after: dict[Any, Value], uses: Any) -> bool:
    """Whether turns change a slot, even if the last one happens to put its old value back."""
    if key not in after:
        return False
    return after[key] is not before.get(key) or (
        type(key) is tuple and assigning(after[key]) in uses
    )


def _commutes(accesses: set[Hashable]) -> bool:
    access, *others = accesses
    return not others and (access in COMMUTING or type(access) is tuple)


def _outcome(label: Any, flow: Flow, before: dict[Any, Value], uses: dict[Any, Any]) -> Hashable:
    """All that an early exit tells the code after it, which must be constants."""
    current, at.flow = at.flow, flow
    try:
        if label.tidy:
            label.tidy()
        outliving = [key for key in uses if type(key) is not tuple or key[0].born < label.born]
        changed = [
            key
            for key in (label, *outliving)
            if flow.slots.get(key, before.get(key)) is not before.get(key)
        ]
        outcome = [(key, assigning(flow.slots[key])) for key in changed]
    finally:
        at.flow = current
    if any(access == "write" for _, access in outcome):
        raise hangs_on_order()
    return label, frozenset(outcome)
