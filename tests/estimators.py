"""Every estimator in a quick setting, and one untidy table for all of them, so that networks compile once."""

import copy
import functools
import importlib

import numpy as np
import pandas as pd
import pytest

from knn_tutorial import ESTIMATORS

QUICK = {
    "knn": {"n_neighbors": 5},
    "gnn": {"n_neighbors": 5, "hidden_size": 4, "mc_samples": 3, "max_epochs": 2, "random_state": 0},
    "learned": {"random_state": 0},
}


def each(*endings):
    """Run a test on the estimators whose names end like this."""
    return pytest.mark.parametrize("name", [name for name in ESTIMATORS if name.endswith(endings)])


each_estimator = each("")


def make(name, **params):
    cls = getattr(importlib.import_module(f"knn_tutorial.{ESTIMATORS[name]}"), name)
    return cls(**QUICK[ESTIMATORS[name]] | params)


def classifies(name):
    return not name.endswith("Regressor")


def untidy(name, n=60, seed=0):
    """A table with every kind of column and gaps in most, and a target that suits the estimator."""
    rng = np.random.default_rng(seed)
    size = rng.normal(size=n)
    X = pd.DataFrame(
        {
            "size": size,
            "color": rng.choice(["red", "green", "blue"], n),
            "grade": pd.Categorical(rng.choice([1, 2], n)),
            "open": rng.random(n) < 0.5,
            "rooms": pd.array(rng.integers(1, 6, n), dtype="Int64"),
            "paid": pd.array(rng.random(n) < 0.5, dtype="boolean"),
            "sold": pd.Timestamp("2024-01-01", tz="Europe/Oslo")
            + pd.to_timedelta(rng.integers(0, 99, n), "D"),
            "constant": 7.0,
            "empty": np.nan,
            "owner": [f"person {seed}-{i}" for i in range(n)],
        },
        index=[f"row {seed}-{i}" for i in range(n)],
    )
    for start, column in enumerate(["size", "color", "rooms", "paid", "sold"]):
        X.loc[X.index[start::11], column] = None
    y = np.where(size > 0, "cat", "dog") if classifies(name) else 100 + 10 * size
    return X, pd.Series(y, index=X.index)


@functools.cache
def _fitted(name):
    return make(name).fit(*untidy(name))


def fitted(name):
    """A copy of the estimator fitted to `untidy`."""
    return copy.deepcopy(_fitted(name))


def outputs(model, X):
    return model.predict_proba(X) if model.task_ == "classification" else model.predict(X)
