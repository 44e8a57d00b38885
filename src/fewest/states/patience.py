"""How long a search stays in CPython before compiling pays. It counts work, so that runs repeat."""

import types
from typing import Any

FEWEST_STATES, MOST_STATES = 400, 16_000
BYTECODE_BUDGET = 1_000_000
_MOST_FUNCTIONS = 40


def patience(moves: Any) -> int:
    """How many states to expand first: fewer for longer rules, whose states each take longer."""
    functions, size = [getattr(moves, "__func__", moves)], 1
    for function in functions:
        if isinstance(function, types.FunctionType) and len(functions) < _MOST_FUNCTIONS:
            for code in _with_inner(function.__code__):
                size += len(code.co_code)
                named = (function.__globals__.get(name) for name in code.co_names)
                for helper in (each for thing in named for each in _functions_of(thing)):
                    if helper.__module__ == function.__module__ and helper not in functions:
                        functions.append(helper)
    return max(FEWEST_STATES, min(MOST_STATES, BYTECODE_BUDGET // size))


def _with_inner(code: types.CodeType) -> list[types.CodeType]:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return [code, *(nested for each in inner for nested in _with_inner(each))]


def _functions_of(thing: Any) -> list[types.FunctionType]:
    members = vars(thing).values() if isinstance(thing, type) else [thing]
    return [member for member in members if isinstance(member, types.FunctionType)]
