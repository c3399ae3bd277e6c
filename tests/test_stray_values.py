"""One stray value, or an unusual way to say something, must not change an answer in silence."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold, cross_val_score

from knn_tutorial.base import TableEncoder
from knn_tutorial.density import KNNDensity
from knn_tutorial.knn import KNNClassifier, KNNRegressor
from knn_tutorial.plots import plot_explanation
from knn_tutorial.search import NeighborIndex
from knn_tutorial.study import sweep_k


@pytest.fixture
def slip():
    X = np.random.default_rng(0).normal(size=(90, 2))
    return X, np.where(np.arange(90) == 3, 1e9, X.sum(axis=1))


@pytest.mark.filterwarnings("ignore:The target 1e")
def test_the_sweep_trains_without_a_wild_target_as_fit_does(slip):
    refits = cross_val_score(KNNRegressor(4), *slip, cv=KFold(3), scoring="neg_root_mean_squared_error")
    with pytest.warns(UserWarning, match="row 3 is absurdly far"):
        assert_allclose(sweep_k(*slip, ks=[4], cv=KFold(3)).rmse, -refits)


@pytest.mark.parametrize("groups", [None, np.arange(90) // 3])
def test_leave_one_out_gives_the_clean_tables_scores(slip, groups):
    X, y = slip
    kept = y < 1e9
    clean = sweep_k(X[kept], y[kept], [1, 4], "loo", groups=None if groups is None else groups[kept])
    with pytest.warns(UserWarning, match="row 3 is absurdly far"):
        pd.testing.assert_frame_equal(sweep_k(X, y, [1, 4], "loo", groups=groups), clean)


@pytest.mark.parametrize("sign", [1, -1])
def test_add_stores_a_wild_target_and_says_so(slip, sign, recwarn):
    X, y = slip
    model = KNNRegressor(1).fit(X[4:], y[4:]).add(X[:1], [sign * 20.0])
    assert not recwarn
    with pytest.warns(UserWarning, match="row 89 is absurdly far"):
        assert model.add(X[1:4], sign * y[1:4]).predict(X[[3]]) == sign * 1e9


def test_classes_that_are_floats_are_drawn_as_classes():
    why = KNNClassifier(3).fit([[0], [1], [5], [6]], [0.0, 0, 1, 1]).explain([[0.2], [5.5]])
    assert plot_explanation(why, 1).get_xlabel().startswith("probability of")


@pytest.mark.parametrize("query", [{"mass": 2.0}, pd.DataFrame({"Mass": [2.0], "note": ["new"]})])
def test_a_density_matches_columns_as_the_estimators_do(query):
    density = KNNDensity(3).fit(pd.DataFrame({"mass": [0.0, 1, 3, 7]}))
    assert_allclose(np.exp(density.score_samples(query)), 2 / 16)
    with pytest.raises(ValueError, match="column 'mass' is missing"):
        density.score_samples({"mass": np.nan})


def test_a_padded_zero_is_the_code_zero():
    encoder = TableEncoder().fit(pd.DataFrame({"ward": pd.Categorical([0, 1, 2])}))
    assert_array_equal(encoder.transform(pd.DataFrame({"ward": ["00", "01", "02"]})), [[0], [1], [2]])


@pytest.mark.parametrize("row", [1, 50, 99])
def test_one_time_with_a_zone_is_found_among_many_without(row):
    times = pd.date_range("2024-01-01", periods=100, freq="h").strftime("%Y-%m-%d %H:%M").tolist()
    times[row] += "+05:00"
    with pytest.raises(ValueError, match="mixes times with a zone"):
        TableEncoder().fit(pd.DataFrame({"sold": times}))


@pytest.mark.parametrize("kind", [KNNClassifier, KNNRegressor])
def test_a_score_needs_some_weight(kind):
    with pytest.raises(ValueError, match="sample_weight is zero"):
        kind(1).fit([[0], [1]], [0, 1]).score([[0], [1]], [0, 1], sample_weight=[0, 0])


@pytest.mark.parametrize("position", [-1, 2])
def test_among_takes_only_positions_that_exist(position):
    with pytest.raises(ValueError, match="from 0 to 1"):
        NeighborIndex([[0], [1]]).query(None, 1, among=np.array([position]))


@pytest.mark.parametrize("n_rows", range(17, 23))  # for some, the shares of the rows add up to just over 1
@pytest.mark.filterwarnings("error")
def test_a_learned_metric_takes_a_single_class(n_rows):
    X = np.random.default_rng(0).normal(size=(n_rows, 2))
    assert KNNClassifier(metric="learned").fit(X, ["cat"] * n_rows).predict(X[:1]) == "cat"


def test_a_learned_metric_stays_modest_on_a_short_wide_table():
    """Its trend could fit the stored labels, and make the stored rows predict each other too well."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1150, 200))
    y = X[:, :20].sum(axis=1) / 4 + rng.normal(size=1150)
    low, high = KNNRegressor(metric="learned").fit(X[:150], y[:150]).predict_interval(X[150:]).T
    assert np.mean((low < y[150:]) & (y[150:] < high)) > 0.8


def test_rows_too_close_to_square_are_refused_and_not_taken_for_equal():
    X = np.array([[0], [3], [7]]) * 1e-170
    with pytest.raises(ValueError, match="too little to square"):
        NeighborIndex(X)
    assert_array_equal(NeighborIndex(X, "manhattan").query([[6e-170]], 2)[1], [[2, 1]])
    assert_allclose(KNNRegressor(1).fit(X, [0, 1, 2]).predict([[6e-170]]), 2)


def test_explain_follows_a_subclass_that_changes_the_vote():
    class FondOfB(KNNClassifier):
        def _predict_rule(self, numbers):
            votes = super()._predict_rule(numbers) * [1, 5]
            return votes / votes.sum(axis=1, keepdims=True)

    why = FondOfB(3).fit([[0], [1], [2], [9]], list("aabb")).explain([[1.2]])
    assert_allclose(why["baseline"][0] + why["contribution"].sum() + why["remainder"][0], 5 / 7)
