"""The shape of the package: which way imports run, what is public, and what an import may change."""

import ast
import graphlib
import importlib
import re
import subprocess
import sys
from collections import defaultdict
from importlib.util import resolve_name
from pathlib import Path

import pytest
from source import MODULES, PACKAGE, documented, text

# A part of the package imports only the parts before it. So `plots` cannot reach anything that computes,
# nothing before `backend` can reach Keras, and only the top, with `load_model`, knows every estimator.
ORDER = """
    _limits _arguments _progress _threads _formulas datasets plots
    _tables distances metrics search _model _space base _classic knn density study learned
    backend gnn reproduce knn_tutorial
""".split()
# For each library, the only parts that may import it.
RESERVED = dict.fromkeys(["keras", "jax", "tensorflow", "torch"], {"backend", "gnn"}) | {
    "matplotlib": {"plots"}
}
MUTATORS = {"add", "append", "extend", "insert", "update", "setdefault", "pop", "remove", "discard", "clear"}
MOST_LINES = 110  # in a cell, with its docstrings: about two screens


def part(module):
    return module.removeprefix(f"{PACKAGE}.").partition(".")[0]


def imports(module):
    """All that a module imports, also inside functions and for type checkers, by absolute name."""
    package = module if MODULES[module].stem == "__init__" else module.rpartition(".")[0]
    found = set()
    for node in ast.walk(ast.parse(text(module))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                child = f"{parent}.{alias.name}"
                found.add(child if child in MODULES else parent)
    return found


def test_each_part_imports_only_the_parts_before_it():
    assert {part(module) for module in MODULES} == set(ORDER)
    backward = [
        f"{module} imports {imported}"
        for module in MODULES
        for imported in imports(module) & MODULES.keys()
        if ORDER.index(part(imported)) > ORDER.index(part(module))
    ]
    assert backward == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: imports(module) & MODULES.keys() for module in MODULES}
    assert set(graphlib.TopologicalSorter(graph).static_order()) == MODULES.keys()


def test_only_load_model_imports_by_a_computed_name():
    computing = [module for module in MODULES if re.search(r"\b(import_module|__import__)\b", text(module))]
    assert computing == [PACKAGE]


def test_keras_and_matplotlib_stay_in_their_own_parts():
    strays = [
        f"{module} imports {imported}"
        for module in MODULES
        for imported in imports(module)
        if part(module) not in RESERVED.get(imported.partition(".")[0], ORDER)
    ]
    assert strays == []


def test_plots_draws_and_computes_nothing():
    plots = f"{PACKAGE}.plots"
    assert not {name.partition(".")[0] for name in imports(plots)} & {"scipy", "sklearn"}
    assert [module for module in MODULES if plots in imports(module)] == []


def test_all_lists_what_the_api_reference_documents_and_no_more():
    listed = {module: set(getattr(importlib.import_module(module), "__all__", [])) for module in MODULES}
    differences = [f"{module}.{name}" for module in MODULES for name in listed[module] ^ documented()[module]]
    assert not differences, f"import these on an API page, or export them with `#| exporti`: {differences}"
    assert [module for module in MODULES if "._" in module and listed[module]] == []


def is_checked(formula, *others):
    """Is this a lesson's bare formula, and the one function that checks the arguments and calls it?"""
    return part(formula) == "_formulas" and len(others) == 1 and formula in imports(others[0])


def test_one_name_has_one_meaning():
    homes = defaultdict(list)
    for module in MODULES:
        for node in ast.parse(text(module)).body:
            if isinstance(node, ast.ClassDef | ast.FunctionDef) and not node.name.startswith("_"):
                homes[node.name].append(module)
    twice = {
        name: modules for name, modules in homes.items() if len(modules) > 1 and not is_checked(*modules)
    }
    assert not twice, str(twice)


def test_no_exported_cell_is_long():
    lengths = {}
    for module in MODULES:
        _, *pieces = re.split(r"^# %% (.+)\n", text(module), flags=re.MULTILINE)
        for cell, code in zip(pieces[::2], pieces[1::2], strict=True):
            lengths[cell] = len(code.strip().splitlines())
    assert max(lengths.values()) > 30, "the cells were not found"
    long = [f"{cell} has {length} lines" for cell, length in lengths.items() if length > MOST_LINES]
    assert not long, "\n".join(long)


@pytest.mark.processes
def test_importing_changes_nothing_else_and_loads_keras_only_for_the_network():
    script = Path(__file__).with_name("import_effects.py")
    result = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def changes_to_the_module(tree):
    """The names at the top of a module that its functions assign to, or change in place."""
    assignments = [node for node in tree.body if isinstance(node, ast.Assign | ast.AnnAssign)]
    top = {name.id for node in assignments for name in ast.walk(node) if is_stored(name, ast.Name)}
    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        for node in ast.walk(function):
            if isinstance(node, ast.Global):
                yield from node.names
            elif is_stored(node, ast.Subscript | ast.Attribute) or getattr(node, "attr", "") in MUTATORS:
                yield from top & {ast.unparse(node.value)}


def is_stored(node, kind):
    return isinstance(node, kind) and isinstance(node.ctx, ast.Store)


def test_no_module_remembers_anything_between_fits():
    changed = [name for module in MODULES for name in changes_to_the_module(ast.parse(text(module)))]
    assert changed == ["_forked_too_late"], "only a fork may leave a mark, and only in the child"
