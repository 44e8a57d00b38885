"""Put off the guards on a rule's results until it has run to its end.

A rule then tells two kinds of fallback apart. If only a result did not fit, all else was sure, so
CPython will keep to the paths that were compiled, and those have no effects.
"""

from collections.abc import Callable

from fewest.compiler.backend.instructions import BlockWriter
from fewest.compiler.backend.ir import MISFIT, Function, Guard, Instruction


def defer_output_guards(function: Function, next_id: Callable[[], int]) -> None:
    """Make a function return `MISFIT` if it comes to its end, but one of them has failed."""
    statements = (each for block in function.blocks for each in block.statements)
    if not any(type(each) is Guard and each.is_on_output for each in statements):
        return
    entry = BlockWriter(function.entry, next_id)
    all_fit = entry.emit("alloca", "ptr", (1,), ("i64",))
    entry.store("true", all_fit, "i1")
    for block in function.blocks:
        writer, old, block.statements = BlockWriter(block, next_id), block.statements, []
        for each in old:
            if type(each) is Guard and each.is_on_output:
                still_fit = writer.binary("and", writer.load(all_fit, "i1"), each.bit, "i1")
                writer.store(still_fit, all_fit, "i1")
            elif type(each) is Instruction and each.opcode == "ret":
                writer.ret(writer.select(writer.load(all_fit, "i1"), each.operands[0], MISFIT))
            else:
                block.statements.append(each)
