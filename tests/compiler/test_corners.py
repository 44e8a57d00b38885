"""Corners of the language. They may be refused or fall back, but never change their meaning."""

import contextlib

import pytest
from tables import differences, expressions, snippets

from fewest.compiler import Unsupported
from fewest.compiler.errors import OnceCompiled

OVERFLOW = """
    big + a ; big - a ; big * a ; -big ; abs(big) ; big // j ; big % j ; big << i ; a << 62
    big ** 2 ; a ** 40 ; b ** j ; big / 3 ; float(big) ; big == float(big) ; big + 0.5 ; str(big)
    sum([big, big, -big]) ; len(range(-big, big)) ; int(digits * 5) ; math.isqrt(big)
    math.gcd(big, a) ; round(big * 1.5) ; sum([1e16, a / 1, -1e16])
    sum([Way(i), 0.1, 0.2, 0.3]) ; sum([a * 0j, 0.1j, 0.2j, 0.3j]).imag
"""

WRONG_TYPES = """
    chr(a + 97.0) ; three[1.0:] ; three["a":] ; row[::-1.0] ; row[::1.0] ; deque(row)[1:]
    deque(three).pop(0) ; text.strip(["a"]) ; text.replace("z", 1, 1) ; text.replace("z", 1)
    list(enumerate(row, 0.5)) ; list(enumerate(evens(row), True)) ; list(({a: 1} | [(1, 2)]))
    "{".format(a) ; "{}{0}".format(a) ; list(product(row, repeat=-1)) ; int(digits, None)
    [0 for _ in [enumerate(a)]] ; [0 for _ in [map(abs, a)]] ; [0 for _ in [zip(a, row)]]
    [0 for _ in [iter(a)]] ; [0 for _ in [(n for n in a)]] ; [0 for _ in [islice(row, -1)]]
    row.index(a, None) ; text.find("a", 0.0) ; min(a, b, default=0) ; sorted(row, reverse=None)
    bisect.bisect(row, a, 0, -1) ; range(a)[1.0] ; (a, [b]) in {(1, 2)} ; text.startswith(["a"])
    sum(row, "") ; list(islice((1 // n for n in row), 2, 1)) ; len({**[(a, b)]})
    {a: 1}.get(b, default=0) ; text.find("a", start=1) ; text.replace("a", "b", count=1)
    len(Counter(source=row)) ; sum(iterable=row)
"""

EQUAL_BUT_DIFFERENT = """
    {a} & {True, 5.0} ; {True, 5.0} & {a} ; {i, True} ; list({i: 0, 1.0: 1}) ; max(i, True)
    max(n == 1 or n % 2 for n in members) ; sorted(n > 9 or n % 2 for n in members)
    NAN in [a / 2, NAN] ; (NAN, a) == (NAN, a) ; [n == n for n in [(math.inf * i,)]]
    sorted([a, NAN, b, i]) ; str(a * -0.0) ; math.copysign(1, i * -1.0) ; a + 1000 is a + 1000
    text.translate({97: digits}) ; text.translate({97: "b"}) ; "ß".join(text).upper()
"""

