"""KNNGNN: training, seeds, compiling, explanations and errors. Most fits share two compiled shapes."""

import os
import random
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from printed_form import printed_form
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from knn_tutorial import load_model
from knn_tutorial.backend import keras, ops
from knn_tutorial.datasets import load
from knn_tutorial.gnn import KNNGNN
from knn_tutorial.gnn import _estimator as estimator
from knn_tutorial.gnn import _training as training
from knn_tutorial.gnn.graph import LabelCode
from knn_tutorial.search import NeighborIndex

pytestmark = pytest.mark.xdist_group("gnn")
only_jax = pytest.mark.skipif(keras.backend.backend() != "jax", reason="JAX alone compiles and stacks")


def small(**settings):
    return KNNGNN(**{"n_neighbors": 5, "hidden_size": 10, "max_epochs": 6, "random_state": 0} | settings)


def table(n=90, d=3, classify=False, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (n, d))
    y = np.sin(3 * X[:, 0]) + X[:, 1]
    return X, np.array(["low", "mid", "top"])[np.digitize(y, [-0.5, 0.5])] if classify else y


def planned_run(model, X, y):
    data = training.TrainingGraphs(X, y, LabelCode.of(y, False), NeighborIndex(X).query(None, 5)[1])
    [run] = training.plan_runs(training.Recipe.of(model), data)
    return run


def outputs(model, X):
    return model.predict_proba(X) if model.task_ == "classification" else model.predict(X)


def test_the_defaults_learn_ionosphere_and_follow_the_schedule():
    X, y = load("ionosphere")
    model = KNNGNN(random_state=0).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.85
    epochs = model.history_.learning_rate.value_counts(sort=False)
    np.testing.assert_allclose(epochs.index, [1e-3, 1e-4])
    assert epochs.iloc[0] >= 10 and epochs.iloc[1] >= 5 and isinstance(model.model_, keras.Model)


@pytest.mark.parametrize("classify", [False, True])
def test_predictions_and_influences_are_those_of_the_printed_network(classify):
    """Covers padding, scaling and the graphs of `predict`, with neighbors found by sorting."""
    (X, y), Q = table(classify=classify), table(4, seed=1)[0]
    model = small(scale=None, dropout=0).fit(X, y)
    rows = np.argsort(np.linalg.norm(Q[:, None] - X, axis=2), axis=1)[:, :5]
    center, radius = (0, 1) if classify else ((y.max() + y.min()) / 2, np.ptp(y) / 2)
    labels = y[:, None] == model.classes_ if classify else (y[:, None] - center) / radius

    def printed(labels):
        points = np.concatenate([Q[:, None], X[rows]], axis=1)
        return center + radius * ops.convert_to_numpy(printed_form(model.model_, points, labels))

    whole, changes = printed(labels[rows]), []
    np.testing.assert_allclose(outputs(model, Q), whole.squeeze(), atol=1e-5)
    np.testing.assert_allclose(
        center + radius * model.model_.predict(model.graphs(Q), verbose=0), whole, atol=1e-5
    )
    for j in range(5):
        changed = labels[rows]
        if classify:
            winner, second = np.argsort(-whole)[:, :2].T
            agrees = changed[range(4), j, winner]
            changed[:, j], step = np.eye(3)[np.where(agrees, second, winner)], np.where(agrees, 1, -1)
        else:
            step = y[rows[:, j]] - y.mean()
            step = np.sign(step) * np.maximum(np.abs(step), 0.05 * radius)
            changed[:, j, 0] -= step / radius
        changes.append((whole - printed(changed))[range(4), whole.argmax(1)] / step)
    found = model.explain(Q).set_index(["query", "neighbor"]).influence
    found = found[[(query, row) for query in range(4) for row in rows[query]]]
    np.testing.assert_allclose(found, np.column_stack(changes).ravel(), atol=1e-4)


@pytest.mark.parametrize("classify", [False, True])
def test_starting_from_the_vote_needs_little_training_and_survives_both_kinds_of_file(classify, tmp_path):
    (X, y), (Q, truth) = table(classify=classify), table(200, classify=classify, seed=1)
    model = small(start_from_vote=True, dropout=0, max_epochs=2).fit(X, y)
    assert model.score(Q, truth) > max(0.6, small(max_epochs=2).fit(X, y).score(Q, truth))
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(outputs(load_model(tmp_path / "model"), Q), outputs(model, Q))
    model.model_.save(tmp_path / "network.keras")
    raw = ops.convert_to_numpy(keras.saving.load_model(tmp_path / "network.keras")(model.graphs(Q)))
    np.testing.assert_allclose(model.rule_.code.decode(raw), outputs(model, Q), atol=1e-5)


