"""Rules that show when a built-in draws each item and makes each call.

A producer, a callback and the loop that takes the results share some data. Any of them may change
it, and all of them read it, so the results differ if native code runs them in another order.
"""

import itertools
import re

USES = """
zip(A, B) ; zip(A, ROW) ; zip(ROW, A) ; zip(A, count()) ; zip(count(), A) ; zip(A, B, strict=True)
zip(*[A, B]) ; zip(*((x, 1) for x in A)) ; zip(map(F, ROW), B) ; enumerate(A) ; iter(A) ; map(F, A)
map(G, A, B) ; map(G, ROW, A) ; filter(F, A) ; reversed(list(A)) ; reversed(DATA) ; enumerate(DATA)
zip(DATA, ROW) ; iter(DATA) ; DATA ; map(F, DATA) ; islice(DATA, 2) ; chain(A, B) ; chain(*[A, B])
chain(*((x, 1) for x in A)) ; chain.from_iterable([x] for x in A) ; product(A, B)
product(A, repeat=2) ; product(A, repeat=0) ; product(DATA, ROW) ; combinations(A, 2)
combinations_with_replacement(A, 2) ; permutations(A, 2) ; combinations(DATA, 2) ; pairwise(A)
pairwise(DATA) ; accumulate(A, G) ; accumulate(A, G, initial=ITEM) ; accumulate(DATA, G)
islice(cycle(A), 5) ; islice(cycle(DATA), 5) ; islice(A, 1) ; islice(A, 1, 3, 2) ; islice(A, 3, 1)
takewhile(F, A) ; dropwhile(F, A) ; filterfalse(F, A) ; compress(A, B) ; compress(ROW, A)
starmap(G, zip(A, ROW)) ; zip_longest(A, B, fillvalue=0) ; zip_longest(DATA, ROW, fillvalue=0)
(k for k, _ in groupby(A)) ; (k for k, _ in groupby(A, F)) ; (k for k, _ in groupby(DATA, F))
(x for _, run in groupby(A) for x in run) ; in_runs(list(A))
(x for _, run in groupby(ROW, F) for x in run) ; (x for _, run in groupby(DATA) for x in run)
list(A) ; tuple(A) ; deque(A) ; [*A, *B] ; [*DATA, *A] ; sorted(A) ; sorted(A, key=F)
sorted(A, key=F, reverse=True) ; sorted(DATA, key=F) ; nsmallest(2, A, key=F)
nlargest(1, A, key=F) ; nsmallest(2, DATA, key=F) ; nlargest(2, A) ; [min(A, key=F, default=0)]
[max(A, default=0)] ; [max(DATA, key=F, default=0)] ; [reduce(G, A, ITEM)] ; [any(map(F, A))]
[all(map(F, A))] ; [next(A, 0)] ; [ITEM in A] ; [sum(map(F, A))] ; [math.prod(map(F, A))]
bytes(map(F, A)) ; [len("".join("ab"[:F(x)] for x in A))] ; dict(zip(ROW, A)).values()
dict.fromkeys(map(F, A)) ; Counter(map(F, A)).values() ; {F(x): F(x) for x in A}.values()
first_two(A) ; all_but_first(A) ; sorted(SET.union(map(F, A), map(F, B)))
sorted(SET.intersection(map(F, A))) ; sorted(SET.difference(map(F, A)))
sorted(SET.symmetric_difference(map(F, A))) ; [SET.issubset(map(F, A))]
[SET.issuperset(map(F, A))] ; [SET.isdisjoint(map(F, A))] ; sorted(SET.union(*([F(x)] for x in A)))
sorted(SET.difference(*([F(x)] for x in A))) ; sorted(SET.union(*(DATA for _ in A)))
sorted(SET.difference(*(DATA for _ in A))) ; sorted(SET.union(*(map(F, ROW) for _ in A)))
sorted(SET.intersection(map(F, A), map(F, B))) ; spliced(DATA, A) ; extended(DATA, A)
sorted_in_place(DATA, F) ; [bisect_left(Line(F), 1)] ; sorted(Box(F(x)) for x in A)
[min((Box(F(x)) for x in A), default=0)] ; heaped(Box(F(x)) for x in A)
nsmallest(1, [Box(F(x)) for x in A]) ; [[Box(F(x)) for x in A] < [Box(F(x)) for x in B]]
"""

