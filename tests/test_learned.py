"""The learned estimators against Keras, SciPy and LightGBM, and on tables that could break them."""

import subprocess
import sys
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
from estimators import each, fitted, make, outputs, untidy
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import cross_val_score

from knn_tutorial import load_model
from knn_tutorial._space.features import BENDS, Features
from knn_tutorial._space.kernels import Rough, Smooth, gradient
from knn_tutorial._space.space import LearnedSpace
from knn_tutorial._space.training import Sample
from knn_tutorial._space.trend import fit_trends
from knn_tutorial.datasets import load
from knn_tutorial.knn import KNNClassifier
from knn_tutorial.learned import LearnedKNNClassifier, LearnedKNNRegressor
from knn_tutorial.learned._forest import Forest
from knn_tutorial.metrics import rmse

each_learned = each("LearnedKNNClassifier", "LearnedKNNRegressor")
each_kernel = pytest.mark.parametrize("kind", [Rough, Smooth])
FORMAT_1 = Path(__file__).parent / "saved_models" / "1" / "shops"


def regressor():
    return LearnedKNNRegressor(random_state=0)


def classifier():
    return LearnedKNNClassifier(random_state=0)


def wave(n, seed=0):
    """Eight columns, of which the target uses the first two."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n, 8))
    return X, np.sin(4 * X[:, 0] * X[:, 1]) + rng.normal(0, 0.05, n)


def shops(n, numbers, seed=0):
    """Rows from the shops with these numbers. The target is the shop's own level."""
    rng = np.random.default_rng(seed)
    shop = rng.choice(numbers, n)
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "c"]).assign(
        shop=[f"shop {i}" for i in shop]
    )
    return X, np.random.default_rng(9).normal(size=10_000)[shop] + rng.normal(0, 0.1, n)


def python(code, *arguments):
    return subprocess.run([sys.executable, "-c", code, *map(str, arguments)], check=True, timeout=300)


# The parts.


def keras_loss(kind, features, numbers, Y, counts, weights):
    """The negative log likelihood, written the obvious way: every level has an indicator."""
    from knn_tutorial.backend import ops

    x = features(numbers).quantities
    columns, scales, common = [], [weights["quantities"]], []
    for j, (column, n_common) in enumerate(zip(features.category_columns, features.n_common, strict=True)):
        indicators = np.float32(numbers[:, [column]] == np.arange(numbers[:, column].max() + 1))
        own = weights["indicators"][features.owners == j]
        scales.append(weights["categories"][j] + ops.pad(own, [(0, indicators.shape[1] - n_common)]))
        columns.append(indicators)
        common.append(indicators[:, :n_common])
    if kind is Smooth:
        x = x + sum(weights["bends"][i] * np.tanh(2 * (x - at)) for i, at in enumerate(BENDS)) / 2
    z = ops.concatenate([x, *columns], axis=1) * ops.exp(weights["size"] + ops.concatenate(scales))
    if kind is Smooth:
        mixed = ops.concatenate([x, *common], axis=1) @ weights["mixtures"] * ops.exp(weights["size"])
        z = ops.concatenate([z, mixed], axis=1)
        D = ops.sqrt(ops.sum((z[:, None] - z) ** 2, axis=-1) + 1e-12)
        similarity = (1 + D) * ops.exp(-D)
    else:
        similarity = ops.exp(-ops.sum(ops.abs(z[:, None] - z), axis=-1))
    level = 0.3 * ops.exp(weights["level"])
    K = similarity + level + ops.diag(0.1 * ops.exp(2 * weights["noise"]) / counts + 1e-4 * (1 + level))
    return (ops.log(ops.sum(Y * ops.solve(K, Y))) + ops.slogdet(K)[1] / len(Y)) / 2


@each_kernel
def test_the_gradient_is_keras_automatic_one(kind):
    pytest.importorskip("jax")
    from knn_tutorial.backend import jit, ops

    rng = np.random.default_rng(0)
    numbers = np.column_stack([rng.normal(size=(60, 3)), np.arange(60) % 3, np.arange(60) % 45])
    features = Features.of(numbers, np.array([0, 0, 0, 1, 1]))
    Y, counts = np.float32(rng.normal(size=(60, 2))), np.float32(rng.uniform(0.5, 2, 60))
    start = kind.starting_weights(features, rng)
    weights = {name: np.float32(w + rng.normal(0, 0.3, w.shape)) for name, w in start.items()}
    expected = jit(ops.grad(lambda weights: keras_loss(kind, features, numbers, Y, counts, weights)))(weights)
    found = gradient(kind(features, weights), features(numbers), Y, counts)
    assert found.keys() == expected.keys()
    for name in found:
        assert_allclose(found[name], expected[name], rtol=2e-3, atol=2e-6, err_msg=name)


