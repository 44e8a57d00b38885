"""Stop CPython just before it does what the compiler never checked.

That is code which was skipped, a function that was not compiled, or a write to captured data by
code that had only been given scratch data. Noticing a change afterwards is too late, since the
Python search that takes over needs the data as it was. So CPython runs under a trace function.
"""

import functools
import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any, TypeVar

from fewest.compiler.effects import Site, identity_of
from fewest.compiler.errors import OnceCompiled, hazardous_state
from fewest.compiler.source_locations import PACKAGE, is_in_library
from fewest.model.moves import State
from fewest.search.native.rule_runner import RuleRunner
from fewest.states.compiled_rule import CompiledRule
from fewest.states.reuse import anatomy

if TYPE_CHECKING:
    from fewest.search.write_check import WriteCheck
    from fewest.states.rules import PackedRules

_Result = TypeVar("_Result")

_INSTRUCTIONS = {
    "read": ("LOAD_DEREF", "LOAD_FAST", "LOAD_GLOBAL"),
    "store": ("DELETE_", "STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL", "STORE_SLICE", "STORE_SUB"),
    "update": ("BINARY_OP",),
    "method": ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR"),
    "call": ("CALL", "PRECALL"),
}
"""How their names begin, for each kind of site."""

_CALLED_AT_ANY_TIME = "__del__", "<module>", "__annotate__"


class _Stop(BaseException):
    """Passes by the handlers that hold the rules' own errors."""


def run_watched(sites: Sequence[Site], call: Callable[[], _Result]) -> _Result:
    """What a call gives. Raises `OnceCompiled` if it comes to one of the sites."""
    return EffectWatch(tuple(sites)).run(call) if sites else call()


def repeat_watched(
    rules: "PackedRules | None", states: Sequence[State], call: Callable[[], object]
) -> None:
    """Make a call that runs the rules at these states, but raise rather than repeat an effect.

    Tracing is slow, so it is kept for skipped code that the states of the layout may come to.
    """
    if rules is None:
        call()
        return
    packed: list[Any] = list(map(rules.layout.pack_often, states))
    if None in packed:  # what was skipped is known only for the states of a layout
        rules = rules.look_ahead(
            [it for it, code in zip(states, packed, strict=True) if code is None]
        )
        packed = list(map(rules.layout.pack_often, states))
    plain, words, runner = rules.plain, rules.layout.words, RuleRunner()
    diverging = [rule for rule in plain if rule.hazards.may_diverge]
    if all(runner.is_sure(rule, packed, words) for rule in diverging):
        sites = (site for rule in plain for site in rule.skipped_sites)
        run_watched([site for site in sites if not site.is_switched_off], call)
    elif any(rule.hazards.evades_tracing for rule in diverging):
        raise hazardous_state()
    else:
        from fewest.search.change_check import ChangeCheck

        with ChangeCheck(rules.snapshot).around():
            watch_for(plain, rules).run(call, states)


def watch_for(watched: Sequence[CompiledRule], rules: "PackedRules") -> "EffectWatch":
    """One for some of the rules, at states that they are unsure of."""
    sites = tuple(site for rule in watched for site in rule.skipped_sites)
    if not any(rule.hazards.may_diverge for rule in watched):
        return EffectWatch(sites)
    from fewest.search.write_check import WriteCheck

    writes = tuple(site for rule in watched for site in rule.hazards.writes)
    compiled = frozenset().union(*(rule.hazards.compiled for rule in watched))
    return EffectWatch(sites + writes, compiled, WriteCheck(rules.captured()))


class EffectWatch:
    """For some sites, and any function of the user's but the `compiled`.

    A site with a target is let pass if `writes` shows that to be harmless.
    """

    checks = 0
    """How often it has come to a site in the latest call."""

    def __init__(
        self,
        sites: tuple[Site, ...],
        compiled: frozenset[Any] | None = None,
        writes: "WriteCheck | None" = None,
    ) -> None:
        self._sites, self._compiled, self._writes = sites, compiled, writes
        self._tracers: dict[int, tuple[Any, bool, CodeType]] = {}
        self._reached: str | None = None

    def run(self, call: Callable[[], _Result], states: Sequence[State] = ()) -> _Result:
        """What a call gives that runs the rules at some states. It may raise `OnceCompiled`."""
        if self._writes is not None:
            self._writes.begin(states)
        self.checks = 0
        outer, collects = sys.gettrace(), gc.isenabled()
        gc.disable()  # its callbacks and finalizers would be taken for the rules' own calls
        sys._getframe().f_trace_opcodes = True  # or Python 3.12 would trace none in any frame
        sys.settrace(self._enter)
        try:
            return call()
        finally:
            sys.settrace(outer)
            if collects:
                gc.enable()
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
        if known[1] and self._is_called_by_rules(frame):
            self._stop(code.co_filename, code.co_firstlineno)
        return known[0]

    def _is_stranger(self, frame: FrameType) -> bool:
        code = frame.f_code
        if self._compiled is None or identity_of(code) in self._compiled:
            return False
        is_own = code.co_filename.startswith(PACKAGE) or code.co_name in _CALLED_AT_ANY_TIME
        is_generated = (
            code.co_qualname.startswith("__create_fn__") or "_tuple_new" in frame.f_globals
        )
        return not (is_own or is_generated or anatomy.is_library(frame.f_globals))

    def _is_called_by_rules(self, frame: FrameType) -> bool:
        """A search compares states and calls libraries too, and a signal may come at any time."""
        import signal

        codes = list(_stack_of(frame))
        if frame.f_code.co_name == "__eq__" or is_in_library(frame.f_code.co_filename):
            return not (self._compiled or frozenset()).isdisjoint(map(identity_of, codes))
        handlers = map(signal.getsignal, signal.valid_signals())
        return not any(getattr(each, "__code__", None) in codes for each in handlers)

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
            elif event == "opcode":
                for site in sites.get(frame.f_lasti, ()):
                    self.checks += 1
                    if not (self._writes and self._writes.is_harmless(frame, site.target)):
                        self._stop(site.file, site.line)
            return trace

        return trace if sites else None


def _stack_of(frame: FrameType | None) -> Iterator[CodeType]:
    """Up to the call that is being watched."""
    while frame is not None and frame.f_code is not EffectWatch.run.__code__:
        yield frame.f_code
        frame = frame.f_back


@functools.lru_cache(maxsize=256)
def _instructions(
    code: CodeType, file: str, sites: tuple[Site, ...]
) -> tuple[dict[int, list[Site]], set[int | None]]:
    """The sites of each instruction that has any, by its offset; and the lines of those."""
    import dis  # most searches never fall back

    found, lines, start = dict[int, list[Site]](), set(), None
    for each in dis.get_instructions(code):
        start = each.offset if start is None else start
        is_plain = each.opname == "BINARY_OP" and not each.argrepr.endswith("=")
        for site in () if is_plain else sites:  # `t += a // b` ends where its operand does
            if each.opname.startswith(_INSTRUCTIONS[site.kind]) and site.holds(each.positions):
                found[each.offset] = found[start] = [*found.get(start, ()), site]
                lines.add(each.positions and each.positions.lineno)
        if each.opname != "EXTENDED_ARG":  # which is traced in place of what it extends
            start = None
    return found, lines
