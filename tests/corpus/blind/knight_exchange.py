"""Swap three white knights with three black ones on a 3x4 board, using bitboards."""

W, H = 3, 4
JUMPS = [
    sum(1 << t for t in range(W * H) if abs((s % W - t % W) * (s // W - t // W)) == 2)
    for s in range(W * H)
]
START = 0o0007, 0o7000
GOAL = START[::-1]


def bits(bb):
    while bb:
        low = bb & -bb
        yield low
        bb ^= low


def hops(side, occupied):
    for src in bits(side):
        for dst in bits(JUMPS[src.bit_length() - 1] & ~occupied):
            yield side ^ src ^ dst


def moves(state):
    white, black = state
    yield from ((w, black) for w in hops(white, white | black))
    yield from ((white, b) for b in hops(black, white | black))