@pytest.mark.parametrize("shape", [(40, 5), (15, 30)])
def test_each_folds_trend_is_a_weighted_ridge_regression_of_the_other_folds(shape):
    rng = np.random.default_rng(0)
    X, counts, folds = rng.normal(size=shape), rng.uniform(0.5, 2, shape[0]), np.arange(shape[0]) % 5
    Y = 3 * X[:, :2] + rng.normal(size=(len(X), 2))
    centered = X - np.average(X, axis=0, weights=counts)

    def left_out(penalty):
        predictions = np.empty_like(Y)
        for fold in range(5):
            own, rest = folds == fold, folds != fold
            ridge = Ridge(penalty, fit_intercept=False).fit(centered[rest], Y[rest], counts[rest])
            predictions[own] = ridge.predict(centered[own])
        return predictions

    best = min(map(left_out, np.logspace(4, -3, 15)), key=lambda found: counts @ np.sum((found - Y) ** 2, 1))
    terms = np.column_stack([X, np.ones(len(X))])
    trends = fit_trends(terms, Y, counts, folds, 5)
    assert_allclose(np.einsum("nt,ntc->nc", terms, trends[folds]), best, atol=1e-8)


@pytest.mark.parametrize("n_rows", [12, 60, 2000])  # no tree can split; a few leaves; all of them
@pytest.mark.parametrize("n_leaves, n_classes", [(6, 1), (16, 3), (32, 1)])
def test_a_forest_predicts_as_lightgbm_does(n_rows, n_leaves, n_classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows + 300, 4)).round(1).astype(np.float32)
    y = np.digitize(X[:, 0] * X[:, 1] + X[:, 2], [-0.5, 0.5])
    settings = {"objective": "l2" if n_classes == 1 else "multiclass", "num_class": n_classes, "verbose": -1}
    settings |= {"num_leaves": n_leaves, "num_threads": 1, "feature_pre_filter": False}
    booster = lightgbm.train(settings, lightgbm.Dataset(X[:n_rows], y[:n_rows]), 12)
    found = Forest.parse(booster.model_to_string(), n_leaves)(X, n_classes)
    assert_allclose(found, booster.predict(X, raw_score=True).reshape(found.shape), atol=1e-6)


def test_a_draw_takes_one_row_of_each_set_of_copies():
    X, y = wave(100)
    sample = Sample.of(np.tile(X, (3, 1)), np.zeros(8), np.tile(y, 3), None, None, np.arange(300) % 100)
    assert sorted(sample.draw(np.random.default_rng(0)) % 100) == list(range(100))


def test_the_space_keeps_a_thousand_levels_apart_in_few_dimensions():
    rng, codes = np.random.default_rng(0), np.arange(5000) % 1000
    numbers = np.column_stack([rng.normal(size=5000), codes])
    space = LearnedSpace.fit(Sample.of(numbers, np.array([0, 1]), rng.normal(size=1000)[codes]), rng)
    z = space(numbers)
    assert z.shape[1] < 70
    assert_array_equal(cdist(z[:1000], z[1000:]).argmin(axis=1) % 1000, codes[:1000])
    assert_array_equal(LearnedSpace.from_state(space.state())(numbers), z)


# What it learns.


def test_it_finds_the_columns_that_matter_and_beats_a_forest():
    (X, y), (Q, truth) = wave(300), wave(300, seed=1)
    model, forest = regressor().fit(X, y), ExtraTreesRegressor(random_state=0).fit(X, y)
    assert rmse(truth, model.predict(Q)) < 0.6 * rmse(truth, forest.predict(Q))
    assert model.feature_importances_[:2].min() > 0.3 and model.feature_importances_[2:].sum() < 0.02


def test_a_straight_line_is_found():
    (X, _), (Q, _) = wave(200), wave(200, seed=1)
    model = regressor().fit(X, X @ np.arange(8.0))
    assert_allclose(model.predict(0.95 * Q), 0.95 * Q @ np.arange(8.0), atol=0.05)


