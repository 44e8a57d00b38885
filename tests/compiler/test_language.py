"""Rules of the language that the front end must follow: scopes, imports, errors and order."""

import contextlib
import sys
import textwrap
import types

import pytest
from differential import compare, load
from tables import snippets

import fewest
from fewest.compiler.errors import OnceCompiled

DEFINITIONS = """\
import dataclasses, functools, math
class Loud:
    def __init__(self):
        self.calls = 0
    def __bool__(self):
        self.calls += 1
        return False
    def __repr__(self):
        self.calls += 1
        return "a"
    def __len__(self):
        self.calls += 1
        return 1
    def __iter__(self):
        yield 0, 1
class Listing:
    def __iter__(self):
        return [1, 2]
@dataclasses.dataclass(unsafe_hash=True)
class Inner:
    x: int
@dataclasses.dataclass(frozen=True)
class Outer:
    inner: Inner
@functools.cache
def bump(outer):
    outer.inner.x += 1
@functools.cache
def shown(flag, n):
    return [shown(flag) for shown in (str,)][0]
def recalled(owner, n):
    if owner is None:
        return 0
    if n not in owner.memo:
        owner.memo[n] = n
    return owner.memo[n]
class Base:
    def size(self):
        return self.x
class Derived(Base):
    def __init__(self, x):
        self.x, self.memo = x, {}
    def size(self):
        step = 1
        if self.x > 3:
            step = 2
        return super().size() + step
    def beside(self, other):
        if other not in self.memo:
            self.memo[other] = super().size()
        return 1 + self.memo[other]
ONE, TWO = Derived(1), Derived(2)
class Meddler:
    def __init__(self, row):
        self.row = row
    @property
    def one(self):
        self.row[1] = 9
        return 1
class Unnamed(tuple):
    __match_args__ = None
class Unmakeable(Exception):
    __init__ = None
"""

COMPILED = """
    x = total = 0
    counts = [0] * 5
    while total < 20 + n:
        total += x + 1
        x += 1
        if n > 3:
            total += 1
        counts[sum(1 for x in (1, 2))] = 1
    yield 0, total

    try:
        n //= 0
    except Exception:
        yield 0, n

    total, row = n, [n]
    try:
        if n % 2:
            total += 6 // 0
        row[0] += 6 // 0
    except Exception:
        yield 0, total

    try:
        for x in (6 // k for k in (1, n)):
            pass
    except ZeroDivisionError:
        yield 0, x

    yield 0, Derived(n).size()

    import shadowing.part as part
    yield 0, part.x
"""
if sys.version_info < (3, 14):
    COMPILED += """
    y = 0
    def outer():
        def inner() -> (y := n):
            pass
    outer()
    yield 0, y
"""

LEFT_TO_CPYTHON = """
    try:
        from math import missing
    except AttributeError:
        yield 0, 1

    try:
        try:
            yield 0, n
        except math.missing:
            pass
    except Exception:
        yield 0, 99

    try:
        1 // (n % 2)
    except Exception as error:
        [error := 1 for _ in "a"]
    yield 0, error

    match Unnamed((n,)):
        case Unnamed(x):
            yield 0, 1

    it = Loud()
    if (it and 1) if n else 0:
        pass
    yield 0, it.calls

    it = Loud()
    yield 0, "%s%s" % (it, it.calls)

    it = Loud()
    yield 0, f"{it!r:{it.calls + 2}}"

    yield 0, sum(x for x in Listing())

    yield 0, sum(x async for x in (n, 1))

    try:
        {[1], *(), 1 // 0}
    except ZeroDivisionError:
        yield 0, 2

    def join(items):
        return items
    def later():
        return join((y := 0) + sum((y := y + i) for i in range(20 * n)) for _ in "a")
    yield 0, sum(later())

    row = [0, n]
    row[0] = Meddler(row)
    match row:
        case [Meddler(one=1), *_, last]:
            yield 0, last

    try:
        raise Unmakeable
    except Unmakeable:
        yield 0, 1

    try:
        yield 0, recalled(None, n)
    except AttributeError:
        yield 0, 5
"""


def rules(case):
    return f"{DEFINITIONS}def moves(n):\n{textwrap.indent(case, '    ')}\n"


def comparison(case):
    return compare(rules(case), list(range(8)), optimizes=False)


@pytest.mark.parametrize("case", snippets(COMPILED))
def test_what_compiles(case, monkeypatch):
    package, hidden, shown = map(types.ModuleType, ["shadowing", "shadowing.part", "other"])
    package.part, hidden.x, shown.x = shown, 1, 2
    for module in (package, hidden):
        monkeypatch.setitem(sys.modules, module.__name__, module)
    found = comparison(case)
    assert (found.faults, found.agreed) == ({}, 8)


@pytest.mark.parametrize("case", snippets(LEFT_TO_CPYTHON))
def test_what_may_be_left_to_cpython(case):
    with contextlib.suppress(OnceCompiled):
        assert comparison(case).faults == {}


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("bump(Outer(Inner(n)))\nreturn []", "an argument of a memo"),
        ("return [len(shown(1, n) + shown(True, n))]", "two types"),
        ("return [ONE.beside(TWO)]", "super()"),
        ("out = []\nit = Loud()\nout.extend(it)\nreturn out", "side effects"),
    ],
)
def test_what_stays_in_python(case, reason):
    assert reason in fewest.explore(0, load(rules(case))["moves"], engine="native").stats.reason


def test_globals_that_answer_for_themselves():
    class Names(dict):
        def __missing__(self, name):
            return lambda n: n + 2

    exec("def moves(n): return [abs(n + 1) % 9]", names := Names())
    assert fewest.explore(0, names["moves"], engine="native").total == 3


EFFECTS = """
import functools
SEEN = []
class Noted(KeyError):
    def __init__(self):
        SEEN.append(0)
class Meter:
    @property
    def more(self):
        SEEN.append(0)
    def __add__(self, other):
        SEEN.append(0)
METER = Meter()
@functools.cache
def cached(n):
    if n == 8150:
        raise KeyError(SEEN.append(n))
def recursive(n, depth):
    assert n != 8150, SEEN.append(n)
    return depth and recursive(n, depth - 1)
def moves(n):
    %s
    return [n + 1 + len(SEEN)] if n < 8300 else []
"""


@pytest.mark.parametrize(
    "case",
    [
        "try: cached(n)\nexcept KeyError: pass",
        "recursive(n & 7, n % 3)\ntry: recursive(n, n % 3)\nexcept AssertionError: pass",
        "try:\n if n == 8150: raise Noted\nexcept KeyError: pass",
        "try: 1 // (n - 8150)\nexcept Exception as error: METER + error",
        "if (n == 8150) * 2**62 * 2 // 2**62 > 1: METER.more",
    ],
)
def test_an_effect_that_only_cpython_comes_to(case):
    source, found = EFFECTS % case.replace("\n", "\n    "), []
    for engine in ("native", "python"):
        if "try" in case:
            names = load(source)
        else:
            exec(source, names := {})  # so that its tree comes from its bytecode
        found.append(dict(fewest.distances(0, names["moves"], engine=engine)))
        assert names["SEEN"]
    assert found[0] == found[1]
