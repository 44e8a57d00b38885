"""Run the same rules in CPython and in native code, and say where the two differ.

The rules are source text that defines `moves(state)` and yields `(site, value)` pairs, where the
site is a literal number. Each site's values get a shape of their own, so they can be of any type.
"""

import ctypes
import functools
import itertools
import linecache
from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from types import SimpleNamespace

import llvmlite.binding as llvm

import fewest
from fewest.compiler import Unsupported
from fewest.compiler.backend.if_conversion import if_convert
from fewest.compiler.backend.printer import assembly_of
from fewest.compiler.environment import GLOBAL, Environment
from fewest.compiler.errors import OnceCompiled
from fewest.compiler.operations.comparisons import leaves_for_search
from fewest.compiler.shapes.base import FitCheck
from fewest.compiler.shapes.inference import infer
from fewest.compiler.shapes.inputs import Input
from fewest.compiler.values.abstract import known
from fewest.compiler.values.words import Word, signed
from fewest.runtime import context_slots, jit, processor
from fewest.runtime.lowlevel import Words
from fewest.search.effect_watch import EffectWatch
from fewest.states.batch import MAX_FUEL
from fewest.states.codegen import RuleCompiler
from fewest.states.layout import Layout
from fewest.states.roles import Role

_STRANGER = "a value that CPython never gave"
_RULE = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_uint64] * 4)
_names = itertools.count()


def load(source, definitions=()):
    """The names that some source defines. It is registered as a notebook registers a cell."""
    name = f"<rules {next(_names)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    namespace = dict(definitions, __name__=__name__)
    exec(compile(source, name, "exec"), namespace)
    return namespace


def exactly(thing):
    """Text that is the same for two objects if they are equal and have the same types inside."""
    if type(thing) in (str, bool):
        return repr(thing)
    if isinstance(thing, (set, frozenset)):
        return f"{type(thing).__name__}{sorted(map(exactly, thing))}"
    if isinstance(thing, (tuple, list)):
        return f"{type(thing).__name__}({', '.join(map(exactly, thing))})"
    if isinstance(thing, (float, complex)):
        return repr(thing + type(thing)())  # without the sign of a zero
    return hex(thing) if type(thing) is int and thing.bit_length() > 64 else repr(thing)


def _kinds_in(thing):
    if isinstance(thing, (tuple, list, set, frozenset)):
        return type(thing), tuple(map(_kinds_in, thing))
    return type(thing), type(thing) is int and thing.bit_length() > 63


def _shapes_for(values):
    """As few shapes as hold all the values that can have one."""
    groups = defaultdict(list)
    for value in values:
        groups[_kinds_in(value)].append(value)
    for attempt in ([values], groups.values()):
        shapes = []
        for group in attempt:
            try:
                shapes.append(infer(group))
            except Unsupported:
                continue
        if shapes:
            return shapes
    return []


class _Results:
    """Stands in for the layout of successors: a word for the shape's number, and then its code."""

    kind, parts = object, ()

    def __init__(self, pairs):
        values = defaultdict(list)
        for site, value in pairs:
            values[site].append(value)
        self.shapes = [(site, shape) for site in values for shape in _shapes_for(values[site])]
        self.bits = 64 + max((shape.width for _, shape in self.shapes), default=0)
        self.words = Word(0, self.bits).width // 64
        self.shape = self

    def code_of(self, pair, _):
        site, value = pair.items
        result = Word(0, self.bits)
        for number, (own_site, shape) in enumerate(self.shapes, 1):
            if own_site == known(site):
                fit = FitCheck()
                code = shape.encode(iter(leaves_for_search(shape, value, fit)))
                result = (code.resized(self.bits) << 64 | number).select(fit.ok, result)
        return result

    def unpack(self, words):
        if not words[0]:
            return _STRANGER
        site, shape = self.shapes[words[0] - 1]
        code = sum(word % (1 << 64) << 64 * index for index, word in enumerate(words[1:]))
        return site, shape.unpack(code)

    def expected(self, site, value):
        if any(own == site and shape.try_pack(value) is not None for own, shape in self.shapes):
            return site, value
        return _STRANGER


@dataclass
class Comparison:
    """`faults` describes each state that differs; `needless` were handed back but do not raise."""

    faults: dict = field(default_factory=dict)
    needless: list = field(default_factory=list)
    agreed: int = 0


def _in_cpython(moves, state):
    try:
        return list(moves(state))
    except Exception as error:
        return error


