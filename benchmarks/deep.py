"""Time `solve` on puzzles that cannot be enumerated, from the bare rules in deep_puzzles/.

    python benchmarks/deep.py [SUITE ...] [--twsearch PROGRAM PUZZLE] [--earlier SRC] [--record]

Every figure is for a whole process with two threads and 2 GB. "Cold" is with an empty cache, and
"warm" is the run after that. It needs Linux or macOS, and a C++ compiler. To compare the cubes with
twsearch, give that program and its file 3x3x3.tws. To compare the other puzzles with a search from
both ends in an earlier version of fewest, give that version's src folder. The suite `deepest` takes
ten minutes, and runs only if it is named.
"""

import argparse
import importlib
import json
import pickle
import random
import statistics
import sys
import tempfile
from pathlib import Path

import results
from timing import parse_arguments, run_process

from run import compiled

PUZZLES = Path(__file__).resolve().parent / "deep_puzzles"
OPTIONS = {"threads": 2, "max_memory": 2 << 30, "progress": False}
MAX_EARLIER_SECONDS = 15
# How many random moves make a start that a search from both ends can still solve.
WALKS = {"top_spin": 11, "burnt_pancakes": 12, "torus": 11, "heavy_tiles": 44}
WALKS |= {"hungarian_rings": 16, "turntable": 9}
DEEPEST_SECONDS, SCRAMBLE_LENGTHS = 600, range(14, 21)
UNDERIVABLE = {"hanoi": None, "careful_fifteen": 5, "careful_heavy": 3}

SOLVE = """
import importlib, pickle, sys, time
began = time.perf_counter()
import fewest
sys.path.insert(0, sys.argv[1])
rules = importlib.import_module(sys.argv[2])
starts, options = pickle.loads(bytes.fromhex(input()))
options["weighted"], seconds = getattr(rules, "WEIGHTED", False), options.get("max_seconds")
for start in starts:
    if seconds:
        options["max_seconds"] = max(seconds - (time.perf_counter() - began), 0.001)
    try:
        path = fewest.solve(start, rules.moves, rules.GOAL, **options)
        print(path.cost, getattr(path, "lower_bound", path.cost), time.perf_counter() - began)
    except fewest.LimitReached as error:
        print("null", error.lower_bound, time.perf_counter() - began)
        break
"""


def solve(name, starts, cache, source=None, **options):
    """The seconds that one process takes, and the cost and the lower bound for each start."""
    seconds, lines = solve_with_times(name, starts, cache, source, options)
    return seconds, [line[:2] for line in lines]


def solve_with_times(name, starts, cache, source, options):
    """The same, with the time at which each search ended. They all share `max_seconds`."""
    words = [sys.executable, "-c", SOLVE, PUZZLES, name]
    given = pickle.dumps((starts, OPTIONS | options)).hex()
    run = run_process(["env", f"PYTHONPATH={source}", *words] if source else words, cache, given)
    return run.seconds, [list(map(json.loads, line.split())) for line in run.output.splitlines()]


def cold_and_warm(name, starts, costs, folder):
    cache, row = tempfile.mkdtemp(dir=folder), {}
    for heading in ("cold (s)", "warm (s)"):
        row[heading], found = solve(name, starts, cache)
        check(found == [[cost, cost] for cost in costs], f"{name}: {found}, not {costs}")
    return row


def korf(folder, given):
    boards = read("korf100.json")["boards"]
    starts, costs = [tuple(each["tiles"]) for each in boards], [each["moves"] for each in boards]
    text = "".join(" ".join(map(str, start)) + "\n" for start in starts)
    rival = run_process([compiled("fifteen", folder), "patterns"], folder, text)
    check(list(map(int, rival.output.split()[::2])) == costs, "the C++ is wrong")
    row = cold_and_warm("fifteen", starts, costs, folder)
    yield beside("Korf's 100 15-puzzles", "C++ with 6-6-3 tables, one thread", rival.seconds, row)


def cubes(folder, given):
    cases, seconds = read("cube.json"), None
    costs = [each["moves"] for each in cases]
    if given.twsearch:
        program, puzzle = given.twsearch
        words = [program, "--nowrite", "-M", "1024", "-t", "2", "-s", puzzle]
        rival = run_process(words, folder, "".join(each["scramble"] + "\n" for each in cases))
        solutions = [line.split() for line in rival.output.splitlines() if line.startswith(" ")]
        check(list(map(len, solutions)) == costs, f"twsearch gave {solutions}")
        seconds = rival.seconds
    row = cold_and_warm("cube", [each["start"] for each in cases], costs, folder)
    yield beside("eight cubes of 12 to 14 moves", "twsearch with 1 GB", seconds, row)


def beside(title, rival, seconds, row):
    row = {"Puzzles": title, **row, "Rival": rival, "rival (s)": seconds}
    return row | {"speed when cold (x)": seconds and seconds / row["cold (s)"]}


def styles(folder, given):
    for name, length in WALKS.items():
        rules = importlib.import_module(name)
        for how, start in ((f"{length} random moves", walk(rules, length)), ("far", rules.START)):
            yield {"Puzzle": f"{name}, {how}"} | beside_earlier(name, start, folder, given)


