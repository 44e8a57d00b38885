"""Random rules whose variables hold containers of any size and type, and share them.

Nearly every statement is valid for any value, so the programs are all branches, loops and aliases.
"""

import re

from programs import Program

VALUES = {
    "list": """
        [] ; [<n>] ; [<n>, <n>, <n>] ; [<n>] * i ; [<n>] * 100 ; [0] * (i + 9) ; list(row)
        RISING[i : i + 20] ; [<item>, <item>] ; [n for n in row if n > i] ; list(text) ; RISING[:]
    """,
    "deque": "deque() ; deque(row) ; deque([<n>] * 70) ; deque([<item>])",
    "set": "set() ; {<n>} ; {<n>, <n>, 1} ; set(row) ; set(RISING) ; set(members) ; {(i, 1)}",
    "dict": """
        {} ; {0: <item>} ; {<n>: <n>, 1: 2} ; dict.fromkeys(row, <n>) ; dict(enumerate(RISING))
        Counter(row) ; {(i, 1): <item>}
    """,
    "Lamp": "Lamp(<test>) ; Lamp(True)",
    "Bag": "Bag(<list>) ; Bag(<item>)",
    "rows": """
        [<list>, <list>] ; [<list>] * 2 ; [[<n>, 1] for _ in row] ; (<list>, <n>) ; (<list>,) * i
    """,
    "item": """
        <n> ; <n> ; <n> ; <n> ; None ; a / 2 ; <test> ; text ; "xy"[i % 2] ; (<n>, <n>) ; row
        row[:i] ; members ; Point(<n>, 1) ; COLOURS[i] ; a * 2**40
    """,
    "n": "a ; b ; i ; 0 ; 7 ; 300 ; -5 ; a + b ; k ; k * 50",
    "test": "a > 0 ; b > 1 ; i == 1 ; a % 2 == 0 ; k % 2 == 1 ; len(row) > 2 ; k < b ; bool(<v>)",
}
CHANGES = {
    "list": """
        @.append(<item>) ; @.append(<n>) ; @ and @.pop() ; @.clear() ; @.reverse() ; @ += [<item>]
        @[:1] = [<item>] ; @.insert(i, <item>) ; @[i] = <item> ; @[-1] = <n> ; del @[:i] ; @ *= 2
        @.extend(row) ; <w> = @[:] ; <w> = @[i:] ; <w> = @ + [<item>] ; <w> = tuple(@)
        @ and @.pop(0)
    """,
    "deque": """
        @.append(<item>) ; @ and @.popleft() ; @.appendleft(<n>) ; @.rotate() ; <w> = @.copy()
    """,
    "set": """
        @.add(<n>) ; @.discard(<n>) ; @.add((b, 2)) ; @ |= {<n>} ; @ -= {<n>} ; @.clear()
        @.add(None)
        <w> = @ | {<n>} ; <w> = frozenset(@) ; <w> = @.copy() ; @.update(row) ; yield #, <n> in @
    """,
    "dict": """
        @[<n>] = <item> ; @.pop(<n>, 0) ; @.setdefault(<n>, <item>) ; @.clear() ; <w> = dict(@)
        <w> = @.get(<n>) ; @[0] = <v> ; @.update({<n>: 1}) ; yield #, <n> in @
    """,
    "Lamp": "@.watts = <n> ; @.volts = <n>",
    "Bag": "@.items = <v> ; <w> = @.items ; @.items = <item> ; poke(@.items, <n>)",
    "rows": "@ and poke(@[0], <n>) ; @ and poke(@[i % len(@)], <n>) ; <w> = @[-1] if @ else 0",
}
"""What may be done to a variable `@`, once it is known to be of a kind."""

ANY = """
    <w> = <value> ; <w> = <value> ; <w> = <value> if <test> else <value> ; <w> = <v> ; <w> = <v>
    <w> = <value> if <test> else None ; <w> = <v> if <test> else <v> ; u, v = v, u
    <w> = <v> or <v>
    <w> = pick(<v>, <value>, <test>) ; <w> = copy.copy(<v>) ; <w> = copy.deepcopy(<v>)
    poke(<v>, <n>)
    yield #, <v> == <v> ; yield #, <v> is <v> ; yield #, size(<v>) > 4 ; <w> = (<v>, <v>)[i % 2]
"""
BLOCKS = """
    if <test>: ; if <test>: ; for k in row: ; for k in range(i + 1): ; for k in range(2):
    for k in evens(row): ; for k in members: ; for <w> in <value>, <value>: ; try:
"""

