"""Draining an iterator ahead of time, as `zip` must, where that has no visible effect."""

from collections import deque
from typing import Any

from fewest.compiler.backend.builder import builder, checkpoint
from fewest.compiler.errors import NeedsUnrolling, OnceCompiled, Unsupported
from fewest.compiler.operations.builtins import is_indexable
from fewest.compiler.operations.dispatch import call, is_stand_in, overrides, primitive
from fewest.compiler.operations.iteration import Generator
from fewest.compiler.operations.purity import has_written_repr
from fewest.compiler.operations.reordering import (
    independent_items,
    reordering_would_show,
    without_effects,
)
from fewest.compiler.shapes.contained_types import kinds_within
from fewest.compiler.values.abstract import NONE, Cell, Const, Items, Value, known, pair, wrap


@primitive(split=0)
def without_handlers(function: Value, *arguments: Value) -> Value:
    """Call a function whose errors all go to CPython, and not to an `except` around it."""
    with builder.using(handlers=()):
        return call(function, arguments, {})


def all_items(iterable: Value) -> Value:
    """A tuple of the items. CPython might have stopped before an error, so no handler gets one."""
    return without_handlers(Const(tuple), iterable)  # type: ignore[no-any-return]


@primitive()
def drained(iterable: Value) -> Value:
    """A pair: the items in a form that can be indexed, and a note of all that they depend on."""
    if not known(is_indexable(iterable)):
        iterable, read = without_effects(lambda: all_items(independent_items(iterable)))
    elif type(iterable) is Cell and iterable.kind is deque:  # its iterators fail after a change
        read = {iterable: iterable.get()}
    else:
        return pair(iterable, NONE)
    return pair(iterable, Const(_Dependencies(read)))


@primitive(split=0)
def in_another_order(function: Value, *arguments: Value) -> Value:
    """Call a function whose steps CPython takes in another order, or more or less often."""
    return without_effects(lambda: without_handlers(function, *arguments))[0]


@primitive(split=0)
def for_errors(function: Value, *arguments: Value) -> None:
    """Fall back if a function raises. If it cannot, no code is left of the call."""
    doubts, rollback = builder.unit.doubts, checkpoint()
    in_another_order(function, *arguments)
    if builder.unit.doubts == doubts:
        rollback()


@primitive()
def ask_length(iterable: Value) -> None:
    """CPython calls `__len__` to size a list, once or more often, and drops the result."""
    if overrides(iterable.kind, "__len__") and not is_stand_in(iterable):
        _ask(len, iterable)


@primitive(split=0)
def ask_text(value: Value) -> None:
    """CPython calls `repr` for the message of a ValueError, even one that is caught."""
    is_caught = any(issubclass(ValueError, caught) for caught, _ in builder.handlers)
    if is_caught and any(map(has_written_repr, kinds_within(value))):
        _ask(repr, value)


def _ask(function: Any, value: Value) -> None:
    try:
        without_handlers(Const(function), value)
    except Unsupported as error:
        if type(error) is Unsupported:
            raise OnceCompiled(*error.args) from None
        raise


@primitive()
def endless(iterator: Any) -> Value:
    """The same generator, marked as one that cannot be drained."""
    iterator.is_endless = True
    return iterator  # type: ignore[no-any-return]


@primitive()
def is_endless(iterable: Value) -> Value:
    return wrap(getattr(iterable, "is_endless", False))


def watched_containers(arguments: Items) -> dict[Cell, Any]:
    """The contents of the containers whose iterators CPython makes fail if they change."""
    pending, found = list(arguments.items), {}
    for each in pending:
        inner = builder.state.slots.get(each) if type(each) is Cell else each
        if type(each) is Cell and issubclass(each.kind, (set, dict, deque)):
            found[each] = inner
        elif type(each) is Cell and "stands_in_for" in vars(each.kind):  # a dict's view
            pending += getattr(inner, "parts", {}).values()
        elif type(each) is Generator and not each.is_closed:  # a dict's entries
            pending += each.held.items[1:]
        elif type(each) is Items:
            pending += each.items
        else:
            pending += getattr(each, "alternatives", ())
    return found


class _Dependencies:
    def __init__(self, slots: dict[Any, Value]) -> None:
        self.slots = slots


@primitive()
def still_valid(column: Any) -> Value:
    """The items that were drained, if nothing that they depend on has changed since."""
    items, note = column.items
    if type(note) is not Const:
        raise NeedsUnrolling("many iterators in one zip", "make them lists")
    slots = builder.state.slots
    if note.value and any(slots.get(key, old) is not old for key, old in note.value.slots.items()):
        raise reordering_would_show()
    return items  # type: ignore[no-any-return]
