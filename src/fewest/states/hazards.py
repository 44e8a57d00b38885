"""What a fallback might find in captured data, where compiled code found something else."""

import collections
import enum
import functools
import operator
import types
from collections.abc import Sequence
from typing import Any

from fewest.compiler.effects import REFLECTIVE_NAMES, WRITING_NAMES, Site
from fewest.compiler.values import numpy_types
from fewest.states.compiled_rule import CompiledRule
from fewest.states.reuse import anatomy
from fewest.states.reuse.snapshot import Snapshot

_QUIET_PACKAGES = {
    *("_abc", "_bisect", "_functools", "_heapq", "_operator", "abc", "bisect", "builtins", "cmath"),
    *("collections", "copy", "dataclasses", "enum", "fewest", "functools", "heapq", "itertools"),
    *("math", "operator", "reprlib", "string", "types", "typing"),
}
"""Their functions have no effect, but for those whose names say that they write or reflect."""

_QUIET_KINDS = {
    *(*anatomy.DATA, *anatomy.PARTS, *anatomy.VIEWS, type, types.FunctionType, types.ModuleType),
    *(collections.deque, collections.OrderedDict, functools.partial, operator.itemgetter),
    *(type(...), type(NotImplemented), type(vars(Site)["kind"])),  # a field of a named tuple
}
"""Types in C whose objects change only by a store, an update or a method that is known to write."""

_SELF_FILLING = collections.defaultdict, functools.cached_property

_DTYPES, _UNPICKLERS = ("dtype", "_DTypeMeta"), ("_frombuffer", "_reconstruct", "scalar")
"""A snapshot meets these in the pickle of any array or scalar of NumPy's."""

_BUILT_INS = {
    *(types.BuiltinFunctionType, types.MethodWrapperType, types.MethodDescriptorType),
    *(types.WrapperDescriptorType, types.ClassMethodDescriptorType),
}


def add_hazards_of_data(rules: Sequence[CompiledRule], data: Snapshot, inputs: bool) -> None:
    """`inputs` says that they are given objects or defaultdicts which the snapshot leaves out."""
    functions = [it for it in data.things if type(it) is types.FunctionType]
    cells = {name for function in functions for name in function.__code__.co_freevars}
    is_opaque = (
        inputs
        or not data.is_verifiable
        or any(rule.skips_writes or rule.premises.cached for rule in rules)
        or any(function.__name__ == "__del__" for function in functions)
        or not all(map(_is_quiet_kind, data.kinds))
        or not all(map(_is_quiet, data.things))
    )
    for rule in rules:
        code = rule.hazards
        evades_tracing = is_opaque or code.is_opaque or not cells.isdisjoint(code.nonlocals)
        rule.hazards = code._replace(evades_tracing=evades_tracing)


def _is_quiet_kind(kind: type) -> bool:
    if not anatomy.is_in_c(kind):
        return not issubclass(kind, _SELF_FILLING)
    is_plain_numpy = numpy_types.is_array(kind) or numpy_types.is_scalar(kind)
    return kind in _QUIET_KINDS or is_plain_numpy or _is_dtype(kind)


def _is_dtype(kind: type) -> bool:
    return any(it.__module__ == "numpy" and it.__name__ in _DTYPES for it in kind.__mro__)


def _is_quiet(thing: Any) -> bool:
    """What the user wrote counts as quiet, since tracing sees into it."""
    if isinstance(thing, type) and issubclass(thing, enum.Flag):
        return False
    if (module := _library_of(thing)) is None:
        return True
    if module.startswith("numpy.") and thing.__name__ in _UNPICKLERS:
        return True
    is_named = thing.__name__ in WRITING_NAMES or thing.__name__ in REFLECTIVE_NAMES
    return module.partition(".")[0] in _QUIET_PACKAGES and not is_named


def _library_of(thing: Any) -> str | None:
    """The module of a library's function or class. The owner of a method is a thing of its own."""
    if type(thing) is types.FunctionType and anatomy.is_library(thing.__globals__):
        return str(thing.__globals__["__name__"])
    if type(thing) is types.ModuleType and anatomy.is_library(vars(thing)):
        return None if thing.__name__ == "numpy" else thing.__name__
    if isinstance(thing, type) and anatomy.is_library_class(thing):
        return None if anatomy.is_in_c(thing) and _is_quiet_kind(thing) else thing.__module__
    if type(thing) in _BUILT_INS:
        return getattr(thing, "__module__", None) or "builtins"
    return None
