"""What compiled rules keep in memory: tables of captured data, and an arena for scratch objects.

Every function gets `%context`, whose slots `runtime/context_slots.py` names.
"""

from array import array
from collections.abc import Sequence
from typing import Any

from fewest.compiler.backend.builder import builder, pointer
from fewest.compiler.backend.ir import INVARIANT, ConstantArray, Operand
from fewest.compiler.values import integers
from fewest.compiler.values.abstract import Int
from fewest.compiler.values.guards import guard, guard_resource
from fewest.compiler.values.integers import IntLike
from fewest.compiler.values.words import Word, words_for
from fewest.runtime.context_slots import ARENA_END, ARENA_TOP, FUEL, TABLES


def _slot(index: int) -> str:
    return builder.element("%context", index)


def read_context(index: int) -> Int:
    return Int(builder.load(_slot(index)), -(1 << 60), 1 << 60)


def write_context(index: int, number: IntLike) -> None:
    builder.store(integers.as_int(number).ref, _slot(index))


def burn_fuel(is_finite: bool = False) -> None:
    """Count an iteration of a loop, and give up on one that may never end."""
    if not builder.kernel_mode:
        fuel = integers.subtract(read_context(FUEL), 1)
        write_context(FUEL, fuel)
        (guard_resource if is_finite else guard)(integers.less(0, fuel))


def allocate(words: IntLike) -> Int:
    """The address of room that lasts until the next state."""
    builder.unit.uses_arena = True
    guard(integers.at_most(words, 1 << 40))
    address = read_context(ARENA_TOP)
    top = integers.add(address, integers.multiply(integers.as_int(words).within(0, 1 << 40), 8))
    guard_resource(integers.at_most(top, read_context(ARENA_END)))
    write_context(ARENA_TOP, top)
    return address


def copy_words(target: Operand, source: Operand, words: IntLike) -> None:
    size = builder.binary("shl", integers.as_int(words).ref, 3)
    places = ("ptr", pointer(target)), ("ptr", pointer(source))
    builder.call("llvm.memmove", "void", *places, ("i64", size), ("i1", "false"))


def rounded(low: int, high: int) -> tuple[int, int]:
    """A range widened to powers of two, so that similar data share their code."""
    return (0 if low >= 0 else -1 << (~low).bit_length()), (1 << max(0, high).bit_length()) - 1


class ConstantTable:
    """Whole numbers that compiled code can index.

    Only a word's worth is built into the code, or a `range`, which is computed.
    """

    _progression: range | None = None

    def __init__(self, numbers: Sequence[int], bounds: tuple[int, int] | None = None) -> None:
        self.low, self.high = map(int, bounds or (min(numbers, default=0), max(numbers, default=0)))
        self.width = (self.high - self.low).bit_length()
        self.packed: int | None = None
        if bounds is None and self.width * len(numbers) <= 64:
            places = enumerate(numbers if self.width else ())
            self.packed = sum(number - self.low << self.width * i for i, number in places)
            return
        if bounds is None and len(numbers) > 32:
            self.low, self.high = rounded(self.low, self.high)
        if type(numbers) is range:
            self._progression = numbers
            return
        needed = max(self.high, ~self.low).bit_length() + (self.low < 0)
        code = next(code for code in "BHIQ" if array(code).itemsize * 8 >= needed)
        self.data = array(code.lower() if self.low < 0 else code, numbers)

    @property
    def source(self) -> Any:
        """What a compiled rule keeps of it."""
        return self.data

    def load(self, index: IntLike) -> Int:
        """The number at an index that is in range."""
        if self.packed is not None:
            offset = (Word(integers.as_int(index).ref) * self.width).low()
            field = Word(self.packed).field(Int(offset, 0, 63), self.width)
            return Int((field + self.low).low(), self.low, self.high)
        if (numbers := self._progression) is not None:
            number = Word(integers.as_int(index).ref) * numbers.step + numbers.start
            return Int(number.low(), self.low, self.high)
        item = f"i{8 * self.data.itemsize}"
        place = pointer(self._address(item), integers.as_int(index).ref, item)
        ref = builder.load(place, item, INVARIANT)
        if item != "i64":
            ref = builder.cast("sext" if self.low < 0 else "zext", ref, item, "i64")
        return Int(ref, self.low, self.high)

    def _address(self, item: str) -> str:
        slot = TABLES + 2 * builder.unit.tables.setdefault(self, len(builder.unit.tables))
        if not builder.kernel_mode:
            return builder.load(_slot(slot), "i64", INVARIANT)
        # A kernel has no context, and its tables are constants anyway.
        builder.unit.module.constants[f"@table{slot}"] = ConstantArray(item, tuple(self.data))
        return builder.to_address(f"@table{slot}")


def look_up(numbers: Sequence[int], index: Int) -> Int:
    """`numbers[index]` for a short list of constants."""
    key = ("table", tuple(numbers))
    if (position := index.refined().known) is not None:
        return Int(numbers[position])
    if key[1] == tuple(range(numbers[0], numbers[0] + len(numbers))):
        return integers.add(index.as_kind(int), numbers[0])
    if key not in builder.unit.memo:
        builder.unit.memo[key] = ConstantTable(numbers)
    table: ConstantTable = builder.unit.memo[key]
    return table.load(index)


def look_up_word(codes: Sequence[int], bits: int, index: Int) -> Word:
    """`codes[index]` for constants of any width."""
    if bits < 64:
        return Word(look_up(codes, index).ref)
    columns = ([Word(code >> 64 * k).low() for code in codes] for k in range(words_for(bits)))
    return Word.from_parts(look_up(column, index).ref for column in columns)  # type: ignore[arg-type]
