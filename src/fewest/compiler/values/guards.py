"""Truth values, and the checks that end a path where Python would raise or might differ."""

from typing import Any, NoReturn

from fewest.compiler.backend.builder import AbstractState, RangeFacts, builder, new_block
from fewest.compiler.backend.ir import Guard
from fewest.compiler.errors import Unreachable, Unsupported
from fewest.compiler.values.abstract import FALSE, TRUE, Int

CALLBACK = "callback"
"""In the call stack, where a built-in calls a function that the rules gave it."""


def from_bit(bit: str) -> Int:
    """The bool held in a one-bit register."""
    truth = Int(builder.cast("zext", bit, "i1", "i64"), 0, 1, bool)
    truth.bit = bit
    return truth


def bit_of(truth: Int) -> str:
    if truth.known is not None:
        return "true" if truth.known else "false"
    return truth.bit or builder.compare("ne", truth.ref, 0)


def negate(truth: Int) -> Int:
    if truth.known is not None:
        return FALSE if truth.known else TRUE
    opposite = from_bit(builder.binary("xor", bit_of(truth), "true", "i1"))
    opposite.if_true, opposite.if_false = truth.if_false, truth.if_true
    return opposite


def both(left: Int, right: Int) -> Int:
    """`left and right` for bools that are both already computed."""
    if left.known is not None:
        return right if left.known else FALSE
    if right.known is not None:
        return left if right.known else FALSE
    truth = from_bit(builder.binary("and", bit_of(left), bit_of(right), "i1"))
    truth.if_true = _combined(left.if_true or {}, right.if_true)
    return truth


def either(left: Int, right: Int) -> Int:
    if left.known is not None:
        return TRUE if left.known else right
    if right.known is not None:
        return TRUE if right.known else left
    return from_bit(builder.binary("or", bit_of(left), bit_of(right), "i1"))


def _combined(facts: RangeFacts, more: RangeFacts | None) -> RangeFacts:
    if not more:
        return facts
    facts = facts.copy()
    for ref, (low, high) in more.items():
        old_low, old_high = facts.get(ref, (low, high))
        facts[ref] = max(low, old_low), min(high, old_high)
    return facts


def fork(truth: Int) -> tuple[AbstractState | None, AbstractState | None]:
    """The paths on which a bool is true and false, with None for one that cannot be taken."""
    state = builder.state
    if (answer := truth.refined().known) is not None:
        return (state, None) if answer else (None, state)
    bit = bit_of(truth)
    yes, no = state.copy(new_block()), state.copy(new_block())
    state.block.terminate(yes.block, no.block, by=bit)
    yes.facts = _combined(state.facts, truth.if_true)
    no.facts = _combined(state.facts, truth.if_false)
    return yes, no


def guard(truth: Int, error: type[BaseException] | None = None) -> None:
    """Go on only if a bool is true. Pass `error` only if Python is sure to raise it otherwise."""
    if truth.known is not None:
        if not truth.known:
            fail(error)
    elif (handler := _handler(error)) is not None:
        yes, no = fork(truth)
        if no is not None:
            builder.jumps.append((handler, no))
        if yes is None:
            raise Unreachable
        builder.state = yes
    elif not builder.kernel_mode:
        builder.unit.doubts += 1
        builder.unit.may_diverge |= not _ends_the_call(error)
        builder.state.block.statements.append(Guard(bit_of(truth)))
        builder.state.facts = _combined(builder.state.facts, truth.if_true)


def guard_resource(truth: Int) -> None:
    """A guard on a limit of native code's own, whose failure says nothing of what CPython does."""
    before = builder.unit.doubts, builder.unit.may_diverge
    guard(truth)
    builder.unit.doubts, builder.unit.may_diverge = before


def guard_output(truth: Int) -> None:
    """A guard that a result fits. CPython goes on regardless, so later code assumes nothing."""
    if not truth.known:
        builder.unit.doubts += 1
        builder.state.block.statements.append(Guard(bit_of(truth), is_on_output=True))


def fail(error: type[BaseException] | None = None) -> NoReturn:
    """End this path: in an `except` clause that takes the error, or else by asking CPython."""
    if (handler := _handler(error)) is not None:
        builder.jumps.append((handler, builder.state))
    elif builder.kernel_mode:
        raise Unsupported(
            f"a kernel that raises {error.__name__ if error else 'an error'}", "please report it"
        )
    else:
        builder.unit.doubts += 1
        builder.unit.may_diverge |= not _ends_the_call(error)
        builder.state.block.terminate(builder.function.fallback)
    raise Unreachable


def _ends_the_call(error: type[BaseException] | None) -> bool:
    """In a loop over a set, CPython may leave before it comes to the item that raises."""
    if error is None or issubclass(error, (StopIteration, AttributeError)):  # built-ins catch these
        return False
    return not builder.unordered_since and _is_declared(error)


def _handler(error: type[BaseException] | None) -> object:
    if error is not None and builder.handlers and _is_declared(error):
        for caught, label in reversed(builder.handlers):
            if issubclass(error, caught):
                return label
    return None


def _is_declared(error: type[BaseException]) -> bool:
    """A step of the prelude may raise where CPython does not, so each built-in lists its errors."""
    declared: Any = BaseException
    for site in reversed(builder.call_stack):
        if site is CALLBACK:
            break
        if hasattr(site, "is_rewritten"):
            if not site.is_rewritten:
                break
            declared = getattr(site, "raises", ())
    return issubclass(error, declared)
