"""Vector code that gives its results in the order of scalar code, with their costs.

Each place that gives a result has one for every lane: a row of a matrix. At the end the matrix is
transposed, and each lane's results are stored together. So no loop may give a result.
"""

from collections import defaultdict

from fewest.compiler.backend.ir import UNALIGNED, Operand
from fewest.compiler.backend.vector_writer import VectorWriter

MAX_ORDERED_SITES = 63
"""The most places that give a result. Each has a bit of one word."""


class OrderedWriter(VectorWriter):
    """Fills a function of `%context`, `%state`, `%results`, `%costs`, `%ends`, `%active`, `%first`.

    It puts results from index `%first` on, and gives none for a lane that fails.
    """

    def _store_rows(self, place: int, *, is_last: bool) -> None:
        """They all wait for the end."""

    def _finish(self) -> str:
        zeros, columns = self.broadcast(0, "i64"), defaultdict[str, list[Operand]](list)
        given = zeros  # for each lane, a bit for each row that holds a result of its own
        for index, row in enumerate(self._rows):
            own = self.blend(row.mask, self.broadcast(1 << index, "i64"), zeros)
            given = self.binary("or", given, own, self.words)
            for column, words in row.outputs.items():
                columns[column].append(self._frozen(words))
        given = self.blend(self.read("failed", "i1"), zeros, given)
        count: Operand = "%first"
        for lane in range(self.lanes):
            own = self.lane(given, lane)
            for first in range(0, len(self._rows), self.lanes):
                bits = self.binary("and", self.binary("lshr", own, first), (1 << self.lanes) - 1)
                narrow = f"i{self.lanes}"
                mask = self.cast(
                    "bitcast", self.cast("trunc", bits, "i64", narrow), narrow, self.mask
                )
                for column, rows in columns.items():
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
            words = self.insert(words, self.lane(row, lane), "i64", place)
        return words
