"""Each common mistake, made by one edit to a right program, is found and shrunk."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
TWO_TINY_CASES = r"2 \d \d \d \d"

# The name, the problem, the program, the edits, and a pattern for the input that is found.
MISTAKES = [
    ("short array", "1697", "hide_and_seek.py", {"100001": "100000"}, "100000 100000"),
    ("0 as unseen", "1697", "hide_and_seek.py", {"time[y] == -1": "time[y] <= 0"}, "0 0"),
    ("N above K", "1697", "hide_and_seek.py", {"= 100001": "= 2 * k + 1"}, "1 0"),
    ("cap of K", "1697", "hide_and_seek.py", {"= 100001": "= max(n, k) + 1"}, "4 7"),
    ("seen flag", "12851", "hide_and_seek.py", {"ways[y] += ways[x]": "pass"}, "1 2"),
    ("reversed route", "13913", "hide_and_seek.py", {"reversed(route)": "route"}, "0 1"),
    ("final when queued", "13549", "free_doubling.py", {" or time[x] + cost < time[y]": ""}, "1 2"),
    ("waiting", "17071", "running_target.py", {"time % 2": "0"}, "1 0"),
    ("S of 0", "9019", "dslr.py", {"else 9999": "else 999"}, "1 0 9999"),
    ("no modulo", "9019", "dslr.py", {"2 * n % 10000": "2 * n"}, "1 5000 0"),
    ("dropped zeros", "9019", "dslr.py", {'f"{n:04}"': "str(n)"}, "1 1 10"),
    ("wrong string", "9019", "dslr.py", {"commands[n] +": 'commands.get(m, "") +'}, "1 2 0"),
    ("start unmarked", "9019", "dslr.py", {"seen.add(a)": "pass"}, "1 0 9999"),
    ("queue kept", "9019", "dslr.py", {"queue.clear()": "pass"}, TWO_TINY_CASES),
    ("marks kept", "9019", "dslr.py", {"seen.clear()": "pass"}, TWO_TINY_CASES),
    ("any jump", "blank-swap", "blank_swap.py", {"row[j] != row[(i + j) // 2]": "1"}, "1 _aa aa_"),
    ("short array in C++", "1697", "hide_and_seek.cpp", {"100001": "100000"}, r".*100000.*"),
    ("queue kept in C++", "9019", "dslr.cpp", {"queue = {};": ""}, TWO_TINY_CASES),
]
RIGHT = [
    *((problem, "hide_and_seek.py") for problem in ("1697", "12851", "13913")),
    ("13549", "free_doubling.py"),
    ("17071", "running_target.py"),
    ("9019", "dslr.py"),
    ("9019", "dslr.cpp"),
    ("blank-swap", "blank_swap.py"),
]


def build(name, edits, problem, flags=()):
    """The command that runs an edited copy of a program, made in the current folder."""
    text = (PROGRAMS / name).read_text()
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    Path(name).write_text(text)
    if name.endswith(".py"):
        return [sys.executable, "-S", name, problem]
    if not shutil.which("g++"):
        pytest.skip("g++ is not on PATH")
    subprocess.run(["g++", *flags, name, "-o", "program"], check=True)
    return ["./program"]


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake[0])
def test_hunt_finds_and_shrinks(fewest_command, mistake):
    _, problem, name, edits, smallest = mistake
    result = fewest_command("hunt", problem, "--json", "--", *build(name, edits, problem))
    found = result.json
    assert result.status == 1
    assert Path(found["saved"]).read_text() == found["input"]
    assert re.fullmatch(smallest, " ".join(found["input"].split()))


@pytest.mark.parametrize(("problem", "name"), RIGHT)
def test_right_programs_pass(fewest_command, problem, name):
    command = build(name, {}, problem)
    result = fewest_command("hunt", problem, "--budget=1", "--time-limit=60", "--", *command)
    assert result.status == 0
    assert "no counterexample" in result.out
    assert "not a proof" in result.out
    assert not list(Path().glob("counterexample*"))
