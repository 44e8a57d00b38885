"""Compile one random program, perhaps with tiny thresholds, and compare it with CPython."""

import contextlib
import functools
import random
import sys
import traceback
import warnings
from collections import defaultdict
from typing import NamedTuple
from unittest import mock

import merges
from differential import compare, load
from odd_objects import CLASSES
from programs import PREAMBLE, Program, program
from tables import DEFINITIONS
from templates import HELPERS

from fewest.compiler import Unsupported
from fewest.compiler.operations import kernel_functions

THRESHOLDS = {
    **dict.fromkeys(
        [
            *("MAX_RECORD_PARTS", "MAX_WORDS_AS_SYMBOLS", "MAX_MEMBER_WORDS", "MAX_FIXED_LENGTH"),
            *("MAX_UNROLLED_LANES", "MAX_INLINE_ITEMS", "MAX_SCALARIZED_ITEMS", "MAX_SLICED_ITEMS"),
            *("MAX_LISTED", "MAX_SELECTED", "MAX_REPACKED_ITEMS", "MAX_COMPARED", "MAX_SCANNED"),
            *("MAX_COMPARED_CONSTANTS", "MAX_COMPARED_ITEMS", "MAX_NETWORK", "MAX_INSERTED"),
            *("MAX_CONCATENATED", "MAX_REMOVED_ONE_BY_ONE", "MAX_SHORT_SET", "MIN_SLOTS"),
            *("ALWAYS_DIRECT_BITS", "MAX_DIRECT_BITS", "ALWAYS_DIRECT", "DIRECT_PER_KEY"),
            *("MAX_ITERATIONS_WITHOUT_FUEL", "SPARE_ITEMS", "CHEAP_INSTRUCTIONS"),
        ],
        2,
    ),
    **dict.fromkeys(["MAX_PACKED_BITS", "MAX_SET_BITS", "MAX_BITSET"], 8),
    "MAX_KEY_BITS": 64,
    "UNROLL_BUDGETS": (60, 3000),
}
"""Where the compiler changes a representation or an algorithm, and a tiny value for each."""

OPTIMIZED_SHARE = 0.02

_helpers = defaultdict(dict)
"""The compiler's hash table kernels, for each setting of the thresholds that they read."""


class Trial(NamedTuple):
    """A program, and how it is compiled."""

    program: Program
    tiny: list
    inputs: list
    optimizes: bool

    def __str__(self):
        settings = f"# inputs={self.inputs} optimizes={self.optimizes} tiny={self.tiny}"
        return f"{settings}\n{self.program.source}"


def trial(seed):
    draw = random.Random(seed)
    rules, share = (program if seed % 6 else merges.program)(draw), draw.choice([0, 0, 0.5, 0.9])
    tiny = [name for name in THRESHOLDS if draw.random() < share]
    inputs = rules.data if draw.random() < 0.3 else []
    return Trial(rules, tiny, inputs, draw.random() < OPTIMIZED_SHARE)


@functools.cache
def definitions():
    """The names that every program may use."""
    return load(PREAMBLE + DEFINITIONS + CLASSES + HELPERS)


@functools.cache
def owners(threshold):
    """The modules that define or import a threshold."""
    modules = (it for name, it in list(sys.modules.items()) if name.startswith("fewest."))
    found = [module for module in modules if threshold in vars(module)]
    assert found, f"the compiler has no {threshold}"
    return found


def examine(case, tally):
    """What is wrong with a trial, if anything. `tally` counts the outcomes."""
    tally["programs"] += 1
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        for name in case.tiny:
            for module in owners(name):
                stack.enter_context(mock.patch.object(module, name, THRESHOLDS[name]))
        helpers = _helpers["MAX_SCANNED" in case.tiny, "MIN_SLOTS" in case.tiny]
        stack.enter_context(mock.patch.object(kernel_functions, "_helpers", helpers))
        try:
            comparison = compare(
                case.program.source,
                case.program.states,
                in_order=False,
                definitions=definitions(),
                inputs=case.inputs,
                optimizes=case.optimizes,
            )
        except Unsupported:
            return None
        except Exception:
            return traceback.format_exc()
    tally.update(compiled=1, optimized=case.optimizes, answered=comparison.agreed > 0)
    tally.update(agreed=comparison.agreed, needless=len(comparison.needless))
    return next((f"{state}: {fault}" for state, fault in comparison.faults.items()), None)