def beside_earlier(name, start, folder, given):
    """The median of some cold runs each. One will do where the earlier version meets a limit."""
    times, earlier_times, other = [], [], True
    options = {"reversible": True, "max_seconds": MAX_EARLIER_SECONDS}
    while other and len(times) < given.repeat:
        seconds, [(cost, least)] = solve(name, [start], tempfile.mkdtemp(dir=folder))
        check(cost == least, f"{name} was not solved")
        times.append(seconds)
        if given.earlier:
            cache = tempfile.mkdtemp(dir=folder)
            seconds, [(other, _)] = solve(name, [start], cache, given.earlier, **options)
            check(other in (None, cost), f"{name}: {cost} and {other}")
            earlier_times.append(seconds)
    row = {"Cost": cost, "cold (s)": statistics.median(times)}
    if given.earlier:
        seconds = statistics.median(earlier_times)
        row["earlier, from both ends (s)"] = seconds if other else f"no path after {seconds:.0f}"
    return row


def deepest(folder, given):
    """One scramble of each length, in one process, until the time is up."""
    cube, rng, scrambles = importlib.import_module("cube"), random.Random(0), []
    starts = []
    for length in SCRAMBLE_LENGTHS:
        scrambles.append(scramble(list(cube.TURNS), length, rng))
        starts.append(cube.GOAL)
        for turn in scrambles[-1]:
            starts[-1] = "".join(starts[-1][at] for at in cube.TURNS[turn])
    options, began = {"max_seconds": DEEPEST_SECONDS}, 0
    _, lines = solve_with_times("cube", starts, tempfile.mkdtemp(dir=folder), None, options)
    for turns, (cost, least, ended) in zip(scrambles, lines, strict=False):
        check(least <= (cost or least) <= len(turns), f"{least} and {cost} for {turns}")
        row = {"Scramble": " ".join(turns), "Turns": len(turns)}
        row["Fewest moves"] = cost or f"{least} or more"
        yield row | {"cold (s)": ended - began, "in all (s)": ended}
        began = ended


def scramble(turns, length, rng):
    """Random turns, of which none can be joined with the one or two before it."""
    chosen, axes = [], "UDLRFB"
    while len(chosen) < length:
        face, before = (turn := rng.choice(turns))[0], [each[0] for each in chosen[-2:]]
        is_opposite = before and axes.index(before[-1]) ^ 1 == axes.index(face)
        if face not in (before if is_opposite else before[-1:]):
            chosen.append(turn)
    return chosen


def within(folder, given):
    for board in read("korf24.json")["boards"]:
        start, cache = tuple(board["tiles"]), tempfile.mkdtemp(dir=folder)
        seconds, [(cost, least)] = solve("twenty_four", [start], cache, within=2)
        check(least <= board["moves"] <= cost <= 2 * least, f"{least} and {cost} for {board}")
        row = {"24-puzzle": f"board {board['number']}", "Fewest moves": board["moves"]}
        yield row | {"Found": cost, "Proved": least, "cold (s)": seconds}


def underivable(folder, given):
    for name, length in UNDERIVABLE.items():
        rules, cache = importlib.import_module(name), tempfile.mkdtemp(dir=folder)
        starts = [walk(rules, length) if length else rules.START]
        _, expected = solve(name, starts, cache)
        times = {None: [], False: []}
        for derive in [*times] * given.repeat:
            seconds, found = solve(name, starts, cache, derive=derive)
            check(found == expected, f"{name}: {found} and {expected}")
            times[derive].append(seconds)
        tried, spared = map(min, times.values())  # a few percent would drown in a median
        row = {"Puzzle": name, "warm (s)": tried, "with derive=False (s)": spared}
        yield row | {"time (x)": tried / spared}


def walk(rules, length):
    """The end of a seeded walk from the goal that never returns to a state."""
    rng, states = random.Random(0), [rules.GOAL]
    for _ in range(length):
        following = [state_of(move, rules) for move in rules.moves(states[-1])]
        states.append(rng.choice([each for each in following if each not in states]))
    return states[-1]


def state_of(move, rules):
    is_pair = type(move) is tuple and getattr(rules, "WEIGHTED", False)
    return move[0] if is_pair else getattr(move, "state", move)


def read(name):
    return json.loads((PUZZLES / name).read_text(encoding="utf-8"))


def check(is_right, message):
    if not is_right:
        sys.exit(message)


SUITES = {
    "korf": (korf, "deep"),
    "cubes": (cubes, "deep"),
    "styles": (styles, "deep styles"),
    "within": (within, "deep within"),
    "underivable": (underivable, "deep underivable"),
    "deepest": (deepest, "deep deepest"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--twsearch", nargs=2, metavar=("PROGRAM", "PUZZLE"))
    parser.add_argument("--earlier", metavar="SRC")
    given = parse_arguments(parser, SUITES, 3, "runs of each, in styles and underivable")
    sys.path.insert(0, str(PUZZLES))
    print(results.machine())
    with tempfile.TemporaryDirectory() as folder:
        for suite, table in map(SUITES.get, given.suites or [*SUITES][:-1]):
            rows = list(suite(Path(folder), given))
            print(f"\n{results.markdown(rows)}", flush=True)
            if given.record:
                results.record(table, rows)


if __name__ == "__main__":
    main()
