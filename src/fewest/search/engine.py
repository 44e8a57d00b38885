"""Choose the engine: CPython first, then native code once a search proves big enough to repay it.

The switch comes after a fixed amount of work, not of time, so that runs repeat. The native search
starts again from the start states while the Python one waits, to go on if the rules do not compile.
"""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias, TypeVar

from fewest.model.errors import LimitReached, NotCompilable
from fewest.model.moves import State
from fewest.model.options import Options
from fewest.model.results import Census, Path
from fewest.search.claims import Claims
from fewest.search.plain.engine import PlainEngine
from fewest.search.problem import Problem
from fewest.search.sweep import Pacer, Plan, Sweep
from fewest.search.watch import Watch

Answer = TypeVar("Answer")


class Engine(Pacer, Protocol):
    """What a question may ask of either engine."""

    problem: Problem

    def solve(self) -> Path:
        """A path of the fewest moves, by breadth-first search from one end, without keys."""

    def explore(self) -> Census:
        """The size of each layer, without keys."""

    def sweep(self, algorithm: str, plan: Plan) -> Sweep:
        """A sweep from the starts that faces the goals."""


Question: TypeAlias = Callable[[Engine], Answer]


class _Answered(BaseException):
    """Carries the native engine's answer out of the Python search that was waiting for it."""


def answer(question: Question[Answer], problem: Problem, options: Options) -> Answer:
    """The answer to a question, from the engine that the options and the size call for."""
    watch = Watch(options)
    try:
        if problem.has_claims:
            Claims(problem).check_ends()
        if watch.wanted_engine == "native":
            return _natively(question, problem, watch, [])
        engine = PlainEngine(problem, watch)
        if watch.wanted_engine == "auto":
            engine.hand_over = lambda seen: _hand_over(question, problem, watch, seen)
        return question(engine)
    except _Answered as answered:
        result: Answer = answered.args[0]
        return result
    finally:
        watch.close()


def _hand_over(question: Question[Any], problem: Problem, watch: Watch, seen: list[State]) -> None:
    algorithm, states, bound = watch.algorithm, watch.states, watch.bound
    limit = None
    try:
        result = _natively(question, problem, watch, seen)
    except _CannotCompile as error:
        watch.reason = str(error)
    except LimitReached as error:
        if error.lower_bound >= bound:
            raise
        limit = error.limit  # the waiting search has proved more
    else:
        raise _Answered(result)
    watch.begin("python", algorithm, "dict")
    watch.states, watch.bound, watch.fallbacks = states, bound, 0
    if limit is not None:
        raise watch.limit_reached(limit)
    watch.discount_memory()


class _CannotCompile(Exception):
    """Unlike `NotCompilable`, it cannot have come from a search within the user's rules."""


def _natively(
    question: Question[Answer], problem: Problem, watch: Watch, seen: list[State]
) -> Answer:
    from fewest.compiler import Unsupported
    from fewest.search.native.engine import NativeEngine

    try:
        return question(NativeEngine(problem, watch, seen))
    except Unsupported as error:
        kind = NotCompilable if watch.wanted_engine == "native" else _CannotCompile
        raise kind(str(error)) from None
