"""The context: an array of words that each thread passes to the rules that it runs.

The fixed slots come first, then a slot for each memoised helper, then two for each table of
captured data: its address, and its last index.
"""

ARENA_TOP = 0
"""The arena's next free byte."""
ARENA_END = 1
ARENA_FLOOR = 2
"""The end of the part of the arena that outlives a state, because memos point into it."""
ARENA_START = 3
FUEL = 4
"""How many more iterations loops may take."""
DEFERRED = 5
"""The address of a memoised call that was too deep to make where it arose, or 0."""
EVICTIONS = 6
"""How often the memos have been dropped to make room."""

MEMOS = 7
MAX_MEMOS = 25
TABLES = MEMOS + MAX_MEMOS
