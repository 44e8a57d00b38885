"""The functions that are not inlined: recursive ones, and those whose results are remembered.

Each becomes an LLVM function that takes a buffer, with its arguments' leaves and then room for its
result's. Both shapes are found by compiling it again until they hold all that its own calls use.
"""

import contextlib
import functools
import os
import sys
import types
from collections.abc import Sequence
from typing import Any, NoReturn

from fewest.compiler.backend.builder import (
    builder,
    checkpoint,
    compiling,
    load_word,
    stack_words,
    store_word,
    switch,
)
from fewest.compiler.backend.ir import Parameter
from fewest.compiler.environment import environment
from fewest.compiler.errors import OnceCompiled, OverBudget, Unreachable, Unsupported, unknown_call
from fewest.compiler.frontend.inlining import Call, Function, TooDeep
from fewest.compiler.frontend.memo_dicts import FillCall, hand_memo
from fewest.compiler.frontend.memo_keys import note_inlined_call, note_memoised_call
from fewest.compiler.frontend.scopes import Scope, scope_of
from fewest.compiler.frontend.source import COMPILER
from fewest.compiler.operations import hash_tables
from fewest.compiler.operations.aliasing import note_sharing
from fewest.compiler.operations.constant_folding import Keywords
from fewest.compiler.operations.dispatch import handles_calls
from fewest.compiler.operations.hashing import require_hashable
from fewest.compiler.operations.kernel_functions import call_kernel
from fewest.compiler.operations.purity import memo_key
from fewest.compiler.premises import cached_function
from fewest.compiler.shapes.base import Shape
from fewest.compiler.shapes.input_containers import InputContainerShape
from fewest.compiler.shapes.joins import join, key_shape, shape_of, stored_shape, widened
from fewest.compiler.shapes.records import RecordShape
from fewest.compiler.shapes.scalars import IntShape
from fewest.compiler.shapes.symbols import NOTHING
from fewest.compiler.values import dict_uses, integers, memory, objects
from fewest.compiler.values.abstract import (
    INT64_MAX,
    INT64_MIN,
    UNKNOWN,
    Const,
    Int,
    Items,
    Value,
    known,
    pair,
)
from fewest.compiler.values.guards import fail, guard
from fewest.runtime import context_slots

MAX_DEPTH = 300
"""Of Python's frames, inlined ones included. CPython, whose limit is higher, takes deeper calls."""
MAX_MEMOISED_DEPTH = 200
"""A deeper call that a memoised function makes to itself is deferred, and does not fall back."""

MAX_ATTEMPTS = 12
CHEAP_INSTRUCTIONS = 250


class _SignatureWidened(Exception):
    """A subroutine calls itself with arguments that its shape does not hold."""


class _Subroutine:
    def __init__(
        self, function: Function, names: list[str], arguments: Shape, memoised: bool
    ) -> None:
        self.function, self.names, self.arguments = function, names, arguments
        self.result: Shape = NOTHING
        self.slot = _memo_slot() if memoised else None
        self.name = ""
        self.finished = self.recursive = False

    def define(self) -> None:
        count = len(_subroutines())
        for attempt in range(MAX_ATTEMPTS):
            before = self.arguments, self.result
            self.name = f"helper{builder.unit.next_id()}"
            try:
                self._compile()
            except _SignatureWidened as outgrown:
                if outgrown.args[0] is not self:
                    raise
            else:
                self.finished = True
                return
            if attempt > 1:
                self.arguments, self.result = map(widened, before, (self.arguments, self.result))
            if self.slot is not None:
                self.arguments = _as_key(self.arguments)
            _drop_from(count)
        raise Unsupported(
            "recursion whose arguments or results keep changing their types",
            "keep each to one type, or use a loop with a list as its stack",
        )

    def _compile(self) -> None:
        parameters = [Parameter("%context", "ptr"), Parameter("%buffer"), Parameter("%depth")]
        with compiling(builder.unit, self.name, parameters, kernel_mode=False) as function:
            function.attributes.append("noinline")
            builder.depth = Int("%depth", 0, MAX_DEPTH)
            memory.burn_fuel()
            leaves = (load_word("%buffer", index) for index in range(self.arguments.size))
            arguments: Any = self.arguments.build(leaves)
            try:
                result = self.function.inline(dict(zip(self.names, arguments.items, strict=True)))
            except Unreachable:
                return
            note_sharing(result if self.slot is None else pair(result, result))
            kept = stored_shape if self.slot is None else _remembered
            shape = join(self.result, kept(shape_of(result)))
            self.result, outgrown = shape, shape != self.result and self.recursive
            if outgrown:
                raise _SignatureWidened(self)
            for index, leaf in enumerate(shape.leaves_of(result), self.arguments.size):
                store_word("%buffer", index, leaf)
            builder.ret(0)

    def call(self, arguments: Value) -> Value:
        self.recursive |= not self.finished
        if self.result is NOTHING:
            fail()
        sizes = {"words": self.arguments.size, "stride": self.arguments.size + self.result.size}
        buffer = builder.to_address(stack_words(sizes["stride"]))
        for index, leaf in enumerate(self.arguments.leaves_of(arguments)):
            store_word(buffer, index, leaf)

        def compute() -> list[Any]:
            frames = integers.add(
                builder.depth, sum(isinstance(each, Scope) for each in builder.call_stack)
            )
            if self.slot is not None and not self.finished:
                is_deep = integers.less(MAX_MEMOISED_DEPTH, frames)
                switch(is_deep.ref, [list, lambda: self._defer(buffer)])
            guard(integers.at_most(frames, MAX_DEPTH))
            if self.slot is not None and self.finished and self.recursive:
                entry = context, self.slot, buffer, builder.to_address(f"@{self.name}"), frames.ref
                _require(call_kernel(hash_tables.compute_deeply, *entry, **sizes))
                return []
            passed = ("ptr", "%context"), ("i64", buffer), ("i64", frames.ref)
            _require(builder.call(self.name, "i64", *passed))
            if self.slot is not None:
                _require(call_kernel(hash_tables.remember, context, self.slot, buffer, **sizes))
            return []

        if self.slot is None:
            compute()
        else:
            builder.unit.uses_arena, context = True, builder.to_address("%context")
            switch(
                call_kernel(hash_tables.recall, context, self.slot, buffer, **sizes),
                [compute, list],
            )
        return self.result.build(
            load_word(buffer, i) for i in range(sizes["words"], sizes["stride"])
        )

    def _defer(self, buffer: str) -> NoReturn:
        """Leave a call to `compute_deeply`."""
        assert self.slot is not None
        deferred = memory.allocate(1 + self.arguments.size + self.result.size)
        store_word(deferred.ref, 0, self.slot)
        memory.copy_words(integers.add(deferred, 8).ref, buffer, self.arguments.size)
        memory.write_context(context_slots.DEFERRED, deferred)
        fail()


