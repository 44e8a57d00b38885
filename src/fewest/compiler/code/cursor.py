"""The point that compiling has reached, and the instructions added there.

Every part of the compiler writes through the one cursor `at`. `compiling` holds a lock on it.
"""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from fewest.compiler.code.ir import Block, Function, Module, Operand, Phi
from fewest.compiler.errors import OverBudget, Unreachable, Unsupported

MOST_INSTRUCTIONS = 60_000
MOST_EFFORT = 600_000

Facts: TypeAlias = dict[str, tuple[int, int]]
"""Tighter ranges for some registers, learnt from the branches taken."""


class Flow:
    """One path through the code: its open block and all that is known along it.

    `slots` holds the values of variables and the contents of mutable objects. `sealed` names the
    objects that were copied into a container, and so may no longer change.
    """

    __slots__ = ("block", "facts", "sealed", "slots")

    def __init__(
        self, block: Block, slots: dict[Any, Any], facts: Facts, sealed: frozenset[Any]
    ) -> None:
        self.block = block
        self.slots = slots
        self.facts = facts
        self.sealed = sealed

    def copy(self, block: Block) -> "Flow":
        return Flow(block, self.slots.copy(), self.facts, self.sealed)


class Unit:
    """What the functions of one module share. `memo` holds captured data, and may outlive it."""

    def __init__(self, unroll_budget: int, memo: dict[Hashable, Any]) -> None:
        self.module = Module()
        self.unroll_budget = unroll_budget
        self.tables: dict[Any, int] = {}
        self.memo = memo
        self.hints: dict[Hashable, Any] = {}
        self.uses_arena = False
        self.memo_slots = 0
        self.loops = 0
        self.clock = 0

    def tick(self) -> int:
        """A number greater than all before it: for names, and to tell what was made when."""
        self.clock += 1
        return self.clock


class Cursor:
    """Where the next instruction goes."""

    unit: Unit
    function: Function
    flow: Flow
    wrapping: bool  # kernel arithmetic, without guards
    trial_size: int  # the size at which to stop unrolling the innermost loop
    depth: Any  # how many subroutines are under way
    loop_depth: int
    unordered_since: int  # when the innermost loop over a set began
    rolled: bool  # whether to unroll no loop that compiles as a loop
    size: int  # instructions so far
    jumps: list[tuple[Any, Flow]]  # paths that wait for their label
    handlers: tuple[tuple[Any, Any], ...]  # the exceptions and label of each `except` around
    calls: tuple[Any, ...]  # the syntax of the calls being inlined
    accesses: list[tuple[Any, Hashable]] | None  # how slots are used, while that matters


at = Cursor()
lock = threading.RLock()


@contextmanager
def compiling(
    unit: Unit, name: str, parameters: list[str], *, wrapping: bool, exported: bool = False
) -> Iterator[Function]:
    """Move the cursor into a new function, and afterwards back."""
    with lock:
        outer = vars(at).copy()
        at.unit, at.wrapping, at.size, at.loop_depth = unit, wrapping, 0, 0
        at.unordered_since, at.trial_size = 0, MOST_INSTRUCTIONS
        at.depth, at.rolled = 0, False
        at.jumps, at.handlers, at.calls, at.accesses = [], (), (), None
        at.function = function = Function(name, parameters, exported)
        at.flow = Flow(new_block(), {}, {}, frozenset())
        function.entry.go(at.flow.block)
        try:
            yield function
            unit.module.functions.append(function)
        finally:
            vars(at).clear()
            vars(at).update(outer)


def new_block() -> Block:
    block = Block(f"b{at.unit.tick()}")
    at.function.blocks.append(block)
    if at.size > MOST_INSTRUCTIONS or at.unit.clock > MOST_EFFORT:
        raise Unsupported("rules too large to compile")
    if at.size > at.trial_size:
        raise OverBudget
    return block


