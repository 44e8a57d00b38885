"""Searches in a workdir agree with the Python engine, however they are cut up and resumed."""

import json
import os
import pickle
import random
import sys
import tempfile

import pytest
import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from thresholds import lower_thresholds

import fewest
from fewest.search.external import shard
from fewest.search.external.breadth_first import ExternalSearch
from fewest.search.external.messages import ShardConfig
from fewest.search.external.shard import Shard
from fewest.stores.disk import sorting
from fewest.stores.disk.hash_ranges import HashRange

MIB = 1 << 20


def explore(name, folder, **options):
    return fewest.explore(spaces.STARTS[name], getattr(spaces, name), workdir=folder, **options)


@pytest.mark.parametrize("name", spaces.STARTS)
@pytest.mark.parametrize(("threads", "memory"), [(1, MIB), (3, None)])
def test_a_whole_space(name, threads, memory, tmp_path, oracle, listed, low_thresholds):
    census, expected = explore(name, tmp_path, threads=threads, max_memory=memory), oracle(name)
    assert census == expected
    assert sorted(census.farthest) == sorted(expected.farthest)
    assert listed(tmp_path) == expected.layers
    assert len(list(tmp_path.glob("*.states"))) == 1
    assert (census.stats.engine, census.stats.states) == ("native", expected.total)
    counts = [(each.stats.expanded, each.stats.generated) for each in (census, expected)]
    assert counts[0] == counts[1]
    assert census.stats.fallbacks > 1000 or name != "overflows"


@settings(max_examples=12)
@given(
    seed=st.integers(0, 1000),
    reversible=st.booleans(),
    stops=st.lists(st.tuples(st.integers(0, 12), st.integers(1, 3)), max_size=3),
)
def test_random_graphs_in_instalments(seed, reversible, stops):
    chance, size = random.Random(seed), 600
    edges = [[chance.randrange(size) for _ in range(chance.randrange(4))] for _ in range(size)]
    if reversible:
        edges = [out + [a for a in range(size) if b in edges[a]] for b, out in enumerate(edges)]
    start = fewest.AnyOf(0, size - 1)

    def moves(x):
        return edges[x]

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        lower_thresholds(patch, 20)
        for depth, threads in [*stops, (None, 2)]:
            options = {"max_cost": depth, "reversible": reversible}
            expected = fewest.explore(start, moves, engine="python", **options)
            census = fewest.explore(start, moves, workdir=folder, threads=threads, **options)
            assert census == expected
            assert sorted(census.farthest) == sorted(expected.farthest)
        del census  # Windows cannot delete a file that is open


def test_a_partition_too_large_for_memory_is_split(tmp_path, oracle, monkeypatch):
    halved = []
    halves = HashRange.halves
    monkeypatch.setattr(HashRange, "halves", lambda hashes: halved.append(hashes) or halves(hashes))
    monkeypatch.setattr(
        "fewest.search.external.shard.Shard._count_partitions", lambda self, area: 1
    )
    assert explore("scrambles", tmp_path, max_memory=MIB) == oracle("scrambles")
    assert halved


def test_a_warm_start_leaves_memory_for_a_later_compilation(monkeypatch):
    config = ShardConfig(0, 1, 1, 200 * MIB, 1, None, False, 0.1)
    monkeypatch.setattr("fewest.search.system_memory.resident", lambda: 30 * MIB)
    monkeypatch.delitem(sys.modules, "llvmlite.binding", raising=False)
    assert 30 * MIB + shard._memory_budget(config) + shard._COMPILER_BYTES < 200 * MIB


def test_states_that_the_ranking_did_not_foresee(tmp_path, low_thresholds):
    def moves(stack):
        yield from spaces.pancakes(stack)
        if stack == (1, 3, 5, 0, 6, 2, 4):
            yield (0, 0, 1, 2, 3, 3, 3)

    start = tuple(range(7))
    expected = fewest.explore(start, moves, engine="python")
    assert expected.total > 5040
    assert fewest.explore(start, moves, workdir=tmp_path) == expected


@pytest.mark.parametrize(("name", "is_ranked"), [("pancakes", True), ("scrambles", False)])
def test_a_bitmap_keeps_duplicates_off_the_disk(
    name, is_ranked, tmp_path, oracle, monkeypatch, low_thresholds
):
    spilled, original = [], Shard.begin_deduplication
    monkeypatch.setattr(
        Shard, "begin_deduplication", lambda self: spilled.append(original(self)) or spilled[-1]
    )
    assert explore(name, tmp_path) == oracle(name)
    assert (sum(spilled) < 2 * oracle(name).total) == is_ranked


