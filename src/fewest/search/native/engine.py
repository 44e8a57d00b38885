"""The native engine's side of a search: it compiles the rules, and widens them for its sweeps."""

from collections.abc import Callable, Sequence
from typing import Any
from weakref import proxy

from fewest.compiler import Unsupported
from fewest.model.moves import Cost, Move, State
from fewest.model.results import Census, Path
from fewest.search.claims import Claims
from fewest.search.native.numbered import Column, PackedStates
from fewest.search.native.sweep import NativeSweep
from fewest.search.problem import Problem
from fewest.search.sweep import Plan, Sweep
from fewest.search.watch import Watch
from fewest.states.rules import PackedRules, Role

_TOLERATED_FALLBACKS = 20_000


class NativeEngine:
    """Runs searches as kernels. Any method may raise `Unsupported`."""

    rules: PackedRules
    functions: dict[str, tuple[Callable[[State], Any], Role]]

    def __init__(self, problem: Problem, watch: Watch, seen: list[State]) -> None:
        self.problem, self.watch, self._seen = problem, watch, seen
        self._sweeps: list[NativeSweep] = []
        self._next_claim_check = 0

    def solve(self) -> Path:
        """A path of the fewest moves, by breadth-first search."""
        from fewest.search.native import breadth_first

        return breadth_first.solve(self.problem, self.watch, self._seen)

    def explore(self) -> Census:
        """The size of each layer, by breadth-first search."""
        from fewest.search.native import breadth_first

        return breadth_first.explore(self.problem, self.watch, self._seen)

    def sweep(self, algorithm: str, plan: Plan) -> Sweep:
        """A sweep from the starts that faces the goals."""
        problem = self.problem
        self._compile(plan)
        self.watch.begin("native", algorithm, "numbered hash table")
        self.watch.discount_memory()
        self.watch.states, self.watch.bound = 0, 0
        near = NativeSweep(proxy(self), plan, "moves")
        self._sweeps.append(near)
        if plan.both_ends:
            far = NativeSweep(proxy(self), plan, "back" if "back" in self.functions else "moves")
            self._sweeps.append(far)
            near.far = far
            near.face(far.states, far.costs.column)
            far.face(near.states, near.costs.column)
        self._bind()
        if near.far is not None:
            near.far.begin(problem.goals)
        near.begin(problem.starts)
        return near

    def tick(self, sweep: Sweep, states: int, bound: Cost) -> None:
        """Mind the limits, the compiled moves and the claims between two advances of a sweep."""
        assert isinstance(sweep, NativeSweep)
        self.watch.check(states, bound)
        sweep.spot_check()
        if self.problem.has_claims and states >= self._next_claim_check:
            self._next_claim_check = states + states // 4
            Claims(self.problem).check(sweep.states[len(sweep.states) - 1], sweep.states)

    def pack(self, states: Sequence[State], keys: Sequence[Any]) -> tuple[list[int], list[int]]:
        """The bits of some states and keys, once the layouts are wide enough for them."""
        rules = self.rules
        packed: list[Any] = [rules.layout.pack(state) for state in states]
        packed_keys: list[Any] = [rules.key_layout.pack(key) for key in keys]
        if None not in packed and None not in packed_keys:
            return packed, packed_keys
        repack = rules.widen(
            [state for state, bits in zip(states, packed, strict=True) if bits is None],
            [key for key, bits in zip(keys, packed_keys, strict=True) if bits is None],
        )
        for sweep in self._sweeps:
            sweep.states.repack(rules, repack)
        self._bind()
        return self.pack(states, keys)

    def mind_fallbacks(self, expanded: int) -> None:
        """Give up if CPython is doing most of the work anyway, since it is quicker alone."""
        fallbacks = self.watch.fallbacks
        if self.watch.wanted_engine == "auto" and fallbacks > _TOLERATED_FALLBACKS + expanded // 3:
            raise Unsupported(
                "rules that compiled code is unsure of at most states, "
                "as when integers pass 64 bits"
            )

    def _compile(self, plan: Plan) -> None:
        problem = self.problem
        functions = {
            "moves": (problem.moves, Role.MOVES),
            "back": (problem.back if plan.both_ends else None, Role.MOVES),
            "goal": (problem.is_goal, Role.TEST),
            "heuristic": (problem.heuristic, Role.NUMBER),
            "key": (problem.key, Role.KEY),
        }
        self.functions = {
            name: (function, role)
            for name, (function, role) in functions.items()
            if function is not None
        }
        self.rules = PackedRules(
            functions=self.functions,
            starts=problem.starts + (problem.goals if plan.both_ends else ()),
            goals=problem.goals,
            seen=self._seen,
            weighted=problem.weighted,
            move_type=Move,
        )

    def _bind(self) -> None:
        for sweep in self._sweeps:
            sweep.bind()
        problem, near = self.problem, self._sweeps[0]
        if problem.goals and near.far is None:
            # A goal that does not fit the layout is no state reached so far, but may fit the next.
            layout = self.rules.layout if problem.key is None else self.rules.key_layout
            found = (layout.find(problem.identify(goal)) for goal in problem.goals)
            fitting = list(dict.fromkeys(bits for bits in found if bits is not None))
            goals = PackedStates(self.rules, problem.key is not None, self.watch)
            goals.fill(fitting)
            near.face(goals, Column("d", self.watch, rows=len(fitting)))
