"""`NeighborIndex` against brute force, on every engine."""

import copy
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import brute_force
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from threadpoolctl import ThreadpoolController, threadpool_limits

from knn_tutorial import _threads as threads
from knn_tutorial.distances import METRICS, fit_metric
from knn_tutorial.search import NeighborIndex
from knn_tutorial.search import _engines as engines
from knn_tutorial.search import _store as store
from knn_tutorial.search import _ties as ties
from knn_tutorial.search import _widening as widening
from knn_tutorial.search._embedding import Embedding


@pytest.fixture(params=["scan", "tree", "flat", "flat without faiss"])
def engine(request, monkeypatch):
    """Make even a small table go through one engine, in many blocks."""

    def choose(embedding, points):
        if request.param == "tree":
            return engines.Tree
        return engines.Product if embedding.power == 2 else engines.AbsoluteSums

    monkeypatch.setattr(engines, "choose_engine", choose)
    monkeypatch.setattr(store, "_SMALL_SCAN", 2**40 if request.param == "scan" else 0)
    monkeypatch.setattr(store, "_FEW_QUERIES", 0)
    monkeypatch.setattr(widening, "_BLOCK_PAIRS", 2**11)
    monkeypatch.setattr(widening, "_FEWEST_FOR_TRIAL", 64)
    monkeypatch.setattr(widening, "_WORTH_A_TRIAL", 0)
    monkeypatch.setattr(widening, "_WORTH_THREADS", 0)
    if request.param == "flat without faiss":
        monkeypatch.setattr(engines, "_faiss_manhattan", engines._sklearn_manhattan)


def assert_nearest(found, everything, k):
    """`found` must be the k smallest of each line, with ties in order of position."""
    expected = np.array([np.argsort(brute_force.ranks(line)[0], kind="stable")[:k] for line in everything])
    assert_array_equal(found[1], expected)
    assert_allclose(found[0], np.take_along_axis(everything, expected, axis=1), rtol=1e-6, atol=1e-12)
    assert (np.diff(found[0]) >= 0).all()


@pytest.mark.parametrize("kind", brute_force.KINDS)
def test_every_engine_agrees_with_brute_force(engine, kind):
    rng = np.random.default_rng(brute_force.KINDS.index(kind))
    for metric in METRICS:
        k, d = int(rng.integers(1, 12)), int(rng.integers(3, 9))
        rows, mismatch = brute_force.awkward_table(kind, 530, d, rng)
        if (kind, metric) == ("offset", "cosine"):
            continue  # every angle is then about 1e-8, and rounding decides the order
        X, Q = rows[:500], rows[490:]
        index = NeighborIndex(X, metric, mismatch)
        assert_nearest(index.query(Q, k), brute_force.distances(Q, X, metric, mismatch), k)


@pytest.mark.parametrize("kind", ["normal", "grid", "duplicates", "codes"])
@pytest.mark.parametrize("n_groups", [2, 60])
def test_each_row_among_the_other_groups(engine, kind, n_groups):
    rng = np.random.default_rng(2)
    X, mismatch = brute_force.awkward_table(kind, 280, 4, rng)
    groups, among = rng.integers(-1, n_groups, size=280), rng.integers(280, size=300)
    everything = brute_force.distances(X, X, "euclidean", mismatch)
    everything[((groups == groups[:, None]) & (groups >= 0)) | np.eye(280, dtype=bool)] = np.inf
    index = NeighborIndex(X, mismatch=mismatch).apart(groups)
    assert_nearest(index.query(None, 6, among), everything[among], 6)
    with pytest.raises(ValueError, match=f"each has {np.isfinite(everything).sum(axis=1).min()} others"):
        index.query(None, 279)


@pytest.mark.parametrize("kind", ["normal", "grid", "duplicates", "codes"])
def test_each_row_among_the_others_after_adding(engine, kind):
    rng = np.random.default_rng(1)
    X, mismatch = brute_force.awkward_table(kind, 280, 4, rng)
    for metric in METRICS:
        index = NeighborIndex(X[:220], metric, mismatch).add(X[220:221]).add(X[221:])
        everything = brute_force.distances(X, X, metric, mismatch, fitted=X[:220])
        np.fill_diagonal(everything, np.inf)
        assert_nearest(index.query(None, 4), everything, 4)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("d", [3, 24])
