"""Lift every chip and generator to the top floor, one or two at a time.

A chip fries if it shares a floor with a generator while its own is elsewhere.
"""
from itertools import chain, combinations

# (chip floor, generator floor); elements are interchangeable so keep them sorted
PAIRS = [(0, 0), (0, 0), (1, 0), (2, 2), (2, 2), (3, 3)]
START = 0, tuple(sorted(PAIRS))
GOAL = 3, ((3, 3),) * len(PAIRS)


def safe(pairs):
    hot = {g for _, g in pairs}
    return all(c == g or c not in hot for c, g in pairs)


def moves(state):
    lift, pairs = state
    flat = list(chain.from_iterable(pairs))
    here = [i for i, f in enumerate(flat) if f == lift]
    for load in chain(combinations(here, 1), combinations(here, 2)):
        for to in (lift - 1, lift + 1):
            if to in range(4):
                new = [to if i in load else f for i, f in enumerate(flat)]
                new = tuple(sorted(zip(new[::2], new[1::2])))
                if safe(new):
                    yield to, new
