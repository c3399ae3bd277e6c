"""The kNN rule against hand-worked cases, brute force and scikit-learn."""

import pickle

import brute_force
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from knn_tutorial._classic import choosing
from knn_tutorial._classic.ballots import Ballots
from knn_tutorial._classic.every_k import predict_every_k
from knn_tutorial._classic.votes import vote
from knn_tutorial.distances import METRICS
from knn_tutorial.knn import KNNClassifier, KNNRegressor
from knn_tutorial.search import NeighborIndex


def column(*values):
    return np.array(values, dtype=float)[:, None]


def kernel(distances):
    return 1 / (1 + distances**2)


def triangle(distances):
    """Weights that depend on k, through the distance to the last neighbor."""
    return 1.1 * distances[:, -1:] - distances


WEIGHTS = ["uniform", "distance", kernel]


@pytest.mark.parametrize(
    ("X", "y", "query", "options", "expected"),
    [
        (column(-1, 1), [0, 10], [0], {"n_neighbors": 1}, 5),
        (column(0, 1, -1, 1), [0, 3, 6, 9], [0], {"n_neighbors": 2}, 3),
        ([[0.1, 0.2, 0.5], [0.5, 0.2, 0.1]], [0, 10], [0, 0, 0], {"n_neighbors": 1}, 5),
        ([[0.2, 0.5, 0.1], [0.2, 0.1, 0.5]], [0, 10], [0, 0, 0], {"n_neighbors": 1}, 5),
        (column(0, 0, 1), [2, 4, 100], [0], {"n_neighbors": 3, "weights": "distance"}, 3),
        (column(0, 0, 1), [2, 4, 100], [0], {"n_neighbors": 3, "weights": lambda d: 1 / d}, 3),
        (column(0, 1), [2, 4], [1e3], {"n_neighbors": 2, "weights": lambda d: np.exp(-(d**2))}, 3),
        (1e9 + column(0, 3, 7), [0, 3, 7], [1e9 + 6], {"n_neighbors": 2, "weights": "distance"}, 6),
        ([["red", 0], ["blue", 10]], [1, 9], ["blue", 2], {"n_neighbors": 1, "metric": "gower"}, 9),
    ],
)
def test_hand_worked_predictions(X, y, query, options, expected):
    assert_allclose(KNNRegressor(scale=None, **options).fit(X, y).predict([query]), [expected])


def test_sample_weights():
    model = KNNRegressor(2, scale=None).fit(column(0, 1), [0, 10], sample_weight=[3, 1])
    assert_allclose(model.predict([[0.5]]), [2.5])


def test_more_rows_later():
    assert KNNRegressor(1, scale=None).fit([[0]], [0]).add([[5]], [9]).predict([[4]]).tolist() == [9]


@pytest.mark.parametrize("labels", ["ba", "ab"])
def test_a_tied_vote_goes_to_the_nearer_class(labels):
    model = KNNClassifier(2, scale=None).fit(column(1, 3), list(labels))
    probabilities = model.predict_proba([[0]])
    assert model.predict([[0]])[0] == labels[0] == model.classes_[probabilities.argmax()]
    assert_allclose(probabilities, 0.5)


@pytest.mark.parametrize("labels", ["ba", "ab"])
def test_a_vote_tied_in_distance_too_ignores_the_labels(labels):
    one, other = labels
    larger = KNNClassifier(2, scale=None).fit(column(-1, 1, 9), [one, other, other])
    level = KNNClassifier(2, scale=None).fit(column(-1, 1), [one, other])
    assert larger.predict([[0]])[0] == other and level.predict([[0]])[0] == one


def every_k(index, targets, ks, Q=None, weights="uniform", **options):
    predictions = np.full((len(index if Q is None else Q), len(ks)), np.nan)
    for queries, block in predict_every_k(index, targets, ks, Q, [weights], **options):
        predictions[queries] = block[0]
    return predictions


