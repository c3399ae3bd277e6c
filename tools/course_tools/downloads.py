"""What a reader can take away from the site: the course, each notebook, and a copy of each for Colab."""

import os
import posixpath
import re
import shutil
import tomllib
import zipfile
from fnmatch import fnmatch
from pathlib import Path

from fastcore.nbio import mk_cell, read_nb, write_nb

from . import COURSE, ROOT
from .tidy import fold_title

ARCHIVE = "knn_tutorial.zip"
FOLDERS = ["nbs", "knn_tutorial", "tools", "tests", "benchmarks", ".ci", ".github"]
FILES = [".gitignore", "pyproject.toml", "README.md", "CHANGELOG.md", "LICENSE"]
# Colab opens notebooks from GitHub only, so the Pages workflow pushes the copies to this branch.
COLAB = "https://colab.research.google.com/github/{repository}/blob/colab/{name}"
SET_UP = """# Run this first. If Colab then asks to restart the session, do so, and run it again.
!test -d /content/course || git clone --quiet --depth 1 https://github.com/{repository} /content/course
%pip install --quiet /content/course {requirements}
%cd -q /content/course/nbs/course
%env PLOTLY_RENDERER=colab"""


def repository() -> str:
    """The project on GitHub, as owner/name, if the site is being built for one."""
    return os.environ.get("KNN_SITE_REPOSITORY", "")


def offers(page: Path) -> str:
    """The links to the source that the home page, or a lesson, shows."""
    if page.parent.name == "course":
        links = {
            "Download this notebook": f"/downloads/{page.name}",
            "Download the course, to run it": f"/downloads/{ARCHIVE}",
        }
        on_github = {"Open in Colab": COLAB.format(repository=repository(), name=page.name)}
    else:
        links = {"Download the course": f"/downloads/{ARCHIVE}"}
        on_github = {"Source on GitHub": f"https://github.com/{repository()}"}
    anchors = [f'<a href="{address}" download>{text}</a>' for text, address in links.items()]
    anchors += [f'<a href="{address}">{text}</a>' for text, address in on_github.items() if repository()]
    return "\n".join(anchors)


def _write_archive(path: Path) -> None:
    """The project, less what git ignores."""
    ignored = [line.rstrip("/") for line in (ROOT / ".gitignore").read_text().split()]
    files = [ROOT / name for name in FILES] + [file for name in FOLDERS for file in (ROOT / name).rglob("*")]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(files):
            inside = file.relative_to(ROOT)
            if file.is_file() and not any(fnmatch(part, rule) for part in inside.parts for rule in ignored):
                archive.write(file, Path(path.stem, inside))


def _requirements(code: str) -> list[str]:
    """The packages for development that this code imports."""
    groups = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["dependency-groups"]
    group = [entry for entry in groups["dev"] + groups["test"] if isinstance(entry, str)]
    imported = set(re.findall(r"^\s*(?:import|from) (\w+)", code, re.MULTILINE))
    return [requirement for requirement in group if re.split(r"[\[<>=]", requirement)[0] in imported]


def _address_from_colab(link: re.Match[str]) -> str:
    """Another lesson opens in Colab, and any other file on GitHub."""
    name = link[1]
    if "/" not in name and name.endswith(".ipynb"):
        return "](" + COLAB.format(repository=repository(), name=name)
    return f"](https://github.com/{repository()}/blob/HEAD/{posixpath.normpath(f'nbs/course/{name}')}"


def write_for_colab(lesson: Path, path: Path) -> None:
    """A copy of a lesson that installs what it needs, with Colab's kind of folds and links that hold."""
    notebook, code = read_nb(lesson), (COURSE / "lesson.py").read_text(encoding="utf-8")
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.set_source(re.sub(r"\]\(([\w./-]+)(?=[#)])", _address_from_colab, cell.source))
        elif cell.cell_type == "code":
            code += f"\n{cell.source}"
            cell["outputs"] = []
            if fold_title(cell.source):
                cell.set_source(cell.source.replace("# ", "# @title ", 1))
                cell.metadata["cellView"] = "form"
    requirements = " ".join(f'"{requirement}"' for requirement in _requirements(code))
    set_up = SET_UP.format(repository=repository(), requirements=requirements)
    notebook.cells.insert(1, mk_cell(set_up, id="set-up"))
    write_nb(notebook, path)


def write_downloads(site: Path) -> None:
    folder = site / "downloads"
    (folder / "colab" if repository() else folder).mkdir(parents=True)
    _write_archive(folder / ARCHIVE)
    for lesson in COURSE.glob("*.ipynb"):
        shutil.copy(lesson, folder)
        if repository():
            write_for_colab(lesson, folder / "colab" / lesson.name)
