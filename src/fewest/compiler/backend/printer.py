"""The last step: the intermediate representation as LLVM assembly."""

from collections.abc import Callable
from typing import TypeAlias

from fewest.compiler.backend import instructions
from fewest.compiler.backend.ir import (
    ATOMIC,
    FALLBACK,
    INVARIANT,
    UNALIGNED,
    Block,
    CountResult,
    Function,
    Guard,
    Instruction,
    Module,
)

_Forms: TypeAlias = dict[str, Callable[[Instruction], str]]

_METADATA = "!0 = !{}", '!1 = !{!"branch_weights", i32 100000, i32 1}'
_ALIGNMENTS = {"i8": 1, "i16": 2, "i32": 4, "i64": 8}


def assembly_of(module: Module) -> str:
    lines, forms = [], _FORMS | {"load": _frozen_load} if _has_512_bits(module) else _FORMS
    for name, (item, numbers) in module.constants.items():
        items = ", ".join(f"{item} {number}" for number in numbers)
        lines.append(f"{name} = private constant [{len(numbers)} x {item}] [{items}]")
    for function in module.functions:
        _print_function(function, lines, forms)
    return "\n".join([*lines, *_METADATA, ""])


def _has_512_bits(module: Module) -> bool:
    blocks = (block for function in module.functions for block in function.blocks)
    statements = (each for block in blocks for each in block.statements)
    return any(type(each) is Instruction and each.type == "i512" for each in statements)


def _print_function(function: Function, lines: list[str], forms: _Forms) -> None:
    linkage = "" if function.exported else "internal "
    parameters = ", ".join(
        " ".join(filter(None, (type, attributes, name)))
        for name, type, attributes in function.parameters
    )
    attributes = " ".join(function.attributes)
    lines.append(f"define {linkage}i64 @{function.name}({parameters}) {attributes} {{")
    blocks = function.entry, *function.blocks, function.fallback
    last_labels = {block: _last_label(block) for block in blocks}
    for block in blocks:
        lines.append(f"{block.label}:")
        for result, sources in block.phis:
            pairs = ", ".join([f"[{value}, %{last_labels[source]}]" for value, source in sources])
            lines.append(f"{result} = phi i64 {pairs}")
        _print_statements(block, lines, forms)
    lines.append("}")


def _last_label(block: Block) -> str:
    """The label of the LLVM block that ends this one, since each guard starts a new one."""
    guards = list(map(type, block.statements)).count(Guard)
    return f"{block.label}.{guards}" if guards else block.label


def _print_statements(block: Block, lines: list[str], forms: _Forms) -> None:
    guards = 0
    for statement in block.statements:
        if type(statement) is Instruction:
            lines.append(forms.get(statement.opcode, _plain)(statement))
        elif type(statement) is Guard:
            guards += 1
            label = f"{block.label}.{guards}"
            lines.append(f"br i1 {statement.bit}, label %{label}, label %{FALLBACK}, !prof !1")
            lines.append(f"{label}:")
        elif type(statement) is CountResult:
            name = f"%count{len(lines)}"
            lines += [
                f"{name}.old = load i64, ptr {statement.counter}",
                f"{name}.step = zext i1 {statement.bit} to i64",
                f"{name}.new = add i64 {name}.old, {name}.step",
                f"store i64 {name}.new, ptr {statement.counter}",
            ]
    last = block.statements[-1] if block.statements else None
    if type(last) is not Instruction or last.opcode != "ret":
        lines.append(_terminator(block))


def _terminator(block: Block) -> str:
    labels = [f"label %{target.label}" for target in block.targets]
    if len(labels) < 2:
        return f"br {labels[0]}" if labels else "unreachable"
    if len(labels) == 2:
        return f"br i1 {block.selector}, {labels[0]}, {labels[1]}"
    cases = " ".join(f"i64 {case}, {label}" for case, label in enumerate(labels[:-1]))
    return f"switch i64 {block.selector}, {labels[-1]} [{cases}]"


def _typed(instruction: Instruction, first: int = 0) -> str:
    pairs = zip(instruction.operand_types[first:], instruction.operands[first:], strict=True)
    return ", ".join([f"{type} {operand}" for type, operand in pairs])


def _assigned(instruction: Instruction, text: str) -> str:
    return f"{instruction.result} = {text}" if instruction.result else text


def _plain(instruction: Instruction) -> str:
    return _assigned(instruction, f"{instruction.opcode} {_typed(instruction)}")


def _binary(instruction: Instruction) -> str:
    result, opcode, _, (left, right), (type, _), detail = instruction
    return f"{result} = {opcode}{detail and ' '}{detail} {type} {left}, {right}"


def _cast(instruction: Instruction) -> str:
    result, opcode, target, (value,), (source,), _ = instruction
    return f"{result} = {opcode} {source} {value} to {target}"


def _select(instruction: Instruction) -> str:
    result, _, type, (bit, if_true, if_false), types, _ = instruction
    return f"{result} = select {types[0]} {bit}, {type} {if_true}, {type} {if_false}"


def _load(instruction: Instruction) -> str:
    result, _, type, (pointer,), _, detail = instruction
    if detail == ATOMIC:
        return f"{result} = load atomic {type}, ptr {pointer} acquire, align {_ALIGNMENTS[type]}"
    suffix = {INVARIANT: ", !invariant.load !0", UNALIGNED: ", align 1"}.get(detail, "")
    return f"{result} = load {type}, ptr {pointer}{suffix}"


def _frozen_load(instruction: Instruction) -> str:
    """LLVM 22 aborts on x86 if it folds a shifted and masked load into its extension to i512."""
    result, type = instruction.result, instruction.type
    load = _load(instruction._replace(result=f"{result}.loaded"))
    return f"{load}\n{result} = freeze {type} {result}.loaded"


def _store(instruction: Instruction) -> str:
    _, _, _, (value, pointer), (type, _), detail = instruction
    if detail == ATOMIC:
        return f"store atomic {type} {value}, ptr {pointer} release, align {_ALIGNMENTS[type]}"
    return f"store {type} {value}, ptr {pointer}{', align 8' if detail == UNALIGNED else ''}"


def _call(instruction: Instruction) -> str:
    if instruction.detail:
        target = f"@{instruction.detail}({_typed(instruction)})"
    else:
        target = f"{instruction.operands[0]}({_typed(instruction, 1)})"
    return _assigned(instruction, f"call {instruction.type} {target}")


_FORMS: _Forms = {
    **dict.fromkeys(instructions.INTEGER_OPERATIONS | instructions.DIVISIONS, _binary),
    **dict.fromkeys(instructions.FLOAT_OPERATIONS | {"icmp", "fcmp"}, _binary),
    **dict.fromkeys(instructions.CASTS, _cast),
    "select": _select,
    "load": _load,
    "store": _store,
    "call": _call,
    "alloca": lambda it: f"{it.result} = alloca [{it.operands[0]} x i64], align 64",
    "getelementptr": lambda it: f"{it.result} = getelementptr {it.detail}, {_typed(it)}",
    "extractvalue": lambda it: f"{it.result} = extractvalue {_typed(it)}, {it.detail}",
    "atomicrmw": lambda it: f"{it.result} = atomicrmw {it.detail} {_typed(it)} acq_rel",
    "cmpxchg": lambda it: f"{it.result} = cmpxchg {_typed(it)} acq_rel acquire",
}
