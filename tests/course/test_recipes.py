"""Follow each recipe in Contributing, as it stands on the page, in a copy of the project."""

import re
import shutil
import subprocess
import sys

import pytest
from fastcore.nbio import mk_cell, new_nb, read_nb, write_nb
from scripts import script
from source import PACKAGE, ROOT

PAGE = (ROOT / "nbs" / "reference" / "contributing.md").read_text(encoding="utf-8")
NOTEBOOK_OR_BLOCK = re.compile(r"`(nbs/\S+\.ipynb)`|^```(\w+)\n(.*?)\n```", re.MULTILINE | re.DOTALL)


def blocks(title):
    """The language and text of each block of a section, and the notebook that the prose last named."""
    notebook, section = None, PAGE.partition(f"\n## {title}\n")[2].partition("\n## ")[0]
    for named, language, code in NOTEBOOK_OR_BLOCK.findall(section):
        if named:
            notebook = named
        else:
            yield notebook, language, code


def add_cell(path, code):
    cells = read_nb(path).cells if path.exists() else []
    write_nb(new_nb([*cells, mk_cell(code)]), path)


def apply_diff(path, diff):
    before, after = (
        "\n".join(line[1:] for line in diff.splitlines() if line[0] in signs) for signs in (" -", " +")
    )
    notebook = read_nb(path)
    cells = [cell for cell in notebook.cells if before in cell.source]
    assert len(cells) == 1 == cells[0].source.count(before), f"{path.name} must hold this once:\n{before}"
    cells[0].set_source(cells[0].source.replace(before, after))
    write_nb(notebook, path)


@pytest.mark.parametrize("title", ["Add a rule", "Add a distance"])
def test_recipe(title, tmp_path):
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for folder in ("nbs", f"{PACKAGE}/data"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    *edits, (_, _, check) = blocks(title)
    assert edits and "assert " in check
    for notebook, language, code in edits:
        {"python": add_cell, "diff": apply_diff}[language](tmp_path / notebook, code)
    subprocess.run([script("nbdev_export")], cwd=tmp_path, check=True)
    # With -c, Python looks in the current folder first, and so imports the copy.
    subprocess.run([sys.executable, "-c", check], cwd=tmp_path, check=True)
