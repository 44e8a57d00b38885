"""Sort shrimp A, B, C into their own burrows via a corridor, spending the least energy.

A shrimp moves out to the corridor once, and from there only to its own stranger-free burrow.
"""

WEIGHTED = True
ENERGY = {"A": 1, "B": 10, "C": 100}
DOOR = {"A": 2, "B": 4, "C": 6}
DEPTH = 3

# corridor, then the burrows with the topmost shrimp first
START = ("." * 9, ("BAC", "CAB", "BAC"))
GOAL = ("." * 9, tuple(kind * DEPTH for kind in "ABC"))


def put(seq, i, item):
    return seq[:i] + item + seq[i + 1:]


def clear(hall, a, b):
    """Is everything after a, up to and including b, empty?"""
    span = hall[a + 1:b + 1] if a < b else hall[b:a]
    return not span.strip(".")


def going_home(hall, rooms):
    for x, kind in enumerate(hall):
        if kind == ".":
            continue
        r = ord(kind) - ord("A")
        if set(rooms[r]) <= {kind} and clear(hall, x, DOOR[kind]):
            steps = abs(x - DOOR[kind]) + DEPTH - len(rooms[r])
            yield (put(hall, x, "."), put(rooms, r, (kind + rooms[r],))), steps * ENERGY[kind]


def going_out(hall, rooms):
    for r, (owner, room) in enumerate(zip("ABC", rooms)):
        if set(room) <= {owner}:
            continue
        for x in range(len(hall)):
            if x not in DOOR.values() and clear(hall, DOOR[owner], x):
                steps = abs(x - DOOR[owner]) + DEPTH - len(room) + 1
                after = put(hall, x, room[0]), put(rooms, r, (room[1:],))
                yield after, steps * ENERGY[room[0]]


def moves(state):
    return [*going_home(*state), *going_out(*state)]
