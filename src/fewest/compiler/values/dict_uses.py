"""Which captured dicts the rules look into. A memo that is kept by hand must not be among them.

Native code does not fill such a dict, so any other use of it would show the difference. A dict is
known by its `id`, or else by some other object if a later call may pass another in its place.
"""

import contextlib
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import OnceCompiled, Unsupported

_KEY = "dict uses"


class _Uses:
    def __init__(self) -> None:
        self.memos: dict[Hashable, Hashable] = {}
        """Each with what it is a memo of."""
        self.others: dict[Hashable, Any] = {}
        """The values keep the ids from being used again."""
        self.is_noting = True


def _uses() -> _Uses:
    return builder.unit.memo.setdefault(_KEY, _Uses())  # type: ignore[no-any-return]


def _require_apart(one: Hashable, others: Iterable[Hashable]) -> None:
    if any(one == other or type(one) is not int or type(other) is not int for other in others):
        raise Unsupported("a memo in a dict that has another use too", "use functools.cache")


def note(thing: Any) -> None:
    """The rules look into an object, which may be a dict or a view of one."""
    if type(thing) is dict:
        _note(id(thing), thing)
    elif type(thing).__name__.startswith(("dict_", "mappingproxy")):
        note_unknown()


def note_unknown() -> None:
    """The rules look into a dict that may be any."""
    _note(None, None)


def _note(identity: Hashable, thing: Any) -> None:
    if (uses := _uses()).is_noting:
        _require_apart(identity, uses.memos)
        uses.others[identity] = thing


def has_memos(memo: dict[Hashable, Any]) -> bool:
    """Whether the rules that were compiled with a unit's memo keep one of their own in a dict."""
    return _KEY in memo and bool(memo[_KEY].memos)


def note_memo(identity: Hashable, purpose: Hashable) -> None:
    uses = _uses()
    if uses.memos.get(identity, purpose) != purpose:
        raise OnceCompiled("a memo in a dict that has another use too", "use functools.cache")
    if identity not in uses.memos:
        _require_apart(identity, [*uses.others, *uses.memos])
        uses.memos[identity] = purpose


@contextlib.contextmanager
def unnoted() -> Iterator[None]:
    """A context for the memo's own look-up."""
    uses = _uses()
    uses.is_noting = False
    try:
        yield
    finally:
        uses.is_noting = True
