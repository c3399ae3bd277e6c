"""Ordinary tables under default settings: each kind of untidiness, through each family of estimators.

The networks have Kang's defaults and at most eight encoded columns, so that few shapes are compiled.
"""

import functools
import io
import itertools
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import cross_val_score

from knn_tutorial.base import TableEncoder
from knn_tutorial.datasets import load
from knn_tutorial.gnn import KNNGNN, KNNGNNClassifier, KNNGNNRegressor
from knn_tutorial.knn import KNNClassifier, KNNRegressor
from knn_tutorial.learned import LearnedKNNClassifier, LearnedKNNRegressor
from knn_tutorial.study import sweep_k

FAMILIES = {
    "classic": (KNNClassifier, KNNRegressor, {}),
    "network": (KNNGNNClassifier, KNNGNNRegressor, {"random_state": 0, "max_epochs": 30}),
    "learned": (LearnedKNNClassifier, LearnedKNNRegressor, {"random_state": 0}),
}
each_family = pytest.mark.parametrize(
    "family", [pytest.param(name, marks=pytest.mark.xdist_group(f"default {name}")) for name in FAMILIES]
)


def classifier(family):
    return FAMILIES[family][0](**FAMILIES[family][2])


def regressor(family):
    return FAMILIES[family][1](**FAMILIES[family][2])


def normal(n, d, seed=0):
    """A table of standard normal columns, and noise for its target."""
    cells = np.random.default_rng(seed).normal(size=(n, d + 1))
    return pd.DataFrame(cells[:, :d], columns=list("abcdefgh")[:d]), cells[:, d]


@each_family
def test_every_category_counts(family):
    rng = np.random.default_rng(0)
    shops, levels = rng.integers(100, size=1500), rng.normal(size=100)
    X, noise = normal(1500, 1)
    X, y = X.assign(shop=[f"shop {i}" for i in shops]), levels[shops] + 0.05 * noise
    assert regressor(family).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.9


@each_family
@pytest.mark.parametrize("cells, value", [(1, 999_999), (60, -999)])
def test_wild_cells_harm_only_their_rows(family, cells, value):
    X, noise = normal(1600, 4)
    y = X["a"] + 0.3 * noise > 0
    X.iloc[:cells, 0] = value
    assert (
        classifier(family).fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.85
    )  # 0.91 is the best possible


@each_family
def test_a_wild_target_is_named_and_left_out(family):
    X, noise = normal(300, 2)
    y = X["a"] + 0.1 * noise
    with pytest.warns(UserWarning, match="999999 in row 0 is absurdly far"):
        model = regressor(family).fit(X, y.mask(y.index == 0, 999_999))
    assert_array_equal(model.predict(X), regressor(family).fit(X[1:], y[1:]).predict(X))
    assert model.score(X, y) > 0.8


@pytest.mark.filterwarnings("error")
def test_a_long_tailed_or_mostly_zero_target_is_not_wild():
    X, noise = normal(2000, 2)
    for y in np.exp(2.5 * noise), np.exp(5 + 2 * noise) * (X["a"] > 2), 1.0 * (X["a"] > 2.8):
        assert len(KNNRegressor(3).fit(X, y).rows_) == 2000
        assert y.max() > 50 * np.median(y), "the target has no tail to mistake"


@pytest.mark.parametrize("metric", ["manhattan", "gower", "mahalanobis"])
def test_a_wild_cell_does_not_set_a_metrics_statistics(metric):
    X, noise = normal(1600, 4)
    y = X["a"] + 0.3 * noise > 0
    X.iloc[0, 0] = 1e300
    assert KNNClassifier(metric=metric).fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.85


def test_auto_leaves_clean_columns_alone_and_keeps_rare_flags_and_long_tails_in_order():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=900), rng.uniform(size=900), np.arange(900) < 4, np.arange(900) < 1])
    assert_allclose(
        TableEncoder("auto").fit_transform(X), TableEncoder("standard").fit_transform(X), atol=1e-3
    )
    tail = np.sort(rng.lognormal(0, 3, (900, 1)), axis=0)
    assert (np.diff(TableEncoder("auto").fit_transform(tail), axis=0) > 0).all()


@functools.cache
def with_idle_columns(family):
    X, noise = normal(900, 2)
    shares = np.random.default_rng(0).dirichlet(np.ones(7), 900).astype(np.float32)
    days = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(900) % 31, "D")
    X, y = X.assign(day=days, flag=0, kind="old", total=shares.sum(axis=1)), X["a"] + 0.1 * noise
    assert X["total"].nunique() > 1
    return regressor(family).fit(X[:600], y[:600]), X[600:], y[600:]


