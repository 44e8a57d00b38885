"""Write a rule's blocks as vector code, one after another, each under the mask of its lanes.

The only branches left go round loops, for as long as any lane does. What crosses into, round or
out of a loop is kept in stack slots, which LLVM turns into registers.

A lane that fails a guard is noted, but stays in the masks, which keeps them short and independent.
Its values mean nothing from then on, so it may not keep a loop going.
"""

import functools
import itertools
from collections import defaultdict
from typing import NamedTuple

from fewest.compiler.backend.instructions import WITH_OVERFLOW, BlockWriter
from fewest.compiler.backend.ir import (
    FALLBACK,
    INVARIANT,
    SPECULATIVE,
    UNALIGNED,
    Block,
    CountResult,
    Function,
    Guard,
    Instruction,
    Operand,
    Statement,
    Type,
)
from fewest.compiler.backend.vector_analysis import (
    LabelledBlock,
    Loops,
    Uniformity,
    rejoining_blocks,
)
from fewest.compiler.backend.vector_units import VectorUnit

_ALL, _NONE = "splat (i1 true)", "zeroinitializer"
_OUTPUTS = {"%results", "%costs"}
_ROWS_A_BLOCK = 8


class Row(NamedTuple):
    """A result for each lane under a mask. `places` has a bit for each block that gives them."""

    mask: str
    outputs: dict[str, Operand]
    places: int


class _LaneWriter(BlockWriter):
    """Instructions on vectors and masks, and the slots that hold them."""

    def __init__(self, function: Function, lanes: int) -> None:
        ids = itertools.count().__next__
        self._entry, self._function = BlockWriter(function.entry, ids), function
        self._slots: dict[object, str] = {}
        self.lanes = lanes
        self.mask, self.words = self.vector_of("i1"), self.vector_of("i64")
        super().__init__(function.entry, ids)
        self.jump(self.new_block())

    def vector_of(self, item: Type) -> Type:
        if item == WITH_OVERFLOW:
            return f"{{{self.words}, {self.mask}}}"
        return f"<{self.lanes} x {item}>"

    def new_block(self, name: str = "vector") -> Block:
        return Block(f"{name}{self._next_id()}")

    def jump(self, *targets: Block, by: Operand = "") -> None:
        """End this block, and go on writing in the last of the targets."""
        self.block.terminate(*targets, by=by)
        self.block = targets[-1]
        self._function.blocks.append(self.block)

    def slot(self, key: object) -> str:
        """Room for a vector, which starts as zeros."""
        if key not in self._slots:
            self._slots[key] = slot = self._entry.emit("alloca", "ptr", (self.lanes,), ("i64",))
            self._entry.store(_NONE, slot, self.words)
        return self._slots[key]

    def read(self, key: object, item: Type = "i64") -> str:
        """A vector from its slot, where each lane takes a word."""
        words = self.load(self.slot(key), self.words)
        if item == "i1":
            return self.emit("icmp", self.mask, (words, _NONE), (self.words,) * 2, "slt")
        cast = {"i64": "bitcast", "double": "bitcast", "ptr": "inttoptr"}.get(item, "trunc")
        return self.cast(cast, words, self.words, self.vector_of(item))

    def write(self, key: object, value: Operand, item: Type = "i64") -> None:
        cast = {"i64": "bitcast", "double": "bitcast", "ptr": "ptrtoint"}.get(item, "sext")
        words = self.cast(cast, value, self.vector_of(item), self.words)
        self.store(words, self.slot(key), self.words)

    def update(self, key: object, mask: Operand, value: Operand, item: Type = "i64") -> None:
        """Write only the lanes under a mask."""
        self.write(key, self.blend(mask, value, self.read(key, item), item), item)

    def broadcast(self, value: Operand, item: Type) -> str:
        if not (isinstance(value, str) and value.startswith(("%", "@"))):
            return f"splat ({item} {value})"
        vector = self.vector_of(item)
        operands = self.insert("poison", value, item, 0), "poison", _NONE
        return self.emit("shufflevector", vector, operands, (vector, vector, self.vector_of("i32")))

    def insert(self, items: str, value: Operand, item: Type, lane: int) -> str:
        vector = self.vector_of(item)
        return self.emit("insertelement", vector, (items, value, lane), (vector, item, "i64"))

    def lane(self, words: Operand, lane: int) -> str:
        return self.emit("extractelement", "i64", (words, lane), (self.words, "i64"))

    def blend(self, mask: Operand, if_true: Operand, if_false: Operand, item: Type = "i64") -> str:
        vector = self.vector_of(item)
        return self.emit("select", vector, (mask, if_true, if_false), (self.mask, vector, vector))

    def both(self, first: Operand, second: Operand) -> str:
        return self.binary("and", first, second, self.mask)

    def opposite(self, mask: Operand) -> str:
        return self.binary("xor", mask, _ALL, self.mask)

    def either(self, first: str, second: str) -> str:
        return second if first == _NONE else self.binary("or", first, second, self.mask)

    def bits(self, mask: Operand) -> str:
        """A mask as a word."""
        narrow = f"i{self.lanes}"
        return self.cast("zext", self.cast("bitcast", mask, self.mask, narrow), narrow, "i64")

    def has_lanes(self, mask: Operand) -> str:
        return self.compare("ne", self.bits(mask), 0)


