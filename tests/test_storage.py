"""save and load_model: the same model comes back, and a bad file or a failed write does no harm."""

import datetime
import io
import json
import os
import pickle
import subprocess
import sys
import uuid
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from estimators import ESTIMATORS, each_estimator, fitted, make, outputs, untidy
from numpy.testing import assert_allclose, assert_array_equal

from knn_tutorial import load_model
from knn_tutorial._model.storage import FORMAT_VERSION
from knn_tutorial.base import NeighborModel
from knn_tutorial.knn import KNNClassifier, KNNRegressor

TESTS = Path(__file__).parent
SAVED = TESTS / "saved_models"  # a folder for each format version


def expected(version):
    return json.loads((SAVED / str(version) / "expected.json").read_text())


@pytest.fixture
def path(tmp_path):
    fitted("KNNClassifier").save(tmp_path / "pets.knn")
    return tmp_path / "pets.knn"


def rewrite(path, edit):
    """Save the archive again after `edit(header, members)`."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(members["model.json"])
    edit(header, members)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members | {"model.json": json.dumps(header)}).items():
            archive.writestr(name, content)


def run(code, **env):
    return subprocess.run(
        [sys.executable, "-c", code], cwd=TESTS, env=os.environ | env, stdout=subprocess.PIPE, check=True
    ).stdout


@each_estimator
def test_the_same_model_comes_back(name, tmp_path):
    (X, y), (Q, answers) = untidy(name, 5, seed=2), untidy(name, 8, seed=1)
    model = fitted(name).add(X.assign(color="pink"), y)
    model.save(tmp_path / "model")
    assert os.listdir(tmp_path) == ["model"]
    loaded = load_model(str(tmp_path / "model"))
    assert type(loaded) is type(model) and loaded.get_params() == model.get_params()
    assert vars(loaded).keys() == vars(model).keys()
    assert_array_equal(outputs(loaded, Q), outputs(model, Q))
    pd.testing.assert_frame_equal(loaded.add(Q, answers).explain(Q), model.add(Q, answers).explain(Q))
    loaded.save(tmp_path / "model")
    assert_array_equal(outputs(load_model(tmp_path / "model"), Q), outputs(model, Q))


@pytest.mark.parametrize(
    "version, name",  # a new estimator has no file in the older formats
    [(FORMAT_VERSION, name) for name in ESTIMATORS]
    + [(version, name) for version in range(1, FORMAT_VERSION) for name in expected(version)],
)
def test_files_of_every_version_load_whole(name, version, tmp_path):
    model, (Q, answers) = load_model(SAVED / str(version) / f"{name}.knn"), untidy(name, 8, seed=1)
    assert_allclose(outputs(model, Q), expected(version)[name], rtol=1e-4, atol=1e-5)
    model.save(tmp_path / "again")
    assert_array_equal(outputs(load_model(tmp_path / "again"), Q), outputs(model, Q))
    assert len(model.novelty(Q)) == len(model.add(Q, answers).explain(Q, top=1)) == 8
    assert model.task_ == "classification" or (np.diff(model.predict_interval(Q)) > 0).all()


@pytest.mark.parametrize("name", list(expected("1/defaults")))
def test_old_defaults_predict_as_they_did(name):
    """Automatic k without smoothing, merged categories, far queries and negative prices all stay."""
    model = load_model(SAVED / "1" / "defaults" / f"{name}.knn")
    found = outputs(model, pd.read_csv(SAVED / "1" / "defaults" / "queries.csv"))
    assert_allclose(found, expected("1/defaults")[name], rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("version", range(2, FORMAT_VERSION + 1))
@pytest.mark.parametrize("name", ["KNNClassifier", "KNNRegressor", "KNNGNNRegressor"])
def test_a_learned_metric_of_every_version_predicts_as_it_did(name, version, tmp_path):
    model, (Q, _) = (
        load_model(SAVED / str(version) / "learned_metric" / f"{name}.knn"),
        untidy(name, 8, seed=1),
    )
    assert_allclose(outputs(model, Q), expected(f"{version}/learned_metric")[name], rtol=1e-4, atol=1e-5)
    model.save(tmp_path / "again")
    assert_array_equal(outputs(load_model(tmp_path / "again"), Q), outputs(model, Q))


def test_every_estimator_that_can_be_saved_can_be_loaded():
    def descendants(cls):
        return [found for child in cls.__subclasses__() for found in [child, *descendants(child)]]

    made = {type(make(name)) for name in ESTIMATORS}
    ours = {cls for cls in descendants(NeighborModel) if cls.__module__.startswith("knn_tutorial.")}
    assert {cls for cls in ours if not cls.__name__.startswith("_")} == made


@pytest.mark.processes
def test_a_new_process_predicts_the_same():
    code = """
