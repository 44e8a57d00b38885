"""A sweep on dicts and lists. It takes costs of any numeric type."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable
from heapq import heappop, heappush
from typing import Any

from fewest.model.moves import Cost, Move, Moves, State
from fewest.search.problem import Problem, blame
from fewest.search.sweep import ALL_EDGES, Edges, Plan, Sweep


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

    def __reduce__(self) -> tuple[Any, ...]:
        return StateList.of, (list(self),)


class PlainSweep(Sweep):
    """Each level is a bucket of state numbers, and a heap orders the buckets."""

    states: StateList
    costs: list[Cost]
    parents: list[int]
    far: PlainSweep | None = None
    stride = 1
    """How many states one `advance` may expand."""

    def __init__(
        self, problem: Problem, plan: Plan, starts: tuple[State, ...], moves: Moves | None
    ) -> None:
        """With no `moves`, it only holds the goals."""
        super().__init__(problem, plan)
        self.states, self.costs, self.parents, self.goals = StateList(), [], [], []
        self.edges = Edges([], [], [])
        self._moves = moves
        self._names: dict[int, Any] = {}
        self._waiting: list[bool] = []
        self._buckets: dict[Cost, list[int]] = {}
        self._levels: list[Cost] = []
        self._current: list[int] = []
        for start in starts:
            number = len(self.states)
            if self.states.numbers.setdefault(problem.identify(start), number) == number:
                self.states.append(start)
                self.costs.append(0)
                self.parents.append(number)
                self._waiting.append(True)

    def begin(self) -> None:
        """Queue the starts, once the far side is known."""
        for identity, number in self.states.numbers.items():
            if self.far is not None and (there := self.far.states.find(identity)) is not None:
                self._meet(0, number, there)
            if self.step and self.problem.is_goal is not None:
                self._test(number)
            level = self._level_of(self.states[number], 0)
            if level is not None:
                if level not in self._buckets:
                    heappush(self._levels, level)
                self._buckets.setdefault(level, []).append(number)
        self.failed_at = -self.step
        self._find_level()

    def steps_to(self, number: int) -> tuple[list[State], list[Any]]:
        lineage = self.lineage(number)
        return [self.states[n] for n in lineage], [self._names.get(n) for n in lineage[1:]]

    def advance(self, base: Cost, ceiling: Cost, size: int) -> None:
        problem, moves, level = self.problem, self._moves, self.level
        assert moves is not None and level is not None
        states, costs, parents, waiting = self.states, self.costs, self.parents, self._waiting
        numbers, buckets, names, current = states.numbers, self._buckets, self._names, self._current
        far = {} if self.far is None else self.far.states.numbers
        weighted, has_keys = problem.weighted, problem.key is not None
        is_guided = problem.heuristic is not None
        tests_early = problem.is_goal is not None and self.step
        tests_late = problem.is_goal is not None and not self.step
        records, horizon = self.plan.edges, self.plan.horizon
        has_horizon = horizon != math.inf
        sources, targets, prices = self.edges
        results: Any = ()
        child: State = None
        price: Cost = 1
        for _ in range(self.stride):
            source = current.pop()
            waiting[source] = self.is_fresh = False
            state, spent = states[source], costs[source]
            if tests_late and self._test(source) and not self.finds_all:
                return
            try:
                results = moves(state)
                for child in results:
                    name = None
                    if weighted and type(child) is tuple and len(child) == 2:
                        child, price = child
                        if type(price) not in _PLAIN_NUMBERS or not price >= 0:
                            problem.step(state, (child, price))
                    elif weighted:
                        child, name, price = problem.step(state, child)
                    elif type(child) is Move:
                        if child.cost != 1:
                            problem.step(state, child)
                        child, name = child.state, child.name
                    cost = spent + price
                    identity = child
                    if has_keys:
                        try:
                            identity = problem.identify(child)
                        except Exception as error:
                            self.fail(error)
                            continue
                    number = numbers.get(identity)
                    if records and (
                        number is None or records == ALL_EDGES or cost <= costs[number]
                    ):
                        sources.append(source)
                        targets.append(len(states) if number is None else number)
                        if weighted:
                            prices.append(price)
                    if number is None:
                        if has_horizon and cost > horizon:
                            continue
                        number = numbers[identity] = len(states)
                        states.append(child)
                        costs.append(cost)
                        parents.append(source)
                        waiting.append(True)
                        if tests_early:
                            self._test(number)
                    elif cost < costs[number]:
                        states[number], costs[number], parents[number] = child, cost, source
                        waiting[number] = True
                        names.pop(number, None)
                    else:
                        continue
                    if name is not None:
                        names[number] = name
                    if far and identity in far:
                        self._meet(cost, number, far[identity])
                    if is_guided:
                        cost = self._level_of(child, cost)
                        if cost is None:
                            continue
                        if cost <= level:
                            # The newest first: among equals, they are the nearest to the goal.
                            current.append(number)
                            continue
                    if (bucket := buckets.get(cost)) is None:
                        buckets[cost] = [number]
                        heappush(self._levels, cost)
                    else:
                        bucket.append(number)
            except Exception as error:
                self.fail(blame(error, state, results, child))
            if not (current and waiting[current[-1]]):
                self._find_level()
                current, level = self._current, self.level
                if level is None:
                    return
                if self.is_fresh and (
                    self.error is not None or level + base > ceiling or len(states) > size
                ):
                    return
            if self.meeting is not None and self.is_solved(level + base):
                return

    def _find_level(self) -> None:
        """Bring a waiting state to the end of the current bucket."""
        current, waiting, level = self._current, self._waiting, self.level
        while True:
            while current and not waiting[current[-1]]:
                current.pop()
            if current or not self._levels:
                break
            level = heappop(self._levels)
            current = self._buckets.pop(level)
            if self.problem.heuristic is None:
                current.reverse()
            else:
                current.sort(key=self.costs.__getitem__)  # more spent means less to go
        if not current or level != self.level:
            self.level, self.is_fresh = level if current else None, True
        self._current = current

    def _level_of(self, state: State, cost: Cost) -> Cost | None:
        """Where a state should wait, or None if it leads nowhere."""
        if self.problem.heuristic is None:
            return cost
        try:
            estimate = self.problem.estimate(state)
            return None if estimate == math.inf else cost + estimate
        except Exception as error:
            self.fail(error)
            return None

    def _test(self, number: int) -> bool:
        assert self.problem.is_goal is not None
        try:
            if not self.problem.is_goal(self.states[number]):
                return False
        except Exception as error:
            self.fail(error)
            return False
        self.goals.append(number)
        if self.meeting is None:
            self.best, self.meeting = self.costs[number], (number, 0)
        return True

    def _meet(self, cost: Cost, here: int, there: int) -> None:
        assert self.far is not None
        total = cost + self.far.costs[there]
        if self.meeting is None or total < self.best:
            self.best, self.meeting = total, (here, there)


_PLAIN_NUMBERS = (int, float)
