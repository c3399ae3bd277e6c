"""What every estimator shares: add, explain, and staying whole when something goes wrong."""

import copy
import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from estimators import each, each_estimator, fitted, make, outputs, untidy
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from knn_tutorial.knn import KNNClassifier, KNNRegressor
from knn_tutorial.plots import plot_explanation
from knn_tutorial.search import NeighborIndex


def interrupt_after(monkeypatch, cls, method):
    """Ctrl-C at the worst moment: when `method` has done all its work."""
    original = getattr(cls, method)

    def interrupted(*args):
        original(*args)
        raise KeyboardInterrupt

    monkeypatch.setattr(cls, method, interrupted)


@each_estimator
def test_added_rows_become_neighbors_without_retraining(name):
    model, (X, y) = fitted(name), untidy(name, 8, seed=1)
    learned, before = model._rule_state(), outputs(model, X)
    assert model.add(X.iloc[:, ::-1], y) is model
    np.testing.assert_equal(model._rule_state(), learned)
    distances, rows = model.kneighbors(X, 1)
    assert_allclose(distances, 0, atol=1e-6)
    assert_array_equal(rows.ravel(), 60 + np.arange(8))
    assert not np.array_equal(outputs(model, X), before)
    own = model.explain(X).query("query == neighbor")
    assert own["target"].tolist() == y.tolist()


@each_estimator
def test_adding_one_at_a_time_equals_adding_at_once(name):
    (X, y), (Q, _) = untidy(name, 8, seed=2), untidy(name, 8, seed=1)
    X, Q = X.assign(color=["pink", "teal"] * 4), Q.assign(color="teal")
    model = fitted(name)
    for i in range(len(X)):
        model.add(X[i : i + 1], y[i : i + 1])
    assert_allclose(outputs(model, Q), outputs(fitted(name).add(X, y), Q), rtol=1e-5)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "hamming"])
def test_without_scaling_adding_equals_refitting(metric):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.integers(9, size=400), "t": np.sort(rng.choice(list("uvwxyz"), 400))})
    y = pd.Series(np.sort(rng.choice(list("abcd"), 400))[::-1])
    model = KNNClassifier(5, metric, scale=None).fit(X[:50], y[:50])
    for start in range(50, 400, 7):
        model.add(X[start : start + 7], y[start : start + 7])
    whole = KNNClassifier(5, metric, scale=None).fit(X, y)
    assert model.classes_.tolist() == list("abcd")
    assert_allclose(model.predict_proba(X), whole.predict_proba(X), atol=1e-9)


def test_single_additions_rarely_copy_the_rows():
    model, copies = KNNRegressor(1).fit(np.arange(100.0)[:, None], np.arange(100.0)), 0
    for x in range(100, 1000):
        before = model.rows_.numbers
        copies += not np.may_share_memory(before, model.add([[x]], [x]).rows_.numbers)
    assert copies <= 6
    assert model.predict([[777.2]]) == 777


@each("Regressor")
def test_a_single_addition_does_not_rebuild_the_search(name, monkeypatch):
    model, (X, y) = fitted(name), untidy(name, 8, seed=1)
    monkeypatch.setattr(
        "knn_tutorial.search._store.Store.of", lambda *_: pytest.fail("The index was rebuilt.")
    )
    for i in range(len(X)):
        model.add(X[i : i + 1], y[i : i + 1])
    assert len(model.index_) == 68


def test_copies_of_a_model_grow_apart():
    model = KNNRegressor(1).fit([[0], [1], [2]], [0, 1, 2]).add([[3]], [3])
    twin = copy.copy(model)
    model.add([[9]], [10])
    twin.add([[9]], [20])
    assert (model.predict([[9]]), twin.predict([[9]])) == (10, 20)


def test_weights_may_start_with_added_rows():
    model = KNNRegressor(2).fit([[0], [9]], [10, 99]).add([[0]], [0], sample_weight=[3])
    assert model.predict([[0]]) == 2.5


@each("Classifier", "KNNGNN")
def test_a_new_class_is_for_the_classic_rule_only(name):
    model, (X, _) = fitted(name), untidy(name, 8, seed=1)
    if name == "KNNClassifier":
        assert model.add(X.iloc[[0] * 8], ["ant"] * 8).predict(X[:1]) == ["ant"]
        assert model.classes_.tolist() == ["ant", "cat", "dog"]
    else:
        with pytest.raises(ValueError, match="'ant'.*new class"):
            model.add(X, ["cat"] * 7 + ["ant"])
        assert model.classes_.tolist() == ["cat", "dog"] and len(model.rows_) == 60


@each_estimator
def test_add_is_all_or_nothing(name, monkeypatch):
    model, (X, y) = fitted(name), untidy(name, 8, seed=1)
    X = X.assign(color="pink")
    before = outputs(model, X)
    for table, target in [(X, y[:7]), (X, [*y[:7], None]), (X.assign(size=[0] * 7 + [np.inf]), y)]:
        with pytest.raises(ValueError):
            model.add(table, target)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_after(patch, NeighborIndex, "add")
        model.add(X, y)
    assert len(model.rows_) == len(model.index_) == 60
    assert_array_equal(outputs(model, X), before)
    assert model.add(X[4:], y[4:]).rows_.labels[60:].equals(X.index[4:])


