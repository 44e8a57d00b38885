"""Calls. Every operator, method and built-in is found here, by the very object that CPython calls.

A call is worked out in the first of these ways that applies:
1. A pure built-in with known arguments is simply called.
2. With symbols as arguments, it is called for every option, and the results become a table.
3. A `primitive` emits instructions, or a function of the prelude that `implements` it is inlined.
4. Any other Python function is inlined.
"""

import functools
import itertools
import types
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import OnceCompiled, Unsupported, unknown_call
from fewest.compiler.operations import numpy_scalars, purity, receivers
from fewest.compiler.operations.constant_folding import (
    Keywords,
    constant_fold,
    kinds_of,
    would_run_user_code,
)
from fewest.compiler.operations.control_flow import each_case
from fewest.compiler.operations.implicit_calls import is_exact, unobserved
from fewest.compiler.values import numpy_types
from fewest.compiler.values.abstract import (
    UNKNOWN,
    Const,
    Marker,
    Symbol,
    Union,
    Value,
    known,
    refine,
    symbol,
    wrap,
)
from fewest.compiler.values.allow_list import is_from_enum
from fewest.compiler.values.guards import fail
from fewest.compiler.values.memory import look_up

_Function = TypeVar("_Function", bound=Callable[..., Any])

_primitives: dict[Any, tuple[Callable[..., Any], int]] = {}
_prelude: dict[Any, Callable[..., Any]] = {}
_take_keywords: set[Any] = set()
_by_name: dict[tuple[str, str], Callable[..., Any]] = {}
_callers: dict[type, Callable[[Any, Sequence[Value], Keywords], Value]] = {}


def primitive(*originals: Any, split: int = 9) -> Callable[[Callable[..., Any]], Any]:
    """Register a function on abstract values as the meaning of these built-ins, and of itself.

    Its first `split` arguments are of one kind each: the call is compiled once for each kind.
    The same goes for each class that a parameter named `kind` can be.
    """

    def register(function: Callable[..., Any]) -> Any:
        _primitives.update(dict.fromkeys((function, *originals), (function, split)))
        return function

    return register


def implements(
    *originals: Any, keywords: bool = False, raises: Any = ()
) -> Callable[[_Function], _Function]:
    """Register a function in compilable Python as the meaning of these built-ins.

    With `keywords`, they take by name whatever it does. Otherwise they take nothing by name.
    An `except` in the rules gets only the errors in `raises`. Any other goes to CPython.
    """

    def register(function: _Function) -> _Function:
        _prelude.update(dict.fromkeys(originals, function))
        _take_keywords.update(originals if keywords else ())
        function.raises = raises  # type: ignore[attr-defined]
        return function

    return register


def implements_by_name(module: str, name: str) -> Callable[[_Function], _Function]:
    """Like `implements`, for a function of the standard library that need not be imported here."""

    def register(function: _Function) -> _Function:
        _by_name[module, name] = function
        return function

    return register


def handles_calls(*kinds: type) -> Callable[[_Function], _Function]:
    """Register a function that compiles calls to objects of these types."""

    def register(function: _Function) -> _Function:
        _callers.update(dict.fromkeys(kinds, function))
        return function

    return register


def methods_named(kinds: Sequence[type], *names: str) -> list[Any]:
    """The methods with these names, of each kind that has them."""
    return [getattr(kind, name) for kind in kinds for name in names if hasattr(kind, name)]


class PreludeHook(Marker):
    """An operation with no built-in function of its own, which the prelude `implements`."""


class CompileTimeFunction(Value):
    """A function that exists only while compiling."""

    kind: type = types.FunctionType

    def invoke(self, arguments: Sequence[Value], keywords: Keywords) -> Value:
        raise NotImplementedError


class BoundMethod(CompileTimeFunction):
    kind = types.MethodType

    def __init__(self, function: Value, *first: Value) -> None:
        self.function, self.first = function, first

    def invoke(self, arguments: Sequence[Value], keywords: Keywords) -> Value:
        return call(self.function, [*self.first, *arguments], keywords)


def is_stand_in(value: Value) -> bool:
    """Whether the compiler represents an object by one of another type, which must not show."""
    if isinstance(value, CompileTimeFunction) or value.kind is types.GeneratorType:
        return True
    return "stands_in_for" in vars(value.kind)


def is_mixed(value: Value) -> bool:
    if type(value) is Symbol and value.kind is object:
        return any(type(option) is not object for option in value.options)  # sentinels are not
    return type(value) is Union


