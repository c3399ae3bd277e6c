"""The package and its API reference, read as text."""

import ast
import functools
import json
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = "knn_tutorial"


def _dotted(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


# Each module's file, by its dotted name. nbdev keeps its own index in _modidx.
MODULES = {_dotted(path): path for path in sorted((ROOT / PACKAGE).rglob("*.py")) if path.stem != "_modidx"}


def text(module):
    return MODULES[module].read_text(encoding="utf-8")


def api_pages():
    """The code of each page of the API reference."""
    for path in sorted((ROOT / "nbs" / "api").glob("*.ipynb")):
        cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
        yield "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


@functools.cache
def documented():
    """The names that the API reference imports from each module."""
    names = {module: set() for module in MODULES}
    for page in api_pages():
        for node in ast.parse(page).body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith(PACKAGE):
                names[node.module] |= {alias.name for alias in node.names}
    return names