def test_a_larger_table_on_the_engine_it_chooses(metric, d):
    rows = np.random.default_rng(d).normal(size=(12_020, d)).round(1)
    X, Q = rows[20:], rows[:20]
    index, everything = NeighborIndex(X, metric), brute_force.distances(Q, X, metric)
    together = index.query(Q, 7)
    assert_nearest(together, everything, 7)
    assert_nearest(index.query(Q[:1], 7), everything[:1], 7)


@pytest.mark.parametrize("town_size", [1, 1e-3, 1e-7])
def test_many_neighbors_in_few_dimensions_need_the_tree_only_where_float32_blurs(town_size):
    rng = np.random.default_rng(0)
    rows = town_size * rng.normal(size=(2100, 3)) + rng.integers(2, size=(2100, 1))
    X, Q = rows[100:], rows[:100]
    index = NeighborIndex(X)
    assert_nearest(index.query(Q, 60), cdist(Q, X), 60)
    built = vars(index.store.segments[0].engine.search)
    assert "product" in built and ("tree" in built) == (town_size < 1)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("d", [12, 1500])
@pytest.mark.parametrize("query_size", [1e-7, 1, 1e7])
def test_a_floor_holds_where_float32_cannot_rank_the_points(metric, d, query_size):
    rng = np.random.default_rng(d)
    signs = rng.choice([-1.0, 1], size=(150, d))
    X = np.vstack([signs, -signs]) + 1e-7 * rng.normal(size=(300, d))  # corners of a cube, barely moved
    Q = query_size * rng.choice([-1.0, 1], size=(40, d))
    found, floor = engines.Engine(fit_metric(metric, X, np.zeros(d)), X)(Q, 6)
    others = cdist(Q, X, "cityblock" if metric == "manhattan" else metric)
    assert (floor > 0.99 * np.sort(others)[:, 5]).all()
    np.put_along_axis(others, found, np.inf, axis=1)
    assert (floor <= others.min(axis=1)).all()


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize(("unit", "outlier"), [(1e-60, 1e-60), (1e60, 1e60), (1, 1e40), (1e-30, 1e30)])
def test_numbers_outside_the_range_of_float32(engine, metric, unit, outlier):
    X = np.random.default_rng(0).normal(size=(300, 6)) * unit
    X[0] = outlier
    Q = np.vstack([X[:9] * 1.1, np.full(6, 1e120)])
    distances, rows = NeighborIndex(X, metric).query(Q, 3)
    assert_nearest((distances / unit, rows), brute_force.distances(Q, X, metric) / unit, 3)


def test_rows_without_any_spread(engine):
    for metric in METRICS:
        index = NeighborIndex([[1.0, 2]], metric).add(np.arange(600.0).reshape(-1, 2))
        X = index.rows
        assert_nearest(index.query(X[:5], 2), brute_force.distances(X[:5], X, metric, fitted=X[:1]), 2)


@pytest.mark.parametrize("n_queries", [1, 200_000])
def test_large_offsets(n_queries):
    distances, rows = NeighborIndex(1e9 + np.array([[0], [3], [7]])).query(
        np.full((n_queries, 1), 1e9 + 6), 3
    )
    assert (distances == [1, 3, 6]).all() and (rows == [2, 1, 0]).all()


def test_rounding_does_not_split_a_tie_between_large_numbers():
    distances, rows = NeighborIndex([[1e7 + 0.3], [1e7 + 0.1]]).query([[1e7 + 0.2]], 2)
    assert distances[0, 0] == distances[0, 1] and rows.tolist() == [[0, 1]]


def test_a_huge_column_does_not_blur_a_small_one():
    assert NeighborIndex([[1.7e18, 0.3], [1.7e18, 0.2]]).query([[1.7e18, 0]], 1)[1].tolist() == [[1]]


def test_a_duplicate_is_a_neighbor_but_the_row_itself_is_not():
    distances, rows = NeighborIndex([[0], [0], [5]]).query(None, 2)
    assert rows.tolist() == [[1, 2], [0, 2], [0, 1]] and distances.tolist() == [[0, 5], [0, 5], [5, 5]]


def test_singular_covariance_comes_from_the_stored_rows_alone():
    index = NeighborIndex([[0, 0], [1, 2], [2, 4]], "mahalanobis").add([[100, 200]])
    assert_allclose(index.query([[0, 0], [50, -9]], 4)[0][0], [0, 1, 2, 100])


def test_mixed_columns():
    index = NeighborIndex(pd.DataFrame({"color": ["red", "blue"], "size": [0, 10]}), "gower")
    distances, rows = index.query(pd.DataFrame({"size": [2], "color": ["blue"]}), 2)
    assert_allclose(distances, [[0.4, 0.6]])
    assert rows.tolist() == [[1, 0]]


