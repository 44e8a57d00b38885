"""Python's ways to count a workload's layers without fewest. Each prints the layers on one line.

python rivals.py loop|nographs|cayleypy|cayleypy-bitmask|cayleypy-numpy RULES.py SIZE
"""

import re
import sys
from pathlib import Path


def load(path, size):
    source = re.sub(r"(?m)^SIZE = \d+$", f"SIZE = {size}", Path(path).read_text(encoding="utf-8"))
    names = {}
    exec(compile(source, path, "exec"), names)
    return names["START"], names["moves"]


def loop(start, moves):
    seen, layer, layers = {start}, [start], []
    while layer:
        layers.append(len(layer))
        following = []
        for state in layer:
            for child in moves(state):
                if child not in seen:
                    seen.add(child)
                    following.append(child)
        layer = following
    return layers


def with_nographs(start, moves):
    import nographs

    traversal = nographs.TraversalBreadthFirst(lambda state, _: moves(state))
    layers = [1]
    for _ in traversal.start_from(start):
        if traversal.depth == len(layers):
            layers.append(0)
        layers[-1] += 1
    return layers


def cayley_graph(start, moves):
    """Right only if each move permutes the places in the same way whatever they hold."""
    from cayleypy import CayleyGraph, CayleyGraphDef

    return CayleyGraph(CayleyGraphDef.create([list(child) for child in moves(start)]), device="cpu")


def with_cayleypy(start, moves):
    return cayley_graph(start, moves).bfs().layer_sizes


def with_cayleypy_bitmask(start, moves):
    from cayleypy.algo.bfs_bitmask import bfs_bitmask

    return bfs_bitmask(cayley_graph(start, moves))


def with_cayleypy_numpy(start, moves):
    from cayleypy.algo.bfs_numpy import bfs_numpy

    return bfs_numpy(cayley_graph(start, moves))


RIVALS = {
    "loop": loop,
    "nographs": with_nographs,
    "cayleypy": with_cayleypy,
    "cayleypy-bitmask": with_cayleypy_bitmask,
    "cayleypy-numpy": with_cayleypy_numpy,
}

if __name__ == "__main__":
    rival, path, size = sys.argv[1:]
    print(*RIVALS[rival](*load(path, size)))
