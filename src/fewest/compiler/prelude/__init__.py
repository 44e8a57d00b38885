"""Built-ins, written in the Python that the compiler compiles.

To add one, write a function here and mark it with `@implements(the_builtin)`. It is inlined at
each call, where tests of types and constants cost nothing. It raises what the built-in raises,
calls `give_up` to leave a rare case to CPython, and `refuse` for a use that it never handles.
"""

from fewest.compiler.prelude import (
    dicts,
    iterables,
    itertools,
    library,
    numbers,
    sequences,
    sets,
    strings,
)

__all__ = ["dicts", "iterables", "itertools", "library", "numbers", "sequences", "sets", "strings"]
