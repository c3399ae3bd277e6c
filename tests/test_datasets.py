"""The shipped sets match the catalog, and downloads are safe. Only a loopback server is ever contacted."""

import gzip
import hashlib
import os
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine

from knn_tutorial import datasets
from knn_tutorial.datasets import catalog, load, paper_tables

SETS = catalog().set_index("name")
SOURCES = pd.read_csv(datasets.DATA / "downloads.csv")
CONTENT = b"y,x1,x2\n1.5,1,2\n2.5,3,4\n"


def assert_as_cataloged(name):
    X, y = load(name)
    entry = SETS.loc[name]
    assert X.shape == (entry["rows"], entry["features"])
    assert y.name == entry["target"] and y.index.equals(X.index) and y.notna().all()
    assert X.index.equals(pd.RangeIndex(len(X)))
    if entry["task"] == "classification":
        assert y.nunique() == entry["classes"]
    else:
        assert pd.api.types.is_numeric_dtype(y)


@pytest.mark.parametrize("name", SETS.index[SETS["ship"] == "yes"])
def test_shipped_set_matches_the_catalog(name):
    assert_as_cataloged(name)


@pytest.mark.parametrize("name", SETS.index[SETS["ship"] == "no"])
def test_recipe_matches_the_catalog(name):
    folder = os.environ.get("KNN_TUTORIAL_DATA")
    files = SOURCES.loc[SOURCES["name"] == name, ["file", "sha256"]].to_numpy()
    if not folder or not all(
        any(datasets._read_if_intact(Path(folder, file + end), sha256) for end in ("", ".gz"))
        for file, sha256 in files
    ):
        pytest.skip("its raw files are not in KNN_TUTORIAL_DATA")
    assert_as_cataloged(name)


def test_a_shipped_set_has_the_cells_of_an_independent_copy():
    (X, y), theirs = load("wine"), load_wine()
    assert_allclose(X, theirs.data)
    assert_array_equal(pd.factorize(y)[0], theirs.target)


def test_only_sets_that_may_be_passed_on_are_shipped():
    present = {path.name.removesuffix(".csv.gz") for path in datasets.DATA.iterdir()}
    assert present & set(SETS.index) == set(SETS.index[SETS["ship"] == "yes"])
    assert set(SOURCES["name"]) == set(SETS.index[SETS["ship"] == "no"])


def test_every_set_has_credits_and_terms():
    assert SETS[["citation", "original_home", "licence", "copy_taken_from"]].notna().all(axis=None)


def test_paper_tables_have_three_methods_for_forty_sets():
    assert paper_tables().pivot(index="dataset", columns="method", values="average").dropna().shape == (40, 3)


@pytest.mark.parametrize("name", ["Iris", "irsi", "iris.csv"])
def test_a_mistyped_name_gets_a_suggestion(name):
    with pytest.raises(ValueError, match="Did you mean 'iris'"):
        load(name)


@pytest.mark.parametrize("name", [None, 3, ["iris"], "", "catalog"])
def test_anything_else_gets_the_list_of_names(name):
    with pytest.raises(ValueError, match="abalone, airfoil"):
        load(name)


class Host(BaseHTTPRequestHandler):
    """Serves CONTENT, or fails in the way that the address names."""

    def do_GET(self):
        self.server.requests += 1
        fault = self.path.split("/")[1]
        self.send_response(404 if fault == "gone" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"cut": CONTENT[:9], "changed": CONTENT.replace(b"1", b"7")}.get(fault, CONTENT))

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Host) as server:
        server.requests = 0
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KNN_TUTORIAL_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "cache").mkdir()
    return tmp_path / "cache"


@pytest.fixture
def host_mg(tmp_path, monkeypatch, server, cache):
    """Pin the set "mg" to an address on the loopback server."""
    shutil.copy(datasets.DATA / "catalog.csv", tmp_path)
    monkeypatch.setattr(datasets, "DATA", tmp_path)

    def pin(fault="none", port=server.server_port):
        url = f"http://127.0.0.1:{port}/{fault}/as%20served.csv"
        source = {"name": "mg", "file": "mg.csv", "sha256": hashlib.sha256(CONTENT).hexdigest(), "url": url}
        pd.DataFrame([source]).to_csv(tmp_path / "downloads.csv", index=False)

    return pin


def test_a_download_happens_once(host_mg, server, cache):
    host_mg()
    cache.rmdir()
    for _ in range(2):
        X, y = load("mg")
        assert X.to_numpy().tolist() == [[1, 2], [3, 4]] and y.tolist() == [1.5, 2.5]
    assert server.requests == 1 and os.listdir(cache) == ["mg.csv"]


@pytest.mark.parametrize("fault, cause", [("changed", "wrong checksum"), ("cut", "broke"), ("gone", "404")])
def test_a_failed_download_names_its_cause_and_caches_nothing(host_mg, cache, fault, cause):
    host_mg(fault)
    with pytest.raises(OSError, match=f"{cause}.*KNN_TUTORIAL_DATA"):
        load("mg")
    assert os.listdir(cache) == []
    host_mg()
    assert len(load("mg")[1]) == 2


def test_no_network_says_how_to_work_offline(host_mg, cache):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # ours, and not listening
        host_mg(port=deaf.getsockname()[1])
        with pytest.raises(OSError, match="could not be reached.*offline.*mg.csv"):
            load("mg")
    assert os.listdir(cache) == []


@pytest.mark.parametrize("file", ["mg.csv", "mg.csv.gz", "as served.csv", "as served.csv.gz"])
def test_a_file_placed_by_hand_needs_no_network(host_mg, server, cache, file):
    host_mg()
    (cache / file).write_bytes(gzip.compress(CONTENT) if file.endswith(".gz") else CONTENT)
    assert load("mg")[1].tolist() == [1.5, 2.5]
    assert server.requests == 0 and os.listdir(cache) == [file]


@pytest.mark.parametrize("file, content", [("mg.csv", CONTENT[:16]), ("mg.csv.gz", b"\x1f\x8b\x08")])
def test_a_damaged_file_is_never_used(host_mg, server, cache, file, content):
    (cache / file).write_bytes(content)
    host_mg("gone")
    with pytest.raises(OSError, match="no copy with the SHA-256 checksum"):
        load("mg")
    host_mg()
    assert load("mg")[1].tolist() == [1.5, 2.5]
