"""A fault in the compiler should cost time, and not the answer. These tests plant one."""

import pytest

import fewest
from fewest.compiler.values import integers
from fewest.search import history
from fewest.search.native import spot_check


@pytest.fixture(autouse=True)
def wrong_remainders(monkeypatch):
    """Compiled code divides by 36 where it should by 37."""
    divide = integers.divide
    monkeypatch.setattr(
        integers, "divide", lambda a, b: divide(a, 36 if integers.as_int(b).known == 37 else b)
    )
    monkeypatch.setattr(spot_check, "_NEW_CODE_SECONDS", 100)


def walk(x):
    return [y for y in (x + 1, x + 3) if y < 3000]


def faulty_walk(x):
    return [y for y in (x + 1, x + 3, x + x % 37) if y < 3000]


QUESTIONS = {
    "moves": (faulty_walk, 2999, {}),
    "goal": (walk, lambda x: x > 200 and x % 37 == 5, {"heuristic": lambda x: 0}),
    "heuristic": (walk, 2999, {"heuristic": lambda x: min(x % 37, 2999 - x) // 3}),
    "key": (walk, 2999, {"key": lambda x: (x, x % 37)}),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_the_native_engine_refuses(name):
    moves, goal, options = QUESTIONS[name]
    with pytest.raises(fewest.NotCompilable, match=f"{name} that disagrees with CPython"):
        fewest.solve(1, moves, goal, engine="native", **options)


def test_auto_goes_back_to_python_at_every_call(monkeypatch):
    monkeypatch.setattr(history.History, "is_due", lambda *_: True)
    right = fewest.solve(1, faulty_walk, 2999, engine="python")
    for _ in range(3):
        path = fewest.solve(1, faulty_walk, 2999)
        assert (path.states, path.stats.engine) == (right.states, "python")
        assert "disagrees with CPython" in path.stats.reason
