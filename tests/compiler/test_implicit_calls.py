"""Neither an effect nor a handler shows when special methods run, or what the prelude tries."""

import subprocess
import sys
import warnings

import pytest
from differential import compare, load
from tables import differences, snippets

import fewest
from fewest.compiler.errors import OnceCompiled

COUNTING = """
class Box:
    def __init__(self, n): self.n, self.calls = n, 0
    def {name}(self, *other):
        self.calls += 1
        return {result}
def moves(n):
    box = Box(n)
    {use}
    yield 0, box.calls
"""


@pytest.mark.parametrize(
    ("name", "result", "use"),
    [
        ("__bool__", "False", "(box and 1) or 2"),
        ("__len__", "1", "len(box)"),
        ("__eq__", "True", "box == 1"),
        ("__lt__", "True", "min(box, box)"),
        ("__str__", "'a'", "str(box)"),
        ("__contains__", "True", "1 in box"),
        ("__iter__", "iter(())", "list(box)"),
        ("__radd__", "1", "sum([box])"),
    ],
)
def test_an_effect_is_refused(name, result, use):
    with pytest.raises(OnceCompiled, match=name):
        compare(COUNTING.format(name=name, result=result, use=use), [0, 1])


@pytest.mark.parametrize(("name", "use"), [("__getitem__", "box[n]"), ("__iadd__", "box += n")])
def test_an_operator_that_the_rules_write_may_have_one(name, use):
    assert compare(COUNTING.format(name=name, result="self", use=use), [0, 1]).agreed == 2


CLASSES = """
class Fussy:
    def __init__(self, n): self.n = n
    def __lt__(self, other): return 1 // self.n < other.n
    def __add__(self, step): return (1, 2)[self.n + step]
    __getitem__ = __add__
class Rows(Fussy):
    def __len__(self): return 1 // self.n
    def __iter__(self): yield (1,)
@dataclasses.dataclass(frozen=True)
class Mute:
    n: int
    def __repr__(self): return "ab"[self.n]
class Contrary(enum.IntEnum):
    NO = 0
    def __bool__(self): return True
class Pile:
    def __init__(self, items): self.items = items
    def __add__(self, other): return Pile([p + q for p, q in zip(self.items, other.items)])
    def __len__(self): return len([item for item in self.items if item])
"""

EVERYDAY = """
    Fussy(i) + j ; Fussy(i)[j] ; row.index(i) ; text.index("a") ; min(row) ; range(i)[j]
    deque(row).popleft() ; {1: 2}.pop(i) ; next(iter(row)) ; heapq.heappop(list(row))
    operator.getitem(row, j) ; max(row, key=lambda it: three[it])
    len(sum([Pile(row)] * 3, Pile(row))) ; sum(1 for _ in range(3) if Pile(row))
"""

RARE = """
    Fussy(i) < Fussy(1) ; len(sorted([Fussy(i), Fussy(1)])) ; (math.inf, 1.0)[i > 0].is_integer()
    Counter.update(defaultdict(float), row) is None ; len(Counter.copy(defaultdict(int)))
    min({(a, 1j), (b, 2j)})[0] ; next(itertools.count(1 << 64, i / 2)) > 0
    len(list(zip(row, three, strict=Contrary.NO))) ; len(set().union(*Rows(i)))
"""


def _caught(table, errors="LookupError, ValueError, ArithmeticError, StopIteration"):
    uses = [each.strip() for line in table.strip().splitlines() for each in line.split(" ; ")]
    return snippets("".join(f"try: yield {it}\nexcept ({errors}): yield -99\n\n" for it in uses))


def test_everyday_errors_are_caught_in_native_code():
    assert differences(_caught(EVERYDAY), CLASSES) == ({}, {})


def test_other_errors_go_to_cpython():
    assert not differences(_caught(RARE), "import math" + CLASSES)[0]


def test_the_message_of_a_caught_error_may_raise_another():
    uses = "[Mute(0)].index(Mute(i)) ; deque([Mute(0)]).remove(Mute(i)) ; [0].remove(Mute(i))"
    assert differences(_caught(uses, "ValueError"), CLASSES) == ({}, {})


def test_compiling_does_not_print_the_value_of_a_member():
    source = """
import enum
calls = []
class Noisy:
    def __repr__(self):
        calls.append(1)
        return "noisy"
class Way(enum.Enum):
    UP = (Noisy(),)
def named(n): yield n + len(f"{Way.UP}")
def shown(n): yield n + (len(repr(Way.UP)) if n == 50 else 1)
"""
    names = load(source)
    names["calls"].clear()
    assert fewest.solve(0, names["named"], goal=6, engine="native").stats.engine == "native"
    assert fewest.solve(0, names["shown"], goal=6, engine="native").cost == 6
    assert not names["calls"]


def test_an_unused_zip_of_numbers_still_has_an_answer():
    source = "def moves(n):\n    if n > 50: unused = zip(*tuple(range(n % 3)))\n    yield n + 1"
    assert fewest.solve(0, load(source)["moves"], goal=5, engine="native").cost == 5


def test_a_warning_may_be_an_error():
    with warnings.catch_warnings(action="error"):
        assert not compare("def moves(n):\n    yield 0, ~(n > 0)", [0, 1]).faults


def test_warnings_about_bytes_keep_the_rules_in_python():
    solve = "fewest.solve(0, lambda n: [n + 1], goal=2, engine='native')"
    command = [sys.executable, "-b", "-c", f"import fewest; print({solve}.stats.reason)"]
    assert "python -b" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