def _require(status: str) -> None:
    guard(integers.equal(Int(status), 0))


def _memo_slot() -> int:
    builder.unit.memo_slots += 1
    if builder.unit.memo_slots > context_slots.MAX_MEMOS:
        raise Unsupported(
            "too many uses of cached functions", "call them from fewer places, or remove the cache"
        )
    return context_slots.MEMOS + builder.unit.memo_slots - 1


def _subroutines() -> list[_Subroutine]:
    return builder.unit.hints.setdefault("subroutines", [])  # type: ignore[no-any-return]


def _remembered(result: Shape) -> Shape:
    """The shape of a result in a memo. An object that only CPython's memo holds has no copy."""
    pending = [shape := stored_shape(result)]
    for part in pending:
        if getattr(part, "names", None) is not None and objects.is_atom(part.kind):
            raise OnceCompiled(
                f"a cached function that makes a {part.kind.__name__}, which has no __eq__",
                "use a frozen dataclass, or make the objects beforehand",
            )
        pending += part.parts
    return shape


def _as_key(shape: Shape) -> Shape:
    """A shape whose leaves say all about a value, which an address does not."""
    return shape.with_parts(
        [part if part.bits is not None else key_shape(part) for part in shape.parts]
    )


def call_subroutine(function: Function, variables: dict[str, Value], memoised: bool) -> Value:
    names = sorted(variables)
    arguments = Items(tuple, tuple(variables[name] for name in names))
    shape = stored_shape(shape_of(arguments))
    shape = _as_key(shape) if memoised else shape
    everyone = _subroutines()
    versions = [each for each in everyone if each.function.function is function.function]
    versions = [each for each in versions if each.function.scope is function.scope]
    for version in versions:
        wider = join(version.arguments, shape)
        if wider == version.arguments:
            return version.call(arguments)
        if not version.finished:
            version.arguments, version.recursive = wider, True
            raise _SignatureWidened(version)
    shape = join(versions[-1].arguments, shape) if versions else shape
    shape = _as_key(shape) if memoised else shape
    if memoised and (function.scope, "recursive") in builder.unit.hints:
        # Each version has a memo of its own, and would work out all that the others have.
        with contextlib.suppress(Unsupported):
            return _defined(function, names, _any_integers(shape), memoised).call(arguments)
    return _defined(function, names, shape, memoised).call(arguments)


def _defined(function: Function, names: list[str], arguments: Shape, memoised: bool) -> _Subroutine:
    everyone = _subroutines()
    everyone.append(version := _Subroutine(function, names, arguments, memoised))
    try:
        version.define()
    except Unsupported:
        _drop_from(everyone.index(version))
        raise
    return version


def _drop_from(count: int) -> None:
    """Forget the later subroutines, which may call a version that has just been dropped."""
    everyone, functions = _subroutines(), builder.unit.module.functions
    dropped = {each.name for each in everyone[count:]}
    functions[:] = [function for function in functions if function.name not in dropped]
    del everyone[count:]


def _any_integers(shape: Shape) -> Shape:
    if type(shape) is RecordShape:
        return shape.with_parts(list(map(_any_integers, shape.parts)))
    is_varying = type(shape) is IntShape and shape.kind is int and shape.count > 1
    return IntShape(int, INT64_MIN, INT64_MAX) if is_varying else shape


