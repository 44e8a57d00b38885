"""Random rule programs, and states to run them on. `templates` has what they are made of."""

import re
from typing import NamedTuple

from templates import DATA, EDGES, LARGE, LIBRARY, LITERALS, NUMPY, ODD, ODD_VALUES, PLAIN, WIDE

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
    assert len(items) < 9999  # or a loop over it might never end
    items.append(item)
    return len(items)
"""

_ERRORS = ["IndexError", "KeyError", "ValueError", "ZeroDivisionError", "LookupError", "Exception"]
_SNAPSHOTS = {
    "list": "tuple({})",
    "set": "frozenset({})",
    "dict": "tuple({}.items())",
    "deque": "tuple({})",
    "thing": "type({}).__name__",
    "grid": "tuple(map(tuple, {}))",
    "float": "math.floor(8 * {})",
}
_CHECKSUMS = {
    **dict.fromkeys(("list", "row"), "checksum({})"),
    "set": "sum(p % 1009 * (p % 13) + 1 for p in {})",
    "dict": "checksum(p % 1009 * 7 + q % 1009 for p, q in {}.items())",
    "grid": "checksum(map(checksum, {}))",
    "str": "checksum(map(ord, {}))",
}
"""LLVM would take minutes over the packed form of a long result."""
_KINDS = ["int", "int", "bool", "str", "row", "list", "list", "set", "dict", "maybe"]
_KINDS += ["small", "grid", "float"]
_PLACEHOLDER = re.compile(r"<(\$?[a-z]+)>")


def _templates(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(" ; ")]


def _parsed(themes):
    return {kind: _templates(text) for kind, text in themes.items()}


_PLAIN, _ODD_VALUES = _parsed(PLAIN), _templates(ODD_VALUES)
_THEMES = {"plain": {}, "library": _parsed(LIBRARY), "large": _parsed(LARGE), "odd": _parsed(ODD)}
_THEMES |= {"numpy": _parsed(NUMPY), "wide": _parsed(WIDE)}
_FIELDS = "a", "b", "big", "i", "j", "text", "row", "three", "members", "huge"
_SIZES = [0, 1, 2, 3, 3, 4, 6, 7, 8, 9, 12, 13, 16, 17, 32, 33, 64, 65, 65, 66, 90, 256, 257]
_DTYPES = "uint8", "int8", "int16", "int64", "int64", "uint64", "float32", "float64", "bool_"


class _Writer:
    def __init__(self, random, theme):
        self.random, self.theme = random, theme
        self.odd_values, self.odd = _ODD_VALUES[random.randrange(len(_ODD_VALUES) - 3) :][:8], {}
        self.assigned = set()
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
            starts["deque"] = ["deque(row)", "deque(three)"]
            if self.theme is _THEMES["large"]:
                starts = {"list": ["list(NUMBERS)"] * 4, "dict": ["dict(TOLLS)"] * 3}
                starts["set"] = ["set(MEMBERS)", "set(NUMBERS)", "set(members)"]
            value = self.random.choice(starts.get(kind, []) + LITERALS.get(kind, []))
            self.made.append(f"{name} = {value}")
            self.variables.setdefault(kind, []).append(name)
            self.assigned.update([name] if kind in _SNAPSHOTS else [])
        return self.random.choice(self.variables[kind])

    def chance(self, probability):
        return self.random.random() < probability

    def expression(self, kind, depth, bound=()):
        if kind == "odd" or (kind == "thing" and depth <= 0 and self.chance(0.4)):
            self.odd[name := self.fresh("ODD")] = self.random.choice(self.odd_values)
            return name
        if kind == "scalar" and depth <= 0:
            return self.fill(self.random.choice(self.theme[kind][:5]), depth - 1, bound)
        if kind == "thing" and depth > -2:
            return self.fill(self.template(kind), depth - 1, bound)
        if kind in LITERALS and (depth <= 0 or self.chance(0.2)):
            if kind in ("int", "small") and bound and self.chance(0.6):
                return self.random.choice(bound) + ("" if kind == "int" else " % 4")
            return self.variable(kind) if self.chance(0.7) else self.random.choice(LITERALS[kind])
        if kind == "ints" and depth <= 0:
            return self.fill(self.random.choice(_PLAIN[kind][:5]), depth - 1, bound)
        return self.fill(self.template(kind), depth - 1, bound)

    def template(self, kind):
        is_themed = kind in self.theme and (kind not in _PLAIN or self.chance(0.6))
        return self.random.choice((self.theme if is_themed else _PLAIN)[kind])

    def target(self, kind):
        """A variable that may be changed, and so is shown at the end."""
        self.assigned.add(name := self.variable(kind))
        return name

    def fill(self, template, depth, bound=()):
        own = self.fresh("x")

        def part(match):
            kind = match[1]
            if kind == "x":
                return own
            if kind.startswith("$"):
                return self.target(kind[1:])
            inside = "<x>" in template and kind in ("int", "small", "bool")
            text = self.expression(kind, depth, (*bound, own) if inside else bound)
            return text if kind == "slice" or text.isidentifier() else f"({text})"

        return _PLACEHOLDER.sub(part, template)

    def output(self, kind, text):
        self.count += 1
        forms = _SNAPSHOTS | _CHECKSUMS if self.theme is _THEMES["large"] else _SNAPSHOTS
        return f"yield {self.count}, " + forms.get(kind, "{}").format(f"({text})")

    def block(self, depth, in_loop, most=3):
        count = self.random.randint(1, most)
        return [line for _ in range(count) for line in self.statement(depth, in_loop)]

    def suite(self, header, depth, in_loop, first=()):
        lines = [*first, *self.block(depth - 1, in_loop, 2)]
        return [self.fill(header, 1), *("    " + line for line in lines)]

    def statement(self, depth, in_loop):
        kind, roll = self.random.choice(_KINDS), self.random.random()
        if self.theme and self.chance(0.5):
            kind = self.random.choice(["int", "int", "bool", "bool", "str"])
        if depth > 0 and roll < 0.4:
            return self.compound(depth, in_loop)
        if in_loop and self.chance(0.15):
            jump = self.random.choice(["break", "continue", "return"])
            return [self.fill("if <bool>:", 1), f"    {jump}"]
        if self.chance(0.45):
            return [self.output(kind, self.expression(kind, self.random.randint(1, 3)))]
        if self.chance(0.25):
            return [f"{self.target(kind)} = {self.expression(kind, 1 if in_loop else 2)}"]
        return [self.fill(self.template("statement"), self.random.randint(0, 1))]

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
            name, changed = self.fresh("helper"), self.target("int")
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

    def data(self, name):
        """The definition of some captured data, whose size is at or just past a threshold."""
        choice, size = self.random.choice, self.random.choice(_SIZES)
        low, high = choice([(0, 9), (0, 70), (-40, 40), (0, 5000), (-(2**40), 2**40)])
        parts = {
            "numbers": f"spread({self.random.randrange(99)}, {size}, {low}, {high})",
            "keys": f"range({choice([0, -3])}, {size * (step := choice([1, 1, 3, 99]))}, {step})",
            "width": str(choice([1, 3, 5, 10])),
            "dtype": choice(_DTYPES),
        }
        part = lambda match: parts.get(match[1]) or choice(self.odd_values)  # noqa: E731
        return f"{name} = {_PLACEHOLDER.sub(part, DATA[name])}"


class Program(NamedTuple):
    """`source` needs the shared definitions before it. `data` names what it captures besides."""

    theme: str
    source: str
    states: list
    data: list


def program(random):
    """Some rules, which end by showing the variables that they have changed."""
    theme = random.choice(list(_THEMES))
    # A fault takes little to show, and short programs are far quicker to compile.
    longest = random.choice([100, 100, 100, 150, 150, 200, 300, 600])
    while True:
        writer = _Writer(random, _THEMES[theme])
        body = writer.block(random.choice([0, 1, 1, 2]), False, 2)
        if 25 <= len("".join(body)) <= longest:
            break
    # A list that doubles at each of so many turns would exhaust the memory in CPython.
    caps = "".join(f" and len({name}) < 9999" for name in writer.variables.get("list", []))
    body = [re.sub(r"(?<=assert turns)\d+ < 40$", rf"\g<0>{caps}", line) for line in body]
    changed = re.findall(r"\w+", "\n".join(line for line in body if "yield" not in line))
    for kind, names in writer.variables.items():
        shown = [name for name in names if name in changed and name in writer.assigned]
        body += [writer.output(kind, name) for name in shown]
    lines = [*writer.made, *body, "yield 0, 0"]
    words = set(re.findall(r"\w+", "\n".join(lines)))
    fields = [name for name in _FIELDS if name in words or name == "i"]
    data = sorted(words & DATA.keys())
    definitions = [*map(writer.data, data), *(f"{it} = {writer.odd[it]}" for it in writer.odd)]
    header = [*definitions, "def moves(state):", f"    {', '.join(fields)}, = state"]
    source = "\n".join([*header, *(f"    {line}" for line in lines), ""])
    return Program(theme, source, _states(random, fields), data)


def _states(random, fields, count=12):
    """States whose ranges and lengths vary from one program to the next."""
    low, high = random.choice([(-9, 9), (0, 7), (1, 4), (-3, 300), (0, 1)])
    longest, alphabet = random.choice([3, 5, 12]), random.choice(["ab", "abc.#", "0123-", "a1 B."])

    bits = random.choice([64, 65, 100, 128, 130])

    def several(draw):
        return [draw() for _ in range(random.randint(0, longest) if random.random() < 0.5 else 3)]

    def number():
        return random.randint(low, high)

    def huge():
        size = random.choice([number(), 2**bits - 1, random.getrandbits(bits), 2**63, 2**64])
        return -size if low < 0 and random.random() < 0.4 else size

    def state():
        big = min(max(random.choice(EDGES) + random.randint(-2, 2), EDGES[1]), EDGES[0])
        numbers = number(), random.randint(-4, 6), big if random.random() < 0.4 else number()
        indices = random.randint(0, 2), random.randint(-3, 3)
        text = "".join(several(lambda: random.choice(alphabet)))
        rows = tuple(several(number)), (number(), number(), number())
        return *numbers, *indices, text, *rows, frozenset(several(number)), huge()

    places = list(map(_FIELDS.index, fields))
    return list(dict.fromkeys(tuple(map(state().__getitem__, places)) for _ in range(count)))
