"""Time `fewest explore` beside hand-written C++ and other Python, and check that the layers agree.

    python benchmarks/run.py [small] [large] [hashed] [huge] [--repeat N] [--save FILE]

Every figure is for a whole process: the median time and the largest resident size of its runs,
which take turns. It needs Linux or macOS, and a C++ compiler for the baselines. nographs and
CayleyPy take part if they are installed. docs/performance.md has the results.
"""

import argparse
import importlib.util
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ALL, ONE, COLD = "fewest", "fewest, 1 thread", "fewest, cold cache"
TUNED, TEXTBOOK, LOOP = "C++ tuned", "C++ textbook", "Python loop"
RIVALS = {
    LOOP: "loop",
    "nographs": "nographs",
    "CayleyPy": "cayleypy",
    "CayleyPy bitmask": "cayleypy-bitmask",
    "CayleyPy numpy": "cayleypy-numpy",
}
CAYLEYPY = [name for name in RIVALS if name.startswith("CayleyPy")]


class Workload(NamedTuple):
    name: str
    size: int
    depth: int | None = None

    def __str__(self):
        return f"{self.name} {self.size}" + (f" to depth {self.depth}" if self.depth else "")


def workloads(**sizes):
    return [Workload(name, size) for name, size in sizes.items()]


# The first runner of a suite is the one that the others are compared with.
SUITES = {
    "small": (
        workloads(pancake=10, blank_swap=10, sliding=10, hanoi=11),
        [ONE, ALL, COLD, TUNED, TEXTBOOK, LOOP, "nographs", *CAYLEYPY],
    ),
    "large": (
        workloads(pancake=11, blank_swap=12, sliding=12, hanoi=13),
        [ALL, ONE, COLD, TUNED, *CAYLEYPY],
    ),
    "hashed": ([Workload("sliding", 16, depth=34), Workload("pancake", 16, depth=7)], [ALL, ONE]),
    "huge": (workloads(pancake=12), [ALL, ONE]),
}


class Run(NamedTuple):
    seconds: float
    megabytes: float
    layers: list[int]


def can_run(runner, workload):
    if runner in CAYLEYPY:  # its moves are fixed permutations, which only the pancakes' are
        return workload.name == "pancake" and importlib.util.find_spec("cayleypy")
    return runner != "nographs" or importlib.util.find_spec("nographs")


def command(runner, workload, folder):
    rules, size = HERE / "workloads" / f"{workload.name}.py", str(workload.size)
    if runner in RIVALS:
        return [sys.executable, HERE / "baselines/rivals.py", RIVALS[runner], rules, size]
    if runner in (TUNED, TEXTBOOK):
        return [baseline(folder), workload.name, size, runner.removeprefix("C++ ")]
    words = [sys.executable, "-m", "fewest", "explore", rules, "--set", f"SIZE={size}", "--json"]
    words += ["--max-cost", str(workload.depth)] if workload.depth else []
    return words + (["--threads", "1"] if runner == ONE else [])


def baseline(folder):
    program = folder / "explore"
    if not program.exists():
        flags = ["-O3", "-march=native", "-std=c++17"]
        source = HERE / "baselines/explore.cpp"
        subprocess.run([os.environ.get("CXX", "c++"), *flags, source, "-o", program], check=True)
    return program


def measure(runner, workload, folder):
    words = command(runner, workload, folder)
    cache = tempfile.mkdtemp(dir=folder) if runner == COLD else str(folder / "cache")
    environment = os.environ | {"FEWEST_CACHE_DIR": cache}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=errors, env=environment) as run:
            output = run.stdout.read()
            _, status, usage = os.wait4(run.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            errors.seek(0)
            sys.exit(f"{runner} failed on {workload}:\n{errors.read().decode()}")
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    if not runner.startswith("fewest"):
        return Run(seconds, megabytes, [int(size) for size in output.split()])
    census = json.loads(output)
    if census["stats"]["engine"] != "native":
        sys.exit(f"{workload} stayed in Python: {census['stats']['reason']}")
    return Run(seconds, megabytes, census["layers"])


def compare(workload, runners, repeat, folder):
    """The time and the memory of each runner, once the cache is warm. They must all agree."""
    layers = measure(ALL, workload, folder).layers
    measure(ONE, workload, folder)  # one thread has a kernel of its own
    runs = {runner: [] for runner in runners if can_run(runner, workload)}
    for _ in range(repeat):
        for runner, done in runs.items():
            done.append(measure(runner, workload, folder))
            if done[-1].layers != layers:
                sys.exit(f"{runner} and fewest disagree on {workload}: {done[-1].layers}, {layers}")
    figures = {
        runner: {
            "seconds": statistics.median(run.seconds for run in done),
            "megabytes": max(run.megabytes for run in done),
        }
        for runner, done in runs.items()
    }
    return {"states": sum(layers), "runners": figures}


def ratio(result, runner, unit):
    own, *_ = result["runners"].values()
    return result["runners"][runner][unit] / own[unit]


def print_result(title, result):
    print(f"\n{title}: {result['states']:,} states")
    for runner, figures in result["runners"].items():
        print(
            f"  {runner:20}{figures['seconds']:8.2f} s {ratio(result, runner, 'seconds'):7.2f}x"
            f"{figures['megabytes']:9.0f} MB {ratio(result, runner, 'megabytes'):6.2f}x"
            f"{figures['megabytes'] * 1e6 / result['states']:8.1f} bytes a state",
            flush=True,
        )


def print_means(suite, results, runners):
    print(f"\n{suite}: geometric means of time and of memory, as multiples of {runners[0]!r}")
    for runner in runners[1:]:
        if all(runner in result["runners"] for result in results):
            seconds, memory = (
                statistics.geometric_mean(ratio(result, runner, unit) for result in results)
                for unit in ("seconds", "megabytes")
            )
            print(f"  {runner:20}{seconds:8.2f}x{memory:8.2f}x", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "suites", nargs="*", help=f"of {', '.join(SUITES)}; by default the first two"
    )
    parser.add_argument("--repeat", type=int, default=1, help="runs of each, for the median")
    parser.add_argument("--skip", action="append", default=[], help="runners whose names begin so")
    parser.add_argument("--only", default="", help="workloads whose names begin so")
    parser.add_argument("--save", type=Path, help="write the figures as JSON, for chart.py")
    given = parser.parse_args()
    if unknown := set(given.suites) - set(SUITES):
        parser.error(f"no suite is called {unknown.pop()}")
    if given.repeat < 1:
        parser.error("--repeat must be 1 or more")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    saved = {}
    with tempfile.TemporaryDirectory() as folder:
        for suite in given.suites or ("small", "large"):
            cases, runners = SUITES[suite]
            runners = [runners[0], *(r for r in runners[1:] if not r.startswith((*given.skip,)))]
            if not (cases := [case for case in cases if case.name.startswith(given.only)]):
                continue
            results = saved[suite] = {}
            for workload in cases:
                results[str(workload)] = compare(workload, runners, given.repeat, Path(folder))
                print_result(workload, results[str(workload)])
            print_means(suite, results.values(), runners)
    if given.save:
        given.save.write_text(json.dumps(saved, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
