"""Right for Baekjoon 17071."""

import sys

n, k = map(int, sys.stdin.read().split())
seen, layer, time = [{n}, set()], {n}, 0
while k <= 500000 and k not in seen[time % 2]:
    time += 1
    k += time
    layer = {y for x in layer for y in (x - 1, x + 1, 2 * x) if 0 <= y <= 500000} - seen[time % 2]
    seen[time % 2] |= layer
print(time if k <= 500000 else -1)