ORDER = """
    list(members) ; next(iter(members), 0) ; "".join(map(str, members)) ; list({8, 0, a})
    min(members, key=lambda n: n % 2) ; sorted(members, key=lambda n: n % 2) ; set(members).pop()
    min(Job(n % 2, n) for n in members).name
    [job.name for job in sorted(Job(n % 2, n) for n in members)]
    max(frozenset({n}) for n in members) ; sum(1 / (n + 3) for n in members)
    sorted([(frozenset(row), 0), (members, 1), (frozenset(three), 2), (frozenset({i}), 3)])
    list({n % 2: n for n in members}.values()) ; list(zip(members, row)) ; list(enumerate(members))
    [list(run) for _, run in list(groupby(three))] ; tuple(frozenset([16, 8, 0, 24]) - {8})
    tuple(frozenset(n for n in (16, 8, 0))) ; any(1 // (n - 3) for n in members)
    next(iter({n for n in (3, 2, 1, 0)} - {0})) ; next(combinations({3, 1}, 1))
    len(RECENT + deque(row))
    [job.name for job in heapq.nsmallest(3, [Job(n % 2, k) for k, n in enumerate(three * 2)])]
    heapq.nlargest(1, [Vector((n, -n)) for n in three])[0][0]
    next(iter(Counter(n for n in {3, 1}))) ; math.copysign(a, i * -0.5)
    set(combinations(members, 2)) ; {p - q for p, q in combinations(members, 2)}
    list(itertools.permutations(members, 1)) ; Counter(n % 3 for n in members).most_common(1)
    list(Counter(n % 3 for n in members)) ; next(combinations(members, 1), 0)
    tuple(frozenset({8, 1, 16, 3, 24, 100} - {24, 100}) | {32})[i] ; (1, 1) > Vector((a, b))
"""

HUGE = """
    sum(range(10**12)) if a * a == 2 else 0 ; [0] * 10**12 if a * a == 2 else 0
    "a".zfill(10**11) if a * a == 2 else 0 ; 7 ** 7 ** 7 ** 2 if a * a == 2 else 0
    10**10 * "ab" if a * a == 2 else 0 ; math.comb(10**9, 10**8) if a * a == 2 else 0
"""

STATEMENTS = """
    try:
        yield [x + y for x, y in zip(three[:1], (6 // n for n in row))]
    except ZeroDivisionError:
        yield None

    try:
        yield list(zip((6 // n for n in three[:1]), (6 // n for n in row)))
    except ZeroDivisionError:
        yield None

    try:
        yield next(groupby(row, lambda n: 6 // n), (0,))[0]
    except ZeroDivisionError:
        yield None

    try:
        x, y = (6 // n for n in row)
    except ZeroDivisionError:
        yield None

    try:
        yield abs(a or None)
    except AttributeError:
        yield None

    items = list(row)
    for x, y in pairwise(items):
        items[1] = 9
        yield x, y

    items = list(three)
    for x, y in itertools.zip_longest(items, row):
        del items[2:]
        items += [7] * (x == 0 and len(items) < 2)
        yield x, y

    items = list(three)
    for n in islice(itertools.cycle(items), 5):
        items[1] = 9
        yield n

    items = list(three)
    for n, _ in groupby(items):
        items[2] = 9
        yield n

    items = list(row)
    for n, item in enumerate(items):
        del items[-1]
        yield n, item

    try:
        yield tuple(map(lambda k: next(n for n in row if n > k), three))
    except StopIteration:
        yield None

    grid = copy.deepcopy(SAME_ROW)
    grid[0][i] = 1
    yield grid

    grid = copy.deepcopy([SAME_ROW, [[1] * 3] * 2 + [[2] * 3]][i % 2])
    grid[0][i] = 1
    yield grid

    yield isinstance(zip(row), zip)

    one, other = list(row), list(three)
    items = one if a > 0 else other
    for n, item in enumerate(items):
        if n == 0:
            items.append(7)
        yield item

    def bump():
        nonlocal a
        a += 5
        return 0
    a += bump()
    yield a

    old = new = [a]
    for n in row:
        if n > 3:
            new = [n]
    yield new is old

    table = copy.deepcopy(dict.fromkeys("ab", [0]))
    table["a"].append(a)
    yield len(table["b"])

    def first_even():
        for n in members:
            if n % 2 == 0:
                yield n
                return
    yield min(first_even(), default=0)

    last = True
    for n in {n for n in (3, 1, 8)}:
        last = n > 5
    yield last

    def rate():
        for n in members:
            if n % 2:
                return 2.0
            if n > 5:
                return 1.0
        return 0.0
    yield rate()

    grid = copy.deepcopy(blank(2))
    grid[0][0] = a
    yield grid[1][0]

    yield len({**SHY, a: b})

    (_, first), _ = groupby((1, 1, 2))
    yield list(first)

    match bytearray(three):
        case [_, _, last]:
            yield last

    try:
        yield Job(a, b) == a
    except AttributeError:
        yield None

    items = iter(row)
    yield list(zip(items, items))

    inner = [a]
    outer = [inner] * i
    inner.append(b)
    yield outer

    pair = Point([a], b)
    copy.deepcopy(pair).x.append(1)
    yield pair.x

    counts = defaultdict(int) | {a: 1}
    yield counts[b]

    queue = deque(row)
    queue[:1] = ()
    yield len(queue)

    queue = deque(row)
    del queue[:1]
    yield len(queue)

    kept = set(row)
    try:
        kept.intersection_update(three, None)
    except TypeError:
        yield len(kept)

    try:
        error = 6 // i
    except ZeroDivisionError as error:
        error = 0
    yield error

    def not_a_generator():
        if a > 99:
            async def unused():
                yield
        return a
    yield not_a_generator() == a

    def shadowed(NAN):
        if a > 99:
            class Unused:
                global NAN
        return NAN
    yield shadowed(a)

    def generator():
        return [n for n in [(yield a)]]
    yield tuple(generator())
"""

