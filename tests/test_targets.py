"""The rule behind task="auto", labels of every type, and sample weights."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from knn_tutorial._limits import MAX_CLASSES
from knn_tutorial._tables.targets import TargetEncoder
from knn_tutorial.knn import KNNClassifier, KNNRegressor


@pytest.mark.parametrize(
    "y",
    [
        ["a", "b"],
        ["0", "1"],
        [True, False],
        pd.Series([0.5, 1.5, 9], dtype="category"),
        [-1, 1],
        [3.0, 70.0],
        [0, 1, 2, 2],
        pd.Series([1, 2, 3, 3], dtype="Int64"),
        list(range(15)) * 2,
    ],
)
def test_classes(y):
    encoder = TargetEncoder().fit(y)
    assert encoder.task_ == "classification"
    assert encoder.classes_[encoder.transform(y)].tolist() == list(y)


@pytest.mark.parametrize(
    "y", [[0.5, 1], range(5, 26), range(100), [*range(100), 7], pd.Series([1, 2.5], dtype=object)]
)
def test_quantities(y):
    encoder = TargetEncoder().fit(y)
    assert encoder.task_ == "regression"
    assert_array_equal(encoder.transform(y), list(y))


@pytest.mark.parametrize(
    "task, y, message",
    [
        ("auto", [3, 4, 5, 5], "task="),
        ("auto", [0, 1, 2], "task="),
        ("auto", list(range(91)) * 9, "task="),
        ("auto", np.random.default_rng(0).poisson(2, 500), "task="),
        ("auto", [0, 1, 3, 3], "task="),
        ("auto", [f"{i},5" for i in range(30)], "numbers as text.*'0,5'"),
        ("auto", pd.to_datetime(["2024-01-01"]), "times"),
        ("auto", ["a", np.nan], "missing .* row 1"),
        ("auto", pd.Series([1, None], dtype="Int64"), "missing .* row 1"),
        ("auto", ["a", 1], r"mix \['int', 'str'\]"),
        ("auto", np.ones((3, 2)), "1d array.*MultiOutputRegressor"),
        ("classification", [0.5, 1], "continuous"),
        ("classification", range(MAX_CLASSES + 1), f"above the limit of {MAX_CLASSES}"),
        ("regression", ["1.5", "?"], r"'\?' in row 1 is not a number"),
        ("regress", [1], "task must be"),
    ],
)
def test_bad_targets_name_their_cause(task, y, message):
    with pytest.raises(ValueError, match=message):
        TargetEncoder(task).fit(y)


@pytest.mark.parametrize("labels", [[False, True], [2**62, 2**62 + 1], ["b", "a"], [7.0, -1.0]])
@pytest.mark.parametrize("n", [1, 600])
def test_predictions_come_back_as_the_users_labels(labels, n):
    predictions = KNNClassifier(1).fit([[0], [1]] * n, pd.Series(labels * n)).predict([[0], [1]]).tolist()
    assert predictions == labels and type(predictions[0]) is type(labels[0])


def test_unrelated_indexes_are_paired_by_position():
    model = KNNRegressor(1).fit(pd.DataFrame({"x": [0, 1]}, index=[7, 1]), pd.Series([3, 4]))
    assert_array_equal(model.predict([[0], [1]]), [3, 4])


def test_a_row_of_weight_zero_is_as_if_absent_but_keeps_its_position():
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(60, 2)), rng.normal(size=60), rng.integers(3, size=60)
    X[weights == 0, 0] *= 100
    model = KNNRegressor(3).fit(X[:40], y[:40], weights[:40]).add(X[40:], y[40:], weights[40:])
    first, later = np.flatnonzero(weights[:40]), 40 + np.flatnonzero(weights[40:])
    without = KNNRegressor(3).fit(X[first], y[first], weights[first]).add(X[later], y[later], weights[later])
    assert_allclose(model.predict(X), without.predict(X))
    kept = np.flatnonzero(weights)
    assert_array_equal(model.kneighbors(X[kept], 1)[1].ravel(), kept)
    assert_array_equal(model.explain(X[kept]).query("distance == 0")["neighbor"], kept)


@pytest.mark.parametrize(
    "weights, message",
    [([1, -1], "-1.0 in row 1"), ([np.nan, 1], "nan in row 0"), ([0, 0], "zero"), ([1], "2 rows against 1")],
)
def test_bad_weights_name_their_cause(weights, message):
    with pytest.raises(ValueError, match=message):
        KNNRegressor(1).fit([[0], [1]], [0, 1], sample_weight=weights)


@pytest.mark.parametrize("slip", ["Cat", "cat "])
def test_a_class_in_two_spellings_earns_a_warning(slip):
    with pytest.warns(UserWarning, match="'pet'.* count as two"):
        KNNClassifier(1).fit([[0], [1]], pd.Series(["cat", slip], name="pet"))
    with pytest.warns(UserWarning, match="'y'.* count as two"):
        KNNClassifier(1).fit([[0]], ["cat"]).add([[1]], [slip])


def test_a_target_left_among_the_features_earns_a_warning(recwarn):
    X = pd.DataFrame({"area": [40, 50], "price": [1.5, 2.5]})
    KNNRegressor(1).fit(X, X["price"].shift(fill_value=1))
    assert not recwarn
    with pytest.warns(UserWarning, match="'price' is also a column of X") as found:
        KNNRegressor(1).fit(X, X["price"])
    assert found[0].filename == __file__


@pytest.mark.parametrize("row", [0, 19, 49])
def test_a_column_that_differs_from_the_target_in_one_row_is_not_the_target(row, recwarn):
    y = np.random.default_rng(0).normal(size=50)
    KNNRegressor(1).fit((y + (np.arange(50) == row))[:, None], y)
    assert not recwarn
