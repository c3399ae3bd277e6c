"""A request past a limit is refused, and before the memory is spent."""

import tracemalloc
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from estimators import each, make
from scipy.sparse import csr_array

from knn_tutorial._limits import (
    MAX_CLASSES,
    MAX_ENCODED_WIDTH,
    MAX_HIDDEN_SIZE,
    MAX_INDICATORS,
    MAX_NEIGHBORS,
)
from knn_tutorial.gnn._architecture import Architecture
from knn_tutorial.gnn._training import Recipe, choose_batch_size
from knn_tutorial.knn import KNNRegressor
from knn_tutorial.study import sweep_k


@contextmanager
def at_most(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6
    finally:
        tracemalloc.stop()


def assert_refused_cheaply(model, X, y, message, megabytes):
    with at_most(megabytes), pytest.raises(ValueError, match=message):
        model.fit(X, y)


@pytest.mark.parametrize(
    "name, settings, message",
    [
        ("KNNRegressor", {"n_neighbors": 10**9}, "1000000000.* 1000"),
        ("KNNGNNRegressor", {"n_neighbors": MAX_NEIGHBORS + 1}, f"n_neighbors .* limit of {MAX_NEIGHBORS}"),
        ("KNNGNNRegressor", {"hidden_size": 10**6}, f"hidden_size.* limit of {MAX_HIDDEN_SIZE}"),
        ("KNNGNNRegressor", {"n_neighbors": MAX_NEIGHBORS, "hidden_size": MAX_HIDDEN_SIZE}, "together"),
    ],
)
def test_settings(name, settings, message):
    X = np.random.default_rng(0).normal(size=(1000, 2))
    assert_refused_cheaply(make(name, **settings), X, X[:, 0], message, megabytes=50)


@each("Classifier")
def test_classes(name):
    rows = np.arange(MAX_CLASSES + 1)
    assert_refused_cheaply(make(name), rows[:, None], rows, f"classes .* limit of {MAX_CLASSES}", megabytes=5)


def test_the_largest_hidden_size_is_accepted():
    Recipe.of(make("KNNGNN", hidden_size=MAX_HIDDEN_SIZE))
    assert choose_batch_size("auto", 500, 15, Architecture(20, 1, False, MAX_HIDDEN_SIZE, 3)) >= 1


def test_the_limits_that_no_other_test_shows():
    """The rest of Limits is tested in test_tables.py, test_ordinary_tables.py and beside each feature."""
    X, y = np.random.default_rng(0).normal(size=(19, 2)), np.arange(19) / 2
    model = KNNRegressor(19).fit(X, y)
    assert model.novelty([[1e9, 0]])["p_value"][0] < 0.11
    assert KNNRegressor(3).fit(X[1:], y[1:]).novelty([[1e9, 0]])["p_value"][0] > 0.05
    assert model.predict_interval(X, 0.9).shape == (19, 2)
    with pytest.raises(ValueError, match="The most is 0.90"):
        model.predict_interval(X, 0.91)
    with pytest.raises(ValueError, match="Unknown metric 'learned'"):
        sweep_k(X, y, [1], metric="learned")
    with pytest.raises(TypeError, match="toarray"):
        model.fit(csr_array(X), y)
    grades = pd.DataFrame(
        {"grade": pd.Categorical(list("abc"), ordered=True), "zip": [10, 11, 90], "same": 1}
    )
    model = KNNRegressor(1).fit(grades[["grade"]], [0, 1, 2])
    assert np.ptp(model.kneighbors(grades[:1], 3)[0][0, 1:]) == 0
    model = KNNRegressor(1).fit(grades[["zip", "same"]], [0, 1, 2]).add({"zip": 50, "same": 2}, [7])
    assert model.predict({"zip": [12, 80, 50], "same": [2, 2, 1]}).tolist() == [1, 2, 7]


def test_predicting_among_many_classes_never_holds_all_probabilities():
    rows = np.arange(MAX_CLASSES)
    model = make("KNNClassifier", n_neighbors=1).fit(rows[:, None], rows)
    with at_most(megabytes=200):  # all of them would take 400
        assert model.predict(rows[::2, None]).tolist() == rows[::2].tolist()


@pytest.mark.parametrize("name", ["KNNGNNRegressor", "LearnedKNNRegressor"])
def test_encoded_width(name):
    """The table takes 2 MB as codes, and would take 64 MB as indicators."""
    shape = (400, MAX_ENCODED_WIDTH // MAX_INDICATORS + 9)
    X = pd.DataFrame(np.random.default_rng(0).integers(50, size=shape)).astype("category")
    message = f"width .* limit of {MAX_ENCODED_WIDTH}"
    assert_refused_cheaply(make(name), X, np.arange(400) / 3, message, megabytes=30)
