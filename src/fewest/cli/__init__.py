"""The `fewest` command. docs/command-line.md describes it."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from typing import TextIO

from fewest.cli.arguments import parse_arguments
from fewest.cli.status import Status, report_failure


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    _spare_the_collector()
    try:
        given = parse_arguments(sys.argv[1:] if arguments is None else list(arguments))
    except SystemExit as ending:  # --help, --version or a usage error
        return int(ending.code or 0)
    status = Status.DONE
    try:
        command = getattr(import_module(f"fewest.cli.{given.module}"), given.function)
        with _results() as out, redirect_stdout(sys.stderr):
            status = command(given, out)
    except BrokenPipeError:
        pass  # the reader, such as `head`, has had enough
    except BaseException as error:
        status = report_failure(error)
    return int(status)


@contextmanager
def _results() -> Iterator[TextIO]:
    """Standard output, kept from the rules, from their C code and from their child processes."""
    out: TextIO = sys.stdout
    if sys.stdout is not sys.__stdout__:  # a caller in this process is capturing it
        yield out
        return
    out.flush()
    with open(os.dup(1), "w", encoding=out.encoding, errors="backslashreplace") as kept:
        os.dup2(2, 1)
        try:
            yield kept
        finally:
            out.flush()
            os.dup2(kept.fileno(), 1)


def _spare_the_collector() -> None:
    """States and compiled rules are many objects with few cycles, and the process ends soon."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
