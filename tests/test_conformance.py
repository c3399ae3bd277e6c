"""The estimators inside scikit-learn's own checks and tools."""

import pickle

import numpy as np
import pytest
from estimators import each, each_estimator, fitted, make, outputs, untidy
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from knn_tutorial.knn import KNNClassifier, KNNRegressor


def expected_failures(estimator):
    reason = "A row of weight 2 takes one of the k places; a repeated row takes two."
    return {"check_sample_weight_equivalence_on_dense_data": reason}


# The checks fit tables of five rows, and ask for a fair score on others.
NETWORK = {"n_neighbors": 4, "hidden_size": 4, "mc_samples": 3, "max_epochs": 60}
CHECKED = [
    KNNClassifier(),
    KNNRegressor(),
    *(make(name, **NETWORK) for name in ["KNNGNNClassifier", "KNNGNNRegressor"]),
    make("LearnedKNNClassifier"),
    make("LearnedKNNRegressor"),
]


@parametrize_with_checks(CHECKED, expected_failed_checks=expected_failures)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@each_estimator
def test_clone_and_pickle(name):
    model, (X, y) = fitted(name), untidy(name)
    assert_array_equal(outputs(pickle.loads(pickle.dumps(model)), X), outputs(model, X))
    fresh = clone(model)
    assert not hasattr(fresh, "rows_")
    assert_allclose(outputs(fresh.fit(X, y), X), outputs(model, X), rtol=1e-5)


@pytest.mark.processes
@pytest.mark.parametrize("name", ["KNNClassifier", "KNNGNNRegressor", "LearnedKNNRegressor"])
def test_grid_search_over_a_pipeline_in_two_processes(name):
    X, y = untidy(name, 120)
    pipeline = make_pipeline(FunctionTransformer(), make(name))
    parameter, values = ("random_state", [0, 1]) if "Learned" in name else ("metric", ["gower", "manhattan"])
    grid = {f"{name.lower()}__{parameter}": values}
    search = GridSearchCV(pipeline, grid, cv=KFold(2), n_jobs=2, error_score="raise").fit(X, y)
    serial = [cross_val_score(make(name, **{parameter: v}), X, y, cv=KFold(2)).mean() for v in values]
    assert_allclose(search.cv_results_["mean_test_score"], serial, atol=1e-4)


@each("Regressor")
def test_permutation_importance(name):
    X, y = untidy(name)
    found = permutation_importance(fitted(name), X, y, n_repeats=2, random_state=0).importances_mean
    importance = dict(zip(X.columns, found, strict=True))
    assert importance["size"] != 0 and importance["owner"] == importance["empty"] == 0
    assert name != "KNNRegressor" or np.argmax(found) == 0


def test_an_automatic_task_tells_scikit_learn_what_it_is():
    model, (X, y) = fitted("KNNGNN"), untidy("KNNGNN")
    assert is_classifier(model) and is_regressor(make("KNNGNN", task="regression"))
    assert not hasattr(make("KNNGNN", task="regression"), "predict_proba")
    assert get_scorer("roc_auc")(model, X, y) == roc_auc_score(y, model.predict_proba(X)[:, 1])
