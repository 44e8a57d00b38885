"""Every error that fewest raises. They all pickle, since their details are plain attributes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewest.model.results import Stats


class Error(Exception):
    """The base of fewest's errors."""


class NoSolution(Error):
    """A proof that no goal can be reached: nothing was cut off."""

    def __init__(self, message: str = "no solution", stats: Stats | None = None) -> None:
        super().__init__(message)
        self.stats = stats


class LimitReached(Error):
    """The search was cut off by the option that `limit` names, such as `"max_states"`.

    No solution costs less than `lower_bound`. `partial` is what the call had by then, or None: the
    census of the finished layers, the distances that were final, or the best path known.
    """

    def __init__(
        self,
        message: str,
        limit: str = "",
        lower_bound: Any = 0,
        stats: Stats | None = None,
        partial: Any = None,
    ) -> None:
        super().__init__(message)
        self.limit = limit
        self.lower_bound = lower_bound
        self.stats = stats
        self.partial = partial


class InvalidRules(Error, ValueError):
    """The rules broke a requirement or one of their own claims, as `states` show."""

    def __init__(self, message: str, states: tuple[Any, ...] = ()) -> None:
        super().__init__(message)
        self.states = states


class MalformedRules(InvalidRules, TypeError):
    """The rules gave something of the wrong type, such as an unhashable state."""


class NotCompilable(Error):
    """Native code was required, and the message says what keeps the rules in Python."""


class InvalidArgument(Error, ValueError, TypeError):
    """A call got an argument or an option that it cannot honour."""


class WorkdirError(Error):
    """A `workdir` is another search's, in use, full or damaged. Its finished layers are kept."""


class ClusterError(Error):
    """A `cluster` cannot be reached, or lost states that were nowhere else."""


class UnknownState(InvalidArgument, KeyError):
    """A graph was asked about a state that it does not hold."""

    __str__ = Exception.__str__


def brief(value: object, width: int = 200) -> str:
    """The repr of a value, cut to fit one line of a message."""
    try:
        text = " ".join(_described(value).splitlines())
    except ValueError:  # an integer with more digits than Python will print
        return f"<a huge {type(value).__name__}>"
    return text if len(text) <= width else text[: width - 3] + "..."


def _described(value: object) -> str:
    """The repr, or the attributes of an object whose repr would show only its address."""
    shows_address: object = type(value).__repr__
    if shows_address is not object.__repr__ or not getattr(value, "__dict__", None):
        return repr(value)
    attributes = ", ".join(f"{name}={part!r}" for name, part in vars(value).items())
    return f"{type(value).__name__}({attributes})"
