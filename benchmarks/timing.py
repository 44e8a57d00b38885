"""Time a whole process and measure its peak memory, on Linux or macOS; and choose what to time."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def parse_arguments(parser, suites, repeat, repeat_help, noun="suite"):
    """The command line, with a parser's own arguments and those that suites share."""
    parser.add_argument("suites", nargs="*", metavar=f"{noun}s", help=f"of {', '.join(suites)}")
    parser.add_argument("--repeat", type=int, default=repeat, help=repeat_help)
    parser.add_argument("--record", action="store_true", help="save the figures for the docs")
    given = parser.parse_args()
    if unknown := set(given.suites) - set(suites):
        parser.error(f"no {noun} is called {unknown.pop()}")
    if given.repeat < 1:
        parser.error("--repeat must be 1 or more")
    return given


def run_process(words, cache, given=""):
    """Run a command with `given` as its input and `cache` as fewest's cache. A failure exits."""
    environment = os.environ | {"FEWEST_CACHE_DIR": str(cache)}
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):  # as users run it
        environment.pop(name, None)
    with tempfile.TemporaryFile("w+") as stdin, tempfile.TemporaryFile("w+") as errors:
        stdin.write(given)
        stdin.seek(0)
        started = time.perf_counter()
        with subprocess.Popen(
            words, stdin=stdin, stdout=subprocess.PIPE, stderr=errors, env=environment, text=True
        ) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            errors.seek(0)
            sys.exit(f"{' '.join(map(str, words))} failed:\n{errors.read()}")
    return Run(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6, output)
