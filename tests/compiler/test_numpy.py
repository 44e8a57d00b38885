"""NumPy's arrays and scalars give what they give in CPython, with the same types."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from differential import compare
from tables import differences, expressions

import fewest
from fewest.compiler import Unsupported
from fewest.runtime import jit

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

ARRAYS = """
import numpy as np
GRID = (np.arange(42).reshape(6, 7) * 5 % 23 - 4).T
BYTES = np.array([0, 1, 7, 200, 255], dtype=np.uint8)
SMALL = np.array([-128, -1, 0, 5, 127], dtype=">i1")
HUGE = np.array([0, 1, 2**53 + 1, 2**63, 2**64 - 1], dtype=np.uint64)
REAL = np.array([0.5, -2.0, 3.0, np.inf, 1e308])
WALLS = GRID % 3 == 0
MAP = np.array([list("#a.#"), list(".B.."), list("1#.a")])
CUBE = np.arange(60, dtype=np.int32).reshape(3, 4, 5)[:, ::-1]
THINGS = np.array([None, (1, 2), "x"], dtype=object)
LEVELS = [GRID, GRID[1:, 2:] + 1, GRID * 2]
SPOTS = {tuple(spot): np.int16(n) for n, spot in enumerate(np.argwhere(WALLS))}
STEPS = list(np.arange(4))
"""
READING = """
    GRID[a, j] ; GRID[i][b] ; GRID[i, j] + a ; GRID.shape[0] ; len(GRID[i]) ; CUBE[i, j].shape
    tuple(GRID[i]) ; tuple(GRID[j:b, i]) ; CUBE[i, j, b] ; CUBE[three] ; GRID[GRID[i, i] % 3, 1]
    WALLS[i:b, j:].any() ; WALLS[j, :b].all() ; GRID.item(i, j) ; GRID[i, j].item() ; THINGS[i]
    LEVELS[i][j, 1] ; LEVELS[i].shape ; (GRID if a > 0 else LEVELS[2])[i, j] ; sum(GRID[i])
    MAP[i, j] ; MAP[i, j] == "#" ; MAP[i, j] in "#." ; MAP[i, j].isupper() ; ord(MAP[i, j])
    "".join(MAP[i]) ; MAP[i, j] + text ; MAP[i, j] != MAP[0, i] ; {"a": 1, ".": 2}.get(MAP[i, j])
    SPOTS.get((i, a)) ; (GRID[i, j], 2) in SPOTS ; a in STEPS ; STEPS[i] in members ; REAL[i] in row
    (GRID[i, j], 1) == (a, 1) ; three[STEPS[i]] ; list(range(STEPS[i])) ; max(GRID[i]) ; HUGE[b - 2]
    int(REAL[i]) ; float(GRID[i, j]) ; str(GRID[i, j]) ; f"{BYTES[j]:03}" ; min(GRID[i, j], a)
    0 <= GRID[i, j] < 9 ; not WALLS[i, j] ; ~WALLS[i, j] ; WALLS[i, j] + WALLS[j, i] ; ~BYTES[j]
    WALLS[i, j] is True ; GRID[i, j] == None ; isinstance(GRID[i, j], int) ; abs(GRID[i, j])
    divmod(GRID[i, j], 4) ; math.sqrt(BYTES[j]) ; sorted(GRID[i])[1] ; -GRID[i, j] ; REAL[i] * a
    GRID[i:b, j].sum() ; np.sum(WALLS[i]) ; BYTES[j:].max() ; np.min(CUBE[i]) ; np.any(WALLS[j, :b])
    GRID[i].tolist() ; np.abs(a) ; np.abs(GRID[i, j]) ; np.sqrt(i) ; BYTES[i:].sum()
