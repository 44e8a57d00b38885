"""A question as the engines see it, and the one place that reads what `moves` gives."""

from collections.abc import Callable, Hashable, Iterator
from operator import index
from typing import Any, TypeAlias

from fewest.model.errors import InvalidArgument, InvalidRules, MalformedRules, brief
from fewest.model.moves import AnyOf, Cost, Move, Moves, State
from fewest.model.options import Options

Step: TypeAlias = tuple[State, Any, Cost]
"""A move taken apart: the next state, the name and the cost."""

_PLAIN_NUMBERS = (int, float)


class Problem:
    """The starts, the rules, the goal and the user's claims about them.

    A goal is either the states in `goals` or the predicate `is_goal`; some calls have neither.
    """

    goals: tuple[State, ...] = ()
    is_goal: Callable[[State], object] | None = None
    heuristic: Callable[[State], Cost] | None = None
    back: Moves | None = None
    key: Callable[[State], Hashable] | None = None
    weighted = False
    reversible = False
    score: Callable[[State], Any] | None = None
    bound: Callable[[State], Any] | None = None
    has_claims = False
    """Whether there is a `reversible`, `back`, `key`, `heuristic` or `bound`."""
    checks_claims = False
    """Whether there are claims, and they are to be spot-checked."""
    _may_check = True
    has_overflowed = False
    """Whether `expand` has met a `RecursionError`."""
    notes: Any = None
    """What the spot checks have learnt so far."""
    first_scores: list[Any]
    """What `best` has found before any search. Copies share it, so that is done only once."""

    def __init__(self, start: State, moves: Moves, options: Options) -> None:
        if not callable(moves):
            raise InvalidArgument(f"moves must be a function, not {brief(moves)}")
        self.starts = distinct_states(start, "start")
        self.moves = moves
        if options:
            self.weighted = options.get("weighted", False)
            self.reversible = options.get("reversible", False)
            self.key = options.get("key")
            self._may_check = options.get("check_claims", True)
            if self.reversible or self.key is not None:
                self._note_claim()

    def aim_at(self, goal: Any) -> None:
        """Take a callable as the goal's predicate, and anything else as its states."""
        if callable(goal):
            self.is_goal = goal
        else:
            self.goals = distinct_states(goal, "goal")

    def guide(self, heuristic: Callable[[State], Cost] | None, back: Moves | None) -> None:
        """Take the two functions that only `solve` accepts."""
        for name, function in (("heuristic", heuristic), ("back", back)):
            if function is not None and not callable(function):
                raise InvalidArgument(f"{name} must be a function, not {brief(function)}")
        if back is not None and self.is_goal is not None:
            raise InvalidArgument(
                "solve cannot honour back: a predicate goal gives no state to go back from"
            )
        self.heuristic, self.back = heuristic, back
        self._note_claim()

    def maximize(self, score: Callable[[State], Any], bound: Callable[[State], Any] | None) -> None:
        """Take the two functions that only `best` accepts."""
        if not callable(score):
            raise InvalidArgument(f"score must be a function, not {brief(score)}")
        if bound is not None and not callable(bound):
            raise InvalidArgument(f"bound must be a function, not {brief(bound)}")
        self.score, self.bound, self.first_scores = score, bound, []
        if bound is not None:
            self._note_claim()

    def _note_claim(self) -> None:
        self.has_claims, self.checks_claims = True, self._may_check

    @property
    def has_goal(self) -> bool:
        """Whether the search looks for something."""
        return self.is_goal is not None or bool(self.goals)

    @property
    def backward(self) -> Moves | None:
        """The function that gives predecessors, if the user has claimed one."""
        return self.moves if self.back is None and self.reversible else self.back

    def identify(self, state: State) -> Hashable:
        """What tells this state from others: its key, or else itself."""
        identity: Hashable = state if self.key is None else hashable(self.key(state), state)
        return identity

    def estimate(self, state: State) -> Cost:
        """What the heuristic says of a state, once it proves to be a number."""
        assert self.heuristic is not None
        return self.as_estimate(state, self.heuristic(state))

    def as_estimate(self, state: State, estimate: Any) -> Cost:
        """What the heuristic gave for a state, as a number that is not negative."""
        try:
            if estimate >= 0:
                return estimate if type(estimate) in _PLAIN_NUMBERS else plain_number(estimate)
            if estimate < 0:
                return 0
        except (TypeError, ArithmeticError):
            pass
        raise InvalidRules(
            f"heuristic must give a number, but for {brief(state)} it gave {brief(estimate)}",
            (state,),
        )

    def score_of(self, state: State) -> Any:
        """The score of a state, once it proves comparable."""
        assert self.score is not None
        score = self.score(state)
        try:
            if score <= score:
                return score
        except TypeError:
            pass
        raise InvalidRules(
            f"score must give values that can be ordered, such as numbers, "
            f"but for {brief(state)} it gave {brief(score)}",
            (state,),
        )

    def goal_test(self) -> Callable[[State], object]:
        """A predicate for the goal, however it was given."""
        if self.is_goal is not None:
            return self.is_goal
        if self.key is None:
            return set(self.goals).__contains__
        keys = set(map(self.identify, self.goals))
        return lambda state: self.identify(state) in keys

    def expand(
        self, state: State, moves: Moves | None = None
    ) -> tuple[list[Step], Exception | None]:
        """The checked steps that `moves` gives for a state, and the error that ended them, if any.

        An error is returned because it may have to wait: a goal in the same layer overrides it.
        """
        steps: list[Step] = []
        try:
            for result in self.results(state, moves):
                steps.append(self.step(state, result))
        except Exception as error:
            self.has_overflowed |= isinstance(error, RecursionError)
            return steps, error
        return steps, None

    def results(self, state: State, moves: Moves | None = None) -> Iterator[Any]:
        """What `moves` gives for a state, unchecked."""
        results = (self.moves if moves is None else moves)(state)
        try:
            return iter(results)
        except TypeError:
            raise not_iterable(state, results) from None

    def step(self, state: State, result: Any) -> Step:
        """One result of `moves(state)`, taken apart and checked."""
        name = None
        if type(result) is Move:
            child, name, cost = result.state, result.name, result.cost
        elif not self.weighted:
            child, cost = result, 1
        elif isinstance(result, (tuple, list)) and len(result) == 2:
            child, cost = result
        else:
            raise MalformedRules(
                f"with weighted=True, moves must give (state, cost) pairs or Moves, "
                f"but from {brief(state)} it gave {brief(result)}",
                (state,),
            )
        try:
            hash(child)
            if cost >= 0 if self.weighted else cost == 1:
                if not self.weighted:
                    return child, name, 1
                return child, name, cost if type(cost) in _PLAIN_NUMBERS else plain_number(cost)
        except (TypeError, ArithmeticError):
            hashable(child, state)
        named = "" if name is None else f" {brief(name)}"
        remedy = (
            "a cost must be a number, 0 or more" if self.weighted else "that needs weighted=True"
        )
        raise InvalidRules(
            f"the move{named} from {brief(state)} to {brief(child)} costs {brief(cost)}: {remedy}",
            (state, child),
        )


