"""Run a compiled test or score over the packed states of a finished search."""

import ctypes
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from fewest.compiler import Unsupported
from fewest.compiler.shapes.base import Shape
from fewest.model.moves import Move, State
from fewest.runtime.lowlevel import Words
from fewest.search.native.unpacking_check import doubt_about
from fewest.states.compiled_rule import CompiledRule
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
    states, problem = search.states, search.problem

    def is_ordered(state: State) -> Any:
        value = score(state)
        return value <= value

    def require_no_doubt(state: State) -> None:
        if (doubt := doubt_about(rule, state)) is not None:
            raise doubt

    if search.expander.compiled("moves").skips_writes:
        functions = {"moves": (problem.moves, Role.MOVES), "score": (is_ordered, Role.TEST)}
        PackedRules(functions, [states[0]], (), (), problem.weighted, Move, layout=states.layout)
    if _loses_details(states.layout.shape):
        rule = _compiled(is_ordered, Role.TEST, states)
        deque(_batches(require_no_doubt, rule, states, size, is_test=True), maxlen=0)


def _loses_details(shape: Shape) -> bool:
    return shape.kind in (set, frozenset, float) or any(map(_loses_details, shape.parts))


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
