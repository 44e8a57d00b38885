"""Compare a table of small cases with CPython, on a fixed spread of arguments."""

import random
import textwrap

from differential import compare
from programs import EDGES, PREAMBLE

from fewest.compiler import Unsupported

DEFINITIONS = """\
import bisect, copy, dataclasses, enum, functools, heapq, itertools, operator
class Colour(enum.Enum):
    RED, GREEN, BLUE = "r", "g", "b"
class Way(enum.IntEnum):
    UP, RIGHT, DOWN, LEFT = range(4)
@dataclasses.dataclass(frozen=True)
class Spot:
    x: int
    y: int = 0
    @property
    def size(self):
        return abs(self.x) + abs(self.y)
    def moved(self, dx, *, dy=0):
        return Spot(self.x + dx, self.y + dy)
class Job:
    def __init__(self, cost, name):
        self.cost, self.name = cost, name
    def __eq__(self, other):
        return self.cost == other.cost and self.name == other.name
    def __hash__(self):
        return hash((self.cost, self.name))
    def __lt__(self, other):
        return self.cost < other.cost
class Turn(enum.IntEnum):
    NONE, HALF = range(2)
    def __add__(self, steps):
        return Turn((self.value + steps) % 2)
    def __lt__(self, other):
        return self.value > other
class Letter(str, enum.Enum):
    U, LL = "u", "ll"
@dataclasses.dataclass(frozen=True, order=True)
class Rank:
    high: int
    note: int = dataclasses.field(compare=False)
    low: int
class Vector(tuple):
    def __add__(self, other):
        return Vector(p + q for p, q in zip(self, other))
    def __lt__(self, other):
        return self[-1] < other[-1]
class Lamp:
    watts = 1
    def __init__(self, bright):
        if bright:
            self.watts = 60
    def double(self):
        return 2 * self.watts
class Keys(enum.IntFlag):
    A, B, C = 1, 2, 4
class Stuck(Exception):
    pass
class Shy(dict):
    def __iter__(self):
        return iter(())
    keys = __iter__
SHY = Shy({1: 2})
RECENT = deque([1, 2], maxlen=2)
STOCK = defaultdict(int, {1: 5})
@functools.cache
def blank(n):
    return [[0] * n] * n
SAME_ROW = [[0] * 3] * 3
COLOURS = tuple(Colour)
SWAP = str.maketrans("ab", "ba", "#")
QUEUE = deque([1, 2, 3])
NAN = float("nan")
"""


def _arguments(draw):
    def several(options):
        return draw.choices(options, k=draw.randint(0, 5))

    numbers = draw.randint(-9, 9), draw.randint(-4, 6), draw.choice([*EDGES, 0, 1, -1, 7])
    indices = draw.randint(0, 2), draw.randint(-3, 3)
    texts = "".join(several("aabB1 #")), "".join(several("0179"))
    rows = tuple(several(range(-2, 6))), tuple(draw.choices(range(4), k=3))
    return *numbers, *indices, *texts, *rows, frozenset(several(range(20)))


ARGUMENTS = [_arguments(random.Random(seed)) for seed in range(40)]
NAMES = "a, b, big, i, j, text, digits, row, three, members"


def expressions(table):
    """The cases of a table that has expressions on each line, with ` ; ` between them."""
    lines = table.strip().splitlines()
    return [f"yield {each.strip()}" for line in lines for each in line.split(" ; ")]


def snippets(table):
    """The cases of a table that has statements which yield, with blank lines between them."""
    return textwrap.dedent(table).strip().split("\n\n")


def source_of(cases, definitions=""):
    """Rules whose state chooses a case. Each case is a function, so it has its own variables."""
    functions = branches = ""
    for number, case in enumerate(cases):
        functions += f"def case{number}({NAMES}):\n{textwrap.indent(case, '    ')}\n"
        branches += f"    if case == {number}:\n"
        branches += f"        yield from (({number}, it) for it in case{number}(*arguments))\n"
    moves = f"def moves(state):\n    case, arguments = state\n{branches}"
    return PREAMBLE + DEFINITIONS + definitions + functions + moves


def differences(cases, definitions=""):
    """An example for each case that native code gets wrong, and for each it hands back in vain."""
    states = [(number, each) for number in range(len(cases)) for each in ARGUMENTS]
    comparison = compare(source_of(cases, definitions), states)
    faults = {cases[case]: (each, fault) for (case, each), fault in comparison.faults.items()}
    return faults, {cases[case]: each for case, each in comparison.needless}


def faults_unless_refused(case, definitions):
    """What native code gets wrong of a case that need not compile."""
    try:
        return differences([case], definitions)[0]
    except Unsupported:
        return {}
