"""What a function's source says, and how it uses the names around it, in any release of Python."""

import ast
import contextlib
import importlib
import types
from collections.abc import Iterable, Iterator
from typing import Any

from fewest.compiler import Unsupported
from fewest.compiler.frontend.source import definition, definition_in_file

_IGNORED = {"ctx", "kind", "type_comment", "annotation", "returns", "type_params", "simple"}
_OF_THE_OUTER_SCOPE = {"name", "decorator_list"}
_COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp
_SCOPES = ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, *_COMPREHENSIONS


def outline(node: Any, is_outermost: bool = True) -> str:
    """A syntax tree as text, without what has no effect or is new in some release and empty."""
    if isinstance(node, list):
        return f"[{','.join(outline(each, False) for each in node if not _is_idle(each))}]"
    if not isinstance(node, ast.AST):
        return hex(node) if type(node) is int else ascii(node)
    ignored = _IGNORED | _OF_THE_OUTER_SCOPE if is_outermost else _IGNORED
    fields = dict(ast.iter_fields(node))
    if isinstance(node, ast.JoinedStr):
        fields["values"] = [each for each in node.values if getattr(each, "value", None) != ""]
    texts = (
        f"{name}={outline(value, False)}"
        for name, value in sorted(fields.items())
        if name not in ignored and (value or (name == "value" and value is not None))
    )
    return f"{type(node).__name__}({','.join(texts)})"


