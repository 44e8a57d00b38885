"""Sliding tiles on a 2x4 tray: push tiles into the gap (0) until they read 1 to 7."""

START = 0x0752_4361
GOAL = 0x1234_5670

# one hex digit per square; square 0 is the lowest digit
ADJ = {i: [j for j in range(8) if abs(i // 4 - j // 4) + abs(i % 4 - j % 4) == 1]
       for i in range(8)}


def moves(b):
    gap = 0
    while b >> 4 * gap & 15:
        gap += 1
    for j in ADJ[gap]:
        tile = b >> 4 * j & 15
        yield b - (tile << 4 * j) + (tile << 4 * gap)
