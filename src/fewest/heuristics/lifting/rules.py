"""Lift a `moves` function, and a goal, to operators and boxes."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from fewest.heuristics.errors import NotDerivable, OutOfFuel
from fewest.heuristics.lifting.branching import Box, Explorer
from fewest.heuristics.lifting.domain import Domain
from fewest.heuristics.lifting.operators import Operator, operators_of
from fewest.heuristics.lifting.sandbox import Reads, Sandbox
from fewest.heuristics.lifting.skeleton import Skeleton
from fewest.heuristics.lifting.symbolic import Unknown, force
from fewest.model.moves import Move, Moves, State

MAX_POSITIONS = 512
MAX_OPERATORS = 1024
_MAX_GOAL_BOXES = 256
_MAX_POINTERS = 3


class LiftedRules(NamedTuple):
    """For a state in `domain`, the operators whose guards hold give exactly what `moves` gives,
    in the same order, for as long as `reads.are_unchanged()`."""

    skeleton: Skeleton
    first: list[Any]
    """The vector from which the domain grew."""
    domain: Domain
    operators: list[Operator]
    goal_boxes: list[Box]
    """The states of the domain that satisfy the goal's predicate, if it has one."""
    reads: Reads


def lift(
    state: State,
    moves: Moves,
    is_goal: Callable[[State], object] | None,
    weighted: bool,
    fuel: int,
    reads: Reads,
) -> LiftedRules:
    """The rules as operators, on a domain that holds `state`. Raises `NotDerivable`.

    Either way, `reads` is given all that the outcome hangs on.
    """
    readings = [Skeleton.of(state, splits_strings=splits) for splits in (True, False)]
    skeletons = [each for each in dict.fromkeys(readings) if 2 <= each.size <= MAX_POSITIONS]
    attempts = [(each, pointers) for each in skeletons for pointers in _pointer_choices(each)]
    failure = NotDerivable(f"the states are not sequences of 2 to {MAX_POSITIONS} items")
    for number, (skeleton, pointers) in enumerate(attempts):
        share = fuel if number == len(attempts) - 1 else fuel * 3 // 4
        lifter = _Lifter(skeleton, share, reads)
        try:
            with _errors_as_refusals():
                return lifter.lift(state, pointers, moves, is_goal, weighted)
        except NotDerivable as error:
            failure = error if number == 0 or isinstance(error, OutOfFuel) else failure
            fuel -= share - max(lifter.explorer.fuel, 0)
    raise failure


def _pointer_choices(skeleton: Skeleton) -> list[tuple[int, ...]]:
    """Fields that are small beside the rest may point into it, as in `(tiles, blank)`."""
    small, position = list[int](), 0
    for part in skeleton.parts:
        if part.size <= 2:
            small += range(position, position + part.size)
        position += part.size
    return [tuple(small), ()] if 0 < len(small) <= min(_MAX_POINTERS, position - 3) else [()]


@contextlib.contextmanager
def _errors_as_refusals() -> Iterator[None]:
    try:
        yield
    except (NotDerivable, MemoryError):
        raise
    except Exception as error:
        raise NotDerivable(f"the rules may raise {type(error).__name__} for some state") from error


class _Lifter:
    def __init__(self, skeleton: Skeleton, fuel: int, reads: Reads) -> None:
        self.explorer = Explorer(fuel)
        self._sandbox = Sandbox(self.explorer, reads)
        self._skeleton = skeleton

    def lift(
        self, state: State, pointers: Sequence[int], moves: Moves, is_goal: Any, weighted: bool
    ) -> LiftedRules:
        copy, first = self._sandbox.copy, self._skeleton.flatten(state)
        self._mirror = self._skeleton.with_kinds(copy)
        self._mirror.flatten(copy(state))  # refuses classes and atoms that cannot be copied
        domain = Domain(first, pointers)
        self.explorer.groups, has_widened = domain.groups, True

        def expand(state: State) -> list[Operator]:
            return self._operators(copy(moves)(state), weighted, pointers)

        while has_widened:  # only a round that widens nothing proves anything
            operators, has_widened = list[Operator](), False
            for box in domain.boxes():
                earlier = len(operators)
                for found in self._paths(box, pointers, expand):
                    operators += found
                    if len(operators) > MAX_OPERATORS:
                        raise NotDerivable(f"the rules make more than {MAX_OPERATORS} operators")
                has_widened |= domain.widen(operators[earlier:])
        boxes = []
        for box in domain.boxes() if is_goal is not None else ():
            answers = self._paths(box, pointers, lambda s: bool(copy(is_goal)(s)))
            boxes += [self.explorer.box for is_met in answers if is_met]
            if len(boxes) > _MAX_GOAL_BOXES:
                raise NotDerivable(f"the goal has more than {_MAX_GOAL_BOXES} cases")
        return LiftedRules(self._skeleton, first, domain, operators, boxes, self._sandbox.reads)

    def _paths(
        self, box: Box, pointers: Sequence[int], run: Callable[[State], Any]
    ) -> Iterator[Any]:
        """A box has one value for each pointer, and the rules run far quicker on that value."""
        state = self._mirror.build(
            next(iter(values)) if at in pointers else Unknown(self.explorer, at, None)
            for at, values in enumerate(box)
        )
        return self.explorer.paths(box, lambda: run(state))

    def _operators(self, results: Any, weighted: bool, pointers: Sequence[int]) -> list[Operator]:
        successors = []
        for result in results:
            cost = 1
            if type(result) is Move:
                result, cost = result.state, result.cost
            elif weighted:
                if type(result) not in (tuple, list):
                    raise NotDerivable("a weighted move is no pair of a state and a cost")
                result, cost = result
            if not weighted and force(cost) != 1:
                raise NotDerivable("a move has a cost, without weighted=True")
            outputs = self._mirror.flatten(result)
            self.explorer.spend(2 * len(outputs))
            for position in pointers:
                outputs[position] = force(outputs[position])
            successors.append((outputs, cost if weighted else 1))
        box = self.explorer.box
        operators = [each for move in successors for each in operators_of(box, *move, pointers)]
        self.explorer.spend(len(box) * (len(operators) - len(successors)))
        return operators