def test_the_layout_widens_between_resumptions(tmp_path, oracle):
    layouts = set()
    for depth in (10, 30, None):
        census = explore("climbs", tmp_path, max_cost=depth)
        layouts.add(str(json.loads((tmp_path / "fewest.json").read_text())["layout"]))
    assert census == oracle("climbs")
    assert len(layouts) == 3


def test_a_reversible_search_keeps_two_layers(tmp_path, oracle):
    explore("pancakes", tmp_path, reversible=True, max_cost=6)
    assert sorted(path.name[:2] for path in tmp_path.glob("*.states")) == ["5-", "6-"]
    assert explore("pancakes", tmp_path, reversible=True) == oracle("pancakes")


def test_a_false_claim_is_caught(tmp_path):
    with pytest.raises(fewest.InvalidRules, match="reversible is wrong"):
        explore("shuffles", tmp_path, reversible=True)


def test_what_is_known_is_answered_without_a_search(tmp_path, oracle, monkeypatch):
    first = explore("pancakes", tmp_path / "part", max_cost=4)
    explore("pancakes", tmp_path / "whole")
    monkeypatch.delattr(ExternalSearch, "run")
    assert explore("pancakes", tmp_path / "part", max_cost=4) == first
    census = pickle.loads(pickle.dumps(explore("pancakes", tmp_path / "whole", max_memory=0)))
    assert census == oracle("pancakes")
    assert set(census.farthest) == set(oracle("pancakes").farthest)
    assert explore("pancakes", tmp_path / "whole", max_cost=4) == first


def test_max_cost_at_the_last_layer_is_complete(tmp_path, oracle):
    assert explore("pancakes", tmp_path, max_cost=oracle("pancakes").depth).complete


@pytest.mark.parametrize("limit", [{"max_states": 2000}, {"max_seconds": 0}, {"max_memory": 9}])
def test_a_limit_keeps_the_finished_layers(limit, tmp_path, oracle):
    explore("pancakes", tmp_path, max_cost=4)
    with pytest.raises(fewest.LimitReached) as caught:
        explore("pancakes", tmp_path, **limit)
    partial, expected = caught.value.partial, oracle("pancakes")
    assert caught.value.limit in limit
    assert (partial.layers, partial.complete) == (expected.layers[:5], False)
    assert caught.value.lower_bound == 4
    assert explore("pancakes", tmp_path) == expected
    assert len(set(partial.farthest)) == expected.layers[4]


def test_max_states_holds_for_a_finished_search_too(tmp_path, oracle):
    explore("pancakes", tmp_path)
    with pytest.raises(fewest.LimitReached) as caught:
        explore("pancakes", tmp_path, max_states=2000)
    assert caught.value.partial.layers == oracle("pancakes").layers[:5]


def test_farthest_has_the_same_order_however_it_was_stored(tmp_path, monkeypatch):
    expected = list(explore("pancakes", tmp_path / "one", max_cost=6, threads=1).farthest)
    monkeypatch.setattr(sorting, "FIRST_PASS", 100)
    monkeypatch.setattr("fewest.search.external.shard.PARTITION_WORDS", 64)
    assert list(explore("pancakes", tmp_path / "two", max_cost=6, threads=2).farthest) == expected


def test_an_error_in_the_rules_is_their_own(tmp_path, listed):
    def moves(x):
        yield x + 1 + 0 // (7 - x)

    assert not fewest.explore(0, moves, workdir=tmp_path, max_cost=7).complete
    with pytest.raises(ZeroDivisionError):
        fewest.explore(0, moves, workdir=tmp_path)
    assert listed(tmp_path) == (1,) * 8


def test_an_interrupt_frees_the_folder(tmp_path, oracle, monkeypatch):
    def interrupt(progress):
        if progress.depth == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr("fewest.search.monitor._REPORT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        explore("pancakes", tmp_path, progress=interrupt)
    assert explore("pancakes", os.fspath(tmp_path)) == oracle("pancakes")


def test_a_layer_is_not_made_again_from_changed_rules(tmp_path):
    steps = [1, 2]

    def moves(x):
        return [(x + step) % 9 for step in steps]

    fewest.explore(0, moves, workdir=tmp_path)
    census = fewest.explore(0, moves, workdir=tmp_path, max_cost=2)
    steps[1] = 4
    with pytest.raises(fewest.InvalidRules, match="has changed since"):
        list(census.farthest)
