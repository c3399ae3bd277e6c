"""The parts of the site that are written from stored files, so that no figure or credit is typed twice."""

import ast
import json
import re

import pandas as pd
from fastcore.nbio import read_nb
from IPython.display import Markdown

from knn_tutorial import _limits as limits
from knn_tutorial.datasets import catalog

from . import COURSE, ROOT
from .tidy import lab_anchor

BENCHMARKS = ROOT / "benchmarks"
RESULTS = BENCHMARKS / "results"
# The parts of the course, by their first lessons.
PARTS = {1: "The classic rule", 8: "Learning the rule", 14: "Beyond the paper", 16: "Neighbors at work"}


def _text(value: object) -> str:
    """A table cell: three significant digits for a measurement, and nothing that Markdown would act on."""
    if pd.isna(value):
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return re.sub(r"([|*_$<\[\]^~@])", r"\\\1", str(value))


def _words(name: str) -> str:
    """A column or table name as words, keeping the names of libraries whole."""
    words = re.sub(r"(?<!knn)_|_(?!tutorial)", " ", name.replace("scikit_learn", "scikit-learn"))
    return re.sub(r"\b(mb|gb|rmse)\b", lambda unit: unit[0].upper(), words)


def markdown_table(table: pd.DataFrame) -> str:
    """A Markdown table with numbers on the right."""
    rules = ["--:" if pd.api.types.is_numeric_dtype(kind) else ":--" for kind in table.dtypes]
    rows = [[_text(_words(name)) for name in table], rules]
    rows += [list(map(_text, row)) for row in table.astype(object).to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def stored(name: str) -> pd.DataFrame:
    """One table of results."""
    return pd.read_csv(RESULTS / f"{name}.csv")


def _title_and_method(topic: str) -> tuple[str, str]:
    docstring = ast.get_docstring(ast.parse((BENCHMARKS / f"{topic}.py").read_bytes())) or topic
    title, _, method = re.split(r"([:.]\s+|\.?$)", docstring, maxsplit=1, flags=re.MULTILINE)
    return title, method[:1].upper() + method[1:]


def _topic(topic: str) -> str:
    """One topic's method, folded tables, command and hardware."""
    record = json.loads((RESULTS / f"{topic}.json").read_text())
    title, method = _title_and_method(topic)
    parts = [f'<span id="{topic}"></span>', f"## {title}", method]
    for name in record["tables"]:
        summary = f"<summary>Table: {_words(name.removeprefix(topic.split('_')[0] + '_'))}</summary>"
        parts += [f'<details class="table-fold">{summary}', markdown_table(stored(name)), "</details>"]
    command = f"`uv run --group peers python benchmarks/run.py {topic}`"
    footer = f"<small>Command: {command}<br>Hardware: {record['hardware']}<br>{record['software']}</small>"
    return "\n\n".join([*parts, footer])


def topic_link(topic: str, text: str) -> str:
    """A link to a topic's method and tables, from the same page."""
    return f"[{text}](#{lab_anchor(_title_and_method(topic)[0])})"


def _topics() -> list[str]:
    """The topics that have stored results."""
    return sorted(path.stem for path in RESULTS.glob("*.json"))


def benchmark_contents() -> Markdown:
    """A link to each topic."""
    links = [f"- {topic_link(topic, _title_and_method(topic)[0])}" for topic in _topics()]
    return Markdown("\n".join(["- [Headline comparisons](#Headline-comparisons)", *links]))


def benchmarks() -> Markdown:
    """Every stored benchmark."""
    return Markdown("\n\n".join(map(_topic, _topics())))


def course_contents() -> Markdown:
    """The lessons of each part, by their own titles and subtitles."""
    lines = []
    for path in sorted(COURSE.glob("[0-9]*.ipynb")):
        number = int(path.name[:2])
        if number in PARTS:
            lines += ["", f"| {PARTS[number]} | |", "|:--|:--|"]
        title, subtitle = read_nb(path).cells[0].source.removeprefix("# ").split("\n\n> ")
        lines.append(f"| [{title}](course/{path.name}) | {subtitle} |")
    return Markdown("\n".join(lines))


def data_credits() -> Markdown:
    """The catalog as an overview, then each set's credit, terms and cautions."""
    sets = catalog().sort_values("name").astype(object).fillna("")
    overview = catalog().sort_values("name")[["name", "task", "rows", "features", "ship"]]
    parts = [markdown_table(overview.rename(columns={"ship": "in the package"})), "## Credits and terms"]
    fields = {"Credit": "citation", "Home": "original_home", "Terms": "licence"}
    fields |= {"Our copy is from": "copy_taken_from", "Notes": "notes"}
    for entry in sets.to_dict("records"):
        lines = [f"- **{label}:** {_text(entry[field])}" for label, field in fields.items() if entry[field]]
        parts += [f"#### {entry['name']}", "\n".join(lines)]
    return Markdown("\n\n".join(parts))


def size_limits() -> Markdown:
    """The limits that the library enforces."""
    rows = {
        "Neighbors, for KNNGNN and the learned estimators": limits.MAX_NEIGHBORS,
        "KNNGNN's hidden size": limits.MAX_HIDDEN_SIZE,
        "Classes": limits.MAX_CLASSES,
        "Columns of a network's input, after text is encoded": limits.MAX_ENCODED_WIDTH,
    }
    return Markdown(markdown_table(pd.DataFrame(rows.items(), columns=["Quantity", "At most"])))
