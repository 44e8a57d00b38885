"""What the vectorizer must know of a rule: its loops, and which values are alike in all lanes."""

from typing import NamedTuple

from fewest.compiler.backend.ir import FALLBACK, Function, Guard, Instruction, Operand, Statement


class LabelledBlock(NamedTuple):
    """A block with labels in place of other blocks."""

    label: str
    phis: list[tuple[str, list[tuple[Operand, str]]]]
    statements: list[Statement]
    selector: Operand
    targets: list[str]


def labelled_blocks(function: Function) -> list[LabelledBlock]:
    """The blocks of a function that has not been if-converted."""
    return [
        LabelledBlock(
            block.label,
            [(name, [(value, by.label) for value, by in pairs]) for name, pairs in block.phis],
            block.statements,
            block.selector,
            [target.label for target in block.targets],
        )
        for block in function.blocks
    ]


class Loops:
    """A loop is the range of blocks from its header to the last one that jumps back there.

    That takes in some blocks that leave the loop, which the lanes that leave just then run.
    """

    def __init__(self, blocks: list[LabelledBlock]) -> None:
        self.position = position = {block.label: place for place, block in enumerate(blocks)}
        edges = [
            (place, position[target])
            for place, block in enumerate(blocks)
            for target in block.targets
            if target != FALLBACK
        ]
        self.ancestors = [1 << place for place in range(len(blocks))]
        """For each block, a bit for itself and for each that leads to it by forward edges."""
        for source, target in edges:
            self.ancestors[target] |= self.ancestors[source] if source < target else 0
        ends = {target: source for source, target in edges if target <= source}
        for header in sorted(ends, reverse=True):  # so that loops nest
            ends[header] = max(
                end for inner, end in ends.items() if header <= inner <= ends[header]
            )
        self.ranges = [range(header, ends[header] + 1) for header in sorted(ends)]
        """Outer loops come before those within them."""
        self.innermost = [range(len(blocks))] * len(blocks)
        for loop in self.ranges:
            self.innermost[loop.start : loop.stop] = [loop] * len(loop)
        self.headers = set(ends)
        self.are_reducible = all(
            source in loop for loop in self.ranges for source, target in edges if target in loop[1:]
        )

    def is_direct(self, source: int, target: int) -> bool:
        """Whether an edge's ends run equally often, so that registers can carry what crosses it."""
        return target not in self.headers and self.innermost[source] == self.innermost[target]


def rejoining_blocks(blocks: list[LabelledBlock], loops: Loops) -> dict[int, int]:
    """For each block at which all the lanes of an earlier one meet again, that earlier block.

    It can take that block's mask. Joining the masks of its edges instead would make each move of
    a rule wait for the one before. Lanes that fall back on the way do not count.
    """
    targets = [[loops.position[it] for it in each.targets if it != FALLBACK] for each in blocks]
    dominators = {0: 0}
    for place, following in enumerate(targets):
        for target in (each for each in following if each > place and place in dominators):
            first, second = place, dominators.get(target, place)
            while first != second:
                first, second = dominators[max(first, second)], min(first, second)
            dominators[target] = first

    def all_paths_lead(start: int, end: int) -> bool:
        reached = {start}
        for place in range(start, end):
            if place in reached:
                leaves = not blocks[place].targets
                if leaves or not all(start < target <= end for target in targets[place]):
                    return False
                reached.update(targets[place])
        return True

    return {
        place: dominator
        for place, dominator in dominators.items()
        if place and loops.is_direct(dominator, place) and all_paths_lead(dominator, place)
    }


class Uniformity:
    """A register is *uniform* if all the lanes that use it see one value, as with a loop's counter.

    Uniform registers stay scalar. A register that is used after its loop is `live_out`: each lane
    must keep the value that it had on leaving, so it is uniform only within the loop.
    """

    def __init__(self, blocks: list[LabelledBlock], loops: Loops) -> None:
        self._blocks, self._loops = blocks, loops
        self._homes: dict[Operand, range] = {}
        for place, block in enumerate(blocks):
            names = [name for name, _ in block.phis]
            names += [each.result for each in block.statements if type(each) is Instruction]
            self._homes.update(dict.fromkeys(names, loops.innermost[place]))
        self.live_out = {
            operand for operand, place in self._uses() if self.is_left_behind(operand, place)
        }
        self.varying: set[Operand] = set()
        count = -1
        while count < len(self.varying):
            count = len(self.varying)
            self._propagate()

    def is_left_behind(self, operand: Operand, place: int) -> bool:
        """Whether a block lies outside the loop that defines a register."""
        return operand in self._homes and place not in self._homes[operand]

    def is_uniform(self, operand: Operand, place: int) -> bool:
        """Whether an operand is uniform where a block uses it."""
        return operand not in self.varying and not self.is_left_behind(operand, place)

    def _uses(self) -> list[tuple[Operand, int]]:
        uses, position = [], self._loops.position
        for place, block in enumerate(self._blocks):
            uses.append((block.selector, place))
            for _, sources in block.phis:
                uses += [(value, position[source]) for value, source in sources]
            for statement in block.statements:
                if type(statement) is Instruction:
                    uses += [(operand, place) for operand in statement.operands]
                elif type(statement) is Guard:
                    uses.append((statement.bit, place))
        return uses

    def _propagate(self) -> None:
        for place, block in enumerate(self._blocks):
            for name, sources in block.phis:
                if not self._is_uniform_phi(sources, place):
                    self.varying.add(name)
            for statement in block.statements:
                if type(statement) is Instruction and not all(
                    operand != "%state" and self.is_uniform(operand, place)
                    for operand in statement.operands
                ):
                    self.varying.add(statement.result)

    def _is_uniform_phi(self, sources: list[tuple[Operand, str]], place: int) -> bool:
        """Lanes must arrive together: by one edge, or by one into a loop and one around it."""
        loops = self._loops
        places = sorted(loops.position[source] for _, source in sources)
        if place in loops.headers:
            loop = loops.innermost[place]
            outer = [each for each in loops.ranges if place in each[1:]]
            around = outer[-1] if outer else range(len(self._blocks))
            arrive_together = [loops.innermost[each] for each in places] == [around, loop]
        else:
            arrive_together = len(places) == 1 and loops.is_direct(places[0], place)
        return arrive_together and all(
            self.is_uniform(value, loops.position[source]) for value, source in sources
        )
