"""Run a compiled test or score over the packed states of a finished search."""

import ctypes
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from fewest.compiler import Unsupported
from fewest.model.moves import Move, State
from fewest.runtime.lowlevel import Words
from fewest.search.native.unpacking_check import doubt_about, may_doubt
from fewest.states.compiled_rule import CompiledRule
from fewest.states.layout import Layout
from fewest.states.rules import PackedRules, Role


def compiled_batches(
    function: Callable[[State], Any],
    checked: Callable[[State], Any],
    states: Any,
    size: int,
    is_test: bool,
) -> Iterator[list[Any]] | None:
    """The results for `NativeStates`, `size` at a time, or None if it does not compile."""
    try:
        rule = _compiled(function, Role.TEST if is_test else Role.SCORE, states)
    except Unsupported:
        return None
    return _batches(checked, rule, states, size, is_test)


def require_one_score(score: Callable[[State], Any], search: Any, size: int) -> None:
    """Raise `Unsupported` unless the scores are proved to be those that the Python engine gets.

    They may not show a rebuilt set's order, a zero's sign, or keys that compiled moves did not add.
    """
    states, problem, is_ordered = search.states, search.problem, _as_test(score)
    if search.expander.compiled("moves").skips_writes:
        functions = {"moves": (problem.moves, Role.MOVES), "score": (is_ordered, Role.TEST)}
        PackedRules(functions, [states[0]], (), (), problem.weighted, Move, layout=states.layout)
    if loses_details(states):
        deque(_undoubted_batches(is_ordered, states, size), maxlen=0)


def is_pure_score(score: Callable[[State], Any], start: State, layout: Layout) -> bool:
    """Whether it compiles, and so has no effect."""
    functions = {"moves": (_as_test(score), Role.TEST)}
    try:
        PackedRules(functions, [start], (), (), False, Move, layout=layout)
    except Unsupported:
        return False
    return True


def _as_test(score: Callable[[State], Any]) -> Callable[[State], Any]:
    def is_ordered(state: State) -> Any:
        value = score(state)
        return value <= value

    return is_ordered


def sure_verdicts(test: Callable[[State], object], states: Any, size: int) -> bytes | None:
    """A test's verdicts, or None unless they are proved to be those on the user's own states."""
    try:
        return bytes(map(bool, chain.from_iterable(_undoubted_batches(test, states, size, test))))
    except Unsupported:
        return None


def _undoubted_batches(
    test: Callable[[State], object],
    states: Any,
    size: int,
    in_python: Callable[[State], object] = lambda _: None,
) -> Iterator[list[Any]]:
    rule = _compiled(test, Role.TEST, states)

    def unless_in_doubt(state: State) -> object:
        if (doubt := doubt_about(rule, state)) is not None:
            raise doubt
        return in_python(state)

    return _batches(unless_in_doubt, rule, states, size, is_test=True)


def loses_details(states: Any) -> bool:
    """Whether unpacking may change the order of a set, or the sign of a zero."""
    return may_doubt(states.layout.shape)


def _compiled(function: Callable[[State], Any], role: Role, states: Any) -> CompiledRule:
    functions = {"moves": (function, role)}
    rules = PackedRules(functions, [states[0]], (), (), False, Move, layout=states.layout)
    return rules.compiled("moves")


def _batches(
    checked: Callable[[State], Any], rule: CompiledRule, states: Any, size: int, is_test: bool
) -> Iterator[list[Any]]:
    batch, packed = rule.batch(), Words(states.packed.states.address)
    for first in range(0, len(states), size):
        batch.states, batch.count = (
            packed + first * states.layout.words,
            min(size, len(states) - first),
        )
        rule.run(batch)
        if batch.fallback_count and rule.is_watched:  # CPython might now change what it reads
            rest = range(first, len(states))
            parts = (rest[at : at + size] for at in range(0, len(rest), size))
            yield from (list(map(checked, states.at(part))) for part in parts)
            return
        data = memoryview(
            ctypes.string_at(batch.results if is_test else batch.costs, 8 * batch.count)
        )
        results: list[Any] = data.cast("Q").tolist() if is_test else data.cast("d").tolist()
        fallbacks = memoryview(ctypes.string_at(batch.fallbacks, 4 * batch.fallback_count)).cast(
            "I"
        )
        for index, state in zip(
            fallbacks, states.at([first + at for at in fallbacks]), strict=True
        ):
            results[index] = checked(state)
        yield results
