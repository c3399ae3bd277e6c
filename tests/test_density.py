"""KNNDensity, against the formula by brute force and against densities that are known."""

import pickle
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from knn_tutorial.density import KNNDensity, log_ball_volume

METRICS = ["euclidean", "manhattan", "mahalanobis", "gower"]


def unit_ball(d):
    """By the recurrence V(d) = 2π/d V(d - 2), in logs, with no gamma function."""
    return np.log(2) * (d % 2) + sum(np.log(2 * np.pi / j) for j in range(d, 1, -2))


@pytest.mark.parametrize("d", [1, 2, 3, 10, 785, 2000])
def test_the_formula_in_any_dimension(d):
    rng = np.random.default_rng(d)
    X, Q = 30 * rng.normal(size=(40, d)), 30 * rng.normal(size=(7, d))
    r = np.sort(cdist(Q, X), axis=1)[:, 4]
    assert np.allclose(log_ball_volume(r, d), unit_ball(d) + d * np.log(r))
    assert np.allclose(KNNDensity(5).fit(X).score_samples(Q), np.log(4 / 40) - unit_ball(d) - d * np.log(r))


@pytest.mark.parametrize("scale", [None, "standard", "range"])
@pytest.mark.parametrize("metric", METRICS)
def test_a_flat_density_is_recovered_in_the_users_units(metric, scale):
    rng = np.random.default_rng(0)
    shear = np.array([[2, 1, 0], [0, 5, 1], [0, 0, 3]])
    X, Q = 1e6 + rng.random((20_000, 3)) @ shear, 1e6 + rng.uniform(0.15, 0.85, (3000, 3)) @ shear
    estimate = np.exp(KNNDensity(5, metric, scale).fit(X).score_samples(Q))
    assert estimate.mean() == pytest.approx(1 / 30, rel=0.05)  # k in place of k - 1 would be 25% high


@pytest.mark.parametrize(
    ("metric", "scale"),
    [("mahalanobis", None), ("gower", None), ("euclidean", "standard"), ("manhattan", "range")],
)
def test_changing_units_changes_the_density_by_their_product(metric, scale):
    X, Q = np.random.default_rng(0).normal(size=(2, 80, 3))
    units, model = np.array([1e-9, 1e4, 7]), KNNDensity(6, metric, scale)
    expected = model.fit(X).score_samples(Q) - np.log(units).sum()
    assert np.allclose(model.fit(X * units).score_samples(Q * units), expected)


def test_each_row_among_the_others():
    X = np.random.default_rng(0).normal(size=(20, 2))
    X[1] = X[0]
    expected = [KNNDensity(3).fit(np.delete(X, i, axis=0)).score(X[[i]]) for i in range(20)]
    assert np.allclose(KNNDensity(3).fit(X).score_samples(), expected)
    with pytest.raises(ValueError, match="20.*19"):
        KNNDensity(20).fit(X).score_samples()


def test_duplicates_are_named_and_never_give_infinity():
    X = [[0], [0], [0], [1]]
    model = KNNDensity(2).fit(X)
    with pytest.raises(ValueError, match=r"query 1 .*3 stored rows are duplicates.*0, 1, 2"):
        model.score_samples([[0.5], [0]])
    assert np.exp(model.score([[0.25]])) == pytest.approx(1 / (4 * 0.5))
    assert np.exp(KNNDensity(4).fit(X).score([[0]])) == pytest.approx(3 / (4 * 2))


def test_columns_are_matched_by_name_and_the_model_keeps_its_own_copy():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)) * [1, 9], columns=["a", "b"])
    Q, model = X + 0.1, KNNDensity().fit(X)
    expected = clone(model).fit(X.to_numpy()).score_samples(Q.to_numpy())
    X.iloc[:] = 0
    assert np.array_equal(pickle.loads(pickle.dumps(model)).score_samples(Q[["b", "a"]]), expected)
    with pytest.raises(ValueError, match="'b'"):
        model.score_samples(Q[["a"]])
    Q.loc[4, "b"] = np.nan
    with pytest.raises(ValueError, match="row 4, column 'b'"):
        model.score_samples(Q)


@pytest.mark.parametrize(
    ("settings", "extra", "message"),
    [
        ({"n_neighbors": 1}, {}, "at least 2"),
        ({"n_neighbors": 2.5}, {}, "whole number"),
        ({"n_neighbors": 5}, {}, "5.*4 rows"),
        ({"metric": "hamming"}, {}, "volume.*euclidean, manhattan, mahalanobis, gower"),
        ({"metric": "cosine"}, {}, "euclidean"),
        ({"scale": "auto"}, {}, "volumes"),
        ({"scale": "minmax"}, {}, "standard"),
        ({}, {"color": list("rgbr")}, "'color'"),
        ({}, {"day": pd.date_range("2020-01-01", periods=4)}, "'day'"),
        ({}, {"gap": [1, 2, None, 4]}, "row 2, column 'gap'"),
        ({"metric": "gower"}, {"flat": 1}, "'flat' is constant"),
        ({"scale": "range"}, {"flat": 1}, "'flat' is constant"),
        ({"metric": "mahalanobis"}, {"twice": [0, 2, 6, 14]}, "1 of 2 directions"),
    ],
)
def test_what_has_no_density_is_refused_and_leaves_no_model(settings, extra, message):
    X, model = pd.DataFrame({"x": [0, 1, 3, 7], **extra}), KNNDensity(**{"n_neighbors": 2, **settings})
    with pytest.raises(ValueError, match=message):
        model.fit(X)
    with pytest.raises(NotFittedError):
        model.score_samples(X)


@pytest.mark.parametrize(
    "X",
    [
        np.array([[0], [1.0], [3], [7]], dtype=object),
        [[Decimal(0)], [Decimal(1)], [3.0], [Decimal(7)]],
        pl.DataFrame({"mass": [Decimal(x) for x in (0, 1, 3, 7)]}),
    ],
)
def test_numbers_of_any_type_are_fitted_and_scored(X):
    radii = np.array([3, 2, 3, 6])  # to the third nearest, counting the row itself
    assert np.allclose(np.exp(KNNDensity(3).fit(X).score_samples(X)), 2 / (4 * 2 * radii))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (pd.NA, "row 2, column 1 is missing"),
        (np.inf, "row 2, column 1 is infinite"),
        ("x", "Column 1 .* 'x'"),
        (1j, "column 1"),
        (date(2020, 1, 1), "Column 1 .*2020"),
    ],
)
def test_a_stray_cell_of_an_array_is_named(cell, message):
    X = np.arange(8).reshape(4, 2).astype(object)
    X[2, 1] = cell
    with pytest.raises(ValueError, match=message):
        KNNDensity(2).fit(X)


@pytest.mark.parametrize("make", [dict, pl.DataFrame])
def test_any_table_keeps_its_column_names(make):
    X = make({"a": [0, 1, 3], "b": [1, 1, 1]})
    assert KNNDensity(2).fit(X).feature_names_in_.tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="'b' is constant"):
        KNNDensity(2, scale="standard").fit(X)


@parametrize_with_checks([KNNDensity(n_neighbors=5)])
def test_scikit_learn_conformance(estimator, check):
    check(estimator)
