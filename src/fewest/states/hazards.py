"""The functions that a fallback might find in captured data, where compiled code found others."""

import types
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from fewest.compiler.premises import Place, place_of_code
from fewest.compiler.source_locations import WRITING_NAMES
from fewest.states.compiled_rule import CompiledRule
from fewest.states.reuse import anatomy
from fewest.states.reuse.snapshot import ROOT, Snapshot

EQUALITY_METHODS = "__eq__", "__ne__", "__hash__"
_CONSTRUCTORS = "__init__", "__post_init__"
_WRAPPED = "fget", "fset", "fdel", "__func__"


def is_users(code: types.CodeType, scope: dict[str, Any]) -> bool:
    """Whether the user wrote a function."""
    is_generated = code.co_qualname.startswith("__create_fn__") or "_tuple_new" in scope
    return not (is_generated or anatomy.is_library(scope))


def add_hazards_of_data(rules: Sequence[CompiledRule], data: Snapshot, has_inputs: bool) -> None:
    """`has_inputs` says that they are given objects which the snapshot leaves out."""
    compiled = frozenset().union(*(rule.hazards.compiled for rule in rules))
    has_strangers = has_inputs or not data.is_verifiable
    has_writes = any(rule.hazards.has_writes for rule in rules)
    has_writes |= defaultdict in data.kinds and not any(rule.skips_writes for rule in rules)
    has_writes |= any(kind.__name__ == "ndarray" for kind in data.kinds)  # a slice is no copy
    for thing in _within_reach(data, compiled):
        if type(thing) is types.FunctionType:
            is_new = place_of_code(thing.__code__) not in compiled
            if is_new and is_users(thing.__code__, thing.__globals__):
                # Sets and dicts call these all the time, so they are let run.
                has_writes |= thing.__code__.co_name in EQUALITY_METHODS
                has_strangers |= thing.__code__.co_name not in EQUALITY_METHODS
        elif type(thing) in anatomy.PARTS and callable(thing):
            has_writes |= getattr(thing, "__name__", "") in WRITING_NAMES
    for rule in rules:
        rule.hazards = rule.hazards._replace(has_strangers=has_strangers, has_writes=has_writes)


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