def _as_in_a_search(compiler, tables):
    """A batch, and a function from a state's address to its number of results, or -1."""
    rule = compiler.finish().bound_to(tables)
    batch = rule.batch()

    def run(address):
        batch.states, batch.count = Words(address), 1
        rule.run(batch)
        return -1 if batch.fallback_count else batch.produced

    return batch, run


def _unoptimized(compiler, tables):
    """The same in a tenth of the time: with no loop over a batch, and none of LLVM's passes."""
    unit, function = compiler._unit, compiler._function
    if_convert(function, unit.next_id)
    function.name, function.exported = jit.ENTRY, True
    rule = compiler._rule(assembly_of(unit.module), compiler.target.words)
    module = llvm.parse_assembly(rule.assembly)
    module.triple = _unoptimizing_machine().triple
    module.verify()
    code = jit.Code("", bytes(_unoptimizing_machine().emit_object(module)), None)
    rule._code = SimpleNamespace(address=code.address, owner=code)
    batch = rule.bound_to(tables).batch()
    context, call = Words(batch.context), _RULE(batch.code)

    def run(address):
        context[context_slots.FUEL] = MAX_FUEL
        context[context_slots.ARENA_TOP] = context[context_slots.ARENA_FLOOR]
        return call(batch.context, address, batch.results.address, batch.costs.address)

    return batch, run


@functools.cache
def _unoptimizing_machine():
    triple, cpu, features = processor.host()
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(triple)
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(
        cpu, features, opt=0, reloc=relocation, codemodel="jitdefault", jit=True
    )


def _natively(batch, run, layout, results, states):
    """Each state's results, or None where it was handed back."""
    size = results.words
    for state in states:
        code = layout.pack(state)
        packed = array("q", [signed(code >> 64 * k) for k in range(layout.words)])
        count = run(packed.buffer_info()[0])
        words = array("q", ctypes.string_at(batch.results.address, 8 * size * max(count, 0)))
        rows = (words[start : start + size] for start in range(0, len(words), size))
        yield None if count < 0 else list(map(results.unpack, rows))


def compare(source, states, in_order=True, *, definitions=(), inputs=(), optimizes=True):
    """How the two engines compare on some states. Raises Unsupported if the rules are refused.

    The globals named in `inputs` are passed at run time, as they are once they have varied.
    """
    namespace = load(source, definitions)
    moves, layout = namespace["moves"], Layout(infer(states))
    # Reading fills a defaultdict, so CPython gets another. Other objects keep their addresses.
    needs_twin = definitions and "defaultdict(" in source
    twin = load(source, definitions)["moves"] if needs_twin else moves
    outcomes = [_in_cpython(twin, state) for state in states]
    results = _Results(pair for each in outcomes if isinstance(each, list) for pair in each)

    formats, tables = {name: Input(namespace[name], None) for name in inputs}, {}
    stand_ins = {(id(moves), GLOBAL + name): each.stand_in() for name, each in formats.items()}
    compiler = RuleCompiler(layout, results, Environment(stand_ins).new_memo(), False, fewest.Move)
    compiler.evaluate(moves, Role.MOVES)
    for name, each in formats.items():
        each.fill(namespace[name], tables)
    code = (_as_in_a_search if optimizes else _unoptimized)(compiler, tables)

    comparison, arrange = Comparison(), list if in_order else sorted
    natives = _natively(*code, layout, results, states)
    watch = EffectWatch(compiler.skipped_sites)
    for state, outcome, native in zip(states, outcomes, natives, strict=True):
        raised = isinstance(outcome, Exception)
        expected = outcome if raised else [results.expected(*pair) for pair in outcome]
        if native is None:
            comparison.needless += [] if raised else [state]
        elif raised or arrange(map(exactly, native)) != arrange(map(exactly, expected)):
            comparison.faults[state] = f"CPython gives {expected!r}, native code {native!r}"
        elif stop := _stop_in(watch, moves, state):
            comparison.faults[state] = f"a fallback would be stopped for nothing: {stop}"
        else:
            comparison.agreed += 1
    return comparison


def _stop_in(watch, moves, state):
    """Where native code is sure of a state, CPython runs only code that the compiler has met."""
    try:
        watch.run(lambda: _in_cpython(moves, state))
    except OnceCompiled as refusal:
        return refusal.place
    return None


def why_not_native(call, *arguments, **options):
    """The reason that `engine="native"` gives, whether it raises or answers in Python."""
    try:
        return call(*arguments, engine="native", **options).stats.reason
    except fewest.NotCompilable as error:
        return str(error)
