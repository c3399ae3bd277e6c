"""Fitting a density and scoring 2,000 queries: `KNNDensity` with k = 10 against scikit-learn.

scikit-learn has no kNN density. The like-for-like peer is `NearestNeighbors(n_jobs=2)` followed by the
formula, and its results are checked to agree. `KernelDensity` is what its users would reach for: a
different estimator, timed with Scott's bandwidth and `rtol=1e-4` on 100 of the queries, with the scoring time
multiplied by 20. Rows and queries are standard normal.
"""

import numpy as np
import pandas as pd
from measure import best_time
from sklearn.neighbors import KernelDensity, NearestNeighbors

from knn_tutorial.density import KNNDensity, log_ball_volume, log_density

K, QUERIES, KERNEL_QUERIES = 10, 2_000, 100


def with_scikit_learn(X: np.ndarray, Q: np.ndarray) -> np.ndarray:
    """The same estimate from scikit-learn's search."""
    r = NearestNeighbors(n_neighbors=K, n_jobs=2).fit(X).kneighbors(Q)[0][:, -1]
    return log_density(K, len(X), log_ball_volume(r, X.shape[1]))


def compare(rows: int, features: int) -> dict[str, float]:
    """Time the three on one table."""
    X, Q = np.split(np.random.default_rng(0).normal(size=(rows + QUERIES, features)), [rows])
    repeats = 15 if rows <= 10_000 else 3  # short runs are the noisiest, and the cheapest to repeat
    seconds = best_time(lambda: KNNDensity(K).fit(X).score_samples(Q), repeats)
    peer_seconds = best_time(lambda: with_scikit_learn(X, Q), repeats)
    np.testing.assert_allclose(KNNDensity(K).fit(X).score_samples(Q), with_scikit_learn(X, Q))
    kernel = KernelDensity(bandwidth="scott", rtol=1e-4)
    kernel_seconds = best_time(lambda: kernel.fit(X), 1)
    kernel_seconds += (
        best_time(lambda: kernel.score_samples(Q[:KERNEL_QUERIES]), 1) * QUERIES / KERNEL_QUERIES
    )
    return {
        "rows": rows,
        "features": features,
        "knn_density_seconds": seconds,
        "nearest_neighbors_seconds": peer_seconds,
        "kernel_density_seconds": kernel_seconds,
        "speedup_over_faster_peer": min(peer_seconds, kernel_seconds) / seconds,
    }


def run() -> dict[str, pd.DataFrame]:
    """The timings, one row for each table."""
    return {"density": pd.DataFrame([compare(n, d) for n in (1_000, 10_000, 100_000) for d in (2, 8, 64)])}
