"""Imports run one way."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import fewest

PACKAGE = Path(fewest.__file__).parent


def imports_in(tree):
    """Those that run, at once or inside a function."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.ImportFrom):
            for each in node.names:
                path = PACKAGE.parent.joinpath(*node.module.split("."), f"{each.name}.py")
                yield f"{node.module}.{each.name}" if path.exists() else node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            yield from imports_in(node)


def test_imports_have_no_circle():
    imports = {}
    for path in PACKAGE.rglob("*.py"):
        name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        tree = ast.parse(path.read_text(encoding="utf-8"))
        imports[name := name.removesuffix(".__init__")] = set(imports_in(tree)) - {name}
    assert "fewest.compiler.backend.ir" in imports["fewest.compiler.backend.builder"]
    graphlib.TopologicalSorter(imports).prepare()


def test_a_cached_kernel_loads_without_the_compiler():
    script = (
        "import sys; from fewest.runtime import kernel; from fewest.stores import packed_states;"
        "assert kernel(packed_states.same_state).address;"
        "print(any(name.startswith('fewest.compiler') for name in sys.modules))"
    )
    runs = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]
    assert runs[1].strip() == "False"
