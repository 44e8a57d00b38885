"""The `fewest` command. docs/command-line.md describes it."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module

from fewest.cli.arguments import parse_arguments
from fewest.cli.status import Status, report_failure


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    _spare_the_collector()
    out = sys.stdout
    if isinstance(out, io.TextIOWrapper):
        # Buffered even under `python -u`, so that a verdict is known before a pipe can break.
        out.reconfigure(errors="backslashreplace", write_through=out.isatty())
    try:
        given = parse_arguments(sys.argv[1:] if arguments is None else list(arguments))
    except SystemExit as ending:  # --help, --version or a usage error
        return int(ending.code or 0)
    status = Status.DONE
    try:
        command = getattr(import_module(f"fewest.cli.{given.module}"), given.function)
        with redirect_stdout(sys.stderr):  # the rules' own prints must not mix with the result
            status = command(given, out)
        out.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain as it flushed at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), out.fileno())
    except BaseException as error:
        status = report_failure(error)
    return int(status)


def _spare_the_collector() -> None:
    """States and compiled rules are many objects with few cycles, and the process ends soon."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