def test_the_training_graphs_leave_each_row_out_and_freezing_changes_no_prediction():
    X, y = table()
    model = small(scale=None).fit(X, y)
    rows = np.argsort(np.linalg.norm(X[:, None] - X, axis=2), axis=1)[:, 1:6]
    (nodes, edges), before = model.graphs(), model.predict(X)
    np.testing.assert_allclose(edges[:, :5], np.abs(X[rows] - X[:, None]), atol=1e-6)
    np.testing.assert_allclose(nodes[:, 1:, 0], 2 * (y[rows] - y.min()) / np.ptp(y) - 1, atol=1e-6)
    model.model_.trainable = False
    np.testing.assert_array_equal(model.predict(X), before)


@pytest.mark.processes
def test_global_keras_settings_change_no_result(tmp_path):
    X, y = table()
    model = small().fit(X, y)
    model.save(tmp_path / "model")
    code = """
import sys, numpy as np
from knn_tutorial.backend import keras
keras.config.set_floatx("float16")
keras.config.set_dtype_policy("mixed_bfloat16")
from sklearn.base import clone
from test_gnn import load_model, table
model, (X, y) = load_model(sys.argv[1] + "/model"), table()
np.save(sys.argv[1] + "/found.npy", [model.predict(X), clone(model).fit(X, y).predict(X)])
"""
    subprocess.run([sys.executable, "-c", code, tmp_path], cwd=os.path.dirname(__file__), check=True)
    np.testing.assert_allclose(np.load(tmp_path / "found.npy"), [model.predict(X)] * 2, atol=1e-6)


@only_jax
@pytest.mark.forks
@pytest.mark.parametrize("use", ["model.predict(X)", "import keras; keras.ops.ones(2)"])
def test_a_fork_after_loading_predicts_and_a_later_one_says_what_to_do(use):
    code = f"""
import os, signal
from estimators import untidy
from knn_tutorial import load_model
model, (X, _) = load_model("saved_models/1/KNNGNN.knn"), untidy("KNNGNN", 2)
for _ in range(2):
    if not os.fork():
        signal.alarm(120)
        try:
            print(len(model.predict(X)), flush=True)
        except RuntimeError as error:
            print(error, flush=True)
        os._exit(0)
    os.wait()
    {use}
"""
    lines = subprocess.check_output([sys.executable, "-c", code], cwd=os.path.dirname(__file__), text=True)
    early, late = lines.splitlines()
    assert early == "2" and "'spawn'" in late


@pytest.mark.processes
def test_without_jax_only_the_network_is_refused():
    code = """
import sys
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in ("jax", "tensorflow") else find(name, *rest)
from knn_tutorial.datasets import load
from knn_tutorial.knn import KNNClassifier
from knn_tutorial.learned import LearnedKNNClassifier
from knn_tutorial.reproduce import run_experiment, stored_results
for model in KNNClassifier(metric="learned"), LearnedKNNClassifier():
    assert model.fit(*load("iris")).score(*load("iris")) > 0.9
assert len(stored_results()) and run_experiment("iris", methods="uniform", seeds=0).error.max() < 0.5
assert "keras" not in sys.modules
import knn_tutorial.gnn
"""
    environment = {name: value for name, value in os.environ.items() if name != "KERAS_BACKEND"}
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert "ModuleNotFoundError: KNNGNN needs" in result.stderr, result.stderr


def test_the_weights_of_the_best_validation_epoch_are_kept():
    X, y = table(30)
    y = np.random.default_rng(0).normal(size=30)  # noise, so that later epochs are worse
    run = planned_run(small(max_epochs=40), X, y)
    neighbors, code = run.data.neighbors, run.data.code
    training.train([run])
    rows, losses = run.validation_rows, run.history().val_loss
    assert (len(rows), len(run.training_rows)) == (6, 24) and losses.iloc[-1] > 1.001 * losses.min()
    points = np.concatenate([X[rows, None], X[neighbors[rows]]], axis=1)
    found = ops.convert_to_numpy(printed_form(run.network, points, code.encode(y[neighbors[rows]])))
    assert np.mean((found - code.encode(y[rows])) ** 2) == pytest.approx(losses.min(), rel=1e-4)


