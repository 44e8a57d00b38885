"""A workdir in format 1 must go on opening in every release of fewest and of Python.

If a change breaks this, keep the old behaviour for format 1. Never make the workdir again.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fewest
from fewest.puzzles import load
from fewest.search.large.manifest import decode
from fewest.stores.disk.places import place_of

FIXTURE = Path(__file__).parent / "format_1"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURE / "workdir", tmp_path / "workdir")


def test_it_has_every_shape():
    shapes = set(re.findall(r'"shape": "(\w+)"', (FIXTURE / "workdir/fewest.json").read_text()))
    scalars = {"integer", "float", "symbol"}
    assert shapes == scalars | {"record", "union", "sequence", "sorted", "bitset"}


def test_its_states_mean_what_they_did(folder):
    puzzle = load(str(FIXTURE / "rules.py"))
    census = puzzle.explore(workdir=folder, max_cost=5)
    assert set(census.farthest) == set(puzzle.explore(engine="python", max_cost=5).farthest)


@pytest.mark.parametrize("seed", ["1", "2"])
def test_it_resumes_whatever_the_hashes_of_strings(seed, folder):
    words = [sys.executable, "-m", "fewest", "explore", FIXTURE / "rules.py", "--json"]
    environment = os.environ | {"PYTHONHASHSEED": seed}
    answer = json.loads(subprocess.check_output([*words, "--workdir", folder], env=environment))
    expected = load(str(FIXTURE / "rules.py")).explore(engine="python")
    assert (tuple(answer["layers"]), answer["complete"]) == (expected.layers, True)


def test_places_never_change():
    assert [place_of(1, 1), place_of(3 << 64 | 2, 2)] == [3674030647605184543, 4310078542590382540]


@pytest.mark.parametrize(
    "layout",
    [
        {"shape": "integer", "type": "eval", "low": 0, "high": 1},
        {"shape": "symbol", "options": [{"flags": 0, "of": {"thing": 4}}]},
        {"shape": "symbol", "options": [{"thing": 10**6}]},
        [],
    ],
)
def test_a_layout_is_only_ever_data(layout, folder):
    path = folder / "fewest.json"
    manifest = decode(path.read_bytes(), str(path))
    path.write_bytes(type(manifest)(**vars(manifest) | {"layout": layout}).encode())
    with pytest.raises(fewest.WorkdirError, match="makes no sense"):
        load(str(FIXTURE / "rules.py")).explore(workdir=folder)
