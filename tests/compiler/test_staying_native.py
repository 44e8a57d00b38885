"""Harmless rules that lie close to ones which must go to CPython."""

import pytest
from differential import load

import fewest

DEFINITIONS = """
import functools, operator, typing
TABLE, ROW, SEEN = {0: 5, 1: 7, 2: 1, 3: 9}, [4, 2, 1], []
class Filling(dict):
    def __missing__(self, key):
        self[key] = len(self)
        return self[key]
FILLING = Filling(TABLE)
@functools.cache
def step(n):
    if n == 3: raise ValueError("no")
    if n == 5: raise ValueError(f"not {n}")
    return n
class Loud:
    def __format__(self, _):
        SEEN.append(0)
        return ""
LOUD = Loud()
@functools.cache
def loud_step(n):
    if n == 3: raise ValueError(f"{LOUD}")
    return len(SEEN)
class AtMost:
    def __init__(self, n): self.n = n
    def __eq__(self, other): return self.n <= other.n
class One(typing.NamedTuple):
    item: AtMost
class Other(typing.NamedTuple):
    item: AtMost
class Reachable:
    size = 7
    def __init__(self, seeds): self.seeds = seeds
    def __rich__(self): return "seeds"
    def __contains__(self, x):
        frontier = list(self.seeds)
        while frontier:
            if x in frontier: return True
            frontier = [v * 2 for v in frontier if v < 8]
        return False
def moves(state):
    n = state[0]
    try: value = %s
    except (LookupError, ValueError, ZeroDivisionError): value = -1
    if n < %d: yield n + 1, value
"""


def _stats(expression, depth=8):
    source = DEFINITIONS % (expression, depth)
    python, native = (
        fewest.distances((0, 0), load(source)["moves"], engine=engine)
        for engine in ("python", "native")
    )
    assert dict(native.items()) == dict(python.items())
    return native.stats


@pytest.mark.parametrize(
    "expression",
    [
        "sum(map(TABLE.__getitem__, (n, 1)))",
        "min((n, 1), key=TABLE.__getitem__) + len(tuple(filter(ROW.index, (n,))))",
        "functools.reduce(operator.floordiv, (9, n)) + operator.itemgetter(n)(ROW)",
        "(One(AtMost(n)) == (AtMost(3),)) + 2 * ((AtMost(n),) == One(AtMost(5)))"
        " + 4 * (One(AtMost(n)) != Other(AtMost(6)))",
        "int(n in Reachable([1, 3]))",
        "int(('', '-', '1a', '#', '-7', '1.5', '3', '+')[n % 8]) + int('19'[n % 2], 8)",
    ],
)
def test_no_state_falls_back(expression):
    stats = _stats(expression)
    assert (stats.engine, stats.fallbacks) == ("native", 0)


def test_the_search_stays_native():
    assert _stats("FILLING[n % 4]").engine == "native"


def test_an_error_in_a_cached_helper_takes_the_search_to_python():
    """CPython's cache lacks the entries that native code made."""
    assert "only CPython can decide" in _stats("step(n)").reason


@pytest.mark.parametrize("expression", ["FILLING[n // 2050] + len(FILLING)", "loud_step(n - 8200)"])
def test_an_effect_still_goes_to_python(expression):
    # It comes late, after the steps that CPython takes before compiling.
    assert _stats(expression, 8300).engine == "python"


def test_a_missing_key_draws_from_an_iterator_only_once():
    def cost(engine):
        class Lazy(dict):
            def __missing__(self, key):
                self[key] = next(numbers)
                return self[key]

        numbers, table = iter(range(1, 9)), Lazy(dict.fromkeys(range(2500), 1))

        def moves(x):
            yield x + 1, table[min(x, 2500)]

        return fewest.solve(0, moves, goal=3000, weighted=True, engine=engine).cost

    assert cost("native") == cost("python") == 3000
