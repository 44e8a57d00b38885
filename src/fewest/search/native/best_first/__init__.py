"""Best-first search in native code: Dijkstra's algorithm, A*, and breadth-first with numbers.

    search, workspace, fallback    the Python side: set-up, memory, and states that need CPython
    kernel                         the loop of every thread, whose steps are the next three
    rounds, expansion, relaxation  choose the next states; generate successors; record them
    a_star                         what a heuristic adds to those steps
    store_choice                   when numbered states give way to the next
    compact, compact_kernel        one path in a large ranked space, in a few bytes a rank
    all_costs, keyed               the same for `distances` and `solutions`, and with a `key`

It keeps the order of the Python engine (see `search/best_first.py`) at any number of threads. One
thread, the leader, cuts the current round into slices. Any thread may expand a slice, which changes
nothing that is shared. The leader commits them in order, so it alone writes to the stores, and they
stay in its cache.

A slice ends before a state that compiled code is unsure of. The leader commits it, discards all
later slices and returns; CPython expands that state and injects its successors as one more slice.
"""
