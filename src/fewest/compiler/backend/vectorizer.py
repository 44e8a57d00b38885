"""Rewrite a rule to work on several states at once, one in each lane of a vector.

Every block runs, under a mask of the lanes that would have reached it. Each result is stored for
all its lanes at once, so the successors of different states are interleaved, unless the
code is to keep them in order.
"""

from collections import defaultdict

from fewest.compiler.backend import instructions
from fewest.compiler.backend.instructions import WITH_OVERFLOW
from fewest.compiler.backend.ir import (
    FALLBACK,
    INVARIANT,
    SPECULATIVE,
    CountResult,
    Function,
    Instruction,
    Parameter,
    Statement,
)
from fewest.compiler.backend.vector_analysis import Loops, Uniformity, labelled_blocks
from fewest.compiler.backend.vector_ordering import MAX_ORDERED_SITES, OrderedWriter
from fewest.compiler.backend.vector_units import VectorUnit
from fewest.compiler.backend.vector_writer import VectorWriter

MAX_RESULT_SITES = 1024
"""The most places in a rule that give a result."""

_TYPES = {"i1", "i8", "i16", "i32", "i64", "double", "ptr", WITH_OVERFLOW}
"""The scalar types that can be vectorized. Wider integers cannot."""

_COSTS = {
    **dict.fromkeys(instructions.FREE_CASTS, 0),
    **dict.fromkeys(instructions.INTEGER_OPERATIONS | instructions.FLOAT_OPERATIONS, 1),
    **dict.fromkeys(("icmp", "fcmp", "sitofp"), 1),
    **dict.fromkeys(("select", "getelementptr", "extractvalue", "load"), 1),
}
_GATHER_COST_A_LANE = 2.5
_CALL_OR_DIVISION_COST = 4
_RESULT_COST = 6
_BRANCH_COST = 12


class Vectorizer:
    """A rule that reads one word at `%state`, and counts its results of one word at `counter`."""

    def __init__(self, function: Function, counter: str, in_order: bool) -> None:
        self._counter, self._in_order = counter, in_order
        self._stack_pointers = function.stack_pointers()
        self._blocks = labelled_blocks(function)

    def may_pay(self, unit: VectorUnit) -> bool:
        """Whether it can be vectorized, and running all blocks may beat one likely path a state."""
        loops, statements = Loops(self._blocks), [s for b in self._blocks for s in b.statements]
        if not loops.are_reducible or None in map(self._cost, statements):
            return False
        looped = (self._blocks[place] for loop in loops.ranges for place in loop)
        if self._in_order and any(CountResult in map(type, it.statements) for it in looped):
            return False
        uniformity = Uniformity(self._blocks, loops)
        gathers, results = set(), 0
        for statement in statements:
            if type(statement) is not Instruction:
                results += type(statement) is CountResult
            elif statement.type == WITH_OVERFLOW and statement.result in uniformity.live_out:
                return False
            elif statement.opcode == "load" and statement.result in uniformity.varying:
                gathers.add(statement.operands[0])
        vector_cost = _GATHER_COST_A_LANE * unit.lanes * len(gathers - {"%state"})
        shares, scalar_cost = defaultdict[str, float](float, {self._blocks[0].label: 1}), 0.0
        for block in self._blocks:
            costs = list(filter(None, map(self._cost, block.statements)))
            vector_cost += sum(costs) + len(block.targets)
            targets = [target for target in block.targets if target != FALLBACK]
            scalar_cost += shares[block.label] * (len(costs) + _BRANCH_COST * (len(targets) > 1))
            # Each lane both runs a loop's body and leaves it.
            ways = 1 if loops.position[block.label] in loops.headers else len(targets)
            for target in targets:
                shares[target] = min(1, shares[target] + shares[block.label] / ways)
        most = MAX_ORDERED_SITES if self._in_order else MAX_RESULT_SITES
        return results <= most and vector_cost <= unit.max_cost * scalar_cost

    def vectorize(self, name: str, unit: VectorUnit) -> Function:
        """The function of `%context`, `%state`, `%results`, `%active` and `%room`.

        `%active` has a bit for each lane. It returns how many results it gave, shifted above a bit
        for each lane that must fall back. If one must, some of the results may be that lane's.

        Loops give no more than about `%room` results. It may write a vector's length past the last.
        Code that keeps the order has the parameters of an `OrderedWriter` instead.
        """
        names = ["%context", "%state", "%results", *["%costs", "%ends"] * self._in_order]
        parameters = [Parameter(each, "ptr", "noalias") for each in names]
        parameters += Parameter("%active"), Parameter("%first" if self._in_order else "%room")
        function = Function(name, parameters, False)
        function.attributes.append("alwaysinline")
        writer = OrderedWriter if self._in_order else VectorWriter
        writer(function, unit, self._blocks, self._counter).write_all()
        return function

    def _cost(self, statement: Statement) -> int | None:
        """The cost of a statement in vector code, or None if it has no vector form."""
        if type(statement) is not Instruction:
            return _RESULT_COST if type(statement) is CountResult else 1
        opcode, operands = statement.opcode, statement.operands
        if opcode == "ret" or statement.detail == SPECULATIVE:
            return 0
        if opcode in ("load", "store") and operands[-1] in (self._counter, "%state"):
            return 0
        if opcode == "load" and statement.detail != INVARIANT:  # only tables have known bounds
            return None
        if not {statement.type, *statement.operand_types} <= _TYPES:
            return None
        if not self._stack_pointers.isdisjoint(operands):
            return None
        if opcode == "ptrtoint" and operands[0] in ("%context", "%state"):
            return None
        # A lane that is masked out holds any value, so it must not be a divisor.
        if instructions.is_intrinsic_call(statement) or instructions.is_safe_division(statement):
            return _CALL_OR_DIVISION_COST
        return _COSTS.get(opcode)
