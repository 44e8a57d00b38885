"""Push a cart across town losing the least heat; it can't reverse or go straight 4 times."""
N = 32
G = {complex(x, y): (x * x * 3 + y * 7 + x * y * 5) % 9 + 1 for x in range(N) for y in range(N)}
WEIGHTED = True
START = (0j, 1 + 0j, 0)

def moves(s):
    z, d, run = s
    for e in d, d * 1j, d * -1j:
        n = run + 1 if e == d else 1
        if n <= 3 and z + e in G:
            yield (z + e, e, n), G[z + e]

def is_goal(s): return s[0] == (N - 1) * (1 + 1j)
