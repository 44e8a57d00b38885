"""Moves compiled a second time, to expand eight states at once in a long breadth-first search."""

from fewest.compiler import modules
from fewest.compiler.code import machine
from fewest.compiler.code.cursor import Unit, emit
from fewest.compiler.code.vectors import LANES, Sketch
from fewest.compiler.lowlevel import Words, trailing_zeros
from fewest.compiler.operations.dispatch import primitive
from fewest.compiler.operations.instructions import address_in
from fewest.compiler.operations.outlined import define_kernel
from fewest.compiler.values.kinds import Int, Value
from fewest.states.batch import MOST_RESULTS, Batch


def assembly_of(sketch: Sketch) -> str:
    """A routine of moves that leaves `ends` unset, since it mingles the states' successors."""
    unit = Unit(0, {})
    unit.module.functions.append(sketch.widened("rule"))
    with modules.room_to_recurse():
        define_kernel(unit, machine.ENTRY, _run_batch, [Batch], {})
    return unit.module.text()


@primitive()
def _apply_rule(context: Value, states: Value, results: Value, active: Value) -> Value:
    places = (address_in(each).ref for each in (context, states, results))
    pointers = ", ".join(f"ptr {emit(f'inttoptr i64 {place} to ptr')}" for place in places)
    return Int(emit(f"call i64 @rule({pointers}, i64 {address_in(active).ref})"))


def _run_batch(batch: Batch) -> int:
    context, states, results, count = Words(batch.context), batch.states, batch.results, batch.count
    done = produced = unsure = 0
    while done < count and produced < MOST_RESULTS // 2:
        some = min(LANES, count - done)
        outcome = _apply_rule(context, states + done, results + produced, (1 << some) - 1)
        produced += outcome >> LANES
        lanes = outcome & (1 << LANES) - 1
        while lanes:
            batch.handed_back[unsure] = done + trailing_zeros(lanes)
            unsure += 1
            lanes &= lanes - 1
        done += some
    batch.produced, batch.handed_back_count = produced, unsure
    return done
