"""Making containers and taking them apart."""

import itertools
from collections.abc import Sequence

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import NeedsUnrolling, Unsupported
from fewest.compiler.operations.dispatch import (
    BoundMethod,
    PreludeHook,
    by_kind,
    call,
    is_mixed,
    primitive,
    run,
)
from fewest.compiler.operations.eager_iteration import all_items, ask_length
from fewest.compiler.operations.reordering import runs_code
from fewest.compiler.operations.sequences import item_at, items_of, sequence, subsequence
from fewest.compiler.shapes.arrays import KnownEntries, Unordered, length_of
from fewest.compiler.values import dict_uses, integers, objects
from fewest.compiler.values.abstract import (
    Cell,
    Const,
    Int,
    Items,
    Value,
    contents,
    known,
    refine,
    wrap,
)
from fewest.compiler.values.guards import fail, guard


@primitive()
def empty(kind: Value) -> Value:
    """A new list, deque, set or dict of a kind."""
    made = known(kind)
    return Cell(Items(made, ()) if made in objects.LISTS else KnownEntries(made, (), ()))


def _as_sequence(value: Value) -> Value:
    return value if objects.is_sequence(value.kind) else all_items(value)


def spread(value: Value) -> Sequence[Value]:
    """The arguments that `*value` stands for."""
    items = items_of(sequence(_as_sequence(refine(value))))
    if items is None:
        raise NeedsUnrolling(
            "`*` before a sequence whose length varies", "pass the sequence itself"
        )
    return items


def call_starred(callee: Value, value: Value) -> Value:
    """`callee(*value)`. For a few built-ins, even the number of arguments may vary."""
    if type(callee) is BoundMethod and known(callee.function) in (set.union, frozenset.union):
        run(ask_length, value)
        return call(Const(UNION_OF_ALL), [*callee.first, value], {})
    if type(callee) is BoundMethod and known(callee.function) in _DIFFERENCES:
        run(ask_length, value)
        return call(Const(DIFFERENCE_OF_ALL), [*callee.first, value], {})
    if known(callee) is itertools.chain:
        value = _as_sequence(refine(value))
        if type(contents(value)) is Unordered or items_of(sequence(value)) is None:
            return run(itertools.chain.from_iterable, run(tuple, value))  # type: ignore[no-any-return]
    if known(callee) is zip:
        value = _as_sequence(refine(value))
        if items_of(sequence(value)) is None:
            return call(Const(COLUMNS), [run(tuple, value)], {})
    return call(callee, spread(value), {})


def spread_keywords(value: Value) -> dict[str, Value]:
    """The arguments that `**value` stands for."""
    inner = contents(refine(value))
    if type(inner) is Const and inner.kind is dict:
        dict_uses.note(inner.value)
        named = {name: wrap(item) for name, item in inner.value.items()}
    elif type(inner) is KnownEntries and inner.kind is dict:
        named = dict(zip(map(known, inner.keys), inner.values, strict=True))
    else:
        raise Unsupported("`**` before a dict whose keys vary", "pass the dict itself")
    return named if all(type(name) is str for name in named) else fail()


def unpack(value: Value, count: int, star: int | None = None) -> Sequence[Value]:
    """The values for so many targets. The one at `star` takes a list of what the others leave."""
    value = refine(value)
    if is_mixed(value):
        return spread(by_kind(value, lambda each: Items(tuple, tuple(unpack(each, count, star)))))
    if value.kind in objects.SETS and count == 1 and star is None:
        return [run(ONLY_ITEM, value)]
    if type(value) is Const and value.kind is tuple and len(value.value) == count:
        value = objects.destructure(value)
    source = sequence(_as_sequence(value))
    length = length_of(source)
    if star is None:
        if builder.handlers and known(runs_code(value)):
            with builder.using(handlers=()):  # CPython draws only one item too many
                guard(integers.at_most(length, count + 1), ValueError)
        guard(integers.equal(length, count), ValueError)
        return [item_at(source, Int(index)) for index in range(count)]
    guard(integers.at_most(count - 1, length), ValueError)
    end = integers.subtract(length, count - star - 1)
    return [
        *(item_at(source, Int(index)) for index in range(star)),
        Cell(subsequence(source, Int(star), end, list)),
        *(item_at(source, integers.add(end, index)) for index in range(count - star - 1)),
    ]


COLUMNS = PreludeHook("the columns of some rows")
UNION_OF_ALL = PreludeHook("the union of some iterables")
DIFFERENCE_OF_ALL = PreludeHook("a set without the items of some iterables")
_DIFFERENCES = set.difference, frozenset.difference
ONLY_ITEM = PreludeHook("the one item of a set")


@primitive()
def viewed(view: Value) -> Value:
    """The dict behind a constant view."""
    return wrap(objects.mapping_behind(known(view)))
