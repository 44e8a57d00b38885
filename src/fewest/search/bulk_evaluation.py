"""Apply one of the user's functions to every state of a registry, compiled where that pays."""

from collections.abc import Callable, Iterator
from itertools import chain, compress, count
from typing import Any

from fewest.model.moves import State
from fewest.search.best_first import StateRegistry
from fewest.search.history import history_of

MIN_COMPILED_STATES = 50_000
"""CPython applies a function to so many packed states, over all calls, before it is compiled."""

BATCH = 4096


def evaluate(
    function: Callable[[State], Any],
    states: StateRegistry,
    checked: Callable[[State], Any],
    *,
    is_test: bool = False,
) -> Iterator[list[Any]]:
    """The results in order, `BATCH` at a time. An int may come as an equal float.

    CPython calls `checked`, which gives what the function does, or raises for an unusable result.
    """
    if not isinstance(states, list):
        history = history_of(function, evaluate)
        history.evaluated += len(states)
        if history.evaluated >= MIN_COMPILED_STATES:
            from fewest.search.native.bulk_evaluation import compiled_batches

            if (batches := compiled_batches(function, checked, states, BATCH, is_test)) is not None:
                return batches
    numbers = range(len(states))
    return (list(map(checked, states.at(numbers[at : at + BATCH]))) for at in numbers[::BATCH])


def numbers_where(test: Callable[[State], object], states: StateRegistry) -> list[int] | None:
    """The numbers of the states that pass a test.

    None if it might tell unpacked states from the user's own, by a set's order or a zero's sign.
    """
    if not isinstance(states, list):
        from fewest.search.native import bulk_evaluation as native

        if native.loses_details(states):
            verdicts = native.sure_verdicts(test, states, BATCH)
            return None if verdicts is None else list(compress(count(), verdicts))
    return list(compress(count(), chain.from_iterable(evaluate(test, states, test, is_test=True))))
