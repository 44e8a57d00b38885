"""Right for Baekjoon 13549."""

import sys
from collections import deque

n, k = map(int, sys.stdin.read().split())
time = {n: 0}
queue = deque([n])
while (x := queue.popleft()) != k:
    for y, cost in ((x + 1, 1), (x - 1, 1), (2 * x, 0)):
        if 0 <= y <= 100000 and (y not in time or time[x] + cost < time[y]):
            time[y] = time[x] + cost
            (queue.append if cost else queue.appendleft)(y)
print(time[k])
