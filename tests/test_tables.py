"""Tables as people bring them: through the encoder, against scikit-learn, and through every estimator."""

import datetime
import io
import math
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from estimators import classifies, each, each_estimator, fitted, make, outputs, untidy
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from knn_tutorial._limits import MAX_INDICATORS
from knn_tutorial._tables.encoder import TableEncoder
from knn_tutorial._tables.fences import find_fences
from knn_tutorial.knn import KNNClassifier, KNNRegressor


def column(values, dtype=None):
    return pd.DataFrame({"c": pd.Series(values, dtype=dtype)})


@pytest.mark.parametrize("scale, peer", [("standard", StandardScaler()), ("range", MinMaxScaler((-1, 1)))])
@pytest.mark.parametrize("n", [7, 40_000])
def test_scaling_and_filling_agree_with_scikit_learn(scale, peer, n):
    rng = np.random.default_rng(n)
    X, Q = rng.lognormal(size=(2, n, 4)) * [1, 1e-6, 1e6, 1] + [0, 0, 0, 1e4]
    X[:, 0].sort()
    X[: n // 2, 1] = Q[::3, 1] = np.nan
    encoder = TableEncoder(scale)
    assert_array_equal(encoder.fit_transform(X), encoder.transform(pd.DataFrame(X)))
    filled = np.where(np.isnan(Q), np.nanmean(X, axis=0), Q)
    assert_allclose(encoder.transform(Q), peer.fit(X).transform(filled), rtol=1e-8, atol=1e-8)


def obvious_fences(column):
    """The fences of one column, as the appendix defines them."""

    def trimmed(cells, share):
        median = cells[(len(cells) - 1) // 2]
        below, above = np.sum(cells < median), np.sum(cells > median)
        return cells[math.ceil(share * below)], cells[-1 - math.ceil(share * above)]

    cells = np.sort(column[~np.isnan(column)])
    is_long_enough = len(cells) >= 20
    low, high = trimmed(cells, 0.3)
    if low < high:
        cells = cells[(cells >= low - 20 * (high - low)) & (cells <= high + 20 * (high - low))]
    low, high = trimmed(cells, 0.04)
    margin = (high - low) / 2 if low < high and is_long_enough else np.inf
    return low - margin, high + margin


def awkward_columns(n, d):
    """Columns with ties, tails, codes for "unknown" and gaps, in numbers that float32 can hold."""
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, d))
    X[:, 1::7] = np.exp(3 * X[:, 1::7])
    X[:, 2::7] = X[:, 2::7].round()
    X[:, 3::7] = X[:, 3::7] > 2
    X[: n // 10, 4::7] = -999
    X[: n // 20, 5::7] = 1e6
    X[1:, ::3][rng.random(X[1:, ::3].shape) < rng.random(X[0, ::3].shape)] = np.nan
    return X.astype(np.float32).astype(np.float64)


@pytest.mark.parametrize("n, d", [(1, 7), (19, 7), (20, 30), (401, 700), (40_000, 10)])
def test_fences_agree_with_the_obvious_version(n, d):
    X = awkward_columns(n, d)
    expected = np.transpose([obvious_fences(cells) for cells in X.T])
    assert_allclose(find_fences(X), expected, rtol=1e-12)
    assert_allclose(find_fences(X.astype(np.float32)), expected, rtol=1e-12)
    beside_an_empty_column = find_fences(np.c_[np.full(n, np.nan), X])
    assert_allclose(beside_an_empty_column, np.c_[[0, 0], expected], rtol=1e-12)


@pytest.mark.parametrize("scale", ["auto", "standard", "range"])
def test_a_column_is_encoded_alike_in_a_wide_table_of_any_layout_and_alone(scale):
    X = awkward_columns(400, 700)
    expected = TableEncoder(scale).fit_transform(X[:, :7])[:, :7]
    frame = pd.DataFrame(X)
    for wide in [X, np.asfortranarray(X), X.astype("f4"), frame, frame.astype("f4"), frame.assign(text="a")]:
        assert_allclose(TableEncoder(scale).fit_transform(wide)[:, :7], expected, atol=1e-10)


@pytest.mark.parametrize("offset, unit", [(1e12, 1), (0, 1e300), (0, 1e-300)])
def test_offsets_and_magnitudes_do_not_matter(offset, unit):
    x = np.array([[0.0], [3], [9]])
    assert_allclose(TableEncoder().fit_transform(offset + unit * x), (x - 4) / x.std(), atol=1e-12)


@pytest.mark.parametrize("scale", ["standard", "range"])
def test_constant_columns_stay_quiet(scale):
    X = pd.DataFrame({"noise": [0.3, 0.1 + 0.2], "snapshot": pd.Timestamp("2024-01-01")})
    encoder = TableEncoder(scale).fit(X)
    assert_allclose(encoder.transform(X), 0, atol=1e-12)
    assert_allclose(encoder.transform(X.assign(snapshot=pd.Timestamp("2024-02-01"))), 0, atol=0.01)


def test_standardized_mixed_table_equals_the_one_hot_pipeline():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=300), "b": rng.random(300), "t": rng.choice(list("uvwxyz"), 300)})
    y = rng.normal(size=200)
    columns = make_column_transformer(
        (StandardScaler(), ["a", "b"]), (OneHotEncoder(), ["t"]), sparse_threshold=0
    )
    peer = make_pipeline(columns, KNeighborsRegressor(7, weights="distance")).fit(X[:200], y)
    assert_allclose(
        KNNRegressor(7, weights="distance", scale="standard").fit(X[:200], y).predict(X[200:]),
        peer.predict(X[200:]),
    )


