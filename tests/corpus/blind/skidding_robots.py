"""Three robots skid until they hit a pillar, a wall or each other. Stop red on the star."""

from types import SimpleNamespace

arena = SimpleNamespace(
    size=7,
    pillars={(0, 3), (2, 1), (3, 5), (5, 2), (6, 5)},
    star=(3, 3),
)

START = (("red", (0, 0)), ("green", (6, 0)), ("blue", (0, 6)))


def skid(pos, direction, blockers):
    nxt = (pos[0] + direction[0], pos[1] + direction[1])
    if nxt in blockers or min(nxt) < 0 or max(nxt) >= arena.size:
        return pos
    return skid(nxt, direction, blockers)


def moves(state):
    robots = dict(state)
    blockers = arena.pillars.union(robots.values())
    for colour, pos in robots.items():
        for direction in (0, 1), (1, 0), (0, -1), (-1, 0):
            stop = skid(pos, direction, blockers)
            if stop != pos:
                yield tuple({**robots, colour: stop}.items())


def is_goal(state):
    return dict(state)["red"] == arena.star
