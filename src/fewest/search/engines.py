"""What the Python engine and the native one have in common."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeAlias, TypeVar

from fewest.model.errors import LimitReached
from fewest.model.moves import State
from fewest.model.results import Census, Path
from fewest.search.best_first import BestFirstSearch, Driver, Plan
from fewest.search.distances import Distances
from fewest.search.hints import hint_at_weights
from fewest.search.problem import Problem

Answer = TypeVar("Answer")


class Engine(Driver, Protocol):
    """What a query may ask of either engine."""

    problem: Problem

    def solve(self) -> Path:
        """A path of the fewest moves, by breadth-first search from one end, without keys."""

    def cheapest_path(self, algorithm: str, plan: Plan) -> Path:
        """A cheapest path, by best-first search."""

    def explore(self) -> Census:
        """The size of each layer."""

    def cheapest_paths(self, algorithm: str) -> BestFirstSearch:
        """A finished search whose tight edges include those of every cheapest path."""

    def distances(self, algorithm: str, plan: Plan) -> Distances:
        """The least cost of each state within the horizon."""

    def best_first(self, algorithm: str, plan: Plan) -> BestFirstSearch:
        """A best-first search from the starts towards the goals."""

    def first_successor(self) -> Iterable[State]:
        """The first state that a move gave, if any did."""


Query: TypeAlias = Callable[[Engine], Answer]


def ask(query: Query[Answer], engine: Engine) -> Answer:
    """An engine's answer to a query. An error gets a hint if there is one."""
    try:
        return query(engine)
    except Exception as error:
        if not engine.problem.weighted and not isinstance(error, LimitReached):
            for successor in engine.first_successor():
                hint_at_weights(error, engine.problem.starts[0], successor)
        raise
