"""Random rule programs, and states to run them on.

A template's `<kind>` stands for any expression of that kind, `<$kind>` for a variable of it, and
`<x>` for the variable of the comprehension or lambda that the template makes.
"""

import re

EDGES = [2**63 - 1, -(2**63), 2**62, -(2**62) - 1, 2**53 + 1, 2**32, 2**31, 3037000500, -(2**32)]

PREAMBLE = """\
import bisect, heapq, math
from collections import Counter, defaultdict, deque, namedtuple
from itertools import accumulate, chain, combinations, groupby, islice, pairwise, product
TABLE = [3, -1, 4, 1, -5, 9, 2, 6, 0, 3]
LONG = tuple(i * i % 23 - 3 for i in range(90))
GRID = ["ab.c#", "..#a1", "c#0b."]
WORDS = ("", "a", "ab", "-12", "b.c", "7")
LINKS = {0: (1, 2), 1: (), 2: (0, 3, 5), 5: (-1,)}
PRICES = {"a": 1, "b": 10, "c": -4, "ab": 2**40}
WALLS = {(0, 1), (2, 2), (-1, 3), (1, 0)}
PRIMES = frozenset({2, 3, 5, 7, 11, 13})
Point = namedtuple("Point", "x y")
def clip(n, low=-3, high=5):
    if n < low:
        return low
    return high if n > high else n
def evens(items):
    for item in items:
        if item == 5:
            return
        if item % 2 == 0:
            yield item
def push(items, item):
    items.append(item)
    return len(items)
"""

