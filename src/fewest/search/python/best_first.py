"""Dijkstra's algorithm and A* on dicts and lists. They take costs of any numeric type."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable
from heapq import heappop, heappush
from operator import itemgetter
from typing import Any

from fewest.model.moves import Cost, Move, Moves, State
from fewest.search.best_first import (
    ALL_EDGES,
    NEAR_TIE,
    STATES_FOR_EACH_ENTRY,
    BestFirstSearch,
    Edges,
    Plan,
)
from fewest.search.monitor import SearchMonitor
from fewest.search.problem import Problem, blame, comparable


class StateList(list[State]):
    """States by number, with the number of each state or key."""

    def __init__(self) -> None:
        self.numbers: dict[Hashable, int] = {}
        self.find: Callable[[Hashable], int | None] = self.numbers.get

    @classmethod
    def of(cls, states: Iterable[State]) -> StateList:
        """Distinct states, numbered in the order given."""
        made = cls()
        made.extend(states)
        made.numbers.update(zip(made, range(len(made)), strict=True))
        return made

    def at(self, numbers: Iterable[int]) -> list[State]:
        """The states that have these numbers."""
        return list(map(self.__getitem__, numbers))

    def __reduce__(self) -> tuple[Any, ...]:
        return StateList.of, (list(self),)


class PythonBestFirst(BestFirstSearch):
    """The open list is a bucket of (cost, number) entries for each f, and a heap of those f."""

    states: StateList
    costs: list[Cost]
    parents: list[int]
    opposite: PythonBestFirst | None = None
    stride = 1
    """How many entries one `advance` may take."""

    _round_size = 1

    def __init__(
        self,
        problem: Problem,
        plan: Plan,
        starts: tuple[State, ...],
        moves: Moves | None,
        monitor: SearchMonitor,
    ) -> None:
        """With no `moves`, it only holds the goals."""
        super().__init__(problem, plan)
        self.states, self.costs, self.parents, self.goals = StateList(), [], [], []
        self.edges = Edges([], [], [])
        self._moves, self._monitor = moves, monitor
        self._names: dict[int, Any] = {}
        self._buckets: dict[Cost, list[_Entry]] = {}
        self._f_values: list[Cost] = []
        self._stack: list[_Entry] = []
        self._round: list[_Entry] = []
        """What remains of the round, the next entry last."""
        for start in starts:
            number = len(self.states)
            if self.states.numbers.setdefault(problem.identify(start), number) == number:
                self.states.append(start)
                self.costs.append(0)
                self.parents.append(number)

    def begin(self) -> None:
        """Open the starts, once the opposite side is known."""
        opposite = {} if self.opposite is None else self.opposite.states.numbers
        for identity, number in self.states.numbers.items():
            if identity in opposite:
                self._meet(0, number, opposite[identity])
            if self.min_step and self.problem.is_goal is not None:
                self._test(number)
            f = 0 if self.problem.heuristic is None else self._f_of(self.states[number], 0)
            if f is not None:
                if f not in self._buckets:
                    heappush(self._f_values, f)
                self._buckets.setdefault(f, []).append((0, number))
        self.failed_at_f = -self.min_step
        self._begin_round()

    def steps_to(self, number: int) -> tuple[list[State], list[Any]]:
        ancestry = self.ancestry(number)
        return self.states.at(ancestry), [self._names.get(n) for n in ancestry[1:]]

    def progress(self) -> object:
        """All that the rules have decided on this side."""
        names = {number: comparable(name) for number, name in self._names.items()}
        reached = self.states, self.costs, self.parents, names, self.edges
        found = self.goals, self.incumbent, type(self.error)
        return reached, found, self._buckets, self._stack, self._round

    def advance(self, opposite_f: Cost, cost_bound: Cost, size: int) -> None:
        # One long loop over local variables, since a call for each move would double its time.
        problem, moves, f = self.problem, self._moves, self.f
        assert moves is not None and f is not None
        states, costs, parents, entries = self.states, self.costs, self.parents, self._round
        numbers, buckets, names = states.numbers, self._buckets, self._names
        opposite = {} if self.opposite is None else self.opposite.states.numbers
        weighted, has_keys = problem.weighted, problem.key is not None
        heuristic, f_values = problem.heuristic, self._f_values
        tests_early = problem.is_goal is not None and self.min_step
        tests_late = problem.is_goal is not None and not self.min_step
        records, horizon = self.plan.edges, self.plan.horizon
        has_horizon = horizon != math.inf
        sources, targets, edge_costs = self.edges
        results: Any = ()
        child: State = None
        edge_cost: Cost = 1
        expanded = generated = 0
        try:
            for _ in range(self.stride):
                spent, source = entries.pop()
                if spent == costs[source]:
                    self.is_new_f, state = False, states[source]
                    expanded += 1
                    if tests_late and self._test(source) and not self.finds_all:
                        self.f = max(f, spent)  # a float estimate may round an exact cost down
                        return
                    try:
                        results = moves(state)
                        for child in results:
                            generated += 1
                            name = None
                            if weighted and type(child) is tuple and len(child) == 2:
                                child, edge_cost = child
                                if type(edge_cost) not in _PLAIN_NUMBERS or not edge_cost >= 0:
                                    edge_cost = problem.step(state, (child, edge_cost))[2]
                            elif weighted:
                                child, name, edge_cost = problem.step(state, child)
                            elif type(child) is Move:
                                if child.cost != 1:
                                    problem.step(state, child)
                                child, name = child.state, child.name
                            cost = spent + edge_cost
                            identity = child
                            if has_keys:
                                try:
                                    identity = problem.identify(child)
                                except Exception as error:
                                    self.fail(error)
                                    continue
                            number = numbers.get(identity)
                            if records and (
                                number is None
                                or records == ALL_EDGES
                                or cost <= costs[number]
                                or (weighted and _is_near_tie(cost, costs[number]))
                            ):
                                sources.append(source)
                                targets.append(len(states) if number is None else number)
                                if weighted:
                                    edge_costs.append(edge_cost)
                            if number is None:
                                if has_horizon and cost > horizon:
                                    continue
                                number = numbers[identity] = len(states)
                                states.append(child)
                                costs.append(cost)
                                parents.append(source)
                            elif cost < costs[number]:
                                states[number], costs[number], parents[number] = child, cost, source
                                names.pop(number, None)
                            else:
                                continue
                            if name is not None:
                                names[number] = name
                            if (
                                (tests_early and self._test(number))
                                or (
                                    opposite
                                    and identity in opposite
                                    and self._meet(cost, number, opposite[identity])
                                )
                            ) and self.is_solved(f + opposite_f):
                                return
                            child_f = cost
                            if heuristic is not None:
                                try:
                                    estimate = heuristic(child)
                                    if type(estimate) is not int or estimate < 0:
                                        estimate = problem.as_estimate(child, estimate)
                                        if estimate == math.inf:
                                            continue
                                    child_f += estimate
                                except Exception as error:
                                    self.fail(error)
                                    continue
                                if child_f < f:
                                    child_f = f
                            if (bucket := buckets.get(child_f)) is None:
                                buckets[child_f] = [(cost, number)]
                                heappush(f_values, child_f)
                            else:
                                bucket.append((cost, number))
                    except Exception as error:
                        self.fail(blame(error, state, results, child))
                if not entries:
                    entries, f = self._begin_round(), self.f
                    if f is None or (
                        self.is_new_f
                        and (
                            self.error is not None
                            or f + opposite_f > cost_bound
                            or len(states) > size
                            or self.is_solved(f + opposite_f)
                        )
                    ):
                        return
        finally:
            self._monitor.expanded += expanded
            self._monitor.generated += generated

    def _begin_round(self) -> list[_Entry]:
        """Choose the entries of the next round. Their top one is not stale."""
        stack, f_values, costs = self._stack, self._f_values, self.costs
        has_heuristic = self.problem.heuristic is not None
        while True:
            if f_values and (not stack or f_values[0] == self.f):
                f = heappop(f_values)
                stack += self._buckets.pop(f)
                if f != self.f:
                    self.f, self.is_new_f = f, True
                    if has_heuristic:
                        stack.sort(key=_COST)
                        self._round_size = 1 + len(costs) // STATES_FOR_EACH_ENTRY
            elif not stack:
                self.f, self.is_new_f = None, True
                return stack
            while stack:
                cost, number = stack[-1]
                if cost == costs[number]:
                    size = self._round_size if has_heuristic else len(stack)
                    self._round = entries = stack[: -size - 1 : -1]
                    del stack[-size:]
                    return entries
                stack.pop()

    def _f_of(self, state: State, cost: Cost) -> Cost | None:
        """The cost plus the estimate, or None if the state leads nowhere."""
        try:
            estimate = self.problem.estimate(state)
            return None if estimate == math.inf else cost + estimate
        except Exception as error:
            self.fail(error)
            return None

    def _test(self, number: int) -> bool:
        """Whether a state satisfies the goal's predicate. The first that does is the incumbent."""
        assert self.problem.is_goal is not None
        try:
            if not self.problem.is_goal(self.states[number]):
                return False
        except Exception as error:
            self.fail(error)
            return False
        self.goals.append(number)
        if self.incumbent is None:
            self.incumbent_cost, self.incumbent = self.costs[number], (number, 0)
        return True

    def _meet(self, cost: Cost, here: int, there: int) -> bool:
        """Whether the way through a state that both sides hold is the new incumbent."""
        assert self.opposite is not None
        total = cost + self.opposite.costs[there]
        if self.incumbent is not None and total >= self.incumbent_cost:
            return False
        self.incumbent_cost, self.incumbent = total, (here, there)
        return True


def _is_near_tie(cost: Cost, least: Cost) -> bool:
    """Whether a cost may exceed the least only by rounding."""
    return (type(cost) is float or type(least) is float) and cost <= least * NEAR_TIE


_Entry = tuple[Cost, int]
_COST = itemgetter(0)
_PLAIN_NUMBERS = (int, float)
