"""Sort six pancakes by flipping the top of the stack; negative means burnt side up."""

START = (-3, 6, 1, -5, -2, 4)
GOAL = tuple(sorted(map(abs, START)))

flip = lambda s, k: tuple(-p for p in reversed(s[:k])) + s[k:]
moves = lambda s: (flip(s, k + 1) for k in range(len(s)))
