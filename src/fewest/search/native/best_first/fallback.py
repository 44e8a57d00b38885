"""What CPython does for the best-first kernel: it judges the starts, and expands the states that
compiled code is unsure of. It calls the user's functions just where the Python engine would."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Protocol

from fewest.compiler import Unsupported
from fewest.compiler.errors import OnceCompiled
from fewest.model.errors import brief
from fewest.model.moves import Cost, State
from fewest.search.explicit.runner import EXACT_BELOW
from fewest.search.native.best_first.registry import NativeCosts, NativeStates
from fewest.search.native.expander import Expander
from fewest.states.rules import Repack

Successor = tuple[State, Hashable, float, float]
"""A state, its identity, the cost of the move, and a verdict: the estimate for A*, and with unit
costs whether it satisfies the goal's predicate."""


class Side(Protocol):
    """The side of a search that CPython works for."""

    expander: Expander
    rule: str
    states: NativeStates
    costs: NativeCosts
    min_step: int
    finds_all: bool

    def fail(self, error: Exception) -> None: ...
    def note_goal(self, number: int) -> None: ...
    def allow_fractions(self) -> None: ...


def judge_starts(side: Side, starts: Sequence[State]) -> list[Successor]:
    """The starts, as successors of nothing."""
    problem = side.expander.problem
    return _judged(side, 0, [(start, problem.identify(start), 0.0, 0.0) for start in starts])


def expand(side: Side, source: int) -> list[Successor] | None:
    """The successors of a state, or None if it is a goal that ends the search."""
    problem, state = side.expander.problem, side.states[source]
    if problem.is_goal is not None and not side.min_step and _is_goal(side, state):
        side.note_goal(source)
        if not side.finds_all:
            return None
    steps, failure = side.expander.expand_in_python(state, side.rule)
    side.expander.prepare_to_judge(step[0] for step in steps)
    successors = []
    for child, _, cost in steps:
        if type(cost) not in (int, float, bool) or EXACT_BELOW <= cost < math.inf:
            raise Unsupported(
                f"a move that costs {brief(cost)}, which no double stands for",
                "use floats, or ints below 2**53",
            )
        if type(cost) is float:
            side.costs.has_floats = True
            side.allow_fractions()
        else:
            side.costs.has_integers = True
        identity, error = side.expander.judge("key", child)
        if error is None:
            successors.append((child, identity, float(cost), 0.0))
        else:
            side.fail(error)
    successors = _judged(side, side.costs[source], successors)
    if failure is not None:
        side.fail(failure)
    return successors


def pack(expander: Expander, successors: list[Successor]) -> tuple[list[int], list[int]] | None:
    """The packed states and keys of some successors, or None if a layout must widen first."""
    states, too_wide = expander.pack([each[0] for each in successors])
    keys: list[int] = []
    if expander.problem.key is not None and not too_wide:
        keys, too_wide = expander.pack([each[1] for each in successors], are_keys=True)
    return None if too_wide else (states, keys)


def widen(expander: Expander, successors: list[Successor]) -> Repack:
    """Move the rules to layouts that hold these successors and their keys."""
    keys = []
    if expander.problem.key is not None:
        keys = expander.pack([each[1] for each in successors], are_keys=True)[1]
    return expander.widen(expander.pack([each[0] for each in successors])[1], keys)


def _judged(side: Side, spent: Cost, successors: list[Successor]) -> list[Successor]:
    """The successors, with a verdict on each that is new or cheaper."""
    problem = side.expander.problem
    if problem.heuristic is None and not (side.min_step and problem.is_goal is not None):
        return successors
    return list(_with_verdicts(side, spent, successors))


def _with_verdicts(side: Side, spent: Cost, successors: list[Successor]) -> Iterable[Successor]:
    least: dict[Hashable, Cost] = {}
    for state, identity, cost, verdict in successors:
        if identity not in least and side.states:
            number = side.states.find(identity)
            if number is not None:
                least[identity] = side.costs[number]
        if identity not in least or spent + cost < least[identity]:
            least[identity] = spent + cost
            verdict = float(_is_goal(side, state)) if side.min_step else _estimate(side, state)
        yield state, identity, cost, verdict


def _is_goal(side: Side, state: State) -> bool:
    verdict, error = side.expander.judge("goal", state)
    if error is not None:
        side.fail(error)
    return bool(verdict)


def _estimate(side: Side, state: State) -> float:
    """The heuristic's estimate. An infinite one keeps the state from being opened."""
    estimate, error = side.expander.judge("heuristic", state)
    if error is not None:
        side.fail(error)
        return math.inf
    if type(estimate) not in (int, float, bool):
        raise OnceCompiled(
            f"an estimate of {brief(estimate)}, which no double stands for",
            "use floats, or ints below 2**53",
        )
    if type(estimate) is float and estimate < math.inf and not estimate.is_integer():
        side.allow_fractions()
    return estimate if type(estimate) is float else float(min(estimate, 2**1000))
