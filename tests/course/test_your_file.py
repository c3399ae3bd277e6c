"""The notebook for a reader's own file, on files that are unlike its example and each other."""

import numpy as np
import pandas as pd
import pytest
from edited_notebook import run_edited
from source import ROOT

from knn_tutorial import load_model

NOTEBOOK = ROOT / "nbs" / "course" / "your_file.ipynb"


@pytest.fixture
def run(tmp_path):
    """Write a table as a CSV file, and run the notebook on it."""

    def run(table, target, written_as=None, **settings):
        table.to_csv(tmp_path / "mine.csv", index=False, **(written_as or {}))
        own = {"FILE": str(tmp_path / "mine.csv"), "TARGET": target, "RESULTS": str(tmp_path / "out")}
        return run_edited(NOTEBOOK, **{"COLUMNS": None, **own, **settings})

    return run


def flats(n, seed=0):
    rng = np.random.default_rng(seed)
    area, district = rng.uniform(25, 120, n).round(1), rng.choice(["Mitte", "Süd", "Hafen"], n)
    return pd.DataFrame(
        {
            "area": area,
            "district": district,
            "floor": np.where(rng.random(n) < 0.1, np.nan, rng.integers(6, size=n)),
            "listed": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(365, size=n), unit="D"),
            "rent": (11 * area + 300 * (district == "Mitte") + rng.normal(0, 40, n)).round(2),
        }
    )


def test_rents_from_a_german_spreadsheet_with_a_second_file_to_predict(run, tmp_path):
    german, new = {"sep": ";", "decimal": ",", "encoding": "cp1252"}, flats(30, seed=1)
    new.loc[0, "area"] = 5000
    new.drop(columns="rent").iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False, **german)
    names = run(flats(240), "rent", german, CSV_OPTIONS=german, NEW_FILE=str(tmp_path / "new.csv"))

    errors = names["comparison"]["RMSE", "mean"]
    assert errors[names["best"]] < 80 and errors["constant guess"] > 300
    assert 0.8 < names["covered"].mean() < 0.98
    found = pd.read_csv(tmp_path / "out" / "new_predictions.csv")
    assert np.allclose(found["prediction"], load_model(tmp_path / "out" / "mine.knn").predict(new))
    assert new["rent"].between(found["low"], found["high"]).mean() > 0.7
    assert found["p_value"][0] < 0.05 and found["oddest column"][0] == "area"


@pytest.mark.parametrize("no, yes", [("no", "yes"), (0, 1), (False, True)])
def test_a_yes_or_no_target_whose_blanks_are_predicted(run, tmp_path, no, yes):
    table = flats(120)
    large = table["area"] > 70
    table["let"] = large.map({False: no, True: yes}).astype(object).mask(table.index < 20)
    names = run(table, "let", COLUMNS=["area", "district"])

    assert names["comparison"].loc[names["best"], ("error rate", "mean")] < 0.15
    found = pd.read_csv(tmp_path / "out" / "mine_predictions.csv", index_col="row")
    assert found.index.tolist() == list(range(20))
    assert ((found["prediction"] == yes) == large[:20]).mean() > 0.8
    assert np.allclose(found.filter(like="probability of").sum(axis=1), 1)


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_classes_as_codes_in_a_sorted_file_with_a_class_of_one_row(run, tmp_path):
    table = flats(120).sort_values("area")
    table["band"] = np.repeat(["1", "2", "3", "U"], [40, 40, 39, 1])
    names = run(table, "band", COLUMNS=["area"], TASK="classification")

    assert names["comparison"].loc[names["best"], ("error rate", "mean")] < 0.15
    assert load_model(tmp_path / "out" / "mine.knn").classes_.tolist() == ["1", "2", "3", "U"]


def test_a_class_of_two_rows_is_in_every_training_fold(run):
    table = flats(60).assign(flooded=["yes", "yes"] + ["no"] * 58)
    with pytest.warns(UserWarning, match="least populated class"):
        names = run(table, "flooded", COLUMNS=["area"])
    assert (names["held_out"]["probability of yes"] > 0).all()


def test_repeated_subjects_do_not_flatter_the_models(run):
    rng = np.random.default_rng(0)
    patients = pd.DataFrame(rng.normal(size=(50, 4)), columns=["a", "b", "c", "unrelated"])
    visits = patients.loc[patients.index.repeat(4)] + rng.normal(0, 0.01, (200, 4))
    names = run(visits.reset_index(names="patient"), "unrelated", GROUP="patient")

    errors = names["comparison"]["RMSE", "mean"]
    assert names["features"] == ["a", "b", "c"] and errors.min() > 0.8 * errors["constant guess"]


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"COLUMNS": ["Species"]}, r"no column 'Species'. Its columns are \['area'"),
        ({"CSV_OPTIONS": {"skiprows": 1}}, "no column 'rent'.*CSV_OPTIONS"),
        (
            {"written_as": {"sep": ";", "decimal": ","}},
            "'rent' holds numbers as",
        ),
        ({"TARGET": "listed"}, "too many for classes"),
        ({"TASK": "classes"}, "TASK must be"),
    ],
)
def test_a_mistake_in_the_settings_is_named(run, settings, message):
    with pytest.raises(ValueError, match=message):
        run(flats(60), "rent", **settings)
