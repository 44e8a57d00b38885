"""The kernel that compiled rules call to search their scratch sets and dicts."""

from fewest.compiler.lowlevel import Halves, Struct, Words, leading_zeros
from fewest.compiler.values.memory import END, TOP

MOST_SCANNED = 6
FEWEST_SLOTS = 128
ABSENT, NO_ROOM = -1, -2


class Index(Struct):
    """A hash table of positions among a container's entries, covering the first `covered`."""

    slots: Halves
    size: int
    covered: int


def find_entry(
    context: Words, index: Index, entries: Words, count: int, key: Words, *, words: int, stride: int
) -> int:
    """The position of the entry that starts with the words of a key."""

    def matches(position: int) -> bool:
        difference = 0
        for word in range(words):
            difference |= entries[position * stride + word] ^ key[word]
        return difference == 0

    def home(start: Words) -> int:
        mixed = 0
        for word in range(words):
            mixed = (mixed + start[word]) * 0x9E3779B97F4A7C15
        return mixed >> leading_zeros(index.size) + 1

    if count <= MOST_SCANNED:
        for position in range(count):
            if matches(position):
                return position
        return ABSENT
    if 2 * count > index.size and not _enlarge(context, index, count):
        return NO_ROOM
    slots, mask = index.slots, index.size - 1
    for position in range(index.covered, count):
        slot = home(entries + position * stride)
        while slots[slot]:
            slot = slot + 1 & mask
        slots[slot] = position + 1
    index.covered = count
    slot = home(key)
    while slots[slot]:
        if matches(slots[slot] - 1):
            return slots[slot] - 1
        slot = slot + 1 & mask
    return ABSENT


def _enlarge(context: Words, index: Index, count: int) -> bool:
    size = max(FEWEST_SLOTS, 1 << 66 - leading_zeros(count))
    if context[TOP] + 4 * size > context[END]:
        return False
    slots = Halves(context[TOP])
    context[TOP] += 4 * size
    for slot in range(size):
        slots[slot] = 0
    index.slots, index.size, index.covered = slots, size, 0
    return True
