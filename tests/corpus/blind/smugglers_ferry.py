"""Ferry guards, smugglers and crates over a river in a boat with four places.

Somebody has to row. Wherever there are guards, smugglers may not outnumber them, and
smugglers may not be left on a bank with crates but no guard.
"""

from collections import Counter
from itertools import combinations_with_replacement

PARTY = Counter(guard=28, smuggler=15, crate=14)
LOADS = [
    Counter(load)
    for size in range(1, 5)
    for load in combinations_with_replacement(PARTY, size)
    if set(load) != {"crate"}
]


def orderly(group):
    if group["guard"]:
        return group["guard"] >= group["smuggler"]
    return not (group["smuggler"] and group["crate"])


def freeze(bank, boat):
    return tuple((who, bank[who]) for who in PARTY), boat


START = freeze(PARTY, "west")
GOAL = freeze(Counter(), "east")


def moves(state):
    counts, boat = state
    west = Counter(dict(counts))
    for load in filter(orderly, LOADS):
        sign = -1 if boat == "west" else 1
        after = {who: west[who] + sign * load[who] for who in PARTY}
        east = {who: PARTY[who] - after[who] for who in PARTY}
        if min(*after.values(), *east.values()) >= 0 and orderly(after) and orderly(east):
            yield freeze(after, "east" if boat == "west" else "west")