def test_a_threshold_is_drawn_sharply():
    (X, noisy), (Q, _) = wave(600), wave(600, seed=1)
    model = regressor().fit(X, 10 * (X[:, 3] > 0.2) + noisy / 10)
    beside = Q[:, 3] > 0
    Q[:, 3] = np.where(beside, 0.23, 0.17)
    assert np.abs(model.predict(Q) - 10 * beside).mean() < 0.5


def test_probabilities_beat_the_classic_vote():
    X, y = load("vehicle")
    ours, classic = (m.fit(X[::2], y[::2]).predict_proba(X[1::2]) for m in (classifier(), KNNClassifier()))
    truth = pd.get_dummies(y[1::2]).to_numpy()
    assert np.sum((ours - truth) ** 2) < 0.8 * np.sum((classic - truth) ** 2)
    assert abs(ours.max(axis=1).mean() - truth[np.arange(len(ours)), ours.argmax(axis=1)].mean()) < 0.07


@pytest.mark.parametrize("n_shops, n_rows", [(100, 1000), (1500, 9000)])
def test_every_category_counts(n_shops, n_rows):
    assert regressor().fit(*shops(n_rows, n_shops)).score(*shops(500, n_shops, seed=1)) > 0.95


@pytest.mark.filterwarnings("ignore:No value of column")
@pytest.mark.parametrize("fitted_shops", [5, 100])
def test_categories_that_arrive_later_count(fitted_shops):
    new = np.arange(200, 300)
    model, (Q, truth) = regressor().fit(*shops(1000, fitted_shops)), shops(500, new, seed=2)
    assert model.score(Q, truth) < 0.1
    assert model.add(*shops(1000, new, seed=1)).score(Q, truth) > 0.9


@pytest.mark.filterwarnings("ignore:No value of column")
def test_classes_of_categories_that_arrive_later_count():
    new = np.arange(200, 300)
    (X, y), (later, their_y), (Q, truth) = shops(1000, 100), shops(1000, new, 1), shops(500, new, 2)
    assert classifier().fit(X, y > 0).add(later, their_y > 0).score(Q, truth > 0) > 0.9


@pytest.mark.parametrize("copies, jitter", [(2, 0), (4, 0.01)])
def test_copies_of_a_row_fool_nothing(copies, jitter):
    X, y = load("heart")
    X, rng = ((X - X.mean()) / X.std()).to_numpy(), np.random.default_rng(0)
    subjects = np.repeat(np.arange(0, len(X), 2), copies)
    repeated = X[subjects] + rng.normal(0, jitter, (len(subjects), X.shape[1]))
    models = (
        classifier().fit(X[::2], y[::2]),
        classifier().fit(repeated, y.to_numpy()[subjects], groups=subjects if jitter else None),
    )
    single, several = (log_loss(y[1::2], model.predict_proba(X[1::2])) for model in models)
    assert several < 1.1 * single


@pytest.mark.parametrize("agree", [True, False])
def test_a_query_that_is_a_copy_takes_its_label_if_copies_agree(agree):
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(400, 4)), rng.normal(size=(2, 400))
    first, second = X[:, 0] + noise[0], X[:, 0] + noise[0 if agree else 1]
    model = regressor().fit(np.vstack([X, X[:100]]), np.r_[first, second[:100]])
    error = rmse(second[100:], model.predict(X[100:]))
    assert error < 0.1 if agree else 0.9 < error < 1.15
    assert model.explain(X[100:]).remainder.abs().median() < 0.05
    assert rmse(X[100:, 0], model.predict(X[100:] + 1e-3)) < 0.4  # a row that only lies near does not count


def test_a_few_large_groups_do_not_stop_the_learning():
    (X, y), (Q, truth) = wave(400), wave(300, seed=1)
    assert regressor().fit(X, y, groups=np.arange(400) % 3).score(Q, truth) > 0.9


def test_rows_of_little_weight_have_little_say():
    (X, y), (Q, truth) = wave(600), wave(300, seed=1)
    wrong = np.arange(600) % 2 == 0
    y, weights = np.where(wrong, 3 - y, y), np.where(wrong, 1e-4, 1)
    model = regressor().fit(X, y, weights)
    assert model.score(Q, truth) > 0.9
    assert model.add(Q, truth + 5, np.full(300, 1e-6)).score(Q, truth) > 0.9
    assert model.add(Q, truth + 5, np.full(300, 1e3)).score(Q, truth + 5) > 0.9


