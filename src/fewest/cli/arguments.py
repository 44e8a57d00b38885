"""The commands and their flags."""

import math
import re
import sys
from argparse import (
    SUPPRESS,
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    Namespace,
    RawDescriptionHelpFormatter,
)
from collections.abc import Callable
from typing import Any, NoReturn

import fewest
from fewest.cli.status import Status, say

_OPTIONS = (
    *("weighted", "reversible", "engine", "threads"),
    *("max_cost", "max_states", "max_seconds", "max_memory"),
    *("workdir", "cluster"),
)
_STATUSES = """exit status: 0 done; 1 no solution, wrong answer or counterexample found;
2 bad input or broken rules; 3 limit reached; 70 a fault in fewest; 130 interrupted"""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if re.match(r"unrecognized arguments: +[^- ]", message):
            message += "; put quotes around a value that has spaces"
        say(f"{message} (see {self.prog} --help)")
        sys.exit(Status.BAD_INPUT)


def parse_arguments(words: list[str]) -> Namespace:
    """The command's arguments, with the `module` and the `function` that carry it out."""
    if not words or words[0] not in _COMMANDS:
        _overview(words)
    name, words = words[0], words[1:]
    module, declare = _COMMANDS[name]
    parser = _Parser(f"fewest {name}", description=declare.__doc__, allow_abbrev=False)
    declare(parser)
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    parser.set_defaults(module=module, function=f"run_{name}")
    flagged, rest = words, []
    if "--" in words:
        flagged, rest = words[: words.index("--")], words[words.index("--") + 1 :]
    if name == "hunt":
        given, strays = parser.parse_known_args(flagged)
        if not rest:
            parser.error("give the program after --, as in: fewest hunt 9019 -- python3 mine.py")
        if strays:
            parser.error(f"no such option before --: {' '.join(strays)}")
        given.command = rest
        return given
    # A state such as -123/456 is no flag. argparse agrees if it starts with a space.
    shielded = [f" {word}" if re.match(r"-[^-a-zA-Z]", word) else word for word in flagged]
    shielded += [f" {word}" if re.match(r"-.", word) else word for word in rest]
    return parser.parse_intermixed_args(shielded)


def search_options(given: Namespace) -> dict[str, Any]:
    """The keyword options of fewest that flags have set."""
    options = {name: getattr(given, name) for name in _OPTIONS if name in given}
    return options if given.progress else options | {"progress": False}


def _overview(words: list[str]) -> NoReturn:
    summaries = [f"  {name:9}{declare.__doc__}" for name, (_, declare) in _COMMANDS.items()]
    parser = _Parser(
        "fewest",
        usage="fewest COMMAND ...",
        description="Find the shortest solution of a puzzle.\n\ncommands:\n" + "\n".join(summaries),
        epilog=f"try: fewest solve hide-and-seek 5 17\n\n{_STATUSES}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"fewest {fewest.__version__}")
    if not words:
        parser.print_help(sys.stderr)
        sys.exit(Status.BAD_INPUT)
    parser.parse_known_args(["--help"] if words[0] == "help" else words[:1])
    parser.error(f"no command is called {words[0]!r}: choose from {', '.join(_COMMANDS)}")


def _solve(parser: ArgumentParser) -> None:
    """Print a shortest solution, or count or list them all."""
    _add_puzzle(parser, "START", "GOAL")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--count", action="store_true", help="count the shortest solutions")
    which.add_argument("--all", action="store_true", help="print every shortest solution")


def _explore(parser: ArgumentParser) -> None:
    """Count the states at each depth."""
    _add_puzzle(parser, "START")
    parser.add_argument("--plot", metavar="FILE", help="also draw the layers, as .png or .svg")
    for flag, metavar, text in (
        ("--workdir", "DIR", "work on disk in this folder; the same command resumes"),
        ("--cluster", "ADDRESS", "work on Ray: local, auto or HOST:PORT"),
    ):
        parser.add_argument(flag, type=_text, default=SUPPRESS, metavar=metavar, help=text)


def _show(parser: ArgumentParser) -> None:
    """Write a page that steps through the search."""
    _add_puzzle(parser, "START", "GOAL")
    parser.add_argument("-o", "--output", metavar="FILE.html", required=True, help="the page")


def _judge(parser: ArgumentParser) -> None:
    """Answer a contest problem's input, in the judge's format."""
    _add_problem(parser)
    parser.add_argument(
        "input", metavar="INPUT", nargs="?", default="-", type=_text, help="default: standard input"
    )
    _add_search(parser)


def _check(parser: ArgumentParser) -> None:
    """Say whether an output is right, and if not, why."""
    _add_problem(parser)
    parser.add_argument("input", metavar="INPUT", type=_text, help="the problem's input")
    parser.add_argument("output", metavar="OUTPUT", type=_text, help="- for standard input")
    parser.add_argument(
        "expected", metavar="EXPECTED", nargs="?", help="not read; `oj test` passes it"
    )


def _hunt(parser: ArgumentParser) -> None:
    """Find the smallest input that a program gets wrong."""
    parser.usage = "fewest hunt PROBLEM [options] -- COMMAND..."
    _add_problem(parser)
    for flag, default, meaning in (
        ("--time-limit", 5.0, "for one run of the program"),
        ("--budget", 15.0, "for the hunt, before shrinking"),
    ):
        text = f"{meaning} (default: {default:g})"
        parser.add_argument(flag, type=_seconds, default=default, metavar="SECONDS", help=text)
    parser.add_argument("--seed", type=int, default=0, help="of the random inputs (default: 0)")
    parser.add_argument("-o", "--output", metavar="FILE", help="where to save the counterexample")
    _add_progress(parser)


def _list(parser: ArgumentParser) -> None:
    """List the built-in puzzles and the contest problems."""


def _add_problem(parser: ArgumentParser) -> None:
    parser.add_argument("problem", metavar="PROBLEM", help="such as boj-9019 or 9019")


def _add_puzzle(parser: ArgumentParser, *roles: str) -> None:
    parser.add_argument(
        "puzzle", metavar="PUZZLE", type=_text, help="a built-in name or a .py file"
    )
    for role in roles:
        text = "default: the puzzle's own"
        parser.add_argument(role.lower(), metavar=role, nargs="?", type=_text, help=text)
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=_setting,
        metavar="NAME=VALUE",
        help="replace a top-level constant of the rules",
    )
    for flag, text in (("--weighted", "moves have costs"), ("--reversible", "moves can be undone")):
        parser.add_argument(flag, action=BooleanOptionalAction, default=SUPPRESS, help=text)
    parser.add_argument(
        "--max-cost", type=_amount, default=SUPPRESS, metavar="COST", help="look no further"
    )
    _add_search(parser)


