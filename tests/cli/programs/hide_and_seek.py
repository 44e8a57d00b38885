"""Right for Baekjoon 1697, 12851 and 13913, whichever the argument names."""

import sys
from collections import deque

n, k = map(int, sys.stdin.read().split())
CELLS = 100001
time, ways, parent = [-1] * CELLS, [0] * CELLS, [0] * CELLS
time[n], ways[n] = 0, 1
queue = deque([n])
while queue:
    x = queue.popleft()
    if time[k] != -1 and time[x] > time[k] + 2:
        break
    for y in (2 * x, x + 1, x - 1):
        if 0 <= y < CELLS:
            if time[y] == -1:
                time[y], ways[y], parent[y] = time[x] + 1, ways[x], x
                queue.append(y)
            elif time[y] == time[x] + 1:
                ways[y] += ways[x]
print(time[k])
if sys.argv[1] == "12851":
    print(ways[k])
if sys.argv[1] == "13913":
    route = [k]
    while route[-1] != n:
        route.append(parent[route[-1]])
    print(*reversed(route))