def test_held_out_predictions_are_as_wrong_as_those_of_new_rows(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1600, 10))
    y = np.sign(X[:, 0]) + rng.normal(0, 0.5, 1600)
    twice = np.r_[:400, :400]
    regressor().fit(X[twice], y[twice]).add(X[300:600], y[300:600]).save(tmp_path / "model")
    model, stored = load_model(tmp_path / "model"), np.r_[twice, 300:600]
    errors, new = model._held_out_rule(np.arange(1100)) - y[stored], rmse(y[600:], model.predict(X[600:]))
    for rows in (slice(0, 800), slice(800, 900), slice(900, None)):  # fitted; added copies of those; added
        assert np.sqrt(np.mean(errors[rows] ** 2)) == pytest.approx(new, rel=0.13)


@pytest.mark.parametrize("name", ["housing", "heart", "yeast"])
def test_the_neighbors_account_for_most_of_a_prediction(name):
    X, y = load(name)
    table = (regressor() if name == "housing" else classifier()).fit(X[::2], y[::2]).explain(X[1::2])
    by_query = table.groupby("query")
    assert (by_query.remainder.first() / by_query.contribution.sum()).abs().median() < 1 / 3


def test_the_parts_add_up_and_the_rough_one_is_kriging():
    (X, y), (Q, _) = wave(200), wave(20, seed=1)
    model = regressor().fit(X, y)
    parts = model.predict_parts(Q)
    assert_allclose(y.mean() + (parts - y.mean()) @ model.shares_, model.predict(Q))
    near = model.kneighbors(Q[:1], return_distance=False)[0]
    K = model.covariance(np.vstack([Q[:1], X[near]]))
    assert parts.rough[0] == pytest.approx(
        y.mean() + K[0, 1:] @ np.linalg.solve(K[1:, 1:], y[near] - y.mean())
    )
    with pytest.raises(ValueError, match="kernel must be"):
        model.covariance(Q, "gaussian")


@each_learned
def test_importances_are_by_the_users_columns(name):
    importances = pd.Series(fitted(name).feature_importances_, untidy(name)[0].columns)
    assert importances.idxmax() == "size" and importances.sum() == pytest.approx(1)
    assert not importances[["constant", "empty", "owner"]].any()
    assert not hasattr(make(name), "feature_importances_")


# What could break it.


def awkward_tables():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 3)), rng.integers(3, size=150)
    return {
        "one row": (X[:1], y[:1]),
        "two rows": (X[:2], np.arange(2)),
        "five rows": (X[:5], y[:5]),
        "fewer rows than neighbors": (X[:9], y[:9]),
        "one point": (np.ones_like(X), y),
        "one target": (X, np.ones(150, int)),
        "duplicates that agree": (np.repeat(X[:3], 50, axis=0), np.repeat(np.arange(3), 50)),
        "duplicates that disagree": (np.repeat(X[:3], 50, axis=0), y),
        "near duplicates": (np.repeat(X[:3], 50, axis=0) + 1e-7 * X, y),
        "one rare row": (X, (np.arange(150) == 7).astype(int)),
        "a huge outlier": (np.vstack([X[1:], [1e30, 0, 0]]), y),
        "a step without noise": (X, (X[:, 0] > 0).astype(int)),
    }


@each_learned
@pytest.mark.parametrize("case", awkward_tables())
def test_awkward_tables_give_sane_predictions(name, case):
    X, y = awkward_tables()[case]
    model = make(name).fit(X, y)
    found = outputs(model, np.vstack([X[:9], np.full((1, 3), -1e100)]))
    assert np.abs(found).max() < 5 and np.isfinite(model.feature_importances_).all()
    assert np.isfinite(model.explain(X[:9]).contribution).all()
    if case in ("one row", "one target", "duplicates that agree"):
        assert_allclose(model.predict(X), y, atol=0.01)


def test_too_many_classes_for_trees():
    rng = np.random.default_rng(0)
    centers, y = rng.normal(size=(100, 6)), np.arange(600) % 100
    X = centers[y] + rng.normal(0, 0.1, (600, 6))
    assert classifier().fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.95


@pytest.mark.parametrize("factor, offset", [(1e-30, 0), (1e30, 0), (1, 1e9)])
def test_units_do_not_matter(factor, offset):
    X, y = wave(100)
    model = regressor().fit(X * factor + offset, y * factor + offset)
    assert_allclose(
        (model.predict(X * factor + offset) - offset) / factor, regressor().fit(X, y).predict(X), atol=0.01
    )