@pytest.mark.parametrize("scale", ["standard", "range"])
@pytest.mark.parametrize("categories", [2, 10, 300])
def test_a_text_column_weighs_about_as_much_as_a_numeric_one(scale, categories):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(2000), "t": [f"t{i}" for i in rng.integers(categories, size=2000)]})
    encoder = TableEncoder(scale).fit(X)
    x, t = np.diff(encoder.transform(X), axis=0).T
    assert 0.4 < np.mean((t != 0) * encoder.mismatch_[1] ** 2) / np.mean(x**2) < 1.7


DAYS = ["1970-01-02", None, "1970-01-04"]


@pytest.mark.parametrize(
    "X, unit",
    [
        (column([1, None, 3], "Int64"), 1),
        (column([1, None, 3], "Float32"), 1),
        (column([1, pd.NA, 3.0], object), 1),
        (column([True, None, 3], object), 1),
        (column([1, np.nan, 3], "Sparse[float]"), 1),
        (column([Decimal(1), None, Decimal(3)]), 1),
        (np.ma.masked_equal([[1], [-9], [3]], -9), 1),
        ([[1], [None], [3]], 1),
        (column(DAYS), 86400),
        (column(["1970/01/02", None, "1970/01/04"]), 86400),
        (column(["2 Jan 1970", None, " January 4, 1970"]), 86400),
        (column(["02-JAN-1970 00:00", None, "1970-01-04"]), 86400),
        (column(["02Jan1970", None, "04JAN1970"]), 86400),
        (column(["1970-01-01 1:00", None, "1970-01-01 3:00"]), 3600),
        (column(["Fri, 2nd Jan 1970", None, "Sunday, January 4th, 1970"]), 86400),
        (column(DAYS, "datetime64[s]"), 86400),
        (column(DAYS, "datetime64[ns]"), 86400),
        (column(pd.to_datetime(DAYS, utc=True).tz_convert("Asia/Tokyo")), 86400),
        (column(DAYS, "period[D]"), 86400),
        (column([datetime.date(1970, 1, 2), None, datetime.date(1970, 1, 4)]), 86400),
        (column(pd.to_timedelta([1, None, 3], "h")), 3600),
        (column([datetime.timedelta(hours=1), None, datetime.timedelta(hours=3)], object), 3600),
        (column([datetime.time(1), None, datetime.time(3)]), 3600),
    ],
)
def test_every_form_of_a_quantity(X, unit):
    assert_allclose(TableEncoder(None).fit_transform(X).ravel(), np.array([1, 2, 3]) * unit)