def test_leave_one_out_by_hand():
    assert_allclose(every_k(NeighborIndex(column(0, 0, 5)), np.array([1.0, 2, 9]), [1]), column(2, 1, 1.5))
    x = column(0, 1, 3, 7)
    assert_allclose(
        ((every_k(NeighborIndex(x), x[:, 0], [1, 2, 3]) - x) ** 2).mean(axis=0), [5.5, 8.875, 115 / 9]
    )


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", ["normal", "grid", "decimals", "duplicates"])
def test_predictions_and_explanations_agree_with_brute_force(metric, kind):
    rng = np.random.default_rng(0)
    rows, _ = brute_force.awkward_table(kind, 130, 3, rng)
    X, Q, y, labels = rows[:120], rows[110:], rng.normal(size=120), rng.integers(3, size=120)
    everything = brute_force.distances(Q, X, metric, fitted=X[:100])
    for weights in WEIGHTS:
        k, mass = int(rng.integers(1, 30)), rng.uniform(0.1, 3, size=120)
        shares = np.array([brute_force.row_weights(line, k, weights, mass) for line in everything])
        regressor, classifier = (
            model(k, metric, weights, None)
            .fit(X[:100], t[:100], mass[:100])
            .add(X[100:], t[100:], mass[100:])
            for model, t in [(KNNRegressor, y), (KNNClassifier, labels)]
        )
        assert_allclose(regressor.predict(Q), shares @ y, atol=1e-9)
        assert_allclose(classifier.predict_proba(Q), shares @ np.eye(3)[labels], atol=1e-9)
        lines, explained = regressor.explain(Q), np.zeros(shares.shape)
        np.add.at(explained, (lines["query"], lines["neighbor"]), lines["influence"])
        assert_allclose(explained, shares, atol=1e-9)
        assert_allclose(lines["distance"], everything[lines["query"], lines["neighbor"]], atol=1e-9)


@pytest.mark.parametrize("weights", ["uniform", "distance", triangle])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_agrees_with_scikit_learn_where_nothing_ties(metric, weights):
    rng = np.random.default_rng(0)
    X, Q = rng.normal(size=(2, 2000, 9)) * np.arange(1, 10)
    for ours, theirs, y, method in [
        (KNNRegressor, KNeighborsRegressor, rng.normal(size=2000), "predict"),
        (KNNClassifier, KNeighborsClassifier, rng.integers(4, size=2000), "predict_proba"),
    ]:
        peer = make_pipeline(StandardScaler(), theirs(6, metric=metric, weights=weights)).fit(X, y)
        model = ours(6, metric, weights, "standard").fit(X, y)
        assert_allclose(getattr(model, method)(Q[:400]), getattr(peer, method)(Q[:400]), atol=1e-9)


@pytest.mark.parametrize("weights", [*WEIGHTS, triangle])
@pytest.mark.parametrize("kind", ["normal", "grid", "duplicates"])
@pytest.mark.parametrize("n_classes", [None, 3])
def test_every_k_equals_refitting(weights, kind, n_classes):
    rng = np.random.default_rng(1)
    X, _ = brute_force.awkward_table(kind, 24, 2, rng)
    y, ks = (np.arange(24) % 3 if n_classes else rng.normal(size=24)), [4, 1, 2, 23]
    mass = rng.integers(1, 3, size=24).astype(float) if kind == "duplicates" else None
    model = KNNClassifier if n_classes else KNNRegressor

    def refit(k, rows, Q):
        return (
            model(k, weights=weights, scale=None)
            .fit(X[rows], y[rows], mass if mass is None else mass[rows])
            .predict(Q)
        )

    options = {"weights": weights, "n_classes": n_classes, "sample_weight": mass}
    held_out = np.transpose([refit(k, slice(None), X + 0.5) for k in ks])
    assert_allclose(every_k(NeighborIndex(X), y, ks, X + 0.5, **options), held_out, atol=1e-12)
    left_out = [[refit(k, np.arange(24) != i, X[[i]])[0] for k in ks] for i in range(24)]
    assert_allclose(every_k(NeighborIndex(X), y, ks, **options), left_out, atol=1e-12)


def test_a_left_out_row_leaves_no_trace_in_its_duplicates():
    y, mass = np.array([1e18, 1.0, 2, 7]), np.array([1e18, 1, 1, 1])
    assert_allclose(every_k(NeighborIndex(column(0, 0, 0, 5)), y, [2], sample_weight=mass)[0], 1.5)


@pytest.mark.parametrize("scale", ["auto", "standard", "range", None])
@pytest.mark.parametrize("metric", METRICS)
def test_no_order_of_rows_columns_or_labels_matters(metric, scale):
    rng = np.random.default_rng(2)
    table = pd.DataFrame(rng.integers(4, size=(400, 3)) / 10 + [0, 1000, 0], columns=list("abc"))
    table["color"] = rng.choice(["red", "green", "blue"], size=400)
    X, Q, codes = table[:150], table[150:], np.arange(150) % 3
    names, renamed = np.array(list("xyz")), np.array(list("zxy"))
    rows, columns = rng.permutation(150), ["c", "color", "a", "b"]
    for k, weights in [(1, "uniform"), (4, "uniform"), (4, "distance"), ("auto", "uniform")]:
        first = KNNClassifier(k, metric, weights, scale).fit(X, names[codes])
        second = KNNClassifier(k, metric, weights, scale).fit(X.iloc[rows][columns], renamed[codes[rows]])
        assert_array_equal(renamed[np.searchsorted(names, first.predict(Q))], second.predict(Q))
        assert_allclose(first.predict_proba(Q), second.predict_proba(Q)[:, [2, 0, 1]], atol=1e-9)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_auto_takes_the_k_with_the_least_leave_one_out_error(weights):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(80, 2)).round(1)
    y, mass = X[:, 0] + rng.normal(size=80), rng.uniform(0.5, 2, size=80)
    everything = brute_force.distances(X, X, "euclidean") + np.diag(np.full(80, 1e9))
    shares = [[brute_force.row_weights(line, k, weights, mass) for line in everything] for k in range(1, 80)]
    best = 1 + np.argmin((shares @ y - y) ** 2 @ mass)
    assert KNNRegressor(weights=weights, scale=None).fit(X, y, mass).n_neighbors_ == best > 1


