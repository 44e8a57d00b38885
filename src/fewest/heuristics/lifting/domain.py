"""An invariant of the rules: a set of vectors that holds the first state, and that no move leaves.

It starts as that state alone, and widens until the operators lifted for it keep within it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from fewest.heuristics.errors import NotDerivable
from fewest.heuristics.lifting.branching import Box, Group
from fewest.heuristics.lifting.operators import Operator

MAX_VALUES = 256


class Domain:
    """Positions that exchange values form a group, with one alphabet and some conserved counts.

    `pointers` are positions, such as a stored index of the blank, whose values are followed case
    by case. For each case the domain knows the other positions whose values it settles.
    """

    def __init__(self, first: Sequence[Any], pointers: Sequence[int]) -> None:
        self._first, self.pointers = first, pointers
        self.groups = [Group((at,), Counter([value])) for at, value in enumerate(first)]
        self._alphabets = [{value: type(value)} for value in first]
        self._settled = {self._case(first): dict(enumerate(first)) if pointers else {}}
        items = Counter(value for at, value in enumerate(first) if at not in pointers)
        self._unique = {value for value, count in items.items() if count == 1}

    def boxes(self) -> Iterator[Box]:
        """Disjoint boxes that cover the domain. It may widen between one and the next."""
        done = 0
        while done < len(self._settled):
            settled = list(self._settled.values())[done]
            yield tuple(
                frozenset([settled[at]] if at in settled else alphabet)
                for at, alphabet in enumerate(self._alphabets)
            )
            done += 1

    def holds(self, vector: Sequence[Any]) -> bool:
        """Whether a vector is in the domain."""
        pairs = zip(vector, self._alphabets, strict=True)
        settled = self._settled.get(self._case(vector))
        if settled is None or any(
            alphabet.get(value) is not type(value) for value, alphabet in pairs
        ):
            return False
        for at, (positions, counts) in enumerate(self.groups):
            if at == positions[0]:
                found = Counter(vector[each] for each in positions)
                if any(found[value] != count for value, count in counts.items()):
                    return False
        return all(vector[at] == value for at, value in settled.items())

    def widen(self, operators: Sequence[Operator]) -> bool:
        """Take in all that the operators can give. False means that they kept within the domain."""
        merged = widened = False
        for operator in operators:
            for source, target in enumerate(operator.targets):
                if self.groups[source] is not self.groups[target]:
                    self._merge(source, target)
                    merged = True
        for operator in operators:
            widened |= self._settle(operator)
            for source, table in operator.changes.items():
                for old, new in table.items():
                    widened |= self._add(self._alphabets[source], new, type(new))
                    counts = self.groups[source].counts
                    if old != new and (old in counts or new in counts):
                        del counts[old], counts[new]
                        widened = True
        return merged or widened

    def _case(self, vector: Any) -> tuple[Any, ...]:
        return tuple(vector[position] for position in self.pointers)

    def _merge(self, one: int, other: int) -> None:
        positions = tuple(sorted(self.groups[one].positions + self.groups[other].positions))
        group = Group(positions, Counter(self._first[position] for position in positions))
        alphabet = self._alphabets[one]
        for value, kind in self._alphabets[other].items():
            self._add(alphabet, value, kind)
        for position in positions:
            self.groups[position], self._alphabets[position] = group, alphabet

    def _add(self, alphabet: dict[Any, type], value: Any, kind: type) -> bool:
        is_new = value not in alphabet
        if alphabet.setdefault(value, kind) is not kind:
            raise NotDerivable("equal values of two types, such as 1 and True, meet in one place")
        if len(alphabet) > MAX_VALUES:
            raise NotDerivable(f"an item of the state takes more than {MAX_VALUES} values")
        return is_new

    def _settle(self, operator: Operator) -> bool:
        """Keep, for the case that an operator leads to, only what this operator settles too."""
        if not self.pointers:
            return False
        known = {}
        for source, values in enumerate(operator.guard):
            if len(values) == 1:
                (value,) = values
                known[operator.targets[source]] = operator.changes.get(source, {}).get(value, value)
        before = self._settled.get(case := self._case(known))
        after = known if before is None else dict(before.items() & known.items())
        if after == before:
            return False
        self._settled[case] = after
        if lost := {value for at, value in (before or {}).items() if at not in after}:
            self._unsettle(lost & self._unique)
        return True

    def _unsettle(self, values: set[Any]) -> None:
        """An item that one case does not place is hardly placed by another, and finding that out
        case by case takes many rounds."""
        for case, settled in self._settled.items():
            self._settled[case] = {
                at: value
                for at, value in settled.items()
                if value not in values or at in self.pointers
            }