@pytest.mark.parametrize(
    "cells, shown",
    [
        (["1,5", "2,25", "3"], "1,5"),
        ([f"{12 + i} kg" for i in range(30)] * 3, "12 kg"),
        ([f"{12 + i} furlongs" for i in range(6)], "12 furlongs"),
        ([f"USD {12 + i}" for i in range(30)], "USD 12"),
        (["Rs. 1,200", "Rs. 3,500"], "Rs. 1,200"),
        (["5'4\"", "6'1\""] * 9, "5'4\""),
        ([f"{h}h {m}m" for h in range(5) for m in (5, 20, 45)], "0h 5m"),
        (["2019.50", "1999.99", "?"], "?"),
        (["01-01-19", "02-01-19"], "01-01-19"),
        (["Jan-19", "Feb-19"] * 9, "Jan-19"),
        (["19-Jan", "19-Feb"] * 9, "19-Jan"),
        (["2019年1月1日", "2019年1月2日"], "2019年1月1日"),
        (["2019-W05", "2019-W06"], "2019-W05"),
        (["Q1 2019", "Q2 2019"], "Q1 2019"),
        (["12kg", "1.5kg"], "12kg"),
        (["$1,200", "$950"], "$1,200"),
        (["5%", "7.5%"], "5%"),
        (["1 200 €", "950 €"], "1 200 €"),
        (["1.5M", "300K"], "1.5M"),
        (["1", "2", "?"] * 30, "?"),
        ([1.5, 2.5, "n/a"], "n/a"),
        (["1.5", "<0.1", "2"], "<0.1"),
        (["1.5", "2.5", "broken", "4"], "broken"),
        (["not measured"] * 200 + [str(i) for i in range(50)], "not measured"),
        ([str(i / 7) for i in range(5000)] + ["?"], "?"),
        (["03/04/2021", "13/04/2021"], "03/04/2021"),
        (["1 Mai 2000", "1 Okt 2000"], "1 Mai 2000"),
        (["01-Feb-03", "04-Feb-05"], "01-Feb-03"),
        (["1 Feb 2000", "31 Feb 2000"], "31 Feb 2000"),
        (["1 Feb 2000"] * 20 + ["03/04/2000"], "03/04/2000"),
        (["03/2018", "11/2018"], "03/2018"),
        (["13:45", "9:05"], "13:45"),
        (["1998 Q1", "1998 Q2"], "1998 Q1"),
        (["2021-04-03", "2021-04-04", "soon"], "soon"),
    ],
)
def test_numbers_and_dates_left_as_text_are_refused(cells, shown):
    with pytest.raises(ValueError, match="Column 'c'") as error:
        TableEncoder().fit(column(cells))
    assert repr(shown) in str(error.value)
    assert TableEncoder().fit(column(cells, "category")).kinds_ == ["category"]


@pytest.mark.parametrize(
    "cells",
    [
        ["A12", "A13", "B7"],
        ["1st", "2nd", "3rd"],
        ["02139", "02140", "01002"],
        ["02139", *(str(10001 + i) for i in range(30))],
        ["2WD", "4WD"],
        ["2 door", "4 door"],
        ["720p", "1080p"] * 9,
        ["1.6 L", "2.0 L"] * 9,
        ["36 months", "60 months"] * 9,
        ["0", "1", "2"] * 9 + ["3+"],
        ["Jan", "Feb", "May"],
        ["2018-2019", "2019-2020"],
        [f"{row}{seat}" for row in range(1, 30) for seat in "ABCDEF"],
        [f"{5 * i}-{5 * i + 4}" for i in range(17)] + ["85+"],
        [f"shop {i}" for i in range(3000)],
        [f"P-{i:03}" for i in range(100)],
        [f"E{i}.9" for i in range(100)],
        ["Windows 2000", "Office 2019"],
        ["<40", ">=40"] * 9,
        ["< 20 yrs", "> 20 yrs"],
        ["1. Yes", "2. No"] * 9,
        ["2", "3", "4", "5more"] * 9,
        ["1", "2", "not_applicable"] * 9,
        ["18-25", "26-40", "65+"],
        ["1 to 5", "6 to 10"],
        ["yes", "no", "?"],
        ["red", 1, "blue", None],
    ],
)
def test_codes_are_categories(cells):
    assert TableEncoder().fit(column(cells)).kinds_ == ["category"]


