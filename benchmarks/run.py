"""Time fewest on large spaces beside hand-written C++, and check that the answers agree.

    python benchmarks/run.py [SUITE ...] [--only NAME] [--repeat N] [--record]

With no suite it times the nine spaces of the README: `puzzles` and `families`. Every figure is for
a whole process: the median time and the largest resident size of its runs, which take turns. It
needs Linux or macOS, and a C++ compiler. nographs and CayleyPy take part if they are installed.
"""

import argparse
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import results
from timing import parse_arguments, run_process

HERE = Path(__file__).resolve().parent
ALL, ONE, COLD, DISTANCES, AVX2 = "fewest", "one thread", "cold cache", "distances", "AVX2"
CPP, TEXTBOOK = "C++", "textbook C++"
RIVALS = {
    "Python loop": "loop",
    "nographs": "nographs",
    "CayleyPy": "cayleypy",
    "CayleyPy bitmask": "cayleypy-bitmask",
    "CayleyPy numpy": "cayleypy-numpy",
}
COUNT_DISTANCES = """
import runpy, sys, fewest
rules = runpy.run_path(sys.argv[1])
found = fewest.distances(rules["START"], rules["moves"], progress=False)
assert found[rules["START"]] == 0
print(len(found))
"""
ASK = """
import json, sys
from fewest.puzzles.loader import load
path, question, threads, *size = sys.argv[1:]
puzzle = load(path, settings={"SIZE": size[0]} if size else {})
options = {"threads": int(threads) or None, "progress": False}
if question == "distances":
    found = puzzle.distances(**options)
    answer = [len(found), found[puzzle.goal]]
elif question == "solutions":
    found = puzzle.solutions(**options)
    answer = [found.cost, found.count % 2**64]
else:
    found = puzzle.hardest(1, False, **options)
    answer = [found.stats.states, found.paths[0].cost]
print(json.dumps({"answer": answer, "stats": found.stats._asdict()}))
"""
FOR_AVX2 = """
import sys
from fewest.cli import main
from fewest.runtime import processor
host = processor.host()[0], "haswell", "+avx2"
processor.host = lambda: host
sys.exit(main())
"""


class Space(NamedTuple):
    """Rules from workloads/, and the program of baselines/ that searches the same space."""

    name: str
    baseline: str = "explore"
    size: int | None = None
    depth: int | None = None
    question: str | None = None
    """By default it is `solve` with weights, and otherwise `explore`."""

    def __str__(self):
        words = [self.name.replace("_", " "), self.size, self.depth and f"to depth {self.depth}"]
        return " ".join(map(str, filter(None, [self.question and f"{self.question}:", *words])))

    @property
    def rules(self):
        return HERE / "workloads" / f"{self.name}.py"


def sized(**sizes):
    return [Space(name, size=size) for name, size in sizes.items()]


def beside(baseline, names):
    return [Space(name, baseline) for name in names.split()]


USUAL = [CPP, ALL, ONE, COLD]
SUITES = {
    "puzzles": (sized(pancake=11, blank_swap=12, sliding=12, hanoi=13), [*USUAL, AVX2]),
    "families": (beside("families", "lights burnt knights pegs terrain"), USUAL),
    "further": (beside("further", "jugs maze lock tokens robots"), USUAL),
    "assorted": (beside("assorted", "wheel herd display dungeon bowls"), USUAL),
    "small": (sized(pancake=10, blank_swap=10, sliding=10, hanoi=11), [*USUAL, TEXTBOOK]),
    "rivals": (sized(pancake=10), [ALL, *RIVALS]),
    "distances": ([Space("pancake")], [ALL, DISTANCES]),
    "hashed": (
        [Space("sliding", size=16, depth=34), Space("pancake", size=16, depth=7)],
        [ALL, ONE],
    ),
    "huge": (sized(pancake=12), [ALL]),
    "weighted": (beside("weighted", "rover tolls"), USUAL),
    "queries": (
        [
            Space("tolls", "queries", question="distances"),
            Space("tolls", "queries", question="solutions"),
            Space("hanoi", "queries", size=12, question="solutions"),
            Space("hanoi", "queries", size=11, question="hardest"),
            *beside("queries", "twins mirrored"),
        ],
        USUAL,
    ),
    "priced": (beside("priced", "ferry courier sled hiker abacus"), USUAL),
}


def is_installed(runner):
    library = RIVALS.get(runner, "loop").partition("-")[0]
    return library == "loop" or importlib.util.find_spec(library)


