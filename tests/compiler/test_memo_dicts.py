"""A memo that is kept by hand compiles where it only caches, and its old entries still count."""

import textwrap

import pytest
from differential import load

import fewest

BODY = "(ways(n - 1) + ways(n - 2) * 3) % 1009"
MOVES = "def moves(n):\n    return [(n + 1) % 90, ways(n) % 90]\n"
MEMOS = {
    "test first": f"""
        memo = {{0: 5, 1: 1, 40: 0}}
        def ways(n):
            if n in memo:
                return memo[n]
            memo[n] = result = {BODY}
            return result
    """,
    "fill if absent": f"""
        memo = {{}}
        def ways(n, step=1):
            key = (n, step)
            if key not in memo:
                if n < 2:
                    memo[key] = step
                else:
                    memo[key] = {BODY}
            return memo[key]
    """,
    "get, and a default": f"""
        def ways(n, memo={{}}):
            if n < 2:
                return n
            result = memo.get(n)
            if result is None:
                result = {BODY}
                memo[n] = result
            return result
    """,
    "try, in a method": f"""
        class Counter:
            def __init__(self):
                self.known = {{0: 1, 1: 2}}
            def ways(self, n):
                try:
                    return self.known[n]
                except KeyError:
                    self.known[n] = {BODY}
                    return self.known[n]
        ways = Counter().ways
    """,
    "in the midst of a function": """
        walls = {3: {4}}
        def ways(n):
            turn = n % 7
            if turn not in walls:
                size = turn + 2
                walls[turn] = {k * size % 11 for k in range(size)}
            return n + len(walls[turn]) + sum([k for k in range(n % 5) if k in walls[turn]])
    """,
}
PLAIN = textwrap.dedent(MEMOS["test first"]) + MOVES


def distances(moves, engine):
    found = fewest.distances(0, moves, engine=engine)
    assert found.stats.fallbacks == 0
    return dict(found)


@pytest.mark.parametrize("name", MEMOS)
def test_the_usual_forms(name):
    native, python = (load(textwrap.dedent(MEMOS[name]) + MOVES)["moves"] for _ in range(2))
    assert distances(native, "native") == distances(python, "python")


@pytest.mark.parametrize(
    ("old", "new"),
    [("turn + 2", "n + 2"), ("return n +", "return size +"), ("return n", "turn -= 1; return n")],
)
def test_a_fill_that_does_more_than_cache(old, new):
    source = textwrap.dedent(MEMOS["in the midst of a function"]).replace(old, new)
    with pytest.raises(fewest.NotCompilable, match="memo"):
        fewest.explore(0, load(source + MOVES)["moves"], engine="native")


def test_a_fill_whose_variable_a_stored_function_reads():
    source = """
        memo = {}
        def ways(n):
            is_new, readers = 0, dict(late=lambda: is_new)
            if n not in memo:
                is_new = 1
                memo[n] = is_new
            return readers["late"]()
    """
    moves = load(textwrap.dedent(source) + MOVES)["moves"]
    with pytest.raises(fewest.NotCompilable, match="memo"):
        fewest.explore(0, moves, engine="native")


def test_moves_that_are_their_own_memo():
    source = """
        known = {4: [0]}
        def moves(n):
            if n not in known:
                known[n] = [(n + step) % 50 for step in (2, 4)]
            return known[n]
    """
    native, python = (load(textwrap.dedent(source))["moves"] for _ in range(2))
    assert distances(native, "native") == distances(python, "python")


def test_entries_that_change_between_calls_count():
    native, python = load(PLAIN), load(PLAIN)
    for seed in range(4):
        for rules in native, python:
            rules["memo"].clear()
            rules["memo"].update({0: seed, 1: 1, 30 + seed: 7})
        assert distances(native["moves"], "native") == distances(python["moves"], "python")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(n + 1) % 90,", "(n + len(memo)) % 90,"),
        ("ways(n) % 90]", "ways(n) % 90, memo.get(n + 1, 0) % 90]"),
        ("ways(n) % 90]", "ways(n) % 90, sum(n + 5 in each for each in TABLES)]"),
        ("return result", "return result + 1"),
        ("return memo[n]", "return memo[n] + 1"),
        ("    memo[n] = result", "    n -= n % 7 == 6\n    memo[n] = result"),
        ("def ways(n):", "def ways(n, shift=0):"),
        ("    memo[n] = result", "    global last\n    memo[n] = last = result"),
    ],
)
def test_a_dict_that_does_more_than_cache(old, new):
    source = PLAIN.replace(old, new) + "TABLES = [{}, memo]\n"
    if "shift" in new:
        source = source.replace("% 1009", "% 1009 + shift").replace("ways(n) %", "ways(n, n) %")
    with pytest.raises(fewest.NotCompilable, match="memo"):
        fewest.explore(0, load(source)["moves"], engine="native")


def test_a_miss_that_is_not_caught():
    source = "KeyError = IndexError\n" + textwrap.dedent(MEMOS["try, in a method"]) + MOVES
    with pytest.raises((KeyError, fewest.NotCompilable)):
        fewest.explore(0, load(source)["moves"], engine="native")