def _add_search(parser: ArgumentParser) -> None:
    for flag, kind, metavar, text in (
        ("--max-states", _count, "N", "stop after so many states"),
        ("--max-seconds", _amount, "SECONDS", "stop after so long"),
        ("--max-memory", _size, "SIZE", "such as 2G (default: what the machine can spare)"),
        ("--threads", _count, "N", "default: all the cores"),
    ):
        parser.add_argument(flag, type=kind, default=SUPPRESS, metavar=metavar, help=text)
    parser.add_argument(
        "--engine",
        choices=("auto", "python", "native"),
        default=SUPPRESS,
        help="auto, the default, compiles once a search proves large",
    )
    _add_progress(parser)


def _add_progress(parser: ArgumentParser) -> None:
    text = "a bar on a terminal"
    parser.add_argument("--progress", action=BooleanOptionalAction, default=True, help=text)


def _text(word: str) -> str:
    return word[1:] if word.startswith(" -") else word


def _setting(word: str) -> tuple[str, str]:
    name, equals, value = word.partition("=")
    if not equals or not name.strip().isidentifier():
        raise ArgumentTypeError(f"{word!r} is not NAME=VALUE")
    return name.strip(), value


def _amount(word: str) -> float:
    try:
        value = int(word) if word.isdecimal() else float(word)
    except ValueError:
        value = math.nan
    if not value >= 0:
        raise ArgumentTypeError(f"{word.strip()!r} is not a number, 0 or more")
    return value


def _seconds(word: str) -> float:
    if not 0 < (value := _amount(word)) < math.inf:
        raise ArgumentTypeError(f"{word!r} is not a time above 0")
    return value


def _count(word: str) -> int:
    if (value := _amount(word)) == math.inf or value != int(value):
        raise ArgumentTypeError(f"{word!r} is not a whole number")
    return int(value)


def _size(word: str) -> int:
    found = re.fullmatch(r"(\d{1,20}(?:\.\d+)?) ?(?:([KMGT])I?)?B?", word.strip().upper())
    if not found:
        raise ArgumentTypeError(f"{word.strip()!r} is not a size such as 512M or 2G")
    return int(float(found[1]) * (1 << 10 * " KMGT".index(found[2] or " ")))


_COMMANDS: dict[str, tuple[str, Callable[[ArgumentParser], None]]] = {
    "solve": ("searching", _solve),
    "explore": ("searching", _explore),
    "show": ("searching", _show),
    "judge": ("judging", _judge),
    "check": ("judging", _check),
    "hunt": ("hunting", _hunt),
    "list": ("listing", _list),
}
