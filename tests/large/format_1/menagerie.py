"""Rules that reach every kind of thing, whose digests must be the same in every release."""

import argparse
import array
import bisect
import collections
import dataclasses
import enum
import functools
import heapq
import itertools
import operator
import re
import string
import types
from abc import ABC, abstractmethod
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePosixPath
from typing import ClassVar, Generic, NamedTuple, Protocol, TypeVar

from fewest import Move

Item = TypeVar("Item")
Board = tuple[int, ...]
Point = collections.namedtuple("Point", "x y", defaults=[0])


class Keys(enum.IntFlag):
    RED = enum.auto()
    BLUE = enum.auto()


class Tile(enum.StrEnum):
    WALL = "#"

    @property
    def is_solid(self):
        return self is Tile.WALL


class Planet(enum.Enum):
    EARTH = (1, 2)

    def __init__(self, mass, radius):
        self.mass = mass


class Span(NamedTuple):
    low: int
    high: int = 9

    def __contains__(self, x):
        return self.low <= x <= self.high


@dataclasses.dataclass(frozen=True, slots=True, order=True)
class Crate(Generic[Item]):
    weight: int
    tags: tuple[str, ...] = dataclasses.field(default_factory=tuple, compare=False)
    LIMIT: ClassVar[int] = 5


class Sized(Protocol):
    def size(self) -> int: ...


class Base(ABC):
    @abstractmethod
    def size(self): ...


@functools.total_ordering
class Slotted:
    __slots__ = ("rank",)

    def __init__(self, rank):
        self.rank = rank

    def __eq__(self, other):
        return self.rank == other.rank

    def __lt__(self, other):
        return self.rank < other.rank


class Maze(Base, Sized):
    def __init__(self):
        self.rows, self.source, self.itself = ["#.", ".#"], PurePosixPath("a/maze.txt"), self

    def size(self):
        return super().size() or len(self.rows)

    @functools.cached_property
    def area(self):
        return self.size() ** 2

    @staticmethod
    def wall():
        return Tile.WALL

    @classmethod
    @functools.cache
    def make(cls):
        return cls()


@functools.lru_cache(maxsize=64)
def cached(x):
    return x


def traced(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)

    return wrapper


@traced
def syntax(x, /, y=2, *rest, z=Keys.RED, **more):
    from math import gcd

    def inner(board: Board, scale=SCALE) -> Board:
        return [cell * scale for cell in board if (last := cell) > 0], last

    total: Board = f"a{{{x!r:>{y}}}}bc{x=}{y:02d}"
    match x:
        case Point(0, y=row) | [row, *_] if row:
            return -1
        case {"key": None, **others}:
            return others
    while True:
        try:
            return {x: y for x in TEXTS for y in x}, inner, total[1:-1:2], gcd, (lambda: ...)
        except (KeyError, ValueError) as error:
            raise RuntimeError from error
    return UNREACHED


SCALE = UNREACHED = 3
MAZE = Maze()
NUMBERS = 1 << 70, -0.0, 0.1, 2j, True, None, Fraction(1, 3), Decimal("1.5"), range(1, 9, 2)
TEXTS = "é\U0001f600", b"\0", bytearray(b"a"), string.digits, re.compile("a+", re.I)
SETS = {"a", "b", "c"}, frozenset({Keys.RED | Keys.BLUE, Planet.EARTH, Tile.WALL, None})
RECORDS = Point(1), Span(2), Crate(3), Slotted(4), object()
CONTAINERS = (
    collections.deque([1], 2),
    collections.Counter("aab"),
    collections.OrderedDict(a=1),
    collections.defaultdict(list, a=[1]),
    collections.ChainMap({1: 2}),
    types.MappingProxyType({1: 2}),
    types.SimpleNamespace(a=1),
    argparse.Namespace(size=3),
    array.array("i", [1, 2]),
    {1: 2}.items(),
    slice(1, 2),
)
CALLABLES = (
    *(len, int, str.upper, "ab".join, {1: 2}.get, MAZE.size, Maze.make, cached, Move),
    *(functools.partial(max, 0, key=abs), functools.reduce, operator.add, operator.itemgetter(1)),
    *(itertools.product, itertools.chain.from_iterable, heapq.heappush, bisect.bisect),
    *(collections.deque, dataclasses.replace, dataclasses.astuple, re.sub),
)
START = 0


def moves(x):
    return syntax, MAZE, NUMBERS, TEXTS, SETS, RECORDS, CONTAINERS, CALLABLES, operator.mul
