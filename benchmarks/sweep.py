"""Scoring k = 1..76 on five folds: `sweep_k` against scikit-learn's `GridSearchCV(n_jobs=2)`.

The timed call is `sweep_k(X, y)` with all its defaults, so it includes `scale="auto"` and the search for
copied rows. The peer standardizes inside each fold and does not refit at the end. Given the peer's folds and
`scale="standard"`, the scores are checked to agree wherever no distances or votes can tie. The peer runs
once, with its worker processes started beforehand; `sweep_k` is short enough for noise to matter, so it gets
the best of three.

On the largest table the whole grid would take the peer many minutes, so it runs k = 10, 29, 48 and 67, the
middles of four equal stretches of the range, and its time is multiplied by 19. Its fits are independent and
their cost is close to linear in k. "Peer ks run" marks that row, and one table of 5,000 rows is timed both
ways, to show the error of the shortcut. `sweep_k` always runs all 76.
"""

import time

import numpy as np
import pandas as pd
from measure import best_time
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from knn_tutorial.study import sweep_k

ALL_KS = list(range(1, 77))
SOME_KS = [10, 29, 48, 67]
FOLDS = KFold(5, shuffle=True, random_state=0)
CASES = [  # rows, features, kind of table, the values of k that the peer runs
    (500, 8, "regression", ALL_KS),
    (500, 8, "2 classes", ALL_KS),
    (500, 8, "regression, DataFrame", ALL_KS),
    (500, 8, "regression, many ties", ALL_KS),
    (2_000, 384, "2 classes", ALL_KS),
    (5_000, 8, "regression", ALL_KS),
    (5_000, 8, "regression", SOME_KS),
    (5_000, 32, "2 classes", ALL_KS),
    (5_000, 32, "20 classes", ALL_KS),
    (5_000, 8, "regression, many ties", ALL_KS),
    (9_500, 4, "regression", ALL_KS),
    (20_000, 2, "10 classes", ALL_KS),
    (50_000, 3, "regression", ALL_KS),
    (50_000, 8, "regression", SOME_KS),
]


def make_table(rows: int, features: int, kind: str) -> tuple[np.ndarray | pd.DataFrame, np.ndarray]:
    """Normal features, or features of three levels for ties, and a noisy target, cut into any classes."""
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(rows, features)) * 1.0 if "ties" in kind else rng.normal(size=(rows, features))
    y = np.sin(X[:, 0]) + X[:, 1] + 0.3 * rng.normal(size=rows)
    if "classes" in kind:
        y = pd.qcut(y, int(kind.split()[0]), labels=False)
    return pd.DataFrame(X).add_prefix("x") if "DataFrame" in kind else X, y


def grid_search(X: np.ndarray | pd.DataFrame, y: np.ndarray, ks: list[int]) -> np.ndarray:
    """The peer's mean RMSE or error rate for each k."""
    classes = y.dtype.kind == "i"
    rule = KNeighborsClassifier() if classes else KNeighborsRegressor()
    search = GridSearchCV(
        Pipeline([("scale", StandardScaler()), ("knn", rule)]),
        {"knn__n_neighbors": ks},
        scoring="accuracy" if classes else "neg_root_mean_squared_error",
        cv=FOLDS,
        n_jobs=2,
        refit=False,
    )
    scores = search.fit(X, y).cv_results_["mean_test_score"]
    return 1 - scores if classes else -scores


def compare(rows: int, features: int, kind: str, peer_ks: list[int]) -> dict[str, object]:
    """Time both sides on one table."""
    X, y = make_table(rows, features, kind)
    start = time.perf_counter()
    theirs = pd.Series(grid_search(X, y, peer_ks), index=peer_ks)
    peer_seconds = (time.perf_counter() - start) * len(ALL_KS) / len(peer_ks)
    seconds = best_time(lambda: sweep_k(X, y))

    # The two libraries settle tied distances and tied votes differently.
    untied = [] if "ties" in kind else peer_ks
    if "classes" in kind:
        untied = ALL_KS[::2] if kind == "2 classes" else [1]
    scores = sweep_k(X, y, ALL_KS, FOLDS, scale="standard")
    ours = scores.groupby("k")["error_rate" if "classes" in kind else "rmse"].mean()
    np.testing.assert_allclose(ours[untied], theirs[untied])
    return {
        "rows": rows,
        "features": features,
        "table": kind,
        "peer_ks_run": len(peer_ks),
        "grid_search_seconds": peer_seconds,
        "sweep_k_seconds": seconds,
        "speedup": peer_seconds / seconds,
    }


def run() -> dict[str, pd.DataFrame]:
    """The timings, one row for each table."""
    grid_search(*make_table(500, 8, "regression"), SOME_KS)
    return {"sweep": pd.DataFrame([compare(*case) for case in CASES])}