def emit(instruction: str) -> str:
    """Add an instruction and return the register that holds its result."""
    unit = at.unit
    unit.clock += 1
    at.size += 1
    name = f"%v{unit.clock}"
    at.flow.block.lines.append(f"{name} = {instruction}")
    return name


def do(instruction: str) -> None:
    """Add an instruction that has no result."""
    at.size += 1
    at.flow.block.lines.append(instruction)


def intrinsic(result: str, name: str, *arguments: tuple[str, Operand]) -> str:
    """Call a function that LLVM provides, with (type, operand) arguments."""
    types = ", ".join(kind for kind, _ in arguments)
    at.unit.module.declarations[f"declare {result} @{name}({types})"] = None
    text = f"call {result} @{name}({', '.join(f'{kind} {value}' for kind, value in arguments)})"
    if result != "void":
        return emit(text)
    do(text)
    return ""


def stack_words(count: int) -> str:
    """A pointer to room on the stack."""
    name = f"%s{at.unit.tick()}"
    at.function.entry.lines.append(f"{name} = alloca [{count} x i64], align 64")
    return name


def pointer(address: Operand, index: Operand = 0, item: str = "i64") -> str:
    """A pointer to an item of the array at an address."""
    base = emit(f"inttoptr i64 {address} to ptr")
    return base if index == 0 else emit(f"getelementptr {item}, ptr {base}, i64 {index}")


def load(address: Operand, index: Operand = 0) -> str:
    return emit(f"load i64, ptr {pointer(address, index)}")


def store(address: Operand, index: Operand, value: Operand) -> None:
    do(f"store i64 {value}, ptr {pointer(address, index)}")


def phi(block: Block, sources: list[tuple[Operand, Block]]) -> str:
    name = f"%p{at.unit.tick()}"
    block.phis.append(Phi(name, sources))
    return name


def checkpoint() -> Callable[[], None]:
    """A function that takes back everything compiled from now on."""
    function, flow, size = at.function, at.flow.copy(at.flow.block), at.size
    blocks, lines, jumps = len(function.blocks), len(flow.block.lines), len(at.jumps)

    def take_back() -> None:
        del function.blocks[blocks:], flow.block.lines[lines:], at.jumps[jumps:]
        flow.block.go()
        at.flow, at.size = flow.copy(flow.block), size

    return take_back


def switch(selector: Operand, cases: Sequence[Callable[[], list[Operand]]]) -> list[Operand]:
    """The words that the selected case computes. Cases may not assign to variables."""
    flow = at.flow
    blocks = [new_block() for _ in cases]
    if len(cases) == 2:
        selector = emit(f"icmp eq i64 {selector}, 0")
    flow.block.go(*blocks, by=selector)
    facts, ends = flow.facts, []
    for block, case in zip(blocks, cases, strict=True):
        flow.block = block
        try:
            ends.append((case(), flow.block))
        except Unreachable:
            continue
        finally:
            at.flow, flow.facts = flow, facts
    if not ends:
        raise Unreachable
    flow.block = after = new_block()
    for _, block in ends:
        block.go(after)
    columns = zip(*([(word, block) for word in words] for words, block in ends), strict=True)
    return [phi(after, list(column)) for column in columns]


def repeat(
    count: Operand, step: Callable[[str, list[Operand]], list[Operand]], *initial: Operand
) -> list[Operand]:
    """The words left by `words = step(index, words)` for each index below `count`."""
    flow, before, facts = at.flow, at.flow.block, at.flow.facts
    head, body, after = new_block(), new_block(), new_block()
    before.go(head)
    index, *words = [phi(head, [(word, before)]) for word in (0, *initial)]
    flow.block = head
    head.go(body, after, by=emit(f"icmp slt i64 {index}, {count}"))
    flow.block = body
    try:
        following = [emit(f"add i64 {index}, 1"), *step(index, list(words))]
    except Unreachable:
        pass
    else:
        flow.block.go(head)
        for node, word in zip(head.phis, following, strict=True):
            node.sources.append((word, flow.block))
    at.flow, flow.block, flow.facts = flow, after, facts
    return list(words)