@handles_calls(types.FunctionType)
def _call_function(real: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    module = real.__globals__.get("__name__", "")
    try:
        return _inline(real, arguments, keywords)
    except Unsupported:
        if real.__code__.co_filename.startswith((_LIBRARY, "<frozen")) and _is_standard(module):
            raise unknown_call(f"{module}.{real.__name__}") from None
        raise


_LIBRARY = os.path.dirname(types.__file__)


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def _inline(real: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    """Inline a function, unless it turns out to call itself without end."""
    function = Function.of(real)
    variables, recursive = function.bind(arguments, keywords), (function.scope, "recursive")
    if arguments and not function.scope.is_rewritten:
        note_inlined_call(real, arguments)
    if (
        function.scope.is_generator
        or builder.kernel_mode
        or real.__code__.co_filename.startswith(COMPILER)
    ):
        return function.start(variables)
    if (pure := _without_memo(function, variables)) is not None:
        return _call_memoised(pure, variables)
    if recursive not in builder.unit.hints:
        if function.scope in builder.call_stack:
            return function.start(variables)
        rollback = checkpoint()
        try:
            return function.start(variables)
        except TooDeep as error:
            if error.scope is not function.scope:
                raise
        builder.unit.hints[recursive] = True
        rollback()
    environment().premises.recursion_depth = MAX_DEPTH
    return call_subroutine(function, variables, memoised=False)


def keeps_memo(real: Any) -> bool:
    """Whether a function has the form of one that keeps a memo in a dict."""
    return hand_memo(Function.of(real).scope.node) is not None


def _without_memo(function: Function, variables: dict[str, Value]) -> Function | None:
    """The pure function behind one that keeps a memo in a captured dict, if it is such."""
    if (found := hand_memo(function.scope.node)) is None:
        return None
    frame, rollback = Call(function.scope, function.function, None), checkpoint()
    builder.state.slots.update(((frame, name), value) for name, value in variables.items())
    is_shadowed = found.catches and (
        frame.owner("KeyError") or known(frame.load("KeyError")) is not KeyError
    )
    with builder.using(handlers=()):  # the function may return before it comes to its memo
        memo, frame.finished = frame.visit(found.memo), True
    rollback()
    is_input = type(getattr(memo, "shape", None)) is InputContainerShape
    fixed = [known(variables[name]) for name in sorted(variables.keys() - found.key)]
    if is_shadowed or memo.kind is not dict or not (type(memo) is Const or is_input):
        return None
    if any(each is UNKNOWN for each in fixed):
        raise Unsupported("a memo whose key leaves out an argument", "put it in the key")
    builder.unit.memo["kept", *map(id, fixed)] = fixed
    purpose = id(function.function), function.scope, *map(memo_key, fixed)
    dict_uses.note_memo(memo.shape.format if is_input else id(memo.value), purpose)
    with builder.using(handlers=()):
        for name in found.key:
            require_hashable(variables[name])
    return Function(scope_of(found.function), function.function, None, (), {})


@handles_calls(FillCall)
def _call_fill(fill: FillCall, arguments: Sequence[Value], keywords: Keywords) -> Value:
    function = Function(scope_of(fill.definition), fill.function, None, (), {})
    if (pure := _without_memo(function, variables := function.bind(arguments, keywords))) is None:
        raise Unsupported("a memo in a dict that is chosen at run time", "use functools.cache")
    return _call_memoised(pure, variables)


@handles_calls(type(functools.cache(print)))
def _call_cached(cached: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    real = cached_function(cached)
    function = Function.of(real) if type(real) is types.FunctionType else None
    if function is None or function.scope.is_generator:
        raise Unsupported("this cached function", "cache a plain function that returns a tuple")
    for argument in (*arguments, *keywords.values()):
        require_hashable(argument)
    return _call_memoised(function, function.bind(arguments, keywords), cached)


def _call_memoised(function: Function, variables: dict[str, Value], cached: Any = None) -> Value:
    """A function keeps a memo in native code too, unless it is cheaper than a look-up."""
    note_memoised_call(function, variables, cached)
    costly = function.scope, "costly"
    if costly not in builder.unit.hints and function.scope not in builder.call_stack:
        rollback, loops = checkpoint(), builder.unit.loops
        trial = builder.using(size_limit=builder.size + CHEAP_INSTRUCTIONS, handlers=())
        with contextlib.suppress(OverBudget), trial:
            result = function.inline(variables)
            if builder.unit.loops == loops:
                note_sharing(pair(result, result))  # a second call gives the same object
                return _remembered(shape_of(result)).convert(result)  # type: ignore[no-any-return]
        rollback()
    elif costly not in builder.unit.hints:
        builder.unit.loops += 1  # it calls itself, so the trial under way must not pass as cheap
        builder.unit.hints[function.scope, "recursive"] = True
    builder.unit.hints[costly] = True
    return call_subroutine(function, variables, memoised=True)