def test_added_categories_differ_from_each_other():
    index = NeighborIndex(pd.DataFrame({"color": ["red", "blue"]}), "hamming")
    index.add(pd.DataFrame({"color": ["green", "pink"]}))
    distances, rows = index.query(pd.DataFrame({"color": ["pink", "gray"]}), 2)
    assert distances.tolist() == [[0, 1], [1, 1]] and rows.tolist() == [[3, 0], [0, 1]]


def test_mixed_ties_do_not_favor_the_top_of_the_file(engine):
    X = np.random.default_rng(0).integers(3, size=(600, 5)).astype(float)
    X[::2] = 0
    rank = np.argsort(np.argsort(ties.scramble(np.arange(600))))
    everything = brute_force.distances(X, X, "manhattan")
    np.fill_diagonal(everything, np.inf)
    rows = NeighborIndex(X, "manhattan", ties="mixed").query(None, 40)[1]
    assert_array_equal(rows, np.argsort(everything * 600 + rank, axis=1)[:, :40])
    assert 0.25 < (rows[0] < 300).mean() < 0.75


def test_adding_row_by_row_equals_building_at_once():
    X = np.random.default_rng(0).integers(6, size=(400, 2))
    index = NeighborIndex(X[:10])
    for row in X[10:]:
        index.add([row])
    assert_array_equal(index.query(None, 9), NeighborIndex(X).query(None, 9))


def test_add_keeps_the_engine_and_is_all_or_nothing():
    X = np.random.default_rng(0).normal(size=(20_000, 3))
    index = NeighborIndex(X)
    before, built = index.query(X[:50], 3), index.store.segments[0].engine
    grown = copy.copy(index).add(X[:1])
    assert built is not None and grown.store.segments[0].engine is built
    with pytest.raises(ValueError, match="Row 1, column 2"):
        index.add([[0, 0, 0], [0, 0, np.nan]])
    assert (len(index), len(grown)) == (20_000, 20_001)
    assert_array_equal(index.query(X[:50], 3), before)


def test_the_index_keeps_its_own_rows_and_pickles_without_its_engine():
    X = np.random.default_rng(0).normal(size=(5000, 12))
    Q, index = X[:50].copy(), NeighborIndex(X, "manhattan")
    before = index.query(Q, 3)
    X[:] = 0
    assert len(stored := pickle.dumps(index)) < 1.1 * X.nbytes
    assert_array_equal(pickle.loads(stored).query(Q, 3), before)


def test_colliding_hashes_change_nothing(monkeypatch):
    X = np.random.default_rng(0).integers(3, size=(200, 3))
    expected = NeighborIndex(X).query(None, 12)
    monkeypatch.setattr(ties, "scramble", lambda positions: np.zeros(len(positions), dtype=np.uint64))
    assert_array_equal(NeighborIndex(X).query(None, 12), expected)


@pytest.mark.parametrize("metric", METRICS)
def test_embedded_distances_are_lower_bounds(metric):
    rows, mismatch = brute_force.awkward_table("codes", 200, 5, np.random.default_rng(0))
    X, Q = rows[:150], rows[150:]
    Q[:10, :2] = -1
    fitted = fit_metric(metric, X, mismatch)
    embedding = Embedding(fitted, fitted.placed(X))
    (queries, unseen), (points, _) = embedding(fitted.placed(Q)), embedding(fitted.placed(X))
    bound = (np.abs(queries[:, None] - points) ** embedding.power).sum(axis=2) + unseen[:, None]
    true = brute_force.distances(Q, X, metric, mismatch)
    true = 2 * true if fitted.angular else true**fitted.power
    assert (bound <= true + 1e-9).all() and np.isclose(bound, true).mean() > 0.8


@pytest.mark.parametrize("kind", ["ten values", "one huge tie", "many columns"])
def test_memory_stays_far_below_the_full_matrix(kind):
    rng = np.random.default_rng(0)
    if kind == "ten values":
        index, Q = NeighborIndex(rng.integers(10, size=(200_000, 1))), None
    elif kind == "one huge tie":
        index, Q = NeighborIndex(rng.normal(size=(10_000, 2)), "hamming"), rng.normal(size=(1000, 2))
    else:
        index, Q = NeighborIndex(rng.normal(size=(20_000, 16))), rng.normal(size=(3000, 16))
    tracemalloc.start()
    with threadpool_limits(1):
        index.query(Q, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6


def test_concurrent_queries_agree_and_restore_the_thread_limit():
    X = np.random.default_rng(0).normal(size=(4000, 10))
    index, allowed = NeighborIndex(X), threads.thread_count()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: index.query(X[:400], 3), range(8)))
    assert threads.thread_count() == allowed
    with threadpool_limits(1):
        assert_array_equal(results, [index.query(X[:400], 3)] * 8)