def by_kind(value: Value, action: Callable[[Any], Value | None]) -> Value:
    """`action(value)`, compiled once for each kind that the value can be."""
    value = refine(value)
    if type(value) is Union:
        return each_case(value.tag, lambda tag: by_kind(value.alternatives[tag], action))
    if type(value) is not Symbol or len(kinds := list(dict.fromkeys(map(type, value.options)))) < 2:
        return action(value) or wrap(None)

    def with_kind(case: int) -> Value | None:
        mine = [type(option) is kinds[case] for option in value.options]
        options = tuple(itertools.compress(value.options, mine))
        places = [max(0, count - 1) for count in itertools.accumulate(mine)]
        return action(symbol(look_up(places, value.index), options))

    cases = [kinds.index(type(option)) for option in value.options]
    return each_case(look_up(cases, value.index), with_kind)


def run(function: Any, *arguments: Value, **keywords: Value) -> Any:
    """Call a known function."""
    return call(Const(function), arguments, keywords)


def find_method(kind: type, name: str) -> Any:
    """What a kind or its bases define under a name, or UNKNOWN."""
    for base in kind.__mro__:
        if name in base.__dict__:
            return base.__dict__[name]
    return UNKNOWN


def overrides(kind: type, *names: str) -> bool:
    """Whether the user wrote one of these methods for a kind."""
    methods = (find_method(kind, name) for name in names)
    return any(type(it) is types.FunctionType and not is_from_enum(it) for it in methods)


def call_special(value: Value, name: str, *arguments: Value) -> Any:
    """Call a special method, as an operator does."""
    value = refine(value)
    if is_mixed(value):
        return by_kind(value, lambda each: call_special(each, name, *arguments))
    if (method := find_method(value.kind, name)) is UNKNOWN:
        if issubclass(value.kind, type) or builder.kernel_mode:
            raise Unsupported(
                f"{name} of a {value.kind.__name__}",
                "use a built-in type, or a class that defines it in Python",
            )
        fail()
    return _implicitly(name, method, lambda: call(wrap(method), [value, *arguments], {}))


def _implicitly(name: str, method: Any, action: Callable[[], Value]) -> Value:
    return action() if is_exact(name, method) else unobserved(name, action)


def unless_not_implemented(result: Value, otherwise: Callable[[], Value]) -> Value:
    """A special method's result or, on the paths where that is NotImplemented, `otherwise()`."""
    if type(NotImplemented) not in kinds_of(result):
        return result
    return by_kind(result, lambda each: otherwise() if known(each) is NotImplemented else each)


