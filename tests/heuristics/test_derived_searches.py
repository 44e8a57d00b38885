"""`solve` on puzzles that cannot be enumerated: what it chooses, proves and hands back."""

import math
import os
from dataclasses import dataclass

import pytest
from deep_rules import (
    EASY,
    HARD,
    SOLVED,
    SOLVED_CUBE,
    cube_moves,
    fifteen,
    flips,
    gaps,
    scrambled,
    shuffled,
    sliding,
)

import fewest
from fewest.heuristics import derivation, table_cache
from fewest.heuristics.derivation import Rules
from fewest.heuristics.errors import OutOfFuel
from fewest.heuristics.symmetry import symmetries
from fewest.search import strategy

DEEP_CUBE = scrambled("R U2 F' L D2 B R' D F2 U' L2 B' R2 U F D' L B2 U2 R' F2 D L' B")


@pytest.fixture(autouse=True)
def early_milestones(monkeypatch):
    for name in ("BREADTH_FIRST_STATES", "BEST_FIRST_STATES", "EARLY_STATES"):
        monkeypatch.setattr(strategy, name, 5000)
    monkeypatch.setattr(strategy, "SECONDS_A_FUEL", 0)


def test_bare_rules_get_tables_and_ida_star_unasked():
    path = fewest.solve(EASY, fifteen, SOLVED)
    assert (path.cost, path.lower_bound, path.stats.algorithm) == (45, 45, "IDA*")
    assert "additive pattern databases" in path.stats.heuristic
    assert 0 < path.stats.expanded < path.stats.generated


def test_the_path_hangs_on_neither_threads_nor_tables():
    derivation.forget()
    first = fewest.solve(EASY, fifteen, SOLVED, threads=1)
    hard = fewest.solve(HARD, fifteen, SOLVED, threads=3)
    assert hard.cost == 57 and hard.stats.heuristic != first.stats.heuristic
    assert fewest.solve(EASY, fifteen, SOLVED, threads=2) == first
    assert fewest.solve(HARD, fifteen, SOLVED, threads=1) == hard


def test_a_later_call_skips_ahead_to_the_path_of_breadth_first_search():
    near = fewest.solve(EASY, fifteen, SOLVED).states[-10]
    later = fewest.solve(near, fifteen, SOLVED)
    assert later.stats.algorithm == "IDA*"
    assert later == fewest.solve(near, fifteen, SOLVED, engine="python")


def test_a_large_rearrangement_is_lifted_in_place_of_compiling(monkeypatch):
    monkeypatch.setattr(strategy, "BREADTH_FIRST_STATES", 1 << 40)

    def moves(stack):  # which no other test has compiled
        return [stack[k - 1 :: -1] + stack[k:] for k in range(2, 16)]

    goal = tuple(range(15))
    start = (9, 8, 12, 11, 10, 3, 4, 0, 1, 2, 7, 6, 5, 14, 13)
    path = fewest.solve(start, moves, goal)
    assert path.stats.algorithm == "IDA*"
    assert path.cost == fewest.solve(start, moves, goal, heuristic=gaps, engine="python").cost


def test_no_solution_is_proved_in_place_of_compiling(monkeypatch):
    monkeypatch.setattr(strategy, "BREADTH_FIRST_STATES", 1 << 40)

    def moves(row):  # which are even permutations, and which no other test has compiled
        return [(*row[:i], *row[i + 1 : i + 3], row[i], *row[i + 3 :]) for i in range(14)]

    with pytest.raises(fewest.NoSolution) as caught:
        fewest.solve((1, 0, *SOLVED[2:]), moves, SOLVED, max_memory="100M")
    assert (caught.value.stats.algorithm, caught.value.stats.reason) == ("Schreier-Sims", None)


@dataclass(frozen=True)
class Tray:
    tiles: tuple
    blank: int


def heavy_moves(tray):
    for tiles in fifteen(tray.tiles):
        yield Tray(tiles, tiles.index(0)), 1 + tiles[tray.blank] % 3


def test_a_large_rearrangement_with_costs_switches_at_a_fixed_count(monkeypatch):
    monkeypatch.setattr(strategy, "BEST_FIRST_STATES", 1 << 40)
    boards, goal, algorithms = fewest.solve(EASY, fifteen, SOLVED).states, Tray(SOLVED, 0), set()
    for board in boards[-15:-7:2]:
        question = Tray(board, board.index(0)), heavy_moves, goal
        derivation.forget()
        path = fewest.solve(*question, weighted=True)
        assert path.cost == fewest.solve(*question, weighted=True, reversible=True).cost
        assert path.cost == fewest.solve(*question, weighted=True, derive=True).cost
        assert fewest.solve(*question, weighted=True, threads=1) == path
        algorithms.add(path.stats.algorithm)
    assert algorithms == {"Dijkstra", "IDA*"}