@each_family
def test_a_later_date_counts_as_the_last_one(family):
    model, Q, y = with_idle_columns(family)
    june, march = (model.predict(Q.assign(day=pd.Timestamp(day))) for day in ("2024-06-30", "2024-03-31"))
    assert_array_equal(june, march)
    assert np.mean((june - y) ** 2) < 0.2


@each_family
@pytest.mark.parametrize(
    "change", [{"flag": 1}, {"kind": "new"}, {"total": np.float32(1.0000001)}, {"total": 7}]
)
def test_a_column_that_was_constant_has_no_say(family, change):
    model, Q, y = with_idle_columns(family)
    assert_array_equal(model.predict(Q.assign(**change)), model.predict(Q))
    assert model.score(Q.assign(**change), y) > 0.8


@pytest.mark.parametrize(
    "column", [1.7e9 + np.arange(60.0), 1.7e9 + np.arange(60) / 7, 1e7 + np.arange(60.0) % 3]
)
def test_a_narrow_column_is_not_taken_for_rounding(column):
    assert TableEncoder("auto").fit_transform(column[:, None]).std() == pytest.approx(1)


def test_added_rows_extend_the_range():
    x = np.linspace(0, 1, 50)[:, None]
    model = KNNRegressor(1).fit(x, np.sin(x[:, 0])).add(x + 5, np.sin(x[:, 0] + 5))
    assert_allclose(model.predict(np.vstack([x, x + 5])), np.sin(np.vstack([x, x + 5])[:, 0]))


@each_family
def test_a_gap_counts_as_evidence(family):
    X, noise = normal(1200, 4)
    y = noise > 0
    X["a"] = X["a"].mask(np.random.default_rng(1).random(1200) < np.where(y, 0.9, 0.05))
    assert classifier(family).fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.87


@each_family
def test_a_file_entered_twice_gives_about_the_result_of_one(family):
    X, noise = normal(1400, 4)
    y = X["a"] + noise > 0
    once, twice = (
        log_loss(y[400:], classifier(family).fit(X.iloc[rows], y.iloc[rows]).predict_proba(X[400:]))
        for rows in (np.r_[:400], np.r_[:400, :400])
    )
    assert twice < 1.1 * once and once < 0.62  # a constant has log 2 = 0.69