def test_a_month_is_read_as_its_first_day():
    months = column(["Feb-1970", "March 1970", "Feb-1970"]).set_axis([7, 7, 7])
    assert_array_equal(TableEncoder(None).fit_transform(months).ravel() / 86400, [31, 59, 31])


def test_one_error_lists_every_unreadable_column():
    X = pd.DataFrame({"mass": ["12 kg", "9.5 kg"], "fine": [1, 2], "sold": ["3/4/2021", "5/4/2021"]})
    with pytest.raises(ValueError, match="'mass'.*'12 kg'.*\n.*'sold'.*'3/4/2021'"):
        TableEncoder().fit(X)
    with pytest.raises(ValueError, match="90 more columns"):
        TableEncoder().fit([["1,5"] * 100])


def test_cells_that_look_alike_are_one_category():
    alike = [
        "São Paulo\0",
        " São Paulo\N{ZERO WIDTH SPACE} ",
        "São\N{NO-BREAK SPACE}Paulo",
        "Sa\N{COMBINING TILDE}o  Paulo",
    ]
    assert_array_equal(
        TableEncoder().fit_transform(column([*alike, " ", "", None])).ravel(), [0] * 4 + [1] * 3
    )


@pytest.mark.parametrize("slip", ["MALE", "male.", "ｍａｌｅ"])
def test_a_second_spelling_earns_a_warning(slip):
    with pytest.warns(UserWarning, match=f"'c', '{slip}' and 'male' count as two"):
        TableEncoder().fit(column(["male", "male", "female", slip]))
    with pytest.warns(UserWarning, match=f"'c', '{slip}' and 'male' count as two"):
        TableEncoder().fit(column(["male", "female"])).transform(column([slip]))


@pytest.mark.filterwarnings("error")
def test_short_codes_may_differ_in_case_alone():
    assert len(TableEncoder().fit(column(["AA", "Aa", "aa"])).vocabularies_[0].codes) == 3


def test_a_column_that_is_coded_anew_earns_a_warning(recwarn):
    encoder = TableEncoder().fit(column(["male", "female"]))
    for harmless in [["M", "F"], ["other"] * 20, ["male", "x", "y"] * 20, [f"n{i}" for i in range(20)]]:
        encoder.transform(column(harmless))
    assert not recwarn
    with pytest.warns(UserWarning, match="No value of column 'c' .* 'M' where .* 'female'"):
        encoder.transform(column(["M", "F"] * 10))


def test_a_row_of_totals_earns_a_warning(recwarn):
    X = untidy("KNNRegressor")[0][["color", "rooms"]]
    for harmless in [X, column([1] + [0] * 30 + [1]), column([1] * 30 + [99]), column([1, 1, 1, 3])]:
        TableEncoder().fit(harmless)
    assert not recwarn
    X.loc["total"] = ["Total", X["rooms"].sum()]
    with pytest.warns(UserWarning, match="'rooms', the last row is the sum"):
        TableEncoder().fit(X)