"""


def test_reading():
    assert differences(expressions(READING), ARRAYS) == ({}, {})


def test_an_array_is_a_sequence_to_match_if_this_numpy_says_so():
    case = "match GRID[i, :2]:\n    case [_, last]:\n        yield last"
    assert differences([case], ARRAYS) == ({}, {})


def test_the_sign_of_a_zero_is_never_guessed():
    cases = expressions("math.copysign(1, -ZERO)")
    assert not differences(cases, ARRAYS + "ZERO = np.float64(0)\n")[0]


@pytest.mark.parametrize(
    "operator", ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "^", "<", "=="]
)
def test_operators_never_differ_where_numpy_wraps_or_raises(operator):
    pairs = (
        "BYTES[i] n, n SMALL[i], BYTES[i] SMALL[j], HUGE[i] HUGE[j], HUGE[i] SMALL[j], n HUGE[j], "
        "WALLS[i,j] WALLS[j,i], WALLS[i,j] n, REAL[i] n, HUGE[i] REAL[j], GRID[i,j] 2.0"
    )
    cases = [pair.replace(" ", f" {operator} ") for pair in pairs.split(", ")]
    cases = [case for case in cases if operator != "**" or not {"R", ".", "H"} & set(case)]
    body = "".join(f"    if case == {k}: yield {k}, {case}\n" for k, case in enumerate(cases))
    source = f"{ARRAYS}def moves(state):\n    case, i, j, n = state\n{body}"
    others = list(enumerate((-3, 0, 2, 70, 300)))
    states = [(k, i, j, n) for k in range(len(cases)) for i in range(5) for j, n in others]
    comparison = compare(source, states)
    assert not comparison.faults
    assert comparison.agreed > len(states) // 8


@pytest.mark.parametrize(
    "case",
    [
        *("GRID[n > 0]", "GRID[[n, 1]][0, 0]", "GRID[n] + 1", "GRID[n, 0] == (1,)", "n in GRID"),
        *("GRID[n, 0] in [(1,), (6,)]", "[0] * GRID[n, 1]", "GRID[::2][n, 0]", "bytes(GRID[n])"),
        *("MASKED[n]", "SINGLE[n]", "GRID.fill(n)", "GRID.__setitem__(n, 1)", "GRID[None, n]"),
    ],
)
def test_what_stays_in_python(case):
    more = "MASKED, SINGLE = np.ma.array([1, 2], mask=[0, 1]), REAL.astype('f')\n"
    with pytest.raises(Unsupported):
        compare(f"{ARRAYS}{more}def moves(n):\n    yield 0, ({case}) is None", [0, 1])


def plough(snow):
    def moves(spot):
        r, c = spot
        for a, b in (r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1):
            if 0 <= a < snow.shape[0] and 0 <= b < len(snow[0]) and snow[a, b] < 250:
                yield (a, b), snow[a, b]

    return moves


def test_scalars_in_starts_goals_and_costs():
    snow = np.random.default_rng(0).integers(100, 256, (30, 40), dtype=np.uint8)
    snow[3, 4] = 0
    start, moves = tuple(np.argwhere(snow == 0)[0]), plough(snow)
    expected = fewest.distances(start, moves, weighted=True, engine="python")
    native = fewest.distances(start, moves, weighted=True, engine="native")
    assert sorted(map(repr, native.items())) == sorted(map(repr, expected.items()))
    assert dict(pickle.loads(pickle.dumps(native))) == dict(expected)
    path = fewest.solve(start, moves, (29, 39), weighted=True, engine="native")
    assert (path.cost, type(path.cost), path.stats.fallbacks) == (expected[29, 39], int, 0)


def test_arrays_that_change_share_their_code_and_are_never_stale(monkeypatch):
    assemblies, counts, load_code = set(), [], jit.load

    def noting(assembly, identity, level):
        assemblies.update([identity] if level is jit.OptLevel.SCALAR else [])
        return load_code(assembly, identity, level)

    monkeypatch.setattr(jit, "load", noting)
    draw = np.random.default_rng(1)
    for size in 31, 9, 14, 20, 5, 25:
        snow = draw.integers(1, 270, (size, size + 3))
        for _ in range(2):
            snow[1, 0] = draw.integers(200)
            native, expected = (
                dict(fewest.distances((0, 0), plough(snow), weighted=True, engine=engine))
                for engine in ("native", "python")
            )
            assert native == expected
        counts.append(len(assemblies))
    assert counts[1] == counts[-1]


def test_compiling_does_not_import_numpy():
    script = "import sys, fewest.states.compilation; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
