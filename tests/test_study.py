"""sweep_k, against refitting for each k, against scikit-learn and against a brute-force oracle."""

import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_validate,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from knn_tutorial.distances import METRICS
from knn_tutorial.knn import KNNClassifier, KNNRegressor
from knn_tutorial.study import sweep_k


def smooth_table(n=60, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3)) * [1, 50, 0.01]
    return X, X[:, 0] + rng.normal(size=n)


def messy_table(seed, n=45):
    """Text, gaps, duplicates and many ties, under an index that is not 0..n-1."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "count": rng.integers(3, size=n),
            "size": np.where(rng.random(n) < 0.1, np.nan, 10 * rng.integers(4, size=n)),
            "color": rng.choice(["red", "green", "blue", "rare"], size=n, p=[0.4, 0.3, 0.27, 0.03]),
        },
        index=rng.permutation(n) + 100,
    )
    return X, pd.Series(rng.normal(size=n), X.index), pd.Series(rng.choice(list("abc"), size=n), X.index)


def gaussian(distances):
    return np.exp(-(distances**2))


def oracle_weights(distances, k, weights):
    """Exact weights of all stored rows, from whole-number distances."""
    edge = np.sort(distances)[k - 1]
    share = Fraction(k - int(np.sum(distances < edge)), int(np.sum(distances == edge)))
    places = [Fraction(1) if d < edge else share * int(d == edge) for d in distances]
    if weights == "uniform":
        return places
    if distances.min() == 0:
        return [place * int(d == 0) for place, d in zip(places, distances, strict=True)]
    return [place / int(d) for place, d in zip(places, distances, strict=True)]


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("cv", ["loo", KFold(3)])
@pytest.mark.parametrize("seed", range(6))
def test_sweep_equals_a_brute_force_oracle(seed, cv, weights):
    rng = np.random.default_rng(seed)
    X = rng.integers(rng.integers(2, 7), size=(24, rng.integers(1, 4)))
    y, ks = rng.integers(100, size=24), [1, 2, 3, 7, 16]
    splits = list((LeaveOneOut() if cv == "loo" else cv).split(X))
    scores = sweep_k(X, y, ks, cv, metric="manhattan", weights=weights, scale=None, task="regression")
    for k in ks:
        squares = []
        for train, test in splits:
            for row in test:
                w = oracle_weights(np.abs(X[train] - X[row]).sum(axis=1), k, weights)
                squares.append(float(int(y[row]) - np.dot(w, y[train].tolist()) / sum(w)) ** 2)
        expected = np.reshape(squares, (1 if cv == "loo" else 3, -1)).mean(axis=1)
        assert np.allclose(scores.loc[scores["k"] == k, "rmse"] ** 2, expected)


@pytest.mark.parametrize("scale", ["standard", "range", None])
@pytest.mark.parametrize("metric", METRICS)
def test_sweep_equals_refitting_with_ties_text_and_gaps(metric, scale):
    X, amount, label = messy_table(seed=METRICS.index(metric))
    splits = list(ShuffleSplit(2, test_size=15, random_state=0).split(X))
    rules = {"uniform": "uniform", "distance": "distance"}
    for y, Model in ((amount, KNNRegressor), (label, KNNClassifier)):
        for row in sweep_k(X, y, [1, 2, 6, 30], splits, metric, list(rules), scale).itertuples():
            train, test = splits[row.fold]
            model = Model(n_neighbors=row.k, metric=metric, weights=rules[row.weights], scale=scale)
            predicted, truth = model.fit(X.iloc[train], y.iloc[train]).predict(X.iloc[test]), y.iloc[test]
            if Model is KNNClassifier:
                assert row.error_rate == pytest.approx(np.mean(predicted != truth))
            else:
                assert row.rmse**2 == pytest.approx(np.mean((predicted - truth) ** 2))
                assert row.r2 == pytest.approx(1 - row.rmse**2 / truth.var(ddof=0))


@pytest.mark.parametrize("weights", ["uniform", "distance", gaussian])
@pytest.mark.parametrize("cv", [KFold(4), TimeSeriesSplit(3)])
def test_sweep_equals_a_scikit_learn_pipeline(cv, weights):
    X, y = smooth_table()
    X[-1, 0] = 8  # would change every distance if the scaler saw the test rows
    for k, rows in sweep_k(X, y, [1, 4, 11], cv, weights=weights, scale="standard").groupby("k"):
        pipeline = make_pipeline(StandardScaler(), KNeighborsRegressor(k, weights=weights))
        expected = cross_validate(pipeline, X, y, cv=cv, scoring=["neg_root_mean_squared_error", "r2"])
        assert np.allclose(rows["rmse"], -expected["test_neg_root_mean_squared_error"])
        assert np.allclose(rows["r2"], expected["test_r2"])


def test_every_k_from_one_search():
    x = np.array([0.0, 1, 3, 7])
    scores = sweep_k(x[:, None], x, [1, 2, 3], "loo", scale=None, task="regression")
    assert np.allclose(scores["rmse"] ** 2, [5.5, 8.875, 115 / 9])
    assert np.allclose(scores["r2"], 1 - scores["rmse"] ** 2 / x.var())


def test_a_duplicate_is_a_neighbor_but_the_row_itself_is_not():
    scores = sweep_k([[0], [0], [5]], [1, 2, 9], [1], "loo", scale=None, task="regression")
    assert scores["rmse"].item() ** 2 == pytest.approx(np.mean((np.array([2, 1, 1.5]) - [1, 2, 9]) ** 2))


@pytest.mark.parametrize("cv", [LeaveOneOut(), 30])
def test_folds_of_one_row_are_pooled_like_loo(cv):
    X, amount, label = messy_table(0, n=30)
    for y in (amount, label):
        settings = {"ks": [1, 2, 5], "metric": "hamming", "scale": None}
        pd.testing.assert_frame_equal(
            sweep_k(X[["count", "color"]], y, cv=cv, **settings),
            sweep_k(X[["count", "color"]], y, cv="loo", **settings),
        )


def test_the_leave_one_out_splitter_refits_the_scaling():
    X, y = smooth_table(n=15)
    pipeline = make_pipeline(StandardScaler(), KNeighborsRegressor(3, weights="distance"))
    expected = cross_validate(pipeline, X, y, cv=LeaveOneOut(), scoring="neg_mean_squared_error")
    scores = sweep_k(X, y, [3], LeaveOneOut(), weights="distance", scale="standard")
    assert scores["rmse"].item() ** 2 == pytest.approx(-expected["test_score"].mean())


def test_loo_does_not_depend_on_the_order_of_rows_or_columns():
    X, y, _ = messy_table(1)
    shuffled = X.sample(frac=1, random_state=0).iloc[:, ::-1]
    pd.testing.assert_frame_equal(
        sweep_k(X, y, range(1, 20), "loo"), sweep_k(shuffled, y[shuffled.index], range(1, 20), "loo")
    )


def test_the_table_is_tidy():
    X, y = smooth_table()
    metrics, rules = (
        ["manhattan", "euclidean"],
        ["distance", gaussian, lambda d: 1 + 0 * d, lambda d: 1 / (1 + d)],
    )
    scores = sweep_k(X, y, [9, 2, 9], 3, metrics, rules)
    assert list(scores) == ["k", "metric", "weights", "fold", "rmse", "r2"]
    assert len(scores.groupby(["k", "metric", "weights", "fold"])) == len(scores) == 2 * 2 * 4 * 3
    for name, rule in zip(scores["weights"].unique(), rules, strict=True):
        rows = scores[(scores["metric"] == "euclidean") & (scores["weights"] == name)]
        assert np.allclose(rows["rmse"], sweep_k(X, y, [2, 9], 3, weights=rule)["rmse"])
    assert list(sweep_k(X, y > 0, [1])) == ["k", "metric", "weights", "fold", "error_rate"]


def test_a_number_of_folds_shuffles_with_a_fixed_seed():
    X, y = smooth_table()
    for target, splitter in ((y, KFold), (y > 1, StratifiedKFold)):
        expected = sweep_k(X, target, [1, 5], splitter(4, shuffle=True, random_state=0))
        pd.testing.assert_frame_equal(sweep_k(X, target, [1, 5], 4), expected)


def test_a_file_sorted_by_class_and_a_class_of_one_row():
    x = np.r_[np.arange(20), 100 + np.arange(20), 1000.0]
    scores = sweep_k(x[:, None], ["a"] * 20 + ["b"] * 20 + ["c"], [1], 2)
    assert 0 < scores["error_rate"].sum() <= 1 / 20


@pytest.mark.parametrize("cv", [5, "loo", GroupKFold(5)])
def test_groups_keep_near_copies_in_one_fold(cv):
    X, y = smooth_table()
    X, y, groups = np.tile(X, (4, 1)), np.tile(y, 4), np.tile(np.arange(60), 4)
    X = X + np.random.default_rng(0).normal(0, 1e-3, X.shape)
    assert sweep_k(X, y, [1], cv, groups=groups)["rmse"].min() > 0.5 > sweep_k(X, y, [1], 5)["rmse"].mean()


def test_a_constant_target_gives_no_nan():
    X, y = smooth_table()
    scores = sweep_k(X, np.full_like(y, 0.1), [1, 3, 7], weights=["uniform", "distance"])
    assert np.allclose(scores["rmse"], 0) and scores["r2"].isin([0, 1]).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ks": [49]}, "49.*48"),
        ({"ks": [60], "cv": "loo"}, "60.*59"),
        ({"ks": range(1, 10**12)}, "999999999999"),
        ({"ks": []}, "ks"),
        ({"ks": [0, 1]}, "ks"),
        ({"ks": [1.5]}, "ks"),
        ({"ks": 5}, "ks"),
        ({"cv": 1}, "cv.*60"),
        ({"cv": 61}, "cv.*60"),
        ({"cv": "leave"}, "'loo'"),
        ({"cv": 0.2}, "'loo'"),
        ({"cv": []}, "no splits"),
        ({"cv": [(np.arange(60), np.arange(0))]}, "no test rows"),
        ({"groups": np.arange(60) % 3}, "3 groups"),
        ({"cv": KFold(3), "groups": np.arange(60)}, "groups"),
        ({"metric": ["euclidean", "chebyshev"]}, "chebyshev.*manhattan"),
        ({"metric": []}, "metric"),
        ({"weights": "inverse"}, "uniform"),
        ({"scale": "minmax"}, "standard"),
        ({"task": "ranking"}, "regression"),
        ({"y": np.ones(59) / 2}, "60.*59"),
        ({"X": np.ones(60)}, r"\(60,\)|1D|1-D"),
    ],
)
def test_bad_input_gives_the_numbers_or_the_choices(settings, message):
    X, y = smooth_table()
    with pytest.raises(ValueError, match=message):
        sweep_k(**{"X": X, "y": y, "ks": [1], **settings})


@pytest.mark.parametrize(("cells", "value"), [(1, np.inf), (slice(None), np.nan)])
def test_a_bad_row_is_named_by_its_place_in_the_whole_table(cells, value):
    X, y = smooth_table()
    X[57, cells] = value
    with pytest.raises(ValueError, match=r"\b57\b"):
        sweep_k(X, y, [1])


@pytest.mark.processes
def test_importing_loads_neither_keras_nor_matplotlib():
    code = (
        "import sys, knn_tutorial.study, knn_tutorial.density, knn_tutorial.metrics;"
        "assert not {'keras', 'jax', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
