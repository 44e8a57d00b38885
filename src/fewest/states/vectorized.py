"""Moves compiled a second time, to expand several states at once in a long search."""

from fewest.compiler import driver
from fewest.compiler.backend.builder import CompilationUnit, builder
from fewest.compiler.backend.ir import Function
from fewest.compiler.backend.printer import assembly_of
from fewest.compiler.backend.vector_units import VECTOR_UNITS
from fewest.compiler.backend.vectorizer import Vectorizer
from fewest.compiler.operations.dispatch import primitive
from fewest.compiler.operations.intrinsics import address_in
from fewest.compiler.operations.kernel_functions import define_kernel
from fewest.compiler.values.abstract import Int, Value
from fewest.runtime import jit
from fewest.runtime.lowlevel import Words, trailing_zeros
from fewest.states.batch import MAX_RESULTS, Batch


def vectorized_assembly(rule: Function, counter: str, unit_name: str, in_order: bool) -> str | None:
    """A rule of moves as vector code, unless it has no such form or is sure to be slower."""
    vectorizer, vector_unit = Vectorizer(rule, counter, in_order), VECTOR_UNITS[unit_name]
    if not vectorizer.may_pay(vector_unit):
        return None
    unit = CompilationUnit(0, {})
    unit.module.functions.append(vectorizer.vectorize("rule", vector_unit))
    unit.module.constants |= vector_unit.constants()
    with driver.compiler_session():
        loop = _run_in_order if in_order else _run_batch
        define_kernel(unit, jit.ENTRY, loop, [Batch], {"lanes": vector_unit.lanes})
    return assembly_of(unit.module)


@primitive()
def _apply_rule(*arguments: Value) -> Value:
    """All its arguments are pointers but the last two."""
    *places, active, last = (address_in(each).ref for each in arguments)
    pointers = [("ptr", builder.to_pointer(place)) for place in places]
    return Int(builder.call("rule", "i64", *pointers, ("i64", active), ("i64", last)))


def _run_in_order(batch: Batch, *, lanes: int) -> int:
    context, states, results, count = Words(batch.context), batch.states, batch.results, batch.count
    costs, ends = batch.costs, batch.ends
    done = produced = batch.fallback_count = 0
    while done < count and produced < MAX_RESULTS // 2:
        some = min(lanes, count - done)
        active = (1 << some) - 1
        outcome = _apply_rule(context, states + done, results, costs, ends + done, active, produced)
        produced += outcome >> lanes
        _note_fallbacks(batch, done, outcome & (1 << lanes) - 1)
        done += some
    batch.produced = produced
    return done


def _note_fallbacks(batch: Batch, first: int, failed: int) -> None:
    while failed:
        batch.fallbacks[batch.fallback_count] = first + trailing_zeros(failed)
        batch.fallback_count += 1
        failed &= failed - 1


def _run_batch(batch: Batch, *, lanes: int) -> int:
    context, states, results, count = Words(batch.context), batch.states, batch.results, batch.count
    done = produced = batch.fallback_count = failed = 0
    room = MAX_RESULTS // 2 - count  # were it constant, LLVM would drop the checks that end blocks
    while done < count and (produced < MAX_RESULTS // 4 or failed):
        some = min(lanes, count - done)
        active = (1 << some) - 1 & ~failed
        outcome = _apply_rule(context, states + done, results + produced, active, room)
        if outcome & (1 << lanes) - 1:
            # They may have given results before they failed, so the others start again.
            failed |= outcome & (1 << lanes) - 1
            continue
        produced += outcome >> lanes
        _note_fallbacks(batch, done, failed)
        done, failed = done + some, 0
    batch.produced = produced
    return done
