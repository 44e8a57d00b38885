"""States in which one place holds equal values of several types, such as `0` and `False`.

The rules may tell those apart, so a layout must keep the types, and then equal states have several
codes. Such a search runs with `canonical` as its key. Like the Python engine, it keeps whichever of
some equal states it reaches first, and expands that very one.
"""

from typing import Any

from fewest.compiler.values import allow_list, numpy_types, objects
from fewest.compiler.values.abstract import MAX_EXACT_FLOAT


@allow_list.limits_nesting
def canonical(thing: Any) -> Any:
    """An equal object, whose numbers are floats and whose strings and tuples are plain.

    Compiled code has no need to make it: it finds the code of the key that equals a state.
    """
    kind = type(thing := numpy_types.plain(thing))
    group = None if objects.has_written_hash(kind) else objects.equality_group(kind)
    if group is int and isinstance(thing, int):
        number = int.__pos__(thing)
        return float(number) if abs(number) <= MAX_EXACT_FLOAT else number
    if group is str:
        return str.__str__(thing)
    if group is tuple:
        return tuple(map(canonical, thing))
    if group is kind and allow_list.is_user_class(kind) and (parts := objects.parts_of(thing)):
        return objects.assemble(kind, list(parts), list(map(canonical, parts.values())))
    return thing