def command(runner, space, folder):
    size = [str(space.size)] if space.size else []
    if runner in RIVALS:
        return [sys.executable, HERE / "baselines/rivals.py", RIVALS[runner], space.rules, *size]
    if space.question and runner == CPP:
        return [compiled(space.baseline, folder), space.name, space.question, *size]
    if space.question:
        threads = str(int(runner == ONE))
        return [sys.executable, "-c", ASK, space.rules, space.question, threads, *size]
    if runner in (CPP, TEXTBOOK):
        style = ["tuned" if runner == CPP else "textbook"] if size else []
        return [compiled(space.baseline, folder), space.name, *size, *style]
    if runner == DISTANCES:
        return [sys.executable, "-c", COUNT_DISTANCES, space.rules]
    is_weighted = "WEIGHTED = True" in space.rules.read_text(encoding="utf-8")
    words = [sys.executable, *(["-c", FOR_AVX2] if runner == AVX2 else ["-m", "fewest"])]
    words += ["solve" if is_weighted else "explore", space.rules]
    words += ["--set", f"SIZE={space.size}"] if size else []
    words += ["--max-cost", str(space.depth)] if space.depth else []
    return [*words, "--json", *(["--threads", "1"] if runner == ONE else [])]


def compiled(name, folder):
    program = folder / name
    if not program.exists():
        flags = ["-O3", "-march=native", "-std=c++17"]
        source = HERE / "baselines" / f"{name}.cpp"
        subprocess.run([os.environ.get("CXX", "c++"), *flags, source, "-o", program], check=True)
    return program


def answer_in(output, space):
    """The answer to a question, the layers or the cost; and how many states fewest reached."""
    if not output.startswith("{"):
        return [int(number) for number in output.split()], None
    result = json.loads(output)
    if result["stats"]["engine"] != "native":
        sys.exit(f"{space} stayed in Python: {result['stats']['reason']}")
    answer = result.get("answer") or result.get("layers") or [result["cost"]]
    return answer, result["stats"]["states"]


def compare(space, runners, repeat, folder):
    """A row of figures. The first run finds the cache empty, and leaves it warm for the others."""
    cache = folder / "cache"
    shutil.rmtree(cache, ignore_errors=True)

    def run(runner):
        return run_process(
            command(runner, space, folder), cache / ("avx2" if runner == AVX2 else "host")
        )

    cold = run(ALL)
    expected, states = answer_in(cold.output, space)
    runs = {runner: [] for runner in runners if is_installed(runner)}
    for runner in runs.keys() & {AVX2, DISTANCES}:  # they have code of their own
        run(runner)
    for _ in range(repeat):
        for runner, done in runs.items():
            done.append(cold if runner == COLD else run(runner))
            answer, _ = answer_in(done[-1].output, space)
            if answer != ([states] if runner == DISTANCES else expected):
                sys.exit(f"{runner} and fewest disagree on {space}: {answer}, {expected}")
    seconds = {
        runner: statistics.median(each.seconds for each in done) for runner, done in runs.items()
    }
    row = {"Space": str(space), "States": states}
    row |= {f"{runner} (s)": figure for runner, figure in seconds.items()}
    for runner in (each for each in runs if each not in (ONE, COLD, AVX2, TEXTBOOK)):
        row[f"{runner} (MB)"] = round(max(each.megabytes for each in runs[runner]))
    if CPP in runs:
        row["speed beside C++ (x)"] = seconds[CPP] / seconds[ALL]
    if ONE in runs:
        row["gain from threads (x)"] = seconds[ONE] / seconds[ALL]
    if AVX2 in runs:
        row["speed left with AVX2 (x)"] = seconds[ALL] / seconds[AVX2]
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", action="append", default=[], help="spaces whose names begin so")
    parser.add_argument("--skip", action="append", default=[], help="runners whose names begin so")
    given = parse_arguments(parser, SUITES, 1, "warm runs of each, for the median")
    print(results.machine())
    with tempfile.TemporaryDirectory() as folder:
        for suite in given.suites or ("puzzles", "families"):
            spaces, runners = SUITES[suite]
            spaces = [each for each in spaces if each.name.startswith((*given.only,) or "")]
            runners = [
                each for each in runners if each == ALL or not each.startswith((*given.skip,))
            ]
            rows = [compare(space, runners, given.repeat, Path(folder)) for space in spaces]
            if rows:
                print(f"\n{results.markdown(rows)}", flush=True)
            if rows and given.record:
                results.record(suite, rows)


if __name__ == "__main__":
    main()