@pytest.mark.parametrize("dataset, share", [("heart", 1), ("heart", 0.4), ("balance", 1), ("housing", 0.5)])
def test_copies_fool_neither_automatic_k_nor_a_number_of_folds(dataset, share):
    X, y = load(dataset)
    X, y = X[::2], y[::2]
    rows = np.r_[: len(X), : int(share * len(X))]
    Model, score = (KNNRegressor, "rmse") if dataset == "housing" else (KNNClassifier, "error_rate")
    task = Model.task
    assert Model().fit(X.iloc[rows], y.iloc[rows]).n_neighbors_ >= max(Model().fit(X, y).n_neighbors_ / 2, 2)
    for cv in (5, "loo"):
        single = sweep_k(X, y, [1], cv, task=task)[score].mean()
        assert sweep_k(X.iloc[rows], y.iloc[rows], [1], cv, task=task)[score].mean() > 0.75 * single


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("layout", ["codes", "one-hot", "one column", "balanced"])
def test_natural_repeats_are_not_copies(layout, noise):
    rng = np.random.default_rng(0)
    cells = np.arange(1200) % 120 if layout == "balanced" else rng.integers(120, size=1200)
    X = pd.DataFrame({"a": cells % 4, "b": cells // 4 % 5, "c": cells // 20})
    X = {"one-hot": pd.get_dummies(X.astype("category")), "one column": cells[:, None]}.get(layout, X)
    truth = rng.integers(2, size=120)[cells]
    model = KNNClassifier().fit(X, truth ^ (rng.random(1200) < noise / 3))
    assert model.rows_.groups is None and model.score(X, truth) > 0.97


@each_family
def test_a_rare_class_is_ranked_well_and_never_ruled_out(family):
    X, noise = normal(8000, 4)
    y = X["a"] + 0.4 * noise > 2.5
    chances = classifier(family).fit(X[:2000], y[:2000]).predict_proba(X[2000:])
    assert roc_auc_score(y[2000:], chances[:, 1]) > 0.9 and 0 < chances.min() <= chances.max() < 1


@pytest.mark.parametrize("noisiness", [0, 1])
def test_automatic_k_has_the_best_proper_score_and_the_textbook_labels(noisiness):
    X, noise = normal(120, 2)
    y = np.digitize(X["a"] + noisiness * noise, [-1, 0.5])
    order = np.argsort(np.linalg.norm(X.to_numpy()[:, None] - X.to_numpy(), axis=2), axis=1)[:, 1:]

    def chances(k, extra):
        return (np.eye(3)[y[order[:, :k]]].sum(axis=1) + extra / 3) / (k + extra)

    def score(k, extra):
        p = chances(k, extra)
        even = p / np.bincount(y) / (p / np.bincount(y)).sum(axis=1, keepdims=True)
        plain, balanced = (pd.Series(np.sum((q - np.eye(3)[y]) ** 2, axis=1)) for q in (p, even))
        return plain.mean() + 0.3 * balanced.groupby(y).mean().mean()

    k, extra = min(itertools.product(range(1, 101), [0.03, 0.1, 0.3, 1]), key=lambda pair: score(*pair))
    extra = min([0.03, 0.1, 0.3, 1], key=lambda extra: log_loss(y, chances(k, extra)))
    model, textbook = KNNClassifier(scale=None).fit(X, y), KNNClassifier(k, scale=None).fit(X, y)
    assert (model.n_neighbors_, model.smoothing_) == (k, extra)
    assert_allclose(
        model.predict_proba(X + 0.1), (k * textbook.predict_proba(X + 0.1) + extra / 3) / (k + extra)
    )
    assert_array_equal(model.predict(X + 0.1), textbook.predict(X + 0.1))


@each_family
@pytest.mark.parametrize("sign", [1, -1])
def test_a_target_keeps_its_sign(family, sign):
    X, noise = normal(1500, 3)
    y = sign * np.exp(1.5 * X["a"] + X["b"] + 0.3 * noise)
    model = regressor(family).fit(X[:500], y[:500])
    assert (sign * model.predict(X[500:]) > 0).all() and (sign * model.predict_interval(X[500:]) >= 0).all()
    assert (sign * model.add(X[-40:] * 0, np.full(40, -sign * 50.0)).predict(X[:1] * 0) < 0).all()


def csv(text):
    return pd.read_csv(io.StringIO(text))


def test_codes_in_a_second_file_are_the_same_codes():
    model = KNNRegressor(1).fit(csv("code\n01\n02\nXX\n1.50\nTRUE"), [1, 2, 3, 4, 5])
    for text, expected in [("01\n02", [1, 2]), ("1.50", [4]), ("TRUE", [5])]:
        assert model.predict(csv(f"code\n{text}")).tolist() == expected
    numeric_first = KNNRegressor(1).fit(csv("code\n01\n02").astype("category"), [5, 7])
    assert numeric_first.predict(csv("code\n02\nXX")).tolist() == [7, 6]
    with pytest.raises(ValueError, match="'code'.*'01' or '1'"):
        KNNRegressor(1).fit(csv("code\n01\n1\nXX"), [1, 2, 3]).predict(csv("code\n01"))


def test_a_slip_of_the_shift_key_is_the_same_category():
    with pytest.warns(UserWarning, match="'MALE' and 'Male' count as one"):
        model = KNNRegressor(1).fit(csv("sex\nMale\nMALE\nfemale\nmAle"), [1, 3, 9, 20])
    assert model.predict(csv("sex\nmale.\nFemale")).tolist() == [2, 9]


@pytest.mark.parametrize("as_text", [False, True])
def test_a_time_zone_on_one_side_only_is_an_error(as_text):
    zoned = pd.DataFrame({"hour": pd.date_range("2024-06-01", periods=48, freq="h", tz="America/Denver")})
    naive, tokyo = (
        zoned.apply(lambda hour: hour.dt.tz_localize(None)),
        zoned.apply(lambda hour: hour.dt.tz_convert("Asia/Tokyo")),
    )
    zoned, naive, tokyo = (X.astype(str) if as_text else X for X in (zoned, naive, tokyo))
    y = np.arange(48) / 2
    assert_array_equal(KNNRegressor(1).fit(zoned, y).predict(tokyo), y)
    for fitted_on, asked in [(zoned, naive), (naive, zoned)]:
        with pytest.raises(ValueError, match="'hour' had .* time zone"):
            KNNRegressor(1).fit(fitted_on, y).predict(asked)
    with pytest.raises(ValueError, match="'hour' mixes"):
        KNNRegressor(1).fit(pd.concat([zoned[:24], naive[24:]]), y)


def typed_table():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=80), "D")
    X = pd.DataFrame(
        {
            "size": rng.normal(size=80),
            "day": days,
            "moment": days.tz_localize("Europe/Oslo"),
            "wait": pd.to_timedelta(rng.integers(99, size=80), "h"),
            "zip": pd.Categorical(rng.choice(["10", "20", "30"], 80)),
            "town": rng.choice(["Ely", "Rye"], 80),
            "rooms": pd.array(rng.integers(5, size=80), "Int64"),
            "paid": pd.array(rng.random(80) < 0.5, "boolean"),
        }
    )
    return X.mask(np.eye(80, 8, dtype=bool)), rng.normal(size=80)


