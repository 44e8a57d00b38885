"""Vector code that gives its results in the order of scalar code, with their costs.

Each place that gives a result has one for every lane: a row of a matrix. At the end the matrix is
transposed, and each lane's results are stored together. So no loop may give a result.
"""

from fewest.compiler.backend.ir import UNALIGNED, Function, Operand
from fewest.compiler.backend.vector_analysis import LabelledBlock
from fewest.compiler.backend.vector_units import VectorUnit
from fewest.compiler.backend.vector_writer import VectorWriter

MAX_ORDERED_SITES = 63
"""The most places that give a result. Each has a bit of one word."""


class OrderedWriter(VectorWriter):
    """Fills a function of `%context`, `%state`, `%results`, `%costs`, `%ends`, `%active`, `%first`.

    It puts results from index `%first` on, and gives none for a lane that fails.
    """

    def __init__(
        self, function: Function, unit: VectorUnit, blocks: list[LabelledBlock], counter: str
    ) -> None:
        super().__init__(function, unit, blocks, counter)
        self._rows: dict[str, list[Operand]] = {}
        self._given: Operand = self.broadcast(0, "i64")
        """For each lane, a bit for each row that holds a result of its own."""

    def _put_result(self) -> None:
        bit = self.broadcast(1 << self._results, "i64")
        own = self.blend(self._reached, bit, self.broadcast(0, "i64"))
        self._given = self.binary("or", self._given, own, self.words)
        self._results += 1
        for column, words in self._outputs.items():
            frozen = self.emit("freeze", self.words, (words,), (self.words,))
            self._rows.setdefault(column, []).append(frozen)

    def _finish(self) -> str:
        given = self.blend(self.read("failed", "i1"), self.broadcast(0, "i64"), self._given)
        count: Operand = "%first"
        for lane in range(self.lanes):
            own = self._lane(given, lane)
            for first in range(0, self._results, self.lanes):
                bits = self.binary("and", self.binary("lshr", own, first), (1 << self.lanes) - 1)
                narrow = f"i{self.lanes}"
                mask = self.cast(
                    "bitcast", self.cast("trunc", bits, "i64", narrow), narrow, self.mask
                )
                for column, rows in self._rows.items():
                    words = self._transposed(rows[first : first + self.lanes], lane)
                    kept = self._unit.compress(self, words, mask, bits)
                    self.store(kept, self.element(column, count), self.words, UNALIGNED)
                count = self.binary("add", count, self.call("llvm.ctpop", "i64", ("i64", bits)))
            end = self.cast("trunc", count, "i64", "i32")
            self.store(end, self.element("%ends", lane, "i32"), "i32")
        return self.binary("sub", count, "%first")

    def _transposed(self, rows: list[Operand], lane: int) -> str:
        """One lane of some rows, as a vector."""
        words = "zeroinitializer"
        for place, row in enumerate(rows):
            words = self.insert(words, self._lane(row, lane), "i64", place)
        return words

    def _lane(self, words: Operand, lane: int) -> str:
        return self.emit("extractelement", "i64", (words, lane), (self.words, "i64"))