_EXPRESSIONS = {
    "small": """
        <$small> ; clip(<int>) ; <int> % 5 ; <int> & 3 ; <int> % 7 - 3 ; len(<seq>) ; -<$small>
    """,
    "int": """
        <int> + <int> ; <int> - <int> ; <int> * <int> ; <int> // <int> ; <int> % <int> ; -<int>
        <int> & <int> ; <int> | <int> ; <int> ^ <int> ; ~<int> ; <int> << <small> ; abs(<int>)
        <int> >> <int> ; <int> ** (<small> % 4) ; <small> ; <small> ; <int> + <bool> ; int(<str>)
        min(<int>, <int>) ; max(<int>, <int>, <int>) ; divmod(<int>, <int>)[<small> & 1]
        <int> if <bool> else <int> ; <int> or <int> ; <int> and <int> ; <int>.bit_length()
        <int>.bit_count() ; <row>[<small>] ; <list>[<small>] ; TABLE[<small>] ; LONG[<int>]
        sum(<ints>) ; min(<ints>) ; max(<ints>, default=<int>) ; <row>.count(<int>) ; len(<set>)
        <list>.index(<int>) ; <str>.find(<str>) ; <str>.count(<str>) ; <str>.rfind(<str>)
        <str>.find(<str>, <small>) ; ord(<str>[<small>]) ; PRICES[<str>] ; PRICES.get(<str>, <int>)
        <dict>[<small>] ; <dict>.get(<int>, <int>) ; len(<dict>) ; sum(<set>) ; max(<set>)
        next(iter(<ints>), <int>) ; max(<ints>, key=lambda <x>: <int>) ; math.gcd(<int>, <int>)
        int(<float>) ; round(<float>) ; math.floor(<float>) ; Point(<int>, <int>).y ; <maybe> or 0
        <$list>.pop() ; <$list>.pop(<small>) ; push(<$list>, <int>) ; <$dict>.pop(<small>, <int>)
        <$dict>.setdefault(<small>, <int>) ; Counter(<ints>)[<small>] ; clip(<int>, high=<int>)
        <grid>[<small>][<small>] ; sum(<int> for <x> in <set>) ; len(range(<small>, <int>, 3))
        heapq.heappop(<$list>) ; bisect.bisect_left(<list>, <int>) ; bytearray(<ints>)[<small>]
        min(<float> for <x> in <set>) > 1 ; max(<bool> or <int> for <x> in <set>)
    """,
    "float": "<int> / <int> ; <float> + <int> ; <float> * <float> ; float(<int>) ; <float> - 0.5",
    "maybe": "<int> if <bool> else None ; <dict>.get(<small>) ; PRICES.get(<str>) ; <int>",
    "bool": """
        <int> < <int> ; <int> <= <int> ; <int> == <int> ; <int> != <int> ; <int> > <small>
        <small> <= <int> < <int> ; not <int> ; <bool> and <bool> ; <bool> or <bool> ; not <seq>
        <bool> ^ <bool> ; <int> in <ints> ; <int> not in <set> ; <int> in <dict> ; <int> in PRIMES
        (<small>, <small>) in WALLS ; <str> in <str> ; <str> in WORDS ; <str> == <str>
        <str> < <str> ; <row> == <row> ; <row> <= <row> ; <list> == <list> ; <list> > <list>
        <set> == <set> ; <set> <= <set> ; <set> > <set> ; <set>.isdisjoint(<ints>) ; bool(<set>)
        <dict> == <dict> ; <str>.startswith(<str>) ; <str>.endswith(<str>) ; <str>.isdigit()
        any(<bool> for <x> in <ints>) ; all(<bool> for <x> in <set>) ; <maybe> is None
        <maybe> == <maybe> ; <float> < <int> ; <float> == <float> ; <$list> is <$list>
    """,
    "str": """
        <str> + <str> ; <str>[<small>] ; <str>[<slice>] ; <str> * (<small> % 3) ; str(<int>)
        bin(<small>) ; f"{<$int>:03d}{<$str>}" ; GRID[<small>] ; WORDS[<small>] ; <str>.upper()
        <str>.replace(<str>, <str>) ; <str>.replace(<str>, <str>, <small>) ; <str>.strip(<str>)
        <str>.zfill(<small> % 8) ; <str>.ljust(<small> % 8, ".") ; "".join(sorted(<str>))
        <str>.join(str(<small>) for <x> in <ints>) ; <str>.split(<str>)[<small>] ; max(<str>)
        <str> if <bool> else <str> ; chr(97 + <int> % 4) ; <str>.partition(<str>)[<small>]
        "".join(reversed(<str>)) ; <str> or <str> ; "".join(c for c in <str> if c != <str>)
        format(<int>, "+04d") ; format(<str>, ".>4") ; "%+3d%s" % (<small>, <str>)
    """,
    "row": """
        (<int>, <int>) ; (<int>,) ; (<small>, <small>, <small>) ; <row> + <row> ; <row>[<slice>]
        <row> * (<small> % 3) ; tuple(<ints>) ; tuple(<list>) ; (*<ints>, <int>) ; LINKS[<small>]
        LINKS.get(<int>, ()) ; <row> if <bool> else <row> ; LONG[<slice>][:6] ; min(<row>, <row>)
        divmod(<int>, <int>)
    """,
    "list": """
        [<int>, <int>] ; [] ; list(<ints>) ; sorted(<ints>) ; sorted(<set>) ; <list> + <list>
        <list>[<slice>] ; [<int>] * (<small> % 5) ; <list>.copy() ; TABLE[<slice>] ; <$list>
        [<int> for <x> in <ints>] ; [<int> for <x> in <ints> if <bool>] ; <$list> or <list>
        sorted(<ints>, key=lambda <x>: <int>, reverse=<bool>) ; <list> if <bool> else <list>
        <grid>[<small>] ; heapq.nsmallest(<small>, <ints>) ; list(bytes(<list>))
        sorted(<set>, key=lambda <x>: <int>) ; sorted(<ints>, key=lambda <x>: <float>)
    """,
    "grid": """
        [<list>, <list>] ; [[<int>] * 2 for <x> in range(3)] ; [list(<row>) for <x> in <ints>]
        [list(p) for p in zip(*<grid>)]
        [<list>] * 2 ; [line[:] for line in <grid>] ; <grid>[::-1]
    """,
    "set": """
        {<int>, <small>} ; set(<ints>) ; set() ; <set> | <set> ; <set> & <set> ; <set> - <set>
        <set> ^ <set> ; set(<$frozen>) ; set(<$frozen> | <set>) ; set(<$frozen> - {<small>})
        {<int> for <x> in <ints>} ; {<int> for <x> in <set> if <bool>} ; <set> - PRIMES
        {sum(p) for p in combinations(<set>, 2)} ; set(Counter(<int> for <x> in <set>).values())
        <set>.union(<ints>) ; <set>.intersection(<ints>) ; <set> if <bool> else <set> ; set(<dict>)
    """,
    "dict": """
        {<small>: <int>, <int>: <int>} ; {} ; {<small>: <int> for <x> in <ints>} ; dict(<dict>)
        dict(zip(<ints>, <ints>)) ; dict(enumerate(<ints>)) ; <dict> | <dict>
        dict.fromkeys(<ints>, <int>) ; defaultdict(int, <dict>) ; <dict> if <bool> else <dict>
    """,
    "ints": """
        <row> ; <row> ; <list> ; <list> ; range(<small> % 6) ; range(<small>, <small>, <small>)
        range(3) ; reversed(<list>) ; (<int> for <x> in <ints> if <bool>) ; evens(<ints>)
        map(lambda <x>: <int>, <ints>) ; filter(None, <ints>) ; <dict> ; <dict>.values()
        (p - q for p, q in zip(<ints>, <ints>)) ; (p * q for p, q in enumerate(<ints>, <small>))
        chain(<ints>, <ints>) ; accumulate(<ints>) ; islice(<ints>, <small>) ; map(ord, <str>)
        (p ^ q for p, q in combinations(<row>[:4], 2)) ; (p - q for p, q in pairwise(<ints>))
        (p + q for p, q in product(<row>[:3], range(2))) ; (p for p, _ in groupby(<ints>))
    """,
    "seq": "<row> ; <list> ; <str>",
    "slice": """
        <small>: ; :<small> ; <int>:<int> ; ::-1 ; <small>:<small>:<small> ; 1: ; :-1 ; ::2 ; :
        <small>::-1 ; <maybe>:<maybe>
    """,
}

