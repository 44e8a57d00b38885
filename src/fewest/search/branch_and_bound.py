"""`best`: a cheapest path to a state with the greatest score.

Without a bound, it reaches every state and scores them all. With one it is branch and bound. A
narrow beam search first finds a good score, since high scores tend to lie deep, where a search in
order of cost comes last. Then ordinary searches run on moves that are pruned by the bound. Each
time one has grown fourfold it scores what it has settled, and starts again if it can prune more.
"""

import math
import sys
from collections.abc import Callable, Iterator
from copy import copy
from typing import Any, NamedTuple

from fewest.model.errors import InvalidRules, LimitReached
from fewest.model.moves import Cost, State
from fewest.model.results import Path
from fewest.search.assumptions import AssumptionChecker
from fewest.search.best_first import BestFirstSearch, Plan, run_search
from fewest.search.bulk_evaluation import BATCH, evaluate
from fewest.search.engines import Engine
from fewest.search.monitor import SearchMonitor
from fewest.search.problem import Problem
from fewest.search.replay import replay

FIRST_ROUND_STATES = 1000

_GROWTH = 4
_BEAM_WIDTH = 32
_BEAM_DEPTH = 200
_NO_PARENT = object()


class _Candidate(NamedTuple):
    """A score, and the states from a start to one that has it."""

    score: Any
    waypoints: list[State]


def best(engine: Engine) -> Path:
    """A cheapest path to a state with the greatest score within `max_cost`."""
    problem, monitor = engine.problem, engine.monitor
    algorithm = "Dijkstra" if problem.weighted else "breadth-first"
    # No cheaper path reaches the proved score. The probed one is only known to be reachable.
    known = problem.first_scores
    known += [] if known else [_best_start(problem)]
    proved = probed = known[0]
    size, search = sys.maxsize, None
    try:
        if problem.bound is not None:
            known += [] if known[1:] else [_beam_search(problem, monitor, problem.bound, proved)]
            size, probed = FIRST_ROUND_STATES, known[1]
        while True:
            if search is None:
                engine.problem = _pruned(problem, proved.score, probed.score)
                search = engine.best_first(algorithm, Plan(horizon=monitor.max_cost))
            is_done = run_search(search, engine, probes=False, size=size) or search.f is None
            monitor.check(len(search.states), monitor.bound)
            earlier, proved = proved, _better(proved, _best_settled(problem, search))
            if problem.checks_claims:
                AssumptionChecker(problem).check_among(search.states)
            if is_done:
                return _path(problem, monitor, proved, probed)
            size = _GROWTH * max(size, len(search.states))
            if proved is not earlier and proved.score >= probed.score:
                search = None
    except LimitReached as error:
        if error.partial is None:
            so_far = proved if search is None else _best_settled(problem, search)
            error.partial = _path(problem, monitor, _better(proved, so_far), probed)
        raise
    finally:
        engine.problem = problem  # the engine may be asked again, from the first score


def _better(first: _Candidate, second: _Candidate) -> _Candidate:
    return second if second.score > first.score else first


def _pruned(problem: Problem, proved: Any, probed: Any) -> Problem:
    """The problem in which a state has moves only if it may beat one score and equal another."""
    moves, bound = problem.moves, problem.bound
    if bound is None:
        return problem

    def pruned_moves(state: State) -> Iterator[Any]:
        most = bound(state)
        if most > proved and most >= probed:
            yield from moves(state)

    pruned = copy(problem)
    pruned.moves, pruned.checks_claims = pruned_moves, False
    return pruned


def _best_start(problem: Problem) -> _Candidate:
    start = max(problem.starts, key=problem.score_of)
    return _Candidate(problem.score_of(start), [start])


def _best_settled(problem: Problem, search: BestFirstSearch) -> _Candidate:
    """Among the states whose cost is final, the first of the cheapest with the greatest score."""
    assert problem.score is not None
    costs, settled = search.cost_column(), math.inf if search.f is None else search.f
    if not isinstance(search.states, list):
        from fewest.search.native.bulk_evaluation import require_one_score

        require_one_score(problem.score, search, BATCH)
    winner, top = 0, problem.score_of(search.states[0])
    for batch, scores in enumerate(evaluate(problem.score, search.states, problem.score_of)):
        first = batch * BATCH
        try:
            greatest = max(scores)
            is_worse = greatest < top
        except TypeError as error:
            raise InvalidRules(f"score must give values that can be ordered: {error}") from None
        if is_worse or (greatest == top and not problem.weighted):
            continue
        for number, score in enumerate(scores, first):
            if not score < top:
                cost = costs[number]
                is_final = cost <= settled or not problem.weighted
                if is_final and (score != top or cost < costs[winner]):
                    winner, top = number, problem.score_of(search.states[number])
    return _Candidate(top, search.states.at(search.ancestry(winner)))


def _beam_search(
    problem: Problem, monitor: SearchMonitor, bound: Callable[[State], Any], start: _Candidate
) -> _Candidate:
    """A high score, found by following only the most promising states of each depth."""
    parents: dict[State, State] = dict.fromkeys(problem.starts, _NO_PARENT)
    beam: list[tuple[State, Cost]] = [(each, 0) for each in problem.starts]
    top, [winner] = start
    for _ in range(_BEAM_DEPTH):
        children = []
        for state, spent in beam[:_BEAM_WIDTH]:
            for child, _, cost in problem.expand(state)[0]:
                if child not in parents and spent + cost <= monitor.max_cost:
                    parents[child], score = state, problem.score_of(child)
                    if score > top:
                        top, winner = score, child
                    children.append((bound(child), score, child, spent + cost))
        children.sort(key=lambda child: child[:2], reverse=True)
        beam = [(child, cost) for most, _, child, cost in children if most > top]
        monitor.check(monitor.states, monitor.bound)
    waypoints = [winner]
    while (parent := parents[waypoints[-1]]) is not _NO_PARENT:
        waypoints.append(parent)
    return _Candidate(top, waypoints[::-1])


def _path(problem: Problem, monitor: SearchMonitor, proved: _Candidate, probed: _Candidate) -> Path:
    """The proved path, unless a limit or a false bound kept the search below the beam's score."""
    winner = _better(proved, probed)
    path = replay(problem, winner.waypoints, monitor)
    if problem.checks_claims:
        AssumptionChecker(problem).check_bounds(path.states)
    if winner is not proved:
        path._lower_bound = 0
    return path
