"""Stop a fallback just before it runs code that the compiler never checked.

If that changed captured data, compiled code would keep the old data. Noticing afterwards is too
late, since the Python search that takes over needs the data as it was. So CPython runs under a
trace function, for those rules that have such code.
"""

import functools
import sys
from collections.abc import Callable, Iterable, Sequence
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any, TypeVar

from fewest.compiler.effects import Site
from fewest.compiler.errors import OnceCompiled
from fewest.model.moves import State

if TYPE_CHECKING:
    from fewest.states.rules import PackedRules

_Result = TypeVar("_Result")

_INSTRUCTIONS = {
    "read": ("LOAD_DEREF", "LOAD_FAST", "LOAD_GLOBAL"),
    "store": ("DELETE_", "STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL", "STORE_SLICE", "STORE_SUB"),
    "update": ("BINARY_OP",),
    "call": ("CALL", "PRECALL"),
}
"""How their names begin, for each kind of site."""


class _Stop(BaseException):
    """Passes by the handlers that hold the rules' own errors."""


def run_watched(sites: Sequence[Site], call: Callable[[], _Result]) -> _Result:
    """What a call gives. Raises `OnceCompiled` if it comes to one of the sites."""
    return EffectWatch(tuple(sites)).run(call) if sites else call()


def unchecked_states(rules: "PackedRules", states: Iterable[State]) -> list[State]:
    """Those that the layout must hold before `repeat_watched`, which knows of no others."""
    if not any(rule.is_open for rule in rules.plain):
        return []
    return [state for state in states if rules.layout.pack_often(state) is None]


def repeat_watched(
    rules: "PackedRules | None", states: Iterable[State], call: Callable[[], object]
) -> None:
    """Make a call that runs the rules at these states, but raise rather than repeat an effect.

    Tracing is slow, so it is kept for skipped code that the states of the layout may come to.
    """
    plain = [] if rules is None else rules.plain
    if rules is not None and (hazardous := [rule for rule in plain if rule.is_hazardous]):
        from fewest.search.native.rule_runner import RuleRunner

        layout, runner = rules.layout, RuleRunner()
        packed: list[Any] = list(map(layout.pack_often, states))
        if None in packed or not all(runner.is_sure(it, packed, layout.words) for it in hazardous):
            raise hazardous_state()
    sites = (site for rule in plain for site in rule.skipped_sites)
    run_watched([site for site in sites if not site.is_switched_off], call)


def hazardous_state() -> OnceCompiled:
    """The refusal of a fallback that might do harm where no tracing could stop it."""
    return OnceCompiled(
        "a state that only CPython can decide, in rules that might then change or misread data",
        "keep numbers within 64 bits, and avoid raising errors",
    )


class EffectWatch:
    """For the sites that the compiler skipped."""

    def __init__(self, sites: tuple[Site, ...]) -> None:
        self._sites = sites
        self._tracers: dict[int, tuple[Any, CodeType]] = {}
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
            known = self._tracers[id(code)] = self._tracer(code), code
        return known[0]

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
