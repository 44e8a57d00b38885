"""Keep CPython from deciding a state by what was lost in packing it.

Equal states have one code, so an unpacked one may differ from the one that the Python engine meets:
in the order of a set, or the sign of a zero. Where compiled code is sure of a state, neither
matters.
"""

from fewest.compiler.errors import AmbiguousStates, Unsupported, depends_on_set_order
from fewest.compiler.shapes.base import Shape
from fewest.compiler.values import objects
from fewest.model.moves import State
from fewest.states.rules import CompiledRule


def may_doubt(rule: CompiledRule, shape: Shape) -> bool:
    """Whether `doubt_about` can have a reason for any state of a shape."""
    is_signed = shape.kind in (float, complex) and rule.hazards.may_diverge
    return (
        is_signed
        or shape.kind in objects.SETS
        or any(may_doubt(rule, part) for part in shape.parts)
    )


def doubt_about(rule: CompiledRule, state: State, has_raised: bool = False) -> Unsupported | None:
    """Why CPython may not stand in for a rule at an unpacked state, if there is a reason."""
    level = [state]
    while level:
        if any(type(it) in objects.SETS and len(it) > 1 for it in level):
            if rule.guards_set_order:
                return AmbiguousStates(*depends_on_set_order().args)
            if not has_raised:  # past a failed guard, CPython may run code that was never compiled
                return AmbiguousStates(
                    "a state with a set in it that only CPython can expand", "use a sorted tuple"
                )
        numbers = [it for it in level if isinstance(it, (float, complex))]
        has_zero = any(not it.real or (isinstance(it, complex) and not it.imag) for it in numbers)
        if (numbers and rule.guards_zero_sign) or (has_zero and not has_raised):
            return AmbiguousStates("a result that may depend on the sign of a zero", "use < 0")
        level = list(objects.contents_of(level))
    return None
