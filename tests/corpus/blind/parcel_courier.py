"""A cycle courier with room for three parcels must deliver all seven in the least distance."""

WAITING, IN_BAG, DELIVERED = range(3)
BAG_SIZE = 3

jobs = [
    {"from": (1, 8), "to": (9, 2)},
    {"from": (4, 4), "to": (0, 11)},
    {"from": (12, 3), "to": (5, 7)},
    {"from": (7, 10), "to": (13, 9)},
    {"from": (2, 1), "to": (10, 6)},
    {"from": (11, 12), "to": (3, 5)},
    {"from": (8, 0), "to": (6, 13)},
]

WEIGHTED = True
START = ((6, 6), (WAITING,) * len(jobs))


def blocks_between(a, b):
    return sum(abs(p - q) for p, q in zip(a, b))


def moves(state):
    here, status = state
    for number, job in enumerate(jobs):
        if status[number] == WAITING and status.count(IN_BAG) < BAG_SIZE:
            there = job["from"]
        elif status[number] == IN_BAG:
            there = job["to"]
        else:
            continue
        updated = list(status)
        updated[number] += 1
        yield (there, tuple(updated)), blocks_between(here, there)


def is_goal(state):
    return all(s == DELIVERED for s in state[1])
