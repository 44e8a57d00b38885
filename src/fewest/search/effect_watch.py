"""Stop a fallback just before it runs code that the compiler never checked.

If that changed captured data, compiled code would keep the old data. Noticing afterwards is too
late, since the Python search that takes over needs the data as it was. So CPython runs under a
trace function, for those rules that have such code.
"""

import functools
import sys
from collections.abc import Callable, Sequence
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any, TypeVar

from fewest.compiler.errors import OnceCompiled
from fewest.compiler.premises import Place, place_of_code
from fewest.compiler.source_locations import PACKAGE, Site
from fewest.states.hazards import EQUALITY_METHODS, is_users
from fewest.states.reuse import anatomy

if TYPE_CHECKING:
    from fewest.search.undo_log import UndoLog
    from fewest.states.rules import PackedRules

_Result = TypeVar("_Result")

_INSTRUCTIONS = {
    "read": ("LOAD_DEREF", "LOAD_FAST", "LOAD_GLOBAL"),
    "store": ("DELETE_", "STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL", "STORE_SLICE", "STORE_SUB"),
    "update": ("BINARY_OP",),
    "call": ("CALL", "PRECALL"),
}
"""How their names begin, for each kind of site."""

_CALLED_AT_ANY_TIME = *EQUALITY_METHODS, "__del__", "<module>", "__annotate__"


class _Stop(BaseException):
    """Passes by the handlers that hold the rules' own errors."""


def run_watched(sites: Sequence[Site], call: Callable[[], _Result]) -> _Result:
    """What a call gives. Raises `OnceCompiled` if it comes to one of the sites."""
    return EffectWatch(tuple(sites)).run(call) if sites else call()


def repeat_watched(
    rules: "PackedRules | None", call: Callable[[], object], is_in_layout: bool = True
) -> None:
    """Make a call that runs the rules. Raises `OnceCompiled` rather than repeat an effect.

    Tracing is slow, so it is kept for skipped code that the states of the layout may come to.
    """
    plain = [] if rules is None else rules.plain
    sites = (site for rule in plain for site in rule.skipped_sites)
    open_sites = tuple(site for site in sites if not (is_in_layout and site.is_switched_off))
    hazards = [it.hazards for it in plain if it.hazards.may_diverge or not is_in_layout]
    watched = functools.partial(run_watched, open_sites, call)
    if rules is not None and any(each.are_possible for each in hazards):
        undo_log_of(rules).run(watched)
    else:
        watched()


def undo_log_of(rules: "PackedRules") -> "UndoLog":
    from fewest.search.undo_log import UndoLog

    return UndoLog(rules.roots, any(rule.skips_writes for rule in rules.plain))


class EffectWatch:
    """For the sites that the compiler skipped, and any function but the `compiled`."""

    def __init__(self, sites: tuple[Site, ...], compiled: frozenset[Place] | None = None) -> None:
        self._sites, self._compiled = sites, compiled
        self._tracers: dict[int, tuple[Any, bool, CodeType]] = {}
        self._reached: str | None = None

    def run(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """What a call gives. Raises `OnceCompiled` if it comes to a site."""
        outer = sys.gettrace()
        sys._getframe().f_trace_opcodes = True  # or Python 3.12 would trace none in any frame
        sys.settrace(self._enter)
        try:
            return function(*arguments)
        finally:
            sys.settrace(outer)
            if self._reached is not None:
                refusal = OnceCompiled(
                    "code that only CPython comes to, as after an overflow or a TypeError",
                    "keep numbers within 64 bits, and avoid raising errors",
                )
                refusal.place = self._reached
                raise refusal from None

    def _enter(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        if (known := self._tracers.get(id(code))) is None:
            known = self._tracers[id(code)] = self._tracer(code), self._is_stranger(frame), code
        if known[1] and self._is_within_rules(frame):
            self._stop(code.co_filename, code.co_firstlineno)
        return known[0]

    def _is_stranger(self, frame: FrameType) -> bool:
        code = frame.f_code
        if self._compiled is None or place_of_code(code) in self._compiled:
            return False
        is_own = code.co_filename.startswith(PACKAGE) or code.co_name in _CALLED_AT_ANY_TIME
        return not is_own and is_users(code, frame.f_globals)

    def _is_within_rules(self, frame: FrameType) -> bool:
        """A search also runs code that is no rule, such as a score or the `__lt__` of a cost."""
        caller = frame.f_back
        while caller is not None and anatomy.is_library(caller.f_globals):
            caller = caller.f_back
        return caller is not None and place_of_code(caller.f_code) in (self._compiled or ())

    def _stop(self, file: str, line: int) -> None:
        self._reached = f"{file}:{line}"
        # A generator that is being closed would only print the error.
        if not isinstance(sys.exception(), GeneratorExit):
            raise _Stop

    def _tracer(self, code: CodeType) -> Any:
        own = tuple(
            site
            for site in self._sites
            if site.file == code.co_filename and code.co_qualname.startswith(site.function)
        )
        if not own:
            return None
        sites, lines = _instructions(code, code.co_filename, own)

        def trace(frame: FrameType, event: str, argument: object) -> Any:
            if event == "line":
                if frame.f_trace_opcodes != (frame.f_lineno in lines):
                    frame.f_trace_opcodes = not frame.f_trace_opcodes
            elif event == "opcode" and (site := sites.get(frame.f_lasti)):
                self._stop(site.file, site.line)
            return trace

        return trace if sites else None


@functools.lru_cache(maxsize=256)
def _instructions(
    code: CodeType, file: str, sites: tuple[Site, ...]
) -> tuple[dict[int, Site], set[int | None]]:
    """The site of each instruction that has one, by its offset; and the lines of those."""
    import dis  # most searches never fall back

    found, lines, start = {}, set(), None
    for each in dis.get_instructions(code):
        start = each.offset if start is None else start
        is_plain = each.opname == "BINARY_OP" and not each.argrepr.endswith("=")
        for site in () if is_plain else sites:  # `t += a // b` ends where its operand does
            if each.opname.startswith(_INSTRUCTIONS[site.kind]) and site.holds(each.positions):
                found[start] = found[each.offset] = site
                lines.add(each.positions and each.positions.lineno)
        if each.opname != "EXTENDED_ARG":  # which is traced in place of what it extends
            start = None
    return found, lines