@pytest.mark.parametrize("copies", [True, False])
def test_a_row_is_not_its_own_neighbor_and_its_copies_stay_with_it(copies, monkeypatch):
    runs = []
    monkeypatch.setattr(estimator, "train", lambda planned, report: runs.extend(planned))
    X, y = table(40)
    small().fit(np.tile(X, (8, 1)), np.tile(y, 8) + (0 if copies else np.arange(320) / 100))
    [run], rows = runs, np.arange(320)[:, None]
    assert (run.data.neighbors != rows).all() and ((run.data.neighbors % 40 == rows % 40) != copies).all()
    assert bool(set(run.validation_rows % 40) & set(run.training_rows % 40)) != copies


def test_the_search_over_p_keeps_the_best_of_three():
    X, y = table(40)
    alone = {p: small(n_neighbors=1, message_steps=1, hidden_size=p).fit(X, y) for p in (10, 20, 50)}
    best = min(alone, key=lambda p: alone[p].history_.val_loss.min())
    searched = small(n_neighbors=1, message_steps=1, hidden_size="auto").fit(X, y)
    assert searched.hidden_size_ == best
    np.testing.assert_array_equal(searched.predict(X), alone[best].predict(X))


def test_a_seed_fixes_the_model_and_global_state_is_left_alone():
    X, y = table()
    before = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]  # noqa: NPY002
    first, again, other, free = (small(random_state=seed).fit(X, y).predict(X) for seed in (1, 1, 2, None))
    assert before == (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2])  # noqa: NPY002
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other) and not np.allclose(first, free)


def test_dropout_passes_are_averaged_and_do_not_depend_on_the_batch():
    X, y = table(classify=True)
    model = small().fit(X, y)
    assert model.rule_.masks.shape == (30, 10) and 0.03 < np.mean(model.rule_.masks == 0) < 0.2
    whole = model.predict_proba(X)
    np.testing.assert_allclose(
        np.vstack([model.predict_proba(X[[i]]) for i in (70, 3)]), whole[[70, 3]], 1e-5
    )
    model.rule_.masks = np.ones_like(model.rule_.masks)
    assert not np.allclose(model.predict_proba(X), whole, atol=1e-5)


@pytest.mark.parametrize("factor, offset", [(1e9, 0), (1e-9, 0), (1, 1e9), (1e300, 0)])
def test_targets_and_features_in_any_units(factor, offset):
    X, y = table()
    expected = small().fit(X, y).predict(X)
    moved = X * [1e6, 1e-6, 1] + [0, 0, 1e6]
    found = small(task="regression").fit(moved, y * factor + offset).predict(moved)
    np.testing.assert_allclose((found - offset) / factor, expected, atol=1e-3)


@pytest.mark.parametrize("metric", ["manhattan", "euclidean", "mahalanobis"])
def test_a_file_sorted_by_class_trains_well_under_each_distance(metric):
    (X, y), (Q, truth) = table(200, 2, classify=True), table(200, 2, classify=True, seed=1)
    order = np.argsort(y)
    assert small(metric=metric, max_epochs=25).fit(X[order], y[order]).score(Q, truth) > 0.8


def test_tied_neighbors_come_from_every_part_of_a_file_sorted_by_class():
    X = np.repeat([[0.0], [1]], 100, axis=0)
    y = np.tile(np.repeat(["first", "second"], 50), 2)
    nodes, _ = small(n_neighbors=15, max_epochs=1, message_steps=1).fit(X, y).graphs([[0], [1]])
    assert (nodes[:, 1:, :2].sum(axis=1) >= 3).all()


def test_the_padding_of_the_rows_changes_no_result(monkeypatch):
    X, y = table()
    expected = small(batch_size=20).fit(X, y).predict(X)
    monkeypatch.setattr(training, "_capacity", lambda n_rows: n_rows)
    np.testing.assert_allclose(small(batch_size=20).fit(X, y).predict(X), expected, atol=1e-6)


@contextmanager
def compilations():
    import jax.monitoring

    events = []

    def listen(event, seconds, **details):
        events.extend([event] * event.endswith("backend_compile_duration"))

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield events
    jax.monitoring.clear_event_listeners()


@only_jax
def test_similar_tables_and_other_row_counts_compile_nothing():
    with compilations() as first:
        small(n_neighbors=2, message_steps=2).fit(*table(90, 3, classify=True)).predict(table(20, 3)[0])
    with compilations() as later:
        for n, d in [(89, 3), (300, 5), (2600, 8)]:
            model = small(n_neighbors=2, message_steps=2).fit(*table(n, d, classify=True))
            for rows in (1, 19, 21, 700):
                model.predict(table(rows, d)[0])
    assert first and not later


