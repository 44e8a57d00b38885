"""The IR builder: the point that compiling has reached, and what is known there.

Every part of the compiler writes through the one object `builder`. `compiling` holds a lock on it.
"""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from fewest.compiler.backend.instructions import BlockWriter, InstructionWriter, make_instruction
from fewest.compiler.backend.ir import (
    UNSURE,
    Block,
    Function,
    Module,
    Operand,
    Parameter,
    Phi,
    Type,
)
from fewest.compiler.errors import OverBudget, Unreachable, Unsupported

MAX_INSTRUCTIONS = 60_000
MAX_TOTAL_STEPS = 600_000

RangeFacts: TypeAlias = dict[str, tuple[int, int]]
"""Tighter ranges for some registers, learnt from the branches taken."""


class AbstractState:
    """One path through the code: its open block and all that is known along it.

    `slots` holds the values of variables and the contents of mutable objects. `sealed` names the
    objects that were copied into a container, and so may no longer change.
    """

    __slots__ = ("block", "facts", "sealed", "slots")

    def __init__(
        self, block: Block, slots: dict[Any, Any], facts: RangeFacts, sealed: frozenset[Any]
    ) -> None:
        self.block = block
        self.slots = slots
        self.facts = facts
        self.sealed = sealed

    def copy(self, block: Block) -> "AbstractState":
        return AbstractState(block, self.slots.copy(), self.facts, self.sealed)


class CompilationUnit:
    """What the functions of one module share. `memo` holds captured data, and may outlive it."""

    def __init__(self, unroll_budget: int, memo: dict[Hashable, Any]) -> None:
        self.module = Module()
        self.unroll_budget = unroll_budget
        self.tables: dict[Any, int] = {}
        self.memo = memo
        self.hints: dict[Hashable, Any] = {}
        self.uses_arena = self.guards_set_order = self.guards_zero_sign = False
        self.may_diverge = False
        """Whether CPython may go on where a guard has ruled something out, rather than raise."""
        self.inlined: dict[Any, Any] = {}
        """The syntax tree of each of the user's functions that was entered, and its code."""
        self.met: set[Any] = set()
        """The reads, calls and stores that were compiled, as nodes."""
        self.keeps_lanes = False
        """Whether to guard that a loop keeps a packed list's items in range, or else widen them."""
        self.memo_slots = 0
        self.loops = 0
        self.doubts = 0
        """How many ways to the fallback were emitted at which CPython might raise or never end."""
        self.clock = 0

    def next_id(self) -> int:
        """A number greater than all before it: for names, and to tell what was made when."""
        self.clock += 1
        return self.clock


class IRBuilder(InstructionWriter):
    """Adds instructions to the block of the current path."""

    lock = threading.RLock()  # held while compiling
    unit: CompilationUnit
    function: Function
    state: AbstractState
    kernel_mode: bool  # whether integers wrap and there are no guards
    size: int  # instructions so far
    size_limit: int  # the size at which to stop unrolling the innermost loop
    avoid_unrolling: bool  # whether to unroll only the loops that do not compile otherwise
    depth: Any  # how many Python frames the subroutines that called this one stand for
    loop_depth: int
    loop_variables: Sequence[Any]  # the slots that a kernel's innermost loop statement assigns to
    unordered_since: int  # when the innermost loop over a set began, or 0
    jumps: list[tuple[Any, AbstractState]]  # the paths that wait for their label
    handlers: tuple[tuple[Any, Any], ...]  # the exceptions and label of each enclosing `except`
    call_stack: tuple[Any, ...]  # the syntax of the calls being inlined
    accesses: list[tuple[Any, Hashable]] | None  # how slots are used, while that is recorded

    def emit(
        self,
        opcode: str,
        type: Type,
        operands: tuple[Operand, ...],
        operand_types: tuple[Type, ...],
        detail: str = "",
    ) -> str:
        unit = self.unit
        unit.clock += 1
        self.size += 1
        result = "" if type == "void" else f"%v{unit.clock}"
        instruction = make_instruction((result, opcode, type, operands, operand_types, detail))
        self.state.block.statements.append(instruction)
        return result

    def using(self, **settings: Any) -> "_Settings":
        """A context in which some of the attributes above have other values."""
        return _Settings(settings)

    def inside(self, site: Any) -> "_Inside":
        """A context with one more entry on the call stack."""
        return _Inside(site)

    def handling(self, *handlers: tuple[Any, Any]) -> "_Settings":
        """A context with more (exceptions, label) handlers, the last of which is tried first."""
        return _Settings({"handlers": (*self.handlers, *handlers)})


class _Settings:
    __slots__ = ("_inner", "_outer")

    def __init__(self, settings: dict[str, Any]) -> None:
        self._inner = settings
        self._outer: dict[str, Any] = {}

    def __enter__(self) -> None:
        for name, value in self._inner.items():
            self._outer[name] = getattr(builder, name, None)
            setattr(builder, name, value)

    def __exit__(self, *exception: object) -> None:
        for name, value in self._outer.items():
            setattr(builder, name, value)


