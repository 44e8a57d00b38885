"""What the tests of reuse share."""

import fewest

SIZE = 23


def check(moves, start=0):
    """Native code gives the Python engine's costs, with little help from CPython."""
    native = fewest.distances(start, moves, engine="native")
    assert dict(native) == dict(fewest.distances(start, moves, engine="python"))
    assert native.stats.fallbacks < SIZE // 2 or len(native) > SIZE
