"""What a workdir refuses, and what it must not."""

import ast
import importlib.util
import json
import runpy
import subprocess
import sys

import pytest
import spaces

import fewest
from fewest.states.fingerprint import Fingerprint
from fewest.states.name_usage import free_names

RULES = """
import helper
from dataclasses import dataclass

@dataclass(frozen=True)
class Clock:
    hours: int = 12

    def wrap(self, x):
        return x % self.hours

CLOCK = Clock()
JUMPS = {"far": 5, "near": 2}
SKIPPED = {7, 9}
UNUSED = 1

def first_jump():
    return list(JUMPS.values())[0]

def make(stride):
    def moves(x, back=1):
        for y in (x + stride, x - back, x + first_jump(), helper.scaled(x)):
            if y not in SKIPPED:
                yield CLOCK.wrap(y)
    return moves

START, moves = 0, make(3)
"""
HELPER = "FACTOR = 2\nOTHER = 0\ndef scaled(x):\n    return FACTOR * x\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Explore the rules above in one workdir, after some edits. Each run has files of its own."""

    def explore(*edits, **options):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        for name, text in (("helper", HELPER), ("rules", RULES)):
            for old, new in edits:
                assert old in HELPER + RULES
                text = text.replace(old, new)
            (path := folder / f"{name}.py").write_bytes(text.encode())
            spec = importlib.util.spec_from_file_location(name, path)
            monkeypatch.setitem(sys.modules, name, module := importlib.util.module_from_spec(spec))
            spec.loader.exec_module(module)
        return fewest.explore(module.START, module.moves, workdir=tmp_path / "work", **options)

    return explore


@pytest.mark.parametrize(
    ("old", "new", "blamed"),
    [
        ("= 0, make", "= 1, make", "start"),
        ("x - back", "x + back", "moves"),
        ("back=1", "back=2", "moves"),
        ("make(3)", "make(4)", "stride"),
        ("{7, 9}", "{7, 8}", "SKIPPED"),
        ('"far": 5, "near": 2', '"near": 2, "far": 5', "JUMPS"),
        ("Clock()", "Clock(24)", "CLOCK"),
        ("x % self", "-x % self", "CLOCK"),
        ("FACTOR = 2", "FACTOR = 3", "FACTOR"),
        ("FACTOR * x", "FACTOR + x", "helper.scaled"),
    ],
)
def test_another_search_is_refused(old, new, blamed, run, tmp_path, contents):
    run(max_cost=1)
    before = contents(tmp_path / "work")
    with pytest.raises(fewest.WorkdirError, match=f"another search: it differs in {blamed}$"):
        run((old, new))
    assert contents(tmp_path / "work") == before


@pytest.mark.parametrize(
    ("definition", "size"),
    [
        ("class Board: _size_ = {}", "Board._size_"),
        ("class Board: __size__ = {}", "getattr(Board, '__size__')"),
        (
            "from collections import namedtuple\nP = namedtuple('P', 'a')\n"
            "P.__new__.__defaults__ = ({},)",
            "P().a",
        ),
        ("_Board__n = {}\nclass Board:\n    def size(self): return __n", "Board().size()"),
        ("import functools\n@functools.cache\ndef board(): pass\nboard.n = {}", "board.n"),
        ("class Board: __doc__ = '#' * {}", "len(Board.__doc__)"),
        ("class Meta(type): size = {}\nclass Board(metaclass=Meta): pass", "Board.size"),
        ("import enum\nclass Tile(enum.Enum): A = 1\nTile.A._size_ = {}", "Tile.A._size_"),
        (
            "class Box:\n    def put(self, n): self.n = n + {}\n    size = property(None, put)\n"
            "del Box.put\n"
            "def filled():\n    box = Box()\n    box.size = 0\n    return box.n",
            "filled()",
        ),
    ],
)
def test_all_that_the_rules_can_read_counts(definition, size, tmp_path):
    def explore(number):
        source = f"{definition.format(number)}\ndef moves(x): return [(x + 1) % {size}]"
        (path := tmp_path / f"{number}.py").write_text(source)
        return fewest.explore(0, runpy.run_path(str(path))["moves"], workdir=tmp_path / "work")

    assert explore(5).total == explore(5).total == 5
    with pytest.raises(fewest.WorkdirError, match="special attributes"):
        explore(6)


