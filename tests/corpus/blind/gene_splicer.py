"""Turn one strand into another by applying rewrite rules; strands over 8 bases fall apart."""
import re

RULES = re.findall(r"(\w+) => (\w+)", """
    A => CG
    C => TA
    G => AT
    TT => G
    GA => AG
    CT => TC
    AC => T
    GG => C
""")

START = "A"
GOAL = "GATTACAG"


def moves(strand):
    results = {
        strand[:m.start()] + new + strand[m.start() + len(old):]
        for old, new in RULES
        for m in re.finditer(f"(?={old})", strand)
    }
    return sorted(filter(lambda s: len(s) <= 8, results))