def test_a_header_in_another_spelling_is_matched_only_beyond_doubt():
    encoder = TableEncoder(None).fit(pd.DataFrame({"Mass (g)": [1], "t": [2], "T": [3]}))

    def read(*names):
        return encoder.transform(pd.DataFrame([range(len(names))], columns=list(names))).tolist()

    for name in ["MASS (G)", " Mass (g) ", "Mass （g）", "\N{ZERO WIDTH NO-BREAK SPACE}Mass (g)"]:
        assert read("T", "t", name) == [[2, 1, 0]]
    assert read("mass (g)", "Mass (g)", "t", "T") == [[1, 2, 3]]
    for names in [("Mass (g)", "t"), ("Mass (g)", "t ", "T "), ("mass (g)", "MASS (G)", "t", "T")]:
        with pytest.raises(ValueError, match="missing columns") as error:
            read(*names)
        assert "separator" not in str(error.value)
    with pytest.raises(ValueError, match="right separator and header row"):
        read("Mass (g);t;T")


def test_a_row_whose_label_repeats_is_named_by_position_too():
    with pytest.raises(ValueError, match=r"row 'Naboo' \(position 1\)"):
        KNNRegressor(1).fit([[0], [1]], pd.Series([1, None], index=["Naboo", "Naboo"]))


def test_a_file_read_with_the_wrong_separator_is_refused():
    lines = pd.read_csv(io.StringIO("town;area\n" + "".join(f"Oslo;{i}\n" for i in range(30))))
    with pytest.raises(ValueError, match="nothing to learn.*'town;area'.*separator"):
        KNNRegressor().fit(lines, np.arange(30))


def test_a_row_or_a_target_outside_a_table_gets_advice():
    X, y = untidy("KNNRegressor")
    with pytest.raises(ValueError, match=r"pd.DataFrame\(\[X\]\) makes it one row"):
        fitted("KNNRegressor").predict(X.iloc[0])
    with pytest.raises(ValueError, match="one target for each row.*'price'"):
        KNNRegressor().fit(X.assign(price=y), "price")


def test_a_column_is_read_as_in_training_whatever_its_dtype():
    encoder = TableEncoder(None).fit(column([7, 7, 7, 8, 8, None], "category"))
    for same in [column([7, 8]), column([7.0, 8.0]), column(["7", "8"]), [[7], [8]]]:
        assert_array_equal(encoder.transform(same).ravel(), [0, 1])
    assert_array_equal(encoder.transform(column([np.nan, 9]), allow_empty_rows=True).ravel(), [2, -1])
    dates = TableEncoder(None).fit(column(DAYS, "datetime64[ns]"))
    assert dates.transform(column([np.nan]), allow_empty_rows=True) == 2 * 86400
    with pytest.raises(ValueError, match="'c' should hold dates, but row 0 holds 20240101.*to_datetime"):
        dates.transform(column([20240101]))
    with pytest.raises(ValueError, match="'c' should hold numbers"):
        TableEncoder().fit(column([1, 2])).transform(column(DAYS, "datetime64[ns]"))


def test_column_names_of_any_kind():
    for names in [[5, 3], pd.MultiIndex.from_tuples([("a", 1), ("a", 2)]), ["a", 0]]:
        X = pd.DataFrame([[1, 2]], columns=names)
        assert_array_equal(TableEncoder(None).fit(X).transform(X.iloc[:, ::-1]), [[1, 2]])
    X = pd.DataFrame([[1, 2, "x"]], columns=["a", "a", "b"])
    encoder = TableEncoder(None).fit(X)
    assert_array_equal(encoder.transform(X), [[1, 2, 0]])
    with pytest.raises(ValueError, match=r"\['a'\] repeat"):
        encoder.transform(X.iloc[:, ::-1])


def test_thousands_of_categories_stay_apart_in_a_few_columns():
    X = column([f"t{i}" for i in range(3000)] * 2 + ["t99"])
    encoder = TableEncoder().fit(X)
    numbers = encoder.transform(X)
    wide = encoder.one_hot(np.vstack([numbers, encoder.transform(column(["new"]))]))
    assert wide.shape == (6002, MAX_INDICATORS) and len(np.unique(wide, axis=0)) == 3001
    assert_array_equal(TableEncoder().fit_transform(X[::-1]), numbers[::-1])


