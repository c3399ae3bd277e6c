"""The experiment runner: its cells, resuming, workers, a Dask cluster, the command and the stored results."""

import os
import signal
import subprocess
import threading
import time

import joblib
import numpy as np
import pandas as pd
import pytest
from scripts import script
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from knn_tutorial.datasets import paper_tables
from knn_tutorial.gnn import KNNGNN
from knn_tutorial.gnn._training import Schedule
from knn_tutorial.reproduce import _cells as cells
from knn_tutorial.reproduce import _experiment as experiment
from knn_tutorial.reproduce import run_experiment, stored_results
from knn_tutorial.reproduce._command import main
from knn_tutorial.reproduce.protocol import KS, folds

pytestmark = pytest.mark.xdist_group("gnn")  # shares compiled shapes with test_gnn.py
BASELINES = {"methods": ["uniform", "weighted"], "verbose": False}
NETWORKS = {"ks": 5, "seeds": 3, "hidden_size": 10, "max_epochs": 4, "verbose": False}


@pytest.fixture
def computed(monkeypatch):
    """The cells that are really run."""
    seen = []
    monkeypatch.setattr(experiment, "run_cells", lambda job: seen.extend(job) or cells.run_cells(job))
    return seen


def test_the_folds_follow_the_protocol():
    first, second = folds("abalone", 4)
    assert sorted([*first.train, *first.test]) == list(range(1000)) and len(first.train) == 500
    assert (first.train == second.test).all() and not first.y.equals(folds("abalone", 5)[0].y)
    numbers = first.X.select_dtypes("number").assign(y=first.y)
    assert np.allclose(numbers.min(), -1) and np.allclose(numbers.max(), 1)


@pytest.mark.parametrize("dataset", ["sonar", "housing"])
def test_baselines_equal_scikit_learn(dataset):
    found = run_experiment(dataset, metrics=["manhattan", "euclidean"], ks=[1, 7], seeds=2, **BASELINES)
    assert len(found) == 16
    for cell in found.itertuples():
        fold = folds(dataset, cell.seed)[cell.fold]
        peer = KNeighborsClassifier if fold.classify else KNeighborsRegressor
        peer = peer(cell.k, metric=cell.metric, weights="uniform" if cell.method == "uniform" else "distance")
        misses = peer.fit(fold.X.iloc[fold.train], fold.y[fold.train]).predict(fold.X.iloc[fold.test])
        misses = misses - fold.y[fold.test]
        assert cell.error == pytest.approx(
            np.mean(misses != 0) if fold.classify else np.mean(misses**2) ** 0.5
        )


@pytest.mark.parametrize("dataset", ["iris", "autompg"])
def test_a_network_cell_is_the_estimator(dataset):
    for cell in run_experiment(dataset, methods="knngnn", folds=1, **NETWORKS).itertuples():
        fold = folds(dataset, 3)[1]
        model = KNNGNN(5, cell.metric, hidden_size=10, max_epochs=4, scale=None, random_state=7)
        model.fit(fold.points()[fold.train], fold.y[fold.train])
        assert cell.error == pytest.approx(fold.error(model.predict(fold.points()[fold.test])), rel=1e-5)


def test_the_networks_follow_the_papers_schedule_to_its_end(monkeypatch):
    rates, record = set(), Schedule.record
    monkeypatch.setattr(Schedule, "record", lambda self, loss: rates.add(self.rate) or record(self, loss))
    run_experiment(
        "motorcycle", methods="knngnn", metrics="euclidean", folds=0, **NETWORKS | {"max_epochs": 500}
    )
    np.testing.assert_allclose(sorted(rates), [1e-6, 1e-5, 1e-4, 1e-3])


@pytest.mark.processes
def test_results_do_not_depend_on_order_workers_or_stacking():
    def errors(datasets, metrics, **options):
        found = run_experiment(datasets, metrics=metrics, **NETWORKS | options)
        return found.set_index(["dataset", "method", "metric", "k", "fold"]).error.sort_index()

    datasets, metrics = ["motorcycle", "autompg"], ["manhattan", "mahalanobis"]
    expected = errors(datasets, metrics)
    assert expected.notna().all()
    pd.testing.assert_series_equal(errors(datasets[::-1], metrics[::-1], n_jobs=2), expected, rtol=1e-6)
    pd.testing.assert_series_equal(errors(datasets, metrics, together=4), expected, rtol=1e-4)


