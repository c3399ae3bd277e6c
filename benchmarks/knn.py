"""`fit` and `predict`: the kNN estimators against a scikit-learn pipeline with a scaler.

The peer is `StandardScaler` followed by `KNeighborsRegressor` or `KNeighborsClassifier`, with k = 10. It is
timed with `n_jobs=None` and with `n_jobs=2`, and the faster counts. Ours has its default, `scale="auto"`.
With `scale="standard"`, its predictions are checked to agree where no distances or votes tie. Features are
standard normal, except in "duplicates", where each has three levels. The queries are a quarter as many as the
rows, and at most 5,000. In "cosine", the way to search embeddings, both sides use that metric and no scaling.

"One row at a time" is the mean time of `predict` on a single row, once the model has answered a first batch.
The last table is the price of the default `n_neighbors="auto"`, which scikit-learn does not offer: it
compares up to 128 values of k inside `fit`.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from measure import best_time
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from knn_tutorial.knn import KNNClassifier, KNNRegressor

K, SINGLE_ROWS = 10, 30
WHOLE = [  # rows, features, kind of table
    (150, 4, "classification"),
    (150, 4, "classification, DataFrame"),
    (1_000, 20, "regression"),
    (1_000, 20, "regression, DataFrame"),
    (1_000, 784, "regression"),
    (1_000, 784, "classification, cosine"),
    (3_000, 50, "classification"),
    (10_000, 4, "regression"),
    (10_000, 20, "classification"),
    (10_000, 100, "regression, DataFrame"),
    (10_000, 384, "classification, cosine"),
    (100_000, 8, "regression"),
    (100_000, 32, "classification, DataFrame"),
    (100_000, 4, "regression, duplicates"),
    (1_000_000, 4, "regression"),
    (1_000_000, 4, "classification, DataFrame"),
    (1_000_000, 20, "regression"),
]
ONE_ROW = [
    (150, 4, "classification"),
    (150, 4, "classification, DataFrame"),
    (10_000, 20, "regression"),
    (100_000, 4, "regression, DataFrame"),
    (100_000, 32, "classification"),
    (1_000_000, 20, "regression"),
]


def make_table(rows: int, features: int, kind: str) -> tuple[Any, np.ndarray, Any]:
    """Training rows, their targets, and queries."""
    rng = np.random.default_rng(0)
    shape = (rows + min(rows // 4, 5_000), features)
    X = rng.integers(3, size=shape) * 1.0 if "duplicates" in kind else rng.normal(size=shape)
    y = np.sin(X[:rows, 0]) + X[:rows, 1] + 0.3 * rng.normal(size=rows)
    table = pd.DataFrame(X).add_prefix("x") if "DataFrame" in kind else X
    return table[:rows], np.digitize(y, [-0.5, 0.5]) if "classification" in kind else y, table[rows:]


def models(kind: str, features: int) -> list[Any]:
    """Ours, and then the peers. Past 15 features scikit-learn takes both cores whatever `n_jobs` says."""
    ours, theirs = (
        (KNNClassifier, KNeighborsClassifier) if "class" in kind else (KNNRegressor, KNeighborsRegressor)
    )
    if "cosine" in kind:
        return [ours(K, metric="cosine", scale=None), theirs(K, metric="cosine")]
    jobs = [None, 2] if features <= 15 else [None]
    return [ours(K), *(make_pipeline(StandardScaler(), theirs(K, n_jobs=n)) for n in jobs)]


def line(rows: int, features: int, kind: str, seconds: list[float]) -> dict[str, object]:
    """One row of a table, from the times of `models`."""
    return {
        "rows": rows,
        "features": features,
        "table": kind,
        "knn_milliseconds": 1e3 * seconds[0],
        "scikit_learn_milliseconds": 1e3 * min(seconds[1:]),
        "speedup": min(seconds[1:]) / seconds[0],
    }


def repeats(rows: int) -> int:
    """Short runs are the noisiest, and the cheapest to repeat."""
    return int(np.clip(200_000 // rows, 1, 15))


def whole(rows: int, features: int, kind: str) -> dict[str, object]:
    """Time `fit` and one `predict` of all the queries."""
    X, y, Q = make_table(rows, features, kind)
    ours, *peers = models(kind, features)

    def fit_and_predict(model: Any) -> np.ndarray:
        return model.fit(X, y).predict(Q)

    seconds = [best_time(partial(fit_and_predict, model), repeats(rows)) for model in (ours, *peers)]
    if "duplicates" not in kind:
        ours.set_params(scale=None if "cosine" in kind else "standard").fit(X, y)
        method = "predict_proba" if "class" in kind else "predict"
        np.testing.assert_allclose(*(getattr(m, method)(Q[:100]) for m in (ours, peers[0])), atol=1e-9)
    return line(rows, features, kind, seconds)


def one_row(rows: int, features: int, kind: str) -> dict[str, object]:
    """Time `predict` on single rows."""
    X, y, Q = make_table(rows, features, kind)
    singles = [Q[i : i + 1] for i in range(SINGLE_ROWS)]

    def seconds_a_row(model: Any) -> float:
        model.fit(X, y).predict(Q[:SINGLE_ROWS])
        return best_time(lambda: [model.predict(row) for row in singles], 2) / SINGLE_ROWS

    return line(rows, features, kind, [seconds_a_row(model) for model in models(kind, features)])


def automatic(rows: int, features: int) -> dict[str, object]:
    """Time `fit` and `predict` with k given and with k chosen."""
    X, y, Q = make_table(rows, features, "regression")

    def milliseconds(k: int | str) -> float:
        return 1e3 * best_time(lambda: KNNRegressor(k).fit(X, y).predict(Q), repeats(rows))

    return {
        "rows": rows,
        "features": features,
        "fixed_k_milliseconds": milliseconds(K),
        "auto_milliseconds": milliseconds("auto"),
    }


def run() -> dict[str, pd.DataFrame]:
    """Whole tables, single rows, and the automatic k."""
    return {
        "fit_and_predict": pd.DataFrame(whole(*case) for case in WHOLE),
        "one_row_at_a_time": pd.DataFrame(one_row(*case) for case in ONE_ROW),
        "automatic_k": pd.DataFrame(
            automatic(*case)
            for case in [(150, 4), (1_000, 784), (10_000, 4), (10_000, 20), (100_000, 8), (1_000_000, 4)]
        ),
    }
