"""Whether a goal can be reached at all, decided by group theory and not by search.

The guards, such as a blank, walk a small graph of their own. The move sequences that bring them
back to where they began permute the other pieces, and form a group (Wilson 1974). A state can be
reached if, once its guards are walked home, an element of that group gives it.
"""

from collections.abc import Callable, Iterator, Sequence

from fewest.heuristics.groups import StabilizerChain, inverted
from fewest.heuristics.puzzle import IDENTITY, NOWHERE, Goal, Puzzle

_MAX_GUARD_MOVES = 200_000
_MAX_BACKTRACKING = 20_000


class _Undecided(Exception):
    """The search through the group took too long."""


class Orbit:
    """The states that can be reached from `home`, and from which it can be reached again."""

    def __init__(self, puzzle: Puzzle, home: bytes) -> None:
        self.puzzle = puzzle = _without_costs(puzzle)
        self.home = home
        self.guards = [piece for kind in puzzle.guards for piece in kind.pieces]
        self.others = [piece for piece in range(len(home)) if piece not in self.guards]
        self.permutations = [_completed(move, puzzle) for move in puzzle.moves]
        self.routes = {self.guards_of(home): IDENTITY}
        """For each place of the guards, the effect of some moves that lead there from home."""
        self.edges: list[tuple[bytes, int, bytes]] = []
        """The guards' graph. The first edge into a place is the one that its route takes."""
        self.chain: StabilizerChain | None = None
        if self._walk_guards() and self._always_leads_home():
            loops = (
                self.routes[source].translate(self.permutations[move]).translate(back)
                for source, move, target in self.edges
                for back in [inverted(self.routes[target])]
            )
            base = dict.fromkeys(
                [*(home[piece] for piece in self.others), *range(len(puzzle.cells))]
            )
            self.chain = StabilizerChain(list(dict.fromkeys(loops)), list(base))

    def guards_of(self, state: bytes) -> bytes:
        """Where a state's guards are."""
        return bytes(state[piece] for piece in self.guards)

    def connects(self, starts: Sequence[bytes], check: Callable[[], object]) -> bool | None:
        """Whether some goal can be reached from some start, or None if that is not known."""
        goals = self.puzzle.goals
        if not goals or self.chain is None:
            return None if goals else False
        try:
            from_home = [self.meets(self.puzzle.exactly(start), check) for start in starts]
            to_goal = [self.meets(goal, check) for goal in goals]
        except _Undecided:
            return None
        if any(from_home) and any(to_goal):
            return True
        if all(from_home):
            return False
        # A start whose guards are on their graph stays within one coset, apart from home's.
        are_on_graph = all(self.guards_of(start) in self.routes for start in starts)
        is_exact = all(
            len(goal[k.pieces[0]]) == len(k.pieces) for goal in goals for k in self.puzzle.kinds
        )
        return False if are_on_graph and is_exact and all(to_goal) else None

    def meets(self, goal: Goal, check: Callable[[], object]) -> bool:
        """Whether a state of the orbit meets a goal."""
        assert self.chain is not None
        if self.member(goal) is None:
            self.chain.complete(check)
        return self.member(goal) is not None

    def member(self, goal: Goal) -> bytes | None:
        """A state of the orbit that meets a goal."""
        steps = iter(range(_MAX_BACKTRACKING))
        for places, route in self.routes.items():
            if all(point in goal[piece] for piece, point in zip(self.guards, places, strict=True)):
                for element in self._elements(goal, route, steps):
                    return self.home.translate(element)
        return None

    def _elements(self, goal: Goal, route: bytes, steps: Iterator[int]) -> Iterator[bytes]:
        """Loops followed by a route that take the other pieces where a goal allows, depth first."""
        assert self.chain is not None
        stack = [(0, route)]
        while stack:
            depth, rest = stack.pop()
            if depth == len(self.others):
                yield rest
                continue
            if next(steps, None) is None:
                raise _Undecided
            allowed = goal[self.others[depth]]
            stack += [
                (depth + 1, element.translate(rest))
                for point, element in self.chain.levels[depth].items()
                if rest[point] in allowed
            ]

    def _walk_guards(self) -> bool:
        """False if the guards have too many places."""
        pending = list(self.routes)
        for places in pending:
            for number, move in enumerate(self.puzzle.moves):
                if NOWHERE not in (target := places.translate(move)):
                    self.edges.append((places, number, target))
                    if target not in self.routes:
                        self.routes[target] = self.routes[places].translate(
                            self.permutations[number]
                        )
                        pending.append(target)
            if len(pending) * len(self.puzzle.moves) > _MAX_GUARD_MOVES:
                return False
        return True

    def _always_leads_home(self) -> bool:
        sources: dict[bytes, list[bytes]] = {}
        for source, _, target in self.edges:
            sources.setdefault(target, []).append(source)
        pending = [self.guards_of(self.home)]
        leading = set(pending)
        for places in pending:
            new = set(sources.get(places, ())) - leading
            leading |= new
            pending += new
        return len(leading) == len(self.routes)


def _without_costs(puzzle: Puzzle) -> Puzzle:
    """Join moves that differ only in which pieces they allow in one cell, as where the cost hangs
    on the piece. Otherwise every piece would be a guard.

    A cell holds one piece, so the joint move is legal just where one of its parts is.
    """
    if len(set(puzzle.costs)) <= 1:
        return puzzle
    moves = list(puzzle.moves)
    for cell in dict.fromkeys(puzzle.cells):
        outside = bytes(NOWHERE * (each != cell) for each in puzzle.cells)
        mask, alike = int.from_bytes(outside.ljust(256, b"\0")), dict[int, list[bytes]]()
        for move in moves:
            alike.setdefault(int.from_bytes(move) & mask, []).append(move)
        moves = [move for parts in alike.values() for move in _joined(parts)]
    return Puzzle(puzzle.kinds, puzzle.cells, moves, [1] * len(moves), puzzle.goals)


def _joined(parts: list[bytes]) -> list[bytes]:
    """One move for all, if they agree wherever two are legal, and no two points then meet."""
    if len(parts) == 1:
        return parts
    joint = bytes(map(min, *parts))
    targets = joint.replace(bytes([NOWHERE]), b"")
    agree = all(a in (b, NOWHERE) for part in parts for a, b in zip(part, joint, strict=True))
    return [joint] if agree and len(set(targets)) == len(targets) else parts


def _completed(move: bytes, puzzle: Puzzle) -> bytes:
    """A permutation that agrees with a move wherever a piece can be."""
    table = bytearray(IDENTITY)
    for points in dict.fromkeys(kind.points for kind in puzzle.kinds):
        unused = iter(sorted(set(points) - {move[point] for point in points}))
        for point in points:
            table[point] = next(unused) if move[point] == NOWHERE else move[point]
    return bytes(table)
