"""The glossary covers every lesson, and sends the reader to lessons that use each term."""

import re

from course_tools import COURSE
from course_tools.corpus import sources

GLOSSARY = COURSE.parent / "reference" / "glossary.md"
ENTRIES = re.findall(r"^### (.+)\n\n(.+)$", GLOSSARY.read_text(encoding="utf-8"), re.MULTILINE)


def linked(entry):
    """The number that each link of an entry shows, and the file that it opens."""
    return re.findall(r"\[[Ll]esson (\d+)\]\(\.\./course/([\w.]+)\)", entry)


def test_the_terms_are_in_order_and_none_repeats():
    terms = [term.lower() for term, _ in ENTRIES]
    assert terms == sorted(set(terms))


def test_the_links_reach_every_lesson_by_its_number():
    links = {(int(number), name) for _, entry in ENTRIES for number, name in linked(entry)}
    assert links == {(int(path.name[:2]), path.name) for path in COURSE.glob("[0-9]*.ipynb")}


def test_each_term_is_used_by_the_first_lesson_that_it_names():
    unused = []
    for term, entry in ENTRIES:
        _, name = linked(entry)[0]
        prose = re.sub(r"[*$]", "", " ".join(sources(COURSE / name, "markdown"))).lower()
        words = re.findall(r"\w+", term.lower())
        unused += [(term, name) for word in words if word not in prose]
    assert unused == []
