"""Get exactly S smileys on screen using copy-all, paste and backspace."""
S = 263
START = (1, 0)
def moves(v):
    s, c = v
    r = [(s, s)]
    if c and s+c <= 300: r.append((s+c, c))
    if s > 1: r.append((s-1, c))
    return r
def is_goal(v):
    return v[0] == S
