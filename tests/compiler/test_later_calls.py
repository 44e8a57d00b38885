"""Data that changes between calls is never taken from the code of an earlier call."""

import collections
import contextlib
import copy
import dataclasses
import types

import pytest

import fewest

Step = collections.namedtuple("Step", "x size", defaults=[1])


@dataclasses.dataclass(frozen=True)
class Hop:
    x: int
    size: int = 1


@pytest.mark.parametrize(("kind", "function"), [(Step, Step.__new__), (Hop, Hop.__init__)])
def test_the_defaults_of_generated_constructors(kind, function, monkeypatch):
    def moves(x):
        yield (x + kind(x).size) % 61

    for size in 1, 2, 3:
        monkeypatch.setattr(function, "__defaults__", (size,))
        assert fewest.distances(0, moves, engine="native")[30] == 30 // size


def test_two_variables_that_come_to_hold_one_list():
    def moves(x):
        one, other = copy.deepcopy([left, right])
        one[0] = x
        return [x + 1, 100 + other[0]] if x < 9 else []

    both = [5]
    for left, right, total in ([1], [2], 11), ([3], [4], 11), (both, both, 19):  # noqa: B007
        with contextlib.suppress(fewest.NotCompilable):
            assert fewest.explore(0, moves, engine="native").total == total


def test_an_attribute_that_only_a_format_string_reads():
    class Level:
        settings = types.SimpleNamespace(step=1)

    def moves(x):
        yield (x + int("{.settings.step}".format(level))) % 60  # noqa: UP032

    level = Level()
    for level.settings.step in 1, 2:
        assert fewest.explore(0, moves, engine="native").total == 60 // level.settings.step