def test_one_search_serves_every_k_and_method(monkeypatch):
    built, index = [], cells.NeighborIndex
    monkeypatch.setattr(cells, "NeighborIndex", lambda *a, **k: built.append(a[1]) or index(*a, **k))
    assert len(run_experiment("iris", seeds=0, folds=0, **BASELINES)) == 48
    assert built == ["manhattan", "euclidean", "mahalanobis"]


def test_a_cut_file_resumes_and_loses_one_line(tmp_path, computed):
    path = tmp_path / "runs.csv"
    whole = run_experiment("wine", seeds=0, path=path, **BASELINES)
    path.write_bytes(path.read_bytes()[:-4])
    computed.clear()
    pd.testing.assert_frame_equal(run_experiment("wine", seeds=0, path=path, **BASELINES), whole)
    assert len(computed) == 1 and len(pd.read_csv(path)) == len(whole)


@pytest.mark.parametrize("change", [{}, {"max_epochs": 3}, {"seeds": 4}, {"metrics": "manhattan"}])
def test_only_the_same_settings_are_reused(tmp_path, computed, change):
    settings = NETWORKS | {
        "methods": "knngnn",
        "metrics": "euclidean",
        "folds": 0,
        "path": tmp_path / "r.csv",
    }
    run_experiment("iris", **settings)
    run_experiment("iris", **settings | change)
    assert len(computed) == 1 + len(change)


def test_a_foreign_file_is_left_alone(tmp_path):
    (path := tmp_path / "notes.csv").write_text("a,b\n1,2")
    with pytest.raises(ValueError, match="notes.csv is not a results file"):
        run_experiment("iris", path=path, **BASELINES)
    assert path.read_text() == "a,b\n1,2"


def test_a_failing_cell_is_reported_and_the_rest_go_on(tmp_path):
    with pytest.warns(UserWarning, match="12 of 24 cells failed"):
        found = run_experiment("zoo", ks=[60, 3], seeds=0, path=tmp_path / "r.csv", **BASELINES)
    assert found[found.k == 3].error.notna().all() and found[found.k == 60].failure.str.contains("k=60").all()
    assert set(pd.read_csv(tmp_path / "r.csv").k) == {3}


def test_a_diverged_network_fails_alone(monkeypatch):
    monkeypatch.setattr(Schedule, "rate", 1e38)
    with pytest.warns(UserWarning, match="2 of 6 cells failed.*diverged"):
        found = run_experiment("motorcycle", metrics="euclidean", **NETWORKS)
    assert (found.error.isna() == (found.method == "knngnn")).all()


def test_a_failing_search_takes_only_its_own_cells(monkeypatch):
    def index(points, metric, real=cells.NeighborIndex, **options):
        if metric == "manhattan":
            raise MemoryError("no room")
        return real(points, metric, **options)

    monkeypatch.setattr(cells, "NeighborIndex", index)
    with pytest.warns(UserWarning, match="MemoryError: no room"):
        found = run_experiment("iris", ks=1, seeds=0, together=6, **BASELINES)
    assert (found.error.isna() == (found.metric == "manhattan")).all()


@pytest.mark.filterwarnings("ignore:2 of 2 cells failed")
def test_the_command_exits_with_the_reason(tmp_path, capsys):
    arguments = [
        str(tmp_path / "r.csv"),
        *"--methods uniform --metrics euclidean --seeds 0 --datasets".split(),
    ]
    with pytest.raises(SystemExit, match="k=60 needs more"):
        main([*arguments, "zoo", "--ks", "60"])
    with pytest.raises(SystemExit, match="2"):
        main([*arguments, "irises"])
    assert "got ['irises']" in capsys.readouterr().err


