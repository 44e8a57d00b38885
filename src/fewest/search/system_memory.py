"""How much memory the process holds, and how much more it may take. See also `cgroups`."""

import contextlib
import functools
import os
import sys
from typing import Any


def resident() -> int:
    """The bytes of this process that are in memory."""
    if sys.platform == "linux":  # psutil is slow to import
        with contextlib.suppress(OSError), open("/proc/self/statm", "rb", buffering=0) as file:
            return int(file.read(256).split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return int(_process(os.getpid()).memory_info().rss)


@functools.cache
def _process(pid: int) -> Any:
    import psutil

    return psutil.Process(pid)


def spare_on_machine() -> int:
    """The bytes that the machine has available, within this process's own limits."""
    import psutil

    spare = psutil.virtual_memory().available
    if sys.platform == "linux":
        process = psutil.Process()
        held = process.memory_info()
        for kind, used in ((psutil.RLIMIT_AS, held.vms), (psutil.RLIMIT_DATA, held.data)):
            limit, _ = process.rlimit(kind)
            if limit != psutil.RLIM_INFINITY:
                spare = min(spare, limit - used)
    return int(spare)
