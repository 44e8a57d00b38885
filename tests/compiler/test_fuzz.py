"""Random programs mean the same in native code as in CPython.

`FEWEST_FUZZ=5000 pytest -s tests/compiler/test_fuzz.py` tries that many new programs.
"""

import os
from collections import Counter

from differential import compare
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from programs import PREAMBLE, program, states

from fewest.compiler import Unsupported

LONG_RUN = int(os.environ.get("FEWEST_FUZZ", "0"))


def examine(source, samples, tally):
    """What is wrong with a program, if anything."""
    tally["programs"] += 1
    try:
        comparison = compare(source, samples, in_order=False)
    except Unsupported:
        return None
    tally.update(compiled=1, agreed=comparison.agreed, needless=len(comparison.needless))
    return next((f"{state}: {fault}" for state, fault in comparison.faults.items()), None)


def test_random_programs():
    tally = Counter()

    @settings(max_examples=LONG_RUN or 60, derandomize=not LONG_RUN, phases=[Phase.generate])
    @given(st.randoms(use_true_random=True))
    def check(random):
        source = program(random)
        fault = examine(source, states(random), tally)
        assert fault is None, source.removeprefix(PREAMBLE)

    check()
    print(dict(tally))
    assert tally["compiled"] > 0.7 * tally["programs"]
    assert tally["agreed"] > 5 * tally["needless"]