def test_an_unseen_category_matches_none():
    model = KNNRegressor(1, scale=None).fit(column(["a", "b", None]), [0, 3, 9])
    assert_array_equal(model.kneighbors(column(["new"]), 3)[0], [[1, 1, 1]])
    assert_allclose(model.predict(column(["new"])), [4])


def test_an_identifier_costs_no_memory_and_no_accuracy():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"x": rng.normal(size=5000)}), rng.normal(size=5000)
    named = X.assign(name=[f"customer number {i}" for i in range(5000)])
    plain, model = (KNNRegressor(5, weights="distance").fit(table[50:], y[50:]) for table in (X, named))
    assert_allclose(model.predict(named[:50]), plain.predict(X[:50]))
    assert b"customer" not in pickle.dumps(model)
    assert b"customer" in pickle.dumps(TableEncoder(drop_identifiers=False).fit(named))


@each("Classifier")
def test_a_file_sorted_by_class_trains_as_well_as_a_shuffled_one(name):
    (X, y), (Q, answers) = untidy(name, 120), untidy(name, 400, seed=1)
    model = make(name, **{"max_epochs": 150} if "GNN" in name else {})
    shuffled = model.fit(X, y).score(Q, answers)
    assert model.fit(X.loc[y.sort_values().index], y.sort_values()).score(Q, answers) > shuffled - 0.05 > 0.6


def test_the_classic_rule_ignores_the_order_of_a_file():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], 100)
    X, order = rng.integers(3, size=(300, 2)) + y[:, None], rng.permutation(300)
    in_order, shuffled = KNNClassifier().fit(X, y), KNNClassifier().fit(X[order], y[order])
    assert_allclose(in_order.predict_proba(X), shuffled.predict_proba(X))
    assert in_order.score(X, y) > 0.55  # a constant scores 1/3


@each_estimator
def test_every_kind_of_column_works(name):
    model = make(name, **{"max_epochs": 150} if "GNN" in name else {}).fit(*untidy(name, 120))
    Q, answers = untidy(name, 400, seed=1)
    kinds = "number category category number number number date number empty identifier"
    assert model.encoder_.kinds_ == kinds.split()
    assert model.feature_names_in_.tolist() == Q.columns.tolist()
    # A constant has an accuracy of about 0.5, and an R² of 0 at best.
    assert model.score(Q.assign(color="mauve"), answers) > (0.65 if classifies(name) else 0.15)


def test_each_column_reaches_the_numbers_unless_it_is_constant_or_ignored():
    (X, _), (Q, _) = untidy("KNNRegressor"), untidy("KNNRegressor", seed=1)
    encoder = TableEncoder("auto", drop_identifiers=True)
    with pytest.warns(UserWarning, match=r"ignores .*\['owner'\]"):
        numbers = encoder.fit_transform(X)
    for name, cells in Q.assign(constant=8.0, empty=1.0).items():
        changed = (encoder.transform(X.assign(**{name: cells.array})) != numbers).any(axis=0)
        expected = set() if name in ("constant", "empty", "owner") else {name}
        assert set(X.columns[encoder.sources_[changed]]) == expected


@each_estimator
def test_gaps_are_filled_from_training_alone(name):
    model, (Q, _) = fitted(name), untidy(name, 8, seed=1)
    filled = Q.fillna({"size": untidy(name)[0]["size"].mean()})
    assert_allclose(model.encoder_.transform(Q)[:, 0], model.encoder_.transform(filled)[:, 0], atol=1e-12)
    assert_allclose(outputs(model, Q[:1]), outputs(model, Q)[:1], rtol=1e-4)


