"""Put a query to the native engine, and again in another way where that can mend a failure."""

from contextlib import suppress

from fewest.compiler import AmbiguousStates, Unsupported, reason_for
from fewest.compiler.errors import MixedTypes, OnceCompiled, UnsuitableLayout
from fewest.model.errors import LimitReached, NoSolution, NotCompilable
from fewest.model.moves import State
from fewest.model.results import Path
from fewest.search.engines import Answer, Query, ask
from fewest.search.history import history_of
from fewest.search.monitor import SearchMonitor
from fewest.search.native.engine import NativeEngine
from fewest.search.native.reordering import Reordered
from fewest.search.problem import Problem
from fewest.search.python.engine import PythonEngine

_TOO_DEEP = "a recursion that is too deep for CPython to replay", "use a loop"


class _ColdMemo(Unsupported):
    """CPython's stack overflowed in a state that native code had no trouble with.

    A recursive `functools.cache` helper does that if native code has filled only its own memo.
    """


def answer(
    query: Query[Answer],
    problem: Problem,
    monitor: SearchMonitor,
    samples: list[State],
    any_tie_order: bool,
) -> Answer:
    """States that mix types which can be equal are told apart by a key."""
    history = history_of(problem.moves, query)
    may_add_key = problem.key is None and problem.back is None
    if not (may_add_key and history.mixes_types):
        try:
            return _with_native_engine(query, problem, monitor, samples, any_tie_order)
        except MixedTypes:
            if not may_add_key:
                raise
    from copy import copy

    from fewest.states.mixed_types import canonical

    keyed = copy(problem)
    keyed.key, keyed.has_claims = canonical, True
    monitor.fallbacks, history.mixes_types = 0, True
    return _with_native_engine(query, keyed, monitor, samples, any_tie_order)


def _with_native_engine(
    query: Query[Answer],
    problem: Problem,
    monitor: SearchMonitor,
    samples: list[State],
    any_tie_order: bool,
) -> Answer:
    engine = NativeEngine(problem, monitor, samples, any_tie_order=any_tie_order)
    problem.has_overflowed = False
    try:
        try:
            return _at_a_goal(_in_one_order(query, engine), problem, monitor)
        except UnsuitableLayout:
            monitor.fallbacks = 0
        return _at_a_goal(_in_one_order(query, engine), problem, monitor)
    except Exception as error:
        is_outcome = isinstance(error, (NoSolution, LimitReached))
        if isinstance(error, RecursionError) or (problem.has_overflowed and not is_outcome):
            raise _ColdMemo(*_TOO_DEEP) from error
        raise
    finally:
        engine.close()


def _in_one_order(query: Query[Answer], engine: NativeEngine) -> Answer:
    while True:
        try:
            return ask(query, engine)
        except Reordered:
            engine.monitor.fallbacks = 0


def _at_a_goal(result: Answer, problem: Problem, monitor: SearchMonitor) -> Answer:
    """A fallback may have judged a rebuilt state, where a path holds the user's own."""
    is_goal = problem.is_goal if monitor.fallbacks else None
    if is_goal is not None and isinstance(result, Path) and not is_goal(result.states[-1]):
        raise AmbiguousStates("a goal that tells equal states apart", "go through sorted(...)")
    return result


def answer_or_refuse(query: Query[Answer], problem: Problem, monitor: SearchMonitor) -> Answer:
    """The answer for `engine="native"`, or else `NotCompilable`."""
    fresh = monitor.save()
    try:
        with suppress(_ColdMemo):
            return answer(query, problem, monitor, [], True)
        monitor.restore(fresh)
        query(PythonEngine(problem, monitor))  # which fills CPython's memo, or raises for itself
        monitor.restore(fresh)
        return answer(query, problem, monitor, [], True)
    except OnceCompiled as error:
        reason = reason_for(error, problem.moves)
    except Unsupported as error:
        raise NotCompilable(reason_for(error, problem.moves)) from None
    # The first release gave an answer for such rules, so this must not raise.
    monitor.restore(fresh)
    monitor.reason = reason
    return ask(query, PythonEngine(problem, monitor))
