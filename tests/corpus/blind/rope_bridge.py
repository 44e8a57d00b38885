"""Eleven hikers and a dog share one lamp. The bridge takes two, at the slower one's pace."""

import itertools

MINUTES = {
    "Ada": 1, "Rex": 2, "Bo": 3, "Cy": 4, "Dee": 6, "Eli": 7,
    "Fay": 9, "Gus": 12, "Hal": 13, "Ivy": 17, "Jo": 21, "Kit": 26,
}
EVERYONE = frozenset(MINUTES)

WEIGHTED = True
START = (EVERYONE, "near")
GOAL = (frozenset(), "far")


def moves(state):
    waiting, lamp = state
    if lamp == "near":
        candidates, other_side = waiting, "far"
    else:
        candidates, other_side = EVERYONE - waiting, "near"

    for size in (1, 2):
        for party in itertools.combinations(sorted(candidates), size):
            time = max(MINUTES[name] for name in party)
            yield (waiting.symmetric_difference(party), other_side), time
