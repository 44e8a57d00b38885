"""The columns in which the kernel records edges and goals, for `graph` and `solutions`."""

from fewest.runtime.lowlevel import Floats, HalfWords
from fewest.search.best_first import Edges
from fewest.search.monitor import SearchMonitor
from fewest.search.native.best_first.records import Search
from fewest.stores.column import Column
from fewest.stores.state_registry import MAX_NUMBERED

_FIRST_ROOM = 4096


class Recorder:
    """Goals are added to the list `goals` by `collect_goals`."""

    _goal_column: Column | None = None

    def __init__(
        self, search: Search, monitor: SearchMonitor, goals: list[int], has_costs: bool
    ) -> None:
        self._search, self._monitor, self._goals = search, monitor, goals
        self._columns, self._has_costs = [Column(kind, monitor) for kind in "IId"], has_costs

    def edges(self) -> Edges:
        """Those recorded so far."""
        return Edges(*(column.view[: self._search.progress.edges] for column in self._columns))

    def reserve(self, wanted: int, most: int = MAX_NUMBERED) -> None:
        """Make room for so many more edges and goals, but not for over `most` edges in all."""
        search, progress = self._search, self._search.progress
        if progress.edges + wanted > search.edge_room:
            if progress.edges + wanted > most:
                raise self._monitor.limit_reached("max_memory")
            room = min(2 * (progress.edges + wanted) + _FIRST_ROOM, most)
            for column in self._columns[: 2 + self._has_costs]:
                column.reserve(room)
            sources, targets, costs = (column.address for column in self._columns)
            search.edge_sources, search.edge_targets = HalfWords(sources), HalfWords(targets)
            search.edge_costs, search.edge_room = Floats(costs), room
        if search.finds_all and progress.goals + wanted >= search.goal_room:
            self.collect_goals()
            rows = max(2 * wanted, _FIRST_ROOM)
            self._goal_column = goals = Column("I", self._monitor, rows=rows)
            search.goals, search.goal_room = HalfWords(goals.address), goals.rows

    def collect_goals(self) -> None:
        if self._goal_column is not None:
            progress = self._search.progress
            self._goals += self._goal_column.view[: progress.goals]
            progress.goals = 0
