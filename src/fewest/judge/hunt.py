"""Try a program on the inputs most likely to break it, then on random ones, until one does."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from random import Random
from time import perf_counter
from typing import NamedTuple

from fewest.judge.material import Material
from fewest.judge.problem import Case
from fewest.judge.program import CRASHED
from fewest.judge.shrink import shrink
from fewest.judge.trial import Failure, Input, Trial
from fewest.puzzles import BadInput

_CASES_IN_A_FILE = 10
_MANY_CASES = 50
_MOST_CASES = 400
_HEAVY_FACTOR = 15
"""The heaviest inputs are tried if the time limit is this many times the slowest run so far."""
_LEAST_SHRINK_SECONDS = 10.0

_HEAVIEST = "heaviest inputs"
_RANDOM = "random inputs"


class Outcome(NamedTuple):
    """What a hunt found, how many inputs of each kind it tried, and which kinds it left and why."""

    failure: Failure | None
    is_smallest: bool
    tried: dict[str, int]
    cases: int
    skipped: dict[str, str]


def hunt(trial: Trial, budget: float, seed: int, report: Callable[[str, float], None]) -> Outcome:
    """Hunt for `budget` seconds, then shrink. `report` is told each stage and the seconds spent."""
    started = perf_counter()
    material = trial.problem.generate()
    tried: Counter[str] = Counter()
    skipped: dict[str, str] = {}
    cases = 0
    for stage, inputs in _stages(trial, material, Random(seed)):
        if stage == _HEAVIEST and trial.slowest * _HEAVY_FACTOR > trial.time_limit:
            skipped[stage] = "they might pass the time limit; raise --time-limit"
            continue
        while True:
            if tried and perf_counter() - started > budget:
                if stage != _RANDOM or not tried[stage]:
                    skipped[stage] = "the budget ran out; raise --budget"
                break
            report(stage, perf_counter() - started)
            if (given := next(inputs, None)) is None:
                break
            if trial.has_tried(given):
                continue
            tried[stage] += 1
            cases += len(given)
            if (failure := trial.failure(given)) is None:
                continue
            if trial.runs == 1 and failure.verdict == CRASHED:
                _refuse_missing_script(trial.command)
            deadline = max(perf_counter() + _LEAST_SHRINK_SECONDS, started + 1.5 * budget)

            def has_time(deadline: float = deadline) -> bool:
                report("shrinking", perf_counter() - started)
                return perf_counter() < deadline

            return Outcome(*shrink(trial, material, failure, has_time), dict(tried), cases, {})
    return Outcome(None, False, dict(tried), cases, skipped)


def _stages(
    trial: Trial, material: Material, random: Random
) -> Iterator[tuple[str, Iterator[Input]]]:
    has_count = trial.problem.has_count

    def files(cases: Iterable[Case], most: int = _CASES_IN_A_FILE) -> Iterator[Input]:
        allowed = filter(trial.allows, cases)
        return iter(lambda: tuple(islice(allowed, most if has_count else 1)), ())

    randoms = filter(trial.allows, iter(lambda: material.random(random), None))

    def many(count: int) -> Iterator[Input]:
        yield tuple(islice(randoms, count))

    def repeats() -> Iterator[Input]:
        yield (*material.samples, *material.samples[::-1], *material.samples)
        yield from many(_MANY_CASES)

    def heaviest() -> Iterator[Input]:
        yield from files(material.heaviest, 1)
        yield from many(_MOST_CASES)

    yield "samples", files(material.samples)
    yield "boundary values", files(material.boundaries)
    yield "routes through a boundary", files(material.forced)
    yield "deepest cases", files(material.deepest)
    if has_count:
        yield "many cases in one file", repeats()
    yield "smallest cases", files(material.smallest)
    if has_count or material.heaviest:
        yield _HEAVIEST, heaviest() if has_count else files(material.heaviest)
    yield _RANDOM, files(randoms)


def _refuse_missing_script(command: Iterable[str]) -> None:
    """An interpreter that cannot find its script has not crashed: the command is wrong."""
    for word in command:
        is_script = re.fullmatch(r"[^-\s]\S*\.(py|js|ts|rb|pl|php|lua|sh|go|java|jar|kts)", word)
        if is_script and not os.path.exists(word):
            raise BadInput(f"cannot run {word}: No such file or directory")
