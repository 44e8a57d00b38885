"""The allow-list of what a class may define: everyday classes compile, and hooks stay in Python."""

import pytest
from differential import compare
from tables import differences, expressions, faults_unless_refused, snippets, source_of

from fewest.compiler.errors import OnceCompiled

CLASSES = """
import abc, types, typing, weakref
T = typing.TypeVar("T")
class Piece(abc.ABC):
    "##."
    @abc.abstractmethod
    def reach(self): ...
    def __init_subclass__(cls): cls.code = len(cls.__name__)
    def twin(self):
        twin = type(self).__new__(type(self))
        twin.n = self.n
        return twin
@typing.final
@functools.total_ordering
class Rook(Piece, typing.Generic[T]):
    __match_args__ = ("n",)
    n: int
    def __init__(self, n):
        super().__init__()
        self.n = n
    def reach(self): return self.n
    def __key__(self): return self.n
    def __lt__(self, other): return self.__key__() < other.__key__()
    def __enter__(self): return self
    @classmethod
    def home(cls): return cls(0)
    @functools.cached_property
    def worth(self): return 5
    shifted = functools.partialmethod(reach)
class Sized(typing.Protocol):
    def size(self): return 1
class Crate(Sized):
    __slots__ = ("n",)
    def __init__(self, n): self.n = n
@dataclasses.dataclass(frozen=True, slots=True, order=True, kw_only=True)
class Tile:
    n: int
    def __post_init__(self): object.__setattr__(self, "n", self.n % 4)
class Pair(typing.NamedTuple):
    x: int
    y: int = 0
class Wrapped(Pair):
    def _replace(self, x): return super()._replace(x=x % 3)
class Planet(enum.Enum):
    MARS, VENUS = (1, 2), (3, 4)
    def __init__(self, mass, size): self.mass = mass
    @classmethod
    def _missing_(cls, value): return cls.MARS
class Mode(enum.IntEnum):
    OFF, ON = 0, 1
    __str__ = enum.Enum.__str__
class Wall(enum.Flag):
    N, E = 1, 2
class Word(enum.StrEnum):
    GO = enum.auto()
class Arrow(Vector):
    pass
class Box:
    def __init__(self, n): self.n = n
class Before(Box):
    def __eq__(self, other): return self.n < other.n
class Swapped(Box):
    def __eq__(self, other): return other.n == self.n
@dataclasses.dataclass
class Task:
    job: object
    day: int
ROOK, LEVEL = Rook(2), types.SimpleNamespace(width=3)
ROOK.worth
SHORT = [tuple.__new__(Point, (1,)), Point(1, 2), Point(3, 4)]

PROXY = weakref.proxy(ROOK)
class Giving(Box):
    def __eq__(self, other): return self.n == other.n and other
class Lazy(Box):
    def __getattr__(self, name): return 1
class Counted(Box):
    def __index__(self): return self.n
class Guarded:
    def __delete__(self, thing): pass
class Vault(Box):
    n = Guarded()
class Meta(type):
    def __len__(cls): return 0
class Ruled(Box, metaclass=Meta):
    pass
class Summed(enum.IntFlag):
    A = 1
    __add__ = enum.Flag.__or__
class Named(enum.IntEnum):
    A = 0
    __hash__ = enum.Enum.__hash__
class Lenient(enum.Flag):
    A, B = 1, 2
    @classmethod
    def _missing_(cls, value): return cls.A
class Copied(enum.Enum):
    A, B = 0, 1
    def __deepcopy__(self, memo): return Copied.A
class Hiding(Rook):
    def __init__(self): self.reach = None
"""

EXACT = """
    Rook(a).twin().reach() ; Rook(a) > Rook.home() ; Rook.code + ROOK.worth + LEVEL.width + a
    Piece.__doc__[i] ; Crate(a).n + Crate(b).size() ; Tile(n=a) < Tile(n=b)
    list(Planet)[i % 2].mass ; str(Mode(i % 2)) ; Wall.N in Wall(i) | Wall.E ; Word.GO == text
    isinstance(row, typing.Sequence) ; typing.cast(int, a) ; copy.deepcopy((Spot(a), [b]))[0].x
    copy.copy(Pair(a)).x ; copy.copy(Way(i)) ; (Rook(a) if i else ROOK).reach() ; SHORT[i].y
    Vector((a, i)) < Arrow((i, a)) ; a < Turn(i % 2) ; Wrapped(a)._replace(b).x
"""

REFUSED = """
    Lazy(a).n ; Counted(a).n ; Vault(a).n ; Ruled(a).n ; Summed.A + a ; {a: 5}.get(Named.A)
    Lenient(i) ; copy.deepcopy(Copied(i % 2)) ; (Hiding() if i else ROOK).reach is None
    (it := copy.deepcopy((Spot(a),) * 2))[0] is it[1] ; iter(row).close is None ; row.__sizeof__()
    clip.__defaults__ ; setattr(Box(a), "__deepcopy__", None) ; {a: 1}.values().__contains__
    Swapped(Before(a)) == Swapped(Before(b)) ; isinstance(PROXY, Rook) ; enum.Enum("E", "A").A
"""

MAY_BE_REFUSED = """
    object.__new__(Piece) is None ; Task(Job(a, b), 1) == Task(None, 2)
    (Giving(a) == Giving(a)) is True
    Pair._replace(Point(a, b), x=1) ; b"ab"[:i].__lt__(bytearray([i])) is NotImplemented
"""

STATEMENTS = """
    try:
        yield str.format()
    except IndexError:
        yield a
"""


def test_everyday_classes_compile():
    assert differences(expressions(EXACT), CLASSES) == ({}, {})


@pytest.mark.parametrize("case", expressions(REFUSED))
def test_hooks_are_refused_without_an_error(case):
    state = 0, (1, 2, 3, 0, 0, "", "", (), (), ())
    with pytest.raises(OnceCompiled):
        compare(source_of([case], CLASSES), [state, (0, (2, 1, 3, 1, *state[1][4:]))])


@pytest.mark.parametrize("case", expressions(MAY_BE_REFUSED) + snippets(STATEMENTS))
def test_the_rest_is_exact_or_refused(case):
    assert not faults_unless_refused(case, CLASSES)
