"""The commands that an nbdev user types. test_notebooks.py runs nbdev_test, and test_site.py nbdev_docs."""

import contextlib
import os
import shutil
import socket
import subprocess
import time
from http.client import HTTPConnection

import psutil
import pytest
from fastcore.nbio import mk_cell, new_nb, write_nb
from scripts import script
from source import MODULES, ROOT

PATIENCE = 180  # seconds, for a machine that is busy with other tests


def run(name, folder, **environment):
    return subprocess.run(
        [script(name)], cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )


def write_notebook(path, title, *code):
    write_nb(new_nb([mk_cell(f"# {title}", "markdown"), *map(mk_cell, code)]), path)


@pytest.fixture
def project(tmp_path):
    """This project's settings, around two small notebooks."""
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    shutil.copytree(ROOT / "nbs" / "assets", tmp_path / "nbs" / "assets")
    for name in ("_quarto.yml", "nbdev.yml"):
        shutil.copy(ROOT / "nbs" / name, tmp_path / "nbs")
    (tmp_path / "nbs" / "sidebar.yml").write_text("website:\n  sidebar:\n    contents: auto\n")
    write_notebook(tmp_path / "nbs" / "index.ipynb", "First title")
    write_notebook(tmp_path / "nbs" / "one.ipynb", "One", "#| default_exp one", "#| export\nONE   =   1")
    return tmp_path


def test_export_writes_the_package_as_it_is_committed(tmp_path):
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    shutil.copytree(ROOT / "nbs", tmp_path / "nbs")
    assert run("nbdev_export", tmp_path).returncode == 0
    for path in MODULES.values():
        exported = tmp_path / path.relative_to(ROOT)
        assert exported.read_text("utf-8") == path.read_text("utf-8"), f"{path} is out of date"


@pytest.mark.parametrize("name", ["nbdev_docs", "nbdev_preview", "nbdev_prepare"])
def test_without_quarto_a_command_says_how_to_get_it(name, project):
    result = run(name, project, PATH=str(project))
    assert result.returncode == 1 and result.stderr.startswith("Quarto is not on PATH")


def test_prepare_formats_exports_writes_the_readme_and_fails_with_a_notebook(program, project):
    program("quarto")
    write_notebook(
        project / "nbs" / "two.ipynb", "Two", "from knn_tutorial.one import ONE\n\nassert ONE == 2"
    )
    result = run("nbdev_prepare", project, PYTHONPATH=os.pathsep.join([str(project), str(ROOT / "tools")]))
    assert result.returncode == 1 and "AssertionError" in result.stdout + result.stderr
    assert result.stderr.split()[-1] == "two.ipynb"
    assert "\nONE = 1\n" in (project / "knn_tutorial" / "one.py").read_text("utf-8")
    assert "# First title" in (project / "README.md").read_text("utf-8")


def wait_for_home_page(port, words, server):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), contextlib.closing(HTTPConnection("127.0.0.1", port)) as link:
            link.request("GET", "/index.html")
            if words.encode() in link.getresponse().read():
                return
        time.sleep(0.5)
    pytest.fail(f"the preview never showed {words!r}")


def test_preview_shows_a_notebook_again_when_it_is_saved(program, project):
    program("quarto")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [script("nbdev_preview"), "--host", "127.0.0.1", "--port", str(port), "--no-browser"]
    with psutil.Popen(command, cwd=project) as server:
        try:
            wait_for_home_page(port, "First title", server)
            write_notebook(project / "nbs" / "index.ipynb", "Second title")
            wait_for_home_page(port, "Second title", server)
        finally:
            if server.poll() is None:
                for process in [*server.children(recursive=True), server]:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.kill()
