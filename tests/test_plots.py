"""The plots show the numbers that they are given, on the axes that they are given."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from knn_tutorial.knn import KNNClassifier, KNNRegressor
from knn_tutorial.plots import plot_decision_regions, plot_explanation, plot_k_curve, plot_neighborhood

plt.switch_backend("agg")

SCORES = pd.DataFrame({"k": [1, 2, 3] * 2, "rmse": [5.0, 1, 4, 7, 5, 4], "r2": [0.1, 0.2, 0.9] * 2})
CORNERS = np.array([[0.0, 0], [0, 10], [1, 0], [1, 10]])


@pytest.fixture
def ax():
    return Figure().subplots()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def explanation(**columns):
    base = {"query": [7, 7, 7, 9], "neighbor": list("abcd"), "distance": 1.0, "target": 2.5}
    return pd.DataFrame(
        {
            **base,
            "influence": 0.3,
            "baseline": 2.0,
            "contribution": [0.1, -0.6, 0.3, 1],
            "remainder": [0.5, 0.5, 0.5, 0],
            **columns,
        }
    )


def test_k_curve_shows_the_mean_the_spread_and_the_best_k(ax):
    assert plot_k_curve(SCORES, ax=ax) is ax
    line, best = ax.lines
    assert line.get_xydata().tolist() == [[1, 6], [2, 3], [3, 4]]
    assert best.get_xydata().tolist() == [[2, 3]]
    band = ax.collections[0].get_paths()[0].vertices
    assert np.allclose(np.unique(band[band[:, 0] == 2, 1]), [3 - 8**0.5, 3 + 8**0.5])
    plot_k_curve(SCORES, "r2", label="fit", ax=ax)
    assert legend(ax) == ["best k = 2", "fit: best k = 3"]


def test_k_curve_never_averages_different_settings(ax):
    plot_k_curve(SCORES.assign(metric="gower", weights=["uniform"] * 3 + ["distance"] * 3), ax=ax)
    assert legend(ax) == ["uniform: best k = 2", "distance: best k = 3"]


def test_a_new_figure_is_made_without_axes():
    first, second = plot_k_curve(SCORES), plot_k_curve(SCORES)
    assert first.figure is not second.figure
    plt.close(first.figure)
    plt.close(second.figure)


def test_regions_of_a_regressor_are_its_predictions(ax):
    y = [0.5, 1.5, 2.5, 3.5]
    assert plot_decision_regions(KNNRegressor(1).fit(CORNERS, y), CORNERS, y, resolution=2, ax=ax) is ax
    assert ax.collections[0].get_array().tolist() == [[0.5, 2.5], [1.5, 3.5]]


def test_rows_share_the_color_scale_of_the_predictions(ax):
    plot_decision_regions(
        KNNRegressor(4).fit(CORNERS, [0, 1, 2, 9]), CORNERS, [0, 1, 2, 9], resolution=2, ax=ax
    )
    mesh, dots = ax.collections
    assert mesh.get_clim() == dots.get_clim() == (0, 9)


@pytest.mark.parametrize("count", [2, 15])
def test_each_region_has_the_color_of_its_class(ax, count):
    X, y = np.c_[np.arange(count), np.arange(count)], [f"class {count - i}" for i in range(count)]
    plot_decision_regions(KNNClassifier(1).fit(X, y), X, y, resolution=100, ax=ax)
    mesh, *classes = ax.collections
    diagonal = mesh.get_coordinates()[0, :, 0]
    assert len({tuple(dots.get_facecolor()[0]) for dots in classes}) == count
    for dots in classes:
        cell = np.searchsorted(diagonal, dots.get_offsets()[0, 0]) - 1
        assert np.allclose(mesh.get_array()[cell, cell, :3], 0.7 + 0.3 * dots.get_facecolor()[0, :3])


def test_neighborhood_joins_the_query_to_its_rows(ax):
    def distance(points):
        return np.abs(points - [0.4, 1]).sum(axis=1)

    assert plot_neighborhood(CORNERS, [[0.4, 1]], [[0, 2]], distance=distance, ax=ax) is ax
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[0.4, 1], [0, 0]], [[0.4, 1], [1, 0]]]
    assert np.allclose(distance(ax.collections[-1].get_paths()[0].vertices), 1.6, atol=0.01)


def test_explanation_shows_the_strongest_rows_of_one_query(ax):
    assert plot_explanation(explanation(), top=2, ax=ax) is ax
    steps = [(bar.get_x(), bar.get_width()) for bar in ax.patches]
    assert np.allclose(steps, [(2, -0.6), (1.4, 0.3), (1.7, 0.1), (1.8, 0.5)])
    names = ["mean of all rows", "b → 2.50", "c → 2.50", "1 other neighbor", "all else", "prediction"]
    assert [tick.get_text() for tick in ax.get_yticklabels()] == names
    assert {"2.000", "2.300", "-0.600"} <= {text.get_text() for text in ax.texts}
    assert [
        bar.get_width() for bar in plot_explanation(explanation(), 9, ax=Figure().subplots()).patches
    ] == [1]


def test_users_text_stays_text():
    odd = ["_hidden", r"$\nosuch$"]
    X, y = pd.DataFrame(CORNERS, columns=odd, index=[*odd, "_b", "$c$"]), odd * 2
    amounts = pd.Series([0.5, 1, 2, 3], X.index, name=odd[1])
    model, figure = KNNClassifier(2).fit(X, y), Figure()
    axes = figure.subplots(1, 5)
    plot_decision_regions(model, X, y, resolution=5, ax=axes[0])
    plot_neighborhood(X, [0, 0], [0], y, ax=axes[1])
    plot_k_curve(SCORES, label=odd[0], ax=plot_k_curve(SCORES, label=odd[1], ax=axes[2]))
    plot_explanation(model.explain(X.iloc[[1]]), ax=axes[3])
    plot_decision_regions(KNNRegressor(1).fit(X, amounts), X, amounts, resolution=5, ax=axes[4])
    figure.draw_without_rendering()
    assert set(legend(axes[0])) == set(odd) < set(legend(axes[1]))
    assert legend(axes[2])[1].startswith("_hidden")
    for ax in [*axes[:4], figure.axes[-1]]:  # the last is the color bar
        with_dollars = [text for text in ax.findobj(Text) if "$" in text.get_text()]
        assert with_dollars and not any(text.get_parse_math() for text in with_dollars)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda ax: plot_k_curve(SCORES, "error_rate", ax=ax), "rmse"),
        (lambda ax: plot_k_curve(SCORES[:0], ax=ax), "no rows"),
        (lambda ax: plot_k_curve(SCORES.drop(columns="k"), ax=ax), "sweep_k"),
        (lambda ax: plot_decision_regions(None, np.ones((4, 3)), ax=ax), r"\(4, 3\)"),
        (lambda ax: plot_decision_regions(None, CORNERS, [1, 2], ax=ax), r"4 rows.*\(2,\)"),
        (lambda ax: plot_decision_regions(None, CORNERS, resolution=10**6, ax=ax), "2000"),
        (lambda ax: plot_decision_regions(None, [["a", "b"]], ax=ax), "numbers"),
        (lambda ax: plot_neighborhood(CORNERS, [0, 0, 0], [0], ax=ax), r"\(3,\)"),
        (lambda ax: plot_neighborhood(CORNERS, [0, 0], [4], ax=ax), "0 to 3"),
        (lambda ax: plot_explanation(explanation(), 8, ax=ax), r"8.*\[7, 9\]"),
        (lambda ax: plot_explanation(explanation(), top=0, ax=ax), "top"),
        (lambda ax: plot_explanation(SCORES, ax=ax), "influence"),
    ],
)
def test_bad_input_is_named(ax, draw, message):
    with pytest.raises(ValueError, match=message):
        draw(ax)
