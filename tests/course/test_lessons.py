"""Every lesson has the course's outline, and settings.ini reaches it."""

import ast
import json
import re
import runpy
import shutil

import matplotlib
import pytest
from IPython.core.inputtransformer2 import TransformerManager
from nbdev.doclinks import nbglob
from source import ROOT

from course_tools.tidy import CAPTION, NAVIGATION, anchors, fold_title

LESSONS = sorted((ROOT / "nbs" / "course").glob("[0-9][0-9]_*.ipynb"))
OUTLINE = ["Goals", "Exercises", "Pencil and paper", "Quiz", "Take-away", "Further reading"]
FIGURES = {"image/png", "image/svg+xml", "application/vnd.plotly.v1+json"}

each_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
each_notebook = pytest.mark.parametrize(
    "path", sorted(nbglob(ROOT / "nbs", as_path=True)), ids=lambda path: path.stem
)


def cells(path, kind):
    found = json.loads(path.read_text(encoding="utf-8"))["cells"]
    return [{**cell, "source": "".join(cell["source"])} for cell in found if cell["cell_type"] == kind]


def prose(path):
    return "\n".join(cell["source"] for cell in cells(path, "markdown"))


def test_there_are_eighteen_lessons():
    assert [int(path.name[:2]) for path in LESSONS] == list(range(1, 19))


@each_lesson
def test_lesson_has_the_outline(path):
    text = prose(path)
    assert text.startswith(f"# {int(path.name[:2])}. ")
    sections = re.findall(r"^## (.+)$", text, re.MULTILINE)
    assert sorted(section for section in sections if section in OUTLINE) == sorted(OUTLINE)
    assert sections[-3:] == ["Quiz", "Take-away", "Further reading"]
    for section, answers in [("Pencil and paper", 1), ("Quiz", 3)]:
        body = text.partition(f"## {section}")[2].partition("\n## ")[0]
        assert body.count("<summary>Answer</summary>") >= answers, section


@each_lesson
def test_each_exercise_has_a_check_and_a_silent_solution(path):
    """test_notebooks.py marks the solutions and the wrong answers, after it has run the lesson."""
    solutions = [cell for cell in cells(path, "code") if fold_title(cell["source"]) == "Solution"]
    stubs = [cell for cell in cells(path, "code") if "@exercise" in cell["source"]]
    assert 2 <= len(solutions) == len(stubs) == prose(path).count("### Exercise") <= 4
    assert [cell["source"] for cell in solutions if cell["outputs"]] == []
    for cell in stubs:
        assert ["".join(output["text"]) for output in cell["outputs"]] == ["Not attempted yet.\n"]


@each_lesson
def test_each_assertion_has_a_message(path):
    trees = [ast.parse(TransformerManager().transform_cell(cell["source"])) for cell in cells(path, "code")]
    assertions = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Assert)]
    assert [ast.unparse(assertion) for assertion in assertions if not assertion.msg] == []


@each_lesson
def test_code_is_folded_for_jupyterlab_and_fits_the_page(path):
    assert NAVIGATION in prose(path), "run course_tools.lessons with --save"
    for cell in cells(path, "code"):
        assert "code-fold: true" not in cell["source"], "start it with a title that ends in 'code'"
        assert not fold_title(cell["source"]) or cell["metadata"]["jupyter"]["source_hidden"]
        assert [line for line in cell["source"].splitlines() if len(line) > 88 and line[:2] != "#|"] == []


@each_notebook
def test_links_lead_to_a_file_and_a_heading_in_jupyterlab(path):
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([^)\s]+))?\)", prose(path)):
        target = path.parent / (name or path.name)
        assert target.exists(), name
        assert not anchor or anchor in anchors(target).values(), f"{name}#{anchor}"


@each_lesson
def test_each_figure_has_a_caption_and_alt_text(path):
    figures = [
        c for c in cells(path, "code") if any(FIGURES & o.get("data", {}).keys() for o in c["outputs"])
    ]
    captioned = [cell for cell in cells(path, "code") if "#| fig-cap:" in cell["source"]]
    assert figures and all(cell in figures for cell in captioned), "run the lesson and save its outputs"
    for cell in figures:
        assert "#| fig-cap:" in cell["source"] and "#| fig-alt:" in cell["source"], cell["source"]
        assert CAPTION in json.dumps(cell["outputs"]), "JupyterLab shows a caption on one line, in quotes"


@each_notebook
def test_the_title_has_a_cell_of_its_own(path):
    """nbdev leaves anything else in that cell off the site."""
    assert re.fullmatch(r"# .+\n\n> .+", cells(path, "markdown")[0]["source"])


@each_notebook
def test_stored_outputs_have_no_error_warning_or_private_path(path):
    for output in (output for cell in cells(path, "code") for output in cell["outputs"]):
        text = "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))
        assert output["output_type"] != "error"
        assert not re.search(r"\.py:\d+: \w*Warning|/(home|Users|root|tmp|work)/", text), text


def read_knobs(folder, settings):
    """Run lesson.py in a copy of the project that has these settings."""
    (folder / "settings.ini").write_text(f"[course]\n{settings}")
    with matplotlib.rc_context():
        return runpy.run_path(shutil.copy(ROOT / "nbs" / "course" / "lesson.py", folder))


@pytest.mark.parametrize("seed, studies", [(0, "quick"), (7, "full")])
def test_the_knobs_take_effect(tmp_path, seed, studies):
    knobs = read_knobs(tmp_path, f"seed = {seed}  # mine\nstudies = {studies}")
    assert (knobs["SEED"], knobs["FULL"]) == (seed, studies == "full")


@pytest.mark.parametrize(
    "seed, studies, knob", [(-1, "quick", "seed"), ("a", "full", "seed"), (0, "all", "studies")]
)
def test_a_bad_knob_is_named(tmp_path, seed, studies, knob):
    with pytest.raises(ValueError, match=f"settings.ini: {knob} must be"):
        read_knobs(tmp_path, f"seed = {seed}\nstudies = {studies}")


@each_lesson
def test_lesson_takes_its_randomness_from_the_seed(path):
    code = "\n".join(cell["source"] for cell in cells(path, "code") if "#| export" not in cell["source"])
    assert re.findall(r"(?:default_rng\(|random_state=)(?:\d+|\))", code) == []