import json, sys
from knn_tutorial import load_model
assert "pandas" not in sys.modules
from estimators import *
found = {}
for name, module in ESTIMATORS.items():
    model = load_model(f"saved_models/1/{name}.knn")
    found[name] = outputs(model, untidy(name, 8, seed=1)[0]).tolist()
    assert not classifies(name) or model.classes_.tolist() == ["cat", "dog"]
    assert module != "knn" or "keras" not in sys.modules
print(json.dumps(found))
"""
    found = json.loads(run(code))
    for name in ESTIMATORS:
        assert_allclose(found[name], expected(1)[name], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", ["KNNGNNRegressor", "LearnedKNNRegressor"])
def test_a_model_seeded_by_a_generator_is_saved(name, tmp_path):
    X, y = untidy(name)
    model = make(name, random_state=np.random.default_rng(0)).fit(X, y)
    model.save(tmp_path / "model")
    assert_array_equal(load_model(tmp_path / "model").predict(X), model.predict(X))


@pytest.mark.parametrize("metric", ["mahalanobis", "gower"])
def test_a_metric_keeps_the_statistics_of_fit(metric, tmp_path):
    X = np.random.default_rng(0).normal(size=(40, 3))
    model = KNNRegressor(3, metric).fit(X[:20], X[:20, 0], np.arange(20)).add(X[20:] * [9, 1, 1], X[20:, 0])
    model.save(tmp_path / "model")
    assert_allclose(load_model(tmp_path / "model").kneighbors(X), model.kneighbors(X))


DATES = pd.date_range("2024-03-30", periods=3)


@pytest.mark.parametrize(
    "labels",
    [
        pd.RangeIndex(9, 0, -3),
        pd.Index([4, 4, 2**62]),
        pd.Index([0.5, np.nan, 2]),
        pd.Index(["$a$", "ü\n", None]),
        pd.Index([1, "a", (2, "b")]),
        pd.Index([1, None, 3], dtype="Int64"),
        pd.Index([2**60 + 1, None, 3], dtype="Int64"),
        pd.Index([uuid.UUID(int=i) for i in range(3)]),
        pd.Index([datetime.date(2024, 1, day) for day in (1, 2, 3)]),
        pd.CategoricalIndex(["b", "a", "b"]),
        pd.interval_range(0, 3),
        pd.MultiIndex.from_arrays([["a", "a", "b"], DATES]),
        DATES,
        DATES.tz_localize("Europe/Oslo"),
        DATES.tz_localize(datetime.timezone(datetime.timedelta(hours=-3.5))),
        DATES.to_period("D"),
        DATES - DATES[0],
    ],
    ids=lambda labels: str(labels.dtype),
)
@pytest.mark.filterwarnings("ignore:Several")
def test_index_labels_survive_add_explain_and_save(labels, tmp_path):
    X = pd.DataFrame({"x": [0, 1, 2]}, index=labels)
    model = KNNRegressor(1).fit(X.iloc[:2], [0, 1]).add(X.iloc[2:], [2])
    model.save(tmp_path / "model")
    for table in [model.explain(X), load_model(tmp_path / "model").explain(X)]:
        for found in [table["neighbor"], table["query"]]:
            assert found.dropna().tolist() == labels.dropna().tolist()
    model.add([[9]], [9]).save(tmp_path / "model")
    assert load_model(tmp_path / "model").explain([[9]])["neighbor"][0] == model.rows_.labels[3]


@pytest.mark.parametrize("zone", [None, "Europe/Oslo"])
def test_dates_among_other_labels_are_saved_exactly_and_in_few_pieces(zone, tmp_path):
    dates = pd.date_range("2024-10-27 00:00:00.000000001", periods=200, freq="30min", tz=zone)
    model = KNNRegressor(1).fit(pd.DataFrame({"x": range(200)}, index=dates), range(200)).add([[-1]], [0])
    model.save(tmp_path / "model")
    assert list(map(repr, load_model(tmp_path / "model").rows_.labels)) == [*map(repr, dates), "200"]
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert len(archive.namelist()) < 20


@pytest.mark.parametrize(
    "y", [[True, False], np.array(["b", "a"]), np.array([3, 1], dtype=np.uint8), pd.cut([1, 9], 2)]
)
def test_classes_keep_their_type(y, tmp_path):
    X = pd.DataFrame([[0, "a"], [1, "b"]], columns=[("x", 1), 7])
    model = KNNClassifier(np.int64(1)).fit(X, y)
    model.save(tmp_path / "model")
    assert_array_equal(load_model(tmp_path / "model").predict(X.iloc[:, ::-1]), model.predict(X), strict=True)


def test_a_truncated_or_damaged_file_is_named_and_never_misread(path):
    whole, (Q, _) = path.read_bytes(), untidy("KNNClassifier", 8, seed=1)
    intact = load_model(path).predict_proba(Q)
    for at in range(0, len(whole), 97):
        path.write_bytes(whole[:at])
        with pytest.raises(ValueError, match="pets.knn.*truncated"):
            load_model(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        try:
            model = load_model(path)
        except ValueError as error:
            assert "pets.knn" in str(error)
        else:
            assert_array_equal(model.predict_proba(Q), intact)


def test_foreign_files_are_named(path):
    arrays = io.BytesIO()
    np.savez(arrays, x=np.ones(3))
    for content in [b"a,b\n1,2\n", pickle.dumps(fitted("KNNClassifier")), arrays.getvalue()]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="pets.knn.*not a model"):
            load_model(path)
    with pytest.raises(FileNotFoundError, match="absent.knn"):
        load_model(path.with_name("absent.knn"))


@pytest.mark.parametrize(
    "edit, message",
    [
        (lambda header, _: header.update(version=99), "version 99, newer"),
        (lambda header, _: header.update(estimator="collections.Counter"), "unknown estimator"),
        (lambda header, _: header["rows"].update(labels={"range index": [0, 5, 1]}), "sizes"),
        (lambda header, _: header["target"].update(classes={"objects": ["cat"]}), "class"),
        (lambda header, _: header["params"].update(metric={"import": ["os"]}), "damaged"),
        (lambda _, members: members.update({"0.npy": bytes(10**7)}), "100 times"),
    ],
)
def test_an_edited_file_is_refused(path, edit, message):
    rewrite(path, edit)
    with pytest.raises(ValueError, match=f"pets.knn.*{message}"):
        load_model(path)


def test_a_pickle_inside_the_file_is_not_opened(path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (path.with_name("ran"),)

    pickled = io.BytesIO()
    np.save(pickled, np.array([Marker()]), allow_pickle=True)
    rewrite(path, lambda _, members: members.update({"0.npy": pickled.getvalue()}))
    with pytest.raises(ValueError, match="pets.knn"):
        load_model(path)
    assert not path.with_name("ran").exists()


def test_a_failed_save_leaves_the_earlier_file(path, monkeypatch):
    class Mine(KNNRegressor):
        pass

    def full_disk(*args, **kwargs):
        raise OSError("No space left on device")

    before = path.read_bytes()
    with pytest.raises(TypeError, match="weights is a function"):
        KNNRegressor(1, weights=np.exp).fit([[0]], [0]).save(path)
    with pytest.raises(TypeError, match="Mine"):
        Mine(1).fit([[0]], [0]).save(path)
    with pytest.raises(ValueError, match="metric was changed"):
        fitted("KNNRegressor").set_params(metric="gower").save(path)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        fitted("KNNRegressor").save(path.parent / "nowhere" / "model")
    monkeypatch.setattr(np.lib.format, "write_array", full_disk)
    with pytest.raises(OSError, match="No space"):
        fitted("KNNRegressor").save(path)
    assert path.read_bytes() == before and os.listdir(path.parent) == [path.name]


@pytest.mark.processes
def test_killed_saves_leave_no_pile_and_a_running_one_is_spared(path):
    killed = f"""
import os
from knn_tutorial import load_model
os.fsync = lambda file: os._exit(0)
load_model({str(path)!r}).save({str(path)!r})
"""
    for _ in range(2):
        run(killed)
    [leftover] = path.parent.glob(".*.partial")
    _, prefix, _, *rest = leftover.name.split(".")
    running = path.with_name(".".join(["", prefix, str(os.getpid()), *rest]))
    running.touch()
    load_model(path).save(path)
    assert set(path.parent.iterdir()) == {path, running}


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions and links")
def test_saving_again_keeps_permissions_and_links(path):
    path.chmod(0o600)
    link = path.with_name("latest")
    link.symlink_to(path)
    fitted("KNNRegressor").save(link)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o600
    assert isinstance(load_model(path), KNNRegressor)