@pytest.mark.parametrize(
    "name, value", [("datasets", "irises"), ("metrics", "gower"), ("ks", 0), ("folds", 2), ("hidden_size", 0)]
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        run_experiment(**{name: value})


def wait_for_lines(path, count):
    deadline = time.monotonic() + 240
    while not path.exists() or path.read_bytes().count(b"\n") < count:
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_results_file_with_crlf_line_ends_is_resumed(tmp_path):
    path, grid = tmp_path / "results.csv", {"methods": "uniform", "seeds": 0, "metrics": "euclidean"}
    first = run_experiment("iris", ks=1, path=path, **grid)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert run_experiment("iris", ks=[1, 3], path=path, **grid).query("k == 1").equals(first)
    assert len(path.read_bytes().splitlines()) == 1 + 4


@pytest.mark.processes
def test_a_killed_command_resumes(tmp_path, capsys, computed):
    path = tmp_path / "runs.csv"
    arguments = [str(path), "--datasets", "wine", "glass", "--methods", "uniform", "weighted"]
    with subprocess.Popen([script("knn-reproduce"), *arguments]) as process:
        wait_for_lines(path, 30)
        process.kill()
    kept = path.read_bytes().count(b"\n") - 1
    main(arguments)
    assert 0 < len(computed) == 1920 - kept
    printed = capsys.readouterr()
    assert "left" in printed.err and "glass" in printed.out
    assert len(pd.read_csv(path).drop(columns="error").drop_duplicates()) == 1920


@pytest.mark.processes
def test_a_dask_cluster_survives_a_killed_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    path, grid = tmp_path / "runs.csv", NETWORKS | {"datasets": "motorcycle", "seeds": range(4)}
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        victim, lines_at_kill = min(client.run(os.getpid).values()), []

        def kill():
            wait_for_lines(path, 2)
            os.kill(victim, signal.SIGTERM)
            lines_at_kill.append(path.read_bytes().count(b"\n"))

        threading.Thread(target=kill, daemon=True).start()
        with joblib.parallel_config(backend="dask"):
            found = run_experiment(**grid, path=path)
        assert any(client.run(lambda: "knn_tutorial.reproduce" in __import__("sys").modules).values())
    assert lines_at_kill[0] < len(found) == len(pd.read_csv(path))
    pd.testing.assert_frame_equal(found, run_experiment(**grid), rtol=1e-6)


def test_the_stored_results_cover_the_grid_and_agree_with_the_paper():
    stored = stored_results()
    assert list(stored) == ["dataset", "method", "metric", "k", "seed", "fold", "error"]
    assert not stored.drop(columns="error").duplicated().any() and stored.error.between(0, 2).all()
    counts = stored.groupby(["method", "seed"]).size()
    assert (counts == 40 * 3 * len(KS) * 2).all() and len(counts["uniform"]) == len(counts["weighted"]) == 10
    paper = paper_tables().set_index(["dataset", "method"]).average
    ratio = np.exp(
        np.log(stored.groupby(["dataset", "method"]).error.mean() / paper).groupby("method").mean()
    )
    assert ratio["knngnn"] <= 1.05 and ratio.between(0.9, 1.1).all()


@pytest.mark.parametrize("dataset", ["carevaluation", "annealing", "abalone"])
def test_the_stored_baselines_are_what_the_code_computes(dataset):
    both = run_experiment(dataset, seeds=7, **BASELINES).merge(
        stored_results(), on=list(stored_results())[:-1]
    )
    assert len(both) == 96
    np.testing.assert_allclose(both.error_x, both.error_y, atol=1e-5)


@pytest.mark.parametrize(
    "dataset, metric", [("motorcycle", "euclidean"), ("autompg", "mahalanobis"), ("glass", "manhattan")]
)
def test_the_stored_networks_are_what_the_code_computes(dataset, metric):
    """Trains to the end of the paper's schedule. The tolerance is for another processor's rounding."""
    found = run_experiment(
        dataset, methods="knngnn", metrics=metric, ks=3, seeds=0, hidden_size=20, verbose=False
    )
    both = found.merge(stored_results(), on=list(stored_results())[:-1])
    assert len(both) == 2
    one_test_row = 1 / 107 if dataset == "glass" else 0
    np.testing.assert_allclose(both.error_x, both.error_y, rtol=1e-4, atol=one_test_row)
