"""Contest problems: answer them, check an answer, hunt for a counterexample to a program."""

import os
from importlib import import_module

from fewest.judge.problem import Problem
from fewest.puzzles import BadInput


def problem_names() -> list[str]:
    """The names of the problems: one for each file in problems/."""
    files = os.listdir(os.path.join(os.path.dirname(__file__), "problems"))
    names = [file[:-3].replace("_", "-") for file in files if file.endswith(".py")]
    public = [name for name in names if not name.startswith("-")]
    return sorted(public, key=lambda name: (name.rstrip("0123456789"), len(name), name))


def find_problem(given: str) -> tuple[str, Problem]:
    """The full name and the declaration of a problem. A bare number is Baekjoon's."""
    name = f"boj-{given}" if given.isdecimal() else given.lower().replace("_", "-")
    if name not in problem_names():
        raise BadInput(f"no problem is called {given!r}: choose from {', '.join(problem_names())}")
    return name, import_module(f"fewest.judge.problems.{name.replace('-', '_')}").PROBLEM
