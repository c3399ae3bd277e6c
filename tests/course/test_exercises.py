"""The checker of exercises says what went in, what was wanted and what came."""

import runpy

import matplotlib
import numpy as np
import pandas as pd
import pytest
from source import ROOT

from course_tools.lessons import faults

with matplotlib.rc_context():
    lesson = runpy.run_path(ROOT / "nbs" / "course" / "lesson.py")
exercise, expect = lesson["exercise"], lesson["expect"]


def middle(values):
    raise NotImplementedError


@pytest.fixture
def check():
    @exercise
    def check_middle(middle):
        expect(middle(np.array([1.0, 2, 3])), 2)
        expect(middle(np.array([1.0, 2, 9])), 2, "One large value must not move it.")
        if middle(np.array([-1.0, -3])) >= 0:
            raise AssertionError("a negative number")  # pytest would add to the message of an `assert`

    check_middle(middle)
    return check_middle


def test_a_right_and_a_missing_answer(check):
    assert (check.mark(np.median), check.mark(middle)) == ("Correct.", "Not attempted yet.")


def test_a_wrong_value_is_reported_with_its_input(check):
    assert check.mark(lambda values: values.mean()).splitlines() == [
        "Not right yet.",
        "  Input:    values = array([1., 2., 9.]), shape (3,)",
        "  Wanted:   2",
        "  Got:      4.0",
        "  Hint:     One large value must not move it.",
    ]


def test_a_failed_assertion_is_reported_with_what_came(check):
    assert check.mark(lambda values: 2).endswith("Wanted:   a negative number\n  Got:      2")


def test_an_error_is_reported_with_its_line(check):
    def middle(values):
        return values.median()

    assert "AttributeError" in check.mark(middle)
    assert check.mark(middle).endswith("At:       return values.median()")


def test_an_answer_cannot_change_the_lessons_data():
    data = np.array([3, 1, 2])
    exercise(lambda answer: answer(data)).mark(lambda values: values.sort())
    assert data.tolist() == [3, 1, 2]


@pytest.mark.parametrize(
    "right, wrong, wanted",
    [
        (0.1 * 3 / 0.1, 3.01, 3),
        (np.int64(10**6), 10**6 + 1, 10**6),
        ([1, 1], 1, np.ones(2)),
        (np.ones(2), np.ones((2, 1)), [1, 1]),
        ([np.nan, 1], [0, 1], np.array([np.nan, 1])),
        (0, None, 0.0),
        (["a", 7], ("b", 7), ("a", 7)),
        (pd.Series({"b": 2, "a": 1}), pd.Series({"b": 1, "a": 2}), {"a": 1, "b": 2}),
        ([1, 2], [2, 1], pd.Series([1, 2], index=[0, 0])),
    ],
)
def test_expect_compares_shapes_values_and_labels(right, wrong, wanted):
    expect(right, wanted)
    with pytest.raises(AssertionError):
        expect(wrong, wanted)


def test_a_lesson_fails_unless_its_solution_passes_and_its_wrong_answers_are_refused(check):
    def found(solution, *wrong):
        return " ".join(faults({"check": check, "middle_solution": solution}, {"middle": wrong}))

    assert found(np.median, np.mean, np.max) == ""
    assert "the solution is refused" in found(np.mean, np.mean, np.max)
    assert "needs two wrong answers" in found(np.median, np.mean)
    assert "wrong answer 2 is not refused" in found(np.median, np.mean, np.median)
    assert "wrong answer 1 is not refused" in found(np.median, lambda values: 1 / 0, np.max)
