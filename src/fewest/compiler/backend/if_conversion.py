"""If-conversion: remove the branches from short conditional yields.

Whether a move is legal is close to random, so a branch on it is often mispredicted. Instead the
successor is always computed and stored, and the count of results grows by the condition. LLVM
cannot do this itself, since it does not know that the speculative store is harmless.
"""

from collections import defaultdict
from collections.abc import Callable

from fewest.compiler.backend import instructions
from fewest.compiler.backend.instructions import BlockWriter
from fewest.compiler.backend.ir import (
    FALLBACK,
    SPECULATIVE,
    Block,
    CountResult,
    Function,
    Guard,
    Instruction,
    Operand,
    Statement,
)

MAX_REGION_COST = 56
"""In instructions: about what one mispredicted branch costs."""

_FREE = instructions.FREE_CASTS | {"getelementptr", "extractvalue"}
_SPECULATABLE = instructions.INTEGER_OPERATIONS | {
    *("icmp", "select", "load", "fadd", "fsub", "fmul", "fcmp", "sitofp"),
}


def if_convert(function: Function, next_id: Callable[[], int]) -> None:
    """Convert each region that is worth it, inner ones first. The function takes `%context`."""
    _IfConverter(function, next_id).run()


class _IfConverter:
    """Moves a region's statements into its head, each under the predicate of its block."""

    def __init__(self, function: Function, next_id: Callable[[], int]) -> None:
        self._function, self._next_id = function, next_id
        self._order = {block: index for index, block in enumerate(function.blocks)}
        self._predecessors: dict[Block, set[Block]] = defaultdict(set)
        for block in function.blocks:
            for target in block.targets:
                self._predecessors[target].add(block)
        self._valid_pointers = function.stack_pointers() | {it.name for it in function.parameters}
        self._predicates: set[Operand] = set()

    def run(self) -> None:
        removed: set[Block] = set()
        for head in reversed(self._function.blocks):
            if found := self._region(head):
                region, end = found
                self._convert(head, region, end)
                removed.update(region)
                self._predecessors[end] = self._predecessors[end] - removed | {head}
        self._function.blocks[:] = [it for it in self._function.blocks if it not in removed]

    def _region(self, head: Block) -> tuple[list[Block], Block] | None:
        """The blocks between a branch and the point where its paths meet, if worth converting."""
        if len(head.targets) != 2:
            return None
        order, region, frontier, cost, block = self._order, list[Block](), set[Block](), 0, head
        while True:
            targets = [target for target in block.targets if target in order]
            if not 0 < len(block.targets) <= 2 or any(order[it] <= order[block] for it in targets):
                return None
            frontier.update(targets)
            if not frontier:
                return None
            frontier.remove(block := min(frontier, key=order.__getitem__))
            if not frontier:
                yields = any(type(it) is CountResult for each in region for it in each.statements)
                return (region, block) if yields else None
            cost += len(block.phis) + sum(map(self._cost, block.statements))
            if cost > MAX_REGION_COST or not self._predecessors[block] <= {head, *region}:
                return None
            region.append(block)

    def _cost(self, statement: Statement) -> int:
        """What it costs to run a statement needlessly: too much, if that could do harm."""
        if type(statement) is not Instruction or statement.detail == SPECULATIVE:
            return 1
        opcode = statement.opcode
        if opcode in _FREE or (opcode == "xor" and statement.type == "i1"):
            return 0
        if opcode == "select" and statement.operands[0] in self._predicates:
            return 0
        if opcode in _SPECULATABLE:
            return 1
        if instructions.is_intrinsic_call(statement) and statement.result:
            return 1
        return 2 if instructions.is_safe_division(statement) else MAX_REGION_COST + 1

    def _convert(self, head: Block, region: list[Block], end: Block) -> None:
        self._writer = BlockWriter(head, self._next_id)
        self._edges: dict[tuple[Block, Block], str] = {}
        self._leave(head, "true")
        for block in region:
            reached, *others = (bit for (_, to), bit in self._edges.items() if to is block)
            for other in others:
                reached = self._writer.binary("or", reached, other, "i1")
                self._predicates.add(reached)
            for result, sources in block.phis:
                self._writer.copy(result, self._choose(sources, block))
            for statement in block.statements:
                head.statements.append(self._predicated(statement, reached))
            self._leave(block, reached)
        inside = {head, *region}
        for _, sources in end.phis:
            value = self._choose([source for source in sources if source[1] in inside], end)
            sources[:] = [source for source in sources if source[1] not in inside]
            sources.append((value, head))
        head.terminate(end)

    def _both(self, first: str, second: Operand) -> str:
        # A select, because the second is poison if it was computed from what the first rules out.
        bit = self._writer.select(first, second, "false", "i1")
        self._predicates.add(bit)
        return bit

    def _leave(self, block: Block, reached: str) -> None:
        """Record the predicate of each edge out of a block."""
        bits = [reached]
        if len(block.targets) == 2:
            opposite = self._writer.binary("xor", block.selector, "true", "i1")
            bits = [self._both(reached, block.selector), self._both(reached, opposite)]
        for target, bit in zip(block.targets, bits, strict=True):
            if target.label == FALLBACK:
                avoided = self._writer.binary("xor", bit, "true", "i1")
                self._writer.block.statements.append(Guard(avoided))
            else:
                self._edges[block, target] = bit

    def _choose(self, sources: list[tuple[Operand, Block]], target: Block) -> Operand:
        """A phi's value, as selects on the predicates of its edges."""
        value = sources[0][0]
        for other, block in sources[1:]:
            value = self._writer.select(self._edges[block, target], other, value)
        return value

    def _predicated(self, statement: Statement, reached: str) -> Statement:
        if isinstance(statement, Guard):
            return statement._replace(bit=self._writer.select(reached, statement.bit, "true", "i1"))
        if isinstance(statement, CountResult):
            return CountResult(statement.counter, self._both(reached, statement.bit))
        if statement.opcode == "load" and statement.operands[0] not in self._valid_pointers:
            # An index may be out of range where the block was not meant to run.
            pointer = self._writer.select(reached, statement.operands[0], "%context", "ptr")
            return statement._replace(operands=(pointer,), detail="")
        return statement
