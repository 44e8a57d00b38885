"""Tumble a 1x1x2 slab until it stands on G. Standing on a-f toggles the bridge A-F."""

import textwrap


class Level:
    def __init__(self, picture):
        self.tiles = {}
        for y, line in enumerate(textwrap.dedent(picture).strip("\n").splitlines()):
            for x, tile in enumerate(line):
                if tile != " ":
                    self.tiles[x, y] = tile

    def supports(self, cell, bridges):
        try:
            tile = self.tiles[cell]
        except KeyError:
            return False
        return tile not in "ABCDEF" or tile in bridges

    def roll(self, state):
        (x, y, w, h), bridges = state
        tall = 2 if w == h else 1
        for box in [(x - tall, y, tall, h), (x + w, y, tall, h),
                    (x, y - tall, w, tall), (x, y + h, w, tall)]:
            bx, by, bw, bh = box
            head, foot = (bx, by), (bx + bw - 1, by + bh - 1)
            if not (self.supports(head, bridges) and self.supports(foot, bridges)):
                continue
            if head == foot and self.tiles[head] in "abcdef":
                yield box, "".join(sorted(set(bridges) ^ {self.tiles[head].upper()}))
            else:
                yield box, bridges


level = Level("""
    ......  ......  .....
    ...a..AA...c..CC..e..
    ......AA......CC.....
    .b....  .d....  .....
    ......  ......  ...f.
      BB      DD      EE
    ......  ......  .....
    ..............FF..G..
    ......  ......  .....
""")

START = ((0, 0, 1, 1), "")
moves = level.roll


def is_goal(state):
    x, y, w, h = state[0]
    return w == h and level.tiles[x, y] == "G"