CASES = expressions(OVERFLOW + WRONG_TYPES[1:] + EQUAL_BUT_DIFFERENT[1:] + ORDER[1:] + HUGE[1:])


@pytest.mark.parametrize("case", CASES + snippets(STATEMENTS))
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_corner(case):
    faults = {}
    with contextlib.suppress(Unsupported):
        faults, _ = differences([case])
    assert not faults


SCOPES = """
class Floodlight(Lamp):
    def doubles(self, count):
        return [super().double() for _ in range(count)]
level = 5
def hide(level):
    def read():
        def outer():
            global level
            return (lambda: level)()
        return outer(), level
    return read
read_levels = hide(9)
"""


def test_a_deep_copy_has_new_sentinels_as_keys():
    with pytest.raises(OnceCompiled, match="deep copy"):
        differences(["yield WALL in copy.deepcopy({WALL: a})"], "WALL = object()\n")


def test_the_scopes_of_super_and_global():
    assert not differences(expressions("Floodlight(a).doubles(i) ; read_levels()"), SCOPES)[0]


SHARING = """
def one_list(n):
    row = [n]
    for _ in range(3):
        row[0] += 1
        yield row
def reader(row):
    return lambda: row[0]
def counter(n):
    def step():
        nonlocal n
        n += 1
    return step, lambda: n
def one_counter(n):
    step, read = counter(n)
    for _ in range(3):
        step()
        yield read
class Rows:
    def __init__(self, n):
        self.n = n
    def __iter__(self):
        yield from one_list(self.n)
class Draws(Rows):
    def __iter__(self):
        for item in range(3):
            self.n += 1
            yield item
"""


@pytest.mark.parametrize(
    "case",
    [
        "yield [row[0] for row, _ in zip(Rows(a), Rows(b))]",
        "yield len(set().union(*Rows(a)))",
        "yield [read() for read, _ in zip(map(reader, one_list(a)), three)]",
        "yield [read() for read, _ in zip(one_counter(a), three)]",
        "draws = Draws(a)\n{0}.intersection(draws)\nyield draws.n",
    ],
)
def test_what_is_drained_early_shares_nothing_through_an_object_or_a_closure(case):
    with pytest.raises(OnceCompiled):
        differences([case], SHARING)


COUNTING = """
class Counting:
    def __init__(self, size):
        self.size, self.calls = size, 0
    def __len__(self):
        self.calls += 1
        return self.size
    def __iter__(self):
        yield from range(self.size)
"""


@pytest.mark.parametrize("use", ["list(it)", "[].extend(it)", "bytes(it)", "(it and 1) or 2"])
def test_a_special_method_that_cpython_calls_more_or_less_often_may_have_no_effect(use):
    with pytest.raises(OnceCompiled, match="side effects"):
        differences([f"it = Counting(i)\n{use}\nyield it.calls"], COUNTING)
