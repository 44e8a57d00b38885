"""Loops over anything. The producer is compiled around the consumer, so no iterator ever exists."""

import copy
import enum
import functools
import types
from collections.abc import Callable
from typing import Any, TypeAlias

from fewest.compiler.backend.builder import builder, checkpoint
from fewest.compiler.environment import environment
from fewest.compiler.errors import OnceCompiled, OverBudget, Unreachable, Unsupported
from fewest.compiler.operations.arithmetic import as_index, binary
from fewest.compiler.operations.control_flow import Label, loop
from fewest.compiler.operations.dispatch import (
    by_kind,
    call,
    call_special,
    find_method,
    is_mixed,
    overrides,
    primitive,
)
from fewest.compiler.operations.order_guards import in_any_arrangement, over_set
from fewest.compiler.operations.sequences import Seq, item_at, sequence
from fewest.compiler.shapes.arrays import MAX_ITEMS, KnownEntries, Unordered, length_of
from fewest.compiler.shapes.base import Leaves, Shape, memoised
from fewest.compiler.shapes.captured import CapturedContainer, as_column
from fewest.compiler.shapes.generators import GeneratorShape
from fewest.compiler.shapes.joins import shape_of
from fewest.compiler.shapes.packed import BitSet
from fewest.compiler.shapes.references import ExactShape, changes
from fewest.compiler.values import integers, memory, numpy_types, objects
from fewest.compiler.values.abstract import (
    NONE,
    UNKNOWN,
    Cell,
    Const,
    Int,
    Items,
    Record,
    Symbol,
    Untracked,
    Value,
    contents,
    known,
    refine,
    wrap,
)
from fewest.compiler.values.guards import fail, fork, guard
from fewest.compiler.values.words import Word

Consumer: TypeAlias = Callable[[Value], None]

MAX_UNROLLED = 64
MAX_ITERATIONS_WITHOUT_FUEL = 4096
_SPENT = Untracked(Unsupported("a generator or iterator that is used twice", "make it a list"))


class Generator(Value):
    """Items that are made while they are consumed, which can happen only once."""

    kind = types.GeneratorType
    is_endless = False
    """A hint, on which nothing but speed depends."""
    function: Value | None = None
    """The generator function or expression that it comes from, if any."""

    def __init__(self, produce: Callable[..., None], *arguments: Value, is_closed: bool = False):
        """`produce` takes the arguments and a consumer. If closed, a merge may change them."""
        self._produce, self.is_closed = produce, is_closed
        self.held = Items(tuple, (Cell(NONE), *arguments))
        """The cell says whether it is still unused."""

    def holding(self, held: Items) -> "Generator":
        twin = copy.copy(self)
        twin.held = held
        return twin

    def own_shape(self) -> Shape:
        if not self.is_closed:
            return ExactShape(self)
        with builder.using(state=builder.state.copy(builder.state.block)):
            builder.state.facts = {}  # so that it is the same on every path
            return GeneratorShape(self, shape_of(self.held))

    def produce(self, consume: Consumer) -> None:
        unused, *arguments = self.held.items
        assert isinstance(unused, Cell)
        if known(builder.state.slots.get(unused, unused)) is not None:
            raise _SPENT.refusal()
        unused.set(_SPENT)
        self._produce(*arguments, consume)


def iterate(value: Value, consume: Consumer) -> None:
    """Compile `for item in value: consume(item)`."""
    value = refine(value)
    if is_mixed(value):
        by_kind(value, lambda each: iterate(each, consume))
    elif type(value) is Generator:
        value.produce(consume)
    elif value.kind is range:
        _over_range(objects.destructure(value), consume)
    elif type(value) is Const and _is_listable(value.value):
        _over_constant(value.value, consume)
    elif type(contents(value)) is Unordered or value.kind in objects.SETS:
        _over_unordered(value, consume)
    elif issubclass(value.kind, dict):
        over_entries(value, lambda entry: consume(entry.items[0]))  # type: ignore[attr-defined]
    elif objects.is_sequence(value.kind) or issubclass(value.kind, (*objects.LISTS, str)):
        _over_sequence(value, consume)
    elif objects.is_user_class(value.kind) and find_method(value.kind, "__iter__") is not UNKNOWN:
        iterator = call_special(value, "__iter__")
        if type(iterator) is not Generator:
            raise OnceCompiled(
                f"an __iter__ of {value.kind.__name__} that is not a generator",
                "write it with `yield from`",
            )
        iterator.produce(consume)
    elif numpy_types.is_array(value.kind):
        iterate(call_special(value, "__iter__"), consume)
    elif value.kind in (*objects.NUMBERS, type(None)):
        fail(TypeError)
    else:
        raise Unsupported(
            f"a loop over a {value.kind.__name__}", "make it a list before the search"
        )