def test_costs_that_hang_on_the_tile_do_not_hide_the_parity():
    with pytest.raises(fewest.NoSolution) as caught:
        fewest.solve(Tray((0, 2, 1, *SOLVED[3:]), 0), heavy_moves, Tray(SOLVED, 0), weighted=True)
    assert caught.value.stats.algorithm == "Schreier-Sims"


def test_a_refusal_is_kept_only_while_what_the_rules_read_is_unchanged(monkeypatch):
    compares, lifts, lift = [True], [], derivation.lift
    monkeypatch.setattr(derivation, "lift", lambda *given: lifts.append(given) or lift(*given))

    def moves(board):
        return [each for each in fifteen(board) if not compares[0] or sum(each[:4]) < 50]

    rules = Rules(moves, (SOLVED,), None, False)
    for _ in range(2):
        with pytest.raises(OutOfFuel):
            derivation.derive(rules, [EASY], 100_000)
    assert len(lifts) == 1
    compares[0] = False
    assert len(derivation.derive(rules, [EASY], 100_000).puzzle.moves) == 48
    with pytest.raises(OutOfFuel):  # as it would be in a new process
        derivation.derive(rules, [EASY], 1000, afresh=True)


def test_rules_that_do_not_look_promising_wait_for_the_clock(monkeypatch):
    start = fewest.solve(EASY, fifteen, SOLVED).states[-20]

    def solve(seconds_a_fuel):
        monkeypatch.setattr(strategy, "SECONDS_A_FUEL", seconds_a_fuel)
        return fewest.solve(start, fifteen, lambda board: board == SOLVED)

    late, soon = solve(1), solve(0)
    assert (late.stats.heuristic, soon.stats.algorithm) == (None, "IDA*")
    assert late == soon and late.stats.states > 5000


def test_derive_false_and_depth_first_false_are_obeyed():
    with pytest.raises(fewest.LimitReached) as caught:
        fewest.solve(EASY, fifteen, SOLVED, derive=False, max_states=20_000)
    assert (caught.value.stats.algorithm, caught.value.stats.heuristic) == ("breadth-first", None)
    path = fewest.solve(EASY, fifteen, SOLVED, depth_first=False)
    assert (path.cost, path.stats.algorithm, path.stats.reason) == (45, "A*", None)


def test_proved_inverses_take_a_search_from_both_ends():
    path = fewest.solve(scrambled("R U2 F' L D2 B"), cube_moves, SOLVED_CUBE, depth_first=False)
    assert (path.cost, path.stats.algorithm) == (6, "bidirectional breadth-first")


def test_the_users_heuristic_is_used_beside_the_tables():
    stack, goal = shuffled(16, 1), tuple(range(16))
    alone = fewest.solve(stack, flips, goal, heuristic=gaps, depth_first=True, derive=False)
    both = fewest.solve(stack, flips, goal, heuristic=gaps, derive=True)
    assert both == alone and both.stats.generated < 1.5 * alone.stats.generated
    assert both.stats.engine == "native" and "pattern databases" in both.stats.heuristic


@pytest.mark.parametrize("options", [{}, {"derive": True, "engine": "python"}])
def test_what_no_move_can_undo_is_no_solution(options):
    twisted = list(SOLVED_CUBE)
    twisted[8], twisted[9], twisted[20] = twisted[9], twisted[20], twisted[8]
    for start, moves, goal in (
        ((0, 2, 1, *SOLVED[3:]), fifteen, SOLVED),
        ((0, 1, 1, *SOLVED[3:]), fifteen, SOLVED),
        ("".join(twisted), cube_moves, SOLVED_CUBE),
    ):
        with pytest.raises(fewest.NoSolution) as caught:
            fewest.solve(start, moves, goal, **options)
        assert "orbit" in caught.value.stats.heuristic


def test_a_cube_has_twenty_pieces_and_48_symmetries():
    found = derivation.derive(Rules(cube_moves, (SOLVED_CUBE,), None, False), [DEEP_CUBE], 50_000)
    assert len(found.puzzle.kind_of) == 20 and len(symmetries(found.puzzle)) == 48
    automaton, paths = found.automaton(10**5), {0: 1}
    for _ in range(3):
        following = {}
        for state, count in paths.items():
            for _, target in automaton[state]:
                following[target] = following.get(target, 0) + count
        paths = following
    assert sum(paths.values()) == 3240  # the positions at three face turns


