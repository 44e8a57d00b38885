"""Random programs and searches mean the same in native code as in CPython.

`FEWEST_FUZZ=5000 pytest -s tests/compiler/test_fuzz.py` tries that many new programs, a fifth as
many interleavings and a fiftieth as many searches. `FEWEST_FUZZ_SEED` gives the first seed.
"""

import contextlib
import os
import random
from collections import Counter

import interleavings
from differential import compare
from fuzzer import examine, trial
from searches import examine_search, search

from fewest.compiler import Unsupported
from fewest.search.native import engine

LONG_RUN = int(os.environ.get("FEWEST_FUZZ", "0"))
FIRST_SEED = int(os.environ.get("FEWEST_FUZZ_SEED", random.randrange(10**9) if LONG_RUN else 0))


def test_random_programs():
    tally, seen, seed = Counter(), set(), FIRST_SEED
    print("the first seed is", seed)
    while len(seen) < (LONG_RUN or 150):
        if (case := trial(seed)).program.source not in seen:
            seen.add(case.program.source)
            fault = examine(case, tally)
            assert fault is None, f"seed {seed}\n{case}"
        seed += 1
    print(dict(tally))
    assert tally["answered"] > 0.65 * tally["programs"]
    assert tally["agreed"] > 5 * tally["needless"]


def test_built_ins_interleave_with_the_rules_as_in_cpython():
    tally, programs = Counter(), interleavings.programs()
    chosen = random.Random(FIRST_SEED).sample(programs, min(LONG_RUN // 5 or 60, len(programs)))
    for program in [*interleavings.DELICATE, *chosen]:
        with contextlib.suppress(Unsupported):
            found = compare(interleavings.source(*program), interleavings.STATES, optimizes=False)
            assert not found.faults, program
            tally["answered"] += bool(found.agreed)
    print(dict(tally))
    assert tally["answered"] > 0.4 * len(chosen)


def test_random_searches(monkeypatch):
    tally = Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + max(LONG_RUN // 50, 16)):
        monkeypatch.setattr(engine, "MAX_NUMBERED_STATES", seed % 2 * 500_000)
        fault = examine_search(source := search(seed), tally)
        assert fault is None, f"seed {seed}\n{source}"
    print(dict(tally))
    assert tally["answers"] > tally["searches"]