class _Inside:
    """A class of its own, for speed: it is entered for each call and assignment compiled."""

    __slots__ = ("_outer", "_site")

    def __init__(self, site: Any) -> None:
        self._site = site

    def __enter__(self) -> None:
        self._outer = builder.call_stack
        builder.call_stack = (*self._outer, self._site)

    def __exit__(self, *exception: object) -> None:
        builder.call_stack = self._outer


builder = IRBuilder()


@contextmanager
def compiling(
    unit: CompilationUnit,
    name: str,
    parameters: list[Parameter],
    *,
    kernel_mode: bool,
    exported: bool = False,
) -> Iterator[Function]:
    """Move the builder into a new function, which returns -1 where it falls back."""
    function = Function(name, parameters, exported)
    settings = builder.using(
        unit=unit,
        function=function,
        state=None,
        kernel_mode=kernel_mode,
        size=0,
        size_limit=MAX_INSTRUCTIONS,
        avoid_unrolling=False,
        depth=0,
        loop_depth=0,
        loop_variables=(),
        unordered_since=0,
        jumps=[],
        handlers=(),
        call_stack=(),
        accesses=None,
    )
    with builder.lock, settings:
        builder.state = AbstractState(new_block(), {}, {}, frozenset())
        function.entry.terminate(builder.state.block)
        BlockWriter(function.fallback, unit.next_id).ret(UNSURE)
        yield function
        unit.module.functions.append(function)


def new_block() -> Block:
    block = Block(f"b{builder.unit.next_id()}")
    builder.function.blocks.append(block)
    if builder.size > MAX_INSTRUCTIONS or builder.unit.clock > MAX_TOTAL_STEPS:
        raise Unsupported("rules too large to compile", "move repeated code into loops or tables")
    if builder.size > builder.size_limit:
        raise OverBudget
    return block


def stack_words(count: int) -> str:
    """A pointer to room on the stack."""
    entry = BlockWriter(builder.function.entry, builder.unit.next_id)
    return entry.emit("alloca", "ptr", (count,), ("i64",))


def pointer(address: Operand, index: Operand = 0, item: Type = "i64") -> str:
    """A pointer to an item of the array at an address."""
    base = builder.to_pointer(address)
    return base if index == 0 else builder.element(base, index, item)


def load_word(address: Operand, index: Operand = 0) -> str:
    return builder.load(pointer(address, index))


def store_word(address: Operand, index: Operand, value: Operand) -> None:
    builder.store(value, pointer(address, index))


def phi(block: Block, sources: list[tuple[Operand, Block]]) -> str:
    name = f"%p{builder.unit.next_id()}"
    block.phis.append(Phi(name, sources))
    return name


def checkpoint() -> Callable[[], None]:
    """A function that undoes everything compiled from now on."""
    function, state, size = builder.function, builder.state.copy(builder.state.block), builder.size
    blocks, statements, jumps = (
        len(function.blocks),
        len(state.block.statements),
        len(builder.jumps),
    )

    def rollback() -> None:
        del function.blocks[blocks:], state.block.statements[statements:], builder.jumps[jumps:]
        state.block.terminate()
        builder.state, builder.size = state.copy(state.block), size

    return rollback


def switch(selector: Operand, cases: Sequence[Callable[[], list[Operand]]]) -> list[Operand]:
    """The words that the selected case computes. Cases may not assign to variables."""
    state = builder.state
    blocks = [new_block() for _ in cases]
    if len(cases) == 2:
        selector = builder.compare("eq", selector, 0)
    state.block.terminate(*blocks, by=selector)
    facts, ends = state.facts, []
    for block, case in zip(blocks, cases, strict=True):
        state.block = block
        try:
            ends.append((case(), state.block))
        except Unreachable:
            continue
        finally:
            builder.state, state.facts = state, facts
    if not ends:
        raise Unreachable
    state.block = after = new_block()
    for _, block in ends:
        block.terminate(after)
    columns = zip(*([(word, block) for word in words] for words, block in ends), strict=True)
    return [phi(after, list(column)) for column in columns]


def repeat(
    count: Operand, step: Callable[[str, list[Operand]], list[Operand]], *initial: Operand
) -> list[Operand]:
    """The words left by `words = step(index, words)` for each index below `count`."""
    state, before, facts = builder.state, builder.state.block, builder.state.facts
    head, body, after = new_block(), new_block(), new_block()
    before.terminate(head)
    index, *words = [phi(head, [(word, before)]) for word in (0, *initial)]
    state.block = head
    head.terminate(body, after, by=builder.compare("slt", index, count))
    state.block = body
    try:
        following = [builder.binary("add", index, 1), *step(index, list(words))]
    except Unreachable:
        pass
    else:
        state.block.terminate(head)
        for node, word in zip(head.phis, following, strict=True):
            node.sources.append((word, state.block))
    builder.state, state.block, state.facts = state, after, facts
    return list(words)
