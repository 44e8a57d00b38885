"""Dry runs: code that works out what a loop's body would do for an item, and does none of it.

A guard on such outcomes can show at run time that the order of a set does not matter. Variables are
simply put back afterwards. Results, and items for older lists and sets, go to a log instead.
"""

from collections.abc import Callable, Hashable
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import OnceCompiled, depends_on_set_order
from fewest.compiler.operations.control_flow import Label
from fewest.compiler.operations.dispatch import run
from fewest.compiler.operations.set_order import outlives
from fewest.compiler.operations.state_parts import all_parts
from fewest.compiler.shapes.contained_types import holds_captured_set
from fewest.compiler.shapes.joins import shape_of, stored_shape
from fewest.compiler.values.abstract import NONE, Cell, Int, Items, Untracked, Value, pair, wrap

_LOG, _LOSSY = "log of the dry run", "lossy"


def is_logged(target: Cell | None, item: Callable[[], Value]) -> bool:
    """Log an item for a container, or for the results if that is None, if a dry run wants it."""
    log: Cell | None = builder.unit.hints.get(_LOG)
    number = 0 if target is None else target.created_at
    if log is None or number >= log.created_at:
        return False
    if _is_more_than_its_copy(value := item(), log):  # a long log holds only copies
        builder.unit.memo[log, _LOSSY] = True
    run(list.append, log, pair(Int(number), value))
    return True


def _is_more_than_its_copy(value: Value, log: Cell) -> bool:
    """A copy does not tell which object it is, nor the order of a captured set."""
    cells = [it for it in all_parts(value) if type(it) is Cell]
    has_older = any(it.created_at < log.created_at for it in cells)
    return has_older or len(set(cells)) < len(cells) or holds_captured_set(value)


class Outcome:
    """How one path through the body ends: at `label`, or with None at the end of the body."""

    def __init__(self, label: Label | None, log: Cell, before: dict[Any, Value]) -> None:
        self.label, self._log, self._before = label, log, before

    @property
    def has_logged(self) -> bool:
        log = builder.state.slots[self._log]
        return type(log) is not Items or bool(log.items)

    def summary(self) -> Value:
        """A copy of all that the code after this path can learn from it."""
        slots, label = builder.state.slots, self.label
        limits = (label or self._log).created_at, self._log.created_at
        changed = {
            (key[0].created_at, key[1]): value
            for key, value in slots.items()
            if type(key) is tuple and outlives(key, *limits) and not _is_finished(key)
            if value is not self._before.get(key)
        }
        variables = [pair(wrap(name), changed[name]) for name in sorted(changed)]
        parts = Int(label.created_at if label else 0), slots.get(label, NONE), self._log, *variables
        summary = Items(tuple, parts)
        if (self._log, _LOSSY) in builder.unit.memo or _is_more_than_its_copy(summary, self._log):
            raise OnceCompiled(*depends_on_set_order().args)
        return stored_shape(shape_of(summary)).convert(summary)  # type: ignore[no-any-return]


def _is_finished(variable: tuple[Any, str]) -> bool:
    frame, name = variable
    return frame.finished and name not in frame.scope.pinned


def _has_moved_objects(before: dict[Any, Value]) -> bool:
    """Whether a loop took over an older object, whose memory it may then have changed in place."""
    return any(
        type(key) is Cell and type(now) is Untracked and type(before.get(key, now)) is not Untracked
        for key, now in builder.state.slots.items()
    )


def dry_run(body: Callable[[], None], describe: Callable[[Outcome], Value]) -> Value:
    """What `describe` makes of the way that the body ends."""
    hints, before, sealed = builder.unit.hints, builder.state.slots.copy(), builder.state.sealed
    outer, waiting = hints.get(_LOG), builder.jumps[:]
    accesses: list[tuple[Any, Hashable]] = []
    hints[_LOG] = log = Cell(Items(list, ()))
    end, done = Label(), Label()
    try:
        with builder.using(accesses=accesses):
            end.run_then_jump(builder.state, body)
    finally:
        hints[_LOG] = outer
    for key, access in accesses:
        if type(key) is Cell and key.created_at < log.created_at and access != "read":
            raise depends_on_set_order()
    if builder.accesses is not None:  # the outcome depends on what was read
        builder.accesses += [each for each in accesses if each[1] == "read"]
    endings = builder.jumps[len(waiting) :]
    del builder.jumps[len(waiting) :]
    for label, builder.state in endings:
        if _has_moved_objects(before):
            raise OnceCompiled(*depends_on_set_order().args)
        if label.drop_dead:
            label.drop_dead()
        with builder.using(accesses=None):
            description = describe(Outcome(None if label is end else label, log, before))
        builder.state.slots, builder.state.sealed = before.copy(), sealed
        done.add_incoming(builder.state, description)
    return done.enter()
