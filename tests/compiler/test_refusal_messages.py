"""A refusal names a line of the user's, the construct, and what to write instead."""

import ast
import functools
import random
import re
import statistics
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import strategies

import fewest

REFUSALS = {"Unsupported", "NeedsUnrolling", "AmbiguousStates", "TooDeep", "LostAlias", "refuse"}


def test_every_refusal_has_advice():
    calls = [
        (f"{path.name}:{node.lineno}", node.args)
        for path in Path(fewest.__file__).parent.rglob("*.py")
        if any(f"{name}(" in path.read_text(encoding="utf-8") for name in REFUSALS)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in REFUSALS
    ]
    assert len(calls) > 100
    assert not [
        place for place, args in calls if len(args) < 2 and type(args[0]) is not ast.Starred
    ]


def step(x, by=1):  # step
    return [x + by]


class Stepper:
    def __call__(self, x):  # Stepper
        return [x]


def draws(x):
    return [x + random.randrange(2)]  # draws


def averages(x):
    return [statistics.stdev([x, 1, 2])]  # averages


def uses_a_package(x):
    strategies.integers(x)  # uses_a_package
    return []


def searches(x):
    return [fewest.solve(0, step, x).cost]  # searches


def in_a_helper(x):
    def helper():
        print(x)  # in_a_helper

    return sorted([x, x + 1], key=lambda y: helper() or y)


def line_marked(mark):
    lines = Path(__file__).read_text(encoding="utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"  # {mark}"))


@pytest.mark.parametrize(
    ("start", "moves", "mark", "text"),
    [
        (0, draws, "draws", "a call to random.randrange; draw random numbers before the search"),
        (0, averages, "averages", "a call to statistics.stdev; write it out"),
        (0, uses_a_package, "uses_a_package", r", inside \w+\.py; write this call out"),
        (0, searches, "searches", ", inside fewest; write this call out"),
        (0, in_a_helper, "in_a_helper", "a call to print; remove it"),
        (Fraction(1, 2), functools.partial(step, by=2), "step", "Fraction.*; use"),
        (Fraction(1, 2), Stepper(), "Stepper", "Fraction.*; use"),
        ("a", re.compile(".").findall, "the search", "a call to Pattern.findall; write it out"),
    ],
)
def test_the_line_is_the_users(start, moves, mark, text):
    with pytest.raises(fewest.NotCompilable, match=text) as caught:
        fewest.explore(start, moves, max_cost=3, engine="native")  # the search
    assert str(caught.value).startswith(f"{__file__}:{line_marked(mark)}: ")