def _is_listable(thing: Any) -> bool:
    kind, plain = type(thing), (*objects.SETS, *objects.VIEWS, *objects.LISTS, enum.EnumMeta)
    return kind in plain or objects.is_sequence(kind) or issubclass(kind, dict)


def _over_constant(thing: Any, consume: Consumer) -> None:
    objects.note_inspection(thing)
    environment().note_order([thing])
    things = (
        thing if objects.is_sequence(type(thing)) else memoised(thing, "list", lambda: list(thing))
    )
    _unroll_or_loop(
        len(things),
        lambda index: consume(wrap(things[index])),
        lambda: _count(as_column(things), consume),
    )


def _over_unordered(value: Value, consume: Consumer) -> None:
    inner = contents(value)
    if type(inner) is Symbol:
        inner = sequence(inner)
    if type(inner) is CapturedContainer:
        environment().note_order(inner.shape.examples())
        return _over_sequence(inner.keys(), _unchanged(value, consume))
    if issubclass(value.kind, dict):
        return over_entries(value, lambda entry: consume(entry.items[0]))  # type: ignore[attr-defined]
    source = inner.inner if type(inner) is Unordered else inner
    source = source.entries() if type(source) is KnownEntries else source
    if type(source) is Const:
        members = source.value
        source = as_column(memoised(members, "list", lambda: list(members)))
    over_set(lambda body: _over_sequence(source, body), _unchanged(value, consume))
    return None


def over_entries(mapping: Value, consume: Consumer) -> None:
    """Compile a loop over a dict's (key, value) pairs."""
    require_plain_dict(mapping.kind)
    inner = contents(mapping)
    consume = _unchanged(mapping, consume)
    if type(inner) is Symbol:
        inner = sequence(inner)
    if type(inner) is Const:
        objects.note_inspection(inner.value)
        pairs = memoised(inner.value, "items", lambda: list(objects.entries_of(inner.value)))
        _over_constant(pairs, consume)
    elif type(inner) is CapturedContainer:
        _over_sequence(inner.entries(), consume)
    elif type(inner) is Unordered:
        over_set(lambda body: over_entries(inner.inner, body), consume)
    else:
        _over_sequence(inner.entries() if type(inner) is KnownEntries else inner, consume)


def require_plain_dict(kind: type) -> None:
    if overrides(kind, "keys", "items", "values"):
        raise Unsupported(
            f"the entries of a {kind.__name__}, which lists them in its own way",
            "make it a plain dict",
        )


def _unchanged(container: Value, consume: Consumer) -> Consumer:
    """The consumer, which may not change a container that it is looping over."""
    if type(container) is not Cell:
        return consume
    since = builder.unit.next_id()

    def checked(item: Value) -> None:
        if changes(container, since, lambda: consume(item)):
            raise Unsupported(
                f"a {container.kind.__name__} that changes during a loop over it",
                "loop over a copy",
            )

    return checked


def _over_sequence(value: Value, consume: Consumer) -> None:
    source, rollback, since = sequence(value), checkpoint(), builder.unit.next_id()
    if type(value) is not Cell:
        return _over_fixed(source, consume)

    def checked(item: Value) -> None:
        if changes(value, since, lambda: consume(item)):
            raise _Changed(value)

    try:
        _over_fixed(source, checked)
    except _Changed as change:
        if change.args[0] is not value:
            raise
        rollback()
        iterate(call_special(value, "__iter__"), consume)
    return None


class _Changed(Exception):
    """A list changed during a loop over it, which must therefore look at it anew each time."""


def _over_fixed(source: Seq, consume: Consumer) -> None:
    count = length_of(source).known
    if type(source) is BitSet:
        _over_bits(source, consume)
    elif count is None:
        _count(source, consume)
    else:
        _unroll_or_loop(
            count,
            lambda index: consume(item_at(source, Int(index))),
            lambda: _count(source, consume),
        )


