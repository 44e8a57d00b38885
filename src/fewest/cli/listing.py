"""The command `list`."""

from argparse import Namespace
from typing import TextIO

from fewest.cli.json_report import write_object
from fewest.cli.status import Status
from fewest.judge import find_problem, problem_names
from fewest.puzzles import builtin_names, load
from fewest.puzzles.loader import BUILTIN_FOLDER


def run_list(given: Namespace, out: TextIO) -> Status:
    """Print the built-in puzzles and the contest problems."""
    puzzles = {name: load(name).description for name in builtin_names()}
    problems = {name: find_problem(name)[1].title for name in problem_names()}
    if given.json:
        write_object({"puzzles": puzzles, "problems": problems, "folder": BUILTIN_FOLDER}, out)
        return Status.DONE
    for heading, entries in (
        ("Puzzles, for solve, explore and show:", puzzles),
        ("Problems, for judge, check and hunt:", problems),
    ):
        print(heading, file=out)
        for name, description in entries.items():
            print(f"  {name:15}{description.splitlines()[0]}", file=out)
        print(file=out)
    print(f"Each puzzle is a rules file to read or copy, in {BUILTIN_FOLDER}", file=out)
    return Status.DONE
