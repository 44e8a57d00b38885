"""Dijkstra in a city of 250x250 blocks, with eight parcels to collect: 16 million states."""

SIDE = 250
PARCELS = {((37 * i + 11) % SIDE, (91 * i * i + 5) % SIDE): i for i in range(8)}
START = (0, 0, 0)
GOAL = (0, 0, 255)
WEIGHTED = True


def moves(state):
    x, y, bag = state
    load = bin(bag).count("1")
    for nx, ny in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
        if 0 <= nx < SIDE and 0 <= ny < SIDE:
            picked = bag | 1 << PARCELS[nx, ny] if (nx, ny) in PARCELS else bag
            yield (nx, ny, picked), 3 + load + (nx * 7 + ny * ny) % 5
