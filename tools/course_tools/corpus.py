"""Store the text that lesson 17 searches, with its vectors.

Run `uv run python -m course_tools.corpus`, then rerun the lesson and reread its
numbers. The stored file is a snapshot, so editing another lesson does not call for it.
"""

import ast
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import nbformat
import numpy as np

from . import COURSE

LESSON = COURSE / "17_embeddings.ipynb"
STORED = COURSE / "course_text.npz"
EXAMPLES = ("SENTENCES", "QUESTION", "OFF_TOPIC", "OUTSIDERS", "STRANGERS")  # set in the lesson
FEWEST_WORDS = 25  # a shorter paragraph only leads in to a piece of code


def sources(path: Path, kind: str) -> list[str]:
    """The text of a notebook's markdown cells, or of its code cells."""
    cells = nbformat.read(path, as_version=4).cells
    return [cell.source for cell in cells if cell.cell_type == kind]


def plain(markdown: str) -> str:
    """Markdown as one line, without its link targets and marks of emphasis."""
    text = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", markdown)
    return " ".join(re.sub(r"[*`$]", "", text).split())


def passages(path: Path) -> Iterator[tuple[str, str]]:
    """A lesson's paragraphs of teaching and its quiz questions, as (kind, text)."""
    prose = "\n\n".join(sources(path, "markdown"))
    teaching, _, rest = prose.partition("\n## Exercises\n")
    for block in teaching.split("\n\n"):
        is_prose = not re.match(r"\s*([#|<>]|- |\d\. |\$\$|```)", block)
        if is_prose and len(block.split()) >= FEWEST_WORDS:
            yield "paragraph", plain(block)
    quiz = rest.partition("\n## Quiz\n")[2]
    for question in re.findall(r"^\*\*\d+\. (.+)$", quiz, re.MULTILINE):
        yield "question", plain(question)


def examples() -> Iterator[str]:
    """The texts that the lesson's own code embeds."""
    for node in ast.parse("\n".join(sources(LESSON, "code"))).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in EXAMPLES:
            yield from np.atleast_1d(ast.literal_eval(node.value)).tolist()


def lesson_encoder() -> Callable[[list[str]], np.ndarray]:
    """The function `encode`, from the cell of the lesson that teaches it."""
    (cell,) = (code for code in sources(LESSON, "code") if "def encode(" in code)
    names: dict[str, Any] = {"np": np}
    exec(cell, names)
    return names["encode"]


def main() -> None:
    rows = [
        (int(path.name[:2]), kind, text)
        for path in sorted(COURSE.glob("[0-9][0-9]_*.ipynb"))
        if path.name < LESSON.name
        for kind, text in passages(path)
    ]
    rows += [(int(LESSON.name[:2]), "example", text) for text in examples()]
    lessons, kinds, texts = zip(*rows, strict=True)
    # Half precision halves the file, and moves a cosine by about 0.0001.
    vectors = lesson_encoder()(list(texts)).astype(np.float16)
    np.savez_compressed(STORED, lesson=lessons, kind=kinds, text=texts, vector=vectors)
    print(f"Stored {len(texts)} texts in {STORED.name}.")


if __name__ == "__main__":
    main()