@only_jax
def test_the_folds_of_a_large_table_share_one_program():
    X, y = table(5000)
    model = small(n_neighbors=1, message_steps=1, max_epochs=1)
    with compilations() as first:
        model.fit(X, y).predict(X[:1])
    with compilations() as later:
        for n_folds in (3, 7):
            cross_val_score(model, X, y, cv=n_folds, error_score="raise")
    assert first and not later


@only_jax
def test_networks_trained_together_equal_those_trained_alone():
    def plan():
        runs = []
        for seed, (n, max_epochs) in enumerate([(40, 500), (61, 7), (33, 500)]):
            X, y = table(n, seed=seed)
            y = y + np.random.default_rng(seed).normal(size=n)
            runs.append(planned_run(small(random_state=seed, max_epochs=max_epochs), X, y))
        return runs

    together, alone = plan(), plan()
    training.train(together)
    assert len({tuple(run.history().learning_rate) for run in together}) == 3, "each has its own schedule"
    for one, other in zip(alone, together, strict=True):
        training.train([one])
        pd.testing.assert_frame_equal(one.history(), other.history(), rtol=1e-3)
        np.testing.assert_allclose(one.best_weights, other.best_weights, atol=1e-4)


def test_a_diverged_loss_is_an_error(monkeypatch):
    monkeypatch.setattr(training.Schedule, "rate", 1e38)
    model, (X, y) = small(), table()
    with pytest.raises(FloatingPointError, match="diverged"):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize(
    "name, value",
    [("n_neighbors", k) for k in (0, 2.5, "auto", True, 90, 10**6)]
    + [("hidden_size", p) for p in (0, "big", 10**6)]
    + [("dropout", share) for share in (1, -0.1, "0.1", np.nan)]
    + [
        ("batch_size", 0),
        ("max_epochs", 0),
        ("message_steps", 0),
        ("mc_samples", 0),
        ("verbose", "loud"),
        ("start_from_vote", "no"),
    ]
    + [("metric", "chebyshev"), ("scale", "minmax"), ("task", "ranking"), ("random_state", -1)],
)
def test_a_bad_parameter_is_named_before_training(name, value, monkeypatch):
    monkeypatch.setattr(estimator, "train", None)
    with pytest.raises(ValueError, match=name):
        small(**{name: value}).fit(*table())


@pytest.mark.parametrize("verbose, shown", [(True, True), (False, False), ("auto", False)])
def test_progress_is_shown_on_request(verbose, shown, capsys):
    small(verbose=verbose).fit(*table())
    assert ("validation loss" in capsys.readouterr().err) == shown


@pytest.mark.processes
@pytest.mark.skipif(find_spec("tensorflow") is not None, reason="Keras' own default is then usable")
@pytest.mark.parametrize(
    "variable, saved, expected",
    [
        (None, None, "jax"),
        (None, "tensorflow", "jax"),
        ("numpy", None, "numpy"),
        (None, "numpy", "numpy"),
        (None, "", "jax"),
    ],
)
def test_jax_is_the_default_and_a_choice_is_respected(variable, saved, expected, tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "KERAS_BACKEND"}
    environment |= {"KERAS_HOME": str(tmp_path)} | ({"KERAS_BACKEND": variable} if variable else {})
    if saved is not None:
        (tmp_path / "keras.json").write_text(saved and f'{{"backend": "{saved}"}}')
    code = """
import os
from knn_tutorial.backend import keras
print(keras.backend.backend(), os.environ.get("KERAS_BACKEND"))
"""
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.split() == [expected, str(variable)], "the variable is left as it was"


@pytest.mark.processes
@only_jax
@pytest.mark.skipif(find_spec("jax_plugins") is not None, reason="a real plug-in is installed")
@pytest.mark.parametrize(
    "plug_in, own_setting, expected",
    [(False, {}, "None"), (True, {}, "false"), (True, {"XLA_CLIENT_MEM_FRACTION": "0.5"}, "None")],
)
def test_preallocation_is_turned_off_only_beside_a_gpu(plug_in, own_setting, expected, tmp_path):
    if plug_in:
        (tmp_path / "jax_plugins").mkdir()  # `python -c` imports from its folder
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XLA_")}
    code = "import os, knn_tutorial.backend; print(os.environ.get('XLA_PYTHON_CLIENT_PREALLOCATE'))"
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=environment | own_setting, cwd=tmp_path
    )
    assert printed.decode().strip() == expected
