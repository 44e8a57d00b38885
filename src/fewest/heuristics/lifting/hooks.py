"""What rewritten code calls in place of operators, attributes and subscripts."""

import enum
import functools
import operator
import types
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from fewest.heuristics.errors import NotDerivable, OutOfFuel
from fewest.heuristics.lifting import symbolic
from fewest.heuristics.lifting.branching import Explorer
from fewest.heuristics.lifting.set_order import require_true_order
from fewest.heuristics.lifting.symbolic import (
    Text,
    Unknown,
    apply,
    characters,
    force,
    force_all,
    is_atom,
    is_text,
)
from fewest.model.moves import Move

OPERATORS = {
    **{"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "FloorDiv": "floordiv"},
    **{"Mod": "mod", "Pow": "pow", "LShift": "lshift", "RShift": "rshift", "MatMult": "matmul"},
    **{"BitAnd": "and", "BitOr": "or", "BitXor": "xor"},
}
"""The name of each binary operator in the syntax tree, and in its special method."""

_MAX_SIZE = 1 << 12  # of a repeat count, an exponent or a number's bits
_CONVERSIONS: dict[int, Callable[[Any], Any]] = {ord("s"): str, ord("r"): repr, ord("a"): ascii}
_SET_QUERIES = "copy union intersection difference symmetric_difference isdisjoint issubset"
# For each container: the methods that only read it, and those that change it.
_METHODS: dict[type, tuple[str, str]] = {
    tuple: ("index count", ""),
    range: ("index count", ""),
    list: ("index count copy", "append extend insert pop remove reverse sort clear"),
    deque: ("index count copy", "append appendleft extend extendleft pop popleft reverse rotate"),
    dict: ("get keys values items copy", "setdefault update pop"),
    set: (_SET_QUERIES, "add discard remove update"),
    frozenset: (_SET_QUERIES, ""),
}
_STRING_METHODS = (
    "count endswith find format index isalnum isalpha isdigit islower isspace isupper join lower "
    "lstrip partition replace rfind rindex rstrip split splitlines startswith strip swapcase "
    "translate upper"
)


class Hooks:
    """Each gives what Python would, for every state on the current path, or ends the attempt."""

    concatenate = staticmethod(symbolic.concatenate)

    def __init__(
        self,
        explorer: Explorer,
        copy: Callable[[Any], Any],
        read_global: Callable[[Mapping[str, Any], str], Any],
    ) -> None:
        self.spend = explorer.spend
        self.classes: set[type] = set()
        """The copies of the user's classes."""
        self.has_defaultdicts = False
        """Whether some dict stands for a captured defaultdict."""
        self.constructors: dict[type, Callable[..., Any]] = {}
        """What to call in place of some built-in types."""
        self.class_methods: dict[tuple[type, str], Callable[..., Any]] = {}
        self._copy, self._read_global = copy, read_global
        self._protected: dict[int, Any] = {}

    def protect(self, value: Any) -> Any:
        """Forbid changes to an object that outlives one call of the rules."""
        self._protected[id(value)] = value
        return value

    def protect_all(self, value: Any) -> Any:
        """Protect a result and all in it."""
        if type(value) in (tuple, list, dict, set, frozenset):
            for item in [*value, *value.values()] if type(value) is dict else value:
                self.protect_all(item)
        elif not (is_atom(value) or type(value) in (Unknown, Text, float)):
            raise NotDerivable(f"a cached function gives a {type(value).__name__}")
        return self.protect(value)

    def may_be_defaultdict(self, value: Any) -> bool:
        """Whether it may stand for one, as any copy or union of one does."""
        return type(value) is dict and self.has_defaultdicts

    def step(self) -> bool:
        """Count one turn of a loop."""
        self.spend(2)
        return True

    def counted(self, value: Any) -> Any:
        """A value, once its length has been counted as work."""
        self.spend(1 + (len(value) // 8 if type(value) in (tuple, list, str, deque, Text) else 0))
        return value

    def ordered(self, made: Any, *sources: Any) -> Any:
        """A value that, if it is a set, is in the order that it would have for the user."""
        if type(made) in (set, frozenset):
            self.spend(len(made) // 8)
            require_true_order(made, sources, self.has_defaultdicts)
        return made

    def callable(self, function: Any) -> Any:
        """What a call should call."""
        self.spend(2)
        return self.constructors.get(function, function) if type(function) is type else function

    def writable(self, target: Any) -> Any:
        """An object that is about to change."""
        if id(target) in self._protected:
            raise NotDerivable("the rules change data that they capture")
        is_instance = type(target) in self.classes and not isinstance(target, tuple)
        if type(target) not in (list, dict, set, deque, Move) and not is_instance:
            raise NotDerivable(f"the rules change a {type(target).__name__}")
        return self.counted(target)

    def item(self, container: Any, key: Any) -> Any:
        """`container[key]`."""
        self.spend()
        if type(key) is Unknown and type(container) in (tuple, list, dict, str, range):
            return apply(container.__getitem__, key)
        return container[key]

    def binary(self, name: str, left: Any, right: Any) -> Any:
        """A binary operator."""
        function = getattr(operator, f"__{OPERATORS[name]}__")
        if name == "Mod" and not (is_atom(right) or type(right) is Unknown) and is_text(left):
            self._require_true_text(right)
        if type(left) in self.classes or type(right) in self.classes:
            return self.counted(function(left, right))
        if name == "Add":
            return self.counted(symbolic.add(left, right))
        if name == "Mod" and type(right) is tuple:
            return self.counted(apply(lambda form, *values: form % values, left, *right))
        if name in ("Mult", "Pow", "LShift"):
            function = functools.partial(_within_bounds, function)
        return self.counted(self.ordered(apply(function, left, right), left, right))

    def in_place(self, name: str, left: Any, right: Any) -> Any:
        """An augmented assignment's new value."""
        special = f"__i{OPERATORS[name]}__"
        if not hasattr(type(left), special):
            return self.binary(name, left, right)
        if name == "Mult":
            raise NotDerivable("the rules use *= on a container")
        right = (
            characters(right) if type(left) in (list, deque) and is_text(right) else force(right)
        )
        return self.ordered(getattr(operator, special)(self.writable(left), right), right)

    def is_in(self, item: Any, container: Any) -> Any:
        """`item in container`."""
        self.counted(container)
        if type(container) is Text and is_text(item) and len(item) == 1:
            return item in container.items
        if isinstance(container, (str, Text, Unknown, enum.Enum, enum.EnumType)):
            return apply(operator.contains, container, item)
        if type(container) in _METHODS and (
            id(container) in self._protected or all(map(is_atom, container))
        ):
            return (
                apply(container.__contains__, item) if type(item) is Unknown else item in container
            )
        return item in container

    def not_in(self, item: Any, container: Any) -> Any:
        """`item not in container`."""
        return apply(operator.not_, self.is_in(item, container))

    def is_(self, left: Any, right: Any) -> Any:
        """`left is right`, where one is an object whose identity means something."""
        sides = (left, right)
        if not any(side is None or isinstance(side, (bool, enum.Enum, type)) for side in sides):
            raise NotDerivable("the rules use `is` on other than None, a bool or an enum member")
        for side in sides:
            if hasattr(type(side), "refuse") and not any(each is None for each in sides):
                side.refuse()  # what it stands for may be the other side
        return False if Text in map(type, sides) else apply(operator.is_, left, right)

    def is_not(self, left: Any, right: Any) -> Any:
        """`left is not right`."""
        return apply(operator.not_, self.is_(left, right))

    def format(self, value: Any, conversion: int = -1, specification: Any = "") -> Any:
        """One field of an f-string."""
        if conversion in (-1, ord("s")) and force(specification) == "" and is_text(value):
            return value
        self._require_true_text(value)
        convert = _CONVERSIONS.get(conversion, lambda same: same)
        return apply(lambda each, form: format(convert(each), form), value, specification)

    def _require_true_text(self, value: Any) -> None:
        """The copy of a function, a defaultdict or an instance does not read as its original."""
        if type(value) in (tuple, list, deque, frozenset):
            for item in self.counted(value):
                self._require_true_text(item)
        elif not (is_atom(value) or type(value) in (Unknown, Text, float, range)):
            raise NotDerivable(f"the rules turn a {type(value).__name__} into text")

    def attribute(self, owner: Any, name: str) -> Any:
        """`owner.name`."""
        self.spend()
        kind = type(owner)
        if name == "__getitem__":
            return functools.partial(self.item, owner)
        if name == "__name__" and kind is types.FunctionType:
            return owner.__name__
        if name.startswith("__"):
            raise NotDerivable(f"the rules use {name}")
        if is_text(owner) and name in _STRING_METHODS.split():
            return functools.partial(self._string_method, owner, name)
        if kind is Unknown:
            return apply(lambda value: self.attribute(value, name), owner)
        if kind in self.classes or kind is Move or (kind is type and owner in self.classes):
            return getattr(owner, name)
        if kind is type and (owner, name) in self.class_methods:
            return self.class_methods[owner, name]
        if kind is types.ModuleType:
            return self._read_global(vars(owner), name)
        if kind is enum.EnumType and name in owner.__members__:
            return owner[name]
        if isinstance(owner, enum.Enum):
            return self._enum_attribute(owner, name)
        queries, changes = _METHODS.get(kind, ("", ""))
        if kind is dict and name == "get":
            return lambda key, default=None: self._get(owner, key, default)
        if name in f"{queries} {changes}".split():
            check = self.counted if name in queries.split() else self.writable
            method = getattr(check(owner), name)
            is_set = kind in (set, frozenset)
            return functools.partial(self._set_method, method) if is_set else method
        if hasattr(kind, "refuse"):
            owner.refuse()
        raise NotDerivable(f"the rules use .{name} of a {'str' if kind is Text else kind.__name__}")

    def _set_method(self, method: Any, *arguments: Any) -> Any:
        result = method(*arguments)
        self.ordered(method.__self__ if result is None else result, *arguments)
        return result

    def _get(self, table: dict[Any, Any], key: Any, default: Any) -> Any:
        if type(key) is Unknown and (type(default) is Unknown or is_atom(default)):
            return apply(table.get, key, default)
        return table.get(key, default)

    def _enum_attribute(self, member: enum.Enum, name: str) -> Any:
        if any(name in vars(it) for it in type(member).__mro__[1:] if it.__module__ != "enum"):
            raise NotDerivable(f"the rules use .{name}, which an enum inherits")
        if name in ("name", "value") and type(vars(type(member)).get(name, member)) is type(member):
            name = f"_{name}_"
        if name in vars(member) and name not in vars(type(member)):
            return self._read_global(vars(member), name)
        method = self._read_global(vars(type(member)), name)
        if type(method) not in (types.FunctionType, property):
            raise NotDerivable(f"the rules use .{name} of an enum member")
        return method.__get__(member)

    def _string_method(self, string: Any, name: str, *arguments: Any) -> Any:
        if name == "join":
            (parts,) = arguments
            joined = [each for part in parts for each in (string, part)][1:]
            return self.counted(symbolic.concatenate(joined))
        if type(self.counted(string)) is Text:
            items = string.items
            if arguments and all(is_text(each) and len(each) == 1 for each in arguments):
                if len(arguments) == 1 and name in ("index", "count", "find"):
                    is_absent = name == "find" and arguments[0] not in items
                    return (
                        -1
                        if is_absent
                        else getattr(items, name.replace("find", "index"))(*arguments)
                    )
                if len(arguments) == 2 and name == "replace":
                    return symbolic.concatenate([apply(str.replace, x, *arguments) for x in items])
            if name in ("translate", "upper", "lower", "swapcase") and _is_ascii(items):
                return symbolic.concatenate(
                    [self._string_method(x, name, *arguments) for x in items]
                )
        if name == "format" and any(mark in force(string) for mark in ".["):
            raise NotDerivable("the rules use str.format with attributes or items")
        if name == "format":
            self._require_true_text(arguments)
        if name == "translate":
            if type(arguments[0]) is not dict or self.may_be_defaultdict(arguments[0]):
                raise NotDerivable("the rules translate by other than a plain dict")
            table = {key: force(value) for key, value in arguments[0].items()}
            return apply(lambda each: each.translate(table), string)
        arguments = tuple(each if type(each) is Unknown else force_all(each) for each in arguments)
        return self.counted(apply(getattr(str, name), string, *arguments))


def _is_ascii(items: tuple[Any, ...]) -> bool:
    """Beyond ASCII, the case of a letter may hang on its neighbours."""
    return all(apply(str.isascii, item) for item in items)


def _within_bounds(function: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """An operator whose result could fill the memory."""
    is_product = function is operator.mul and type(left) is type(right)
    for operand in (left, right):
        if (
            isinstance(operand, int)
            and (operand.bit_length() if is_product else operand) > _MAX_SIZE
        ):
            raise OutOfFuel
    return function(left, right)
