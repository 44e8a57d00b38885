"""Keep the ranking that a search ended with, so that the next one with those rules starts from it.

That saves hashing the first states, inferring a ranking, and any guesses that failed. Like every
ranking it is guarded, so one that does not suit the next search costs only time.
"""

import contextlib
import hashlib
import pickle
from array import array
from typing import TypeAlias

from fewest.runtime import cache as disk
from fewest.runtime.kernels import sources_stamp
from fewest.search.native.ranking_policy import SMALL_STORE
from fewest.states.compiled_rule import CompiledRule
from fewest.states.reuse import cache
from fewest.stores.bitmap import Index, bitmap_size

Ranked: TypeAlias = tuple[Index, "array[int]"]


def recall(moves: CompiledRule) -> Ranked | None:
    """The ranking and tables that were last kept for these moves."""
    stored = (name := _file_name(moves)) and disk.read(name)
    return pickle.loads(stored) if stored else None


def keep(moves: CompiledRule, ranked: Ranked | None) -> None:
    """Replace what is kept. A search that needs a large bitmap is too long to gain from this."""
    if name := _file_name(moves):
        is_small = ranked is not None and bitmap_size(ranked[0]) <= SMALL_STORE
        disk.write(name, pickle.dumps(ranked if is_small else None))


def _file_name(moves: CompiledRule) -> str | None:
    if cache.MAX_STORED_BYTES:
        with contextlib.suppress(LookupError):
            text = f"ranking {sources_stamp()} {moves.table_items} {moves.assembly}"
            return hashlib.sha256(text.encode()).hexdigest()[:40]
    return None