SHARED = {
    "a variable": ("it = 1", "nonlocal it; it = (3 * it + k) % 101", "it", "ROW"),
    "a late variable": ("pass", "nonlocal it; it = k", "it", "ROW"),
    "a flag": ("it = False", "nonlocal it; it = k > 0", "it", "ROW"),
    "an attribute": ("it = Box(1)", "it.n = (3 * it.n + k) % 101", "it.n", "ROW"),
    "a list": ("it = [1, 2, 3]", "it[k % 3] = (it[0] + k) % 7", "it[0] + 2 * it[1] + it[2]", "it"),
    "a long list": ("it = [1] * (3 + n)", "it[k % 3] = (it[0] + k) % 7", "it[1] + it[2]", "it"),
    "a stack": ("it = [1, 2, 3]", "it.append(k) if len(it) < 4 else it.pop(0)", "it[0]", "it"),
    "a deque": ("it = deque([1, 2, 3])", "it.rotate()", "it[0]", "it"),
    "a dict": ("it = {0: 1, 1: 2}", "it[k % 2] = it[0] + k", "it[0] + it[1]", "it.values()"),
    "a set": ("it = SET", "it.add((len(it) + k) % 5)", "len(it)", "ROW"),
}
"""How the data is made, changed, read and looped over."""

ITEMS = {
    "numbers": ("(x + read()) % 3", "pass"),
    "new lists": ("[x // 2]", "x[0] += 1"),
    "one list": ("(ITEM.__setitem__(0, x), ITEM)[1]", "x[0] += 1"),
}
"""What the producer gives for `x`, and how the loop changes an item."""

WRITERS = "producer", "callback", "loop", "everyone"

DELICATE = [
    ("zip(ROW, A)", "a late variable", "numbers", "everyone", "n"),
    ("zip(A, B)", "a flag", "numbers", "producer", "3"),
    ("sorted(SET.union(*(DATA for _ in A)))", "a stack", "numbers", "producer", "3"),
    ("sorted(SET.union(*([F(x)] for x in A)))", "a set", "numbers", "callback", "n"),
    ("enumerate(DATA)", "a deque", "numbers", "everyone", "n"),
    ("reversed(DATA)", "a deque", "numbers", "everyone", "n"),
    ("nsmallest(2, DATA, key=F)", "a stack", "numbers", "callback", "n"),
    ("product(A, repeat=0)", "a variable", "numbers", "producer", "3"),
    ("spliced(DATA, A)", "a stack", "numbers", "everyone", "n"),
    ("sorted(Box(F(x)) for x in A)", "a variable", "numbers", "loop", "3"),
    ("in_runs(list(A))", "a list", "new lists", "loop", "3"),
]
"""Combinations that are always tried."""

_TEMPLATE = """\
import math
from bisect import *
from collections import *
from functools import reduce
from heapq import *
from itertools import *
class Box:
    def __init__(self, n): self.n = n
    def __lt__(self, other):
        self.n += 3
        return self.n % 3 < other.n % 3
class Line:
    def __init__(self, call): self.call = call
    def __len__(self): return 4
    def __getitem__(self, i): return self.call(i)
def first_two(items):
    a, b = items
    return a, b
def all_but_first(items):
    _, *rest = items
    return rest
def spliced(data, items):
    data[-1:] = items
    return data
def extended(data, items):
    data.extend(items)
    return data
def sorted_in_place(data, key):
    data.sort(key=key)
    return data
def in_runs(items):
    return ((i, x) for i, (_, run) in enumerate(groupby(items)) for x in run)
def heaped(items):
    heapify(heap := list(items))
    return heap
def number(x):
    if isinstance(x, Box): return number(x.n)
    return sum([number(part) for part in x]) if isinstance(x, (list, tuple)) else int(x)
def moves(state):
    n, stop = state
    ROW, SET, ITEM = (2, 0, 1), {{0, 1}}, {first}
    {make}
    def change(k): {change}
    def read(): return {read}
    def items(count):
        for x in range(count):
            {producer}
            yield {item}
        x = -1
        {producer}
    def F(x):
        {callback}
        return (number(x) + read()) % 3
    def G(x, y): return F(x) + F(y)
    results = {use}
    {between}
    turn = 0
    for result in results:
        yield 0, (number(result), read())
        for x in result if isinstance(result, tuple) else [result]:
            if isinstance(x, list): {touch}
        {loop}
        if (turn := turn + 1) == stop:
            break
    yield 1, read()
    it = None
"""

STATES = list(itertools.product(range(5), (0, 1, 2)))


def programs():
    """Every combination."""
    uses = [each.strip() for line in USES.strip().splitlines() for each in line.split(" ; ")]
    return list(itertools.product(uses, SHARED, ITEMS, WRITERS, ("3", "n")))


def source(use, shared, items, writer, count):
    make, change, read, data = SHARED[shared]
    item, touch = ITEMS[items]
    for name, text in ("A", f"items({count})"), ("B", "items(2)"), ("DATA", data):
        use = re.sub(rf"\b{name}\b", text, use)
    changes = {
        who: f"change({k})" if writer in (who, "everyone") else "pass"
        for who, k in (("producer", "x + 1"), ("callback", "2"), ("loop", "turn"))
    }
    first = "1" if items == "numbers" else "[1]"
    between = "change(4)" if writer == "loop" else "pass"
    return _TEMPLATE.format(**locals(), **changes)
