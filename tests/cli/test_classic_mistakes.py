"""The classic mistakes in the problems that are built in as files, as edits to right programs.

With FEWEST_HUNT=1, each gets a whole hunt, and so does each right program. That takes minutes.
"""

import math
import os
from itertools import chain, islice

import pytest

from fewest.judge import find_problem, tester
from fewest.judge.problems import boj_14226

whole_hunts = pytest.mark.skipif(not os.environ.get("FEWEST_HUNT"), reason="needs FEWEST_HUNT=1")

PROGRAMS = {
    "2178": "maze.py",
    "7576": "tomatoes.py",
    "2206": "walls.py",
    "14442": "walls.py",
    "1600": "monkey.py",
    "1194": "keys.py",
    "13460": "marbles.py",
    "1525": "eight_puzzle.py",
    "14226": "emoticons.py",
    "5014": "lift.py",
}


def seen_as(state, key):
    """The edits that remember only `key` of each state."""
    return {f"({state}) not in": f"({key}) not in", f"add(({state}))": f"add(({key}))"}


SEEN_WITHOUT_WALLS = seen_as("y, x, walls", "y, x")
ONLY_RIGHT_AND_DOWN = {", (r - 1, c), (r, c - 1))": ")"}

# The problem, the mistake, the edits, and the most characters that its counterexample may have.
WRONG = [
    ("2178", "only right and down", ONLY_RIGHT_AND_DOWN, 17),
    ("2178", "depth first", {"popleft": "pop"}, 12),
    ("2178", "index -1 wraps", {"0 <= y < n and 0 <= x": "-n <= y < n and -m <= x"}, 17),
    ("2178", "short array", {"[False] * 100": "[False] * 99"}, 204),
    ("7576", "one source", {"deque(ripe)": "deque(ripe[:1])"}, 8),
    ("7576", "sides exchanged", {"m, n = map": "n, m = map"}, 8),
    ("7576", "empty as unripe", {"0 in row": "min(row) < 1"}, 7),
    ("7576", "a bound off by one", {"0 <= x": "0 < x"}, 6),
    ("2206", "seen without the wall", SEEN_WITHOUT_WALLS, 14),
    ("2206", "only right and down", ONLY_RIGHT_AND_DOWN, 26),
    ("2206", "no wall broken", {"walls <= k": "walls < k"}, 5),
    ("2206", "goal tested on a move", {"(r, c) == (n": "cells > 1 and (r, c) == (n"}, 3),
    ("14442", "seen without the walls", SEEN_WITHOUT_WALLS, 15),
    ("14442", "seen with a flag", seen_as("y, x, walls", "y, x, walls > 0"), 19),
    ("14442", "a wall too many", {"walls <= k": "walls <= k + 1"}, 7),
    ("14442", "nine walls at most", {"walls <= k": "walls <= min(k, 9)"}, 17),
    ("1600", "seen without the jumps", seen_as("y, x, jumps", "y, x"), 15),
    ("1600", "a jump too many", {"jumps <= k": "jumps <= k + 1"}, 9),
    ("1600", "sides exchanged", {"w, h = map": "h, w = map"}, 5),
    ("1600", "jumps only forwards", {"for a in (2, 1, -1, -2)": "for a in (2, 1)"}, 15),
    ("1194", "seen without the keys", seen_as("y, x, keys", "y, x"), 7),
    ("1194", "start as a wall", {'in "#"': 'in "#0"'}, 7),
    ("1194", "keys toggled", {"keys |=": "keys ^="}, 8),
    ("1194", "a key short", {'cell <= "f"': 'cell < "f"'}, 6),
    ("13460", "nine tilts", {"tilts >= 10": "tilts >= 9"}, 50),
    ("13460", "eleven tilts", {"tilts >= 10": "tilts > 10"}, 50),
    ("13460", "both may drop", {'board[blue] == "O"': 'board[blue] == "O" != board[red]'}, 17),
    ("13460", "seen without the blue", seen_as("red, blue", "red"), 32),
    ("1525", "rows wrap", {" and (i // 3 == j // 3 or i % 3 == j % 3)": ""}, 9),
    ("1525", "a bound off by one", {"0 <= j": "0 < j"}, 9),
    ("1525", "no -1", {", -1))": ", 0))"}, 9),
    ("1525", "thirty slides at most", {"if after": "if slides[board] < 30 and after"}, 9),
    ("14226", "seen without the clipboard", seen_as("a, b", "a"), 1),
    ("14226", "no deleting", {", (screen - 1, clipboard)": ""}, 2),
    ("14226", "short array", {"<= 2 * s": "< 1000"}, 4),
    ("5014", "floor 0", {"1 <= y": "0 <= y"}, 5),
    ("5014", "no top floor", {"y <= f": "y < f"}, 5),
    ("5014", "0 as unseen", {"presses[g] >= 0": "presses[g] > 0"}, 5),
    ("5014", "short array", {"1000001": "1000000"}, 22),  # a sample, which has no choices to edit
]