def test_a_predicate_is_lifted_too():
    start = fewest.solve(EASY, fifteen, SOLVED).states[28]
    path = fewest.solve(start, fifteen, lambda board: board[12:] == (13, 12, 14, 15), derive=True)
    assert path.stats.algorithm == "IDA*"
    assert path == fewest.solve(
        start,
        fifteen,
        lambda b: b[12:] == (13, 12, 14, 15),
        derive=False,
        depth_first=True,
        heuristic=lambda b: 0,
    )


def test_within_is_proved_and_repeats():
    path = fewest.solve(HARD, fifteen, SOLVED, within=1.5)
    assert path.lower_bound <= 57 <= path.cost <= 1.5 * path.lower_bound
    derivation.forget()
    assert fewest.solve(HARD, fifteen, SOLVED, within=1.5, threads=1) == path
    assert fewest.solve(EASY, fifteen, SOLVED, within=3, max_cost=45).cost == 45


def test_any_path_will_do_for_a_cube_that_is_too_deep(monkeypatch):
    monkeypatch.setattr("fewest.search.derived._PATIENT_NODES", 0)
    path = fewest.solve(DEEP_CUBE, cube_moves, SOLVED_CUBE, within=math.inf)
    assert path.states[-1] == SOLVED_CUBE and 1 <= path.lower_bound <= 20 < path.cost < 400


def test_a_limit_gives_a_lower_bound_and_a_path():
    moves, goal = sliding(5, 4)
    start = (0, *range(19, 2, -1), 1, 2)
    with pytest.raises(fewest.LimitReached) as caught:
        fewest.solve(start, moves, goal, derive=True, max_states=400_000)
    error = caught.value
    assert error.limit == "max_states" and 60 <= error.lower_bound < error.partial.cost
    assert error.partial.states[-1] == goal and error.partial.lower_bound == error.lower_bound
    with pytest.raises(fewest.LimitReached, match="max_cost") as caught:
        fewest.solve(EASY, fifteen, SOLVED, max_cost=43)
    assert caught.value.lower_bound == 45


def test_short_memory_leads_to_ida_star_with_tables_that_fit(monkeypatch):
    monkeypatch.setattr(strategy, "BREADTH_FIRST_STATES", 1 << 40)
    reports = []
    path = fewest.solve(EASY, fifteen, SOLVED, max_memory="12M", progress=reports.append)
    assert (path.cost, path.stats.algorithm) == (45, "IDA*") and "5+5+5" not in path.stats.heuristic
    assert reports[-1].depth == 45


def test_tables_on_disk_are_used_checked_and_bounded(tmp_path, monkeypatch):
    found = derivation.derive(Rules(fifteen, (SOLVED,), None, False), [EASY], 50_000)
    builder = fewest.search.derived.Builder(None, lambda: None)
    (key, table), (other, second), *_ = found.bounds.first(builder).tables.items()
    monkeypatch.setenv("FEWEST_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(table_cache, "MIN_BYTES", 0)
    monkeypatch.setattr(table_cache, "MAX_BYTES", table.size + 100)
    table_cache.write(key, table, builder.check)
    stored = table_cache.read(key, table.size, builder.check)
    assert stored.entries() == table.entries()
    (file,) = tmp_path.iterdir()
    whole = file.read_bytes()
    for damaged in (whole[:-1], whole + b"0", bytes([whole[0] ^ 1]) + whole[1:], b""):
        file.write_bytes(damaged)
        assert table_cache.read(key, table.size, builder.check) is None
    os.utime(file, (0, 0))
    file.write_bytes(whole)
    os.utime(file, (0, 0))
    table_cache.write(other, second, builder.check)
    assert not table_cache.holds(key) and table_cache.holds(other)


@pytest.mark.parametrize(
    "arguments",
    [
        {"derive": 1},
        {"depth_first": "yes"},
        *({"within": w} for w in (0.9, "2", None, True, math.nan)),
    ],
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(ValueError, match=f"{next(iter(arguments))} must be"):
        fewest.solve(0, lambda x: [x + 1], 3, **arguments)


def test_a_search_from_both_ends_keeps_a_goal_of_other_types():
    def flips(stack):
        return [stack[:size][::-1] + stack[size:] for size in range(2, 9)]

    start, goal = (3, 7, 1, 5, 0, 6, 2, 4), (False, True, *range(2, 8))
    path = fewest.solve(start, flips, goal, derive=True, depth_first=False)
    assert (path.cost, path.stats.algorithm) == (9, "bidirectional breadth-first")
