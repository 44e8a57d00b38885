"""Pour milk between five unmarked churns until the three largest hold the same amount."""

from collections.abc import Iterator
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Churn:
    capacity: int
    litres: int = 0

    @property
    def room(self) -> int:
        return self.capacity - self.litres

    def pour_into(self, other: "Churn") -> tuple["Churn", "Churn"]:
        amount = min(self.litres, other.room)
        return (
            replace(self, litres=self.litres - amount),
            replace(other, litres=other.litres + amount),
        )


Dairy = tuple[Churn, ...]

START: Dairy = (Churn(36, 36), Churn(19), Churn(14), Churn(9), Churn(5))


def moves(state: Dairy) -> Iterator[Dairy]:
    for i, source in enumerate(state):
        for j, target in enumerate(state):
            if i == j or source.litres == 0 or target.room == 0:
                continue
            churns = list(state)
            churns[i], churns[j] = source.pour_into(target)
            yield tuple(churns)


def is_goal(state: Dairy) -> bool:
    return all(churn.litres == 12 for churn in state[:3])