# The problem, its mark on a state that enters the queue, and the same for one that leaves it.
MARKS = [
    ("2178", "seen[y][x] = True", "seen[r][c] = True"),
    ("7576", "box[y][x] = 1", "box[r][c] = 1"),
    ("2206", "seen.add((y, x, walls))", "seen.add((r, c, broken))"),
    ("14442", "seen.add((y, x, walls))", "seen.add((r, c, broken))"),
    ("1600", "seen.add((y, x, jumps))", "seen.add((r, c, used))"),
    ("1194", "seen.add((y, x, keys))", "seen.add((r, c, held))"),
]
each_mistake = pytest.mark.parametrize(
    ("problem", "name", "edits", "size"), WRONG, ids=[f"{row[0]} {row[1]}" for row in WRONG]
)


def first_failure(name, command, count):
    _, problem = find_problem(name)
    inputs = chain.from_iterable(stage.inputs for group in problem.stages(0) for stage in group)
    testing = tester.Tester(problem, command, time_limit=60, jobs=1)
    return testing.first_failure(islice(filter(None, inputs), count), math.inf)


@pytest.mark.parametrize("problem", PROGRAMS)
def test_a_right_program_agrees_on_the_first_inputs(build, problem):
    count = 2 if problem == "1525" else 12  # its third sample takes a plain search a second
    assert first_failure(problem, build(PROGRAMS[problem]), count) is None


@each_mistake
def test_the_first_inputs_show_each_mistake(build, problem, name, edits, size):
    assert first_failure(problem, build(PROGRAMS[problem], edits), 200)


@pytest.mark.parametrize(
    ("program", "edits"),
    [("walls.py", SEEN_WITHOUT_WALLS), ("walls.cpp", {"[x][walls]": "[x][0]"})],
)
def test_the_forgotten_wall_is_shown_on_twelve_cells(fewest_command, build, program, edits):
    found = fewest_command("hunt", "2206", "--json", "--", *build(program, edits)).json
    assert found["verdict"] == "wrong"
    assert len("".join(found["input"].split()[2:])) <= 12


def test_each_count_of_emoticons_agrees_with_a_recurrence():
    """A copy, some pastes and some deletions take the screen from one count to another."""
    times = [math.inf, 0, *[math.inf] * 2000]
    for _ in range(10):
        for count in range(1, 1001):
            for factor in range(2, 2000 // count + 1):
                times[count * factor] = min(times[count * factor], times[count] + factor)
        for count in range(2000, 0, -1):
            times[count] = min(times[count], times[count + 1] + 1)
    assert [int(boj_14226.answer(str(count))) for count in range(2, 1001)] == times[2:1001]


@whole_hunts
@each_mistake
def test_hunt_finds_and_shrinks(fewest_command, build, problem, name, edits, size):
    found = fewest_command("hunt", problem, "--json", "--", *build(PROGRAMS[problem], edits)).json
    assert found["verdict"] in ("wrong", "crashed")
    assert len("".join(found["input"].split())) <= size, found["input"]


@whole_hunts
@pytest.mark.parametrize(("problem", "entering", "leaving"), MARKS, ids=[row[0] for row in MARKS])
def test_marking_on_leaving_the_queue(fewest_command, build, problem, entering, leaving):
    command = build(PROGRAMS[problem], {entering: "pass", "popleft()": f"popleft(); {leaving}"})
    assert fewest_command("hunt", problem, "--", *command).status == 1


@whole_hunts
@pytest.mark.parametrize("problem", PROGRAMS)
def test_right_programs_pass(fewest_command, build, problem):
    assert fewest_command("hunt", problem, "--", *build(PROGRAMS[problem])).status == 0