FORMS = {
    "Arrow in pandas": lambda X: pa.table(X).to_pandas(types_mapper=pd.ArrowDtype),
    "Arrow": pa.table,
    "Polars": pl.from_pandas,
    "Polars with dates": lambda X: pl.from_pandas(X).with_columns(pl.col("day").dt.date()),
    "Arrow dates in pandas": lambda X: X.astype({"day": pd.ArrowDtype(pa.timestamp("s"))}).astype(
        {"day": pd.ArrowDtype(pa.date32())}
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_other_frames_give_the_result_of_the_pandas_table(form):
    X, y = typed_table()
    expected, other = KNNRegressor(3, weights="distance").fit(X[:60], y[:60]), FORMS[form]
    model = KNNRegressor(3, weights="distance").fit(other(X[:60]), pl.Series(y[:60]))
    assert model.encoder_.kinds_ == expected.encoder_.kinds_
    for fitted, asked in [(model, other(X)), (model, X), (expected, other(X.iloc[:, ::-1]))]:
        assert_allclose(fitted.predict(asked), expected.predict(X))
    pd.testing.assert_frame_equal(sweep_k(other(X), pa.array(y), [3]), sweep_k(X, y, [3]))


def test_records_are_rows():
    X, y = typed_table()
    model, records = KNNRegressor(3).fit(X, y), X.to_dict("records")
    assert_array_equal(model.kneighbors(records, 1)[1].ravel(), np.arange(80))
    assert_allclose(model.predict(records), model.predict(X))
    assert_allclose([model.predict(record)[0] for record in records[:9]], model.predict(X[:9]))
    assert_allclose(model.predict(X.to_dict("list")), model.predict(X))
    assert model.add(records[9] | {"size": 0.0}, [7]).explain(records[9] | {"size": 0.0})["neighbor"][0] == 80


@pytest.mark.parametrize("labels", [None, [0.5, 1.5]])
def test_binned_classes_are_scored(labels):
    X, _ = normal(200, 2)
    y = pd.cut(X["a"], [-9, 0, 9], labels=labels)
    model = KNNClassifier().fit(X[:100], y[:100])
    assert model.score(X[100:], y[100:]) == np.mean(model.predict(X[100:]) == y[100:].to_numpy()) > 0.9
    assert model.explain(X[:3])["target"].isin(y).all()
    with pytest.raises(ValueError, match="continuous"):
        model.score(X, X["a"])


def test_a_file_sorted_by_class_gets_an_error_that_names_the_classifier():
    model = KNNGNN(5, hidden_size=4, max_epochs=1)
    with pytest.raises(ValueError, match="KNNGNNClassifier"):
        cross_val_score(model, *load("iris"), cv=3, error_score="raise")


@pytest.mark.parametrize("kind", ["quantity", "text", "array"])
def test_the_target_among_the_features_earns_a_warning_under_any_name(kind):
    X, noise = normal(50, 2)
    y = np.where(noise > 0, "yes", "no") if kind == "text" else noise
    X, Model = X.assign(answer=y), KNNClassifier if kind == "text" else KNNRegressor
    for call in (Model().fit, functools.partial(sweep_k, ks=[1])):
        with pytest.warns(UserWarning, match="('answer'|2) is also a column"):
            call(X.to_numpy() if kind == "array" else X, y)


def test_what_a_spreadsheet_leaves_behind_is_named():
    X, y = normal(50, 2)
    with pytest.warns(UserWarning, match=r"KNNRegressor ignores .*\['name'\]"):
        KNNRegressor().fit(X.assign(name=[f"person {i}" for i in range(50)]), y)
    with pytest.warns(UserWarning, match=r"\['Unnamed: 0'\] look like row numbers"):
        KNNRegressor().fit(csv(X.to_csv())[10:], y[10:])
    X = X.abs()
    X.loc["total"] = X.sum()
    with pytest.raises(ValueError, match="'a', the last row is the sum"):
        KNNRegressor().fit(X, [*y, y.sum()])


@each_family
def test_an_ordinary_table_gives_no_warning(family):
    X, y = typed_table()
    X = X[["size", "town", "zip"]].astype({"town": object})
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        regressor(family).fit(X, y).add(X[:2], y[:2]).predict(X[5:])
