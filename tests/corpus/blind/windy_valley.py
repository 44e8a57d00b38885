"""Cross a valley of wrapping gusts, moving or waiting each minute, without meeting one."""
import math
from functools import cache

VALLEY = """\
.>.<.^..>v.<..^>.<.v
<.v.>..^.<>..v..^>.<
.^.>.<v..>.^<.>.v..>
>..v<.>.^..<.>v.<.^.
.<^..>.<.v>..<.^.>v.
v.>.^<..>.<v.^..><..
.><.v.^>.<..>.<v.^..""".splitlines()
H, W = len(VALLEY), len(VALLEY[0])
PERIOD = math.lcm(H, W)
WIND = {">": (0, 1), "<": (0, -1), "v": (1, 0), "^": (-1, 0)}
ENTRY, EXIT = (-1, 0), (H, W - 1)


@cache
def clear_at(t):
    gusts = {
        ((r + WIND[ch][0] * t) % H, (c + WIND[ch][1] * t) % W)
        for r, line in enumerate(VALLEY)
        for c, ch in enumerate(line)
        if ch in WIND
    }
    return {(r, c) for r in range(H) for c in range(W)} - gusts | {ENTRY, EXIT}


START = (*ENTRY, 0)


def moves(state):
    r, c, t = state
    t = (t + 1) % PERIOD
    return [
        (r + dr, c + dc, t)
        for dr, dc in [(0, 0), *WIND.values()]
        if (r + dr, c + dc) in clear_at(t)
    ]


def is_goal(state):
    return state[:2] == EXIT