_PREAMBLE = """\
RISING = list(range(100, 200))
class Bag:
    def __init__(self, items): self.items = items
def pick(one, other, test):
    if test:
        return one
    return other
def poke(it, n):
    if isinstance(it, (list, deque)): it.append(n)
    elif isinstance(it, set): it.add(n)
    elif isinstance(it, dict): it[1] = n
def size(it):
    return len(it) if isinstance(it, (list, tuple, deque, set, frozenset, dict, str)) else 0
def digest(it, depth=2):
    if isinstance(it, (int, float)): return int(2 * it) % 1009 + isinstance(it, (bool, float))
    if isinstance(it, Lamp): return it.watts % 1009 + 3
    if depth == 0 or isinstance(it, str): return size(it) + 5
    if isinstance(it, Bag): return digest(it.items, depth - 1) + 7
    total = 11 + isinstance(it, tuple)
    if isinstance(it, (set, frozenset)):
        total += sum(digest(each, 0) for each in it)
    elif isinstance(it, dict):
        for key, each in it.items():
            total = (31 * total + digest(key, 0) + 3 * digest(each, depth - 1)) % 1009
    elif isinstance(it, (list, tuple, deque)):
        for each in it:
            total = (31 * total + digest(each, depth - 1)) % 1009
    return total % 1009
def moves(state):
    a, b, i, text, row, members = state
    k = 0
"""


def _options(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(" ; ")]


class _Writer:
    def __init__(self, random):
        self.random, self.sites = random, 0
        self.kinds = random.sample(list(CHANGES), random.choice([1, 1, 2]))

    def fill(self, template):
        def part(match):
            if match[0] == "#":
                self.sites += 1
                return str(self.sites)
            if (name := match[1]) in "vw":
                return self.random.choice("uv")
            name = self.random.choice([*self.kinds * 4, "item"]) if name == "value" else name
            return f"({self.choose(VALUES[name])})"

        return re.sub(r"<([A-Za-z]+)>|#", part, template)

    def choose(self, text):
        return self.fill(self.random.choice(_options(text)))

    def block(self, depth, in_loop=False):
        statements = (self.statement(depth, in_loop) for _ in range(self.random.randint(1, 2)))
        return ["    " + line for lines in statements for line in lines]

    def statement(self, depth, in_loop):
        roll = self.random.random()
        if depth and roll < 0.5:
            header = self.choose(BLOCKS)
            lines = [header, *self.block(depth - 1, in_loop or header.startswith("for"))]
            if header == "try:":
                lines += ["    (0, 1)[i]", *self.block(0), "except IndexError:", *self.block(0)]
            return lines + (["else:", *self.block(0)] if self.random.random() < 0.25 else [])
        if in_loop and roll > 0.9:
            return [self.fill("if <test>: ") + self.random.choice(["break", "continue"])]
        if self.random.random() < 0.5:
            return [self.choose(ANY)]
        kind, name = self.random.choice(self.kinds), self.random.choice("uv")
        tested = "(list, tuple)" if kind == "rows" else kind
        change = self.choose(CHANGES[kind]).replace("@", name)
        return [f"if isinstance({name}, {tested}): {change}"]


def program(random):
    writer = _Writer(random)
    start = [writer.fill(f"    {name} = <value>") for name in "uv"]
    start[1] = random.choice([start[1], start[1], "    v = u", "    v = None"])
    body = [
        line for _ in range(random.randint(1, 2)) for line in writer.block(random.randint(1, 2))
    ]
    source = _PREAMBLE + "\n".join([*start, *body, "    yield 0, (digest(u), digest(v))\n"])

    def state():
        numbers = random.randint(-3, 9), random.randint(-2, 4), random.randint(0, 2)
        row = tuple(random.choices(range(7), k=random.randint(0, 4)))
        return *numbers, "abc"[: random.randint(0, 3)], row, frozenset(row[1:])

    return Program("merges", source, list(dict.fromkeys(state() for _ in range(24))), ["RISING"])
