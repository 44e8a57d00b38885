"""LLVM assembly to machine code for this processor, by way of the disk cache.

LLVM works on a thread of its own, without the GIL. Meanwhile the caller can prepare the next
module, or go on searching in CPython: see `without_waiting`.
"""

import contextlib
import enum
import hashlib
import math
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextvars import ContextVar

import llvmlite

from fewest.runtime import cache, elf, processor

ENTRY = "entry_point"
"""The name of the one function that a module exports."""

_MAX_LOADED = 256
_SWITCH_SECONDS = 0.0002


class OptLevel(enum.Enum):
    """How hard LLVM tries."""

    LIGHT = enum.auto()
    """A few passes, in a third of the time: enough for most rules, and for tuned loops."""
    SCALAR = enum.auto()
    VECTOR = enum.auto()


class StillCompiling(BaseException):
    """Some code is not ready, and the caller has asked not to wait for it."""


class Code:
    """A module's machine code, which stays in memory for as long as this object lives."""

    def __init__(self, key: str, source: str | bytes, level: OptLevel) -> None:
        """The source is assembly, or else object code."""
        self._key, self._source, self._level = key, source, level
        self._linked: tuple[int, object] | None = None
        self._has_failed = False
        self._dequeued = threading.Event()
        if isinstance(source, str):
            if (admit := _admit.get()) is not None:
                admit(len(source))
            _compile_in_background(self)

    @property
    def address(self) -> int:
        """That of the entry point, once it has been compiled."""
        if self._linked is None:
            if _queue and not self._has_failed and (is_busy := _is_busy.get()) and is_busy():
                raise StillCompiling
            if (left := _deadline.get() - time.monotonic()) < threading.TIMEOUT_MAX:
                self._wait(left)
            self._compile()
            self._linked = self._linked or self._link()
        return self._linked[0]

    def _wait(self, seconds: float) -> None:
        with _queue_lock:
            is_queued = self in _queue
        if is_queued and not self._dequeued.wait(seconds):
            raise StillCompiling

    def _compile(self) -> None:
        if isinstance(self._source, bytes):
            return
        from fewest.runtime import llvm

        with _llvm_lock:
            if isinstance(assembly := self._source, str):
                self._source = llvm.compile_module(
                    assembly,
                    processor.host(),
                    _show,
                    is_light=self._level is OptLevel.LIGHT,
                    vectorizes=self._level is OptLevel.VECTOR,
                )
                cache.write(self._key, self._source)

    def _link(self) -> tuple[int, object]:
        assert isinstance(self._source, bytes)
        with _queue_lock:  # and not LLVM's, which it holds while it compiles the next module
            if self._linked is None and elf.IS_SUPPORTED:
                self._linked = elf.link(self._source, ENTRY)
            if self._linked is not None:
                return self._linked
        with _llvm_lock:
            if self._linked is None:
                from fewest.runtime import llvm

                self._linked = llvm.link(self._source, ENTRY, processor.host())
            return self._linked


def load(assembly: Callable[[], str], identity: str, level: OptLevel) -> Code:
    """The code of a module. `assembly` is not called if `identity` is found in the cache."""
    text = "\n".join((identity, llvmlite.__version__, *processor.host(), level.name))
    key = hashlib.sha256(text.encode()).hexdigest()[:40]
    if (code := _loaded.pop(key, None)) is None:
        object_code = None if _debugged() else cache.read(key)
        code = Code(key, assembly() if object_code is None else object_code, level)
    _loaded[key] = code
    for oldest in list(_loaded)[:-_MAX_LOADED]:
        _loaded.pop(oldest, None)
    return code


@contextlib.contextmanager
def without_waiting(
    is_busy: Callable[[], bool], admit: Callable[[int], object] | None = None
) -> Iterator[None]:
    """While `is_busy()`, asking for code that LLVM is still at work on raises `StillCompiling`.

    LLVM cannot be interrupted, so `admit` is told the length of each module first, and may raise.
    """
    tokens = _is_busy.set(is_busy), _admit.set(admit)
    try:
        yield
    finally:
        _is_busy.reset(tokens[0])
        _admit.reset(tokens[1])


@contextlib.contextmanager
def waiting_at_most(seconds: float) -> Iterator[None]:
    """After so long, asking for code that LLVM is still at work on raises `StillCompiling`."""
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def is_compiling() -> bool:
    """Whether LLVM has work left."""
    return bool(_queue)


_loaded: dict[str, Code] = {}
_queue: deque[Code] = deque()
"""What the background thread has yet to finish. That thread runs just while this is not empty."""

_queue_lock = threading.Lock()
_llvm_lock = threading.RLock()
_is_busy: ContextVar[Callable[[], bool] | None] = ContextVar("is_busy", default=None)
_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)
_admit: ContextVar[Callable[[int], object] | None] = ContextVar("admit", default=None)


def _compile_in_background(code: Code) -> None:
    from fewest.runtime import llvm  # noqa: F401  (a fork must not find another thread importing)

    with _queue_lock:
        if not _queue:
            try:
                threading.Thread(target=_work_through_queue, name="fewest-llvm").start()
            except RuntimeError:  # no more threads, so whoever needs the code compiles it
                return
        _queue.append(code)


def _work_through_queue() -> None:
    # LLVM's wrapper takes the GIL back dozens of times a module, and would wait 5 ms for each.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(min(interval, _SWITCH_SECONDS))
    while True:
        with _queue_lock:
            code = _queue[0] if _queue else None
        if code is not None and threading.main_thread().is_alive():
            try:
                code._compile()
            except Exception:
                code._has_failed = True  # whoever needs it compiles it again, and gets the error
        with _queue_lock:
            if code is not None:
                _queue.popleft()._dequeued.set()
            if not _queue:
                sys.setswitchinterval(interval)
                return


def _before_fork() -> None:
    _llvm_lock.acquire()
    _queue_lock.acquire()


def _after_fork() -> None:
    _queue_lock.release()
    _llvm_lock.release()


def _in_child() -> None:
    _queue.clear()
    _after_fork()


if sys.platform != "win32":
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)


def _debugged() -> list[str]:
    return os.environ.get("FEWEST_DEBUG", "").replace(",", " ").split()


def _show(stage: str, text: Callable[[], str]) -> None:
    if stage in _debugged():
        print(text(), file=sys.stderr)