_LITERALS = {
    "small": ["0", "1", "2", "3", "-1", "-2"],
    "int": [*map(str, range(-2, 11)), "63", "64", *map(str, EDGES[:5])],
    "float": ["0.5", "2.0", "-1.25", "math.inf"],
    "maybe": ["None"],
    "bool": ["True", "False"],
    "str": ['""', '"a"', '"b"', '"ab"', '"."', '"1"'],
    "row": ["()", "(1, 2, 3)"],
    "list": ["[0, 1]", "[2, 0, -1]"],
    "grid": ["[[0, 1], [2, 3]]"],
    "set": ["{1, 2}"],
    "dict": ["{0: 1, 2: 3}"],
}

_SIMPLE = """
    <$int> += <int> ; <$int> *= <small> ; <$int> ^= <int> ; <$int> //= <int> ; <$str> += <str>[:2]
    <$row> += <row>[:2] ; <$int>, <$int> = <int>, <int> ; <$int>, *<$list> = <ints>
    <$int>, <$int> = <ints> ; <$list>.append(<int>) ; <$list>.append(<small>)
    <$list>[<small>] = <int> ; <$list>[<small>] += <int> ; <$list>[<slice>] = <row>[:3]
    <$list>[0], <$list>[<small>] = <int>, <int> ; <$list>.extend(<row>[:3]) ; <$list> += <list>[:2]
    <$list>.insert(<small>, <int>) ; <$list>.remove(<int>) ; <$list>.reverse() ; <$list>.sort()
    del <$list>[<small>] ; del <$list>[<small>:<small>] ; <$list>.clear() ; <$list> = <$list>
    <$set>.add(<int>) ; <$set>.discard(<int>) ; <$set>.remove(<small>) ; <$set> |= <set>
    <$set> -= <set> ; <$set> &= <set> ; <$set> ^= <set> ; <$set>.update(<ints>) ; <$set> = <$set>
    <$dict>[<small>] = <int> ; <$dict>[<int>] = <int> ; <$dict>[<small>] += <int>
    del <$dict>[<small>] ; <$dict>.update(<dict>) ; <$dict> = <$dict> ; assert <bool> or <bool>
    <$grid>[<small>][<small>] = <int> ; <$grid>[<small>].append(<int>) ; <$grid>.append(<list>)
    heapq.heappush(<$list>, <int>) ; heapq.heapify(<$list>) ; bisect.insort(<$list>, <int>)
"""