def test_a_finished_workdir_tells_what_a_cache_calls_from_what_it_names(tmp_path):
    def explore(name, cached):
        source = "from functools import *\ndef five(): return 5\ndef six(): return 6\n"
        source += f"size = {cached}\ndef moves(x): return [(x + 1) % size()]"
        (path := tmp_path / f"{name}.py").write_text(source)
        return fewest.explore(0, runpy.run_path(str(path))["moves"], workdir=tmp_path / "work")

    assert explore("plain", "cache(five)").total == 5
    with pytest.raises(fewest.WorkdirError, match="special attributes"):
        explore("wrapped", "wraps(five)(cache(six))")


def test_functions_without_source_are_told_apart():
    def identity(source):
        exec(source, names := {})
        fingerprint = Fingerprint([0], names["moves"])
        return fingerprint.digests, fingerprint.supplement

    source = "STEP = 3\ndef moves(x): return [x + 1, (lambda: x + STEP + 7)()]"
    assert identity(source) == identity(source)
    for old in "137":
        assert identity(source) != identity(source.replace(old, "2"))
    source = "def less(a, b): return a - b\ndef moves(x): return [less(a=x, b=1)]"
    assert identity(source) != identity(
        source.replace("(a, b): return a - b", "(b, a): return b - a")
    )
    source = "class A:\n def __call__(self): return 1\ndef moves(x): return [A()()]"
    assert identity(source) != identity(source.replace("1", "2"))


def test_a_module_that_is_imported_only_inside_the_rules(tmp_path, monkeypatch):
    def moves(x):
        import late_helper

        return [(x + late_helper.STEP) % 12]

    def explore(step):
        (folder := tmp_path / str(step)).mkdir()
        (folder / "late_helper.py").write_text(f"STEP = {step}")
        monkeypatch.syspath_prepend(folder)
        try:
            return fewest.explore(0, moves, workdir=tmp_path / "work")
        finally:
            sys.modules.pop("late_helper", None)

    assert explore(3).total == 4
    with pytest.raises(fewest.WorkdirError, match=r"differs in late_helper\.STEP"):
        explore(4)


def test_rules_in_a_module_named_like_one_of_pythons(tmp_path):
    def explore(step):
        (path := tmp_path / f"{step}.py").write_text(f"def moves(x): return [(x + {step}) % 12]")
        moves = runpy.run_path(str(path), run_name="turtle")["moves"]
        return fewest.explore(0, moves, workdir=tmp_path / "work")

    assert explore(3).total == 4
    with pytest.raises(fewest.WorkdirError, match="differs in moves"):
        explore(4)


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("def f(a, b=c): d = a; return d + e", "e"),
        ("def f(): return [a for a in a], [b for b in c for d in b if d > e]", "a c e"),
        ("def f(a): return lambda b, c=c: a + b + c + d", "c d"),
        ("def f():\n def g(a: b) -> c: return a + d\n return g, a", "a d"),
        ("def f():\n global a\n a += 1\n if False: b", "a b"),
    ],
)
def test_the_names_that_a_function_captures(source, names):
    assert free_names(ast.parse(source).body[0]) == set(names.split())


def test_another_claim_is_refused(run):
    run(max_cost=1)
    with pytest.raises(fewest.WorkdirError, match="differs in reversible"):
        run(reversible=True)


def test_edits_without_effect_are_not(run):
    run(max_cost=1)
    edits = [
        ("UNUSED = 1", "UNUSED = 2  # a comment\n\n"),
        ("OTHER = 0", "OTHER = 1"),
        ("{7, 9}", "{9, 7}"),
        ("def moves(x, back=1):", 'def moves(x: int, back=1) -> object:\n        "A docstring."'),
        ("\n", "\r\n"),
    ]
    assert run(*edits).complete


def test_a_folder_of_other_files(tmp_path, contents, command):
    (tmp_path / "thesis.tex").write_text("precious")
    before = contents(tmp_path)
    done = subprocess.run(command("pancakes", "--workdir", tmp_path), capture_output=True)
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (2, b"", 1)
    assert b"is not empty and is not a workdir" in done.stderr
    for path in (tmp_path / "thesis.tex", tmp_path / "thesis.tex" / "below"):
        with pytest.raises(fewest.WorkdirError, match="cannot use"):
            fewest.explore(0, spaces.overflows, workdir=path)
    assert contents(tmp_path) == before


