"""The intermediate representation: modules, functions, basic blocks and instructions, as records.

It is a subset of LLVM's, in static single assignment form, with two additions that the passes need
to see: `Guard` and `CountResult`. `printer.py` turns it into LLVM assembly at the very end.
"""

from typing import NamedTuple, TypeAlias

Operand: TypeAlias = str | int
"""A register such as "%v7", a global such as "@table1", or a constant."""

Type: TypeAlias = str
"""An LLVM type, such as "i64", "ptr" or "<8 x i1>"."""

FALLBACK = "fallback"
"""The label of the block in which a function leaves its arguments to CPython."""

UNSURE, MISFIT = -1, -2
"""What a function returns from that block, and what a rule does if only a result did not fit."""

INVARIANT = "invariant"
"""The detail of a load from memory that never changes."""

SPECULATIVE = "speculative"
"""The detail of a store to the next result's slot: harmless unless a `CountResult` follows."""

ATOMIC = "atomic"
"""The detail of a load with acquire ordering, or a store with release ordering."""

UNALIGNED = "unaligned"
"""The detail of a load or store of a vector at an address that is not aligned as vectors are."""


class Instruction(NamedTuple):
    """`result = opcode operands`. `InstructionWriter` shows the operands of each opcode."""

    result: str
    """The register that it defines, or "" if its type is void."""
    opcode: str
    type: Type
    operands: tuple[Operand, ...]
    operand_types: tuple[Type, ...]
    detail: str
    """A comparison's predicate, a callee, an element type, a field's index or a flag."""


class Guard(NamedTuple):
    """Go to the fallback block unless this one-bit operand is true."""

    bit: Operand
    is_on_output: bool = False
    """Whether it only checks that a result fits, so that later code assumes nothing."""


class CountResult(NamedTuple):
    """Add a one-bit operand to the number of results, which is kept at the pointer `counter`."""

    counter: str
    bit: Operand = "true"


Statement: TypeAlias = Instruction | Guard | CountResult


class Phi(NamedTuple):
    """A 64-bit register whose value depends on the block that control came from."""

    result: str
    sources: "list[tuple[Operand, Block]]"


class Block:
    """A basic block. It stays open after control has left it, so that merges can add conversions.

    It ends in a `ret` instruction, or else goes to its `targets`.
    """

    __slots__ = ("label", "phis", "selector", "statements", "targets")

    def __init__(self, label: str) -> None:
        self.label = label
        self.phis: list[Phi] = []
        self.statements: list[Statement] = []
        self.selector: Operand = ""
        self.targets: tuple[Block, ...] = ()

    def terminate(self, *targets: "Block", by: Operand = "") -> None:
        """End with a jump, a branch on a bit (true first), or a switch among three or more."""
        self.targets = targets
        self.selector = by


class Parameter(NamedTuple):
    name: str
    type: Type = "i64"
    attributes: str = ""


class Function:
    """A function that returns a 64-bit word.

    `entry` holds its stack allocations. `blocks` are ordered so that only loops jump backwards.
    """

    def __init__(self, name: str, parameters: list[Parameter], exported: bool) -> None:
        self.name = name
        self.parameters = parameters
        self.exported = exported
        self.attributes = ["nounwind"]
        self.entry = Block("entry")
        self.blocks: list[Block] = []
        self.fallback = Block(FALLBACK)

    def stack_pointers(self) -> set[str]:
        """The registers that point into its stack frame."""
        return {each.result for each in self.entry.statements if type(each) is Instruction}


class ConstantArray(NamedTuple):
    item: Type
    numbers: tuple[int, ...]


class Module:
    """The functions that are compiled together, and their global constants by name."""

    def __init__(self) -> None:
        self.functions: list[Function] = []
        self.constants: dict[str, ConstantArray] = {}
