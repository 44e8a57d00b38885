"""How a search calls compiled rules: a batch of packed states in, their results out."""

from fewest.runtime.lowlevel import Bytes, Floats, HalfWords, Struct, Words, call

MAX_STATES = 4096
"""The most states in one batch."""

MAX_RESULTS = 1 << 16
"""The most successors that one batch gives."""

SPARE_OWNERS = 8
"""How far past the last successor `find_owners` may write."""

_EACH_BYTE = 0x0101_0101_0101_0101


class Batch(Struct):
    """The arguments and results of one compiled function. Each thread needs its own.

    Set `states` and `count`, then `run`. A state is `layout.words` words, least significant first.

    Moves put `produced` successors in `results`, those of state i ending at `ends[i]`, and with
    weights their `costs`. A test puts 0 or 1 in `results[i]`, a number goes in `costs[i]`, and a
    key or a repacked state in the words of result i.

    Where native code cannot be sure, the state gets no result, and its index is among the first
    `fallback_count` of `fallbacks`, in rising order: CPython must be asked instead.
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

    def run(self) -> int:
        """How many states were dealt with: at least one, and all unless moves fill `results`."""
        return call(self.code, self)


def find_owners(owners: Bytes, ends: HalfWords, states: int) -> None:
    """Note which of up to 256 states gave each successor. Writing too many saves branches."""
    child = 0
    for state in range(states):
        end = ends[state]
        while True:
            Words((owners + child).address)[0] = state * _EACH_BYTE
            if (child := child + SPARE_OWNERS) >= end:
                break
        child = end
