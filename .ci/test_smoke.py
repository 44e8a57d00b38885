"""One search through each part that depends on the system, the processor or Python's version.

`.ci/platforms` runs these under emulation, so they are few and start no child process.
"""

import json
import math
import os
import platform
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

import fewest
from fewest.cli import main
from fewest.runtime import jit, processor
from fewest.search.native import engine, expander, ranking_policy
from fewest.search.native.best_first import pacing
from fewest.search.native.delta_stepping import search as delta_stepping
from fewest.states.compiled_rule import CompiledRule

FORMAT_1 = Path(__file__).parents[1] / "tests/large/format_1"
STEPS = [1, 900, 3000, 41, 2222, 17, 1234]


def pancakes(stack):
    for k in range(2, len(stack) + 1):
        yield stack[:k][::-1] + stack[k:]


def overflowing(x):
    yield (x + 1) % 3000
    yield x * 7_000_000_000_000_013 % 3000


def floats(x):
    """LLVM turns each of these into an instruction or a call to the system's maths library."""
    for y in (round(x * 1.5), math.floor(x / 3), math.ceil(math.sqrt(x)), int(x * 2.5 % 7.5)):
        yield (y + x + 1) % 500


def bits(x):
    for y in (x.bit_count(), x.bit_length(), (x * x) >> 3, -x // 7, pow(x, 5, 997)):
        yield (x + y + 1) % 1000


@dataclass(frozen=True)
class Robot:
    word: str
    held: frozenset


def robot_moves(robot):
    yield replace(robot, word=robot.word[1:] + robot.word[0])
    match sorted(robot.held):
        case [first, *_] if first > 1:
            yield replace(robot, held=robot.held - {first})
    yield Robot(robot.word, robot.held | {robot.word.index("a")})


def grid(cell):
    x, y = cell
    for dx, dy in ((1, 0), (0, 1), (-1, 0), (0, -1)):
        if 0 <= x + dx < 30 and 0 <= y + dy < 30:
            yield (x + dx, y + dy), 1 + (x * 7 + y * 13) % 5 / 4


@pytest.mark.parametrize(
    ("start", "moves"),
    [(0, overflowing), (0, floats), (0, bits), (Robot("abcde", frozenset()), robot_moves)],
    ids=["fallbacks", "floats", "bits", "objects"],
)
def test_compiled_rules_agree_with_python(start, moves):
    native = fewest.distances(start, moves, engine="native")
    assert dict(native) == dict(fewest.distances(start, moves, engine="python"))


def test_breadth_first_search_on_two_threads():
    census = fewest.explore(tuple(range(9)), pancakes, engine="native", threads=2)
    # OEIS A092113
    assert census.layers == (1, 8, 56, 391, 2278, 10666, 38015, 93585, 132697, 79379, 5804)


def test_vector_code_for_this_processor(monkeypatch):
    def moves(x):
        for step in range(x % 3 + 1):
            if x + step != 77:
                yield (x * 5 + STEPS[x % 7] + step) % 4001

    used, run = set(), CompiledRule.batch
    monkeypatch.setattr(CompiledRule, "batch", lambda it: used.add(it.vector_unit) or run(it))
    monkeypatch.setattr(expander, "MIN_VECTORIZED_STATES", 50)
    monkeypatch.setattr(engine, "MAX_NUMBERED_STATES", 0)
    census = fewest.explore(0, moves, engine="native")
    assert census == fewest.explore(0, moves, engine="python")
    is_arm = platform.machine().lower() in ("aarch64", "arm64")
    assert used - {None} == set(["neon"] if is_arm else processor.vector_units()[:1])


def test_vector_code_with_costs_for_this_processor(monkeypatch):
    def moves(x):
        for step in range(6):
            if (x + step) % 5:
                yield (x * 5 + STEPS[x % 7] + step) % 4001, (x + step) % 3

    used, run = set(), CompiledRule.batch
    monkeypatch.setattr(CompiledRule, "batch", lambda it: used.add(it.vector_unit) or run(it))
    monkeypatch.setattr(expander, "MIN_VECTORIZED_STATES", 50)
    monkeypatch.setattr(expander, "is_quicker", lambda *_: True)
    monkeypatch.setattr(jit, "is_compiling", lambda: False)
    native, python = (
        fewest.distances(0, moves, weighted=True, engine=each) for each in ("native", "python")
    )
    assert list(native.items()) == list(python.items())
    assert used - {None} == set(processor.vector_units()[:1])


def test_delta_stepping_on_two_threads(monkeypatch):
    def moves(cell):
        for r, c in (cell[0] + 1, cell[1]), (cell[0], cell[1] + 1), (cell[0] - 1, cell[1]):
            if 0 <= r < 90 and c < 90:
                yield (r, c), 1 + (r * r + 3 * c) % 7

    monkeypatch.setattr(ranking_policy, "MIN_RANKED", 100)
    monkeypatch.setattr(delta_stepping, "MIN_STEP", 1e-9)
    monkeypatch.setattr(pacing.Pacer, "fuel", 300)
    monkeypatch.setattr(pacing.Pacer, "threads", 2)
    monkeypatch.setattr(pacing.Pacer, "note_call", lambda *_: None)
    native, python = (
        fewest.solve((0, 0), moves, (89, 89), weighted=True, threads=2, engine=each)
        for each in ("native", "python")
    )
    assert native == python
    assert native.stats.expanded >= python.stats.expanded + len(python.moves)  # the path's again


def test_a_star_with_float_costs():
    def remaining(cell):
        return 58 - cell[0] - cell[1]

    options = {"goal": (29, 29), "weighted": True, "heuristic": remaining}
    native = fewest.solve((0, 0), grid, engine="native", **options)
    assert native.cost == fewest.solve((0, 0), grid, engine="python", **options).cost


def test_a_released_workdir_resumes_from_the_command_line(tmp_path, capsys):
    workdir = shutil.copytree(FORMAT_1 / "workdir", tmp_path / "workdir")

    def layers(*flags):
        assert main(["explore", str(FORMAT_1 / "rules.py"), "--json", *flags]) == 0
        return json.loads(capsys.readouterr().out)["layers"]

    assert layers("--workdir", str(workdir), "--threads", "2") == layers("--engine", "python")


def test_a_workdir_whose_manifest_is_being_read(tmp_path):
    start, replace_file = tuple(range(6)), os.replace
    fewest.explore(start, pancakes, workdir=tmp_path, max_cost=1)
    with open(tmp_path / "fewest.json") as reader, pytest.MonkeyPatch.context() as patch:

        def replace_while_reading(source, target):
            """The reader lets go only after the search has first tried to replace the manifest."""
            try:
                replace_file(source, target)
            finally:
                if Path(target).name == "fewest.json":
                    reader.close()

        patch.setattr(os, "replace", replace_while_reading)
        assert fewest.explore(start, pancakes, workdir=tmp_path).total == 720