def call(callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
    callee = refine(callee)
    if isinstance(callee, CompileTimeFunction):
        return callee.invoke(arguments, keywords)
    if type(callee) is Symbol:
        options = callee.options
        return each_case(callee.index, lambda i: call(wrap(options[i]), arguments, keywords))
    if type(callee) is Union:
        return by_kind(callee, lambda each: call(each, arguments, keywords))
    if type(callee) is Const:
        return _call_known(callee.value, [refine(argument) for argument in arguments], keywords)
    return call_special(callee, "__call__", *arguments) if not keywords else _refuse(callee.kind)


def _call_known(function: Any, arguments: list[Value], keywords: Keywords) -> Value:
    if type(function) is types.FunctionType:
        name = function.__globals__.get("__name__", ""), function.__code__.co_qualname
        if name in _by_name and name[0] == "collections" and arguments:
            # Each named tuple has a `_replace` of its own.
            if is_mixed(arguments[0]):
                return _for_each_kind(function, arguments, keywords, 0)
            if not any(vars(it).get("_replace") is function for it in arguments[0].kind.__mro__):
                fail()
        function = _by_name.get(name, function)
    elif numpy_name := numpy_types.function_name(function):
        if keywords and ("numpy", numpy_name) in _by_name:
            raise _wrong_arguments(function)
        function = _by_name.get(("numpy", numpy_name), function)
    elif (unbound := purity.unbound(function)) is not None:
        return _call_known(unbound, [wrap(function.__self__), *arguments], keywords)
    elif isinstance(method := find_method(type(function), "__call__"), types.FunctionType):
        if not isinstance(function, type):
            return _call_known(method, [Const(function), *arguments], keywords)
    elif type(function).__hash__ is None or isinstance(function, tuple):
        return _refuse(function)
    if isinstance(function, receivers.METHODS) and (
        function in _primitives or function in _prelude
    ):
        for index, each in enumerate(arguments[: receivers.checked_count(function)]):
            if not all(receivers.accepts(function, index, kind) for kind in kinds_of(each)):
                return _for_each_kind(function, arguments, keywords, index)
    return _call_accepted(function, arguments, keywords)


def call_operator(kind: type, name: str, *operands: Value) -> Value:
    """Call a method that an operator has chosen. The prelude's takes any pair that it may get."""
    if isinstance(method := find_method(kind, name), receivers.METHODS):
        return _call_accepted(method, list(map(refine, operands)), {})
    return _implicitly(name, method, lambda: call(wrap(method), operands, {}))


def _for_each_kind(function: Any, arguments: list[Value], keywords: Keywords, index: int) -> Value:
    """The call, compiled for each kind of one argument. If it has one already, CPython decides."""
    if not is_mixed(arguments[index]):
        fail()
    before, after = arguments[:index], arguments[index + 1 :]
    return by_kind(
        arguments[index], lambda each: _call_known(function, [*before, each, *after], keywords)
    )


def _call_accepted(function: Any, arguments: list[Value], keywords: Keywords) -> Value:
    arguments = numpy_scalars.as_seen_by(function, arguments)
    if not purity.is_pure(function):
        return _compile_call(function, arguments, keywords)
    if (result := constant_fold(function, arguments, keywords)) is not None:
        return result
    try:
        return _compile_call(function, arguments, keywords)
    except Unsupported as error:
        is_own = type(error) is Unsupported and not error.place
        if is_own and _was_once_folded(function, [*arguments, *keywords.values()]):
            raise OnceCompiled(*error.args) from None
        raise


def _was_once_folded(function: Any, values: list[Value]) -> bool:
    """The first release folded calls that run the user's code, or show the sign of a zero."""
    is_known = all(known(each) is not UNKNOWN for each in values)
    is_on_scalar = getattr(function, "__objclass__", None) in (str, float)
    return (is_known and is_on_scalar) or would_run_user_code(function, values)


def _compile_call(function: Any, arguments: list[Value], keywords: Keywords) -> Value:
    if function in _primitives:
        return _call_primitive(function, arguments, keywords)
    if function in _prelude:
        if keywords and function not in _take_keywords:
            raise _wrong_arguments(function)
        return call(Const(_prelude[function]), arguments, keywords)
    if purity.is_pure(function) and (table := constant_fold(function, arguments, keywords, True)):
        return table
    caller = _callers.get(type if isinstance(function, type) else type(function))
    return _refuse(function) if caller is None else caller(function, arguments, keywords)


@handles_calls(types.MethodType)
def _call_method(method: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    return call(wrap(method.__func__), [wrap(method.__self__), *arguments], keywords)


@handles_calls(functools.partial)
def _call_partial(partial: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    given = {name: wrap(value) for name, value in partial.keywords.items()}
    return call(wrap(partial.func), [*map(wrap, partial.args), *arguments], given | dict(keywords))


def _refuse(function: Any) -> Value:
    name = getattr(function, "__qualname__", None) or type(function).__name__
    raise unknown_call(name)


def _wrong_arguments(function: Any) -> Unsupported:
    return Unsupported(
        f"a call to {function.__qualname__} with these arguments",
        "use its simplest form, or write it out as a loop",
    )


def _call_primitive(function: Any, arguments: list[Value], keywords: Keywords) -> Value:
    emitter, split = _primitives[function]
    if (index := next((i for i, each in enumerate(arguments[:split]) if is_mixed(each)), -1)) >= 0:
        return _for_each_kind(function, arguments, keywords, index)
    code = emitter.__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    for index, (name, each) in enumerate(zip(names, arguments, strict=False)):
        if name == "kind" and type(each) is Symbol:
            return _call_for_each_option(function, arguments, index, keywords)
    too_many = len(arguments) > code.co_argcount and not code.co_flags & _TAKES_ANY_ARGUMENTS
    required = names[len(arguments) : code.co_argcount - len(emitter.__defaults__ or ())]
    too_few = not keywords.keys() >= set(required)
    unknown = keywords.keys() - names and not code.co_flags & _TAKES_ANY_KEYWORDS
    if too_many or too_few or unknown:
        raise _wrong_arguments(function)
    if keywords and function is not complex and type(function) is not types.FunctionType:
        fail()  # the other built-ins here take no keywords
    return emitter(*arguments, **keywords) or wrap(None)


def _call_for_each_option(
    function: Any, arguments: list[Any], index: int, keywords: Keywords
) -> Value:
    before, chosen, after = arguments[:index], arguments[index], arguments[index + 1 :]
    return each_case(
        chosen.index,
        lambda i: _call_known(function, [*before, wrap(chosen.options[i]), *after], keywords),
    )


_TAKES_ANY_ARGUMENTS, _TAKES_ANY_KEYWORDS = 4, 8
