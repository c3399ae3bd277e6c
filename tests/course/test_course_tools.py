"""The steps between a notebook and its readers that need neither Quarto nor a browser."""

import re

import pandas as pd
import pytest
from fastcore.nbio import mk_cell, new_nb, read_nb, write_nb

from course_tools.charts import BETTER, WORSE, bars, fully_timed_sweeps
from course_tools.downloads import offers, write_for_colab
from course_tools.search_index import entries
from course_tools.tidy import tidy


@pytest.fixture
def lesson(tmp_path):
    path = tmp_path / "course" / "01_first.ipynb"
    path.parent.mkdir()
    (tmp_path / "terms.md").write_text('<span id="short"></span>\n\n## Bias and `variance`')
    cells = [
        mk_cell("# 1. First\n\n> A lesson", "markdown"),
        mk_cell("## Step 2: k = 1\n[a](#step-2-k-1) [b](../terms.md#short) [c](02_next.ipynb)", "markdown"),
        mk_cell('#| code-fold: true\n#| code-summary: "Drawing code"\n#| fig-cap: "A."\nimport plotly'),
        mk_cell("# Not a title\nx = 1", metadata={"jupyter": {"source_hidden": True}}),
    ]
    write_nb(new_nb(cells), path)
    tidy(path)
    return path


def test_tidy_spells_links_and_folds_for_jupyterlab(lesson):
    _, navigation, prose, drawing, plain = read_nb(lesson).cells
    assert "glossary.md" in navigation.source
    assert "[a](#Step-2:-k-=-1) [b](../terms.md#Bias-and-variance)" in prose.source
    assert drawing.source == '# Drawing code\n#| fig-cap: "A."\nimport plotly'
    assert drawing.metadata["jupyter"]["source_hidden"] and "jupyter" not in plain.metadata


def test_tidying_twice_changes_nothing(lesson):
    before = lesson.read_bytes()
    tidy(lesson)
    assert lesson.read_bytes() == before


def test_the_copy_for_colab_installs_what_the_lesson_imports(lesson, tmp_path, monkeypatch):
    monkeypatch.setenv("KNN_SITE_REPOSITORY", "owner/name")
    write_for_colab(lesson, tmp_path / "copy.ipynb")
    _, set_up, navigation, prose, drawing, _ = read_nb(tmp_path / "copy.ipynb").cells
    assert {"seaborn", "plotly"} <= set(re.findall(r'"(\w+)', set_up.source))
    assert "pytest" not in set_up.source
    assert "(https://github.com/owner/name/blob/HEAD/nbs/reference/glossary.md)" in navigation.source
    assert "(https://colab.research.google.com/github/owner/name/blob/colab/02_next.ipynb)" in prose.source
    assert drawing.source.startswith("# @title Drawing code\n")


def test_without_a_repository_every_offer_is_within_the_site(lesson, monkeypatch):
    monkeypatch.delenv("KNN_SITE_REPOSITORY", raising=False)
    links = re.findall(r'href="(.+?)"', offers(lesson) + offers(lesson.parent.with_name("index.ipynb")))
    assert set(links) == {"/downloads/01_first.ipynb", "/downloads/knn_tutorial.zip"}


def test_search_has_an_entry_for_each_section_and_leaves_folds_out():
    page = """<main><h1>Title</h1> Opening <section id="a"><h2>A</h2> if x &lt; <math><mi>𝑘</mi>
        <annotation>\\tex</annotation></math> <details><summary>Answer</summary>secret</details>
        <section id="b"><h3>B</h3> inner</section></section></main>"""
    assert [(entry["href"], entry["section"], entry["text"]) for entry in entries("p.html", page)] == [
        ("p.html#title-block-header", "", "Opening"),
        ("p.html#a", "A", "if x &lt; k"),
        ("p.html#b", "B", "inner"),
    ]


def test_bars_start_at_one_on_a_logarithmic_scale():
    chart = bars(pd.Series({"half": 0.5, "eightfold": 8}), lower_is_better=True)
    assert re.findall(r"margin-left:(.+?)%; width:(.+?)%.*?(#\w+)", chart) == [
        ("0.0", "25.0", BETTER),
        ("25.0", "75.0", WORSE),
    ]


def test_no_extrapolated_time_is_a_headline():
    assert set(fully_timed_sweeps().peer_ks_run) == {76}
