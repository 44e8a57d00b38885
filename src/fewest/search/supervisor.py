"""How a search that takes over from another deals with the one that is waiting."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fewest.states.rules import PackedRules


class Supervisor:
    """This one is for when no search waits. A subclass may raise in any method."""

    has_own_tie_order = False
    """Whether the engines might give two paths, so that the clock must not choose between them."""

    def compiling(self) -> AbstractContextManager[None]:
        """The context in which the rules are compiled."""
        return nullcontext()

    def on_cache_miss(self) -> None:
        """Rules that no earlier call has left are about to be compiled."""

    def may_sample(self) -> bool:
        """Whether CPython may run the rules now, since few states are known to infer a layout."""
        return True

    def while_checking(self) -> None:
        """Captured data is being checked, which may take long. What is done so far is kept."""

    def on_compiled(self, rules: "PackedRules") -> None:
        """The rules have proved pure, and the native search is about to begin."""

    def while_searching(self) -> None:
        """A search is checking its limits."""

    def may_start_again(self) -> bool:
        """Whether pure rules would now give all that they have given in this call."""
        return True
