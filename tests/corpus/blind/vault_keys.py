"""Collect every key in the vault. A capital letter is a door opened by its lowercase key."""

RAW = """
#########################
#a....#.....c...#...D..g#
#.###.#.###.###.#.#####.#
#...#...#.....#...#..e..#
###.#####.#.#.#####.###.#
#h..B.......@.......#...#
#.#######.#.#.#####.#.###
#.#..f..#.....#...A...#i#
#.#.###.###.###.#####.#E#
#...#b......#d..#.......#
#########################
"""

grid = {(x, y): c for y, row in enumerate(RAW.split()) for x, c in enumerate(row) if c != "#"}
all_keys = frozenset(c for c in grid.values() if c.islower())

START = (next(p for p, c in grid.items() if c == "@"), frozenset())


def moves(state):
    (x, y), keys = state
    for p in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
        c = grid.get(p)
        if c is None or (c.isupper() and c.lower() not in keys):
            continue
        yield p, (keys | {c} if c.islower() else keys)


def is_goal(state):
    return state[1] == all_keys
