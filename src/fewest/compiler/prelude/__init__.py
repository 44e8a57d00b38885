"""Built-ins, written in the Python that the compiler compiles.

To add one, write a function here and mark it with `@implements(the_builtin)`. It is inlined at
each call, where tests of types and constants cost nothing. It lists the errors that rules
expect, such as a KeyError, in `raises`. It calls `fall_back` to leave a bad argument or a rare case
to CPython, and `refuse` for a use that it never handles.
An annotation other than `Any` is checked: an argument of another type leaves the state to CPython.
"""

from fewest.compiler.prelude import (
    dicts,
    formats,
    hashes,
    heaps,
    iterables,
    itertools,
    library,
    ndarrays,
    numbers,
    packed_mappings,
    sequences,
    sets,
    sorting,
    strings,
)

__all__ = [
    "dicts", "formats", "hashes", "heaps", "iterables", "itertools", "library", "ndarrays",
    "numbers", "packed_mappings", "sequences", "sets", "sorting", "strings",
]  # fmt: skip