_ERRORS = ["IndexError", "KeyError", "ValueError", "ZeroDivisionError", "LookupError", "Exception"]
_SNAPSHOTS = {
    "list": "tuple({})",
    "set": "frozenset({})",
    "dict": "tuple({}.items())",
    "grid": "tuple(map(tuple, {}))",
    "float": "math.floor(8 * {})",
}
_KINDS = ["int", "int", "bool", "str", "row", "list", "list", "set", "dict", "maybe"]
_KINDS += ["small", "grid", "float"]
_PLACEHOLDER = re.compile(r"<(\$?[a-z]+)>")


def _templates(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(" ; ")]


_TEMPLATES = {kind: _templates(text) for kind, text in _EXPRESSIONS.items()}


class _Writer:
    def __init__(self, random):
        self.random = random
        self.variables = {"int": ["a", "b", "big"], "small": ["i", "j"], "str": ["text"]}
        self.variables |= {"row": ["row", "three"], "frozen": ["members"]}
        self.made = []
        self.count = 0

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def variable(self, kind):
        """A variable of a kind. One that is missing is set at the start of the function."""
        names = self.variables.get(kind, [])
        if not names or (kind in ("list", "set", "dict") and len(names) < 2 and self.chance(0.3)):
            name = self.fresh(kind)
            starts = {"list": ["list(row)", "list(three)", "[a, b, i]"], "set": ["set(members)"]}
            value = self.random.choice(starts.get(kind, []) + _LITERALS[kind])
            self.made.append(f"{name} = {value}")
            self.variables.setdefault(kind, []).append(name)
        return self.random.choice(self.variables[kind])

    def chance(self, probability):
        return self.random.random() < probability

    def expression(self, kind, depth, bound=()):
        if kind in _LITERALS and (depth <= 0 or self.chance(0.2)):
            if kind in ("int", "small") and bound and self.chance(0.6):
                return self.random.choice(bound) + ("" if kind == "int" else " % 4")
            return self.variable(kind) if self.chance(0.7) else self.random.choice(_LITERALS[kind])
        choices = _TEMPLATES[kind][:5] if depth <= 0 and kind == "ints" else _TEMPLATES[kind]
        return self.fill(self.random.choice(choices), depth - 1, bound)

    def fill(self, template, depth, bound=()):
        own = self.fresh("x")

        def part(match):
            kind = match[1]
            if kind == "x":
                return own
            if kind.startswith("$"):
                return self.variable(kind[1:])
            inside = "<x>" in template and kind in ("int", "small", "bool")
            text = self.expression(kind, depth, (*bound, own) if inside else bound)
            return text if kind == "slice" or text.isidentifier() else f"({text})"

        return _PLACEHOLDER.sub(part, template)

    def output(self, kind, text):
        self.count += 1
        return f"yield {self.count}, " + _SNAPSHOTS.get(kind, "{}").format(f"({text})")

    def block(self, depth, in_loop, most=3):
        count = self.random.randint(1, most)
        return [line for _ in range(count) for line in self.statement(depth, in_loop)]

    def suite(self, header, depth, in_loop, first=()):
        lines = [*first, *self.block(depth - 1, in_loop, 2)]
        return [self.fill(header, 1), *("    " + line for line in lines)]

    def statement(self, depth, in_loop):
        kind, roll = self.random.choice(_KINDS), self.random.random()
        if depth > 0 and roll < 0.4:
            return self.compound(depth, in_loop)
        if in_loop and self.chance(0.15):
            jump = self.random.choice(["break", "continue", "return"])
            return [self.fill("if <bool>:", 1), f"    {jump}"]
        if roll < 0.55 and self.chance(0.7):
            return [self.output(kind, self.expression(kind, self.random.randint(1, 3)))]
        if self.chance(0.35):
            return [f"{self.variable(kind)} = {self.expression(kind, 1 if in_loop else 2)}"]
        return [self.fill(self.random.choice(_templates(_SIMPLE)), self.random.randint(0, 1))]

    def compound(self, depth, in_loop):
        form = self.random.choice(["if", "if", "for", "for", "while", "try", "try", "match", "def"])
        if form == "try":
            handler = f"except {self.random.choice(_ERRORS)}:"
            return self.suite("try:", depth, in_loop) + self.suite(handler, depth, in_loop)
        if form == "match":
            cases = ["case (0, <$int>):", "case [<$int>, *<$list>] if <bool>:", "case () | (1, _):"]
            cases = self.random.sample(cases, 2)
            lines = [line for case in cases for line in self.suite(case, depth, in_loop)]
            return [self.fill("match <row>:", 1), *("    " + line for line in lines)]
        if form == "def":
            name, changed = self.fresh("helper"), self.variable("int")
            lines = [f"def {name}(n):", f"    nonlocal {changed}", f"    {changed} += n"]
            lines += ["    return " + self.expression("int", 2, ("n",))]
            return [*lines, self.output("int", self.fill(f"<int> + {name}(<small>)", 0))]
        if form == "if":
            lines = self.suite("if <bool>:", depth, in_loop)
        elif form == "for":
            source = self.random.choice(["tuple(<ints>)", "<row>", "range(<small> % 5)", "<set>"])
            source = self.random.choice([source, "evens(<row>)", "<ints>"])
            fuel = self.fresh("turns")
            self.made.append(f"{fuel} = 0")
            limit = [] if "<ints>" not in source else [f"{fuel} += 1", f"assert {fuel} < 40"]
            lines = self.suite(f"for <$int> in {source}:", depth, True, limit)
        else:
            fuel = self.fresh("turns")
            header = f"while {fuel} < 5 and (<bool> or {fuel} < j):"
            lines = [f"{fuel} = 0", *self.suite(header, depth, True, [f"{fuel} += 1"])]
        return lines + (self.suite("else:", depth, in_loop) if self.chance(0.35) else [])