def test_the_seed_decides_and_global_random_state_is_left_alone():
    (X, y), before = wave(200), np.random.get_state()  # noqa: NPY002
    first, again, other = (LearnedKNNRegressor(random_state=seed).fit(X, y).predict(X) for seed in (0, 0, 1))
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002


@pytest.mark.parametrize(
    "name, value",
    [
        ("n_neighbors", 0),
        ("n_neighbors", 257),
        ("n_neighbors", "auto"),
        ("random_state", -1),
        ("random_state", "a"),
        ("verbose", "yes"),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        LearnedKNNRegressor(**{name: value}).fit(*wave(50))


@pytest.mark.parametrize("verbose", [True, False, "auto"])
def test_progress_is_shown_on_request(verbose, capfd):
    LearnedKNNRegressor(verbose=verbose).fit(*wave(50))
    printed = capfd.readouterr()
    assert not printed.out and ("blending" in printed.err) == (verbose is True)


def test_lightgbm_is_quiet_in_every_thread(capfd, monkeypatch):
    monkeypatch.setattr("knn_tutorial._threads.thread_count", lambda: 3)
    regressor().fit(*wave(30))
    assert capfd.readouterr() == ("", "")


def test_without_openmp_it_warns_and_fits_without_trees(monkeypatch, tmp_path):
    (tmp_path / "lightgbm.py").write_text("raise OSError('Library not loaded: libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm")
    with pytest.warns(UserWarning, match="brew install libomp"):
        model = regressor().fit(*wave(300))
    assert model.score(*wave(300, seed=1)) > 0.9


@each_learned
def test_little_room_changes_no_prediction(name, monkeypatch):
    expected, (X, y) = outputs(fitted(name), untidy(name)[0]), untidy(name)
    monkeypatch.setattr("knn_tutorial.learned._estimator._BLOCK_CELLS", 2000)
    assert_allclose(outputs(make(name).fit(X, y), X), expected, atol=1e-5)


# Processes, threads and files.


def test_threads_give_the_serial_result():
    X, y = load("autompg")
    with parallel_config(backend="threading"):
        threaded = cross_val_score(regressor(), X, y, cv=4, n_jobs=2)
    assert_allclose(threaded, cross_val_score(regressor(), X, y, cv=4), atol=1e-6)


@pytest.mark.processes
def test_fitting_needs_no_keras_and_predicting_no_lightgbm(tmp_path):
    fit = """
import sys
from knn_tutorial.datasets import load
from knn_tutorial.learned import LearnedKNNClassifier
LearnedKNNClassifier().fit(*load("iris")).save(sys.argv[1])
assert not {"keras", "jax"} & set(sys.modules)
"""
    predict = """
import sys
from knn_tutorial import load_model
assert load_model(sys.argv[1]).predict([[5, 3.4, 1.5, 0.2]]).shape == (1,)
assert not {"keras", "jax", "lightgbm"} & set(sys.modules)
"""
    python(fit, tmp_path / "model")
    python(predict, tmp_path / "model")


@pytest.mark.forks
def test_a_child_can_predict_and_fit_after_its_parent_has(tmp_path):
    code = """
import os, signal, sys
from knn_tutorial import load_model
from knn_tutorial.datasets import load
from knn_tutorial.learned import LearnedKNNRegressor
X, y = load("autompg")
LearnedKNNRegressor(random_state=0).fit(X, y).save(sys.argv[1])
model = load_model(sys.argv[1])
expected = model.predict(X)
if not os.fork():
    signal.alarm(200)
    same = (model.predict(X) == expected).all() and (model.fit(X, y).predict(X) == expected).all()
    os._exit(int(not same))
sys.exit(os.wait()[1] != 0)
"""
    python(code, tmp_path / "model")


@pytest.mark.parametrize("task", ["regressor", "classifier"])
def test_format_1_with_merged_and_added_levels_predicts_as_it_did(task, tmp_path):
    """Version 0.1.0 fitted 60 shops, added rows of others, saved these files and made these predictions."""
    model, queries = load_model(FORMAT_1 / f"{task}.knn"), pd.read_csv(FORMAT_1 / "queries.csv")
    expected = queries.filter(like=task).to_numpy().squeeze()
    assert_allclose(outputs(model, queries), expected, atol=1e-4)
    model.save(tmp_path / "again")
    assert_array_equal(outputs(load_model(tmp_path / "again"), queries), outputs(model, queries))
    if task == "regressor":
        assert r2_score(expected, model.predict_interval(queries).mean(axis=1)) > 0.99
