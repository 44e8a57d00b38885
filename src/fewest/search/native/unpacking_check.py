"""Keep CPython from deciding a state by what was lost in packing it.

Equal states have one code, so an unpacked one may differ from the one that the Python engine meets:
in the order of a set, or the sign of a zero. Where compiled code is sure of a state, neither
matters. Elsewhere CPython may run code that was never compiled, and that could show either.
"""

from fewest.compiler.errors import AmbiguousStates, Unsupported, depends_on_set_order
from fewest.compiler.shapes.base import Shape
from fewest.compiler.values import objects
from fewest.model.moves import State
from fewest.states.rules import CompiledRule


def may_doubt(shape: Shape) -> bool:
    """Whether `doubt_about` can have a reason for any state of a shape."""
    return shape.kind in (float, *objects.SETS) or any(map(may_doubt, shape.parts))


def doubt_about(rule: CompiledRule, state: State) -> Unsupported | None:
    """Why CPython may not stand in for a rule at an unpacked state, if there is a reason."""
    level = [state]
    while level:
        if any(type(it) in objects.SETS and len(it) > 1 for it in level):
            if rule.guards_set_order:
                return AmbiguousStates(*depends_on_set_order().args)
            return AmbiguousStates(
                "a state with a set in it that only CPython can expand", "use a sorted tuple"
            )
        if any(isinstance(it, (float, complex)) and _has_zero(it) for it in level):
            return AmbiguousStates("a result that may depend on the sign of a zero", "use < 0")
        level = list(objects.contents_of(level))
    return None


def _has_zero(number: complex) -> bool:
    return not number.real or (isinstance(number, complex) and not number.imag)
