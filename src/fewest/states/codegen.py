"""Compile a function of one state into a rule that works through a batch of packed states."""

import types
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any

from fewest.compiler import driver
from fewest.compiler.backend.builder import (
    CompilationUnit,
    builder,
    checkpoint,
    compiling,
    load_word,
    stack_words,
)
from fewest.compiler.backend.if_conversion import if_convert
from fewest.compiler.backend.ir import MISFIT, SPECULATIVE, CountResult, Parameter
from fewest.compiler.backend.output_guards import defer_output_guards
from fewest.compiler.backend.printer import assembly_of
from fewest.compiler.effects import Site
from fewest.compiler.environment import environment
from fewest.compiler.errors import NeedsUnrolling, Unreachable, Unsupported
from fewest.compiler.frontend.coverage import hazards, skipped_sites
from fewest.compiler.frontend.inlining import Function
from fewest.compiler.frontend.memo_keys import has_open_loops
from fewest.compiler.frontend.subroutines import keeps_memo
from fewest.compiler.operations import (
    attributes,
    comparisons,
    containers,
    numpy_scalars,
    wide_integers,
)
from fewest.compiler.operations.aliasing import note_successor
from fewest.compiler.operations.arithmetic import as_index, as_number
from fewest.compiler.operations.control_flow import when
from fewest.compiler.operations.dispatch import by_kind, primitive, run
from fewest.compiler.operations.hashing import call_written_hashes
from fewest.compiler.operations.intrinsics import address_in
from fewest.compiler.operations.iteration import iterate
from fewest.compiler.operations.kernel_functions import define_kernel
from fewest.compiler.operations.loop_dry_runs import is_logged
from fewest.compiler.operations.order_comparisons import order
from fewest.compiler.operations.set_order import OUTPUT
from fewest.compiler.operations.state_parts import note_state
from fewest.compiler.shapes import ranges
from fewest.compiler.shapes.base import FitCheck
from fewest.compiler.source_locations import blame_function
from fewest.compiler.values import allow_list, floats, integers, objects
from fewest.compiler.values.abstract import FALSE, ZERO, Cell, Float, Int, Items, Value, known
from fewest.compiler.values.guards import fail, guard, guard_output
from fewest.compiler.values.words import Word
from fewest.runtime import context_slots
from fewest.runtime.jit import ENTRY
from fewest.runtime.lowlevel import Words
from fewest.states.batch import MAX_FUEL, MAX_RESULTS, Batch
from fewest.states.compiled_rule import CompiledRule
from fewest.states.layout import OVERFLOW_BITS, Layout
from fewest.states.mixed_types import canonical
from fewest.states.range_analysis import Ranges, SuccessorRanges
from fewest.states.roles import Role

UNROLL_BUDGETS = (900, 12_000)
"""Instructions for each unrolled loop. The larger is for rules that need it to compile at all."""

MAX_OPTIMIZED_SIZE = 16_000
"""Instructions in a rule that is compiled a second time. LLVM takes a second or two over them."""

MAX_SUCCESSORS = MAX_RESULTS // 4


@primitive()
def _apply_rule(*addresses: Value) -> Value:
    """How many results one state has, or a negative number if CPython must say."""
    pointers = [("ptr", builder.to_pointer(address_in(each).ref)) for each in addresses]
    return Int(builder.call("rule", "i64", *pointers))


@primitive(canonical, split=0)
def _equal_key(state: Value) -> Value:
    return state


def _run_batch(batch: Batch, *, words: int, result_words: int, many: bool, arena: bool) -> int:
    context, states, results, costs = Words(batch.context), batch.states, batch.results, batch.costs
    ends, fallbacks, count = batch.ends, batch.fallbacks, batch.count
    context[context_slots.FUEL] = MAX_FUEL
    done = produced = fallback = misfits = 0
    while done < count:
        if arena:
            _clear_arena(context)
        place = produced if many else done
        made = _apply_rule(
            context, states + done * words, results + place * result_words, costs + place
        )
        if made < 0:
            fallbacks[fallback] = done
            fallback += 1
            misfits += made == MISFIT
        else:
            produced += made
        if many:
            ends[done] = produced
        done += 1
        if many and (
            produced > MAX_RESULTS - 2 * MAX_SUCCESSORS
            or context[context_slots.FUEL] < MAX_FUEL // 2
        ):
            break
    batch.produced, batch.fallback_count, batch.misfit_count = produced, fallback, misfits
    return done