@each_estimator
def test_an_interrupted_fit_leaves_the_model_as_it_was(name, monkeypatch):
    old, new, (X, y) = fitted(name), make(name), untidy(name, seed=1)
    before = outputs(old, X)
    interrupt_after(monkeypatch, type(old), "_fit_rule")
    for model in [old, new]:
        with pytest.raises(KeyboardInterrupt):
            model.fit(X, y)
    assert_array_equal(outputs(old, X), before)
    for call in [
        lambda: new.predict(X),
        lambda: new.explain(X),
        lambda: new.add(X, y),
        lambda: new.save("x"),
    ]:
        with pytest.raises(NotFittedError):
            call()


def test_a_refit_forgets_the_earlier_fit():
    model = (
        KNNClassifier(1).fit(pd.DataFrame({"a": [0]}), ["old"]).add([[1]], ["older"]).fit([[0, 0]], ["new"])
    )
    assert not hasattr(model, "feature_names_in_")
    assert model.classes_.tolist() == ["new"] and len(model.rows_) == 1


@each("Regressor")
def test_nothing_holds_on_to_a_discarded_model(name):
    model = make(name).fit(*untidy(name))
    model.explain(untidy(name, 8, seed=1)[0])
    parts = [weakref.ref(part) for part in (model, model.index_, model.rows_.numbers)]
    del model
    gc.collect()
    assert [part() for part in parts] == [None] * 3


def test_a_rule_that_gives_nan_is_an_error(monkeypatch):
    model = KNNRegressor(1).fit([[0]], [0])
    monkeypatch.setattr(KNNRegressor, "_predict_rule", lambda self, numbers: np.array([0, np.nan]))
    with pytest.raises(ValueError, match="row 1 is not finite"):
        model.predict([[0], [1]])


@each_estimator
def test_explain_speaks_in_the_users_labels(name):
    model, (_, y), (Q, _) = fitted(name), untidy(name), untidy(name, 8, seed=1)
    table = model.explain(Q)
    assert table.columns.tolist() == [
        "query",
        "neighbor",
        "distance",
        "target",
        "influence",
        "baseline",
        "contribution",
        "remainder",
    ]
    assert table["query"].unique().tolist() == Q.index.tolist()
    assert table["target"].tolist() == y[table["neighbor"]].tolist()
    assert np.isfinite(table["influence"]).all() and table["influence"].any()
    distances, rows = model.kneighbors(Q, 1)
    nearest = table.loc[table.groupby("query", sort=False)["distance"].idxmin()]
    assert nearest["neighbor"].tolist() == y.index[rows.ravel()].tolist()
    assert_allclose(nearest["distance"], distances.ravel(), rtol=1e-5)


@pytest.mark.parametrize("name", ["KNNClassifier", "KNNRegressor"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_classic_influences_add_up_to_the_prediction(name, weights):
    model, (Q, _) = make(name, weights=weights).fit(*untidy(name)), untidy(name, 8, seed=1)
    table = model.explain(Q)
    value = table["target"] == "dog" if name == "KNNClassifier" else table["target"]
    rebuilt = (table["influence"] * value).groupby(table["query"], sort=False).sum()
    assert_allclose(rebuilt, outputs(model, Q).reshape(8, -1)[:, -1], atol=1e-6)


@each_estimator
def test_an_explanation_is_drawn(name):
    table = fitted(name).explain(untidy(name, 8, seed=1)[0])
    ax = plot_explanation(table, "row 1-3", top=3, ax=Figure().subplots())
    own = table[table["query"] == "row 1-3"].set_index("neighbor")["contribution"]
    drawn = [label.get_text().partition(" → ")[0] for label in ax.get_yticklabels()[1:4]]
    assert_allclose([bar.get_width() for bar in ax.patches[:3]], own[drawn], atol=1e-12)
    assert_allclose(own[drawn].abs(), own.abs().nlargest(3))
    predicted = outputs(fitted(name), untidy(name, 8, seed=1)[0])[3].max()
    assert_allclose(ax.patches[-1].get_x() + ax.patches[-1].get_width(), predicted)


def test_rows_added_from_an_array_get_unused_labels():
    model = KNNRegressor(1).fit(pd.DataFrame({"x": [0, 1]}, index=[2, 3]), [0, 1]).add([[5], [6]], [5, 6])
    assert model.explain([[0], [5], [6]])["neighbor"].tolist() == [2, 4, 5]


def test_a_label_that_several_rows_share_earns_a_warning(recwarn):
    X = pd.DataFrame({"x": [0, 1, 2]})
    model = KNNRegressor(1).fit(X, [0, 1, 2]).add(pd.DataFrame({"x": [9]}), [9])
    assert model.explain(X[1:])["neighbor"].tolist() == [1, 2] and not recwarn
    with pytest.warns(UserWarning, match="Several training rows have the index label 0"):
        model.explain([[9]])
    with pytest.warns(UserWarning, match="Several queries have the index label 1"):
        model.explain(X.iloc[[2, 1, 1]])