def program(random):
    """The source of some rules, which end by showing the variables that they have changed."""
    writer = _Writer(random)
    body = writer.block(2, False, 4)
    changed = re.findall(r"\w+", "\n".join(line for line in body if "yield" not in line))
    for kind, names in writer.variables.items():
        body += [writer.output(kind, name) for name in names if name in changed]
    lines = [
        "a, b, big, i, j, text, row, three, members = state",
        *writer.made,
        *body,
        "yield 0, 0",
    ]
    return PREAMBLE + "def moves(state):\n" + "".join(f"    {line}\n" for line in lines)


def states(random, count=24):
    """States whose ranges and lengths vary from one program to the next."""
    low, high = random.choice([(-9, 9), (0, 7), (1, 4), (-3, 300), (0, 1)])
    longest, alphabet = random.choice([3, 5, 12]), random.choice(["ab", "abc.#", "0123-", "a1 B."])

    def several(draw):
        return [draw() for _ in range(random.randint(0, longest) if random.random() < 0.5 else 3)]

    def number():
        return random.randint(low, high)

    def state():
        big = min(max(random.choice(EDGES) + random.randint(-2, 2), EDGES[1]), EDGES[0])
        numbers = number(), random.randint(-4, 6), big if random.random() < 0.4 else number()
        indices = random.randint(0, 2), random.randint(-3, 3)
        text = "".join(several(lambda: random.choice(alphabet)))
        rows = tuple(several(number)), (number(), number(), number())
        return *numbers, *indices, text, *rows, frozenset(several(number))

    return [state() for _ in range(count)]