@pytest.mark.parametrize("n_classes", [None, 3])
@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_the_sample_behind_auto_ignores_order_and_stands_for_the_table(n_classes, decimals):
    rng = np.random.default_rng(decimals)
    X = rng.normal(size=(6000, 3)).round(decimals)
    y = rng.integers(3, size=6000) if n_classes else rng.normal(size=6000)
    order, samples = rng.permutation(6000), []
    for rows, columns, targets in [
        (np.arange(6000), [0, 1, 2], y),
        (order, [2, 0, 1], (y + 1) % 3 if n_classes else y),
    ]:
        index = NeighborIndex(StandardScaler().fit_transform(X[rows][:, columns]))
        drawn, stands_for = choosing._sample(Ballots(index, targets[rows], n_classes), 300)
        samples.append(sorted(np.column_stack([X[rows[drawn]] + 0.0, y[rows[drawn]], stands_for]).tolist()))
        assert len(drawn) < 330 and 5000 < stands_for.sum() < 7000
    assert_allclose(*samples, rtol=1e-6)


@pytest.mark.parametrize("n", [1, 2, 3])
def test_auto_on_tiny_tables(n):
    assert KNNRegressor().fit(column(*range(n)), [0.1] * n).n_neighbors_ == 1
    assert KNNClassifier().fit(column(*range(n)), list("abc")[:n]).predict([[-1]]).tolist() == ["a"]


def test_a_million_rows_with_ten_values():
    rng = np.random.default_rng(0)
    x = rng.integers(10, size=1_000_000)
    y = x + rng.normal(size=len(x))
    means = np.bincount(x, y) / np.bincount(x)
    assert_allclose(KNNRegressor().fit(x[:, None], y).predict(x[:, None]), means[x], atol=1e-9)


def test_adding_a_class_and_duplicates_after_predicting():
    model = KNNClassifier(1, scale=None).fit(column(0, 0, 5), list("bbc"))
    assert model.predict([[0]]).tolist() == ["b"]
    model.add(column(*[0] * 98), ["a"] * 98)
    assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba([[0]]), [[0.98, 0.02, 0]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_neighbors": 5}, "n_neighbors is 5.* 3"),
        ({"n_neighbors": 0}, "at least 1"),
        ({"n_neighbors": 2.5}, "2.5"),
        ({"n_neighbors": True}, "True"),
        ({"n_neighbors": "best"}, "'auto'"),
        ({"metric": "chebyshev"}, "euclidean, manhattan"),
        ({"weights": "gaussian"}, "'uniform', 'distance'"),
        ({"weights": lambda d: -d}, "0 or more"),
        ({"weights": lambda d: d * np.nan}, "returned nan"),
        ({"weights": lambda d: d[:, 0]}, "shape"),
    ],
)
def test_bad_parameters_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        KNNRegressor(**options).fit(column(0, 1, 2), [0.5, 1, 2])


@pytest.mark.parametrize("n_classes", [None, 7])
def test_every_k_in_many_blocks_and_threads_equals_single_votes(monkeypatch, n_classes):
    monkeypatch.setattr("knn_tutorial._threads.thread_count", lambda: 3)
    monkeypatch.setattr("knn_tutorial.search._widening.thread_count", lambda: 3)
    rng = np.random.default_rng(0)
    X, Q = rng.normal(size=(2, 4000, 3)).round(1)
    targets = rng.integers(7, size=4000) if n_classes else rng.normal(size=4000)
    index, ks, weightings = NeighborIndex(X), [2, 9, 40], ["uniform", "distance"]
    together = np.full((2, len(Q), len(ks)), np.nan)
    for queries, block in predict_every_k(index, targets, ks, Q, weightings, n_classes):
        together[:, queries] = block
    for predictions, weights in zip(together, weightings, strict=True):
        single = np.array([vote(Ballots(index, targets, n_classes), Q, k, weights) for k in ks])
        assert_allclose(predictions.T, single.argmax(axis=2) if n_classes else single, atol=1e-12)
