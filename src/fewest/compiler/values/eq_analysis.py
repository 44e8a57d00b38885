"""Proving, from its source, that a class's `__eq__` compares some attributes and does no more.

Only then are two instances equal exactly when their packed codes are. The method is never run. It
must reduce to a conjunction, in which each term tests the other object's class or compares the
same projection of both objects. A projection is an attribute, a tuple of projections, `vars`, or a
method or property that returns one.
"""

import abc
import ast
import sys
import types
from collections.abc import Sequence
from typing import Any, NamedTuple

from fewest.compiler.environment import GLOBAL, PROOF_ATTRIBUTES, PROOF_VARIABLES
from fewest.compiler.errors import Unsupported
from fewest.compiler.values import allow_list
from fewest.compiler.values.allow_list import class_attribute

_MAX_HELPER_DEPTH = 4
_ALL_ATTRIBUTES = "__dict__"


class AttributeEquality(NamedTuple):
    """What an `__eq__` was proved to do."""

    names: frozenset[str]
    classes: tuple[type, ...] | None
    """The other object is compared only if it is an instance of one of these, or of the very same
    class. None means that there is no such test: any object's attributes are read."""
    is_direct: bool = True
    """Whether each term is `own == other's`. A part's own methods could tell any other form."""

    def covers(self, names: Sequence[str]) -> bool:
        """Whether it compares exactly these attributes."""
        return self.names in ({_ALL_ATTRIBUTES}, set(names))

    def inspects(self, other: type) -> bool:
        """Whether it goes on to read the attributes of an object of another class."""
        return self.classes is None or issubclass(other, self.classes)


class _NoProof(Exception):
    pass


@allow_list.cached_per_search
def prove(kind: type) -> AttributeEquality | None:
    """The proof for a class, if there is one."""
    methods = allow_list.overridden_methods(kind)
    equals = methods.get("__eq__")
    is_plain = allow_list.is_user_class(kind) and allow_list.is_allowed(kind)
    if not is_plain or equals is None:
        return None
    if class_attribute(kind, "__hash__") is object.__hash__:
        return None
    try:
        if "__ne__" in methods:
            _require_negation(methods["__ne__"])
        if allow_list.is_generated(equals):
            return _of_dataclass(kind)
        return _Prover(kind, equals).prove()
    except (_NoProof, Unsupported):
        return None


def _of_dataclass(kind: type) -> AttributeEquality:
    owner = next(base for base in kind.__mro__ if "__eq__" in vars(base))
    if "__dataclass_fields__" not in vars(owner):
        raise _NoProof
    names = {field.name for field in sys.modules["dataclasses"].fields(owner) if field.compare}
    read = set(vars(owner)["__eq__"].__code__.co_names) - {"__class__", "NotImplemented"}
    if read != names or not all(_is_stored(kind, name) for name in names):
        raise _NoProof
    return AttributeEquality(frozenset(names), ())


def _is_stored(kind: type, name: str) -> bool:
    """Whether reading an attribute gives what the instance holds under that name."""
    member = class_attribute(kind, name)
    return type(member) is types.MemberDescriptorType or not allow_list.is_settable(member)


def _parse(function: Any, count: int) -> tuple[list[str], list[ast.stmt]]:
    """The parameters and statements of a function that takes just so many arguments."""
    from fewest.compiler.frontend.source import definition  # most searches never get here

    if type(function) is not types.FunctionType:
        raise _NoProof
    node = definition(function)
    names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
    if len(names) != count or node.args.vararg or node.args.kwarg or node.args.kwonlyargs:
        raise _NoProof
    if isinstance(node, ast.Lambda):
        return names, [ast.Return(node.body)]
    if any(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in ast.walk(node)):
        raise _NoProof
    return names, node.body[ast.get_docstring(node) is not None :]


def _require_negation(function: Any) -> None:
    (this, other), body = _parse(function, 2)
    forms = f"return not {this} == {other}", f"return not {this}.__eq__({other})"
    if len(body) != 1 or ast.unparse(body[0]) not in forms:
        raise _NoProof


def _resolve(function: Any, node: ast.expr) -> Any:
    """The object that a captured name stands for, or None for any other expression."""
    code = function.__code__
    if not isinstance(node, ast.Name) or node.id in (*code.co_varnames, *code.co_cellvars):
        return None
    is_cell = node.id in code.co_freevars
    PROOF_VARIABLES.add((code.co_qualname, node.id if is_cell else GLOBAL + node.id))
    if not is_cell:
        return function.__globals__.get(node.id, function.__builtins__.get(node.id))
    try:
        return function.__closure__[code.co_freevars.index(node.id)].cell_contents
    except ValueError:
        return None


