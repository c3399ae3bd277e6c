"""Better neighbors for the rule and the network

What `metric="learned"` and `start_from_vote=True` do to the error, on the 38 of Kang's sets that do not leak
their target, under the paper's protocol (at most 1,000 rows, two folds) with one seed. Each figure is the
error rate or RMSE divided by that of the same model on its defaults, averaged geometrically over sets. An
error counts as at least 0.001. The classic rule has 1/D weights and chooses its own k.

The metric was developed on these sets, on other splits: the choice of the kernel, the Manhattan distance and
the trend's weight. Every second set was used to choose `start_from_vote` among three ideas, also on other
splits. One seed is a noisy judge of a few percent.
"""

import pandas as pd
from learned_tables import KANG, LEAKING, splits
from scipy.stats import gmean

from knn_tutorial.gnn import KNNGNNClassifier, KNNGNNRegressor
from knn_tutorial.knn import KNNClassifier, KNNRegressor

RULE = KNNClassifier, KNNRegressor, {"weights": "distance"}
NETWORK = KNNGNNClassifier, KNNGNNRegressor, {"random_state": 0, "verbose": False}
MODELS = {
    "1/D rule": (RULE, {}),
    "1/D rule, learned metric": (RULE, {"metric": "learned"}),
    "KNNGNN": (NETWORK, {}),
    "KNNGNN, learned metric": (NETWORK, {"metric": "learned"}),
    "KNNGNN, learned metric, from the vote": (NETWORK, {"metric": "learned", "start_from_vote": True}),
}


def error(model: str, table: str) -> float:
    (classifier, regressor, settings), changes = MODELS[model]
    errors = []
    for fold in splits(table):
        estimator = (classifier if fold.classify else regressor)(**settings, **changes)
        estimator.fit(fold.X.iloc[fold.train], fold.y.iloc[fold.train])
        errors.append(fold.error(estimator.predict(fold.X.iloc[fold.test])))
    return sum(errors) / len(errors)


def run() -> dict[str, pd.DataFrame]:
    tables = [name for name in KANG if name not in LEAKING]
    errors = pd.DataFrame({model: [error(model, table) for table in tables] for model in MODELS}, tables)
    floored, first_half, rows = errors.clip(lower=0.001), errors.index.isin(KANG[::2]), []
    for model in (name for name, (_, changes) in MODELS.items() if changes):
        ratios = floored[model] / floored[model.partition(",")[0]]
        halves = gmean(ratios[first_half]), gmean(ratios[~first_half])
        rows.append((model, gmean(ratios), *halves, f"{(ratios < 1).sum()} : {(ratios > 1).sum()}"))
    columns = ["model", "all 38 sets", "every second set", "the others", "better : worse"]
    return {
        "learned_metric_gains": pd.DataFrame(rows, columns=columns),
        "learned_metric_set_by_set": errors.rename_axis("table").reset_index(),
    }