def test_other_files_in_a_workdir_are_left(tmp_path):
    fewest.explore(0, spaces.scrambles, workdir=tmp_path, max_cost=1)
    (tmp_path / "notes.states").write_text("mine")
    fewest.explore(0, spaces.scrambles, workdir=tmp_path, max_cost=2)
    assert (tmp_path / "notes.states").read_text() == "mine"


def test_a_workdir_in_use(tmp_path, command, oracle):
    rivals = []

    def intrude(progress):
        if not rivals:
            words = command("pancakes", "--workdir", tmp_path)
            rivals.append(subprocess.run(words, capture_output=True, text=True))
            with pytest.raises(fewest.WorkdirError, match="in use"):
                fewest.explore(start, spaces.pancakes, workdir=tmp_path)

    start = spaces.STARTS["pancakes"]
    census = fewest.explore(start, spaces.pancakes, workdir=tmp_path, progress=intrude)
    assert census == oracle("pancakes")
    assert rivals[0].returncode == 2
    assert rivals[0].stderr == f"fewest: {tmp_path} is in use by another search\n"


def test_a_later_format(tmp_path, contents):
    (tmp_path / "fewest.json").write_text(json.dumps({"format": "fewest workdir", "version": 2}))
    before = contents(tmp_path)
    with pytest.raises(fewest.WorkdirError, match="is in format 2"):
        fewest.explore(0, spaces.scrambles, workdir=tmp_path)
    assert contents(tmp_path) == before


def test_rules_that_do_not_compile_leave_the_folder_usable(tmp_path):
    calls = []

    def moves(x):
        calls.append(x)
        return [(x + 1) % 3]

    with pytest.raises(fewest.NotCompilable, match=r"test_refusals.py:\d+: .*a workdir needs"):
        fewest.explore(0, moves, workdir=tmp_path)
    assert fewest.explore(0, spaces.scrambles, workdir=tmp_path, max_cost=1).layers == (1, 1)


def test_rules_that_the_first_release_compiled_are_searched_in_memory(tmp_path):
    class Ring:
        size = 3

        def __del__(self):
            pass

    ring = Ring()
    census = fewest.explore(0, lambda x: [(x + 1) % ring.size], workdir=tmp_path)
    assert (census.layers, census.stats.engine) == ((1, 1, 1), "python")
    assert "__del__" in census.stats.reason
    assert fewest.explore(0, spaces.scrambles, workdir=tmp_path, max_cost=1).layers == (1, 1)


def test_states_that_outgrow_64_bits(tmp_path, listed):
    with pytest.raises(fewest.NotCompilable, match="more than 64 bits"):
        fewest.explore(1, lambda x: [x * 1024], workdir=tmp_path)
    assert listed(tmp_path) == (1,) * 7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workdir": "unused", "engine": "python"}, "needs packed states"),
        ({"workdir": "unused", "key": abs}, "cannot honour key with workdir"),
        ({"cluster": "local", "key": abs}, "cannot honour key with cluster"),
        ({"workdir": ""}, "path of a folder"),
        ({"workdir": 3}, "path of a folder"),
        ({"cluster": True}, "HOST:PORT"),
    ],
)
def test_options_that_cannot_be_honoured(options, message):
    with pytest.raises(fewest.Error, match=message):
        fewest.explore(0, spaces.scrambles, **options)


def test_only_explore_takes_them():
    with pytest.raises(fewest.Error, match="only for explore"):
        fewest.solve(0, spaces.scrambles, 1, workdir="unused")
    with pytest.raises(fewest.Error, match="only for explore"):
        fewest.distances(0, spaces.scrambles, cluster="local")


@pytest.mark.parametrize("engine", ["python", "native"])
def test_a_table_of_distances_counts_by_its_contents(engine, tmp_path):
    def explore(size, **options):
        table = fewest.distances(0, lambda x: [(x + 1) % size], engine=engine)
        return fewest.explore(0, lambda x: [min(x + 1 + table[x % 5], 30)], **options)

    expected = explore(12, engine="python").layers
    assert explore(12, workdir=tmp_path, max_cost=99).layers == expected
    assert explore(12, workdir=tmp_path).layers == expected
    with pytest.raises(fewest.WorkdirError, match="differs in table"):
        explore(13, workdir=tmp_path)
    with pytest.raises(fewest.NotCompilable, match="other processes cannot read"):
        explore(12, cluster="local")
