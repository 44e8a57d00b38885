"""Permutation groups, as stabilizer chains (the Schreier-Sims method).

A permutation is a table of 256 bytes, and `a.translate(b)` is `a` followed by `b`.
"""

import random
from collections.abc import Callable, Iterator, Sequence

from fewest.heuristics.puzzle import IDENTITY

_QUIET_SIFTS = 24


def inverted(permutation: bytes) -> bytes:
    """The inverse of a permutation."""
    return bytes.maketrans(permutation, IDENTITY)


class StabilizerChain:
    """Level i holds, for each point that `base[i]` can go to while the earlier ones stay, an
    element of the group that takes it there.

    Random elements fill it quickly. Whatever it then holds is in the group, but only after
    `complete` is it proved to hold all of it.
    """

    def __init__(self, generators: Sequence[bytes], base: Sequence[int]) -> None:
        self.base = base
        self.levels = [{point: IDENTITY} for point in base]
        self._inverses = [{point: IDENTITY} for point in base]
        self._generators: list[list[bytes]] = [[] for _ in base]
        self.is_complete = False
        for generator in generators:
            self._add(generator)
        quiet, elements = 0, _random_elements(generators)
        while quiet < _QUIET_SIFTS:
            quiet = 0 if self._add(next(elements)) else quiet + 1

    def complete(self, check: Callable[[], object]) -> None:
        """Add what is missing, by Schreier's lemma. `check` is called often, and may raise."""
        while not self.is_complete:
            has_grown = False
            for depth, level in enumerate(self.levels):
                for element in list(level.values()):
                    check()
                    for generator in list(self._generators[depth]):
                        has_grown |= self._add(element.translate(generator), depth)
            self.is_complete = not has_grown

    def _add(self, element: bytes, first: int = 0) -> bool:
        """Sift an element, keep what remains of it, and say whether anything did."""
        for depth in range(first, len(self.base)):
            if element == IDENTITY:
                break
            if (inverse := self._inverses[depth].get(element[self.base[depth]])) is None:
                for level in range(depth + 1):
                    self._generators[level].append(element)
                    self._extend_orbit(level, element)
                return True
            element = element.translate(inverse)
        return False

    def _extend_orbit(self, depth: int, generator: bytes) -> None:
        level = self.levels[depth]
        pending = [(point, generator) for point in level]
        for point, step in pending:
            if (image := step[point]) not in level:
                level[image] = level[point].translate(step)
                self._inverses[depth][image] = inverted(level[image])
                pending += [(image, each) for each in self._generators[depth]]


def _random_elements(generators: Sequence[bytes]) -> Iterator[bytes]:
    """Products of the generators, by product replacement, and always the same ones."""
    rng = random.Random(0)
    pool = [*generators, *[IDENTITY] * 10]
    element = IDENTITY
    while True:
        for _ in range(4 + len(pool) // 4):
            one = int(rng.random() * len(pool))
            other = one - 1 - int(rng.random() * (len(pool) - 1))
            pool[one] = pool[one].translate(pool[other])
            element = element.translate(pool[one])
        yield element