FORK = """
import multiprocessing, sys
import numpy as np
from knn_tutorial import density, distances, knn, metrics, study
from knn_tutorial.search import NeighborIndex
assert not {"faiss", "keras", "matplotlib"} & set(sys.modules)
X = np.random.default_rng(0).normal(size=(4000, 20))
def search():
    return NeighborIndex(X, "manhattan").query(X[:300], 3)[1].tolist()
expected = search()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(search).get(120) == expected
"""


@pytest.mark.forks
def test_imports_are_light_and_a_forked_process_can_search():
    assert subprocess.run([sys.executable, "-c", FORK]).returncode == 0


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("levels", [1, 3, 50, 10**6])
def test_picking_the_smallest_scores_equals_sorting(levels, order):
    rng = np.random.default_rng(levels)
    for m, n, width in [(1, 20_011, 1), (7, 1_001, 11), (40, 700, 77), (40, 99, 11)]:
        scores = rng.integers(levels, size=(m, n)).astype(np.float32, order=order)
        scores[-1, 3:] = np.inf
        columns, last = engines._smallest(scores, width)
        expected = np.sort(scores)[:, :width]
        assert_array_equal(np.sort(np.take_along_axis(scores, columns, axis=1)), expected)
        assert_array_equal(last, expected[:, -1])
        assert np.diff(np.sort(columns)).all()


def test_the_first_queries_build_no_engine_and_get_the_same_answer():
    X = np.random.default_rng(0).normal(size=(20_000, 6)).round(1)
    index = NeighborIndex(X)
    first = index.query(X[:2] + 0.03, 5)
    assert index.store.segments[0].engine is None
    assert_array_equal(first, np.array(index.query(X[:50] + 0.03, 5))[:, :2])
    assert index.store.segments[0].engine is not None


def test_no_queries():
    distances, rows = NeighborIndex([[0], [1]]).query(np.empty((0, 1)), 2)
    assert distances.shape == rows.shape == (0, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: NeighborIndex(X).query(X, 5), "k is 5.* 3 rows"),
        (lambda X: NeighborIndex(X).query(None, 3), "k is 3.* 2 others"),
        (lambda X: NeighborIndex(X).query(X, 0), "at least 1"),
        (lambda X: NeighborIndex(X).query(X, 1.5), "1.5"),
        (lambda X: NeighborIndex(X).query(X[0], 1), r"shape \(3,\)"),
        (lambda X: NeighborIndex(X).add(X[:, :2]), "2 columns.* 3"),
        (lambda X: NeighborIndex(X, "chebyshev"), "euclidean, manhattan"),
        (lambda X: NeighborIndex(X, ties="random"), "position, mixed"),
        (lambda X: NeighborIndex(X, mismatch=np.ones(2)), "mismatch"),
        (lambda X: NeighborIndex(X * 1e-100, "mahalanobis").query(X * 1e100, 1), "Row 0 is so far"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.eye(3))


@pytest.mark.parametrize("cores", [1, 2, 5])
def test_each_job_runs_once_in_order_and_starts_no_threads_of_its_own(cores, monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: cores)
    done = []

    def job(number):
        done.append(number)
        with threads.one_blas_thread() as own_cores:
            return number, own_cores

    with threads.one_blas_thread():
        assert threads.in_threads(job, range(20)) == [(number, 1) for number in range(20)]
    assert sorted(done) == list(range(20))


@pytest.mark.parametrize("failing", [0, 9])
def test_a_failed_job_raises_and_leaves_the_cores_free(failing):
    before = threads.thread_count()
    with pytest.raises(ZeroDivisionError):
        threads.in_threads(lambda number: 1 / (number - failing), range(10))
    with threads.one_blas_thread() as cores:
        assert cores == before


def test_omp_num_threads_is_respected_where_no_blas_can_be_seen(monkeypatch):
    monkeypatch.setattr(threads, "_libraries", lambda: (ThreadpoolController().select(user_api="none"), 8))
    for value, expected in [("3", 3), ("2,1", 2), ("", 8), ("64", 8)]:
        monkeypatch.setenv("OMP_NUM_THREADS", value)
        assert threads.thread_count() == expected
