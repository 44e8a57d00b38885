"""The one pool of threads that every native search runs on.

Kernels release the GIL, so Python threads run them in parallel. The calling thread always takes
the first task, since only it sees Ctrl-C. The others last as long as the search, so that each
stays on its core and a layer does not pay for starting them.
"""

import contextlib
import ctypes
import functools
import sys
import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Generic, TypeVar

MAX_THREADS = 256

SPINS = 1 << 14
"""A kernel that has waited for so many turns of its loop offers its core to other threads."""

_Result = TypeVar("_Result")
_Inbox = SimpleQueue[Callable[[], None] | None]


class _Job(Generic[_Result]):
    """A task for another thread. Once `cancel` has returned, the task is over or will never run."""

    result: _Result

    def __init__(self, task: Callable[[], _Result], halt: Callable[[], object]) -> None:
        self._task, self._halt = task, halt
        self._running = threading.Lock()
        self._is_cancelled = False
        self.done = threading.Event()
        self.error: BaseException | None = None

    def run(self) -> None:
        with self._running:
            try:
                if not self._is_cancelled:
                    self.result = self._task()
            except BaseException as error:
                self.error = error
                self._halt()
        self.done.set()

    def cancel(self) -> None:
        self._is_cancelled = True
        with self._running:
            pass


class WorkerPool:
    """Runs up to `threads` tasks at once. Threads start on first use, and end at `close`."""

    def __init__(self, threads: int) -> None:
        self.threads = min(threads, MAX_THREADS)
        self._inboxes: list[_Inbox] = []
        self._started: list[threading.Thread] = []

    def run(
        self, tasks: Sequence[Callable[[], _Result]], halt: Callable[[], object] = lambda: None
    ) -> list[_Result]:
        """The result of each task, with every task on a thread of its own.

        If one raises, `halt` must make the others return soon. The error is raised only when all
        have, so that no thread is left in memory that is about to be freed.
        """
        jobs = [_Job(task, halt) for task in tasks[1:]]
        try:
            while len(self._inboxes) < len(jobs):
                self._start_thread()
            for inbox, job in zip(self._inboxes, jobs, strict=False):
                inbox.put(job.run)
            results = [task() for task in tasks[:1]]
            for job in jobs:
                job.done.wait()
                if job.error is not None:
                    raise job.error
        except BaseException:
            _cancel(jobs, halt)
            raise
        return results + [job.result for job in jobs]

    def close(self) -> None:
        """End the threads."""
        while self._inboxes:
            self._inboxes.pop().put(None)
        while self._started:
            self._started.pop().join()

    def _start_thread(self) -> None:
        inbox = _Inbox()
        thread = threading.Thread(target=_serve, args=(inbox,), name="fewest", daemon=True)
        self._inboxes.append(inbox)
        thread.start()
        self._started.append(thread)


def _serve(inbox: _Inbox) -> None:
    while (job := inbox.get()) is not None:
        job()
        del job  # or it would keep the search's memory alive


def _cancel(jobs: Sequence[_Job[_Result]], halt: Callable[[], object]) -> None:
    """Wait for the jobs to stop, even through a second Ctrl-C."""
    while True:
        with contextlib.suppress(KeyboardInterrupt):
            halt()
            for job in jobs:
                job.cancel()
            return


@functools.cache
def yield_processor() -> int:
    """The address of the system's function that lets another thread have this core."""
    if sys.platform == "win32":
        function = ctypes.WinDLL("kernel32").SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0
