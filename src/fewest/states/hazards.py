"""What a fallback might find in captured data, where compiled code found something else."""

import types
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from fewest.compiler.effects import WRITING_NAMES
from fewest.compiler.premises import Place, place_of_code
from fewest.states.compiled_rule import CompiledRule
from fewest.states.reuse import anatomy
from fewest.states.reuse.snapshot import ROOT, Snapshot

_CONSTRUCTORS = "__init__", "__post_init__"
_WRAPPED = "fget", "fset", "fdel", "__func__"


def add_hazards_of_data(rules: Sequence[CompiledRule], data: Snapshot, has_inputs: bool) -> None:
    """`has_inputs` says that they are given objects which the snapshot leaves out."""
    compiled = frozenset().union(*(rule.hazards.compiled for rule in rules))
    if (
        has_inputs
        or not data.is_verifiable
        or any(rule.hazards.are_possible or rule.skips_writes for rule in rules)
        # Indexing the one may add a key, and a slice of the other is no copy.
        or any(kind is defaultdict or kind.__name__ == "ndarray" for kind in data.kinds)
        or any(_may_write(thing, compiled) for thing in _within_reach(data, compiled))
    ):
        for rule in rules:
            rule.hazards = rule.hazards._replace(are_possible=True)


def _may_write(thing: Any, compiled: frozenset[Place]) -> bool:
    """Whether it is a function of the user's that was not checked, or a built-in that writes."""
    if type(thing) is types.FunctionType:
        code, scope = thing.__code__, thing.__globals__
        is_generated = code.co_qualname.startswith("__create_fn__") or "_tuple_new" in scope
        return not (place_of_code(code) in compiled or is_generated or anatomy.is_library(scope))
    is_built_in = type(thing) in anatomy.PARTS and callable(thing)
    return is_built_in and getattr(thing, "__name__", "") in WRITING_NAMES


def _within_reach(data: Snapshot, compiled: frozenset[Place]) -> list[Any]:
    """A method is only if it is mentioned or special, and a constructor if its class is named."""
    things, names = data.things, set(data.reads.attributes)
    for thing in things:
        if type(thing) is types.FunctionType and place_of_code(thing.__code__) in compiled:
            names |= anatomy.names_in(thing.__code__)
    links = data.links.items()
    is_called = data.contained | {it for (_, name), it in links if name != "__class__"}
    held, unused = set(data.contained), set[int]()
    for (owner, name), number in links:
        if owner == ROOT or not isinstance(things[owner], type):
            is_used = owner in held or owner not in unused or name not in _WRAPPED
        elif name in _CONSTRUCTORS:
            is_used = owner in is_called
        else:
            is_used = name in names or name[:2] == "__" or not name.isidentifier()
        (held if is_used else unused).add(number)
    return [thing for number, thing in enumerate(things) if number in held or number not in unused]