def _clear_arena(context: Words) -> None:
    """Free what the last state used. Memoised results go too, once they fill half the arena."""
    if (
        2 * context[context_slots.ARENA_FLOOR]
        > context[context_slots.ARENA_START] + context[context_slots.ARENA_END]
    ):
        context[context_slots.ARENA_FLOOR] = context[context_slots.ARENA_START]
        context[context_slots.EVICTIONS] += 1
        for slot in range(context_slots.MEMOS, context_slots.TABLES):
            context[slot] = 0
    context[context_slots.ARENA_TOP] = context[context_slots.ARENA_FLOOR]


class RuleCompiler:
    """Compiles functions from the states of one layout to results, which may be of another."""

    def __init__(
        self,
        layout: Layout,
        target: Layout,
        memo: dict[Hashable, Any],
        weighted: bool,
        move_type: type,
    ) -> None:
        self.layout, self.target, self.memo = layout, target, memo
        self.weighted, self.move_type = weighted, move_type
        self._keeps_lanes = False

    def compile(self, function: Any, role: Role) -> CompiledRule:
        self.evaluate(function, role)
        return self.finish()

    def evaluate(self, function: Any, role: Role) -> None:
        """The first half of compiling, which shows whether the function can be compiled at all."""
        try:
            try:
                self._evaluate(lambda: self._call(function, role), role, UNROLL_BUDGETS[0])
            except NeedsUnrolling as first:
                try:
                    self._evaluate(lambda: self._call(function, role), role, UNROLL_BUDGETS[1])
                except Unsupported:
                    raise first from None
        except Unsupported as error:
            blame_function(error, function)
            raise

    @property
    def successor_ranges(self) -> Ranges:
        """Of the moves that were evaluated."""
        return self._successors.ranges if self._successors else {}

    @property
    def skipped_sites(self) -> tuple[Site, ...]:
        """Of the function that was evaluated. The loop over a batch is no part of that."""
        return tuple(site for site in skipped_sites(self._unit) if site.file != __file__)

    def finish(self) -> CompiledRule:
        """The second half: the function that was evaluated, in a loop over a batch."""
        unit, role = self._unit, self._role
        words = 1 if role in (Role.TEST, Role.NUMBER, Role.SCORE) else self.target.words
        options = {"many": role is Role.MOVES, "arena": unit.uses_arena}
        sizes = {"words": self.layout.words, "result_words": words}
        with driver.compiler_session():
            if_convert(self._function, unit.next_id)
            defer_output_guards(self._function, unit.next_id)
            define_kernel(unit, ENTRY, _run_batch, [Batch], options | sizes)
        return self._rule(assembly_of(unit.module), words)

    def optimized(
        self, moves: Any, vector_unit: str | None, in_order: bool = False
    ) -> CompiledRule:
        """Moves for a long search, which repays unrolling long loops, and vector code if it can.

        Unless it is to keep their order, that gives neither costs nor `ends`.
        """
        self._unroll(moves)
        if self._unit.uses_arena and not in_order:
            # A list that a loop adds to has no bounds that can be proved, but seldom leaves them.
            self._keeps_lanes = True
            self._unroll(moves)
            if self._unit.uses_arena:
                self._keeps_lanes = False
                self._unroll(moves)
        rule = self._vectorized(vector_unit, in_order) if in_order or not self.weighted else None
        return rule or self.finish()

    def optimized_key(self, key: Any, vector_unit: str | None) -> CompiledRule:
        """The same for a key. After a state that falls back, results may be out of place."""
        self._unroll(key, Role.KEY)
        # Results that are all given at one place keep their order in any vector code.
        sites = [it for block in self._function.blocks for it in block.statements]
        is_in_order = [*map(type, sites)].count(CountResult) == 1
        return (self._vectorized(vector_unit, False) if is_in_order else None) or self.finish()

    def _vectorized(self, vector_unit: str | None, in_order: bool) -> CompiledRule | None:
        is_plain = self.layout.words == self.target.words == 1
        if vector_unit is None or not is_plain or self._size > MAX_OPTIMIZED_SIZE:
            return None
        from fewest.states.vectorized import vectorized_assembly

        assembly = vectorized_assembly(self._function, self.counter, vector_unit, in_order)
        if not assembly:
            return None
        rule = self._rule(assembly, 1)
        rule.vector_unit, rule.keeps_order = vector_unit, in_order and self.keeps_order
        return rule

    def _unroll(self, function: Any, role: Role = Role.MOVES) -> None:
        with suppress(Unsupported):
            self._evaluate(lambda: self._call(function, role), role, MAX_OPTIMIZED_SIZE)
            if self._size <= MAX_OPTIMIZED_SIZE:
                return
        self.evaluate(function, role)

    def _rule(self, assembly: str, words: int) -> CompiledRule:
        tables = [table.source for table in self._unit.tables]
        rule = CompiledRule(assembly, tables, words, self._unit.uses_arena, self.integer_costs)
        rule.has_integer_cost, rule.keeps_order = self.has_integer_cost, self.keeps_order
        rule.guards_set_order = self._unit.guards_set_order
        rule.skips_writes = objects.skips_writes(self.memo)
        rule.premises = self._premises
        rule.skipped_sites, rule.hazards = self.skipped_sites, hazards(self._unit, __file__)
        rule.is_speculative = self._keeps_lanes
        rule.has_memos = self._unit.memo_slots > 0
        return rule

    def repacker(self) -> CompiledRule:
        """The rule that rewrites states in the target layout, which holds them all."""

        def copy() -> None:
            code = self._code()
            if self.layout.overflow is None:
                return self._put(self._encode(self.layout.shape.value_of(code)))
            flag = Word(1 << self.target.bits - 1, self.target.bits)
            oversized = code.field(0, OVERFLOW_BITS).resized(self.target.bits) | flag
            when(
                code.below(1 << self.layout.bits - 1),
                lambda: self._put(self._encode(self.layout.shape.value_of(code))),
                lambda: self._put(oversized),
            )
            return None

        self._evaluate(copy, Role.KEY, UNROLL_BUDGETS[0])
        return self.finish()

    def _evaluate(self, body: Callable[[], object], role: Role, budget: int) -> None:
        for layout in self.layout, self.target:
            wide_integers.note_layout(self.memo, layout.shape)
        unit, self.integer_costs = CompilationUnit(budget, self.memo), True
        self.has_integer_cost, self.keeps_order = False, True
        unit.keeps_lanes = self._keeps_lanes
        self._successors: SuccessorRanges | None = None
        wide_bits = wide_integers.evidence(self.memo).bits
        names = "context", "state", "results", "costs"
        with driver.compiler_session():
            parameters = [Parameter(f"%{name}", "ptr", "noalias") for name in names]
            with compiling(unit, "rule", parameters, kernel_mode=False) as function:
                function.attributes.append("alwaysinline")
                self.counter = stack_words(1)
                builder.store(0, self.counter)
                try:
                    body()
                    builder.ret(self._produced().ref)
                except Unreachable:
                    pass
                self._premises = premises = environment().premises
                premises.has_open_loops |= bool(premises.cached) and has_open_loops(unit.inlined)
                self._unit, self._function = unit, function
                self._role, self._size = role, builder.size
        if wide_integers.evidence(self.memo).bits > wide_bits:
            self._evaluate(body, role, budget)  # the shifts that came first were kept narrow

    def _code(self) -> Word:
        if self.layout.words == 1:
            return Word(builder.load("%state"))
        address = builder.to_address("%state")
        return Word.from_parts(load_word(address, word) for word in range(self.layout.words))

    def _produced(self) -> Int:
        return Int(builder.load(self.counter), 0, MAX_RESULTS)

    def _call(self, function: Any, role: Role) -> None:
        code = self._code()
        if self.layout.overflow is not None:
            guard(code.below(1 << self.layout.bits - 1))
        self._state = state = self.layout.shape.value_of(code)
        note_state(state)
        if role is Role.MOVES:
            self._successors = SuccessorRanges(self.layout.shape, state)
        if role is Role.MOVES and type(function) is types.FunctionType and not keeps_memo(function):
            Function.of(function).feed([state], self._put_result)
        elif role is Role.MOVES:
            iterate(run(function, state), self._put_result)
        elif role is Role.TEST:
            builder.store(comparisons.truth(run(function, state)).ref, "%results")
        elif role in (Role.NUMBER, Role.SCORE):
            number = self._number(run(function, state), is_signed=role is Role.SCORE)
            builder.store(number.ref, "%costs", "double")
        else:
            call_written_hashes(key := run(function, state))
            code = self._encode(key, strict=function is not canonical)
            self._put(code, self._produced(), SPECULATIVE)
            builder.state.block.statements.append(CountResult(self.counter))

    def _put_result(self, result: Value) -> None:
        by_kind(result, self._put_move)

    def _put_move(self, move: Value) -> None:
        cost: Value = Int(1)
        if type(move) is Cell:
            move.seal()  # CPython would read it later, when the list of moves is complete
        if move.kind is self.move_type:
            move, cost = attributes.get(move, "state"), attributes.get(move, "cost")
        elif self.weighted:
            move, cost = (
                containers.unpack(move, 2) if issubclass(move.kind, (tuple, list)) else fail()
            )
        if self.weighted:
            cost = self._number(cost)
        else:
            guard(comparisons.equal(cost, Int(1)))
        if self._successors is not None:
            self._successors.note(move)
        call_written_hashes(move)
        with builder.using(accesses=None):
            note_successor(move, self._state)
        code, index = self._encode(move), self._produced()
        if is_logged(None, lambda: Items(tuple, (cost, *map(Int, code.parts())))):
            return
        if builder.loop_depth:
            may_diverge = builder.unit.may_diverge
            guard(integers.less(index, MAX_SUCCESSORS))
            builder.unit.may_diverge = may_diverge  # the rules never see that count
        if isinstance(cost, Float) and self.weighted:
            place = builder.element("%costs", index.ref, "double")
            builder.store(cost.ref, place, "double", SPECULATIVE)
        self._put(code, index, SPECULATIVE)
        builder.state.block.statements.append(CountResult(self.counter))
        self.keeps_order &= not builder.unordered_since
        if builder.accesses is not None:
            builder.accesses.append((OUTPUT, "append"))

    def _number(self, value: Value, *, is_signed: bool = False) -> Float:
        """A cost, an estimate or a score. CPython judges a NaN, and an unexpected negative."""

        def convert(number: Value) -> Value:
            if is_signed and allow_list.overridden_methods(number.kind):
                fail()  # scores are compared as they are, and its order may be its own
            number = numpy_scalars.item_of(number)
            number = as_index(number) if number.kind is int else as_number(number)
            if number.kind not in (int, bool, float) and known(number) is not None:
                raise Unsupported(f"a cost of type {number.kind.__name__}", "use an int or a float")
            if not isinstance(number, (Int, Float)):
                fail()
            self.integer_costs &= number.kind is not float
            self.has_integer_cost |= number.kind is not float
            guard(comparisons.truth(order("le", number if is_signed else Int(0), number)))
            return floats.real(number)

        result = by_kind(value, convert)
        assert isinstance(result, Float)
        return result

    def _encode(self, state: Value, strict: bool = True) -> Word:
        fit, rollback = FitCheck(strict), checkpoint()
        try:
            code = self.target.shape.code_of(state, fit)
        except Unreachable:
            rollback()
            guard_output(FALSE)
            return Word(0, self.target.bits)
        if not ranges.has_ranges(self.target.shape):
            guard_output(fit.ok)
        else:
            guard(fit.ok)  # only then can the code be decoded
            ranges.guard_canonical(self.target.shape.value_of(code))
        return code

    def _put(self, code: Word, index: Int = ZERO, detail: str = "") -> None:
        first = Word(index.ref) * self.target.words
        for offset, word in enumerate(code.resized(self.target.bits).parts()):
            place = builder.element("%results", (first + offset).ref)
            builder.store(word, place, "i64", detail)