def _unroll_or_loop(
    count: int, iteration: Callable[[int], None], as_loop: Callable[[], None]
) -> None:
    """Unroll a loop if its code stays within the budget, or if it cannot be compiled otherwise."""
    budget, site = builder.unit.unroll_budget, (builder.call_stack, count, "too large")
    rollback = checkpoint()
    if count == 0 or (count == 1 and not builder.avoid_unrolling):
        return _unroll(count, iteration, None)
    if (
        count <= max(MAX_UNROLLED, budget // 32)
        and site not in builder.unit.hints
        and not builder.avoid_unrolling
    ):
        try:
            return _unroll(count, iteration, budget)
        except OverBudget:
            builder.unit.hints[site] = True
            rollback()
    try:
        return as_loop()
    except Unsupported:
        if count > MAX_UNROLLED or builder.unit.hints.get(site) is False:
            raise
    builder.unit.hints[site] = False  # so that nested loops that fail either way do so quickly
    rollback()
    _unroll(count, iteration, None)
    builder.unit.hints[site] = True
    return None


def _unroll(count: int, iteration: Callable[[int], None], budget: int | None) -> None:
    start = builder.size
    with builder.using(size_limit=builder.size_limit):
        for index in range(count):
            if budget is not None:
                # Iterations differ, so allow the early ones somewhat more than their share.
                builder.size_limit = start + budget * (2 * index + 3) // (2 * count + 1)
            iteration(index)
            if budget is not None and builder.size > builder.size_limit and index + 1 < count:
                raise OverBudget


def _count(source: Seq, consume: Consumer) -> None:
    if isinstance(source, Items) and not any(type(item) is Cell for item in source.items):
        things = known(Items(tuple, source.items))
        source = source if things is UNKNOWN else as_column(things)
    _steps(Int(0), length_of(source), 1, lambda index: consume(item_at(source, index)))


def _until_done(iteration: Callable[[Leaves, Label], Leaves], *initial: Any) -> None:
    done = Label()
    done.run_then_jump(builder.state, lambda: loop(lambda words: iteration(words, done), *initial))
    done.enter()


def _go_on_if(truth: Int, done: Label) -> None:
    more, finished = fork(truth)
    done.add_incoming(finished)
    if more is None:
        raise Unreachable
    builder.state = more


def _steps(start: Int, stop: Int, step: int, consume: Callable[[Int], None]) -> None:
    start, stop = start.refined(), stop.refined()
    low, high = (start.low, stop.high - 1) if step > 0 else (stop.low + 1, start.high)
    if low > high:
        return

    def iteration(words: Leaves, done: Label) -> Leaves:
        counter = Int(words[0])
        _go_on_if(integers.less(counter, stop) if step > 0 else integers.less(stop, counter), done)
        if (high - low) // abs(step) > MAX_ITERATIONS_WITHOUT_FUEL:
            memory.burn_fuel(is_finite=high - low <= MAX_ITEMS)
        counter = Int(words[0], low, high)
        consume(counter)
        if builder.kernel_mode:
            return [builder.binary("add", words[0], step, flags="nsw")]
        return [integers.add(Int(words[0], low, high), step).ref]

    _until_done(iteration, start.ref)


def _over_bits(source: BitSet, consume: Consumer) -> None:
    def iteration(words: Leaves, done: Label) -> Leaves:
        word = Word.from_parts(words)
        _go_on_if(Word(0).below(word), done)
        consume(source.lowest(word))
        return (word & word - 1).parts()

    _until_done(iteration, *source.word.parts())


def _over_range(span: Any, consume: Consumer) -> None:
    start, stop, step = (as_index(part).refined() for part in span.parts.values())
    if step.known is None:
        return iterate(call_special(span, "__iter__"), consume)
    as_loop = functools.partial(_steps, start, stop, step.known, consume)
    extent = _distance(start, stop)
    if extent is None or extent // step.known > 1 << 32:
        return as_loop()
    offsets = range(0, extent, step.known)
    return _unroll_or_loop(
        len(offsets), lambda index: consume(binary("add", start, Int(offsets[index]))), as_loop
    )


def _distance(start: Int, stop: Int) -> int | None:
    if start.known is not None and stop.known is not None:
        return stop.known - start.known
    return None


@primitive(range)
def _range(*bounds: Value) -> Value:
    if not 1 <= len(bounds) <= 3:
        fail(TypeError)
    numbers = [as_index(bound) for bound in bounds]
    start, stop, step = [Int(0), *numbers, Int(1)] if len(numbers) == 1 else [*numbers, Int(1)][:3]
    guard(integers.unequal(step, 0), ValueError)
    return Record(range, {"start": start, "stop": stop, "step": step})


@primitive()
def in_set_order(make_items: Value) -> Value:
    """The items that a function gives, which CPython may meet in another order."""

    def produce(function: Value, consume: Consumer) -> None:
        over_set(lambda body: iterate(call(function, [], {}), body), consume)

    return Generator(produce, make_items)


@primitive()
def in_set_arrangement(chosen: Value) -> Value:
    """Gives one tuple, whose items CPython may have in another order."""
    return Generator(in_any_arrangement, chosen)


@primitive(split=1)
def entries(mapping: Value) -> Value:
    """A dict's (key, value) pairs."""
    return Generator(over_entries, mapping)
