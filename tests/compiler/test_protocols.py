"""The rarer steps of CPython's protocols: each is followed, or the rules stay in Python."""

import pytest
from differential import compare
from tables import differences, expressions, faults_unless_refused, snippets

CLASSES = """
import collections.abc, copyreg
class Step(enum.Enum):
    RIGHT, DOWN = (0, 1), (1, 0)
    @property
    def value(self): return self._value_[::-1]
class Side(enum.IntEnum):
    def __new__(cls, number):
        member = int.__new__(cls, number)
        member._value_ = 1 - number
        return member
    A, B = 0, 1
class Plain:
    def __init__(self, x): object.__setattr__(self, "x", x)
class Wrapping:
    __slots__ = ("x",)
    __init__ = Plain.__init__
    def __setattr__(self, name, value): object.__setattr__(self, name, value % 3)
class Proxy(Plain):
    def __getattr__(self, name): return getattr(self.x, name)
class Registered(Plain):
    pass
copyreg.pickle(Registered, lambda it: (Registered, (it.x % 3,)))
class Stack(Plain, collections.abc.Sequence):
    def __len__(self): return len(self.x)
    def __getitem__(self, index): return self.x[index]
    def __iter__(self): yield from self.x[::-1]
class Hinted(Plain):
    def __iter__(self): yield 1, 2
    def __length_hint__(self): return -1
class Keyed:
    def __init__(self): self.keys = 1
    def __iter__(self): yield 1, 2
class Tally(Plain):
    def __str__(self): return str(self.x)
    def __abs__(self): return self.x
    def __sub__(self, other): return self.x - other.x
    def bump(self):
        self.x += 1
        return 0
class Secret:
    __x = 1
    def getters(self): return [lambda: self.__x for _ in "a"]
    def is_bound(self): return getattr(super(), "__self__", None) is not None
class _:
    __a, ___a = 1, 2
    def step(self): return self.__a
@dataclasses.dataclass(frozen=True)
class Slotted:
    __slots__ = ("x",)
    x: int
GET = Secret().getters()[0]
@dataclasses.dataclass(order=True)
class Sack:
    items: list = dataclasses.field(default_factory=list, compare=False)
dataclasses.fields(Sack)[0].default_factory = lambda: [1]
"""

EXACT = """
    Step((i % 2, 1 - i % 2)) is Step.RIGHT ; Side((Side.A, Side.B, 0)[i]) is Side.A
    len(Sack().items) + a ; GET() + a ; "%s%s" % (Tally(a), b) ; {a: 1}.keys().isdisjoint(row)
"""

MAY_BE_REFUSED = """
    copy.copy(Wrapping(a)).x ; copy.deepcopy(Proxy(a)).x ; copy.copy(Registered(a)).x
    len(list(Hinted(a))) ; len(dict(Keyed())) ; math.dist((Tally(a), Tally(b)), (Tally(0),) * 2)
    bool({a: 1}.values().isdisjoint) ; Secret().is_bound() ; complex(imag=a) ; Sack() <= Sack()
    _().step() + a ; copy.copy(Slotted(a)).x ; {a: 1}.keys().__doc__ is None
    int("0" * (5000 * (i == 1)) + str(i))
    "%s%s" % (it := Tally(a), it.bump())
"""

STATEMENTS = """
    match Stack(three):
        case [first, *_]:
            yield first

    items = [a, 0]
    items[items.pop()]: int
    yield len(items)

    items = bytearray([i])
    items += items
    yield len(items)
"""


def test_what_compiles_is_exact():
    assert differences(expressions(EXACT), CLASSES) == ({}, {})


@pytest.mark.parametrize("case", expressions(MAY_BE_REFUSED) + snippets(STATEMENTS))
def test_the_rest_is_exact_or_refused(case):
    assert not faults_unless_refused(case, CLASSES)


def test_numpy_may_raise_for_an_underflow():
    numpy = pytest.importorskip("numpy")
    source = "def moves(n):\n    yield 0, bool(TINY[n] * TINY[n] < 2)"
    with numpy.errstate(all="raise"):
        found = compare(source, [0, 1, 2], definitions={"TINY": numpy.array([0.5, 0, 1e-200])})
    assert (found.faults, found.agreed) == ({}, 2)
