"""Time `fewest solve` beside a plain Python loop, on the programs of tests/corpus/.

    python benchmarks/corpus.py [NAME...] [--repeat N]

Whole processes take turns, and the median counts. The search alone is timed inside a process, for
fewest on a second call, with its start in CPython but without inferring layouts and compiling.
Then come the loops of many searches: 100 large mazes, and 10,000 tiny searches.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
CORPUS = HERE.parent / "tests/corpus"
sys.path.insert(0, str(HERE / "baselines"))

from plain import breadth_first  # noqa: E402

SECOND_CALL = """
import runpy, sys, time, fewest
from fewest.states.rules import PackedRules

def untimed(method):
    def call(*arguments, **keywords):
        global started
        began = time.perf_counter()
        result = method(*arguments, **keywords)
        started += time.perf_counter() - began
        return result
    return call

PackedRules.__init__, PackedRules.widen = untimed(PackedRules.__init__), untimed(PackedRules.widen)
rules = runpy.run_path(sys.argv[1])
for _ in range(2):
    started = time.perf_counter()
    goal = rules.get("is_goal") or rules["GOAL"]
    path = fewest.solve(rules["START"], rules["moves"], goal, weighted="WEIGHTED" in rules)
print(path.cost, time.perf_counter() - started)
"""


def timed(words, cache):
    environment = os.environ | {"FEWEST_CACHE_DIR": cache}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    started = time.perf_counter()
    run = subprocess.run([sys.executable, *words], env=environment, capture_output=True, check=True)
    return time.perf_counter() - started, run.stdout


def measure(name, cost, folder):
    """Seconds for the loop, cold and warm as processes, then the loop's search and fewest's."""
    rules, cache = CORPUS / f"{name}.py", tempfile.mkdtemp(dir=folder)
    loop, loop_output = timed([HERE / "baselines/plain.py", rules], cache)
    command = ["-m", "fewest", "solve", rules, "--json"]
    (cold, _), (warm, output) = timed(command, cache), timed(command, cache)
    second_output = timed(["-c", SECOND_CALL, rules], cache)[1]
    path = json.loads(output)
    costs = {path["cost"], int(loop_output.split()[0]), int(second_output.split()[0])}
    if costs != {cost} or path["stats"]["engine"] != "native":
        sys.exit(f"{name}: costs {costs} where {cost} is right, with {path['stats']}")
    return loop, cold, warm, float(loop_output.split()[1]), float(second_output.split()[1])


def compare_corpus(names, repeat, folder):
    expected = json.loads((CORPUS / "expected.json").read_text())
    print(f"{'':18}   loop   cold   warm | times faster: cold   warm  search alone")
    rows = []
    for name in names or expected:
        runs = [measure(name, expected[name]["cost"], folder) for _ in range(repeat)]
        loop, cold, warm, loop_search, search = map(statistics.median, zip(*runs, strict=True))
        rows.append((loop / cold, loop / warm, loop_search / search))
        print(f"{name:18} {loop:6.2f} {cold:6.2f} {warm:6.2f} | {ratios(rows[-1])}", flush=True)
    means = map(statistics.geometric_mean, zip(*rows, strict=True))
    print(f"{'geometric mean':39} | {ratios(means)}")


def ratios(row):
    return "{:18.1f} {:6.1f} {:13.1f}".format(*row)


def maze(seed, side=500):
    chance = random.Random(seed)
    grid = ["".join(chance.choices(".#", (4, 1), k=side)) for _ in range(side)]
    grid[0], grid[-1] = "." * side, "." * side

    def moves(cell):
        r, c = cell
        for nr, nc in ((r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)):
            if 0 <= nr < side and 0 <= nc < side and grid[nr][nc] != "#":
                yield nr, nc

    return (0, 0), moves, (side - 1, side - 1)


def tiny(seed):
    def moves(x):
        return [y for y in (x - 1, x + 1, 2 * x) if 0 <= y <= 100]

    return seed % 100, moves, seed // 100


def compare_many(title, make, count, cache):
    import fewest

    seconds, compiled = [0.0, 0.0], len(os.listdir(cache))
    for start, moves, goal in map(make, range(count)):
        began = time.perf_counter()
        expected = breadth_first(start, moves, goal, None)
        between = time.perf_counter()
        cost = fewest.solve(start, moves, goal).cost
        seconds = [seconds[0] + between - began, seconds[1] + time.perf_counter() - between]
        if cost != expected:
            sys.exit(f"{title}: {cost} where {expected} is right")
    compiled = len(os.listdir(cache)) - compiled
    print(
        f"{title}: loop {seconds[0]:.2f} s, fewest {seconds[1]:.2f} s from a cold cache "
        f"({seconds[1] / seconds[0]:.2f} of the loop), {compiled} modules compiled"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="a program, or `loops`")
    parser.add_argument("--repeat", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.names != ["loops"]:
            compare_corpus(arguments.names, arguments.repeat, folder)
        if arguments.names in ([], ["loops"]):
            os.environ["FEWEST_CACHE_DIR"] = cache = tempfile.mkdtemp(dir=folder)
            compare_many("10,000 tiny searches", tiny, 10_000, cache)
            compare_many("100 mazes", maze, 100, cache)


if __name__ == "__main__":
    main()
