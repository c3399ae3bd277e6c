"""Lesson 17 with a question of the reader's own, which downloads the encoder."""

import numpy as np
import pytest
from edited_notebook import run_edited
from huggingface_hub.errors import LocalEntryNotFoundError

from course_tools.corpus import LESSON, STORED, examples, lesson_encoder, passages, sources

pytestmark = pytest.mark.xdist_group("encoder")  # so that it is downloaded once


@pytest.fixture(scope="module")
def encode():
    encode = lesson_encoder()
    try:
        encode(["Hello"])
    except LocalEntryNotFoundError:
        pytest.skip("Hugging Face cannot be reached, and the encoder is not in its cache")
    return encode


def test_the_lesson_as_shipped_needs_no_download():
    with np.load(STORED) as stored:
        assert set(examples()) <= set(stored["text"]), "run python -m course_tools.corpus"


def test_the_encoder_gives_the_similarities_that_sentence_transformers_documents(encode):
    vectors = encode(["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."])
    documented = [[1, 0.6660, 0.1046], [0.6660, 1, 0.1411], [0.1046, 0.1411, 1]]
    np.testing.assert_allclose(vectors @ vectors.T, documented, atol=2e-4)


def test_each_stored_vector_belongs_to_its_text(encode):
    with np.load(STORED) as stored:
        texts, vectors = stored["text"][::-40], stored["vector"][::-40]
    np.testing.assert_allclose(encode(texts.tolist()), vectors, atol=5e-4)


def test_a_text_is_read_to_the_encoders_limit_and_no_further(encode):
    short, longer, long, longest = encode(["fish " * n + "tax " * 90 for n in (150, 200, 300, 900)])
    assert not np.allclose(short, longer, atol=1e-3)
    np.testing.assert_allclose(long, longest, atol=1e-6)


def test_a_new_question_finds_its_lesson(encode, capsys):
    question = "How does a kd-tree decide which branches to skip?"
    names = run_edited(LESSON, until="def ask(", QUESTION=question)
    assert question not in names["stored"]["text"]
    assert "\nlesson 16, similarity" in capsys.readouterr().out.partition("columns")[2][:30]


def test_the_corpus_has_teaching_and_quiz_questions_but_no_answers():
    path = LESSON.with_name("16_search.ipynb")
    found = list(passages(path))
    kinds = [kind for kind, _ in found]
    quiz = "\n".join(sources(path, "markdown")).partition("## Quiz")[2]
    assert kinds.count("paragraph") > 20 and kinds.count("question") == quiz.count("<details>")
    assert not [text for kind, text in found if "](" in text or (kind == "paragraph" and text[:40] in quiz)]
