"""Time `fewest explore` in a workdir and on Ray beside the same search in memory.

    python benchmarks/large.py [CASE...] [--repeat N] [--folder DIR] [--record]

Every figure is for a whole process, with a warm code cache: the median time and the largest
resident size of its runs, which take turns. All runs must give the same layers. It needs Linux,
4 GB of memory and 4 GB of disk. With --record, the results go to docs/performance.md.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil
import results
from timing import parse_arguments

from fewest.search.external import ray_connection

WORKLOADS = Path(__file__).resolve().parent / "workloads"
MB = 1e6
WARM_UP = "--max-states", "10000000"

# The first terms of OEIS A090166
SLIDING_12 = """
1 2 4 9 20 37 63 122 232 431 781 1392 2494 4442 7854 13899 24215 41802 71167 119888 198363 323206
515778 811000 1248011 1885279 2782396 4009722 5621354 7647872 10065800 12760413 15570786 18171606"""
# The first terms of OEIS A089484
SLIDING_16 = """
1 2 4 10 24 54 107 212 446 946 1948 3938 7808 15544 30821 60842 119000 231844 447342 859744 1637383
3098270 5802411 10783780 19826318 36142146 65135623"""


class Case(NamedTuple):
    title: str
    puzzle: list[str]
    flags: str
    """In which WORKDIR and CLUSTER stand for a new folder and for two nodes of one core each."""
    published: str | None = None
    kill_at: int | None = None
    """The depth at which a worker is killed."""


class Run(NamedTuple):
    seconds: float
    memory: int
    disk: int
    sent: int
    layers: list[int]


def workload(name, size, *flags):
    return [str(WORKLOADS / f"{name}.py"), "--set", f"SIZE={size}", *flags]


FIFTEEN = ["sliding", " ".join(map(str, [*range(1, 16), 0])), "--max-cost", "26"]
THREE_BY_FOUR = workload("sliding", 12, "--max-cost", "33")
PANCAKES = workload("pancake", 14, "--max-cost", "8")
ON_DISK = "--workdir WORKDIR --max-memory 256M"
CASES = {
    "pancake-11": Case("pancake 11, ranked", workload("pancake", 11), ON_DISK),
    "fifteen": Case("15-puzzle to depth 26, reversible", FIFTEEN, ON_DISK, SLIDING_16),
    "scramble": Case("scramble, directed", workload("scramble", 80), ON_DISK),
    "pancake-14": Case("pancake 14 to depth 8", PANCAKES, ON_DISK),
    "cluster": Case("sliding 12 to depth 33", THREE_BY_FOUR, "--cluster CLUSTER", SLIDING_12),
    "lost-worker": Case(
        "the same with a workdir, and a worker killed at depth 30",
        THREE_BY_FOUR,
        "--cluster CLUSTER --workdir WORKDIR",
        SLIDING_12,
        kill_at=30,
    ),
}


@contextlib.contextmanager
def two_nodes():
    from ray.cluster_utils import Cluster

    with (
        tempfile.TemporaryDirectory() as home,
        ray_connection.on_loopback(),
        ray_connection.isolated(home),
    ):
        nodes = Cluster()
        try:
            for _ in range(2):
                nodes.add_node(**ray_connection.local_node(1))
            yield nodes.address
        finally:
            nodes.shutdown()


def kill_a_worker():
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if "ray::ShardActor" in " ".join(child.cmdline()):
                return child.kill()
    sys.exit("there was no worker to kill")


def depth_of(workdir):
    layers = Path(workdir, "layers.txt")
    return len(layers.read_bytes().splitlines()) - 1 if layers.exists() else -1


def footprint(pid, workdir):
    """The bytes in a workdir, with those of the scratch files, which have no names."""
    sizes = {}
    with contextlib.suppress(OSError):
        opened = [p for p in Path(f"/proc/{pid}/fd").iterdir() if workdir in os.readlink(p)]
        for status in map(os.stat, [*Path(workdir).iterdir(), *opened]):
            sizes[status.st_ino] = 512 * status.st_blocks
    return sum(sizes.values())


def loopback_bytes():
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def command(puzzle, flags, workdir, address):
    words = [{"WORKDIR": workdir, "CLUSTER": address}.get(word, word) for word in flags.split()]
    return [sys.executable, "-m", "fewest", "explore", *puzzle, *words, "--json", "--no-progress"]


def warm_up(puzzle, flags, folder, address):
    """Fill the code cache, with a search that stops at a limit."""
    with tempfile.TemporaryDirectory(dir=folder) as workdir:
        subprocess.run([*command(puzzle, flags, workdir, address), *WARM_UP], capture_output=True)


def measure(puzzle, flags, folder, address, kill_at=None):
    with tempfile.TemporaryDirectory(dir=folder) as workdir, tempfile.TemporaryFile() as output:
        words = command(puzzle, flags, workdir, address)
        disk, sent, started = 0, loopback_bytes(), time.perf_counter()
        with subprocess.Popen(words, stdout=output) as process:
            while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                time.sleep(0.02)
                disk = max(disk, footprint(process.pid, workdir))
                if kill_at is not None and depth_of(workdir) >= kill_at:
                    kill_a_worker()
                    kill_at = None
            _, status, usage = os.wait4(process.pid, 0)
        seconds, sent = time.perf_counter() - started, loopback_bytes() - sent
        if status or kill_at is not None:
            sys.exit(f"{' '.join(words)} failed")
        output.seek(0)
        return Run(seconds, 1024 * usage.ru_maxrss, disk, sent, json.load(output)["layers"])


def compare(case, repeat, folder):
    """The name of the case's table, and its row."""
    is_cluster, in_memory, external = "CLUSTER" in case.flags, [], []
    with two_nodes() if is_cluster else contextlib.nullcontext() as address:
        for flags in ("", case.flags):
            warm_up(case.puzzle, flags, folder, address)
        for _ in range(repeat):
            in_memory.append(measure(case.puzzle, "", folder, address))
            external.append(measure(case.puzzle, case.flags, folder, address, case.kill_at))
    layers = list(map(int, case.published.split())) if case.published else in_memory[0].layers
    for run in in_memory + external:
        if run.layers != layers:
            sys.exit(f"{case.title} gives {run.layers}, not {layers}")
    row = {"Workload": case.title, "States": sum(layers)}
    row["In memory (s)"] = statistics.median(run.seconds for run in in_memory)
    seconds = statistics.median(run.seconds for run in external)
    if is_cluster:
        sent = max(run.sent for run in external) / sum(layers)
        return "cluster", row | {"Two nodes (s)": seconds, "Sent (bytes a state)": sent}
    return "disk", row | {
        "On disk (s)": seconds,
        "Speed on disk (x)": row["In memory (s)"] / seconds,
        "Peak in memory (MB)": max(run.memory for run in in_memory) / MB,
        "Peak memory on disk (MB)": max(run.memory for run in external) / MB,
        "Files (MB)": max(run.disk for run in external) / MB,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--folder", help="where to make workdirs; by default the temporary folder")
    given = parse_arguments(parser, CASES, 1, "runs of each, for the median", noun="case")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    print(results.machine())
    for name in given.suites or CASES:
        table, row = compare(CASES[name], given.repeat, given.folder)
        print(results.markdown([row]), flush=True)
        if given.record:
            results.record(table, [row])


if __name__ == "__main__":
    main()
