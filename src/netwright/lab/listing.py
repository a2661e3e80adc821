"""The code that an experiment ran, cut from its own file as a script that runs by itself."""

import ast
import inspect
import sys
from collections.abc import Iterable

from netwright.lab.experiment import Experiment


def script(experiment: Experiment, seed: int) -> str:
    """`measure` with all of its file that it needs, and lines that run it and print its tables."""
    source = inspect.getsource(sys.modules[experiment.measure.__module__])
    statements = ast.parse(source).body
    definitions = {name: node for node in statements if (name := _defined_by(node))}

    needed: set[str] = set()
    waiting = {experiment.measure.__name__}
    while waiting:
        needed |= waiting
        nodes = (definitions[name] for name in waiting if name in definitions)
        waiting = {n.id for node in nodes for n in ast.walk(node) if isinstance(n, ast.Name)}
        waiting -= needed

    body = [ast.get_source_segment(source, n) or "" for d, n in definitions.items() if d in needed]
    ending = [f"results = {experiment.measure.__name__}(seed={seed})"]
    ending += [f'print(results["{name}"])' for name in experiment.tables]
    parts = ["\n".join(_imports(statements, needed)), *body, "\n".join(ending)]
    return "\n\n".join(parts) + "\n"


def _defined_by(node: ast.stmt) -> str | None:
    match node:
        case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None


def _imports(statements: Iterable[ast.stmt], needed: set[str]) -> Iterable[str]:
    for node in statements:
        if isinstance(node, ast.Import | ast.ImportFrom):
            node.names = [alias for alias in node.names if (alias.asname or alias.name) in needed]
            if node.names:
                yield ast.unparse(node)