class VectorWriter(_LaneWriter):
    """Fills a function of `%context`, `%state`, `%results`, `%active` and `%room`."""

    def __init__(
        self, function: Function, unit: VectorUnit, blocks: list[LabelledBlock], counter: str
    ) -> None:
        super().__init__(function, unit.lanes)
        self._unit, self._blocks, self._counter = unit, blocks, counter
        self._loops = Loops(blocks)
        self._uniformity = Uniformity(blocks, self._loops)
        self._rejoins = rejoining_blocks(blocks, self._loops)
        lane_bits = f"<{', '.join(f'i64 {1 << lane}' for lane in range(self.lanes))}>"
        own_bits = self.binary("and", self.broadcast("%active", "i64"), lane_bits, self.words)
        self._active = self.emit("icmp", self.mask, (own_bits, lane_bits), (self.words,) * 2, "eq")
        self._masks = defaultdict[int, str](lambda: _NONE, {0: self._active})
        self._phi_values: dict[str, Operand] = {}
        """The values that direct edges have brought so far."""
        self._definitions: dict[Operand, Instruction] = {}
        self._count = self._entry.emit("alloca", "ptr", (1,), ("i64",))
        self._entry.store(0, self._count)
        self._outputs: dict[str, Operand] = {}
        """The words of the next result, for `%results` and perhaps for `%costs`."""
        self._rows: list[Row] = []
        """The results that are yet to be stored."""
        self._reached, self._place = _NONE, 0

    def write_all(self) -> None:
        headers: dict[int, Block] = {}
        for place, block in enumerate(self._blocks):
            self._place = place
            if place in self._loops.headers:
                self._store_rows(place - 1, is_last=False)
                headers[place] = self.new_block()
                self.jump(headers[place])
            self._enter(block)
            for statement in block.statements:
                self._add(statement)
            self._leave(block)
            for loop in reversed(self._loops.ranges):
                if loop[-1] == place:
                    self._store_rows(place, is_last=False)
                    goes_on = self.has_lanes(self._valid(self.read(("waiting", loop.start), "i1")))
                    self.jump(headers[loop.start], self.new_block(), by=goes_on)
        count, failed = self._finish(), self.bits(self.read("failed", "i1"))
        self.ret(self.binary("or", self.binary("shl", count, self.lanes), failed))

    def _finish(self) -> str:
        """How many results were given."""
        self._store_rows(self._place, is_last=True)
        return self.load(self._count)

    def _vector(self, operand: Operand, item: Type = "i64") -> Operand:
        """An operand of the block in hand, as a vector."""
        if self._uniformity.is_left_behind(operand, self._place):
            return self.read(("left", operand), item)
        return operand if operand in self._uniformity.varying else self.broadcast(operand, item)

    def _condition(self, bit: Operand) -> str:
        """A bit as a mask."""
        return self._frozen(self._vector(bit, "i1"), self.mask)

    def _fail(self, mask: str) -> None:
        self.write("failed", self.either(self.read("failed", "i1"), mask), "i1")

    def _valid(self, mask: str) -> str:
        return self.both(mask, self.opposite(self.read("failed", "i1")))

    def _keep_if_live_out(self, name: str, item: Type) -> None:
        if name in self._uniformity.live_out:
            self.update(("left", name), self._reached, self._vector(name, item), item)

    def _enter(self, block: LabelledBlock) -> None:
        direct = self._reached = self._masks[self._place]
        waiting = "waiting", self._place
        if has_waited := waiting in self._slots:
            self._reached = self.either(direct, self.read(waiting, "i1"))
            self.write(waiting, _NONE)
        if self._place in self._rejoins:
            self._reached = self._masks[self._rejoins[self._place]]
        self._masks[self._place] = self._reached
        for name, _ in block.phis:
            value = self._phi_values.get(name)
            if name not in self._uniformity.varying:
                self.copy(name, self.load(self.slot(name)) if value is None else value)
            else:
                if value is None:
                    value = self.read(name)
                elif has_waited:
                    value = self.blend(direct, value, self.read(name))
                self.copy(name, value, self.words)
            self._keep_if_live_out(name, "i64")

    def _leave(self, block: LabelledBlock) -> None:
        left = self._reached
        for case, label in enumerate(block.targets):
            if case == len(block.targets) - 1:
                mask = left
            else:
                if len(block.targets) == 2:
                    taken = self._condition(block.selector)
                else:
                    operands = self._frozen(self._vector(block.selector)), self._vector(case)
                    taken = self.emit("icmp", self.mask, operands, (self.words,) * 2, "eq")
                mask = self.both(left, taken)
                left = self.both(left, self.opposite(taken))
            if label == FALLBACK:
                self._fail(mask)
            else:
                self._follow_edge(block.label, self._loops.position[label], mask)

    def _follow_edge(self, source: str, target: int, mask: str) -> None:
        if is_direct := self._loops.is_direct(self._place, target):
            self._masks[target] = self.either(self._masks[target], mask)
        else:
            waiting = "waiting", target
            self.write(waiting, self.either(self.read(waiting, "i1"), mask), "i1")
        for name, sources in self._blocks[target].phis:
            value = next(value for value, by in sources if by == source)
            if name not in self._uniformity.varying:
                if is_direct:
                    self._phi_values[name] = value
                else:
                    self.store(value, self.slot(name))
            elif not is_direct:
                self.update(name, mask, self._vector(value))
            elif name in self._phi_values:
                self._phi_values[name] = self.blend(
                    mask, self._vector(value), self._phi_values[name]
                )
            else:
                self._phi_values[name] = self._vector(value)

    def _add(self, statement: Statement) -> None:
        if isinstance(statement, Guard):
            self._fail(self.both(self._reached, self.opposite(self._condition(statement.bit))))
        elif isinstance(statement, CountResult):
            self._put_result()
        elif statement.detail == SPECULATIVE:
            item = statement.operand_types[0]
            value = self._vector(statement.operands[0], item)
            words = self.cast("bitcast", value, self.vector_of(item), self.words)
            self._outputs["%costs" if item == "double" else "%results"] = words
        elif statement.opcode not in ("ret", "store") and _OUTPUTS.isdisjoint(statement.operands):
            self._compute(statement)
            self._keep_if_live_out(statement.result, statement.type)

    def _put_result(self) -> None:
        """Results that no lane can have both of, as in the arms of an `if`, share a row."""
        row = Row(self._reached, self._outputs.copy(), 1 << self._place)
        if self._rows and not self._rows[-1].places & self._loops.ancestors[self._place]:
            last = self._rows.pop()
            outputs: dict[str, Operand] = {
                column: self.blend(row.mask, words, last.outputs[column])
                for column, words in row.outputs.items()
            }
            row = Row(self.either(last.mask, row.mask), outputs, last.places | row.places)
        elif len(self._rows) == _ROWS_A_BLOCK:
            self._store_rows(self._place, is_last=False)
        self._rows.append(row)

    def _store_rows(self, place: int, *, is_last: bool) -> None:
        """Some processors start no load until they know where all earlier stores go.

        That depends on the masks, and they on loads. So the stores wait, and are made together.
        """
        rows, self._rows = self._rows, []
        if not rows:
            return
        count, masks = self.load(self._count), [row.mask for row in rows]
        is_in_loop = any(place in loop for loop in self._loops.ranges)
        if is_in_loop:
            is_full = self.broadcast(self.compare("sge", count, "%room"), "i1")
            self._fail(self.both(functools.reduce(self.either, masks), is_full))
            masks = [self.both(mask, self.opposite(is_full)) for mask in masks]
        stores = []
        for row, mask in zip(rows, masks, strict=True):
            bits = self.bits(mask)
            stores.append((self._unit.compress(self, row.outputs["%results"], mask, bits), count))
            count = self.binary("add", count, self.call("llvm.ctpop", "i64", ("i64", bits)))
        for words, index in stores:
            self.store(words, self.element("%results", index), self.words, UNALIGNED)
        self.store(count, self._count)
        if not (is_in_loop or is_last):
            self._return_if_full(count)

    def _return_if_full(self, count: str) -> None:
        """Fail every lane. This also ends a block: in a long one, LLVM spills every result."""
        full = self.new_block("full")
        BlockWriter(full, self._next_id).ret("%active")
        self._function.blocks.append(full)
        self.jump(full, self.new_block("room"), by=self.compare("sge", count, "%room"))

    def _compute(self, instruction: Instruction) -> None:
        name, opcode, item, operands = instruction[:4]
        self._definitions[name] = instruction
        is_varying = name in self._uniformity.varying
        if opcode != "load":
            self.block.statements.append(self._widened(instruction) if is_varying else instruction)
        elif operands[0] == self._counter:
            self.copy(name, 0)
        elif operands[0] == "%state":
            arguments = ("ptr align 8", "%state"), (self.mask, self._active), (self.words, _NONE)
            self.copy(
                name,
                self._frozen(self.call("llvm.masked.load", self.words, *arguments)),
                self.words,
            )
        elif self._definitions[operands[0]].operands[0] == "%context":
            self.block.statements.append(instruction)
        elif is_varying:
            self.copy(name, self._load_lanes(operands[0], item), self.vector_of(item))
        else:
            table, index, last = self._table_item(operands[0])
            index = self.call(
                "llvm.umin", "i64", ("i64", self._frozen(index, "i64")), ("i64", last)
            )
            self.copy(name, self.load(self.element(table, index, item), item, INVARIANT), item)

    def _widened(self, instruction: Instruction) -> Instruction:
        """The same instruction on vectors."""
        operands, types = [], []
        for operand, item in zip(instruction.operands, instruction.operand_types, strict=True):
            is_flag = instruction.opcode == "call" and item == "i1"  # such as that of llvm.cttz
            operands.append(operand if is_flag else self._vector(operand, item))
            types.append(item if is_flag else self.vector_of(item))
        return instruction._replace(
            type=self.vector_of(instruction.type),
            operands=tuple(operands),
            operand_types=tuple(types),
        )

    def _frozen(self, value: Operand, kind: Type = "") -> str:
        """A value that may be poison in lanes that did not come here, made safe to use."""
        return self.emit("freeze", kind or self.words, (value,), (kind or self.words,))

    def _table_item(self, pointer: Operand) -> tuple[Operand, Operand, str]:
        """The table that a pointer leads into, the index, and the table's last index."""
        definitions = self._definitions
        is_first = definitions[pointer].opcode == "inttoptr"
        table, index = (pointer, 0) if is_first else definitions[pointer].operands
        (address,) = definitions[table].operands
        (slot,) = definitions[address].operands
        return table, index, self.load(self.element(slot, 1), "i64", INVARIANT)

    def _load_lanes(self, pointer: Operand, item: Type) -> str:
        """Every lane reads the table, within its bounds. So no load waits for a mask or a guard."""
        table, index, last = self._table_item(pointer)
        limits = self._frozen(self._vector(index)), self.broadcast(last, "i64")
        indices = self.call("llvm.umin", self.words, *[(self.words, each) for each in limits])
        # Many processors gather more slowly than they load lane by lane.
        words = "poison"
        for lane in range(self.lanes):
            one = self.load(self.element(table, self.lane(indices, lane), item), item, INVARIANT)
            word = one if item == "i64" else self.cast("zext", one, item, "i64")
            words = self.insert(words, word, "i64", lane)
        return self.cast(
            "bitcast" if item == "i64" else "trunc", words, self.words, self.vector_of(item)
        )
