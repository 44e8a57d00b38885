"""Bytecode as a control-flow graph, and the test of whether two code objects do the same.

CPython lays out jumps, copies exits and fuses instructions according to line numbers and to its
release. The graph leaves all that out: it has no unconditional jumps, and one kind of branch.
"""

import dis
import inspect
import itertools
import re
import sys
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from types import CodeType
from typing import Any, TypeAlias

Step: TypeAlias = tuple[str, Any]

_JUMP, _NOT, _BRANCH = ("JUMP", None), ("NOT", None), ("BRANCH", None)
_NO_EFFECT = {"NOP", "RESUME", "EXTENDED_ARG", "NOT_TAKEN", "PRECALL"}
_JUMPS = {"JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"}
_EXITS = {"RETURN_VALUE", "RAISE_VARARGS", "RERAISE"}
_NAMED = {*dis.hasname, *dis.haslocal, *dis.hasfree}
_LOOP_EPILOGUE = min(sys.version_info.minor - 11, 2)
"""How many instructions an exhausted FOR_ITER skips at its target."""
_KINDS = (
    inspect.CO_VARARGS
    | inspect.CO_VARKEYWORDS
    | inspect.CO_GENERATOR
    | inspect.CO_COROUTINE
    | inspect.CO_ASYNC_GENERATOR
    | inspect.CO_ITERABLE_COROUTINE
)


@dataclass(eq=False, repr=False)
class Instruction:
    """`other` is where a false BRANCH, an exhausted FOR_ITER or a finished SEND goes."""

    name: str
    argument: Any
    line: int
    place: Hashable
    next: Any = None
    other: Any = None
    handler: Any = None
    unwinding: tuple[int, bool] | None = None


def flow_graph(code: CodeType) -> Instruction:
    """The first instruction of some code, from which the rest can be reached."""
    bytecode: Any = dis.Bytecode(code)
    listing, handlers = list(bytecode), bytecode.exception_entries
    numbers = {each.offset: number for number, each in enumerate(listing)}
    groups, line = [], code.co_firstlineno
    for each in listing:
        line = (each.positions and each.positions.lineno) or line
        groups.append([Instruction(*step, line, each.positions) for step in _steps(each, code)])
    graph = [instruction for group in groups for instruction in group]
    for instruction, following in itertools.pairwise(graph):
        instruction.next = None if instruction.name in _EXITS else following
    for each, group in zip(listing, groups, strict=True):
        if each.opcode in dis.hasjrel:
            skipped = _LOOP_EPILOGUE if each.opname == "FOR_ITER" else 0
            _link(each.opname, group, groups[numbers[each.argval] + skipped][0])
        for entry in () if "POP_JUMP" in each.opname else handlers:  # as for BRANCH, below
            for instruction in group if entry.start <= each.offset < entry.end else ():
                instruction.handler = groups[numbers[entry.target]][0]
                instruction.unwinding = entry.depth, entry.lasti
    for instruction in reversed(graph):
        if instruction.name == "NOT":
            _absorb_negation(instruction)
    for each in graph:
        if each.name == "BRANCH":  # CPython leaves some out of the range that guards their test
            each.handler = each.unwinding = None
        each.next, each.other, each.handler = map(_landing, (each.next, each.other, each.handler))
    return _landing(graph[0])  # type: ignore[no-any-return]


