"""Compare compiled rules with CPython, at states that the search has expanded.

The compiler is meant to be exact, and this is the net under it. Most faults in a compiler show at
most states, so code that is new to the process is checked at many, and after that now and then.
The checks are timed too, which shows the rare rules that compile to something far slower.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import perf_counter
from weakref import WeakKeyDictionary

from fewest.compiler import Unsupported
from fewest.model.errors import brief
from fewest.model.moves import State
from fewest.runtime import jit
from fewest.search.history import kept_for
from fewest.search.native.rule_runner import RuleRunner
from fewest.search.problem import Problem
from fewest.states.batch import Batch
from fewest.states.compiled_rule import CompiledRule
from fewest.states.layout import Layout
from fewest.states.rules import PackedRules
from fewest.stores.packed_states import read_states

NEW_CODE_STATES = 32
_NEW_CODE_SECONDS = 0.003
_SHARE_OF_TIME = 0.005
_MAX_PAUSE_SECONDS = 5.0

_MAX_SLOWDOWN = 8
_SLOW_STATE_SECONDS = 30e-6
"""Compiled code that takes less for a state is not counted, since calling it takes some of that."""
_TOLERATED_SECONDS = 0.002
_TIMINGS = 3
"""The first fills the memos and touches the memory, and any may be interrupted."""

_checked_states: WeakKeyDictionary[jit.Code, int] = WeakKeyDictionary()


class _Schedule:
    next_check = 0.0


class SpotChecker:
    """Raises `Unsupported`, which sends the search back to Python, where the two disagree.

    With `is_shared`, all the searches with these rules keep to one schedule. If it `may_give_up`,
    it also raises where compiled code is several times as slow as CPython.
    """

    _lag = 0.0
    """The seconds by which compiled code has been slower than it may be, in the latest checks."""

    def __init__(
        self, problem: Problem, rules: PackedRules, is_shared: bool, may_give_up: bool
    ) -> None:
        self._problem, self._rules, self._may_give_up = problem, rules, may_give_up
        self._schedule = kept_for(problem.moves, _Schedule) if is_shared else _Schedule()
        self._runner = RuleRunner()
        judges = {"goal": problem.is_goal, "heuristic": problem.heuristic, "key": problem.key}
        self._judges = {name: judge for name, judge in judges.items() if judge is not None}

    @property
    def is_due(self) -> bool:
        """Whether another check would keep them within their small share of the time."""
        return perf_counter() >= self._schedule.next_check

    def note_check(self, started: float) -> None:
        """Put the next check off, after one that began at this time."""
        pause = (
            0
            if self._may_give_up and self._lag > 0
            else (perf_counter() - started) / _SHARE_OF_TIME
        )
        self._schedule.next_check = started + min(pause, _MAX_PAUSE_SECONDS)

    def note_widening(self) -> None:
        self._runner.clear()

    def check_first_states(self, name: str, sample: Callable[[int], Sequence[int]]) -> None:
        """Check every rule, at some of the first states that a search has expanded."""
        moves, judges = self._rules.compiled(name), self._judges if name == "moves" else {}
        codes = [moves.code, *(self._rules.compiled(each).code for each in judges)]
        checked = min([_checked_states.get(code, 0) for code in codes])
        is_new = checked < NEW_CODE_STATES
        if not is_new and not self.is_due:
            return
        started = perf_counter()
        for packed in sample(NEW_CODE_STATES - checked if is_new else 1):
            self.check_moves(packed, name, moves)
            for judge in judges:
                self.check_judge(packed, judge, self._rules.compiled(judge))
            checked += 1
            if perf_counter() > started + _NEW_CODE_SECONDS:
                checked = NEW_CODE_STATES
                break
        if is_new:
            _checked_states.update(dict.fromkeys(codes, checked))
        else:
            self.note_check(started)

    def check_moves(self, packed: int, name: str, rule: CompiledRule) -> None:
        """Check a rule for "moves" or "back" at one state."""
        problem, layout = self._problem, self._rules.layout
        state, moves = layout.unpack(packed), problem.back if name == "back" else problem.moves
        if (batch := self._run(rule, packed, lambda: problem.expand(state, moves))) is None:
            return
        children = read_states(batch.results.address, batch.produced, layout.words)
        costs = [batch.costs[index] if problem.weighted else 1 for index in range(len(children))]
        steps, error = problem.expand(state, moves)
        if isinstance(error, RecursionError):
            return  # CPython's memo is cold, which says nothing of the compiled code
        expected = Counter((_code(layout, child), cost) for child, _, cost in steps)
        if error or dict(expected) != Counter(zip(children, costs, strict=True)):
            raise _disagreement(name, state)

    def check_judge(self, packed: int, name: str, rule: CompiledRule) -> None:
        """Check a rule for "goal", "heuristic" or "key" at one state."""
        layout, keys = self._rules.layout, self._rules.key_layout
        state, judge = layout.unpack(packed), self._judges[name]
        if (batch := self._run(rule, packed, lambda: judge(state))) is None:
            return
        try:
            given = judge(state)
            if name == "goal":
                agrees = bool(given) == bool(batch.results[0])
            elif name == "heuristic":
                agrees = float(self._problem.as_estimate(state, given)) == batch.costs[0]
            else:
                agrees = [keys.find(given)] == read_states(batch.results.address, 1, keys.words)
        except RecursionError:
            return
        except Exception:
            agrees = False
        if not agrees:
            raise _disagreement(name, state)

    def _run(
        self, rule: CompiledRule, packed: int, in_python: Callable[[], object]
    ) -> Batch | None:
        """The results for a state, unless the rule is unsure of it."""
        seconds = math.inf
        for _ in range(_TIMINGS if self._may_give_up else 1):
            started = perf_counter()
            batch = self._runner.run(rule, packed, self._rules.layout.words)
            if (seconds := min(seconds, perf_counter() - started)) < _SLOW_STATE_SECONDS:
                self._lag = max(self._lag - _SLOW_STATE_SECONDS, 0)
                return batch
        if self._may_give_up and batch is not None:
            self._note_lag(seconds - _MAX_SLOWDOWN * min(map(_time_of, [in_python] * 2)))
        elif self._may_give_up and seconds > _TOLERATED_SECONDS:
            self._note_lag(seconds)  # a guard may fail only once the arena or the fuel is used up
        return batch

    def _note_lag(self, seconds: float) -> None:
        self._lag = max(self._lag + min(seconds, _TOLERATED_SECONDS / 2), 0)  # one may be a fluke
        if self._lag > _TOLERATED_SECONDS:
            raise Unsupported(
                "rules that are slower once compiled, as when they copy large data at each state",
                "index or search that data instead",
            )


def _time_of(action: Callable[[], object]) -> float:
    started = perf_counter()
    with suppress(Exception):  # the check itself meets it
        action()
    return perf_counter() - started


def _code(layout: Layout, state: State) -> int | None:
    code = layout.pack(state)
    return layout.find(state) if code is None else code


def _disagreement(name: str, state: State) -> Unsupported:
    return Unsupported(
        f"compiled code for {name} that disagrees with CPython at {brief(state)}",
        "unless the rules changed during the search, please report this",
    )