def _negated(test: ast.expr) -> ast.expr:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return operand
        case ast.BoolOp(ast.Or(), values):
            return ast.BoolOp(ast.And(), [_negated(value) for value in values])
        case ast.Compare(left, [ast.NotEq()], others):
            return ast.Compare(left, [ast.Eq()], others)
        case ast.Compare(left, [ast.IsNot()], others):
            return ast.Compare(left, [ast.Is()], others)
        case ast.Compare(left, [ast.Is()], others):
            return ast.Compare(left, [ast.IsNot()], others)
    raise _NoProof


class _Prover:
    def __init__(self, kind: type, equals: Any) -> None:
        self._kind, self._function = kind, equals
        (self._this, self._other), self._body = _parse(equals, 2)
        self._names: set[str] = set()
        self._classes: tuple[type, ...] | None = None
        self._required: set[str] = set()
        """The attributes that the other object is tested for."""
        self._meets_strangers = False
        """Whether an object of any class may be asked something, or may cause an error."""
        nodes = (node for statement in self._body for node in ast.walk(statement))
        self._is_direct = not any(isinstance(node, ast.NotEq) for node in nodes)

    def prove(self) -> AttributeEquality:
        self._statements(self._body)
        if _ALL_ATTRIBUTES in self._names and any(
            "__slots__" in vars(base) for base in self._kind.__mro__
        ):
            raise _NoProof
        if not self._required <= self._names:
            raise _NoProof
        classes = None if self._meets_strangers else self._classes
        return AttributeEquality(frozenset(self._names), classes, self._is_direct)

    def _statements(self, body: Sequence[ast.stmt]) -> None:
        """Collect the terms that must all be true for these statements to return True."""
        match body:
            case [ast.Return(ast.Constant(True)), *_]:
                pass
            case [ast.Return(ast.expr() as value), *_]:
                self._term(value)
                while isinstance(value, ast.BoolOp):
                    value = value.values[-1]
                if isinstance(value, ast.Name):  # the result would not be a bool
                    raise _NoProof
            case [ast.If(test, then, otherwise), *rest] if self._rejects(then):
                self._term(_negated(test))
                self._statements([*otherwise, *rest])
            case [ast.If(test, then, otherwise), *rest] if self._rejects([*otherwise, *rest]):
                self._term(test)
                self._statements([*then, *rest])
            case [ast.Assert(test), *rest]:
                self._class_test(test)
                self._statements(rest)
            case [ast.If(test, [ast.Raise()], otherwise), *rest]:
                self._class_test(_negated(test))
                self._statements([*otherwise, *rest])
            case [ast.Try(tried, [ast.ExceptHandler(ast.Name() as error, _, caught)], [], [])] if (
                _resolve(self._function, error) is AttributeError and self._rejects(caught)
            ):
                self._statements(tried)
            case [ast.If(test, [ast.Return(ast.Constant(True))], otherwise), *rest]:
                if not self._is_identity_test(test):
                    raise _NoProof
                self._statements([*otherwise, *rest])
            case _:
                raise _NoProof

    def _class_test(self, test: ast.expr) -> None:
        """A test whose failure raises an error, so it may compare nothing."""
        names, self._names = self._names, set()
        self._term(test)
        if self._names:
            raise _NoProof
        self._names, self._meets_strangers = names, True

    def _rejects(self, body: Sequence[ast.stmt]) -> bool:
        match body:
            case [ast.Return(ast.Constant(False)), *_]:
                return True
            case [ast.Return(ast.expr() as value), *_]:
                return _resolve(self._function, value) is NotImplemented
        return False

    def _is_identity_test(self, test: ast.expr) -> bool:
        this, other = self._this, self._other
        return ast.unparse(test) in (f"{this} is {other}", f"{other} is {this}")

    def _term(self, term: ast.expr) -> None:
        match term:
            case ast.BoolOp(ast.And(), values):
                for value in values:
                    self._term(value)
            case ast.BoolOp(ast.Or(), [first, second]) if self._is_identity_test(first):
                self._term(second)
            case ast.Call(callee, [ast.Name(self._other), classes], []) if (
                _resolve(self._function, callee) is isinstance
            ):
                self._restrict(self._class_of(classes, self._this) or classes)
            case ast.UnaryOp(ast.Not(), operand):
                self._term(_negated(operand))
            case ast.IfExp(test, ast.Constant(True), ast.Constant(False)):
                self._term(test)
            case ast.Call(callee, [ast.Name(self._other), ast.Constant(str(name))], []) if (
                _resolve(self._function, callee) is hasattr
            ):
                self._required.add(name)
                self._meets_strangers = True
            case ast.Name(self._other) if _is_always_true(self._kind):
                self._meets_strangers = True
            case ast.Compare(ast.Name(self._other), [ast.IsNot()], [ast.Constant(None)]):
                pass
            case ast.Compare(left, [ast.Eq() | ast.Is() as operator], [right]):
                if not self._is_class_test(left, right) and not self._is_class_test(right, left):
                    if isinstance(operator, ast.Is):
                        raise _NoProof
                    self._compare(left, right)
            case _:
                raise _NoProof

    def _class_of(self, node: ast.expr, name: str) -> type | None:
        """The class being proved, if an expression is `type(name)` or `name.__class__`."""
        match node:
            case ast.Call(callee, [ast.Name(same)], []) if same == name:
                return self._kind if _resolve(self._function, callee) is type else None
            case ast.Attribute(ast.Name(same), "__class__") if same == name:
                return self._kind
        return None

    def _is_class_test(self, left: ast.expr, right: ast.expr) -> bool:
        own = self._class_of(right, self._this) or _resolve(self._function, right)
        if self._class_of(left, self._other) is None or own is not self._kind:
            return False
        if not self._names:
            self._classes = ()
        return True

    def _restrict(self, classes: type | ast.expr) -> None:
        wanted = classes if isinstance(classes, type) else _resolve(self._function, classes)
        if type(wanted) not in (type, abc.ABCMeta) or wanted not in self._kind.__mro__:
            raise _NoProof
        if not self._names and self._classes is None:
            self._classes = (wanted,)
        self._meets_strangers |= wanted is object or wanted.__module__ == "collections.abc"

    def _compare(self, left: ast.expr, right: ast.expr) -> None:
        if not any(isinstance(it, ast.Name) and it.id == self._this for it in ast.walk(left)):
            left, right, self._is_direct = right, left, False
        own = self._projection(left, self._function, self._this, 0)
        if own != self._projection(right, self._function, self._other, 0):
            raise _NoProof

    def _projection(self, node: ast.expr, function: Any, subject: str, depth: int) -> Any:
        """An expression as nested lists and tuples of the attributes that it reads."""
        match node:
            case ast.Tuple(items) | ast.List(items):
                parts = [self._projection(item, function, subject, depth) for item in items]
                return tuple(parts) if isinstance(node, ast.Tuple) else parts
            case ast.Call(callee, [ast.Name(name)], []) if name == subject:
                if _resolve(function, callee) is vars:
                    self._names.add(_ALL_ATTRIBUTES)
                    return _ALL_ATTRIBUTES
            case ast.Call(ast.Attribute(ast.Name(name), method), [], []) if name == subject:
                PROOF_ATTRIBUTES.add(method := _mangled(method, function))
                return self._helper(class_attribute(self._kind, method), depth)
            case ast.Attribute(ast.Name(name), attribute) if name == subject:
                PROOF_ATTRIBUTES.add(attribute := _mangled(attribute, function))
                if type(member := class_attribute(self._kind, attribute)) is property:
                    return self._helper(member.fget, depth)
                if attribute == _ALL_ATTRIBUTES or _is_stored(self._kind, attribute):
                    self._names.add(attribute)
                    return attribute
        raise _NoProof

    def _helper(self, function: Any, depth: int) -> Any:
        match _parse(function, 1):
            case [subject], [ast.Return(ast.expr() as value)] if depth < _MAX_HELPER_DEPTH:
                return self._projection(value, function, subject, depth + 1)
        raise _NoProof


def _is_always_true(kind: type) -> bool:
    return allow_list.overridden_methods(kind).keys().isdisjoint(("__bool__", "__len__"))


def _mangled(name: str, method: Any) -> str:
    if not name.startswith("__") or name.endswith("__"):
        return name
    owner = f".{method.__code__.co_qualname}".split(".")[-2]
    if not owner.strip("_"):
        raise _NoProof
    return f"_{owner.lstrip('_')}{name}"