def _is_idle(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _children(node: ast.AST) -> Iterator[ast.AST]:
    for name, value in ast.iter_fields(node):
        if name not in _IGNORED:
            values = value if isinstance(value, list) else [value]
            yield from (each for each in values if isinstance(each, ast.AST))


def _walk(nodes: Iterable[ast.AST], into_scopes: bool) -> Iterator[ast.AST]:
    """Without `into_scopes`, only those parts of an inner scope that the outer one evaluates."""
    for node in nodes:
        yield node
        is_closed = isinstance(node, _SCOPES) and not into_scopes
        yield from _walk(_halves(node)[0] if is_closed else _children(node), into_scopes)


def _halves(scope: Any) -> tuple[list[ast.AST], list[ast.AST]]:
    """The parts of a scope that are evaluated outside it, and those inside."""
    if isinstance(scope, _COMPREHENSIONS):
        first = scope.generators[0]
        rest = [each for each in _children(scope) if each is not first]
        return [first.iter], [first.target, *first.ifs, *rest]
    parts = list(_children(scope.args))
    outside = [each for each in parts if not isinstance(each, ast.arg)]
    inside = [each for each in parts if isinstance(each, ast.arg)]
    body = scope.body if isinstance(scope.body, list) else [scope.body]
    return [*outside, *getattr(scope, "decorator_list", ())], [*inside, *body]


def free_names(scope: ast.AST) -> set[str]:
    """The names that a function takes from around it, even in code that Python would drop."""
    read, bound, declared = set[str](), set[str](), set[str]()
    nodes = list(_walk(_halves(scope)[1], into_scopes=False))
    for node in nodes:
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                read.add(name)
            case ast.Name(id=name) | ast.arg(arg=name) | ast.FunctionDef(name=name):
                bound.add(name)
            case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                bound.add(name)
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                declared.update(names)
        if isinstance(node, _SCOPES):
            read |= free_names(node)
    if any(isinstance(node, ast.ClassDef) for node in nodes):
        return read | declared  # what a class binds hides nothing, and too many names do no harm
    return read - bound | declared


def unnamed_globals(function: Any) -> dict[str, Any]:
    """What `free_names` misses: private globals, those that a variable hides, added built-ins."""
    if (tree := definition_in_file(function)) is None:
        return {}
    named, scope = free_names(tree), function.__globals__
    private = tuple(name for name in named if name[:2] == "__" != name[-2:])
    missed = {
        it for code in codes_in(function.__code__) for it in code.co_names if it.endswith(private)
    }
    missed.update(*(node.names for node in ast.walk(tree) if isinstance(node, ast.Global)))
    found = {f"global {name}": scope[name] for name in (missed - named) & scope.keys()}
    for name in (
        named - scope.keys() - {*function.__code__.co_freevars, "Ellipsis", "NotImplemented"}
    ):
        if name[:2] != "__" and not callable(added := function.__builtins__.get(name, callable)):
            found[f"built-in {name}"] = added
    return found


def without_source(function: types.FunctionType) -> dict[str, Any]:
    """For a function whose source is not to be had, all that its bytecode refers to."""
    if definition_in_file(function):
        return {}
    codes, constants = codes_in(function.__code__), list[Any]()
    for code in codes:
        plain = [each for each in code.co_consts if not isinstance(each, types.CodeType)]
        constants.append((code.co_code, code.co_exceptiontable, code.co_names, plain))
        counts = code.co_posonlyargcount, code.co_argcount, code.co_kwonlyargcount, code.co_flags
        constants.append((counts, code.co_varnames, code.co_cellvars, code.co_freevars))
    names = {name for code in codes for name in code.co_names} & function.__globals__.keys()
    found = {f"global {name}": function.__globals__[name] for name in names}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not bound yet
            found[f"closure {name}"] = cell.cell_contents
    with contextlib.suppress(Unsupported):  # and then it cannot be compiled either
        found |= NameUsage(definition(function)).imports()
    extras = function.__defaults__, function.__kwdefaults__, vars(function)
    return found | {"code": constants, "extras": extras}


def codes_in(code: types.CodeType) -> list[types.CodeType]:
    """Some code, and all the code inside it."""
    codes = [code]
    for outer in codes:
        codes += [each for each in outer.co_consts if isinstance(each, types.CodeType)]
    return codes


def _imported(name: str) -> types.ModuleType | None:
    """The function may not have run yet, and what it will import must count all the same."""
    try:
        return importlib.import_module(name)
    except Exception:
        return None


class NameUsage:
    """The places where a function mentions each name."""

    def __init__(self, tree: ast.AST) -> None:
        self._nodes = list(_walk([tree], into_scopes=True))
        self._parents = {kid: node for node in self._nodes for kid in ast.iter_child_nodes(node)}

    def attribute_names(self) -> set[str]:
        """The attributes that it mentions, and the strings that it might give to `getattr`."""
        texts = (node.value for node in self._nodes if isinstance(node, ast.Constant))
        names = {node.attr for node in self._nodes if isinstance(node, ast.Attribute)}
        return names | {text for text in texts if isinstance(text, str)}

    def imports(self) -> dict[str, Any]:
        """What the import statements inside it give."""
        found = {}
        for node in self._nodes:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    top, module = alias.name.partition(".")[0], _imported(alias.name)
                    found[alias.asname or top] = module if alias.asname else _imported(top)
            elif isinstance(node, ast.ImportFrom):
                module = _imported(node.module or "")
                for alias in node.names:
                    found[f"{node.module}.{alias.name}"] = getattr(module, alias.name, None)
        return found

    def reached(self, name: str, value: Any) -> Iterator[tuple[str, Any]]:
        """A name and its value, or for a module only the attributes that are taken from it."""
        if not isinstance(value, types.ModuleType):
            yield name, value
            return
        found: dict[str, Any] = {}
        thing: Any
        for node in self._mentions(name):
            label, thing, parent = name, value, self._parents[node]
            while isinstance(thing, types.ModuleType) and isinstance(parent, ast.Attribute):
                label, thing = f"{label}.{parent.attr}", getattr(thing, parent.attr, None)
                parent = self._parents[parent]
            found[label] = thing
        yield from sorted((found or {name: value}).items())

    def only_looks_up(self, name: str) -> bool:
        """Whether the order of a dict cannot matter. It may hang on the hashes of strings."""
        mentions = self._mentions(name)
        return bool(mentions) and all(self._is_look_up(node) for node in mentions)

    def _mentions(self, name: str) -> list[ast.Name]:
        return [node for node in self._nodes if isinstance(node, ast.Name) and node.id == name]

    def _is_look_up(self, node: ast.Name) -> bool:
        match self._parents[node]:
            case ast.Subscript(value=owner) | ast.Attribute(value=owner, attr="get"):
                return owner is node
            case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[owner]):
                return owner is node
        return False