def plain_number(number: Any) -> Cost:
    """The Python int or float that a number such as NumPy's stands for, so that sums cannot wrap.

    A `Fraction`, a `Decimal` or any other kind of number stays as it is.
    """
    if isinstance(number, float):
        return float(number)
    if hasattr(number, "dtype") and hasattr(number, "item"):
        plain = number.item()
        return int(plain) if type(plain) is bool else plain
    return index(number) if hasattr(type(number), "__index__") else number


def comparable(name: Any) -> object:
    """As much of a move's name as is sure to be equal when the rules make it again."""
    if type(name) is tuple:
        return tuple(map(comparable, name))
    return name if type(name) in (str, int, bool) else type(name)


def distinct_states(given: State, role: str) -> tuple[State, ...]:
    """The states of an `AnyOf` without repeats, or else the one state given."""
    try:
        if type(given) is not AnyOf:
            hash(given)
            return (given,)
        nested = (distinct_states(member, role) for member in given.states)
        return tuple(dict.fromkeys(state for states in nested for state in states))
    except InvalidArgument:
        raise
    except TypeError as error:
        raise InvalidArgument(
            f"the {role} {brief(given)} is not hashable ({error}): "
            f"use a tuple or a frozenset for one state, or AnyOf for several"
        ) from None


def hashable(value: Any, source: State) -> Any:
    """The value, which the rules made from the state `source`, once it proves hashable."""
    try:
        hash(value)
    except TypeError as error:
        raise MalformedRules(
            f"from {brief(source)} the rules gave {brief(value)}, which is not hashable "
            f"({error}): use a tuple or a frozenset",
            (source,),
        ) from None
    return value


def not_iterable(state: State, results: object) -> MalformedRules:
    """The error for a `moves` that returned no collection."""
    return MalformedRules(
        f"moves must return or yield states, but for {brief(state)} it returned {brief(results)}",
        (state,),
    )


def blame(error: Exception, state: State, results: Any, child: State) -> Exception:
    """The error to report when an unchecked loop over `results` from `state` fails at `child`."""
    if isinstance(error, TypeError):
        if not hasattr(results, "__iter__") and not hasattr(results, "__getitem__"):
            return not_iterable(state, results)
        try:
            hashable(child, state)
        except MalformedRules as malformed:
            return malformed
    return error