def _steps(instruction: dis.Instruction, code: CodeType) -> list[Step]:
    """What an instruction does, in plainer ones."""
    name, value, number = instruction.opname, instruction.argval, instruction.arg or 0
    if instruction.opcode in dis.hasconst:
        value = code.co_consts[number]
    elif instruction.opcode not in _NAMED and name != "COMPARE_OP":
        value = None if instruction.opcode in dis.hasjrel else number
    match name:
        case _ if name in _NO_EFFECT | _JUMPS:
            return [_JUMP]
        case _ if "POP_JUMP" in name:
            is_none = [("LOAD_CONST", None), ("COMPARE_OP", "is")]
            return [*is_none, _BRANCH] if name.endswith("NONE") else [_BRANCH]
        case "JUMP_IF_TRUE_OR_POP" | "JUMP_IF_FALSE_OR_POP":
            return [("COPY", 1), _BRANCH, ("POP_TOP", 0)]
        case "UNARY_NOT":
            return [_NOT]
        case "TO_BOOL":
            return [_NOT, _NOT]
        case "COMPARE_OP" if sys.version_info >= (3, 13) and number & 16:
            return [(name, value), _NOT, _NOT]
        case "IS_OP" | "CONTAINS_OP":
            return [("COMPARE_OP", "is" if name == "IS_OP" else "in"), *[_NOT] * number]
        case "BINARY_OP":
            return [("BINARY_SUBSCR", 0) if (sign := instruction.argrepr) == "[]" else (name, sign)]
        case "RETURN_CONST":
            return [("LOAD_CONST", value), ("RETURN_VALUE", 0)]
        case "LOAD_SMALL_INT":
            return [("LOAD_CONST", value)]
        case "LOAD_COMMON_CONSTANT" if number == 0:
            return [("LOAD_ASSERTION_ERROR", 0)]
        case "LOAD_GLOBAL" if number & 1:
            return [("PUSH_NULL", 0), (name, value)]
        case "LOAD_ATTR" if sys.version_info >= (3, 12) and number & 1:
            return [("LOAD_METHOD", value)]
        case "LOAD_FAST_CHECK" | "LOAD_FAST_BORROW":
            return [("LOAD_FAST", value)]
        case "POP_ITER":
            return [("POP_TOP", 0)]
        case _ if len(pair := re.findall("(?:LOAD|STORE)_FAST", name)) == 2:
            return list(zip(pair, value, strict=True))
        case "LOAD_SUPER_ATTR":
            return [(name, (value, number & 1, number & 2))]
    return [(name, value)]


def _link(name: str, group: list[Instruction], target: Instruction) -> None:
    jump = next((each for each in group if each.name == "BRANCH"), group[0])
    if name in _JUMPS:
        jump.next = target
    elif "IF_TRUE" in name or "IF_NONE" in name:
        jump.next, jump.other = target, jump.next
    else:
        jump.other = target


def _landing(instruction: Any) -> Any:
    """Where control really goes. A loop of nothing but jumps is left as one."""
    passed = set()
    while instruction is not None and instruction.name == "JUMP" and instruction not in passed:
        passed.add(instruction)
        instruction = instruction.next
    return instruction


def _absorb_negation(negation: Instruction) -> None:
    """NOT then BRANCH is a branch the other way, and three NOTs are one."""
    after = _landing(negation.next)
    if after.name == "BRANCH":
        negation.name, negation.next, negation.other = "BRANCH", after.other, after.next
    elif after.name == "NOT" and _landing(after.next).name == "NOT":
        negation.name, negation.next = "JUMP", after.next


def exactly(constant: Any) -> Any:
    """A key that tells apart constants such as 1, True and 1.0, or 0.0 and -0.0."""
    kind = type(constant)
    if kind in (tuple, frozenset):
        return kind, kind(map(exactly, constant))
    return kind, constant if kind in (int, str, bytes, CodeType) else repr(constant)


def same_code(first: CodeType, second: CodeType) -> bool:
    """Whether both take the same arguments, and run the same instructions along every path."""
    if _signature(first) != _signature(second):
        return False
    pending = [(flow_graph(first), flow_graph(second))]
    compared = set(pending)
    while pending:
        a, b = pending.pop()
        if a is None or b is None:
            if a is not b:
                return False
            continue
        if (a.name, a.unwinding) != (b.name, b.unwinding) or not _same(a.argument, b.argument):
            return False
        pairs = {(a.next, b.next), (a.other, b.other), (a.handler, b.handler)} - compared
        compared |= pairs
        pending += pairs
    return True


def _same(first: Any, second: Any) -> bool:
    if type(first) is type(second) is CodeType:
        return same_code(first, second)
    return bool(exactly(first) == exactly(second))


def _signature(code: CodeType) -> Hashable:
    counts = code.co_posonlyargcount, code.co_argcount, code.co_kwonlyargcount
    return counts, tuple(parameters(code)), code.co_flags & _KINDS, code.co_freevars


def parameters(code: CodeType) -> Iterator[str]:
    """The positional parameters, the keyword-only ones, and then any with one star and with two."""
    starred = (code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)).bit_count()
    return iter(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred])
