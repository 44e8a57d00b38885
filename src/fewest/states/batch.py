"""How a search calls compiled rules: a batch of packed states in, their results out."""

from fewest.runtime.lowlevel import Floats, HalfWords, Struct, Words, call

MAX_STATES = 4096
"""The most states in one batch."""

MAX_RESULTS = 1 << 16
"""The most successors that one batch gives."""

MAX_FUEL = 1 << 26
"""Turns of loops in one batch: a fraction of a second."""


class Batch(Struct):
    """The arguments and results of one compiled function. Each thread needs its own.

    Set `states` and `count`, then `run`. A state is `layout.words` words, least significant first.

    Moves put `produced` successors in `results`, those of state i ending at `ends[i]`, and with
    weights their `costs`. A test puts 0 or 1 in `results[i]`, a number goes in `costs[i]`, and a
    key or a repacked state in the words of result i.

    Where native code cannot be sure, the state gets no result, and its index is among the first
    `fallback_count` of `fallbacks`, in rising order: CPython must be asked instead. Scalar code
    also gives `misfit_count`: at how many of those it was sure, but a result did not fit.
    """

    states: Words
    count: int
    results: Words
    costs: Floats
    ends: HalfWords
    produced: int
    fallbacks: HalfWords
    fallback_count: int
    code: int
    context: int
    misfit_count: int

    def run(self) -> int:
        """How many states were dealt with: at least one, and all unless moves fill `results`."""
        return call(self.code, self)
