"""Numbers and strings at their extremes, and subclasses that a built-in gives back as they are."""

import pytest
from differential import compare
from tables import expressions

from fewest.compiler import Unsupported

pytest.importorskip("numpy")

DATA = """
import dataclasses, enum, math
import numpy as np
WIDE = [65, 66, 2**70, 97, -2**70, 3]
GRID, SMALL = np.array([[1, 2], [3, 4]]), np.array([1, 5], dtype=np.int8)
WORDS, HALVES = np.array(["a", "bc", "d e"]), np.array([1.0, 2.5])
NULLS = [np.str_("a\\0"), np.str_("b")]
PAIR, ONE, TWO, CODES = bytearray(b"a,b"), frozenset({1}), {1, 2}, {"a": 1}
FAR = complex(math.inf, 1)
class Way(enum.IntEnum):
    UP, DOWN = 1, 2
class Keys(enum.IntFlag):
    A, B = 1, 2
    __add__ = enum.Flag.__or__
class Word(enum.StrEnum):
    U, FRAME = "u", "<{}>"
    def __add__(self, other): return "sum"
class Unsized:
    def __iter__(self): yield from (1, 2)
    def __len__(self): raise ValueError
class Picky:
    def __format__(self, specification): return "y" if type(specification) is str else "n"
class Plain:
    pass
def attempt(action):
    try:
        return action()
    except IndexError:
        return -1
"""

EXACT = """
    chr(WIDE[n]) is None ; ("ab" * n).replace("a", "cc", WIDE[n]) ; (-FAR).imag == -1
    float.is_integer(HALVES[n % 2]) ; math.copysign(n, WIDE[n])
    math.copysign(n, GRID[n % 2, 0] - 2) ; math.copysign(1, 10**400 if n else 1)
    type(f"{WORDS[n % 3]:>2}") is str ; f"{WORDS[n % 3]:>2}{n}" ; tuple(WORDS[n % 3].split())
    tuple(WORDS[2].split(" ")) ; Word.FRAME.format(n) ; "{1:s}{0}".format(n, Word.U)
    f"{Word.U:s}{n}" ; ONE.__ror__(TWO) is ONE.__ror__(TWO) ; n + sum(CODES.values())
"""

MAY_BE_LEFT = """
    WIDE[n] @ 1 ; divmod(SMALL[n % 2], Way.DOWN) ; math.dist(Unsized(), (n, 1))
    type(WORDS[n % 3].split("long")[0]) is str ; len(str(NULLS[n % 2])) ; int(Keys.A + n)
    type(Word.U.format(n)) is str ; type("{1:s}".format(n, Word.U)) is str
    format(Picky(), Word.U) ; format(Picky(), WORDS[0]) ; attempt(lambda: GRID.item(3))
    str.maketrans("a", "b") is str.maketrans("a", "b") ; hasattr(GRID[n % 2], "<items>")
    PAIR.split(b",")[0] is PAIR.split(b",")[0] ; CODES.values() is CODES.values()
    CODES.values() == CODES.values() ; CODES.values() in (CODES.values(), 1)
    len({CODES.values(), CODES.values()})
"""


def _compare(case, data=DATA):
    body = case.replace("yield", "yield 0,")
    return compare(f"{data}def moves(n):\n    {body}\n", range(6), optimizes=False)


@pytest.mark.parametrize("case", expressions(EXACT))
def test_what_compiles_is_exact(case):
    comparison = _compare(case)
    assert (comparison.faults, comparison.needless) == ({}, [])


@pytest.mark.parametrize("case", expressions(MAY_BE_LEFT))
def test_the_rest_is_exact_or_refused(case):
    try:
        assert not _compare(case).faults
    except Unsupported as refusal:
        assert "please report it" not in str(refusal)


KEY = """
@dataclasses.dataclass(frozen=True)
class Key:
    x: int
    def __hash__(self): return {}
"""


@pytest.mark.parametrize(
    "result",
    [
        "hash((Plain(), self.x))",
        "id(Plain())",
        "hash(str(Plain()))",
        "None if isinstance(hash(self.x), int) else 0",
    ],
)
def test_a_hash_that_cannot_be_proved(result):
    with pytest.raises(Unsupported):
        _compare("yield len({Key(n)})", DATA + KEY.format(result))


def test_a_hash_that_is_too_large():
    source = DATA + KEY.format("hash(self.x + 1) << (1 << 70)")
    assert _compare("yield len({Key(n)})", source).agreed == 0


def test_an_array_hides_what_its_items_do_not_decide():
    with pytest.raises(Unsupported, match="attribute base"):
        _compare("yield ROW.base[n % 2, 0]", DATA + "ROW = GRID[0]\n")
