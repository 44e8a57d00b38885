"""Calling a pure function while compiling: once, or for every option of its arguments."""

import enum
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from fewest.compiler.backend.builder import builder
from fewest.compiler.environment import environment
from fewest.compiler.errors import Unsupported, nan_as_key
from fewest.compiler.operations import purity
from fewest.compiler.shapes.arrays import KnownEntries
from fewest.compiler.shapes.captured import Column, as_column, captured_container
from fewest.compiler.shapes.joins import MAX_INLINE_ITEMS
from fewest.compiler.values import integers, objects
from fewest.compiler.values.abstract import (
    UNKNOWN,
    Cell,
    Const,
    Int,
    Items,
    Symbol,
    Union,
    Value,
    known,
    refine,
    wrap,
)
from fewest.compiler.values.guards import fail, guard
from fewest.compiler.values.memory import look_up

MAX_TABULATED = 4096
MADE_ONCE = "made once"
"""Noted with a type once one constant of it stands for many objects of CPython's."""

Keywords: TypeAlias = Mapping[str, Value]


def kinds_of(value: Value) -> set[type]:
    value = refine(value)
    if type(value) is Union:
        return set().union(*map(kinds_of, value.alternatives))
    return set(map(type, value.options)) if type(value) is Symbol else {value.kind}


def constant_fold(
    function: Any, arguments: Sequence[Value], keywords: Keywords, numbers: bool = False
) -> Value | None:
    """A pure function's result, if its arguments can each be only a few things; or else None.

    Numbers in a small range count as few only on request, since most have better instructions.
    """
    values = [*arguments, *keywords.values()]
    choices, index = [], Int(0)
    for value in values:
        if (options := _options(value, numbers)) is None:
            return None
        choices.append(options)
    count = math.prod(map(len, choices))
    if count > MAX_TABULATED or (count > 1 and function in purity.NEVER_TABULATED):
        return None
    if not purity.runs_no_user_code(function, choices):
        return None

    def outcome(things: Sequence[Any]) -> Any:
        try:
            named = dict(zip(keywords, things[len(arguments) :], strict=True))
            return purity.evaluate(function, things[: len(arguments)], named)
        except Unsupported:
            raise
        except Exception as error:
            return _Raised(type(error))

    key = (function, tuple(keywords), *(tuple(map(purity.memo_key, each)) for each in choices))
    if key not in builder.unit.memo:
        builder.unit.memo[key] = _Outcomes(list(map(outcome, itertools.product(*choices))), choices)
    outcomes: _Outcomes = builder.unit.memo[key]
    if any(result is purity.NOT_FOLDED for result in outcomes.results):
        return None
    if derived := environment().derived_sets.values():
        for things in choices:
            environment().note_order(purity.read_in_order(function, things, derived))
    environment().note_made(outcomes.results, choices)
    if made := purity.kind_made_once(function):
        builder.unit.memo[made, MADE_ONCE] = True
    for value, options in zip(values, choices, strict=True):
        if len(options) > 1:
            index = integers.add(integers.multiply(index, len(options)), _position(value))
    result = outcomes.select(index)
    is_new = purity.makes_new(function, choices)
    makes_set = (is_new or function is frozenset) and not kinds_of(result).isdisjoint(objects.SETS)
    if (makes_set or purity.makes_text(function)) and _holds_addresses(choices):
        environment().is_reusable = False  # like objects may give another order, or another text
    if is_new and type(result) is Symbol and result.kind in purity.MUTABLE:
        return None  # a table holds each deque whole, and a cell needs its items
    if makes_set and _has_another_order(result):
        return None
    return fresh(result) if is_new else result


def would_run_user_code(function: Any, values: Sequence[Value]) -> bool:
    """Whether that alone keeps a call from being folded."""
    choices: Any = [_options(value, False) for value in values]
    return None not in choices and not purity.runs_no_user_code(function, choices)


def _holds_addresses(choices: Sequence[Sequence[Any]]) -> bool:
    """Whether some object is hashed, and may be printed, by its address."""
    kinds = objects.kinds_within(itertools.chain(*choices)) - {type(None)}
    return any(objects.is_atom(kind) and not issubclass(kind, enum.Enum) for kind in kinds)


class Rewritten:
    """On the call stack while a construct is compiled as calls that CPython does not make."""

    is_rewritten = True


def _has_another_order(made: Value) -> bool:
    """Whether a new set would pass for CPython's, whose order only the very same call gives."""
    if type(made) is Const and made.kind is set and _is_inlined(made.value):
        return False  # it becomes a scratch set, whose order is never relied on
    return is_in_rewritten_code()


def is_in_rewritten_code() -> bool:
    """Whether the innermost function or construct is the compiler's, and not the user's."""
    sites = (site for site in reversed(builder.call_stack) if hasattr(site, "is_rewritten"))
    return bool(next(sites, Rewritten).is_rewritten)


def _is_inlined(container: Any) -> bool:
    return len(container) <= MAX_INLINE_ITEMS and all(map(is_plain_key, container))


class _Raised:
    def __init__(self, error: type[Exception]) -> None:
        self.error = error


class _Outcomes:
    """What a function gave for each combination of its arguments' options."""

    def __init__(self, results: list[Any], arguments: object) -> None:
        self.results = results
        self.arguments = arguments  # kept alive, since the memo knows them by their addresses
        self.column: Column | None = None

    def select(self, index: Int) -> Value:
        errors = [result.error if type(result) is _Raised else None for result in self.results]
        for error in dict.fromkeys(filter(None, errors)):
            guard(look_up([each is not error for each in errors], index).as_kind(bool), error)
        good = [result for result in self.results if type(result) is not _Raised]
        if not good:
            fail()
        if len(good) == 1:
            return wrap(good[0])
        if self.column is None:
            self.column = Column([good[0] if type(r) is _Raised else r for r in self.results])
        return self.column.load(index)


def _options(value: Value, numbers: bool) -> Sequence[Any] | None:
    value = refine(value)
    if (thing := known(value)) is not UNKNOWN:
        return (thing,)
    if type(value) is Symbol:
        return value.options
    if type(value) is Int and numbers and value.high - value.low < MAX_TABULATED:
        return (
            None if value.kind is float else list(map(value.kind, range(value.low, value.high + 1)))
        )
    if type(value) is Items and value.kind is str and len(value.items) == 1:
        return _options(value.items[0], numbers)
    return None


def _position(value: Any) -> Int:
    value = refine(value)
    if type(value) is Items:
        return _position(value.items[0])
    return value.index if type(value) is Symbol else integers.subtract(value, value.low)


def is_plain_key(thing: Any) -> bool:
    """Whether the compiler can hash and compare a constant itself."""
    if type(thing) in (int, str):
        return True
    if type(thing) is float and thing != thing:
        raise nan_as_key()
    kinds = objects.kinds_within([thing])
    return all(objects.has_silent_equality(it) and it.__hash__ for it in kinds)


def fresh(value: Value) -> Value:
    """A value that an operation has just made, in a cell of its own if it is mutable."""
    if value.kind not in purity.MUTABLE or type(value) is Cell:
        return value
    if type(value) is Const:
        thing = value.value
        if value.kind in objects.LISTS:
            short = len(thing) <= MAX_INLINE_ITEMS
            value = Items(value.kind, tuple(map(wrap, thing))) if short else as_column(thing)
        elif _is_inlined(thing):
            values = tuple(map(wrap, thing.values())) if value.kind is dict else ()
            value = KnownEntries(value.kind, tuple(map(wrap, thing)), values)
        else:
            value = captured_container(thing)
    return Cell(value)