@each_estimator
def test_columns_are_matched_by_name(name):
    model, (Q, _) = fitted(name), untidy(name, 8, seed=1)
    assert_array_equal(outputs(model, Q.iloc[:, ::-1].assign(extra="1,5")), outputs(model, Q))
    assert not np.array_equal(outputs(model, Q.assign(size=-Q["size"])), outputs(model, Q))
    with pytest.raises(ValueError, match=r"missing columns .*\['rooms'\]"):
        model.predict(Q.drop(columns="rooms"))
    with pytest.raises(ValueError, match=r"\['rooms'\]. Its other columns are \['beds'\]"):
        model.predict(Q.rename(columns={"rooms": "beds"}))


@each_estimator
def test_bad_training_data_names_its_cause(name):
    X, y = untidy(name)
    at = X.index == "row 0-7"
    for table, target, message in [
        (X.assign(size=X["size"].astype(object).mask(at, "?")), y, r"'size'.*'\?'"),
        (X.assign(size=X["size"].mask(at, np.inf)), y, "'size' holds an infinite value in row 'row 0-7'"),
        (X, y.mask(at), "missing .* in row 'row 0-7'"),
        (X, pd.Series(np.where(at, np.inf, 1), X.index), "infinite in row 'row 0-7'"),
        (X[:0], y[:0], "no rows"),
        (X, y[:59], "60 rows against 59"),
        (X, y[::-1], "different orders"),
    ]:
        with pytest.raises(ValueError, match=message):
            make(name).fit(table, target)


@each_estimator
def test_bad_queries_name_their_cause(name):
    model, (Q, _) = fitted(name), untidy(name, 8, seed=1)
    for table, message in [
        (Q.reindex([*Q.index, "blank"]), "Every feature is missing in row 'blank'"),
        (Q.assign(size=-np.inf), "'size' holds an infinite value in row 'row 1-0'"),
        (Q.assign(size="12 kg"), "'size' should hold numbers, but row 'row 1-0' holds '12 kg'"),
        (Q[:0], "no rows"),
    ]:
        for method in [model.predict, model.explain, model.kneighbors]:
            with pytest.raises(ValueError, match=message):
                method(table)


def test_an_empty_row_of_an_array_is_named():
    with pytest.raises(ValueError, match="missing in row 1"):
        KNNRegressor(1).fit([[0, 0]], [1]).predict(np.array([[np.nan, 1], [np.nan, np.nan]]))


@each("Classifier", "Regressor")
def test_a_constant_target_and_a_class_of_one_row_work(name):
    X, _ = untidy(name)
    if not classifies(name):
        assert_allclose(make(name).fit(X, np.full(60, 2.5)).predict(X), 2.5, rtol=1e-6)
        return
    model = make(name).fit(X, ["rare"] + ["usual"] * 59)
    chances = model.predict_proba(X)
    assert model.classes_.tolist() == ["rare", "usual"]
    assert_allclose(chances.sum(axis=1), 1, rtol=1e-5)
    assert chances[0, 0] > 0 and chances[1:, 0].mean() < chances[1:, 1].mean()
    assert set(make(name).fit(X, ["only"] * 60).predict(X)) == {"only"}


@pytest.mark.parametrize("wrap", [np.asarray, lambda a: pd.DataFrame(a, copy=False)])
def test_the_model_keeps_its_own_copy(wrap):
    X, y, weights = np.array([[0.0], [5.0]]), np.array([0.0, 9.0]), np.array([1.0, 2.0])
    model = KNNRegressor(2, weights="distance", scale=None).fit(wrap(X), y, sample_weight=weights)
    assert_array_equal(X, [[0], [5]])
    X[:], y[:], weights[:] = 1, 1, 1
    assert_allclose(model.predict([[4]]), [8])


@each("Regressor")
def test_editing_the_table_afterward_changes_nothing(name):
    (X, y), (Q, answers) = untidy(name), untidy(name, 8, seed=1)
    model = make(name).fit(X, y).add(Q, answers)
    before = model.explain(Q.copy())
    for table, target in [(X, y), (Q, answers)]:
        table.iloc[:, 0], target.iloc[:] = 9.0, 0.0
    pd.testing.assert_frame_equal(model.explain(untidy(name, 8, seed=1)[0]), before)
