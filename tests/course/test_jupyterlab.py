"""Open the course in JupyterLab, as the README says to, and work through a lesson in a real browser."""

import os
import re
import secrets
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from jupyter_server.serverapp import list_running_servers
from playwright.sync_api import expect
from scripts import script
from source import ROOT

from course_tools.tidy import fold_title

PATIENCE = {"timeout": 60_000}

pytestmark = pytest.mark.xdist_group("jupyterlab")


@pytest.fixture(scope="module")
def lab(chromium, tmp_path_factory):
    """The page that the README's command opens, on a copy, so that autosave cannot change the course."""
    folder = tmp_path_factory.mktemp("lab")
    shutil.copytree(ROOT / "nbs", folder / "nbs")
    private = {f"JUPYTER_{name}_DIR": str(folder / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    environment = {**os.environ, **private, "JUPYTER_TOKEN": secrets.token_hex()}
    environment.pop("MPLBACKEND", None)
    (opened,) = set(
        re.findall(r"uv run jupyter lab ([\w./]+)", (ROOT / "nbs/index.ipynb").read_text("utf-8"))
    )
    command = [script("jupyter"), "lab", opened, "--no-browser", "--allow-root"]
    offline = ["--ip=127.0.0.1", "--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    offline += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command += [*offline, "--LabApp.expose_app_in_browser=True"]
    with subprocess.Popen(command, cwd=folder, env=environment) as server:
        try:
            deadline, runtime = time.monotonic() + 120, Path(private["JUPYTER_RUNTIME_DIR"])
            # Jupyter hands this file to the browser that it starts.
            while not (
                list(list_running_servers(runtime)) and (start := list(runtime.glob("*file-to-run*")))
            ):
                assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
                time.sleep(0.3)
            page = chromium.new_page(viewport={"width": 1366, "height": 900})
            page.set_default_timeout(120_000)
            page.goto(start[0].as_uri())
            yield page
            page.close()
        finally:
            server.terminate()


def shown(lab, path):
    """The tab of this file, once it is in front."""
    lab.wait_for_function("path => window.jupyterapp?.shell.currentWidget?.context?.path == path", arg=path)
    return lab.locator(f"[id='{lab.evaluate('jupyterapp.shell.currentWidget.id')}']")


def open_file(lab, path):
    lab.wait_for_function("window.jupyterapp?.shell.currentWidget")
    lab.evaluate("async path => { await jupyterapp.commands.execute('docmanager:open', {path}) }", path)
    return shown(lab, path)


def test_it_opens_on_the_home_page_which_leads_to_a_lesson_and_the_glossary(lab):
    home = shown(lab, "index.ipynb")
    start = home.get_by_role("link", name="Start lesson 1")
    expect(start).to_be_in_viewport(**PATIENCE)
    text = home.inner_text()
    assert text.count("jupyter lab") == 1 and re.findall(r":::|#\||</?div|import matplotlib", text) == []
    start.click()
    shown(lab, "course/01_density.ipynb").get_by_role("link", name="Glossary").first.click()
    glossary = shown(lab, "reference/glossary.md")
    expect(glossary.locator("h3", has_text="Bias and variance")).to_be_attached(**PATIENCE)


@pytest.mark.parametrize(
    "link, heading",
    [
        ("course/05_choosing_k.ipynb#Take-away", "Take-away"),
        ("reference/glossary.md#Regression", "Regression"),
        ("reference/benchmarks.ipynb#Scoring-k-=-1..76-on-five-folds", "Scoring k"),
        ("api/1_knn.ipynb#load_model", "load_model"),
    ],
)
def test_a_link_opens_at_its_section(lab, link, heading):
    home = open_file(lab, "index.ipynb")
    expect(home).to_contain_text("Start lesson 1", **PATIENCE)
    lab.evaluate(
        "text => jupyterapp.shell.currentWidget.content.widgets[0].model.sharedModel.setSource(text)",
        f"[{heading}]({link})",
    )
    home.get_by_role("link", name=heading, exact=True).first.click()
    target = shown(lab, link.partition("#")[0])
    expect(target.locator("h2, h3", has_text=re.compile(f"^{heading}")).first).to_be_in_viewport(**PATIENCE)


def test_a_lesson_runs_twice_cell_by_cell_and_shows_its_folds_captions_and_slider(lab):
    lesson = open_file(lab, "course/01_density.ipynb")
    lab.wait_for_function("jupyterapp.shell.currentWidget.sessionContext?.session?.kernel?.status == 'idle'")
    cells = lab.evaluate(
        """async () => {
            const notebook = jupyterapp.shell.currentWidget.content;
            for (const [index, cell] of notebook.widgets.entries()) {
                if (cell.model.type != "code") continue;
                notebook.activeCellIndex = index;
                await jupyterapp.commands.execute("notebook:run-cell");
                await jupyterapp.commands.execute("notebook:run-cell");
            }
            return notebook.widgets.map(cell => ({...cell.model.toJSON(), hidden: cell.inputHidden}));
        }"""
    )
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    assert code[-1]["execution_count"] == 2 * len(code)
    assert [output for cell in code for output in cell["outputs"] if output["output_type"] == "error"] == []
    assert {cell["hidden"] for cell in code if fold_title(cell["source"])} == {True}
    assert [
        cell["outputs"] for cell in code if fold_title(cell["source"]) == "Solution" and cell["outputs"]
    ] == []
    expect(lesson.locator(".jp-InputPlaceholder", has_text="# Solution").last).to_be_attached()

    index = next(i for i, cell in enumerate(cells) if "plotly.v1+json" in str(cell.get("outputs")))
    lab.evaluate("index => jupyterapp.shell.currentWidget.content.scrollToItem(index, 'end')", index)
    cell = lesson.locator(".jp-Cell:has(.js-plotly-plot)").first
    expect(cell.locator(".jp-RenderedMarkdown")).to_contain_text("Figure.", **PATIENCE)
    rail, drawing = cell.locator(".slider-rail-touch-rect").first, cell.locator(".cartesianlayer")
    rail.wait_for()
    before = drawing.inner_html()
    rail.click(position={"x": 0.95 * rail.bounding_box()["width"], "y": 10})
    expect(drawing).not_to_have_js_property("innerHTML", before, **PATIENCE)
