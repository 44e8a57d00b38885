"""Time the questions beyond a census: many queries, both ends, A*, counting, tiny searches.

    python benchmarks/questions.py [NAME ...] [--repeats 3]

Each time is the least of the repeats, with a warm cache and one thread.
The DSLR baseline needs g++.
"""

import argparse
import heapq
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import deque
from itertools import islice
from pathlib import Path

import fewest
from fewest.puzzles.rules import pocket_cube

HERE = Path(__file__).parent
FEWEST = [sys.executable, "-c", "import sys; from fewest.cli import main; sys.exit(main())"]
FIFTEEN = (15, 3, 6, 10, 9, 0, 8, 13, 4, 1, 14, 7, 12, 2, 5, 11)


class Timer:
    """Times commands and calls, with caches of its own in a scratch folder."""

    def __init__(self, folder, repeats):
        self.folder, self.repeats = folder, repeats
        self.environment = {
            **os.environ,
            "FEWEST_CACHE_DIR": str(folder / "cache"),
            "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONUNBUFFERED": "",
        }

    def call(self, function, repeats=None):
        """The least time that a function takes, and what it returns."""
        least = math.inf
        for _ in range(repeats or self.repeats):
            started = time.perf_counter()
            result = function()
            least = min(least, time.perf_counter() - started)
        return least, result

    def process(self, *command, given=""):
        """The least time of a whole process after one run to warm up, and what it prints."""

        def run():
            return subprocess.check_output(command, input=given, text=True, env=self.environment)

        run()
        return self.call(run)


def report(question, seconds, baseline=None, baseline_seconds=None):
    row = f"{question:52} {seconds:7.3f} s"
    if baseline:
        ratio = baseline_seconds / seconds
        row += f"   {baseline:12} {baseline_seconds:7.3f} s   speed-up {ratio:.2f}"
    print(row, flush=True)


def dslr(timer):
    program = timer.folder / "dslr"
    source = HERE / "baselines" / "dslr.cpp"
    subprocess.run(["g++", "-O3", "-march=native", source, "-o", program], check=True)
    draw = random.Random(9019)
    pairs = [draw.sample(range(10_000), 2) for _ in range(10_000)]
    given = f"{len(pairs)}\n" + "".join(f"{a} {b}\n" for a, b in pairs)
    theirs, expected = timer.process(program, given=given)
    ours, answers = timer.process(*FEWEST, "judge", "boj-9019", given=given)
    assert list(map(len, answers.split())) == list(map(len, expected.split()))
    report("10,000 DSLR queries, whole process", ours, "dslr.cpp", theirs)


def cube(timer):
    census = fewest.explore(pocket_cube.SOLVED, pocket_cube.moves)
    slowest = 0
    for position in islice(sorted(census.farthest), 0, None, 600):
        command = ("solve", "pocket-cube", pocket_cube.stickers(position), "--json")
        seconds, output = timer.process(*FEWEST, *command)
        assert f'"cost": {census.depth},' in output
        slowest = max(slowest, seconds)
    report("2x2x2 cube, slowest of 5 at depth 11, whole process", slowest)


def blank_swap(timer):
    start = "a" * 10 + "_" + "b" * 9
    seconds, output = timer.process(*FEWEST, "solve", "blank-swap", start, start[::-1], "--json")
    assert '"cost": 109,' in output
    report("blank swap of length 20, whole process", seconds)


def slide(board):
    blank = board.index(0)
    row, col = divmod(blank, 4)
    for r, c in ((row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)):
        if 0 <= r < 4 and 0 <= c < 4:
            tiles = list(board)
            tiles[blank], tiles[4 * r + c] = tiles[4 * r + c], 0
            yield tuple(tiles)


def manhattan(board):
    return sum(abs(i // 4 - t // 4) + abs(i % 4 - t % 4) for i, t in enumerate(board) if t)


def plain_a_star(start, moves, goal, heuristic):
    """The usual loop, taking the deepest first among equals."""
    costs, heap = {start: 0}, [(heuristic(start), 0, start)]
    while heap:
        _, minus_cost, state = heapq.heappop(heap)
        if state == goal:
            return -minus_cost
        if -minus_cost > costs[state]:
            continue
        cost = 1 - minus_cost
        for child in moves(state):
            if cost < costs.get(child, math.inf):
                costs[child] = cost
                heapq.heappush(heap, (cost + heuristic(child), -cost, child))


def fifteen(timer):
    goal = tuple(range(16))
    theirs, cost = timer.call(lambda: plain_a_star(FIFTEEN, slide, goal, manhattan), repeats=1)
    boards = (" ".join(map(str, board)) for board in (FIFTEEN, goal))
    ours, output = timer.process(*FEWEST, "solve", "sliding", *boards, "--json")
    assert cost == 48
    assert '"cost": 48,' in output
    report("15-puzzle of 48 moves, whole process", ours, "plain A*", theirs)
    ours, path = timer.call(lambda: fewest.solve(FIFTEEN, slide, goal, heuristic=manhattan))
    assert path.cost == 48
    report("15-puzzle of 48 moves, the call alone", ours, "plain A*", theirs)


def hanoi(timer):
    command = ("solve", "hanoi", "--set", "PEGS=4", "--set", "SIZE=11", "--count", "--json")
    seconds, output = timer.process(*FEWEST, *command)
    assert '"count": 74056628' in output  # OEIS A143807
    report("count 4-peg Hanoi with 11 discs, whole process", seconds)


def hide_and_seek(timer):
    for words, moves in (("5 17", "4"), ("100000 0 --engine native --threads 1", "100,000")):
        seconds, output = timer.process(*FEWEST, "solve", "hide-and-seek", *words.split())
        assert output.startswith(f"{moves} moves")
        report(f"hide-and-seek of {moves} moves, whole process", seconds)


def seek(x):
    for y in (x - 1, x + 1, 2 * x):
        if 0 <= y <= 100_000:
            yield y


def plain_breadth_first(start, moves, goal):
    depths, queue = {start: 0}, deque([start])
    while queue:
        state = queue.popleft()
        if state == goal:
            return depths[state]
        for child in moves(state):
            if child not in depths:
                depths[child] = depths[state] + 1
                queue.append(child)


def tiny(timer):
    for goal in (6, 17, 100):

        def repeat(search, goal=goal):
            for _ in range(10_000):
                search(5, seek, goal)

        theirs, _ = timer.call(lambda: repeat(plain_breadth_first))
        ours, _ = timer.call(lambda: repeat(fewest.solve))
        states = fewest.solve(5, seek, goal).stats.states
        report(f"10,000 searches of {states} states, the calls alone", ours, "plain loop", theirs)


def main():
    questions = dslr, cube, blank_swap, fifteen, hanoi, hide_and_seek, tiny
    benchmarks = {question.__name__: question for question in questions}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(benchmarks))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(benchmarks):
        parser.error(f"no benchmark is called {min(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        timer = Timer(Path(folder), arguments.repeats)
        for name in arguments.names or benchmarks:
            benchmarks[name](timer)


if __name__ == "__main__":
    main()
