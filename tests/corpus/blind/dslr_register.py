"""A 4-digit register can Double, Subtract one, or rotate Left or Right. Turn A into B."""

A, B = 2719, 8046


def D(n):
    return n * 2 % 10000

def S(n):
    return n - 1 if n else 9999

def L(n):
    q, r = divmod(n, 1000)
    return r * 10 + q

def R(n):
    s = str(n).zfill(4)
    return int(s[-1] + s[:-1])


START, GOAL = A, B

def moves(n):
    for op in (D, S, L, R):
        yield op(n)
