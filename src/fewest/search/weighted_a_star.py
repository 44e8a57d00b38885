"""Weighted A* (Pohl 1970): with estimates `within` times as large, a path costs at most `within`
times the least."""

import copy
import math
from collections.abc import Callable
from typing import Any

from fewest.model.errors import LimitReached
from fewest.model.moves import Cost, State
from fewest.model.results import Path
from fewest.search import queries
from fewest.search.assumptions import AssumptionChecker
from fewest.search.depth_first import Weights, quotient
from fewest.search.monitor import SearchMonitor
from fewest.search.problem import Problem
from fewest.search.tiering import run_query

_NOT_WITH_FLOATS = "'decimal.Decimal'", "too large to convert to float"
"""Parts of the errors of costs that need a whole weight."""


def weighted_a_star(
    problem: Problem, heuristic: Any, monitor: SearchMonitor, within: float
) -> Path:
    """A path by A* with a heuristic that need not be the problem's own."""
    weights, max_cost = Weights.of(within), monitor.max_cost
    weight = weights.estimate if weights.cost == 1 else weights.estimate / weights.cost
    guided = copy.copy(problem)
    guided.heuristic = heuristic if weight == 1 else _scaled(heuristic, weight)
    guided.checks_claims = False  # the weighted estimates are no claim of the user's

    def least_cost(f: Cost) -> Cost:
        if weight == 1:
            return f
        return quotient(f, weight) if problem.weighted else math.ceil(f / weight - 1e-9)

    try:
        monitor.max_cost = max_cost * weight
        path = run_query(queries.a_star, guided, monitor)
    except LimitReached as error:
        monitor.max_cost, monitor.bound = max_cost, least_cost(error.lower_bound)
        unweighted = monitor.limit_reached(error.limit)
        if isinstance(known := error.partial, Path):
            unweighted.partial, known._lower_bound = known, min(known.cost, monitor.bound)
        raise unweighted from None
    except (TypeError, OverflowError) as error:
        if type(weight) is int or not any(it in str(error) for it in _NOT_WITH_FLOATS):
            raise
        monitor.max_cost, monitor.bound = max_cost, 0
        return weighted_a_star(problem, heuristic, monitor, math.floor(weight))
    finally:
        monitor.max_cost = max_cost
    if problem.checks_claims:
        AssumptionChecker(problem).check_path(path)
    if weight > 1:
        guided.heuristic = heuristic
        at_start = min(map(guided.estimate, problem.starts))
        path._lower_bound = min(path.cost, max(least_cost(path.cost), at_start))
    return path


def _scaled(heuristic: Callable[[State], Cost], weight: float) -> Callable[[State], Cost]:
    return lambda state: heuristic(state) * weight
