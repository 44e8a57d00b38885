"""What a function's source says, and how it uses the names around it, in any release of Python."""

import ast
import dis
import sys
import types
from collections.abc import Iterator
from typing import Any

_IGNORED = {"ctx", "kind", "type_comment", "annotation", "returns", "type_params", "simple"}
_OF_THE_OUTER_SCOPE = {"name", "decorator_list"}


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
        if name not in ignored and value is not None and value != []
    )
    return f"{type(node).__name__}({','.join(texts)})"


def _is_idle(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def global_names(code: types.CodeType) -> set[str]:
    """The globals that some code, or code nested in it, reads."""
    loads = ("LOAD_GLOBAL", "LOAD_NAME")
    names = {each.argval for each in dis.get_instructions(code) if each.opname in loads}
    nested = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return names.union(*(global_names(each) for each in nested if each.co_name != "__annotate__"))


class Uses:
    """The places where a function mentions each name."""

    def __init__(self, tree: ast.AST) -> None:
        self._nodes = list(ast.walk(tree))
        self._parents = {kid: node for node in self._nodes for kid in ast.iter_child_nodes(node)}

    def imports(self) -> dict[str, Any]:
        """What the import statements inside it give."""
        found = {}
        for node in self._nodes:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    name = alias.name if alias.asname else alias.name.partition(".")[0]
                    found[f"import {alias.name}"] = sys.modules.get(name)
            elif isinstance(node, ast.ImportFrom):
                module = sys.modules.get(node.module or "")
                for alias in node.names:
                    found[f"{node.module}.{alias.name}"] = getattr(module, alias.name, None)
        return found

    def reached(self, name: str, value: Any) -> Iterator[tuple[str, Any]]:
        """A name and its value, or for a module only the attributes that are taken from it."""
        if not isinstance(value, types.ModuleType):
            yield name, value
            return
        found = {}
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
